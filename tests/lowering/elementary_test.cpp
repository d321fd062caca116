// The functions that give a constant its digits, judged by the C library's wider ones.
#include "frontend/values/elementary.h"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "frontend/values/fold.h"

namespace gpuc {
namespace {

std::vector<double> arguments(size_t of_each_kind) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<double> all = {0,     -0.0, 1,     -1,     2,         -3,         0.5,
                             709.9, -745, 1e300, 5e-324, kInfinity, -kInfinity, NAN};
  std::mt19937_64 random(1);
  for (size_t i = 0; i < of_each_kind; ++i) {
    const double unit = std::ldexp(static_cast<double>(random() >> 11), -52) - 1;
    const int exponent = static_cast<int>(random() % 60);
    all.insert(all.end(), {unit, 700 * unit, 1 + std::ldexp(unit, -exponent),
                           exponent * std::numbers::pi / 2, std::bit_cast<double>(random())});
  }
  return all;
}

/// Whether `found` is the nearest double, as far as the judge's own error lets it tell.
bool is_nearest(double found, long double exact) {
  const auto rounded = static_cast<double>(exact);
  if (std::isnan(rounded)) return std::isnan(found);
  if (found == rounded) return std::signbit(found) == std::signbit(rounded);
  const long double step = std::abs(std::nextafter(rounded, found) - rounded);
  return std::abs(found - exact) <= step * (std::isnormal(rounded) ? 0.505L : 1);
}

TEST_CASE("each elementary function gives the nearest double") {
  struct Row {
    std::string_view name;
    double (*ours)(double);
    long double (*judge)(long double);
  };
  namespace ours = elementary;
  const Row rows[] = {
      {"sin", ours::sin, sinl},       {"cos", ours::cos, cosl},
      {"tan", ours::tan, tanl},       {"asin", ours::asin, asinl},
      {"acos", ours::acos, acosl},    {"atan", ours::atan, atanl},
      {"sinh", ours::sinh, sinhl},    {"cosh", ours::cosh, coshl},
      {"tanh", ours::tanh, tanhl},    {"asinh", ours::asinh, asinhl},
      {"acosh", ours::acosh, acoshl}, {"atanh", ours::atanh, atanhl},
      {"exp", ours::exp, expl},       {"exp2", ours::exp2, exp2l},
      {"log", ours::log, logl},       {"log2", ours::log2, log2l},
  };
  for (const double x : arguments(200)) {
    for (const Row& row : rows)
      CHECK_MESSAGE(is_nearest(row.ours(x), row.judge(x)), row.name, " of ", x);
  }
  const std::vector<double> few = arguments(10);
  for (const double x : few) {
    for (const double y : few) {
      CHECK_MESSAGE(is_nearest(ours::pow(x, y), powl(x, y)), "pow of ", x, " and ", y);
      CHECK_MESSAGE(is_nearest(ours::atan2(x, y), atan2l(x, y)), "atan2 of ", x, " and ", y);
    }
  }
}

TEST_CASE("folding gives one NaN and one order of the zeros, whatever the host gives") {
  Types types;
  Constants constants;
  const Folder fold{types, constants};
  const ConstId zero = constants.real(ty::kF32, 0);
  const ConstId minus_zero = constants.real(ty::kF32, -0.0);
  const ConstId minus_one = constants.real(ty::kF32, -1);
  CHECK(constants[fold.binary(BinaryOp::Div, zero, zero, ty::kF32)].bits == 0x7fc00000);
  CHECK(constants[fold.intrinsic(Intrinsic::sqrt, {&minus_one, 1}, ty::kF32)].bits == 0x7fc00000);
  for (const auto& zeros : {std::array{zero, minus_zero}, {minus_zero, zero}}) {
    CHECK(fold.intrinsic(Intrinsic::n_min, zeros, ty::kF32) == minus_zero);
    CHECK(fold.intrinsic(Intrinsic::n_max, zeros, ty::kF32) == zero);
  }
}

}  // namespace
}  // namespace gpuc
