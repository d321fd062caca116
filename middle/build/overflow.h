// Integer arithmetic wraps when a shader runs, but rustc refuses an overflow that it can see, as
// nobody writes one on purpose. The builder has folded the operands, so it sees the same ones.
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Warns if `left op right`, whose result has `type`, surely overflows.
void check_overflow(BinaryOp op, Operand left, Operand right, TypeId type, Span span, Context& cx);
/// Warns if the operation negates the least integer.
void check_overflow(UnaryOp op, Operand operand, TypeId type, Span span, Context& cx);

}  // namespace gpuc::mir
