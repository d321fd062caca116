#include "backend/emit/intrinsics.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "backend/emit/checks.h"
#include "backend/emit/float_bits.h"
#include "backend/emit/images.h"
#include "backend/emit/matrices.h"
#include "backend/emit/narrow.h"
#include "backend/emit/operators.h"
#include "backend/emit/products.h"
#include "backend/emit/stages.h"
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

/// What the rules for floats make of the call, or a value with no type if it is one instruction.
Value emit_by_float_rules(Body& body, const IntrinsicCall& call) {
  const Values in = call.values;
  switch (call.which) {
    case Intrinsic::is_nan: return test_class(body, FloatClass::Nan, in[0]);
    case Intrinsic::is_inf: return test_class(body, FloatClass::Infinite, in[0]);
    case Intrinsic::is_finite: return test_class(body, FloatClass::Finite, in[0]);
    case Intrinsic::f_equal: return compare_with_infinity(body, BinaryOp::Eq, in[0], in[1]);
    case Intrinsic::f_not_equal: return compare_with_infinity(body, BinaryOp::Ne, in[0], in[1]);
    case Intrinsic::f_less: return compare_with_infinity(body, BinaryOp::Lt, in[0], in[1]);
    case Intrinsic::f_less_equal: return compare_with_infinity(body, BinaryOp::Le, in[0], in[1]);
    case Intrinsic::dot: return dot_product(body, in[0], in[1]);
    default: return body.floats == FloatRules::Precise ? spell_out(body, call.which, in) : Value();
  }
}

Value emit_print(Body& body, const IntrinsicCall& call) {
  constexpr uint32_t kDebugPrintf = 1;
  Writer& writer = body.emitter.writer;
  body.emitter.needs.add(Need::NonSemanticInfo);
  const SpvId format = writer.fresh();
  writer.formats.add_with_string(OpString, {format}, call.name);
  const SpvId nothing = body.declarations.result_type(ty::kUnit);
  body.raw(OpExtInst, nothing, {writer.debug_printf(), kDebugPrintf, format},
           body.ids(call.values.subspan(1)));
  return no_result(body, ty::kUnit);
}

Value emit_interpolation(Body& body, const IntrinsicCall& call) {
  const Pointer& input = call.places[0];
  const Global* global = input.global ? &body.emitter.module.globals[input.global] : nullptr;
  const bool is_weight = global != nullptr && (global->builtin == BuiltIn::bary_coord ||
                                               global->builtin == BuiltIn::bary_coord_no_persp);
  if (input.storage != StorageClassInput || global->of_each_vertex ||
      (global->builtin && !is_weight)) {
    body.emitter
        .report(Code::invalid_argument,
                fmt::format("`{}` needs a reference to an interpolated input", call.name))
        .help(
            "borrow the entry point's parameter, which must not be `mut`, and hand that "
            "reference on: a copy cannot be interpolated anew");
    return no_result(body, call.result);
  }
  body.emitter.needs.add(Need::Interpolation);
  std::vector<Value> operands = {{call.result, input.id}};
  operands.insert(operands.end(), call.values.begin(), call.values.end());
  return body.glsl(call.opcode, call.result, operands);
}

void note_clock(Body& body, const IntrinsicCall& call) {
  const uint64_t scope = body.cx.constants[call.values[0].constant].bits;
  if (scope != ScopeDevice && scope != ScopeSubgroup) {
    report_invalid(body, call, call.values[0], "the scope", "`Device` or `Subgroup`");
  }
  body.emitter.needs.add(scope == ScopeDevice ? Need::DeviceClock : Need::SubgroupClock);
}

Value emit_plain(Body& body, const IntrinsicCall& call) {
  if (is_interpolation(call.which)) return emit_interpolation(body, call);
  if (call.which == Intrinsic::read_clock) note_clock(body, call);
  if (call.which == Intrinsic::texels_resident) body.emitter.needs.add(Need::SparseResidency);
  if (lacks_64_bits(call) && is_64_bit(body, call.values[0].type)) {
    body.emitter.report(Code::unsupported,
                        fmt::format("Vulkan has no `{}` for 64-bit numbers", call.name));
    return no_result(body, call.result);
  }
  if (const Value result = emit_by_float_rules(body, call); result.type) return result;
  if (call.form == Form::Glsl) return body.glsl(call.opcode, call.result, call.values);
  if (call.opcode == OpBitcast) return bit_cast(body, call.result, call.values[0]);
  if (OpSDot <= call.opcode && call.opcode <= OpSUDotAccSat) return emit_integer_dot(body, call);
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
  body.emitter
      .report(Code::constant_argument_needed,
              fmt::format("{} of `{}` must be a constant", what, call.name))
      .note("a loop's counter is none, even under `unroll`, nor is a specialisation constant")
      .help("pass it to a function as a `const` generic argument, as in `tap::<-1, 0>(uv)`");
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
  if (call.form == Form::Primitive) return emit_primitive_operation(body, call);
  if (call.form == Form::Ray) return emit_ray_operation(body, call);
  if (call.form == Form::Check) return emit_check(body, call);
  if (call.form == Form::Print) return emit_print(body, call);
  if (call.form == Form::Matrix) return emit_matrix(body, call);
  if (call.form == Form::Barrier) return emit_barrier(body, call);
  return call.form == Form::Atomic ? emit_atomic(body, call) : emit_image(body, call);
}

}  // namespace gpuc::backend
