// The bytes of a block, seen through the type that the shader gives them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "backend/spirv/interface/interface.h"

namespace gpuc::run {

/// A scalar if `count` is 1.
DataType vector_of(Scalar scalar, uint32_t count);
/// What a job holds for an input or an output of a stage, which is a whole word for a narrow
/// number.
inline Scalar in_location(Scalar scalar) {
  return scalar.bytes < 4 ? Scalar{scalar.number} : scalar;
}

bool has_runtime_array(const DataType& block);

/// Where the last member ends, counting an array whose length is set at run time as empty.
uint64_t fixed_size(const DataType& type);

/// The bytes that hold this many elements of the block's run-time array, if it has one.
uint64_t size_with(const DataType& block, uint64_t elements);

/// "owner.member".
std::string member_path(const std::string& owner, const DataType& block, size_t member);

/// A scalar, vector or matrix within a block.
struct Field {
  const DataType& type;
  uint64_t offset;
};

/// Visits the fields that lie wholly within `bytes`, in the order of their declaration.
void for_each_field(const DataType& block, uint64_t bytes, const std::function<void(Field)>& visit);

/// One number of a field.
struct Component {
  uint64_t offset;
  uint32_t column;
  uint32_t row;
};

/// Column by column.
std::vector<Component> components_of(const Field& field);

struct ScalarPlace {
  /// "lights[2].colour.x".
  std::string path;
  Scalar scalar;
  uint64_t offset;
};

/// The scalar that holds this byte. Nothing for a gap.
std::optional<ScalarPlace> scalar_at(const DataType& block, uint64_t byte);

/// As `.gpu` would spell it: "Vec3", "[u32; 4]".
std::string name_of(const DataType& type);

uint64_t load_bits(std::span<const uint32_t> words, uint64_t offset, uint32_t bytes);
void store_bits(std::span<uint32_t> words, uint64_t offset, uint32_t bytes, uint64_t bits);

double float_value(Scalar scalar, uint64_t bits);
uint64_t float_bits(Scalar scalar, double value);
int64_t signed_value(Scalar scalar, uint64_t bits);

/// The shortest text that gives these bits back. A float always has a point, or is "inf" or "nan".
std::string value_text(Scalar scalar, uint64_t bits);

}  // namespace gpuc::run
