// Keeps the casts of a narrow vector's components to what a device's storage features allow.
#pragma once

#include "middle/mir/mir.h"

namespace gpuc::mir {

/// The number, or the vector of numbers, of the same kind that has 32 bits.
TypeId at_32_bits(TypeId narrow, Types& types);

/// It takes SSA form and keeps it.
void widen_vectors(Function& function, Context& cx);

}  // namespace gpuc::mir
