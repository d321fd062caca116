#include "frontend/values/integer_products.h"

#include <algorithm>
#include <array>
#include <vector>

namespace gpuc {
namespace {

using scalar::Wide;

/// The components of a vector, or the four bytes of a word.
std::vector<Wide> factors_in(const Folder& fold, ConstId value, bool has_sign) {
  const Constant whole = fold.constants[value];
  const bool is_packed = Types::is_scalar(whole.type);
  const TypeId type =
      Types::integer(is_packed ? 8 : Types::bits(fold.types.scalar_of(whole.type)), has_sign);
  std::vector<Wide> factors(is_packed ? 4 : fold.types.member_count(whole.type));
  for (uint32_t i = 0; i < factors.size(); ++i) {
    const uint64_t bits =
        is_packed ? whole.bits >> 8 * i : fold.constants[fold.constants.member(value, i)].bits;
    factors[i] = scalar::value_of(type, Types::truncate(type, bits));
  }
  return factors;
}

ConstId half_of_product(const Folder& fold, ConstId left, ConstId right, bool is_high) {
  const Constant a = fold.constants[left];
  if (Types::is_scalar(a.type)) {
    // The product of two `u64`s may wrap, which leaves its bits right.
    Wide product = 0;
    __builtin_mul_overflow(scalar::value_of(a.type, a.bits),
                           scalar::value_of(a.type, fold.constants[right].bits), &product);
    return fold.constants.scalar(a.type, product >> (is_high ? Types::bits(a.type) : 0));
  }
  std::vector<ConstId> parts(fold.types.member_count(a.type));
  for (uint32_t i = 0; i < parts.size(); ++i) {
    parts[i] = half_of_product(fold, fold.constants.member(left, i),
                               fold.constants.member(right, i), is_high);
  }
  return fold.constants.aggregate(a.type, parts);
}

}  // namespace

ConstId extended_product(const Folder& fold, ConstId left, ConstId right, TypeId result) {
  return fold.constants.aggregate(result, std::array{half_of_product(fold, left, right, false),
                                                     half_of_product(fold, left, right, true)});
}

ConstId integer_dot(const Folder& fold, Intrinsic which, std::span<const ConstId> operands,
                    TypeId result) {
  const std::vector<Wide> left = factors_in(fold, operands[0], Types::is_signed(result));
  const std::vector<Wide> right = factors_in(
      fold, operands[1], which == Intrinsic::s_dot || which == Intrinsic::s_dot_saturating);
  Wide sum = 0;
  for (size_t i = 0; i < left.size(); ++i) sum += left[i] * right[i];
  if (operands.size() > 2) {
    sum = std::clamp(sum + fold.constants.integer(operands[2]), scalar::min_of(result),
                     scalar::max_of(result));
  }
  return fold.constants.scalar(result, sum);
}

}  // namespace gpuc
