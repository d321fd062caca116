#include "backend/emit/matrices.h"

#include <fmt/format.h>

#include "backend/emit/memory_model.h"
#include "backend/emit/operators.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::backend {
namespace {

TypeId element_of_matrix(const Body& body, TypeId matrix) {
  return body.cx.types.arguments(matrix)[0];
}

bool check_matrix_memory(Body& body, const IntrinsicCall& call) {
  const Pointer& first = call.places[0];
  if (first.storage != spv::StorageClassStorageBuffer &&
      first.storage != spv::StorageClassWorkgroup &&
      first.storage != spv::StorageClassPhysicalStorageBuffer) {
    body.emitter
        .report(Code::invalid_argument,
                fmt::format("the slice of `{}` must be in memory that the lanes share", call.name))
        .note("that is a storage buffer, workgroup memory, or what a device address leads to");
    return false;
  }
  const Types& types = body.cx.types;
  const TypeId type = first.shape.type;
  const bool is_padded = types.kind(type) == TypeKind::Vector && types[type].count == 3;
  if (!is_padded && types.scalar_of(type) != ty::kBool) return true;
  body.emitter
      .report(Code::invalid_argument,
              fmt::format("`{}` cannot use a slice of `{}`", call.name, types.name(type)))
      .note("its elements must be numbers, or vectors of two or four");
  return false;
}

Value move_matrix(Body& body, const IntrinsicCall& call) {
  if (!check_matrix_memory(body, call)) return no_result(body, call.result);
  const Pointer& first = call.places[0];
  const bool stores = call.which == Intrinsic::matrix_store;
  std::vector<uint32_t> operands{first.id};
  if (stores) operands.push_back(body.id(call.values[0]));
  operands.push_back(body.id(call.values.back()));
  operands.push_back(body.id(call.values[stores ? 1 : 0]));
  for (const uint32_t word :
       memory_operands(body.emitter, first, stores ? Access::Write : Access::Read)) {
    operands.push_back(word);
  }
  if (!stores) {
    return {call.result, body.raw(spirv::kOpCooperativeMatrixLoad,
                                  body.declarations.type(call.result), {}, operands)};
  }
  body.emitter.variables[first.global].is_written = true;
  body.code.add(spirv::kOpCooperativeMatrixStore, {}, operands);
  return no_result(body, call.result);
}

/// The operands are A, B, C and whether the sum saturates.
Value multiply_matrices(Body& body, const IntrinsicCall& call) {
  const auto flag = [&](size_t index, uint32_t bits) {
    return Types::is_signed(element_of_matrix(body, call.values[index].type)) ? bits : 0;
  };
  const uint32_t flags =
      flag(0, spirv::kMatrixASigned) | flag(1, spirv::kMatrixBSigned) |
      flag(2, spirv::kMatrixCSigned | spirv::kMatrixResultSigned) |
      (call.values[3].constant == Constants::kTrue ? spirv::kMatrixSaturates : 0);
  const SpvId type = body.declarations.type(call.result);
  return {call.result,
          body.raw(spirv::kOpCooperativeMatrixMulAdd, type,
                   {body.id(call.values[0]), body.id(call.values[1]), body.id(call.values[2])},
                   Words(&flags, flags != 0 ? 1 : 0))};
}

Value convert_matrix(Body& body, TypeId result, Value matrix) {
  const TypeId from = element_of_matrix(body, matrix.type);
  const TypeId to = element_of_matrix(body, result);
  const auto by = [&](spv::Op op) { return body.op(op, result, {matrix}); };
  if (body.declarations.type(from) == body.declarations.type(to)) return {result, body.id(matrix)};
  if (Types::is_float(from)) {
    return by(Types::is_float(to)    ? spv::OpFConvert
              : Types::is_signed(to) ? spv::OpConvertFToS
                                     : spv::OpConvertFToU);
  }
  if (Types::is_float(to))
    return by(Types::is_signed(from) ? spv::OpConvertSToF : spv::OpConvertUToF);
  if (Types::bits(from) == Types::bits(to)) return by(spv::OpBitcast);
  if (Types::is_signed(from) || Types::bits(to) < Types::bits(from)) return by(spv::OpSConvert);
  if (!Types::is_signed(to)) return by(spv::OpUConvert);
  // Only `OpSConvert` may have a signed result, and it would extend the sign.
  body.emitter
      .report(Code::invalid_cast, fmt::format("a matrix of `{}` cannot widen to `{}` at once",
                                              body.cx.types.name(from), body.cx.types.name(to)))
      .help("cast it to the wider unsigned type first");
  return no_result(body, result);
}

}  // namespace

Value share_length(Body& body, TypeId share, TypeId type) {
  const SpvId matrix = body.declarations.matrix(share);
  return {type,
          body.raw(spirv::kOpCooperativeMatrixLength, body.declarations.type(type), {matrix})};
}

Value emit_matrix(Body& body, const IntrinsicCall& call) {
  using enum Intrinsic;
  body.emitter.effects.has_subgroup_operation = true;
  // Without it `-O` would take the module to have no operation that lanes run together.
  body.emitter.needs.add(Need::GroupNonUniform);
  if (call.which == matrix_load || call.which == matrix_store) return move_matrix(body, call);
  if (call.which == matrix_mul_add) return multiply_matrices(body, call);
  if (call.which == matrix_convert) return convert_matrix(body, call.result, call.values[0]);
  if (call.which == matrix_scale) {
    return body.op(spv::OpMatrixTimesScalar, call.result, call.values);
  }
  const TypeId element = element_of_matrix(body, call.result);
  if (call.which == matrix_neg) {
    return body.op(Types::is_float(element) ? spv::OpFNegate : spv::OpSNegate, call.result,
                   call.values);
  }
  // The other four are in the order of the operators.
  const auto op =
      static_cast<BinaryOp>(static_cast<int>(call.which) - static_cast<int>(matrix_add));
  return body.op(opcode(body.cx.types, op, element), call.result, call.values);
}

}  // namespace gpuc::backend
