// The checked program, with what its attributes say.
#pragma once

#include <functional>
#include <unordered_set>

#include "frontend/interface/interface.h"
#include "frontend/interface/loop_attributes.h"
#include "frontend/typed/typed.h"
#include "frontend/values/context.h"

namespace gpuc {

struct TypedProgram : CheckedProgram {
  Store<GlobalId, Global> globals;
  std::vector<EntryPoint> entry_points;
  /// The name of each function that is written as an entry point, even one that has an error.
  std::vector<Span> written_entry_points;
  /// The loops that have attributes.
  std::unordered_map<ast::ExprId, LoopAttributes> loops;
  /// The pattern of each `let` that has `#[spirv(precise)]`.
  std::unordered_set<ast::PatId> precise_lets;
  /// The same for `#[spirv(relaxed_precision)]`.
  std::unordered_set<ast::PatId> relaxed_lets;
};

/// Whether a function's attributes make it an entry point of a stage that .gpu leaves out.
bool has_lacking_stage(List<ast::Attr> attrs, const ast::Program& program);

/// The file that was given decides, for its modules too.
Convention convention_of(const SourceMap& sources);

/// The value of the constant that an attribute of a user's function or struct names, as in
/// `threads(WIDTH)`. The name may be a path, `sizes::WIDTH`. It is none after an error.
/// If `generic` is given, an integer that differs between instances is no error, and is put there.
using ConstantSource = std::function<ConstId(AttributeOwner, ast::Name, TypeId* generic)>;

/// Reads the attributes of the items of the linked crates: entry points and their parameters, loops
/// and lint levels. It also warns of unused variables, and sets `has_error` on a function that it
/// faults. The checker has read `repr` and `derive`.
void check_declarations(const ast::Program& program, TypedProgram& typed,
                        const ConstantSource& constants, Context& cx);

}  // namespace gpuc
