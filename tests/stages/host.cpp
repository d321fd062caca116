#include "tests/stages/host.h"

#include <doctest/doctest.h>

#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/stages/gpu.h"

namespace gpuc::test {
namespace {

constexpr VkFormat kPixelFormat = VK_FORMAT_R32G32B32A32_SFLOAT;
constexpr VkImageSubresourceRange kWholeImage = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

nlohmann::json reflection_of(const std::string& source, CompileOptions options) {
  options.emit = Emit::Reflect;
  return nlohmann::json::parse(compile("test.gpu", source, options).text);
}

VkShaderStageFlagBits bit_of(const std::string& stage) {
  const std::map<std::string, VkShaderStageFlagBits> bits = {
      {"compute", VK_SHADER_STAGE_COMPUTE_BIT},
      {"vertex", VK_SHADER_STAGE_VERTEX_BIT},
      {"fragment", VK_SHADER_STAGE_FRAGMENT_BIT},
      {"geometry", VK_SHADER_STAGE_GEOMETRY_BIT},
      {"tessellation_control", VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT},
      {"tessellation_evaluation", VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT},
      {"task", VK_SHADER_STAGE_TASK_BIT_EXT},
      {"mesh", VK_SHADER_STAGE_MESH_BIT_EXT},
      {"ray_generation", VK_SHADER_STAGE_RAYGEN_BIT_KHR},
      {"intersection", VK_SHADER_STAGE_INTERSECTION_BIT_KHR},
      {"any_hit", VK_SHADER_STAGE_ANY_HIT_BIT_KHR},
      {"closest_hit", VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR},
      {"miss", VK_SHADER_STAGE_MISS_BIT_KHR},
      {"callable", VK_SHADER_STAGE_CALLABLE_BIT_KHR}};
  return bits.at(stage);
}

/// A shader on a device, with its resources bound.
class Host {
 public:
  Host(const std::string& source, const CompileOptions& options, const Words& buffer)
      : words_(compile_gpu(source, options)),
        reflection_(reflection_of(source, options)),
        gpu(reflection_["features"], reflection_["extensions"]) {
    note_library_use(words_);
    VkShaderModule module = gpu.make(GPUC_VK(CreateShaderModule), GPUC_VK(DestroyShaderModule),
                                     {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = words_.size() * sizeof(uint32_t),
                                      .pCode = words_.data()});
    for (const nlohmann::json& entry : reflection_["entry_points"]) {
      stages_.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                         .stage = bit_of(entry["stage"]),
                         .module = module,
                         .pName = entry["name"].get_ref<const std::string&>().c_str()});
    }
    data_ = gpu.buffer(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, buffer.size() * sizeof(uint32_t),
                       buffer.data());
    describe_resources();
  }

  Picture draw() {
    VkPipeline pipeline = graphics_pipeline();
    VkImage image = make_image();
    VkImageView view = gpu.make(GPUC_VK(CreateImageView), GPUC_VK(DestroyImageView),
                                {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                 .image = image,
                                 .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                 .format = kPixelFormat,
                                 .subresourceRange = kWholeImage});
    Picture picture{std::vector<Colour>(size_t{Picture::kSide} * Picture::kSide)};
    const MappedBuffer copy =
        gpu.buffer(VK_BUFFER_USAGE_TRANSFER_DST_BIT, picture.pixels.size() * sizeof(Colour));
    gpu.submit([&](VkCommandBuffer commands) {
      make_general(commands, image);
      bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
      render(commands, view);
    });
    gpu.submit([&](VkCommandBuffer commands) {
      const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                  .imageExtent = {Picture::kSide, Picture::kSide, 1}};
      GPUC_VK(CmdCopyImageToBuffer)(commands, image, VK_IMAGE_LAYOUT_GENERAL, copy.handle, 1, &all);
    });
    std::memcpy(picture.pixels.data(), copy.bytes.data(), copy.bytes.size());
    picture.buffer = data();
    return picture;
  }

  Words trace(uint32_t rays) {
    if (has(VK_SHADER_STAGE_COMPUTE_BIT)) return dispatch();
    VkPipeline pipeline = tracing_pipeline();
    const VkDeviceAddress table = binding_table(pipeline);
    const auto region = [&](uint32_t first, uint32_t count) {
      return VkStridedDeviceAddressRegionKHR{table + first * kAnyAlignment, kAnyAlignment,
                                             count * kAnyAlignment};
    };
    const std::array regions = {region(0, 1), region(1, 1), region(2, 2), region(4, 1)};
    gpu.submit([&](VkCommandBuffer commands) {
      bind(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
      const auto& [generation, miss, hit, callable] = regions;
      GPUC_VK(CmdTraceRaysKHR)(commands, &generation, &miss, &hit, &callable, rays, 1, 1);
    });
    return data();
  }

 private:
  static constexpr uint32_t kGroups = 5;

  uint32_t index_of(VkShaderStageFlagBits stage) const {
    const auto found = std::ranges::find(stages_, stage, &VkPipelineShaderStageCreateInfo::stage);
    return found == stages_.end() ? VK_SHADER_UNUSED_KHR : found - stages_.begin();
  }
  bool has(VkShaderStageFlagBits stage) const { return index_of(stage) != VK_SHADER_UNUSED_KHR; }

  Words data() const {
    Words words(data_.bytes.size() / sizeof(uint32_t));
    std::memcpy(words.data(), data_.bytes.data(), data_.bytes.size());
    return words;
  }

  void describe_resources() {
    const nlohmann::json& features = reflection_["features"];
    const uint32_t count = std::ranges::count(features, "accelerationStructure") != 0 ? 2 : 1;
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL},
        {1, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, VK_SHADER_STAGE_ALL}};
    const VkDescriptorPoolSize sizes[] = {{bindings[0].descriptorType, 1},
                                          {bindings[1].descriptorType, 1}};
    VkDescriptorSetLayout set_layout = gpu.make(
        GPUC_VK(CreateDescriptorSetLayout), GPUC_VK(DestroyDescriptorSetLayout),
        {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count, bindings});
    const VkPushConstantRange pushed{VK_SHADER_STAGE_ALL, 0, sizeof(VkDeviceAddress)};
    layout_ = gpu.make(
        GPUC_VK(CreatePipelineLayout), GPUC_VK(DestroyPipelineLayout),
        {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &pushed});
    VkDescriptorPool pool =
        gpu.make(GPUC_VK(CreateDescriptorPool), GPUC_VK(DestroyDescriptorPool),
                 {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count, sizes});
    const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                          pool, 1, &set_layout};
    succeed(GPUC_VK(AllocateDescriptorSets)(gpu.device, &one, &set_));
    if (count == 2) scene_ = build_scene(gpu);
    const VkDescriptorBufferInfo buffer{data_.handle, 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSetAccelerationStructureKHR scene{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, 1,
        &scene_.first};
    const VkWriteDescriptorSet writes[] = {
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set_, 0, 0, 1, sizes[0].type, nullptr,
         &buffer},
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &scene, set_, 1, 0, 1, sizes[1].type}};
    GPUC_VK(UpdateDescriptorSets)(gpu.device, count, writes, 0, nullptr);
  }

  void bind(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) const {
    GPUC_VK(CmdBindPipeline)(commands, point, pipeline);
    GPUC_VK(CmdBindDescriptorSets)(commands, point, layout_, 0, 1, &set_, 0, nullptr);
    GPUC_VK(CmdPushConstants)
    (commands, layout_, VK_SHADER_STAGE_ALL, 0, sizeof(VkDeviceAddress), &scene_.second);
  }

  VkImage make_image() {
    VkImage image =
        gpu.make(GPUC_VK(CreateImage), GPUC_VK(DestroyImage),
                 {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                  .imageType = VK_IMAGE_TYPE_2D,
                  .format = kPixelFormat,
                  .extent = {Picture::kSide, Picture::kSide, 1},
                  .mipLevels = 1,
                  .arrayLayers = 1,
                  .samples = VK_SAMPLE_COUNT_1_BIT,
                  .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
    VkMemoryRequirements needs;
    GPUC_VK(GetImageMemoryRequirements)(gpu.device, image, &needs);
    succeed(GPUC_VK(BindImageMemory)(gpu.device, image, gpu.allocate(needs, 0), 0));
    return image;
  }

  void make_general(VkCommandBuffer commands, VkImage image) const {
    const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                      .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                      .image = image,
                                      .subresourceRange = kWholeImage};
    GPUC_VK(CmdPipelineBarrier)
    (commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, 0,
     0, nullptr, 0, nullptr, 1, &change);
  }

  void render(VkCommandBuffer commands, VkImageView view) const {
    VkRenderingAttachmentInfo target{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                     .imageView = view,
                                     .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    std::ranges::copy(Picture::kBlank, target.clearValue.color.float32);
    const VkRenderingInfo pass{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = {{}, {Picture::kSide, Picture::kSide}},
                               .layerCount = 1,
                               .colorAttachmentCount = 1,
                               .pColorAttachments = &target};
    GPUC_VK(CmdBeginRendering)(commands, &pass);
    if (has(VK_SHADER_STAGE_MESH_BIT_EXT)) {
      GPUC_VK(CmdDrawMeshTasksEXT)(commands, 1, 1, 1);
    } else {
      GPUC_VK(CmdDraw)(commands, 3, 1, 0, 0);
    }
    GPUC_VK(CmdEndRendering)(commands);
  }

  VkPipeline graphics_pipeline() {
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = has(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)
                        ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST
                        : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineTessellationStateCreateInfo patch{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
        .patchControlPoints = 3};
    const VkViewport viewport{0, 0, Picture::kSide, Picture::kSide, 0, 1};
    const VkRect2D scissor{{}, {Picture::kSide, Picture::kSide}};
    const VkPipelineViewportStateCreateInfo view{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        nullptr,
        0,
        1,
        &viewport,
        1,
        &scissor};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendAttachmentState replace{.colorWriteMask = 0xf};
    const VkPipelineColorBlendStateCreateInfo blend{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &replace};
    const VkPipelineRenderingCreateInfo target{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               nullptr, 0, 1, &kPixelFormat};
    const VkGraphicsPipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &target,
        .stageCount = static_cast<uint32_t>(stages_.size()),
        .pStages = stages_.data(),
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pTessellationState = &patch,
        .pViewportState = &view,
        .pRasterizationState = &raster,
        .pMultisampleState = &samples,
        .pColorBlendState = &blend,
        .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    succeed(GPUC_VK(CreateGraphicsPipelines)(gpu.device, {}, 1, &info, nullptr, &pipeline));
    return gpu.keep(pipeline, GPUC_VK(DestroyPipeline));
  }

  Words dispatch() {
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr,
                                           0, stages_[0], layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    succeed(GPUC_VK(CreateComputePipelines)(gpu.device, {}, 1, &info, nullptr, &pipeline));
    gpu.keep(pipeline, GPUC_VK(DestroyPipeline));
    gpu.submit([&](VkCommandBuffer commands) {
      bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      GPUC_VK(CmdDispatch)(commands, 1, 1, 1);
    });
    return data();
  }

  /// The shader has an entry point of each of the six stages.
  VkPipeline tracing_pipeline() {
    constexpr auto kGroup = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR;
    constexpr uint32_t kNone = VK_SHADER_UNUSED_KHR;
    const auto general = [&](VkShaderStageFlagBits stage) {
      return VkRayTracingShaderGroupCreateInfoKHR{
          kGroup, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, index_of(stage), kNone,
          kNone,  kNone};
    };
    const uint32_t closest = index_of(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR);
    const VkRayTracingShaderGroupCreateInfoKHR groups[kGroups] = {
        general(VK_SHADER_STAGE_RAYGEN_BIT_KHR),
        general(VK_SHADER_STAGE_MISS_BIT_KHR),
        {kGroup, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, kNone, closest,
         index_of(VK_SHADER_STAGE_ANY_HIT_BIT_KHR), kNone},
        {kGroup, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR, kNone, closest,
         kNone, index_of(VK_SHADER_STAGE_INTERSECTION_BIT_KHR)},
        general(VK_SHADER_STAGE_CALLABLE_BIT_KHR)};
    const VkRayTracingPipelineCreateInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        .stageCount = static_cast<uint32_t>(stages_.size()),
        .pStages = stages_.data(),
        .groupCount = kGroups,
        .pGroups = groups,
        .maxPipelineRayRecursionDepth = 1,
        .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    succeed(
        GPUC_VK(CreateRayTracingPipelinesKHR)(gpu.device, {}, {}, 1, &info, nullptr, &pipeline));
    return gpu.keep(pipeline, GPUC_VK(DestroyPipeline));
  }

  VkDeviceAddress binding_table(VkPipeline pipeline) {
    // Vulkan fixes the size of a handle.
    constexpr size_t kHandleBytes = 32;
    const MappedBuffer table = gpu.buffer(VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR,
                                          kGroups * kAnyAlignment, nullptr, kAnyAlignment);
    for (uint32_t group = 0; group < kGroups; ++group) {
      std::byte* record = &table.bytes[group * kAnyAlignment];
      succeed(GPUC_VK(GetRayTracingShaderGroupHandlesKHR)(gpu.device, pipeline, group, 1,
                                                          kHandleBytes, record));
      const uint32_t word = 100 + group;
      std::memcpy(record + kHandleBytes, &word, sizeof word);
    }
    return table.address;
  }

  const Words words_;
  const nlohmann::json reflection_;
  Gpu gpu;
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
  MappedBuffer data_ = {};
  std::pair<VkAccelerationStructureKHR, VkDeviceAddress> scene_ = {};
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
};

}  // namespace

void in_both_builds(const std::function<void(const CompileOptions&)>& work) {
  unless_lacking("", [&] {
    for (const bool optimize : {false, true}) {
      INFO("-O: ", optimize);
      work({.optimize = optimize, .deny_warnings = true});
    }
  });
}

Picture draw(const std::string& source, const CompileOptions& options, const Words& buffer) {
  return Host(source, options, buffer).draw();
}

Words trace(const std::string& source, const CompileOptions& options, uint32_t rays,
            const Words& buffer) {
  return Host(source, options, buffer).trace(rays);
}

}  // namespace gpuc::test
