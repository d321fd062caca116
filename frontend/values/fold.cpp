#include "frontend/values/fold.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "frontend/values/half.h"
#include "frontend/values/integer_products.h"

namespace gpuc {
namespace scalar {
namespace {

uint64_t wrap(TypeId type, uint64_t bits) { return Types::truncate(type, bits); }

float as_f32(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }
double as_f64(uint64_t bits) { return std::bit_cast<double>(bits); }
/// These give the one NaN that `Constants::real` does.
uint64_t bits_of(float value) { return std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value); }
uint64_t bits_of(double value) { return std::bit_cast<uint64_t>(std::isnan(value) ? NAN : value); }

template <class Number>
uint64_t compare(BinaryOp op, Number left, Number right) {
  switch (op) {
    case BinaryOp::Eq: return left == right;
    case BinaryOp::Ne: return left != right;
    case BinaryOp::Lt: return left < right;
    case BinaryOp::Le: return left <= right;
    case BinaryOp::Gt: return left > right;
    default: return left >= right;
  }
}

template <class Float>
uint64_t float_binary(BinaryOp op, Float left, Float right) {
  switch (op) {
    case BinaryOp::Add: return bits_of(left + right);
    case BinaryOp::Sub: return bits_of(left - right);
    case BinaryOp::Mul: return bits_of(left * right);
    case BinaryOp::Div: return bits_of(left / right);
    case BinaryOp::Rem: return bits_of(std::fmod(left, right));
    default: return compare(op, left, right);
  }
}

std::optional<uint64_t> integer_binary(BinaryOp op, TypeId type, uint64_t left, uint64_t right) {
  const uint64_t shift = right & (Types::bits(type) - 1);
  switch (op) {
    case BinaryOp::Add: return wrap(type, left + right);
    case BinaryOp::Sub: return wrap(type, left - right);
    case BinaryOp::Mul: return wrap(type, left * right);
    case BinaryOp::BitAnd: return left & right;
    case BinaryOp::BitOr: return left | right;
    case BinaryOp::BitXor: return left ^ right;
    case BinaryOp::Shl: return wrap(type, left << shift);
    case BinaryOp::Shr: return wrap(type, value_of(type, left) >> shift);
    case BinaryOp::Div:
    case BinaryOp::Rem: {
      const Wide dividend = value_of(type, left);
      const Wide divisor = value_of(type, right);
      if (divisor == 0 || (divisor == -1 && dividend == min_of(type))) return std::nullopt;
      return wrap(type, op == BinaryOp::Div ? dividend / divisor : dividend % divisor);
    }
    default: return compare(op, value_of(type, left), value_of(type, right));
  }
}

uint64_t saturate(double value, TypeId to) {
  if (std::isnan(value)) return 0;
  constexpr double kPastEveryInteger = 0x1p65;
  const auto whole = static_cast<Wide>(std::clamp(value, -kPastEveryInteger, kPastEveryInteger));
  return wrap(to, std::clamp(whole, min_of(to), max_of(to)));
}

}  // namespace

Wide value_of(TypeId integer, uint64_t bits) {
  if (!Types::is_signed(integer)) return bits;
  return Types::extend(integer, bits);
}

Wide min_of(TypeId integer) { return Types::is_signed(integer) ? -max_of(integer) - 1 : 0; }

Wide max_of(TypeId integer) {
  return (Wide{1} << (Types::bits(integer) - (Types::is_signed(integer) ? 1 : 0))) - 1;
}

uint64_t unary(UnaryOp op, TypeId type, uint64_t operand) {
  if (type == ty::kBool) return operand ^ 1;
  if (Types::is_float(type)) return operand ^ (uint64_t{1} << (Types::bits(type) - 1));
  return wrap(type, op == UnaryOp::Neg ? 0 - operand : ~operand);
}

std::optional<uint64_t> binary(BinaryOp op, TypeId type, uint64_t left, uint64_t right) {
  if (type == ty::kF16) {
    const uint64_t wide = float_binary(op, half_value(left), half_value(right));
    return is_comparison(op) ? wide : half_bits(as_f64(wide));
  }
  if (type == ty::kF32) return float_binary(op, as_f32(left), as_f32(right));
  if (type == ty::kF64) return float_binary(op, as_f64(left), as_f64(right));
  return integer_binary(op, type, left, right);
}

uint64_t cast(TypeId from, TypeId to, uint64_t operand) {
  if (from == to) return operand;
  if (Types::is_float(from)) {
    const double value = from == ty::kF16   ? half_value(operand)
                         : from == ty::kF32 ? as_f32(operand)
                                            : as_f64(operand);
    if (to == ty::kF16) return half_bits(value);
    if (to == ty::kF32) return bits_of(static_cast<float>(value));
    if (to == ty::kF64) return bits_of(value);
    return to == ty::kBool ? value != 0 : saturate(value, to);
  }
  const Wide value = value_of(from, operand);
  if (to == ty::kF16) return half_bits(static_cast<double>(value));
  if (to == ty::kF32) return bits_of(static_cast<float>(value));
  if (to == ty::kF64) return bits_of(static_cast<double>(value));
  return to == ty::kBool ? value != 0 : wrap(to, value);
}

}  // namespace scalar

namespace {

/// Builds a vector or a matrix from `part(index, type)`. Nothing if any part is nothing.
template <class Part>
ConstId build(const Folder& fold, TypeId type, Part part) {
  std::array<ConstId, 4> parts;
  const Type shape = fold.types[type];
  for (uint32_t i = 0; i < shape.count; ++i) {
    parts[i] = part(i, shape.element);
    if (!parts[i]) return {};
  }
  return fold.constants.aggregate(type, std::span(parts).first(shape.count));
}

bool is_single(const Folder& fold, ConstId value) {
  return Types::is_scalar(fold.constants[value].type) ||
         fold.types.kind(fold.constants[value].type) == TypeKind::Enum;
}

/// A scalar that is paired with a vector or a matrix stands for each of its parts.
ConstId part_of(const Folder& fold, ConstId value, uint32_t index) {
  return is_single(fold, value) ? value : fold.constants.member(value, index);
}

/// Not just the same id: NaN differs from itself, and -0.0 equals 0.0.
bool are_equal(const Folder& fold, ConstId left, ConstId right) {
  const Constant a = fold.constants[left];
  const Constant b = fold.constants[right];
  if (Types::is_float(a.type)) return fold.constants.real(left) == fold.constants.real(right);
  if (is_single(fold, left)) return a.bits == b.bits;
  for (uint32_t i = 0; i < std::max(a.members.size, b.members.size); ++i) {
    if (!are_equal(fold, fold.constants.member(left, i), fold.constants.member(right, i))) {
      return false;
    }
  }
  return true;
}

/// Of the first scalars that differ, or of equal ones if none do.
bool are_in_order(const Folder& fold, BinaryOp op, ConstId left, ConstId right) {
  if (is_single(fold, left)) return fold.binary(op, left, right, ty::kBool) == Constants::kTrue;
  for (uint32_t i = 0; i < fold.types.member_count(fold.constants[left].type); ++i) {
    const ConstId a = fold.constants.member(left, i);
    const ConstId b = fold.constants.member(right, i);
    if (!are_equal(fold, a, b)) return are_in_order(fold, op, a, b);
  }
  return op == BinaryOp::Le || op == BinaryOp::Ge;
}

/// The sum of `left[i] * right[i]`, from the first on as in glam: a dot product, or a matrix's
/// columns weighted by a vector.
ConstId sum_of_products(const Folder& fold, ConstId left, ConstId right, TypeId result) {
  ConstId sum;
  for (uint32_t i = 0; i < fold.types[fold.constants[right].type].count; ++i) {
    const ConstId product =
        fold.binary(BinaryOp::Mul, part_of(fold, left, i), part_of(fold, right, i), result);
    sum = sum ? fold.binary(BinaryOp::Add, sum, product, result) : product;
  }
  return sum;
}

uint64_t reverse_bits(uint64_t bits, uint32_t width) {
  uint64_t reversed = 0;
  for (uint32_t i = 0; i < width; ++i) reversed = reversed << 1 | (bits >> i & 1);
  return reversed;
}

/// As `fmin` and `fmax`, which leave to the host which of two zeros they give.
double least(double a, double b) {
  return std::isnan(a) || b < a || (b == a && std::signbit(b)) ? b : a;
}
double greatest(double a, double b) { return -least(-a, -b); }

/// A narrower float is worked out as an `f64`, which gives the same result for each of these.
ConstId float_intrinsic(const Folder& fold, Intrinsic which, std::span<const ConstId> operands) {
  const TypeId type = fold.constants[operands[0]].type;
  const auto operand = [&](size_t i) { return fold.constants.real(operands[i]); };
  const auto real = [&](double value) { return fold.constants.real(type, value); };
  const double x = operand(0);
  switch (which) {
    case Intrinsic::is_nan: return Constants::boolean(std::isnan(x));
    case Intrinsic::is_inf: return Constants::boolean(std::isinf(x));
    case Intrinsic::is_finite: return Constants::boolean(std::isfinite(x));
    case Intrinsic::f_equal: return Constants::boolean(x == operand(1));
    case Intrinsic::f_not_equal: return Constants::boolean(x != operand(1));
    case Intrinsic::f_less: return Constants::boolean(x < operand(1));
    case Intrinsic::f_less_equal: return Constants::boolean(x <= operand(1));
    case Intrinsic::f_abs: return real(std::abs(x));
    case Intrinsic::floor: return real(std::floor(x));
    case Intrinsic::ceil: return real(std::ceil(x));
    case Intrinsic::trunc: return real(std::trunc(x));
    case Intrinsic::round_even: return real(std::nearbyint(x));
    case Intrinsic::fract_floor: return real(x - std::floor(x));
    case Intrinsic::sqrt: return real(std::sqrt(x));
    case Intrinsic::n_min: return real(least(x, operand(1)));
    case Intrinsic::n_max: return real(greatest(x, operand(1)));
    case Intrinsic::n_clamp:
      return operand(1) <= operand(2) ? real(least(greatest(x, operand(1)), operand(2)))
                                      : ConstId();
    case Intrinsic::fma:
      return real(type != ty::kF32 ? std::fma(x, operand(1), operand(2))
                                   : std::fmaf(x, operand(1), operand(2)));
    default: return {};
  }
}

ConstId integer_intrinsic(const Folder& fold, Intrinsic which, std::span<const ConstId> operands,
                          TypeId result) {
  const uint64_t bits = fold.constants[operands[0]].bits;
  const uint32_t width = Types::bits(fold.constants[operands[0]].type);
  // As in SPIR-V, it is the operation and not the type that says whether there is a sign.
  const bool is_signed = info(which).name.starts_with("s_");
  const auto operand = [&](size_t i) {
    const TypeId read_as = Types::integer(width, is_signed);
    return scalar::value_of(read_as, fold.constants[operands[i]].bits);
  };
  const auto integer = [&](scalar::Wide value) { return fold.constants.scalar(result, value); };
  const scalar::Wide x = operand(0);
  switch (which) {
    case Intrinsic::i_equal: return Constants::boolean(x == operand(1));
    case Intrinsic::i_not_equal: return Constants::boolean(x != operand(1));
    case Intrinsic::u_less:
    case Intrinsic::s_less: return Constants::boolean(x < operand(1));
    case Intrinsic::u_less_equal:
    case Intrinsic::s_less_equal: return Constants::boolean(x <= operand(1));
    case Intrinsic::bit_count: return integer(std::popcount(bits));
    case Intrinsic::bit_reverse: return integer(reverse_bits(bits, width));
    case Intrinsic::find_lsb: return integer(bits == 0 ? -1 : std::countr_zero(bits));
    case Intrinsic::find_msb: return integer(63 - std::countl_zero(bits));
    case Intrinsic::s_abs: return integer(x < 0 ? -x : x);
    case Intrinsic::s_sign: return integer(std::clamp<scalar::Wide>(x, -1, 1));
    case Intrinsic::u_min:
    case Intrinsic::s_min: return integer(std::min(x, operand(1)));
    case Intrinsic::u_max:
    case Intrinsic::s_max: return integer(std::max(x, operand(1)));
    case Intrinsic::u_clamp:
    case Intrinsic::s_clamp:
      return operand(1) <= operand(2) ? integer(std::clamp(x, operand(1), operand(2))) : ConstId();
    default: return {};
  }
}

/// An intrinsic that treats each component of its operands alone.
ConstId componentwise(const Folder& fold, Intrinsic which, std::span<const ConstId> operands,
                      TypeId result) {
  std::array<ConstId, 3> parts;
  if (operands.size() > parts.size()) return {};
  const auto is_scalar = [&](ConstId id) { return Types::is_scalar(fold.constants[id].type); };
  if (fold.types.kind(result) == TypeKind::Vector) {
    for (const ConstId operand : operands) {
      const uint32_t count = fold.types.member_count(fold.constants[operand].type);
      if (!is_scalar(operand) && count != fold.types[result].count) return {};
    }
    return build(fold, result, [&](uint32_t i, TypeId component) {
      for (size_t k = 0; k < operands.size(); ++k) parts[k] = part_of(fold, operands[k], i);
      return componentwise(fold, which, std::span(parts).first(operands.size()), component);
    });
  }
  if (!Types::is_scalar(result) || !std::ranges::all_of(operands, is_scalar)) return {};
  const Constant first = fold.constants[operands[0]];
  if (which == Intrinsic::select) return operands[first.bits != 0 ? 1 : 2];
  return Types::is_float(first.type) ? float_intrinsic(fold, which, operands)
                                     : integer_intrinsic(fold, which, operands, result);
}

/// The bits as they lie in memory: the first component is the lowest.
ConstId bit_cast(const Folder& fold, ConstId operand, TypeId result) {
  const TypeId from = fold.constants[operand].type;
  const uint32_t bytes_in_each = Types::bits(fold.types.scalar_of(from)) / 8;
  const auto byte = [&](uint32_t i) -> uint64_t {
    const uint64_t bits = fold.constants[part_of(fold, operand, i / bytes_in_each)].bits;
    return static_cast<uint8_t>(bits >> (i % bytes_in_each * 8));
  };
  const auto component = [&](uint32_t i, TypeId type) {
    const uint32_t bytes = Types::bits(type) / 8;
    uint64_t bits = 0;
    for (uint32_t k = 0; k < bytes; ++k) bits |= byte(i * bytes + k) << 8 * k;
    return fold.constants.scalar(type, bits);
  };
  return fold.types.kind(result) == TypeKind::Vector ? build(fold, result, component)
                                                     : component(0, result);
}

ConstId length_of(const Folder& fold, ConstId vector, TypeId result) {
  const ConstId squared =
      is_single(fold, vector) ? ConstId() : sum_of_products(fold, vector, vector, result);
  return squared ? fold.intrinsic(Intrinsic::sqrt, {&squared, 1}, result) : ConstId();
}

ConstId cross_product(const Folder& fold, ConstId a, ConstId b, TypeId result) {
  return build(fold, result, [&](uint32_t i, TypeId type) {
    const auto term = [&](uint32_t j, uint32_t k) {
      return fold.binary(BinaryOp::Mul, part_of(fold, a, j % 3), part_of(fold, b, k % 3), type);
    };
    const ConstId plus = term(i + 1, i + 2);
    return fold.binary(BinaryOp::Sub, plus, term(i + 2, i + 1), type);
  });
}

}  // namespace

ConstId Folder::unary(UnaryOp op, ConstId operand) const {
  const Constant value = constants[operand];
  if (Types::is_scalar(value.type)) {
    return constants.scalar(value.type, scalar::unary(op, value.type, value.bits));
  }
  return build(*this, value.type,
               [&](uint32_t i, TypeId) { return unary(op, constants.member(operand, i)); });
}

ConstId Folder::binary(BinaryOp op, ConstId left, ConstId right, TypeId result) const {
  const Constant a = constants[left];
  const Constant b = constants[right];
  if (is_single(*this, left) && is_single(*this, right)) {
    const auto bits = scalar::binary(op, types.scalar_of(a.type), a.bits, b.bits);
    return bits ? constants.scalar(result, *bits) : ConstId();
  }
  if (result == ty::kBool) {
    if (op != BinaryOp::Eq && op != BinaryOp::Ne) {
      return Constants::boolean(are_in_order(*this, op, left, right));
    }
    return Constants::boolean(are_equal(*this, left, right) == (op == BinaryOp::Eq));
  }
  const bool multiplies =
      op == BinaryOp::Mul && !is_single(*this, left) && !is_single(*this, right);
  if (multiplies && types.kind(b.type) == TypeKind::Matrix) {
    return build(*this, result, [&](uint32_t i, TypeId part) {
      return sum_of_products(*this, left, constants.member(right, i), part);
    });
  }
  if (multiplies && types.kind(a.type) == TypeKind::Matrix) {
    return sum_of_products(*this, left, right, result);
  }
  return build(*this, result, [&](uint32_t i, TypeId part) {
    return binary(op, part_of(*this, left, i), part_of(*this, right, i), part);
  });
}

ConstId Folder::cast(ConstId operand, TypeId result) const {
  const Constant value = constants[operand];
  if (value.type == result) return operand;
  if (is_single(*this, operand)) {
    return constants.scalar(
        result, scalar::cast(types.scalar_of(value.type), types.scalar_of(result), value.bits));
  }
  return build(*this, result,
               [&](uint32_t i, TypeId part) { return cast(constants.member(operand, i), part); });
}

ConstId Folder::intrinsic(Intrinsic which, std::span<const ConstId> operands, TypeId result) const {
  if (info(which).effect != Effect::Pure || operands.empty()) return {};
  const ConstId first = operands[0];
  const TypeId type = constants[first].type;
  switch (which) {
    case Intrinsic::len: return constants.scalar(result, types.member_count(type));
    case Intrinsic::select:
      if (type == ty::kBool) return operands[first == Constants::kTrue ? 1 : 2];
      return componentwise(*this, which, operands, result);
    case Intrinsic::bit_cast: return bit_cast(*this, first, result);
    case Intrinsic::any:
    case Intrinsic::all: {
      // A mixed vector keeps all its members, and an even one just the first.
      const bool is_mixed = constants[first].members.size > 1;
      return is_mixed ? Constants::boolean(which == Intrinsic::any) : part_of(*this, first, 0);
    }
    case Intrinsic::dot: return sum_of_products(*this, first, operands[1], result);
    case Intrinsic::u_mul_extended:
    case Intrinsic::s_mul_extended: return extended_product(*this, first, operands[1], result);
    case Intrinsic::u_dot:
    case Intrinsic::s_dot:
    case Intrinsic::su_dot:
    case Intrinsic::u_dot_saturating:
    case Intrinsic::s_dot_saturating:
    case Intrinsic::su_dot_saturating: return integer_dot(*this, which, operands, result);
    case Intrinsic::length: return length_of(*this, first, result);
    case Intrinsic::distance:
      return length_of(*this, binary(BinaryOp::Sub, first, operands[1], type), result);
    case Intrinsic::cross: return cross_product(*this, first, operands[1], result);
    case Intrinsic::transpose:
      return build(*this, result, [&](uint32_t column, TypeId vector) {
        return build(*this, vector, [&](uint32_t row, TypeId) {
          return constants.member(constants.member(first, row), column);
        });
      });
    case Intrinsic::outer_product:
      return build(*this, result, [&](uint32_t column, TypeId vector) {
        return binary(BinaryOp::Mul, first, constants.member(operands[1], column), vector);
      });
    default: return componentwise(*this, which, operands, result);
  }
}

}  // namespace gpuc
