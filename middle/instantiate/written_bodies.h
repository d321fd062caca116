// Some functions of the library have a body that follows from their name or their types, and that
// .gpu cannot say for all of them at once: the swizzles, and those that work on a type's bytes.
#pragma once

#include "frontend/check/checker.h"
#include "middle/thir/lower.h"

namespace gpuc::thir {

constexpr bool has_written_body(Intrinsic which) {
  return Intrinsic::swizzle <= which && which <= Intrinsic::store_words;
}

/// Makes an ordinary function of such an intrinsic's instance. It has no body after an error.
Template write_body(sema::Checker& checker, const Function& declared, TypeId instance);

}  // namespace gpuc::thir
