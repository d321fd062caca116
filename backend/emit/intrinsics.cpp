#include "backend/emit/intrinsics.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "backend/emit/images.h"
#include "backend/emit/operators.h"
#include "backend/emit/subgroups.h"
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
