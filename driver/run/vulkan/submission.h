// The objects of one run on a device: its command buffer, memory and descriptors. They all live
// until the results have been read.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "driver/run/interface.h"
#include "driver/run/job.h"
#include "driver/run/texel_format.h"
#include "driver/run/vulkan/context.h"

namespace gpuc::vulkan {

/// The layout that every image is kept in.
inline constexpr auto kGeneral = vk::ImageLayout::eGeneral;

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

const run::TexelFormat& full_precision(run::Number number);

class Submission {
 public:
  Submission(const Context& context, const run::Job& job);

  const Buffer& add_buffer(size_t bytes, const void* contents = nullptr);
  const Picture& add_picture(const vk::ImageCreateInfo& info, vk::ImageViewType view_type,
                             vk::ImageAspectFlags aspects);
  vk::ShaderModule add_shader(std::span<const uint32_t> words);
  /// A buffer that will hold level 0 of the picture as the commands so far leave it.
  const Buffer& download(const Picture& picture, vk::ImageAspectFlagBits aspect, size_t bytes);

  /// Uploads and binds the descriptors and push constants that these entry points use.
  vk::PipelineLayout bind(std::span<const run::Interface* const> stages,
                          vk::PipelineBindPoint point);
  /// By their index. Null where there is none.
  const std::vector<const Picture*>& input_attachments() const { return input_attachments_; }

  /// Orders all commands so far before all later ones, and before the host.
  void barrier();
  /// Runs the commands, waits, and gives the buffers and storage images.
  run::Outputs finish();

  const vk::raii::CommandBuffer& commands() const { return commands_; }

 private:
  /// What one descriptor is written from. Its type says which part counts.
  struct Descriptor {
    vk::DescriptorSetLayoutBinding binding;
    uint32_t element = 0;
    vk::DescriptorBufferInfo buffer;
    vk::DescriptorImageInfo image;
    vk::BufferView texels;
  };
  struct StorageImage {
    run::Slot slot;
    run::Number texel;
    const run::TexelFormat* format;
    /// One of the two.
    const Picture* picture;
    const Buffer* buffer;
  };

  void add_descriptors(const run::Resource& resource, std::vector<Descriptor>& set);
  void upload_buffer(const run::Resource& resource, run::Slot slot, Descriptor& descriptor);
  void upload_image(const run::Resource& resource, run::Slot slot, Descriptor& descriptor);
  const Buffer& add_texels(const run::TexelFormat& format, std::span<const run::Texel> texels);
  vk::Sampler add_sampler(const run::Resource& resource);
  void copy_samples(const Picture& picture, const Buffer& buffer, run::Slot slot, run::Number texel,
                    bool to_image);
  vk::PipelineLayout bind_sets(const std::vector<std::vector<Descriptor>>& sets,
                               uint32_t push_bytes, vk::PipelineBindPoint point);

  const Context& context_;
  const run::Job& job_;
  std::deque<Buffer> buffers_;
  std::deque<Picture> pictures_;
  std::deque<vk::raii::BufferView> buffer_views_;
  std::deque<vk::raii::ImageView> image_views_;
  std::deque<vk::raii::Sampler> samplers_;
  std::deque<vk::raii::ShaderModule> shaders_;
  std::deque<vk::raii::DescriptorSetLayout> set_layouts_;
  std::deque<vk::raii::DescriptorPool> pools_;
  std::deque<vk::raii::PipelineLayout> layouts_;
  std::deque<vk::raii::Pipeline> pipelines_;
  vk::raii::CommandBuffer commands_;

  std::map<run::Slot, const Buffer*> bound_buffers_;
  std::vector<StorageImage> storage_images_;
  std::vector<const Picture*> input_attachments_;
};

}  // namespace gpuc::vulkan
