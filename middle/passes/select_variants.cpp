// An `Option` that is made in one branch and tested in the next costs two where code by hand has
// one. The two cannot be joined, as lanes meet between them, but the first can go if it only
// computes:
//
//     v = if x > n { Some(x - n) } else { None }        tag = select(x > n, Some, None)
//                                                       value = select(x > n, x - n, 0)
#include <algorithm>

#include "middle/mir/graph.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// Both ways then always run, so each must be short.
constexpr size_t kLongestWay = 12;

class VariantSelection {
 public:
  VariantSelection(Function& function, const Types& types) : function_(function), types_(types) {}

  void run() {
    std::vector<BlockId> order;
    for (BlockId block(0); block.index < function_.blocks.size(); ++block.index) {
      order.push_back(block);
      if (!chooses_variant(block)) continue;
      flatten(block);
      block.index += 2;
    }
    if (order.size() != function_.blocks.size()) reorder_blocks(function_, order);
  }

 private:
  bool only_computes(ValueId value) const {
    const Inst& inst = function_.insts[value];
    if (inst.op == Op::Length)
      return !function_.is_indexed(function_.operands_of(value)[0].place());
    const auto is_place = [](Operand operand) { return static_cast<bool>(operand.place()); };
    return inst.op != Op::Call && std::ranges::none_of(function_.operands_of(value), is_place) &&
           (inst.op != Op::Intrinsic || info(inst.intrinsic).effect == Effect::Pure) &&
           (inst.op != Op::Binary || !is_division(inst.binary_op()));
  }

  bool is_short_way(BlockId block, BlockId merge) const {
    const auto* jump = std::get_if<Jump>(&function_.blocks[block].terminator);
    const auto insts = function_.insts_of(block);
    return jump != nullptr && jump->target == merge && insts.size() <= kLongestWay &&
           std::ranges::all_of(insts, [&](ValueId value) { return only_computes(value); });
  }

  bool chooses_variant(BlockId header) const {
    const Block& block = function_.blocks[header];
    const auto* selection = std::get_if<SelectionMerge>(&block.construct);
    const auto* branch = std::get_if<Branch>(&block.terminator);
    if (selection == nullptr || branch == nullptr) return false;
    const BlockId merge = selection->merge;
    const auto is_tag = [&](ValueId value) {
      const Inst& inst = function_.insts[value];
      return inst.op == Op::Phi && types_.kind(inst.type) == TypeKind::Enum;
    };
    return branch->if_true.index == header.index + 1 &&
           branch->if_false.index == header.index + 2 && merge.index == header.index + 3 &&
           is_short_way(branch->if_true, merge) && is_short_way(branch->if_false, merge) &&
           std::ranges::any_of(function_.insts_of(merge), is_tag);
  }

  void flatten(BlockId header) {
    const Branch branch = std::get<Branch>(function_.blocks[header].terminator);
    const BlockId merge = function_.merge_of(header);
    std::vector<ValueId> insts;
    for (const BlockId block : {header, branch.if_true, branch.if_false}) {
      std::ranges::copy(function_.insts_of(block), std::back_inserter(insts));
    }
    function_.set_insts(header, insts);
    function_.blocks[header].construct = {};
    function_.blocks[header].terminator = Jump{merge};
    for (const ValueId value : function_.insts_of(merge)) {
      Inst& inst = function_.insts[value];
      if (inst.op != Op::Phi) break;
      const auto ways = function_.operands_of(value);
      inst.op = Op::Select;
      inst.operands = function_.operand_lists.add({branch.condition, ways[0], ways[1]});
    }
  }

  Function& function_;
  const Types& types_;
};

}  // namespace

void select_variants(Function& function, const Context& cx) {
  VariantSelection(function, cx.types).run();
}

}  // namespace gpuc::mir
