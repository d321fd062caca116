// `-D NAME=VALUE` makes variants of a shader as a C preprocessor would, but by items and not by
// text: the root module's `const NAME` gets another value, or its `type NAME` another type.
#pragma once

#include "frontend/base/variant_options.h"
#include "frontend/syntax/parse.h"

namespace gpuc::crates {

/// Each value is parsed from a small file of its own, so that an error in it can be shown.
void apply_defines(const VariantOptions& options, ast::ItemId root, ParseContext& parsing);

}  // namespace gpuc::crates
