#include "backend/device/sim/watch/plan.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <unordered_set>

namespace gpuc::sim {
namespace {

using run::Number;
using spirv::Instruction;
using Components = std::vector<Component>;
using Domain = LookAtDomain::Kind;

constexpr size_t kMostCases = 32;

bool is_comparison(spv::Op op) {
  return op >= spv::OpIEqual && op <= spv::OpFUnordGreaterThanEqual;
}

/// An ordering says itself whether its operands are signed.
Number number_compared(spv::Op op, Number declared) {
  if (op < spv::OpUGreaterThan || op > spv::OpSLessThanEqual) return declared;
  return (op - spv::OpUGreaterThan) % 2 == 0 ? Number::Uint : Number::Int;
}

/// Whether each component of the result needs all components of the operands.
bool mixes_components(const Instruction& in) {
  if (in.opcode != spv::OpExtInst)
    return in.opcode < spv::OpConvertFToU ||
           (in.opcode >= spv::OpVectorTimesMatrix && in.opcode <= spv::OpDot);
  const uint32_t function = in.operand(1);
  return function == GLSLstd450MatrixInverse ||
         (function >= GLSLstd450Length && function <= GLSLstd450Refract);
}

Domain function_domain(uint32_t function) {
  switch (function) {
    case GLSLstd450Pow: return Domain::Power;
    case GLSLstd450Atan2: return Domain::Angle;
    case GLSLstd450SmoothStep: return Domain::SmoothStep;
    case GLSLstd450FClamp:
    case GLSLstd450UClamp:
    case GLSLstd450SClamp: return Domain::Clamp;
    case GLSLstd450Fma:
    case GLSLstd450FAbs:
    case GLSLstd450NMin:
    case GLSLstd450NMax:
    case GLSLstd450NClamp:
    case GLSLstd450UnpackHalf2x16: return Domain::Arithmetic;
    default: return Domain::Function;
  }
}

Cost cost_of_access(const Address& address, uint64_t words) {
  if (address.space <= Space::Output) return {400, 0, 48 + 32 * words};
  return {600, 0, 400 + 140 * words};
}

Cost cost_of(const Step& step) {
  return std::visit(
      [](const auto& action) -> Cost {
        using Action = std::decay_t<decltype(action)>;
        if constexpr (std::is_same_v<Action, Copy>) {
          return {160 * uint64_t{action.to.size}, 3 * uint64_t{action.to.size}};
        } else if constexpr (std::is_same_v<Action, Forget>) {
          return {160 * uint64_t{action.count}, 5 * uint64_t{action.count}};
        } else if constexpr (std::is_same_v<Action, LoadValue>) {
          return cost_of_access(action.address, action.words);
        } else if constexpr (std::is_same_v<Action, StoreValue>) {
          return cost_of_access(action.address, action.value.size);
        } else if constexpr (std::is_same_v<Action, ImageOperation>) {
          return {400, 0, action.verb <= ImageVerb::Gather ? 4000U : 800U};
        } else if constexpr (std::is_same_v<Action, Compute> || std::is_same_v<Action, Select> ||
                             std::is_same_v<Action, Index>) {
          return {300, 12};
        } else if constexpr (std::is_same_v<Action, MatrixProduct>) {
          return {32 * uint64_t{action.rows} * action.columns * action.depth};
        } else if constexpr (std::is_same_v<Action, Atomic>) {
          return {400, 0, 1000};
        } else {
          return {400, 16, 100};
        }
      },
      step.action);
}

class WatchPlanner {
 public:
  WatchPlanner(const Code& code, bool logs_values)
      : code_(code), module_(*code.module), logs_values_(logs_values) {
    for (const Constant& constant : code.constants) constants_.insert(constant.reg);
    plan_.segments = Store<SegmentId, WatchedSegment>(code.segments.size());
  }

  WatchPlan plan() {
    for (const SegmentId id : code_.segments.ids()) plan_segment(id);
    for (WatchedSegment& segment : plan_.segments)
      std::ranges::stable_sort(segment.looks, {}, &Look::after);
    return std::move(plan_);
  }

 private:
  void add(auto what) {
    WatchedSegment& segment = plan_.segments[segment_];
    segment.looks.push_back({after_, instruction_, std::move(what)});
    segment.cost.fixed += 160;
    segment.cost.per_lane += 6;
  }

  /// Empty unless the value is a scalar, a vector or a matrix.
  Components components(uint32_t id) const {
    const auto found = code_.registers.find(id);
    if (found == code_.registers.end() || module_.def(id).type == 0) return {};
    const Instruction& type = module_.type_of(id);
    if (type.opcode < spv::OpTypeBool || type.opcode > spv::OpTypeMatrix) return {};
    run::Scalar scalar = run::scalar_of(module_, type.result);
    if (scalar.number == Number::Float && scalar.bytes < 4) scalar = {Number::Float};
    const std::vector<Reg>& regs = found->second;
    const size_t words = scalar.bytes == 8 ? 2 : 1;
    Components list;
    for (size_t at = 0; at + words <= regs.size(); at += words)
      list.push_back({regs[at], words == 2 ? regs[at + 1] : kZero, scalar});
    return list;
  }

  /// There is one for each component of the result that has a register of its own.
  std::vector<Formula> formulas(const Instruction& in) const {
    std::vector<Components> operands;
    for (size_t at = 0; at < in.operands.size(); ++at) {
      if (in.is_id[at]) operands.push_back(components(in.operands[at]));
    }
    const Components results = components(in.result);
    std::vector<Formula> list;
    for (size_t i = 0; i < results.size(); ++i) {
      Formula formula{results[i]};
      for (const Components& operand : operands) {
        if (operand.size() == results.size() && !mixes_components(in)) {
          formula.operands.push_back(operand[i]);
        } else {
          formula.operands.insert(formula.operands.end(), operand.begin(), operand.end());
        }
      }
      const Reg reg = results[i].low;
      if (reg != kZero && !constants_.contains(reg) &&
          std::ranges::count(formula.operands, reg, &Component::low) == 0)
        list.push_back(std::move(formula));
    }
    return list;
  }

  void add_comparison(Component left, std::variant<Component, uint64_t> right) {
    const bool follows =
        !plan_.comparisons.empty() && plan_.comparisons.back().site >> 8 == instruction_.index;
    const uint64_t site =
        follows ? plan_.comparisons.back().site + 1 : uint64_t{instruction_.index} << 8;
    add(LookAtComparison{static_cast<uint32_t>(plan_.comparisons.size()), left, right});
    plan_.comparisons.push_back({site, left.scalar});
  }

  void plan_function(const Instruction& in) {
    const uint32_t function = in.operand(1);
    const bool compares = (function >= GLSLstd450FMin && function <= GLSLstd450SClamp) ||
                          (function >= GLSLstd450NMin && function <= GLSLstd450NClamp) ||
                          function == GLSLstd450Step;
    for (Formula& formula : formulas(in)) {
      for (size_t at = 1; compares && at < formula.operands.size(); ++at)
        add_comparison(formula.operands[0], formula.operands[at]);
      const Domain domain = function_domain(function);
      if (formula.result.scalar.number == Number::Float || domain == Domain::Clamp)
        add(LookAtDomain{domain, std::move(formula)});
    }
  }

  void plan_instruction(const Instruction& in) {
    const spv::Op op = in.opcode;
    if (logs_values_) plan_log(in);
    if (op == spv::OpExtInst) return plan_function(in);
    const bool is_test = op == spv::OpIsNan || op == spv::OpIsInf;
    const bool is_arithmetic = (op >= spv::OpSNegate && op <= spv::OpDot) || op == spv::OpFConvert;
    if (!is_test && !is_arithmetic && !is_comparison(op)) return;
    for (Formula& formula : formulas(in)) {
      if (is_test) {
        add(LookAtTest{std::move(formula)});
      } else if (is_arithmetic) {
        if (formula.result.scalar.number == Number::Float)
          add(LookAtDomain{Domain::Arithmetic, std::move(formula)});
      } else if (formula.operands.size() == 2) {
        for (Component& operand : formula.operands)
          operand.scalar.number = number_compared(op, formula.operands[0].scalar.number);
        add_comparison(formula.operands[0], formula.operands[1]);
        if (op >= spv::OpFOrdEqual) add(LookAtDomain{Domain::Order, std::move(formula)});
      }
    }
  }

  /// The indices on the way to a pointer that are not constant.
  Components indices_of(uint32_t pointer) const {
    const Instruction& in = module_.def(pointer);
    if (in.opcode != spv::OpAccessChain && in.opcode != spv::OpInBoundsAccessChain) return {};
    Components list = indices_of(in.operand(0));
    for (const uint32_t index : in.operands.subspan(1)) {
      if (!module_.constant(index)) std::ranges::copy(components(index), std::back_inserter(list));
    }
    return list;
  }

  void plan_log(const Instruction& in) {
    using Kind = LoggedValue::Kind;
    const spv::Op op = in.opcode;
    const bool is_atomic = op >= spv::OpAtomicStore && op <= spv::OpAtomicXor;
    const bool is_access = op == spv::OpLoad || op == spv::OpStore || is_atomic;
    const uint32_t storage = is_access ? module_.type_of(in.operand(0)).operand(0) : 0;
    // These only move values that were made elsewhere.
    if (storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate ||
        op == spv::OpPhi || (!is_access && op != spv::OpExtInst && op <= spv::OpSampledImage))
      return;
    const Components indices = is_access                 ? indices_of(in.operand(0))
                               : op == spv::OpImageWrite ? components(in.operand(1))
                                                         : Components();
    if (op == spv::OpStore || op == spv::OpImageWrite || is_atomic) {
      const uint32_t stored =
          is_atomic ? in.operands.back() : in.operand(op == spv::OpStore ? 1 : 2);
      for (const Component& value : components(stored)) {
        Formula formula{is_atomic && !indices.empty() ? indices.back() : value, indices};
        formula.operands.push_back(value);
        add(LookAtValue{std::move(formula), Kind::Store});
      }
    }
    for (Formula& formula : formulas(in)) {
      std::ranges::copy(indices, std::back_inserter(formula.operands));
      add(LookAtValue{std::move(formula), is_comparison(op) ? Kind::Comparison : Kind::Value});
    }
  }

  void plan_index(const Step& step) {
    if (const auto* index = std::get_if<Index>(&step.action))
      add(LookAtIndex{index->index, index->length});
    const auto* check = std::get_if<Check>(&step.action);
    if (check && check->code == FaultCode::index_out_of_range && check->values.size >= 4) {
      const std::span<const Reg> values = code_.lists[check->values];
      // The index and the length come last, and each value has two words.
      add(LookAtIndex{values[values.size() - 4], values[values.size() - 2], check->condition});
    }
  }

  uint32_t add_ways() {
    plan_.ways.push_back({instruction_});
    return plan_.ways.size() - 1;
  }

  void plan_exit(const Segment& segment) {
    instruction_ = segment.last;
    if (const auto* branch = std::get_if<Branch>(&segment.exit))
      add(LookAtBranch{add_ways(), branch->condition});
    if (const auto* exit = std::get_if<Switch>(&segment.exit)) {
      add(LookAtBranch{add_ways(), exit->selector});
      const Components selector = components(module_.instructions[segment.last.index].operand(0));
      for (size_t at = 0; at < std::min(exit->cases.size(), kMostCases); ++at)
        add_comparison(selector.at(0), exit->cases[at].value);
    }
    if (!segment.continuing) return;
    instruction_ = segment.merge_instruction;
    const uint32_t number = add_ways();
    add(LookAtLoop{number, true});
    segment_ = segment.merge;
    after_ = 0;
    add(LookAtLoop{number, false});
  }

  void plan_segment(SegmentId id) {
    segment_ = id;
    const std::vector<Step>& steps = code_.segments[id].steps;
    Cost& total = plan_.segments[id].cost;
    total.fixed += 600;
    total.per_lane += 12;
    for (after_ = 0; after_ < steps.size();) {
      const Step& step = steps[after_];
      const Cost cost = cost_of(step);
      total = {total.fixed + cost.fixed, total.per_lane + cost.per_lane,
               total.per_active_lane + cost.per_active_lane};
      instruction_ = step.instruction;
      plan_index(step);
      ++after_;
      if (instruction_ && (after_ == steps.size() || steps[after_].instruction != instruction_))
        plan_instruction(module_.instructions[instruction_.index]);
    }
    plan_exit(code_.segments[id]);
  }

  const Code& code_;
  const spirv::Module& module_;
  bool logs_values_;
  std::unordered_set<Reg> constants_;
  WatchPlan plan_;
  /// Where the next look goes.
  SegmentId segment_;
  uint32_t after_ = 0;
  InstructionId instruction_;
};

}  // namespace

WatchPlan plan_watch(const Code& code, bool logs_values) {
  return WatchPlanner(code, logs_values).plan();
}

}  // namespace gpuc::sim
