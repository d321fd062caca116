// The instructions that only numbers of 8 and 16 bits have.
#pragma once

#include "backend/emit/intrinsics.h"

namespace gpuc::backend {

/// The value to store in such memory. A device that cannot compute with narrow numbers has no
/// constants of them either, so for a buffer or an output one is made from a constant of 32 bits.
Value storable(Body& body, spv::StorageClass storage, Value value);

/// A dot product of two vectors of integers, or of two words of four bytes.
Value emit_integer_dot(Body& body, const IntrinsicCall& call);

}  // namespace gpuc::backend
