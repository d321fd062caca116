#include "frontend/check/associated_types.h"

#include <algorithm>

namespace gpuc::sema {
namespace {

constexpr std::string_view kNames[] = {"Scalar",         "Mask",     "Signed",    "Unsigned",
                                       "Float",          "Vector2",  "Vector3",   "Vector4",
                                       "Column",         "Texel",    "Sample",    "Coord",
                                       "ProjectedCoord", "Gradient", "Offset",    "SignedCoord",
                                       "UnsignedCoord",  "Size",     "SignedSize"};

TypeId scalar_or_vector(TypeId scalar, uint32_t count, Types& types) {
  return count == 1 ? scalar : types.vector(scalar, count);
}

/// The scalar of the same width that is a `bool`, signed, unsigned or a float.
TypeId counterpart(TypeId scalar, Associated name) {
  const bool is_wide = Types::bits(scalar) == 64;
  const bool is_size = scalar == ty::kUsize || scalar == ty::kIsize;
  if (name == Associated::Mask) return ty::kBool;
  if (name == Associated::Float) return is_wide ? ty::kF64 : ty::kF32;
  if (name == Associated::Signed) return is_wide ? ty::kI64 : is_size ? ty::kIsize : ty::kI32;
  return is_wide ? ty::kU64 : is_size ? ty::kUsize : ty::kU32;
}

TypeId of_image(const ImageInfo& image, Associated name, Types& types) {
  const bool is_cube = image.dim == ImageDim::Cube;
  const bool is_line = image.dim == ImageDim::D1 || image.dim == ImageDim::Buffer;
  const uint32_t axes = is_line ? 1 : image.dim == ImageDim::D3 || is_cube ? 3 : 2;
  const uint32_t layer = image.arrayed ? 1 : 0;
  // A cube's texel is named by two axes and a face, into which the layer is folded.
  const uint32_t texel_axes = is_cube ? 3 : axes + layer;
  const uint32_t size_axes = (is_cube ? 2 : axes) + layer;
  switch (name) {
    case Associated::Scalar: return image.scalar;
    case Associated::Texel: return scalar_or_vector(image.scalar, image.components, types);
    case Associated::Sample: return types.vector(image.scalar, 4);
    case Associated::Coord: return scalar_or_vector(ty::kF32, axes + layer, types);
    case Associated::ProjectedCoord: return types.vector(ty::kF32, axes + 1);
    case Associated::Gradient: return scalar_or_vector(ty::kF32, axes, types);
    case Associated::Offset: return scalar_or_vector(ty::kI32, axes, types);
    case Associated::SignedCoord: return scalar_or_vector(ty::kI32, texel_axes, types);
    case Associated::UnsignedCoord: return scalar_or_vector(ty::kU32, texel_axes, types);
    case Associated::Size: return scalar_or_vector(ty::kU32, size_axes, types);
    case Associated::SignedSize: return scalar_or_vector(ty::kI32, size_axes, types);
    case Associated::Mask:
    case Associated::Signed:
    case Associated::Unsigned:
    case Associated::Float:
    case Associated::Vector2:
    case Associated::Vector3:
    case Associated::Vector4:
    case Associated::Column: break;
  }
  return {};
}

}  // namespace

std::optional<Associated> find_associated(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<Associated>(found - kNames);
}

std::string_view name_of(Associated name) { return kNames[static_cast<size_t>(name)]; }

TypeId associated_type(TypeId base, Associated name, Types& types) {
  const Type type = types[base];
  if (type.kind == TypeKind::Error) return base;
  if (type.kind == TypeKind::SampledImage) return associated_type(type.element, name, types);
  if (type.kind == TypeKind::Image) return of_image(types.image_info(base), name, types);
  const TypeId scalar = types.scalar_of(base);
  if (!Types::is_scalar(scalar) || name > Associated::Column) return {};
  if (name == Associated::Scalar) return scalar;
  if (base == ty::kVec3A && (name == Associated::Vector3 || name == Associated::Float)) return base;
  if (name == Associated::Vector2) return types.vector(scalar, 2);
  if (name == Associated::Vector3) return types.vector(scalar, 3);
  if (name == Associated::Vector4) return types.vector(scalar, 4);
  if (type.kind == TypeKind::Matrix) return name == Associated::Column ? type.element : TypeId();
  if (name == Associated::Column) return {};
  const uint32_t count = type.kind == TypeKind::Vector ? type.count : 1;
  return scalar_or_vector(counterpart(scalar, name), count, types);
}

}  // namespace gpuc::sema
