// The objects of one run on a device: its command buffer, memory and descriptors. They all live
// until the results have been read.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/device/job/texel_format.h"
#include "backend/device/vulkan/context.h"
#include "backend/device/vulkan/pipeline.h"
#include "backend/spirv/interface/interface.h"

namespace gpuc::vulkan {

/// Memory that the host can read and write, fit for any use.
struct Buffer {
  vk::raii::DeviceMemory memory;
  vk::raii::Buffer handle;
  std::span<std::byte> bytes;

  run::Words words() const;
  /// The first `count` texels.
  std::vector<run::Texel> texels(const run::TexelFormat& format, size_t count) const;
};

/// Always in the general layout.
struct Picture {
  vk::raii::DeviceMemory memory;
  vk::raii::Image handle;
  vk::raii::ImageView view;
  vk::ImageCreateInfo info;
};

class Submission {
 public:
  Submission(const Context& context, const run::Job& job);

  const Buffer& add_buffer(size_t bytes, const void* contents = nullptr);
  const Picture& add_picture(const vk::ImageCreateInfo& info, vk::ImageViewType view_type,
                             vk::ImageAspectFlags aspects);
  /// A buffer that will hold level 0 of the picture as the commands so far leave it.
  const Buffer& download(const Picture& picture, vk::ImageAspectFlagBits aspect, size_t bytes);

  /// Binds the pipeline, and the job's descriptors and push constants that it uses.
  void bind(const Pipeline& pipeline);
  /// The image that `bind` uploaded for this slot.
  const Picture& picture_at(run::Slot slot) const { return *bound_pictures_.at(slot); }

  /// Orders all commands so far before all later ones, and before the host.
  void barrier();
  /// Runs the commands, waits, and gives the buffers and storage images.
  run::Outputs finish();

  const vk::raii::CommandBuffer& commands() const { return commands_; }

 private:
  /// What one descriptor is written from. Its type says which part counts.
  struct Descriptor {
    vk::DescriptorBufferInfo buffer;
    vk::DescriptorImageInfo image;
    vk::BufferView texels;
  };
  using Descriptors = std::map<run::Slot, Descriptor>;
  /// A helper shader with its pipeline.
  struct Helper {
    Helper(const Context& context, run::Words words);
    spirv::Module module;
    Shader shader;
    Pipeline pipeline;
  };
  struct StorageImage {
    run::Slot slot;
    run::Number texel;
    const run::TexelFormat* format;
    /// One of the two.
    const Picture* picture;
    const Buffer* buffer;
  };

  void upload_buffer(const run::Resource& resource, run::Slot slot, Descriptor& descriptor);
  /// Uploads the buffers that only addresses reach, and puts the device's addresses in their
  /// places.
  void give_addresses(run::Words& push_constants);
  uint64_t address_of(run::Slot slot) const;
  /// Puts back each address that the shader left alone as the simulator would have it.
  void restore_addresses(run::Outputs& outputs) const;
  void upload_image(const run::Resource& resource, run::Slot slot, Descriptor& descriptor);
  const Buffer& add_texels(const run::TexelFormat& format, std::span<const run::Texel> texels);
  vk::Sampler add_sampler(const run::Resource& resource, run::Sampler state);
  void copy_samples(const Picture& picture, const Buffer& buffer, run::Slot slot, run::Number texel,
                    bool to_image);
  void bind_with(const Pipeline& pipeline, const Descriptors& descriptors);

  const Context& context_;
  const run::Job& job_;
  std::deque<Buffer> buffers_;
  std::deque<Picture> pictures_;
  std::deque<vk::raii::BufferView> buffer_views_;
  std::deque<vk::raii::ImageView> image_views_;
  std::deque<vk::raii::Sampler> samplers_;
  std::deque<vk::raii::DescriptorPool> pools_;
  std::deque<Helper> helpers_;
  vk::raii::CommandBuffer commands_;

  std::map<run::Slot, const Buffer*> bound_buffers_;
  std::vector<StorageImage> storage_images_;
  std::map<run::Slot, const Picture*> bound_pictures_;
};

}  // namespace gpuc::vulkan
