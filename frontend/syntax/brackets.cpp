// Brackets are matched before parsing. A missing one is then reported where it was opened, not
// where the grammar at last gives up, and the parser only ever sees balanced ones.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "frontend/base/limits.h"
#include "frontend/syntax/skip.h"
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
    size_t braces = 0;
    for (uint32_t i = 0; i < tokens_.list.size();) {
      const Token& token = tokens_.list[i];
      if (token.opens()) {
        open(i++);
      } else if (token.closes()) {
        i = close(i);
      } else if (token.kind != TOKEN_END || open_.empty()) {
        ++i;
      } else if (is_in_braces()) {
        open_.pop_back();
        ++braces;
      } else {
        braces = 0;
        i = abandon(outermost());
      }
    }
    return braces;
  }

 private:
  /// Or at the top of the file.
  bool is_in_braces() const { return open_.empty() || tokens_.is(open_.back(), TOKEN_OPEN_BRACE); }

  /// The `(` and `[` that are open inside the nearest braces.
  std::span<const uint32_t> open_here() const {
    size_t first = open_.size();
    while (first != 0 && !tokens_.is(open_[first - 1], TOKEN_OPEN_BRACE)) --first;
    return std::span(open_).subspan(first);
  }
  uint32_t outermost() const { return open_here().front(); }

  void open(uint32_t i) {
    if (open_.size() < limits::kNesting) return open_.push_back(i);
    errors_.too_deep(tokens_.list[i].span);
    tokens_.list[i].kind = TOKEN_REPORTED;
    tokens_.list.erase(tokens_.list.begin() + i + 1, tokens_.list.end() - 1);
  }

  /// Gives the token to go on from. Braces are the most trusted: no other bracket closes across
  /// one.
  uint32_t close(uint32_t i) {
    Token& closer = tokens_.list[i];
    const auto is_partner = [&](uint32_t at) { return closer_of(tokens_[at].kind) == closer.kind; };
    if (!open_.empty() && is_partner(open_.back())) {
      closer.payload = open_.back();
      tokens_.list[open_.back()].payload = i;
      open_.pop_back();
      return i + 1;
    }
    const std::string_view text = tokens_.text(i);
    if (is_in_braces()) {
      errors_.syntax(closer.span, fmt::format("this `{}` closes nothing", text));
      if (closer.kind != TOKEN_CLOSE_BRACE) return cut(i, i);
      // Some block has ended early, and its other statements would be taken for broken items.
      errors_.silence();
      closer.kind = TOKEN_REPORTED;
      return i + 1;
    }
    if (closer.kind == TOKEN_CLOSE_BRACE) return abandon(outermost());
    if (std::ranges::any_of(open_here(), is_partner)) return abandon(open_.back());
    errors_.syntax(closer.span, fmt::format("this `{}` closes the wrong kind of bracket", text))
        .label(tokens_[open_.back()].span, "this is still open");
    return cut(outermost(), i);
  }

  uint32_t abandon(uint32_t opener) {
    report_unclosed(tokens_, tokens_[opener], errors_);
    return cut(outermost(), opener);
  }

  /// No `(` or `[` near a fault can be trusted, so the whole statement or item around these tokens
  /// gives way to its keyword, its name and `REPORTED`. Gives where it started.
  uint32_t cut(uint32_t first, uint32_t last) {
    const uint32_t start = start_of_damage(first);
    const uint32_t end = errors_.is_silenced() ? tokens_.list.size() - 1 : end_of_damage(last);
    open_.resize(open_.size() - open_here().size());
    std::vector<Token> rest = declared_name(start, end);
    const Span span = tokens_[end - 1].span;
    rest.insert(rest.end(), {{TOKEN_REPORTED, span}, {TOKEN_SEMICOLON, {span.end, span.end}}});
    std::vector<Token>& list = tokens_.list;
    list.insert(list.erase(list.begin() + start, list.begin() + end), rest.begin(), rest.end());
    return start;
  }

  /// A `;` inside a line may be that of `[x; N]`.
  bool follows_statement(uint32_t i) const {
    if (tokens_.is(i, TOKEN_LET))
      return tokens_.starts_line(i) || tokens_.is(i - 1, TOKEN_SEMICOLON);
    return tokens_.is(i - 1, TOKEN_SEMICOLON) &&
           (tokens_.starts_line(i) || starts_declaration(tokens_, i));
  }

  uint32_t start_of_damage(uint32_t i) const {
    while (i != 0 && !tokens_.is_any(i - 1, {TOKEN_OPEN_BRACE, TOKEN_CLOSE_BRACE}) &&
           !follows_statement(i)) {
      i = tokens_[i - 1].closes() ? tokens_[i - 1].payload : i - 1;
    }
    return i;
  }

  uint32_t end_of_damage(uint32_t i) const {
    for (uint32_t depth = 0; !tokens_.is(++i, TOKEN_END);) {
      const bool follows_block = tokens_.is(i - 1, TOKEN_CLOSE_BRACE) && !tokens_[i].closes() &&
                                 !tokens_.is_any(i, {TOKEN_ELSE, TOKEN_DOT, TOKEN_COMMA});
      if (depth == 0 && (follows_block || follows_statement(i))) break;
      if (tokens_.is(i, TOKEN_OPEN_BRACE)) ++depth;
      if (tokens_.is(i, TOKEN_CLOSE_BRACE) && depth-- == 0) break;
    }
    return i;
  }

  /// Such as `pub fn main` or `let mut x`. Empty if these tokens declare nothing.
  std::vector<Token> declared_name(uint32_t i, uint32_t end) const {
    const auto is_keyword = [&](uint32_t at) {
      return starts_declaration(tokens_, at) && !tokens_.is(at, TOKEN_HASH);
    };
    if (tokens_.is(i, TOKEN_HASH)) {
      while (i < end && !is_keyword(i) && !tokens_.is(i, TOKEN_OPEN_BRACE)) ++i;
    }
    std::vector<Token> head;
    for (; i < end && (is_keyword(i) || (!head.empty() && tokens_.is(i, TOKEN_MUT))); ++i) {
      head.push_back(tokens_[i]);
    }
    if (head.empty() || !tokens_.is(i, TOKEN_NAME)) return {};
    head.push_back(tokens_[i]);
    return head;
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
  if (Matcher(tokens, errors).run() == 0) return;
  // The indentation has misled us, so the rest are closed at the end.
  errors.silence();
  tokens.list = BraceMender(tokens, 0, errors).run();
  Matcher(tokens, errors).run();
}

}  // namespace gpuc::syntax
