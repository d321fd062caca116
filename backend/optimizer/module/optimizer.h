// The one function of the module that holds SPIRV-Tools' optimiser. Linked in, the optimiser would
// treble the start-up time of every build, so backend/optimizer/optimize.cpp opens it on demand.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpuc::spirv {

/// Both sides are built together, so they may share C++ types.
struct OptimizerJob {
  const char* target_env;
  bool inline_calls = false;
  bool merge_blocks = false;
  /// Otherwise a value is reused only within its block.
  bool share_across_blocks = false;
  bool strip_names = false;
  /// The module, which is replaced by the result.
  std::vector<uint32_t> words;
  /// Not empty if the job failed.
  std::string error;
};

extern "C" [[gnu::visibility("default")]] void gpuc_run_optimizer(OptimizerJob* job);

}  // namespace gpuc::spirv
