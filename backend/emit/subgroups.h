// Subgroup operations, and what each asks of a device.
#pragma once

#include "backend/emit/intrinsics.h"

namespace gpuc::backend {

Value emit_subgroup(Body& body, const IntrinsicCall& call);

}  // namespace gpuc::backend
