#include "backend/spirv/interface/data.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "backend/spirv/interface/small_floats.h"

namespace gpuc::run {
namespace {

using Kind = DataType::Kind;

void walk(const DataType& type, uint64_t offset, uint64_t bytes,
          const std::function<void(Field)>& visit) {
  if (type.kind == Kind::Struct) {
    for (const DataType& member : type.parts) walk(member, offset + member.offset, bytes, visit);
  } else if (type.kind == Kind::Array) {
    const uint64_t count = type.stride == 0 ? 1 : type.count == 0 ? UINT64_MAX : type.count;
    for (uint64_t index = 0; index < count && offset + index * type.stride < bytes; ++index) {
      walk(type.parts[0], offset + index * type.stride, bytes, visit);
    }
  } else if (offset + fixed_size(type) <= bytes) {
    visit({type, offset});
  }
}

std::optional<ScalarPlace> find_scalar(const DataType& type, uint64_t offset,
                                       const std::string& path, uint64_t byte) {
  if (byte < offset) return std::nullopt;
  if (type.kind == Kind::Struct) {
    for (size_t member = 0; member < type.parts.size(); ++member) {
      const DataType& part = type.parts[member];
      if (auto found =
              find_scalar(part, offset + part.offset, member_path(path, type, member), byte))
        return found;
    }
    return std::nullopt;
  }
  if (type.kind == Kind::Array) {
    const uint64_t index = (byte - offset) / std::max(type.stride, 1U);
    if (type.count != 0 && index >= type.count) return std::nullopt;
    return find_scalar(type.parts[0], offset + index * type.stride,
                       fmt::format("{}[{}]", path, index), byte);
  }
  for (const auto [at, column, row] : components_of({type, offset})) {
    if (byte < at || byte >= at + type.scalar.bytes) continue;
    const std::string suffix = type.kind == Kind::Matrix   ? fmt::format("[{}][{}]", column, row)
                               : type.kind == Kind::Vector ? fmt::format(".{}", "xyzw"[row % 4])
                                                           : "";
    return ScalarPlace{path + suffix, type.scalar, at};
  }
  return std::nullopt;
}

SmallFloat small_float(Scalar scalar) {
  constexpr std::array kByEncoding = {kHalf, kBFloat16, kE4M3, kE5M2};
  return kByEncoding[static_cast<size_t>(scalar.encoding)];
}

}  // namespace

std::string member_path(const std::string& owner, const DataType& block, size_t member) {
  const std::string& name = block.parts[member].name;
  // A block that only wraps one value adds nothing to its name.
  if (block.parts.size() == 1 && (name.empty() || name == owner)) return owner;
  return fmt::format("{}{}{}", owner, owner.empty() ? "" : ".",
                     name.empty() ? std::to_string(member) : name);
}

DataType vector_of(Scalar scalar, uint32_t count) {
  const DataType one{.scalar = scalar};
  return count == 1 ? one : DataType{Kind::Vector, scalar, count, scalar.bytes, {one}};
}

bool has_runtime_array(const DataType& block) {
  return std::ranges::count(block.parts, 0, &DataType::count) != 0;
}

uint64_t fixed_size(const DataType& type) {
  if (type.kind == Kind::Scalar) return type.scalar.bytes;
  if (type.kind != Kind::Struct) {
    return type.count == 0 ? 0 : uint64_t{type.count - 1} * type.stride + fixed_size(type.parts[0]);
  }
  uint64_t size = 0;
  for (const DataType& member : type.parts)
    size = std::max(size, member.offset + fixed_size(member));
  return size;
}

uint64_t size_with(const DataType& block, uint64_t elements) {
  for (const DataType& member : block.parts) {
    if (member.count == 0) return member.offset + elements * member.stride;
  }
  return fixed_size(block);
}

void for_each_field(const DataType& block, uint64_t bytes,
                    const std::function<void(Field)>& visit) {
  walk(block, 0, bytes, visit);
}

std::vector<Component> components_of(const Field& field) {
  const bool matrix = field.type.kind == Kind::Matrix;
  const DataType& vector = matrix ? field.type.parts[0] : field.type;
  std::vector<Component> components;
  for (uint32_t column = 0; column < (matrix ? field.type.count : 1); ++column) {
    for (uint32_t row = 0; row < vector.count; ++row) {
      components.push_back(
          {field.offset + uint64_t{column} * field.type.stride + uint64_t{row} * vector.stride,
           column, row});
    }
  }
  return components;
}

std::optional<ScalarPlace> scalar_at(const DataType& block, uint64_t byte) {
  return find_scalar(block, 0, block.name, byte);
}

std::string name_of(const DataType& type) {
  std::string scalar = name_of(type.scalar);
  const std::string_view prefix = scalar == "f32"   ? ""
                                  : scalar == "f64" ? "D"
                                  : scalar == "i32" ? "I"
                                                    : "U";
  const bool has_glam_name = type.scalar.bytes == 4 || scalar == "f64";
  switch (type.kind) {
    case Kind::Scalar: return scalar;
    case Kind::Vector:
      return has_glam_name ? fmt::format("{}Vec{}", prefix, type.count)
                           : fmt::format("{}x{}", scalar, type.count);
    case Kind::Matrix:
      if (type.count == type.parts[0].count) return fmt::format("{}Mat{}", prefix, type.count);
      return fmt::format("{}Mat{}x{}", prefix, type.count, type.parts[0].count);
    case Kind::Array:
      if (type.count == 0) return fmt::format("[{}]", name_of(type.parts[0]));
      return fmt::format("[{}; {}]", name_of(type.parts[0]), type.count);
    case Kind::Struct: break;
  }
  return "struct";
}

uint64_t load_bits(std::span<const uint32_t> words, uint64_t offset, uint32_t bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, std::as_bytes(words).subspan(offset, bytes).data(), bytes);
  return bits;
}

void store_bits(std::span<uint32_t> words, uint64_t offset, uint32_t bytes, uint64_t bits) {
  std::memcpy(std::as_writable_bytes(words).subspan(offset, bytes).data(), &bits, bytes);
}

double float_value(Scalar scalar, uint64_t bits) {
  if (scalar.bytes == 8) return std::bit_cast<double>(bits);
  if (scalar.bytes == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return float_from_bits(small_float(scalar), bits);
}

uint64_t float_bits(Scalar scalar, double value) {
  if (scalar.bytes == 8) return std::bit_cast<uint64_t>(value);
  if (scalar.bytes == 4) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return float_to_bits(small_float(scalar), round_to(small_float(scalar), value));
}

int64_t signed_value(Scalar scalar, uint64_t bits) {
  const uint32_t unused = 64 - 8 * scalar.bytes;
  return static_cast<int64_t>(bits << unused) >> unused;
}

std::string value_text(Scalar scalar, uint64_t bits) {
  switch (scalar.number) {
    case Number::Bool: return bits != 0 ? "true" : "false";
    case Number::Uint: return std::to_string(bits);
    case Number::Int: return std::to_string(signed_value(scalar, bits));
    case Number::Float: break;
  }
  const double value = float_value(scalar, bits);
  std::string text =
      scalar.bytes == 8 ? fmt::to_string(value) : fmt::to_string(static_cast<float>(value));
  if (text == "-nan") return "nan";
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace gpuc::run
