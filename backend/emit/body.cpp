#include "backend/emit/body.h"

namespace gpuc::backend {
namespace {

constexpr uint32_t kParameters = 255;
constexpr uint32_t kLocalVariables = 524287;

}  // namespace

Body::Body(Emitter& emitter, SpvId function, SpvId result_type, Words parameter_types, SpvId entry)
    : emitter(emitter),
      cx(emitter.cx),
      declarations(emitter.declarations),
      first_parameter_(emitter.writer.fresh(parameter_types.size())) {
  check_limit(parameter_types.size(), kParameters, "this function has",
              "parameters, with one for each index in the places that its references name");
  scratch_.push_back(result_type);
  scratch_.insert(scratch_.end(), parameter_types.begin(), parameter_types.end());
  const SpvId signature = emitter.writer.intern(spv::OpTypeFunction, 0, scratch_);
  head_.add(spv::OpFunction, {result_type, function, spv::FunctionControlMaskNone, signature});
  for (uint32_t i = 0; i < parameter_types.size(); ++i) {
    head_.add(spv::OpFunctionParameter, {parameter_types[i], parameter(i)});
  }
  head_.add(spv::OpLabel, {entry});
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

Value Body::op(spv::Op op, TypeId type, Values operands) {
  const SpvId result_type = declarations.type(type);
  return {type, raw(op, result_type, {}, ids(operands))};
}

Value Body::glsl(uint32_t instruction, TypeId type, Values operands) {
  const SpvId result_type = declarations.type(type);
  const SpvId set = emitter.writer.glsl();
  return {type, raw(spv::OpExtInst, result_type, {set, instruction}, ids(operands))};
}

uint32_t Body::width(TypeId type) const {
  return cx.types.kind(type) == TypeKind::Vector ? cx.types[type].count : 1;
}

TypeId Body::shaped_like(TypeId like, TypeId scalar) const {
  return width(like) == 1 ? scalar : cx.types.vector(scalar, width(like));
}

}  // namespace gpuc::backend
