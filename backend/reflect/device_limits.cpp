#include "backend/reflect/device_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/emit/images.h"

namespace gpuc::backend {
namespace {

/// Workgroup memory has no layout. Vulkan promises that it takes no more than it would in std430.
class SharedMemory {
 public:
  explicit SharedMemory(const Types& types) : types_(types) {}

  void add(TypeId variable) { append(all_, variable); }
  uint64_t bytes() const { return all_.size; }

 private:
  struct Room {
    uint64_t size = 0;
    uint64_t align = 1;
  };
  /// A size stops growing here, where no product with a length can overflow.
  static constexpr uint64_t kMostBytes = uint64_t{1} << 31;

  void append(Room& whole, TypeId type) {
    const Room part = room_for(type);
    whole.size = std::min(round_up(whole.size, part.align) + part.size, kMostBytes);
    whole.align = std::max(whole.align, part.align);
  }

  Room room_for(TypeId id) {
    if (const auto found = known_.find(id); found != known_.end()) return found->second;
    const Type type = types_[id];
    Room room;
    if (is_struct(type.kind)) {
      for (uint32_t i = 0; i < types_.member_count(id); ++i) append(room, types_.member(id, i));
      room.size = round_up(room.size, room.align);
    } else if (type.kind == TypeKind::Array || type.kind == TypeKind::Matrix) {
      room = room_for(type.element);
      room.size =
          std::min(round_up(room.size, room.align) * default_length(types_, id), kMostBytes);
    } else {
      const uint64_t scalar = Types::bits(types_.scalar_of(id)) / 8;
      const uint32_t count = std::max(types_.member_count(id), 1U);
      room = {scalar * count, scalar * (count == 3 ? 4 : count)};
    }
    return known_[id] = room;
  }

  const Types& types_;
  std::map<TypeId, Room> known_;
  Room all_;
};

class EntryLimits {
 public:
  EntryLimits(const Types& types, Needs& needs) : types_(types), needs_(needs), shared_(types) {}

  void add(const Global& global) {
    switch (global.storage) {
      case Storage::Input: return add_varying(global, inputs_);
      case Storage::Output: return add_varying(global, outputs_);
      case Storage::Workgroup: return shared_.add(global.type);
      case Storage::PushConstant: {
        Layouts layouts(types_);
        const LayoutId layout = layouts.of_buffer(global);
        // A range of push constants is whole words.
        return need("maxPushConstantsSize", round_up(layouts[layout].size, 4));
      }
      case Storage::StorageBuffer:
      case Storage::Uniform:
      case Storage::Opaque: return add_descriptor(global);
      case Storage::TaskPayload: payload_ = size_without_layout(types_, global.type); return;
      case Storage::HitAttribute:
        return need("maxRayHitAttributeSize", size_without_layout(types_, global.type));
      case Storage::ShaderRecord:
      case Storage::RayPayload:
      case Storage::IncomingRayPayload:
      case Storage::CallableData:
      case Storage::IncomingCallableData:
      case Storage::Address:
      case Storage::SpecConstant: return;
    }
  }

  void finish(const EntryPoint& entry) {
    switch (entry.stage) {
      case Stage::Compute: need_workgroup("Compute", entry); break;
      case Stage::Vertex:
        need("maxVertexInputAttributes", inputs_.locations);
        need("maxVertexOutputComponents", outputs_.components());
        break;
      case Stage::Fragment:
        need("maxFragmentInputComponents", inputs_.components());
        need("maxFragmentOutputAttachments", outputs_.locations);
        need("maxFragmentCombinedOutputResources", outputs_.used_locations + storage_resources_);
        break;
      case Stage::Geometry:
        need("maxGeometryShaderInvocations", entry.invocations);
        need("maxGeometryInputComponents", inputs_.components());
        need("maxGeometryOutputComponents", outputs_.components());
        need("maxGeometryOutputVertices", entry.output_vertices);
        need("maxGeometryTotalOutputComponents", outputs_.used_components * entry.output_vertices);
        break;
      case Stage::TessellationControl:
        need("maxTessellationPatchSize", entry.output_vertices);
        need("maxTessellationControlPerVertexInputComponents", inputs_.components());
        need("maxTessellationControlPerVertexOutputComponents", outputs_.components());
        need("maxTessellationControlPerPatchOutputComponents", outputs_.patch_components);
        need("maxTessellationControlTotalOutputComponents",
             outputs_.used_components * entry.output_vertices + outputs_.patch_components);
        break;
      case Stage::TessellationEvaluation:
        need("maxTessellationPatchSize", entry.output_vertices);
        need("maxTessellationEvaluationInputComponents", inputs_.components());
        need("maxTessellationEvaluationOutputComponents", outputs_.components());
        break;
      case Stage::Task:
        need_workgroup("Task", entry);
        need("maxTaskPayloadSize", payload_);
        need("maxTaskPayloadAndSharedMemorySize", payload_ + shared_.bytes());
        break;
      case Stage::Mesh:
        need_workgroup("Mesh", entry);
        need("maxMeshPayloadAndSharedMemorySize", payload_ + shared_.bytes());
        need("maxMeshOutputComponents", 4 * outputs_.locations);
        need("maxMeshOutputVertices", entry.output_vertices);
        need("maxMeshOutputPrimitives", entry.output_primitives);
        break;
      case Stage::RayGeneration:
      case Stage::Intersection:
      case Stage::AnyHit:
      case Stage::ClosestHit:
      case Stage::Miss:
      case Stage::Callable: break;
    }
    need("maxCombinedClipAndCullDistances", std::max(inputs_.distances, outputs_.distances));
  }

 private:
  struct Varyings {
    /// One past the highest.
    uint64_t locations = 0;
    uint64_t used_locations = 0;
    uint64_t builtin_components = 0;
    /// The components that one vertex fills, and those that a patch has apart from its vertices.
    uint64_t used_components = 0;
    uint64_t patch_components = 0;
    uint64_t distances = 0;

    uint64_t components() const { return 4 * locations + builtin_components; }
  };

  void need(const std::string& limit, uint64_t value) {
    needs_.add_limit(limit, static_cast<int64_t>(value));
  }

  void need_workgroup(std::string_view stage, const EntryPoint& entry) {
    for (size_t axis = 0; axis < entry.threads.size(); ++axis) {
      need(fmt::format("max{}WorkGroupSize[{}]", stage, axis), entry.threads[axis]);
    }
    need(fmt::format("max{}WorkGroupInvocations", stage),
         uint64_t{entry.threads[0]} * entry.threads[1] * entry.threads[2]);
    need(fmt::format("max{}SharedMemorySize", stage), shared_.bytes());
  }

  void add_varying(const Global& global, Varyings& side) {
    const TypeId own = global.is_arrayed ? types_[global.type].element : global.type;
    const uint64_t components = size_without_layout(types_, own) / 4;
    (global.patch ? side.patch_components : side.used_components) += components;
    if (global.patch) return;
    side.locations = std::max<uint64_t>(side.locations, global.location + global.location_count);
    if (global.component == 0 && global.blend_index == 0)
      side.used_locations += global.location_count;
    const uint32_t count = std::max(types_.member_count(own), 1U);
    if (global.builtin == BuiltIn::sample_mask) need("maxSampleMaskWords", count);
    if (global.builtin == BuiltIn::clip_distance || global.builtin == BuiltIn::cull_distance) {
      need(global.builtin == BuiltIn::clip_distance ? "maxClipDistances" : "maxCullDistances",
           count);
      side.distances += count;
      side.builtin_components += count;
    } else if (global.builtin == BuiltIn::position || global.builtin == BuiltIn::point_size) {
      side.builtin_components += count;
    }
  }

  void add_descriptor(const Global& global) {
    need("maxBoundDescriptorSets", uint64_t{global.descriptor_set} + 1);
    const TypeId one = descriptor_type(types_, global);
    const uint64_t count = one == global.type ? 1 : std::max(types_[global.type].count, 1U);
    if (global.storage == Storage::StorageBuffer || is_storage_image(types_, one)) {
      storage_resources_ += count;
    }
    if (types_.kind(one) == TypeKind::Image && types_.image_info(one).dim == ImageDim::Subpass) {
      need("maxPerStageDescriptorInputAttachments", global.input_attachment_index + count);
    }
  }

  const Types& types_;
  Needs& needs_;
  SharedMemory shared_;
  Varyings inputs_;
  Varyings outputs_;
  uint64_t payload_ = 0;
  uint64_t storage_resources_ = 0;
};

}  // namespace

uint64_t size_without_layout(const Types& types, TypeId type) {
  SharedMemory memory(types);
  memory.add(type);
  return memory.bytes();
}

Needs with_interface_limits(Needs needs, const mir::Module& module, const Types& types) {
  for (const EntryPoint& entry : module.entry_points) {
    EntryLimits limits(types, needs);
    for (const GlobalId id : entry.globals) limits.add(module.globals[id]);
    limits.finish(entry);
  }
  return needs;
}

}  // namespace gpuc::backend
