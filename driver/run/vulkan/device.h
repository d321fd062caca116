// Runs jobs on a real Vulkan driver. The loader is opened only when a device is asked for, and
// whatever is missing (the loader, a device, a feature, a descriptor) is a `Failure` that names it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/read/module.h"
#include "driver/run/job.h"

namespace gpuc::vulkan {

class Context;

/// A list of triangles through a vertex and a fragment shader. Both windings are drawn, and
/// counter-clockwise is the front.
struct Draw {
  const spirv::Module& vertex;
  const spirv::Module& fragment;
  /// Each may be empty if its module has one entry point for the stage.
  std::string vertex_entry = {};
  std::string fragment_entry = {};
  /// Whether a fragment must be nearer than what is there. The depth starts at 1.
  bool depth_test = true;
};

/// Serves any number of runs, one at a time.
class Device {
 public:
  /// `choice` is an index, or part of a name in any case. Empty prefers a real GPU.
  explicit Device(std::string_view choice = {});
  ~Device();

  const std::string& name() const;
  /// What a job gets if it does not choose.
  uint32_t subgroup_size() const;
  /// Whether modules may declare this SPIR-V extension.
  bool supports(std::string_view extension) const;

  /// The module must be valid.
  run::Outputs run(const spirv::Module& module, const run::Job& job);

  /// Dispatches a compute job again and again on the same buffers, and gives the seconds of each
  /// dispatch by the device's clock. The first may include the driver's compiling.
  std::vector<double> time(const spirv::Module& module, const run::Job& job, uint32_t dispatches);

  /// Draws the job's vertices into `width` by `height` pixels, with its resources bound to both
  /// stages. In the result, a pixel that nothing covered is 0 and counts as killed.
  run::Outputs draw(const Draw& draw, const run::Job& job);

 private:
  std::unique_ptr<Context> context_;
};

}  // namespace gpuc::vulkan
