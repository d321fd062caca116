// The operations whose last digits a device may choose, which `Folder` leaves to the device. A
// constant has none, so it gets the result in double precision, rounded to its type.
#pragma once

#include <span>

#include "frontend/values/fold.h"

namespace gpuc {

/// Nothing if the intrinsic is of another kind.
ConstId approximate(const Folder& fold, Intrinsic which, std::span<const ConstId> operands,
                    TypeId result);

}  // namespace gpuc
