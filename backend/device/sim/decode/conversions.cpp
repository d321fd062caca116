// Instructions that give a number another type: by its value, or by its bits.
#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/device/sim/decode/decoder.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::sim {
namespace {

/// Whether truncation gives a value of the integer type. It is false for NaN.
template <class Integer, class Float>
bool fits_in(Float x) {
  using Limits = std::numeric_limits<Integer>;
  constexpr auto kLeast = static_cast<Float>(Limits::min());
  constexpr Float kPastGreatest = static_cast<Float>(Integer{1} << (Limits::digits - 1)) * 2;
  return (x >= kLeast || x > kLeast - 1) && x < kPastGreatest;
}

/// `Held` is the type of the registers that take the result.
template <class Integer, class Held = Integer>
Scalar to_integer(Builder& builder, Scalar x, Format format) {
  const Operation truncate =
      floats([](auto a) { return static_cast<Held>(fits_in<Held>(a) ? a : 0); });
  const Operation misses = floats([](auto a) { return !fits_in<Integer>(a); });
  return builder.undefined_if(builder.apply(misses, {x}),
                              builder.fit(builder.apply(truncate, {x}), format));
}

Scalar float_to_integer(Builder& builder, Scalar x, Format format, bool is_signed) {
  const auto convert = [&] {
    switch (format) {
      case Format::Int8:
        return is_signed ? to_integer<int8_t, int32_t> : to_integer<uint8_t, int32_t>;
      case Format::Int16:
        return is_signed ? to_integer<int16_t, int32_t> : to_integer<uint16_t, int32_t>;
      case Format::Wide: return is_signed ? to_integer<int64_t> : to_integer<uint64_t>;
      default: return is_signed ? to_integer<int32_t> : to_integer<uint32_t>;
    }
  }();
  return convert(builder, x, format);
}

/// A float of 8 bits that would overflow becomes the greatest of its sign instead.
Scalar saturate_float(Builder& builder, Scalar x, Format format) {
  const run::SmallFloat small = format == Format::E4M3 ? run::kE4M3 : run::kE5M2;
  const Format held = x.is_wide() ? Format::Wide : Format::Word;
  const Operation limit =
      floats([](auto a, auto most) { return std::abs(a) > most ? std::copysign(most, a) : a; });
  return builder.apply(limit,
                       {{x.low, x.high, held},
                        builder.real(run::float_from_bits(small, small.greatest_bits()), held)});
}

/// Decorations on a conversion may say how it rounds and overflows.
Scalar to_float(Decoder& decoder, const Instruction& in, Scalar x, Format format) {
  Builder& builder = decoder.builder;
  const Builder::FloatModes modes = builder.float_modes;
  if (const auto mode = decoder.module.decoration(in.result, spv::DecorationFPRoundingMode)) {
    builder.float_modes.truncated = *mode == spv::FPRoundingModeRTZ ? bits_in(format) : 0;
  }
  const bool saturates =
      decoder.module.decoration(in.result, spirv::kSaturatedToLargestFloat8).has_value();
  if (in.opcode != spv::OpFConvert) {
    x = builder.integer_to_float(x, saturates ? Format::Word : format,
                                 in.opcode == spv::OpConvertSToF);
  }
  if (saturates) x = saturate_float(builder, x, format);
  if (x.format != format) x = builder.float_to_float(x, format);
  builder.float_modes = modes;
  return x;
}

/// The first component has the lowest bits.
Value bit_cast(Decoder& decoder, const Instruction& in) {
  Builder& builder = decoder.builder;
  const Format from = decoder.type_of(in.operand(0)).format;
  const Format to = decoder.types[in.type].format;
  Scalars parts = decoder.scalars(in.operand(0));
  for (Scalar& part : parts) part = builder.to_bits(part);
  const uint32_t from_bits = std::min(bits_in(from), 32U);
  const uint32_t to_bits = std::min(bits_in(to), 32U);
  const Operation merge =
      only<uint32_t>([](auto low, auto high, auto scale) { return low | high * scale; });
  const Operation field =
      only<uint32_t>([](auto word, auto n, auto mask) { return word >> n % 32 & mask; });
  Value words;
  uint32_t filled = 0;
  for (const Reg word : join(parts)) {
    if (from_bits > to_bits) {
      const Scalar mask = builder.integer((1U << to_bits) - 1);
      for (uint32_t at = 0; at < from_bits; at += to_bits) {
        words.push_back(builder.apply(field, {{word}, builder.integer(at), mask}).low);
      }
    } else if (filled == 0) {
      words.push_back(word);
    } else {
      words.back() =
          builder.apply(merge, {{words.back()}, {word}, builder.integer(1U << filled)}).low;
    }
    filled = (filled + from_bits) % to_bits;
  }
  parts = split(words, to);
  for (Scalar& part : parts) part = builder.from_bits(part, to);
  return join(parts);
}

}  // namespace

Decoded decode_conversion(Decoder& decoder, const Instruction& in) {
  Builder& builder = decoder.builder;
  const auto each = [&](const auto& convert) {
    const Format format = decoder.types[in.type].format;
    return decoder.componentwise(in, 0, [&](const Scalars& x) { return convert(x[0], format); });
  };
  switch (in.opcode) {
    case spv::OpBitcast: return bit_cast(decoder, in);
    case spv::OpConvertPtrToU:
    case spv::OpConvertUToPtr:
    case spv::OpUConvert:
    case spv::OpSConvert:
      return each([&](Scalar x, Format format) {
        return builder.resize(x, format, in.opcode == spv::OpSConvert);
      });
    case spv::OpFConvert:
    case spv::OpConvertUToF:
    case spv::OpConvertSToF:
      return each([&](Scalar x, Format format) { return to_float(decoder, in, x, format); });
    case spv::OpConvertFToU:
    case spv::OpConvertFToS:
      return each([&](Scalar x, Format format) {
        return float_to_integer(builder, x, format, in.opcode == spv::OpConvertFToS);
      });
    default: return std::nullopt;
  }
}

}  // namespace gpuc::sim
