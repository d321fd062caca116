#include "backend/device/sim/races/sites.h"

#include <algorithm>
#include <optional>

#include "backend/spirv/read/newer.h"

namespace gpuc::sim {
namespace {

bool is_chain(spv::Op opcode) {
  return opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain ||
         opcode == spv::OpPtrAccessChain;
}

/// Whether the instruction's result leads to the same memory as its first operand.
bool passes_on(const spirv::Module& module, const spirv::Instruction& in) {
  if (in.opcode == spv::OpLoad) return module.def(in.type).opcode == spv::OpTypeImage;
  return is_chain(in.opcode) || in.opcode == spv::OpCopyObject ||
         in.opcode == spv::OpImageTexelPointer;
}

bool is_atomic_opcode(spv::Op opcode) {
  return (opcode >= spv::OpAtomicLoad && opcode <= spv::OpAtomicXor) ||
         opcode == spv::OpAtomicFAddEXT || opcode == spv::OpAtomicFMinEXT ||
         opcode == spv::OpAtomicFMaxEXT;
}

/// Where a load or a store has its mask of further operands.
std::optional<size_t> place_of_mask(spv::Op opcode) {
  if (opcode == spv::OpLoad) return 1;
  if (opcode == spv::OpStore || opcode == spv::OpCopyMemory || opcode == spv::OpImageRead ||
      opcode == spv::OpImageSparseRead)
    return 2;
  if (opcode == spv::OpImageWrite || opcode == spirv::kOpCooperativeMatrixLoad) return 3;
  if (opcode == spirv::kOpCooperativeMatrixStore) return 4;
  return std::nullopt;
}

}  // namespace

class SiteReader {
 public:
  SiteReader(const spirv::Module& module, Sites& sites)
      : module_(module),
        sites_(sites),
        has_vulkan_model_(module.has_capability(spv::CapabilityVulkanMemoryModel)),
        is_used_(module.id_bound()) {}

  void read() {
    sites_.sites_.resize(module_.instructions.size());
    for (const spirv::Function& function : module_.functions) {
      for (const spirv::Instruction& in : function.instructions) note_operands(in);
    }
    for (const spirv::Function& function : module_.functions) {
      for (const spirv::Instruction& in : function.instructions) {
        const Site& site = sites_.sites_[in.index.index] = site_of(in);
        sites_.has_atomics |= site.is_atomic;
        sites_.has_observer |= site.observes;
        sites_.has_private_access |= site.is_private;
        if (site.is_atomic) note_atomic_scope(in, site.scope);
      }
    }
  }

 private:
  /// A pointer that is handed to anything but a load may be stored through.
  void note_operands(const spirv::Instruction& in) {
    if (module_.is_debug_info(in)) return;
    const bool only_reads = passes_on(module_, in) || in.opcode == spv::OpLoad ||
                            in.opcode == spv::OpAtomicLoad || in.opcode == spv::OpArrayLength ||
                            in.opcode == spv::OpImageRead || in.opcode == spv::OpImageSparseRead ||
                            in.opcode == spv::OpImageQuerySize ||
                            in.opcode == spirv::kOpCooperativeMatrixLoad;
    for (size_t at = 0; at < in.operands.size(); ++at) {
      const spirv::Instruction* operand = in.is_id[at] ? module_.find(in.operands[at]) : nullptr;
      if (operand == nullptr || operand->type == 0) continue;
      is_used_[operand->result] = true;
      const spirv::Instruction& type = module_.def(operand->type);
      if (only_reads || (type.opcode != spv::OpTypePointer && type.opcode != spv::OpTypeImage))
        continue;
      sites_.stored_.insert(root_of(module_, operand->result).result);
      sites_.stores_by_address |= type.operand(0) == spv::StorageClassPhysicalStorageBuffer;
    }
  }

  void note_atomic_scope(const spirv::Instruction& in, Scope scope) {
    const Memory memory = memory_of(in.operand(0)).value_or(Memory::Buffer);
    Scope& least = sites_.atomic_scopes_[static_cast<size_t>(memory)];
    least = std::min(least, scope);
  }

  Site site_of(const spirv::Instruction& in) const {
    if (in.opcode == spv::OpControlBarrier) return barrier(in.operand(1), in.operand(2));
    if (in.opcode == spv::OpMemoryBarrier) return barrier(in.operand(0), in.operand(1));
    if (is_atomic_opcode(in.opcode)) return atomic(in);
    const std::optional<size_t> mask = place_of_mask(in.opcode);
    return mask ? plain_access(in, in.operand(*mask)) : Site{};
  }

  uint64_t constant(uint32_t id) const { return module_.constant(id).value_or(0); }

  Scope scope(uint32_t id) const {
    switch (constant(id)) {
      case spv::ScopeInvocation: return Scope::Invocation;
      case spv::ScopeSubgroup: return Scope::Subgroup;
      case spv::ScopeWorkgroup: return Scope::Workgroup;
      default: return Scope::Device;
    }
  }

  static Memories named_by(uint64_t semantics) {
    Memories named;
    if ((semantics & spv::MemorySemanticsUniformMemoryMask) != 0) named.add(Memory::Buffer);
    if ((semantics & spv::MemorySemanticsImageMemoryMask) != 0) named.add(Memory::Image);
    if ((semantics & spv::MemorySemanticsWorkgroupMemoryMask) != 0) named.add(Memory::Workgroup);
    return named;
  }

  static bool has_order(uint64_t semantics, spv::MemorySemanticsMask half) {
    return (semantics & (uint32_t{half} | spv::MemorySemanticsAcquireReleaseMask |
                         spv::MemorySemanticsSequentiallyConsistentMask)) != 0;
  }

  Site barrier(uint32_t scope_id, uint32_t semantics_id) const {
    const uint64_t semantics = constant(semantics_id);
    const bool acquires = has_order(semantics, spv::MemorySemanticsAcquireMask);
    const bool releases = has_order(semantics, spv::MemorySemanticsReleaseMask);
    // Early compilers named the memory alone, and meant both halves.
    return {.scope = scope(scope_id),
            .releases = releases || !acquires ? named_by(semantics) : Memories(),
            .acquires = acquires || !releases ? named_by(semantics) : Memories()};
  }

  /// It is none for what invocations do not share.
  std::optional<Memory> memory_of(uint32_t id) const {
    const spirv::Instruction& type = module_.type_of(id);
    if (type.opcode != spv::OpTypePointer) return Memory::Image;
    switch (type.operand(0)) {
      case spv::StorageClassImage: return Memory::Image;
      case spv::StorageClassWorkgroup: return Memory::Workgroup;
      case spv::StorageClassUniform:
      case spv::StorageClassStorageBuffer:
      case spv::StorageClassPhysicalStorageBuffer: return Memory::Buffer;
      default: return std::nullopt;
    }
  }

  Site atomic(const spirv::Instruction& in) const {
    const auto ordered = [&](size_t operand, spv::MemorySemanticsMask half) {
      const uint64_t semantics = constant(in.operand(operand));
      Memories named = named_by(semantics);
      if (named.bits == 0) named.add(memory_of(in.operand(0)).value_or(Memory::Buffer));
      return has_order(semantics, half) ? named : Memories();
    };
    const size_t unequal = in.opcode == spv::OpAtomicCompareExchange ? 3 : 2;
    const bool observes = in.result != 0 && is_used_[in.result];
    const bool commutes = in.opcode >= spv::OpAtomicIIncrement && in.opcode <= spv::OpAtomicXor;
    return {.scope = scope(in.operand(1)),
            .releases = ordered(2, spv::MemorySemanticsReleaseMask),
            .acquires = ordered(2, spv::MemorySemanticsAcquireMask),
            .acquires_if_unequal = ordered(unequal, spv::MemorySemanticsAcquireMask),
            .is_atomic = true,
            .overwrites = in.opcode == spv::OpAtomicStore,
            .observes = observes,
            .tallies = commutes && !observes};
  }

  Site plain_access(const spirv::Instruction& in, uint32_t mask) const {
    const std::optional<Memory> memory = memory_of(in.operand(0));
    if (!memory || memory == Memory::Workgroup) return {};
    if (has_vulkan_model_) {
      const uint32_t shares = memory == Memory::Image
                                  ? uint32_t{spv::ImageOperandsNonPrivateTexelMask}
                                  : uint32_t{spv::MemoryAccessNonPrivatePointerMask};
      return {.is_private = (mask & shares) == 0};
    }
    const bool is_volatile = is_decorated(in.operand(0), spv::DecorationVolatile);
    // What a function is handed may be anything.
    const bool is_unknown = root_of(module_, in.operand(0)).opcode == spv::OpFunctionParameter;
    return {.scope = is_volatile ? Scope::Device : Scope::Invocation,
            .overwrites = is_volatile && in.result == 0,
            .observes = is_volatile && in.result != 0,
            .is_volatile = is_volatile,
            .is_coherent =
                is_volatile || is_unknown || is_decorated(in.operand(0), spv::DecorationCoherent)};
  }

  /// Whether the variable has the decoration, or a member on the way from it to this pointer.
  bool is_decorated(uint32_t id, spv::Decoration kind) const {
    for (const spirv::Instruction* in = &module_.def(id);; in = &module_.def(in->operand(0))) {
      if (module_.decoration(in->result, kind)) return true;
      if (is_chain(in->opcode) && picks_member_with(*in, kind)) return true;
      if (!passes_on(module_, *in)) return false;
    }
  }

  bool picks_member_with(const spirv::Instruction& chain, spv::Decoration kind) const {
    const spirv::Instruction* type = &module_.def(module_.type_of(chain.operand(0)).operand(1));
    for (const uint32_t index :
         chain.operands.subspan(chain.opcode == spv::OpPtrAccessChain ? 2 : 1)) {
      const bool is_struct = type->opcode == spv::OpTypeStruct;
      const uint64_t member = is_struct ? constant(index) : 0;
      if (is_struct && module_.member_decoration(type->result, member, kind)) return true;
      type = &module_.def(type->operand(member));
    }
    return false;
  }

  const spirv::Module& module_;
  Sites& sites_;
  bool has_vulkan_model_;
  std::vector<bool> is_used_;
};

Sites::Sites(const spirv::Module& module) { SiteReader(module, *this).read(); }

const spirv::Instruction& root_of(const spirv::Module& module, uint32_t id) {
  const spirv::Instruction* in = &module.def(id);
  // An id is defined before its use, so even a damaged module leads round no circle here.
  while (passes_on(module, *in) && module.def(in->operand(0)).index < in->index)
    in = &module.def(in->operand(0));
  return *in;
}

}  // namespace gpuc::sim
