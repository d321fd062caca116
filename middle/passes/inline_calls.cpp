// A variable that is lent to a call must stay in memory, and a check in a callee cannot be proved
// from what its caller knows. So for a closure to cost nothing, `-O` inlines before those passes,
// and does not leave that to SPIRV-Tools.
//
// Lanes meet again after a call. A callee that returns early becomes a labelled block, whose merge
// is that place:
//
//     y = f(x);        'call: { if x < 0 { result = 0; break 'call; } result = x; }  y = result;
#include <algorithm>

#include "frontend/base/limits.h"
#include "middle/mir/graph.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// What a function comes to with all its calls inlined.
struct Extent {
  uint64_t size = 0;
  /// It counts each call as a construct too.
  uint32_t depth = 0;
  uint32_t returns = 0;
};

using Extents = Store<FunctionId, Extent>;

Extents measure(const Module& module) {
  Extents extents(module.functions.size());
  for (const FunctionId id : module.callees_first) {
    const Function& function = module.functions[id];
    Extent& own = extents[id];
    std::vector<BlockId> merges;
    for (const BlockId block : function.blocks.ids()) {
      if (!merges.empty() && merges.back() == block) merges.pop_back();
      if (const BlockId merge = function.merge_of(block)) merges.push_back(merge);
      own.size += 1 + function.blocks[block].insts.size;
      own.depth = std::max<uint32_t>(own.depth, merges.size());
      own.returns += std::holds_alternative<Return>(function.blocks[block].terminator) ? 1 : 0;
      for (const ValueId value : function.insts_of(block)) {
        if (function.insts[value].op != Op::Call) continue;
        const Extent& callee = extents[function.insts[value].callee()];
        own.size = std::min<uint64_t>(own.size + callee.size, UINT32_MAX);
        own.depth = std::max<uint32_t>(own.depth, merges.size() + 1 + callee.depth);
      }
    }
  }
  return extents;
}

/// Writes an entry point anew, with the body of each callee that returns in place of its call.
class Inliner {
 public:
  Inliner(const Module& module, const Extents& extents, const Function& entry, Constants& constants)
      : module_(module),
        constants_(constants),
        extents_(extents),
        out_{entry.name, entry.span, {}, entry.result, false, entry.maximal_reconvergence} {
    start(out_.blocks.add({}));
    Copy copy{entry};
    copy_body(copy, true);
    reorder_blocks(out_, order_);
  }

  Function result() && { return std::move(out_); }

 private:
  /// One copy of a function, and what its ids have become.
  struct Copy {
    const Function& source;
    std::vector<Operand> arguments = {};
    /// Where `return` goes and what it stores to, unless it is only the end of the last block.
    BlockId exit = {};
    Operand result = {};
    uint32_t first_local = 0;
    Store<ValueId, Operand> values = Store<ValueId, Operand>(source.insts.size());
    Store<PlaceId, PlaceId> places = Store<PlaceId, PlaceId>(source.places.size());
    Store<BlockId, BlockId> blocks = {};
  };

  void start(BlockId block) { order_.push_back(current_ = block); }

  void end(const Terminator& terminator, Span span) {
    Block& block = out_.blocks[current_];
    block.insts = out_.inst_lists.add(std::exchange(insts_, {}));
    block.terminator = terminator;
    block.span = span;
  }

  void jump_to_new_block(Span span) {
    const BlockId next = out_.blocks.add({});
    end(Jump{next}, span);
    start(next);
  }

  ValueId add(Op op, TypeId type, Span span, std::initializer_list<Operand> operands) {
    return insts_.emplace_back(out_.add(op, type, span, operands));
  }

  Operand copy_of(Operand operand, Copy& copy) {
    if (operand.value()) return copy.values[operand.value()];
    const PlaceId id = operand.place();
    if (!id) return operand;
    if (copy.places[id]) return copy.places[id];
    Place place = copy.source.places[id];
    if (place.kind == Place::Kind::Parameter) return copy.arguments[place.index];
    if (place.kind == Place::Kind::Local) place.index += copy.first_local;
    if (place.base) place.base = copy_of(place.base, copy).place();
    place.element = copy_of(place.element, copy);
    return copy.places[id] = out_.places.add(place);
  }

  Operand copy_inst(ValueId id, Copy& copy) {
    Inst inst = copy.source.insts[id];
    if (inst.op == Op::Parameter) return copy.arguments[inst.detail];
    std::vector<Operand> operands;
    for (const Operand each : copy.source.operands_of(id)) operands.push_back(copy_of(each, copy));
    if (inst.op == Op::Call && inst.type != ty::kNever && extents_[inst.callee()].returns != 0) {
      return copy_call(inst, std::move(operands));
    }
    if (const auto at = message_operand(inst)) {
      out_.messages.push_back(copy.source.messages[constants_[operands[*at].constant()].bits]);
      operands[*at] = constants_.scalar(ty::kU32, out_.messages.size() - 1);
    }
    inst.operands = out_.operand_lists.add(operands);
    insts_.push_back(out_.insts.add(inst));
    if (inst.op == Op::Call) out_.calls.push_back(insts_.back());
    return insts_.back();
  }

  Operand copy_call(const Inst& call, std::vector<Operand> arguments) {
    const Function& callee = module_.functions[call.callee()];
    Copy copy{callee, std::move(arguments)};
    if (callee.blocks.size() > 1 && out_.loop_at(current_) != nullptr) jump_to_new_block(call.span);
    const BlockId last(callee.blocks.size() - 1);
    if (extents_[call.callee()].returns == 1 &&
        std::holds_alternative<Return>(callee.blocks[last].terminator)) {
      copy_body(copy, false);
      return copy.result ? copy.result : Constants::kUnit;
    }
    copy.exit = out_.blocks.add({});
    out_.blocks[current_].construct = BlockMerge{copy.exit};
    jump_to_new_block(call.span);
    if (call.type != ty::kUnit) copy.result = out_.add_local({{}, call.type, call.span});
    copy_body(copy, false);
    start(copy.exit);
    if (!copy.result) return Constants::kUnit;
    return add(Op::Load, call.type, call.span, {copy.result});
  }

  /// It goes on in the current block, and leaves its last one open if that is where it returns.
  void copy_body(Copy& copy, bool is_entry) {
    const Function& source = copy.source;
    out_.has_undefined |= source.has_undefined;
    out_.has_checks |= source.has_checks;
    out_.outlives_panic |= source.outlives_panic;
    copy.first_local = out_.locals.size();
    for (const Local& local : source.locals) out_.locals.add(local);
    copy.blocks.add(current_);
    while (copy.blocks.size() < source.blocks.size()) copy.blocks.add(out_.blocks.add({}));
    for (const BlockId id : source.blocks.ids()) {
      if (id.index != 0) start(copy.blocks[id]);
      if (const LoopMerge* loop = source.loop_at(id)) {
        out_.blocks[current_].construct =
            out_.loops.add({copy.blocks[loop->merge], copy.blocks[loop->continuing], loop->source});
      }
      for (const ValueId value : source.insts_of(id)) copy.values[value] = copy_inst(value, copy);
      copy_end(source.blocks[id], copy, is_entry);
    }
    for (const auto& [value, name] : source.names) {
      if (const ValueId named = copy.values[value].value()) out_.names.emplace_back(named, name);
    }
  }

  void copy_end(const Block& block, Copy& copy, bool is_entry) {
    if (const auto* selection = std::get_if<SelectionMerge>(&block.construct)) {
      out_.blocks[current_].construct = SelectionMerge{copy.blocks[selection->merge]};
    } else if (const auto* labelled = std::get_if<BlockMerge>(&block.construct)) {
      out_.blocks[current_].construct = BlockMerge{copy.blocks[labelled->merge]};
    }
    Terminator terminator = block.terminator;
    if (Operand* operand = operand_of(terminator)) *operand = copy_of(*operand, copy);
    if (const auto* exit = std::get_if<Return>(&terminator); exit != nullptr && !is_entry) {
      if (!copy.exit) return void(copy.result = exit->value);
      if (copy.result) add(Op::Store, ty::kUnit, block.span, {copy.result, exit->value});
      return end(Jump{copy.exit}, block.span);
    }
    if (auto* choice = std::get_if<Switch>(&terminator)) {
      choice->cases = out_.case_lists.add(copy.source.case_lists[choice->cases]);
    }
    end(terminator, block.span);
    for_each_target(out_, current_, [&](BlockId& target) { target = copy.blocks[target]; });
  }

  const Module& module_;
  Constants& constants_;
  const Extents& extents_;
  Function out_;
  BlockId current_;
  std::vector<BlockId> order_;
  std::vector<ValueId> insts_;
};

void drop_uncalled(Module& module) {
  Store<FunctionId, bool> is_called(module.functions.size(), false);
  for (const EntryPoint& entry : module.entry_points) is_called[entry.function] = true;
  for (size_t i = module.callees_first.size(); i-- > 0;) {
    const FunctionId id = module.callees_first[i];
    Function& function = module.functions[id];
    if (!is_called[id]) function = {std::move(function.name), function.span};
    for (const ValueId call : function.calls) is_called[function.insts[call].callee()] = true;
  }
  order_functions(module);
}

}  // namespace

void inline_calls(Module& module, Context& cx) {
  const Extents extents = measure(module);
  uint64_t size = 0;
  for (const EntryPoint& entry : module.entry_points) {
    size += extents[entry.function].size;
    if (size > limits::kInlinedInstructions ||
        extents[entry.function].depth > limits::kInlinedDepth) {
      return;
    }
  }
  for (const EntryPoint& entry : module.entry_points) {
    Function& function = module.functions[entry.function];
    if (!function.calls.empty())
      function = Inliner(module, extents, function, cx.constants).result();
  }
  drop_uncalled(module);
}

}  // namespace gpuc::mir
