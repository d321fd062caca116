// A driver is a library in the caller's process, and takes that with it when it crashes or hangs.
// So the command line gives it a process of its own.
#pragma once

#include <string>
#include <string_view>

#include "backend/device/job/job.h"
#include "backend/device/vulkan/device.h"
#include "backend/spirv/read/module.h"

namespace gpuc::vulkan {

struct IsolatedRun {
  std::string device;
  run::Outputs outputs;
  /// The seconds of each dispatch that was timed.
  std::vector<double> times;
};

/// Opens `Device(choice)` and runs the job. A crash is a `Failure` that names the driver, and so is
/// taking more than `seconds`, unless that is 0.
IsolatedRun run_isolated(std::string_view choice, const spirv::Module& module, const run::Job& job,
                         double seconds, bool is_timed = false);

/// The lanes that a job may ask of `Device(choice)`. Throws a `Failure` if it cannot be opened.
SubgroupSizes subgroup_sizes_isolated(std::string_view choice, run::Stage stage, double seconds);

}  // namespace gpuc::vulkan
