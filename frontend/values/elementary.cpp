// Every function is a short series on a reduced argument, in pairs of doubles. That takes only the
// operations whose results IEEE 754 fixes. The C library is asked only where C fixes the answer
// too: for zeros, infinities and NaN, and outside a function's domain.
#include "frontend/values/elementary.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace gpuc::elementary {
namespace {

/// The sum of two doubles, of which `high` is the double nearest to that sum.
struct Pair {
  double high;
  double low;

  constexpr Pair(double nearest, double rest = 0) : high(nearest), low(rest) {}
};

constexpr Pair kLn2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
constexpr Pair kHalfPi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
/// Below this, an odd function that starts as `x` rounds to `x`.
constexpr double kTiny = 0x1p-28;
/// Past this, `exp` overflows or vanishes.
constexpr double kLargestExponent = 800;

Pair exact_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

Pair operator-(Pair a) { return {-a.high, -a.low}; }

Pair operator+(Pair a, Pair b) {
  const Pair highs = exact_sum(a.high, b.high);
  const Pair lows = exact_sum(a.low, b.low);
  const Pair most = exact_sum(highs.high, highs.low + lows.high);
  return exact_sum(most.high, most.low + lows.low);
}

Pair operator-(Pair a, Pair b) { return a + -b; }

Pair operator*(Pair a, Pair b) {
  const double product = a.high * b.high;
  return exact_sum(product, std::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

Pair operator/(Pair a, Pair b) {
  const double first = a.high / b.high;
  return exact_sum(first, (a - b * first).high / b.high);
}

Pair root(Pair a) {
  const Pair first = std::sqrt(a.high);
  return a.high == 0 ? first : first + (a - first * first).high / (2 * first.high);
}

Pair scaled(Pair a, int exponent) {
  return {std::ldexp(a.high, exponent), std::ldexp(a.low, exponent)};
}

bool is_special(double x) { return x == 0 || !std::isfinite(x); }

/// The sum of `square^k / (2k + 1)`, which gives `atanh` and `atan` of up to 0.2.
Pair odd_series(Pair square) {
  Pair sum = 0;
  for (int odd = 45; odd >= 1; odd -= 2) sum = sum * square + Pair(1) / odd;
  return sum;
}

/// A number is `fraction * 2^exponent`.
struct Scaled {
  Pair fraction;
  int exponent;

  double rounded() const { return std::ldexp(fraction.high, exponent); }
};

Scaled power_of_two(Pair x) {
  const double whole = std::round(x.high);
  const Pair rest = (x - whole) * kLn2;
  Pair sum = 1;
  for (int n = 24; n >= 1; --n) sum = sum * rest / n + 1;
  return {sum, static_cast<int>(whole)};
}

Scaled exponential(double x) {
  return power_of_two(Pair(std::clamp(x, -kLargestExponent, kLargestExponent)) / kLn2);
}

Pair binary_logarithm(Pair x) {
  int exponent = 0;
  if (std::frexp(x.high, &exponent) < 0.7) --exponent;
  const Pair near_one = scaled(x, -exponent);
  const Pair s = (near_one - 1) / (near_one + 1);
  return s * odd_series(s * s) * 2 / kLn2 + exponent;
}

Pair logarithm(Pair x) { return binary_logarithm(x) * kLn2; }

/// `(e^x + sign * e^-x) / 2`, of a positive `x`.
Scaled hyperbolic(double x, double sign) {
  const auto [fraction, exponent] = exponential(x);
  return {fraction + scaled(Pair(sign) / fraction, -2 * exponent), exponent - 1};
}

/// `ln(x + sqrt(x^2 + addend))`, of a positive `x`.
double area(double x, double addend) {
  if (x > 0x1p60) return (logarithm(x) + kLn2).high;
  return logarithm(root(Pair(x) * x + addend) + x).high;
}

/// The 64 binary digits of 2 / pi that follow the first `skipped` after its point.
uint64_t digits_of_two_over_pi(int skipped) {
  // The first word is that before the point.
  constexpr uint64_t kWords[] = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
      0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
      0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
      0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  const int word = (skipped + 64) / 64;
  const int shift = (skipped + 64) % 64;
  return shift == 0 ? kWords[word] : kWords[word] << shift | kWords[word + 1] >> (64 - shift);
}

/// An angle is `quarters * pi / 2 + rest`, give or take whole turns.
struct Angle {
  uint64_t quarters;
  Pair rest;
};

/// The digits of 2 / pi before those that are used would add only whole turns to the product.
Angle reduce(double x) {
  if (x < 0.75) return {0, x};
  int exponent = 0;
  const auto mantissa = static_cast<uint64_t>(std::ldexp(std::frexp(x, &exponent), 53));
  // The quarter turns are in fixed point, with two bits before it.
  uint64_t product[3];
  __uint128_t carried = 0;
  for (int i = 2; i >= 0; --i) {
    carried += __uint128_t{mantissa} * digits_of_two_over_pi(exponent - 55 + 64 * i);
    product[i] = static_cast<uint64_t>(carried);
    carried >>= 64;
  }
  const uint64_t nearest = (product[0] >> 62) + (product[0] >> 61 & 1);
  Pair rest = -static_cast<double>(nearest);
  for (int half = 0; half < 6; ++half) {
    const auto digits = static_cast<uint32_t>(product[half / 2] >> (half % 2 == 0 ? 32 : 0));
    rest = rest + std::ldexp(digits, -30 - 32 * half);
  }
  return {nearest, rest * kHalfPi};
}

/// The sine of `|x|` and so many more quarter turns.
Pair sine(double x, uint64_t more_quarters) {
  const Angle angle = reduce(std::abs(x));
  const uint64_t quarters = angle.quarters + more_quarters;
  const bool is_cosine = quarters % 2 == 1;
  const Pair square = angle.rest * angle.rest;
  Pair sum = 1;
  for (int n = is_cosine ? 28 : 29; n >= 2; n -= 2) sum = Pair(1) - sum * square / (n * (n - 1));
  if (!is_cosine) sum = sum * angle.rest;
  return quarters % 4 >= 2 ? -sum : sum;
}

/// The angle of a point that is not below the axis.
Pair angle_of(Pair y, Pair x) {
  if (x.high < 0) return kHalfPi * 2 - angle_of(y, -x);
  if (y.high > x.high) return kHalfPi - angle_of(x, y);
  if (y.high / x.high < 0x1p-500) return y.high / x.high;
  const int exponent = -std::ilogb(x.high);
  Pair tangent = scaled(y, exponent) / scaled(x, exponent);
  for (int halving = 0; halving < 2; ++halving)
    tangent = tangent / (root(tangent * tangent + 1) + 1);
  return tangent * odd_series(-(tangent * tangent)) * 4;
}

Pair other_side(double x) { return root((Pair(1) - x) * (Pair(1) + x)); }

/// An odd function, from its value at `|x|`.
template <class OfMagnitude>
double odd(double x, OfMagnitude of_magnitude) {
  if (std::abs(x) < kTiny) return x;
  const double value = of_magnitude(std::abs(x));
  return x < 0 ? -value : value;
}

}  // namespace

double sin(double x) {
  if (is_special(x)) return std::sin(x);
  return odd(x, [](double size) { return sine(size, 0).high; });
}

double cos(double x) { return is_special(x) ? std::cos(x) : sine(x, 1).high; }

double tan(double x) {
  if (is_special(x)) return std::tan(x);
  return odd(x, [](double size) { return (sine(size, 0) / sine(size, 1)).high; });
}

double asin(double x) {
  if (is_special(x) || std::abs(x) > 1) return std::asin(x);
  return odd(x, [](double size) { return angle_of(size, other_side(size)).high; });
}

double acos(double x) {
  return is_special(x) || std::abs(x) > 1 ? std::acos(x) : angle_of(other_side(x), x).high;
}

double atan(double x) { return atan2(x, 1); }

double atan2(double y, double x) {
  if (is_special(x) || is_special(y)) return std::atan2(y, x);
  return std::copysign(angle_of(std::abs(y), x).high, y);
}

double sinh(double x) {
  if (is_special(x)) return std::sinh(x);
  return odd(x, [](double size) { return hyperbolic(size, -1).rounded(); });
}

double cosh(double x) {
  return is_special(x) ? std::cosh(x) : hyperbolic(std::abs(x), 1).rounded();
}

double tanh(double x) {
  if (is_special(x)) return std::tanh(x);
  return odd(x, [](double size) {
    return (hyperbolic(size, -1).fraction / hyperbolic(size, 1).fraction).high;
  });
}

double asinh(double x) {
  if (is_special(x)) return std::asinh(x);
  return odd(x, [](double size) { return area(size, 1); });
}

double acosh(double x) { return is_special(x) || x < 1 ? std::acosh(x) : area(x, -1); }

double atanh(double x) {
  if (is_special(x) || std::abs(x) >= 1) return std::atanh(x);
  return odd(x,
             [](double size) { return logarithm((Pair(1) + size) / (Pair(1) - size)).high / 2; });
}

double exp(double x) { return is_special(x) ? std::exp(x) : exponential(x).rounded(); }

double exp2(double x) { return pow(2, x); }

double log(double x) { return is_special(x) || x < 0 ? std::log(x) : logarithm(x).high; }

double log2(double x) { return is_special(x) || x < 0 ? std::log2(x) : binary_logarithm(x).high; }

double pow(double base, double power) {
  const bool is_whole = power == std::trunc(power);
  if (is_special(base) || is_special(power) || (base < 0 && !is_whole))
    return std::pow(base, power);
  const Pair per_unit = binary_logarithm(std::abs(base));
  const double estimate = per_unit.high * power;
  const double limit = 2 * kLargestExponent;
  const Pair exponent =
      std::abs(estimate) < limit ? per_unit * power : std::copysign(limit, estimate);
  const double size = power_of_two(exponent).rounded();
  return base < 0 && std::fmod(power, 2) != 0 ? -size : size;
}

}  // namespace gpuc::elementary
