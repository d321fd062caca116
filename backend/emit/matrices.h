// The operations on cooperative matrices.
#pragma once

#include "backend/emit/intrinsics.h"

namespace gpuc::backend {

Value emit_matrix(Body& body, const IntrinsicCall& call);
/// How many elements a lane holds. Mesa takes this as an instruction, and not as a constant.
Value share_length(Body& body, TypeId share, TypeId type);

}  // namespace gpuc::backend
