#include "middle/analysis/counter.h"

#include <algorithm>

#include "middle/mir/graph.h"

namespace gpuc::mir {
namespace {

BinaryOp mirrored(BinaryOp op) {
  using enum BinaryOp;
  return op == Lt ? Gt : op == Gt ? Lt : op == Le ? Ge : op == Ge ? Le : op;
}

BinaryOp negated(BinaryOp op) {
  using enum BinaryOp;
  return op == Lt ? Ge : op == Ge ? Lt : op == Le ? Gt : op == Gt ? Le : op == Eq ? Ne : Eq;
}

/// Whether those who go to `block` leave the loop at once: by its merge, or if the loop is portable
/// by a jump to its continuing block that sets the flag which is tested there.
bool leaves_at_once(const Function& function, BlockId header, BlockId block) {
  const LoopMerge& loop = *function.loop_at(header);
  if (block == loop.merge) return true;
  const auto* jump = std::get_if<Jump>(&function.blocks[block].terminator);
  if (jump == nullptr || jump->target < loop.continuing) return false;
  if (jump->target == loop.merge) return true;
  const auto* last = std::get_if<Branch>(&function.blocks[loop.continuing].terminator);
  if (last == nullptr || !last->condition.value()) return false;
  const ValueId flag = last->condition.value();
  if (std::ranges::count(function.insts_of(loop.continuing), flag) == 0) return false;
  size_t earlier = 0;
  for (BlockId other = header; other < block; ++other.index) {
    for_each_target(function, other, [&](BlockId to) { earlier += to == loop.continuing; });
  }
  return function.insts[flag].op == Op::Phi &&
         function.operands_of(flag)[earlier] == Constants::kTrue;
}

}  // namespace

std::optional<Counter> find_counter(const Module& module, FunctionId id, BlockId header,
                                    Terms& terms) {
  const Function& function = module.functions[id];
  const LoopMerge& loop = *function.loop_at(header);
  Counter counter{.tested_in = header};
  while (const auto* jump = std::get_if<Jump>(&function.blocks[counter.tested_in].terminator)) {
    if (jump->target >= loop.continuing || function.merge_of(counter.tested_in) < loop.merge)
      return {};
    counter.tested_in = jump->target;
  }
  const auto* branch = std::get_if<Branch>(&function.blocks[counter.tested_in].terminator);
  if (branch == nullptr || !branch->condition.value()) return {};
  if (counter.tested_in != header && function.loop_at(counter.tested_in) != nullptr) return {};
  const bool leaves_if_true = leaves_at_once(function, header, branch->if_true);
  if (leaves_if_true == leaves_at_once(function, header, branch->if_false)) return {};

  counter.comparison = branch->condition.value();
  const Inst& test = function.insts[counter.comparison];
  if (test.op != Op::Binary || !is_comparison(test.binary_op())) return {};
  const auto is_fixed = [&](Operand each) {
    return terms.is_fixed_before(terms.of(id, each), header);
  };
  const auto sides = function.operands_of(counter.comparison);
  const size_t side = is_fixed(sides[0]) ? 1 : 0;
  counter.phi = sides[side].value();
  counter.bound = sides[1 - side];
  counter.test = side == 0 ? test.binary_op() : mirrored(test.binary_op());
  if (leaves_if_true) counter.test = negated(counter.test);
  if (!counter.phi || function.insts[counter.phi].op != Op::Phi || !is_fixed(counter.bound) ||
      !Types::is_integer(function.insts[counter.phi].type) ||
      terms.block_of(id, counter.phi) != header) {
    return {};
  }

  counter.start = function.operands_of(counter.phi)[0];
  const ValueId next = function.operands_of(counter.phi)[1].value();
  if (!next || function.insts[next].op != Op::Binary) return {};
  counter.step = function.insts[next].binary_op();
  counter.stride = function.operands_of(next)[1];
  if (function.operands_of(next)[0] != Operand(counter.phi) || !is_fixed(counter.stride)) return {};
  return counter;
}

bool surely_ends(const Counter& counter, const Constants& constants) {
  using enum BinaryOp;
  if (!counter.stride.constant()) return false;
  const uint64_t stride = constants[counter.stride.constant()].bits;
  if (stride == 1 && (counter.step == Add || counter.step == Sub)) {
    return counter.test == Lt || counter.test == Gt || counter.test == Ne;
  }
  if (!counter.bound.constant()) return false;
  const uint32_t width = Types::bits(constants[counter.bound.constant()].type);
  const bool shrinks = (counter.step == Div && constants.integer(counter.stride.constant()) >= 2) ||
                       (counter.step == Shr && stride >= 1 && stride < width);
  if (!shrinks) return false;
  const int64_t bound = constants.integer(counter.bound.constant());
  return (counter.test == Gt && bound >= 0) || (counter.test == Ge && bound >= 1);
}

}  // namespace gpuc::mir
