#include "backend/spirv/interface/constants.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/spirv/interface/data.h"
#include "backend/spirv/read/newer.h"
#include "frontend/base/error.h"

namespace gpuc::run {
namespace {

using Flaw = ConstantScalar::Flaw;

constexpr uint32_t kMaxConstantDepth = 1000;

/// An operand of `OpSpecConstantOp`, which the operation may read as signed or as a float.
struct Argument {
  Scalar type;
  uint64_t bits = 0;

  int64_t as_signed() const { return signed_value(type, bits); }
  double as_float() const { return float_value(type, bits); }
};

uint64_t cut_to_width(Scalar type, uint64_t bits) {
  bits &= UINT64_MAX >> (64 - 8 * type.bytes);
  return type.number == Number::Bool && bits != 0 ? 1 : bits;
}

ConstantScalar divide(spv::Op op, Argument a, Argument b) {
  if (b.bits == 0) return {a.bits, Flaw::DivisionByZero};
  if (op == spv::OpUDiv) return {a.bits / b.bits};
  if (op == spv::OpUMod) return {a.bits % b.bits};
  const int64_t x = a.as_signed();
  const int64_t y = b.as_signed();
  const bool is_least = a.bits == uint64_t{1} << (8 * a.type.bytes - 1);
  if (is_least && y == -1) return {0, Flaw::DivisionOverflow};
  if (op == spv::OpSDiv) return {static_cast<uint64_t>(x / y)};
  int64_t rest = x % y;
  if (op == spv::OpSMod && rest != 0 && (rest < 0) != (y < 0)) rest += y;
  return {static_cast<uint64_t>(rest), x < 0 || y < 0 ? Flaw::Undefined : Flaw::None};
}

ConstantScalar shift(spv::Op op, Argument value, uint64_t count) {
  const uint32_t width = 8 * value.type.bytes;
  const Flaw flaw = count >= width ? Flaw::Undefined : Flaw::None;
  count %= width;
  if (op == spv::OpShiftLeftLogical) return {value.bits << count, flaw};
  if (op == spv::OpShiftRightLogical) return {value.bits >> count, flaw};
  return {static_cast<uint64_t>(value.as_signed() >> count), flaw};
}

double quantize(double x) {
  constexpr Scalar kF16 = {Number::Float, 2};
  constexpr double kLeastNormal = 0x1p-14;
  return std::abs(x) < kLeastNormal ? std::copysign(0.0, x)
                                    : float_value(kF16, float_bits(kF16, x));
}

ConstantScalar truth(bool is_true) { return {is_true ? 1U : 0U}; }

/// These are the operations on scalars that SPIR-V allows in a shader's constants.
ConstantScalar apply(spv::Op op, Scalar result, Argument a, Argument b) {
  switch (op) {
    case spv::OpUConvert: return {a.bits};
    case spv::OpSConvert: return {static_cast<uint64_t>(a.as_signed())};
    case spv::OpFConvert: return {float_bits(result, a.as_float())};
    case spv::OpQuantizeToF16: return {float_bits(result, quantize(a.as_float()))};
    case spv::OpSNegate: return {0 - a.bits};
    case spv::OpNot: return {~a.bits};
    case spv::OpIAdd: return {a.bits + b.bits};
    case spv::OpISub: return {a.bits - b.bits};
    case spv::OpIMul: return {a.bits * b.bits};
    case spv::OpUDiv:
    case spv::OpSDiv:
    case spv::OpUMod:
    case spv::OpSRem:
    case spv::OpSMod: return divide(op, a, b);
    case spv::OpShiftLeftLogical:
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic: return shift(op, a, b.bits);
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return {a.bits | b.bits};
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return {a.bits & b.bits};
    case spv::OpBitwiseXor: return {a.bits ^ b.bits};
    case spv::OpLogicalNot: return truth(a.bits == 0);
    case spv::OpLogicalEqual:
    case spv::OpIEqual: return truth(a.bits == b.bits);
    case spv::OpLogicalNotEqual:
    case spv::OpINotEqual: return truth(a.bits != b.bits);
    case spv::OpULessThan: return truth(a.bits < b.bits);
    case spv::OpULessThanEqual: return truth(a.bits <= b.bits);
    case spv::OpUGreaterThan: return truth(a.bits > b.bits);
    case spv::OpUGreaterThanEqual: return truth(a.bits >= b.bits);
    case spv::OpSLessThan: return truth(a.as_signed() < b.as_signed());
    case spv::OpSLessThanEqual: return truth(a.as_signed() <= b.as_signed());
    case spv::OpSGreaterThan: return truth(a.as_signed() > b.as_signed());
    case spv::OpSGreaterThanEqual: return truth(a.as_signed() >= b.as_signed());
    default:
      throw Failure(fmt::format("a shader's constant cannot use {}", spirv::opcode_name(op)));
  }
}

/// Whether this operand settles an `&&` or `||`, whatever flaw the other has.
bool is_decisive(spv::Op op, ConstantScalar operand) {
  return operand.flaw == Flaw::None &&
         op == (operand.bits != 0 ? spv::OpLogicalOr : spv::OpLogicalAnd);
}

}  // namespace

ConstantScalar Constants::scalar(uint32_t id, const Path& path) {
  if (const auto found = known_.find({id, path}); found != known_.end()) return found->second;
  if (++depth_ > kMaxConstantDepth) {
    throw Failure(fmt::format("constants are nested more than {} deep", kMaxConstantDepth));
  }
  const ConstantScalar value = evaluate(module_.def(id), path);
  --depth_;
  return known_[{id, path}] = value;
}

ConstantScalar Constants::evaluate(const spirv::Instruction& constant, const Path& path) {
  if (constant.opcode == spv::OpUndef) return {0, Flaw::Undefined};
  if (constant.opcode == spv::OpConstantNull) return {};
  if (constant.opcode == spv::OpSpecConstantOp) return operate(constant, path);
  const bool is_composite = constant.opcode == spv::OpConstantComposite ||
                            constant.opcode == spv::OpSpecConstantComposite;
  if (is_composite && !path.empty()) {
    return scalar(constant.operand(path[0]), {path.begin() + 1, path.end()});
  }
  const bool is_replica = constant.opcode == spirv::kOpConstantCompositeReplicate ||
                          constant.opcode == spirv::kOpSpecConstantCompositeReplicate;
  if (is_replica && !path.empty()) {
    return scalar(constant.operand(0), {path.begin() + 1, path.end()});
  }
  auto bits = module_.constant(constant.result);
  if (!bits) throw Failure(fmt::format("cannot work out the constant %{}", constant.result));
  if (const auto spec_id = module_.decoration(constant.result, spv::DecorationSpecId)) {
    read_.insert(*spec_id);
    if (specialization_.contains(*spec_id)) bits = specialization_.at(*spec_id);
  }
  return {cut_to_width(scalar_of(module_, constant.type), *bits)};
}

ConstantScalar Constants::operate(const spirv::Instruction& operation, const Path& path) {
  const auto op = static_cast<spv::Op>(operation.operand(0));
  const uint32_t first = operation.operand(1);
  const uint32_t second = operation.operand(2);
  if (op == spirv::kOpCooperativeMatrixLength) return {matrix_length(first)};
  switch (op) {
    case spv::OpCompositeExtract: {
      Path whole(operation.operands.begin() + 2, operation.operands.end());
      whole.insert(whole.end(), path.begin(), path.end());
      return scalar(first, whole);
    }
    case spv::OpCompositeInsert: {
      const auto place = operation.operands.subspan(3);
      const auto [differs, rest] = std::ranges::mismatch(place, path);
      return differs == place.end() ? scalar(first, {rest, path.end()}) : scalar(second, path);
    }
    case spv::OpVectorShuffle: {
      if (path.empty()) break;
      const uint32_t component = operation.operand(3 + size_t{path[0]});
      if (component == UINT32_MAX) return {0, Flaw::Undefined};
      const uint32_t in_first = module_.type_of(first).operand(1);
      return component < in_first ? scalar(first, {component})
                                  : scalar(second, {component - in_first});
    }
    case spv::OpSelect: {
      const bool is_by_component = module_.type_of(first).opcode == spv::OpTypeVector;
      const ConstantScalar condition = scalar(first, is_by_component ? path : Path());
      // Both arms are read, as another specialisation may choose the other.
      const ConstantScalar if_true = scalar(second, path);
      const ConstantScalar if_false = scalar(operation.operand(3), path);
      const ConstantScalar chosen = condition.bits != 0 ? if_true : if_false;
      return {chosen.bits, std::max(condition.flaw, chosen.flaw)};
    }
    default: break;
  }
  const ConstantScalar a = scalar(first, path);
  const ConstantScalar b = second != 0 ? scalar(second, path) : ConstantScalar();
  if (is_decisive(op, a)) return a;
  if (is_decisive(op, b)) return b;
  const auto argument = [&](uint32_t id, ConstantScalar value) {
    return id != 0 ? Argument{scalar_of(module_, module_.def(id).type), value.bits} : Argument();
  };
  const Scalar type = scalar_of(module_, operation.type);
  const ConstantScalar result = apply(op, type, argument(first, a), argument(second, b));
  return {cut_to_width(type, result.bits), std::max({a.flaw, b.flaw, result.flaw})};
}

MatrixType Constants::matrix(uint32_t type) {
  const auto operand = [&](size_t at) {
    return static_cast<uint32_t>(scalar(module_.def(type).operand(at)).bits);
  };
  return {operand(2), operand(3), operand(1), operand(4)};
}

uint64_t Constants::matrix_length(uint32_t type) {
  const MatrixType shape = matrix(type);
  return (uint64_t{shape.rows} * shape.columns + subgroup_size_ - 1) / subgroup_size_;
}

Extent Constants::workgroup_size(const spirv::EntryPoint& entry) {
  const auto length = [&](uint32_t id, const Path& path) {
    const ConstantScalar value = scalar(id, path);
    if (value.flaw == Flaw::None) return static_cast<uint32_t>(value.bits);
    throw Failure(fmt::format("the constant %{} has no defined value", id));
  };
  Extent size = {1, 1, 1};
  if (const auto* mode = entry.find_mode(spv::ExecutionModeLocalSize)) {
    std::ranges::copy(mode->operands, size.begin());
  }
  if (const auto* mode = entry.find_mode(spv::ExecutionModeLocalSizeId)) {
    for (uint32_t axis = 0; axis < 3; ++axis) size[axis] = length(mode->operands[axis], {});
  }
  if (entry.model != spv::ExecutionModelGLCompute && entry.model != spv::ExecutionModelTaskEXT &&
      entry.model != spv::ExecutionModelMeshEXT) {
    return size;
  }
  // A constant with this decoration overrides both modes.
  for (const spirv::Instruction& in : module_.instructions) {
    if (in.opcode == spv::OpFunction) break;
    if (in.result == 0 || in.opcode == spv::OpVariable ||
        module_.decoration(in.result, spv::DecorationBuiltIn) != spv::BuiltInWorkgroupSize) {
      continue;
    }
    for (uint32_t axis = 0; axis < 3; ++axis) size[axis] = length(in.result, {axis});
  }
  return size;
}

}  // namespace gpuc::run
