// Runs jobs on a real Vulkan driver. The loader is opened only when a device is asked for, and
// whatever is missing (the loader, a device, a feature, a descriptor) is a `Failure` that names it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"
#include "backend/spirv/read/module.h"
#include "frontend/base/error.h"

namespace gpuc::vulkan {

class Context;

/// The device has no feature, or no room, for what is asked of it. Another device may have.
struct Lack : Failure {
  using Failure::Failure;
};

/// Whether the driver guards accesses to buffers and images. A run wants that, as its shader may be
/// wrong. Most programs do without, and so get other code from the driver's compiler.
enum class Robustness : uint8_t { On, Off };

/// What a driver's compiler tells of its code for one stage, under the driver's own names.
using Statistics = std::map<std::string, uint64_t>;

struct SubgroupSizes {
  uint32_t least;
  uint32_t most;
};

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
  explicit Device(std::string_view choice = {}, Robustness robustness = Robustness::On);
  ~Device();

  const std::string& name() const;
  /// The driver's name and version.
  std::string driver() const;
  /// The lanes that a job may ask for in this stage.
  SubgroupSizes subgroup_sizes(run::Stage stage) const;
  /// Whether modules may declare this SPIR-V extension.
  bool supports(std::string_view extension) const;

  /// The module must be valid.
  run::Outputs run(const spirv::Module& module, const run::Job& job);

  /// Dispatches a compute job again and again on the same buffers, and gives the seconds of each
  /// dispatch by the device's clock. The first may include the driver's compiling.
  std::vector<double> time(const spirv::Module& module, const run::Job& job, uint32_t dispatches);
  /// Gives the seconds of a few dispatches, each of which begins with the job's own data. One that
  /// is not counted comes first, for the driver's compiling.
  std::vector<double> time_afresh(const spirv::Module& module, const run::Job& job);

  /// Draws the job's vertices into `width` by `height` pixels, with its resources bound to both
  /// stages. In the result, a pixel that nothing covered is 0 and counts as killed.
  run::Outputs draw(const Draw& draw, const run::Job& job);

  /// Whether `compile` can work.
  bool tells_statistics() const;
  /// Builds a pipeline for the job's entry point and runs nothing, so the job needs no buffers or
  /// images, and the device no memory.
  Statistics compile(const spirv::Module& module, const run::Job& job = {});

 private:
  /// Whether the driver would end the module's loops early, if they were long.
  bool may_cut_loops(const spirv::Module& module);

  std::unique_ptr<Context> context_;
  std::optional<bool> cuts_loops_;
};

}  // namespace gpuc::vulkan
