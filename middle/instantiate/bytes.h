// A shader has no bytes, only typed values. So a function that reads a value's bytes as another
// type is written out for each instance, scalar by scalar, by the layout that rustc gives both:
//
//     transmute::<[u32; 2], (f32, i32)>(a)   -->   (f32::from_bits(a[0]), a[1] as i32)
#pragma once

#include "frontend/check/checker.h"
#include "middle/thir/lower.h"

namespace gpuc::thir {

/// Gives a body to an instance of `size_of`, `transmute` or one of their kin, whose parameters are
/// bound to variables. It has none after an error.
void write_byte_function(sema::Checker& checker, Intrinsic which, std::span<const TypeId> arguments,
                         Template& code);

}  // namespace gpuc::thir
