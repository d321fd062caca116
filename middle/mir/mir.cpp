#include "middle/mir/mir.h"

#include <algorithm>

namespace gpuc::mir {

BlockId Function::merge_of(BlockId block) const {
  return std::visit(Overloaded{[](std::monostate) { return BlockId(); },
                               [](SelectionMerge selection) { return selection.merge; },
                               [](BlockMerge labelled) { return labelled.merge; },
                               [&](LoopId loop) { return loops[loop].merge; }},
                    blocks[block].construct);
}

TypeId Function::type_of(Operand operand, const Constants& constants) const {
  if (operand.value()) return insts[operand.value()].type;
  return operand.place() ? places[operand.place()].type : constants[operand.constant()].type;
}

void Function::set_insts(BlockId block, std::span<const ValueId> values) {
  List<ValueId>& list = blocks[block].insts;
  if (values.size() > list.size) {
    list = inst_lists.add(values);
  } else {
    list.size = values.size();
    std::ranges::copy(values, inst_lists[list].begin());
  }
}

void Function::prepend(BlockId block, std::span<const ValueId> values) {
  if (values.empty()) return;
  std::vector<ValueId> all(values.begin(), values.end());
  all.insert(all.end(), insts_of(block).begin(), insts_of(block).end());
  set_insts(block, all);
}

void Function::append(BlockId block, ValueId value) {
  std::vector<ValueId> all(insts_of(block).begin(), insts_of(block).end());
  all.push_back(value);
  set_insts(block, all);
}

Operand Function::known_member(Operand aggregate, uint32_t index,
                               const Constants& constants) const {
  // Looking through every insert would be quadratic in a long run of them.
  constexpr int kFarthest = 8;
  for (int step = 0; step < kFarthest; ++step) {
    if (aggregate.constant()) return constants.member(aggregate.constant(), index);
    const Inst& inst = insts[aggregate.value()];
    const auto operands = operand_lists[inst.operands];
    if (inst.op == Op::Construct) return operands[index];
    if (inst.op == Op::Repeat) return operands[0];
    if (inst.op != Op::Insert) break;
    if (inst.detail == index) return operands[1];
    aggregate = operands[0];
  }
  return {};
}

}  // namespace gpuc::mir
