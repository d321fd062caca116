#include "backend/device/vulkan/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <deque>

#include "backend/device/vulkan/needs.h"
#include "backend/spirv/interface/data.h"

namespace gpuc::vulkan {
namespace {

using run::Interface;
using run::Job;
using run::Resource;
using run::ResourceKind;
using run::Texel;
using run::TexelFormat;

/// Only a depth format is sure to allow comparison.
constexpr TexelFormat kDepth = {
    spv::ImageFormatUnknown, "d32f", VK_FORMAT_D32_SFLOAT, run::Encoding::Float, {32}};

vk::DescriptorType descriptor_type(const Resource& resource) {
  using enum vk::DescriptorType;
  if (resource.kind == ResourceKind::UniformBuffer) return eUniformBuffer;
  if (resource.kind == ResourceKind::StorageBuffer) return eStorageBuffer;
  if (resource.kind == ResourceKind::Sampler) return eSampler;
  const run::ImageType& image = resource.image;
  if (image.dim == spv::DimBuffer) return image.storage ? eStorageTexelBuffer : eUniformTexelBuffer;
  if (image.dim == spv::DimSubpassData) return eInputAttachment;
  if (image.storage) return eStorageImage;
  return resource.kind == ResourceKind::SampledImage ? eCombinedImageSampler : eSampledImage;
}

/// For an array whose length is set at run time.
uint32_t elements_given(const auto& values, const Resource& resource) {
  uint32_t count = 1;
  while (values.contains({resource.set, resource.binding, count})) ++count;
  return count;
}

uint32_t descriptor_count(const Resource& resource, const Job& job) {
  if (resource.count != 0) return resource.count;
  if (resource.is_buffer()) return elements_given(job.buffers, resource);
  if (resource.has_image()) return elements_given(job.images, resource);
  // The job need name no sampler, so there are at least as many as there are images.
  uint32_t count = std::max(count_of(job.images), 1U);
  for (const auto& [slot, sampler] : job.samplers) {
    if (slot.set == resource.set && slot.binding == resource.binding)
      count = std::max(count, slot.element + 1);
  }
  return count;
}

void check_32_bit(const std::vector<run::Varying>& varyings) {
  for (const run::Varying& varying : varyings) {
    if (varying.scalar.bytes == 4) continue;
    throw Failure(fmt::format("the Vulkan runner passes only 32-bit values, and `{}` is {}",
                              varying.name, run::name_of(varying.scalar)));
  }
}

/// One shader of a pipeline. `info` points into the rest, so it stays where it is.
class StageInfo {
 public:
  StageInfo(const Context& context, const Shader& shader, const Job& job)
      : module_(context.device, {.codeSize = shader.module.words().size_bytes(),
                                 .pCode = shader.module.words().data()}) {
    for (const run::SpecConstant& constant : shader.entry.spec_constants) {
      const auto value = job.spec_constants.find(constant.id);
      if (value == job.spec_constants.end()) continue;
      entries_.push_back({constant.id, 8 * count_of(values_), constant.scalar.bytes});
      values_.push_back(value->second);
    }
    specialization_ = vk::SpecializationInfo{count_of(entries_), entries_.data(),
                                             8 * values_.size(), values_.data()};
    info = vk::PipelineShaderStageCreateInfo{.stage = stage_bit(shader.entry.stage),
                                             .module = *module_,
                                             .pName = shader.entry.name.c_str(),
                                             .pSpecializationInfo = &specialization_};
    if (job.subgroup_size != 0) choose_subgroup_size(context, shader.entry, job.subgroup_size);
    if (!shader.entry.matrices.empty()) fill_subgroups(context, shader.entry, job.subgroup_size);
  }
  StageInfo(const StageInfo&) = delete;

  vk::PipelineShaderStageCreateInfo info;

 private:
  void choose_subgroup_size(const Context& context, const Interface& entry, uint32_t size) {
    const auto [least, most] = subgroup_sizes_of(context, entry.stage);
    context.require(std::has_single_bit(size) && size >= least && size <= most,
                    fmt::format("subgroups of {} lanes in a {} shader: it has {}{}", size,
                                run::name_of(entry.stage), least,
                                most == least ? "" : fmt::format(" to {}", most)));
    if (!(context.size_control.requiredSubgroupSizeStages & info.stage)) return;
    const auto [x, y, z] = entry.workgroup_size;
    context.require_room((x * y * z + size - 1) / size,
                         fmt::format("subgroups of a chosen size, {}, in a workgroup", size),
                         GPUC_LIMIT(context.size_control, maxComputeWorkgroupSubgroups));
    size_.requiredSubgroupSize = size;
    info.pNext = &size_;
  }

  /// Cooperative matrices need every lane of a subgroup.
  void fill_subgroups(const Context& context, const Interface& entry, uint32_t chosen_size) {
    const uint32_t size = chosen_size != 0 ? chosen_size : context.properties11.subgroupSize;
    context.require(context.has("computeFullSubgroups"), "the feature computeFullSubgroups");
    context.require(
        entry.workgroup_size[0] % size == 0,
        fmt::format("cooperative matrices in a workgroup {} wide: its subgroups have {} lanes",
                    entry.workgroup_size[0], size));
    info.flags = vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups;
  }

  vk::raii::ShaderModule module_;
  std::vector<vk::SpecializationMapEntry> entries_;
  std::vector<uint64_t> values_;
  vk::SpecializationInfo specialization_;
  vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo size_;
};

}  // namespace

const TexelFormat& full_precision(run::Number number) {
  return run::texel_format(number == run::Number::Float ? spv::ImageFormatRgba32f
                           : number == run::Number::Int ? spv::ImageFormatRgba32i
                                                        : spv::ImageFormatRgba32ui);
}

const TexelFormat& format_for(const Resource& resource) {
  if (resource.compared) return kDepth;
  if (resource.image.format == spv::ImageFormatUnknown) return full_precision(resource.image.texel);
  return run::texel_format(resource.image.format);
}

SubgroupSizes subgroup_sizes_of(const Context& context, run::Stage stage) {
  const auto& control = context.size_control;
  if (control.requiredSubgroupSizeStages & stage_bit(stage)) {
    return {control.minSubgroupSize, control.maxSubgroupSize};
  }
  return {context.properties11.subgroupSize, context.properties11.subgroupSize};
}

Shader::Shader(const spirv::Module& code, std::string_view name, const Job& job,
               std::optional<run::Stage> stage)
    : module(code) {
  std::vector<Interface> entries = run::read_interfaces(module, job.spec_constants);
  if (stage) std::erase_if(entries, [&](const Interface& each) { return each.stage != *stage; });
  entry = run::choose_entry(entries, name);
  if (const std::string why = run::why_not_runnable(entry); !why.empty()) throw Failure(why);
  check_32_bit(entry.inputs);
  check_32_bit(entry.outputs);
}

Pipeline::Pipeline(const Context& context, const std::vector<const Shader*>& shaders,
                   const Job& job, PipelineOptions options)
    : context_(context) {
  // The last is the user's where the first is a helper, and its message is the one to give.
  for (size_t at = shaders.size(); at-- > 0;) {
    check_needs(context, shaders[at]->module, shaders[at]->entry);
  }
  gather_bindings(shaders, job);
  check_descriptor_counts();
  make_layout();
  std::deque<StageInfo> stages;
  std::vector<vk::PipelineShaderStageCreateInfo> infos;
  infos.reserve(shaders.size());
  for (const Shader* shader : shaders) {
    infos.push_back(stages.emplace_back(context, *shader, job).info);
  }
  vk::PipelineCreateFlags flags;
  if (options.keeps_statistics) {
    context.require(context.has("pipelineExecutableInfo"), "the feature pipelineExecutableInfo");
    flags = vk::PipelineCreateFlagBits::eCaptureStatisticsKHR;
  }
  if (shaders[0]->entry.stage == run::Stage::Compute) {
    handle = context.device.createComputePipeline(
        nullptr, {.flags = flags, .stage = infos[0], .layout = *layout});
    return;
  }
  context.require(context.can_draw, "a queue that can draw");
  point = vk::PipelineBindPoint::eGraphics;
  make_pass(shaders.size() == 2 ? &shaders[1]->entry : nullptr, job);
  make_graphics(infos, shaders[0]->entry, job, options.depth_test, flags);
}

void Pipeline::gather_bindings(const std::vector<const Shader*>& shaders, const Job& job) {
  std::map<run::Slot, const Resource*> used;
  for (const Shader* shader : shaders) {
    for (const Resource& resource : shader->entry.resources) {
      if (resource.used && !resource.is_addressed())
        used.emplace(run::Slot{resource.set, resource.binding}, &resource);
    }
    if (!shader->entry.push_constants) continue;
    const uint64_t bytes = (run::fixed_size(*shader->entry.push_constants) + 3) / 4 * 4;
    context_.require_room(bytes, "bytes of push constants",
                          GPUC_LIMIT(context_.limits, maxPushConstantsSize));
    push_bytes = std::max<uint32_t>(push_bytes, bytes);
  }
  for (const auto& [slot, resource] : used) {
    context_.require_room(uint64_t{slot.set} + 1, "descriptor sets",
                          GPUC_LIMIT(context_.limits, maxBoundDescriptorSets));
    const vk::DescriptorType type = descriptor_type(*resource);
    const auto stages = type == vk::DescriptorType::eInputAttachment
                            ? vk::ShaderStageFlagBits::eFragment
                            : vk::ShaderStageFlagBits::eAll;
    sets.resize(slot.set + 1);
    sets.back().push_back(
        {resource, {slot.binding, type, descriptor_count(*resource, job), stages}});
  }
}

/// Every binding is open to every stage, so each counts against the limits of a stage.
void Pipeline::check_descriptor_counts() const {
  std::map<vk::DescriptorType, uint64_t> counts;
  uint64_t total = 0;
  for (const std::vector<Binding>& set : sets) {
    for (const Binding& binding : set) {
      counts[binding.info.descriptorType] += binding.info.descriptorCount;
      total += binding.info.descriptorCount;
    }
  }
  using enum vk::DescriptorType;
  const vk::PhysicalDeviceLimits& limits = context_.limits;
#define GPUC_DESCRIPTORS(kind, what, count)                                            \
  context_.require_room(count, what, GPUC_LIMIT(limits, maxPerStageDescriptor##kind)); \
  context_.require_room(count, what, GPUC_LIMIT(limits, maxDescriptorSet##kind))
  GPUC_DESCRIPTORS(Samplers, "samplers", counts[eSampler] + counts[eCombinedImageSampler]);
  GPUC_DESCRIPTORS(UniformBuffers, "uniform buffers", counts[eUniformBuffer]);
  GPUC_DESCRIPTORS(StorageBuffers, "storage buffers", counts[eStorageBuffer]);
  GPUC_DESCRIPTORS(
      SampledImages, "sampled images",
      counts[eSampledImage] + counts[eCombinedImageSampler] + counts[eUniformTexelBuffer]);
  GPUC_DESCRIPTORS(StorageImages, "storage images",
                   counts[eStorageImage] + counts[eStorageTexelBuffer]);
  GPUC_DESCRIPTORS(InputAttachments, "input attachments", counts[eInputAttachment]);
#undef GPUC_DESCRIPTORS
  context_.require_room(total - counts[eSampler], "buffers and images",
                        GPUC_LIMIT(limits, maxPerStageResources));
}

void Pipeline::make_layout() {
  std::vector<vk::DescriptorSetLayout> handles;
  for (const std::vector<Binding>& set : sets) {
    std::vector<vk::DescriptorSetLayoutBinding> infos(set.size());
    std::ranges::transform(set, infos.begin(), &Binding::info);
    handles.push_back(*set_layouts.emplace_back(context_.device.createDescriptorSetLayout(
        {.bindingCount = count_of(infos), .pBindings = infos.data()})));
  }
  const vk::PushConstantRange push{vk::ShaderStageFlagBits::eAll, 0, push_bytes};
  layout =
      context_.device.createPipelineLayout({.setLayoutCount = count_of(handles),
                                            .pSetLayouts = handles.data(),
                                            .pushConstantRangeCount = push_bytes == 0 ? 0U : 1U,
                                            .pPushConstantRanges = &push});
}

void Pipeline::make_pass(const Interface* fragment, const Job& job) {
  std::vector<vk::AttachmentDescription> attachments;
  using References = std::vector<vk::AttachmentReference>;
  const auto attach = [&](References& list, size_t index, vk::Format format,
                          vk::AttachmentLoadOp load, uint32_t samples = 1) {
    list.resize(std::max(list.size(), index + 1), {VK_ATTACHMENT_UNUSED, kGeneral});
    list[index].attachment = count_of(attachments);
    attachments.push_back({.format = format,
                           .samples = static_cast<vk::SampleCountFlagBits>(samples),
                           .loadOp = load,
                           .stencilLoadOp = load,
                           .initialLayout = kGeneral,
                           .finalLayout = kGeneral});
  };
  References depth;
  References outputs;
  References inputs;
  if (fragment) {
    attach(depth, 0, kDepthAndStencil, vk::AttachmentLoadOp::eClear);
    for (const run::Varying& output : fragment->outputs) {
      const auto format = static_cast<vk::Format>(full_precision(output.scalar.number).vulkan);
      if (!colours.emplace(output.location, format).second) continue;
      attach(outputs, output.location, format, vk::AttachmentLoadOp::eClear);
    }
    for (const Resource& resource : fragment->resources) {
      if (!resource.used || descriptor_type(resource) != vk::DescriptorType::eInputAttachment)
        continue;
      for (uint32_t element = 0; element < descriptor_count(resource, job); ++element) {
        const uint64_t index = uint64_t{resource.input_attachment} + element;
        context_.require_room(index + 1, "input attachments",
                              GPUC_LIMIT(context_.limits, maxPerStageDescriptorInputAttachments));
        const auto image = job.images.find(
            input_attachments.emplace_back(run::Slot{resource.set, resource.binding, element}));
        attach(inputs, index, static_cast<vk::Format>(format_for(resource).vulkan),
               vk::AttachmentLoadOp::eLoad, image == job.images.end() ? 1 : image->second.samples);
      }
    }
  }
  const vk::SubpassDescription subpass{
      .inputAttachmentCount = count_of(inputs),
      .pInputAttachments = inputs.data(),
      .colorAttachmentCount = count_of(outputs),
      .pColorAttachments = outputs.data(),
      .pDepthStencilAttachment = fragment ? depth.data() : nullptr};
  pass = context_.device.createRenderPass({.attachmentCount = count_of(attachments),
                                           .pAttachments = attachments.data(),
                                           .subpassCount = 1,
                                           .pSubpasses = &subpass});
}

void Pipeline::make_graphics(std::span<const vk::PipelineShaderStageCreateInfo> stages,
                             const Interface& vertex, const Job& job, bool depth_test,
                             vk::PipelineCreateFlags flags) {
  const bool rasterises = stages.size() == 2;
  if (rasterises) {
    context_.require_room(job.width, "pixels across",
                          GPUC_LIMIT(context_.limits, maxFramebufferWidth));
    context_.require_room(job.height, "pixels down",
                          GPUC_LIMIT(context_.limits, maxFramebufferHeight));
  }
  for (const run::Varying& input : vertex.inputs) {
    if (!attributes.empty() && attributes.back().location == input.location) continue;
    attributes.push_back({input.location, 0,
                          static_cast<vk::Format>(full_precision(input.scalar.number).vulkan),
                          count_of(attributes) * uint32_t{sizeof(Texel)}});
  }
  const vk::VertexInputBindingDescription binding{0,
                                                  count_of(attributes) * uint32_t{sizeof(Texel)}};
  const vk::PipelineVertexInputStateCreateInfo vertices{
      .vertexBindingDescriptionCount = 1,
      .pVertexBindingDescriptions = &binding,
      .vertexAttributeDescriptionCount = count_of(attributes),
      .pVertexAttributeDescriptions = attributes.data()};
  const vk::PipelineInputAssemblyStateCreateInfo assembly{
      .topology =
          rasterises ? vk::PrimitiveTopology::eTriangleList : vk::PrimitiveTopology::ePointList};
  const vk::Viewport viewport{0, 0, static_cast<float>(job.width), static_cast<float>(job.height),
                              0, 1};
  const vk::Rect2D scissor{{0, 0}, {job.width, job.height}};
  const vk::PipelineViewportStateCreateInfo view{
      .viewportCount = 1, .pViewports = &viewport, .scissorCount = 1, .pScissors = &scissor};
  const vk::PipelineRasterizationStateCreateInfo raster{
      .rasterizerDiscardEnable = !rasterises,
      .frontFace = job.front_facing ? vk::FrontFace::eCounterClockwise : vk::FrontFace::eClockwise,
      .lineWidth = 1};
  const vk::PipelineMultisampleStateCreateInfo samples;
  const vk::StencilOpState mark{.passOp = vk::StencilOp::eReplace,
                                .compareOp = vk::CompareOp::eAlways,
                                .writeMask = 1,
                                .reference = 1};
  const vk::PipelineDepthStencilStateCreateInfo tests{
      .depthTestEnable = true,
      .depthWriteEnable = true,
      .depthCompareOp = depth_test ? vk::CompareOp::eLess : vk::CompareOp::eAlways,
      .stencilTestEnable = true,
      .front = mark,
      .back = mark};
  using enum vk::ColorComponentFlagBits;
  const std::vector writes(
      colours.empty() ? 0 : colours.rbegin()->first + 1,
      vk::PipelineColorBlendAttachmentState{.colorWriteMask = eR | eG | eB | eA});
  const vk::PipelineColorBlendStateCreateInfo blend{.attachmentCount = count_of(writes),
                                                    .pAttachments = writes.data()};
  handle = context_.device.createGraphicsPipeline(nullptr, {.flags = flags,
                                                            .stageCount = count_of(stages),
                                                            .pStages = stages.data(),
                                                            .pVertexInputState = &vertices,
                                                            .pInputAssemblyState = &assembly,
                                                            .pViewportState = &view,
                                                            .pRasterizationState = &raster,
                                                            .pMultisampleState = &samples,
                                                            .pDepthStencilState = &tests,
                                                            .pColorBlendState = &blend,
                                                            .layout = *layout,
                                                            .renderPass = *pass});
}

// A driver may make several programs of a stage, as for each width of subgroup. The first counts.
Statistics Pipeline::statistics(run::Stage stage) const {
  Statistics found;
  const auto executables =
      context_.device.getPipelineExecutablePropertiesKHR({.pipeline = *handle});
  for (uint32_t index = 0; index < executables.size() && found.empty(); ++index) {
    if (!(executables[index].stages & stage_bit(stage))) continue;
    found.emplace("Subgroup size", executables[index].subgroupSize);
    for (const auto& statistic : context_.device.getPipelineExecutableStatisticsKHR(
             {.pipeline = *handle, .executableIndex = index})) {
      using enum vk::PipelineExecutableStatisticFormatKHR;
      if (statistic.format == eUint64 || (statistic.format == eInt64 && statistic.value.i64 >= 0))
        found.emplace(statistic.name.data(), statistic.value.u64);
    }
  }
  return found;
}

}  // namespace gpuc::vulkan
