// Brackets are matched before parsing. A missing one is then reported where it was opened, not
// where the grammar at last gives up, and the parser only ever sees balanced ones.
#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"
#include "frontend/syntax/syntax_errors.h"
#include "frontend/syntax/tokens.h"

namespace gpuc::syntax {
namespace {

TokenKind closer_of(TokenKind opener) {
  if (opener == TOKEN_OPEN_PAREN) return TOKEN_CLOSE_PAREN;
  return opener == TOKEN_OPEN_BRACKET ? TOKEN_CLOSE_BRACKET : TOKEN_CLOSE_BRACE;
}

Diagnostic& report_unclosed(const Tokens& tokens, const Token& opener, FileErrors& errors) {
  return errors.syntax(opener.span,
                       fmt::format("this `{}` is never closed", tokens.text(opener.span)));
}

class Matcher {
 public:
  Matcher(Tokens& tokens, FileErrors& errors) : tokens_(tokens), errors_(errors) {}

  /// Gives the number of `{` that are left without a partner.
  size_t run() {
    for (uint32_t i = 0; i < tokens_.list.size(); ++i) {
      if (tokens_.list[i].opens()) {
        open(i);
      } else if (tokens_.list[i].closes()) {
        close(i);
      }
    }
    size_t braces = 0;
    while (!open_.empty()) {
      if (innermost().kind != TOKEN_OPEN_BRACE) {
        abandon_innermost();
      } else {
        open_.pop_back();
        ++braces;
      }
    }
    return braces;
  }

 private:
  Token& innermost() { return tokens_.list[open_.back()]; }

  void open(uint32_t i) {
    if (open_.size() < limits::kNesting) return open_.push_back(i);
    errors_.too_deep(tokens_.list[i].span);
    tokens_.list[i].kind = TOKEN_REPORTED;
    tokens_.list.erase(tokens_.list.begin() + i + 1, tokens_.list.end() - 1);
  }

  void close(uint32_t i) {
    Token& closer = tokens_.list[i];
    if (!has_opener(closer)) return stray(closer);
    while (closer_of(innermost().kind) != closer.kind) abandon_innermost();
    closer.payload = open_.back();
    innermost().payload = i;
    open_.pop_back();
  }

  /// Braces are the most trusted: no other bracket closes across one.
  bool has_opener(const Token& closer) const {
    for (size_t depth = open_.size(); depth-- > 0;) {
      const TokenKind opener = tokens_.list[open_[depth]].kind;
      if (closer_of(opener) == closer.kind) return true;
      if (opener == TOKEN_OPEN_BRACE) break;
    }
    return false;
  }

  void abandon_innermost() {
    report_unclosed(tokens_, innermost(), errors_);
    innermost().kind = TOKEN_REPORTED;
    open_.pop_back();
  }

  void stray(Token& closer) {
    const std::string_view text = tokens_.text(closer.span);
    if (!open_.empty() && innermost().kind != TOKEN_OPEN_BRACE &&
        closer.kind != TOKEN_CLOSE_BRACE) {
      errors_.syntax(closer.span, fmt::format("this `{}` closes the wrong kind of bracket", text))
          .label(innermost().span, "this is still open");
      innermost().kind = TOKEN_REPORTED;
      open_.pop_back();
    } else {
      errors_.syntax(closer.span, fmt::format("this `{}` closes nothing", text));
      // Some block has ended early, and its other statements would be taken for broken items.
      if (closer.kind == TOKEN_CLOSE_BRACE) errors_.silence();
    }
    closer.kind = TOKEN_REPORTED;
  }

  Tokens& tokens_;
  FileErrors& errors_;
  std::vector<uint32_t> open_;
};

/// Closes a block before the first line that is indented as if it had ended, or else at the end.
class BraceMender {
 public:
  BraceMender(const Tokens& tokens, size_t missing, FileErrors& errors)
      : tokens_(tokens), missing_(missing), errors_(errors) {}

  std::vector<Token> run() && {
    for (uint32_t i = 0; i < tokens_.list.size(); ++i) {
      const Token& token = tokens_[i];
      if (token.kind == TOKEN_END) {
        while (!open_.empty()) close_before(token);
      } else if (tokens_.starts_line(i)) {
        start_line(token);
      }
      if (token.opens()) open_.push_back({token, indent_});
      if (token.closes() && !open_.empty()) open_.pop_back();
      mended_.push_back(token);
    }
    return std::move(mended_);
  }

 private:
  struct Open {
    Token token;
    uint32_t indent;
    /// Without a line that is indented further, the layout says nothing about where it ends.
    bool has_indented_line = false;
  };

  void start_line(const Token& first) {
    indent_ = first.span.begin - tokens_.file.line(tokens_.file.line_of(first.span.begin)).begin;
    while (missing_ != 0 && !open_.empty() && has_ended(open_.back(), first)) close_before(first);
    if (!open_.empty() && indent_ > open_.back().indent) open_.back().has_indented_line = true;
  }

  bool has_ended(const Open& block, const Token& first) const {
    if (block.token.kind != TOKEN_OPEN_BRACE || !block.has_indented_line) return false;
    return indent_ < block.indent || (indent_ == block.indent && !first.closes());
  }

  void close_before(const Token& next) {
    Diagnostic& error = report_unclosed(tokens_, open_.back().token, errors_);
    if (next.kind != TOKEN_END) error.label(next.span, "by its indentation, it ends before this");
    const uint32_t end = mended_.back().span.end;
    mended_.push_back({TOKEN_CLOSE_BRACE, {end, end}});
    open_.pop_back();
    --missing_;
  }

  const Tokens& tokens_;
  size_t missing_;
  FileErrors& errors_;
  uint32_t indent_ = 0;
  std::vector<Open> open_;
  std::vector<Token> mended_;
};

}  // namespace

void match_brackets(Tokens& tokens, FileErrors& errors) {
  const size_t missing = Matcher(tokens, errors).run();
  if (missing == 0) return;
  tokens.list = BraceMender(tokens, missing, errors).run();
  Matcher(tokens, errors).run();
}

}  // namespace gpuc::syntax
