// Vulkan lets a driver assume that no float is NaN or infinite, and so fold `OpIsNan` to false.
// It may assume nothing of integers, so such tests are made on the bits. No 64-bit integer is used,
// as that would need a device feature.
#pragma once

#include "backend/emit/body.h"

namespace gpuc::backend {

/// Where the parts of a float lie in its high word, which for an `f32` is its only one. An `f16` is
/// tested as an `f32`.
struct FloatFormat {
  static constexpr uint32_t kSign = 0x8000'0000;
  uint32_t fraction_bits;
  uint32_t bias;

  static FloatFormat of(TypeId scalar) {
    return scalar == ty::kF64 ? FloatFormat{20, 1023} : FloatFormat{23, 127};
  }
  uint32_t infinity() const { return (2 * bias + 1) << fraction_bits; }
};

enum class FloatClass : uint8_t { Nan, Infinite, Finite };

/// Whether a float, or each component of a vector, is of that class.
Value test_class(Body& body, FloatClass which, Value real);

/// Compares each component with a constant infinity, in a way that names none. The result has no
/// type if neither side is such a constant, or the rules are `Fast`.
Value compare_with_infinity(Body& body, BinaryOp op, Value left, Value right);

/// The value of a constant float, or of a vector that has one throughout; otherwise NaN.
double uniform_real(const Body& body, Value value);

}  // namespace gpuc::backend
