#include "driver/compile/reached.h"

#include <algorithm>

#include "frontend/base/error.h"
#include "middle/mir/graph.h"

namespace gpuc {

Reached::Reached(const ast::Program& program, TypedProgram& typed, const thir::Module& module,
                 std::string_view only_entry, Context& cx)
    : source_(program, cx.sources, std::move(typed.mentions)),
      functions_(module.functions.size(), false) {
  const bool keeps_one =
      std::ranges::count(module.entry_points, only_entry, &EntryPoint::name) != 0;
  for (const EntryPoint& entry : module.entry_points) {
    if (!keeps_one || entry.name == only_entry) add_calls(entry.function, module);
  }
  if (keeps_one) return;
  for (const Span name : typed.written_entry_points) source_.reach(name);
  has_failed_ |= module.entry_points.size() < typed.written_entry_points.size();
  const bool is_crate = program.crates[program.root_crate()].has_manifest;
  if (typed.written_entry_points.empty() && !is_crate) source_.reach_everything();
}

void Reached::add_calls(FunctionId entry, const thir::Module& module) {
  for (std::vector<FunctionId> pending{entry}; !pending.empty();) {
    const FunctionId id = pending.back();
    pending.pop_back();
    if (functions_[id]) continue;
    functions_[id] = true;
    const thir::Function& function = module.functions[id];
    if (!function.is_library) source_.reach(function.span);
    if (!function.body) {
      has_failed_ |= !function.intrinsic;
      continue;
    }
    for (const thir::Expr& expr : function.exprs) {
      const auto* call = std::get_if<thir::Call>(&expr.node);
      if (call != nullptr && call->function) pending.push_back(call->function);
    }
  }
}

void Reached::release_errors(Diagnostics& diagnostics) {
  source_.release(diagnostics);
  if (!has_failed_ || diagnostics.has_errors()) return;
  source_.release_unexplained(diagnostics);
  if (!diagnostics.has_errors()) throw InternalError("a function has failed without an error");
}

void Reached::prune(mir::Module& module) const {
  // The functions past those of THIR are second forms of entry points.
  Store<FunctionId, bool> stays = functions_;
  stays.resize(module.functions.size(), false);
  for (const EntryPoint& entry : module.entry_points) {
    if (entry.function.index >= functions_.size()) stays[entry.function] = true;
  }
  for (const FunctionId id : stays.ids()) {
    mir::Function& function = module.functions[id];
    if (!stays[id]) function = {std::move(function.name), function.span};
  }
  mir::order_functions(module);
}

}  // namespace gpuc
