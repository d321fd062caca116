// Kernels work on 32 or 64 bits, so a narrower scalar is widened before one and cut or rounded
// after. Rounding twice does no harm to `+`, `-`, `*`, `/` or a root, as a `float` has over twice
// the digits of any small float.
#include <array>
#include <cmath>
#include <limits>

#include "backend/device/sim/decode/builder.h"

namespace gpuc::sim {
namespace {

struct SmallFloatKernels {
  Operation round;
  Operation to_bits;
  Operation from_bits;
};

/// `Float` is the narrowest type in which the format can be rounded.
template <const run::SmallFloat& kFormat, class Float>
constexpr SmallFloatKernels kKernelsOf = {
    floats(
        [](auto x) { return run::round_to<std::common_type_t<Float, decltype(x)>>(kFormat, x); }),
    only<float>([](float x) { return run::float_to_bits(kFormat, x); }),
    only<uint32_t>([](uint32_t bits) { return run::float_from_bits(kFormat, bits); })};

const SmallFloatKernels& kernels_of(Format format) {
  switch (format) {
    case Format::BFloat16: return kKernelsOf<run::kBFloat16, double>;
    case Format::E4M3: return kKernelsOf<run::kE4M3, float>;
    case Format::E5M2: return kKernelsOf<run::kE5M2, float>;
    default: return kKernelsOf<run::kHalf, float>;
  }
}

/// The execution modes speak only of IEEE 754's formats.
bool is_among(uint32_t widths, Format format) {
  return format <= Format::Half && (widths & bits_in(format)) != 0;
}

}  // namespace

bool Builder::truncates(Format format) const { return is_among(float_modes.truncated, format); }

Scalar Builder::flush(Scalar value) {
  if (!is_among(float_modes.flushed, value.format)) return value;
  const double least = value.is_wide()                ? std::numeric_limits<double>::min()
                       : value.format == Format::Half ? 0x1p-14
                                                      : std::numeric_limits<float>::min();
  const Operation flush = floats(
      [](auto x, auto least) { return std::abs(x) < least ? std::copysign(least * 0, x) : x; });
  const Scalar bound = real(least, value.is_wide() ? Format::Wide : Format::Word);
  const Scalar result = compute(flush, std::array{value, bound});
  return {result.low, result.high, value.format};
}

Scalar Builder::fit(Scalar value, Format format) {
  if (is_narrow_integer(format)) {
    const Operation mask = only<uint32_t>([](auto a, auto b) { return a & b; });
    value = compute(mask, std::array{Scalar{value.low}, integer(UINT32_MAX, format)});
  } else if (is_small_float(format)) {
    value = compute(kernels_of(format).round, std::array{value}, truncates(format));
  }
  return {value.low, value.high, format};
}

Scalar Builder::apply(const Operation& operation, std::span<const Scalar> arguments) {
  const Format format = arguments[0].format;
  Scalars inputs(arguments.begin(), arguments.end());
  for (Scalar& input : inputs) {
    if (operation.takes_floats) input = flush(input);
    if (operation.takes_signed && !input.is_wide()) input = resize(input, Format::Word, true);
  }
  if (!operation.keeps_type) return compute(operation, inputs);
  if (!operation.takes_floats) return fit(compute(operation, inputs), format);
  return flush(fit(compute(operation, inputs, truncates(format)), format));
}

Scalar Builder::float_to_float(Scalar value, Format format) {
  value = flush(value);
  if (format == Format::Wide && !value.is_wide()) {
    value = compute(only<float>([](float x) -> double { return x; }), std::array{value});
  } else if (format == Format::Word && value.is_wide()) {
    value =
        compute(floats([](auto x) -> float { return x; }), std::array{value}, truncates(format));
  }
  return flush(fit(value, format));
}

Scalar Builder::integer_to_float(Scalar value, Format format, bool is_signed) {
  constexpr auto kToFloat = [](auto a) { return static_cast<float>(a); };
  constexpr auto kToDouble = [](auto a) { return static_cast<double>(a); };
  if (!value.is_wide()) value = resize(value, Format::Word, is_signed);
  // An integer that a `float` would round is past the range of every small float but this one.
  const bool as_double = format == Format::Wide || format == Format::BFloat16;
  const Operation operation = as_double ? (is_signed ? sints(kToDouble) : uints(kToDouble))
                                        : (is_signed ? sints(kToFloat) : uints(kToFloat));
  return fit(compute(operation, std::array{value}, truncates(format)), format);
}

Scalar Builder::resize(Scalar value, Format format, bool is_signed) {
  if (value.format == format) return value;
  if (bytes_in(format) < bytes_in(value.format)) return fit({value.low}, format);
  if (!is_signed) return {value.low, kZero, format};
  const Operation extend = only<uint32_t>([](auto x, auto sign) { return (x ^ sign) - sign; });
  Scalar word = {value.low};
  if (is_narrow_integer(value.format)) {
    word = compute(extend, std::array{word, integer(1U << (bits_in(value.format) - 1))});
  }
  if (format != Format::Wide) return fit(word, format);
  const Operation signs = only<int32_t>([](auto x) { return x >> 31; });
  return {word.low, compute(signs, std::array{word}).low, format};
}

Scalar Builder::to_bits(Scalar value) {
  if (!is_small_float(value.format)) return value;
  return {compute(kernels_of(value.format).to_bits, std::array{value}).low, kZero,
          bytes_in(value.format) == 1 ? Format::Int8 : Format::Int16};
}

Scalar Builder::from_bits(Scalar bits, Format format) {
  if (is_small_float(format)) bits = compute(kernels_of(format).from_bits, std::array{bits});
  return {bits.low, bits.high, format};
}

}  // namespace gpuc::sim
