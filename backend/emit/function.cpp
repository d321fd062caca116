#include "backend/emit/function.h"

#include <fmt/format.h>

#include <unordered_set>
#include <vector>

#include "backend/emit/aggregates.h"
#include "backend/emit/debug_info.h"
#include "backend/emit/float_forms.h"
#include "backend/emit/intrinsics.h"
#include "backend/emit/matrices.h"
#include "backend/emit/operators.h"
#include "backend/emit/places.h"
#include "backend/emit/stages.h"
#include "frontend/base/error.h"
#include "frontend/base/path_name.h"
#include "middle/mir/graph.h"

namespace gpuc::backend {
namespace {

using mir::BlockId;
using mir::Operand;
using mir::ValueId;

/// The validator's limit is 1023, and it counts a loop's continuing block as one deeper.
constexpr uint32_t kConstructDepth = 1020;

std::vector<SpvId> parameter_types(Declarations& declarations, const mir::Function& function) {
  std::vector<SpvId> types;
  for (const mir::Parameter& parameter : function.parameters) {
    const SpvId type = declarations.type(parameter.type);
    types.push_back(parameter.is_place ? declarations.pointer(spv::StorageClassFunction, type)
                                       : type);
  }
  return types;
}

class FunctionEmitter {
 public:
  FunctionEmitter(Emitter& emitter, FunctionId id, SpvId result_type, Words parameter_types)
      : emitter_(emitter),
        function_(emitter.module.functions[id]),
        first_label_(emitter.writer.fresh(function_.blocks.size())),
        body_(emitter, emitter.functions[id], result_type, parameter_types, first_label_),
        places_(body_, function_, [this](Operand operand) { return value(operand); }),
        forms_(body_, function_, [this](Operand operand) { return value(operand); }),
        lines_(emitter),
        values_(function_.insts.size()) {}

  void run() {
    body_.code.reserve(size_t{4} * function_.insts.size());
    for (const BlockId block : function_.blocks.ids()) emit_block(block);
    complete_phis();
    if (emitter_.options.debug_info) name_values();
    body_.finish();
  }

 private:
  /// A phi whose operands are still to be written, at `offset` in the code.
  struct OpenPhi {
    ValueId id;
    BlockId block;
    size_t offset;
  };

  SpvId label(BlockId block) const { return first_label_ + block.index; }

  [[gnu::always_inline]] Value value(Operand operand) {
    if (const ConstId constant = operand.constant()) return body_.constant(constant);
    const ValueId id = operand.value();
    return values_[id].type ? values_[id] : value_without_instruction(id);
  }

  Value value_without_instruction(ValueId id) {
    const mir::Inst& inst = function_.insts[id];
    if (inst.op == mir::Op::Parameter) return {inst.type, body_.parameter(inst.detail)};
    if (inst.op != mir::Op::Undefined) {
      throw InternalError(fmt::format("a value of `{}` is used before it is made", function_.name));
    }
    return {inst.type, emitter_.writer.intern(spv::OpUndef, body_.declarations.type(inst.type))};
  }

  void move_to(Span span) {
    if (!span) return;
    emitter_.at = span;
    if (emitter_.options.debug_info) lines_.mark(body_.code, span);
  }

  void emit_block(BlockId id) {
    const mir::Block& block = function_.blocks[id];
    if (id.index != 0) body_.code.add(spv::OpLabel, {label(id)});
    places_.start_block();
    lines_.start_block();
    for (const ValueId inst : function_.insts_of(id)) {
      prefetch_after(function_.insts[inst]);
      prefetch_after(values_[inst]);
      const mir::Op op = function_.insts[inst].op;
      if (op == mir::Op::Phi) {
        open_phi(inst, id);
      } else if (op != mir::Op::Parameter && op != mir::Op::Undefined && !forms_.is_fused(inst)) {
        move_to(function_.insts[inst].span);
        values_[inst] = forms_.emit(
            inst, [&] { return emit_inst(function_.insts[inst], function_.operands_of(inst)); });
      }
    }
    move_to(block.span);
    emit_merge(id);
    emit_terminator(block);
  }

  void open_phi(ValueId id, BlockId block) {
    const mir::Inst& inst = function_.insts[id];
    words_.assign(size_t{2} * inst.operands.size, 0);
    values_[id] = {inst.type,
                   body_.raw(spv::OpPhi, body_.declarations.type(inst.type), {}, words_)};
    phis_.push_back({id, block, body_.code.size() - words_.size()});
  }

  void complete_phis() {
    if (phis_.empty()) return;
    const mir::Predecessors predecessors(function_);
    for (auto [id, block, offset] : phis_) {
      const auto operands = function_.operands_of(id);
      for (size_t i = 0; i < operands.size(); ++i) {
        body_.code[offset++] = body_.id(value(operands[i]));
        body_.code[offset++] = label(predecessors[block][i]);
      }
    }
  }

  Value emit_inst(const mir::Inst& inst, std::span<const Operand> operands) {
    if (inst.op == mir::Op::Call) return emit_call(inst, operands);
    if (inst.op == mir::Op::Load) return places_.read(operands[0].place());
    if (inst.op == mir::Op::Length) return places_.length(operands[0].place());
    pointers_.clear();
    in_.clear();
    for (const Operand operand : operands) {
      if (const mir::PlaceId place = operand.place()) {
        pointers_.push_back(places_.pointer(place));
      } else {
        push(in_, value(operand));
      }
    }
    switch (inst.op) {
      case mir::Op::Store: store(body_, pointers_[0], in_[0]); return no_result(body_, ty::kUnit);
      case mir::Op::Formula: return emit_formula(inst);
      case mir::Op::Unary: return unary(body_, inst.unary_op(), in_[0]);
      case mir::Op::Binary: return binary(body_, inst.binary_op(), inst.type, in_[0], in_[1]);
      case mir::Op::Cast: return cast(body_, inst.type, in_[0]);
      case mir::Op::Select: return select(body_, in_[0], in_[1], in_[2]);
      case mir::Op::Construct: return construct(body_, inst.type, in_);
      case mir::Op::Repeat: return repeat(body_, inst.type, in_[0]);
      case mir::Op::Extract: return extract(body_, in_[0], inst.detail);
      case mir::Op::Insert: return insert(body_, in_[0], inst.detail, in_[1]);
      case mir::Op::Swizzle: return swizzle(body_, inst.type, in_[0], inst.detail);
      case mir::Op::Intrinsic:
        return emit_intrinsic(body_, {.which = inst.intrinsic,
                                      .name = called_name(inst),
                                      .result = inst.type,
                                      .places = pointers_,
                                      .values = in_});
      case mir::Op::Borrow:
      case mir::Op::Call:
      case mir::Op::Load:
      case mir::Op::Length:
      case mir::Op::Parameter:
      case mir::Op::Undefined:
      case mir::Op::Phi: break;
    }
    throw InternalError("an instruction was left unemitted");
  }

  /// Without the type before a method, which for an image is long.
  std::string_view called_name(const mir::Inst& inst) const {
    if (const auto at = mir::message_operand(inst)) {
      const ConstId number = function_.operand_lists[inst.operands][*at].constant();
      return function_.messages[body_.cx.constants[number].bits];
    }
    return last_segment(emitter_.module.functions[inst.callee()].name);
  }

  Value emit_formula(const mir::Inst& inst) {
    return formula_of(body_.cx.types, inst.formula()).op == FormulaOp::Share
               ? share_length(body_, inst.formula(), inst.type)
               : Value{inst.type, body_.declarations.numbers(inst.formula())};
  }

  Value emit_call(const mir::Inst& inst, std::span<const Operand> arguments) {
    words_.clear();
    for (const Operand argument : arguments) {
      const mir::PlaceId place = argument.place();
      words_.push_back(place ? places_.pointer(place).id : body_.id(value(argument)));
    }
    const TypeId result = emitter_.module.functions[inst.callee()].result;
    const SpvId id = body_.raw(spv::OpFunctionCall, body_.declarations.result_type(result),
                               {emitter_.functions[inst.callee()]}, words_);
    return is_void(result) ? no_result(body_, ty::kUnit) : Value{result, id};
  }

  void emit_merge(BlockId id) {
    while (!open_merges_.empty() && open_merges_.back() <= id) open_merges_.pop_back();
    const BlockId merge = function_.merge_of(id);
    if (!merge) return;
    open_merges_.push_back(merge);
    check_limit(open_merges_.size(), kConstructDepth, "this code is inside",
                "branches and loops, counting each `else if` before it");
    if (const mir::LoopMerge* loop = function_.loop_at(id)) {
      body_.code.add(spv::OpLoopMerge, {label(merge), label(loop->continuing)},
                     loop_control(loop->source.unroll));
    } else {
      body_.code.add(spv::OpSelectionMerge, {label(merge), spv::SelectionControlMaskNone});
    }
  }

  Words loop_control(const Unroll& unroll) {
    words_ = {spv::LoopControlMaskNone};
    switch (unroll.kind) {
      case Unroll::Kind::Default: break;
      case Unroll::Kind::Full: words_ = {spv::LoopControlUnrollMask}; break;
      case Unroll::Kind::Never: words_ = {spv::LoopControlDontUnrollMask}; break;
      case Unroll::Kind::Partial:
        if (emitter_.has_spirv_1_4()) {
          words_ = {spv::LoopControlPartialCountMask, unroll.count};
          break;
        }
        emitter_.cx.diagnostics
            .report(Code::unroll_count_dropped, unroll.span,
                    fmt::format("`unroll({})` is dropped, as vulkan1.1 lacks it", unroll.count))
            .help("pass `--target-env vulkan1.2`, or write `unroll` without a count");
        break;
    }
    return words_;
  }

  void emit_terminator(const mir::Block& block) {
    Section& code = body_.code;
    std::visit(Overloaded{
                   [&](mir::Unreachable) { code.add(spv::OpUnreachable); },
                   [&](mir::Jump jump) {
                     // A switch is the one construct besides a loop that a branch may break out of.
                     if (std::holds_alternative<mir::BlockMerge>(block.construct)) {
                       code.add(spv::OpSwitch, {body_.declarations.u32(0), label(jump.target)});
                     } else {
                       code.add(spv::OpBranch, {label(jump.target)});
                     }
                   },
                   [&](const mir::Branch& branch) {
                     code.add(spv::OpBranchConditional,
                              {body_.id(value(branch.condition)), label(branch.if_true),
                               label(branch.if_false)});
                   },
                   [&](const mir::Switch& choice) { emit_switch(choice); },
                   [&](mir::Return exit) {
                     if (is_void(function_.result)) {
                       code.add(spv::OpReturn);
                     } else {
                       code.add(spv::OpReturnValue, {body_.id(value(exit.value))});
                     }
                   },
                   [&](mir::Kill end) { emit_ending(body_, end.how); },
               },
               block.terminator);
  }

  void emit_switch(const mir::Switch& choice) {
    const Value selector = value(choice.selector);
    const TypeId scalar = body_.cx.types.scalar_of(selector.type);
    words_.clear();
    for (const mir::Case& each : function_.case_lists[choice.cases]) {
      for (const uint32_t word : literal_words(scalar, each.value)) words_.push_back(word);
      words_.push_back(label(each.target));
    }
    body_.code.add(spv::OpSwitch, {body_.id(selector), label(choice.otherwise)}, words_);
  }

  void name_values() {
    Writer& writer = emitter_.writer;
    for (uint32_t i = 0; i < function_.parameters.size(); ++i) {
      writer.name(body_.parameter(i), function_.parameters[i].name);
    }
    // Several values can be one id, and an id from outside the blocks is not theirs to name.
    std::unordered_set<SpvId> named;
    const SpvId first_own = body_.parameter(function_.parameters.size());
    for (const auto& [id, name] : function_.names) {
      const SpvId target = values_[id].id;
      // The validator counts a name as a use, which the storage features alone do not allow.
      if (Types::is_narrow(emitter_.cx.types.scalar_of(function_.insts[id].type))) continue;
      if (target >= first_own && named.insert(target).second) writer.name(target, name);
    }
  }

  Emitter& emitter_;
  const mir::Function& function_;
  SpvId first_label_;
  Body body_;
  Places places_;
  FloatForms forms_;
  LineMarker lines_;
  Store<ValueId, Value> values_;
  std::vector<OpenPhi> phis_;
  /// Of the constructs around the current block.
  std::vector<BlockId> open_merges_;
  // The operands of the current instruction, kept to spare each an allocation.
  std::vector<Pointer> pointers_;
  std::vector<Value> in_;
  std::vector<uint32_t> words_;
};

}  // namespace

void emit_function(Emitter& emitter, FunctionId id) {
  const mir::Function& function = emitter.module.functions[id];
  emitter.at = function.span;
  emitter.writer.name(emitter.functions[id], function.name);
  const SpvId result_type = emitter.declarations.result_type(function.result);
  FunctionEmitter(emitter, id, result_type, parameter_types(emitter.declarations, function)).run();
}

}  // namespace gpuc::backend
