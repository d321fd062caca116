#include "driver/compare/code/flow.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <unordered_set>

#include "backend/spirv/interface/interface.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::compare {

using spirv::Instruction;

bool is_atomic(spv::Op op) {
  return (op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT ||
         op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
}

bool is_store(spv::Op op) {
  return op == spv::OpStore || op == spv::OpCopyMemory || op == spv::OpImageWrite ||
         op == spirv::kOpCooperativeMatrixStore || (is_atomic(op) && op != spv::OpAtomicLoad);
}

uint32_t stored_value(const Instruction& store) {
  if (store.opcode == spv::OpImageWrite) return store.operand(2);
  if (store.opcode == spv::OpAtomicCompareExchange) return store.operand(4);
  return is_atomic(store.opcode) ? store.operands.back() : store.operand(1);
}

Flow::Flow(const spirv::Module& module, uint32_t entry_function)
    : module(module), functions{&module.function(entry_function)} {
  // The list grows as calls are met.
  for (size_t next = 0; next < functions.size(); ++next) {  // NOLINT(modernize-loop-convert)
    const spirv::Function& function = *functions[next];
    for (const Instruction& in : function.instructions) {
      if (in.opcode == spv::OpFunctionCall) add_call(in);
      if (is_store(in.opcode)) add_store(in);
      if (in.opcode == spv::OpReturnValue) inflow_[function.id].push_back(in.operand(0));
      const uint32_t split = function_of(in);
      if (split == GLSLstd450Modf || split == GLSLstd450Frexp)
        inflow_[root_of(in.operand(3))].push_back(in.result);
    }
  }
  for (const Instruction& in : module.instructions) {
    if (in.opcode == spv::OpVariable && in.operands.size() > 1)
      inflow_[in.result].push_back(in.operand(1));
  }
}

void Flow::add_call(const Instruction& call) {
  const spirv::Function& callee = module.function(call.operand(0));
  if (std::ranges::count(functions, &callee) == 0) functions.push_back(&callee);
  for (size_t at = 0; at < callee.parameters.size(); ++at) {
    const uint32_t parameter = callee.parameters[at];
    const uint32_t argument = call.operand(at + 1);
    const bool is_pointer = module.type_of(parameter).opcode == spv::OpTypePointer;
    inflow_[parameter].push_back(is_pointer ? root_of(argument) : argument);
    if (is_pointer) inflow_[root_of(argument)].push_back(parameter);
  }
}

void Flow::add_store(const Instruction& store) {
  const Instruction& type = module.type_of(store.operand(0));
  const uint32_t storage =
      type.opcode == spv::OpTypePointer ? type.operand(0) : uint32_t{spv::StorageClassImage};
  const bool is_own = storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate;
  if (!is_own) stores.push_back(&store);
  if (is_own || storage == spv::StorageClassWorkgroup || storage == spv::StorageClassOutput)
    inflow_[root_of(store.operand(0))].push_back(stored_value(store));
}

void Flow::for_each_instruction(const std::function<void(const Instruction&)>& visit) const {
  for (const spirv::Function* function : functions) {
    for (const Instruction& in : function->instructions) {
      if (!module.is_debug_info(in)) visit(in);
    }
  }
}

uint32_t Flow::root_of(uint32_t id) const {
  while (true) {
    const Instruction& in = module.def(id);
    const bool is_image =
        in.opcode == spv::OpLoad && module.def(in.type).opcode != spv::OpTypePointer;
    if (!is_image && in.opcode != spv::OpAccessChain && in.opcode != spv::OpInBoundsAccessChain &&
        in.opcode != spv::OpImageTexelPointer && in.opcode != spv::OpCopyObject)
      return id;
    id = in.operand(0);
  }
}

std::optional<run::Slot> Flow::slot_of(uint32_t variable) const {
  const auto binding = module.decoration(variable, spv::DecorationBinding);
  if (!binding) return std::nullopt;
  return run::Slot{module.decoration(variable, spv::DecorationDescriptorSet).value_or(0), *binding};
}

uint32_t Flow::function_of(const Instruction& in) const {
  return in.opcode == spv::OpExtInst && module.string(in.operand(0)) == "GLSL.std.450"
             ? in.operand(1)
             : 0;
}

std::span<const uint32_t> Flow::inflow(uint32_t id) const {
  const auto found = inflow_.find(id);
  return found == inflow_.end() ? std::span<const uint32_t>() : found->second;
}

void Flow::slice(std::vector<uint32_t> ids,
                 const std::function<bool(const Instruction&)>& visit) const {
  std::unordered_set<uint32_t> seen;
  for (size_t next = 0; next < ids.size(); ++next) {
    const Instruction* in = module.find(ids[next]);
    if (!in || in->opcode == spv::OpLabel || !seen.insert(in->result).second || !visit(*in))
      continue;
    std::ranges::copy(inflow(in->result), std::back_inserter(ids));
    for (size_t at = 0; at < in->operands.size() && in->opcode != spv::OpFunction; ++at) {
      if (in->is_id[at]) ids.push_back(in->operands[at]);
    }
  }
}

/// Empty unless the instruction picks out an input.
std::string Flow::input_name(const Instruction& in) const {
  if (const auto id = module.decoration(in.result, spv::DecorationSpecId))
    return fmt::format("`{}` (--spec {}=VALUE)", module.name(in.result), *id);
  const bool is_chain = in.opcode == spv::OpAccessChain || in.opcode == spv::OpInBoundsAccessChain;
  if (!is_chain && in.opcode != spv::OpLoad) return "";
  const Instruction& variable = module.def(in.operand(0));
  if (variable.opcode != spv::OpVariable) return "";
  const Instruction& type = module.def(module.def(variable.type).operand(1));
  std::string_view name;
  if (is_chain && type.opcode == spv::OpTypeStruct)
    name = module.member_name(type.result, module.constant(in.operand(1)).value_or(0));
  if (name.empty()) name = module.name(variable.result);
  const std::string called = name.empty() ? "an input" : fmt::format("`{}`", name);
  if (variable.operand(0) == spv::StorageClassPushConstant) return called + " (--push VALUES)";
  if (const auto slot = slot_of(variable.result)) {
    if (type.opcode == spv::OpTypeSampler) return "";
    const bool is_image = variable.operand(0) == spv::StorageClassUniformConstant;
    return fmt::format("{} (--{} {}={})", called, is_image ? "texture" : "buffer",
                       run::name_of(*slot), is_image ? "FILE" : "VALUES");
  }
  const auto location = module.decoration(variable.result, spv::DecorationLocation);
  if (!location || variable.operand(0) != spv::StorageClassInput) return "";
  return fmt::format("{} (--input {}=VALUES)", called, *location);
}

std::vector<std::string> Flow::inputs_behind(const Instruction& in) const {
  constexpr size_t kMostNames = 6;
  std::vector<std::string> names;
  const auto add = [&](const Instruction& each) {
    const std::string name = input_name(each);
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
    return names.size() < kMostNames;
  };
  std::vector<uint32_t> ids;
  for (size_t at = 0; at < in.operands.size(); ++at) {
    if (in.is_id[at]) ids.push_back(in.operands[at]);
  }
  slice(std::move(ids), add);
  add(in);
  names.resize(std::min(names.size(), kMostNames));
  return names;
}

}  // namespace gpuc::compare
