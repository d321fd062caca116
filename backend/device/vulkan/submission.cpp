#include "backend/device/vulkan/submission.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backend/device/vulkan/helper_shaders.h"
#include "frontend/base/error.h"

namespace gpuc::vulkan {
namespace {

using run::Resource;
using run::ResourceKind;
using run::Slot;
using run::TexelFormat;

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
  const bool has_levels = !type.storage && !type.multisampled && type.dim != spv::DimSubpassData;
  vk::ImageCreateFlags flags;
  if (type.dim == spv::DimCube) flags = vk::ImageCreateFlagBits::eCubeCompatible;
  return {.flags = flags,
          .imageType = type.dim == spv::Dim1D   ? vk::ImageType::e1D
                       : type.dim == spv::Dim3D ? vk::ImageType::e3D
                                                : vk::ImageType::e2D,
          .format = static_cast<vk::Format>(format.vulkan),
          .extent = {image.extent[0], image.extent[1], image.extent[2]},
          .mipLevels = has_levels ? count_of(image.levels) : 1,
          .arrayLayers = image.layers,
          .samples = static_cast<vk::SampleCountFlagBits>(image.samples),
          .usage = usage};
}

/// An image that has no sampler of its own may be used with any.
bool may_meet_linear_filter(const run::Job& job, const Resource& image, Slot slot) {
  if (image.kind == ResourceKind::SampledImage)
    return job.sampler_at(slot).filter == run::Filter::Linear;
  return job.sampler.filter == run::Filter::Linear ||
         std::ranges::any_of(job.samplers, [](const auto& each) {
           return each.second.filter == run::Filter::Linear;
         });
}

template <class Value>
const Value& given(const std::map<Slot, Value>& values, Slot slot, const Resource& resource) {
  const auto found = values.find(slot);
  if (found != values.end()) return found->second;
  throw Failure(fmt::format("nothing is bound at {}, which the shader uses as `{}`",
                            run::name_of(slot), resource.name));
}

}  // namespace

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

Submission::Helper::Helper(const Context& context, run::Words words)
    : module(spirv::Module::read("a helper", std::move(words))),
      shader(module, "", {}),
      pipeline(context, {&shader}, {}) {}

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
  if (context_.has("transformFeedback")) usage |= eTransformFeedbackBufferEXT;
  const bool has_address = !job_.addresses.empty();
  context_.require(!has_address || context_.features12.bufferDeviceAddress,
                   "the feature bufferDeviceAddress");
  if (has_address) usage |= eShaderDeviceAddress;
  auto handle = context_.device.createBuffer({.size = std::max<size_t>(bytes, 1), .usage = usage});
  auto memory = context_.allocate(
      handle.getMemoryRequirements(),
      vk::MemoryPropertyFlagBits::eHostVisible | vk::MemoryPropertyFlagBits::eHostCoherent,
      has_address);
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

vk::Sampler Submission::add_sampler(const Resource& resource, run::Sampler state) {
  const bool linear = state.filter == run::Filter::Linear && !resource.samples_integers;
  const vk::Filter filter = linear ? vk::Filter::eLinear : vk::Filter::eNearest;
  using enum vk::SamplerAddressMode;
  const auto wrap = state.wrap == run::Wrap::Repeat        ? eRepeat
                    : state.wrap == run::Wrap::ClampToEdge ? eClampToEdge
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
  bind_with(helpers_.emplace_back(context_, sample_copy_shader(texel, image, to_image)).pipeline,
            {{Slot{0, 0}, {.buffer = {*buffer.handle, 0, VK_WHOLE_SIZE}}},
             {Slot{0, 1}, {.image = {.imageView = layers, .imageLayout = kGeneral}}}});
  commands_.dispatch(image.extent[0], image.extent[1], image.layers);
}

void Submission::upload_buffer(const Resource& resource, Slot slot, Descriptor& descriptor) {
  const run::Words& words = given(job_.buffers, slot, resource);
  const std::string what = fmt::format("bytes at {}", run::name_of(slot));
  if (resource.kind == ResourceKind::UniformBuffer) {
    context_.require_room(4 * words.size(), what,
                          GPUC_LIMIT(context_.limits, maxUniformBufferRange));
  } else {
    context_.require_room(4 * words.size(), what,
                          GPUC_LIMIT(context_.limits, maxStorageBufferRange));
  }
  const Buffer& buffer = add_buffer(4 * words.size(), words.data());
  bound_buffers_[slot] = &buffer;
  descriptor.buffer = vk::DescriptorBufferInfo{*buffer.handle, 0,
                                               words.empty() ? VK_WHOLE_SIZE : job_.bytes_in(slot)};
}

uint64_t Submission::address_of(Slot slot) const {
  return context_.device.getBufferAddress({.buffer = *bound_buffers_.at(slot)->handle});
}

void Submission::give_addresses(run::Words& push_constants) {
  for (const run::DeviceAddress& address : job_.addresses) {
    if (!job_.can_place(address)) continue;
    for (const Slot slot : {address.target, address.holder.value_or(address.target)}) {
      if (bound_buffers_.contains(slot)) continue;
      const run::Words& words = job_.buffers.at(slot);
      bound_buffers_[slot] = &add_buffer(4 * words.size(), words.data());
    }
    std::span<uint32_t> holder = push_constants;
    if (address.holder) {
      const std::span<std::byte> bytes = bound_buffers_.at(*address.holder)->bytes;
      holder = {reinterpret_cast<uint32_t*>(bytes.data()), bytes.size() / 4};
    }
    address.add_to(holder, address_of(address.target));
  }
}

void Submission::restore_addresses(run::Outputs& outputs) const {
  for (const run::DeviceAddress& address : job_.addresses) {
    if (!address.holder || !job_.can_place(address)) continue;
    run::Words& words = outputs.buffers.at(*address.holder);
    const uint64_t base = address_of(address.target);
    if (address.read(words) != address.read(job_.buffers.at(*address.holder)) + base) continue;
    address.add_to(words, run::nominal_address(job_.addresses, address.target) - base);
  }
}

void Submission::upload_image(const Resource& resource, Slot slot, Descriptor& descriptor) {
  const run::Image& image = given(job_.images, slot, resource);
  const run::ImageType& type = resource.image;
  const TexelFormat& format = format_for(resource);
  using enum vk::FormatFeatureFlagBits;
  const vk::FormatProperties can =
      context_.physical.getFormatProperties(static_cast<vk::Format>(format.vulkan));
  if (type.dim == spv::DimBuffer) {
    context_.require(static_cast<bool>(can.bufferFeatures &
                                       (type.storage ? eStorageTexelBuffer : eUniformTexelBuffer)),
                     fmt::format("texel buffers of the format {}", format.name));
    context_.require_room(image.texel_count(0), fmt::format("texels at {}", run::name_of(slot)),
                          GPUC_LIMIT(context_.limits, maxTexelBufferElements));
    const Buffer& buffer = add_texels(format, image.levels.at(0));
    descriptor.texels = *buffer_views_.emplace_back(
        context_.device.createBufferView({.buffer = *buffer.handle,
                                          .format = static_cast<vk::Format>(format.vulkan),
                                          .range = VK_WHOLE_SIZE}));
    if (type.storage) storage_images_.push_back({slot, type.texel, &format, nullptr, &buffer});
    return;
  }
  const bool may_be_filtered = may_meet_linear_filter(job_, resource, slot) && !type.storage &&
                               !type.multisampled && type.dim != spv::DimSubpassData &&
                               type.texel == run::Number::Float && !resource.compared;
  context_.require(
      !may_be_filtered || (can.optimalTilingFeatures & eSampledImageFilterLinear),
      fmt::format("a linear filter for the format {}: use `--filter nearest`", format.name));
  const auto aspect =
      resource.compared ? vk::ImageAspectFlagBits::eDepth : vk::ImageAspectFlagBits::eColor;
  const Picture& picture = add_picture(image_info(type, image, format), view_type(type), aspect);
  descriptor.image.imageView = *picture.view;
  descriptor.image.imageLayout = kGeneral;
  if (type.storage) storage_images_.push_back({slot, type.texel, &format, &picture, nullptr});
  bound_pictures_[slot] = &picture;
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

void Submission::bind_with(const Pipeline& pipeline, const Descriptors& descriptors) {
  commands_.bindPipeline(pipeline.point, *pipeline.handle);
  if (pipeline.sets.empty()) return;
  const vk::raii::Device& device = context_.device;
  std::vector<vk::DescriptorSetLayout> layouts;
  std::vector<vk::DescriptorPoolSize> sizes;
  for (size_t set = 0; set < pipeline.sets.size(); ++set) {
    layouts.push_back(*pipeline.set_layouts[set]);
    for (const Pipeline::Binding& binding : pipeline.sets[set]) {
      sizes.push_back({binding.info.descriptorType, binding.info.descriptorCount});
    }
  }
  const vk::DescriptorPool pool =
      *pools_.emplace_back(device.createDescriptorPool({.maxSets = count_of(layouts),
                                                        .poolSizeCount = count_of(sizes),
                                                        .pPoolSizes = sizes.data()}));
  // These go with their pool.
  const std::vector<vk::DescriptorSet> handles =
      (*device).allocateDescriptorSets({.descriptorPool = pool,
                                        .descriptorSetCount = count_of(layouts),
                                        .pSetLayouts = layouts.data()},
                                       *device.getDispatcher());
  for (uint32_t set = 0; set < handles.size(); ++set) {
    for (const auto& [resource, info] : pipeline.sets[set]) {
      for (uint32_t element = 0; element < info.descriptorCount; ++element) {
        const Descriptor& descriptor = descriptors.at({set, info.binding, element});
        device.updateDescriptorSets(vk::WriteDescriptorSet{.dstSet = handles[set],
                                                           .dstBinding = info.binding,
                                                           .dstArrayElement = element,
                                                           .descriptorCount = 1,
                                                           .descriptorType = info.descriptorType,
                                                           .pImageInfo = &descriptor.image,
                                                           .pBufferInfo = &descriptor.buffer,
                                                           .pTexelBufferView = &descriptor.texels},
                                    {});
      }
    }
  }
  commands_.bindDescriptorSets(pipeline.point, *pipeline.layout, 0, handles, {});
}

void Submission::bind(const Pipeline& pipeline) {
  Descriptors descriptors;
  for (const std::vector<Pipeline::Binding>& set : pipeline.sets) {
    for (const auto& [resource, info] : set) {
      Descriptor descriptor;
      for (uint32_t element = 0; element < info.descriptorCount; ++element) {
        const Slot slot{resource->set, resource->binding, element};
        if (resource->has_sampler())
          descriptor.image.sampler = add_sampler(*resource, job_.sampler_at(slot));
        if (resource->is_buffer()) upload_buffer(*resource, slot, descriptor);
        if (resource->has_image()) upload_image(*resource, slot, descriptor);
        descriptors[slot] = descriptor;
      }
    }
  }
  run::Words words = job_.push_constants;
  words.resize(pipeline.push_bytes / 4);
  give_addresses(words);
  barrier();
  bind_with(pipeline, descriptors);
  if (pipeline.push_bytes == 0) return;
  commands_.pushConstants<uint32_t>(*pipeline.layout, vk::ShaderStageFlagBits::eAll, 0, words);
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
  restore_addresses(outputs);
  for (const StorageImage& stored : storage_images_) {
    run::Image& image = outputs.images[stored.slot] = job_.images.at(stored.slot);
    image.levels[0] = stored.buffer->texels(*stored.format, image.texel_count(0));
  }
  return outputs;
}

}  // namespace gpuc::vulkan
