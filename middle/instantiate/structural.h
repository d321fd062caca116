// The methods that `derive` writes, and that tuples have: each works member by member.
#pragma once

#include "frontend/check/checker.h"
#include "middle/thir/lower.h"

namespace gpuc::thir {

/// `instance` is the trait's method, for a particular type. The function has no body after an
/// error.
Template structural_method(sema::Checker& checker, sema::Lang method, TypeId instance, Span use);

}  // namespace gpuc::thir
