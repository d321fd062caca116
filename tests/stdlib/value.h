// A shader's number, vector or matrix on the CPU, with enough arithmetic to state what the library
// must compute. One kind of number serves every type, so no reference is a template.
#pragma once

#include <array>
#include <bitset>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

namespace gpuc::test::library {

using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64, "a Number holds any 64-bit integer");

inline constexpr Number kInfinity = std::numeric_limits<Number>::infinity();
inline constexpr Number kPi = std::numbers::pi_v<Number>;
inline constexpr Number kNan = std::numeric_limits<Number>::quiet_NaN();

/// `Own` stands for the scalar of the type under test, until a table puts that in its place.
enum class Scalar : uint8_t {
  Own,
  Bool,
  U8,
  U16,
  U32,
  Usize,
  U64,
  I8,
  I16,
  I32,
  Isize,
  I64,
  F16,
  F32,
  F64
};
using Scalars = std::vector<Scalar>;
Scalars all_integers();
Scalars all_floats();
Scalars all_numbers();

struct Type {
  Scalar scalar = Scalar::Own;
  uint32_t rows = 1;
  uint32_t columns = 1;
  /// Whether three `f32` are a `Vec3A`, or nine a `Mat3A`. Unset, a table makes them one if the
  /// type under test is.
  std::optional<bool> is_padded;

  uint32_t size() const { return rows * columns; }
  bool is_float() const { return scalar >= Scalar::F16; }
  bool is_signed() const { return scalar >= Scalar::I8; }
  uint32_t bits() const;
  /// A narrow number takes a whole word in the tests' buffers.
  uint32_t words() const { return bits() == 64 ? 2 : 1; }
  /// The same shape of integers of the same width.
  Type with_sign(bool has_sign) const;
  /// These two are of a float.
  Number epsilon() const;
  Number least_normal() const;
  /// Finite.
  Number min() const;
  Number max() const;
  /// As a shader spells it.
  std::string name() const;
  /// The function that makes a vector, such as "u8vec2".
  std::string constructor() const;
};

/// The scalars themselves, then their vectors, for each of `rows`. `Vec3A` follows `Vec3`.
std::vector<Type> types(const Scalars& scalars, std::initializer_list<uint32_t> rows);

struct Value {
  Type type;
  /// Column after column.
  std::array<Number, 16> numbers = {};
  /// Where Rust would panic, or the inputs break a rule of the function, any result will do.
  std::bitset<16> unspecified;

  Value() = default;
  Value(Number number) : numbers{number} {}
  Value(std::same_as<bool> auto flag) : type{Scalar::Bool}, numbers{Number(flag)} {}

  uint32_t size() const { return type.size(); }
  /// A scalar is the same at every index.
  Number operator[](size_t index) const { return numbers.at(size() == 1 ? 0 : index); }
  Value as(Scalar scalar) const;
  Value padded(bool is_padded) const;
  Value with(size_t index, Number number) const;
  /// The first `rows` components.
  Value head(uint32_t rows) const;
  Value column(size_t index) const;
};

Value filled(Type type, Number number);
/// The components of all parts in turn.
Value vec(std::initializer_list<Value> parts);
Value mat(std::initializer_list<Value> columns);
inline Value u32(Number number) { return Value(number).as(Scalar::U32); }
/// The value, or if the condition is false, anything.
Value when(bool condition, Value value);

/// These work on each component, and pair a scalar with anything.
Value each(const Value& a, const Value& b, Number (*function)(Number, Number));
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& a);

Number sum(const Value& a);
inline Number dot(const Value& a, const Value& b) { return sum(a * b); }
Number length(const Value& a);
inline Value unit(const Value& a) { return a / length(a); }
Value cross(const Value& a, const Value& b);
/// `v` turned about a unit axis.
Value turn(const Value& v, const Value& axis, Number angle);

/// An integer's two's complement, or a float's encoding, at the type's width.
uint64_t to_bits(Type type, Number number);
Number from_bits(Type type, uint64_t bits);
/// Rust's `as`, for each component of a value of type `from`. A table wraps or rounds the rest.
Value cast(Type from, const Value& value, Scalar to);

}  // namespace gpuc::test::library
