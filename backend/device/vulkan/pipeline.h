// A pipeline and its layout, made from the shaders' interfaces alone. It takes no memory, so a
// driver without hardware can build one too.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/device/job/texel_format.h"
#include "backend/device/vulkan/context.h"
#include "backend/spirv/interface/interface.h"
#include "backend/spirv/read/module.h"

namespace gpuc::vulkan {

/// The layout that every image is kept in.
inline constexpr auto kGeneral = vk::ImageLayout::eGeneral;
/// The stencil records which pixels were drawn.
inline constexpr auto kDepthAndStencil = vk::Format::eD32SfloatS8Uint;

const run::TexelFormat& full_precision(run::Number number);
/// The format in which a resource's image is given to the device.
const run::TexelFormat& format_for(const run::Resource& resource);
SubgroupSizes subgroup_sizes_of(const Context& context, run::Stage stage);

/// An entry point of a valid module.
struct Shader {
  /// `name` may be empty if the module has one entry point, or one of `stage`.
  Shader(const spirv::Module& code, std::string_view name, const run::Job& job,
         std::optional<run::Stage> stage = {});

  const spirv::Module& module;
  run::Interface entry;
};

struct PipelineOptions {
  bool depth_test = false;
  bool keeps_statistics = false;
};

/// It has a compute shader, a vertex shader that draws points and rasterises nothing, or a vertex
/// and a fragment shader that draw triangles. The shaders must outlive it.
class Pipeline {
 public:
  /// Throws a `Lack` if the shaders need more than the device has.
  Pipeline(const Context& context, const std::vector<const Shader*>& shaders, const run::Job& job,
           PipelineOptions options = {});

  /// It needs `keeps_statistics`.
  Statistics statistics(run::Stage stage) const;

  struct Binding {
    const run::Resource* resource;
    vk::DescriptorSetLayoutBinding info;
  };
  /// The bindings that the shaders use, by set.
  std::vector<std::vector<Binding>> sets;
  uint32_t push_bytes = 0;
  /// A vertex has a `Texel` for each of these in turn, in one buffer.
  std::vector<vk::VertexInputAttributeDescription> attributes;
  /// With a fragment shader, the attachments are the depth, then a colour for each of these
  /// locations, then the image in each of these slots.
  std::map<uint32_t, vk::Format> colours;
  std::vector<run::Slot> input_attachments;

  vk::PipelineBindPoint point = vk::PipelineBindPoint::eCompute;
  std::vector<vk::raii::DescriptorSetLayout> set_layouts;
  vk::raii::PipelineLayout layout = nullptr;
  vk::raii::RenderPass pass = nullptr;
  vk::raii::Pipeline handle = nullptr;

 private:
  void gather_bindings(const std::vector<const Shader*>& shaders, const run::Job& job);
  void check_descriptor_counts() const;
  void make_layout();
  void make_pass(const run::Interface* fragment, const run::Job& job);
  void make_graphics(std::span<const vk::PipelineShaderStageCreateInfo> stages,
                     const run::Interface& vertex, const run::Job& job, bool depth_test,
                     vk::PipelineCreateFlags flags);

  const Context& context_;
};

}  // namespace gpuc::vulkan
