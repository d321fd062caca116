// The types of random programs. A value is a row of scalars, each as its bits.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gpuc::random {

// clang-format off
enum class Type : uint8_t {
  Unit, Bool,
  U32, I32, U64, I64, U8, I8, U16, I16, F32, F64,
  UVec2, UVec3, IVec2, IVec4, U8Vec4, I16Vec2, Vec2, Vec3, DVec2, DVec3,
  Pair,    ///< (u32, u32)
  Array,   ///< [u32; 4]
  Record,  ///< struct { signed: i32, pair: Pair, array: Array }
};
// clang-format on

std::string_view name_of(Type type);
/// The number of scalars in a value.
uint32_t size_of(Type type);
/// The type of a vector's components. A scalar is its own, and other aggregates count as `u32`s.
Type scalar_of(Type type);
/// The types of an aggregate's members, or of a vector's components.
std::vector<Type> members_of(Type type);

inline bool is_number(Type type) { return Type::U32 <= type && type <= Type::F64; }
inline bool is_vector(Type type) { return Type::UVec2 <= type && type <= Type::DVec3; }
inline bool is_numeric(Type type) { return is_number(type) || is_vector(type); }
inline bool is_float(Type type) {
  return scalar_of(type) == Type::F32 || scalar_of(type) == Type::F64;
}
inline bool is_signed(Type type) {
  return scalar_of(type) == Type::I32 || scalar_of(type) == Type::I64 ||
         scalar_of(type) == Type::I8 || scalar_of(type) == Type::I16;
}
inline bool is_wide(Type type) {
  return scalar_of(type) == Type::U64 || scalar_of(type) == Type::I64 ||
         scalar_of(type) == Type::F64;
}
/// The width of its scalars in bits.
inline uint32_t width_of(Type type) {
  const Type scalar = scalar_of(type);
  if (scalar == Type::U8 || scalar == Type::I8) return 8;
  return scalar == Type::U16 || scalar == Type::I16 ? 16 : is_wide(type) ? 64 : 32;
}

/// The bits of the scalar of a float type that is nearest to `value`, and the other way round.
uint64_t bits_of(Type type, double value);
double real_of(Type type, uint64_t bits);

}  // namespace gpuc::random
