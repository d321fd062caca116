// What the tests of `gpuc compare` share: small edits to a shader, and a look at the report.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/workspace.h"

namespace gpuc::test {

struct Edit {
  std::string_view from;
  std::string_view to;
};

inline std::string edited(std::string_view original, const std::vector<Edit>& edits) {
  std::string text(original);
  for (const auto& [from, to] : edits) text.replace(text.find(from), from.size(), to);
  return text;
}

inline void check_report(const run::ProcessResult& result, int status,
                         const std::vector<const char*>& parts) {
  INFO(result.output, result.errors);
  CHECK(result.status == status);
  for (const char* part : parts)
    CHECK_MESSAGE(result.output.find(part) != std::string::npos, std::string(part));
}

/// Compares a GLSL shader, as the original, with an edited copy of itself.
struct Edited : Workspace {
  run::ProcessResult compare(std::string_view stage, std::string_view original,
                             const std::vector<Edit>& edits,
                             const std::string& options = "--runs 300") const {
    const std::string extension = "." + std::string(stage);
    write("port" + extension, "#version 460\n" + edited(original, edits));
    write("original" + extension, "#version 460\n" + std::string(original));
    return gpuc("compare port" + extension + " original" + extension + " " + options);
  }
};

}  // namespace gpuc::test
