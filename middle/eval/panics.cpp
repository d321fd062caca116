#include "middle/eval/panics.h"

#include "frontend/values/fold.h"

namespace gpuc {
namespace {

bool power_fits(TypeId type, scalar::Wide base, Cell exponent) {
  if (base >= -1 && base <= 1) return true;
  scalar::Wide power = 1;
  for (Cell i = 0; i < exponent; ++i) {
    if (__builtin_mul_overflow(power, base, &power)) return false;
    if (power < scalar::min_of(type) || power > scalar::max_of(type)) return false;
  }
  return true;
}

std::optional<Panic> integer_panic(std::string_view method, TypeId type,
                                   std::span<const Cell> arguments) {
  const auto overflow = [](std::string_view help = {}) {
    return Panic{Code::constant_overflow, "overflows", help};
  };
  const auto argument = [&](size_t i) { return scalar::value_of(type, arguments[i]); };
  const scalar::Wide self = argument(0);
  const scalar::Wide most = scalar::max_of(type);
  if (method == "pow" && !power_fits(type, self, arguments[1])) {
    return overflow("if it is meant to wrap, use `wrapping_pow`");
  }
  if (method == "abs" && -self > most) return overflow("use `wrapping_abs` or `unsigned_abs`");
  if (method == "next_power_of_two" && self > most / 2 + 1) return overflow();
  if (method == "next_multiple_of" && argument(1) != 0 && self > most - most % argument(1)) {
    return overflow();
  }
  if (method.starts_with("ilog") && self <= 0) {
    return Panic{Code::would_panic, "needs a positive number"};
  }
  if (method == "ilog" && argument(1) < 2) {
    return Panic{Code::would_panic, "needs a base of at least 2"};
  }
  if (method == "isqrt" && self < 0) {
    return Panic{Code::would_panic, "needs a number that is not negative"};
  }
  return {};
}

}  // namespace

std::optional<Panic> panic_of(std::string_view method, TypeId type,
                              std::span<const Cell> arguments) {
  if (method == "clamp" && scalar::binary(BinaryOp::Le, type, arguments[1], arguments[2]) == 0) {
    return Panic{Code::would_panic, "needs `min <= max`"};
  }
  return Types::is_integer(type) ? integer_panic(method, type, arguments) : std::nullopt;
}

}  // namespace gpuc
