#include "middle/analysis/interval.h"

#include <bit>
#include <optional>

namespace gpuc::mir {
namespace {

std::optional<Interval> product(Interval left, Interval right) {
  std::optional<Interval> all;
  for (const Wide a : {left.low, left.high}) {
    for (const Wide b : {right.low, right.high}) {
      Wide corner = 0;
      if (__builtin_mul_overflow(a, b, &corner)) return std::nullopt;
      all = all ? all->hull(Interval::just(corner)) : Interval::just(corner);
    }
  }
  return all;
}

/// The least number of all ones that is not below `value`.
Wide ones_over(Wide value) { return (Wide{1} << std::bit_width(static_cast<uint64_t>(value))) - 1; }

/// The results if nothing wrapped, or nothing if too little is known.
std::optional<Interval> exact(BinaryOp op, TypeId type, Interval left, Interval right) {
  const Wide widest_shift = Types::bits(type) - 1;
  if (is_shift(op) && !right.is_within({0, widest_shift})) right = {0, widest_shift};
  if (is_division(op)) {
    if (right.low < 0) return std::nullopt;
    right = {std::max<Wide>(right.low, 1), std::max<Wide>(right.high, 1)};
  }
  switch (op) {
    case BinaryOp::Add: return Interval{left.low + right.low, left.high + right.high};
    case BinaryOp::Sub: return Interval{left.low - right.high, left.high - right.low};
    case BinaryOp::Mul: return product(left, right);
    case BinaryOp::Shl: return product(left, {Wide{1} << right.low, Wide{1} << right.high});
    case BinaryOp::Shr:
      return Interval{std::min(left.low >> right.low, left.low >> right.high),
                      std::max(left.high >> right.low, left.high >> right.high)};
    case BinaryOp::Div:
      return Interval{std::min(left.low / right.low, left.low / right.high),
                      std::max(left.high / right.low, left.high / right.high)};
    case BinaryOp::Rem: return left.hull(Interval::just(0)).meet({1 - right.high, right.high - 1});
    case BinaryOp::BitAnd:
      if (left.low < 0) std::swap(left, right);
      if (left.low < 0) return std::nullopt;
      return Interval{0, right.low < 0 ? left.high : std::min(left.high, right.high)};
    case BinaryOp::BitOr:
    case BinaryOp::BitXor:
      if (left.low < 0 || right.low < 0) return std::nullopt;
      return Interval{op == BinaryOp::BitOr ? std::max(left.low, right.low) : 0,
                      std::min(ones_over(std::max(left.high, right.high)), left.high + right.high)};
    default: return std::nullopt;
  }
}

}  // namespace

Interval Interval::of(TypeId type) {
  if (type == ty::kBool) return {0, 1};
  return {scalar::min_of(type), scalar::max_of(type)};
}

Interval apply(BinaryOp op, TypeId type, Interval left, Interval right) {
  const Interval all = Interval::of(type);
  if (left.low > left.high || right.low > right.high) return all;
  const std::optional<Interval> result = exact(op, type, left, right);
  return result && result->is_within(all) ? *result : all;
}

}  // namespace gpuc::mir
