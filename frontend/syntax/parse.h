// Text to syntax tree. Whatever the text, the result is a tree that later stages can walk.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "frontend/base/diagnostic.h"
#include "frontend/base/source.h"
#include "frontend/base/target.h"
#include "frontend/syntax/ast.h"

namespace gpuc {

/// Gives the text of a module's file, or nothing if there is none. It may throw `Failure`.
using ModuleReader = std::function<std::optional<std::string>(const std::string& path)>;

/// Adds a shader and the files of its modules to `program` and `sources`, and gives its root, a
/// `Module`. Without a reader, the files come from disk. `target` is what `cfg` sees.
ast::ItemId parse_shader(std::string path, std::string text, SourceMap& sources,
                         ast::Program& program, Diagnostics& diagnostics,
                         const ModuleReader& read_module = {}, TargetEnv target = kDefaultTarget);

/// Adds one file to `program` and gives its root, a `Module`. A `mod name;` in it stays empty.
ast::ItemId parse_file(const SourceFile& file, ast::Program& program, Diagnostics& diagnostics);

/// Adds the items in a part of a file, as `parse_file` would if they were all of it. This lets the
/// standard library be read an item at a time, and there a trait or an `impl` may end before its
/// `{`.
ast::ItemId parse_part(const SourceFile& file, Span part, ast::Program& program,
                       Diagnostics& diagnostics);

}  // namespace gpuc
