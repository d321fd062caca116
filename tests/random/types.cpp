#include "tests/random/types.h"

#include <bit>

namespace gpuc::random {
namespace {

struct TypeRow {
  std::string_view name;
  Type scalar;
  uint32_t size;
};

const TypeRow& row_of(Type type) {
  using enum Type;
  static constexpr TypeRow kRows[] = {
      {"()", Unit, 0},   {"bool", Bool, 1},   {"u32", U32, 1},        {"i32", I32, 1},
      {"u64", U64, 1},   {"i64", I64, 1},     {"u8", U8, 1},          {"i8", I8, 1},
      {"u16", U16, 1},   {"i16", I16, 1},     {"f32", F32, 1},        {"f64", F64, 1},
      {"UVec2", U32, 2}, {"UVec3", U32, 3},   {"IVec2", I32, 2},      {"IVec4", I32, 4},
      {"U8Vec4", U8, 4}, {"I16Vec2", I16, 2}, {"Vec2", F32, 2},       {"Vec3", F32, 3},
      {"DVec2", F64, 2}, {"DVec3", F64, 3},   {"(u32, u32)", U32, 2}, {"[u32; 4]", U32, 4},
      {"Record", U32, 7}};
  return kRows[static_cast<size_t>(type)];
}

}  // namespace

std::string_view name_of(Type type) { return row_of(type).name; }
uint32_t size_of(Type type) { return row_of(type).size; }
Type scalar_of(Type type) { return row_of(type).scalar; }

std::vector<Type> members_of(Type type) {
  if (type == Type::Record) return {Type::I32, Type::Pair, Type::Array};
  std::vector<Type> members(size_of(type) > 1 ? size_of(type) : 0, scalar_of(type));
  return members;
}

uint64_t bits_of(Type type, double value) {
  return is_wide(type) ? std::bit_cast<uint64_t>(value)
                       : std::bit_cast<uint32_t>(static_cast<float>(value));
}

double real_of(Type type, uint64_t bits) {
  return is_wide(type) ? std::bit_cast<double>(bits)
                       : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

}  // namespace gpuc::random
