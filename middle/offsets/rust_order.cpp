#include "middle/offsets/rust_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

namespace gpuc {
namespace {

/// The end of the struct towards which the largest niche is moved.
enum class Towards : uint8_t { Start, End };

std::vector<uint32_t> declared_order(size_t count) {
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Placement place(std::span<const FieldBytes> fields, std::span<const uint32_t> order, Towards end) {
  Placement placed{{order.begin(), order.end()}, std::vector<uint64_t>(fields.size())};
  for (const uint32_t i : order) {
    const FieldBytes& field = fields[i];
    const uint64_t offset = placed.offsets[i] =
        round_up(std::max(placed.end, field.least_offset), field.align);
    placed.end = offset + field.size;
    const bool ties = end == Towards::End && field.niche.values == placed.niche.values;
    if (field.niche.values > placed.niche.values || ties) {
      placed.niche = {field.niche.values, offset + field.niche.offset, field.niche.bytes};
    }
  }
  return placed;
}

/// The first `sorted` fields go by falling alignment, where a size that is a multiple of a larger
/// power of two counts as that alignment. Among equals the niche decides, and then the declaration.
Placement sort_and_place(std::span<const FieldBytes> fields, size_t sorted, Towards end) {
  uint64_t widest = 1;
  uint64_t most_values = 0;
  for (const FieldBytes& field : fields.first(sorted)) {
    widest = std::max(widest, field.align);
    most_values = std::max(most_values, field.niche.values);
  }
  const auto rank = [&](uint32_t i) {
    const auto [size, align, niche, least_offset] = fields[i];
    int group = std::countr_zero(std::max(size, align));
    const auto values = static_cast<int64_t>(niche.values);
    if (end == Towards::Start) {
      if (most_values != 0) group = std::min(group, std::countr_zero(widest));
      return std::tuple(-group, -values, values == 0 ? 0 : static_cast<int64_t>(niche.offset));
    }
    if (niche.values == most_values) group = std::countr_zero(align);
    return std::tuple(-group, values, values == 0 ? 0 : -static_cast<int64_t>(size - niche.offset));
  };
  std::vector<uint32_t> order = declared_order(fields.size());
  std::ranges::stable_sort(std::span(order).first(sorted), {}, rank);
  return place(fields, order, end);
}

}  // namespace

Niche niche_of(const EnumInfo& info, uint64_t bytes) {
  const uint64_t all = uint64_t{1} << 8 * bytes;
  // The variants may wrap around, so the values that they leave are the widest gap between two.
  std::vector<uint64_t> values;
  values.reserve(info.variants.size() + 1);
  for (const EnumInfo::Variant& variant : info.variants) values.push_back(variant.value % all);
  if (values.empty()) return {};
  std::ranges::sort(values);
  values.push_back(values.front() + all);
  Niche niche{.bytes = bytes};
  for (size_t i = 1; i < values.size(); ++i) {
    niche.values = std::max(niche.values, values[i] - values[i - 1] - 1);
  }
  return niche;
}

Placement place_in_order(std::span<const FieldBytes> fields) {
  return place(fields, declared_order(fields.size()), Towards::Start);
}

Placement place_as_rustc(std::span<const FieldBytes> fields, uint64_t align, bool keeps_last) {
  const size_t sorted = fields.size() - (keeps_last ? 1 : 0);
  Placement usual = sort_and_place(fields, sorted, Towards::Start);
  const uint64_t before = usual.niche.offset;
  if (keeps_last || usual.niche.values == 0 || before == 0) return usual;
  // The niche is in the middle. The other way is taken if it leaves more room on one side of it.
  const uint64_t after = round_up(usual.end, align) - before - usual.niche.bytes;
  Placement other = sort_and_place(fields, sorted, Towards::End);
  return after != 0 && other.niche.offset > std::max(before, after) ? other : usual;
}

}  // namespace gpuc
