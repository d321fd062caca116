#include "driver/compare/cells.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/device/job/texel_format.h"
#include "backend/spirv/interface/data.h"

namespace gpuc::compare {
namespace {

using Kind = Cell::Kind;

template <class Key, class T>
std::span<const T> part(const std::map<Key, std::vector<T>>& parts, const Key& key) {
  const auto found = parts.find(key);
  return found == parts.end() ? std::span<const T>() : found->second;
}

std::span<const uint32_t> words_of(std::span<const run::Texel> texels) {
  return {reinterpret_cast<const uint32_t*>(texels.data()), 4 * texels.size()};
}

std::span<const uint32_t> words_of(const Cell& cell, const run::Outputs& outputs) {
  if (cell.kind == Kind::Buffer) return part(outputs.buffers, cell.slot);
  if (cell.kind == Kind::Location) return words_of(part(outputs.locations, cell.number));
  if (cell.kind == Kind::BuiltIn) return part(outputs.built_ins, cell.number);
  const auto image = outputs.images.find(cell.slot);
  return image == outputs.images.end() ? std::span<const uint32_t>()
                                       : words_of(image->second.levels[0]);
}

std::span<const sim::Writer> writers_of(const Cell& cell, const sim::Writers& writers) {
  switch (cell.kind) {
    case Kind::Buffer: return part(writers.buffers, cell.slot);
    case Kind::Image: return part(writers.images, cell.slot);
    case Kind::Location: return part(writers.locations, cell.number);
    case Kind::BuiltIn: return part(writers.built_ins, cell.number);
    case Kind::Killed: break;
  }
  return {};
}

class Scanner {
 public:
  Scanner(const Both<Side>& sides, const Both<sim::Outcome>& outcomes)
      : a_(sides[0].entry), b_(sides[1].entry), outcomes_(outcomes) {}

  CellComparison scan() {
    const run::Outputs& outputs = outcomes_[0].outputs;
    for (size_t pixel = 0; pixel < outputs.killed.size(); ++pixel) {
      if (outputs.killed[pixel]) ++result_.compared;
      if (outputs.killed[pixel] == outcomes_[1].outputs.killed[pixel]) continue;
      result_.unequal.push_back({.kind = Kind::Killed,
                                 .word = pixel,
                                 .scalar = {run::Number::Bool},
                                 .name = "whether the pixel is killed"});
    }
    for (const auto& [slot, words] : outputs.buffers) scan_buffer(slot);
    for (const auto& [slot, image] : outputs.images) scan_image(slot, image);
    for (const run::Varying& output : a_.outputs) scan_location(output);
    for (const run::BuiltInVarying& output : a_.built_in_outputs) scan_built_in(output);
    return std::move(result_);
  }

 private:
  bool killed(size_t invocation) const {
    return std::ranges::any_of(outcomes_, [&](const sim::Outcome& outcome) {
      return invocation < outcome.outputs.killed.size() && outcome.outputs.killed[invocation];
    });
  }

  /// Looks at the `wanted` words of one output. `identify` completes a cell whose words are not
  /// equal, and says whether it counts.
  void scan_words(Cell cell, auto wanted, auto identify) {
    const auto a = words_of(cell, outcomes_[0].outputs);
    const auto b = words_of(cell, outcomes_[1].outputs);
    const Both<std::span<const sim::Writer>> writers = {writers_of(cell, outcomes_[0].writers),
                                                        writers_of(cell, outcomes_[1].writers)};
    for (size_t word = 0; word < std::min(a.size(), b.size()); ++word) {
      const auto wrote = [&](auto list) { return word < list.size() && list[word].instruction; };
      if (!std::ranges::any_of(writers, wrote) || !wanted(word)) continue;
      cell.word = word;
      if (a[word] != b[word]) {
        if (!identify(cell)) continue;
        result_.unequal.push_back(cell);
        word = cell.word + cell.scalar.bytes / 4 - 1;
      }
      ++result_.compared;
    }
  }

  void scan_buffer(run::Slot slot) {
    const run::Resource* a = a_.resource(slot.set, slot.binding);
    const run::Resource* b = b_.resource(slot.set, slot.binding);
    if (!a || !b || !a->is_buffer() || !b->is_buffer()) return;
    scan_words(
        {Kind::Buffer, slot}, [](size_t) { return true; },
        [&](Cell& cell) {
          const auto in_a = run::scalar_at(a->block, 4 * cell.word);
          const auto in_b = run::scalar_at(b->block, 4 * cell.word);
          if (!in_a || !in_b) return false;  // padding
          const run::ScalarPlace& place = in_b->scalar.number == run::Number::Float ? *in_b : *in_a;
          cell.scalar = place.scalar.bytes < 4 ? run::Scalar{} : place.scalar;
          cell.word = place.offset / 4;
          cell.name = fmt::format("`{}` at binding {}, offset {}", in_a->path, run::name_of(slot),
                                  place.offset);
          return true;
        });
  }

  void scan_image(run::Slot slot, const run::Image& image) {
    const run::Resource* a = a_.resource(slot.set, slot.binding);
    const run::Resource* b = b_.resource(slot.set, slot.binding);
    if (!a || !b) return;
    const Cell first{.kind = Kind::Image,
                     .slot = slot,
                     .scalar = {a->image.texel},
                     .format = std::max(a->image.format, b->image.format)};
    scan_words(
        first, [](size_t) { return true; },
        [&](Cell& cell) {
          const size_t texel = cell.word / 4 / image.samples;
          const size_t row = texel / image.extent[0];
          cell.name =
              fmt::format("`{}` at binding {}, texel ({}, {}, {}).{}", a->name, run::name_of(slot),
                          texel % image.extent[0], row % image.extent[1], row / image.extent[1],
                          "xyzw"[cell.word % 4]);
          return true;
        });
  }

  void scan_location(const run::Varying& output) {
    const auto holds = [](const run::Varying& varying, size_t word) {
      return word % 4 >= varying.component &&
             word % 4 < varying.component + varying.count * varying.scalar.bytes / 4;
    };
    const auto wanted = [&](size_t word) {
      return holds(output, word) && !killed(word / 4) &&
             std::ranges::any_of(b_.outputs, [&](const run::Varying& twin) {
               return twin.location == output.location && holds(twin, word);
             });
    };
    scan_words({.kind = Kind::Location, .number = output.location, .scalar = output.scalar}, wanted,
               [&](Cell& cell) {
                 const size_t words = output.scalar.bytes / 4;
                 cell.word -= cell.word % words;
                 const std::string component =
                     output.count == 1
                         ? ""
                         : fmt::format(".{}", "xyzw"[(cell.word % 4 - output.component) / words]);
                 cell.name =
                     fmt::format("`{}{}` at location {}", output.name, component, output.location);
                 return true;
               });
  }

  void scan_built_in(const run::BuiltInVarying& output) {
    const auto twin =
        std::ranges::find(b_.built_in_outputs, output.built_in, &run::BuiltInVarying::built_in);
    if (twin == b_.built_in_outputs.end() || twin->count != output.count) return;
    const auto wanted = [&](size_t word) { return !killed(word / output.count); };
    scan_words({.kind = Kind::BuiltIn, .number = output.built_in, .scalar = output.scalar}, wanted,
               [&](Cell& cell) {
                 const std::string index =
                     output.count == 1 ? "" : fmt::format("[{}]", cell.word % output.count);
                 cell.name =
                     fmt::format("the built-in `{}{}`", run::name_of(output.built_in), index);
                 return true;
               });
  }

  const run::Interface& a_;
  const run::Interface& b_;
  const Both<sim::Outcome>& outcomes_;
  CellComparison result_;
};

}  // namespace

uint64_t value_of(const Cell& cell, const sim::Outcome& outcome) {
  if (cell.kind == Kind::Killed) return outcome.outputs.killed[cell.word] ? 1 : 0;
  const uint64_t bits =
      run::load_bits(words_of(cell, outcome.outputs), 4 * cell.word, cell.scalar.bytes);
  if (cell.kind != Kind::Image) return bits;
  run::Texel texel = {};
  texel[cell.word % 4] = bits;
  return run::stored_as(cell.format, texel)[cell.word % 4];
}

sim::Writer writer_of(const Cell& cell, const sim::Outcome& outcome) {
  const auto writers = writers_of(cell, outcome.writers);
  return cell.word < writers.size() ? writers[cell.word] : sim::Writer{};
}

CellComparison compare_cells(const Both<Side>& sides, const Both<sim::Outcome>& outcomes) {
  return Scanner(sides, outcomes).scan();
}

}  // namespace gpuc::compare
