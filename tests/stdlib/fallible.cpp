// Arithmetic and conversions that may fail. Each row is whether there is a value, and then that
// value or 1.
#include <fmt/format.h>

#include <cmath>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

void add_option(Table& table, const std::string& call, Type type, bool is_defined, Number exact) {
  const bool fits = is_defined && (type.is_float() || (type.min() <= exact && exact <= type.max()));
  table.exact(fmt::format("({0}.is_some(), {0}.unwrap_or(1 as {1}))", call, type.name()),
              {fits, Value(fits ? exact : 1).as(type.scalar)});
}

/// The exact remainder that is never negative.
Number euclid_rest(Number a, Number b) {
  const Number rest = std::fmod(a, b);
  return rest < 0 ? rest + std::abs(b) : rest;
}

Number logarithm_of(Number a, Number base) {
  Number count = 0;
  Number power = base;
  while (base > 1 && power <= a) {
    power *= base;
    ++count;
  }
  return count;
}

void checked_methods(const Inputs& in, Table& table) {
  const Number a = in.a[0], b = in.b[0], n = in.n[0];
  const auto add = [&](const std::string& call, bool is_defined, Number exact) {
    add_option(table, call, in.type, is_defined, exact);
  };
  const bool divides = b != 0 && (a != in.type.min() || b != -1);
  const auto whole = [](Number each) { return static_cast<__int128>(each); };
  const auto quotient = [&](Number rest) {
    const __int128 exact = divides ? (whole(a) - whole(rest)) / whole(b) : 0;
    return static_cast<Number>(exact);
  };
  add("a.checked_add(b)", true, a + b);
  add("a.checked_sub(b)", true, a - b);
  add("a.checked_mul(b)", true, a * b + 0);
  add("a.checked_div(b)", divides, quotient(divides ? std::fmod(a, b) : 0));
  add("a.checked_rem(b)", divides, std::fmod(a, b) + 0);
  add("a.checked_div_euclid(b)", divides, quotient(divides ? euclid_rest(a, b) : 0));
  add("a.checked_rem_euclid(b)", divides, euclid_rest(a, b) + 0);
  add("a.checked_neg()", true, 0 - a);
  add("a.checked_pow(n)", true, std::pow(a, n));
  add("x.checked_pow(n)", true, std::pow(in.x[0], n));
  const bool shifts = n < in.type.bits();
  const uint32_t count = shifts ? static_cast<uint32_t>(n) : 0;
  add("a.checked_shl(n)", shifts, from_bits(in.type, to_bits(in.type, a) << count));
  add("a.checked_shr(n)", shifts, static_cast<Number>(whole(a) >> count));
  add_option(table, "a.checked_ilog2()", {Scalar::U32}, a > 0, logarithm_of(a, 2));
  add_option(table, "a.checked_ilog10()", {Scalar::U32}, a > 0, logarithm_of(a, 10));
  add_option(table, "a.checked_ilog(b)", {Scalar::U32}, a > 0 && b > 1, logarithm_of(a, b));
  if (in.type.is_signed()) return add("a.checked_abs()", true, std::abs(a));
  add("a.checked_add_signed(k as _)", true, a + in.k[0]);
  add("a.checked_next_power_of_two()", true, a <= 1 ? 1 : std::exp2(logarithm_of(a - 1, 2) + 1));
  add("a.checked_next_multiple_of(b)", b != 0, a + euclid_rest(-a, b));
}

/// A `usize` is wider on the host, so only `num_traits`' rows have one.
void tried_conversions(const Inputs& in, Table& table) {
  using enum Scalar;
  for (const Type to : types({U8, I8, U16, I16, U32, I32, U64, I64}, {1})) {
    add_option(table, fmt::format("{}::try_from(a).ok()", to.name()), to, true, in.a[0]);
  }
  add_option(table, "TryInto::<i32>::try_into(b).ok()", {I32}, true, in.b[0]);
}

void primitive_casts(const Inputs& in, Table& table) {
  using enum Scalar;
  const Number a = in.a[0];
  for (const Type to : types(all_numbers(), {1})) {
    // `num_traits` has no names for `f16`.
    if (to.scalar == F16 || in.type.scalar == F16) {
      const Number whole = to.is_float() ? a : std::trunc(a) + 0;
      add_option(table, fmt::format("num_traits::cast::<T, {}>(a)", to.name()), to,
                 to.is_float() || !std::isnan(a), whole);
      continue;
    }
    const Number exact = to.is_float() ? cast(in.type, in.a, to.scalar)[0] : std::trunc(a) + 0;
    const bool is_number = to.is_float() || !std::isnan(a);
    for (const char* form :
         {"a.to_{0}()", "<{0} as FromPrimitive>::from_{1}(a)", "num_traits::cast::<T, {0}>(a)"}) {
      add_option(table, fmt::format(fmt::runtime(form), to.name(), in.type.name()), to, is_number,
                 exact);
    }
  }
  if (in.type.is_float()) return;
  for (const char* name : {"Add", "Sub", "Mul", "Div", "Rem"}) {
    const std::string method = fmt::format("checked_{:c}{}", name[0] - 'A' + 'a', name + 1);
    table.exact(fmt::format("Checked{0}::{1}(&a, &b) == a.{1}(b)", name, method), true);
  }
}

void partial_orders(const Inputs& in, Table& table) {
  const Number a = in.a[0], b = in.b[0];
  table.exact("if let Some(order) = a.partial_cmp(&b) { order as i32 } else { 2 }",
              Value(a < b    ? -1
                    : a > b  ? 1
                    : a == b ? 0
                             : 2)
                  .as(Scalar::I32));
}

}  // namespace

std::vector<Suite> fallible_suites() {
  using enum Scalar;
  const std::vector<Type> integers = types(all_integers(), {1});
  return {{"checked arithmetic", integers, checked_methods},
          {"tried conversions", integers, tried_conversions},
          {"partial orders", types(all_numbers(), {1}), partial_orders}};
}

Suite primitive_cast_suite() {
  using enum Scalar;
  return {"primitive casts", types(all_numbers(), {1}), primitive_casts};
}

}  // namespace gpuc::test::library
