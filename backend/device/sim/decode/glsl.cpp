// GLSL.std.450. Where it leaves a float undefined, as for the root of a negative number, the result
// is C's: NaN and infinity already show, and shaders often compute them and then choose otherwise.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "backend/device/sim/decode/decoder.h"
#include "backend/device/sim/numbers.h"

namespace gpuc::sim {
namespace {

/// The instruction's set and number come before its arguments.
constexpr size_t kFirstArgument = 2;

// These pass over a NaN, as the N forms must and as GPUs do for the F forms too.
constexpr auto kFloatMin = [](auto a, auto b) { return b < a || std::isnan(a) ? b : a; };
constexpr auto kFloatMax = [](auto a, auto b) { return a < b || std::isnan(a) ? b : a; };
constexpr auto kFloatClamp = [](auto x, auto low, auto high) {
  return kFloatMin(kFloatMax(x, low), high);
};
constexpr auto kMin = [](auto a, auto b) { return b < a ? b : a; };
constexpr auto kMax = [](auto a, auto b) { return a < b ? b : a; };
constexpr auto kClamp = [](auto x, auto low, auto high) { return kMin(kMax(x, low), high); };
constexpr auto kSign = [](auto x) -> decltype(x) { return x > 0 ? 1 : x < 0 ? -1 : x; };
constexpr Operation kSqrt = floats([](auto x) { return std::sqrt(x); });
constexpr Operation kTrunc = floats([](auto x) { return std::trunc(x); });

template <class T>
T smooth_step(T from, T to, T x) {
  const T t = kFloatClamp((x - from) / (to - from), T{0}, T{1});
  return t * t * (3 - 2 * t);
}

int32_t highest_bit(uint32_t bits) { return 31 - std::countl_zero(bits); }

/// C libraries differ in the last bit of `sinf` and its kin, but agree on a rounded `sin`.
/// They differ in the sign of a NaN too.
template <class F>
constexpr Operation via_double(F) {
  return only<float>([](float x) {
    const auto result = static_cast<float>(F()(x));
    return std::isnan(result) ? NAN : result;
  });
}

std::optional<Operation> transcendental(uint32_t number) {
  constexpr float kDegree = std::numbers::pi / 180;
  constexpr float kRadian = 180 / std::numbers::pi;
  switch (number) {
    case GLSLstd450Radians: return only<float>([](float x) { return x * kDegree; });
    case GLSLstd450Degrees: return only<float>([](float x) { return x * kRadian; });
    case GLSLstd450Sin: return via_double([](double x) { return std::sin(x); });
    case GLSLstd450Cos: return via_double([](double x) { return std::cos(x); });
    case GLSLstd450Tan: return via_double([](double x) { return std::tan(x); });
    case GLSLstd450Asin: return via_double([](double x) { return std::asin(x); });
    case GLSLstd450Acos: return via_double([](double x) { return std::acos(x); });
    case GLSLstd450Atan: return via_double([](double x) { return std::atan(x); });
    case GLSLstd450Sinh: return via_double([](double x) { return std::sinh(x); });
    case GLSLstd450Cosh: return via_double([](double x) { return std::cosh(x); });
    case GLSLstd450Tanh: return via_double([](double x) { return std::tanh(x); });
    case GLSLstd450Asinh: return via_double([](double x) { return std::asinh(x); });
    case GLSLstd450Acosh: return via_double([](double x) { return std::acosh(x); });
    case GLSLstd450Atanh: return via_double([](double x) { return std::atanh(x); });
    case GLSLstd450Atan2:
      return only<float>([](float y, float x) -> float { return std::atan2(double{y}, x); });
    // GPUs go by way of the logarithm, so a negative base fails even for a whole exponent.
    case GLSLstd450Pow:
      return only<float>(
          [](float x, float y) -> float { return x < 0 ? NAN : std::pow(double{x}, y); });
    case GLSLstd450Exp: return via_double([](double x) { return std::exp(x); });
    case GLSLstd450Log: return via_double([](double x) { return std::log(x); });
    case GLSLstd450Exp2: return via_double([](double x) { return std::exp2(x); });
    case GLSLstd450Log2: return via_double([](double x) { return std::log2(x); });
    default: return std::nullopt;
  }
}

std::optional<Operation> componentwise_operation(uint32_t number) {
  switch (number) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven: return floats([](auto x) { return round_even(x); });
    case GLSLstd450Trunc: return kTrunc;
    case GLSLstd450Floor: return floats([](auto x) { return std::floor(x); });
    case GLSLstd450Ceil: return floats([](auto x) { return std::ceil(x); });
    case GLSLstd450Fract: return floats([](auto x) { return x - std::floor(x); });
    case GLSLstd450FAbs: return floats([](auto x) { return std::abs(x); });
    case GLSLstd450SAbs:
      return sints([](auto x) -> decltype(x) {
        return x < 0 ? 0 - static_cast<std::make_unsigned_t<decltype(x)>>(x) : x;
      });
    case GLSLstd450FSign: return floats(kSign);
    case GLSLstd450SSign: return sints(kSign);
    case GLSLstd450Sqrt: return kSqrt;
    case GLSLstd450InverseSqrt: return floats([](auto x) { return 1 / std::sqrt(x); });
    case GLSLstd450FMin:
    case GLSLstd450NMin: return floats(kFloatMin);
    case GLSLstd450FMax:
    case GLSLstd450NMax: return floats(kFloatMax);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp: return floats(kFloatClamp);
    case GLSLstd450UMin: return uints(kMin);
    case GLSLstd450SMin: return sints(kMin);
    case GLSLstd450UMax: return uints(kMax);
    case GLSLstd450SMax: return sints(kMax);
    case GLSLstd450UClamp: return uints(kClamp);
    case GLSLstd450SClamp: return sints(kClamp);
    case GLSLstd450FMix: return floats([](auto x, auto y, auto t) { return x * (1 - t) + y * t; });
    case GLSLstd450Step:
      return floats([](auto edge, auto x) -> decltype(x) { return x < edge ? 0 : 1; });
    case GLSLstd450SmoothStep:
      return floats([](auto from, auto to, auto x) { return smooth_step(from, to, x); });
    case GLSLstd450Fma: return floats([](auto a, auto b, auto c) { return std::fma(a, b, c); });
    case GLSLstd450FindILsb:
      return only<uint32_t>([](uint32_t x) { return x == 0 ? -1 : std::countr_zero(x); });
    case GLSLstd450FindUMsb: return only<uint32_t>([](uint32_t x) { return highest_bit(x); });
    case GLSLstd450FindSMsb:
      return only<int32_t>([](int32_t x) { return highest_bit(x < 0 ? ~x : x); });
    default: return transcendental(number);
  }
}

Real square_root(Real x) { return {x.builder, x.builder->apply(kSqrt, {x.scalar})}; }

Real length(const Reals& v) {
  if (v.size() > 1) return square_root(dot(v, v));
  return {v[0].builder,
          v[0].builder->apply(*componentwise_operation(GLSLstd450FAbs), {v[0].scalar})};
}

Reals scaled(Reals v, Real factor) {
  for (Real& component : v) component = component * factor;
  return v;
}

Reals difference(Reals a, const Reals& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = a[i] - b[i];
  return a;
}

Reals normalize(Reals v) {
  const Real size = length(v);
  for (Real& component : v) component = component / size;
  return v;
}

Reals cross(const Reals& a, const Reals& b) {
  return {a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]};
}

Value face_forward(const Reals& normal, const Reals& incident, const Reals& reference) {
  const Real facing = dot(reference, incident);
  return facing.builder->select(facing < facing.constant(0), join(normal),
                                join(scaled(normal, facing.constant(-1))));
}

Reals reflect(const Reals& incident, const Reals& normal) {
  const Real along = dot(normal, incident);
  return difference(incident, scaled(normal, along + along));
}

Value refract(const Reals& incident, const Reals& normal, Real eta) {
  const Real along = dot(normal, incident);
  const Real one = along.constant(1);
  if (eta.scalar.format != along.scalar.format) lacks("Refract with an eta of another width");
  const Real k = one - eta * eta * (one - along * along);
  const Value ray =
      join(difference(scaled(incident, eta), scaled(normal, eta * along + square_root(k))));
  return k.builder->select(k < k.constant(0), Value(ray.size(), kZero), ray);
}

Real determinant(const Reals& matrix, size_t size);

Real cofactor(const Reals& matrix, size_t size, size_t column, size_t row) {
  Reals rest;
  for (size_t at = 0; at < matrix.size(); ++at) {
    if (at / size != column && at % size != row) rest.push_back(matrix[at]);
  }
  const Real minor_determinant = determinant(rest, size - 1);
  return (column + row) % 2 == 0 ? minor_determinant : -minor_determinant;
}

Real determinant(const Reals& matrix, size_t size) {
  if (size == 1) return matrix[0];
  Reals cofactors;
  for (size_t row = 0; row < size; ++row) cofactors.push_back(cofactor(matrix, size, 0, row));
  return dot(cofactors, matrix);
}

Reals inverse(const Reals& matrix, size_t size) {
  const Real whole = determinant(matrix, size);
  Reals result;
  for (size_t at = 0; at < matrix.size(); ++at) {
    result.push_back(cofactor(matrix, size, at % size, at / size) / whole);
  }
  return result;
}

Format second_format(const Decoder& decoder, const Instruction& in) {
  const bool is_pointer = in.operands.size() > kFirstArgument + 1;
  return decoder
      .types[is_pointer ? decoder.type_of(in.operands.back()).element
                        : decoder.types[in.type].members[1]]
      .format;
}

/// `Modf` and `Frexp` give two parts: as a struct, or the second through a pointer.
Value two_parts(Decoder& decoder, const Instruction& in, const Operation& first,
                const Operation& second) {
  Scalars firsts;
  Scalars seconds;
  for (const Scalar& x : decoder.scalars(in.operand(kFirstArgument))) {
    firsts.push_back(decoder.builder.apply(first, {x}));
    seconds.push_back(decoder.builder.apply(second, {x}));
    if (!second.keeps_type) {
      seconds.back() = decoder.builder.resize(seconds.back(), second_format(decoder, in), true);
    }
  }
  if (in.operands.size() > kFirstArgument + 1) {
    store(decoder, decoder.pointer(in.operand(kFirstArgument + 1)), join(seconds));
  } else {
    firsts.insert(firsts.end(), seconds.begin(), seconds.end());
  }
  return join(firsts);
}

Value split_whole(Decoder& decoder, const Instruction& in) {
  return two_parts(decoder, in, floats([](auto x) { return std::modf(x, &x); }), kTrunc);
}

Value split_exponent(Decoder& decoder, const Instruction& in) {
  const Operation significand = floats([](auto x) {
    int exponent = 0;
    return std::frexp(x, &exponent);
  });
  const Operation exponent = floats([](auto x) {
    int found = 0;
    if (std::isfinite(x)) std::frexp(x, &found);
    return found;
  });
  return two_parts(decoder, in, significand, exponent);
}

Value scale_by_power(Decoder& decoder, const Instruction& in) {
  return decoder.componentwise(in, kFirstArgument, [&](const Scalars& x) {
    // A kernel's arguments have one type, so the exponent travels as bits.
    const Operation scale = uints([](auto bits, auto exponent) {
      using Float = std::conditional_t<sizeof(bits) == 8, double, float>;
      return std::ldexp(std::bit_cast<Float>(bits), static_cast<int32_t>(exponent));
    });
    Builder& builder = decoder.builder;
    const Scalar exponent = builder.resize(x[1], Format::Word, true);
    return builder.fit(builder.apply(scale, {x[0], exponent}), x[0].format);
  });
}

enum class Field : uint8_t { Unorm, Snorm, Half };

Scalar greatest_field(Builder& builder, Field kind, uint32_t bits) {
  return builder.real((1U << (kind == Field::Snorm ? bits - 1 : bits)) - 1);
}

Value pack(Decoder& decoder, const Instruction& in, Field kind) {
  Builder& builder = decoder.builder;
  const Scalars components = decoder.scalars(in.operand(kFirstArgument));
  const uint32_t bits = 32 / components.size();
  const Operation halve = only<float>([](float x) -> uint32_t { return to_half(x); });
  const Operation quantize = only<float>([](float x, float least, float greatest) {
    return static_cast<int32_t>(round_even(kFloatClamp(x, least, 1.0F) * greatest));
  });
  const Operation shift_in = only<uint32_t>(
      [](auto word, auto field, auto n) { return word >> n % 32 | field << (32 - n) % 32; });
  Scalar word;
  for (const Scalar& x : components) {
    const Scalar field =
        kind == Field::Half
            ? builder.apply(halve, {x})
            : builder.apply(quantize, {x, builder.real(kind == Field::Snorm ? -1 : 0),
                                       greatest_field(builder, kind, bits)});
    word = builder.apply(shift_in, {word, field, builder.integer(bits)});
  }
  return word.words();
}

Value unpack(Decoder& decoder, const Instruction& in, Field kind) {
  Builder& builder = decoder.builder;
  const Scalar word = decoder.scalar(in.operand(kFirstArgument));
  const uint32_t bits = 32 / decoder.types[in.type].length;
  // Each shifts a field to the top of the word, and then down.
  const Operation half = only<uint32_t>(
      [](auto x, auto up, auto down) { return from_half(x << up % 32 >> down % 32); });
  const Operation unsigned_field = only<uint32_t>(
      [](auto x, auto up, auto down) { return static_cast<float>(x << up % 32 >> down % 32); });
  const Operation signed_field = only<uint32_t>([](auto x, auto up, auto down) {
    return static_cast<float>(static_cast<int32_t>(x << up % 32) >> down % 32);
  });
  const Operation scale =
      only<float>([](float x, float greatest) { return std::max(x / greatest, -1.0F); });
  Scalars components;
  for (uint32_t end = bits; end <= 32; end += bits) {
    const Scalars field = {word, builder.integer(32 - end), builder.integer(32 - bits)};
    if (kind == Field::Half) {
      components.push_back(builder.apply(half, field));
    } else {
      const Scalar x = builder.apply(kind == Field::Snorm ? signed_field : unsigned_field, field);
      components.push_back(builder.apply(scale, {x, greatest_field(builder, kind, bits)}));
    }
  }
  return join(components);
}

Value interpolate_at_offset(Decoder& decoder, const Instruction& in) {
  Builder& builder = decoder.builder;
  Pointer pointer = decoder.pointer(in.operand(kFirstArgument));
  Value value = load(decoder, pointer);
  for (const Real& distance : decoder.reals(in.operand(kFirstArgument + 1))) {
    pointer.offset = builder.add(pointer.offset, decoder.code.slope_distance);
    const Value slopes = load(decoder, pointer);
    for (size_t i = 0; i < value.size(); ++i) {
      value[i] = (Real{&builder, {value[i]}} + Real{&builder, {slopes[i]}} * distance).scalar.low;
    }
  }
  return value;
}

}  // namespace

Decoded decode_glsl(Decoder& decoder, const Instruction& in) {
  if (in.opcode != spv::OpExtInst || decoder.module.string(in.operand(0)) != "GLSL.std.450") {
    return std::nullopt;
  }
  if (const auto operation = componentwise_operation(in.operand(1))) {
    return decoder.componentwise(in, kFirstArgument, *operation);
  }
  const uint32_t first = in.operand(kFirstArgument);
  const auto argument = [&](size_t at) { return decoder.reals(in.operand(kFirstArgument + at)); };
  switch (in.operand(1)) {
    case GLSLstd450Length: return length(argument(0)).scalar.words();
    case GLSLstd450Distance: return length(difference(argument(0), argument(1))).scalar.words();
    case GLSLstd450Normalize: return join(normalize(argument(0)));
    case GLSLstd450Cross: return join(cross(argument(0), argument(1)));
    case GLSLstd450FaceForward: return face_forward(argument(0), argument(1), argument(2));
    case GLSLstd450Reflect: return join(reflect(argument(0), argument(1)));
    case GLSLstd450Refract: return refract(argument(0), argument(1), argument(2)[0]);
    case GLSLstd450Determinant:
      return determinant(argument(0), decoder.type_of(first).length).scalar.words();
    case GLSLstd450MatrixInverse: return join(inverse(argument(0), decoder.type_of(first).length));
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: return split_whole(decoder, in);
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: return split_exponent(decoder, in);
    case GLSLstd450Ldexp: return scale_by_power(decoder, in);
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450PackUnorm2x16: return pack(decoder, in, Field::Unorm);
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackSnorm2x16: return pack(decoder, in, Field::Snorm);
    case GLSLstd450PackHalf2x16: return pack(decoder, in, Field::Half);
    case GLSLstd450UnpackUnorm4x8:
    case GLSLstd450UnpackUnorm2x16: return unpack(decoder, in, Field::Unorm);
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackSnorm2x16: return unpack(decoder, in, Field::Snorm);
    case GLSLstd450UnpackHalf2x16: return unpack(decoder, in, Field::Half);
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: return decoder.value(first);
    // A pixel has one sample, at its centre.
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample: return load(decoder, decoder.pointer(first));
    case GLSLstd450InterpolateAtOffset: return interpolate_at_offset(decoder, in);
    default: return std::nullopt;
  }
}

}  // namespace gpuc::sim
