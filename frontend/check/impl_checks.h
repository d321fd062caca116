// The rules for traits and `impl`s: an `impl` gives what its trait asks for, and no two overlap.
#pragma once

#include "frontend/check/checker.h"

namespace gpuc::sema {

void check_trait(Checker& checker, DefId trait);
void check_impl(Checker& checker, DefId impl);

}  // namespace gpuc::sema
