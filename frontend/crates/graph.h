// Decides which crates a shader is built from, and with which features, as Cargo's resolver 2 does.
// A feature may bring in a crate, whose features bring in more, so both are found in one search:
//
//     shader [quality] --> noise [second-round] <-- lights [default]
//
// A crate is compiled once, with every feature that any other asks of it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/base/variant_options.h"
#include "frontend/syntax/parse.h"

namespace gpuc::crates {

/// A crate that is yet to be parsed.
struct PlannedCrate {
  /// It lacks only its root.
  ast::Crate crate;
  std::string path;
  std::string text;
  std::set<std::string> features;
};

/// The names that `--features` gives.
std::set<std::string> features_in(const VariantOptions& options);

/// `path` and `text` are those of a manifest; a source file's text is not needed. Each crate of the
/// result comes after those that it depends on, so the root is last. It is empty after an error.
std::vector<PlannedCrate> plan_crates(const std::string& path, std::string text,
                                      const VariantOptions& options, const Configuration& target,
                                      ParseContext& parsing);

}  // namespace gpuc::crates
