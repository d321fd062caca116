#include "frontend/syntax/reader.h"

#include "frontend/syntax/attributes.h"
#include "frontend/syntax/skip.h"

namespace gpuc::syntax {
namespace {

/// Each may look far ahead, so after this many the rest of the block is skipped whole.
constexpr uint32_t kMostRecoveries = 200;

}  // namespace

TokenKind Reader::attributes(Value& value, Extent& extent) {
  const bool inner = tokens_.is(current_ + 1, TOKEN_NOT);
  if (!starts_attribute(tokens_, current_, inner)) return TOKEN_HASH;
  const AttributeRun run =
      read_attributes(tokens_, current_, inner, configuration_, program_, errors_);
  cursor_ = inner && !run.enabled ? end_of_group(run.end) : run.end;
  extent.span.end = tokens_[run.end - 1].span.end;
  value.attrs = run.attrs;
  if (inner) return TOKEN_INNER_ATTRIBUTES;
  return run.enabled ? TOKEN_ATTRIBUTES : TOKEN_DISABLED;
}

/// In `struct S(pub (u32, u32))`, the parentheses are a type.
ast::Visibility Reader::visibility() {
  const uint32_t scope = cursor_ + 1;
  const bool is_one_keyword = tokens_.is_any(scope, {TOKEN_CRATE, TOKEN_SUPER, TOKEN_SELF}) &&
                              tokens_.is(scope + 1, TOKEN_CLOSE_PAREN);
  if (!tokens_.is(cursor_, TOKEN_OPEN_PAREN) || !(is_one_keyword || tokens_.is(scope, TOKEN_IN))) {
    return ast::Visibility::Public;
  }
  cursor_ = tokens_.after(cursor_);
  // `pub(in super)` is `pub(super)`.
  const bool is_short_path = !is_one_keyword && tokens_.is(scope + 2, TOKEN_CLOSE_PAREN);
  const uint32_t keyword = is_short_path ? scope + 1 : scope;
  if (tokens_.is(keyword, TOKEN_SELF)) return ast::Visibility::Private;
  return tokens_.is(keyword, TOKEN_SUPER) ? ast::Visibility::Super : ast::Visibility::Crate;
}

void Reader::unexpected(std::span<const Expected> expected) {
  const Fault fault{tokens_, current_, expected};
  fault_ = current_;
  lacked_semicolon_ = false;
  met_unsupported_ = report_unsupported(fault, errors_);
  if (met_unsupported_) return;
  lacked_semicolon_ = fault.lacks_semicolon();
  // To stop again at once only shows that the last error had not ended.
  if (fault_ != resumed_) report_unexpected(fault, errors_);
}

void Reader::refuse(Span span, Feature feature) {
  errors_.unsupported(span, feature);
  fault_ = current_;
  lacked_semicolon_ = false;
  met_unsupported_ = true;
}

uint32_t Reader::end_of_group(uint32_t i) const {
  while (!tokens_.ends_group(i)) i = tokens_.after(i);
  return i;
}

void Reader::group(Extent& opener) {
  cursor_ = tokens_.after(tokens_.index_at(opener.span.begin));
  opener.span.end = tokens_[cursor_ - 1].span.end;
}

void Reader::broken(Extent& start, FindEnd find_end) {
  const uint32_t first = tokens_.index_at(start.span.begin);
  recoveries_ += met_unsupported_ ? 0 : 1;
  uint32_t end = recoveries_ > kMostRecoveries ? end_of_group(first) : first;
  while (end <= fault_ && !tokens_.ends_group(end)) end = find_end(tokens_, end);

  // What is half written lacks its end, and must not take the next line's with it.
  const bool may_be_unfinished = !met_unsupported_ && recoveries_ <= kMostRecoveries;
  for (uint32_t i = tokens_.after(first); i < end && may_be_unfinished; i = tokens_.after(i)) {
    if (i < fault_ || !tokens_.starts_line(i)) continue;
    if (starts_declaration(tokens_, i) || (i == fault_ && lacked_semicolon_)) end = i;
  }
  cursor_ = resumed_ = end;
  start.span.end = std::max(start.span.begin, tokens_[end - 1].span.end);
}

void Reader::disabled(Span attributes, FindEnd find_end) {
  cursor_ = find_end(tokens_, tokens_.index_at(attributes.end));
}

}  // namespace gpuc::syntax
