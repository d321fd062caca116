// Pointers, loads, stores and atomics. A local variable at a known place is only a row of
// registers, so reading or writing it is a plain copy.
#include <algorithm>

#include "backend/device/sim/decode/decoder.h"

namespace gpuc::sim {
namespace {

bool is_descriptor_array(const Decoder& decoder, const Pointer& pointer) {
  const Type& type = decoder.types[pointer.layout.type];
  if (!type.is_array() || pointer.address().space != Space::Descriptor) return false;
  return pointer.storage == spv::StorageClassUniformConstant ||
         decoder.module.decoration(type.element, spv::DecorationBlock) ||
         decoder.module.decoration(type.element, spv::DecorationBufferBlock);
}

Pointer member_of(Decoder& decoder, Pointer pointer, uint32_t index) {
  const Part part = decoder.types.member(pointer.layout, index);
  pointer.layout = part.layout;
  pointer.offset = decoder.builder.add(pointer.offset, part.words);
  return pointer;
}

Reg length_of(Decoder& decoder, const Pointer& array) {
  const Type& type = decoder.types[array.layout.type];
  if (type.kind != spv::OpTypeRuntimeArray) return decoder.builder.word(type.length);
  const Reg result = decoder.builder.allocate(1);
  const uint32_t stride = decoder.types.element(array.layout).words;
  decoder.builder.emit(ArrayLength{result, array.address(), std::max(stride, 1U)});
  return result;
}

Pointer element_of(Decoder& decoder, Pointer pointer, uint32_t index_id) {
  const Scalar index = decoder.scalar(index_id);
  const Part part = decoder.types.element(pointer.layout);
  Index step{.index = index.low,
             .index_high = index.high,
             .is_signed = decoder.type_of(index_id).is_signed && !index.is_wide};
  if (is_descriptor_array(decoder, pointer)) {
    const uint32_t length = decoder.types[pointer.layout.type].length;
    step.base = pointer.descriptor;
    step.stride = 1;
    step.length = decoder.builder.word(length == 0 ? kDescriptorsInBinding
                                                   : std::min(length, kDescriptorsInBinding));
    pointer.descriptor = decoder.builder.index(step);
  } else {
    step.base = pointer.offset;
    step.stride = part.words;
    step.length = length_of(decoder, pointer);
    pointer.offset = decoder.builder.index(step);
  }
  pointer.layout = part.layout;
  return pointer;
}

Value access_chain(Decoder& decoder, const Instruction& in) {
  Pointer pointer = decoder.pointer(in.operand(0));
  for (const uint32_t index : in.operands.subspan(1)) {
    const bool is_struct = decoder.types[pointer.layout.type].kind == spv::OpTypeStruct;
    pointer = is_struct ? member_of(decoder, pointer, decoder.constant(index))
                        : element_of(decoder, pointer, index);
  }
  return decoder.point(in.result, pointer);
}

std::optional<Combiner> atomic_combiner(spv::Op opcode) {
  switch (opcode) {
    case spv::OpAtomicLoad:
    case spv::OpAtomicStore:
    case spv::OpAtomicExchange:
    case spv::OpAtomicCompareExchange: return Combiner::Replace;
    case spv::OpAtomicIIncrement:
    case spv::OpAtomicIAdd: return Combiner::IAdd;
    case spv::OpAtomicIDecrement:
    case spv::OpAtomicISub: return Combiner::ISub;
    case spv::OpAtomicSMin: return Combiner::SMin;
    case spv::OpAtomicUMin: return Combiner::UMin;
    case spv::OpAtomicSMax: return Combiner::SMax;
    case spv::OpAtomicUMax: return Combiner::UMax;
    case spv::OpAtomicAnd: return Combiner::And;
    case spv::OpAtomicOr: return Combiner::Or;
    case spv::OpAtomicXor: return Combiner::Xor;
    case spv::OpAtomicFAddEXT: return Combiner::FAdd;
    case spv::OpAtomicFMinEXT: return Combiner::FMin;
    case spv::OpAtomicFMaxEXT: return Combiner::FMax;
    default: return std::nullopt;
  }
}

Value atomic(Decoder& decoder, const Instruction& in, Combiner combiner) {
  const uint32_t releasing = spv::MemorySemanticsReleaseMask |
                             spv::MemorySemanticsAcquireReleaseMask |
                             spv::MemorySemanticsSequentiallyConsistentMask;
  Builder& builder = decoder.builder;
  const Pointer pointer = decoder.pointer(in.operand(0));
  const Type& type = decoder.types[pointer.layout.type];
  if (type.length != 0) lacks("atomics on vectors");
  Atomic step{.result = builder.allocate(type.words),
              .words = type.words,
              .address = pointer.address(),
              .combiner = combiner,
              .releases = (decoder.constant(in.operand(2)) & releasing) != 0};
  if (step.address.space != Space::Workgroup && step.address.space != Space::Descriptor) {
    lacks("atomics on an invocation's own variables");
  }
  if (in.opcode == spv::OpAtomicCompareExchange) {
    step.value = builder.list(decoder.value(in.operand(4)));
    step.expected = builder.list(decoder.value(in.operand(5)));
  } else if (in.opcode == spv::OpAtomicIIncrement || in.opcode == spv::OpAtomicIDecrement) {
    step.value = builder.list(builder.integer(1, type.is_wide).words());
  } else if (in.opcode != spv::OpAtomicLoad) {
    step.value = builder.list(decoder.value(in.operand(3)));
  }
  builder.emit(step);
  return in_a_row(step.result, type.words);
}

/// The registers that a pointer names, if it names the same ones in every lane and every call.
std::optional<Value> fixed_registers(const Decoder& decoder, const Pointer& pointer) {
  const auto first = decoder.builder.known(pointer.offset);
  if (!first || pointer.address().space != Space::Local) return std::nullopt;
  return in_a_row(*first, decoder.types[pointer.layout.type].words);
}

}  // namespace

Value load(Decoder& decoder, const Pointer& pointer) {
  Builder& builder = decoder.builder;
  if (const auto registers = fixed_registers(decoder, pointer)) return builder.snapshot(*registers);
  const std::vector<uint32_t> offsets = decoder.types.word_offsets(pointer.layout);
  if (pointer.storage == spv::StorageClassUniformConstant) {
    // The value of an image is its descriptor.
    Value descriptors;
    for (const uint32_t element : offsets) {
      descriptors.push_back(builder.add(pointer.descriptor, element));
    }
    return descriptors;
  }
  const Reg result = builder.allocate(offsets.size());
  builder.emit(LoadWords{result, pointer.address(), builder.list(offsets)});
  return in_a_row(result, offsets.size());
}

void store(Decoder& decoder, const Pointer& pointer, const Value& value) {
  Builder& builder = decoder.builder;
  if (const auto registers = fixed_registers(decoder, pointer)) {
    builder.copy(*registers, value);
  } else {
    builder.emit(StoreWords{builder.list(value), pointer.address(),
                            builder.list(decoder.types.word_offsets(pointer.layout))});
  }
}

Decoded decode_memory(Decoder& decoder, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpVariable: return declare_variable(decoder, in);
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: return access_chain(decoder, in);
    case spv::OpLoad: return load(decoder, decoder.pointer(in.operand(0)));
    case spv::OpStore:
      store(decoder, decoder.pointer(in.operand(0)), decoder.value(in.operand(1)));
      return Value();
    case spv::OpCopyMemory:
      store(decoder, decoder.pointer(in.operand(0)), load(decoder, decoder.pointer(in.operand(1))));
      return Value();
    case spv::OpArrayLength:
      return Value{
          length_of(decoder, member_of(decoder, decoder.pointer(in.operand(0)), in.operand(1)))};
    case spv::OpMemoryBarrier:
      decoder.builder.emit(Fence{.joins_active_lanes = false});
      return Value();
    default: break;
  }
  if (const auto combiner = atomic_combiner(in.opcode)) return atomic(decoder, in, *combiner);
  return std::nullopt;
}

}  // namespace gpuc::sim
