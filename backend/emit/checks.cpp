#include "backend/emit/checks.h"

#include <fmt/format.h>

#include "backend/emit/operators.h"

namespace gpuc::backend {
namespace {

/// The simulator's code for the fault, and its message, in the form of `mir::PanicMessage`.
std::string check_name(const Body& body, const IntrinsicCall& call) {
  switch (call.which) {
    case Intrinsic::check_index:
      return "index_out_of_range: index {0:u} is out of range for a length of {1:u}";
    case Intrinsic::check_divisor: return "division_by_zero: division by zero";
    case Intrinsic::check_quotient:
      return "division_overflow: the least signed integer is divided by -1, which overflows";
    case Intrinsic::check_assertion: return fmt::format("panic: {}", call.name);
    case Intrinsic::check_discriminant:
      return fmt::format("invalid_discriminant: {{0:{}}} is no variant of `{}`",
                         Types::is_signed(body.cx.types.scalar_of(call.values[1].type)) ? 'i' : 'u',
                         body.cx.types.name(call.values[1].type));
    default: return fmt::format("invalid_argument: `{}` panics for these arguments", call.name);
  }
}

}  // namespace

Value emit_check(Body& body, const IntrinsicCall& call) {
  Emitter& emitter = body.emitter;
  const bool is_assertion = call.which == Intrinsic::check_assertion;
  const bool shows_values = call.which == Intrinsic::check_index ||
                            call.which == Intrinsic::check_discriminant || is_assertion;
  std::vector<SpvId> types;
  std::vector<SpvId> arguments;
  for (const Value& value : call.values.first(shows_values ? call.values.size() : 1)) {
    if (is_assertion && &value == &call.values[1]) continue;
    const Value shown = is_assertion ? value : at_least_32_bits(body, value);
    types.push_back(body.declarations.type(shown.type));
    arguments.push_back(body.id(shown));
  }
  const SpvId nothing = body.declarations.result_type(ty::kUnit);
  const std::string name = "check " + check_name(body, call);
  SpvId& function = emitter.checks[{name, types.back()}];
  if (function == 0) {
    function = emitter.writer.fresh();
    emitter.writer.name(function, name);
    Body empty(emitter, function, nothing, types, emitter.writer.fresh(),
               spv::FunctionControlDontInlineMask);
    empty.code.add(spv::OpReturn);
    empty.finish();
  }
  body.raw(spv::OpFunctionCall, nothing, {function}, arguments);
  return no_result(body, ty::kUnit);
}

}  // namespace gpuc::backend
