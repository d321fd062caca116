// From the input that the user gave to the syntax trees of all its crates.
#pragma once

#include "frontend/base/variant_options.h"
#include "frontend/syntax/parse.h"

namespace gpuc::crates {

/// `path` and `text` are those of a source file or a manifest. This fills in `Program::crates`, and
/// gives the root crate's module, which is empty if a manifest or an option is bad.
ast::ItemId load(const std::string& path, std::string text, const VariantOptions& options,
                 TargetEnv target, ParseContext& parsing);

}  // namespace gpuc::crates
