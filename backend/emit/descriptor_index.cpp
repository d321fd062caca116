#include "backend/emit/descriptor_index.h"

#include <vector>

#include "middle/mir/graph.h"

namespace gpuc::backend {
namespace {

/// The search gives up after this many values, which keeps it linear.
constexpr size_t kMostIndexSources = 64;

bool is_set_by_host(const mir::Module& module, const mir::Place& root) {
  if (root.kind != mir::Place::Kind::Global) return root.kind == mir::Place::Kind::Constant;
  const Storage storage = module.globals[GlobalId(root.index)].storage;
  return storage == Storage::PushConstant || storage == Storage::Uniform ||
         storage == Storage::SpecConstant;
}

/// Whether invocations that have the same operands get the same result.
bool is_same_for_all(const mir::Module& module, const mir::Function& function, mir::ValueId id) {
  const mir::Inst& inst = function.insts[id];
  switch (inst.op) {
    case mir::Op::Load:
      return is_set_by_host(module,
                            function.places[function.root_of(function.operands_of(id)[0].place())]);
    case mir::Op::Intrinsic: return info(inst.intrinsic).effect == Effect::Pure;
    case mir::Op::Length:
    case mir::Op::Unary:
    case mir::Op::Binary:
    case mir::Op::Cast:
    case mir::Op::Select:
    case mir::Op::Construct:
    case mir::Op::Repeat:
    case mir::Op::Extract:
    case mir::Op::Insert:
    case mir::Op::Swizzle: return true;
    case mir::Op::Parameter:
    case mir::Op::Undefined:
    case mir::Op::Store:
    case mir::Op::Call:
    case mir::Op::Phi: break;
  }
  return false;
}

struct IndexingNeeds {
  Need same_for_all;
  Need varying;
};

IndexingNeeds indexing_needs(const Types& types, const Global& array) {
  using enum Need;
  if (array.storage == Storage::Uniform) return {UniformBufferDynamic, UniformBufferIndexing};
  if (array.storage != Storage::Opaque) return {StorageBufferDynamic, StorageBufferIndexing};
  const TypeId type = descriptor_type(types, array);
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

bool is_chosen_by_host(const mir::Module& module, const mir::Function& function,
                       mir::Operand value) {
  std::vector<mir::ValueId> sources;
  const auto add = [&](mir::ValueId source) { sources.push_back(source); };
  mir::for_each_value(function, value, add);
  for (size_t next = 0; next < sources.size(); ++next) {
    const mir::ValueId source = sources[next];
    if (sources.size() > kMostIndexSources || !is_same_for_all(module, function, source)) {
      return false;
    }
    for (const mir::Operand operand : function.operands_of(source)) {
      mir::for_each_value(function, operand, add);
    }
  }
  return true;
}

void add_indexing_needs(Emitter& emitter, GlobalId array, bool may_vary) {
  const IndexingNeeds needs = indexing_needs(emitter.cx.types, emitter.module.globals[array]);
  emitter.needs.add(may_vary ? needs.varying : needs.same_for_all);
  if (may_vary) emitter.needs.add(Need::NonUniform);
}

}  // namespace gpuc::backend
