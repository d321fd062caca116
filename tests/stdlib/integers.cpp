// Rust's integer methods, against arithmetic that is too wide to overflow.
#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

// NOLINTBEGIN(bugprone-integer-division): the tables keep exact integers as floating point

using enum Scalar;
using Wide = __int128;

Type unsigned_of(Type type) { return {type.with_sign(false).scalar}; }
Type signed_of(Type type) { return {type.with_sign(true).scalar}; }

/// The ways to bring an exact result into a type. A plain number in a table is wrapped.
struct Range {
  Type type;
  Value wrap(Wide exact) const {
    return Value(from_bits(type, static_cast<uint64_t>(exact))).as(type.scalar);
  }
  Number saturate(Number exact) const { return std::clamp(exact, type.min(), type.max()); }
  bool overflows(Number exact) const { return saturate(exact) != exact; }
  Value product(Wide a, Wide b) const {
    const uint64_t low = static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
    return wrap(low);
  }
};

Wide wide(const Value& value) { return static_cast<Wide>(value[0]); }
Wide magnitude(Wide a) { return a < 0 ? -a : a; }
Wide modulo(Wide a, Wide d) { return (a % d + magnitude(d)) % magnitude(d); }

uint64_t wrapped_power(uint64_t base, uint32_t n) {
  if (n == 0) return 1;
  return wrapped_power(base * base, n / 2) * (n % 2 == 1 ? base : 1);
}

uint32_t floor_log(Wide a, Wide base) { return a < base ? 0 : 1 + floor_log(a / base, base); }

/// The groups of `size` bits in the opposite order.
uint64_t reversed(uint64_t bits, uint32_t width, uint32_t size) {
  uint64_t result = 0;
  for (uint32_t at = 0; at < width; at += size) {
    result = result << size | (bits >> at & ((1U << size) - 1));
  }
  return result;
}

void bit_methods(const Inputs& in, Table& table) {
  const Range range{in.type};
  const uint32_t width = in.type.bits();
  const uint64_t bits = to_bits(in.type, in.a[0]);
  const uint64_t at_top = bits << (64 - width);
  const auto n = static_cast<uint32_t>(in.n[0]);
  const uint32_t shift = n % width;
  const Value left = range.wrap(Wide{bits} << shift);
  const Value right = range.wrap(wide(in.a) >> shift);

  table.exact("T::BITS", u32(width));
  table.exact("a.count_ones()", u32(std::popcount(bits)));
  table.exact("a.count_zeros()", u32(width - std::popcount(bits)));
  table.exact("a.leading_zeros()", u32(width - std::bit_width(bits)));
  table.exact("a.leading_ones()", u32(std::countl_one(at_top)));
  table.exact("a.trailing_zeros()", u32(bits == 0 ? width : std::countr_zero(bits)));
  table.exact("a.trailing_ones()", u32(std::countr_one(bits)));
  table.exact("a.reverse_bits()", range.wrap(reversed(bits, width, 1)));
  table.exact("a.swap_bytes()", range.wrap(reversed(bits, width, 8)));
  table.exact("(a.to_le(), T::from_le(a))", {in.a, in.a});
  table.exact("(a.to_be(), T::from_be(a.swap_bytes()))",
              {range.wrap(reversed(bits, width, 8)), in.a});
  table.exact("a.rotate_left(n)", range.wrap(bits << shift | Wide{bits} >> (width - shift)));
  table.exact("a.rotate_right(n)", range.wrap(bits >> shift | Wide{bits} << (width - shift)));
  table.exact("a.wrapping_shl(n)", left);
  table.exact("a.wrapping_shr(n)", right);
  table.exact("a.unbounded_shl(n)", n < width ? left : 0);
  table.exact("a.unbounded_shr(n)", wide(in.a) >> std::min(n, width));
  table.exact("a.overflowing_shl(n)", {left, n >= width});
  table.exact("a.overflowing_shr(n)", {right, n >= width});
  if (in.type.is_signed()) return;
  table.exact("a.is_power_of_two()", std::has_single_bit(bits));
  table.exact("a.next_power_of_two()", bits > uint64_t{1} << 63 ? 0 : std::bit_ceil(bits));
}

void scalar_arithmetic(const Inputs& in, Table& table) {
  const Range range{in.type};
  const Wide a = wide(in.a), b = wide(in.b), c = wide(in.c), d = wide(in.d);
  const auto n = static_cast<uint32_t>(in.n[0]);
  const Number product = in.a[0] * in.b[0];
  const auto power = [&](Wide base, uint32_t exponent) {
    return range.wrap(wrapped_power(static_cast<uint64_t>(base), exponent));
  };
  Wide root = static_cast<Wide>(std::sqrt(std::abs(in.a[0])));
  if (root * root > a) --root;

  table.exact("a.overflowing_add(b)", {range.wrap(a + b), range.overflows(a + b)});
  table.exact("a.overflowing_sub(b)", {range.wrap(a - b), range.overflows(a - b)});
  table.exact("a.overflowing_mul(b)", {range.product(a, b), range.overflows(product)});
  table.exact("a.overflowing_neg()", {range.wrap(-a), range.overflows(-a)});
  table.exact("a.wrapping_neg()", -a);
  table.exact("a.wrapping_rem(if b == 0 { d } else { b })", a % (b == 0 ? d : b));
  const Wide odd = b | 1;
  const bool too_large = range.overflows(a / odd);
  table.exact("a.overflowing_div(b | 1)", {range.wrap(a / odd), too_large});
  table.exact("a.overflowing_rem(b | 1)", {range.wrap(a % odd), too_large});
  table.exact("a.wrapping_div_euclid(b | 1)", (a - modulo(a, odd)) / odd);
  table.exact("a.wrapping_rem_euclid(b | 1)", modulo(a, odd));
  table.exact("a.overflowing_div_euclid(b | 1)",
              {range.wrap((a - modulo(a, odd)) / odd), too_large});
  table.exact("a.overflowing_rem_euclid(b | 1)", {range.wrap(modulo(a, odd)), too_large});
  table.exact("a.overflowing_pow(n)", {power(a, n), range.overflows(std::pow(in.a[0], in.n[0]))});
  table.exact("x.overflowing_pow(n)",
              {power(wide(in.x), n), range.overflows(std::pow(in.x[0], in.n[0]))});
  table.exact("unsafe { x.unchecked_mul(y).unchecked_add(z).unchecked_sub(1) }",
              in.x * in.y + in.z - 1);
  table.exact(
      "{ use core::num::Wrapping as W; let mut w = -W(a) * W(b) + (!W(c) >> 1usize); w ^= W(4); w "
      "-= d; (w / W(b | 1)).0 }",
      range.wrap(
          (wide(range.wrap(
              (wide(range.wrap(wide(range.product(-a, b)) + (wide(range.wrap(~c)) >> 1))) ^ 4) -
              d))) /
          odd));
  if (in.type.is_signed()) {
    const Wide positive = to_bits(in.type, in.b[0]);
    table.exact("a.overflowing_add_unsigned(b.cast_unsigned())",
                {range.wrap(a + positive), range.overflows(a + positive)});
    table.exact("a.overflowing_sub_unsigned(b.cast_unsigned())",
                {range.wrap(a - positive), range.overflows(a - positive)});
  } else {
    table.exact("a.carrying_add(b, n & 1 != 0)",
                {range.wrap(a + b + n % 2), range.overflows(a + b + n % 2)});
    table.exact("a.borrowing_sub(b, n & 1 != 0)",
                {range.wrap(a - b - n % 2), range.overflows(a - b - n % 2)});
  }
  table.exact("a.pow(n)", power(a, n));
  table.exact("a.pow(3)", power(a, 3));
  table.exact("x.wrapping_pow(n)", power(wide(in.x), n));
  table.exact("a.saturating_pow(n)", range.saturate(std::pow(in.a[0], in.n[0])));
  table.exact("x.saturating_pow(n)", range.saturate(std::pow(in.x[0], in.n[0])));
  table.exact("a.abs_diff(b)", Range{unsigned_of(in.type)}.wrap(magnitude(a - b)));
  table.exact("a.midpoint(b)", (a + b) / 2);
  table.exact("a.clamp(b.min(c), b.max(c))", std::clamp(a, std::min(b, c), std::max(b, c)));
  table.exact("a.max(1).ilog2()", u32(floor_log(a, 2)));
  table.exact("a.max(1).ilog10()", u32(floor_log(a, 10)));
  table.exact("a.max(1).ilog(b.max(2))", u32(floor_log(a, std::max<Wide>(b, 2))));
  table.exact("a.max(0).isqrt()", a < 0 ? 0 : root);
  table.exact("core::cmp::min(a, b)", std::min(a, b));
  table.exact("core::cmp::max(a, b)", std::max(a, b));
  const std::string sign = in.type.is_signed() ? "signed" : "unsigned";
  table.exact(sign + "_min(a, b)", std::min(a, b));
  table.exact(sign + "_max(a, b)", std::max(a, b));
  table.exact("T::from(a < b)", a < b ? 1 : 0);
  if (in.type.bits() == 64) table.exact("T::from(word)", in.word[0]);
  if (in.type.scalar == I64) table.exact("T::from(k)", in.k[0]);

  if (in.type.is_signed()) {
    table.exact("a.wrapping_abs()", magnitude(a));
    table.exact("a.overflowing_abs()", {range.wrap(magnitude(a)), range.overflows(magnitude(a))});
    table.exact("a.unsigned_abs()", Range{unsigned_of(in.type)}.wrap(magnitude(a)));
    table.exact("a.saturating_abs()", range.saturate(magnitude(a)));
    table.exact("a.saturating_neg()", range.saturate(-a));
    table.exact("a.is_positive()", a > 0);
    table.exact("a.is_negative()", a < 0);
    table.exact("a.cast_unsigned()", Range{unsigned_of(in.type)}.wrap(a));
  } else {
    const Wide total = a + wide(Range{signed_of(in.type)}.wrap(b));
    table.exact("a.overflowing_add_signed(b.cast_signed())",
                {range.wrap(total), range.overflows(total)});
    table.exact("a.div_ceil(d)", (a + d - 1) / d);
    table.exact("a.next_multiple_of(d)", range.wrap((a + d - 1) / d * d));
    table.exact("a.is_multiple_of(b)", b == 0 ? a == 0 : a % b == 0);
    table.exact("a.cast_signed()", Range{signed_of(in.type)}.wrap(a));
  }
}

void shared_arithmetic(const Inputs& in, Table& table) {
  const Range range{in.type};
  const Wide a = wide(in.a), b = wide(in.b), d = wide(in.d);

  table.exact("T::MIN", in.type.min());
  table.exact("T::MAX", in.type.max());
  table.exact("a.min(b)", std::min(a, b));
  table.exact("a.max(b)", std::max(a, b));
  table.exact("a.wrapping_add(b)", range.wrap(a + b));
  table.exact("a.wrapping_sub(b)", range.wrap(a - b));
  table.exact("a.wrapping_mul(b)", range.product(a, b));
  table.exact("a.wrapping_div(d)", a / d);
  table.exact("a.saturating_add(b)", range.saturate(a + b));
  table.exact("a.saturating_sub(b)", range.saturate(a - b));
  table.exact("a.saturating_mul(b)", range.saturate(in.a[0] * in.b[0]));
  table.exact("a.saturating_div(d)", a / d);
  table.exact("a.div_euclid(d)", (a - modulo(a, d)) / d);
  table.exact("a.rem_euclid(d)", modulo(a, d));
  if (!in.type.is_signed()) return;
  table.exact("a.abs()", magnitude(a));
  table.exact("a.signum()", std::clamp<Wide>(a, -1, 1));
  table.exact("a.wrapping_div(b | 1)", a / (b | 1));
  table.exact("a.saturating_div(b | 1)", range.saturate(a / (b | 1)));
}

/// Not componentwise, as the cast of `b` is spelled differently for a vector.
void mixed_signs(const Inputs& in, Table& table) {
  const Range range{in.type};
  const Type other = in.type.is_signed() ? unsigned_of(in.type) : signed_of(in.type);
  const std::string cast = in.type.rows == 1
                               ? "b as " + other.name()
                               : "b.as_" + Type{other.scalar, in.type.rows}.constructor() + "()";
  const auto rows = [&](const std::string& name, int sign) {
    Value wrapped = in.a;
    Value saturated = in.a;
    for (uint32_t i = 0; i < in.type.rows; ++i) {
      const Wide exact = wide(in.a[i]) + sign * wide(Range{other}.wrap(wide(in.b[i])));
      wrapped.numbers[i] = range.wrap(exact)[0];
      saturated.numbers[i] = range.saturate(exact);
    }
    table.exact("a.wrapping_" + name + "(" + cast + ")", wrapped);
    table.exact("a.saturating_" + name + "(" + cast + ")", saturated);
  };
  rows(in.type.is_signed() ? "add_unsigned" : "add_signed", 1);
  if (in.type.is_signed()) rows("sub_unsigned", -1);
}

// NOLINTEND(bugprone-integer-division)

}  // namespace

std::vector<Suite> integer_suites() {
  const std::vector<Type> scalars = types(all_integers(), {1});
  const std::vector<Type> all = types(all_integers(), {1, 2, 3, 4});
  return {{"bits", scalars, bit_methods},
          {"scalar arithmetic", scalars, scalar_arithmetic},
          {"arithmetic", all, shared_arithmetic, true},
          {"mixed signs", all, mixed_signs}};
}

}  // namespace gpuc::test::library
