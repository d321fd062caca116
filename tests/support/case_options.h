// How a case asks to be compiled.
#pragma once

#include "driver/compile/compile.h"
#include "tests/support/case_file.h"

namespace gpuc::test {

/// From its `//@ flags:`. Compile it under `file.name`, by which its modules are found.
CompileOptions options_of(const CaseFile& file);

}  // namespace gpuc::test
