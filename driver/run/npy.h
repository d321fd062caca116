// NumPy's `.npy` files: a header that gives a type and a shape, and then the items' bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/spirv/interface/interface.h"

namespace gpuc::run {

struct ArrayType {
  /// A scalar, or a struct for a structured array.
  DataType item;
  uint64_t item_bytes = 0;
  /// It is empty for a lone item.
  std::vector<uint64_t> shape;

  static ArrayType plain(Scalar scalar, std::vector<uint64_t> shape) {
    return {{.scalar = scalar}, scalar.bytes, std::move(shape)};
  }
  bool is_plain() const { return item.kind == DataType::Kind::Scalar; }
};

struct NumpyArray {
  ArrayType type;
  /// The items are little-endian and in C's order, however the file had them.
  std::string bytes;
};

bool is_npy(std::string_view contents);
/// Throws a `Failure` that begins with `path` if the file is damaged or holds no numbers.
NumpyArray parse_npy(const std::string& path, std::string contents);
std::string encode_npy(const ArrayType& type, std::string_view bytes);

/// NumPy's name for the type: "float32".
std::string numpy_name(Scalar scalar);

/// The one scalar that the whole type is made of, if there is one.
std::optional<Scalar> sole_scalar(const DataType& type);

/// The array that holds all these bytes of a block, padding included. It is plain if the block has
/// one kind of scalar, and otherwise structured.
ArrayType array_type_of(const DataType& block, uint64_t bytes);

}  // namespace gpuc::run
