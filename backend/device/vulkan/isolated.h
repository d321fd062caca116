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

/// A driver that can tell of the code that it makes.
struct DriverCompiler {
  /// A choice of `Device`, or the name of one of AMD's chips.
  std::string choice;
  std::string device;
  std::string driver;
  bool has_maximal_reconvergence = false;
};

/// With no choice, it is the best device if that tells, and otherwise AMD's compiler. Throws a
/// `Failure` if there is none.
DriverCompiler find_compiler_isolated(std::string_view choice, double seconds);
Statistics compile_isolated(const DriverCompiler& compiler, const spirv::Module& module,
                            const run::Job& job, double seconds);

/// The lanes that a job may ask of `Device(choice)`. Throws a `Failure` if it cannot be opened.
SubgroupSizes subgroup_sizes_isolated(std::string_view choice, run::Stage stage, double seconds);

}  // namespace gpuc::vulkan
