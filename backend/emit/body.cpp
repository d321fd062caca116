#include "backend/emit/body.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

namespace gpuc::backend {
namespace {

constexpr uint32_t kParameters = 255;
constexpr uint32_t kLocalVariables = 524287;

bool is_float_arithmetic(spv::Op op) {
  return op == spv::OpFNegate || op == spv::OpFAdd || op == spv::OpFSub || op == spv::OpFMul ||
         op == spv::OpFDiv || (spv::OpVectorTimesScalar <= op && op <= spv::OpDot);
}

}  // namespace

Body::Body(Emitter& emitter, SpvId function, SpvId result_type, Words parameter_types, SpvId entry,
           spv::FunctionControlMask control)
    : emitter(emitter),
      cx(emitter.cx),
      declarations(emitter.declarations),
      first_parameter_(emitter.writer.fresh(parameter_types.size())) {
  check_limit(parameter_types.size(), kParameters, "this function has",
              "parameters, with one for each index in the places that its references name");
  scratch_.push_back(result_type);
  scratch_.insert(scratch_.end(), parameter_types.begin(), parameter_types.end());
  const SpvId signature = emitter.writer.intern(spv::OpTypeFunction, 0, scratch_);
  head_.add(spv::OpFunction, {result_type, function, control, signature});
  for (uint32_t i = 0; i < parameter_types.size(); ++i) {
    head_.add(spv::OpFunctionParameter, {parameter_types[i], parameter(i)});
  }
  head_.add(spv::OpLabel, {entry});
  if (emitter.options.fast_math) floats = FloatRules::Fast;
}

void Body::finish() {
  Section& functions = emitter.writer.functions;
  functions.append(head_);
  functions.append(code);
  functions.add(spv::OpFunctionEnd);
}

SpvId Body::variable(SpvId type) {
  check_limit(++variable_count_, kLocalVariables, "this function keeps", "variables in memory");
  const SpvId pointer = declarations.pointer(spv::StorageClassFunction, type);
  const SpvId id = emitter.writer.fresh();
  head_.add(spv::OpVariable, {pointer, id, spv::StorageClassFunction});
  return id;
}

Value Body::filled(TypeId type, ConstId scalar) const {
  return constant(width(type) == 1 ? scalar : cx.constants.repeat(type, scalar));
}

Value Body::integer(TypeId type, uint64_t bits) const {
  return filled(type, cx.constants.scalar(cx.types.scalar_of(type), bits));
}

Value Body::real(TypeId type, double value) const {
  return filled(type, cx.constants.real(cx.types.scalar_of(type), value));
}

SpvId Body::raw(spv::Op op, SpvId type, WordList head, Words tail) {
  const SpvId result = emitter.writer.fresh();
  code.add_with_result(op, type, result, head, tail);
  return result;
}

Words Body::ids(Values values) {
  scratch_.clear();
  for (const Value& value : values) push(scratch_, id(value));
  return scratch_;
}

// Unlike SPV_KHR_float_controls2, this decoration needs no device feature.
Value Body::keep_order(Value result) {
  if (floats != FloatRules::Fast) emitter.writer.decorate(result.id, spv::DecorationNoContraction);
  return result;
}

Value Body::relax(Value result) {
  if (is_relaxed && cx.types.scalar_of(result.type) == ty::kF32) {
    emitter.writer.decorate(result.id, spv::DecorationRelaxedPrecision);
  }
  return result;
}

Value Body::op(spv::Op op, TypeId type, Values operands) {
  const SpvId result_type = declarations.type(type);
  const Value result{type, raw(op, result_type, {}, ids(operands))};
  // Without the decoration, Mesa takes `x as f16 as f32` for `x`.
  const bool rounds =
      op == spv::OpFConvert &&
      Types::bits(cx.types.scalar_of(type)) < Types::bits(cx.types.scalar_of(operands[0].type));
  if (rounds) return keep_order(result);
  return is_float_arithmetic(op) ? relax(keep_order(result)) : result;
}

Value Body::glsl(uint32_t instruction, TypeId type, Values operands) {
  const SpvId result_type = declarations.type(type);
  const SpvId set = emitter.writer.glsl();
  const Value result{type, raw(spv::OpExtInst, result_type, {set, instruction}, ids(operands))};
  // What unpacks or measures bits is exact whatever is around it.
  if (instruction < GLSLstd450Frexp || instruction >= GLSLstd450Length) relax(result);
  return instruction == GLSLstd450Fma ? keep_order(result) : result;
}

uint32_t Body::width(TypeId type) const {
  return cx.types.kind(type) == TypeKind::Vector ? cx.types[type].count : 1;
}

TypeId Body::shaped_like(TypeId like, TypeId scalar) const {
  return width(like) == 1 ? scalar : cx.types.vector(scalar, width(like));
}

SpvId call_helper(Body& caller, Helper kind, SpvId result_type, WordList parameter_types,
                  WordList arguments, const std::function<void(Body&)>& write) {
  Emitter& emitter = caller.emitter;
  SpvId& function = emitter.helpers[{kind, result_type, *std::rbegin(parameter_types)}];
  if (function == 0) {
    constexpr std::string_view kNames[] = {"copy", "equal", "select", "fill", "remainder"};
    function = emitter.writer.fresh();
    emitter.writer.name(function, fmt::format("gpuc.{}", kNames[static_cast<size_t>(kind)]));
    Body body(emitter, function, result_type, parameter_types, emitter.writer.fresh());
    write(body);
    body.finish();
  }
  return caller.raw(spv::OpFunctionCall, result_type, {function}, arguments);
}

}  // namespace gpuc::backend
