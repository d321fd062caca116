#include "backend/device/vulkan/drawing.h"

#include <algorithm>

#include "backend/device/vulkan/instrument.h"
#include "backend/device/vulkan/submission.h"

namespace gpuc::vulkan {
namespace {

using run::Job;
using run::Outputs;
using run::Texel;

void bind_vertices(Submission& submission, const Pipeline& pipeline, const Job& job,
                   uint32_t count) {
  const size_t stride = pipeline.attributes.size();
  std::vector<Texel> values(stride * count);
  for (size_t at = 0; at < stride; ++at) {
    const auto given = job.vertex_inputs.find(pipeline.attributes[at].location);
    if (given == job.vertex_inputs.end()) continue;
    for (size_t index = 0; index < std::min(count, count_of(given->second)); ++index) {
      values[index * stride + at] = given->second[index];
    }
  }
  const Buffer& buffer = submission.add_buffer(values.size() * sizeof(Texel), values.data());
  submission.commands().bindVertexBuffers(0, *buffer.handle, vk::DeviceSize{0});
}

/// The framebuffer must live until the submission has finished. The first view is the depth's.
vk::raii::Framebuffer begin_pass(const Context& context, const Submission& submission,
                                 const Pipeline& pipeline, const std::vector<vk::ImageView>& views,
                                 vk::Extent2D size) {
  auto framebuffer = context.device.createFramebuffer({.renderPass = *pipeline.pass,
                                                       .attachmentCount = count_of(views),
                                                       .pAttachments = views.data(),
                                                       .width = size.width,
                                                       .height = size.height,
                                                       .layers = 1});
  std::vector<vk::ClearValue> clears(views.size(), {.color = {}});
  if (!clears.empty()) clears[0] = vk::ClearValue{.depthStencil = {1, 0}};
  submission.commands().beginRenderPass({.renderPass = *pipeline.pass,
                                         .framebuffer = *framebuffer,
                                         .renderArea = {{0, 0}, size},
                                         .clearValueCount = count_of(clears),
                                         .pClearValues = clears.data()},
                                        vk::SubpassContents::eInline);
  return framebuffer;
}

const Picture& add_target(Submission& submission, const Job& job, vk::Format format,
                          vk::ImageUsageFlags usage, vk::ImageAspectFlags aspects) {
  return submission.add_picture({.imageType = vk::ImageType::e2D,
                                 .format = format,
                                 .extent = {job.width, job.height, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .usage = usage | vk::ImageUsageFlagBits::eTransferSrc},
                                vk::ImageViewType::e2D, aspects);
}

}  // namespace

Outputs capture_vertices(const Context& context, const Shader& vertex, const Job& job) {
  context.require(context.has("transformFeedback"),
                  "VK_EXT_transform_feedback, which running a vertex shader alone needs");
  const run::Interface& entry = vertex.entry;
  const Capture capture = capture_outputs(vertex.module, entry);
  const uint64_t vertex_bytes = uint64_t{4} * capture.stride;
  const auto& most = context.feedback;
  const std::string_view what = "bytes of one vertex's outputs";
  context.require_room(vertex_bytes, what, GPUC_LIMIT(most, maxTransformFeedbackBufferDataSize));
  context.require_room(vertex_bytes, what, GPUC_LIMIT(most, maxTransformFeedbackBufferDataStride));
  context.require_room(vertex_bytes, what, GPUC_LIMIT(most, maxTransformFeedbackStreamDataSize));
  context.require_room(vertex_bytes * job.vertex_count, "bytes of all the vertices' outputs",
                       GPUC_LIMIT(most, maxTransformFeedbackBufferSize));
  const Shader capturing(capture.module, entry.name, job, run::Stage::Vertex);
  const Pipeline pipeline(context, {&capturing}, job);

  Submission submission(context, job);
  const Buffer& captured = submission.add_buffer(vertex_bytes * job.vertex_count);
  submission.bind(pipeline);
  bind_vertices(submission, pipeline, job, job.vertex_count);
  const auto framebuffer = begin_pass(context, submission, pipeline, {}, {1, 1});
  const vk::raii::CommandBuffer& commands = submission.commands();
  commands.bindTransformFeedbackBuffersEXT(0, *captured.handle, vk::DeviceSize{0});
  commands.beginTransformFeedbackEXT(0, {});
  commands.draw(job.vertex_count, 1, 0, job.instance);
  commands.endTransformFeedbackEXT(0, {});
  commands.endRenderPass();

  Outputs outputs = submission.finish();
  const run::Words words = captured.words();
  for (size_t index = 0; index < job.vertex_count; ++index) {
    const uint32_t* first = words.data() + index * capture.stride;
    for (size_t at = 0; at < entry.outputs.size(); ++at) {
      const run::Varying& output = entry.outputs[at];
      std::vector<Texel>& values = outputs.locations[output.location];
      values.resize(job.vertex_count);
      if (output.used)
        std::copy_n(first + capture.outputs[at], output.count, &values[index][output.component]);
    }
    for (size_t at = 0; at < entry.built_in_outputs.size(); ++at) {
      const run::BuiltInVarying& output = entry.built_in_outputs[at];
      if (!output.used) continue;
      std::copy_n(first + capture.built_ins[at], output.count,
                  std::back_inserter(outputs.built_ins[output.built_in]));
    }
  }
  return outputs;
}

Outputs rasterise(const Context& context, const Shader& vertex, const Shader& fragment,
                  const Job& job, uint32_t vertex_count, bool depth_test) {
  using enum vk::ImageAspectFlagBits;
  using enum vk::ImageUsageFlagBits;
  const Pipeline pipeline(context, {&vertex, &fragment}, job, {.depth_test = depth_test});
  Submission submission(context, job);
  const Picture& depth =
      add_target(submission, job, kDepthAndStencil, eDepthStencilAttachment, eDepth | eStencil);
  std::vector<vk::ImageView> views = {*depth.view};
  std::map<uint32_t, const Picture*> targets;
  for (const auto& [location, format] : pipeline.colours) {
    targets[location] = &add_target(submission, job, format, eColorAttachment, eColor);
    views.push_back(*targets[location]->view);
  }
  submission.bind(pipeline);
  for (const run::Slot slot : pipeline.input_attachments) {
    const Picture& input = submission.picture_at(slot);
    if (input.info.extent.width < job.width || input.info.extent.height < job.height) {
      throw Failure("an input attachment is smaller than the image that is drawn");
    }
    views.push_back(*input.view);
  }
  bind_vertices(submission, pipeline, job, vertex_count);
  const auto framebuffer =
      begin_pass(context, submission, pipeline, views, {job.width, job.height});
  submission.commands().draw(vertex_count, 1, 0, job.instance);
  submission.commands().endRenderPass();
  submission.barrier();

  const size_t pixels = size_t{job.width} * job.height;
  std::map<uint32_t, const Buffer*> colours;
  for (const auto& [location, target] : targets) {
    colours[location] = &submission.download(*target, eColor, pixels * sizeof(Texel));
  }
  const Buffer& depths = submission.download(depth, eDepth, pixels * 4);
  const Buffer& stencil = submission.download(depth, eStencil, pixels);

  Outputs outputs = submission.finish();
  for (const run::Varying& output : fragment.entry.outputs) {
    const auto texels =
        colours[output.location]->texels(full_precision(output.scalar.number), pixels);
    std::vector<Texel>& values = outputs.locations[output.location];
    values.resize(pixels);
    for (size_t pixel = 0; output.used && pixel < pixels; ++pixel) {
      std::copy_n(&texels[pixel][output.component], output.count, &values[pixel][output.component]);
    }
  }
  for (const run::BuiltInVarying& output : fragment.entry.built_in_outputs) {
    if (output.built_in == spv::BuiltInFragDepth)
      outputs.built_ins[output.built_in] = depths.words();
  }
  for (const std::byte mark : stencil.bytes) outputs.killed.push_back(mark == std::byte{0});
  return outputs;
}

}  // namespace gpuc::vulkan
