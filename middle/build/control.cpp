// Expressions that branch. Each construct gets its merge here, and no later stage looks for one.
#include <fmt/format.h>

#include "frontend/base/limits.h"
#include "middle/build/body.h"

namespace gpuc::mir {
namespace {

using thir::ExprId;

/// A chain that would nest deeper than this is laid flat: the validator is cubic in depth.
constexpr uint32_t kDeepestChain = 32;

}  // namespace

void Body::deliver(Destination& to, Operand value, Span span) {
  if (!out_.live() || to.type == ty::kUnit || to.type == ty::kNever) return;
  if (!to.place) to.place = build_.function.add_local({{}, held_as(to.type, types_), span});
  out_.store(to.place, value, span);
}

Operand Body::collect(const Destination& from, Span span) {
  if (from.place) return out_.read(from.place, span);
  // No way has given a value, so any that gets here has panicked.
  if (!out_.live() || from.type == ty::kNever) return Constants::kUnit;
  return build_.cx.constants.zero(held_as(from.type, types_), types_);
}

BlockId Body::open_selection(Span span) {
  const BlockId merge = out_.new_block();
  out_.open(SelectionMerge{merge}, span);
  if (++build_.depth == limits::kBranchDepth + 1) {
    build_.cx.diagnostics.report(
        Code::limit_exceeded, span,
        fmt::format("branches are nested more than {} deep here", limits::kBranchDepth));
  }
  return merge;
}

void Body::close(BlockId merge) {
  --build_.depth;
  out_.start_required(merge, Unreachable{});
}

void Body::branch(Operand condition, Span span, const std::function<void()>& if_true,
                  const std::function<void()>& if_false) {
  if (!out_.live()) return;
  const BlockId merge = open_selection(span);
  const BlockId yes = if_true ? out_.new_block() : merge;
  const BlockId no = if_false ? out_.new_block() : merge;
  out_.end(Branch{condition, yes, no}, span);
  for (const auto& [block, way] : {std::pair(yes, &if_true), std::pair(no, &if_false)}) {
    if (block == merge) continue;
    out_.start(block);
    (*way)();
    out_.jump(merge, {});
  }
  close(merge);
}

Operand Body::short_circuit(bool is_and, Operand left, const std::function<Operand()>& right,
                            Span span) {
  Destination result{ty::kBool};
  deliver(result, left, span);
  Operand second;
  const std::function<void()> rest = [&] { deliver(result, second = right(), span); };
  branch(left, span, is_and ? rest : nullptr, is_and ? nullptr : rest);
  // What `N > 0 && f()` guards is as dead as what `N > 0` guards. The check of initialisation
  // follows the temporary, though, and so keeps it.
  const Operand decided = Constants::boolean(!is_and);
  if ((left == decided || second == decided) && !build_.function.has_undefined) return decided;
  return collect(result, span);
}

Operand Body::lower(const thir::Logical& node, TypeId, Span span) {
  const size_t blocks = build_.function.blocks.size();
  const Operand left = value(node.left);
  if (source_.is_library && left.constant()) {
    return left == Constants::boolean(node.is_and) ? value(node.right) : left;
  }
  // In `a && { x = 1; true } && x > 0`, the right side may read `x` only if the left was true.
  const bool may_initialize =
      build_.function.has_undefined && build_.function.blocks.size() != blocks;
  if (!may_initialize && can_speculate(source_, node.right, types_)) {
    if (left == Constants::boolean(!node.is_and)) return left;
    const BinaryOp op = node.is_and ? BinaryOp::BitAnd : BinaryOp::BitOr;
    return out_.combine(op, left, value(node.right), span);
  }
  return short_circuit(node.is_and, left, [&] { return value(node.right); }, at(node.left));
}

void Body::run_way(ExprId body, Destination& result) {
  if (body) deliver(result, value(body), at(body));
}

void Body::nested_chain(const Chain& ways, uint32_t way, Operand condition, Destination& result) {
  const auto taken = [&] { run_way(ways.body(way), result); };
  const auto rest = [&] {
    if (way + 1 == ways.count) return run_way(ways.body(ways.count), result);
    nested_chain(ways, way + 1, ways.condition(way + 1), result);
  };
  const bool is_last = way + 1 == ways.count && !ways.has_otherwise;
  branch(condition, ways.span(way), taken, is_last ? std::function<void()>() : rest);
}

/// As `'chain: { if a { A; break 'chain; } if b { B; break 'chain; } C }`.
void Body::flat_chain(const Chain& ways, uint32_t first, Operand condition, Destination& result) {
  const BlockId merge = open_block(ways.span(first));
  for (uint32_t way = first; way < ways.count; ++way) {
    const auto taken = [&] {
      run_way(ways.body(way), result);
      out_.jump(merge, {});
    };
    branch(way == first ? condition : ways.condition(way), ways.span(way), taken, nullptr);
  }
  run_way(ways.body(ways.count), result);
  out_.jump(merge, {});
  close(merge);
}

Operand Body::chain(const Chain& ways, TypeId type) {
  for (uint32_t way = 0; way < ways.count; ++way) {
    const Operand condition = ways.condition(way);
    if (!out_.live()) return Constants::kUnit;
    // The early-exit rule evaluates no condition, so the user's branches all stay.
    if (source_.is_library && condition.constant()) {
      if (condition == Constants::kTrue) return value(ways.body(way));
      continue;
    }
    Destination result{type};
    const uint32_t left = ways.count - way;
    if (left > 2 && build_.depth + left > kDeepestChain) {
      flat_chain(ways, way, condition, result);
    } else {
      nested_chain(ways, way, condition, result);
    }
    return collect(result, ways.span(way));
  }
  return value(ways.body(ways.count));
}

Operand Body::lower(const thir::If& node, TypeId type, Span span) {
  const auto branches = source_.branches[node.branches];
  if (branches.size() == 1 && !node.otherwise && lower_assertion(branches[0])) {
    return Constants::kUnit;
  }
  Tested tested;
  if (source_.is_library && branches.size() == 1 && node.otherwise &&
      can_bind_early(branches[0].condition) && can_speculate(source_, branches[0].body, types_) &&
      can_speculate(source_, node.otherwise, types_)) {
    const Operand holds = condition(branches[0].condition, tested);
    bind_tested(tested);
    const Operand if_true = value(branches[0].body);
    return out_.select(holds, if_true, value(node.otherwise), type, span);
  }
  const auto* negation = std::get_if<thir::Unary>(&source_.exprs[branches[0].condition].node);
  if (negation != nullptr &&
      std::holds_alternative<thir::Matches>(source_.exprs[negation->operand].node)) {
    return let_else(negation->operand, branches[0].body);
  }
  const uint32_t count = branches.size();
  const auto body = [&](uint32_t way) {
    if (way == count) return node.otherwise;
    bind_tested(tested);
    return branches[way].body;
  };
  return chain({count, static_cast<bool>(node.otherwise),
                [&](uint32_t way) { return condition(branches[way].condition, tested); }, body,
                [&](uint32_t way) { return at(branches[way].condition); }},
               type);
}

Operand Body::let_else(ExprId test, ExprId otherwise) {
  Tested tested;
  const auto refused = [&](uint32_t) {
    return out_.unary(UnaryOp::Not, condition(test, tested), ty::kBool, at(test));
  };
  chain({1, false, refused, [&](uint32_t way) { return way == 0 ? otherwise : ExprId(); },
         [&](uint32_t) { return at(test); }},
        ty::kUnit);
  bind_tested(tested);
  return Constants::kUnit;
}

BlockId Body::open_block(Span span) {
  const BlockId merge = out_.new_block();
  out_.open(BlockMerge{merge}, span);
  out_.leave_header(span);
  ++build_.depth;
  return merge;
}

Operand Body::breakable(Target& target, ExprId body, TypeId type, Span span) {
  if (!out_.live()) return Constants::kUnit;
  Destination result{type};
  target = {open_block(span), {}, &result};
  run_way(body, result);
  out_.jump(target.merge, {});
  close(target.merge);
  return collect(result, span);
}

Operand Body::lower(const thir::LabelledBlock& node, TypeId type, Span span) {
  if (!facts_.has_break[node.scope]) return value(node.body);
  return breakable(targets_[node.scope], node.body, type, span);
}

Operand Body::lower(const thir::Loop& node, TypeId type, Span span) {
  thir::LoopMerge written = *source_.scopes[node.scope].merge;
  written.keyword = at(written.keyword);
  const BlockId header = out_.new_block();
  const BlockId continuing = out_.new_block();
  const BlockId merge = out_.new_block();
  Destination result{type};
  targets_[node.scope] = {merge, continuing, &result};
  const bool has_test = written.written_as != thir::LoopKind::Loop;
  const Consumer* unclaimed = claim_loop(targets_[node.scope], written);
  const BlockId outer_turn = std::exchange(end_of_turn_, continuing);

  out_.jump(header, written.keyword);
  out_.start(header);
  out_.open(build_.function.loops.add({merge, continuing, written}), written.keyword);
  ++build_.depth;
  // The header of a `while` or `for` holds its test, if that has no branch of its own.
  if (!has_test) out_.leave_header(written.keyword);
  value(node.body);
  out_.jump(continuing, span.last());
  end_of_turn_ = outer_turn;
  release_loop(unclaimed);

  out_.start_required(continuing, Jump{header});
  value(node.step);
  out_.jump(header, written.keyword);
  close(merge);
  return collect(result, span);
}

Operand Body::lower(const thir::BreakUnless& node, TypeId, Span span) {
  Tested tested;
  const Operand goes_on = condition(node.condition, tested);
  const BlockId next = out_.new_block();
  out_.end(Branch{goes_on, next, targets_[node.scope].merge}, span);
  out_.start(next);
  bind_tested(tested);
  return Constants::kUnit;
}

Operand Body::leave(const Target& target, ExprId result, Span span) {
  run_way(result, *target.result);
  out_.jump(target.merge, span);
  return Constants::kUnit;
}

Operand Body::lower(const thir::Break& node, TypeId, Span span) {
  return leave(targets_[node.scope], node.value, span);
}

Operand Body::lower(const thir::Continue& node, TypeId, Span span) {
  out_.jump(targets_[node.scope].continuing, span);
  return Constants::kUnit;
}

Operand Body::lower(const thir::Return& node, TypeId, Span span) {
  if (inlined_.span) return leave(exit_, node.value, span);
  out_.return_value(value(node.value), span);
  return Constants::kUnit;
}

}  // namespace gpuc::mir
