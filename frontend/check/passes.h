// What `check` hands its bodies to once they have their types.
#pragma once

#include <functional>

#include "frontend/check/typed.h"
#include "frontend/context.h"

namespace gpuc {

/// Gives a function with its body checked, or null if that body is itself waiting for the constant
/// that is being evaluated, which has then been reported. The function never moves, but a call may
/// parse more of the library: copy nodes and lists of the `ast::Program` rather than hold them.
using FunctionSource = std::function<const TypedFunction*(FunctionId)>;

/// The value of a body that has no error, or none after an error, here or in a function it calls.
/// That only `const fn`s and the library's are called has been checked. `steps_left` is shared by
/// all of a shader's constants. It may be entered again from `functions`.
ConstId evaluate_constant(const Body& body, const ast::Program& program,
                          const FunctionSource& functions, uint32_t& steps_left, Context& cx);

/// Reports each `match` that misses a value and each pattern that must match but may not, in a
/// user's body that has no error. False if it reported an error. `steps` counts those of all of a
/// shader's patterns.
bool check_patterns(const Body& body, std::span<const ast::Param> parameters,
                    const ast::Program& program, size_t& steps, Context& cx);

/// Whether a function's attributes make it an entry point of a stage that .gpu leaves out.
bool has_lacking_stage(List<ast::Attr> attrs, const ast::Program& program);

/// The value of the constant that an attribute on or in a user's function names, as in
/// `threads(WIDTH)`. The name may be a path, `sizes::WIDTH`. None after an error has been reported.
using ConstantSource = std::function<ConstId(FunctionId, ast::Name)>;

/// Runs last. Reads the attributes of the user's items under `root` (entry points and their
/// parameters, loops, lint levels; `repr` and `derive` have been read), fills in `globals` and
/// `entry_points`, warns of unused variables, and sets `has_error` on a function that it faults.
void check_declarations(const ast::Program& program, ast::ItemId root, TypedProgram& typed,
                        const ConstantSource& constants, Context& cx);

}  // namespace gpuc
