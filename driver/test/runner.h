// Runs one test at each of its subgroup sizes, and judges it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/run/report.h"
#include "frontend/base/unit_test.h"

namespace gpuc::unit {

struct RunnerOptions {
  bool is_on_driver = false;
  /// As `vulkan::Device` takes it.
  std::string gpu;
  double timeout = 60;
  /// If this is 0, a test with lanes runs at every size that its device has.
  uint32_t subgroup_size = 0;
  std::vector<Code> allowed;
};

struct Verdict {
  /// What the test printed: at the first size at which it failed, or else at its last.
  std::vector<std::string> printed;
  /// Why it failed at that size, in a line. It is empty if the test passed.
  std::string cause;
  /// The panic or the fault behind the cause, if there is one.
  std::optional<sim::Fault> fault;
  /// Both are empty for a test without lanes. After an endless loop no more sizes are tried.
  std::vector<uint32_t> passing_sizes;
  std::vector<uint32_t> failing_sizes;

  bool has_passed() const { return cause.empty(); }
};

class Runner {
 public:
  /// Throws a `Failure` if the device cannot be opened, or lacks the size that is asked for.
  explicit Runner(RunnerOptions options);

  /// On a driver, the test must be the module's only entry point.
  Verdict run(const UnitTest& test, const spirv::Module& module) const;

 private:
  RunnerOptions options_;
  std::vector<uint32_t> sizes_;
};

}  // namespace gpuc::unit
