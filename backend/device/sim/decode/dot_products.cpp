// Dot products whose result is wider than their operands: those of integers, and of pairs of
// halves.
#include "backend/device/sim/decode/decoder.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::sim {
namespace {

/// The components of a vector, or the four bytes of a word, at the result's width.
Scalars factors_of(Decoder& decoder, uint32_t id, Format format, bool is_signed) {
  Builder& builder = decoder.builder;
  Scalars factors = decoder.scalars(id);
  if (factors.size() == 1) {
    const Scalar word = factors[0];
    const Operation byte = only<uint32_t>([](auto x, auto n) { return x >> n % 32 & 0xff; });
    factors.clear();
    for (uint32_t at = 0; at < 32; at += 8) {
      factors.push_back(
          {builder.apply(byte, {word, builder.integer(at)}).low, kZero, Format::Int8});
    }
  }
  for (Scalar& factor : factors) factor = builder.resize(factor, format, is_signed);
  return factors;
}

Value integer_dot(Decoder& decoder, const Instruction& in, bool is_signed, bool is_other_signed) {
  Builder& builder = decoder.builder;
  const Format format = decoder.types[in.type].format;
  const Scalars a = factors_of(decoder, in.operand(0), format, is_signed);
  const Scalars b = factors_of(decoder, in.operand(1), format, is_other_signed);
  const Operation add_product = uints([](auto sum, auto x, auto y) { return sum + x * y; });
  Scalar sum = builder.integer(0, format);
  for (size_t i = 0; i < a.size(); ++i) sum = builder.apply(add_product, {sum, a[i], b[i]});
  if (in.opcode < spv::OpSDotAccSat) return sum.words();
  return saturating_add(builder, sum, decoder.scalar(in.operand(2)), is_signed).words();
}

Value mixed_dot(Decoder& decoder, const Instruction& in) {
  Reals a = decoder.reals(in.operand(0));
  Reals b = decoder.reals(in.operand(1));
  Real sum = decoder.reals(in.operand(2))[0];
  for (Reals* vector : {&a, &b}) {
    for (Real& component : *vector) component.scalar.format = Format::Word;
  }
  sum.scalar.format = Format::Word;
  return decoder.builder.fit((dot(a, b) + sum).scalar, decoder.types[in.type].format).words();
}

}  // namespace

Scalar saturating_add(Builder& builder, Scalar a, Scalar b, bool is_signed) {
  const uint64_t sign = uint64_t{1} << (bits_in(a.format) - 1);
  const Operation add_signed = sints([](auto x, auto y, auto most) {
    const auto least = -most - 1;
    return y > 0 ? (x > most - y ? most : x + y) : (x < least - y ? least : x + y);
  });
  const Operation add_unsigned =
      uints([](auto x, auto y, auto most) { return x > most - y ? most : x + y; });
  return builder.apply(is_signed ? add_signed : add_unsigned,
                       {a, b, builder.integer(is_signed ? sign - 1 : UINT64_MAX, a.format)});
}

Decoded decode_dot_product(Decoder& decoder, const Instruction& in) {
  if (in.opcode == spirv::kOpFDot2MixAcc32 || in.opcode == spirv::kOpFDot2MixAcc16) {
    return mixed_dot(decoder, in);
  }
  switch (in.opcode) {
    case spv::OpSDot:
    case spv::OpSDotAccSat: return integer_dot(decoder, in, true, true);
    case spv::OpSUDot:
    case spv::OpSUDotAccSat: return integer_dot(decoder, in, true, false);
    case spv::OpUDot:
    case spv::OpUDotAccSat: return integer_dot(decoder, in, false, false);
    default: return std::nullopt;
  }
}

}  // namespace gpuc::sim
