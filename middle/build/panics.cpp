// `panic!` has the type `!`, but a way out of its loop or function could move the place where lanes
// meet. So it is a check that always fails, after which its way goes to the end of the construct
// around it, as if it had given a value. That value is zero, and the invocation is masked:
//
//     let x = match o { Some(x) => x, None => panic!() };      None => { check(false); 0 }
//
// A branch that does nothing but panic needs no branch at all, and tells the prover more:
//
//     if i >= n { panic!() }                                   check(!(i >= n));
#include <algorithm>

#include "middle/build/body.h"
#include "middle/build/panic_message.h"

namespace gpuc::mir {
namespace {

/// The `panic!` that is all of an expression, behind any blocks, if there is one.
thir::ExprId lone_panic(const thir::Function& function, thir::ExprId id) {
  while (const auto* block = std::get_if<thir::Block>(&function.exprs[id].node)) {
    if (block->statements.size + (block->result ? 1 : 0) != 1) return {};
    id = block->result ? block->result : function.expr_lists[block->statements].front();
  }
  return std::holds_alternative<thir::Panic>(function.exprs[id].node) ? id : thir::ExprId();
}

/// Whether the argument of a message may be looked at even if there is no panic.
bool is_harmless(const thir::Function& function, thir::ExprId id, const Types& types) {
  const auto& node = function.exprs[id].node;
  if (const auto* deref = std::get_if<thir::Deref>(&node)) {
    return is_harmless(function, deref->reference, types);
  }
  if (const auto* member = std::get_if<thir::Member>(&node)) {
    return is_harmless(function, member->base, types);
  }
  return std::holds_alternative<thir::Use>(node) || mir::can_speculate(function, id, types);
}

}  // namespace

void Body::assertion(Operand passes, const thir::Panic& panic, Span span) {
  std::vector<Operand> arguments;
  for (const thir::ExprId id : source_.expr_lists[panic.arguments]) arguments.push_back(access(id));
  if (!out_.live()) return;
  PanicMessage message(out_, build_.function, build_.cx, span);
  thir::read_format(
      types_.text_of(panic.format), [&](char each) { message.add_text({&each, 1}); },
      [&](uint32_t argument, std::string_view spec) {
        message.add_value(arguments[argument], spec);
      });
  std::vector<std::string>& messages = build_.function.messages;
  const Operand number = build_.cx.constants.scalar(ty::kU32, messages.size());
  messages.push_back(std::move(message.text));
  message.values.insert(message.values.begin(), {passes, number});
  out_.assertion(message.values, inlined_.span ? inlined_.written : id_, span);
}

// Without checks it passes, and stays only for the check of initialisation to see.
Operand Body::lower(const thir::Panic& node, TypeId, Span span) {
  assertion(Constants::boolean(!build_.checks), node, span);
  return Constants::kUnit;
}

bool Body::lower_assertion(const thir::Branch& branch) {
  const thir::ExprId id = lone_panic(source_, branch.body);
  if (!id) return false;
  const auto& panic = std::get<thir::Panic>(source_.exprs[id].node);
  const auto* negation = std::get_if<thir::Unary>(&source_.exprs[branch.condition].node);
  const thir::ExprId test = negation != nullptr ? negation->operand : branch.condition;
  // The message of an `if let` may show its variables, which are bound only in the branch.
  const bool binds_for_message =
      negation == nullptr && !std::holds_alternative<thir::Binary>(source_.exprs[test].node);
  const auto is_fine = [&](thir::ExprId each) { return is_harmless(source_, each, types_); };
  if (!std::ranges::all_of(source_.expr_lists[panic.arguments], is_fine) ||
      (binds_for_message && !panic.arguments.empty())) {
    return false;
  }
  Tested tested;
  Operand passes = condition(test, tested);
  if (negation == nullptr) passes = out_.unary(UnaryOp::Not, passes, ty::kBool, at(test));
  if (build_.checks && passes != Constants::kTrue) assertion(passes, panic, at(id));
  if (negation != nullptr) bind_tested(tested);
  return true;
}

}  // namespace gpuc::mir
