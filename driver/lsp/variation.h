// Whether the values that the user wrote vary across lanes.
#pragma once

#include <map>

#include "driver/compile/stages.h"

namespace gpuc::lsp {

/// By the span of an expression, or of a variable's declaration, over every call. `Workgroup` is
/// for what never varies. It lacks what nothing is known of: code that no entry point reaches, and
/// all of a shader that has an error.
using Variations = std::map<Span, SameAcross>;

Variations find_variations(const Compilation& shader);

}  // namespace gpuc::lsp
