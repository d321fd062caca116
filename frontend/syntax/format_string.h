// The message of a `panic!`, read as `format_args!` reads it: `{}` takes the next argument, `{0}` a
// numbered one, and `{name}` a named one or else a variable.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/syntax/ast.h"
#include "frontend/syntax/syntax_errors.h"

namespace gpuc::syntax {

/// Gathers the parts of an `ast::Panic`.
class FormatString {
 public:
  FormatString(const Tokens& tokens, ast::Program& program, FileErrors& errors)
      : tokens_(tokens), program_(program), errors_(errors) {}

  void add_text(std::string_view text);
  void add_value(ast::ExprId value);
  /// `written` is a string and its arguments. It gives false after an error.
  bool add_formatted(std::span<const ast::ExprId> written);
  ast::Panic finish();

 private:
  struct Argument {
    ast::ExprId value;
    /// The `name` of `name = value`, if any.
    Symbol name;
    bool is_used = false;
  };

  /// `inside` is what stands between a pair of braces in `string`.
  bool add_placeholder(std::string_view inside, Span string);
  /// The position among `given_` of what a placeholder names.
  size_t find_argument(std::string_view name, Span string);

  const Tokens& tokens_;
  ast::Program& program_;
  FileErrors& errors_;
  std::string format_;
  std::vector<ast::ExprId> values_;
  std::vector<Argument> given_;
  size_t next_given_ = 0;
};

}  // namespace gpuc::syntax
