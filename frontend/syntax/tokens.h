// A file as tokens, each bracket knowing its partner. With all of them at hand, skipping an item
// that is broken or turned off takes a few steps and cannot lose count of the braces.
#pragma once

#include <string_view>
#include <vector>

#include "frontend/base/source.h"
#include "frontend/syntax/grammar.h"

namespace gpuc::syntax {

class FileErrors;

/// grammar.y lists the kinds.
using TokenKind = gpuc_yytoken_kind_t;

struct Token {
  TokenKind kind;
  Span span;
  /// A name's symbol, the index of a bracket's partner, or a compound assignment's operator.
  uint32_t payload = 0;

  bool opens() const {
    return kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET || kind == TOKEN_OPEN_BRACE;
  }
  bool closes() const {
    return kind == TOKEN_CLOSE_PAREN || kind == TOKEN_CLOSE_BRACKET || kind == TOKEN_CLOSE_BRACE;
  }
  ast::Name name() const { return {Symbol(payload), span}; }
};

struct Tokens {
  const SourceFile& file;
  /// The last is `END`.
  std::vector<Token> list;
  /// The `///` and `//!` comments, in order.
  std::vector<Span> outer_docs;
  std::vector<Span> inner_docs;

  /// Any index outside the list gives `END`, so that looking ahead or back needs no care.
  const Token& operator[](uint32_t i) const { return list[std::min<size_t>(i, list.size() - 1)]; }
  bool is(uint32_t i, TokenKind kind) const { return (*this)[i].kind == kind; }
  bool is_any(uint32_t i, std::initializer_list<TokenKind> kinds) const;
  std::string_view text(Span span) const;
  std::string_view text(uint32_t i) const { return text((*this)[i].span); }

  /// The next token, or for an opening bracket, the one after its partner.
  uint32_t after(uint32_t i) const { return ((*this)[i].opens() ? list[i].payload : i) + 1; }
  /// It is a closing bracket or `END`.
  bool ends_group(uint32_t i) const { return (*this)[i].closes() || is(i, TOKEN_END); }
  /// The first token that starts at or after an offset.
  uint32_t index_at(uint32_t offset) const;
  bool starts_line(uint32_t i) const;
  /// The doc comments before a token and the attributes on it.
  Span doc_before(uint32_t i) const;
};

/// The brackets are not yet matched.
Tokens lex(const SourceFile& file, Span part, size_t most_tokens, Symbols& symbols,
           FileErrors& errors);

/// Gives every bracket a partner. One that has none is reported. A `{` is then closed where
/// the indentation suggests, and for any other, `REPORTED` replaces its statement or item.
void match_brackets(Tokens& tokens, FileErrors& errors);

}  // namespace gpuc::syntax
