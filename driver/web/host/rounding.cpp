// IEEE 754's other rounding modes, which WebAssembly lacks. cmake/with-rounding makes the simulator
// call these. Each takes the nearest result, finds on which side the exact one lies, and moves by
// one step if the mode says so.
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace {

int rounding_mode = FE_TONEAREST;

/// It holds the product of two `Float`s exactly. `long double` has 113 bits here.
template <class Float>
using Wider = std::conditional_t<std::is_same_v<Float, float>, double, long double>;

/// `excess` has the sign of the exact result less `nearest`. It is NaN where an operand is not
/// finite.
template <class Float>
Float directed(Float nearest, auto excess) {
  const bool truncates = rounding_mode == FE_TOWARDZERO;
  if (excess > 0 && (rounding_mode == FE_UPWARD || (truncates && nearest < 0)))
    return std::nextafter(nearest, Float{INFINITY});
  if (excess < 0 && (rounding_mode == FE_DOWNWARD || (truncates && nearest > 0)))
    return std::nextafter(nearest, Float{-INFINITY});
  return nearest;
}

template <class Float>
[[gnu::noinline]] Float directed_sum(Float nearest, Wider<Float> a, Wider<Float> b) {
  const auto sum = a + b;
  if (sum == 0 && rounding_mode == FE_DOWNWARD)
    return std::signbit(a) || std::signbit(b) ? -Float{0} : Float{0};
  if (sum != nearest) return directed(nearest, sum - nearest);
  // Knuth's two-sum gives what the wide addition lost.
  const auto part = sum - a;
  return directed(nearest, (a - (sum - part)) + (b - part));
}

template <class Float>
Float add(Float a, Float b) {
  return rounding_mode == FE_TONEAREST ? a + b : directed_sum<Float>(a + b, a, b);
}

template <class Float>
Float subtract(Float a, Float b) {
  return rounding_mode == FE_TONEAREST ? a - b : directed_sum<Float>(a - b, a, -b);
}

template <class Float>
Float multiply(Float a, Float b) {
  const Float product = a * b;
  return rounding_mode == FE_TONEAREST ? product : directed(product, Wider<Float>{a} * b - product);
}

template <class Float>
Float divide(Float a, Float b) {
  const Float quotient = a / b;
  if (rounding_mode == FE_TONEAREST) return quotient;
  const auto remainder = a - Wider<Float>{quotient} * b;
  return directed(quotient, b < 0 ? -remainder : remainder);
}

template <class Float>
Float square_root(Float a) {
  const Float root = std::sqrt(a);
  return rounding_mode == FE_TONEAREST ? root : directed(root, a - Wider<Float>{root} * root);
}

template <class Float>
Float fused(Float a, Float b, Float c) {
  const Float nearest = std::fma(a, b, c);
  if (rounding_mode == FE_TONEAREST) return nearest;
  return directed_sum<Float>(nearest, Wider<Float>{a} * b, c);
}

template <class Float, class From>
Float convert(From value) {
  using Exact =
      std::conditional_t<sizeof(From) == 8 && std::is_integral_v<From>, long double, double>;
  const auto nearest = static_cast<Float>(value);
  if (rounding_mode == FE_TONEAREST) return nearest;
  return directed(nearest, static_cast<Exact>(value) - nearest);
}

}  // namespace

#define GPUC_ROUNDED(Float)                                                       \
  Float rounded_add_##Float(Float a, Float b) { return add(a, b); }               \
  Float rounded_sub_##Float(Float a, Float b) { return subtract(a, b); }          \
  Float rounded_mul_##Float(Float a, Float b) { return multiply(a, b); }          \
  Float rounded_div_##Float(Float a, Float b) { return divide(a, b); }            \
  Float rounded_sqrt_##Float(Float a) { return square_root(a); }                  \
  Float rounded_fma_##Float(Float a, Float b, Float c) { return fused(a, b, c); } \
  Float rounded_si32_##Float(int32_t a) { return convert<Float>(a); }             \
  Float rounded_ui32_##Float(uint32_t a) { return convert<Float>(a); }            \
  Float rounded_si64_##Float(int64_t a) { return convert<Float>(a); }             \
  Float rounded_ui64_##Float(uint64_t a) { return convert<Float>(a); }

extern "C" {

GPUC_ROUNDED(float)
GPUC_ROUNDED(double)

float rounded_narrow(double a) { return convert<float>(a); }

int rounded_get_mode() { return rounding_mode; }

int rounded_set_mode(int mode) {
  rounding_mode = mode;
  return 0;
}

}  // extern "C"
