#include "driver/compare/inputs/values.h"

#include <algorithm>
#include <cmath>

#include "backend/spirv/interface/data.h"

namespace gpuc::compare {

std::span<const std::string_view> style_names(run::Scalar scalar) {
  static constexpr std::string_view kIntegers[] = {"numbers from 0 to 3",
                                                   "any bits",
                                                   "numbers from 0 to 16",
                                                   "numbers from 0 to 255",
                                                   "numbers from 0 to 999",
                                                   "numbers from -100 to 100",
                                                   "numbers of every length",
                                                   "the edges of its type",
                                                   "ascending numbers",
                                                   "distinct numbers",
                                                   "ones",
                                                   "zeros"};
  static constexpr std::string_view kFloats[] = {
      "numbers from 0 to 1",      "numbers from -1 to 1",
      "numbers from -10 to 10",   "quarters from -3 to 3",
      "numbers from -300 to 300", "numbers from -200 to -100",
      "zeros and ones",           "round numbers",
      "numbers of many sizes",    "numbers near 0",
      "numbers of all kinds"};
  if (is_float(scalar)) return kFloats;
  return kIntegers;
}

uint64_t draw_integer(Random& random, Integers style, run::Scalar scalar, uint64_t index) {
  const uint64_t sign = uint64_t{1} << (8 * scalar.bytes - 1);
  switch (style) {
    case Integers::Tiny: return random.below(4);
    case Integers::Any: break;
    case Integers::Small: return random.below(17);
    case Integers::Byte: return random.below(256);
    case Integers::Index: return random.below(1000);
    case Integers::Signed: return random.between(-100, 100);
    case Integers::Wide: {
      const uint64_t bits = random.bits();
      return bits >> (63 - random.below(8 * scalar.bytes));
    }
    case Integers::Edge:
      return random.pick<uint64_t>({0, 1, 2, 31, 32, 33, 255, 256, 65535, 65536, sign - 1, sign,
                                    sign + 1, UINT64_MAX - 1, UINT64_MAX});
    case Integers::Ascending: return 3 * index + random.below(4);
    case Integers::Distinct: return index ^ 5;
    case Integers::Ones: return 1;
    case Integers::Zeros: return 0;
  }
  return random.bits();
}

double draw_float(Random& random, Floats style) {
  switch (style) {
    case Floats::Positive: return random.real(0.02, 1);
    case Floats::Unit: return random.real(-1, 1);
    case Floats::Tens: return random.real(-10, 10);
    case Floats::Quarters: return static_cast<double>(random.between(-12, 12)) / 4;
    case Floats::Hundreds: return random.real(-300, 300);
    case Floats::Negative: return random.real(-200, -100);
    case Floats::Bits: return static_cast<double>(random.below(2));
    case Floats::Edge:
      return random.pick(
          {0.0, 0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.0, 2.5, -2.5, 0x1p-10, 255.0, 4096.0, -4096.0});
    case Floats::Wide: {
      const double digits = random.real(-1, 1);
      return std::ldexp(digits, static_cast<int>(random.between(-12, 13)));
    }
    case Floats::Slight: return random.real(-0.01, 0.01);
    case Floats::Mixed: break;
  }
  return draw_float(random, random.pick({Floats::Positive, Floats::Unit, Floats::Tens,
                                         Floats::Quarters, Floats::Bits}));
}

uint64_t draw_bits(Random& random, uint64_t style, run::Scalar scalar, uint64_t index) {
  if (!is_float(scalar))
    return draw_integer(random, static_cast<Integers>(style), scalar, index) & mask_of(scalar);
  const double value = draw_float(random, static_cast<Floats>(style));
  // The largest float of 8 bits may be 448.
  return run::float_bits(scalar, scalar.bytes == 1 ? std::clamp(value, -448.0, 448.0) : value);
}

uint64_t bits_of(run::Scalar scalar, double number) {
  if (is_float(scalar)) return run::float_bits(scalar, number);
  return std::llround(std::clamp(number, -0x1p62, 0x1p62)) & mask_of(scalar);
}

double number_of(run::Scalar scalar, uint64_t bits) {
  if (is_float(scalar)) return run::float_value(scalar, bits);
  if (scalar.number == run::Number::Int)
    return static_cast<double>(run::signed_value(scalar, bits));
  return static_cast<double>(bits);
}

}  // namespace gpuc::compare
