#include "driver/run/vulkan/submission.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "driver/run/data.h"
#include "driver/run/vulkan/helper_shaders.h"
#include "frontend/base/error.h"

namespace gpuc::vulkan {
namespace {

using run::Resource;
using run::ResourceKind;
using run::Slot;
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

vk::ImageViewType view_type(const run::ImageType& image) {
  using enum vk::ImageViewType;
  switch (image.dim) {
    case spv::Dim1D: return image.arrayed ? e1DArray : e1D;
    case spv::Dim3D: return e3D;
    case spv::DimCube: return image.arrayed ? eCubeArray : eCube;
    default: return image.arrayed ? e2DArray : e2D;
  }
}

vk::ImageCreateInfo image_info(const run::ImageType& type, const run::Image& image,
                               const TexelFormat& format) {
  using enum vk::ImageUsageFlagBits;
  vk::ImageUsageFlags usage = eTransferSrc | eTransferDst;
  usage |= type.dim == spv::DimSubpassData ? eInputAttachment : type.storage ? eStorage : eSampled;
  if (type.multisampled) usage |= eStorage;
  vk::ImageCreateFlags flags;
  if (type.dim == spv::DimCube) flags = vk::ImageCreateFlagBits::eCubeCompatible;
  return {.flags = flags,
          .imageType = type.dim == spv::Dim1D   ? vk::ImageType::e1D
                       : type.dim == spv::Dim3D ? vk::ImageType::e3D
                                                : vk::ImageType::e2D,
          .format = static_cast<vk::Format>(format.vulkan),
          .extent = {image.extent[0], image.extent[1], image.extent[2]},
          .mipLevels = type.storage ? 1 : static_cast<uint32_t>(image.levels.size()),
          .arrayLayers = image.layers,
          .samples = static_cast<vk::SampleCountFlagBits>(image.samples),
          .usage = usage};
}

const TexelFormat& format_for(const Resource& resource) {
  if (resource.compared) return kDepth;
  if (resource.image.format == spv::ImageFormatUnknown) return full_precision(resource.image.texel);
  return run::texel_format(resource.image.format);
}

template <class Value>
const Value& given(const std::map<Slot, Value>& values, Slot slot, const Resource& resource) {
  const auto found = values.find(slot);
  if (found != values.end()) return found->second;
  throw Failure(fmt::format("nothing is bound at {}, which the shader uses as `{}`",
                            run::name_of(slot), resource.name));
}

/// For an array whose length is set at run time.
uint32_t elements_given(const auto& values, const Resource& resource) {
  uint32_t count = 1;
  while (values.contains({resource.set, resource.binding, count})) ++count;
  return count;
}

}  // namespace

const TexelFormat& full_precision(run::Number number) {
  return run::texel_format(number == run::Number::Float ? spv::ImageFormatRgba32f
                           : number == run::Number::Int ? spv::ImageFormatRgba32i
                                                        : spv::ImageFormatRgba32ui);
}

run::Words Buffer::words() const {
  run::Words words(bytes.size() / 4);
  std::ranges::copy(bytes.first(4 * words.size()), reinterpret_cast<std::byte*>(words.data()));
  return words;
}

std::vector<run::Texel> Buffer::texels(const TexelFormat& format, size_t count) const {
  std::vector<run::Texel> texels(count);
  for (size_t index = 0; index < count; ++index) {
    std::memcpy(&texels[index], &bytes[index * format.bytes()], format.bytes());
    texels[index] = format.unpack(texels[index]);
  }
  return texels;
}

Submission::Submission(const Context& context, const run::Job& job)
    : context_(context),
      job_(job),
      commands_(std::move(context.device.allocateCommandBuffers(
          {.commandPool = *context.command_pool, .commandBufferCount = 1})[0])) {
  commands_.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
}

const Buffer& Submission::add_buffer(size_t bytes, const void* contents) {
  using enum vk::BufferUsageFlagBits;
  vk::BufferUsageFlags usage = eTransferSrc | eTransferDst | eUniformBuffer | eStorageBuffer |
                               eUniformTexelBuffer | eStorageTexelBuffer | eVertexBuffer;
  if (context_.transform_feedback) usage |= eTransformFeedbackBufferEXT;
  auto handle = context_.device.createBuffer({.size = std::max<size_t>(bytes, 1), .usage = usage});
  auto memory = context_.allocate(
      handle.getMemoryRequirements(),
      vk::MemoryPropertyFlagBits::eHostVisible | vk::MemoryPropertyFlagBits::eHostCoherent);
  handle.bindMemory(*memory, 0);
  const std::span mapped(static_cast<std::byte*>(memory.mapMemory(0, VK_WHOLE_SIZE)), bytes);
  if (contents) {
    std::memcpy(mapped.data(), contents, bytes);
  } else {
    std::ranges::fill(mapped, std::byte{0});
  }
  return buffers_.emplace_back(Buffer{std::move(memory), std::move(handle), mapped});
}

const Buffer& Submission::add_texels(const TexelFormat& format,
                                     std::span<const run::Texel> texels) {
  const Buffer& buffer = add_buffer(texels.size() * format.bytes());
  for (size_t index = 0; index < texels.size(); ++index) {
    std::memcpy(&buffer.bytes[index * format.bytes()], format.pack(texels[index]).data(),
                format.bytes());
  }
  return buffer;
}

const Picture& Submission::add_picture(const vk::ImageCreateInfo& info, vk::ImageViewType view_type,
                                       vk::ImageAspectFlags aspects) {
  vk::ImageFormatProperties most;
  const vk::Result known =
      (*context_.physical)
          .getImageFormatProperties(info.format, info.imageType, info.tiling, info.usage,
                                    info.flags, &most, *context_.physical.getDispatcher());
  context_.require(known == vk::Result::eSuccess && (most.sampleCounts & info.samples) &&
                       info.extent.width <= most.maxExtent.width &&
                       info.extent.height <= most.maxExtent.height &&
                       info.extent.depth <= most.maxExtent.depth &&
                       info.arrayLayers <= most.maxArrayLayers,
                   fmt::format("{} images of {}x{}x{} texels, {} layers and {} samples for {}",
                               vk::to_string(info.format), info.extent.width, info.extent.height,
                               info.extent.depth, info.arrayLayers, vk::to_string(info.samples),
                               vk::to_string(info.usage)));
  auto handle = context_.device.createImage(info);
  auto memory =
      context_.allocate(handle.getMemoryRequirements(), vk::MemoryPropertyFlagBits::eDeviceLocal);
  handle.bindMemory(*memory, 0);
  const vk::ImageSubresourceRange range{aspects, 0, info.mipLevels, 0, info.arrayLayers};
  auto view = context_.device.createImageView(
      {.image = *handle, .viewType = view_type, .format = info.format, .subresourceRange = range});
  commands_.pipelineBarrier(
      vk::PipelineStageFlagBits::eTopOfPipe, vk::PipelineStageFlagBits::eAllCommands, {}, {}, {},
      vk::ImageMemoryBarrier{
          .dstAccessMask = vk::AccessFlagBits::eMemoryRead | vk::AccessFlagBits::eMemoryWrite,
          .newLayout = kGeneral,
          .image = *handle,
          .subresourceRange = range});
  return pictures_.emplace_back(
      Picture{std::move(memory), std::move(handle), std::move(view), info});
}

vk::ShaderModule Submission::add_shader(std::span<const uint32_t> words) {
  return *shaders_.emplace_back(
      context_.device.createShaderModule({.codeSize = words.size_bytes(), .pCode = words.data()}));
}

vk::Sampler Submission::add_sampler(const Resource& resource) {
  const bool linear = job_.sampler.filter == run::Filter::Linear && !resource.samples_integers;
  const vk::Filter filter = linear ? vk::Filter::eLinear : vk::Filter::eNearest;
  using enum vk::SamplerAddressMode;
  const auto wrap = job_.sampler.wrap == run::Wrap::Repeat        ? eRepeat
                    : job_.sampler.wrap == run::Wrap::ClampToEdge ? eClampToEdge
                                                                  : eMirroredRepeat;
  return *samplers_.emplace_back(context_.device.createSampler(
      {.magFilter = filter,
       .minFilter = filter,
       .mipmapMode = linear ? vk::SamplerMipmapMode::eLinear : vk::SamplerMipmapMode::eNearest,
       .addressModeU = wrap,
       .addressModeV = wrap,
       .addressModeW = wrap,
       .compareEnable = resource.compared,
       .compareOp = vk::CompareOp::eLessOrEqual,
       .maxLod = VK_LOD_CLAMP_NONE}));
}

const Buffer& Submission::download(const Picture& picture, vk::ImageAspectFlagBits aspect,
                                   size_t bytes) {
  const Buffer& buffer = add_buffer(bytes);
  commands_.copyImageToBuffer(
      *picture.handle, kGeneral, *buffer.handle,
      vk::BufferImageCopy{.imageSubresource = {aspect, 0, 0, picture.info.arrayLayers},
                          .imageExtent = picture.info.extent});
  return buffer;
}

/// No transfer command reaches a multisampled image, so a shader does it.
void Submission::copy_samples(const Picture& picture, const Buffer& buffer, Slot slot,
                              run::Number texel, bool to_image) {
  const run::Image& image = job_.images.at(slot);
  const vk::ImageView layers = *image_views_.emplace_back(context_.device.createImageView(
      {.image = *picture.handle,
       .viewType = vk::ImageViewType::e2DArray,
       .format = picture.info.format,
       .subresourceRange = {vk::ImageAspectFlagBits::eColor, 0, 1, 0, image.layers}}));
  constexpr auto kCompute = vk::ShaderStageFlagBits::eCompute;
  const vk::PipelineLayout layout =
      bind_sets({{{.binding = {0, vk::DescriptorType::eStorageBuffer, 1, kCompute},
                   .buffer = {*buffer.handle, 0, VK_WHOLE_SIZE}},
                  {.binding = {1, vk::DescriptorType::eStorageImage, 1, kCompute},
                   .image = {.imageView = layers, .imageLayout = kGeneral}}}},
                0, vk::PipelineBindPoint::eCompute);
  const vk::ShaderModule shader = add_shader(sample_copy_shader(texel, image, to_image));
  pipelines_.push_back(context_.device.createComputePipeline(
      nullptr,
      {.stage = {.stage = kCompute, .module = shader, .pName = "main"}, .layout = layout}));
  commands_.bindPipeline(vk::PipelineBindPoint::eCompute, *pipelines_.back());
  commands_.dispatch(image.extent[0], image.extent[1], image.layers);
}

void Submission::upload_buffer(const Resource& resource, Slot slot, Descriptor& descriptor) {
  const run::Words& words = given(job_.buffers, slot, resource);
  const Buffer& buffer = add_buffer(4 * words.size(), words.data());
  const bool uniform = resource.kind == ResourceKind::UniformBuffer;
  const size_t most =
      uniform ? context_.limits.maxUniformBufferRange : context_.limits.maxStorageBufferRange;
  context_.require(buffer.bytes.size() <= most,
                   fmt::format("room for the {} bytes at {}: its limit is {}", buffer.bytes.size(),
                               run::name_of(slot), most));
  bound_buffers_[slot] = &buffer;
  descriptor.buffer = vk::DescriptorBufferInfo{*buffer.handle, 0, VK_WHOLE_SIZE};
}

void Submission::upload_image(const Resource& resource, Slot slot, Descriptor& descriptor) {
  const run::Image& image = given(job_.images, slot, resource);
  const run::ImageType& type = resource.image;
  const TexelFormat& format = format_for(resource);
  if (type.dim == spv::DimBuffer) {
    const Buffer& buffer = add_texels(format, image.levels.at(0));
    descriptor.texels = *buffer_views_.emplace_back(
        context_.device.createBufferView({.buffer = *buffer.handle,
                                          .format = static_cast<vk::Format>(format.vulkan),
                                          .range = VK_WHOLE_SIZE}));
    if (type.storage) storage_images_.push_back({slot, type.texel, &format, nullptr, &buffer});
    return;
  }
  const auto aspect =
      resource.compared ? vk::ImageAspectFlagBits::eDepth : vk::ImageAspectFlagBits::eColor;
  const Picture& picture = add_picture(image_info(type, image, format), view_type(type), aspect);
  descriptor.image.imageView = *picture.view;
  descriptor.image.imageLayout = kGeneral;
  if (type.storage) storage_images_.push_back({slot, type.texel, &format, &picture, nullptr});
  if (type.dim == spv::DimSubpassData) {
    const size_t index = size_t{resource.input_attachment} + slot.element;
    context_.require(index < context_.limits.maxPerStageDescriptorInputAttachments,
                     fmt::format("an input attachment {}", index));
    input_attachments_.resize(std::max(input_attachments_.size(), index + 1));
    input_attachments_[index] = &picture;
  }
  if (type.multisampled) {
    const Buffer& texels = add_texels(full_precision(type.texel), image.levels.at(0));
    return copy_samples(picture, texels, slot, type.texel, true);
  }
  for (uint32_t level = 0; level < picture.info.mipLevels; ++level) {
    const run::Extent size = image.extent_of(level);
    commands_.copyBufferToImage(
        *add_texels(format, image.levels.at(level)).handle, *picture.handle, kGeneral,
        vk::BufferImageCopy{.imageSubresource = {aspect, level, 0, image.layers},
                            .imageExtent = {size[0], size[1], size[2]}});
  }
}

void Submission::add_descriptors(const Resource& resource, std::vector<Descriptor>& set) {
  uint32_t count = resource.count;
  if (count == 0) {
    // Samplers are all alike and the job names none, so there are as many as there are images.
    count = resource.is_buffer()   ? elements_given(job_.buffers, resource)
            : resource.has_image() ? elements_given(job_.images, resource)
                                   : std::max<uint32_t>(job_.images.size(), 1);
  }
  Descriptor descriptor{.binding = {resource.binding, descriptor_type(resource), count,
                                    vk::ShaderStageFlagBits::eAll}};
  if (descriptor.binding.descriptorType == vk::DescriptorType::eInputAttachment) {
    descriptor.binding.stageFlags = vk::ShaderStageFlagBits::eFragment;
  }
  if (resource.kind == ResourceKind::Sampler || resource.kind == ResourceKind::SampledImage) {
    descriptor.image.sampler = add_sampler(resource);
  }
  for (; descriptor.element < count; ++descriptor.element) {
    const Slot slot{resource.set, resource.binding, descriptor.element};
    if (resource.is_buffer()) upload_buffer(resource, slot, descriptor);
    if (resource.has_image()) upload_image(resource, slot, descriptor);
    set.push_back(descriptor);
  }
}

vk::PipelineLayout Submission::bind_sets(const std::vector<std::vector<Descriptor>>& sets,
                                         uint32_t push_bytes, vk::PipelineBindPoint point) {
  const vk::raii::Device& device = context_.device;
  std::vector<vk::DescriptorSetLayout> set_layouts;
  std::vector<vk::DescriptorPoolSize> sizes;
  for (const std::vector<Descriptor>& set : sets) {
    std::vector<vk::DescriptorSetLayoutBinding> bindings;
    for (const Descriptor& descriptor : set) {
      if (descriptor.element != 0) continue;
      bindings.push_back(descriptor.binding);
      sizes.push_back({descriptor.binding.descriptorType, descriptor.binding.descriptorCount});
    }
    set_layouts.push_back(*set_layouts_.emplace_back(device.createDescriptorSetLayout(
        {.bindingCount = static_cast<uint32_t>(bindings.size()), .pBindings = bindings.data()})));
  }
  const auto set_count = static_cast<uint32_t>(sets.size());
  const vk::PushConstantRange push{vk::ShaderStageFlagBits::eAll, 0, push_bytes};
  const vk::PipelineLayout layout = *layouts_.emplace_back(
      device.createPipelineLayout({.setLayoutCount = set_count,
                                   .pSetLayouts = set_layouts.data(),
                                   .pushConstantRangeCount = push_bytes == 0 ? 0U : 1U,
                                   .pPushConstantRanges = &push}));
  if (sets.empty()) return layout;

  const vk::DescriptorPool pool = *pools_.emplace_back(
      device.createDescriptorPool({.maxSets = set_count,
                                   .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                                   .pPoolSizes = sizes.data()}));
  // These go with their pool.
  const std::vector<vk::DescriptorSet> handles = (*device).allocateDescriptorSets(
      {.descriptorPool = pool, .descriptorSetCount = set_count, .pSetLayouts = set_layouts.data()},
      *device.getDispatcher());
  for (uint32_t set = 0; set < set_count; ++set) {
    for (const Descriptor& descriptor : sets[set]) {
      device.updateDescriptorSets(
          vk::WriteDescriptorSet{.dstSet = handles[set],
                                 .dstBinding = descriptor.binding.binding,
                                 .dstArrayElement = descriptor.element,
                                 .descriptorCount = 1,
                                 .descriptorType = descriptor.binding.descriptorType,
                                 .pImageInfo = &descriptor.image,
                                 .pBufferInfo = &descriptor.buffer,
                                 .pTexelBufferView = &descriptor.texels},
          {});
    }
  }
  commands_.bindDescriptorSets(point, layout, 0, handles, {});
  return layout;
}

vk::PipelineLayout Submission::bind(std::span<const run::Interface* const> stages,
                                    vk::PipelineBindPoint point) {
  std::map<Slot, const Resource*> used;
  uint32_t push_bytes = 0;
  for (const run::Interface* stage : stages) {
    for (const Resource& resource : stage->resources) {
      if (resource.used) used.emplace(Slot{resource.set, resource.binding}, &resource);
    }
    if (stage->push_constants) {
      const uint64_t bytes = (run::fixed_size(*stage->push_constants) + 3) / 4 * 4;
      context_.require(bytes <= context_.limits.maxPushConstantsSize,
                       fmt::format("room for {} bytes of push constants", bytes));
      push_bytes = std::max<uint32_t>(push_bytes, bytes);
    }
  }
  std::vector<std::vector<Descriptor>> sets;
  for (const auto& [slot, resource] : used) {
    context_.require(slot.set < context_.limits.maxBoundDescriptorSets,
                     fmt::format("a descriptor set {}", slot.set));
    sets.resize(slot.set + 1);
    add_descriptors(*resource, sets[slot.set]);
  }
  barrier();
  const vk::PipelineLayout layout = bind_sets(sets, push_bytes, point);
  if (push_bytes != 0) {
    run::Words words = job_.push_constants;
    words.resize(push_bytes / 4);
    commands_.pushConstants<uint32_t>(layout, vk::ShaderStageFlagBits::eAll, 0, words);
  }
  return layout;
}

void Submission::barrier() {
  using enum vk::AccessFlagBits;
  const auto all = vk::PipelineStageFlagBits::eAllCommands;
  commands_.pipelineBarrier(
      all, all | vk::PipelineStageFlagBits::eHost, {},
      vk::MemoryBarrier{.srcAccessMask = eMemoryWrite,
                        .dstAccessMask = eMemoryRead | eMemoryWrite | eHostRead},
      {}, {});
}

run::Outputs Submission::finish() {
  barrier();
  for (StorageImage& stored : storage_images_) {
    if (!stored.picture) continue;
    const size_t count = job_.images.at(stored.slot).texel_count(0);
    if (stored.picture->info.samples == vk::SampleCountFlagBits::e1) {
      stored.buffer = &download(*stored.picture, vk::ImageAspectFlagBits::eColor,
                                count * stored.format->bytes());
    } else {
      stored.format = &full_precision(stored.texel);
      stored.buffer = &add_buffer(count * stored.format->bytes());
      copy_samples(*stored.picture, *stored.buffer, stored.slot, stored.texel, false);
    }
  }
  barrier();
  commands_.end();
  context_.queue.submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*commands_});
  context_.queue.waitIdle();

  run::Outputs outputs;
  outputs.buffers = job_.buffers;
  for (const auto& [slot, buffer] : bound_buffers_) outputs.buffers[slot] = buffer->words();
  for (const StorageImage& stored : storage_images_) {
    run::Image& image = outputs.images[stored.slot] = job_.images.at(stored.slot);
    image.levels[0] = stored.buffer->texels(*stored.format, image.texel_count(0));
  }
  return outputs;
}

}  // namespace gpuc::vulkan
