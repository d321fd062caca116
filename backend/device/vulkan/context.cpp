// Finds the loader and a device, and enables all that a shader could use.
#include "backend/device/vulkan/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <sstream>
#include <vector>

#include "frontend/base/error.h"
#include "frontend/base/tools.h"

namespace gpuc::vulkan {
namespace {

struct Extension {
  const char* vulkan;
  /// What a module declares to use it, if anything.
  std::string_view spirv;
  /// The `VkStructureType` of its features, if it has any. As numbers, these need no header as new
  /// as the driver.
  uint32_t features;
  /// The first members of that structure, as far as anything asks for them.
  const char* names = "";
};

constexpr const char* kImageRobustness = "VK_EXT_image_robustness";

constexpr Extension kExtensions[] = {
    {"VK_EXT_subgroup_size_control", "", 1000225002, "subgroupSizeControl computeFullSubgroups"},
    {"VK_EXT_transform_feedback", "", 1000028000, "transformFeedback geometryStreams"},
    {kImageRobustness, "", 1000335000},
    {"VK_KHR_pipeline_executable_properties", "", 1000269000, "pipelineExecutableInfo"},
    {"VK_KHR_maintenance4", "", 1000413000, "maintenance4"},
    {"VK_KHR_zero_initialize_workgroup_memory", "", 1000325000,
     "shaderZeroInitializeWorkgroupMemory"},
    {"VK_KHR_shader_maximal_reconvergence", "SPV_KHR_maximal_reconvergence", 1000434000},
    {"VK_KHR_shader_subgroup_uniform_control_flow", "SPV_KHR_subgroup_uniform_control_flow",
     1000323000},
    {"VK_KHR_shader_subgroup_rotate", "SPV_KHR_subgroup_rotate", 1000416000,
     "shaderSubgroupRotate shaderSubgroupRotateClustered"},
    {"VK_KHR_shader_quad_control", "SPV_KHR_quad_control", 1000235000},
    {"VK_EXT_shader_demote_to_helper_invocation", "SPV_EXT_demote_to_helper_invocation",
     1000276000},
    {"VK_KHR_shader_terminate_invocation", "SPV_KHR_terminate_invocation", 1000215000},
    {"VK_EXT_shader_atomic_float", "SPV_EXT_shader_atomic_float_add", 1000260000,
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
     "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd "
     "shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics "
     "shaderImageFloat32AtomicAdd"},
    {"VK_EXT_shader_atomic_float2", "SPV_EXT_shader_atomic_float_min_max", 1000273000,
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax "
     "shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax "
     "shaderImageFloat32AtomicMinMax"},
    {"VK_KHR_shader_integer_dot_product", "SPV_KHR_integer_dot_product", 1000280000},
    {"VK_KHR_cooperative_matrix", "SPV_KHR_cooperative_matrix", 1000506000, "cooperativeMatrix"},
    {"VK_KHR_shader_bfloat16", "SPV_KHR_bfloat16", 1000141000,
     "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"},
    {"VK_EXT_shader_float8", "SPV_EXT_float8", 1000567000,
     "shaderFloat8 shaderFloat8CooperativeMatrix"},
    {"VK_KHR_shader_fma", "SPV_KHR_fma", 1000579000,
     "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"},
    {"VK_EXT_shader_replicated_composites", "SPV_EXT_replicated_composites", 1000564000},
    {"VK_KHR_shader_relaxed_extended_instruction", "SPV_KHR_relaxed_extended_instruction",
     1000558000},
    {"VK_KHR_shader_float_controls2", "SPV_KHR_float_controls2", 1000528000},
    {"VK_KHR_shader_expect_assume", "SPV_KHR_expect_assume", 1000544000},
    {"VK_EXT_shader_atomic_float2", "SPV_EXT_shader_atomic_float16_add", 0},
    {"VK_KHR_shader_clock", "SPV_KHR_shader_clock", 1000181000,
     "shaderSubgroupClock shaderDeviceClock"},
    {"VK_KHR_fragment_shader_barycentric", "SPV_KHR_fragment_shader_barycentric", 1000203000},
    {"VK_EXT_fragment_shader_interlock", "SPV_EXT_fragment_shader_interlock", 1000251000,
     "fragmentShaderSampleInterlock fragmentShaderPixelInterlock "
     "fragmentShaderShadingRateInterlock"},
    {"VK_KHR_workgroup_memory_explicit_layout", "SPV_KHR_workgroup_memory_explicit_layout",
     1000336000,
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {"VK_KHR_shader_non_semantic_info", "SPV_KHR_non_semantic_info", 0},
    {"VK_EXT_shader_stencil_export", "SPV_EXT_shader_stencil_export", 0},
    {"VK_EXT_shader_viewport_index_layer", "SPV_EXT_shader_viewport_index_layer", 0},
    {"VK_EXT_shader_subgroup_ballot", "SPV_KHR_shader_ballot", 0},
    {"VK_EXT_shader_subgroup_vote", "SPV_KHR_subgroup_vote", 0},
    {"VK_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_hlsl_functionality1", 0},
    {"VK_GOOGLE_user_type", "SPV_GOOGLE_user_type", 0},
};

/// SPIR-V extensions that every Vulkan 1.2 device takes.
constexpr std::string_view kCoreExtensions[] = {"SPV_KHR_storage_buffer_storage_class",
                                                "SPV_KHR_variable_pointers",
                                                "SPV_KHR_16bit_storage",
                                                "SPV_KHR_8bit_storage",
                                                "SPV_KHR_shader_draw_parameters",
                                                "SPV_KHR_multiview",
                                                "SPV_KHR_device_group",
                                                "SPV_KHR_float_controls",
                                                "SPV_KHR_vulkan_memory_model",
                                                "SPV_KHR_physical_storage_buffer",
                                                "SPV_EXT_physical_storage_buffer",
                                                "SPV_KHR_no_integer_wrap_decoration",
                                                "SPV_EXT_descriptor_indexing",
                                                "SPV_GOOGLE_decorate_string"};

/// The shape that all feature structures share, with room for the longest.
struct AnyFeatures {
  uint32_t type;
  void* next;
  std::array<VkBool32, 16> flags;
};

template <class Properties>
Properties properties_of(const vk::raii::PhysicalDevice& physical) {
  Properties wanted;
  vk::PhysicalDeviceProperties2 all{.pNext = &wanted};
  (*physical).getProperties2(&all, *physical.getDispatcher());
  return wanted;
}

/// The loader is never closed, as drivers leave threads and exit handlers behind.
PFN_vkGetInstanceProcAddr open_loader() try {
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      load_function(find_tool(Tool::VulkanLoader), "vkGetInstanceProcAddr"));
} catch (const Failure&) {
  throw Failure("the Vulkan loader, libvulkan.so.1, is not installed; `--device sim` needs none");
}

vk::raii::Instance open_instance(const vk::raii::Context& loader) {
  const vk::ApplicationInfo application{.pApplicationName = "gpuc",
                                        .apiVersion = VK_MAKE_API_VERSION(0, 1, 4, 0)};
  try {
    return {loader, vk::InstanceCreateInfo{.pApplicationInfo = &application}};
  } catch (const vk::IncompatibleDriverError&) {
    throw Failure(
        "the Vulkan loader finds no driver: install one, or name its manifest in VK_ICD_FILENAMES");
  }
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

vk::raii::PhysicalDevice choose_device(const vk::raii::Instance& instance,
                                       std::string_view choice) {
  vk::raii::PhysicalDevices devices(instance);
  if (devices.empty()) throw Failure("the Vulkan drivers offer no device");
  if (choice.empty()) {
    return std::move(*std::ranges::max_element(devices, {}, [](const auto& device) {
      const vk::PhysicalDeviceType type = device.getProperties().deviceType;
      return std::pair(type == vk::PhysicalDeviceType::eDiscreteGpu,
                       type != vk::PhysicalDeviceType::eCpu);
    }));
  }
  const bool by_index = choice.size() <= 2 && choice.find_first_not_of("0123456789") == choice.npos;
  // Mesa's driver for the CPU is known by one name and reports another.
  const std::string wanted = lower_case(choice) == "lavapipe" ? "llvmpipe" : lower_case(choice);
  std::string offered;
  for (size_t index = 0; index < devices.size(); ++index) {
    const std::string name = devices[index].getProperties().deviceName.data();
    if (by_index ? wanted == std::to_string(index) : lower_case(name).find(wanted) != name.npos) {
      return std::move(devices[index]);
    }
    offered += fmt::format("\n  {}: {}", index, name);
  }
  throw Failure(fmt::format("no Vulkan device is `{}`; the devices are:{}", choice, offered));
}

/// A family that can draw, if there is one.
uint32_t choose_family(const std::vector<vk::QueueFamilyProperties>& families) {
  const auto best = std::ranges::max_element(families, {}, [](const auto& family) {
    return std::pair(static_cast<bool>(family.queueFlags & vk::QueueFlagBits::eCompute),
                     static_cast<bool>(family.queueFlags & vk::QueueFlagBits::eGraphics));
  });
  return best - families.begin();
}

}  // namespace

Context::Context(std::string_view choice, Robustness robustness)
    : loader(open_loader()),
      instance(open_instance(loader)),
      physical(choose_device(instance, choice)) {
  const vk::PhysicalDeviceProperties properties = physical.getProperties();
  name = properties.deviceName.data();
  version = properties.apiVersion;
  limits = properties.limits;
  require(version >= VK_API_VERSION_1_2, "Vulkan 1.2");
  properties11 = properties_of<decltype(properties11)>(physical);
  properties12 = properties_of<decltype(properties12)>(physical);
  open_device(robustness);
  if (has("subgroupSizeControl")) size_control = properties_of<decltype(size_control)>(physical);
  if (has("transformFeedback")) feedback = properties_of<decltype(feedback)>(physical);
}

void Context::open_device(Robustness robustness) {
  std::set<std::string> offered;
  for (const vk::ExtensionProperties& extension : physical.enumerateDeviceExtensionProperties()) {
    offered.insert(extension.extensionName.data());
  }
  if (robustness == Robustness::Off) offered.erase(kImageRobustness);
  std::vector<const char*> enabled;
  std::map<const Extension*, AnyFeatures> chain;
  void* next = nullptr;
  for (const Extension& extension : kExtensions) {
    if (!offered.contains(extension.vulkan)) continue;
    // One Vulkan extension may bring several of SPIR-V.
    if (enabled_.insert(extension.vulkan).second) enabled.push_back(extension.vulkan);
    if (extension.features != 0) next = &(chain[&extension] = {extension.features, next, {}});
  }
  features12.pNext = next;
  features11.pNext = &features12;
  vk::PhysicalDeviceFeatures2 all{.pNext = &features11};
  (*physical).getFeatures2(&all, *physical.getDispatcher());
  if (robustness == Robustness::Off) all.features.robustBufferAccess = false;
  // Some devices may not have these together with robust buffers, and no run needs them.
  features12.descriptorBindingUniformBufferUpdateAfterBind = false;
  features12.descriptorBindingStorageBufferUpdateAfterBind = false;
  features12.descriptorBindingUniformTexelBufferUpdateAfterBind = false;
  features12.descriptorBindingStorageTexelBufferUpdateAfterBind = false;
  features12.bufferDeviceAddressCaptureReplay = false;
  features12.bufferDeviceAddressMultiDevice = false;
  features = all.features;
  for (const auto& [extension, found] : chain) {
    std::istringstream names(extension->names);
    size_t at = 0;
    for (std::string feature; names >> feature;) {
      if (found.flags.at(at++)) enabled_.insert(feature);
    }
  }

  const auto families = physical.getQueueFamilyProperties();
  const uint32_t family = choose_family(families);
  can_draw = static_cast<bool>(families[family].queueFlags & vk::QueueFlagBits::eGraphics);
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queues{
      .queueFamilyIndex = family, .queueCount = 1, .pQueuePriorities = &priority};
  device = physical.createDevice({.pNext = &all,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queues,
                                  .enabledExtensionCount = count_of(enabled),
                                  .ppEnabledExtensionNames = enabled.data()});
  features11.pNext = features12.pNext = nullptr;
  queue = device.getQueue(family, 0);
  command_pool = device.createCommandPool({.queueFamilyIndex = family});
}

void Context::require(bool has, std::string_view what) const {
  if (!has) throw Lack(fmt::format("the Vulkan device `{}` lacks {}", name, what));
}

void Context::require_room(uint64_t needed, std::string_view what, uint64_t most,
                           std::string_view limit) const {
  if (needed <= most) return;
  require(false, fmt::format("room for {} {}: its {} is {}", needed, what, limit, most));
}

void Context::require_extension(std::string_view spirv) const {
  if (std::ranges::count(kCoreExtensions, spirv) != 0) return;
  const Extension* const extension = std::ranges::find(kExtensions, spirv, &Extension::spirv);
  if (extension == std::end(kExtensions)) {
    throw Failure(fmt::format("the Vulkan runner cannot enable {}", spirv));
  }
  require(has(extension->vulkan), fmt::format("{}, which {} needs", extension->vulkan, spirv));
}

vk::raii::DeviceMemory Context::allocate(const vk::MemoryRequirements& needs,
                                         vk::MemoryPropertyFlags flags, bool has_address) const {
  const vk::PhysicalDeviceMemoryProperties memory = physical.getMemoryProperties();
  require_room(needs.size, "bytes in one allocation",
               GPUC_LIMIT(properties11, maxMemoryAllocationSize));
  uint32_t type = 0;
  const auto suits = [&] {
    return (needs.memoryTypeBits >> type & 1) != 0 &&
           (memory.memoryTypes[type].propertyFlags & flags) == flags;
  };
  while (type < memory.memoryTypeCount && !suits()) ++type;
  require(type < memory.memoryTypeCount, "a suitable kind of memory");
  const vk::MemoryAllocateFlagsInfo addressed{.flags = vk::MemoryAllocateFlagBits::eDeviceAddress};
  return device.allocateMemory({.pNext = has_address ? &addressed : nullptr,
                                .allocationSize = needs.size,
                                .memoryTypeIndex = type});
}

}  // namespace gpuc::vulkan
