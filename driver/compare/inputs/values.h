// The ways in which numbers are drawn. All elements of an array share one, so that an array may
// hold only indices, or many equal keys, or nothing but colours.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "backend/spirv/interface/interface.h"
#include "frontend/base/random.h"

namespace gpuc::compare {

/// The first of each is the plainest.
enum class Integers : uint8_t {
  Tiny,
  Any,
  Small,
  Byte,
  Index,
  Signed,
  Wide,
  Edge,
  Ascending,
  Distinct,
  Ones,
  Zeros
};
enum class Floats : uint8_t {
  Positive,
  Unit,
  Tens,
  Quarters,
  Hundreds,
  Negative,
  Bits,
  Edge,
  Wide,
  Slight,
  Mixed
};

/// For each style of the scalar's kind, what its numbers are: "from 0 to 3".
std::span<const std::string_view> style_names(run::Scalar scalar);

/// `index` counts the numbers of the array.
uint64_t draw_integer(Random& random, Integers style, run::Scalar scalar, uint64_t index);
/// It is never infinite or NaN.
double draw_float(Random& random, Floats style);
/// The bits of a number of either kind, for a style that is an index into `style_names`.
uint64_t draw_bits(Random& random, uint64_t style, run::Scalar scalar, uint64_t index);

/// The bits of the scalar that is nearest to a number. An integer wraps.
uint64_t bits_of(run::Scalar scalar, double number);
double number_of(run::Scalar scalar, uint64_t bits);
inline uint64_t mask_of(run::Scalar scalar) {
  return scalar.number == run::Number::Bool ? 1 : UINT64_MAX >> (64 - 8 * scalar.bytes);
}
inline bool is_float(run::Scalar scalar) { return scalar.number == run::Number::Float; }

}  // namespace gpuc::compare
