// A suite that passes may have checked nothing. So each one notes what it left out and what it
// exercised, in the file that `GPUC_LEDGER` names. `launch` judges the first, and tests/coverage
// the second.
#pragma once

#include <span>
#include <string_view>

#include "frontend/base/diagnostic.h"

namespace gpuc::test {

/// Adds the line "KIND TEXT", once.
void note_in_ledger(std::string_view kind, std::string_view text);

/// Notes that the compiler gave these.
void note_diagnostics(std::span<const Diagnostic> diagnostics);
/// Notes the diagnostics in what `gpuc` printed.
void note_diagnostics(std::string_view printed);

/// Names the test to which later skips belong.
void begin_test(std::string_view name);

/// Prints and notes that the test leaves something out. `what` says which part, and why.
void skip(std::string_view what);

/// Whether a part of the test can run. If not, it is skipped for want of `need`.
bool has_or_skips(bool has, std::string_view need);

}  // namespace gpuc::test
