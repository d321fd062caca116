#include "backend/device/sim/execute/races.h"

#include <algorithm>

namespace gpuc::sim {
namespace {

void advance(std::vector<uint64_t>& times, const std::vector<uint64_t>* other) {
  if (other == nullptr) return;
  for (size_t i = 0; i < times.size(); ++i) times[i] = std::max(times[i], (*other)[i]);
}

}  // namespace

RaceDetector::RaceDetector(size_t words, uint32_t invocations)
    : words_(words), clocks_(invocations), fence_times_(invocations) {}

bool RaceDetector::is_ordered(const Access& earlier, uint32_t invocation) const {
  if (earlier.time < barrier_time_ || earlier.invocation == invocation) return true;
  const Clock& clock = clocks_[invocation];
  return clock && earlier.time < (*clock)[earlier.invocation];
}

void RaceDetector::remember(History& history, const Access& access) const {
  // A plain access races with more than an atomic does, so an atomic cannot stand for it.
  const Access& first = history[0];
  const bool is_weaker = access.is_atomic && !first.is_atomic && first.time >= barrier_time_;
  history[is_ordered(first, access.invocation) && !is_weaker ? 0 : 1] = access;
}

std::optional<Access> RaceDetector::touch(uint32_t word, Access access, bool keeps_value) {
  const auto races = [&](const Access& earlier) {
    return !(earlier.is_atomic && access.is_atomic) && !is_ordered(earlier, access.invocation);
  };
  Word& history = words_[word];
  for (const Access& write : history.writes) {
    if (!keeps_value && races(write)) return write;
  }
  for (const Access& read : history.reads) {
    if (access.writes && races(read)) return read;
  }
  access.time = now_;
  remember(access.writes ? history.writes : history.reads, access);
  return std::nullopt;
}

void RaceDetector::workgroup_barrier() {
  barrier_time_ = ++now_;
  if (!std::exchange(has_clocks_, false)) return;
  std::ranges::fill(clocks_, nullptr);
  released_.clear();
}

void RaceDetector::subgroup_barrier(std::span<const uint32_t> invocations) {
  if (words_.empty()) return;
  Times times(clocks_.size());
  const Times* last = nullptr;
  for (const uint32_t invocation : invocations) {
    // Lanes mostly share the clock of their last barrier.
    if (clocks_[invocation].get() == last) continue;
    last = clocks_[invocation].get();
    advance(times, last);
  }
  ++now_;
  for (const uint32_t invocation : invocations) times[invocation] = now_;
  const Clock shared = std::make_shared<const Times>(std::move(times));
  for (const uint32_t invocation : invocations) clocks_[invocation] = shared;
  has_clocks_ = true;
}

void RaceDetector::memory_barrier(uint32_t invocation) {
  if (!words_.empty()) fence_times_[invocation] = now_;
}

RaceDetector::Times RaceDetector::later_of(const Clock& a, const Clock& b) const {
  Times times(clocks_.size());
  advance(times, a.get());
  advance(times, b.get());
  return times;
}

void RaceDetector::atomic(const void* location, uint32_t invocation, bool releases) {
  if (words_.empty()) return;
  Clock& own = clocks_[invocation];
  if (releases || fence_times_[invocation] >= barrier_time_) {
    Clock& published = released_[location];
    Times times = later_of(own, published);
    times[invocation] = ++now_;
    own = published = std::make_shared<const Times>(std::move(times));
    has_clocks_ = true;
  } else if (const auto found = released_.find(location); found != released_.end()) {
    if (own != found->second) own = std::make_shared<const Times>(later_of(own, found->second));
  }
}

}  // namespace gpuc::sim
