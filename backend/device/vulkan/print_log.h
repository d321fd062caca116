// A driver ignores `debugPrintfEXT` unless a layer rewrites the shader. So the runner does that
// itself: each call appends its numbers to a buffer, from which the host makes the text.
//
//     | words used | a call's place in the module | its words ... | the next call's place | ...
#pragma once

#include "backend/device/job/job.h"
#include "backend/spirv/read/module.h"

namespace gpuc::vulkan {

class PrintLog {
 public:
  static bool is_needed(const spirv::Module& module);

  /// `slot` must be free. The original module must outlive the log.
  PrintLog(const spirv::Module& original, run::Job given, run::Slot slot);

  /// Takes the log out of the outputs of `module` and `job`, and puts in its messages.
  run::Outputs read(run::Outputs outputs) const;

  spirv::Module module;
  run::Job job;

 private:
  const spirv::Module& original_;
  run::Slot slot_;
  /// A call is kept if it begins before this word of the log.
  uint32_t capacity_ = 0;
};

}  // namespace gpuc::vulkan
