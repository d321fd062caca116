// Cooperative matrices. Vulkan leaves it to the device which lane holds which element. Here the
// elements are dealt out row by row, so that a lane's share is a vector, on which arithmetic works
// as on any other:
//
//     element e = row * columns + column     is component e / lanes of lane e % lanes
//
// Lanes past the last element hold copies of the first ones. A load or a store is an ordinary one
// for each component, so it is checked for bounds and races like any other.
#include <algorithm>
#include <string>

#include "backend/device/sim/decode/decoder.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::sim {
namespace {

constexpr uint64_t kRowMajor = 0;
constexpr uint64_t kColumnMajor = 1;

struct MatrixShape {
  uint32_t rows;
  uint32_t columns;
};

MatrixShape matrix_shape(Decoder& decoder, uint32_t type) {
  const Instruction& declaration = decoder.module.def(type);
  return {static_cast<uint32_t>(decoder.constant(declaration.operand(2))),
          static_cast<uint32_t>(decoder.constant(declaration.operand(3)))};
}

/// Gives each lane's number.
Scalar gather_subgroup(Builder& builder, const Value& shared) {
  const Reg lane = builder.allocate(1);
  builder.emit(WholeSubgroup{lane, builder.list(shared)});
  return {lane};
}

/// Where each component of this lane lies in memory.
class MatrixInMemory {
 public:
  /// `operands` are the layout and the stride.
  MatrixInMemory(Decoder& decoder, uint32_t type, uint32_t pointer,
                 std::span<const uint32_t> operands)
      : decoder_(decoder),
        builder_(decoder.builder),
        shape_(matrix_shape(decoder, type)),
        element_(decoder.types[type].element),
        start_(decoder.pointer(pointer)),
        order_(decoder.constant(operands[0])) {
    if (order_ != kRowMajor && order_ != kColumnMajor) {
      lacks("cooperative matrices with the memory layout " + std::to_string(order_));
    }
    if (operands.size() < 2) lacks("a meaning for a cooperative matrix with no stride");
    stride_ = builder_.resize(decoder.scalar(operands[1]), Format::Word, false);
    lane_ = gather_subgroup(builder_, {start_.offset, start_.descriptor, stride_.low});
    find_array(decoder.module.def(pointer));
  }

  Pointer component(uint32_t number) {
    const Operation wrap = only<uint32_t>([](auto a, auto n) { return n != 0 ? a % n : 0; });
    const Operation divide = only<uint32_t>([](auto a, auto n) { return n != 0 ? a / n : 0; });
    const Operation add_product = only<uint32_t>([](auto a, auto b, auto c) { return a + b * c; });
    Scalar at = {builder_.add(lane_.low, number * decoder_.code.matrix_lanes)};
    at = builder_.apply(wrap, {at, builder_.integer(uint64_t{shape_.rows} * shape_.columns)});
    Scalar major = builder_.apply(divide, {at, builder_.integer(shape_.columns)});
    Scalar minor = builder_.apply(wrap, {at, builder_.integer(shape_.columns)});
    if (order_ == kColumnMajor) std::swap(major, minor);

    // The stride counts elements of the array, whose type need not be the matrix's.
    const Scalar size = builder_.integer(array_stride_);
    const Scalar bytes = builder_.apply(
        add_product,
        {builder_.integer(0), minor, builder_.integer(decoder_.types[element_].bytes)});
    const Scalar count =
        builder_.apply(add_product, {builder_.apply(divide, {bytes, size}), major, stride_});
    Pointer pointer = element_after(count);
    advance(builder_, pointer, builder_.apply(wrap, {bytes, size}), 1);
    pointer.layout.type = element_;
    return pointer;
  }

 private:
  /// The pointer is mostly an access chain, whose last index says which array it is in.
  void find_array(const Instruction& source) {
    array_stride_ = decoder_.types[start_.layout.type].bytes;
    if (source.opcode != spv::OpAccessChain || source.operands.size() < 2) return;
    const Pointer array = follow_indices(decoder_, decoder_.pointer(source.operand(0)),
                                         source.operands.subspan(1, source.operands.size() - 2));
    if (!decoder_.types[array.layout.type].is_array()) return;
    array_ = array;
    first_ = decoder_.as_index(source.operands.back());
    array_stride_ = decoder_.types.element(array.layout).distance;
  }

  Pointer element_after(Scalar count) {
    if (array_) {
      Index index = first_;
      index.index =
          builder_
              .apply(only<uint32_t>([](auto a, auto b) { return a + b; }), {{first_.index}, count})
              .low;
      return element_of(decoder_, *array_, index);
    }
    Pointer pointer = start_;
    advance(builder_, pointer, count, array_stride_);
    return pointer;
  }

  Decoder& decoder_;
  Builder& builder_;
  MatrixShape shape_;
  uint32_t element_;
  Pointer start_;
  uint64_t order_;
  Scalar stride_;
  Scalar lane_;
  std::optional<Pointer> array_;
  Index first_{};
  uint32_t array_stride_ = 0;
};

Value load_matrix(Decoder& decoder, const Instruction& in) {
  MatrixInMemory matrix(decoder, in.type, in.operand(0), in.operands.subspan(1));
  Value value;
  for (uint32_t i = 0; i < decoder.types[in.type].length; ++i) {
    for (const Reg word : load(decoder, matrix.component(i))) value.push_back(word);
  }
  return value;
}

void store_matrix(Decoder& decoder, const Instruction& in) {
  const uint32_t object = in.operand(1);
  MatrixInMemory matrix(decoder, decoder.module.def(object).type, in.operand(0),
                        in.operands.subspan(2));
  const Scalars components = decoder.scalars(object);
  for (uint32_t i = 0; i < components.size(); ++i) {
    store(decoder, matrix.component(i), components[i].words());
  }
}

/// The products are summed at 32 bits, and the accumulator is added last.
Value multiply_matrices(Decoder& decoder, const Instruction& in) {
  Builder& builder = decoder.builder;
  const Type& result = decoder.types[in.type];
  const uint32_t flags = in.operand(3);
  const auto words_of = [&](size_t at, uint32_t signed_flag) {
    const Type& type = decoder.type_of(in.operand(at));
    if (type.format == Format::Wide || result.format == Format::Wide) {
      lacks("products of 64-bit cooperative matrices");
    }
    if (type.is_float != result.is_float) lacks("products of integer and float matrices together");
    Scalars scalars = decoder.scalars(in.operand(at));
    for (Scalar& each : scalars) {
      each = type.is_float ? Scalar{each.low}
                           : builder.resize(each, Format::Word, (flags & signed_flag) != 0);
    }
    return scalars;
  };
  const MatrixShape a = matrix_shape(decoder, decoder.module.def(in.operand(0)).type);
  const MatrixShape b = matrix_shape(decoder, decoder.module.def(in.operand(1)).type);
  const MatrixShape c = matrix_shape(decoder, in.type);
  Scalars sums = words_of(2, spirv::kMatrixCSigned);
  // The validator cannot check sizes that are specialised.
  if (a.columns != b.rows || a.rows != c.rows || b.columns != c.columns ||
      sums.size() != result.length) {
    lacks("a meaning for a product of cooperative matrices whose sizes do not match");
  }
  gather_subgroup(builder, {});
  const MatrixProduct step{.result = builder.allocate(result.length),
                           .left = builder.list(join(words_of(0, spirv::kMatrixASigned))),
                           .right = builder.list(join(words_of(1, spirv::kMatrixBSigned))),
                           .rows = c.rows,
                           .columns = c.columns,
                           .depth = a.columns,
                           .is_float = result.is_float};
  builder.emit(step);
  const Operation add = result.is_float ? only<float>([](auto x, auto y) { return x + y; })
                                        : only<uint32_t>([](auto x, auto y) { return x + y; });
  for (uint32_t i = 0; i < sums.size(); ++i) {
    const Scalar product = {step.result + i};
    sums[i] = (flags & spirv::kMatrixSaturates) == 0
                  ? builder.fit(builder.apply(add, {product, sums[i]}), result.format)
                  : saturating_add(builder, builder.fit(product, result.format),
                                   builder.fit(sums[i], result.format),
                                   (flags & spirv::kMatrixResultSigned) != 0);
  }
  return join(sums);
}

}  // namespace

Decoded decode_matrix(Decoder& decoder, const Instruction& in) {
  if (in.opcode == spirv::kOpCooperativeMatrixLoad) return load_matrix(decoder, in);
  if (in.opcode == spirv::kOpCooperativeMatrixMulAdd) return multiply_matrices(decoder, in);
  if (in.opcode == spirv::kOpCooperativeMatrixLength) {
    return Value{decoder.builder.word(decoder.types[in.operand(0)].length)};
  }
  if (in.opcode != spirv::kOpCooperativeMatrixStore) return std::nullopt;
  store_matrix(decoder, in);
  return Value();
}

}  // namespace gpuc::sim
