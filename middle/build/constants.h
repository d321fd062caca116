// A MIR constant holds no reference to anything, so each one in a shader's constant becomes a
// borrow. Slices of one element type are laid end to end, and then differ only in their bounds, so
// that one can be chosen at run time:
//
//     [&[1, 2], &[3]]        [&T[0..2], &T[2..3]]  with  T = [1, 2, 3]
#pragma once

#include "middle/build/writer.h"

namespace gpuc::mir {

/// Nor is a MIR constant open, so each such part becomes an instruction too.
Operand write_constant(ConstId value, TypeId type, Span span, Writer& out, Context& cx);

}  // namespace gpuc::mir
