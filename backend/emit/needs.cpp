#include "backend/emit/needs.h"

#include <algorithm>
#include <optional>
#include <spirv/unified1/spirv.hpp>

#include "backend/spirv/read/newer.h"

namespace gpuc::backend {
namespace {

struct Extension {
  std::string_view spirv;
  std::string_view vulkan;
  /// The first target that has it built in, in both SPIR-V and Vulkan.
  std::optional<TargetEnv> core_since;
  /// The device extension that must be enabled with it, unless Vulkan 1.1 has all that it needs.
  std::string_view depends_on = {};
};

constexpr Extension kCore{"", "", TargetEnv::Vulkan11};
constexpr Extension kMaximalReconvergence{"SPV_KHR_maximal_reconvergence",
                                          "VK_KHR_shader_maximal_reconvergence"};
constexpr Extension kNonSemanticInfo{"SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info",
                                     TargetEnv::Vulkan13};
constexpr Extension kUniformStandardLayout{"", "VK_KHR_uniform_buffer_standard_layout",
                                           TargetEnv::Vulkan12};
constexpr Extension kScalarLayout{"", "VK_EXT_scalar_block_layout", TargetEnv::Vulkan12};
constexpr Extension kFloatControls{"SPV_KHR_float_controls", "VK_KHR_shader_float_controls",
                                   TargetEnv::Vulkan12};
constexpr Extension kMaintenance4{"", "VK_KHR_maintenance4", TargetEnv::Vulkan13};
constexpr Extension kDeviceAddress{"SPV_KHR_physical_storage_buffer",
                                   "VK_KHR_buffer_device_address", TargetEnv::Vulkan12};
constexpr Extension kMemoryModel{"SPV_KHR_vulkan_memory_model", "VK_KHR_vulkan_memory_model",
                                 TargetEnv::Vulkan12};
constexpr Extension kCooperativeMatrix{"SPV_KHR_cooperative_matrix", "VK_KHR_cooperative_matrix"};
constexpr Extension kViewportIndexLayer{"SPV_EXT_shader_viewport_index_layer",
                                        "VK_EXT_shader_viewport_index_layer"};
constexpr Extension kDemote{"SPV_EXT_demote_to_helper_invocation",
                            "VK_EXT_shader_demote_to_helper_invocation", TargetEnv::Vulkan13};
constexpr Extension kTransformFeedback{"", "VK_EXT_transform_feedback"};
constexpr Extension kMeshShader{"SPV_EXT_mesh_shader", "VK_EXT_mesh_shader"};
constexpr Extension kRayTracing{"SPV_KHR_ray_tracing", "VK_KHR_ray_tracing_pipeline"};
constexpr Extension kRayQuery{"SPV_KHR_ray_query", "VK_KHR_ray_query"};
constexpr Extension kAccelerationStructure{
    "", "VK_KHR_acceleration_structure", {}, "VK_KHR_deferred_host_operations"};
constexpr Extension kBarycentric{"SPV_KHR_fragment_shader_barycentric",
                                 "VK_KHR_fragment_shader_barycentric"};
constexpr Extension kShadingRate{"SPV_KHR_fragment_shading_rate",
                                 "VK_KHR_fragment_shading_rate",
                                 {},
                                 "VK_KHR_create_renderpass2"};
constexpr Extension kStencilExport{"SPV_EXT_shader_stencil_export", "VK_EXT_shader_stencil_export"};
constexpr Extension kClock{"SPV_KHR_shader_clock", "VK_KHR_shader_clock"};
constexpr Extension kSubgroupExtendedTypes{"", "VK_KHR_shader_subgroup_extended_types",
                                           TargetEnv::Vulkan12};
constexpr Extension kAtomicInt64{"", "VK_KHR_shader_atomic_int64", TargetEnv::Vulkan12};
constexpr Extension kAtomicFloat{"", "VK_EXT_shader_atomic_float"};
constexpr Extension kAtomicFloatAdd{"SPV_EXT_shader_atomic_float_add",
                                    "VK_EXT_shader_atomic_float"};
constexpr Extension kAtomicFloatMinMax{
    "SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2", {}, kAtomicFloat.vulkan};
constexpr Extension kAtomicFloat2{"", kAtomicFloatMinMax.vulkan, {}, kAtomicFloat.vulkan};
constexpr Extension kAtomicFloat16Add{
    "SPV_EXT_shader_atomic_float16_add", kAtomicFloat2.vulkan, {}, kAtomicFloat.vulkan};
constexpr Extension kFloat16Int8{"", "VK_KHR_shader_float16_int8", TargetEnv::Vulkan12};
constexpr Extension k8BitStorage{"SPV_KHR_8bit_storage", "VK_KHR_8bit_storage",
                                 TargetEnv::Vulkan12};
constexpr Extension kIntegerDotProduct{"SPV_KHR_integer_dot_product",
                                       "VK_KHR_shader_integer_dot_product", TargetEnv::Vulkan13};
constexpr Extension kDescriptorIndexing{"SPV_EXT_descriptor_indexing", "VK_EXT_descriptor_indexing",
                                        TargetEnv::Vulkan12};

struct NeedRow {
  Need need;
  spv::Capability capability;
  std::string_view feature;
  Extension extension;

  bool is_core(TargetEnv target) const {
    return extension.core_since && target >= *extension.core_since;
  }
  bool is_subgroup_bit() const { return feature.starts_with("VK_SUBGROUP_FEATURE_"); }
};

constexpr NeedRow kNeedRows[] = {
#define GPUC_NEED(name, capability, feature, extension) \
  {Need::name, spv::Capability##capability, feature, extension},
#include "backend/emit/needs.def"
#undef GPUC_NEED
};
static_assert(std::size(kNeedRows) <= 256);

/// What `pick` gives for each need in the set, less `none`.
template <class T, class Pick>
std::vector<T> collect(const Needs& needs, T none, Pick pick) {
  std::vector<T> found;
  for (const NeedRow& row : kNeedRows) {
    if (needs.has(row.need) && pick(row) != none) found.push_back(pick(row));
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

constexpr std::string_view kNone;

}  // namespace

void Needs::add_limit(const std::string& name, int64_t value) {
  if (value == 0) return;
  int64_t& needed = limits_[name];
  needed = value < 0 ? std::min(needed, value) : std::max(needed, value);
}

std::vector<std::string_view> Needs::subgroup_stages() const {
  constexpr std::string_view kBits[] = {
#define GPUC_STAGE(name, text, word, letter, model, bit) "VK_SHADER_STAGE_" bit,
#include "frontend/base/stages.def"
#undef GPUC_STAGE
  };
  std::vector<std::string_view> names;
  names.reserve(subgroup_stages_.size());
  for (const Stage stage : subgroup_stages_) names.push_back(kBits[static_cast<size_t>(stage)]);
  std::ranges::sort(names);
  return names;
}

std::vector<uint32_t> Needs::capabilities() const {
  return collect<uint32_t>(*this, spv::CapabilityMax, [](const NeedRow& row) {
    return uint32_t{row.need == Need::CooperativeMatrix ? spirv::kCapabilityCooperativeMatrix
                                                        : row.capability};
  });
}

std::vector<std::string_view> Needs::spirv_extensions(TargetEnv target) const {
  return collect(*this, kNone, [&](const NeedRow& row) {
    return row.is_core(target) ? kNone : row.extension.spirv;
  });
}

std::vector<std::string_view> Needs::device_extensions(TargetEnv target) const {
  std::set<std::string_view> names;
  for (const NeedRow& row : kNeedRows) {
    if (has(row.need) && !row.is_core(target)) {
      names.insert({row.extension.vulkan, row.extension.depends_on});
    }
  }
  names.erase(kNone);
  return {names.begin(), names.end()};
}

std::vector<std::string_view> Needs::features() const {
  return collect(*this, kNone,
                 [](const NeedRow& row) { return row.is_subgroup_bit() ? kNone : row.feature; });
}

std::vector<std::string_view> Needs::subgroup_operations() const {
  return collect(*this, kNone,
                 [](const NeedRow& row) { return row.is_subgroup_bit() ? row.feature : kNone; });
}

}  // namespace gpuc::backend
