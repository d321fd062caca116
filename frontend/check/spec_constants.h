// A `const` with `#[spirv(spec_constant(id = 0))]` has an open value, whose default is the one that
// is written. A type can depend on it, so the checker reads this attribute itself.
#pragma once

#include "frontend/check/checker.h"

namespace gpuc::sema {

/// The value of a constant whose expression gives `written`. It is none after an error.
ConstId apply_spec_constant(Checker& checker, DefId constant, ConstId written);

}  // namespace gpuc::sema
