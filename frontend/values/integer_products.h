// The products of integers whose results are wider than their operands, worked out for constants.
#pragma once

#include "frontend/values/fold.h"

namespace gpuc {

/// The pair of the low and the high half of a product, of two integers or of each component.
ConstId extended_product(const Folder& fold, ConstId left, ConstId right, TypeId result);
/// One of the intrinsics from `u_dot` to `su_dot_saturating`.
ConstId integer_dot(const Folder& fold, Intrinsic which, std::span<const ConstId> operands,
                    TypeId result);

}  // namespace gpuc
