// A compilation that keeps what each stage made, for the tools that show it: `explain` and the
// editor.
#pragma once

#include <deque>

#include "driver/compile/compile.h"
#include "frontend/interface/typed_program.h"
#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc {

/// A variable of the user's, and the `OpName` of the `OpVariable` that holds it.
struct ShownVariable {
  std::string key;
  mir::Local local;
};

struct Compilation {
  std::unique_ptr<SourceMap> sources = std::make_unique<SourceMap>();
  Context cx{*sources};
  ast::Program ast;
  ast::ItemId root;
  TypedProgram typed;
  /// These two leave out the bodies of the functions that have errors.
  thir::Module thir;
  /// As it was built, with the user's exits.
  mir::Module mir;
  /// Empty if there is an error other than `subgroup_op_in_early_exit`; or no entry point, which is
  /// no error here, as the file may be a module.
  std::vector<uint32_t> words;
  std::vector<Diagnostic> diagnostics;
  /// Only `compile_with_variables` fills this.
  std::deque<ShownVariable> variables;
};

/// Ignores `options.emit`.
std::unique_ptr<Compilation> compile_stages(std::string path, std::string text,
                                            const CompileOptions& options);

/// Gives a module that takes the same ways as that of `compile_stages`, but keeps each of the
/// user's variables in memory, where a simulator can read it.
std::unique_ptr<Compilation> compile_with_variables(std::string path, std::string text,
                                                    CompileOptions options);

/// Builds MIR again, with no checks for panics, from a changed copy of the shader's THIR. The
/// result's `mir` is as the pass `last` leaves it, unless its context has errors. Its names are
/// views of `shader`.
std::unique_ptr<Compilation> rebuild_mir(const Compilation& shader, thir::Module changed,
                                         MirPass last);

}  // namespace gpuc
