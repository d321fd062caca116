// What the other suites exercised when they last ran (tests/support/ledger.h), against all that
// there is.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>
#include <set>

#include "frontend/base/diagnostic.h"
#include "tests/stdlib/catalogue.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

std::set<std::string> ledger_lines() {
  std::set<std::string> lines;
  for (const auto& ledger : std::filesystem::directory_iterator(binary_dir() / "tests/ledgers")) {
    std::ifstream file(ledger.path());
    for (std::string line; std::getline(file, line);) lines.insert(line);
  }
  return lines;
}

TEST_CASE("a test got every diagnostic from the compiler or the simulator") {
  const std::set<std::string> lines = ledger_lines();
  for (const CodeInfo& code : all_codes()) {
    CHECK_MESSAGE(lines.contains(fmt::format("diagnostic {}", code.name)), code.name);
  }
}

TEST_CASE("a test ran every function and constant of the library, for each type that it serves") {
  const std::set<std::string> lines = ledger_lines();
  for (const library::Chapter& chapter : library::read_catalogue().chapters) {
    for (const library::Group& group : chapter.groups) {
      for (const library::Entry& entry : group.entries) {
        if (entry.is_type) continue;
        INFO(chapter.file, ": ", entry.declaration);
        const std::string item = fmt::format("library {}:{} ", chapter.file, entry.line);
        const auto first = lines.lower_bound(item);
        CHECK((first != lines.end() && first->starts_with(item)));
        for (const std::string& type : group.types)
          CHECK_MESSAGE(lines.contains(item + type), type);
      }
    }
  }
}

}  // namespace
}  // namespace gpuc::test
