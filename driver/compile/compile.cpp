#include "driver/compile/compile.h"

#include <algorithm>

#include "frontend/base/error.h"

namespace gpuc {

bool CompileResult::ok() const {
  return std::ranges::count(diagnostics, Severity::Error, &Diagnostic::severity) == 0;
}

CompileResult compile(std::string path, std::string, const CompileOptions&) {
  throw InternalError(path + ": the compiler's stages are not joined yet");
}

}  // namespace gpuc
