#include "driver/run/data_files.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "backend/spirv/interface/data.h"
#include "driver/run/literals.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/utf8.h"

namespace gpuc::run {
namespace {

/// Fewer bytes than this are often printable by chance.
constexpr size_t kSurelyText = 16;
/// A file may have this much beside the bytes of the largest buffer.
constexpr size_t kRoomForHeader = 1 << 16;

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

/// What the file is, if it plainly is something other than raw numbers.
std::string_view other_format(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG\r\n")) return "a PNG image";
  if (bytes.starts_with("PK\3\4")) return "a ZIP archive, such as `numpy.savez` writes";
  return looks_like_text(bytes) ? "text" : "";
}

std::optional<uint64_t> converted(Scalar from, uint64_t bits, Scalar to) {
  __int128_t whole = bits;
  if (from.number == Number::Int) whole = signed_value(from, bits);
  const double real =
      from.number == Number::Float ? float_value(from, bits) : static_cast<double>(whole);
  if (to.number == Number::Float) {
    const uint64_t rounded = float_bits(to, real);
    if (std::isfinite(real) && !std::isfinite(float_value(to, rounded))) return std::nullopt;
    return rounded;
  }
  if (from.number == Number::Float) {
    if (real != std::trunc(real) || std::abs(real) > 0x1p64) return std::nullopt;
    whole = static_cast<__int128_t>(real);
  }
  const __int128_t count = __int128_t{1} << 8 * to.bytes;
  const __int128_t least = to.number == Number::Int ? -count / 2 : 0;
  if (whole < least || whole >= least + count) return std::nullopt;
  return static_cast<uint64_t>(whole);
}

}  // namespace

DataFile read_data_file(const std::string& path, bool as_bits) {
  std::string bytes = read_file(path, 4 * kMaxBufferWords + kRoomForHeader);
  if (is_npy(bytes) || (extension_of(path) == ".npy" && !as_bits)) {
    NumpyArray array = parse_npy(path, std::move(bytes));
    return {std::move(array.bytes), std::move(array.type)};
  }
  if (const std::string_view format = as_bits ? "" : other_format(bytes); !format.empty()) {
    throw Failure(fmt::format(
        "{0}: this is {1}, and `@` takes a .npy file or raw little-endian bytes; give numbers as a "
        "list, such as f32:1,2.5, or these very bytes as bits:@{0}",
        path, format));
  }
  if (bytes.size() > 4 * kMaxBufferWords)
    throw Failure(fmt::format("{}: a buffer may have {} bytes", path, 4 * kMaxBufferWords));
  return {std::move(bytes)};
}

void convert(DataFile& file, Scalar scalar, const std::string& path) {
  if (!file.type) {
    if (file.bytes.size() % scalar.bytes != 0) {
      throw Failure(fmt::format("{}: its {} bytes are not whole numbers of type {}", path,
                                file.bytes.size(), name_of(scalar)));
    }
    file.type = ArrayType::plain(scalar, {file.bytes.size() / scalar.bytes});
  }
  if (!file.type->is_plain())
    throw Failure(path + ": only an array of plain numbers can be converted");
  const Scalar from = file.type->item.scalar;
  if (from == scalar) return;
  const size_t count = file.bytes.size() / from.bytes;
  if (count * scalar.bytes > 4 * kMaxBufferWords)
    throw Failure(fmt::format("{}: a buffer may have {} bytes", path, 4 * kMaxBufferWords));
  std::string bytes(count * scalar.bytes, '\0');
  for (size_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &file.bytes[i * from.bytes], from.bytes);
    const std::optional<uint64_t> result = converted(from, bits, scalar);
    if (!result) {
      throw Failure(fmt::format("{}: item {} is {}, which is not a value of type {}", path, i,
                                value_text(from, bits), name_of(scalar)));
    }
    std::memcpy(&bytes[i * scalar.bytes], &*result, scalar.bytes);
  }
  file = {std::move(bytes), ArrayType::plain(scalar, file.type->shape)};
}

}  // namespace gpuc::run
