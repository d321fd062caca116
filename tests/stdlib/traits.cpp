// The methods of `core::ops`, `core::cmp` and `num_traits`.
#include <fmt/format.h>

#include <algorithm>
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

void number_functions(const Inputs& in, Table& table) {
  const Number x = in.x[0], y = in.y[0], z = in.z[0];
  table.exact("(num_traits::zero::<T>(), num_traits::one::<T>())", {0, 1});
  table.exact("(<T as num_traits::ConstZero>::ZERO, <T as num_traits::ConstOne>::ONE)", {0, 1});
  table.exact("<T as num_traits::Bounded>::min_value()", in.type.min());
  table.exact("<T as num_traits::Bounded>::max_value()", in.type.max());
  table.exact("<T as num_traits::bounds::LowerBounded>::min_value()", in.type.min());
  table.exact("<T as num_traits::bounds::UpperBounded>::max_value()", in.type.max());
  table.exact("num_traits::clamp(x, y.min(z), y.max(z))",
              std::clamp(x, std::min(y, z), std::max(y, z)));
  table.exact("(num_traits::clamp_min(x, y), num_traits::clamp_max(x, y))",
              {std::max(x, y), std::min(x, y)});
  table.equal("num_traits::pow(x, i + 3)", std::pow(x, in.i[0] + 3));
  table.equal("{ let mut p = x; p.mul_add_assign(y, z); p }", x * y + z);
  table.exact("{ let (mut p, mut q) = (x, y); p.set_zero(); q.set_one(); (p, q) }", {0, 1});
  if (in.type.is_signed()) {
    table.equal("(num_traits::abs(x), num_traits::signum(x), num_traits::abs_sub(x, y))",
                {std::abs(x), std::copysign(1.0L, x), std::max(x - y, 0.0L)});
  }
  if (in.type.is_float()) return;
  for (const std::string_view call :
       {"Saturating{0}::saturating_{1}", "ops::overflowing::Overflowing{0}::overflowing_{1}"}) {
    for (const auto& [trait, name] : {std::pair{"Add", "add"}, {"Sub", "sub"}, {"Mul", "mul"}}) {
      const std::string path = fmt::format(fmt::runtime(call), trait, name);
      table.exact(
          fmt::format("num_traits::{}(&a, &b) == a.{}(b)", path, path.substr(path.rfind(':') + 1)),
          true);
    }
  }
  table.exact("num_traits::WrappingNeg::wrapping_neg(&x)", -x);
  table.exact(
      "num_traits::WrappingShr::wrapping_shr(&num_traits::WrappingShl::wrapping_shl(&x, 67), 1)",
      x * 4);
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
  number_functions(in, table);
  if (!in.type.is_float()) return;
  table.exact("(T::infinity(), T::neg_infinity())", {kInfinity, -kInfinity});
  table.exact("(T::nan(), T::neg_zero())", {kNan, -0.0L});
  table.exact("(<T as Float>::min_value(), <T as Float>::max_value())",
              {in.type.min(), in.type.max()});
  table.exact("T::epsilon()", in.type.epsilon());
  table.exact("T::min_positive_value()", in.type.least_normal());
  table.precise("a.inv()", 1 / a);
  table.precise("x.pow(s)", std::pow(in.x[0], in.s[0]));
  table.precise("x.pow(k)", std::pow(in.x[0], in.k[0]));
  table.precise("x.pow(2.0) + x.pow(2)", 2 * in.x[0] * in.x[0]);
}

void mapping(const Inputs& in, Table& table) {
  table.equal("x.map(|c| c * c + s)", in.x * in.x + in.s);
}

}  // namespace

std::vector<Suite> trait_suites() {
  using enum Scalar;
  return {{"traits", types(all_numbers(), {1, 2, 3, 4}), trait_methods},
          {"traits", types({Bool}, {2, 3, 4}), bitwise_methods},
          {.name = "map",
           .types = types(all_numbers(), {2, 3, 4}),
           .fill = mapping,
           .runs_in_constant = false},
          primitive_cast_suite()};
}

}  // namespace gpuc::test::library
