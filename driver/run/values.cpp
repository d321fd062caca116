#include "driver/run/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "backend/spirv/interface/data.h"
#include "driver/command/command.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/utf8.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

constexpr std::string_view kBlanks = " \t\r\n";
/// Fewer bytes than this are often printable by chance.
constexpr size_t kSurelyText = 16;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// A list may end with a comma.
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

/// Takes "f32:" and its like from the front of the text.
std::optional<Scalar> take_type(std::string_view& text) {
  for (const uint32_t bytes : {4, 8}) {
    for (const Number number : {Number::Uint, Number::Int, Number::Float}) {
      if (take_prefix(text, name_of(Scalar{number, bytes}) + ":")) return Scalar{number, bytes};
    }
  }
  return std::nullopt;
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
    return float_bits(scalar, literal.negative ? -*value : *value);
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

uint64_t parse_value(Scalar scalar, std::string_view text) {
  if (const auto bits = parse_bits(scalar, text)) return *bits;
  throw UsageError(fmt::format("`{}` is not a value of type {}", text, name_of(scalar)));
}

bool is_typed(uint64_t bits, std::string_view text) {
  return bits != 0 && Literal(text).base == 10;
}

/// Integers of one size differ only in how they are printed, and a list has no type narrower than a
/// word.
bool suits(Scalar given, Scalar wanted) {
  if (wanted.bytes < 4) return given.number != Number::Float;
  return given.bytes == wanted.bytes &&
         (given.number == Number::Float) == (wanted.number == Number::Float);
}

bool looks_like_text(std::string_view bytes) {
  std::string narrowed;
  const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  for (size_t at = bytes.starts_with('\xFF') ? 2 : 3; is_utf16 && at < bytes.size(); at += 2)
    narrowed += bytes[at];
  if (is_utf16) bytes = narrowed;
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  for (std::string_view rest = bytes; !rest.empty();) {
    const Character next = first_character(rest);
    if (!next.valid || (next.code < ' ' && kBlanks.find(rest[0]) == kBlanks.npos)) return false;
    rest.remove_prefix(next.bytes);
  }
  return bytes.size() >= kSurelyText || bytes.ends_with('\n') ||
         (!bytes.empty() && bytes.find_first_not_of("0123456789.,;+-e[] \t\r\n") == bytes.npos);
}

/// What the file is, if it plainly is something other than raw words.
std::string_view other_format(std::string_view bytes) {
  if (bytes.starts_with("\x93NUMPY"))
    return "a NumPy file, which has a header (`tofile` writes none)";
  if (bytes.starts_with("\x89PNG\r\n")) return "a PNG image";
  return looks_like_text(bytes) ? "text" : "";
}

Values read_raw(const std::string& path, bool as_bits) {
  const std::string bytes = read_file(path, 4 * kMaxBufferWords);
  const std::string_view format = as_bits ? "" : other_format(bytes);
  const std::string advice = fmt::format(
      "this is {}, and `@` takes raw little-endian words; give numbers as a list, such as "
      "f32:1,2.5",
      format);
  if (bytes.size() % 4 != 0) {
    throw Failure(fmt::format("{}: its {} bytes are not whole 32-bit words{}", path, bytes.size(),
                              format.empty() ? "" : ": " + advice));
  }
  if (!format.empty())
    throw Failure(fmt::format("{0}: {1}, or these very bytes as bits:@{0}", path, advice));
  Values values{.words = Words(bytes.size() / 4), .file = path};
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.words.data()));
  return values;
}

/// Where the block's last whole element ends. A shader's `len()` counts no other.
uint64_t readable_bytes(const DataType& block, uint64_t given) {
  const uint64_t start = size_with(block, 0);
  const uint64_t stride = size_with(block, 1) - start;
  return stride == 0 || given < start ? given : given - (given - start) % stride;
}

}  // namespace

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

Values parse_values(std::string_view text) {
  if (text.starts_with('@')) return read_raw(std::string(text.substr(1)), false);
  if (text.starts_with("bits:@")) return read_raw(std::string(text.substr(6)), true);
  Values values;
  Words& words = values.words;
  std::optional<Scalar> type;
  bool as_bits = false;
  for (const std::string_view whole : split(text, ',')) {
    std::string_view item = whole;
    if (take_prefix(item, "zeros:")) {
      const uint64_t size = words.size() + uint64_t{parse_count(item)};
      if (size > kMaxBufferWords)
        throw UsageError(fmt::format("`{}` is more than {} words", whole, kMaxBufferWords));
      words.resize(size);
      continue;
    }
    const bool says_bits = take_prefix(item, "bits:");
    if (const auto next = take_type(item); next || says_bits) {
      type = next.value_or(Scalar{});
      as_bits = says_bits;
    }
    if (!type) {
      throw UsageError(fmt::format(
          "`{}` must begin with u32:, i32:, f32:, u64:, i64:, f64:, zeros: or @", whole));
    }
    const uint64_t bits = parse_value(*type, item);
    if (!as_bits && is_typed(bits, item))
      values.typed.push_back({4 * words.size(), *type, std::string(item)});
    words.push_back(static_cast<uint32_t>(bits));
    if (type->bytes == 8) words.push_back(bits >> 32);
  }
  return values;
}

std::optional<std::string> check_types(const Values& values,
                                       std::span<const DataType* const> blocks,
                                       std::string_view what) {
  std::optional<std::string> remark;
  for (const TypedNumber& number : values.typed) {
    const std::string given = fmt::format("{}:{}", name_of(number.scalar), number.text);
    std::optional<ScalarPlace> place;
    bool is_read = false;
    const auto reads_it_right = [&](const DataType* block) {
      std::optional<ScalarPlace> found = scalar_at(*block, number.offset);
      if (!found) return false;
      place = std::move(found);
      is_read |= number.offset < readable_bytes(*block, 4 * values.words.size());
      return place->offset == number.offset && suits(number.scalar, place->scalar);
    };
    if (!std::ranges::any_of(blocks, reads_it_right) && place) {
      throw UsageError(fmt::format(
          "{0}: `{1}` at byte {2} is {3}, and byte {4} is given {5}; name that type, mend the "
          "padding, or write bits:{5} for these very bits",
          what, place->path.empty() ? "value" : place->path, place->offset, name_of(place->scalar),
          number.offset, given));
    }
    if (is_read || remark) continue;
    remark = fmt::format("{}: the shader does not see {} at byte {}, which is {}", what, given,
                         number.offset,
                         place ? "in an element that is not whole" : "padding or past the end");
  }
  return remark;
}

}  // namespace gpuc::run
