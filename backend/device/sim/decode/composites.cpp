// Instructions that rearrange values, which mostly need no step, and products of matrices.
#include <algorithm>
#include <span>

#include "backend/device/sim/decode/decoder.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::sim {
namespace {

void append(Value& value, std::span<const Reg> more) {
  value.insert(value.end(), more.begin(), more.end());
}

/// The word at which the part with these indices begins.
uint32_t start_of_part(const Decoder& decoder, uint32_t whole, std::span<const uint32_t> indices) {
  Layout layout{.type = decoder.module.def(whole).type};
  uint32_t start = 0;
  for (const uint32_t index : indices) {
    const Type& type = decoder.types[layout.type];
    const bool is_struct = type.kind == spv::OpTypeStruct;
    // The validator cannot check an index against a length that is specialised.
    if (index >= (is_struct ? type.members.size() : type.length)) {
      lacks("a meaning for a constant index past the end of an array");
    }
    const Part part =
        is_struct ? decoder.types.member(layout, index) : decoder.types.element(layout);
    start += is_struct ? part.distance : part.distance * index;
    layout = part.layout;
  }
  return start;
}

/// Lengths that are specialised can part the types of a value and of its copy.
Value of_result_type(const Decoder& decoder, const Instruction& in, Value value) {
  if (value.size() != decoder.types[in.type].words) {
    lacks("a meaning for an array whose elements do not match its specialised length");
  }
  return value;
}

Value replicate(Decoder& decoder, const Instruction& in) {
  const Type& type = decoder.types[in.type];
  if (type.words > kMaxWords) lacks("room for a value of over 16 MiB");
  Value value;
  while (value.size() < type.words) append(value, decoder.value(in.operand(0)));
  return value;
}

Value construct(Decoder& decoder, const Instruction& in) {
  if (decoder.types[in.type].kind == spirv::kOpTypeCooperativeMatrix) return replicate(decoder, in);
  Value value;
  for (const uint32_t part : in.operands) append(value, decoder.value(part));
  return of_result_type(decoder, in, std::move(value));
}

Value extract(Decoder& decoder, const Instruction& in) {
  const auto first = decoder.value(in.operand(0)).begin() +
                     start_of_part(decoder, in.operand(0), in.operands.subspan(1));
  return {first, first + decoder.types[in.type].words};
}

Value insert(Decoder& decoder, const Instruction& in) {
  Value whole = decoder.value(in.operand(1));
  const uint32_t start = start_of_part(decoder, in.operand(1), in.operands.subspan(2));
  std::ranges::copy(decoder.value(in.operand(0)), whole.begin() + start);
  return whole;
}

Value shuffle(Decoder& decoder, const Instruction& in) {
  Scalars both = decoder.scalars(in.operand(0));
  for (const Scalar& component : decoder.scalars(in.operand(1))) both.push_back(component);
  Value value;
  for (const uint32_t index : in.operands.subspan(2)) {
    append(value, index < both.size() ? both[index].words()
                                      : decoder.builder.undefined(both[0].words().size()));
  }
  return value;
}

/// For each component of a vector, whether a run-time index picks it.
Scalars picked_by(Decoder& decoder, uint32_t index_id, uint32_t length) {
  Builder& builder = decoder.builder;
  Index index = decoder.as_index(index_id);
  index.length = builder.word(length);
  index.stride = 1;
  const Reg checked = builder.index(index);
  const Operation equal = only<uint32_t>([](auto a, auto b) { return a == b; });
  Scalars picked;
  for (uint32_t i = 0; i < length; ++i) {
    picked.push_back(builder.apply(equal, {{checked}, builder.integer(i)}));
  }
  return picked;
}

Value extract_dynamic(Decoder& decoder, const Instruction& in) {
  const Scalars vector = decoder.scalars(in.operand(0));
  const Scalars picked = picked_by(decoder, in.operand(1), vector.size());
  Scalar result = vector[0];
  for (size_t i = 1; i < vector.size(); ++i) {
    result = decoder.builder.select(picked[i], vector[i], result);
  }
  return result.words();
}

Value insert_dynamic(Decoder& decoder, const Instruction& in) {
  Scalars vector = decoder.scalars(in.operand(0));
  const Scalars picked = picked_by(decoder, in.operand(2), vector.size());
  for (size_t i = 0; i < vector.size(); ++i) {
    vector[i] = decoder.builder.select(picked[i], decoder.scalar(in.operand(1)), vector[i]);
  }
  return join(vector);
}

Value select(Decoder& decoder, const Instruction& in) {
  Builder& builder = decoder.builder;
  if (decoder.type_of(in.operand(0)).kind == spv::OpTypeVector) {
    return decoder.componentwise(
        in, 0, [&](const Scalars& each) { return builder.select(each[0], each[1], each[2]); });
  }
  return builder.select(decoder.scalar(in.operand(0)), decoder.value(in.operand(1)),
                        decoder.value(in.operand(2)));
}

/// Matrices are their columns, one after another.
Reals transpose(const Reals& matrix, size_t columns) {
  const size_t rows = matrix.size() / columns;
  Reals result;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      result.push_back(matrix[column * rows + row]);
    }
  }
  return result;
}

/// `shared` is the number of the left's columns and the right's rows. A vector is one row on the
/// left and one column on the right.
Value product(Decoder& decoder, const Instruction& in, size_t shared) {
  const Reals rows = transpose(decoder.reals(in.operand(0)), shared);
  const Reals columns = decoder.reals(in.operand(1));
  Reals result;
  for (size_t column = 0; column < columns.size(); column += shared) {
    for (size_t row = 0; row < rows.size(); row += shared) {
      result.push_back(
          dot(std::span(rows).subspan(row, shared), std::span(columns).subspan(column, shared)));
    }
  }
  return join(result);
}

}  // namespace

Decoded decode_composite(Decoder& decoder, const Instruction& in) {
  if (in.opcode == spirv::kOpCompositeConstructReplicate) return replicate(decoder, in);
  switch (in.opcode) {
    case spv::OpUndef: return decoder.builder.undefined(decoder.types[in.type].words);
    case spv::OpCopyObject:
      if (decoder.types[in.type].kind == spv::OpTypePointer) {
        return decoder.point(in.result, decoder.pointer(in.operand(0)));
      }
      return decoder.value(in.operand(0));
    // Every sampler of a run is alike, so a sampled image is only its image.
    case spv::OpSampledImage:
    case spv::OpImage:
    case spv::OpExpectKHR:
    case spv::OpCopyLogical: return of_result_type(decoder, in, decoder.value(in.operand(0)));
    case spv::OpAssumeTrueKHR: return Value();
    case spv::OpCompositeConstruct: return construct(decoder, in);
    case spv::OpCompositeExtract: return extract(decoder, in);
    case spv::OpCompositeInsert: return insert(decoder, in);
    case spv::OpVectorShuffle: return shuffle(decoder, in);
    case spv::OpVectorExtractDynamic: return extract_dynamic(decoder, in);
    case spv::OpVectorInsertDynamic: return insert_dynamic(decoder, in);
    case spv::OpSelect: return select(decoder, in);
    case spv::OpTranspose:
      return join(transpose(decoder.reals(in.operand(0)), decoder.type_of(in.operand(0)).length));
    case spv::OpDot:
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
      return product(decoder, in, decoder.type_of(in.operand(0)).length);
    case spv::OpOuterProduct: return product(decoder, in, 1);
    default: return std::nullopt;
  }
}

}  // namespace gpuc::sim
