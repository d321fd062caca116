#include "backend/device/sim/watch/watcher.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "backend/device/sim/execute/worker.h"
#include "backend/spirv/interface/data.h"

namespace gpuc::sim {
namespace {

constexpr uint64_t kCostInUnit = 16;
/// A comparison is looked at in its first visits, and after those only now and then.
constexpr uint32_t kVisitsSeen = 24;
constexpr uint32_t kOneVisitIn = 13;
constexpr size_t kMostMisses = 16;
constexpr size_t kMostLogged = 400'000;

uint8_t relation_of(double difference, bool is_float) {
  if (difference == 0) return Compared::Equal;
  if (difference < 0) return difference == -1 && !is_float ? Compared::JustBelow : Compared::Below;
  return difference == 1 && !is_float ? Compared::JustAbove : Compared::Above;
}

LoggedValue::Number logged(Subgroup& subgroup, const Component& component, uint32_t lane) {
  const uint64_t bits = bits_in(subgroup, component, lane);
  if (component.scalar.number != run::Number::Float) return {false, bits};
  return {true, std::bit_cast<uint64_t>(run::float_value(component.scalar, bits))};
}

/// A fault may end a run while noise has changed the rounding mode.
struct NearestAtEnd {
  ~NearestAtEnd() { std::fesetround(FE_TONEAREST); }
};

}  // namespace

uint64_t bits_in(Subgroup& subgroup, const Component& component, uint32_t lane) {
  const uint64_t bits = subgroup[component.low][lane] | uint64_t{subgroup[component.high][lane]}
                                                            << 32;
  return bits & UINT64_MAX >> (64 - 8 * component.scalar.bytes);
}

double number_of(run::Scalar scalar, uint64_t bits) {
  if (scalar.number == run::Number::Float) return run::float_value(scalar, bits);
  if (scalar.number == run::Number::Int)
    return static_cast<double>(run::signed_value(scalar, bits));
  return static_cast<double>(bits);
}

Watcher::Watcher(const WatchPlan& plan, const Watch& watch)
    : plan_(plan),
      watch_(watch),
      seen_{.comparisons = plan.comparisons, .ways = plan.ways},
      visits_(plan.comparisons.size()),
      turns_(plan.ways.size()),
      random_(watch.noise ? watch.noise->seed : 0) {}

void Watcher::run_steps(Subgroup& subgroup, SegmentId id) {
  const WatchedSegment& segment = plan_.segments[id];
  const std::vector<Step>& steps = subgroup.code.segments[id].steps;
  subgroup.instruction = subgroup.code.segments[id].last;
  charge(subgroup, segment.cost);
  if (watch_.noise && id == kPrologue) disturb_constants(subgroup);
  size_t done = 0;
  const auto run_until = [&](size_t end) {
    for (; done < end; ++done) {
      if (watch_.noise) {
        run_with_noise(subgroup, steps[done]);
      } else {
        run_step(subgroup, steps[done]);
      }
    }
  };
  for (const Look& each : segment.looks) {
    run_until(each.after);
    subgroup.instruction = each.instruction;
    std::visit([&](const auto& at) { look(subgroup, at); }, each.what);
  }
  run_until(steps.size());
}

void Watcher::charge(Subgroup& subgroup, const Cost& cost) {
  cost_ += cost.fixed + cost.per_lane * subgroup.size +
           cost.per_active_lane * count_lanes(subgroup.active);
  if (cost_ / kCostInUnit <= watch_.most_work) return;
  const auto loop = std::ranges::max_element(subgroup.frames, {}, &Frame::iterations);
  const bool is_in_loop = loop != subgroup.frames.end() && loop->loop;
  if (!is_in_loop && !subgroup.instruction) return;
  if (is_in_loop) subgroup.instruction = loop->loop;
  subgroup.fault(FaultCode::step_limit, first_lane(subgroup.active),
                 is_in_loop ? "this loop is still running" : "the shader is still running");
}

void Watcher::look(Subgroup& subgroup, const LookAtComparison& at) {
  const uint32_t visit = visits_[at.number]++;
  if (watch_.noise || (visit >= kVisitsSeen && visit % kOneVisitIn != 0)) return;
  Compared& seen = seen_.comparisons[at.number];
  const auto* other = std::get_if<Component>(&at.right);
  std::optional<std::pair<uint64_t, uint64_t>> last;
  for (const uint32_t lane : EachLane{subgroup.real_lanes()}) {
    cost_ += 100;
    const std::pair pair(bits_in(subgroup, at.left, lane),
                         other ? bits_in(subgroup, *other, lane) : std::get<uint64_t>(at.right));
    if (std::exchange(last, pair) == pair) continue;
    const double difference =
        number_of(seen.scalar, pair.first) - number_of(seen.scalar, pair.second);
    if (!std::isfinite(difference)) continue;
    if (seen.relations == 0 || std::abs(difference) < std::abs(seen.difference)) {
      std::tie(seen.left, seen.right) = pair;
      seen.difference = difference;
    }
    seen.relations |= relation_of(difference, seen.scalar.number == run::Number::Float);
  }
}

void Watcher::note_astray(const Subgroup& subgroup, Reg reg) {
  if (subgroup.code.model == spv::ExecutionModelGLCompute) return;
  for (const uint32_t lane : EachLane{subgroup.undefined(reg) & subgroup.active}) {
    if (std::ranges::count(seen_.astray, subgroup.ids[lane]) == 0)
      seen_.astray.push_back(subgroup.ids[lane]);
    cost_ += 16 * seen_.astray.size();
  }
}

void Watcher::look(Subgroup& subgroup, const LookAtIndex& at) {
  note_astray(subgroup, at.index);
  const uint32_t* indices = subgroup[at.index];
  const uint32_t* lengths = subgroup[at.length];
  LaneMask lanes = subgroup.real_lanes() & ~subgroup.panicked;
  if (at.holds != kZero) {
    lanes &= ~subgroup.where(at.holds);
  } else {
    uint32_t misses = 0;
    for (size_t i = 0; i < size_t{subgroup.size / 4} * 4; ++i)
      misses |= indices[i] >= lengths[i] ? 1 : 0;
    if (misses == 0) return;
  }
  for (const uint32_t lane : EachLane{lanes}) {
    if (at.holds == kZero && indices[lane] < lengths[lane]) continue;
    seen_.broke_a_rule = true;
    cost_ += 4000;
    const auto known = std::ranges::find(seen_.misses, lengths[lane], &Miss::length);
    if (known != seen_.misses.end()) {
      known->index = std::max(known->index, indices[lane]);
    } else if (seen_.misses.size() < kMostMisses) {
      seen_.misses.push_back({indices[lane], lengths[lane]});
    }
  }
}

void Watcher::look(Subgroup& subgroup, const LookAtBranch& at) {
  note_astray(subgroup, at.condition);
  const LaneMask taken = subgroup.where(at.condition);
  seen_.ways[at.number].bits |= taken == 0 ? 1 : taken == subgroup.active ? 2 : 4;
}

void Watcher::look(Subgroup& subgroup, const LookAtLoop& at) {
  std::vector<uint32_t>& turns = turns_[at.number];
  turns.resize(subgroup.worker.run.subgroups_in_unit);
  uint32_t& headers = turns[subgroup.number % turns.size()];
  if (at.is_header) {
    ++headers;
  } else if (headers != 0) {
    constexpr uint32_t kMany = 64;
    // The last pass of the header mostly finds that the loop is over.
    const uint32_t count = std::min(std::exchange(headers, 0) - 1, kMany);
    seen_.ways[at.number].bits |= 1U << (count < 3 ? count : std::bit_width(count - 1) + 1);
  }
}

void Watcher::look(Subgroup& subgroup, const LookAtValue& at) {
  if (subgroup.worker.workgroup != watch_.logged_workgroup) return;
  for (const uint32_t lane : EachLane{subgroup.active}) {
    if (seen_.values.size() == kMostLogged) return;
    LoggedValue& value =
        seen_.values.emplace_back(LoggedValue{subgroup.instruction, subgroup.ids[lane], at.kind,
                                              logged(subgroup, at.formula.result, lane)});
    for (const Component& operand : at.formula.operands)
      value.operands.push_back(logged(subgroup, operand, lane));
  }
}

Sightings Watcher::finish() {
  seen_.work = cost_ / kCostInUnit + 20 * (seen_.comparisons.size() + seen_.ways.size());
  std::erase_if(seen_.comparisons, [](const Compared& each) { return each.relations == 0; });
  std::erase_if(seen_.ways, [](const Ways& each) { return each.bits == 0; });
  return std::move(seen_);
}

WatchedRun WatchedProgram::run(const run::Job& job, Options options, const Watch& watch) const {
  const Code& code = program_.code_for(job.subgroup_size);
  std::shared_ptr<const WatchPlan>& plan = plans_[&code];
  if (!plan) plan = std::make_shared<const WatchPlan>(plan_watch(code, false));
  std::optional<WatchPlan> logging;
  if (watch.logged_workgroup) logging = plan_watch(code, true);
  Watcher watcher(logging ? *logging : *plan, watch);
  options.watcher = &watcher;
  options.threads = 1;
  const NearestAtEnd rounding;
  WatchedRun result{program_.run(job, options), watcher.finish()};
  // Registers are cleared for a whole workgroup if it has a barrier, and else for one subgroup.
  const auto [x, y, z] = code.workgroup_size;
  const uint64_t lanes = std::max(code.has_barrier ? x * y * z : 0, job.subgroup_size);
  result.seen.work += 5000 + code.register_count * (4 + lanes / 2) + 4 * code.segments.size();
  return result;
}

}  // namespace gpuc::sim
