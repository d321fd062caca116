// Reads `Image!(2D, type = f32, sampled)`, with the arguments and defaults of spirv-std's macro.
#pragma once

#include "frontend/syntax/ast.h"
#include "frontend/values/context.h"

namespace gpuc::sema {

/// `Error` if something was reported.
TypeId read_image_type(ast::ImageType written, Span span, const ast::Program& program, Context& cx);

}  // namespace gpuc::sema
