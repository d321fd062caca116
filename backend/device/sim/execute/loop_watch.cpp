#include "backend/device/sim/execute/loop_watch.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuc::sim {
namespace {

/// A workgroup runs unwatched for this share of the job's patience.
constexpr double kUnwatchedShare = 0.125;
/// Fewer turns than this show no trend.
constexpr uint64_t kLeastTurns = 4;
/// A comparison is measured at each of its first visits, and then at one in this many.
constexpr uint64_t kVisitsPerLook = 61;

bool is_comparison(spv::Op opcode) {
  return opcode >= spv::OpIEqual && opcode <= spv::OpFUnordGreaterThanEqual;
}

double gap_in(Subgroup& subgroup, const Compute& step, spv::Op opcode, uint32_t lane) {
  const size_t words = step.input_words / 2;
  const uint64_t a = subgroup.bits(std::span(step.inputs).subspan(0, words), lane);
  const uint64_t b = subgroup.bits(std::span(step.inputs).subspan(words, words), lane);
  if (opcode >= spv::OpFOrdEqual) {
    const auto real = [&](uint64_t bits) {
      return words == 2 ? std::bit_cast<double>(bits)
                        : std::bit_cast<float>(static_cast<uint32_t>(bits));
    };
    return std::abs(real(a) - real(b));
  }
  // Whether the integers are signed or not, the short way round is the one that can end in time.
  const uint64_t mask = words == 2 ? UINT64_MAX : UINT32_MAX;
  return static_cast<double>(std::min((a - b) & mask, (b - a) & mask));
}

}  // namespace

void LoopWatch::restart() {
  if (!since_) return;
  since_.reset();
  is_watching_ = false;
  stretch_ = 1;
  last_loop_began_.reset();
  watched_.clear();
}

void LoopWatch::begin_window() {
  since_ = std::chrono::steady_clock::now();
  watched_.clear();
}

void LoopWatch::observe(Subgroup& subgroup, const Segment& segment, LaneMask lanes) {
  const auto [entry, is_new] = watched_.try_emplace(subgroup.place_in_unit);
  Watched& watched = entry->second;
  if (is_new) watched = {&subgroup, subgroup.steps(), subgroup.frames};
  for (const Step& step : segment.steps) {
    const auto* compute = std::get_if<Compute>(&step.action);
    const spv::Op opcode = subgroup.opcode_of(step.instruction);
    if (!is_comparison(opcode) || compute == nullptr || compute->input_words % 2 != 0) continue;
    Trend& trend = watched.trends[&step];
    const uint64_t visit = trend.visits++;
    if (trend.has_risen || (visit > kVisitsPerLook && visit % kVisitsPerLook != 0)) continue;
    double gap = 0;
    for (const uint32_t lane : EachLane{lanes}) gap += gap_in(subgroup, *compute, opcode, lane);
    if (visit == 0) trend.first = trend.last = gap;
    trend.has_risen = !(gap <= trend.last);
    trend.last = gap;
  }
}

bool LoopWatch::nears_an_end(const Watched& watched) const {
  const auto taken = static_cast<double>(watched.subgroup->steps() - watched.first_step);
  const auto left = static_cast<double>(job_.max_steps - watched.subgroup->steps());
  return std::ranges::any_of(watched.trends, [&](const auto& each) {
    const Trend& trend = each.second;
    return !trend.has_risen && trend.last < trend.first &&
           taken * trend.last / (trend.first - trend.last) <= left;
  });
}

std::optional<size_t> LoopWatch::find_endless(const Subgroup& subgroup) {
  if (job_.patience == 0) return std::nullopt;
  if (!since_) begin_window();
  const double share = Seconds(std::chrono::steady_clock::now() - *since_).count() / job_.patience;
  if (share < kUnwatchedShare) return std::nullopt;
  if (!std::exchange(is_watching_, true)) begin_window();
  const auto own = watched_.find(subgroup.place_in_unit);
  if (own == watched_.end()) return std::nullopt;

  // The loop to judge is the innermost that has lasted through the whole window.
  const std::vector<Frame>& before = own->second.frames;
  std::optional<size_t> loop;
  for (size_t i = 0; i < std::min(before.size(), subgroup.frames.size()); ++i) {
    if (before[i].loop && subgroup.frames[i].loop && before[i].began == subgroup.frames[i].began)
      loop = i;
  }
  if (!loop) {
    begin_window();
    return std::nullopt;
  }
  const Frame& frame = subgroup.frames[*loop];
  if (share < (frame.loop == suspect_ ? kUnwatchedShare : 1) * stretch_ ||
      frame.iterations < before[*loop].iterations + kLeastTurns) {
    return std::nullopt;
  }
  if (std::ranges::none_of(watched_, [&](const auto& each) { return nears_an_end(each.second); }))
    return loop;
  if (std::exchange(last_loop_began_, frame.began).value_or(frame.began) != frame.began)
    stretch_ *= 2;
  begin_window();
  return std::nullopt;
}

}  // namespace gpuc::sim
