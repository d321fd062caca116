#include "tests/stdlib/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <string_view>

#include "backend/spirv/interface/small_floats.h"

namespace gpuc::test::library {
namespace {

using enum Scalar;

struct ScalarRow {
  std::string_view name;
  std::string_view prefix;
  uint32_t bits;
  Scalar as_unsigned;
  Scalar as_signed;
};

/// These are in the order of `Scalar`.
constexpr ScalarRow kScalarRows[] = {
    {"", "", 32, Own, Own},
    {"bool", "B", 32, U32, I32},
    {"u8", "U8", 8, U8, I8},
    {"u16", "U16", 16, U16, I16},
    {"u32", "U", 32, U32, I32},
    {"usize", "USize", 32, Usize, Isize},
    {"u64", "U64", 64, U64, I64},
    {"i8", "I8", 8, U8, I8},
    {"i16", "I16", 16, U16, I16},
    {"i32", "I", 32, U32, I32},
    {"isize", "ISize", 32, Usize, Isize},
    {"i64", "I64", 64, U64, I64},
    {"f16", "F16", 16, U16, I16},
    {"f32", "", 32, U32, I32},
    {"f64", "D", 64, U64, I64},
};

const ScalarRow& row_of(Scalar scalar) { return kScalarRows[static_cast<size_t>(scalar)]; }

}  // namespace

Scalars all_integers() { return {U32, I32, Usize, Isize, U64, I64, U8, I8, U16, I16}; }
Scalars all_floats() { return {F32, F64, F16}; }
Scalars all_numbers() {
  Scalars all = all_integers();
  std::ranges::copy(all_floats(), std::back_inserter(all));
  return all;
}

uint32_t Type::bits() const { return row_of(scalar).bits; }

Type Type::with_sign(bool has_sign) const {
  return {has_sign ? row_of(scalar).as_signed : row_of(scalar).as_unsigned, rows};
}

Number Type::epsilon() const {
  return scalar == F16 ? 0x1p-10 : scalar == F32 ? FLT_EPSILON : DBL_EPSILON;
}
Number Type::least_normal() const {
  return scalar == F16 ? 0x1p-14 : scalar == F32 ? FLT_MIN : DBL_MIN;
}

Number Type::max() const {
  if (is_float()) return scalar == F16 ? 65504 : scalar == F32 ? FLT_MAX : DBL_MAX;
  return Number(UINT64_MAX >> (64 - bits() + (is_signed() ? 1 : 0)));
}

Number Type::min() const {
  if (is_float()) return -max();
  return is_signed() ? -max() - 1 : 0;
}

std::string Type::name() const {
  const ScalarRow& row = row_of(scalar);
  const bool is_3a = scalar == Scalar::F32 && rows == 3 && is_padded == true;
  if (columns > 1) {
    return fmt::format("{}Mat{}{}", row.prefix, columns, is_3a ? "A" : "");
  }
  if (is_3a) return "Vec3A";
  if (rows > 1) return fmt::format("{}Vec{}", row.prefix, rows);
  return std::string(row.name);
}

std::string Type::constructor() const {
  std::string text = name();
  for (char& c : text) c = static_cast<char>(std::tolower(c));
  return text;
}

std::vector<Type> types(const Scalars& scalars, std::initializer_list<uint32_t> rows) {
  std::vector<Type> result;
  for (const uint32_t count : rows) {
    for (const Scalar scalar : scalars) {
      result.push_back({scalar, count});
      if (scalar == Scalar::F32 && count == 3) result.push_back({scalar, count, 1, true});
    }
  }
  return result;
}

Value Value::as(Scalar scalar) const {
  Value result = *this;
  result.type.scalar = scalar;
  return result;
}

Value Value::padded(bool is_padded) const {
  Value result = *this;
  result.type.is_padded = is_padded;
  return result;
}

Value Value::with(size_t index, Number number) const {
  Value result = *this;
  result.numbers.at(index) = number;
  return result;
}

Value Value::head(uint32_t rows) const {
  Value result = *this;
  result.type = {type.scalar, rows};
  return result;
}

Value Value::column(size_t index) const {
  Value result = head(type.rows);
  std::copy_n(&numbers.at(index * type.rows), type.rows, result.numbers.begin());
  return result;
}

Value filled(Type type, Number number) {
  Value result;
  result.type = type;
  result.numbers.fill(number);
  return result;
}

Value vec(std::initializer_list<Value> parts) {
  Value result = parts.begin()->head(0);
  for (const Value& part : parts) {
    for (uint32_t i = 0; i < part.size(); ++i) {
      result.unspecified[result.type.rows] = part.unspecified[i];
      result.numbers.at(result.type.rows++) = part[i];
    }
  }
  return result;
}

Value mat(std::initializer_list<Value> columns) {
  Value result = vec(columns);
  const auto size = static_cast<uint32_t>(columns.size());
  result.type = {Scalar::Own, size, size};
  return result;
}

Value when(bool condition, Value value) {
  if (!condition) value.unspecified.set();
  return value;
}

Value each(const Value& a, const Value& b, Number (*function)(Number, Number)) {
  Value result = a.size() >= b.size() ? a : b;
  for (uint32_t i = 0; i < result.size(); ++i) result.numbers[i] = function(a[i], b[i]);
  return result;
}

Value operator+(const Value& a, const Value& b) {
  return each(a, b, [](Number x, Number y) { return x + y; });
}
Value operator-(const Value& a, const Value& b) { return a + -b; }
Value operator*(const Value& a, const Value& b) {
  return each(a, b, [](Number x, Number y) { return x * y; });
}
Value operator/(const Value& a, const Value& b) {
  return each(a, b, [](Number x, Number y) { return x / y; });
}
Value operator-(const Value& a) { return a * -1; }

Number sum(const Value& a) {
  return std::accumulate(a.numbers.begin(), a.numbers.begin() + a.size(), Number(0));
}

Number length(const Value& a) { return std::sqrt(dot(a, a)); }

Value cross(const Value& a, const Value& b) {
  return vec({a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]});
}

Value turn(const Value& v, const Value& axis, Number angle) {
  const Value along = axis * dot(axis, v);
  return along + (v - along) * std::cos(angle) + cross(axis, v) * std::sin(angle);
}

uint64_t to_bits(Type type, Number number) {
  if (type.scalar == Scalar::F16) {
    return run::float_to_bits(run::kHalf, run::round_to(run::kHalf, static_cast<double>(number)));
  }
  if (type.scalar == Scalar::F32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (type.scalar == Scalar::F64) return std::bit_cast<uint64_t>(static_cast<double>(number));
  return static_cast<uint64_t>(static_cast<__int128>(number)) & (UINT64_MAX >> (64 - type.bits()));
}

Number from_bits(Type type, uint64_t bits) {
  if (type.scalar == Scalar::F16) return run::float_from_bits(run::kHalf, bits & UINT16_MAX);
  if (type.scalar == Scalar::F32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type.scalar == Scalar::F64) return std::bit_cast<double>(bits);
  const uint32_t above = 64 - type.bits();
  return type.is_signed() ? Number(static_cast<int64_t>(bits << above) >> above)
                          : bits << above >> above;
}

Value cast(Type from, const Value& value, Scalar to) {
  Value result = value.as(to);
  if (!from.is_float() || result.type.is_float()) return result;
  for (Number& number : result.numbers) {
    number = std::isnan(number)
                 ? 0
                 : std::clamp(std::trunc(number), result.type.min(), result.type.max());
  }
  return result;
}

}  // namespace gpuc::test::library
