// The types that the standard library derives from its generic parameters, such as `V::Scalar`.
#pragma once

#include <optional>
#include <string_view>

#include "frontend/types/type.h"

namespace gpuc::sema {

enum class Associated : uint8_t {
  Scalar,  ///< of a vector, matrix or image, or the scalar itself
  // Of the same shape and width.
  Mask,
  Signed,
  Unsigned,
  Float,
  // Of the same scalar.
  Vector2,
  Vector3,
  Vector4,
  Column,  ///< of a matrix
  // Of an image.
  Texel,           ///< with as many components as its format
  Sample,          ///< always with four
  Coord,           ///< floats, with the layer
  ProjectedCoord,  ///< floats, with the divisor
  Gradient,        ///< floats, without the layer
  Offset,          ///< signed, without the layer
  SignedCoord,     ///< of a texel, with the layer
  UnsignedCoord,
  Size,
  SignedSize,
};

std::optional<Associated> find_associated(std::string_view name);
std::string_view name_of(Associated name);

/// None if the type has no such thing.
TypeId associated_type(TypeId base, Associated name, Types& types);

}  // namespace gpuc::sema
