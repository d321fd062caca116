// Loads, stores and atomics. A local variable at a known place is only a row of
// registers, so reading or writing it is a plain copy.
#include <algorithm>

#include "backend/device/sim/decode/decoder.h"

namespace gpuc::sim {
namespace {

bool is_in_registers(const Pointer& pointer) { return pointer.address().space <= Space::Output; }

void note_store(Code& code, Space space, uint32_t bytes) {
  uint32_t& grain = space == Space::Workgroup ? code.workgroup_grain : code.buffer_grain;
  grain = std::min(grain, bytes);
}

/// Joins the scalars that lie side by side.
std::vector<Piece> pieces_of(std::span<const Cell> cells) {
  std::vector<Piece> pieces;
  for (const Cell& cell : cells) {
    const auto words = static_cast<uint8_t>(words_in(cell.format));
    const auto unit = static_cast<uint8_t>(bytes_in(cell.format) / words);
    Piece* last = pieces.empty() ? nullptr : &pieces.back();
    if (last != nullptr && last->unit == unit && last->offset + last->bytes() == cell.offset &&
        uint32_t{last->words} + words <= kMaxPieceWords) {
      last->words += words;
    } else {
      pieces.push_back({cell.offset, words, unit});
    }
  }
  return pieces;
}

/// Replaces the register of each small float of a value with `convert(register, format)`.
Value convert_small_floats(std::span<const Cell> cells, Value value, const auto& convert) {
  size_t at = 0;
  for (const Cell& cell : cells) {
    if (is_small_float(cell.format)) value[at] = convert(value[at], cell.format).low;
    at += words_in(cell.format);
  }
  return value;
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
  Builder& builder = decoder.builder;
  const Pointer pointer = decoder.pointer(in.operand(0));
  const Type& type = decoder.types[pointer.layout.type];
  if (type.length != 0) lacks("atomics on vectors");
  Atomic step{.result = builder.allocate(type.words),
              .words = type.words,
              .format = type.format,
              .address = pointer.address(),
              .combiner = combiner};
  if (is_in_registers(pointer)) lacks("atomics on an invocation's own variables");
  const auto operand = [&](size_t at) {
    return builder.list(builder.to_bits(decoder.scalar(in.operand(at))).words());
  };
  if (in.opcode == spv::OpAtomicCompareExchange) {
    step.value = operand(4);
    step.expected = operand(5);
  } else if (in.opcode == spv::OpAtomicIIncrement || in.opcode == spv::OpAtomicIDecrement) {
    step.value = builder.list(builder.integer(1, type.format).words());
  } else if (in.opcode != spv::OpAtomicLoad) {
    step.value = operand(3);
  }
  note_store(decoder.code, step.address.space, type.bytes);
  builder.emit(step);
  const Scalar bits = split(in_a_row(step.result, type.words), type.format)[0];
  return builder.from_bits(bits, type.format).words();
}

/// The pointer of a load or store, whose memory operands begin at `mask_at`. Those of the Vulkan
/// memory model change no value here, as every store is seen at once.
Pointer promised(Decoder& decoder, const Instruction& in, size_t mask_at) {
  Pointer pointer = decoder.pointer(in.operand(0));
  if ((in.operand(mask_at) & spv::MemoryAccessAlignedMask) != 0) {
    pointer.alignment = std::max(in.operand(mask_at + 1), 1U);
  }
  return pointer;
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
  const std::vector<Cell> cells = decoder.types.cells(pointer.layout);
  if (pointer.storage == spv::StorageClassUniformConstant) {
    // The value of an image is its descriptor.
    Value descriptors;
    for (const Cell& element : cells) {
      descriptors.push_back(builder.add(pointer.descriptor, element.offset));
    }
    return descriptors;
  }
  const uint32_t words = decoder.types[pointer.layout.type].words;
  LoadValue step{builder.allocate(words), words, pointer.address()};
  if (!is_in_registers(pointer)) step.pieces = decoder.code.pieces.add(pieces_of(cells));
  builder.emit(step);
  if (is_in_registers(pointer)) return in_a_row(step.result, words);
  return convert_small_floats(cells, in_a_row(step.result, words), [&](Reg bits, Format format) {
    return builder.from_bits({bits}, format);
  });
}

void store(Decoder& decoder, const Pointer& pointer, const Value& value) {
  Builder& builder = decoder.builder;
  if (const auto registers = fixed_registers(decoder, pointer))
    return builder.copy(*registers, value);
  const Address address = pointer.address();
  if (is_in_registers(pointer)) return builder.emit(StoreValue{builder.list(value), address});
  const std::vector<Cell> cells = decoder.types.cells(pointer.layout);
  const std::vector<Piece> pieces = pieces_of(cells);
  for (const Piece& piece : pieces) note_store(decoder.code, address.space, piece.unit);
  const Value bits = convert_small_floats(cells, value, [&](Reg number, Format format) {
    return builder.to_bits({number, kZero, format});
  });
  builder.emit(StoreValue{builder.list(bits), address, decoder.code.pieces.add(pieces)});
}

Decoded decode_memory(Decoder& decoder, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpVariable: return declare_variable(decoder, in);
    case spv::OpLoad: return load(decoder, promised(decoder, in, 1));
    case spv::OpStore:
      store(decoder, promised(decoder, in, 2), decoder.value(in.operand(1)));
      return Value();
    case spv::OpCopyMemory:
      store(decoder, decoder.pointer(in.operand(0)), load(decoder, decoder.pointer(in.operand(1))));
      return Value();
    case spv::OpMemoryBarrier:
      decoder.builder.emit(Fence{.joins_active_lanes = false});
      return Value();
    default: break;
  }
  if (const auto combiner = atomic_combiner(in.opcode)) return atomic(decoder, in, *combiner);
  return std::nullopt;
}

}  // namespace gpuc::sim
