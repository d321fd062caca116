// Each integer and each variable has one range of unsigned values, which grows from nothing until
// no live instruction adds to it. A block is live once a live branch may take it.
#include "driver/compare/code/liveness.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>

#include "backend/spirv/interface/constants.h"

namespace gpuc::compare {
namespace {

using spirv::Instruction;

constexpr uint64_t kTop = UINT32_MAX;
/// A range that has grown this often is taken to grow without end.
constexpr uint8_t kMostGrowths = 6;

/// It covers all components of a vector, and all parts of an aggregate.
struct Range {
  uint64_t low = 1;
  uint64_t high = 0;

  bool empty() const { return low > high; }
  bool is_one_value() const { return low == high; }
  bool operator==(const Range&) const = default;
};

constexpr Range kAnything = {0, kTop};

Range joined(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Range unless_wrapped(uint64_t low, uint64_t high) {
  return high > kTop ? kAnything : Range{low, high};
}
Range truth(bool always, bool never) { return {always ? 1U : 0U, never ? 0U : 1U}; }
Range less(Range a, Range b) { return truth(a.high < b.low, a.low >= b.high); }
Range negated(Range a) { return truth(a.high == 0, a.low != 0); }
Range equal(Range a, Range b) {
  return truth(a.is_one_value() && a == b, a.high < b.low || b.high < a.low);
}

Range compared(spv::Op op, Range a, Range b) {
  const bool is_signed = op >= spv::OpUGreaterThan && (op - spv::OpUGreaterThan) % 2 == 1;
  if (is_signed && std::max(a.high, b.high) > INT32_MAX) return {0, 1};
  switch (is_signed ? op - 1 : op) {
    case spv::OpIEqual: return equal(a, b);
    case spv::OpINotEqual: return negated(equal(a, b));
    case spv::OpULessThan: return less(a, b);
    case spv::OpUGreaterThan: return less(b, a);
    case spv::OpULessThanEqual: return negated(less(b, a));
    default: return negated(less(a, b));
  }
}

Range computed(spv::Op op, Range a, Range b) {
  const bool is_natural = std::max(a.high, b.high) <= INT32_MAX;
  const bool is_known = a.is_one_value() && b.is_one_value();
  switch (op) {
    case spv::OpIAdd: return unless_wrapped(a.low + b.low, a.high + b.high);
    case spv::OpISub: return a.low < b.high ? kAnything : Range{a.low - b.high, a.high - b.low};
    case spv::OpIMul: return unless_wrapped(a.low * b.low, a.high * b.high);
    case spv::OpSDiv: return is_natural ? computed(spv::OpUDiv, a, b) : kAnything;
    case spv::OpSMod:
    case spv::OpSRem: return is_natural ? computed(spv::OpUMod, a, b) : kAnything;
    case spv::OpShiftRightArithmetic:
      return is_natural ? computed(spv::OpShiftRightLogical, a, b) : kAnything;
    case spv::OpUDiv:
      return b.high == 0 ? kAnything : Range{a.low / b.high, a.high / std::max<uint64_t>(b.low, 1)};
    case spv::OpUMod:
      if (b.high == 0) return kAnything;
      if (is_known) return {a.low % b.low, a.low % b.low};
      return a.high < b.low ? a : Range{0, std::min(a.high, b.high - 1)};
    case spv::OpShiftRightLogical:
      return b.high > 31 ? Range{0, a.high} : Range{a.low >> b.high, a.high >> b.low};
    case spv::OpShiftLeftLogical:
      return b.high > 31 ? kAnything : unless_wrapped(a.low << b.low, a.high << b.high);
    case spv::OpBitwiseAnd:
      return is_known ? Range{a.low & b.low, a.low & b.low} : Range{0, std::min(a.high, b.high)};
    case spv::OpBitwiseOr:
      return {std::max(a.low, b.low), std::bit_ceil((a.high | b.high) + 1) - 1};
    case spv::OpBitwiseXor: return {0, std::bit_ceil((a.high | b.high) + 1) - 1};
    case spv::OpLogicalAnd: return truth(a.low != 0 && b.low != 0, a.high == 0 || b.high == 0);
    case spv::OpLogicalOr: return truth(a.low != 0 || b.low != 0, a.high == 0 && b.high == 0);
    default:
      return op >= spv::OpIEqual && op <= spv::OpSLessThanEqual ? compared(op, a, b) : kAnything;
  }
}

class Ranges {
 public:
  Ranges(const Pair& pair, size_t side, const Flow& flow)
      : flow_(flow),
        module_(flow.module),
        workgroup_(pair.sides[side].entry.workgroup_size),
        ranges_(module_.id_bound()),
        growths_(module_.id_bound()) {
    for (const run::SpecConstant& constant : pair.merged.spec_constants) {
      if (!constant.sets_size && std::ranges::count(pair.free_constants, constant.id) != 0)
        open_.push_back(constant.id);
    }
    for (const Instruction& in : module_.instructions) {
      if (in.opcode == spv::OpFunction) break;
      if (in.result != 0 && in.type != 0) ranges_[in.result] = global(in, pair.constants);
    }
  }

  std::unordered_set<uint32_t> solve() {
    reach(flow_.functions[0]->blocks[spirv::BlockId(0)].label);
    // A branch on a variable that was never set may go either way, but only the end shows that.
    for (const bool is_last : {false, true}) {
      takes_unknown_branches_ = is_last;
      do {
        has_changed_ = false;
        for (const spirv::Function* function : flow_.functions) visit(*function);
      } while (has_changed_);
    }
    return std::move(live_);
  }

 private:
  /// Whether the type's scalars are booleans or integers of 32 bits, or it is an aggregate.
  bool is_tracked(uint32_t type) const {
    const Instruction& in = module_.def(type);
    if (in.opcode == spv::OpTypeVector) return is_tracked(in.operand(0));
    return in.opcode == spv::OpTypeBool || (in.opcode == spv::OpTypeInt && in.operand(0) == 32) ||
           in.opcode == spv::OpTypeArray || in.opcode == spv::OpTypeStruct;
  }

  Range global(const Instruction& in, const run::Specialization& values) const {
    if (in.opcode == spv::OpVariable) {
      if (in.operand(0) != spv::StorageClassPrivate) return kAnything;
      return in.operands.size() > 1 ? ranges_[in.operand(1)] : Range{};
    }
    if (!is_tracked(in.type) || in.opcode == spv::OpUndef) return kAnything;
    if (in.opcode == spv::OpConstantNull) return {0, 0};
    if (in.opcode == spv::OpConstantComposite || in.opcode == spv::OpSpecConstantComposite)
      return of_all(in.operands);
    if (module_.def(in.type).opcode > spv::OpTypeInt) return kAnything;
    run::Constants constants(module_, values);
    const uint64_t bits = constants.scalar(in.result).bits;
    const auto is_read = [&](uint32_t id) { return constants.has_read(id); };
    return std::ranges::any_of(open_, is_read) ? kAnything : Range{bits, bits};
  }

  Range of_all(std::span<const uint32_t> ids) const {
    Range range;
    for (const uint32_t id : ids) range = joined(range, ranges_[id]);
    return range;
  }

  /// `axis` is nothing for the whole of a vector.
  Range of_built_in(uint32_t variable, std::optional<uint64_t> axis) const {
    const uint64_t invocations = uint64_t{workgroup_[0]} * workgroup_[1] * workgroup_[2];
    constexpr uint64_t kFewestLanes = 4;
    constexpr uint64_t kMostLanes = 128;
    const uint64_t subgroups = (invocations + kFewestLanes - 1) / kFewestLanes;
    switch (module_.decoration(variable, spv::DecorationBuiltIn).value_or(spv::BuiltInMax)) {
      case spv::BuiltInLocalInvocationId:
        return {0, (axis < 3U && axis ? workgroup_[*axis] : std::ranges::max(workgroup_)) - 1U};
      case spv::BuiltInLocalInvocationIndex: return {0, invocations - 1};
      case spv::BuiltInSubgroupSize: return {kFewestLanes, kMostLanes};
      case spv::BuiltInSubgroupLocalInvocationId: return {0, kMostLanes - 1};
      case spv::BuiltInSubgroupId: return {0, subgroups - 1};
      case spv::BuiltInNumSubgroups: return {1, subgroups};
      case spv::BuiltInNumWorkgroups: return {1, kTop};
      default: return kAnything;
    }
  }

  Range loaded(uint32_t pointer, std::optional<uint64_t> axis = {}) const {
    const uint32_t root = flow_.root_of(pointer);
    const uint32_t storage = module_.type_of(pointer).operand(0);
    if (storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate)
      return ranges_[root];
    return of_built_in(
        root, root == pointer ? axis : module_.constant(module_.def(pointer).operands.back()));
  }

  Range evaluate(const Instruction& in) const {
    const auto operand = [&](size_t at) { return ranges_[in.operand(at)]; };
    switch (in.opcode) {
      case spv::OpLoad: return loaded(in.operand(0));
      case spv::OpCompositeExtract: {
        const Instruction& whole = module_.def(in.operand(0));
        const bool is_input =
            whole.opcode == spv::OpLoad &&
            module_.type_of(whole.operand(0)).operand(0) == spv::StorageClassInput;
        return is_input ? loaded(whole.operand(0), in.operand(1)) : operand(0);
      }
      case spv::OpFunctionCall:
      case spv::OpCopyObject:
      case spv::OpBitcast: return operand(0);
      case spv::OpCompositeConstruct: return of_all(in.operands);
      case spv::OpLogicalNot: return operand(0).empty() ? Range{} : negated(operand(0));
      case spv::OpSelect:
        return joined(operand(0).high != 0 ? operand(1) : Range{},
                      operand(0).low == 0 ? operand(2) : Range{});
      case spv::OpPhi: {
        Range range;
        for (size_t at = 0; at < in.operands.size(); at += 2) {
          if (live_.contains(in.operand(at + 1))) range = joined(range, operand(at));
        }
        return range;
      }
      default: break;
    }
    const bool is_minimum = flow_.function_of(in) == GLSLstd450UMin;
    const size_t first = is_minimum ? 2 : 0;
    if (in.operands.size() != first + 2 || !in.is_id[first] || !in.is_id[first + 1])
      return kAnything;
    const Range a = operand(first);
    const Range b = operand(first + 1);
    if (a.empty() || b.empty()) return {};
    if (!is_tracked(module_.def(in.operand(first)).type)) return kAnything;
    return is_minimum ? Range{std::min(a.low, b.low), std::min(a.high, b.high)}
                      : computed(in.opcode, a, b);
  }

  void grow(uint32_t id, Range more) {
    Range& range = ranges_[id];
    Range wider = joined(range, more);
    if (wider == range) return;
    if (growths_[id] < kMostGrowths) {
      ++growths_[id];
    } else {
      wider = {wider.low < range.low ? 0 : wider.low, wider.high > range.high ? kTop : wider.high};
    }
    range = wider;
    has_changed_ = true;
  }

  void reach(uint32_t label) { has_changed_ |= live_.insert(label).second; }

  void visit_call(const Instruction& call) {
    const spirv::Function& callee = module_.function(call.operand(0));
    if (!callee.blocks.empty()) reach(callee.blocks[spirv::BlockId(0)].label);
    for (size_t at = 0; at < callee.parameters.size(); ++at) {
      const uint32_t argument = call.operand(at + 1);
      const bool is_pointer = module_.type_of(argument).opcode == spv::OpTypePointer;
      grow(callee.parameters[at], ranges_[is_pointer ? flow_.root_of(argument) : argument]);
      if (is_pointer) grow(flow_.root_of(argument), ranges_[callee.parameters[at]]);
    }
  }

  void visit_exit(const spirv::Function& function, const spirv::Block& block) {
    const Instruction& in = block.terminator();
    if (in.opcode == spv::OpReturnValue) grow(function.id, ranges_[in.operand(0)]);
    if (in.opcode == spv::OpBranch) reach(in.operand(0));
    if (in.opcode != spv::OpBranchConditional && in.opcode != spv::OpSwitch) return;
    Range value = ranges_[in.operand(0)];
    if (value.empty() && !takes_unknown_branches_) return;
    if (value.empty()) value = kAnything;
    if (in.opcode == spv::OpBranchConditional) {
      if (value.high != 0) reach(in.operand(1));
      if (value.low == 0) reach(in.operand(2));
      return;
    }
    uint64_t cases = 0;
    for (const spirv::SwitchCase& each : module_.cases_of(in)) {
      if (value != kAnything && (each.value < value.low || each.value > value.high)) continue;
      reach(each.label);
      ++cases;
    }
    if (cases <= value.high - value.low) reach(in.operand(1));
  }

  void visit_instruction(const Instruction& in) {
    if (in.opcode == spv::OpFunctionCall) visit_call(in);
    if (in.opcode == spv::OpVariable) {
      if (in.operands.size() > 1) grow(in.result, ranges_[in.operand(1)]);
    } else if (in.opcode == spv::OpStore) {
      grow(flow_.root_of(in.operand(0)), ranges_[in.operand(1)]);
    } else if (in.opcode == spv::OpCopyMemory) {
      grow(flow_.root_of(in.operand(0)), kAnything);
    } else if (in.type != 0) {
      if (flow_.function_of(in) == GLSLstd450Frexp) grow(flow_.root_of(in.operand(3)), kAnything);
      grow(in.result, is_tracked(in.type) ? evaluate(in) : kAnything);
    }
  }

  void visit(const spirv::Function& function) {
    for (const spirv::Block& block : function.blocks) {
      if (!live_.contains(block.label)) continue;
      for (const Instruction& in : block.instructions) visit_instruction(in);
      visit_exit(function, block);
    }
  }

  const Flow& flow_;
  const spirv::Module& module_;
  run::Extent workgroup_;
  /// The specialisation constants that may have any value.
  std::vector<uint32_t> open_;
  /// By id. A function's is that of its result.
  std::vector<Range> ranges_;
  std::vector<uint8_t> growths_;
  std::unordered_set<uint32_t> live_;
  bool has_changed_ = false;
  bool takes_unknown_branches_ = false;
};

}  // namespace

std::unordered_set<uint32_t> live_blocks(const Pair& pair, size_t side, const Flow& flow) {
  return Ranges(pair, side, flow).solve();
}

}  // namespace gpuc::compare
