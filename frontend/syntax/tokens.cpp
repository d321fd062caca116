#include "frontend/syntax/tokens.h"

#include <algorithm>

namespace gpuc::syntax {

bool Tokens::is_any(uint32_t i, std::initializer_list<TokenKind> kinds) const {
  return std::ranges::find(kinds, (*this)[i].kind) != kinds.end();
}

std::string_view Tokens::text(Span span) const {
  return file.text().substr(span.begin - file.base(), span.end - span.begin);
}

uint32_t Tokens::index_at(uint32_t offset) const {
  const auto begin = [](const Token& token) { return token.span.begin; };
  return std::ranges::lower_bound(list, offset, {}, begin) - list.begin();
}

bool Tokens::starts_line(uint32_t i) const {
  if (i == 0) return true;
  return text({(*this)[i - 1].span.end, (*this)[i].span.begin}).find('\n') != std::string::npos;
}

Span Tokens::doc_before(uint32_t i) const {
  const uint32_t end = list[i].span.begin;
  while (is(i - 1, TOKEN_CLOSE_BRACKET) && is(list[i - 1].payload - 1, TOKEN_HASH)) {
    i = list[i - 1].payload - 1;
  }
  const uint32_t begin = i == 0 ? 0 : list[i - 1].span.end;
  const auto first = std::ranges::lower_bound(outer_docs, begin, {}, &Span::begin);
  const auto last = std::ranges::lower_bound(outer_docs, end, {}, &Span::begin);
  return first == last ? Span{} : first->to(*std::prev(last));
}

}  // namespace gpuc::syntax
