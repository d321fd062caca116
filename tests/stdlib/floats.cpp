// Rust's float methods, against the C library in a wider type, and the packing functions.
#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

using enum Scalar;

void float_constants(const Inputs& in, Table& table) {
  const auto by_width = [&](int half, int single, int twice) {
    return Value(in.type.scalar == F16 ? half : in.type.scalar == F32 ? single : twice).as(I32);
  };
  table.exact("T::EPSILON", in.type.epsilon());
  table.exact("(T::RADIX, T::DIGITS)", {u32(FLT_RADIX), by_width(3, FLT_DIG, DBL_DIG).as(U32)});
  table.exact("T::MIN_EXP", by_width(-13, FLT_MIN_EXP, DBL_MIN_EXP));
  table.exact("T::MAX_EXP", by_width(16, FLT_MAX_EXP, DBL_MAX_EXP));
  table.exact("T::MIN_10_EXP", by_width(-4, FLT_MIN_10_EXP, DBL_MIN_10_EXP));
  table.exact("T::MAX_10_EXP", by_width(4, FLT_MAX_10_EXP, DBL_MAX_10_EXP));
  table.exact("T::MIN_POSITIVE", in.type.least_normal());
  table.exact("T::MANTISSA_DIGITS", by_width(11, FLT_MANT_DIG, DBL_MANT_DIG).as(U32));
  const std::pair<std::string_view, Number> values[] = {
      {"PI", kPi},
      {"TAU", 2 * kPi},
      {"E", std::exp(1.0L)},
      {"FRAC_PI_2", kPi / 2},
      {"FRAC_PI_3", kPi / 3},
      {"FRAC_PI_4", kPi / 4},
      {"FRAC_PI_6", kPi / 6},
      {"FRAC_PI_8", kPi / 8},
      {"FRAC_1_PI", 1 / kPi},
      {"FRAC_2_PI", 2 / kPi},
      {"FRAC_2_SQRT_PI", 2 / std::sqrt(kPi)},
      {"SQRT_2", std::sqrt(2.0L)},
      {"FRAC_1_SQRT_2", std::sqrt(0.5L)},
      {"LN_2", std::log(2.0L)},
      {"LN_10", std::log(10.0L)},
      {"LOG2_E", 1 / std::log(2.0L)},
      {"LOG2_10", std::log2(10.0L)},
      {"LOG10_E", 1 / std::log(10.0L)},
      {"LOG10_2", std::log10(2.0L)},
  };
  for (const auto& [name, value] : values) {
    table.exact(fmt::format("core::{}::consts::{}", in.type.name(), name), value);
    table.exact(fmt::format("T::{}()", name), value);
  }
}

Number next_half(Number from, Number towards) {
  if (std::isnan(from) || from == towards) return from;
  if (from == 0) return std::copysign(0x1p-24L, towards);
  const bool grows = std::signbit(from) == std::signbit(towards);
  return from_bits({F16}, to_bits({F16}, from) + (grows ? 1 : -1));
}

void scalar_methods(const Inputs& in, Table& table) {
  const Number a = in.a[0], b = in.b[0], x = in.x[0], y = in.y[0], z = in.z[0];
  const Number s = in.s[0], t = in.t[0];
  const Number least_normal = in.type.least_normal();
  const Number random = from_bits(in.type, static_cast<uint64_t>(in.word[0]) >> 8);
  float_constants(in, table);

  table.exact(
      "a.to_bits() >> 1",
      when(!std::isnan(a), Value(to_bits(in.type, a) >> 1).as(in.type.with_sign(false).scalar)));
  table.exact("T::from_bits(a.to_bits())", a);
  table.exact("a.is_nan()", std::isnan(a));
  table.exact("a.is_infinite()", std::isinf(a));
  table.exact("a.is_finite()", std::isfinite(a));
  table.exact("a.is_normal()", std::isnormal(a));
  table.exact("T::from_bits((word >> 8) as _).is_subnormal()",
              random != 0 && std::abs(random) < least_normal);
  table.exact("a.is_subnormal()", false);
  table.exact(
      "{ use core::num::FpCategory::*; let c = a.classify(); (c == Nan, c == Infinite, c == Zero, "
      "c == Normal) }",
      {std::isnan(a), std::isinf(a), a == 0, std::isnormal(a)});
  table.exact("T::from_bits((word >> 8) as _).classify() == core::num::FpCategory::Subnormal",
              random != 0 && std::abs(random) < least_normal);
  const int order = a == b ? std::signbit(b) - std::signbit(a) : (a > b) - (a < b);
  table.exact("a.total_cmp(&b) as i32",
              when(!std::isnan(a) && !std::isnan(b), Value(order).as(I32)));
  table.exact("T::NAN.total_cmp(&T::INFINITY) as i32", Value(1).as(I32));
  table.exact("unsafe { x.to_int_unchecked::<i32>() }", Value(std::trunc(x)).as(I32));
  table.exact("a.is_sign_negative()", std::signbit(a));
  table.exact("a.is_sign_positive()", !std::signbit(a));
  table.equal("a.clamp(x.min(y), x.max(y))", std::clamp(a, std::min(x, y), std::max(x, y)));
  const auto next = [&](float towards) -> Number {
    if (in.type.scalar == F16) return next_half(a, towards);
    return in.type.scalar == F32 ? std::nextafter(static_cast<float>(a), towards)
                                 : std::nextafter(static_cast<double>(a), towards);
  };
  table.exact("(a.next_up(), a.next_down())", {next(INFINITY), next(-INFINITY)});
  table.precise("a.midpoint(b)", (a + b) / 2);
  table.close("x.lerp(y, s)", x + (y - x) * s);
  table.close("T::inverse_lerp(x, y, z)", when(x != y, (z - x) / (y - x)));
  table.close("x.remap(y, z, s, t)", when(y != z, s + (t - s) * (x - y) / (z - y)));
  table.precise("a.to_degrees()", a * 180 / kPi);
  table.precise("a.to_radians()", a * kPi / 180);
  table.precise("a.powi(k)", std::pow(a, in.k[0]));
  for (const int n : {-2, 0, 1, 2, 5}) table.precise(fmt::format("a.powi({})", n), std::pow(a, n));
  table.precise("a.cbrt()", std::cbrt(a));
  table.precise("a.hypot(b)", std::hypot(a, b));
  table.precise("a.exp_m1()", std::expm1(a));
  table.precise("(x / 8.0).exp_m1()", std::expm1(x / 8));
  table.precise("a.ln_1p()", std::log1p(a));
  table.precise("(x / 8.0).ln_1p()", std::log1p(x / 8));
  table.close("a.log(x.abs() + 1.5)", std::log(a) / std::log(std::abs(x) + 1.5L));
  table.close("a.log10()", std::log10(a));
  table.close("a.atan2(b)", std::atan2(a, b));
  table.exact("T::from(a < b)", a < b ? 1 : 0);
  if (in.type.scalar != F64) return;
  table.exact("T::from(k)", in.k[0]);
  table.exact("T::from(word)", in.word[0]);
  table.exact("T::from(x as f32)", x);
  table.close("(x * 100000.0).sin()", std::sin(x * 100000));
  table.precise("(x * 256.0).exp()", std::exp(x * 256));
  // Any size of angle; then the double that is nearest to a multiple of π/2.
  for (const int exponent : {19, 20, 33, 64, 500, 1000}) {
    table.precise(fmt::format("(x * {:.17e}).sin()", std::ldexp(1.0, exponent)),
                  std::sin(std::ldexp(x, exponent)));
  }
  table.precise("(5.319372648326541e255 + x).cos()", std::cos(Number{5.319372648326541e255}));
  table.precise("(x / 16.0 - 710.0).sinh()", std::sinh(x / 16 - 710));
  table.precise("(x / 16.0 - 710.0).cosh()", std::cosh(x / 16 - 710));
}

void shared_methods(const Inputs& in, Table& table) {
  const Number a = in.a[0], b = in.b[0], x = in.x[0], y = in.y[0], z = in.z[0];
  const Number rest = std::fmod(x, y) + (std::fmod(x, y) < 0 ? std::abs(y) : 0);
  const Number rise = std::clamp((x - y) / (z - y), 0.0L, 1.0L);

  table.exact("T::MIN", in.type.min());
  table.exact("T::MAX", in.type.max());
  table.exact("T::INFINITY", kInfinity);
  table.exact("T::NEG_INFINITY", -kInfinity);
  table.exact("T::NAN", kNan);
  table.equal("a.min(b)", std::fmin(a, b));
  table.equal("a.max(b)", std::fmax(a, b));
  table.exact("a.abs()", std::abs(a));
  table.exact("a.copysign(b)", std::copysign(a, b));
  table.exact("a.signum()", std::isnan(a) ? a : std::copysign(1.0L, a));
  table.exact("a.floor()", std::floor(a));
  table.exact("a.ceil()", std::ceil(a));
  table.equal("a.trunc()", std::trunc(a));
  table.equal("a.round()", std::round(a));
  table.equal("a.round_ties_even()", std::nearbyint(a));
  table.equal("a.fract()", a - std::trunc(a));
  table.close("a.fract_gl()", a - std::floor(a));
  table.equal("x.div_euclid(y)", (x - rest) / y);
  table.equal("x.rem_euclid(y)", rest);
  table.equal("x.mul_add(y, z)", x * y + z);
  table.precise("a.recip()", 1 / a);
  table.precise("a.sqrt()", std::sqrt(a));
  table.precise("a.exp()", std::exp(a));
  // lavapipe takes any `f64` this large for whole, so it cannot tell that this one is odd.
  table.precise("a.powf(e)", when(in.e[0] != 1 / DBL_EPSILON + 1, std::pow(a, in.e[0])));
  table.precise("x.powf(s)", std::pow(x, in.s[0]));
  for (const double n : {-3.0, -0.5, 0.0, 2.25, 16.0}) {
    table.precise(fmt::format("a.powf({:.2f})", n), std::pow(a, n));
  }
  table.exact("a.step(b)", b < a ? 0 : 1);
  table.close("x.smoothstep(y, z)", when(y != z, rise * rise * (3 - 2 * rise)));
  table.equal("a.saturate()", std::fmin(std::fmax(a, 0.0L), 1.0L));
}

void transcendentals(const Inputs& in, Table& table) {
  const Number a = in.a[0], x = in.x[0];
  // No device is precise for a huge `f32` angle.
  const bool sane = in.type.scalar == F64 || !std::isfinite(a) || std::abs(a) < 100;

  table.precise("a.exp2()", std::exp2(a));
  table.close("a.ln()", std::log(a));
  table.close("a.log2()", std::log2(a));
  table.close("a.sin()", when(sane, std::sin(a)));
  table.close("a.cos()", when(sane, std::cos(a)));
  table.close("x.sin_cos()", {std::sin(x), std::cos(x)});
  table.close("x.tan()", std::tan(x));
  table.close("a.asin()", std::asin(a));
  table.close("a.acos()", std::acos(a));
  table.close("a.atan()", std::atan(a));
  table.close("a.sinh()", std::sinh(a));
  table.close("a.cosh()", std::cosh(a));
  table.close("a.tanh()", std::tanh(a));
  table.close("a.asinh()", std::asinh(a));
  table.close("a.acosh()", std::acosh(a));
  table.close("a.atanh()", std::atanh(a));
}

Number half_value(uint32_t bits) { return from_bits({F16}, bits); }
uint32_t half_bits(Number value) { return to_bits({F16}, value); }

void normalized_rows(const Inputs& in, Table& table, uint32_t count, bool is_signed) {
  const uint32_t width = 32 / count;
  const uint32_t mask = (1U << width) - 1;
  const Number scale = is_signed ? mask / 2 : mask;  // NOLINT(bugprone-integer-division)
  uint32_t packed = 0;
  Value unpacked = filled({F32, count}, 0);
  for (uint32_t i = 0; i < count; ++i) {
    // The factor keeps each product away from a half, which may round either way.
    const Number value = std::clamp(in.x[i] * 0.4375L, is_signed ? -1.0L : 0.0L, 1.0L);
    packed |= (static_cast<uint32_t>(std::lround(value * scale)) & mask) << (i * width);
    const Number field = static_cast<uint32_t>(in.word[0]) >> (i * width) & mask;
    unpacked.numbers[i] = std::max((field > scale ? field - mask - 1 : field) / scale, -1.0L);
  }
  const std::string ints = fmt::format("u{}x{}", width, count);
  const char* kind = is_signed ? "snorm" : "unorm";
  table.exact(
      fmt::format("vec{}_to_{}_{}(x{} * 0.4375)", count, ints, kind, count == 2 ? ".xy()" : ""),
      u32(packed));
  table.precise(fmt::format("{}_to_vec{}_{}(word)", ints, count, kind), unpacked);
}

void packing(const Inputs& in, Table& table) {
  const auto word = static_cast<uint32_t>(in.word[0]);
  // A device may flush a subnormal half.
  const auto half = [](uint32_t bits) {
    return when((bits & 0x7c00) != 0 || (bits & 1023) == 0, half_value(bits));
  };
  table.exact("vec2_to_f16x2(x.xy())", u32(half_bits(in.x[0]) | half_bits(in.x[1]) << 16));
  table.exact("f32_to_f16(s)", u32(half_bits(in.s[0])));
  table.exact("f16x2_to_vec2(word)", vec({half(word), half(word >> 16)}));
  table.exact("f16x2_to_vec2::<Vec2>(word).y", half(word >> 16));
  table.exact("f16_to_f32(word)", half(word));
  for (const uint32_t count : {2U, 4U}) {
    for (const bool is_signed : {false, true}) normalized_rows(in, table, count, is_signed);
  }
}

}  // namespace

std::vector<Suite> float_suites() {
  std::vector<Type> with_transcendentals = types({F32, F16}, {1, 2, 3, 4});
  with_transcendentals.push_back({F64});
  return {
      {"scalar methods", types(all_floats(), {1}), scalar_methods},
      {"methods", types(all_floats(), {1, 2, 3, 4}), shared_methods, true},
      {"transcendentals", with_transcendentals, transcendentals, true},
      {.name = "packing", .types = types({F32}, {4}), .fill = packing, .runs_in_constant = false}};
}

}  // namespace gpuc::test::library
