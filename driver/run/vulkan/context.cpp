// Finds the loader and a device, and works out which modules that device can take.
#include "driver/run/vulkan/context.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <deque>
#include <vector>

#include "frontend/base/error.h"

namespace gpuc::vulkan {
namespace {

struct Extension {
  const char* vulkan;
  /// What a module declares to use it, if anything.
  std::string_view spirv;
  /// The `VkStructureType` of its features, if it has any. As numbers, these need no header as new
  /// as the driver.
  uint32_t features;
};

constexpr Extension kExtensions[] = {
    {"VK_EXT_subgroup_size_control", "", 1000225002},
    {"VK_EXT_transform_feedback", "", 1000028000},
    {"VK_EXT_image_robustness", "", 1000335000},
    {"VK_KHR_maintenance4", "", 1000413000},
    {"VK_KHR_zero_initialize_workgroup_memory", "", 1000325000},
    {"VK_KHR_shader_maximal_reconvergence", "SPV_KHR_maximal_reconvergence", 1000434000},
    {"VK_KHR_shader_subgroup_uniform_control_flow", "SPV_KHR_subgroup_uniform_control_flow",
     1000323000},
    {"VK_KHR_shader_subgroup_rotate", "SPV_KHR_subgroup_rotate", 1000416000},
    {"VK_KHR_shader_quad_control", "SPV_KHR_quad_control", 1000235000},
    {"VK_EXT_shader_demote_to_helper_invocation", "SPV_EXT_demote_to_helper_invocation",
     1000276000},
    {"VK_KHR_shader_terminate_invocation", "SPV_KHR_terminate_invocation", 1000215000},
    {"VK_EXT_shader_atomic_float", "SPV_EXT_shader_atomic_float_add", 1000260000},
    {"VK_EXT_shader_atomic_float2", "SPV_EXT_shader_atomic_float_min_max", 1000273000},
    {"VK_KHR_shader_integer_dot_product", "SPV_KHR_integer_dot_product", 1000280000},
    {"VK_KHR_shader_float_controls2", "SPV_KHR_float_controls2", 1000528000},
    {"VK_KHR_shader_expect_assume", "SPV_KHR_expect_assume", 1000544000},
    {"VK_KHR_shader_clock", "SPV_KHR_shader_clock", 1000181000},
    {"VK_KHR_fragment_shader_barycentric", "SPV_KHR_fragment_shader_barycentric", 1000203000},
    {"VK_EXT_fragment_shader_interlock", "SPV_EXT_fragment_shader_interlock", 1000251000},
    {"VK_KHR_workgroup_memory_explicit_layout", "SPV_KHR_workgroup_memory_explicit_layout",
     1000336000},
    {"VK_KHR_shader_non_semantic_info", "SPV_KHR_non_semantic_info", 0},
    {"VK_EXT_shader_stencil_export", "SPV_EXT_shader_stencil_export", 0},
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
                                                "SPV_KHR_no_integer_wrap_decoration",
                                                "SPV_EXT_descriptor_indexing",
                                                "SPV_EXT_shader_viewport_index_layer",
                                                "SPV_GOOGLE_decorate_string"};

/// The shape that all feature structures share, with room for the longest.
struct AnyFeatures {
  uint32_t type;
  void* next;
  std::array<VkBool32, 16> flags;
};

/// The loader is never closed, as drivers leave threads and exit handlers behind.
PFN_vkGetInstanceProcAddr open_loader() {
  for (const char* path : {"libvulkan.so.1", GPUC_VULKAN_LOADER}) {
    if (void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
      return reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vkGetInstanceProcAddr"));
    }
  }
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

Context::Context(std::string_view choice)
    : loader(open_loader()),
      instance(open_instance(loader)),
      physical(choose_device(instance, choice)) {
  const vk::PhysicalDeviceProperties properties = physical.getProperties();
  name = properties.deviceName.data();
  version = properties.apiVersion;
  limits = properties.limits;
  require(version >= VK_API_VERSION_1_2, "Vulkan 1.2");
  subgroups =
      physical.getProperties2<vk::PhysicalDeviceProperties2, vk::PhysicalDeviceSubgroupProperties>()
          .get<vk::PhysicalDeviceSubgroupProperties>();
  open_device();
}

void Context::open_device() {
  const auto offered = physical.enumerateDeviceExtensionProperties();
  const auto offers = [&](std::string_view wanted) {
    return std::ranges::any_of(offered, [&](auto& e) { return wanted == e.extensionName.data(); });
  };
  std::vector<const char*> enabled;
  std::deque<AnyFeatures> chain;
  void* next = nullptr;
  for (const Extension& extension : kExtensions) {
    if (!offers(extension.vulkan)) {
      missing_for_extension_[extension.spirv] = extension.vulkan;
      continue;
    }
    enabled.push_back(extension.vulkan);
    if (extension.features != 0)
      next = &chain.emplace_back(AnyFeatures{extension.features, next, {}});
  }
  vk::PhysicalDeviceVulkan12Features v12{.pNext = next};
  vk::PhysicalDeviceVulkan11Features v11{.pNext = &v12};
  vk::PhysicalDeviceFeatures2 all{.pNext = &v11};
  (*physical).getFeatures2(&all, *physical.getDispatcher());
  features = all.features;
  note_capabilities(v11, v12);

  transform_feedback = offers("VK_EXT_transform_feedback");
  if (offers("VK_EXT_subgroup_size_control")) {
    using Control = vk::PhysicalDeviceSubgroupSizeControlProperties;
    size_control = physical.getProperties2<vk::PhysicalDeviceProperties2, Control>().get<Control>();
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
                                  .enabledExtensionCount = static_cast<uint32_t>(enabled.size()),
                                  .ppEnabledExtensionNames = enabled.data()});
  queue = device.getQueue(family, 0);
  command_pool = device.createCommandPool({.queueFamilyIndex = family});
}

void Context::note_capabilities(const vk::PhysicalDeviceVulkan11Features& v11,
                                const vk::PhysicalDeviceVulkan12Features& v12) {
  const auto needs = [&](spv::Capability capability, bool has, std::string_view feature) {
    if (!has) missing_for_capability_[capability] = feature;
  };
#define GPUC_NEEDS(capability, group, feature) \
  needs(spv::Capability##capability, (group).feature, "the feature " #feature)
  GPUC_NEEDS(Float64, features, shaderFloat64);
  GPUC_NEEDS(Int64, features, shaderInt64);
  GPUC_NEEDS(Int16, features, shaderInt16);
  GPUC_NEEDS(Geometry, features, geometryShader);
  GPUC_NEEDS(Tessellation, features, tessellationShader);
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
  GPUC_NEEDS(StorageImageExtendedFormats, features, shaderStorageImageExtendedFormats);
  GPUC_NEEDS(StorageImageWriteWithoutFormat, features, shaderStorageImageWriteWithoutFormat);
  if (version < VK_API_VERSION_1_3) {  // since then, each format says so for itself
    GPUC_NEEDS(StorageImageReadWithoutFormat, features, shaderStorageImageReadWithoutFormat);
  }
  GPUC_NEEDS(StorageBuffer16BitAccess, v11, storageBuffer16BitAccess);
  GPUC_NEEDS(UniformAndStorageBuffer16BitAccess, v11, uniformAndStorageBuffer16BitAccess);
  GPUC_NEEDS(StoragePushConstant16, v11, storagePushConstant16);
  GPUC_NEEDS(MultiView, v11, multiview);
  GPUC_NEEDS(DrawParameters, v11, shaderDrawParameters);
  GPUC_NEEDS(VariablePointers, v11, variablePointers);
  GPUC_NEEDS(VariablePointersStorageBuffer, v11, variablePointersStorageBuffer);
  GPUC_NEEDS(Float16, v12, shaderFloat16);
  GPUC_NEEDS(Int8, v12, shaderInt8);
  GPUC_NEEDS(Int64Atomics, v12, shaderBufferInt64Atomics);
  GPUC_NEEDS(StorageBuffer8BitAccess, v12, storageBuffer8BitAccess);
  GPUC_NEEDS(VulkanMemoryModel, v12, vulkanMemoryModel);
  GPUC_NEEDS(PhysicalStorageBufferAddresses, v12, bufferDeviceAddress);
  GPUC_NEEDS(ShaderLayer, v12, shaderOutputLayer);
  GPUC_NEEDS(ShaderViewportIndex, v12, shaderOutputViewportIndex);
  GPUC_NEEDS(RuntimeDescriptorArray, v12, runtimeDescriptorArray);
  GPUC_NEEDS(UniformBufferArrayNonUniformIndexing, v12, shaderUniformBufferArrayNonUniformIndexing);
  GPUC_NEEDS(StorageBufferArrayNonUniformIndexing, v12, shaderStorageBufferArrayNonUniformIndexing);
  GPUC_NEEDS(SampledImageArrayNonUniformIndexing, v12, shaderSampledImageArrayNonUniformIndexing);
  GPUC_NEEDS(StorageImageArrayNonUniformIndexing, v12, shaderStorageImageArrayNonUniformIndexing);
#undef GPUC_NEEDS

  using enum vk::SubgroupFeatureFlagBits;
  const auto has = [&](auto bit) { return static_cast<bool>(subgroups.supportedOperations & bit); };
  needs(spv::CapabilityGroupNonUniformVote, has(eVote), "subgroup votes");
  needs(spv::CapabilityGroupNonUniformArithmetic, has(eArithmetic), "subgroup arithmetic");
  needs(spv::CapabilityGroupNonUniformBallot, has(eBallot), "subgroup ballots");
  needs(spv::CapabilityGroupNonUniformShuffle, has(eShuffle), "subgroup shuffles");
  needs(spv::CapabilityGroupNonUniformShuffleRelative, has(eShuffleRelative),
        "relative subgroup shuffles");
  needs(spv::CapabilityGroupNonUniformClustered, has(eClustered), "clustered subgroup operations");
  needs(spv::CapabilityGroupNonUniformQuad, has(eQuad), "subgroup quad operations");
}

bool Context::supports(std::string_view spirv_extension) const {
  return !missing_for_extension_.contains(spirv_extension) &&
         (std::ranges::count(kCoreExtensions, spirv_extension) != 0 ||
          std::ranges::count(kExtensions, spirv_extension, &Extension::spirv) != 0);
}

void Context::require(bool has, std::string_view what) const {
  if (!has) throw Failure(fmt::format("the Vulkan device `{}` lacks {}", name, what));
}

void Context::check(const spirv::Module& module) const {
  require(module.version() < 0x10600 || version >= VK_API_VERSION_1_3,
          "Vulkan 1.3, which SPIR-V 1.6 needs");
  for (const std::string_view extension : module.extensions) {
    if (supports(extension)) continue;
    const auto missing = missing_for_extension_.find(extension);
    if (missing == missing_for_extension_.end()) {
      throw Failure(fmt::format("the Vulkan runner cannot enable {}", extension));
    }
    require(false, fmt::format("{}, which {} needs", missing->second, extension));
  }
  for (const spv::Capability capability : module.capabilities) {
    const auto missing = missing_for_capability_.find(capability);
    if (missing != missing_for_capability_.end()) require(false, missing->second);
  }
}

vk::raii::DeviceMemory Context::allocate(const vk::MemoryRequirements& needs,
                                         vk::MemoryPropertyFlags flags) const {
  const vk::PhysicalDeviceMemoryProperties memory = physical.getMemoryProperties();
  uint32_t type = 0;
  const auto suits = [&] {
    return (needs.memoryTypeBits >> type & 1) != 0 &&
           (memory.memoryTypes[type].propertyFlags & flags) == flags;
  };
  while (type < memory.memoryTypeCount && !suits()) ++type;
  require(type < memory.memoryTypeCount, "a suitable kind of memory");
  return device.allocateMemory({.allocationSize = needs.size, .memoryTypeIndex = type});
}

}  // namespace gpuc::vulkan
