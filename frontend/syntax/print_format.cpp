#include "frontend/syntax/print_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "frontend/syntax/builder.h"

namespace gpuc::syntax {
namespace {

/// An `OpString` holds a quarter of a megabyte, and the validation layer shows far less.
constexpr size_t kLongestPrintFormat = 4096;

/// `text` begins with a `%`. `length` becomes that of what was read, also if that is no specifier.
std::optional<PrintSpecifier> read_specifier(std::string_view text, size_t& length) {
  length = 1;
  const auto skip = [&](std::string_view characters, size_t most) {
    const size_t start = length;
    length = std::min({text.find_first_not_of(characters, length), text.size(), length + most});
    return length != start;
  };
  constexpr std::string_view kDigits = "0123456789";
  PrintSpecifier specifier;
  skip("-+ #0", 5);
  skip(kDigits, 2);
  if (skip(".", 1) && !skip(kDigits, 2)) return std::nullopt;
  if (skip("v", 1)) {
    if (!skip("234", 1)) return std::nullopt;
    specifier.components = text[length - 1] - '0';
  }
  specifier.is_64_bit = skip("l", 1);
  if (skip("di", 1)) {
    specifier.kind = PrintSpecifier::Kind::Signed;
  } else if (skip("oxX", 1)) {
    specifier.kind = PrintSpecifier::Kind::Bits;
  } else if (skip("aAeEfFgG", 1)) {
    specifier.kind = PrintSpecifier::Kind::Float;
  } else if (skip("u", 1)) {
    // GLSL's extension spells a 64-bit number "%ul".
    specifier.is_64_bit |= skip("l", 1);
  } else {
    return std::nullopt;
  }
  specifier.written = text.substr(0, length);
  return specifier;
}

}  // namespace

PrintFormat read_print_format(std::string_view text) {
  PrintFormat format;
  for (size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
    text.remove_prefix(at);
    size_t length = 2;
    if (!text.starts_with("%%")) {
      const auto specifier = read_specifier(text, length);
      if (!specifier) {
        const bool has_letter = length < text.size() && text[length] > ' ' && text[length] <= '~';
        format.malformed = text.substr(0, length + (has_letter ? 1 : 0));
        break;
      }
      format.specifiers.push_back(*specifier);
    }
    text.remove_prefix(length);
  }
  return format;
}

ast::ExprId Builder::print(Extent& at, OpenList list, std::string_view ending) {
  const std::span<const ast::ExprId> open_arguments = elements<ast::ExprId>(list);
  std::vector<ast::ExprId> arguments(open_arguments.begin(), open_arguments.end());
  stack<ast::ExprId>().resize(list.first);
  const ast::ExprId first = arguments.empty() ? ast::ExprId() : arguments.front();
  const Span span = first ? program_[first].span : at.span;
  std::string text;
  if (first) {
    const auto* string = std::get_if<ast::StringLit>(&program_[first].kind);
    if (string == nullptr) {
      errors_.syntax(span, "a message must start with a string").help("write `\"%u\", value`");
      return expr(at, ast::Error{});
    }
    text = program_[string->text];
    arguments.erase(arguments.begin());
  }
  const PrintFormat format = read_print_format(text);
  const size_t wanted = format.specifiers.size();
  constexpr const char* kSpecifiers =
      "the format is C's: `%d`, `%u`, `%x` or `%f`, `%v3f` for a vector, `%lu` or `%lf` for 64 "
      "bits, and `%%` for a percent sign";
  if (text.size() > kLongestPrintFormat) {
    errors_.report(Code::limit_exceeded, span,
                   fmt::format("this format has more than {} bytes", kLongestPrintFormat));
  } else if (!format.malformed.empty()) {
    errors_.syntax(span, fmt::format("`{}` is no specifier", format.malformed)).help(kSpecifiers);
  } else if (arguments.size() < wanted) {
    errors_.syntax(span, fmt::format("the message has no argument for its `{}`",
                                     format.specifiers[arguments.size()].written));
  } else if (arguments.size() > wanted) {
    errors_.syntax(program_[arguments[wanted]].span, "the message has no `%` for this argument")
        .help(kSpecifiers);
  } else {
    const Symbol whole = program_.symbols.intern(text.append(ending));
    return expr(at, ast::Print{whole, first, program_.pool<ast::ExprId>().add(arguments)});
  }
  return expr(at, ast::Error{});
}

}  // namespace gpuc::syntax
