#include "backend/device/vulkan/needs.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "backend/device/vulkan/matrix_needs.h"
#include "backend/spirv/interface/usage.h"
#include "backend/spirv/read/newer.h"
#include "backend/spirv/tools/spirv_tools.h"

namespace gpuc::vulkan {
namespace {

using spirv::Instruction;

bool is_subgroup_operation(spv::Op op) {
  return (op >= spv::OpGroupNonUniformElect && op <= spv::OpGroupNonUniformQuadSwap) ||
         op == spv::OpGroupNonUniformRotateKHR;
}

bool is_atomic(spv::Op op) {
  return (op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT ||
         op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
}

uint64_t round_up(uint64_t size, uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/// Vulkan measures workgroup memory by the standard layout of a storage buffer.
class WorkgroupSizes {
 public:
  WorkgroupSizes(const spirv::Module& module, const run::Interface& entry) {
    for (const Instruction& in : module.instructions) {
      if (in.opcode == spv::OpFunction) break;
      if (in.result != 0) measure(module, entry, in);
    }
  }

  /// The bytes in use once a variable of this type follows `bytes` others.
  uint64_t after(uint64_t bytes, uint32_t type) {
    return std::min(round_up(bytes, rooms_[type].alignment) + rooms_[type].size, kHuge);
  }

 private:
  /// Sizes stop here, so that a product with a length cannot overflow.
  static constexpr uint64_t kHuge = uint64_t{1} << 31;

  /// The default is that of a pointer.
  struct Room {
    uint64_t size = 8;
    uint64_t alignment = 8;
  };

  Room repeated(uint32_t element, uint64_t count, std::optional<uint32_t> stride = {}) {
    const Room& each = rooms_[element];
    const uint64_t step = stride ? *stride : round_up(each.size, each.alignment);
    return {std::min(step * count, kHuge), each.alignment};
  }

  void measure(const spirv::Module& module, const run::Interface& entry, const Instruction& in) {
    Room room = {0, 1};
    switch (in.opcode) {
      case spv::OpTypeBool: room = {4, 4}; break;
      case spv::OpTypeInt:
      case spv::OpTypeFloat: room = {in.operand(0) / 8, in.operand(0) / 8}; break;
      case spv::OpTypeVector:
        room = repeated(in.operand(0), in.operand(1));
        room.alignment = std::bit_ceil(room.size);
        break;
      case spv::OpTypeMatrix: room = repeated(in.operand(0), in.operand(1)); break;
      case spv::OpTypeArray:
        room = repeated(in.operand(0), entry.array_lengths.at(in.result),
                        module.decoration(in.result, spv::DecorationArrayStride));
        break;
      case spv::OpTypeStruct:
        for (uint32_t at = 0; at < in.operands.size(); ++at) {
          const auto offset = module.member_decoration(in.result, at, spv::DecorationOffset);
          room.size = std::max(room.size, after(offset ? *offset : room.size, in.operand(at)));
          room.alignment = std::max(room.alignment, rooms_[in.operand(at)].alignment);
        }
        room.size = round_up(room.size, room.alignment);
        break;
      default: return;
    }
    rooms_[in.result] = room;
  }

  std::map<uint32_t, Room> rooms_;
};

#define GPUC_FEATURE(group, feature) cx_.require(cx_.group.feature, "the feature " #feature)

class Needs {
 public:
  Needs(const Context& context, const spirv::Module& module, const run::Interface& entry)
      : cx_(context),
        module_(module),
        entry_(entry),
        usage_(module, {.function = entry.function}) {}

  void check() const {
    cx_.require(module_.version() < 0x10600 || cx_.version >= VK_API_VERSION_1_3,
                "Vulkan 1.3, which SPIR-V 1.6 needs");
    for (const std::string_view extension : module_.extensions) cx_.require_extension(extension);
    for (const spv::Capability capability : module_.capabilities) check_capability(capability);
    for (const Instruction& in : module_.instructions) check_instruction(in);
    check_matrices(cx_, module_, entry_);
    check_layouts();
    check_subgroup_stage();
    if (entry_.stage == run::Stage::Compute) return check_workgroup();
    check_stores();
    check_varyings();
  }

 private:
  void require_feature(std::string_view feature) const {
    cx_.require(cx_.has(feature), fmt::format("the feature {}", feature));
  }

  void require_operations(vk::SubgroupFeatureFlagBits kind) const {
    cx_.require(static_cast<bool>(cx_.properties11.subgroupSupportedOperations & kind),
                fmt::format("{} among its subgroupSupportedOperations", vk::to_string(kind)));
  }

  void check_capability(spv::Capability capability) const {
    using enum vk::SubgroupFeatureFlagBits;
    if (capability == spirv::kCapabilityBFloat16Dot) require_feature("shaderBFloat16DotProduct");
    if (capability == spirv::kCapabilityBFloat16Matrix)
      require_feature("shaderBFloat16CooperativeMatrix");
    if (capability == spirv::kCapabilityFloat8Matrix)
      require_feature("shaderFloat8CooperativeMatrix");
#define GPUC_NEEDS(name, group, feature) \
  case spv::Capability##name: return GPUC_FEATURE(group, feature)
    switch (capability) {
      GPUC_NEEDS(Float64, features, shaderFloat64);
      GPUC_NEEDS(Int64, features, shaderInt64);
      GPUC_NEEDS(Int16, features, shaderInt16);
      GPUC_NEEDS(Geometry, features, geometryShader);
      GPUC_NEEDS(Tessellation, features, tessellationShader);
      GPUC_NEEDS(MultiViewport, features, multiViewport);
      GPUC_NEEDS(ClipDistance, features, shaderClipDistance);
      GPUC_NEEDS(CullDistance, features, shaderCullDistance);
      GPUC_NEEDS(SampleRateShading, features, sampleRateShading);
      GPUC_NEEDS(InterpolationFunction, features, sampleRateShading);
      GPUC_NEEDS(ImageGatherExtended, features, shaderImageGatherExtended);
      GPUC_NEEDS(ImageCubeArray, features, imageCubeArray);
      GPUC_NEEDS(SampledCubeArray, features, imageCubeArray);
      GPUC_NEEDS(MinLod, features, shaderResourceMinLod);
      GPUC_NEEDS(SparseResidency, features, shaderResourceResidency);
      GPUC_NEEDS(StorageImageMultisample, features, shaderStorageImageMultisample);
      GPUC_NEEDS(ImageMSArray, features, shaderStorageImageMultisample);
      GPUC_NEEDS(StorageImageExtendedFormats, features, shaderStorageImageExtendedFormats);
      GPUC_NEEDS(UniformBufferArrayDynamicIndexing, features,
                 shaderUniformBufferArrayDynamicIndexing);
      GPUC_NEEDS(StorageBufferArrayDynamicIndexing, features,
                 shaderStorageBufferArrayDynamicIndexing);
      GPUC_NEEDS(SampledImageArrayDynamicIndexing, features,
                 shaderSampledImageArrayDynamicIndexing);
      GPUC_NEEDS(StorageImageArrayDynamicIndexing, features,
                 shaderStorageImageArrayDynamicIndexing);
      GPUC_NEEDS(StorageBuffer16BitAccess, features11, storageBuffer16BitAccess);
      GPUC_NEEDS(UniformAndStorageBuffer16BitAccess, features11,
                 uniformAndStorageBuffer16BitAccess);
      GPUC_NEEDS(StoragePushConstant16, features11, storagePushConstant16);
      GPUC_NEEDS(StorageInputOutput16, features11, storageInputOutput16);
      GPUC_NEEDS(MultiView, features11, multiview);
      GPUC_NEEDS(DrawParameters, features11, shaderDrawParameters);
      GPUC_NEEDS(VariablePointers, features11, variablePointers);
      GPUC_NEEDS(VariablePointersStorageBuffer, features11, variablePointersStorageBuffer);
      GPUC_NEEDS(Float16, features12, shaderFloat16);
      GPUC_NEEDS(Int8, features12, shaderInt8);
      GPUC_NEEDS(StorageBuffer8BitAccess, features12, storageBuffer8BitAccess);
      GPUC_NEEDS(UniformAndStorageBuffer8BitAccess, features12, uniformAndStorageBuffer8BitAccess);
      GPUC_NEEDS(StoragePushConstant8, features12, storagePushConstant8);
      GPUC_NEEDS(Int64Atomics, features12, shaderBufferInt64Atomics);
      GPUC_NEEDS(VulkanMemoryModel, features12, vulkanMemoryModel);
      GPUC_NEEDS(VulkanMemoryModelDeviceScope, features12, vulkanMemoryModelDeviceScope);
      GPUC_NEEDS(PhysicalStorageBufferAddresses, features12, bufferDeviceAddress);
      GPUC_NEEDS(ShaderLayer, features12, shaderOutputLayer);
      GPUC_NEEDS(ShaderViewportIndex, features12, shaderOutputViewportIndex);
      GPUC_NEEDS(RuntimeDescriptorArray, features12, runtimeDescriptorArray);
#define GPUC_INDEXING(name) GPUC_NEEDS(name##Indexing, features12, shader##name##Indexing)
      GPUC_INDEXING(InputAttachmentArrayDynamic);
      GPUC_INDEXING(UniformTexelBufferArrayDynamic);
      GPUC_INDEXING(StorageTexelBufferArrayDynamic);
      GPUC_INDEXING(UniformBufferArrayNonUniform);
      GPUC_INDEXING(StorageBufferArrayNonUniform);
      GPUC_INDEXING(SampledImageArrayNonUniform);
      GPUC_INDEXING(StorageImageArrayNonUniform);
      GPUC_INDEXING(InputAttachmentArrayNonUniform);
      GPUC_INDEXING(UniformTexelBufferArrayNonUniform);
      GPUC_INDEXING(StorageTexelBufferArrayNonUniform);
#undef GPUC_INDEXING
#undef GPUC_NEEDS
      // From Vulkan 1.3, each format says for itself whether it allows these two.
      case spv::CapabilityStorageImageReadWithoutFormat:
        if (cx_.version >= VK_API_VERSION_1_3) return;
        return GPUC_FEATURE(features, shaderStorageImageReadWithoutFormat);
      case spv::CapabilityStorageImageWriteWithoutFormat:
        if (cx_.version >= VK_API_VERSION_1_3) return;
        return GPUC_FEATURE(features, shaderStorageImageWriteWithoutFormat);
      case spv::CapabilityTransformFeedback: return require_feature("transformFeedback");
      case spv::CapabilityGeometryStreams: return require_feature("geometryStreams");
      case spv::CapabilityFragmentShaderSampleInterlockEXT:
        return require_feature("fragmentShaderSampleInterlock");
      case spv::CapabilityFragmentShaderPixelInterlockEXT:
        return require_feature("fragmentShaderPixelInterlock");
      case spv::CapabilityFragmentShaderShadingRateInterlockEXT:
        return require_feature("fragmentShaderShadingRateInterlock");
      case spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR:
        return require_feature("workgroupMemoryExplicitLayout8BitAccess");
      case spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR:
        return require_feature("workgroupMemoryExplicitLayout16BitAccess");
      case spv::CapabilityGroupNonUniformVote: return require_operations(eVote);
      case spv::CapabilityGroupNonUniformArithmetic: return require_operations(eArithmetic);
      case spv::CapabilityGroupNonUniformBallot: return require_operations(eBallot);
      case spv::CapabilityGroupNonUniformShuffle: return require_operations(eShuffle);
      case spv::CapabilityGroupNonUniformShuffleRelative:
        return require_operations(eShuffleRelative);
      case spv::CapabilityGroupNonUniformClustered: return require_operations(eClustered);
      case spv::CapabilityGroupNonUniformQuad: return require_operations(eQuad);
      default: return;
    }
  }

  void check_instruction(const Instruction& in) const {
    if (is_atomic(in.opcode)) return check_atomic(in);
    if (in.opcode == spirv::kOpFma) {
      return require_feature(
          fmt::format("shaderFmaFloat{}", 8 * run::scalar_of(module_, in.type).bytes));
    }
    if (is_subgroup_operation(in.opcode)) return check_subgroup_operation(in);
    if ((in.opcode >= spv::OpImageSampleImplicitLod && in.opcode <= spv::OpImageDrefGather) ||
        (in.opcode >= spv::OpImageSparseSampleImplicitLod &&
         in.opcode <= spv::OpImageSparseDrefGather)) {
      return check_texel_offsets(in);
    }
    switch (in.opcode) {
      case spv::OpExecutionMode: return check_float_mode(in);
      case spv::OpExecutionModeId:
        if (in.operand(1) == spv::ExecutionModeLocalSizeId) require_feature("maintenance4");
        return;
      case spv::OpVariable:
        if (in.operand(0) != spv::StorageClassWorkgroup || in.operands.size() == 1) return;
        return require_feature("shaderZeroInitializeWorkgroupMemory");
      case spv::OpReadClockKHR:
        return require_feature(module_.constant(in.operand(0)) == spv::ScopeDevice
                                   ? "shaderDeviceClock"
                                   : "shaderSubgroupClock");
      default: return;
    }
  }

  /// There is a feature for each type, kind of memory and operation.
  void check_atomic(const Instruction& in) const {
    const Instruction& pointer = module_.type_of(in.operand(0));
    const Instruction& type = module_.def(pointer.operand(1));
    const bool is_shared = pointer.operand(0) == spv::StorageClassWorkgroup;
    if (type.opcode == spv::OpTypeInt && type.operand(0) == 64 && is_shared) {
      GPUC_FEATURE(features12, shaderSharedInt64Atomics);
    }
    if (type.opcode != spv::OpTypeFloat) return;
    const bool is_image = pointer.operand(0) == spv::StorageClassImage;
    const bool is_extreme = in.opcode == spv::OpAtomicFMinEXT || in.opcode == spv::OpAtomicFMaxEXT;
    const char* memory = is_shared ? "Shared" : is_image ? "Image" : "Buffer";
    const char* operation = in.opcode == spv::OpAtomicFAddEXT ? "Add" : is_extreme ? "MinMax" : "s";
    require_feature(fmt::format("shader{}Float{}Atomic{}", memory, type.operand(0), operation));
  }

  void check_subgroup_operation(const Instruction& in) const {
    const Instruction* type = &module_.def(in.type);
    if (in.opcode == spv::OpGroupNonUniformAllEqual) type = &module_.type_of(in.operand(1));
    if (type->opcode == spv::OpTypeVector) type = &module_.def(type->operand(0));
    if ((type->opcode == spv::OpTypeInt && type->operand(0) != 32) ||
        (type->opcode == spv::OpTypeFloat && type->operand(0) == 16)) {
      GPUC_FEATURE(features12, shaderSubgroupExtendedTypes);
    }
    const bool broadcasts = in.opcode == spv::OpGroupNonUniformBroadcast ||
                            in.opcode == spv::OpGroupNonUniformQuadBroadcast;
    if (broadcasts && !module_.constant(in.operand(2))) {
      GPUC_FEATURE(features12, subgroupBroadcastDynamicId);
    }
    if (in.opcode == spv::OpGroupNonUniformRotateKHR && in.operands.size() > 3) {
      require_feature("shaderSubgroupRotateClustered");
    }
  }

  void check_float_mode(const Instruction& mode) const {
    const uint32_t bits = mode.operand(2);
    const vk::PhysicalDeviceVulkan12Properties& has = cx_.properties12;
#define GPUC_MODE(name)                                          \
  case spv::ExecutionMode##name:                                 \
    return cx_.require(bits == 16   ? has.shader##name##Float16  \
                       : bits == 32 ? has.shader##name##Float32  \
                                    : has.shader##name##Float64, \
                       fmt::format("the property shader" #name "Float{}", bits))
    switch (mode.operand(1)) {
      GPUC_MODE(DenormPreserve);
      GPUC_MODE(DenormFlushToZero);
      GPUC_MODE(SignedZeroInfNanPreserve);
      GPUC_MODE(RoundingModeRTE);
      GPUC_MODE(RoundingModeRTZ);
      default: return;
    }
#undef GPUC_MODE
  }

  void check_texel_offsets(const Instruction& in) const {
    // The mask is the first operand that is no id, and the operands that it names follow in turn.
    size_t at = std::ranges::find(in.is_id, 0) - in.is_id.begin();
    const uint32_t mask = in.operand(at++);
    const uint32_t offsets = spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask |
                             spv::ImageOperandsConstOffsetsMask;
    if ((mask & offsets) == 0) return;
    if ((mask & (spv::ImageOperandsBiasMask | spv::ImageOperandsLodMask)) != 0) at += 1;
    if ((mask & spv::ImageOperandsGradMask) != 0) at += 2;
    check_texel_offset(in.operand(at), in.opcode == spv::OpImageGather ||
                                           in.opcode == spv::OpImageDrefGather ||
                                           in.opcode == spv::OpImageSparseGather ||
                                           in.opcode == spv::OpImageSparseDrefGather);
  }

  void check_texel_offset(uint32_t id, bool gathers) const {
    const Instruction& value = module_.def(id);
    if (value.opcode == spv::OpConstantComposite) {
      for (const uint32_t part : value.operands) check_texel_offset(part, gathers);
    }
    if (value.opcode != spv::OpConstant) return;
    const auto offset = static_cast<int32_t>(value.operand(0));
    const int64_t least = gathers ? cx_.limits.minTexelGatherOffset : cx_.limits.minTexelOffset;
    const int64_t most = gathers ? cx_.limits.maxTexelGatherOffset : cx_.limits.maxTexelOffset;
    cx_.require(offset >= least && offset <= most,
                fmt::format("a texel offset of {}: its {}Texel{}Offset is {}", offset,
                            offset < 0 ? "min" : "max", gathers ? "Gather" : "",
                            offset < 0 ? least : most));
  }

  /// The module is known to be valid only with every layout allowed.
  void check_layouts() const {
    const spirv::LayoutFeatures has = {cx_.features12.uniformBufferStandardLayout != 0,
                                       cx_.features12.scalarBlockLayout != 0};
    if (has.scalar_block_layout) return;
    const TargetEnv target =
        module_.version() < 0x10600 ? TargetEnv::Vulkan12 : TargetEnv::Vulkan13;
    cx_.require(!spirv::validate(module_.words(), target, has), "the feature scalarBlockLayout");
  }

  void check_subgroup_stage() const {
    const std::string_view stage = run::name_of(entry_.stage);
    for (const spirv::Function& function : module_.functions) {
      if (!usage_.reaches(function.id)) continue;
      for (const Instruction& in : function.instructions) {
        if (!is_subgroup_operation(in.opcode)) continue;
        cx_.require(
            static_cast<bool>(cx_.properties11.subgroupSupportedStages & stage_bit(entry_.stage)),
            fmt::format("subgroup operations in a {} shader: its subgroupSupportedStages are {}",
                        stage, vk::to_string(cx_.properties11.subgroupSupportedStages)));
        const bool is_quad = in.opcode == spv::OpGroupNonUniformQuadBroadcast ||
                             in.opcode == spv::OpGroupNonUniformQuadSwap;
        cx_.require(
            !is_quad || entry_.stage != run::Stage::Vertex ||
                cx_.properties11.subgroupQuadOperationsInAllStages,
            "quad operations in a vertex shader: it has no subgroupQuadOperationsInAllStages");
      }
    }
  }

  void check_workgroup() const {
    uint64_t invocations = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      cx_.require_room(entry_.workgroup_size[axis],
                       fmt::format("invocations along a workgroup's {}", "xyz"[axis]),
                       cx_.limits.maxComputeWorkGroupSize[axis], "maxComputeWorkGroupSize");
      invocations *= entry_.workgroup_size[axis];
    }
    if (invocations == 0) throw Failure("the workgroup has no invocations");
    cx_.require_room(invocations, "invocations in a workgroup",
                     GPUC_LIMIT(cx_.limits, maxComputeWorkGroupInvocations));

    WorkgroupSizes sizes(module_, entry_);
    uint64_t bytes = 0;
    for (const Instruction& in : module_.instructions) {
      if (in.opcode != spv::OpVariable || in.operand(0) != spv::StorageClassWorkgroup) continue;
      if (!usage_.reaches(in.result)) continue;
      // Variables that are blocks all begin at the same place.
      const uint32_t type = module_.def(in.type).operand(1);
      const bool is_block = module_.decoration(type, spv::DecorationBlock).has_value();
      bytes = std::max(bytes, sizes.after(is_block ? 0 : bytes, type));
    }
    cx_.require_room(bytes, "bytes of workgroup memory",
                     GPUC_LIMIT(cx_.limits, maxComputeSharedMemorySize));
  }

  void check_stores() const {
    if (std::ranges::none_of(entry_.resources, &run::Resource::writable)) return;
    if (entry_.stage == run::Stage::Vertex) {
      return GPUC_FEATURE(features, vertexPipelineStoresAndAtomics);
    }
    GPUC_FEATURE(features, fragmentStoresAndAtomics);
  }

  static uint64_t locations(const std::vector<run::Varying>& sorted) {
    return sorted.empty() ? 0 : uint64_t{sorted.back().location} + 1;
  }

  /// Built-ins count against the limit too, as does each gap before the last location.
  static uint64_t components(const std::vector<run::Varying>& sorted,
                             const std::vector<run::BuiltInVarying>& built_ins) {
    uint64_t total = 0;
    if (!sorted.empty()) {
      total = uint64_t{4} * sorted.back().location + sorted.back().component + sorted.back().count;
    }
    for (const run::BuiltInVarying& built_in : built_ins) total += built_in.count;
    return total;
  }

  void check_built_in_arrays(const std::vector<run::BuiltInVarying>& built_ins) const {
    std::map<spv::BuiltIn, uint64_t> lengths;
    for (const run::BuiltInVarying& each : built_ins) lengths[each.built_in] = each.count;
    const uint64_t clip = lengths[spv::BuiltInClipDistance];
    const uint64_t cull = lengths[spv::BuiltInCullDistance];
    cx_.require_room(clip, "clip distances", GPUC_LIMIT(cx_.limits, maxClipDistances));
    cx_.require_room(cull, "cull distances", GPUC_LIMIT(cx_.limits, maxCullDistances));
    cx_.require_room(clip + cull, "clip and cull distances",
                     GPUC_LIMIT(cx_.limits, maxCombinedClipAndCullDistances));
    cx_.require_room(lengths[spv::BuiltInSampleMask], "words of a sample mask",
                     GPUC_LIMIT(cx_.limits, maxSampleMaskWords));
  }

  void check_varyings() const {
    const vk::PhysicalDeviceLimits& limits = cx_.limits;
    if (entry_.stage == run::Stage::Vertex) {
      cx_.require_room(locations(entry_.inputs), "locations of vertex inputs",
                       GPUC_LIMIT(limits, maxVertexInputAttributes));
      cx_.require_room(components(entry_.outputs, entry_.built_in_outputs),
                       "components of vertex outputs, at four for each location",
                       GPUC_LIMIT(limits, maxVertexOutputComponents));
    } else {
      cx_.require_room(components(entry_.inputs, entry_.built_in_inputs),
                       "components of fragment inputs, at four for each location",
                       GPUC_LIMIT(limits, maxFragmentInputComponents));
      cx_.require_room(locations(entry_.outputs), "locations of fragment outputs",
                       GPUC_LIMIT(limits, maxFragmentOutputAttachments));
      cx_.require_room(locations(entry_.outputs), "colour attachments",
                       GPUC_LIMIT(limits, maxColorAttachments));
    }
    check_built_in_arrays(entry_.built_in_inputs);
    check_built_in_arrays(entry_.built_in_outputs);
  }

  const Context& cx_;
  const spirv::Module& module_;
  const run::Interface& entry_;
  run::Usage usage_;
};

#undef GPUC_FEATURE

}  // namespace

void check_needs(const Context& context, const spirv::Module& module, const run::Interface& entry) {
  Needs(context, module, entry).check();
}

vk::ShaderStageFlagBits stage_bit(run::Stage stage) {
  using enum vk::ShaderStageFlagBits;
  return stage == run::Stage::Vertex     ? eVertex
         : stage == run::Stage::Fragment ? eFragment
                                         : eCompute;
}

}  // namespace gpuc::vulkan
