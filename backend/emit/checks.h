// How a module tells the simulator of its checks. Each is a call of an empty function, which no
// optimiser inlines or drops and no driver minds, and whose name says what failed:
//
//     %_ = OpFunctionCall %void %"check index_out_of_range: index {0:u} is ..." %passes %index
//     %length
//
// Only `gpuc run` and its kin ask for these.
#pragma once

#include "backend/emit/intrinsics.h"

namespace gpuc::backend {

Value emit_check(Body& body, const IntrinsicCall& call);

}  // namespace gpuc::backend
