// `gpuc test` compiles a shader with its `#[test]` functions for entry points. The shader's own
// entry points become plain functions, which a test may call.
#pragma once

#include <vector>

#include "frontend/base/unit_test.h"
#include "frontend/interface/typed_program.h"

namespace gpuc {

/// It follows `check_declarations`. The result has the tests with errors too, and is sorted by
/// name.
std::vector<UnitTest> make_tests_entry_points(const ast::Program& program, TypedProgram& typed,
                                              Context& cx);

}  // namespace gpuc
