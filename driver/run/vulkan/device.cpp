// The three ways to run a shader on a driver: a dispatch, a draw whose vertices are captured, and
// a draw into offscreen pixels.
#include "driver/run/vulkan/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <functional>

#include "driver/run/vulkan/helper_shaders.h"
#include "driver/run/vulkan/submission.h"
#include "frontend/base/error.h"

namespace gpuc::vulkan {
namespace {

using run::Interface;
using run::Job;
using run::Outputs;
using run::Texel;

uint32_t count_of(const auto& list) { return static_cast<uint32_t>(list.size()); }

/// The driver's own complaints become ours.
auto reporting_failures(auto work) {
  try {
    return work();
  } catch (const vk::SystemError& error) {
    throw Failure(fmt::format("Vulkan failed in {}", error.what()));
  }
}

/// One shader of a pipeline. `info` points into the rest, so it stays where it is.
class StageInfo {
 public:
  StageInfo(const Context& context, vk::ShaderModule module, vk::ShaderStageFlagBits stage,
            const Interface& entry, const Job& job) {
    for (const run::SpecConstant& constant : entry.spec_constants) {
      const auto value = job.spec_constants.find(constant.id);
      if (value == job.spec_constants.end()) continue;
      entries_.push_back({constant.id, 8 * count_of(values_), constant.scalar.bytes});
      values_.push_back(value->second);
    }
    specialization_ = vk::SpecializationInfo{count_of(entries_), entries_.data(),
                                             8 * values_.size(), values_.data()};
    info = vk::PipelineShaderStageCreateInfo{.stage = stage,
                                             .module = module,
                                             .pName = entry.name.c_str(),
                                             .pSpecializationInfo = &specialization_};
    if (job.subgroup_size != 0) choose_subgroup_size(context, entry, job.subgroup_size);
  }
  StageInfo(const StageInfo&) = delete;

  vk::PipelineShaderStageCreateInfo info;

 private:
  void choose_subgroup_size(const Context& context, const Interface& entry, uint32_t size) {
    const auto& control = context.size_control;
    const bool can_choose = static_cast<bool>(control.requiredSubgroupSizeStages & info.stage);
    const uint32_t least = can_choose ? control.minSubgroupSize : context.subgroups.subgroupSize;
    const uint32_t most = can_choose ? control.maxSubgroupSize : least;
    context.require(std::has_single_bit(size) && size >= least && size <= most,
                    fmt::format("subgroups of {} lanes in a {} shader: it has {}{}", size,
                                run::name_of(entry.stage), least,
                                most == least ? "" : fmt::format(" to {}", most)));
    size_.requiredSubgroupSize = size;
    if (can_choose) info.pNext = &size_;
  }

  std::vector<vk::SpecializationMapEntry> entries_;
  std::vector<uint64_t> values_;
  vk::SpecializationInfo specialization_;
  vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo size_;
};

/// `record` adds the commands that use the pipeline, once it is bound.
Outputs compute(const Context& context, const spirv::Module& module, const Interface& entry,
                const Job& job, const std::function<void(Submission&)>& record) {
  const run::Extent& size = entry.workgroup_size;
  bool fits =
      uint64_t{size[0]} * size[1] * size[2] <= context.limits.maxComputeWorkGroupInvocations;
  for (size_t axis = 0; axis < 3; ++axis) {
    fits = fits && size[axis] <= context.limits.maxComputeWorkGroupSize[axis];
    const uint32_t most = context.limits.maxComputeWorkGroupCount[axis];
    context.require(job.groups[axis] <= most,
                    fmt::format("room for {} workgroups along an axis: its limit is {}",
                                job.groups[axis], most));
  }
  context.require(fits, fmt::format("workgroups of {}x{}x{}", size[0], size[1], size[2]));

  Submission submission(context, job);
  const vk::PipelineLayout layout =
      submission.bind(std::array{&entry}, vk::PipelineBindPoint::eCompute);
  const StageInfo stage(context, submission.add_shader(module.words()),
                        vk::ShaderStageFlagBits::eCompute, entry, job);
  const auto pipeline =
      context.device.createComputePipeline(nullptr, {.stage = stage.info, .layout = layout});
  submission.commands().bindPipeline(vk::PipelineBindPoint::eCompute, *pipeline);
  record(submission);
  return submission.finish();
}

void dispatch(const Submission& submission, const Job& job) {
  submission.commands().dispatch(job.groups[0], job.groups[1], job.groups[2]);
}

/// One render pass with one draw call. Without a fragment shader it draws points and rasterises
/// nothing.
class Drawing {
 public:
  Drawing(const Context& context, const Job& job)
      : context_(context), job_(job), submission_(context, job) {
    context.require(context.can_draw, "a queue that can draw");
  }

  Outputs capture_vertices(const spirv::Module& module, const Interface& vertex) {
    context_.require(context_.transform_feedback,
                     "VK_EXT_transform_feedback, which running a vertex shader alone needs");
    const Capture capture = capture_outputs(module, vertex);
    add_stage(capture.module, vertex);
    const Buffer& captured = submission_.add_buffer(size_t{4} * capture.stride * job_.vertex_count);
    begin(std::array{&vertex}, job_.vertex_count, false);
    const vk::raii::CommandBuffer& commands = submission_.commands();
    commands.bindTransformFeedbackBuffersEXT(0, *captured.handle, vk::DeviceSize{0});
    commands.beginTransformFeedbackEXT(0, {});
    commands.draw(job_.vertex_count, 1, 0, job_.instance);
    commands.endTransformFeedbackEXT(0, {});
    commands.endRenderPass();

    Outputs outputs = submission_.finish();
    const run::Words words = captured.words();
    for (size_t index = 0; index < job_.vertex_count; ++index) {
      const uint32_t* first = words.data() + index * capture.stride;
      for (size_t at = 0; at < vertex.outputs.size(); ++at) {
        const run::Varying& output = vertex.outputs[at];
        std::vector<Texel>& values = outputs.locations[output.location];
        values.resize(job_.vertex_count);
        if (output.used)
          std::copy_n(first + capture.outputs[at], output.count, &values[index][output.component]);
      }
      for (size_t at = 0; at < vertex.built_in_outputs.size(); ++at) {
        const run::BuiltInVarying& output = vertex.built_in_outputs[at];
        if (!output.used) continue;
        std::copy_n(first + capture.built_ins[at], output.count,
                    std::back_inserter(outputs.built_ins[output.built_in]));
      }
    }
    return outputs;
  }

  Outputs rasterise(std::span<const uint32_t> vertex_words, const Interface& vertex,
                    std::span<const uint32_t> fragment_words, const Interface& fragment,
                    uint32_t vertex_count, bool depth_test) {
    add_stage(vertex_words, vertex);
    add_stage(fragment_words, fragment);
    add_targets(fragment);
    begin(std::array{&vertex, &fragment}, vertex_count, depth_test);
    submission_.commands().draw(vertex_count, 1, 0, job_.instance);
    submission_.commands().endRenderPass();
    submission_.barrier();

    using enum vk::ImageAspectFlagBits;
    const size_t pixels = size_t{job_.width} * job_.height;
    std::vector<const Buffer*> colours;
    colours.reserve(colours_.size());
    for (const Picture* target : colours_) {
      colours.push_back(target ? &submission_.download(*target, eColor, pixels * sizeof(Texel))
                               : nullptr);
    }
    const Buffer& depths = submission_.download(*depth_, eDepth, pixels * 4);
    const Buffer& stencil = submission_.download(*depth_, eStencil, pixels);

    Outputs outputs = submission_.finish();
    for (const run::Varying& output : fragment.outputs) {
      const auto texels =
          colours[output.location]->texels(full_precision(output.scalar.number), pixels);
      std::vector<Texel>& values = outputs.locations[output.location];
      values.resize(pixels);
      for (size_t pixel = 0; output.used && pixel < pixels; ++pixel) {
        std::copy_n(&texels[pixel][output.component], output.count,
                    &values[pixel][output.component]);
      }
    }
    for (const run::BuiltInVarying& output : fragment.built_in_outputs) {
      if (output.built_in == spv::BuiltInFragDepth)
        outputs.built_ins[output.built_in] = depths.words();
    }
    for (const std::byte mark : stencil.bytes) outputs.killed.push_back(mark == std::byte{0});
    return outputs;
  }

 private:
  void add_stage(std::span<const uint32_t> words, const Interface& entry) {
    for (const auto* varyings : {&entry.inputs, &entry.outputs}) {
      for (const run::Varying& varying : *varyings) {
        if (varying.scalar.bytes == 4) continue;
        throw Failure(fmt::format("the Vulkan runner passes only 32-bit values, and `{}` is {}",
                                  varying.name, run::name_of(varying.scalar)));
      }
    }
    const bool vertex = entry.stage == run::Stage::Vertex;
    if (std::ranges::any_of(entry.resources, &run::Resource::writable)) {
      context_.require(!vertex || context_.features.vertexPipelineStoresAndAtomics,
                       "the feature vertexPipelineStoresAndAtomics");
      context_.require(vertex || context_.features.fragmentStoresAndAtomics,
                       "the feature fragmentStoresAndAtomics");
    }
    stages_.emplace_back(
        context_, submission_.add_shader(words),
        vertex ? vk::ShaderStageFlagBits::eVertex : vk::ShaderStageFlagBits::eFragment, entry,
        job_);
  }

  const Picture* add_target(vk::Format format, vk::ImageUsageFlags usage,
                            vk::ImageAspectFlags aspects) {
    return &submission_.add_picture({.imageType = vk::ImageType::e2D,
                                     .format = format,
                                     .extent = {job_.width, job_.height, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .usage = usage | vk::ImageUsageFlagBits::eTransferSrc},
                                    vk::ImageViewType::e2D, aspects);
  }

  /// The stencil records which pixels were drawn.
  void add_targets(const Interface& fragment) {
    using enum vk::ImageAspectFlagBits;
    for (const run::Varying& output : fragment.outputs) {
      context_.require(output.location < context_.limits.maxColorAttachments,
                       fmt::format("a colour attachment {}", output.location));
      colours_.resize(output.location + 1);
      if (colours_.back()) continue;
      colours_.back() =
          add_target(static_cast<vk::Format>(full_precision(output.scalar.number).vulkan),
                     vk::ImageUsageFlagBits::eColorAttachment, eColor);
    }
    depth_ = add_target(vk::Format::eD32SfloatS8Uint,
                        vk::ImageUsageFlagBits::eDepthStencilAttachment, eDepth | eStencil);
  }

  void begin_pass() {
    const vk::Extent2D size = depth_ ? vk::Extent2D{job_.width, job_.height} : vk::Extent2D{1, 1};
    std::vector<vk::AttachmentDescription> attachments;
    std::vector<vk::ImageView> views;
    const auto attach = [&](const Picture* picture, vk::AttachmentLoadOp load) {
      if (!picture) return vk::AttachmentReference{VK_ATTACHMENT_UNUSED, kGeneral};
      if (picture->info.extent.width < size.width || picture->info.extent.height < size.height) {
        throw Failure("an input attachment is smaller than the image that is drawn");
      }
      views.push_back(*picture->view);
      attachments.push_back({.format = picture->info.format,
                             .samples = picture->info.samples,
                             .loadOp = load,
                             .stencilLoadOp = load,
                             .initialLayout = kGeneral,
                             .finalLayout = kGeneral});
      return vk::AttachmentReference{count_of(views) - 1, kGeneral};
    };
    const vk::AttachmentReference depth = attach(depth_, vk::AttachmentLoadOp::eClear);
    std::vector<vk::AttachmentReference> colours;
    colours.reserve(colours_.size());
    for (const Picture* target : colours_)
      colours.push_back(attach(target, vk::AttachmentLoadOp::eClear));
    std::vector<vk::AttachmentReference> inputs;
    for (const Picture* input : submission_.input_attachments())
      inputs.push_back(attach(input, vk::AttachmentLoadOp::eLoad));
    const vk::SubpassDescription subpass{.inputAttachmentCount = count_of(inputs),
                                         .pInputAttachments = inputs.data(),
                                         .colorAttachmentCount = count_of(colours),
                                         .pColorAttachments = colours.data(),
                                         .pDepthStencilAttachment = &depth};
    pass_ = context_.device.createRenderPass({.attachmentCount = count_of(attachments),
                                              .pAttachments = attachments.data(),
                                              .subpassCount = 1,
                                              .pSubpasses = &subpass});
    framebuffer_ = context_.device.createFramebuffer({.renderPass = *pass_,
                                                      .attachmentCount = count_of(views),
                                                      .pAttachments = views.data(),
                                                      .width = size.width,
                                                      .height = size.height,
                                                      .layers = 1});
    std::vector<vk::ClearValue> clears(views.size(), {.color = {}});
    if (depth_) clears[depth.attachment] = vk::ClearValue{.depthStencil = {1, 0}};
    submission_.commands().beginRenderPass({.renderPass = *pass_,
                                            .framebuffer = *framebuffer_,
                                            .renderArea = {{0, 0}, size},
                                            .clearValueCount = count_of(clears),
                                            .pClearValues = clears.data()},
                                           vk::SubpassContents::eInline);
  }

  /// One buffer holds each vertex in turn, with four words for every location.
  std::vector<vk::VertexInputAttributeDescription> bind_vertices(const Interface& vertex,
                                                                 uint32_t count) {
    std::vector<vk::VertexInputAttributeDescription> attributes;
    for (const run::Varying& input : vertex.inputs) {
      if (!attributes.empty() && attributes.back().location == input.location) continue;
      context_.require(input.location < context_.limits.maxVertexInputAttributes,
                       fmt::format("a vertex input {}", input.location));
      attributes.push_back({input.location, 0,
                            static_cast<vk::Format>(full_precision(input.scalar.number).vulkan),
                            count_of(attributes) * uint32_t{sizeof(Texel)}});
    }
    std::vector<Texel> values(attributes.size() * count);
    for (size_t at = 0; at < attributes.size(); ++at) {
      const auto given = job_.vertex_inputs.find(attributes[at].location);
      if (given == job_.vertex_inputs.end()) continue;
      for (size_t index = 0; index < std::min(count, count_of(given->second)); ++index) {
        values[index * attributes.size() + at] = given->second[index];
      }
    }
    const Buffer& buffer = submission_.add_buffer(values.size() * sizeof(Texel), values.data());
    submission_.commands().bindVertexBuffers(0, *buffer.handle, vk::DeviceSize{0});
    return attributes;
  }

  /// Leaves the pass open, with everything bound.
  void begin(std::span<const Interface* const> entries, uint32_t vertex_count, bool depth_test) {
    const vk::PipelineLayout layout = submission_.bind(entries, vk::PipelineBindPoint::eGraphics);
    begin_pass();
    const auto attributes = bind_vertices(*entries[0], vertex_count);
    const vk::VertexInputBindingDescription binding{0,
                                                    count_of(attributes) * uint32_t{sizeof(Texel)}};
    const vk::PipelineVertexInputStateCreateInfo vertices{
        .vertexBindingDescriptionCount = 1,
        .pVertexBindingDescriptions = &binding,
        .vertexAttributeDescriptionCount = count_of(attributes),
        .pVertexAttributeDescriptions = attributes.data()};
    const vk::PipelineInputAssemblyStateCreateInfo assembly{
        .topology =
            depth_ ? vk::PrimitiveTopology::eTriangleList : vk::PrimitiveTopology::ePointList};
    const vk::Viewport viewport{
        0, 0, static_cast<float>(job_.width), static_cast<float>(job_.height), 0, 1};
    const vk::Rect2D scissor{{0, 0}, {job_.width, job_.height}};
    const vk::PipelineViewportStateCreateInfo view{
        .viewportCount = 1, .pViewports = &viewport, .scissorCount = 1, .pScissors = &scissor};
    const vk::PipelineRasterizationStateCreateInfo raster{
        .rasterizerDiscardEnable = !depth_,
        .frontFace =
            job_.front_facing ? vk::FrontFace::eCounterClockwise : vk::FrontFace::eClockwise,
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
    const std::vector writes(colours_.size(), vk::PipelineColorBlendAttachmentState{
                                                  .colorWriteMask = eR | eG | eB | eA});
    const vk::PipelineColorBlendStateCreateInfo blend{.attachmentCount = count_of(writes),
                                                      .pAttachments = writes.data()};
    const std::array stages = {stages_.front().info, stages_.back().info};
    pipeline_ = context_.device.createGraphicsPipeline(nullptr, {.stageCount = count_of(stages_),
                                                                 .pStages = stages.data(),
                                                                 .pVertexInputState = &vertices,
                                                                 .pInputAssemblyState = &assembly,
                                                                 .pViewportState = &view,
                                                                 .pRasterizationState = &raster,
                                                                 .pMultisampleState = &samples,
                                                                 .pDepthStencilState = &tests,
                                                                 .pColorBlendState = &blend,
                                                                 .layout = layout,
                                                                 .renderPass = *pass_});
    submission_.commands().bindPipeline(vk::PipelineBindPoint::eGraphics, *pipeline_);
  }

  const Context& context_;
  const Job& job_;
  Submission submission_;
  std::deque<StageInfo> stages_;
  /// By location. Null where there is no output.
  std::vector<const Picture*> colours_;
  const Picture* depth_ = nullptr;
  vk::raii::RenderPass pass_ = nullptr;
  vk::raii::Framebuffer framebuffer_ = nullptr;
  vk::raii::Pipeline pipeline_ = nullptr;
};

Interface entry_for(const Context& context, const spirv::Module& module, std::string_view name,
                    const Job& job, std::optional<run::Stage> stage = {}) {
  context.check(module);
  std::vector<Interface> entries = run::read_interfaces(module, job.spec_constants);
  if (stage) std::erase_if(entries, [&](const Interface& entry) { return entry.stage != *stage; });
  return run::choose_entry(entries, name);
}

}  // namespace

Device::Device(std::string_view choice)
    : context_(reporting_failures([&] { return std::make_unique<Context>(choice); })) {}

Device::~Device() = default;

const std::string& Device::name() const { return context_->name; }

uint32_t Device::subgroup_size() const { return context_->subgroups.subgroupSize; }

bool Device::supports(std::string_view extension) const { return context_->supports(extension); }

Outputs Device::run(const spirv::Module& module, const Job& job) {
  const Interface entry = entry_for(*context_, module, job.entry, job);
  return reporting_failures([&] {
    switch (entry.stage) {
      case run::Stage::Compute:
        return compute(*context_, module, entry, job,
                       [&](Submission& submission) { dispatch(submission, job); });
      case run::Stage::Vertex: return Drawing(*context_, job).capture_vertices(module, entry);
      case run::Stage::Fragment:
        return Drawing(*context_, job)
            .rasterise(plane_shader(entry, job), {.name = "main", .stage = run::Stage::Vertex},
                       module.words(), entry, 3, false);
      case run::Stage::Other: break;
    }
    throw Failure(fmt::format("`{}` is not a compute, vertex or fragment shader", entry.name));
  });
}

std::vector<double> Device::time(const spirv::Module& module, const Job& job, uint32_t dispatches) {
  const Interface entry = entry_for(*context_, module, job.entry, job, run::Stage::Compute);
  context_->require(context_->limits.timestampComputeAndGraphics, "timestamps");
  return reporting_failures([&] {
    const uint32_t count = dispatches + 1;
    const auto stamps = context_->device.createQueryPool(
        {.queryType = vk::QueryType::eTimestamp, .queryCount = count});
    compute(*context_, module, entry, job, [&](Submission& submission) {
      submission.commands().resetQueryPool(*stamps, 0, count);
      for (uint32_t i = 0; i < count; ++i) {
        if (i != 0) dispatch(submission, job);
        submission.barrier();
        submission.commands().writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe, *stamps, i);
      }
    });
    const auto [status, ticks] =
        stamps.getResults<uint64_t>(0, count, count * sizeof(uint64_t), sizeof(uint64_t),
                                    vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait);
    std::vector<double> seconds(dispatches);
    for (uint32_t i = 0; i < dispatches; ++i) {
      seconds[i] =
          static_cast<double>(ticks[i + 1] - ticks[i]) * context_->limits.timestampPeriod / 1e9;
    }
    return seconds;
  });
}

Outputs Device::draw(const Draw& draw, const Job& job) {
  const Interface vertex =
      entry_for(*context_, draw.vertex, draw.vertex_entry, job, run::Stage::Vertex);
  const Interface fragment =
      entry_for(*context_, draw.fragment, draw.fragment_entry, job, run::Stage::Fragment);
  return reporting_failures([&] {
    return Drawing(*context_, job)
        .rasterise(draw.vertex.words(), vertex, draw.fragment.words(), fragment, job.vertex_count,
                   draw.depth_test);
  });
}

}  // namespace gpuc::vulkan
