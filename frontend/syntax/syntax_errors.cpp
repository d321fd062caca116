#include "frontend/syntax/syntax_errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "frontend/base/limits.h"
#include "frontend/base/utf8.h"
#include "frontend/syntax/attributes.h"

namespace gpuc::syntax {
namespace {

constexpr uint32_t kMostErrors = 100;

/// What a set of dozens of tokens amounts to, known by one that only it has. Empty if it is small.
std::string_view kind_of_phrase(const Fault& fault) {
  if (fault.expects(TOKEN_LET) && fault.expects(TOKEN_STRUCT)) return "a statement";
  if (fault.expects(TOKEN_STRUCT)) return "an item, such as `fn`, `struct` or `const`";
  if (fault.expects(TOKEN_LOOP) && fault.expects(TOKEN_INTEGER)) return "an expression";
  if (fault.expects(TOKEN_REF) && fault.expects(TOKEN_MINUS)) return "a pattern";
  if (fault.expects(TOKEN_OPEN_BRACKET) && fault.expects(TOKEN_SELF_TYPE)) return "a type";
  if (fault.expects(TOKEN_SUPER)) return "a name";
  if (fault.expects(TOKEN_PERCENT)) return "an operator";
  return "";
}

std::string describe_expected(const Fault& fault) {
  const std::string_view phrase = kind_of_phrase(fault);
  std::vector<std::string> choices;
  for (const Expected& token : fault.expected) {
    const bool follows_operand = Token{token.kind}.closes() || token.kind == TOKEN_SEMICOLON ||
                                 token.kind == TOKEN_COMMA || token.kind == TOKEN_OPEN_BRACE;
    const bool is_plumbing = token.kind == TOKEN_DISABLED || token.kind == TOKEN_GT_OF_GE ||
                             token.kind == TOKEN_GT_OF_SHR || token.kind == TOKEN_GT_OF_SHR_ASSIGN;
    if (phrase.empty() ? is_plumbing : !(phrase == "an operator" && follows_operand)) continue;
    const bool is_description = token.name.find(' ') != std::string_view::npos;
    choices.push_back(is_description ? std::string(token.name) : fmt::format("`{}`", token.name));
  }
  if (!phrase.empty()) choices.emplace_back(phrase);

  std::string text;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (i != 0) text += i + 1 == choices.size() ? " or " : ", ";
    text += choices[i];
  }
  return text;
}

bool is_keyword(const Tokens& tokens, uint32_t i) {
  const std::string_view text = tokens.text(i);
  return !tokens.is(i, TOKEN_NAME) && !text.empty() &&
         std::isalpha(static_cast<unsigned char>(text.front())) != 0;
}

std::string describe_found(const Tokens& tokens, uint32_t i) {
  constexpr size_t kLongest = 40;
  const std::string_view text = tokens.text(i);
  if (tokens.is(i, TOKEN_END)) return "the end of the file";
  if (text.empty()) return "the end of the block";
  if (text.size() > kLongest) return "this";
  return fmt::format("{}`{}`", is_keyword(tokens, i) ? "the keyword " : "", text);
}

void report_stray_character(const Tokens& tokens, uint32_t at, FileErrors& errors) {
  const std::string_view text = tokens.text(at);
  const auto code = static_cast<uint32_t>(first_character(text).code);
  const bool is_visible_ascii = code > ' ' && code < 0x7F;
  Diagnostic& error = errors.syntax(
      tokens[at].span, is_visible_ascii ? fmt::format("unexpected character `{}`", text)
                                        : fmt::format("unexpected character U+{:04X}", code));
  if (text == "~") error.help("bitwise not is written `!`");
  if (code >= 0x80) error.help("it may look like a space or an ASCII sign; type that in its place");
}

bool is_comparison(const Tokens& tokens, uint32_t i) {
  return tokens.is_any(i, {TOKEN_EQ, TOKEN_NE, TOKEN_LT, TOKEN_LE, TOKEN_GT, TOKEN_GT_OF_GE});
}

/// For the habits of GLSL and C.
std::string advice_for_c(const Fault& fault) {
  const Tokens& tokens = fault.tokens;
  const uint32_t at = fault.at;
  const std::string_view text = tokens.text(at);
  const std::string_view before = tokens.text(at - 1);
  if (text == "#" && tokens.is(at + 1, TOKEN_NAME)) {
    return "there is no preprocessor: a shader is written as Rust is, not as GLSL is";
  }
  if (text == "+" && before == "+") return "there is no `++`; write `+= 1`";
  if (before == "-" && tokens.text(at - 2) == "-") return "there is no `--`; write `-= 1`";
  if (text == "." && tokens.is(at + 1, TOKEN_INTEGER))
    return "a float needs a digit before its point";
  if (text == ";" && before == "}" && fault.expects(TOKEN_STRUCT)) return "remove this `;`";
  if (tokens.is(at - 3, TOKEN_FOR) && tokens.is(at - 2, TOKEN_OPEN_PAREN)) {
    return "a counting loop is written `for i in 0..n { ... }`";
  }
  if (tokens.is(at, TOKEN_NAME) && tokens.is(at - 1, TOKEN_NAME) &&
      tokens.is(at + 1, TOKEN_ASSIGN)) {
    return fmt::format("a variable is declared as `let {}: Type = ...`", text);
  }
  if (before == ")" && fault.expects(TOKEN_OPEN_BRACE)) {
    return fault.expects(TOKEN_SEMICOLON) ? "a result type follows `->`"
                                          : "a body always needs braces";
  }
  return "";
}

std::string advice(const Fault& fault) {
  const Tokens& tokens = fault.tokens;
  const uint32_t at = fault.at;
  const std::string_view text = tokens.text(at);
  if (text == "." && tokens.is(at - 1, TOKEN_RANGE)) return "an inclusive range is written `..=`";
  if (text == "let" && fault.expects(TOKEN_STRUCT)) return "outside a function, write `const`";
  if (starts_attribute(tokens, at, true)) return "`#![...]` must come first in its file or block";
  if (text == ":" && tokens.is(at - 2, TOKEN_OPEN_BRACE) && tokens.is(at - 3, TOKEN_NAME)) {
    return "in a condition, a struct literal needs parentheses around it";
  }
  if (is_keyword(tokens, at) && fault.expects(TOKEN_NAME) &&
      tokens.is_any(at + 1, {TOKEN_COLON, TOKEN_ASSIGN})) {
    return fmt::format("to use a keyword as a name, write `r#{}`", text);
  }
  return advice_for_c(fault);
}

/// The fault is at the end of the line before the one where it came to light.
void report_missing(const Fault& fault, std::string_view sign, std::string_view found,
                    FileErrors& errors) {
  const uint32_t end = fault.tokens[fault.at - 1].span.end;
  errors.syntax({end, end}, fmt::format("expected `{}`, found {}", sign, found))
      .here(fmt::format("add `{}` here", sign))
      .fix(fmt::format("add `{}`", sign), {end, end}, std::string(sign));
}

}  // namespace

Diagnostic& FileErrors::report(Code code, Span span, std::string message) {
  if (silenced_) return dropped_ = {};
  Diagnostic& error = diagnostics_.report(code, span, std::move(message));
  if (code != Code::unsupported && ++count_ == kMostErrors) {
    error.note(fmt::format("after {} errors, no more are reported in this file", kMostErrors));
    silence();
  }
  return error;
}

void FileErrors::never_ends(Span opening, std::string_view what) {
  Diagnostic& error = syntax(opening, fmt::format("this {} never ends", what));
  if (what == "comment") error.note("comments nest, so each `/*` inside it needs its own `*/`");
}

void FileErrors::not_text(Span span, std::string_view text) {
  if (const std::string_view cause = why_not_text(text); !cause.empty()) {
    Diagnostic& error = report(Code::invalid_encoding, span, std::string(cause));
    if (cause.ends_with("UTF-8")) error.help("save it as UTF-8");
  } else {
    report(Code::invalid_encoding, span, "this file is not valid UTF-8")
        .here("this byte is no part of a character")
        .help("save it as UTF-8");
  }
}

void FileErrors::too_deep(Span span) {
  report(Code::limit_exceeded, span,
         fmt::format("this is nested too deeply: the limit is {} levels", limits::kNesting));
  silence();
}

bool Fault::expects(TokenKind kind) const {
  return std::ranges::find(expected, kind, &Expected::kind) != expected.end();
}

bool Fault::lacks_semicolon() const {
  const bool is_signature = expects(TOKEN_OPEN_BRACE);
  return expects(TOKEN_SEMICOLON) && !is_signature && !expects(TOKEN_CLOSE_BRACKET) &&
         tokens.starts_line(at);
}

void report_unexpected(const Fault& fault, FileErrors& errors) {
  const Tokens& tokens = fault.tokens;
  const Span span = tokens[fault.at].span;
  if (tokens.is(fault.at, TOKEN_REPORTED)) return;
  if (tokens.is(fault.at, TOKEN_BAD)) return report_stray_character(tokens, fault.at, errors);

  const std::string found = describe_found(tokens, fault.at);
  if (fault.lacks_semicolon()) return report_missing(fault, ";", found, errors);
  if (is_comparison(tokens, fault.at) && fault.expects(TOKEN_PERCENT)) {
    errors.syntax(span, "comparisons cannot be chained")
        .help("write `a < b && b < c`, or for generic arguments, `name::<...>`");
    return;
  }

  // In a list, the parser has already taken the list as ended, and asks only for its bracket.
  const bool in_list = fault.expected.size() == 1 && Token{fault.expected.front().kind}.closes() &&
                       !tokens.is(fault.at - 1, TOKEN_RANGE);
  const bool lacks_element =
      in_list && (tokens.is(fault.at - 1, TOKEN_COMMA) || tokens[fault.at - 1].opens());
  if (in_list && !lacks_element && tokens.starts_line(fault.at)) {
    return report_missing(fault, ",", found, errors);
  }
  Diagnostic& error = errors.syntax(
      span, lacks_element ? fmt::format("did not expect {} here", found)
                          : fmt::format("expected {}{}, found {}", in_list ? "`,` or " : "",
                                        describe_expected(fault), found));
  if (std::string help = advice(fault); !help.empty()) error.help(std::move(help));
}

}  // namespace gpuc::syntax
