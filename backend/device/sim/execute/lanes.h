// Sets of lanes, and a `for` over their members.
#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <utility>

namespace gpuc::sim {

inline constexpr uint32_t kMaxLanes = 128;

using LaneMask = __uint128_t;

inline LaneMask lane_bit(uint32_t lane) { return LaneMask{1} << lane; }
inline LaneMask lanes_below(uint32_t lane) {
  return lane >= kMaxLanes ? ~LaneMask{0} : lane_bit(lane) - 1;
}
inline bool has_lane(LaneMask mask, uint64_t lane) {
  return lane < kMaxLanes && (mask >> lane & 1) != 0;
}

inline uint32_t count_lanes(LaneMask mask) {
  return std::popcount(static_cast<uint64_t>(mask)) +
         std::popcount(static_cast<uint64_t>(mask >> 64));
}

/// `kMaxLanes` if there is none.
inline uint32_t first_lane(LaneMask mask) {
  const auto low = static_cast<uint64_t>(mask);
  return low != 0 ? std::countr_zero(low)
                  : 64 + std::countr_zero(static_cast<uint64_t>(mask >> 64));
}

/// There must be one.
inline uint32_t last_lane(LaneMask mask) {
  const auto high = static_cast<uint64_t>(mask >> 64);
  return high != 0 ? 127 - std::countl_zero(high)
                   : 63 - std::countl_zero(static_cast<uint64_t>(mask));
}

/// As a ballot holds it.
inline uint32_t mask_word(LaneMask mask, uint32_t index) {
  return static_cast<uint32_t>(mask >> 32 * index);
}

/// The lanes of a mask, from the lowest up. It takes them 64 at a time, as a step on all 128 bits
/// would cost as much as the work of most lanes.
class EachLane {
 public:
  [[gnu::always_inline]] explicit EachLane(LaneMask lanes)
      : rest_(static_cast<uint64_t>(lanes)), upper_(lanes >> 64) {
    refill();
  }

  [[gnu::always_inline]] EachLane begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  uint32_t operator*() const { return base_ + std::countr_zero(rest_); }
  [[gnu::always_inline]] void operator++() {
    rest_ &= rest_ - 1;
    refill();
  }
  bool operator==(std::default_sentinel_t) const { return rest_ == 0; }

 private:
  [[gnu::always_inline]] void refill() {
    if (rest_ != 0) [[likely]]
      return;
    rest_ = std::exchange(upper_, 0);
    base_ = 64;
  }

  uint64_t rest_;
  uint64_t upper_;
  uint32_t base_ = 0;
};

}  // namespace gpuc::sim
