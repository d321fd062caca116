#include "tests/stages/gpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <ranges>

#include "frontend/base/tools.h"
#include "tests/support/device/device.h"

namespace gpuc::test {
namespace {

/// The feature structures that the tests' shaders ask for, with their members by name.
struct Features {
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT};
  VkPhysicalDeviceMeshShaderFeaturesEXT mesh{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT};
  VkPhysicalDeviceAccelerationStructureFeaturesKHR structures{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR};
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR tracing{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR};
  VkPhysicalDeviceRayQueryFeaturesKHR queries{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR};

  explicit Features(const std::set<std::string>& extensions) {
    const auto link = [&](auto& part, const char* extension = nullptr) {
      if (extension == nullptr || extensions.contains(extension)) {
        part.pNext = std::exchange(core.pNext, &part);
      }
    };
    link(v12);
    link(v13);
    link(feedback, "VK_EXT_transform_feedback");
    link(mesh, "VK_EXT_mesh_shader");
    link(structures, "VK_KHR_acceleration_structure");
    link(tracing, "VK_KHR_ray_tracing_pipeline");
    link(queries, "VK_KHR_ray_query");
  }

  VkBool32& named(const std::string& name) {
#define GPUC_FEATURE(part, member) \
  {                                \
    #member, &(part).member        \
  }
    const std::map<std::string, VkBool32*> members = {
        GPUC_FEATURE(core.features, geometryShader),
        GPUC_FEATURE(core.features, tessellationShader),
        GPUC_FEATURE(core.features, shaderTessellationAndGeometryPointSize),
        GPUC_FEATURE(core.features, vertexPipelineStoresAndAtomics),
        GPUC_FEATURE(core.features, fragmentStoresAndAtomics),
        GPUC_FEATURE(core.features, shaderInt64),
        GPUC_FEATURE(v12, bufferDeviceAddress),
        GPUC_FEATURE(v13, dynamicRendering),
        GPUC_FEATURE(feedback, geometryStreams),
        GPUC_FEATURE(mesh, taskShader),
        GPUC_FEATURE(mesh, meshShader),
        GPUC_FEATURE(structures, accelerationStructure),
        GPUC_FEATURE(tracing, rayTracingPipeline),
        GPUC_FEATURE(tracing, rayTraversalPrimitiveCulling),
        GPUC_FEATURE(queries, rayQuery),
    };
#undef GPUC_FEATURE
    if (!members.contains(name)) throw Failure("the tests' host has no feature " + name);
    return *members.at(name);
  }
};

using SceneLevel = std::pair<VkAccelerationStructureKHR, VkDeviceAddress>;

SceneLevel build_level(Gpu& gpu, VkAccelerationStructureTypeKHR type,
                       const std::vector<VkAccelerationStructureGeometryKHR>& geometries,
                       const std::vector<uint32_t>& counts) {
  VkAccelerationStructureBuildGeometryInfoKHR build{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = type,
      .geometryCount = static_cast<uint32_t>(geometries.size()),
      .pGeometries = geometries.data()};
  VkAccelerationStructureBuildSizesInfoKHR sizes{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  GPUC_VK(GetAccelerationStructureBuildSizesKHR)
  (gpu.device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &build, counts.data(), &sizes);
  const MappedBuffer storage = gpu.buffer(VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR,
                                          sizes.accelerationStructureSize);
  build.dstAccelerationStructure =
      gpu.make(GPUC_VK(CreateAccelerationStructureKHR), GPUC_VK(DestroyAccelerationStructureKHR),
               {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                .buffer = storage.handle,
                .size = sizes.accelerationStructureSize,
                .type = type});
  build.scratchData.deviceAddress =
      gpu.buffer(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, sizes.buildScratchSize, nullptr, kAnyAlignment)
          .address;
  std::vector<VkAccelerationStructureBuildRangeInfoKHR> ranges;
  ranges.reserve(counts.size());
  for (const uint32_t count : counts) ranges.push_back({count});
  const auto* first_range = ranges.data();
  gpu.submit([&](VkCommandBuffer commands) {
    GPUC_VK(CmdBuildAccelerationStructuresKHR)(commands, 1, &build, &first_range);
  });
  const VkAccelerationStructureDeviceAddressInfoKHR which{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR,
      .accelerationStructure = build.dstAccelerationStructure};
  return {which.accelerationStructure,
          GPUC_VK(GetAccelerationStructureDeviceAddressKHR)(gpu.device, &which)};
}

template <class T>
VkDeviceOrHostAddressConstKHR build_input(Gpu& gpu, const std::vector<T>& items) {
  return {gpu.buffer(VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR,
                     items.size() * sizeof(T), items.data(), kAnyAlignment)
              .address};
}

VkAccelerationStructureGeometryKHR triangles_at(Gpu& gpu, const std::vector<float>& depths) {
  std::vector<float> corners;
  for (const float z : depths) corners.insert(corners.end(), {-1, -1, z, 3, -1, z, -1, 3, z});
  return {
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
      .geometryType = VK_GEOMETRY_TYPE_TRIANGLES_KHR,
      .geometry =
          {.triangles = {.sType =
                             VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                         .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
                         .vertexData = build_input(gpu, corners),
                         .vertexStride = 3 * sizeof(float),
                         .maxVertex = static_cast<uint32_t>(3 * depths.size() - 1),
                         .indexType = VK_INDEX_TYPE_NONE_KHR}},
      .flags = VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR};
}

}  // namespace

void succeed(VkResult result) {
  if (result != VK_SUCCESS) throw Failure(fmt::format("Vulkan gave {}", static_cast<int>(result)));
}

Gpu::Gpu(const std::set<std::string>& features, const std::set<std::string>& extensions) {
  // This sets the drivers that the loader finds, and keeps the driver loaded between tests.
  test_device();
  find_ = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      load_function(find_tool(Tool::VulkanLoader), "vkGetInstanceProcAddr"));
  const Gpu& gpu = *this;
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance made = VK_NULL_HANDLE;
  succeed(GPUC_VK(CreateInstance)(&info, nullptr, &made));
  instance_ = made;
  try {
    choose_physical();
    open(features, extensions);
  } catch (const Failure&) {
    GPUC_VK(DestroyInstance)(instance_, nullptr);
    throw;
  }
}

Gpu::~Gpu() {
  const Gpu& gpu = *this;
  for (const auto& cleanup : std::views::reverse(cleanups_)) cleanup();
  GPUC_VK(DestroyDevice)(device, nullptr);
  GPUC_VK(DestroyInstance)(instance_, nullptr);
}

void Gpu::choose_physical() {
  const Gpu& gpu = *this;
  uint32_t count = 0;
  succeed(GPUC_VK(EnumeratePhysicalDevices)(instance_, &count, nullptr));
  std::vector<VkPhysicalDevice> all(count);
  succeed(GPUC_VK(EnumeratePhysicalDevices)(instance_, &count, all.data()));
  for (VkPhysicalDevice each : all) {
    VkPhysicalDeviceProperties properties;
    GPUC_VK(GetPhysicalDeviceProperties)(each, &properties);
    if (test_device().name() == properties.deviceName) physical = each;
  }
  if (physical == VK_NULL_HANDLE) throw Failure("the tests' device is gone");
}

void Gpu::open(const std::set<std::string>& features, const std::set<std::string>& extensions) {
  const Gpu& gpu = *this;
  uint32_t count = 0;
  succeed(GPUC_VK(EnumerateDeviceExtensionProperties)(physical, nullptr, &count, nullptr));
  std::vector<VkExtensionProperties> offered(count);
  succeed(GPUC_VK(EnumerateDeviceExtensionProperties)(physical, nullptr, &count, offered.data()));
  std::vector<const char*> names;
  for (const std::string& name : extensions) {
    if (std::ranges::none_of(offered, [&](const auto& each) { return name == each.extensionName; }))
      throw vulkan::Lack("the Vulkan device lacks " + name);
    names.push_back(name.c_str());
  }
  Features has(extensions);
  GPUC_VK(GetPhysicalDeviceFeatures2)(physical, &has.core);
  Features wanted(extensions);
  wanted.v12.bufferDeviceAddress = wanted.v13.dynamicRendering = VK_TRUE;
  for (const std::string& name : features) {
    if (!has.named(name)) throw vulkan::Lack("the Vulkan device lacks " + name);
    wanted.named(name) = VK_TRUE;
  }
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &wanted.core,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(names.size()),
                                .ppEnabledExtensionNames = names.data()};
  succeed(GPUC_VK(CreateDevice)(physical, &info, nullptr, &device));
}

VkDeviceMemory Gpu::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags) {
  const Gpu& gpu = *this;
  VkPhysicalDeviceMemoryProperties memory;
  GPUC_VK(GetPhysicalDeviceMemoryProperties)(physical, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((needs.memoryTypeBits >> type & 1) == 0) continue;
    if ((memory.memoryTypes[type].propertyFlags & flags) != flags) continue;
    const VkMemoryAllocateFlagsInfo addressed{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    return make(GPUC_VK(AllocateMemory), GPUC_VK(FreeMemory),
                {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressed, needs.size, type});
  }
  throw vulkan::Lack("the Vulkan device lacks a suitable kind of memory");
}

MappedBuffer Gpu::buffer(VkBufferUsageFlags usage, size_t size, const void* contents,
                         size_t alignment) {
  const Gpu& gpu = *this;
  VkBuffer handle = make(GPUC_VK(CreateBuffer), GPUC_VK(DestroyBuffer),
                         {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = size + alignment - 1,
                          .usage = usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT});
  VkMemoryRequirements needs;
  GPUC_VK(GetBufferMemoryRequirements)(device, handle, &needs);
  VkDeviceMemory memory =
      allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  succeed(GPUC_VK(BindBufferMemory)(device, handle, memory, 0));
  void* mapped = nullptr;
  succeed(GPUC_VK(MapMemory)(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        handle};
  const VkDeviceAddress address = GPUC_VK(GetBufferDeviceAddress)(device, &which);
  const size_t skipped = -address % alignment;
  const std::span bytes(static_cast<std::byte*>(mapped) + skipped, size);
  if (contents != nullptr) std::memcpy(bytes.data(), contents, size);
  return {handle, address + skipped, bytes};
}

void Gpu::submit(const std::function<void(VkCommandBuffer)>& record) {
  const Gpu& gpu = *this;
  const VkCommandBufferAllocateInfo one{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = make(GPUC_VK(CreateCommandPool), GPUC_VK(DestroyCommandPool),
                          {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO}),
      .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  succeed(GPUC_VK(AllocateCommandBuffers)(device, &one, &commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  succeed(GPUC_VK(BeginCommandBuffer)(commands, &begin));
  record(commands);
  const VkMemoryBarrier written{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_HOST_READ_BIT};
  GPUC_VK(CmdPipelineBarrier)
  (commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &written, 0, nullptr, 0,
   nullptr);
  succeed(GPUC_VK(EndCommandBuffer)(commands));
  VkQueue queue = VK_NULL_HANDLE;
  GPUC_VK(GetDeviceQueue)(device, 0, 0, &queue);
  const VkSubmitInfo work{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
  succeed(GPUC_VK(QueueSubmit)(queue, 1, &work, VK_NULL_HANDLE));
  succeed(GPUC_VK(QueueWaitIdle)(queue));
}

SceneLevel build_scene(Gpu& gpu) {
  constexpr auto kBottom = VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR;
  const VkAccelerationStructureGeometryKHR box{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
      .geometryType = VK_GEOMETRY_TYPE_AABBS_KHR,
      .geometry = {.aabbs = {.sType =
                                 VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                             .data = build_input<VkAabbPositionsKHR>(gpu, {{-1, -1, 1, 1, 1, 2}}),
                             .stride = sizeof(VkAabbPositionsKHR)}},
      .flags = VK_GEOMETRY_OPAQUE_BIT_KHR};
  const SceneLevel boxes = build_level(gpu, kBottom, {box}, {1});
  const SceneLevel triangles =
      build_level(gpu, kBottom, {triangles_at(gpu, {500}), triangles_at(gpu, {2, 1})}, {1, 2});
  const std::vector<VkAccelerationStructureInstanceKHR> instances = {
      {{{{1, 0, 0, 10}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, 7, 2, 1, 0, boxes.second},
      {{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 1}}}, 5, 1, 0, 0, triangles.second}};
  const VkAccelerationStructureGeometryKHR both{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
      .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
      .geometry = {
          .instances = {
              .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
              .data = build_input(gpu, instances)}}};
  return build_level(gpu, VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, {both}, {2});
}

}  // namespace gpuc::test
