// The methods of `core::ops`, `core::cmp` and `num_traits`.
#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

void operator_methods(const Inputs& in, Table& table, char name, const Value& rhs) {
  const Value& x = in.x;
  const Value rest = each(x, rhs, [](Number p, Number q) { return std::fmod(p, q); });
  table.equal(fmt::format("(x.add({0}), x.sub({0}), x.mul({0}))", name),
              {x + rhs, x - rhs, x * rhs});
  table.close(fmt::format("x.div({})", name), (in.type.is_float() ? x : x - rest) / rhs);
  table.equal(fmt::format("x.rem({})", name), rest);
}

Number floored_quotient(Number a, Number b) { return std::floor(a / b); }

void bitwise_methods(const Inputs& in, Table& table) {
  const uint64_t all = in.type.scalar == Scalar::Bool ? 1 : UINT64_MAX;
  Value both = in.a, either = in.a, one = in.a, other = in.a;
  for (uint32_t i = 0; i < in.type.rows; ++i) {
    const uint64_t a = to_bits(in.type, in.a[i]), b = to_bits(in.type, in.b[i]);
    both.numbers[i] = from_bits(in.type, a & b);
    either.numbers[i] = from_bits(in.type, a | b);
    one.numbers[i] = from_bits(in.type, a ^ b);
    other.numbers[i] = from_bits(in.type, a ^ all);
  }
  table.exact("(a.bitand(b), a.bitor(b), a.bitxor(b), a.not())", {both, either, one, other});
}

void trait_methods(const Inputs& in, Table& table) {
  operator_methods(in, table, 'y', in.y);
  table.exact("(x.eq(&y), x.ne(&y))", {length(in.x - in.y) == 0, length(in.x - in.y) != 0});
  if (in.type.is_signed()) table.exact("x.neg()", -in.x);
  if (!in.type.is_float()) {
    bitwise_methods(in, table);
    table.exact("(x.shl(3), (x * x).shr(1u32))",
                {in.x * 8, each(in.x * in.x, 2, floored_quotient)});
  }
  if (in.type.rows > 1) return operator_methods(in, table, 's', in.s);

  const Number a = in.a[0], b = in.b[0];
  table.exact("(a.lt(&b), a.le(&b), a.gt(&b), a.ge(&b))", {a<b, a <= b, a> b, a >= b});
  table.exact("(T::zero(), T::one())", {0, 1});
  table.exact("(T::min_value(), T::max_value())", {in.type.min(), in.type.max()});
  table.exact("(a.is_zero(), a.is_one())", {a == 0, a == 1});
  if (!in.type.is_float()) return;
  const bool single = in.type.bits() == 32;
  table.exact("(T::infinity(), T::neg_infinity())", {kInfinity, -kInfinity});
  table.exact("(T::nan(), T::neg_zero())", {kNan, -0.0L});
  table.exact("T::epsilon()", single ? FLT_EPSILON : DBL_EPSILON);
  table.exact("T::min_positive_value()", single ? FLT_MIN : DBL_MIN);
  table.precise("a.inv()", 1 / a);
  table.precise("x.pow(s)", std::pow(in.x[0], in.s[0]));
  table.precise("x.pow(k)", std::pow(in.x[0], in.k[0]));
  table.precise("x.pow(2.0) + x.pow(2)", 2 * in.x[0] * in.x[0]);
}

}  // namespace

std::vector<Suite> trait_suites() {
  using enum Scalar;
  return {{"traits", types({F32, F64, I32, U32}, {1, 2, 3, 4}), trait_methods},
          {"traits", types({Usize, Isize, U64, I64}, {1}), trait_methods},
          {"traits", types({Bool}, {2, 3, 4}), bitwise_methods}};
}

}  // namespace gpuc::test::library
