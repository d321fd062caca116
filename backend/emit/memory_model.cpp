#include "backend/emit/memory_model.h"

namespace gpuc::backend {
namespace {

/// Where the first cooperative matrix is in a function, if it has one.
std::optional<Span> find_matrix(const mir::Function& function, const Types& types) {
  const auto holds_one = [&](TypeId type) {
    return is_share(types, type) || matrix_in(types, type);
  };
  for (const mir::Inst& inst : function.insts) {
    const bool is_length =
        inst.op == mir::Op::Formula && formula_of(types, inst.formula()).op == FormulaOp::Share;
    const bool is_operation =
        inst.op == mir::Op::Intrinsic && is_matrix_operation(info(inst.intrinsic));
    if (is_length || is_operation || holds_one(inst.type)) return inst.span;
  }
  for (const mir::Place& place : function.places) {
    if (holds_one(place.type)) return function.span;
  }
  return std::nullopt;
}

}  // namespace

void choose_memory_model(Emitter& emitter) {
  if (!emitter.cx.types.has_formulas()) return;
  for (const FunctionId id : emitter.module.callees_first) {
    const auto span = find_matrix(emitter.module.functions[id], emitter.cx.types);
    if (!span) continue;
    emitter.has_memory_model = true;
    emitter.needs.add(Need::MemoryModel);
    emitter.at = *span;
    if (spirv::tools_know_cooperative_matrices()) return;
    emitter
        .report(Code::unsupported,
                "cooperative matrices need a gpuc that is built with SPIRV-Tools 2023.4 or later")
        .note("the version in this one cannot validate them");
    return;
  }
}

std::vector<uint32_t> memory_operands(Emitter& emitter, const Pointer& pointer, Access access) {
  std::vector<uint32_t> operands;
  if (!pointer.global) return operands;
  const Global& global = emitter.module.globals[pointer.global];
  if (emitter.has_memory_model && global.builtin == BuiltIn::helper_invocation) {
    return {spv::MemoryAccessVolatileMask};
  }
  const bool is_shared = global.storage == Storage::Workgroup ||
                         global.storage == Storage::Address ||
                         (global.storage == Storage::StorageBuffer &&
                          (global.writable || global.coherent || global.has_writable_alias));
  const bool is_ordered = emitter.has_memory_model && is_shared;
  if (!is_ordered && global.storage != Storage::Address) return operands;
  operands.push_back(is_ordered ? spv::MemoryAccessNonPrivatePointerMask
                                : spv::MemoryAccessMaskNone);
  if (global.storage == Storage::Address) {
    operands[0] |= spv::MemoryAccessAlignedMask;
    // A vector's component has no layout of its own.
    const Shape shape = pointer.shape;
    operands.push_back(shape.layout ? emitter.declarations.layouts[shape.layout].align
                                    : Types::bits(shape.type) / 8);
  }
  if (is_ordered && global.is_volatile) operands[0] |= spv::MemoryAccessVolatileMask;
  if (is_ordered && global.coherent) {
    operands[0] |= access == Access::Read ? spv::MemoryAccessMakePointerVisibleMask
                                          : spv::MemoryAccessMakePointerAvailableMask;
    operands.push_back(emitter.declarations.u32(spv::ScopeQueueFamily));
  }
  return operands;
}

void add_texel_operands(Emitter& emitter, GlobalId image, Access access, size_t mask,
                        std::vector<uint32_t>& operands) {
  if (!emitter.has_memory_model) return;
  if (operands.size() == mask) operands.push_back(spv::ImageOperandsMaskNone);
  operands[mask] |= spv::ImageOperandsNonPrivateTexelMask;
  if (emitter.module.globals[image].is_volatile)
    operands[mask] |= spv::ImageOperandsVolatileTexelMask;
  if (!emitter.module.globals[image].coherent) return;
  operands[mask] |= access == Access::Read ? spv::ImageOperandsMakeTexelVisibleMask
                                           : spv::ImageOperandsMakeTexelAvailableMask;
  operands.push_back(emitter.declarations.u32(spv::ScopeQueueFamily));
}

// One dispatch runs on one queue, and the wider scope would need a feature of its own.
uint32_t scope_in_model(const Emitter& emitter, uint32_t scope) {
  return emitter.has_memory_model && scope == spv::ScopeDevice ? uint32_t{spv::ScopeQueueFamily}
                                                               : scope;
}

uint32_t semantics_in_model(const Emitter& emitter, uint32_t semantics) {
  if (!emitter.has_memory_model) return semantics;
  const auto has = [&](spv::MemorySemanticsMask half) {
    return (semantics & (half | spv::MemorySemanticsAcquireReleaseMask)) != 0;
  };
  if (has(spv::MemorySemanticsReleaseMask)) semantics |= spv::MemorySemanticsMakeAvailableMask;
  if (has(spv::MemorySemanticsAcquireMask)) semantics |= spv::MemorySemanticsMakeVisibleMask;
  return semantics;
}

}  // namespace gpuc::backend
