#include "driver/run/literals.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "backend/spirv/interface/data.h"
#include "driver/command/command.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// A number as Rust spells it, taken apart.
struct Literal {
  bool negative = false;
  int base = 10;
  std::string digits;

  explicit Literal(std::string_view text) {
    negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    if (text.size() > 2 && text[0] == '0') {
      const int letter = std::tolower(static_cast<unsigned char>(text[1]));
      base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    }
    if (text.starts_with('_') || text.starts_with('-')) return;
    digits = text.substr(base == 10 ? 0 : 2);
    std::erase(digits, '_');
  }

  template <class Value>
  std::optional<Value> magnitude(auto... radix) const {
    Value value{};
    const char* last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, value, radix...);
    return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
  }
};

std::optional<uint64_t> parse_bits(Scalar scalar, std::string_view text) {
  if (scalar.number == Number::Bool && (text == "true" || text == "false")) return text == "true";
  const Literal literal(text);
  if (scalar.number == Number::Float) {
    // Going through a double would round an `f32` twice.
    const std::optional<double> value = scalar.bytes == 4
                                            ? std::optional<double>(literal.magnitude<float>())
                                            : literal.magnitude<double>();
    if (!value || literal.base != 10) return std::nullopt;
    const uint64_t bits = float_bits(scalar, literal.negative ? -*value : *value);
    if (std::isfinite(*value) && !std::isfinite(float_value(scalar, bits))) return std::nullopt;
    return bits;
  }
  const std::optional<uint64_t> value = literal.magnitude<uint64_t>(literal.base);
  const uint64_t mask = UINT64_MAX >> (64 - 8 * scalar.bytes);
  const bool is_signed = scalar.number == Number::Int;
  // In any base but ten, a signed integer may be given by its bits.
  const uint64_t most = literal.negative                  ? (is_signed ? mask / 2 + 1 : 0)
                        : is_signed && literal.base == 10 ? mask / 2
                                                          : mask;
  if (!value || *value > most) return std::nullopt;
  return (literal.negative ? 0 - *value : *value) & mask;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t begin = 0, end = 0; end != text.npos; begin = end + 1) {
    end = text.find(separator, begin);
    parts.push_back(trimmed(text.substr(begin, end - begin)));
  }
  if (separator == ',' && parts.size() > 1 && parts.back().empty()) parts.pop_back();
  return parts;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trimmed(text.substr(prefix.size()));
  return true;
}

std::optional<Scalar> take_type(std::string_view& text) {
  for (const uint32_t bytes : {1, 2, 4, 8}) {
    for (const Number number : {Number::Uint, Number::Int, Number::Float}) {
      if (bytes == 1 && number == Number::Float) continue;
      if (take_prefix(text, name_of(Scalar{number, bytes}) + ":")) return Scalar{number, bytes};
    }
  }
  for (const Scalar scalar : {Scalar{Number::Float, 2, FloatEncoding::BFloat16},
                              {Number::Float, 1, FloatEncoding::E4M3},
                              {Number::Float, 1, FloatEncoding::E5M2}}) {
    if (take_prefix(text, name_of(scalar) + ":")) return scalar;
  }
  return std::nullopt;
}

uint64_t parse_value(Scalar scalar, std::string_view text) {
  if (const auto bits = parse_bits(scalar, text)) return *bits;
  throw UsageError(fmt::format("`{}` is not a value of type {}", text, name_of(scalar)));
}

bool is_typed(uint64_t bits, std::string_view text) {
  return bits != 0 && Literal(text).base == 10;
}

bool suits(Scalar given, Scalar wanted) {
  const bool is_float = given.number == Number::Float;
  // Integers of one size differ only in how they are printed. NumPy holds a float that it
  // lacks as its bits.
  if (given.bytes == wanted.bytes) {
    return is_float || wanted.encoding == FloatEncoding::Ieee
               ? is_float == (wanted.number == Number::Float) && given.encoding == wanted.encoding
               : given.number == Number::Uint;
  }
  // A word may be narrow numbers packed together, on either side.
  if (given.bytes < 4) return wanted.bytes == 4 && wanted.number != Number::Float;
  return wanted.bytes < 4 && !is_float;
}

uint32_t parse_count(std::string_view text) { return parse_value({}, trimmed(text)); }

Extent parse_extent(std::string_view text, char separator, size_t least, size_t most) {
  const auto parts = split(text, separator);
  Extent extent = {1, 1, 1};
  for (size_t axis = 0; axis < std::min(parts.size(), most); ++axis) {
    extent[axis] = parse_bits({}, parts[axis]).value_or(0);
  }
  if (parts.size() < least || parts.size() > most || std::ranges::count(extent, 0) != 0) {
    throw UsageError(
        fmt::format("`{}` is not a size such as 4{}2, with each part at least 1", text, separator));
  }
  return extent;
}

uint64_t parse_constant(Scalar scalar, std::string_view text) {
  text = trimmed(text);
  const bool as_bits = take_prefix(text, "bits:");
  const Scalar given = take_type(text).value_or(scalar);
  const uint64_t bits = parse_value(given, text);
  // A `.gpu` shader that wants a float constant may declare a `u32` for its bits.
  const bool stands_for_float = scalar == Scalar{Number::Uint} && given == Scalar{Number::Float};
  if (as_bits || !is_typed(bits, text) || stands_for_float || suits(given, scalar)) return bits;
  throw UsageError(fmt::format("--spec: the constant is {}, and is given {}:{}", name_of(scalar),
                               name_of(given), text));
}

}  // namespace gpuc::run
