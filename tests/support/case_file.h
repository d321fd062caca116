// A case is a shader under tests/cases whose comments say what must become of it:
//
//     //~ error CODE       this line gets that error, and no unmarked line gets one
//     //~ warning CODE     this line gets that warning
//     //@ warnings         no unmarked line gets a warning
//     //@ flags: -O        options of `gpuc build`
//     //@ input: 1 -2 0.5  the first words of the buffer at set 0, binding 0; the rest are 0
//     //@ expect: 1 2 3    the whole buffer after one workgroup, with 8 lanes a subgroup
//     //@ panics: 2        in that run, this many invocations panic; by default none does
//     //@ finds: data_race `gpuc run` reports this, or `nothing`, on a buffer of zeros
//     //@ module           not a case, but a module of one
//
// A line may hold several marks, and `//~^` marks the line above (`//~^^` the one above that).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontend/base/diagnostic.h"

namespace gpuc::test {

struct Mark {
  uint32_t line;
  Severity severity;
  std::string code;
};

struct CaseFile {
  std::string path;
  /// The path below tests/cases, such as "core/short_circuit.gpu".
  std::string name;
  std::string text;
  std::vector<Mark> marks;
  bool exact_warnings = false;
  bool is_module = false;
  std::vector<std::string> flags;
  std::vector<uint32_t> input;
  std::optional<std::vector<uint32_t>> expect;
  uint32_t panics = 0;
  std::string finds;

  bool is_rejected() const;
};

/// Throws on a directive that it does not know, so that a misspelled one cannot pass unnoticed.
CaseFile parse_case(std::string path, std::string text);

/// Every case under tests/cases, sorted. Where `GPUC_CASES` is set, those whose name contains it.
std::vector<CaseFile> all_cases();

}  // namespace gpuc::test
