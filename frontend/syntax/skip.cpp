#include "frontend/syntax/skip.h"

#include <algorithm>

namespace gpuc::syntax {
namespace {

/// The keyword that tells an item's kind, past `#[inline] pub(crate) const unsafe extern "C"`.
uint32_t item_keyword(const Tokens& tokens, uint32_t i) {
  while (tokens.is(i, TOKEN_HASH) && tokens[i + 1].opens()) i = tokens.after(i + 1);
  if (tokens.is(i, TOKEN_PUB)) i = tokens.is(i + 1, TOKEN_OPEN_PAREN) ? tokens.after(i + 1) : i + 1;
  const auto is_qualifier = [&](uint32_t at) {
    return tokens.is_any(at, {TOKEN_UNSAFE, TOKEN_ASYNC, TOKEN_EXTERN, TOKEN_STRING});
  };
  if (tokens.is(i, TOKEN_CONST) && (is_qualifier(i + 1) || tokens.is(i + 1, TOKEN_FN))) ++i;
  while (is_qualifier(i)) ++i;
  return i;
}

uint32_t through_semicolon(const Tokens& tokens, uint32_t i) {
  while (!tokens.ends_group(i) && !tokens.is(i, TOKEN_SEMICOLON)) i = tokens.after(i);
  return tokens.ends_group(i) ? i : i + 1;
}

/// Through the braces that end an item, loop or `if`, or through a `;` if that comes first.
uint32_t through_block(const Tokens& tokens, uint32_t i) {
  while (!tokens.ends_group(i)) {
    const TokenKind kind = tokens[i].kind;
    i = tokens.after(i);
    if (kind == TOKEN_SEMICOLON) break;
    // The last three follow the braces of a pattern or a generic argument.
    const bool goes_on =
        tokens.is_any(i, {TOKEN_ELSE, TOKEN_DOT, TOKEN_ASSIGN, TOKEN_IN, TOKEN_GT});
    if (kind == TOKEN_OPEN_BRACE && !goes_on) break;
  }
  return i;
}

bool starts_block_like(const Tokens& tokens, uint32_t i) {
  return tokens.is_any(i, {TOKEN_OPEN_BRACE, TOKEN_IF, TOKEN_MATCH, TOKEN_LOOP, TOKEN_WHILE,
                           TOKEN_FOR, TOKEN_LABEL, TOKEN_UNSAFE});
}

uint32_t through_comma(const Tokens& tokens, uint32_t i, bool in_declaration) {
  for (uint32_t angles = 0; !tokens.ends_group(i); i = tokens.after(i)) {
    if (tokens.is(i, TOKEN_COMMA) && angles == 0) return i + 1;
    const bool in_type = in_declaration || angles != 0 || tokens.is(i - 1, TOKEN_PATH);
    if (tokens.is(i, TOKEN_LT) && in_type) ++angles;
    if (tokens.text(i) == ">" && angles != 0) --angles;
  }
  return i;
}

}  // namespace

uint32_t end_of_item(const Tokens& tokens, uint32_t start) {
  const bool holds_expression = tokens.is_any(
      item_keyword(tokens, start), {TOKEN_CONST, TOKEN_STATIC, TOKEN_USE, TOKEN_TYPE, TOKEN_LET});
  return holds_expression ? through_semicolon(tokens, start) : through_block(tokens, start);
}

uint32_t end_of_statement(const Tokens& tokens, uint32_t start) {
  const uint32_t keyword = item_keyword(tokens, start);
  const bool is_macro = tokens.is(keyword, TOKEN_NAME) && tokens.is(keyword + 1, TOKEN_NOT);
  const bool is_item = starts_declaration(tokens, keyword) || name_of_item(tokens, start);
  return is_macro || is_item || starts_block_like(tokens, keyword)
             ? end_of_item(tokens, start)
             : through_semicolon(tokens, start);
}

uint32_t end_of_declaration(const Tokens& tokens, uint32_t start) {
  return through_comma(tokens, start, true);
}

uint32_t end_of_element(const Tokens& tokens, uint32_t start) {
  return through_comma(tokens, start, false);
}

uint32_t end_of_generic_param(const Tokens& tokens, uint32_t start) {
  uint32_t i = start;
  for (uint32_t angles = 0; !tokens.ends_group(i); i = tokens.after(i)) {
    if (tokens.is(i, TOKEN_COMMA) && angles == 0) return i + 1;
    if (tokens.is(i, TOKEN_LT)) ++angles;
    if (tokens.text(i) == ">" && angles-- == 0) break;
  }
  return i;
}

uint32_t end_of_arm(const Tokens& tokens, uint32_t start) {
  uint32_t i = start;
  while (!tokens.ends_group(i) && !tokens.is_any(i, {TOKEN_FAT_ARROW, TOKEN_COMMA})) {
    i = tokens.after(i);
  }
  if (!tokens.is(i, TOKEN_FAT_ARROW) || !starts_block_like(tokens, i + 1)) {
    return end_of_element(tokens, i);
  }
  i = through_block(tokens, i + 1);
  return tokens.is(i, TOKEN_COMMA) ? i + 1 : i;
}

bool starts_declaration(const Tokens& tokens, uint32_t i) {
  return tokens.is_any(
      i, {TOKEN_LET, TOKEN_FN, TOKEN_PUB, TOKEN_STRUCT, TOKEN_ENUM, TOKEN_IMPL, TOKEN_MOD,
          TOKEN_USE, TOKEN_CONST, TOKEN_TYPE, TOKEN_TRAIT, TOKEN_STATIC, TOKEN_HASH});
}

bool starts_impl(const Tokens& tokens, uint32_t start) {
  return tokens.is(item_keyword(tokens, start), TOKEN_IMPL);
}

ast::SkippedItem survey_item(const Tokens& tokens, Span item) {
  ast::SkippedItem skipped{item};
  const uint32_t first = tokens.index_at(item.begin);
  const auto symbol_at = [&](uint32_t i) {
    return tokens.is(i, TOKEN_NAME) ? tokens[i].name().symbol : Symbol();
  };
  uint32_t name = first;
  while (tokens.is(name + 1, TOKEN_PATH)) name += 2;
  if (tokens.text(name) == "macro_rules") {
    skipped.defined_macro = symbol_at(name + 2);
  } else if (tokens.is(name + 1, TOKEN_NOT)) {
    skipped.called_macro = symbol_at(name);
  }
  // In `impl Add<f32> for T`, the trait is the last name outside the angle brackets.
  Symbol trait;
  uint32_t angles = 0;
  bool is_in_header = false;
  for (uint32_t i = first; tokens[i].span.begin < item.end && !tokens.is(i, TOKEN_END); ++i) {
    if (symbol_at(i)) skipped.words.push_back(symbol_at(i));
    if (symbol_at(i) && angles == 0) trait = symbol_at(i);
    if (tokens.is(i, TOKEN_LT)) ++angles;
    if (tokens.text(i) == ">" && angles != 0) --angles;
    if (tokens.is(i, TOKEN_FOR) && is_in_header && trait) skipped.implemented.push_back(trait);
    if (tokens.is_any(i, {TOKEN_IMPL, TOKEN_OPEN_BRACE})) {
      is_in_header = tokens.is(i, TOKEN_IMPL);
      angles = 0;
    }
  }
  std::ranges::sort(skipped.words);
  skipped.words.erase(std::ranges::unique(skipped.words).begin(), skipped.words.end());
  return skipped;
}

ast::Name name_of_item(const Tokens& tokens, uint32_t start) {
  uint32_t i = item_keyword(tokens, start);
  const bool has_name = tokens.text(i) == "union" ||
                        tokens.is_any(i, {TOKEN_FN, TOKEN_STRUCT, TOKEN_ENUM, TOKEN_MOD,
                                          TOKEN_CONST, TOKEN_TYPE, TOKEN_TRAIT, TOKEN_STATIC});
  i += tokens.is(i + 1, TOKEN_MUT) ? 2 : 1;
  return has_name && tokens.is(i, TOKEN_NAME) ? tokens[i].name() : ast::Name{};
}

}  // namespace gpuc::syntax
