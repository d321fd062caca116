#include "frontend/interface/aliases.h"

#include <algorithm>

namespace gpuc {
namespace {

/// The type of one descriptor, in an array of them or alone.
TypeId one_descriptor(const Types& types, TypeId type) {
  const TypeKind kind = types.kind(type);
  return kind == TypeKind::Array || kind == TypeKind::RuntimeArray ? types[type].element : type;
}

/// What decides the Vulkan descriptor type of an image or a sampler.
std::tuple<TypeKind, bool, bool, bool> descriptor_class(const Types& types, const Global& global) {
  const TypeId type = one_descriptor(types, global.type);
  const TypeKind kind = types.kind(type);
  const TypeId image = kind == TypeKind::SampledImage ? types[type].element : type;
  if (types.kind(image) != TypeKind::Image) return {kind, false, false, false};
  const ImageInfo& info = types.image_info(image);
  return {kind, info.sampled == Known::No, info.dim == ImageDim::Buffer,
          info.dim == ImageDim::Subpass};
}

bool may_be_written(const Types& types, const Global& global) {
  return global.storage == Storage::Opaque ? get<1>(descriptor_class(types, global))
                                           : global.writable;
}

}  // namespace

bool take_one_descriptor(const Types& types, const Global& a, const Global& b) {
  return a.storage == b.storage &&
         (a.storage != Storage::Opaque || descriptor_class(types, a) == descriptor_class(types, b));
}

void note_writable_aliases(const Types& types, std::span<EntryParameter> parameters) {
  const bool any_writes = std::ranges::any_of(parameters, [&](const EntryParameter& each) {
    return each.global.aliased && may_be_written(types, each.global);
  });
  for (EntryParameter& each : parameters) {
    each.global.has_writable_alias = each.global.aliased && any_writes;
  }
}

}  // namespace gpuc
