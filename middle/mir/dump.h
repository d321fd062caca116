#pragma once

#include "frontend/base/listing.h"
#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// The user's functions for a student to read, with each block's part in its construct beside it.
Listing dump(const Module& module, const Context& cx);

}  // namespace gpuc::mir
