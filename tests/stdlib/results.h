// Compares the words that a table's statements wrote with what the table expects.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {

struct Results {
  /// As in "on lavapipe".
  std::string_view source;
  /// Case after case.
  std::vector<uint32_t> words;
  /// The words that SPIR-V leaves undefined, which only the simulator knows.
  std::vector<bool> undefined;
};

/// An expression fails only once for a source, at the first case that shows its fault.
void check_results(const Suite& suite, std::span<const Inputs> cases, std::span<const Results> all);

}  // namespace gpuc::test::library
