// The method is long division. With x = r * 2^gap and y = m, where m is in 1..2 and a common power
// of two is set aside, each round takes a few bits off the gap:
//
//     r = r * 2^step - q * m,     with q the whole number nearest to r * 2^step / m
//
// Any q near that would do, so the accuracy of division does not matter. As q is short and m is
// split in two, both products are exact, fused or not. No subnormal number enters the arithmetic,
// since a device may flush one: they are taken apart and put together as integers.
#include "backend/emit/remainder.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <bit>
#include <cmath>

#include "backend/emit/aggregates.h"
#include "backend/emit/float_bits.h"
#include "backend/emit/products.h"

namespace gpuc::backend {
namespace {

using namespace spv;

/// Writes the function for one scalar type. Operands stand in braces, which fix their order.
class RemainderWriter {
 public:
  RemainderWriter(Body& body, TypeId type)
      : body_(body), type_(type), format_(FloatFormat::of(type)) {}

  void write() {
    body_.floats = FloatRules::Ordered;
    const Value x{type_, body_.parameter(0)};
    const Value y{type_, body_.parameter(1)};
    const Scaled dividend = unpack(x);
    const Scaled divisor = normalize(unpack(y));
    const Value gap = word(OpISub, {dividend.exponent, divisor.exponent});
    const Value rest = divide(dividend.fraction, divisor.fraction, limit(GLSLstd450SMax, gap, 0));
    const Value size = pack({rest, divisor.exponent});
    const Value sign = word(OpBitwiseAnd, {high(x), number(FloatFormat::kSign)});
    const Value exact = with_high(size, word(OpBitwiseOr, {high(size), sign}));

    const Value is_smaller = test(OpSLessThan, {gap, number(0)});
    const Value is_defined =
        test(OpLogicalAnd,
             {test(OpLogicalAnd, {test_class(body_, FloatClass::Finite, x), divisor.is_nonzero}),
              test(OpLogicalNot, {test_class(body_, FloatClass::Nan, y)})});
    const Value result = real(OpSelect, {is_smaller, x, exact});
    const Value nan = number(format_.infinity() | 1U << (format_.fraction_bits - 1));
    body_.code.add(OpReturnValue,
                   {with_high(result, word(OpSelect, {is_defined, high(result), nan})).id});
  }

 private:
  /// The number `fraction * 2^(exponent - bias)`, with a fraction in 0..2.
  struct Scaled {
    Value fraction;
    Value exponent;
    Value is_nonzero = {};
  };
  using Operands = std::initializer_list<Value>;

  bool is_double() const { return type_ == ty::kF64; }
  Value number(uint32_t bits) const { return body_.integer(ty::kU32, bits); }
  Value word(Op op, Operands operands) { return body_.op(op, ty::kU32, operands); }
  Value real(Op op, Operands operands) { return body_.op(op, type_, operands); }
  Value test(Op op, Operands operands) { return body_.op(op, ty::kBool, operands); }
  Value limit(GLSLstd450 how, Value value, uint32_t bound) {
    return body_.glsl(how, ty::kU32, {value, number(bound)});
  }

  Value word_of(Value value, uint32_t index) {
    return extract(body_, body_.op(OpBitcast, body_.cx.types.vector(ty::kU32, 2), {value}), index);
  }
  Value high(Value value) { return is_double() ? word_of(value, 1) : word(OpBitcast, {value}); }
  Value from_words(Value low, Value high) {
    if (!is_double()) return real(OpBitcast, {high});
    const Value words[] = {low, high};
    return real(OpBitcast, {construct(body_, body_.cx.types.vector(ty::kU32, 2), words)});
  }
  Value with_high(Value value, Value high) {
    return from_words(is_double() ? word_of(value, 0) : Value(), high);
  }

  Value exponent_of(Value value) {
    const Value size = word(OpBitwiseAnd, {high(value), number(format_.infinity())});
    return word(OpShiftRightLogical, {size, number(format_.fraction_bits)});
  }
  Value in_place(Value exponent) {
    return word(OpShiftLeftLogical, {exponent, number(format_.fraction_bits)});
  }
  /// The result is positive.
  Value with_exponent(Value value, Value exponent) {
    const Value fraction =
        word(OpBitwiseAnd, {high(value), number((1U << format_.fraction_bits) - 1)});
    return with_high(value, word(OpBitwiseOr, {fraction, in_place(exponent)}));
  }
  Value power_of_two(Value power, uint32_t less = 0) {
    return from_words(number(0), in_place(word(OpIAdd, {power, number(format_.bias - less)})));
  }
  Value unbiased_sum(Value exponent, Value other) {
    return word(OpISub, {word(OpIAdd, {exponent, other}), number(format_.bias)});
  }

  Scaled unpack(Value value) {
    const Value exponent = exponent_of(value);
    const Value with_one = with_exponent(value, number(format_.bias));
    return {real(OpSelect, {test(OpIEqual, {exponent, number(0)}),
                            real(OpFSub, {with_one, body_.real(type_, 1)}), with_one}),
            limit(GLSLstd450UMax, exponent, 1)};
  }

  /// Brings the fraction into 1..2. Zero becomes 1, with an exponent that keeps the loop short.
  Scaled normalize(const Scaled& value) {
    const Value own = exponent_of(value.fraction);
    const Value is_nonzero = test(OpINotEqual, {own, number(0)});
    return {
        with_exponent(value.fraction, number(format_.bias)),
        word(OpSelect, {is_nonzero, unbiased_sum(value.exponent, own), number(2 * format_.bias)}),
        is_nonzero};
  }

  /// A subnormal result is the fraction of a number in 1..2.
  Value pack(const Scaled& value) {
    const Value own = exponent_of(value.fraction);
    const Value exponent = unbiased_sum(value.exponent, own);
    const Value is_normal = test(OpLogicalAnd, {test(OpINotEqual, {own, number(0)}),
                                                test(OpSGreaterThan, {exponent, number(0)})});
    // The limit matters only to a fraction of zero.
    const Value scale = power_of_two(limit(GLSLstd450SMin, value.exponent, 64), 1);
    const Value above_one = multiply_add(body_, value.fraction, scale, body_.real(type_, 1));
    const Value digits = real(OpSelect, {is_normal, value.fraction, above_one});
    return with_exponent(digits, word(OpSelect, {is_normal, exponent, number(0)}));
  }

  /// The remainder of `first * 2^gap` by `divisor`.
  Value divide(Value first, Value divisor, Value gap) {
    const Value head = from_words(
        number(0), word(OpBitwiseAnd, {high(divisor), number(is_double() ? ~0U : 0xFFFF'F000)}));
    const Value tail = real(OpFSub, {divisor, head});
    const Value inverse = real(OpFDiv, {body_.real(type_, -1), divisor});
    const Value rest_variable{type_, body_.variable(body_.declarations.type(type_))};
    const Value gap_variable{ty::kU32, body_.variable(body_.declarations.type(ty::kU32))};
    const SpvId header = body_.emitter.writer.fresh(3);
    const SpvId continuing = header + 1;
    const SpvId merge = header + 2;
    Section& code = body_.code;
    code.add(OpStore, {rest_variable.id, first.id});
    code.add(OpStore, {gap_variable.id, gap.id});
    code.add(OpBranch, {header});

    code.add(OpLabel, {header});
    gap = word(OpLoad, {gap_variable});
    const Value step = limit(GLSLstd450UMin, gap, is_double() ? 16 : 10);
    Value rest = real(OpFMul, {real(OpLoad, {rest_variable}), power_of_two(step)});
    const Value times = body_.glsl(GLSLstd450RoundEven, type_, {real(OpFMul, {rest, inverse})});
    rest = multiply_add(body_, times, head, rest);
    rest = multiply_add(body_, times, tail, rest);
    gap = word(OpISub, {gap, step});
    code.add(OpStore, {rest_variable.id, rest.id});
    code.add(OpStore, {gap_variable.id, gap.id});
    const Value has_more = test(OpINotEqual, {gap, number(0)});
    code.add(OpLoopMerge, {merge, continuing, LoopControlMaskNone});
    code.add(OpBranch, {continuing});
    code.add(OpLabel, {continuing});
    code.add(OpBranchConditional, {has_more.id, header, merge});

    code.add(OpLabel, {merge});
    return real(OpSelect, {test(OpFOrdLessThan, {rest, body_.real(type_, 0)}),
                           real(OpFAdd, {rest, divisor}), rest});
  }

  Body& body_;
  TypeId type_;
  FloatFormat format_;
};

/// Shaders mostly divide by 1 or 2, and for such an `f32` the usual formula loses nothing but the
/// sign of a zero and a subnormal dividend.
Value remainder_by_power_of_two(Body& body, Value x, float power) {
  const TypeId type = x.type;
  const TypeId words = body.shaped_like(type, ty::kU32);
  const Value quotient =
      body.glsl(GLSLstd450Trunc, type, {body.op(OpFMul, type, {x, body.real(type, 1 / power)})});
  const Value rest = multiply_add(body, quotient, body.real(type, -power), x);
  const Value bits = body.op(OpBitcast, words, {x});
  const Value sign = body.op(OpBitwiseAnd, words, {bits, body.integer(words, FloatFormat::kSign)});
  const Value is_smaller = body.op(OpULessThan, body.shaped_like(type, ty::kBool),
                                   {body.op(OpBitwiseXor, words, {bits, sign}),
                                    body.integer(words, std::bit_cast<uint32_t>(power))});
  const Value with_sign = body.op(OpBitwiseOr, words, {body.op(OpBitcast, words, {rest}), sign});
  return body.op(OpBitcast, type, {body.op(OpSelect, words, {is_smaller, bits, with_sign})});
}

}  // namespace

Value float_remainder(Body& body, Value dividend, Value divisor) {
  const TypeId type = dividend.type;
  if (body.floats == FloatRules::Fast) return body.op(OpFRem, type, {dividend, divisor});
  const double size = std::abs(uniform_real(body, divisor));
  if (body.cx.types.scalar_of(type) == ty::kF32 && size >= 1 && size <= 0x1p64 &&
      size == std::ldexp(1.0, std::ilogb(size))) {
    return remainder_by_power_of_two(body, dividend, static_cast<float>(size));
  }
  if (body.width(type) > 1) {
    std::vector<Value> each(body.width(type));
    for (uint32_t i = 0; i < each.size(); ++i) {
      const Value component = extract(body, dividend, i);
      each[i] = float_remainder(body, component, extract(body, divisor, i));
    }
    return construct(body, type, each);
  }
  const SpvId real = body.declarations.type(type);
  return {type, call_helper(body, Helper::Remainder, real, {real, real},
                            {body.id(dividend), body.id(divisor)},
                            [&](Body& helper) { RemainderWriter(helper, type).write(); })};
}

}  // namespace gpuc::backend
