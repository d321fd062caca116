// Instructions in which a lane looks at others: subgroup operations and derivatives.
#include <cmath>
#include <span>

#include "backend/device/sim/decode/decoder.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::sim {
namespace {

std::optional<Combiner> group_combiner(spv::Op opcode) {
  switch (opcode) {
    case spv::OpGroupNonUniformIAdd: return Combiner::IAdd;
    case spv::OpGroupNonUniformFAdd: return Combiner::FAdd;
    case spv::OpGroupNonUniformIMul: return Combiner::IMul;
    case spv::OpGroupNonUniformFMul: return Combiner::FMul;
    case spv::OpGroupNonUniformSMin: return Combiner::SMin;
    case spv::OpGroupNonUniformUMin: return Combiner::UMin;
    case spv::OpGroupNonUniformFMin: return Combiner::FMin;
    case spv::OpGroupNonUniformSMax: return Combiner::SMax;
    case spv::OpGroupNonUniformUMax: return Combiner::UMax;
    case spv::OpGroupNonUniformFMax: return Combiner::FMax;
    case spv::OpGroupNonUniformBitwiseAnd: return Combiner::And;
    case spv::OpGroupNonUniformBitwiseOr:
    case spv::OpGroupNonUniformLogicalOr: return Combiner::Or;
    case spv::OpGroupNonUniformBitwiseXor:
    case spv::OpGroupNonUniformLogicalXor: return Combiner::Xor;
    default: return std::nullopt;
  }
}

/// The successor of an instruction from before SPIR-V 1.3, which takes the same less the scope.
std::optional<spv::Op> modern_form(spv::Op opcode) {
  switch (opcode) {
    case spv::OpSubgroupBallotKHR: return spv::OpGroupNonUniformBallot;
    case spv::OpSubgroupFirstInvocationKHR: return spv::OpGroupNonUniformBroadcastFirst;
    case spv::OpSubgroupReadInvocationKHR: return spv::OpGroupNonUniformBroadcast;
    case spv::OpSubgroupAllKHR: return spv::OpGroupNonUniformAll;
    case spv::OpSubgroupAnyKHR: return spv::OpGroupNonUniformAny;
    case spv::OpSubgroupAllEqualKHR: return spv::OpGroupNonUniformAllEqual;
    default: return std::nullopt;
  }
}

bool is_group_operation(spv::Op opcode) {
  return (opcode >= spv::OpGroupNonUniformElect && opcode <= spv::OpGroupNonUniformQuadSwap) ||
         opcode == spv::OpGroupNonUniformRotateKHR;
}

/// A combiner works on words. It compares narrow integers at the top of one, where their order and
/// the identities of a scan are those of the word.
uint32_t shift_for(Combiner combiner, Format format) {
  const bool compares = combiner >= Combiner::UMin && combiner <= Combiner::SMax;
  return compares && is_narrow_integer(format) ? 32 - bits_in(format) : 0;
}

Value raised(Builder& builder, Value value, uint32_t shift) {
  const Operation up = only<uint32_t>([](auto x, auto n) { return x << n % 32; });
  if (shift == 0) return value;
  for (Reg& word : value) word = builder.apply(up, {{word}, builder.integer(shift)}).low;
  return value;
}

Value lowered(Builder& builder, const Value& value, uint32_t shift, Format format) {
  const Operation down = only<uint32_t>([](auto x, auto n) { return x >> n % 32; });
  Scalars scalars = split(value, format);
  for (Scalar& each : scalars) {
    each = shift != 0 ? builder.apply(down, {each, builder.integer(shift)})
                      : builder.fit(each, format);
  }
  return join(scalars);
}

/// `operands` are those after the scope.
Value group_operation(Decoder& decoder, const Instruction& in, spv::Op opcode,
                      std::span<const uint32_t> operands) {
  const auto take = [&] { return std::exchange(operands, operands.subspan(1))[0]; };
  const uint32_t words = decoder.types[in.type].words;
  GroupOperation step{.opcode = opcode,
                      .result = decoder.builder.allocate(words),
                      .result_words = words,
                      .span = spv::GroupOperationReduce};
  const bool is_logical_and = opcode == spv::OpGroupNonUniformLogicalAnd;
  const auto combiner = is_logical_and ? Combiner::And : group_combiner(opcode);
  if (combiner) {
    step.opcode = spv::OpGroupNonUniformIAdd;
    step.combiner = *combiner;
  }
  if (combiner || opcode == spv::OpGroupNonUniformBallotBitCount) {
    step.span = static_cast<spv::GroupOperation>(take());
    if (step.span > spv::GroupOperationClusteredReduce) lacks("partitioned subgroup operations");
  }
  const Format format = decoder.types[in.type].format;
  const uint32_t shift = combiner ? shift_for(*combiner, format) : 0;
  if (!operands.empty()) {
    step.value_id = take();
    step.value = decoder.builder.list(raised(decoder.builder, decoder.value(step.value_id), shift));
    step.is_wide = decoder.type_of(step.value_id).format == Format::Wide;
    step.is_float = decoder.type_of(step.value_id).is_float;
  }
  if (!combiner && !operands.empty()) step.argument = decoder.scalar(take()).low;
  if (!operands.empty()) step.cluster = decoder.constant(take());
  decoder.builder.emit(step);
  // An exclusive scan gives its first lane a word of ones, and a boolean has only one.
  if (is_logical_and) {
    const Operation is_true = only<uint32_t>([](uint32_t x) { return x != 0; });
    Value value = in_a_row(step.result, words);
    for (Reg& word : value) word = decoder.builder.apply(is_true, {{word}}).low;
    return value;
  }
  const Value result = in_a_row(step.result, words);
  return combiner ? lowered(decoder.builder, result, shift, format) : result;
}

/// `quadAll` and `quadAny` are reductions over clusters of four.
Value quad_vote(Decoder& decoder, const Instruction& in) {
  const Reg result = decoder.builder.allocate(1);
  const bool is_all = in.opcode == spirv::kOpGroupNonUniformQuadAll;
  decoder.builder.emit(GroupOperation{.opcode = spv::OpGroupNonUniformIAdd,
                                      .result = result,
                                      .result_words = 1,
                                      .value = decoder.builder.list(decoder.value(in.operand(0))),
                                      .value_id = in.operand(0),
                                      .span = spv::GroupOperationClusteredReduce,
                                      .combiner = is_all ? Combiner::And : Combiner::Or,
                                      .cluster = 4});
  return {result};
}

Value derivatives(Decoder& decoder, const Instruction& in, uint32_t axis_bit, bool is_coarse) {
  return decoder.componentwise(in, 0, [&](const Scalars& x) {
    return Scalar{decoder.builder.derivative(x[0].low, axis_bit, is_coarse)};
  });
}

Value widths(Decoder& decoder, const Instruction& in, bool is_coarse) {
  Builder& builder = decoder.builder;
  const Operation sum = only<float>([](float x, float y) { return std::abs(x) + std::abs(y); });
  return decoder.componentwise(in, 0, [&](const Scalars& x) {
    return builder.apply(sum, {{builder.derivative(x[0].low, kAlongX, is_coarse)},
                               {builder.derivative(x[0].low, kAlongY, is_coarse)}});
  });
}

}  // namespace

Decoded decode_group(Decoder& decoder, const Instruction& in) {
  if (is_group_operation(in.opcode)) {
    return group_operation(decoder, in, in.opcode, in.operands.subspan(1));
  }
  if (in.opcode == spirv::kOpGroupNonUniformQuadAll ||
      in.opcode == spirv::kOpGroupNonUniformQuadAny) {
    return quad_vote(decoder, in);
  }
  if (const auto modern = modern_form(in.opcode)) {
    return group_operation(decoder, in, *modern, in.operands);
  }
  switch (in.opcode) {
    case spv::OpDPdx:
    case spv::OpDPdxFine: return derivatives(decoder, in, kAlongX, false);
    case spv::OpDPdy:
    case spv::OpDPdyFine: return derivatives(decoder, in, kAlongY, false);
    case spv::OpDPdxCoarse: return derivatives(decoder, in, kAlongX, true);
    case spv::OpDPdyCoarse: return derivatives(decoder, in, kAlongY, true);
    case spv::OpFwidth:
    case spv::OpFwidthFine: return widths(decoder, in, false);
    case spv::OpFwidthCoarse: return widths(decoder, in, true);
    case spv::OpIsHelperInvocationEXT: {
      const Reg result = decoder.builder.allocate(1);
      decoder.builder.emit(IsHelper{result});
      return Value{result};
    }
    default: return std::nullopt;
  }
}

}  // namespace gpuc::sim
