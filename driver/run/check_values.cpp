// Holds values against what the shader reads in their place: the bits of `u32:2` make a float of
// 3e-45, and NumPy's default float64 makes nonsense of a `[f32]`.
#include <fmt/format.h>

#include <algorithm>

#include "backend/spirv/interface/data.h"
#include "driver/command/command.h"
#include "driver/run/values.h"
#include "frontend/base/error.h"

namespace gpuc::run {
namespace {

using Blocks = std::span<const DataType* const>;

/// Where the block's last whole element ends. A shader's `len()` counts no other.
uint64_t readable_bytes(const DataType& block, uint64_t given) {
  const uint64_t start = size_with(block, 0);
  const uint64_t stride = size_with(block, 1) - start;
  return stride == 0 || given < start ? given : given - (given - start) % stride;
}

/// Where a number is read as something else, if every block that reads it does so.
std::optional<ScalarPlace> misread_at(Blocks blocks, uint64_t offset, Scalar given) {
  std::optional<ScalarPlace> wrong;
  for (const DataType* block : blocks) {
    std::optional<ScalarPlace> place = scalar_at(*block, offset);
    if (!place) continue;
    const bool is_packed = given.bytes < place->scalar.bytes;
    if ((place->offset == offset || is_packed) && suits(given, place->scalar)) return std::nullopt;
    if (!wrong) wrong = std::move(place);
  }
  if (wrong && wrong->path.empty()) wrong->path = "value";
  return wrong;
}

void check_array(const Values& values, Blocks blocks, std::string_view what) {
  const ArrayType& array = *values.array;
  // Bytes are how NumPy holds records that it has no type for.
  const auto is_mixed = [](const DataType* block) { return !sole_scalar(*block); };
  if (array.item_bytes == 1 && std::ranges::any_of(blocks, is_mixed)) return;
  const DataType items{.kind = DataType::Kind::Array,
                       .count = 0,
                       .stride = static_cast<uint32_t>(array.item_bytes),
                       .parts = {array.item}};
  for_each_field(items, std::min(values.size, kCheckedBytes), [&](Field field) {
    const auto place = misread_at(blocks, field.offset, field.type.scalar);
    if (!place) return;
    const bool converts = array.is_plain() && !std::ranges::any_of(blocks, is_mixed);
    throw Failure(fmt::format(
        "{0}: it has {1} at byte {2}, where `{3}` of {4} is {5}; {6}bits:@{0} takes its data as it "
        "is",
        values.file, numpy_name(field.type.scalar), field.offset, place->path, what,
        name_of(place->scalar),
        converts ? fmt::format("{}:@{} converts it, and ", name_of(place->scalar), values.file)
                 : ""));
  });
}

/// Narrow numbers that are packed into words may end anywhere, but half a float was cut short.
std::optional<std::string> check_end(const Values& values, Blocks blocks, std::string_view what) {
  if (values.size % 4 == 0) return std::nullopt;
  std::optional<ScalarPlace> cut;
  for (const DataType* block : blocks) {
    std::optional<ScalarPlace> place = scalar_at(*block, values.size);
    if (!place || place->offset == values.size) return std::nullopt;
    if (!cut) cut = std::move(place);
  }
  if (!cut) return std::nullopt;
  const std::string text = fmt::format("the {} bytes end within `{}`, which is {}", values.size,
                                       cut->path, name_of(cut->scalar));
  if (cut->scalar.number == Number::Float && !values.as_bits) {
    throw Failure(fmt::format("{}: {}; the data may be cut short",
                              values.file.empty() ? what : values.file, text));
  }
  return fmt::format("{}: {}, so zeros fill it", what, text);
}

}  // namespace

std::optional<std::string> check_types(const Values& values, Blocks blocks, std::string_view what) {
  if (values.array && !values.as_bits) check_array(values, blocks, what);
  for (const GivenAddress& address : values.addresses) {
    const auto fits_as = [&](Scalar half) { return !misread_at(blocks, address.offset, half); };
    if (fits_as({Number::Uint, 8}) || (fits_as({}) && address.offset % 8 == 0)) continue;
    throw cli::UsageError(fmt::format("{}: `address:{}` is at byte {}, where no address begins",
                                      what, address.target, address.offset));
  }
  std::optional<std::string> remark;
  for (const TypedNumber& number : values.typed) {
    const std::string given = fmt::format("{}:{}", name_of(number.scalar), number.text);
    if (const auto place = misread_at(blocks, number.offset, number.scalar)) {
      throw cli::UsageError(fmt::format(
          "{0}: `{1}` at byte {2} is {3}, and byte {4} is given {5}; name that type, mend the "
          "padding, or write bits:{5} for these very bits",
          what, place->path, place->offset, name_of(place->scalar), number.offset, given));
    }
    bool has_place = false;
    const bool is_read = std::ranges::any_of(blocks, [&](const DataType* block) {
      if (!scalar_at(*block, number.offset)) return false;
      has_place = true;
      return number.offset < readable_bytes(*block, 4 * values.words.size());
    });
    if (is_read || remark || (!has_place && number.text.starts_with("random:"))) continue;
    remark = fmt::format("{}: the shader does not see {} at byte {}, which is {}", what, given,
                         number.offset,
                         has_place ? "in an element that is not whole" : "padding or past the end");
  }
  const std::optional<std::string> ending = check_end(values, blocks, what);
  return remark ? remark : ending;
}

uint32_t spare_bytes(const Values& values, const DataType& block) {
  uint64_t end = values.size;
  if (const auto cut = scalar_at(block, end); cut && cut->offset < end)
    end = cut->offset + cut->scalar.bytes;
  return 4 * values.words.size() - std::min<uint64_t>(end, 4 * values.words.size());
}

}  // namespace gpuc::run
