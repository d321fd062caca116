// The parser's place in the tokens. It hands them over one by one, and moves past what the parser
// is not to see.
#pragma once

#include <span>

#include "frontend/syntax/configuration.h"
#include "frontend/syntax/syntax_errors.h"
#include "frontend/syntax/tokens.h"

namespace gpuc::syntax {

class Reader {
 public:
  Reader(const Tokens& tokens, const Configuration& configuration, ast::Program& program,
         FileErrors& errors)
      : tokens_(tokens), configuration_(configuration), program_(program), errors_(errors) {}

  TokenKind next(Value& value, Extent& extent) {
    const Token& token = tokens_[current_ = cursor_++];
    extent = {token.span};
    value.name = token.name();
    if (token.kind == TOKEN_COMPOUND_ASSIGN) value.op = static_cast<ast::BinaryOp>(token.payload);
    if (token.kind == TOKEN_PUB) value.visibility = visibility();
    if (token.kind == TOKEN_NAME && may_start_macro()) [[unlikely]] {
      return macro(value, extent);
    }
    return token.kind == TOKEN_HASH ? attributes(value, extent) : token.kind;
  }
  uint32_t next_offset() const { return tokens_[cursor_].span.begin; }

  /// Reports the token that was handed over last.
  void unexpected(std::span<const Expected> expected);
  /// Reports a feature that the grammar has come upon at that token.
  void refuse(Span span, Feature feature);
  void too_deep(Span span) { errors_.too_deep(span); }

  /// One of the functions of skip.h.
  using FindEnd = uint32_t (*)(const Tokens&, uint32_t);
  /// Both move past the thing that starts at an extent, and stretch the extent over it.
  void group(Extent& opener);
  void broken(Extent& start, FindEnd find_end);
  /// Moves past the thing that follows a false `cfg`.
  void disabled(Span attributes, FindEnd find_end);

 private:
  TokenKind attributes(Value& value, Extent& extent);
  /// A name is never the last token.
  bool may_start_macro() const {
    const TokenKind next = tokens_.list[cursor_].kind;
    return next == TOKEN_NOT || (next == TOKEN_PATH && tokens_.is(last_of_path() + 1, TOKEN_NOT));
  }
  /// The last name of the path that starts at the current token. No macro's has more than three.
  uint32_t last_of_path() const {
    uint32_t name = current_;
    while (name < current_ + 4 && tokens_.is(name + 1, TOKEN_PATH) &&
           tokens_.is(name + 2, TOKEN_NAME)) {
      name += 2;
    }
    return name;
  }
  /// It gives the name as it is, unless that starts a built-in macro (macros.cpp).
  TokenKind macro(Value& value, Extent& extent);
  ast::Visibility visibility();
  uint32_t end_of_group(uint32_t i) const;

  const Tokens& tokens_;
  const Configuration& configuration_;
  ast::Program& program_;
  FileErrors& errors_;
  /// The token that was handed over last, and the one that is next.
  uint32_t current_ = 0;
  uint32_t cursor_ = 0;

  /// Where the parser last stopped, and where it went on.
  uint32_t fault_ = 0;
  uint32_t resumed_ = UINT32_MAX;
  bool lacked_semicolon_ = false;
  /// It stopped at Rust that is well formed, whose end is therefore known.
  bool met_unsupported_ = false;
  uint32_t recoveries_ = 0;
};

}  // namespace gpuc::syntax
