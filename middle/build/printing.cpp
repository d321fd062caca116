// A `debug_printf!` is one instruction, whose format is kept with the function's other messages.
#include "middle/build/body.h"

namespace gpuc::mir {

Operand Body::lower(const thir::Print& node, TypeId, Span span) {
  std::vector<Operand> operands(1);
  for (const thir::ExprId id : source_.expr_lists[node.arguments]) operands.push_back(value(id));
  std::vector<std::string>& messages = build_.function.messages;
  operands.front() = build_.cx.constants.scalar(ty::kU32, messages.size());
  messages.emplace_back(types_.text_of(node.format));
  return out_.intrinsic(Intrinsic::print, inlined_.span ? inlined_.written : id_, operands,
                        ty::kUnit, span);
}

}  // namespace gpuc::mir
