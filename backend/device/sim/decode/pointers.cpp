// Works out addresses. An index into anything whose length is known is checked here, so a fault can
// speak of the index. What is left, such as a device address, is checked when memory is reached.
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

bool is_device_address(const Pointer& pointer) { return pointer.address().space == Space::Device; }

/// The distance between neighbours of what a pointer of this type points to.
uint32_t pointer_stride(const Decoder& decoder, uint32_t id) {
  const uint32_t type = decoder.module.def(id).type;
  return decoder.module.decoration(type, spv::DecorationArrayStride)
      .value_or(decoder.types[decoder.types[type].element].bytes);
}

Value access_chain(Decoder& decoder, const Instruction& in) {
  Pointer pointer = decoder.pointer(in.operand(0));
  std::span<const uint32_t> indices = in.operands.subspan(1);
  if (in.opcode == spv::OpPtrAccessChain) {
    if (pointer.address().space <= Space::Output) lacks("OpPtrAccessChain on a local variable");
    advance(decoder.builder, pointer, decoder.scalar(indices[0]),
            pointer_stride(decoder, in.operand(0)));
    indices = indices.subspan(1);
  }
  return decoder.point(in.result, follow_indices(decoder, pointer, indices));
}

Value pointer_difference(Decoder& decoder, const Instruction& in) {
  Builder& builder = decoder.builder;
  const Scalar bytes =
      builder.apply(uints([](auto a, auto b) { return a - b; }),
                    {decoder.scalar(in.operand(0)), decoder.scalar(in.operand(1))});
  const Scalar stride = builder.integer(pointer_stride(decoder, in.operand(0)), Format::Wide);
  const Scalar count =
      builder.apply(sints([](auto a, auto b) { return b > 0 ? a / b : 0; }), {bytes, stride});
  return builder.resize(count, decoder.types[in.type].format, true).words();
}

}  // namespace

void advance(Builder& builder, Pointer& pointer, Scalar count, uint32_t stride) {
  if (builder.known(count) == 0U) return;
  const Format format = is_device_address(pointer) ? Format::Wide : Format::Word;
  const Scalar moved =
      builder.apply(uints([](auto base, auto n, auto size) { return base + n * size; }),
                    {{pointer.offset, pointer.descriptor, format},
                     builder.resize(count, format, true),
                     builder.integer(stride, format)});
  pointer.offset = moved.low;
  if (is_device_address(pointer)) pointer.descriptor = moved.high;
}

Pointer member_of(Decoder& decoder, Pointer pointer, uint32_t index) {
  const Part part = decoder.types.member(pointer.layout, index);
  pointer.layout = part.layout;
  if (is_device_address(pointer)) {
    advance(decoder.builder, pointer, decoder.builder.integer(part.distance, Format::Wide), 1);
  } else {
    pointer.offset = decoder.builder.add(pointer.offset, part.distance);
  }
  return pointer;
}

Reg length_of(Decoder& decoder, const Pointer& array) {
  const Type& type = decoder.types[array.layout.type];
  const uint32_t stride = std::max(decoder.types.element(array.layout).distance, 1U);
  // An offset has 32 bits, and must not wrap round to the start of an array that is declared vast.
  if (type.kind != spv::OpTypeRuntimeArray) {
    return decoder.builder.word(std::min(type.length, UINT32_MAX / 2 / stride));
  }
  const Reg result = decoder.builder.allocate(1);
  decoder.builder.emit(ArrayLength{result, array.address(), stride});
  return result;
}

Pointer element_of(Decoder& decoder, Pointer pointer, Index index) {
  Builder& builder = decoder.builder;
  const uint32_t length = decoder.types[pointer.layout.type].length;
  const Part part = decoder.types.element(pointer.layout);
  if (is_descriptor_array(decoder, pointer)) {
    index.base = pointer.descriptor;
    index.stride = 1;
    index.length =
        builder.word(length == 0 ? kDescriptorsInBinding : std::min(length, kDescriptorsInBinding));
    pointer.descriptor = builder.index(index);
  } else if (!is_device_address(pointer)) {
    index.base = pointer.offset;
    index.stride = part.distance;
    index.length = length_of(decoder, pointer);
    pointer.offset = builder.index(index);
  } else if (length != 0) {
    index.stride = 1;
    index.length = builder.word(length);
    advance(builder, pointer, {builder.index(index)}, part.distance);
  } else {
    const Format format = index.index_high == kZero ? Format::Word : Format::Wide;
    advance(builder, pointer, {index.index, index.index_high, format}, part.distance);
  }
  pointer.layout = part.layout;
  return pointer;
}

Pointer follow_indices(Decoder& decoder, Pointer pointer, std::span<const uint32_t> indices) {
  for (const uint32_t index : indices) {
    const bool is_struct = decoder.types[pointer.layout.type].kind == spv::OpTypeStruct;
    pointer = is_struct ? member_of(decoder, pointer, decoder.constant(index))
                        : element_of(decoder, pointer, decoder.as_index(index));
  }
  return pointer;
}

Decoded decode_pointer(Decoder& decoder, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain: return access_chain(decoder, in);
    case spv::OpArrayLength:
      return decoder.builder
          .resize({length_of(decoder,
                             member_of(decoder, decoder.pointer(in.operand(0)), in.operand(1)))},
                  decoder.types[in.type].format, false)
          .words();
    case spv::OpPtrEqual:
      return decoder.componentwise(in, 0, uints([](auto a, auto b) { return a == b; }));
    case spv::OpPtrNotEqual:
      return decoder.componentwise(in, 0, uints([](auto a, auto b) { return a != b; }));
    case spv::OpPtrDiff: return pointer_difference(decoder, in);
    default: return std::nullopt;
  }
}

}  // namespace gpuc::sim
