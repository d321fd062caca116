// How an atomic, or a subgroup's reduction, joins two scalars of 32 or 64 bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "backend/device/sim/code.h"

namespace gpuc::sim {

template <class Bits>
using FloatOf = std::conditional_t<sizeof(Bits) == 8, double, float>;

template <class Bits>
[[gnu::always_inline]] inline Bits combine(Combiner combiner, Bits a, Bits b) {
  using Signed = std::make_signed_t<Bits>;
  const auto x = std::bit_cast<FloatOf<Bits>>(a);
  const auto y = std::bit_cast<FloatOf<Bits>>(b);
  switch (combiner) {
    case Combiner::IAdd: return a + b;
    case Combiner::ISub: return a - b;
    case Combiner::IMul: return a * b;
    case Combiner::UMin: return std::min(a, b);
    case Combiner::UMax: return std::max(a, b);
    case Combiner::SMin: return std::min<Signed>(a, b);
    case Combiner::SMax: return std::max<Signed>(a, b);
    case Combiner::FAdd: return std::bit_cast<Bits>(x + y);
    case Combiner::FMul: return std::bit_cast<Bits>(x * y);
    case Combiner::FMin: return y < x || std::isnan(x) ? b : a;
    case Combiner::FMax: return y > x || std::isnan(x) ? b : a;
    case Combiner::And: return a & b;
    case Combiner::Or: return a | b;
    case Combiner::Xor: return a ^ b;
    case Combiner::Replace: break;
  }
  return b;
}

template <class Bits>
Bits identity_of(Combiner combiner) {
  using Float = FloatOf<Bits>;
  constexpr Float kInfinity = std::numeric_limits<Float>::infinity();
  constexpr Bits kOnes = ~Bits{0};
  switch (combiner) {
    case Combiner::IMul: return 1;
    case Combiner::UMin:
    case Combiner::And: return kOnes;
    case Combiner::SMin: return kOnes >> 1;
    case Combiner::SMax: return ~(kOnes >> 1);
    case Combiner::FMul: return std::bit_cast<Bits>(Float{1});
    case Combiner::FMin: return std::bit_cast<Bits>(kInfinity);
    case Combiner::FMax: return std::bit_cast<Bits>(-kInfinity);
    default: return 0;
  }
}

inline uint64_t combine(Combiner combiner, bool is_wide, uint64_t a, uint64_t b) {
  return is_wide ? combine<uint64_t>(combiner, a, b) : combine<uint32_t>(combiner, a, b);
}

}  // namespace gpuc::sim
