#include "middle/mir/verify.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/error.h"
#include "middle/mir/graph.h"

namespace gpuc::mir {
namespace {

class Verifier {
 public:
  Verifier(const Module& module, const Function& function, const Context& cx, Exits exits)
      : module_(module), function_(function), cx_(cx), exits_(exits) {}

  void run() {
    check_constructs();
    enclosing_ = enclosing_headers(function_);
    for (const BlockId block : function_.blocks.ids()) check_edges(block);
    const Predecessors predecessors(function_);
    reachable_ = reachable_blocks(function_);
    dominance_.emplace(function_, predecessors);
    find_definitions();
    for (const BlockId block : function_.blocks.ids()) check_block(block, predecessors[block]);
  }

 private:
  struct Definition {
    BlockId block;
    uint32_t position = 0;
  };

  void require(bool holds, BlockId block, std::string_view invariant) const {
    if (holds) return;
    throw InternalError(
        fmt::format("invalid MIR in `{}`, bb{}: {}", function_.name, block.index, invariant));
  }

  void check_constructs() {
    is_join_.resize(function_.blocks.size(), false);
    Store<LoopId, bool> has_header(function_.loops.size(), false);
    std::vector<BlockId> ends = {BlockId(function_.blocks.size())};
    const auto claim = [&](BlockId header, BlockId join) {
      require(header < join && join < ends.back(), header, "constructs must nest");
      require(!is_join_[join], header, "a merge or continuing block belongs to one construct");
      is_join_[join] = true;
      ends.push_back(join);
    };
    for (const BlockId block : function_.blocks.ids()) {
      if (ends.back() == block) ends.pop_back();
      if (function_.merge_of(block)) claim(block, function_.merge_of(block));
      if (const auto* id = std::get_if<LoopId>(&function_.blocks[block].construct)) {
        const LoopMerge& loop = function_.loops[*id];
        require(!has_header[*id], block, "a LoopMerge belongs to exactly one loop");
        has_header[*id] = true;
        claim(block, loop.continuing);
        require(loop.continuing.index + 1 == loop.merge.index, block,
                "the continuing block is the last in its loop");
      }
    }
    for (const bool used : has_header) require(used, BlockId(0), "a LoopMerge has lost its loop");
  }

  void check_edges(BlockId block) const {
    const Block& from = function_.blocks[block];
    const bool selects = std::holds_alternative<SelectionMerge>(from.construct);
    const auto* branch = std::get_if<Branch>(&from.terminator);
    const bool switches = std::holds_alternative<Switch>(from.terminator);
    require(selects ? branch != nullptr || switches : !switches, block,
            "a SelectionMerge goes with a branch or a switch");
    require(branch == nullptr || branch->if_true != branch->if_false, block,
            "a branch has two targets");
    int targets = 0;
    int leaving = 0;
    for_each_target(function_, block, [&](BlockId target) {
      require(target.index < function_.blocks.size(), block, "a target must exist");
      ++targets;
      leaving += is_join_[target] ? 1 : 0;
      check_edge(block, target);
    });
    require(targets > 0 || !function_.merge_of(block), block, "a header leads into its construct");
    require(branch == nullptr || selects || leaving > 0, block,
            "a branch without a merge leaves its construct");
  }

  void check_edge(BlockId from, BlockId to) const {
    if (to <= from) {
      const LoopMerge* loop = function_.loop_at(to);
      return require(loop != nullptr && loop->continuing == from, from,
                     "only a continuing block leads back, to its header");
    }
    BlockId header = function_.merge_of(from) ? from : enclosing_[from];
    if (!is_join_[to]) {
      return require(enclosing_[to] == header, from,
                     "a construct is entered by its header and left by a merge");
    }
    bool left_loop = false;
    bool left_breakable = false;
    bool left_any = false;
    for (; header; header = enclosing_[header], left_any = true) {
      const LoopMerge* loop = function_.loop_at(header);
      const bool breakable = is_breakable(function_, header);
      if (function_.merge_of(header) == to || (loop != nullptr && loop->continuing == to)) {
        require(breakable || !left_any, from, "only its own branches lead to the merge of an `if`");
        return require(
            exits_ == Exits::AsWritten || !(loop != nullptr ? left_loop : left_breakable), from,
            "every way out of a loop, switch or block passes its merge");
      }
      left_loop |= loop != nullptr;
      left_breakable |= breakable;
    }
    require(false, from, "a jump to a merge comes from inside its construct");
  }

  void find_definitions() {
    definitions_.resize(function_.insts.size());
    for (const BlockId block : function_.blocks.ids()) {
      uint32_t position = 0;
      for (const ValueId value : function_.insts_of(block)) {
        require(!definitions_[value].block, block, "an instruction is listed once");
        definitions_[value] = {block, position++};
      }
    }
  }

  void check_use(Operand operand, Definition use) const {
    require(static_cast<bool>(operand), use.block, "an operand is missing");
    if (!reachable_[use.block]) return;
    for_each_value(function_, operand, [&](ValueId value) {
      const Definition definition = definitions_[value];
      require(static_cast<bool>(definition.block), use.block, "a value is used but not defined");
      require(definition.block == use.block ? definition.position < use.position
                                            : dominance_->dominates(definition.block, use.block),
              use.block, "a definition dominates its uses");
    });
  }

  void check_block(BlockId block, std::span<const BlockId> predecessors) const {
    constexpr uint32_t kAtEnd = UINT32_MAX;
    require(reachable_[block] || (is_join_[block] && function_.insts_of(block).empty()), block,
            "a block is reachable, or is an empty merge or continuing block");
    require(predecessors.size() < 2 || is_join_[block] || function_.loop_at(block) != nullptr,
            block, "ways meet only at a merge, a continuing block or a loop's header");
    bool past_phis = false;
    for (const ValueId value : function_.insts_of(block)) {
      const auto operands = function_.operands_of(value);
      const bool is_phi = function_.insts[value].op == Op::Phi;
      require(!is_phi || (!past_phis && operands.size() == predecessors.size()), block,
              "a phi comes first, with a value for each predecessor");
      past_phis |= !is_phi;
      for (size_t i = 0; i < operands.size(); ++i) {
        check_use(operands[i], is_phi ? Definition{predecessors[i], kAtEnd} : definitions_[value]);
      }
      require(module_.has_references || !uses_reference(value), block, "no reference is left");
      require(is_well_typed(value), block, fmt::format("%{} has the wrong operands", value.index));
    }
    const Terminator& terminator = function_.blocks[block].terminator;
    if (const Operand* operand = operand_of(terminator)) {
      check_use(*operand, {block, kAtEnd});
      require(!std::holds_alternative<Return>(terminator) || is_value(*operand, function_.result),
              block, "a returned value has the function's type");
      require(!std::holds_alternative<Branch>(terminator) || is_value(*operand, ty::kBool), block,
              "a condition is a `bool`");
    }
  }

  TypeId type_of(Operand operand) const { return function_.type_of(operand, cx_.constants); }
  bool is_value(Operand operand, TypeId type) const {
    return !operand.place() && fits(type_of(operand), type);
  }
  /// A `&mut` may stand for a `&`, and a reference to an array for one to a slice.
  bool fits(TypeId given, TypeId wanted) const {
    return given == wanted || (module_.has_references && cx_.types.holds_reference(given) &&
                               cx_.types.kind(given) == cx_.types.kind(wanted));
  }

  bool uses_reference(ValueId value) const {
    const auto goes_through_one = [&](Operand each) {
      return each.place() &&
             function_.places[function_.root_of(each.place())].kind == Place::Kind::Deref;
    };
    return cx_.types.holds_reference(function_.insts[value].type) ||
           std::ranges::any_of(function_.operands_of(value), goes_through_one);
  }

  bool is_well_typed(ValueId value) const {
    const Inst& inst = function_.insts[value];
    const auto operands = function_.operands_of(value);
    const auto all = [&](auto test) {
      for (uint32_t i = 0; i < operands.size(); ++i) {
        if (!test(i, operands[i])) return false;
      }
      return true;
    };
    const auto member = [&](uint32_t index) { return cx_.types.member(inst.type, index); };
    switch (inst.op) {
      case Op::Parameter: return function_.parameters.at(inst.detail).type == inst.type;
      case Op::Load: return operands[0].place() && type_of(operands[0]) == inst.type;
      case Op::Store: return operands[0].place() && is_value(operands[1], type_of(operands[0]));
      case Op::Borrow:
      case Op::Length: return static_cast<bool>(operands[0].place());
      case Op::Unary:
      case Op::Phi: return all([&](uint32_t, Operand each) { return is_value(each, inst.type); });
      case Op::Select: return is_value(operands[1], inst.type) && is_value(operands[2], inst.type);
      case Op::Construct:
        return operands.size() == cx_.types.member_count(inst.type) &&
               all([&](uint32_t i, Operand each) { return is_value(each, member(i)); });
      case Op::Repeat: return is_value(operands[0], member(0));
      case Op::Extract: return cx_.types.member(type_of(operands[0]), inst.detail) == inst.type;
      case Op::Insert:
        return is_value(operands[0], inst.type) && is_value(operands[1], member(inst.detail));
      case Op::Call: {
        const Function& callee = module_.functions[inst.callee()];
        return callee.blocks.empty() ||
               (operands.size() == callee.parameters.size() && all([&](uint32_t i, Operand each) {
                  const Parameter& parameter = callee.parameters[i];
                  return parameter.is_place ? bool(each.place()) : is_value(each, parameter.type);
                }));
      }
      case Op::Binary:
      case Op::Cast:
      case Op::Swizzle: return all([](uint32_t, Operand each) { return !each.place(); });
      case Op::Formula: return cx_.types.kind(inst.formula()) == TypeKind::Formula;
      case Op::Undefined:
      case Op::Intrinsic: return true;
    }
    return false;
  }

  const Module& module_;
  const Function& function_;
  const Context& cx_;
  Exits exits_;
  /// Merge and continuing blocks.
  Store<BlockId, bool> is_join_;
  Store<BlockId, bool> reachable_;
  Store<BlockId, BlockId> enclosing_;
  std::optional<Dominance> dominance_;
  Store<ValueId, Definition> definitions_;
};

}  // namespace

void verify(const Module& module, const Context& cx, Exits exits) {
  for (const Function& function : module.functions) {
    if (!function.blocks.empty()) Verifier(module, function, cx, exits).run();
  }
}

}  // namespace gpuc::mir
