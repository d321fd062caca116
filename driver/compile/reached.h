// Decides what of a shader its entry points reach. Errors that were held back are released there,
// and the rest, which may have failed in silence, is kept from the later stages.
#pragma once

#include <string_view>

#include "frontend/interface/typed_program.h"
#include "frontend/resolve/reachability.h"
#include "middle/mir/mir.h"

namespace gpuc {

class Reached {
 public:
  /// `only_entry` is the name of the one entry point that is wanted, or empty for all. This takes
  /// the mentions out of `typed`.
  Reached(const ast::Program& program, TypedProgram& typed, const thir::Module& module,
          std::string_view only_entry, Context& cx);

  /// Releases the errors so far that stand in reached code.
  void release_errors(Diagnostics& diagnostics);
  /// Removes the bodies of the functions that are not reached.
  void prune(mir::Module& module) const;

 private:
  void add_calls(FunctionId entry, const thir::Module& module);

  sema::Reachability source_;
  Store<FunctionId, bool> functions_;
  /// A reached function has no body, or an entry point could not be read.
  bool has_failed_ = false;
};

}  // namespace gpuc
