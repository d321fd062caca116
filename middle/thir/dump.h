// THIR as Rust-like text, for `--emit thir` and the page of `gpuc explain`.
#pragma once

#include "frontend/base/listing.h"
#include "frontend/values/context.h"
#include "middle/thir/thir.h"

namespace gpuc::thir {

/// The user's functions. Each loop is followed by one line that shows its `LoopMerge`.
Listing dump(const Module& module, const Context& cx);

}  // namespace gpuc::thir
