// A type such as `Sorted<T>` may ask for bounds on its arguments. In a body they are proved where a
// value is made. This proves them for the types in signatures, fields and the heads of `impl`s.
#pragma once

#include "frontend/check/checker.h"

namespace gpuc::sema {

/// Reports the first bound inside a type, written in the item `owner`, that does not hold there.
void check_written_bounds(Checker& checker, DefId owner, TypeId type, Span span);

}  // namespace gpuc::sema
