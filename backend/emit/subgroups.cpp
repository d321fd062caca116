#include "backend/emit/subgroups.h"

#include <bit>

#include "backend/emit/aggregates.h"
#include "backend/emit/operators.h"

namespace gpuc::backend {
namespace {

using namespace spv;

constexpr uint32_t kLastInQuad = 3;

Need subgroup_need(Op opcode, Form form) {
  if (form == Form::Clustered) return Need::GroupNonUniformClustered;
  // SPIR-V numbers them in runs, one for each capability.
  if (opcode == OpGroupNonUniformElect) return Need::GroupNonUniform;
  if (opcode <= OpGroupNonUniformAllEqual) return Need::GroupNonUniformVote;
  if (opcode <= OpGroupNonUniformBallotFindMSB) return Need::GroupNonUniformBallot;
  if (opcode <= OpGroupNonUniformShuffleXor) return Need::GroupNonUniformShuffle;
  if (opcode <= OpGroupNonUniformShuffleDown) return Need::GroupNonUniformShuffleRelative;
  if (opcode <= OpGroupNonUniformLogicalXor) return Need::GroupNonUniformArithmetic;
  return Need::GroupNonUniformQuad;
}

Op for_booleans(Op opcode) {
  if (opcode == OpGroupNonUniformBitwiseAnd) return OpGroupNonUniformLogicalAnd;
  if (opcode == OpGroupNonUniformBitwiseOr) return OpGroupNonUniformLogicalOr;
  return opcode == OpGroupNonUniformBitwiseXor ? OpGroupNonUniformLogicalXor : opcode;
}

Value across_lanes(Body& body, Op opcode, Form form, TypeId result, Values values) {
  Emitter& emitter = body.emitter;
  const Need need = subgroup_need(opcode, form);
  emitter.needs.add(Need::GroupNonUniform);
  emitter.needs.add(need);
  emitter.effects.has_subgroup_operation = true;
  emitter.effects.has_quad_operation |= need == Need::GroupNonUniformQuad;
  const TypeId scalar = values.empty() ? ty::kBool : body.cx.types.scalar_of(values[0].type);
  if (Types::bits(scalar) != 32 && scalar != ty::kF64)
    emitter.needs.add(Need::SubgroupExtendedTypes);
  if (scalar == ty::kBool) opcode = for_booleans(opcode);

  const SpvId type = body.declarations.type(result);
  const SpvId scope = body.declarations.u32(ScopeSubgroup);
  const Words operands = body.ids(values);
  if (form == Form::Subgroup) return {result, body.raw(opcode, type, {scope}, operands)};
  // The forms are in the order of SPIR-V's group operations.
  const uint32_t operation = static_cast<uint32_t>(form) - static_cast<uint32_t>(Form::Reduce);
  return {result, body.raw(opcode, type, {scope, operation}, operands)};
}

Value from_lane(Body& body, Op opcode, Value value, Value lane) {
  const Value operands[] = {value, lane};
  return across_lanes(body, opcode, Form::Subgroup, value.type, operands);
}

/// The value of the lane of this one's quad that it names itself.
Value shuffle_in_quad(Body& body, Value value, Value index) {
  const auto constant = [&](uint32_t bits) { return body.integer(ty::kU32, bits); };
  // A fragment's helpers are sure to take part only in the operations on quads.
  if (body.emitter.has_graphics_stage) {
    Value chosen = from_lane(body, OpGroupNonUniformQuadBroadcast, value, constant(0));
    for (uint32_t lane = 1; lane <= kLastInQuad; ++lane) {
      const Value other = from_lane(body, OpGroupNonUniformQuadBroadcast, value, constant(lane));
      const Value is_it = binary(body, BinaryOp::Eq, ty::kBool, index, constant(lane));
      chosen = select(body, is_it, other, chosen);
    }
    return chosen;
  }
  // Counting the lanes below this one gives its index without an input of the entry point.
  const Value all[] = {body.integer(body.cx.types.vector(ty::kU32, 4), UINT32_MAX)};
  const Value own =
      across_lanes(body, OpGroupNonUniformBallotBitCount, Form::Exclusive, ty::kU32, all);
  const Value first = binary(body, BinaryOp::BitAnd, ty::kU32, own, constant(~kLastInQuad));
  const Value lane = binary(body, BinaryOp::BitOr, ty::kU32, first, index);
  return from_lane(body, OpGroupNonUniformShuffle, value, lane);
}

/// The constant after the value: a lane, a direction or a cluster size.
void check_last_constant(Body& body, const IntrinsicCall& call) {
  const Value operand = call.values.back();
  const uint64_t value = body.cx.constants[operand.constant].bits;
  if (call.form == Form::Clustered && !std::has_single_bit(value)) {
    report_invalid(body, call, operand, "the cluster size", "a power of two");
  } else if (call.form == Form::Clustered) {
    body.emitter.needs.add_limit("subgroupSize", static_cast<int64_t>(value));
  } else if (call.opcode == OpGroupNonUniformQuadSwap && value > 2) {
    report_invalid(body, call, operand, "the direction", "a `QuadDirection`");
  } else if (call.opcode == OpGroupNonUniformQuadBroadcast && value > kLastInQuad) {
    report_invalid(body, call, operand, "the lane", "from 0 to 3");
  }
}

}  // namespace

Value emit_subgroup(Body& body, const IntrinsicCall& call) {
  const bool in_quad = call.opcode == OpGroupNonUniformQuadBroadcast;
  if (call.values.size() == 2 && call.values[1].constant) {
    check_last_constant(body, call);
  } else if (in_quad || call.opcode == OpGroupNonUniformBroadcast) {
    // Before SPIR-V 1.5 a broadcast takes only a constant.
    if (call.which == Intrinsic::subgroup_quad_shuffle || !body.emitter.has_spirv_1_4()) {
      return in_quad ? shuffle_in_quad(body, call.values[0], call.values[1])
                     : from_lane(body, OpGroupNonUniformShuffle, call.values[0], call.values[1]);
    }
    body.emitter.needs.add(Need::SubgroupDynamicBroadcast);
  }
  return across_lanes(body, call.opcode, call.form, call.result, call.values);
}

}  // namespace gpuc::backend
