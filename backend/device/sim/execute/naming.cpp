#include "backend/device/sim/execute/naming.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpuc::sim {
namespace {

const spirv::Instruction& pointee(const spirv::Module& module, uint32_t pointer) {
  return module.def(module.type_of(pointer).operand(1));
}

void append_member(std::string& path, const spirv::Module& module, const spirv::Instruction& type,
                   uint32_t member) {
  const std::string_view name = module.member_name(type.result, member);
  // A block that only wraps one value adds nothing to its name.
  if (type.operands.size() == 1 && (name.empty() || name == path)) return;
  path += fmt::format("{}{}", path.empty() ? "" : ".",
                      name.empty() ? std::to_string(member) : std::string(name));
}

std::string path_of(const spirv::Module& module, uint32_t pointer) {
  const spirv::Instruction& in = module.def(pointer);
  if (in.opcode != spv::OpAccessChain && in.opcode != spv::OpInBoundsAccessChain)
    return std::string(module.name(pointer));
  std::string path = path_of(module, in.operand(0));
  const spirv::Instruction* type = &pointee(module, in.operand(0));
  for (const uint32_t index : in.operands.subspan(1)) {
    const std::optional<uint64_t> known = module.constant(index);
    const bool is_struct = type->opcode == spv::OpTypeStruct;
    if (is_struct) {
      append_member(path, module, *type, known.value_or(0));
    } else if (!path.empty()) {
      path += module.def(index).opcode == spv::OpConstant ? fmt::format("[{}]", known.value_or(0))
                                                          : "[_]";
    }
    type = &module.def(type->operand(is_struct ? known.value_or(0) : 0));
  }
  return path;
}

std::string element_in_buffer(const spirv::Module& module, const spirv::Instruction& variable,
                              uint64_t offset) {
  std::string path(module.name(variable.result));
  const spirv::Instruction* type = &pointee(module, variable.result);
  // An array of descriptors has no stride.
  if (type->opcode != spv::OpTypeStruct) type = &module.def(type->operand(0));
  while (true) {
    uint32_t part = 0;
    if (type->opcode == spv::OpTypeStruct && !type->operands.empty()) {
      uint32_t start = 0;
      for (uint32_t member = 0; member < type->operands.size(); ++member) {
        const uint32_t at =
            module.member_decoration(type->result, member, spv::DecorationOffset).value_or(0);
        if (at <= offset && at >= start) std::tie(part, start) = std::pair(member, at);
      }
      append_member(path, module, *type, part);
      offset -= start;
    } else if (const uint32_t stride =
                   module.decoration(type->result, spv::DecorationArrayStride).value_or(0);
               stride != 0 && type->opcode != spv::OpTypePointer) {
      if (path.empty()) return "";
      path += fmt::format("[{}]", offset / stride);
      offset %= stride;
    } else {
      return path;
    }
    type = &module.def(type->operand(part));
  }
}

std::string texel_at(const run::Image& image, uint64_t offset) {
  const uint64_t index = offset / sizeof(run::Texel) / image.samples;
  const auto [width, height, depth] = image.extent;
  const std::string slice =
      depth * image.layers > 1 ? fmt::format(", {}", index / width / height) : "";
  return fmt::format("texel ({}, {}{})", index % width, index / width % height, slice);
}

}  // namespace

std::string name_of_pointer(const spirv::Module& module, uint32_t pointer) {
  const std::string path = path_of(module, pointer);
  return path.empty() ? "a variable" : fmt::format("`{}`", path);
}

std::string name_with_home(const spirv::Module& module, uint32_t pointer) {
  std::string name = name_of_pointer(module, pointer);
  if (module.type_of(pointer).operand(0) == spv::StorageClassWorkgroup)
    return name + ", in workgroup memory";
  const uint32_t root = root_of(module, pointer).result;
  const auto binding = module.decoration(root, spv::DecorationBinding);
  if (!binding) return name;
  const bool is_image = module.type_of(root).operand(0) == spv::StorageClassUniformConstant;
  return fmt::format("{}, {}at set {}, binding {}", name, is_image ? "" : "in the buffer ",
                     module.decoration(root, spv::DecorationDescriptorSet).value_or(0), *binding);
}

void name_checked_slice(const spirv::Module& module, Fault& panic) {
  if (panic.code != FaultCode::index_out_of_range) return;
  const spirv::Instruction& length =
      module.def(module.instructions[panic.instruction.index].operands.back());
  if (length.opcode == spv::OpArrayLength)
    panic.remarks.push_back({{}, "it indexes " + name_with_home(module, length.operand(0))});
}

std::string name_of_element(const Code& code, const Resource& memory, InstructionId access,
                            uint64_t offset) {
  if (memory.image != nullptr) return texel_at(*memory.image, offset);
  const spirv::Module& module = *code.module;
  const spirv::Instruction& in = module.instructions[access.index];
  std::string path;
  // These two have more than one pointer, or have it elsewhere.
  if (in.opcode != spv::OpCopyMemory && in.opcode != spv::OpExtInst) {
    const spirv::Instruction& root = root_of(module, in.operand(0));
    if (const auto found = code.workgroup_variables.find(root.result);
        found != code.workgroup_variables.end()) {
      const auto [start, stride] = found->second;
      path = module.name(root.result);
      if (!path.empty() && stride != 0) path += fmt::format("[{}]", (offset - start) / stride);
    } else if (root.opcode == spv::OpVariable) {
      path = element_in_buffer(module, root, offset);
    }
  }
  return path.empty() ? fmt::format("byte {}", offset) : fmt::format("`{}`", path);
}

}  // namespace gpuc::sim
