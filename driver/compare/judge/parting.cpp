// Two compilers share no instructions, but two shaders that agree make the same numbers in much the
// same order. So the numbers of one invocation are lined up as `diff` lines up text, and a walk
// goes back from the first store that only one side made, through numbers that only that side made:
//
//     A:  row * lda = 48  ->  48 + k = 51  ->  a[51] = 0.3  ->  ...  ->  stored 1.7
//     B:  row * k   = 42  ->  42 + k = 45  ->  a[45] = 0.9  ->  ...  ->  stored 2.4
//         ^ here
//
// A number that one side makes only on its way to a shared one is never met by this walk.
#include <algorithm>
#include <map>

#include "driver/compare/judge/difference.h"

namespace gpuc::compare {
namespace {

using Logged = sim::LoggedValue;
using LoggedNumber = Logged::Number;
using Events = std::vector<const Logged*>;

/// This many numbers of each side are lined up, from the first that differs.
constexpr size_t kWindow = 2000;

bool is_near(LoggedNumber a, LoggedNumber b) {
  // Doubles within this many steps are taken for one `f32`, rounded otherwise.
  constexpr uint64_t kNearSteps = uint64_t{64} << 29;
  if (a.is_float != b.is_float) return false;
  if (!a.is_float) return a.bits == b.bits;
  return (a.bits | b.bits) << 1 == 0 ||
         std::max(a.bits, b.bits) - std::min(a.bits, b.bits) <= kNearSteps;
}

/// One compiler's `a < b` is another's `b <= a` with the branches swapped.
bool is_alike(const Logged* a, const Logged* b) {
  if (a->kind != b->kind) return false;
  if (a->kind != Logged::Kind::Comparison) return is_near(a->result, b->result);
  return std::ranges::is_permutation(a->operands, b->operands, is_near);
}

/// The first store whose like the same invocation of the other side does not make as often, and
/// how many stores came before it.
std::pair<size_t, const Logged*> first_lone_store(const std::vector<Logged>& ours,
                                                  const std::vector<Logged>& theirs, bool is_gpu) {
  std::map<run::Extent, Events> unclaimed;
  for (const Logged& value : theirs) {
    if (value.kind == Logged::Kind::Store) unclaimed[value.invocation].push_back(&value);
  }
  size_t count = 0;
  for (const Logged& value : ours) {
    if (value.kind != Logged::Kind::Store) continue;
    Events& stores = unclaimed[value.invocation];
    const auto like =
        std::ranges::find_if(stores, [&](const Logged* each) { return is_alike(&value, each); });
    // gpuc clears outputs and workgroup memory with stores of its own.
    if (like == stores.end() && (!is_gpu || value.result.bits != 0)) return {count, &value};
    if (like != stores.end()) stores.erase(like);
    ++count;
  }
  return {SIZE_MAX, nullptr};
}

/// The numbers of one invocation on both sides, less those that they begin with alike.
class Alignment {
 public:
  Alignment(const Both<std::vector<Logged>>& logs, const run::Extent& invocation) {
    for (size_t side = 0; side < 2; ++side) {
      for (const Logged& value : logs[side]) {
        if (value.invocation == invocation) events_[side].push_back(&value);
      }
    }
    const ptrdiff_t alike =
        std::ranges::mismatch(events_[0], events_[1], is_alike).in1 - events_[0].begin();
    for (size_t side = 0; side < 2; ++side) {
      Events& events = events_[side];
      events.erase(events.begin(), events.begin() + std::max<ptrdiff_t>(alike - 1, 0));
      events.resize(std::min(events.size(), kWindow));
      twins_[side].resize(events.size());
    }
    line_up();
  }

  /// `store` is an event of `side`.
  Both<spirv::InstructionId> partings(size_t side, const Logged* store) const {
    const Events& ours = events_[side];
    const Events& theirs = events_[1 - side];
    const auto last = std::ranges::find(ours, store);
    const size_t first =
        last != ours.end()
            ? walk_back(side, last - ours.begin())
            : std::ranges::find(twins_[side], std::optional<size_t>()) - twins_[side].begin();
    if (first >= ours.size() || theirs.empty()) return {};
    // The unmatched events round it, and those of the other side between the same matched ones.
    size_t begin = first;
    while (begin > 0 && !twins_[side][begin - 1]) --begin;
    const size_t their_begin = begin == 0 ? 0 : *twins_[side][begin - 1] + 1;
    size_t their_end = their_begin;
    while (their_end < theirs.size() && !twins_[1 - side][their_end]) ++their_end;

    Both<size_t> at = {};
    at[side] = first;
    at[1 - side] = std::min({their_begin + (first - begin),
                             std::max(their_end, their_begin + 1) - 1, theirs.size() - 1});
    const auto is_comparison = [](const Logged* each) {
      return each->kind == Logged::Kind::Comparison;
    };
    const bool is_ours_alone = std::ranges::all_of(
        std::span(theirs).subspan(their_begin, their_end - their_begin), is_comparison);
    if (is_ours_alone && is_comparison(ours[begin]) && their_end > their_begin) {
      at[side] = begin;
      at[1 - side] = their_begin;
    } else if (is_ours_alone && begin > 0 && is_comparison(ours[begin - 1])) {
      at[side] = begin - 1;
      at[1 - side] = their_begin - 1;
    }
    return {events_[0][at[0]]->instruction, events_[1][at[1]]->instruction};
  }

 private:
  /// This is a longest common subsequence.
  void line_up() {
    const auto& [a, b] = events_;
    const size_t width = b.size() + 1;
    std::vector<uint16_t> common((a.size() + 1) * width);
    for (size_t i = a.size(); i-- > 0;) {
      for (size_t j = b.size(); j-- > 0;) {
        common[i * width + j] =
            is_alike(a[i], b[j]) ? common[(i + 1) * width + j + 1] + 1
                                 : std::max(common[(i + 1) * width + j], common[i * width + j + 1]);
      }
    }
    for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
      if (is_alike(a[i], b[j])) {
        twins_[0][i] = j;
        twins_[1][j++] = i++;
      } else {
        ++(common[(i + 1) * width + j] >= common[i * width + j + 1] ? i : j);
      }
    }
  }

  /// An event that the other side has in another order is not lone.
  bool is_lone(size_t side, size_t at) const {
    if (twins_[side][at]) return false;
    for (size_t other = 0; other < events_[1 - side].size(); ++other) {
      const Logged* event = events_[1 - side][other];
      if (!twins_[1 - side][other] && is_alike(events_[side][at], event) &&
          std::ranges::is_permutation(events_[side][at]->operands, event->operands, is_near))
        return false;
    }
    return true;
  }

  /// The earliest event on any way back from `last` that passes only lone ones.
  size_t walk_back(size_t side, size_t last) const {
    const Events& events = events_[side];
    std::vector<bool> is_met(last + 1);
    is_met[last] = true;
    size_t earliest = last;
    for (size_t at = last + 1; at-- > 0;) {
      if (!is_met[at]) continue;
      earliest = at;
      for (const LoggedNumber operand : events[at]->operands) {
        for (size_t maker = at; maker-- > 0;) {
          if (events[maker]->kind != Logged::Kind::Value || events[maker]->result != operand ||
              !is_lone(side, maker))
            continue;
          is_met[maker] = true;
          break;
        }
      }
    }
    return earliest;
  }

  Both<Events> events_;
  /// For each event, the one of the other side that it is lined up with.
  Both<std::vector<std::optional<size_t>>> twins_;
};

}  // namespace

Both<spirv::InstructionId> find_partings(const Setup& setup, Runner& runner, const Trial& trial,
                                         const Reading& reading, run::Extent invocation) {
  run::Extent workgroup = {};
  for (size_t axis = 0; axis < 3 && setup.pair.merged.stage == run::Stage::Compute; ++axis)
    workgroup[axis] = invocation[axis] / std::max(setup.pair.merged.workgroup_size[axis], 1U);
  Both<std::vector<Logged>> logs;
  for (size_t side = 0; side < 2; ++side)
    logs[side] = runner.rerun(trial, side, {.logged_workgroup = workgroup}).seen.values;
  const auto [rank_a, store_a] =
      first_lone_store(logs[0], logs[1], setup.pair.sides[0].file->is_gpu());
  const auto [rank_b, store_b] =
      first_lone_store(logs[1], logs[0], setup.pair.sides[1].file->is_gpu());
  // At a tie, the side that did more made a store that the other went past.
  size_t side = std::pair(rank_b, logs[0].size()) < std::pair(rank_a, logs[1].size()) ? 1 : 0;
  const Logged* store = side == 0 ? store_a : store_b;
  // The same values may have gone to other places.
  for (size_t each = 0; each < 2 && !store; ++each) {
    const sim::Writer& writer = reading.writers[side = each];
    for (const Logged& value : logs[each]) {
      if (value.instruction == writer.instruction && value.invocation == writer.invocation &&
          !store)
        store = &value;
    }
  }
  const Alignment alignment(logs, store ? store->invocation : invocation);
  const Both<spirv::InstructionId> found = alignment.partings(side, store);
  return found[0] ? found : alignment.partings(1 - side, nullptr);
}

}  // namespace gpuc::compare
