// The functions of the `libm` crate, against the C library in a wider type.
#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

/// These are other names of methods, whose own table has the edge cases.
void libm_synonyms(const Inputs& in, Table& table) {
  const Number x = in.x[0], y = in.y[0];
  const std::string_view f = in.type.scalar == Scalar::F32 ? "f" : "";
  using Unary = std::pair<std::string_view, Number (*)(Number)>;
  constexpr Unary kUnary[] = {
      {"acos", acosl},   {"acosh", acoshl}, {"asin", asinl},   {"asinh", asinhl}, {"atan", atanl},
      {"atanh", atanhl}, {"cbrt", cbrtl},   {"ceil", ceill},   {"cos", cosl},     {"cosh", coshl},
      {"exp", expl},     {"exp2", exp2l},   {"expm1", expm1l}, {"fabs", fabsl},   {"floor", floorl},
      {"log", logl},     {"log10", log10l}, {"log1p", log1pl}, {"log2", log2l},   {"round", roundl},
      {"sin", sinl},     {"sinh", sinhl},   {"sqrt", sqrtl},   {"tan", tanl},     {"tanh", tanhl},
      {"trunc", truncl}};
  for (const auto& [name, reference] : kUnary) {
    table.close(fmt::format("libm::{}{}(x)", name, f), reference(x));
  }
  // lavapipe rounds an `f64` of 1.5 to 1, so there are no halves here.
  for (const std::string_view name : {"rint", "roundeven"}) {
    table.equal(fmt::format("libm::{}{}(x + 0.03125)", name, f), std::rint(x + 0.03125L));
  }
  using Binary = std::pair<std::string_view, Number (*)(Number, Number)>;
  constexpr Binary kBinary[] = {{"atan2", atan2l}, {"copysign", copysignl}, {"fmax", fmaxl},
                                {"fmin", fminl},   {"fmod", fmodl},         {"hypot", hypotl},
                                {"pow", powl}};
  for (const auto& [name, reference] : kBinary) {
    table.close(fmt::format("libm::{}{}(x, y)", name, f), reference(x, y));
  }
  table.close(fmt::format("libm::fma{}(x, y, z)", f), x * y + in.z[0]);
  table.close(fmt::format("libm::sincos{}(x)", f), {std::sin(x), std::cos(x)});
  table.precise(fmt::format("libm::exp10{}(x)", f), std::pow(10.0L, x));
}

void libm_functions(const Inputs& in, Table& table) {
  libm_synonyms(in, table);
  const Number a = in.a[0], b = in.b[0], x = in.x[0];
  const bool single = in.type.scalar == Scalar::F32;
  const auto call = [&](std::string_view name, std::string_view arguments) {
    return fmt::format("libm::{}{}({})", name, single ? "f" : "", arguments);
  };
  const auto whole = [](Number n) { return Value(n).as(Scalar::I32); };
  // A device may flush a subnormal result.
  const auto normal = [&](Number value) {
    return when(value == 0 || !(std::abs(value) < (single ? FLT_MIN : DBL_MIN)), value);
  };

  table.precise(call("fdim", "a, b"), std::fdim(a, b));
  Number before_point = 0;
  const Number fraction = std::modf(a, &before_point);
  table.equal(call("modf", "a"), {fraction, before_point});
  int exponent = 0;
  const Number mantissa = std::frexp(a, &exponent);
  table.exact(call("frexp", "a"), {mantissa, whole(std::isfinite(a) ? exponent : 0)});
  table.exact(call("frexp", "T::from_bits(3)"), {0.75L, whole(single ? -147 : -1072)});
  table.exact(call("ilogb", "a"), whole(a == 0 || std::isnan(a) ? INT32_MIN : std::ilogb(a)));
  const int power = static_cast<int>(in.k[0]) * (single ? 30 : 220);
  table.equal(call("ldexp", single ? "a, k * 30" : "a, k * 220"), normal(std::ldexp(a, power)));
  table.equal(call("scalbn", "x, i32::MAX"), x * kInfinity);
  table.equal(call("scalbn", "x, i32::MIN"), 0);
  table.exact(call("nextafter", "a, b"),
              single ? std::nextafter(static_cast<float>(a), static_cast<float>(b))
                     : std::nextafter(static_cast<double>(a), static_cast<double>(b)));
  table.equal(call("remainder", "a, b"), std::remainder(a, b));
  table.equal(call("remainder", "x, y"), std::remainder(x, in.y[0]));

  table.precise(call("erf", "a"), std::erf(a));
  table.precise(call("erfc", "a * 2.0"), std::erfc(a * 2));
  table.precise(call("tgamma", "a"), std::tgamma(a));
  table.precise(call("tgamma", "x * 8.0"), std::tgamma(x * 8));
  table.close(call("lgamma", "a"), std::lgamma(a));
  const bool is_pole = x < 0 && x == std::floor(x);
  table.close(single ? "libm::lgammaf_r(x)" : "libm::lgamma_r(x)",
              {std::lgamma(x), when(!is_pole, whole(std::tgamma(x) < 0 ? -1 : 1))});
}

}  // namespace

std::vector<Suite> libm_suites() {
  return {{"libm", types({Scalar::F32, Scalar::F64}, {1}), libm_functions}};
}

}  // namespace gpuc::test::library
