#include "frontend/syntax/literals.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <limits>
#include <optional>

namespace gpuc::syntax {
namespace {

using ast::Suffix;

/// `0x1_f_u32` has the radix 16, the digits `1f` and the suffix `u32`.
struct NumberParts {
  int radix = 10;
  std::string digits;
  std::string_view suffix;
  bool has_fraction_or_exponent = false;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

NumberParts split(std::string_view text) {
  NumberParts parts;
  if (text.starts_with("0x")) parts.radix = 16;
  if (text.starts_with("0o")) parts.radix = 8;
  if (text.starts_with("0b")) parts.radix = 2;
  if (parts.radix != 10) text.remove_prefix(2);

  const auto take_digits = [&] {
    for (; !text.empty(); text.remove_prefix(1)) {
      const char c = text.front();
      if (is_digit(c) || (parts.radix == 16 && std::isxdigit(c) != 0)) {
        parts.digits += c;
      } else if (c != '_') {
        break;
      }
    }
  };
  const auto take_mark = [&](size_t length) {
    parts.has_fraction_or_exponent = true;
    parts.digits += text.substr(0, length);
    text.remove_prefix(length);
    take_digits();
  };
  take_digits();
  if (text.starts_with('.')) take_mark(1);
  if (parts.radix == 10 && text.size() > 1 && (text[0] == 'e' || text[0] == 'E')) {
    const size_t length = text[1] == '+' || text[1] == '-' ? 2 : 1;
    const size_t first = text.find_first_not_of('_', length);
    if (first != std::string_view::npos && is_digit(text[first])) take_mark(length);
  }
  parts.suffix = text;
  return parts;
}

std::optional<Suffix> find_suffix(std::string_view text) {
  for (auto i = static_cast<uint8_t>(Suffix::None); i <= static_cast<uint8_t>(Suffix::F64); ++i) {
    if (spelling(static_cast<Suffix>(i)) == text) return static_cast<Suffix>(i);
  }
  return std::nullopt;
}

BadNumber bad_suffix(std::string_view suffix) {
  constexpr std::array kOtherTypes = {"u128", "i128", "f128"};
  if (std::ranges::find(kOtherTypes, suffix) != kOtherTypes.end()) {
    return {Code::unsupported, fmt::format("the type `{}` is not supported", suffix),
            "numbers have at most 64 bits"};
  }
  return {Code::invalid_literal, fmt::format("a number cannot end in `{}`", suffix),
          "a suffix is the name of a type, as in `1u32` and `1.0f32`"};
}

/// The number is below 1, which tells underflow from overflow.
bool is_tiny(std::string_view digits) {
  const size_t e = std::min(digits.find_first_of("eE"), digits.size());
  const std::string_view mantissa = digits.substr(0, e);
  const auto point = static_cast<double>(std::min(mantissa.find('.'), mantissa.size()));
  const auto leading = static_cast<double>(mantissa.find_first_of("123456789"));
  const double exponent =
      e == digits.size() ? 0 : std::strtod(std::string(digits.substr(e + 1)).c_str(), nullptr);
  return point - leading + exponent <= 0;
}

template <class Float>
Float round_to(std::string_view digits) {
  Float value = 0;
  const std::errc error = std::from_chars(digits.begin(), digits.end(), value).ec;
  const bool overflows = error == std::errc::result_out_of_range && !is_tiny(digits);
  return overflows ? std::numeric_limits<Float>::infinity() : value;
}

/// The value of what stands between the quotes of `b'a'`, if that is one byte.
std::optional<uint8_t> read_byte(std::string_view text) {
  if (text.size() == 1 && text != "\t" && text != "\r") return text[0];
  constexpr std::string_view kEscapes = "nrt\\\"'0";
  constexpr std::array<uint8_t, kEscapes.size()> kMeanings = {'\n', '\r', '\t', '\\', '"', '\'', 0};
  if (text.size() == 2 && text[0] == '\\') {
    const size_t escape = kEscapes.find(text[1]);
    if (escape != std::string_view::npos) return kMeanings[escape];
  }
  uint8_t value = 0;
  const bool is_hex = text.size() == 4 && text.starts_with("\\x") &&
                      std::from_chars(text.begin() + 2, text.end(), value, 16).ptr == text.end();
  return is_hex ? std::optional(value) : std::nullopt;
}

}  // namespace

std::variant<ast::IntLit, ast::FloatLit, BadNumber> read_number(std::string_view token) {
  if (token.starts_with("b'")) {
    if (const auto byte = read_byte(token.substr(2, token.size() - 3))) {
      return ast::IntLit{*byte, Suffix::U8};
    }
    return BadNumber{Code::invalid_literal, "this is not one byte",
                     R"(write an ASCII character, or an escape such as `\n` or `\xff`)"};
  }
  uint64_t value = 0;
  const auto plain = std::from_chars(token.begin(), token.end(), value);
  if (plain.ptr == token.end() && plain.ec == std::errc()) return ast::IntLit{value, Suffix::None};
  if (plain.ptr != token.end() && *plain.ptr == '.' &&
      std::all_of(plain.ptr + 1, token.end(), is_digit)) {
    return ast::FloatLit{round_to<double>(token), round_to<float>(token), Suffix::None};
  }

  const NumberParts parts = split(token);
  const std::optional<Suffix> suffix = find_suffix(parts.suffix);
  if (!suffix) return bad_suffix(parts.suffix);
  const auto invalid = [](std::string message) {
    return BadNumber{Code::invalid_literal, std::move(message)};
  };

  const bool names_float = suffix >= Suffix::F16;
  if (names_float || parts.has_fraction_or_exponent) {
    if (parts.radix != 10) return invalid("a float must be written in decimal");
    if (!names_float && suffix != Suffix::None) {
      return invalid(fmt::format("a float cannot have the suffix `{}`", parts.suffix));
    }
    return ast::FloatLit{round_to<double>(parts.digits), round_to<float>(parts.digits), *suffix};
  }

  const std::string_view digits = parts.digits;
  if (digits.empty()) return invalid("this number has no digits");
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, parts.radix);
  if (end != digits.end()) {
    return invalid(fmt::format("`{}` is not a digit in base {}", *end, parts.radix));
  }
  // rustc takes up to 128 bits, and so may take a number that has no more digits than those.
  const size_t most_digits = parts.radix == 10 ? 39 : 128 / std::bit_width(parts.radix - 1U) + 1;
  if (error != std::errc()) {
    return BadNumber{Code::invalid_literal,
                     "this integer does not fit in 64 bits",
                     {},
                     digits.size() <= most_digits};
  }
  return ast::IntLit{value, *suffix};
}

std::string read_string(std::string_view token) {
  const size_t open = token.find('"');
  const std::string_view body = token.substr(open + 1, token.rfind('"') - open - 1);
  if (token.substr(0, open).find('r') != std::string_view::npos) return std::string(body);

  constexpr std::string_view kEscapes = "nrt\\\"'";
  constexpr std::string_view kMeanings = "\n\r\t\\\"'";
  std::string text;
  for (size_t i = 0; i < body.size(); ++i) {
    const size_t escape = body[i] == '\\' ? kEscapes.find(body[i + 1]) : std::string_view::npos;
    text += escape == std::string_view::npos ? body[i] : kMeanings[escape];
    if (escape != std::string_view::npos) ++i;
  }
  return text;
}

}  // namespace gpuc::syntax
