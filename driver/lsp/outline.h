// The items of a syntax tree as an editor shows them: a name, a kind, a signature and a comment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/base/source.h"
#include "frontend/syntax/ast.h"

namespace gpuc::lsp {

enum class Kind : uint8_t {
  Module,
  Struct,
  Field,
  Enum,
  Variant,
  Alias,
  Trait,
  Impl,
  Function,
  Method,
  Constant,
  Variable,
  Keyword,
};

struct Declaration {
  /// For an `impl`, its type as written.
  std::string name;
  Kind kind;
  /// On one line, and without a function's body.
  std::string signature;
  /// Markdown.
  std::string doc;
  Span span;
  Span name_span;
  bool is_public = false;
  ast::ItemId item;
  /// Its fields, variants or items, also those in a function's body. They may be in another file.
  std::vector<Declaration> children;
};

/// The items of a module.
std::vector<Declaration> outline(ast::ItemId module, const ast::Program& program,
                                 const SourceMap& sources);
/// Any item but a `use`, an `extern crate` or an error, which give nothing.
std::optional<Declaration> describe(ast::ItemId id, const ast::Program& program,
                                    const SourceMap& sources);

}  // namespace gpuc::lsp
