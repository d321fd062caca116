// Cuts a block into parameters and series. Both sides declare it, perhaps each in several ways, and
// every byte gets its value from one declaration: a float's if there is one, as any bits make an
// integer.
#include <fmt/format.h>

#include <algorithm>

#include "backend/spirv/interface/data.h"
#include "driver/compare/inputs/space.h"
#include "driver/compare/inputs/values.h"

namespace gpuc::compare {
namespace {

using run::DataType;
using Repeat = BlockShape::Repeat;
using Series = BlockShape::Series;

/// A longer array holds data, and not settings.
constexpr uint64_t kLongestListOfParameters = 8;
constexpr size_t kMostParameters = 400;
constexpr uint64_t kMostLength = 1 << 24;

/// A field that the code reads or writes.
struct Leaf {
  Series series;
  std::string name;
  const DataType* view;
  bool is_data;
};

class LeafFinder {
 public:
  LeafFinder(const DataType& view, std::vector<Leaf>& leaves) : view_(view), leaves_(leaves) {}

  void walk(const DataType& type, const std::string& name, Series at, bool is_data,
            bool is_accessed) {
    is_accessed |= type.accessed;
    if (type.kind == DataType::Kind::Struct) {
      for (size_t index = 0; index < type.parts.size(); ++index) {
        Series member = at;
        member.offset += type.parts[index].offset;
        walk(type.parts[index], run::member_path(name, type, index), member, is_data, is_accessed);
      }
    } else if (type.kind == DataType::Kind::Array) {
      at.repeats.push_back({type.count, std::max(type.stride, 1U)});
      const bool holds_structs = type.parts[0].kind == DataType::Kind::Struct;
      walk(type.parts[0], holds_structs ? name + "[]" : name, at,
           is_data || type.count == 0 || type.count > kLongestListOfParameters, is_accessed);
    } else if (is_accessed && type.pointee == 0) {
      for (const DataType* part = &type; !part->parts.empty(); part = part->parts.data())
        at.repeats.push_back({part->count, part->stride});
      at.scalar = type.scalar;
      at.is_matrix = type.kind == DataType::Kind::Matrix;
      leaves_.push_back({at, name, &view_, is_data});
    }
  }

 private:
  const DataType& view_;
  std::vector<Leaf>& leaves_;
};

bool covers(const Series& series, uint64_t byte) {
  if (byte < series.offset) return false;
  byte -= series.offset;
  std::vector<Repeat> repeats = series.repeats;
  std::ranges::sort(repeats, std::greater(), &Repeat::stride);
  for (const Repeat& repeat : repeats) {
    const uint64_t index = byte / repeat.stride;
    byte -= repeat.stride * (repeat.count == 0 ? index : std::min(index, repeat.count - 1));
  }
  return byte < series.scalar.bytes;
}

/// The offsets of a series' scalars, with no more than `most` of each repeat.
std::vector<uint64_t> first_offsets(const Series& series, uint64_t most) {
  constexpr size_t kMostOffsets = 4096;
  std::vector<uint64_t> offsets = {series.offset};
  for (const Repeat& repeat : series.repeats) {
    std::vector<uint64_t> more;
    for (const uint64_t offset : offsets) {
      for (uint64_t n = 0;
           n < most && (repeat.count == 0 || n < repeat.count) && more.size() < kMostOffsets; ++n)
        more.push_back(offset + n * repeat.stride);
    }
    offsets = std::move(more);
  }
  return offsets;
}

class BlockBuilder {
 public:
  BlockBuilder(Space& space, BlockShape& block)
      : space_(space), block_(block), key_(block.slot ? run::name_of(*block.slot) : "push") {}

  void add(const Leaf& leaf) {
    const std::vector<uint64_t> offsets = first_offsets(leaf.series, 2 * kLongestListOfParameters);
    const uint64_t last = leaf.series.scalar.bytes - 1;
    const auto is_whole = [&](uint64_t offset) {
      return is_taken(offset) && is_taken(offset + last);
    };
    if (std::ranges::all_of(offsets, is_whole)) return;
    if (!leaf.is_data && block_.parameters.size() + offsets.size() <= kMostParameters)
      return add_parameters(leaf, offsets);
    Series series = leaf.series;
    const bool is_shared = std::ranges::count(block_.series, series.offset, &Series::offset) != 0;
    series.fill =
        space_.add_fill(fmt::format("{}+{}{}", key_, series.offset,
                                    is_shared ? fmt::format(".{}", block_.series.size()) : ""),
                        fmt::format("`{}`", leaf.name), series.scalar);
    block_.series.push_back(std::move(series));
  }

  void add_length(const DataType& view) {
    constexpr uint64_t kPlainBytes = 16384;
    const uint64_t most = block_.descriptors > kLongestListOfParameters ? 61 : 1021;
    // Each array has another length, which tells them apart when an index is out of range.
    const uint64_t plain =
        (std::clamp<uint64_t>(kPlainBytes / block_.slices[0].stride, 31, most) | 1) +
        2 * space_.blocks.size();
    const std::string name = run::member_path(view.name, view, view.parts.size() - 1);
    block_.length = space_.add({Gene::Kind::Length,
                                key_ + ".length",
                                fmt::format("`{}`", name),
                                {},
                                plain,
                                1,
                                plain,
                                kMostLength});
  }

 private:
  bool is_taken(uint64_t byte) const {
    const auto holds = [&](const BlockShape::Parameter& each) {
      return byte - each.offset < space_.genes[each.gene].scalar.bytes;
    };
    return std::ranges::any_of(block_.parameters, holds) ||
           std::ranges::any_of(block_.series,
                               [&](const Series& each) { return covers(each, byte); });
  }

  void add_parameters(const Leaf& leaf, const std::vector<uint64_t>& offsets) {
    const Series& series = leaf.series;
    const uint64_t rows = series.repeats.empty() ? 1 : series.repeats.back().count;
    const uint64_t size =
        series.is_matrix ? rows * series.repeats[series.repeats.size() - 2].count : rows;
    GeneId field;
    for (size_t n = 0; n < offsets.size(); ++n) {
      if (n % size == 0) field = GeneId(space_.genes.size());
      if (is_taken(offsets[n])) continue;
      const auto place = run::scalar_at(*leaf.view, offsets[n]);
      const GeneId id = space_.add_parameter(fmt::format("{}+{}", key_, offsets[n]),
                                             fmt::format("`{}`", place ? place->path : leaf.name),
                                             series.scalar, field);
      block_.parameters.push_back({offsets[n], id});
      if (!series.is_matrix) continue;
      // Near the identity, the inverse is well conditioned.
      Gene& gene = space_.genes[id];
      gene.is_in_matrix = true;
      gene.plain = bits_of(gene.scalar, (n % size / rows == n % rows ? 1 : 0) +
                                            number_of(gene.scalar, gene.plain) / 2 - 0.1875);
    }
  }

  Space& space_;
  BlockShape& block_;
  std::string key_;
};

}  // namespace

uint64_t BlockShape::bytes(const Input& input) const {
  const uint64_t with_array = length ? slices[0].offset + input[length] * slices[0].stride : 0;
  return (std::max(fixed_bytes, with_array) + 3) / 4 * 4;
}

void add_block(Space& space, std::optional<run::Slot> slot, uint32_t descriptors,
               const std::vector<const run::DataType*>& views) {
  BlockShape block{slot, descriptors};
  BlockBuilder builder(space, block);
  std::vector<Leaf> leaves;
  for (const DataType* view : views) {
    block.fixed_bytes = std::max(block.fixed_bytes, run::fixed_size(*view));
    // Each descriptor of an array needs values of its own.
    LeafFinder(*view, leaves).walk(*view, view->name, {}, descriptors > 1, false);
    if (!run::has_runtime_array(*view)) continue;
    const uint64_t offset = run::size_with(*view, 0);
    block.slices.push_back({offset, std::max<uint64_t>(run::size_with(*view, 1) - offset, 1)});
    if (!block.length) builder.add_length(*view);
  }
  std::ranges::stable_sort(leaves, {}, [](const Leaf& leaf) {
    return std::tuple(leaf.is_data, !leaf.series.is_matrix, !is_float(leaf.series.scalar));
  });
  for (const Leaf& leaf : leaves) builder.add(leaf);
  space.blocks.push_back(std::move(block));
}

}  // namespace gpuc::compare
