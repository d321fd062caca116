// Text to syntax tree. Whatever the text, the result is a tree that later stages can walk.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "frontend/base/diagnostic.h"
#include "frontend/base/limits.h"
#include "frontend/base/source.h"
#include "frontend/syntax/ast.h"
#include "frontend/syntax/configuration.h"

namespace gpuc {

/// Gives the text of a module's file, or nothing if there is none. It may throw `Failure`.
using ModuleReader = std::function<std::optional<std::string>(const std::string& path)>;

/// What the files of all the crates of a shader are read with and into, and what they have used of
/// the limits.
struct ParseContext {
  SourceMap& sources;
  ast::Program& program;
  Diagnostics& diagnostics;
  /// Without a reader, files come from disk.
  ModuleReader reader;
  size_t bytes = 0;
  size_t tokens_left = limits::kTokens;
  uint32_t files = 0;

  /// As a `ModuleReader` does.
  std::optional<std::string> read(const std::string& path) const;
};

/// Adds a crate's first file and the files of its modules, and gives its root, a `Module`.
ast::ItemId parse_crate(std::string path, std::string text, const Configuration& configuration,
                        ParseContext& context);

/// Whether a text such as `cfg(not(unix))` holds. The result is empty if it is not well formed.
std::optional<bool> evaluate_cfg(std::string_view text, const Configuration& configuration);

/// Adds one file to `program` and gives its root, a `Module`. A `mod name;` in it stays empty.
ast::ItemId parse_file(const SourceFile& file, ast::Program& program, Diagnostics& diagnostics);

/// Adds the items in a part of a file, as `parse_file` would if they were all of it. This lets the
/// standard library be read an item at a time, and there a trait or an `impl` may end before its
/// `{`.
ast::ItemId parse_part(const SourceFile& file, Span part, ast::Program& program,
                       Diagnostics& diagnostics);

}  // namespace gpuc
