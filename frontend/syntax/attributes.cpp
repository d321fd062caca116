#include "frontend/syntax/attributes.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "frontend/syntax/literals.h"
#include "frontend/syntax/target_keys.h"

namespace gpuc::syntax {
namespace {

using ast::Attr;

class AttributeParser {
 public:
  AttributeParser(const Tokens& tokens, ast::Program& program)
      : tokens_(tokens), program_(program) {}

  /// The tokens `[begin, end)`, of which there is at least one.
  Attr attribute(uint32_t begin, uint32_t end) {
    Attr attr{.span = span_of(begin, end)};
    uint32_t rest = end_of_path(begin);
    const bool is_list = tokens_.is(rest, TOKEN_OPEN_PAREN) && tokens_.after(rest) == end;
    const bool has_value = tokens_.is(rest, TOKEN_ASSIGN) && rest + 1 < end;
    if (rest != begin) attr.name = {path(begin, rest), span_of(begin, rest)};
    if (attr.name && is_list) {
      attr.has_parentheses = true;
      attr.arguments = arguments(rest);
    } else if (rest != end) {
      if (attr.name && has_value) ++rest;
      attr.value_span = span_of(rest, end);
      attr.negative =
          tokens_.is(rest, TOKEN_MINUS) && tokens_.is_any(rest + 1, {TOKEN_INTEGER, TOKEN_FLOAT});
      attr.value =
          attr.name && !has_value ? ast::OtherTokens{} : value(rest + (attr.negative ? 1 : 0), end);
    }
    return attr;
  }

  List<Attr> arguments(uint32_t open) {
    std::vector<Attr> list;
    for (uint32_t begin = open + 1; begin < tokens_[open].payload;) {
      uint32_t end = begin;
      while (!tokens_.ends_group(end) && !tokens_.is(end, TOKEN_COMMA)) end = tokens_.after(end);
      list.push_back(begin == end ? Attr{.span = tokens_[end].span, .value = ast::OtherTokens{}}
                                  : attribute(begin, end));
      begin = end + 1;
    }
    return program_.pool<Attr>().add(list);
  }

 private:
  Span span_of(uint32_t begin, uint32_t end) const {
    return tokens_[begin].span.to(tokens_[end - 1].span);
  }

  /// A name, a keyword, or a dimension such as `2D`.
  bool is_word(uint32_t i) const {
    const std::string_view text = tokens_.text(i);
    if (tokens_.is(i, TOKEN_INTEGER)) return text.size() == 2 && text[1] == 'D';
    if (tokens_.is_any(i, {TOKEN_TRUE, TOKEN_FALSE, TOKEN_STRING, TOKEN_CHARACTER})) return false;
    return tokens_.is(i, TOKEN_NAME) ||
           (!text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0);
  }

  uint32_t end_of_path(uint32_t i) const {
    if (!is_word(i)) return i;
    while (tokens_.is(i + 1, TOKEN_PATH) && is_word(i + 2)) i += 2;
    return i + 1;
  }

  Symbol path(uint32_t begin, uint32_t end) {
    std::string text;
    for (uint32_t i = begin; i < end; ++i) {
      text += tokens_.is(i, TOKEN_NAME) ? program_[tokens_[i].name()] : tokens_.text(i);
    }
    return program_.symbols.intern(text);
  }

  ast::AttrValue value(uint32_t begin, uint32_t end) {
    if (end_of_path(begin) == end) return ast::Word{path(begin, end)};
    if (begin + 1 != end) return ast::OtherTokens{};
    if (tokens_.is_any(begin, {TOKEN_TRUE, TOKEN_FALSE})) {
      return ast::BoolLit{tokens_.is(begin, TOKEN_TRUE)};
    }
    if (tokens_.is(begin, TOKEN_STRING)) {
      return ast::StringLit{program_.symbols.intern(read_string(tokens_.text(begin)))};
    }
    if (!tokens_.is_any(begin, {TOKEN_INTEGER, TOKEN_FLOAT})) return ast::OtherTokens{};
    return std::visit(
        Overloaded{[](const BadNumber&) -> ast::AttrValue { return ast::OtherTokens{}; },
                   [](auto number) -> ast::AttrValue { return number; }},
        read_number(tokens_.text(begin)));
  }

  const Tokens& tokens_;
  ast::Program& program_;
};

/// Gathers the attributes of one thing, less `cfg`, and with each `cfg_attr` opened or dropped.
class Configurator {
 public:
  Configurator(const Configuration& configuration, const ast::Program& program, FileErrors& errors)
      : configuration_(configuration), program_(program), errors_(errors) {}

  void add(const Attr& attr) {
    const std::span<const Attr> arguments = program_[attr.arguments];
    if (name_of(attr) == "cfg") {
      if (arguments.size() != 1) return malformed(attr, "`cfg` takes one condition");
      enabled = holds(arguments.front()) && enabled;
    } else if (name_of(attr) == "cfg_attr") {
      if (arguments.empty()) return malformed(attr, "`cfg_attr` takes a condition and attributes");
      if (!holds(arguments.front())) return;
      for (const Attr& inner : arguments.subspan(1)) add(inner);
    } else if (name_of(attr) == "test" || name_of(attr) == "bench") {
      enabled = enabled && configuration_.options.contains({"test", std::nullopt});
      kept.push_back(attr);
    } else if (attr.name) {
      kept.push_back(attr);
    } else {
      errors_.syntax(attr.span, "an attribute starts with a name");
    }
  }

  std::vector<Attr> kept;
  bool enabled = true;

 private:
  std::string_view name_of(const Attr& attr) const { return attr.name ? program_[attr.name] : ""; }

  bool holds(const Attr& condition) {
    if (condition.has_parentheses) return combination_holds(condition);
    const auto* boolean = std::get_if<ast::BoolLit>(&condition.value);
    if (!condition.name && boolean != nullptr) return boolean->value;
    if (condition.name && (std::holds_alternative<ast::StringLit>(condition.value) ||
                           std::holds_alternative<std::monostate>(condition.value))) {
      return condition_holds(condition, configuration_, program_, errors_);
    }
    malformed(condition, "a condition is `name` or `name = \"value\"`");
    return false;
  }

  bool combination_holds(const Attr& condition) {
    const size_t all = condition.arguments.size;
    size_t held = 0;
    for (const Attr& operand : program_[condition.arguments]) held += holds(operand) ? 1 : 0;
    if (name_of(condition) == "all") return held == all;
    if (name_of(condition) == "any") return held != 0;
    if (name_of(condition) == "not" && all == 1) return held == 0;
    malformed(condition,
              "conditions are joined by `all(...)` and `any(...)`, and `not(...)` takes one");
    return false;
  }

  void malformed(const Attr& attr, std::string message) {
    errors_.report(Code::invalid_cfg, attr.span, std::move(message));
  }

  const Configuration& configuration_;
  const ast::Program& program_;
  FileErrors& errors_;
};

}  // namespace

bool starts_attribute(const Tokens& tokens, uint32_t i, bool inner) {
  return tokens.is(i, TOKEN_HASH) && tokens.is(i + 1, TOKEN_NOT) == inner &&
         tokens.is(i + (inner ? 2 : 1), TOKEN_OPEN_BRACKET);
}

AttributeRun read_attributes(const Tokens& tokens, uint32_t start, bool inner,
                             const Configuration& configuration, ast::Program& program,
                             FileErrors& errors) {
  Configurator configurator(configuration, program, errors);
  uint32_t i = start;
  while (starts_attribute(tokens, i, inner)) {
    const uint32_t open = i + (inner ? 2 : 1);
    const uint32_t close = tokens[open].payload;
    const auto inside = std::span(tokens.list).subspan(open, close - open);
    if (std::ranges::count(inside, TOKEN_REPORTED, &Token::kind) == 0) {
      configurator.add(open + 1 == close
                           ? Attr{.span = tokens[i].span.to(tokens[close].span)}
                           : AttributeParser(tokens, program).attribute(open + 1, close));
    }
    i = close + 1;
  }
  return {program.pool<Attr>().add(configurator.kept), i, configurator.enabled};
}

bool cfg_holds(const Attr& cfg, const Configuration& configuration, const ast::Program& program,
               FileErrors& errors) {
  Configurator configurator(configuration, program, errors);
  configurator.add(cfg);
  return configurator.enabled;
}

List<Attr> read_arguments(const Tokens& tokens, uint32_t open, ast::Program& program) {
  return AttributeParser(tokens, program).arguments(open);
}

}  // namespace gpuc::syntax
