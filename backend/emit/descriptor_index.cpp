#include "backend/emit/descriptor_index.h"

namespace gpuc::backend {
namespace {

struct IndexingNeeds {
  Need same_for_all;
  Need varying;
};

IndexingNeeds indexing_needs(const Types& types, const Global& array) {
  using enum Need;
  if (array.storage == Storage::Uniform) return {UniformBufferDynamic, UniformBufferIndexing};
  if (array.storage != Storage::Opaque) return {StorageBufferDynamic, StorageBufferIndexing};
  const TypeId type = without_idle_sampler(types, descriptor_type(types, array));
  if (types.kind(type) != TypeKind::Image) return {SampledImageDynamic, SampledImageIndexing};
  const ImageInfo& image = types.image_info(type);
  if (image.dim == ImageDim::Subpass) return {InputAttachmentDynamic, InputAttachmentIndexing};
  if (image.dim != ImageDim::Buffer) {
    if (is_sampled(image)) return {SampledImageDynamic, SampledImageIndexing};
    return {StorageImageDynamic, StorageImageIndexing};
  }
  if (is_sampled(image)) return {UniformTexelBufferDynamic, UniformTexelBufferIndexing};
  return {StorageTexelBufferDynamic, StorageTexelBufferIndexing};
}

}  // namespace

void add_indexing_needs(Emitter& emitter, GlobalId array, bool may_vary) {
  const Types& types = emitter.cx.types;
  const Global& global = emitter.module.globals[array];
  // No feature governs how acceleration structures are indexed.
  if (types.kind(descriptor_type(types, global)) == TypeKind::AccelerationStructure) {
    if (may_vary) emitter.needs.add(Need::NonUniform);
    return;
  }
  const IndexingNeeds needs = indexing_needs(types, global);
  // Vulkan asks for the first of any index that is no constant, and the second does not imply it.
  emitter.needs.add(needs.same_for_all);
  if (!may_vary) return;
  emitter.needs.add(needs.varying);
  emitter.needs.add(Need::NonUniform);
}

}  // namespace gpuc::backend
