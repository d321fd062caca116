// A table as statements that are both `.gpu` and Rust. They read an array of words `input`, of
// which `case` chooses a part, and fill an array of words `out`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {

struct Statements {
  std::string text;
  /// The length of `out`.
  size_t words = 0;
};

/// The `input` of these cases.
std::vector<uint32_t> input_words(std::span<const Inputs> cases);

/// For any case of the same type as `sample`.
Statements statements_reading_input(const Suite& suite, const Inputs& sample);
/// For each case in turn, with its inputs written as constants.
Statements statements_with_constants(const Suite& suite, std::span<const Inputs> cases);

}  // namespace gpuc::test::library
