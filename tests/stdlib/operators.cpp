// The operators and casts of numbers and vectors, on every pair of edge values.
#include <cmath>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

void integer_operators(const Inputs& in, Table& table) {
  const auto a = static_cast<__int128>(in.a[0]), d = static_cast<__int128>(in.d[0]);
  const uint64_t p = to_bits(in.type, in.a[0]), q = to_bits(in.type, in.b[0]);
  const uint64_t e = to_bits(in.type, in.e[0]);
  const uint32_t shift = static_cast<uint32_t>(in.n[0]) % in.type.bits();
  const auto wrap = [&](uint64_t bits) { return from_bits(in.type, bits); };

  table.exact("(a + b, a - b, a * b)", {wrap(p + q), wrap(p - q), wrap(p * q)});
  table.exact("(a + e, e - a, e * a)", {wrap(p + e), wrap(e - p), wrap(e * p)});
  table.exact("(a / d, a % d)", {wrap(a / d), wrap(a % d)});
  table.exact("(a / 8, a % 8)", {wrap(a / 8), wrap(a % 8)});
  table.exact("(a & b, a | e, a ^ b, !a)", {wrap(p & q), wrap(p | e), wrap(p ^ q), wrap(~p)});
  table.exact("(a << n, a >> n)", {wrap(p << shift), wrap(a >> shift)});
  table.exact("(a << b, a >> b)", {wrap(p << q % in.type.bits()), wrap(a >> q % in.type.bits())});
  table.exact("{ let mut m = a; m += b; m *= e; m ^= a; m <<= n; m }",
              wrap(((p + q) * e ^ p) << shift));
  if (in.type.is_signed()) table.exact("-a", wrap(0 - p));
}

void float_operators(const Inputs& in, Table& table) {
  const Number a = in.a[0], b = in.b[0], e = in.e[0], x = in.x[0], y = in.y[0], s = in.s[0];
  table.precise("a + b", a + b);
  table.precise("e - a", e - a);
  table.precise("a * e", a * e);
  table.precise("a / b", a / b);
  table.precise("e / a", e / a);
  table.equal("(x % y, x % s, s % x)", {std::fmod(x, y), std::fmod(x, s), std::fmod(s, x)});
  table.equal("{ let mut m = x; m += y; m *= s; m -= x; m /= 2.0; m }", ((x + y) * s - x) / 2);
  table.exact("-a", -a);
}

void arithmetic_operators(const Inputs& in, Table& table) {
  (in.type.is_float() ? float_operators : integer_operators)(in, table);
}

void scalar_operators(const Inputs& in, Table& table) {
  using enum Scalar;
  const Number a = in.a[0], b = in.b[0];
  arithmetic_operators(in, table);
  table.exact("(a == b, a != b, a < b, a <= b, a > b, a >= b)",
              {a == b, a != b, a<b, a <= b, a> b, a >= b});
  for (const Type target : types({U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64}, {1})) {
    table.exact("a as " + target.name(), cast(in.type, in.a, target.scalar));
  }
}

}  // namespace

std::vector<Suite> operator_suites() {
  using enum Scalar;
  return {{"operators", types(all_numbers(), {1}), scalar_operators},
          {"operators", types(all_numbers(), {3}), arithmetic_operators, true}};
}

}  // namespace gpuc::test::library
