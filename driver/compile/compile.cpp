#include "driver/compile/compile.h"

#include <algorithm>

namespace gpuc {

bool CompileResult::ok() const {
  return std::ranges::count(diagnostics, Severity::Error, &Diagnostic::severity) == 0;
}

}  // namespace gpuc
