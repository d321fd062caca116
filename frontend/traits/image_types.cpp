#include "frontend/traits/image_types.h"

#include <fmt/format.h>

#include "frontend/base/error.h"

namespace gpuc::sema {

TypeId image_type(TypeId image, std::string_view name, Types& types) {
  const ImageInfo info = types.image_info(image);
  const bool is_cube = info.dim == ImageDim::Cube;
  const bool is_line = info.dim == ImageDim::D1 || info.dim == ImageDim::Buffer;
  const uint32_t axes = is_line ? 1 : info.dim == ImageDim::D3 || is_cube ? 3 : 2;
  const uint32_t layer = info.arrayed ? 1 : 0;
  const struct {
    std::string_view name;
    TypeId scalar;
    uint32_t count;
  } members[] = {
      {"Component", info.scalar, 1},
      {"Texel", info.scalar, info.components},
      {"Sample", info.scalar, 4},
      {"Coord", ty::kF32, axes + layer},
      {"ProjectedCoord", ty::kF32, axes + 1},
      {"Gradient", ty::kF32, axes},
      {"Offset", ty::kI32, axes},
      {"Size", ty::kU32, (is_cube ? 2 : axes) + layer},
  };
  for (const auto& member : members) {
    if (member.name != name) continue;
    return member.count == 1 ? member.scalar : types.vector(member.scalar, member.count);
  }
  throw InternalError(fmt::format("an image has no associated type `{}`", name));
}

}  // namespace gpuc::sema
