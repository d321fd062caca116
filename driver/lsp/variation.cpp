#include "driver/lsp/variation.h"

#include "middle/checks/divergence.h"

namespace gpuc::lsp {
namespace {

/// MIR keeps no trace of a variable that is never assigned again. As a `mut` one, it has a place
/// and each use is an instruction, about which the analysis can speak.
thir::Module with_every_variable_mutable(thir::Module module, const Types& types) {
  for (thir::Function& function : module.functions) {
    if (function.is_library) continue;
    for (thir::Variable& variable : function.variables) {
      if (!types.is_static(variable.type)) variable.is_mutable = true;
    }
  }
  return module;
}

}  // namespace

Variations find_variations(const Compilation& shader) {
  Variations variations;
  if (shader.words.empty()) return variations;
  const auto rebuilt = rebuild_mir(
      shader, with_every_variable_mutable(shader.thir, shader.cx.types), MirPass::References);
  const Context& cx = rebuilt->cx;
  const mir::Module& module = rebuilt->mir;
  if (cx.diagnostics.has_errors()) return variations;

  for (const FunctionId id : module.callees_first) {
    const mir::Function& function = module.functions[id];
    for (const mir::Local& local : function.locals) variations[local.span] = SameAcross::Workgroup;
    for (const mir::Inst& inst : function.insts) {
      if (inst.type != ty::kUnit && inst.op != mir::Op::Borrow)
        variations[inst.span] = SameAcross::Workgroup;
    }
  }
  for (const auto& [span, same_across] : mir::find_variation(module, cx)) {
    variations[span] = same_across;
  }
  return variations;
}

}  // namespace gpuc::lsp
