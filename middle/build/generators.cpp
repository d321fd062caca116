// A `for` over an iterator. Calls of `next` would leave a branch on each `Option`, and no pass may
// thread a jump across a merge to remove them. So the library says what the loop is, in a
// *generator*, and the body of the `for` is lowered in the middle of that:
//
//     for x in a.filter(p) { B }      fn __each(&mut self) {           for x in a {
//                                         for x in &mut self.items {       if p(&x) { B }
//                                             if (self.keeps)(&x) {    }
//                                                 yield_item(x)
//
// The generator's outermost loop is the `for` loop: it takes its attributes, and `break` leaves it.
#include "middle/build/body.h"

namespace gpuc::mir {

Operand Body::lower(const thir::For& node, TypeId, Span) {
  const auto& call = std::get<thir::Call>(source_.exprs[node.items].node);
  const bool is_inside = consumer_ != nullptr;
  Consumer consumer{
      .body = *this,
      .loop = node,
      .outer = consumer_,
      .has_continue = facts_.has_continue[node.scope] || (is_inside && consumer_->has_continue),
      .lanes_can_tell = (is_inside && consumer_->lanes_can_tell) ||
                        build_.facts[call.function].is_convergent ||
                        (facts_.is_convergent && is_convergent(source_, node.body, build_.facts))};
  const size_t first = push_values(call.arguments);
  if (build_.module.functions[call.function].body) {
    inline_call(call.function, first, at(node.items), &consumer);
  }
  build_.operands.resize(first);
  return Constants::kUnit;
}

Body::Consumer* Body::claim_loop(const Target& target, thir::LoopMerge& merge) {
  Consumer* each = consumer_;
  for (; each != nullptr && !each->has_loop; each = each->outer) {
    each->has_loop = true;
    each->body.targets_[each->loop.scope] = target;
    merge = *each->body.source_.scopes[each->loop.scope].merge;
    merge.keyword = each->body.at(merge.keyword);
  }
  return each;
}

void Body::release_loop(const Consumer* end) {
  for (Consumer* each = consumer_; each != end; each = each->outer) each->has_loop = false;
}

void Body::yield(Operand item, bool resumes, Span span) {
  if (!out_.live()) return;
  Body& user = consumer_->body;
  const thir::For& loop = consumer_->loop;
  const bool needs_block = resumes && consumer_->has_continue;
  const BlockId next = needs_block ? open_block(span) : end_of_turn_;
  const BlockId before = std::exchange(user.end_of_turn_, next);
  user.targets_[loop.scope].continuing = next;
  user.bind(loop.item, item);
  user.value(loop.body);
  user.end_of_turn_ = before;
  if (!needs_block) return;
  out_.jump(next, {});
  close(next);
}

}  // namespace gpuc::mir
