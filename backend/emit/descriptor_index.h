// An index into an array of descriptors that is no constant. One that may differ between
// invocations must be marked so, which costs a device feature and, on some devices, a loop.
#pragma once

#include "backend/emit/emitter.h"

namespace gpuc::backend {

/// Whether the value is plainly made of constants, push constants and uniform blocks alone, and so
/// is the same throughout a draw or dispatch. It is false of a parameter and of a loop's counter.
bool is_chosen_by_host(const mir::Module& module, const mir::Function& function,
                       mir::Operand value);

void add_indexing_needs(Emitter& emitter, GlobalId array, bool may_vary);

}  // namespace gpuc::backend
