#include "driver/explain/condition.h"

#include <fmt/format.h>

#include <bit>

#include "backend/spirv/read/sites.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {
namespace {

constexpr uint32_t kConditionDepth = 4;

/// Empty for an opcode that is no binary operator.
std::string_view operator_of(spv::Op opcode) {
  switch (opcode) {
    case spv::OpIEqual:
    case spv::OpFOrdEqual:
    case spv::OpLogicalEqual: return "==";
    case spv::OpINotEqual:
    case spv::OpFUnordNotEqual:
    case spv::OpLogicalNotEqual: return "!=";
    case spv::OpULessThan:
    case spv::OpSLessThan:
    case spv::OpFOrdLessThan: return "<";
    case spv::OpULessThanEqual:
    case spv::OpSLessThanEqual:
    case spv::OpFOrdLessThanEqual: return "<=";
    case spv::OpUGreaterThan:
    case spv::OpSGreaterThan:
    case spv::OpFOrdGreaterThan: return ">";
    case spv::OpUGreaterThanEqual:
    case spv::OpSGreaterThanEqual:
    case spv::OpFOrdGreaterThanEqual: return ">=";
    case spv::OpIAdd:
    case spv::OpFAdd: return "+";
    case spv::OpISub:
    case spv::OpFSub: return "-";
    case spv::OpIMul:
    case spv::OpFMul: return "*";
    case spv::OpUDiv:
    case spv::OpSDiv:
    case spv::OpFDiv: return "/";
    case spv::OpUMod: return "%";
    case spv::OpBitwiseAnd:
    case spv::OpLogicalAnd: return "&";
    case spv::OpBitwiseOr:
    case spv::OpLogicalOr: return "|";
    case spv::OpBitwiseXor: return "^";
    case spv::OpShiftLeftLogical: return "<<";
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic: return ">>";
    default: return "";
  }
}

class ConditionWriter {
 public:
  ConditionWriter(const spirv::Module& module, const spirv::Block& block)
      : module_(module), block_(block) {}

  std::string write(uint32_t id, uint32_t depth, bool is_operand) const {
    const spirv::Instruction& in = module_.def(id);
    if (const std::string_view name = module_.name(id); !name.empty()) return std::string(name);
    if (std::string text = literal(in); !text.empty()) return text;
    if (depth == kConditionDepth || !is_in_block(in)) return spirv::id_name(module_, id);
    const auto operand = [&](size_t at) { return write(in.operand(at), depth + 1, true); };
    if (const std::string_view symbol = operator_of(in.opcode); !symbol.empty()) {
      const std::string text = fmt::format("{} {} {}", operand(0), symbol, operand(1));
      return is_operand ? "(" + text + ")" : text;
    }
    switch (in.opcode) {
      case spv::OpLogicalNot: return "!" + operand(0);
      case spv::OpLoad: return write(in.operand(0), depth, true);
      case spv::OpAccessChain: return element(in, depth);
      case spv::OpCompositeExtract:
        if (module_.type_of(in.operand(0)).opcode != spv::OpTypeVector || in.operand(1) > 3) break;
        return fmt::format("{}.{}", operand(0), "xyzw"[in.operand(1)]);
      case spv::OpFunctionCall: return spirv::function_name(module_, in.operand(0)) + "(…)";
      default: break;
    }
    if (spirv::site_kind(in.opcode) != spirv::SiteKind::Subgroup)
      return spirv::id_name(module_, id);
    const std::string site = spirv::describe_site(module_, in);
    return site.substr(site.rfind(' ') + 1) + "(…)";
  }

 private:
  bool is_in_block(const spirv::Instruction& in) const {
    return block_.instructions.front().index <= in.index && in.index <= block_.terminator().index;
  }

  /// Empty unless it is a constant of 32 bits, or a Boolean.
  std::string literal(const spirv::Instruction& in) const {
    if (in.opcode == spv::OpConstantTrue) return "true";
    if (in.opcode == spv::OpConstantFalse) return "false";
    if (in.opcode != spv::OpConstant) return "";
    const spirv::Instruction& type = module_.def(in.type);
    const uint32_t bits = in.operand(0);
    if (type.operand(0) != 32) return "";
    if (type.opcode == spv::OpTypeFloat) return fmt::to_string(std::bit_cast<float>(bits));
    return type.operand(1) != 0 ? fmt::to_string(static_cast<int32_t>(bits)) : fmt::to_string(bits);
  }

  /// "lights[i].range". A member without a name, as in the block around a buffer, is passed over.
  std::string element(const spirv::Instruction& chain, uint32_t depth) const {
    const bool is_nameless = module_.name(chain.operand(0)).empty() &&
                             module_.def(chain.operand(0)).opcode == spv::OpVariable;
    std::string text = is_nameless ? "" : write(chain.operand(0), depth + 1, true);
    const spirv::Instruction* type = &module_.def(module_.type_of(chain.operand(0)).operand(1));
    for (const uint32_t index : chain.operands.subspan(1)) {
      if (type->opcode != spv::OpTypeStruct) {
        text += "[" + write(index, depth + 1, false) + "]";
        type = &module_.def(type->operand(0));
        continue;
      }
      const uint32_t member = module_.constant(index).value_or(0);
      if (const std::string_view name = module_.member_name(type->result, member); !name.empty()) {
        text += fmt::format("{}{}", text.empty() ? "" : ".", name);
      } else if (type->operands.size() > 1) {
        text += fmt::format(".{}", member);
      }
      type = &module_.def(type->operand(member));
    }
    const bool has_base = !text.empty() && text.front() != '[' && text.front() != '.';
    return has_base ? text : spirv::id_name(module_, chain.operand(0)) + text;
  }

  const spirv::Module& module_;
  const spirv::Block& block_;
};

}  // namespace

std::string condition_of(const spirv::Module& module, const spirv::Block& block, bool is_negated) {
  const std::string text =
      ConditionWriter(module, block).write(block.terminator().operand(0), 0, is_negated);
  return printable(is_negated ? "!" + text : text);
}

}  // namespace gpuc::explain
