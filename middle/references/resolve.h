// Takes references out of MIR. SPIR-V has no pointer that can be stored or chosen, and lets a call
// pass only one to a whole variable. But a reference's shape is known, so its indices are all that
// is left to keep:
//
//     fn larger(a: &u32, b: &u32) -> &u32        fn larger(i: usize, j: usize) -> usize
//     *larger(&data[x], &data[y])                data[larger(x, y)]
//
// Each instance becomes a copy of its function. Inlining would serve too, but can grow a shader
// exponentially.
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Drops the functions that no entry point reaches, too. After an error the module is as it was.
void resolve_references(Module& module, Context& cx);

}  // namespace gpuc::mir
