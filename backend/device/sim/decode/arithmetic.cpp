// The core instructions on numbers and booleans. A kernel gives some harmless value for any bits,
// and steps around it mark the lanes for which SPIR-V or Vulkan defines no result.
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "backend/device/sim/decode/decoder.h"
#include "backend/device/sim/numbers.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::sim {
namespace {

template <class T>
constexpr T kBits = sizeof(T) * 8;

template <class T>
bool can_divide(T a, T b) {
  return b != 0 && !(std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == T(-1));
}

constexpr auto kQuotient = [](auto a, auto b) { return can_divide(a, b) ? a / b : 0; };
constexpr auto kRemainder = [](auto a, auto b) { return can_divide(a, b) ? a % b : 0; };
constexpr auto kModulus = [](auto a, auto b) {
  const auto rest = kRemainder(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
};

constexpr Operation kEqual = uints([](auto a, auto b) { return a == b; });
constexpr Operation kGreater = uints([](auto a, auto b) { return a > b; });
constexpr Operation kShiftLeft = uints([](auto a, auto n) { return a << n % kBits<decltype(a)>; });
constexpr Operation kShiftRight = uints([](auto a, auto n) { return a >> n % kBits<decltype(a)>; });
constexpr Operation kShiftRightSigned =
    sints([](auto a, auto n) { return a >> (n & (kBits<decltype(a)> - 1)); });

template <class T>
T reverse_bits(T bits) {
  T reversed = 0;
  for (T i = 0; i < kBits<T>; ++i) reversed = reversed << 1 | (bits >> i & 1);
  return reversed;
}

float quantize_to_half(float x) {
  constexpr float kLeastNormal = 0x1p-14F;
  return std::abs(x) < kLeastNormal ? std::copysign(0.0F, x) : from_half(to_half(x));
}

std::optional<Operation> integer_operation(spv::Op opcode) {
  switch (opcode) {
    case spv::OpIAdd: return uints([](auto a, auto b) { return a + b; });
    case spv::OpISub: return uints([](auto a, auto b) { return a - b; });
    case spv::OpIMul: return uints([](auto a, auto b) { return a * b; });
    case spv::OpSNegate: return uints([](auto a) { return 0 - a; });
    case spv::OpNot: return uints([](auto a) { return ~a; });
    case spv::OpBitwiseAnd: return uints([](auto a, auto b) { return a & b; });
    case spv::OpBitwiseOr: return uints([](auto a, auto b) { return a | b; });
    case spv::OpBitwiseXor: return uints([](auto a, auto b) { return a ^ b; });
    case spv::OpLogicalNot: return only<uint32_t>([](auto a) { return a == 0; });
    case spv::OpLogicalEqual:
    case spv::OpIEqual: return kEqual;
    case spv::OpLogicalNotEqual:
    case spv::OpINotEqual: return uints([](auto a, auto b) { return a != b; });
    case spv::OpULessThan: return uints([](auto a, auto b) { return a < b; });
    case spv::OpULessThanEqual: return uints([](auto a, auto b) { return a <= b; });
    case spv::OpUGreaterThan: return kGreater;
    case spv::OpUGreaterThanEqual: return uints([](auto a, auto b) { return a >= b; });
    case spv::OpSLessThan: return sints([](auto a, auto b) { return a < b; });
    case spv::OpSLessThanEqual: return sints([](auto a, auto b) { return a <= b; });
    case spv::OpSGreaterThan: return sints([](auto a, auto b) { return a > b; });
    case spv::OpSGreaterThanEqual: return sints([](auto a, auto b) { return a >= b; });
    default: return std::nullopt;
  }
}

std::optional<Operation> float_operation(spv::Op opcode) {
  if (opcode == spirv::kOpFma)
    return floats([](auto a, auto b, auto c) { return std::fma(a, b, c); });
  switch (opcode) {
    case spv::OpFNegate: return floats([](auto a) { return -a; });
    case spv::OpFAdd: return floats([](auto a, auto b) { return a + b; });
    case spv::OpFSub: return floats([](auto a, auto b) { return a - b; });
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar:
    case spv::OpFMul: return floats([](auto a, auto b) { return a * b; });
    case spv::OpFDiv: return floats([](auto a, auto b) { return a / b; });
    // Vulkan defines these two by their formulas, with the rounding that those bring.
    case spv::OpFRem: return floats([](auto a, auto b) { return a - b * std::trunc(a / b); });
    case spv::OpFMod: return floats([](auto a, auto b) { return a - b * std::floor(a / b); });
    case spv::OpQuantizeToF16: return only<float>([](auto a) { return quantize_to_half(a); });
    case spv::OpIsNan: return floats([](auto a) { return std::isnan(a); });
    case spv::OpIsInf: return floats([](auto a) { return std::isinf(a); });
    case spv::OpFOrdEqual: return floats([](auto a, auto b) { return a == b; });
    case spv::OpFOrdNotEqual: return floats([](auto a, auto b) { return a < b || a > b; });
    case spv::OpFOrdLessThan: return floats([](auto a, auto b) { return a < b; });
    case spv::OpFOrdLessThanEqual: return floats([](auto a, auto b) { return a <= b; });
    case spv::OpFOrdGreaterThan: return floats([](auto a, auto b) { return a > b; });
    case spv::OpFOrdGreaterThanEqual: return floats([](auto a, auto b) { return a >= b; });
    case spv::OpFUnordEqual: return floats([](auto a, auto b) { return !(a < b || a > b); });
    case spv::OpFUnordNotEqual: return floats([](auto a, auto b) { return a != b; });
    case spv::OpFUnordLessThan: return floats([](auto a, auto b) { return !(a >= b); });
    case spv::OpFUnordLessThanEqual: return floats([](auto a, auto b) { return !(a > b); });
    case spv::OpFUnordGreaterThan: return floats([](auto a, auto b) { return !(a <= b); });
    case spv::OpFUnordGreaterThanEqual: return floats([](auto a, auto b) { return !(a < b); });
    default: return std::nullopt;
  }
}

/// `&&` and `||` are selections, so that a decisive operand hides an undefined one.
Scalar both(Builder& builder, Scalar a, Scalar b) { return builder.select(a, b, {kZero}); }
Scalar either(Builder& builder, Scalar a, Scalar b) {
  return builder.select(a, builder.integer(1), b);
}

Scalar divide(Builder& builder, spv::Op opcode, Scalar a, Scalar b) {
  builder.fault_if(builder.apply(kEqual, {b, builder.integer(0, b.format)}),
                   FaultCode::division_by_zero);
  // No processor divides a vector of integers, but any shifts one.
  if (const uint64_t divisor = builder.known(b).value_or(0); std::has_single_bit(divisor)) {
    if (opcode == spv::OpUDiv)
      return builder.apply(kShiftRight, {a, builder.integer(std::countr_zero(divisor), b.format)});
    if (opcode == spv::OpUMod)
      return builder.apply(*integer_operation(spv::OpBitwiseAnd),
                           {a, builder.integer(divisor - 1, b.format)});
  }
  if (opcode == spv::OpUDiv) return builder.apply(uints(kQuotient), {a, b});
  if (opcode == spv::OpUMod) return builder.apply(uints(kRemainder), {a, b});

  const Operation overflows =
      sints([](auto x, auto y, auto least) { return x == least && y == -1; });
  const Scalar least = builder.integer(uint64_t{1} << (bits_in(a.format) - 1), a.format);
  builder.fault_if(builder.apply(overflows, {a, b, least}), FaultCode::division_overflow);
  if (opcode == spv::OpSDiv) return builder.apply(sints(kQuotient), {a, b});

  const Scalar is_negative =
      builder.apply(sints([](auto x, auto y) { return (x | y) < 0; }), {a, b});
  const Operation rest = opcode == spv::OpSRem ? sints(kRemainder) : sints(kModulus);
  return builder.undefined_if(is_negative, builder.apply(rest, {a, b}));
}

Scalar shift(Builder& builder, const Operation& operation, Scalar value, Scalar count) {
  const Scalar most = builder.integer(bits_in(value.format) - 1, count.format);
  const Scalar distance = builder.resize(count, value.format, false);
  return builder.undefined_if(builder.apply(kGreater, {count, most}),
                              builder.apply(operation, {value, distance}));
}

Scalar reverse(Builder& builder, Scalar x) {
  const Operation operation = uints([](auto a, auto width) {
    return reverse_bits(a) >> (kBits<decltype(a)> - width) % kBits<decltype(a)>;
  });
  return builder.apply(operation, {x, builder.integer(bits_in(x.format), x.format)});
}

template <class T>
T low_bits(T count) {
  return count >= kBits<T> ? ~T{0} : (T{1} << count) - 1;
}

/// The arguments end with the field's offset and count.
Scalar bit_field(Builder& builder, spv::Op opcode, const Scalars& arguments) {
  const Scalar base = arguments[0];
  const Scalar offset = builder.resize(arguments[arguments.size() - 2], base.format, false);
  const Scalar count = builder.resize(arguments.back(), base.format, false);
  const Scalar mask = builder.apply(uints([](auto n) { return low_bits(n); }), {count});
  Scalar result;
  if (opcode == spv::OpBitFieldInsert) {
    const Operation merge =
        uints([](auto old, auto bits, auto m) { return (old & ~m) | (bits & m); });
    result = builder.apply(merge, {base, builder.apply(kShiftLeft, {arguments[1], offset}),
                                   builder.apply(kShiftLeft, {mask, offset})});
  } else {
    const Operation keep = uints([](auto bits, auto m) { return bits & m; });
    const Operation keep_with_sign = uints([](auto bits, auto m) {
      const auto sign = m ^ m >> 1;
      return ((bits & m) ^ sign) - sign;
    });
    result = builder.apply(opcode == spv::OpBitFieldSExtract ? keep_with_sign : keep,
                           {builder.apply(kShiftRight, {base, offset}), mask});
  }
  const Operation overruns =
      uints([](auto first, auto n, auto width) { return first > width || n > width - first; });
  const Scalar width = builder.integer(bits_in(base.format), base.format);
  return builder.undefined_if(builder.apply(overruns, {offset, count, width}), result);
}

/// A struct of the usual result, then what it lost, which `lost` gives from the operands and their
/// width.
Value extended(Decoder& decoder, const Instruction& in, spv::Op usual, const Operation& lost) {
  Builder& builder = decoder.builder;
  Value value = decoder.componentwise(in, 0, *integer_operation(usual));
  const Value rest = decoder.componentwise(in, 0, [&](const Scalars& x) {
    return builder.apply(lost, {x[0], x[1], builder.integer(bits_in(x[0].format), x[0].format)});
  });
  value.insert(value.end(), rest.begin(), rest.end());
  return value;
}

Decoded decode_extended(Decoder& decoder, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpIAddCarry:
      return extended(decoder, in, spv::OpIAdd, uints([](auto a, auto b, auto n) -> decltype(a) {
                        return (__uint128_t{a} + b) >> (n & 127);
                      }));
    case spv::OpISubBorrow:
      return extended(decoder, in, spv::OpISub,
                      uints([](auto a, auto b, auto) -> decltype(a) { return a < b ? 1 : 0; }));
    case spv::OpUMulExtended:
      return extended(decoder, in, spv::OpIMul, uints([](auto a, auto b, auto n) -> decltype(a) {
                        return __uint128_t{a} * b >> (n & 127);
                      }));
    case spv::OpSMulExtended:
      return extended(decoder, in, spv::OpIMul, sints([](auto a, auto b, auto n) -> decltype(a) {
                        return __int128_t{a} * b >> (n & 127);
                      }));
    default: return std::nullopt;
  }
}

Value any_or_all(Decoder& decoder, const Instruction& in) {
  Scalar result = decoder.builder.integer(in.opcode == spv::OpAll ? 1 : 0);
  for (const Scalar& each : decoder.scalars(in.operand(0))) {
    result = (in.opcode == spv::OpAll ? both : either)(decoder.builder, result, each);
  }
  return result.words();
}

}  // namespace

Decoded decode_arithmetic(Decoder& decoder, const Instruction& in) {
  Builder& builder = decoder.builder;
  const auto each = [&](const auto& rule) { return decoder.componentwise(in, 0, rule); };
  const auto shift_each = [&](const Operation& operation) {
    return each([&](const Scalars& x) { return shift(builder, operation, x[0], x[1]); });
  };
  // A cooperative matrix may hold integers.
  const bool scales_integers =
      in.opcode == spv::OpMatrixTimesScalar && !decoder.types[in.type].is_float;
  if (const auto operation = integer_operation(scales_integers ? spv::OpIMul : in.opcode))
    return each(*operation);
  if (const auto operation = float_operation(in.opcode)) return each(*operation);
  switch (in.opcode) {
    case spv::OpLogicalAnd:
      return each([&](const Scalars& x) { return both(builder, x[0], x[1]); });
    case spv::OpLogicalOr:
      return each([&](const Scalars& x) { return either(builder, x[0], x[1]); });
    case spv::OpAny:
    case spv::OpAll: return any_or_all(decoder, in);
    case spv::OpUDiv:
    case spv::OpUMod:
    case spv::OpSDiv:
    case spv::OpSRem:
    case spv::OpSMod:
      return each([&](const Scalars& x) { return divide(builder, in.opcode, x[0], x[1]); });
    case spv::OpShiftLeftLogical: return shift_each(kShiftLeft);
    case spv::OpShiftRightLogical: return shift_each(kShiftRight);
    case spv::OpShiftRightArithmetic: return shift_each(kShiftRightSigned);
    case spv::OpBitReverse: return each([&](const Scalars& x) { return reverse(builder, x[0]); });
    case spv::OpBitCount:
      return each([&](const Scalars& x) {
        const Scalar count = builder.apply(uints([](auto a) { return std::popcount(a); }), x);
        return builder.resize(count, decoder.types[in.type].format, false);
      });
    case spv::OpBitFieldInsert:
    case spv::OpBitFieldSExtract:
    case spv::OpBitFieldUExtract:
      return each([&](const Scalars& x) { return bit_field(builder, in.opcode, x); });
    default: return decode_extended(decoder, in);
  }
}

}  // namespace gpuc::sim
