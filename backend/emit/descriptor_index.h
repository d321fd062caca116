// An index into an array of descriptors that is no constant. One that may differ between
// invocations must be marked so, which costs a device feature and, on some devices, a loop.
#pragma once

#include "backend/emit/emitter.h"

namespace gpuc::backend {

void add_indexing_needs(Emitter& emitter, GlobalId array, bool may_vary);

}  // namespace gpuc::backend
