#include "backend/emit/intrinsics.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <bit>

#include "backend/emit/images.h"
#include "backend/emit/operators.h"
#include "backend/emit/sync.h"

namespace gpuc::backend {
namespace {

using namespace spv;

struct Row {
  Form form;
  uint32_t opcode;
};
constexpr Row kRows[] = {
#define GPUC_INTRINSIC(name, effect, stages, form, opcode) {Form::form, opcode},
#include "frontend/types/intrinsics.def"
#undef GPUC_INTRINSIC
};

bool is_64_bit(const Body& body, TypeId type) {
  return Types::bits(body.cx.types.scalar_of(type)) == 64;
}

/// Vulkan has these for 32 bits only. The library builds the wider ones from them.
bool lacks_64_bits(const IntrinsicCall& call) {
  if (call.form == Form::Core) return call.opcode == OpBitCount || call.opcode == OpBitReverse;
  const uint32_t instruction = call.opcode;
  return (GLSLstd450Radians <= instruction && instruction <= GLSLstd450Log2) ||
         (GLSLstd450FindILsb <= instruction && instruction <= GLSLstd450FindUMsb);
}

Value emit_plain(Body& body, const IntrinsicCall& call) {
  if (lacks_64_bits(call) && is_64_bit(body, call.values[0].type)) {
    body.emitter.report(Code::unsupported,
                        fmt::format("Vulkan has no `{}` for 64-bit numbers", call.name));
    return no_result(body, call.result);
  }
  if (call.form == Form::Glsl) return body.glsl(call.opcode, call.result, call.values);
  if (call.opcode == OpBitcast) return bit_cast(body, call.result, call.values[0]);
  Needs& needs = body.emitter.needs;
  if (OpDPdxFine <= call.opcode && call.opcode <= OpFwidthCoarse)
    needs.add(Need::DerivativeControl);
  if (call.which == Intrinsic::demote || call.which == Intrinsic::is_helper_invocation) {
    needs.add(Need::Demote);
  }
  if (call.result != ty::kUnit) return body.op(call.opcode, call.result, call.values);
  body.code.add(call.opcode, {}, body.ids(call.values));
  return no_result(body, call.result);
}

Need subgroup_need(const IntrinsicCall& call) {
  if (call.form == Form::Clustered) return Need::GroupNonUniformClustered;
  // SPIR-V numbers them in runs, one for each capability.
  if (call.opcode == OpGroupNonUniformElect) return Need::GroupNonUniform;
  if (call.opcode <= OpGroupNonUniformAllEqual) return Need::GroupNonUniformVote;
  if (call.opcode <= OpGroupNonUniformBallotFindMSB) return Need::GroupNonUniformBallot;
  if (call.opcode <= OpGroupNonUniformShuffleXor) return Need::GroupNonUniformShuffle;
  if (call.opcode <= OpGroupNonUniformShuffleDown) return Need::GroupNonUniformShuffleRelative;
  if (call.opcode <= OpGroupNonUniformLogicalXor) return Need::GroupNonUniformArithmetic;
  return Need::GroupNonUniformQuad;
}

Op for_booleans(Op opcode) {
  if (opcode == OpGroupNonUniformBitwiseAnd) return OpGroupNonUniformLogicalAnd;
  if (opcode == OpGroupNonUniformBitwiseOr) return OpGroupNonUniformLogicalOr;
  return opcode == OpGroupNonUniformBitwiseXor ? OpGroupNonUniformLogicalXor : opcode;
}

/// The operand after the value: a lane, a direction or a cluster size.
void check_lane_operand(Body& body, const IntrinsicCall& call) {
  const Value operand = call.values.back();
  const bool in_quad = call.opcode == OpGroupNonUniformQuadBroadcast;
  if (!operand.constant) {
    if (!in_quad && call.opcode != OpGroupNonUniformBroadcast) return;
    body.emitter.needs.add(Need::SubgroupDynamicBroadcast);
    if (body.emitter.has_spirv_1_4()) return;
    body.emitter
        .report(Code::needs_newer_target,
                fmt::format("`{}` with a lane chosen at run time needs vulkan1.2", call.name))
        .help("pass `--target-env vulkan1.2`, or use `subgroup_shuffle`");
    return;
  }
  const uint64_t value = body.cx.constants[operand.constant].bits;
  if (call.form == Form::Clustered && !std::has_single_bit(value)) {
    report_invalid(body, call, operand, "the cluster size", "a power of two");
  } else if (call.opcode == OpGroupNonUniformQuadSwap && value > 2) {
    report_invalid(body, call, operand, "the direction", "a `QuadDirection`");
  } else if (in_quad && value > 3) {
    report_invalid(body, call, operand, "the lane", "from 0 to 3");
  }
}

Value emit_subgroup(Body& body, const IntrinsicCall& call) {
  Needs& needs = body.emitter.needs;
  needs.add(Need::GroupNonUniform);
  needs.add(subgroup_need(call));
  const TypeId scalar =
      call.values.empty() ? ty::kBool : body.cx.types.scalar_of(call.values[0].type);
  if (scalar == ty::kU64 || scalar == ty::kI64) needs.add(Need::SubgroupExtendedTypes);
  if (call.values.size() == 2) check_lane_operand(body, call);

  const Op opcode = scalar == ty::kBool ? for_booleans(call.opcode) : call.opcode;
  const SpvId type = body.declarations.type(call.result);
  const SpvId scope = body.declarations.u32(ScopeSubgroup);
  const Words operands = body.ids(call.values);
  if (call.form == Form::Subgroup) return {call.result, body.raw(opcode, type, {scope}, operands)};
  // The forms are in the order of SPIR-V's group operations.
  const uint32_t operation = static_cast<uint32_t>(call.form) - static_cast<uint32_t>(Form::Reduce);
  return {call.result, body.raw(opcode, type, {scope, operation}, operands)};
}

}  // namespace

bool require_constant(Body& body, const IntrinsicCall& call, Value argument,
                      std::string_view what) {
  if (argument.constant) return true;
  body.emitter.report(Code::constant_argument_needed,
                      fmt::format("{} of `{}` must be a constant", what, call.name));
  return false;
}

void report_invalid(Body& body, const IntrinsicCall& call, Value argument, std::string_view what,
                    std::string_view expected) {
  body.emitter.report(Code::invalid_argument,
                      fmt::format("{} of `{}` must be {}, and is {}", what, call.name, expected,
                                  body.cx.constants.text(argument.constant, body.cx.types)));
}

Value emit_intrinsic(Body& body, IntrinsicCall call) {
  const Row& row = kRows[static_cast<size_t>(call.which)];
  call.form = row.form;
  call.opcode = static_cast<Op>(row.opcode);
  if (call.form <= Form::Glsl) return emit_plain(body, call);
  if (call.form <= Form::Clustered) return emit_subgroup(body, call);
  if (call.form == Form::Barrier) return emit_barrier(body, call);
  return call.form == Form::Atomic ? emit_atomic(body, call) : emit_image(body, call);
}

}  // namespace gpuc::backend
