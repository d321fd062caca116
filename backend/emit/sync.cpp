#include "backend/emit/sync.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <vector>

#include "backend/emit/images.h"
#include "backend/emit/memory_model.h"
#include "backend/emit/operators.h"
#include "frontend/base/error.h"

namespace gpuc::backend {
namespace {

using namespace spv;

constexpr uint32_t kVulkanMemory = uint32_t{MemorySemanticsUniformMemoryMask} |
                                   MemorySemanticsWorkgroupMemoryMask |
                                   MemorySemanticsImageMemoryMask;

/// What is left of memory semantics in Vulkan, without its memory model.
struct Order {
  bool acquire = false;
  bool release = false;
  uint32_t memory = 0;

  explicit Order(uint32_t bits) : memory(bits & kVulkanMemory) {
    const bool both =
        (bits & (MemorySemanticsAcquireReleaseMask | MemorySemanticsSequentiallyConsistentMask)) !=
        0;
    acquire = both || (bits & MemorySemanticsAcquireMask) != 0;
    release = both || (bits & MemorySemanticsReleaseMask) != 0;
  }

  bool is_relaxed() const { return !acquire && !release; }

  /// Vulkan wants an order and a kind of memory, or neither.
  uint32_t bits(uint32_t usual_memory) const {
    if (is_relaxed()) return MemorySemanticsMaskNone;
    const uint32_t order = !release   ? MemorySemanticsAcquireMask
                           : !acquire ? MemorySemanticsReleaseMask
                                      : MemorySemanticsAcquireReleaseMask;
    return order | (memory != 0 ? memory : usual_memory);
  }
};

uint32_t bits_of(const Body& body, Value argument) {
  if (!argument.constant) throw InternalError("a scope or semantics is no constant");
  return body.cx.constants[argument.constant].bits;
}

uint32_t memory_scope(Body& body, const IntrinsicCall& call, Value argument) {
  const uint32_t scope = bits_of(body, argument);
  if (scope == ScopeCrossDevice || scope > ScopeQueueFamily) {
    report_invalid(body, call, argument, "the scope", "a `Scope` other than `CrossDevice`");
  }
  if (scope == ScopeSubgroup) body.emitter.needs.add(Need::GroupNonUniform);
  // Any barrier of a patch orders its outputs, and only buffers and images need a scope.
  if (call.which == Intrinsic::patch_barrier && scope == ScopeWorkgroup) {
    constexpr uint32_t kOutside = kVulkanMemory & ~uint32_t{MemorySemanticsWorkgroupMemoryMask};
    return (bits_of(body, call.values.back()) & kOutside) != 0 ? ScopeDevice : ScopeInvocation;
  }
  // A wider scope is always right, and the other stages have no workgroup.
  const bool may_lack_workgroup =
      body.emitter.has_graphics_stage && info(call.which).stages == Stages::Any;
  if (scope == ScopeQueueFamily || (scope == ScopeWorkgroup && may_lack_workgroup)) {
    return scope_in_model(body.emitter, ScopeDevice);
  }
  return scope_in_model(body.emitter, scope);
}

/// The order of an access that only reads, or only writes.
Order one_way_order(Body& body, const IntrinsicCall& call, Value argument, bool reads) {
  Order order(bits_of(body, argument));
  bool& impossible = reads ? order.release : order.acquire;
  if (impossible && order.acquire != order.release) {
    body.emitter.report(Code::invalid_argument,
                        fmt::format("`{}` cannot {} where it only {}", call.name,
                                    reads ? "`RELEASE`" : "`ACQUIRE`", reads ? "reads" : "writes"));
  }
  impossible = false;
  return order;
}

bool is_of_workgroup(const Pointer& place) {
  return place.storage == StorageClassWorkgroup ||
         place.storage == StorageClassTaskPayloadWorkgroupEXT;
}

void add_atomic_needs(Body& body, const IntrinsicCall& call, const Pointer& place) {
  const auto add = [&](Need in_buffer) {
    const bool shared = is_of_workgroup(place);
    body.emitter.needs.add(static_cast<Need>(static_cast<int>(in_buffer) + (shared ? 1 : 0)));
  };
  const TypeId type = place.shape.type;
  const bool wide = Types::bits(type) == 64;
  const auto by_width = [&](Need half, Need single, Need twice) {
    add(type == ty::kF16 ? half : wide ? twice : single);
  };
  if (place.storage == StorageClassImage) {
    if (!Types::is_float(type)) return;
    const bool is_extreme = call.opcode == OpAtomicFMinEXT || call.opcode == OpAtomicFMaxEXT;
    body.emitter.needs.add(call.opcode == OpAtomicFAddEXT ? Need::ImageFloat32Add
                           : is_extreme                   ? Need::ImageFloat32MinMax
                                                          : Need::ImageFloat32Atomics);
    return;
  }
  if (call.opcode == OpAtomicFAddEXT) {
    body.emitter.needs.add(Need::AtomicFloatAddInstruction);
    by_width(Need::BufferFloat16Add, Need::BufferFloat32Add, Need::BufferFloat64Add);
  } else if (call.opcode == OpAtomicFMinEXT || call.opcode == OpAtomicFMaxEXT) {
    by_width(Need::BufferFloat16MinMax, Need::BufferFloat32MinMax, Need::BufferFloat64MinMax);
  } else if (Types::is_float(type)) {
    by_width(Need::BufferFloat16Atomics, Need::BufferFloat32Atomics, Need::BufferFloat64Atomics);
  } else if (Types::is_narrow(type)) {
    body.emitter
        .report(Code::unsupported,
                fmt::format("Vulkan has no `{}` for `{}`", call.name, body.cx.types.name(type)))
        .help("an atomic integer has 32 or 64 bits");
  } else if (wide) {
    add(Need::BufferInt64Atomics);
  }
}

/// What an atomic that reads and writes leaves in its place.
Value updated(Body& body, Op atomic, Value old, Values values) {
  const TypeId type = old.type;
  const auto apply = [&](BinaryOp op, Value operand) {
    return binary(body, op, type, old, operand);
  };
  const auto choose = [&](GLSLstd450 which) { return body.glsl(which, type, {old, values[0]}); };
  switch (atomic) {
    case OpAtomicExchange: return values[0];
    case OpAtomicCompareExchange:
      return body.op(OpSelect, type,
                     {body.op(OpIEqual, ty::kBool, {old, values[1]}), values[0], old});
    case OpAtomicIIncrement: return apply(BinaryOp::Add, body.integer(type, 1));
    case OpAtomicIDecrement: return apply(BinaryOp::Sub, body.integer(type, 1));
    case OpAtomicIAdd:
    case OpAtomicFAddEXT: return apply(BinaryOp::Add, values[0]);
    case OpAtomicISub: return apply(BinaryOp::Sub, values[0]);
    case OpAtomicAnd: return apply(BinaryOp::BitAnd, values[0]);
    case OpAtomicOr: return apply(BinaryOp::BitOr, values[0]);
    case OpAtomicXor: return apply(BinaryOp::BitXor, values[0]);
    case OpAtomicSMin: return choose(GLSLstd450SMin);
    case OpAtomicUMin: return choose(GLSLstd450UMin);
    case OpAtomicFMinEXT: return choose(GLSLstd450NMin);
    case OpAtomicSMax: return choose(GLSLstd450SMax);
    case OpAtomicUMax: return choose(GLSLstd450UMax);
    case OpAtomicFMaxEXT: return choose(GLSLstd450NMax);
    default: throw InternalError("an atomic has no plain form");
  }
}

// Vulkan has no atomics on memory that no other invocation can write, and needs none.
Value emit_unshared(Body& body, const IntrinsicCall& call, Values values) {
  const Pointer& place = call.places[0];
  if (call.opcode == OpAtomicStore) {
    store(body, place, values[0]);
    return no_result(body, call.result);
  }
  const Value old{call.result, load(body, place)};
  if (call.opcode != OpAtomicLoad) store(body, place, updated(body, call.opcode, old, values));
  return old;
}

/// One order, or for a compare-exchange two, as SPIR-V's operands.
std::vector<uint32_t> atomic_semantics(Body& body, const IntrinsicCall& call, Values arguments) {
  const uint32_t own_memory = is_of_workgroup(call.places[0]) ? MemorySemanticsWorkgroupMemoryMask
                              : call.places[0].storage == StorageClassImage
                                  ? MemorySemanticsImageMemoryMask
                                  : MemorySemanticsUniformMemoryMask;
  if (call.opcode == OpAtomicLoad || call.opcode == OpAtomicStore) {
    return {one_way_order(body, call, arguments[0], call.opcode == OpAtomicLoad).bits(own_memory)};
  }
  Order order(bits_of(body, arguments[0]));
  if (arguments.size() == 1) return {order.bits(own_memory)};
  // Success must order all that failure does.
  const Order on_failure = one_way_order(body, call, arguments[1], true);
  const uint32_t failure_bits = on_failure.bits(own_memory);
  order.acquire |= on_failure.acquire;
  return {order.bits(own_memory) | (failure_bits & kVulkanMemory), failure_bits};
}

}  // namespace

Value emit_barrier(Body& body, const IntrinsicCall& call) {
  Declarations& declarations = body.declarations;
  const Values memory = call.values.last(2);
  const uint32_t scope = memory_scope(body, call, memory[0]);
  Order order(bits_of(body, memory[1]));
  // To name memory and no order can only mean to order that memory.
  if (order.is_relaxed() && order.memory != 0) order.acquire = order.release = true;
  const uint32_t semantics =
      scope == ScopeInvocation ? 0 : semantics_in_model(body.emitter, order.bits(kVulkanMemory));
  body.emitter.effects.ordered_memory |= semantics & kVulkanMemory;

  if (call.opcode == OpControlBarrier) {
    const uint32_t execution = bits_of(body, call.values[0]);
    if (execution == ScopeSubgroup) {
      body.emitter.effects.has_subgroup_operation = true;
      body.emitter.needs.add(Need::GroupNonUniform);
    } else if (execution != ScopeWorkgroup) {
      report_invalid(body, call, call.values[0], "the scope of execution",
                     "`Workgroup` or `Subgroup`");
    }
    body.code.add(OpControlBarrier, {declarations.u32(execution), declarations.u32(scope),
                                     declarations.u32(semantics)});
  } else if (semantics != 0) {
    body.code.add(OpMemoryBarrier, {declarations.u32(scope), declarations.u32(semantics)});
  }
  return no_result(body, call.result);
}

Value emit_atomic(Body& body, const IntrinsicCall& call) {
  const Pointer& place = call.places[0];
  if (place.storage == StorageClassUniformConstant) {
    const Pointer texel = point_at_texel(body, call);
    IntrinsicCall on_texel = call;
    on_texel.places = {&texel, 1};
    on_texel.values = call.values.subspan(1);
    return texel.id != 0 ? emit_atomic(body, on_texel) : no_result(body, call.result);
  }
  const size_t orders = call.opcode == OpAtomicCompareExchange ? 2 : 1;
  const Values values = call.values.first(call.values.size() - orders - 1);
  const uint32_t scope = memory_scope(body, call, call.values[values.size()]);
  const std::vector<uint32_t> semantics = atomic_semantics(body, call, call.values.last(orders));
  if (place.storage != StorageClassStorageBuffer && !is_of_workgroup(place) &&
      place.storage != StorageClassImage && place.storage != StorageClassPhysicalStorageBuffer) {
    return emit_unshared(body, call, values);
  }
  add_atomic_needs(body, call, place);
  if (call.opcode != OpAtomicLoad) body.emitter.variables[place.global].is_written = true;
  if (scope != ScopeInvocation) body.emitter.effects.ordered_memory |= semantics[0] & kVulkanMemory;

  std::vector<SpvId> operands = {place.id, body.declarations.u32(scope)};
  for (const uint32_t bits : semantics) {
    operands.push_back(body.declarations.u32(
        scope == ScopeInvocation ? 0 : semantics_in_model(body.emitter, bits)));
  }
  for (const Value& value : values) operands.push_back(body.id(value));
  if (call.opcode != OpAtomicStore) {
    return {call.result, body.raw(call.opcode, body.declarations.type(call.result), {}, operands)};
  }
  body.code.add(OpAtomicStore, {}, operands);
  return no_result(body, call.result);
}

}  // namespace gpuc::backend
