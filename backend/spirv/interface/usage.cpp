#include "backend/spirv/interface/usage.h"

#include <set>
#include <utility>

#include "backend/spirv/read/newer.h"

namespace gpuc::run {
namespace {

bool compares_depth(spv::Op op) {
  return op == spv::OpImageSampleDrefImplicitLod || op == spv::OpImageSampleDrefExplicitLod ||
         op == spv::OpImageSampleProjDrefImplicitLod ||
         op == spv::OpImageSampleProjDrefExplicitLod || op == spv::OpImageDrefGather ||
         op == spv::OpImageSparseSampleDrefImplicitLod ||
         op == spv::OpImageSparseSampleDrefExplicitLod || op == spv::OpImageSparseDrefGather;
}

bool writes_first_operand(spv::Op op) {
  return op == spv::OpStore || op == spv::OpCopyMemory || op == spv::OpImageWrite ||
         op == spirv::kOpCooperativeMatrixStore ||
         (op >= spv::OpAtomicStore && op <= spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT ||
         op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
}

/// Whether it is a `uint64_t` or a `uvec2`.
bool may_be_address(const DataType* type) {
  return type != nullptr && type->kind <= DataType::Kind::Vector &&
         type->scalar.number != Number::Float && type->count * type->scalar.bytes == 8;
}

}  // namespace

Usage::Usage(const spirv::Module& module, const spirv::EntryPoint& entry) : module_(module) {
  std::vector<uint32_t> pending;
  const auto reach = [&](uint32_t id) {
    if (module.find(id) && reached_.insert(id).second) pending.push_back(id);
  };
  const auto reach_operands = [&](const spirv::Instruction& instruction, bool in_code) {
    reach(instruction.type);
    for (size_t at = 0; at < instruction.operands.size(); ++at) {
      if (!instruction.is_id[at]) continue;
      reach(instruction.operands[at]);
      if (in_code) users_[instruction.operands[at]].push_back(&instruction);
    }
  };
  reach(entry.function);
  while (!pending.empty()) {
    const spirv::Instruction& definition = module.def(pending.back());
    pending.pop_back();
    if (definition.opcode != spv::OpFunction) {
      reach_operands(definition, false);
      continue;
    }
    for (const spirv::Instruction& instruction : module.function(definition.result).instructions) {
      if (!module.is_debug_info(instruction)) reach_operands(instruction, true);
    }
  }
}

DataType* Usage::descend(DataType* type, std::span<const uint32_t> indices, bool literal) const {
  for (const uint32_t index : indices) {
    if (!type || type->kind < DataType::Kind::Array) return type;
    uint64_t part = 0;
    if (type->kind == DataType::Kind::Struct) {
      part = literal ? index : module_.constant(index).value_or(0);
    }
    type = part < type->parts.size() ? &type->parts[part] : nullptr;
  }
  return type;
}

bool Usage::is_local(uint32_t id) const {
  const spirv::Instruction& type = module_.type_of(id);
  return type.opcode == spv::OpTypePointer && type.operand(0) == spv::StorageClassFunction;
}

VariableUse Usage::follow(uint32_t variable, DataType* type) const {
  VariableUse use;
  std::set<std::pair<uint32_t, DataType*>> seen;
  std::vector<std::pair<uint32_t, DataType*>> pending;
  const auto flow = [&](uint32_t id, DataType* part) {
    if (seen.emplace(id, part).second) pending.emplace_back(id, part);
  };
  flow(variable, type);
  while (!pending.empty()) {
    const auto [id, part] = pending.back();
    pending.pop_back();
    const auto users = users_.find(id);
    if (users == users_.end()) continue;
    const auto access = [&, part = part] {
      if (part) part->accessed = true;
    };
    for (const spirv::Instruction* user : users->second) {
      const bool first = user->operand(0) == id;
      if (first && writes_first_operand(user->opcode) && !is_local(id)) use.written = true;
      if (first && compares_depth(user->opcode)) use.compared = true;
      switch (user->opcode) {
        case spv::OpAccessChain:
        case spv::OpInBoundsAccessChain:
        case spv::OpCompositeExtract:
          if (first && part != nullptr && part->pointee != 0) {
            access();  // as an address
          } else if (first) {
            flow(user->result,
                 descend(part, user->operands.subspan(1), user->opcode == spv::OpCompositeExtract));
          } else {
            access();  // as an index
          }
          break;
        case spv::OpPtrAccessChain:
          if (first) {
            flow(user->result, descend(part, user->operands.subspan(2), false));
          } else {
            access();
          }
          break;
        case spv::OpIAdd:
        case spv::OpISub:
          access();
          // An address may be moved before it is cast. It is taken to be the left operand.
          if (first && may_be_address(part)) flow(user->result, part);
          break;
        case spv::OpConvertUToPtr:
        case spv::OpBitcast:
          access();
          if (const spirv::Instruction& cast = module_.def(user->type);
              cast.opcode == spv::OpTypePointer && may_be_address(part) && part->pointee == 0) {
            part->pointee = cast.operand(1);
          }
          break;
        case spv::OpSampledImage: {
          const spirv::Instruction& image = module_.type_of(user->operand(0));
          use.samples_integers |= module_.def(image.operand(0)).opcode == spv::OpTypeInt;
          flow(user->result, part);
          break;
        }
        case spv::OpLoad:
        case spv::OpCopyObject:
        case spv::OpCopyLogical:
        case spv::OpImage:
        case spv::OpImageTexelPointer:
          if (first) flow(user->result, part);
          break;
        case spv::OpSelect:
        case spv::OpPhi: flow(user->result, part); break;
        case spv::OpStore:
          if (!is_local(user->operand(0))) {
            access();
          } else if (!first && module_.def(user->operand(0)).opcode == spv::OpVariable) {
            flow(user->operand(0), part);
          } else if (!first) {
            access();
          }
          break;
        case spv::OpFunctionCall: {
          const auto& parameters = module_.function(user->operand(0)).parameters;
          for (size_t at = 0; at < parameters.size(); ++at) {
            if (user->operand(at + 1) == id) flow(parameters[at], part);
          }
          break;
        }
        default: access();
      }
    }
  }
  return use;
}

}  // namespace gpuc::run
