#include "frontend/syntax/format_string.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace gpuc::syntax {

void FormatString::add_text(std::string_view text) {
  for (const char each : text) format_.append(each == '{' || each == '}' ? 2 : 1, each);
}

void FormatString::add_value(ast::ExprId value) {
  format_ += fmt::format("{{{}}}", values_.size());
  values_.push_back(value);
}

bool FormatString::add_formatted(std::span<const ast::ExprId> written) {
  const Span span = program_[written.front()].span;
  const auto* string = std::get_if<ast::StringLit>(&program_[written.front()].kind);
  if (string == nullptr) {
    errors_.syntax(span, "a message must start with a string").help("write `\"{}\", value`");
    return false;
  }
  const std::string text(program_[string->text]);
  for (const ast::ExprId argument : written.subspan(1)) {
    const auto* named = std::get_if<ast::Assign>(&program_[argument].kind);
    const auto* path = named ? std::get_if<ast::Path>(&program_[named->target].kind) : nullptr;
    const ast::Name name = path != nullptr ? program_.lone_name(*path) : ast::Name();
    given_.push_back({name ? named->value : argument, name.symbol});
  }
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_brace = text[i] == '{' || text[i] == '}';
    if (!is_brace || text[i + 1] == text[i]) {
      add_text({&text[i], 1});
      i += is_brace ? 1 : 0;
      continue;
    }
    const size_t end = text[i] == '{' ? text.find('}', i) : std::string::npos;
    if (end == std::string::npos) {
      errors_.syntax(span, fmt::format("this message has a `{}` without a partner", text[i]))
          .help("to show a brace, write it twice");
      return false;
    }
    if (!add_placeholder(std::string_view(text).substr(i + 1, end - i - 1), span)) return false;
    i = end;
  }
  const auto unused = std::ranges::find(given_, false, &Argument::is_used);
  if (unused == given_.end()) return true;
  errors_.syntax(program_[unused->value].span, "the message has no `{}` for this argument");
  return false;
}

size_t FormatString::find_argument(std::string_view name, Span string) {
  if (name.empty()) return next_given_++;
  if (size_t number = 0; std::isdigit(static_cast<unsigned char>(name.front())) != 0) {
    const auto read = std::from_chars(name.data(), name.data() + name.size(), number);
    return read.ec == std::errc() && read.ptr == name.data() + name.size() ? number : SIZE_MAX;
  }
  const Symbol symbol = program_.symbols.intern(name);
  const size_t index = std::ranges::find(given_, symbol, &Argument::name) - given_.begin();
  if (index < given_.size()) return index;
  const size_t brace = tokens_.text(string).find(fmt::format("{{{}", name));
  const uint32_t begin = string.begin + brace + 1;
  const Span span = brace == std::string_view::npos
                        ? string
                        : Span{begin, begin + static_cast<uint32_t>(name.size())};
  const ast::Path variable{program_.pool<ast::Segment>().add({{{symbol, span}}})};
  given_.push_back({program_.exprs.add({span, variable}), symbol});
  return index;
}

bool FormatString::add_placeholder(std::string_view inside, Span string) {
  const size_t colon = std::min(inside.find(':'), inside.size());
  std::string_view spec = inside.substr(colon);
  // A width or a precision that an argument gives is not heeded, but it does use that argument.
  if (spec.find_first_of("$*") != std::string_view::npos) {
    next_given_ += std::ranges::count(spec, '*');
    for (Argument& each : given_) each.is_used = true;
    spec = {};
  }
  const size_t index = find_argument(inside.substr(0, colon), string);
  if (index >= given_.size()) {
    errors_.syntax(string, fmt::format("the message has no argument for its `{{{}}}`", inside));
    return false;
  }
  given_[index].is_used = true;
  const ast::ExprId value = given_[index].value;
  const size_t number = std::ranges::find(values_, value) - values_.begin();
  if (number == values_.size()) values_.push_back(value);
  format_ += fmt::format("{{{}{}}}", number, spec);
  return true;
}

ast::Panic FormatString::finish() {
  return {program_.symbols.intern(format_), program_.pool<ast::ExprId>().add(values_)};
}

}  // namespace gpuc::syntax
