#include "driver/compare/code/changes.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <map>

#include "backend/spirv/interface/data.h"

namespace gpuc::compare {
namespace {

using spirv::Instruction;

/// Either may be taken for the other.
struct Confusion {
  uint32_t one;
  uint32_t other;
  std::string_view one_name;
  std::string_view other_name;
};

constexpr Confusion kOperators[] = {
    {spv::OpIAdd, spv::OpISub, "+", "-"},
    {spv::OpFAdd, spv::OpFSub, "+", "-"},
    {spv::OpIMul, spv::OpIAdd, "*", "+"},
    {spv::OpFMul, spv::OpFDiv, "*", "/"},
    {spv::OpUDiv, spv::OpUMod, "/", "%"},
    {spv::OpSDiv, spv::OpSMod, "/", "%"},
    {spv::OpShiftLeftLogical, spv::OpShiftRightLogical, "<<", ">>"},
    {spv::OpBitwiseAnd, spv::OpBitwiseOr, "&", "|"},
    {spv::OpBitwiseXor, spv::OpBitwiseOr, "^", "|"},
    {spv::OpLogicalAnd, spv::OpLogicalOr, "&&", "||"},
    {spv::OpIEqual, spv::OpINotEqual, "==", "!="},
    {spv::OpFOrdEqual, spv::OpFUnordNotEqual, "==", "!="},
    {spv::OpULessThan, spv::OpULessThanEqual, "<", "<="},
    {spv::OpSLessThan, spv::OpSLessThanEqual, "<", "<="},
    {spv::OpUGreaterThan, spv::OpUGreaterThanEqual, ">", ">="},
    {spv::OpSGreaterThan, spv::OpSGreaterThanEqual, ">", ">="},
    {spv::OpFOrdLessThan, spv::OpFOrdGreaterThan, "<", ">"},
    {spv::OpFOrdLessThanEqual, spv::OpFOrdGreaterThanEqual, "<=", ">="},
};

constexpr Confusion kFunctions[] = {
    {GLSLstd450FMin, GLSLstd450FMax, "min", "max"},
    {GLSLstd450NMin, GLSLstd450NMax, "min", "max"},
    {GLSLstd450UMin, GLSLstd450UMax, "min", "max"},
    {GLSLstd450SMin, GLSLstd450SMax, "min", "max"},
    {GLSLstd450Floor, GLSLstd450Ceil, "floor", "ceil"},
    {GLSLstd450Sin, GLSLstd450Cos, "sin", "cos"},
    {GLSLstd450Exp, GLSLstd450Exp2, "exp", "exp2"},
    {GLSLstd450Log, GLSLstd450Log2, "log", "log2"},
    {GLSLstd450Sqrt, GLSLstd450InverseSqrt, "sqrt", "inversesqrt"},
};

class ChangeFinder {
 public:
  explicit ChangeFinder(const Flow& flow) : flow_(flow), module_(flow.module) {}

  std::vector<Change> find() {
    flow_.for_each_instruction([&](const Instruction& in) {
      if (in.opcode == spv::OpFunction) last_read_.clear();
      confuse(in, kOperators, in.opcode, in.offset);
      confuse(in, kFunctions, flow_.function_of(in), offset_of(in, 1));
      const bool computes = (in.opcode >= spv::OpIAdd && in.opcode <= spv::OpBitwiseAnd) ||
                            in.opcode == spv::OpStore || flow_.function_of(in) != 0;
      for (size_t at = 0; computes && at < in.operands.size(); ++at) change_constant(in, at);
      if (in.opcode == spv::OpAccessChain) change_member(in);
      if (in.opcode == spv::OpCompositeExtract) change_component(in);
      if (in.opcode == spv::OpLoad) change_variable(in);
    });
    std::ranges::stable_sort(changes_, {}, &Change::instruction);
    return std::move(changes_);
  }

 private:
  uint32_t offset_of(const Instruction& in, size_t operand) const {
    return in.offset + module_.words_of(in).size() - in.operands.size() + operand;
  }

  void add(const Instruction& in, std::string_view from, std::string_view to, uint32_t offset,
           uint32_t word, uint32_t constant_type = 0) {
    changes_.push_back(
        {in.index, fmt::format("`{}` to `{}`", from, to), offset, word, constant_type});
  }

  /// The number is in the low half of its word.
  void confuse(const Instruction& in, std::span<const Confusion> table, uint32_t number,
               uint32_t offset) {
    for (const Confusion& each : table) {
      if (number != each.one && number != each.other) continue;
      const uint32_t word = module_.words()[offset] ^ each.one ^ each.other;
      if (number == each.one) return add(in, each.one_name, each.other_name, offset, word);
      return add(in, each.other_name, each.one_name, offset, word);
    }
  }

  void change_constant(const Instruction& in, size_t at) {
    if (!in.is_id[at] || module_.def(in.operands[at]).opcode != spv::OpConstant) return;
    const Instruction& constant = module_.def(in.operands[at]);
    const run::Scalar scalar = run::scalar_of(module_, constant.type);
    if (scalar.bytes != 4) return;
    const uint32_t bits = constant.operand(0);
    uint32_t other = bits + 1;
    if (scalar.number == run::Number::Float) {
      const double value = run::float_value(scalar, bits);
      other = run::float_bits(scalar, value == 0 ? 0.5 : value * 1.25);
    }
    if (other != bits)
      add(in, run::value_text(scalar, bits), run::value_text(scalar, other), offset_of(in, at),
          other, constant.type);
  }

  static std::string component_name(uint64_t index) {
    return fmt::format(".{}", "xyzw"[index % 4]);
  }

  /// The last step of the chain goes to a neighbour of the same type.
  void change_member(const Instruction& in) {
    uint32_t owner = module_.type_of(in.operand(0)).operand(1);
    for (size_t at = 1; at + 1 < in.operands.size(); ++at) {
      const Instruction& type = module_.def(owner);
      owner = type.operand(
          type.opcode == spv::OpTypeStruct ? module_.constant(in.operands[at]).value_or(0) : 0);
    }
    const Instruction& type = module_.def(owner);
    const Instruction& index = module_.def(in.operands.back());
    if (index.opcode != spv::OpConstant || index.operands.size() != 1) return;
    const uint32_t member = index.operand(0);
    const uint32_t offset = offset_of(in, in.operands.size() - 1);
    if (type.opcode == spv::OpTypeVector) {
      const uint32_t next = (member + 1) % type.operand(1);
      return add(in, component_name(member), component_name(next), offset, next, index.type);
    }
    if (type.opcode != spv::OpTypeStruct ||
        module_.member_decoration(owner, member, spv::DecorationBuiltIn))
      return;
    for (const uint32_t next : {member + 1, member - 1}) {
      if (next >= type.operands.size() || type.operands[next] != type.operand(member)) continue;
      return add(in, module_.member_name(owner, member), module_.member_name(owner, next), offset,
                 next, index.type);
    }
  }

  void change_component(const Instruction& in) {
    const Instruction& type = module_.type_of(in.operand(0));
    // Taking a vector apart to build another is one token in the source, and not one for each part.
    if (type.opcode != spv::OpTypeVector || in.operand(1) != 0) return;
    add(in, component_name(0), component_name(1), offset_of(in, 1), 1);
  }

  /// A named variable is taken for the last other one of its type that was read.
  void change_variable(const Instruction& in) {
    const Instruction& variable = module_.def(in.operand(0));
    const std::string_view name = module_.name(variable.result);
    if (variable.opcode != spv::OpVariable || variable.operand(0) != spv::StorageClassFunction ||
        name.empty() || name == "param")
      return;
    const uint32_t other = std::exchange(last_read_[variable.type], variable.result);
    if (other != 0 && other != variable.result)
      add(in, name, module_.name(other), offset_of(in, 0), other);
  }

  const Flow& flow_;
  const spirv::Module& module_;
  /// By type.
  std::map<uint32_t, uint32_t> last_read_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> possible_changes(const Flow& flow) { return ChangeFinder(flow).find(); }

std::vector<uint32_t> changed(const spirv::Module& module, const Change& change) {
  std::vector<uint32_t> words(module.words().begin(), module.words().end());
  words[change.offset] = change.word;
  if (change.constant_type == 0) return words;
  constexpr size_t kBoundWord = 3;
  const uint32_t id = words[kBoundWord]++;
  words[change.offset] = id;
  const Instruction& type = module.def(change.constant_type);
  words.insert(
      words.begin() + static_cast<ptrdiff_t>(type.offset + module.words_of(type).size()),
      {4U << spv::WordCountShift | spv::OpConstant, change.constant_type, id, change.word});
  return words;
}

}  // namespace gpuc::compare
