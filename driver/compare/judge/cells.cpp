#include "driver/compare/judge/cells.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/device/job/texel_format.h"
#include "backend/spirv/interface/data.h"
#include "driver/compare/inputs/values.h"

namespace gpuc::compare {
namespace {

using Kind = Cell::Kind;
using run::DataType;

constexpr uint64_t kTexelBytes = sizeof(run::Texel);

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

uint64_t value_in(const Cell& cell, std::span<const uint32_t> words) {
  if (cell.byte + cell.scalar.bytes > words.size_bytes()) return 0;
  if (cell.is_stage_output() && cell.scalar.bytes < 4) {
    // A location has a word for each component, however narrow.
    return bits_of(cell.scalar, number_of({cell.scalar.number}, words[cell.byte / 4]));
  }
  const uint64_t bits = run::load_bits(words, cell.byte, cell.scalar.bytes);
  if (cell.format == spv::ImageFormatUnknown) return bits;
  run::Texel texel = {};
  texel[cell.byte / 4 % 4] = bits;
  return run::stored_as(cell.format, texel)[cell.byte / 4 % 4];
}

sim::Writer writer_in(const Cell& cell, std::span<const sim::Writer> writers) {
  if (cell.byte / 4 >= writers.size()) return {};
  sim::Writer writer = writers[cell.byte / 4];
  if (cell.is_stage_output()) return writer;
  const uint32_t own = ((1U << std::min(cell.scalar.bytes, 4U)) - 1) << cell.byte % 4;
  writer.overwritten &= own;
  return (writer.bytes & own) != 0 ? writer : sim::Writer{};
}

/// The scalar of a block that holds a byte.
struct Holder {
  const DataType* type = nullptr;
  uint64_t byte = 0;
  uint64_t first_byte = 0;
  bool is_accessed = false;
};

Holder holder_of(const DataType& type, uint64_t byte, Holder at) {
  if (byte < at.byte) return {};
  at.is_accessed |= type.accessed;
  if (type.kind == DataType::Kind::Scalar) {
    at.type = &type;
    return byte - at.byte < type.scalar.bytes ? at : Holder{};
  }
  if (type.kind == DataType::Kind::Array) {
    const uint64_t index = (byte - at.byte) / std::max(type.stride, 1U);
    at.byte += index * type.stride;
    return type.count != 0 && index >= type.count ? Holder{} : holder_of(type.parts[0], byte, at);
  }
  const bool is_struct = type.kind == DataType::Kind::Struct;
  for (size_t index = is_struct ? type.parts.size() : type.count; index-- > 0;) {
    const DataType& inner = type.parts[is_struct ? index : 0];
    const uint64_t offset = is_struct ? inner.offset : index * type.stride;
    const Holder found =
        holder_of(inner, byte, {nullptr, at.byte + offset, at.first_byte + offset, at.is_accessed});
    if (found.type) return found;
  }
  return {};
}

/// Of several views, one that the code uses is best, and then one that has a float there.
Holder best_holder(const std::vector<const DataType*>& views, uint64_t byte) {
  const auto rank = [](const Holder& each) {
    return std::tuple(each.type != nullptr, each.is_accessed,
                      each.type && is_float(each.type->scalar));
  };
  Holder best;
  for (const DataType* view : views) {
    if (const Holder holder = holder_of(*view, byte, {}); rank(holder) > rank(best)) best = holder;
  }
  return best;
}

bool holds(const run::Varying& varying, uint32_t location, uint64_t component) {
  return varying.location == location && component >= varying.component &&
         component < varying.component + varying.count * std::max(varying.scalar.bytes / 4, 1U);
}

class Scanner {
 public:
  Scanner(const Pair& pair, const Both<const sim::Outcome*>& outcomes,
          const std::function<void(const Reading&)>& visit)
      : pair_(pair),
        original_(pair.sides[pair.original()].entry),
        port_(pair.sides[pair.port].entry),
        outcomes_(outcomes),
        visit_(visit) {}

  void scan() {
    const run::Outputs& outputs = outcomes_[0]->outputs;
    for (size_t pixel = 0; pixel < outputs.killed.size(); ++pixel) {
      if (!is_killed(pixel)) continue;
      const Cell cell{.kind = Kind::Killed, .invocation = pixel, .scalar = {run::Number::Bool}};
      visit_({cell, {value_of(cell, outputs), value_of(cell, outcomes_[1]->outputs)}});
    }
    for (const auto& [slot, words] : outputs.buffers) scan_buffer(slot);
    for (const auto& [slot, image] : outputs.images) scan_image(slot);
    for (const run::Varying& output : original_.outputs) scan_location(output);
    for (const run::BuiltInVarying& output : original_.built_in_outputs) scan_built_in(output);
  }

 private:
  bool is_killed(size_t invocation) const {
    return std::ranges::any_of(outcomes_, [&](const sim::Outcome* outcome) {
      return invocation < outcome->outputs.killed.size() && outcome->outputs.killed[invocation];
    });
  }

  /// `place` completes the cell that holds `cell.byte`, and says whether it counts.
  void scan_part(Cell cell, auto place) {
    const Both<std::span<const uint32_t>> words = {words_of(cell, outcomes_[0]->outputs),
                                                   words_of(cell, outcomes_[1]->outputs)};
    const Both<std::span<const sim::Writer>> writers = {writers_of(cell, outcomes_[0]->writers),
                                                        writers_of(cell, outcomes_[1]->writers)};
    const uint64_t end = std::min(words[0].size_bytes(), words[1].size_bytes());
    for (uint64_t byte = 0; byte < end;) {
      const auto wrote = [&](auto list) {
        return byte / 4 < list.size() && list[byte / 4].instruction;
      };
      cell.byte = byte;
      if (!(wrote(writers[0]) || wrote(writers[1])) || !place(cell)) {
        byte = byte / 4 * 4 + 4;
        continue;
      }
      byte = cell.byte + std::max(cell.scalar.bytes, cell.is_stage_output() ? 4U : 1U);
      const Reading reading{cell,
                            {value_in(cell, words[0]), value_in(cell, words[1])},
                            {writer_in(cell, writers[0]), writer_in(cell, writers[1])}};
      if (reading.writers[0].instruction || reading.writers[1].instruction) visit_(reading);
    }
  }

  void scan_buffer(run::Slot slot) {
    const std::vector<const DataType*> originals = pair_.views_at(pair_.original(), slot);
    const std::vector<const DataType*> ports = pair_.views_at(pair_.port, slot);
    scan_part({Kind::Buffer, slot}, [&](Cell& cell) {
      Holder holder = best_holder(originals, cell.byte);
      cell.is_exact = !holder.type || !is_float(holder.type->scalar);
      if (cell.is_exact) {
        const Holder theirs = best_holder(ports, cell.byte);
        if (theirs.type && (!holder.type || is_float(theirs.type->scalar))) holder = theirs;
      }
      cell.scalar = holder.type ? holder.type->scalar : run::Scalar{.bytes = 1};
      cell.first_byte = holder.type ? holder.first_byte : UINT64_MAX;
      if (holder.type) cell.byte = holder.byte;
      return true;
    });
  }

  void scan_image(run::Slot slot) {
    const run::Resource* resource = pair_.merged.resource(slot.set, slot.binding);
    if (!resource) return;
    const spv::ImageFormat format = resource->image.format;
    const std::array<uint8_t, 4> bits = format == spv::ImageFormatUnknown
                                            ? std::array<uint8_t, 4>{1, 1, 1, 1}
                                            : run::texel_format(format).bits;
    const auto declares = [&](const Side& side) {
      const run::Resource* own = side.entry.resource(slot.set, slot.binding);
      return own && own->image.format == format;
    };
    scan_part(
        {.kind = Kind::Image,
         .slot = slot,
         .scalar = {resource->image.texel},
         .format = std::ranges::all_of(pair_.sides, declares) ? spv::ImageFormatUnknown : format},
        [&](Cell& cell) {
          cell.first_byte = cell.byte % kTexelBytes;
          return bits[cell.first_byte / 4] != 0;
        });
  }

  void scan_location(const run::Varying& output) {
    scan_part({.kind = Kind::Location, .number = output.location, .scalar = output.scalar},
              [&](Cell& cell) {
                cell.first_byte = cell.byte % kTexelBytes;
                cell.invocation = cell.byte / kTexelBytes;
                const auto is_there = [&](const run::Varying& each) {
                  return holds(each, output.location, cell.first_byte / 4);
                };
                return is_there(output) && !is_killed(cell.invocation) &&
                       std::ranges::any_of(port_.outputs, is_there);
              });
  }

  void scan_built_in(const run::BuiltInVarying& output) {
    const auto twin =
        std::ranges::find(port_.built_in_outputs, output.built_in, &run::BuiltInVarying::built_in);
    if (twin == port_.built_in_outputs.end() || twin->count != output.count) return;
    scan_part({.kind = Kind::BuiltIn, .number = output.built_in, .scalar = output.scalar},
              [&](Cell& cell) {
                cell.first_byte = cell.byte / 4 % output.count * 4;
                cell.invocation = cell.byte / 4 / output.count;
                return !is_killed(cell.invocation);
              });
  }

  const Pair& pair_;
  const run::Interface& original_;
  const run::Interface& port_;
  const Both<const sim::Outcome*>& outcomes_;
  const std::function<void(const Reading&)>& visit_;
};

std::string path_at(const Pair& pair, const Cell& cell) {
  for (size_t side = 0; side < 2; ++side) {
    for (const DataType* view : pair.views_at(side, cell.slot)) {
      const auto place = run::scalar_at(*view, cell.byte);
      if (place && place->offset == cell.byte && place->scalar.bytes == cell.scalar.bytes)
        return fmt::format("`{}`", place->path);
    }
  }
  return "padding";
}

std::string whereabouts(run::Slot buffer) {
  return buffer.set == run::kAddressedSet ? "behind a device address"
                                          : "at binding " + run::name_of(buffer);
}

std::string name_of_stage_output(const Pair& pair, const Cell& cell) {
  if (cell.kind == Kind::Killed) return "whether the pixel is killed";
  const run::Interface& entry = pair.sides[0].entry;
  const uint64_t word = cell.first_byte / 4;
  if (cell.kind == Kind::BuiltIn) {
    const auto built_in = static_cast<spv::BuiltIn>(cell.number);
    const bool is_one =
        std::ranges::find(entry.built_in_outputs, built_in, &run::BuiltInVarying::built_in)
            ->count == 1;
    return fmt::format("the built-in `{}{}`", run::name_of(built_in),
                       is_one ? "" : fmt::format("[{}]", word));
  }
  const run::Varying& output = *std::ranges::find_if(
      entry.outputs, [&](const run::Varying& each) { return holds(each, cell.number, word); });
  const char component = "xyzw"[(word - output.component) / std::max(output.scalar.bytes / 4, 1U)];
  return fmt::format("`{}{}` at {}", output.name,
                     output.count == 1 ? "" : fmt::format(".{}", component),
                     pair.output_location(cell.number));
}

}  // namespace

void read_cells(const Pair& pair, const Both<const sim::Outcome*>& outcomes,
                const std::function<void(const Reading&)>& visit) {
  Scanner(pair, outcomes, visit).scan();
}

uint64_t value_of(const Cell& cell, const run::Outputs& outputs) {
  if (cell.kind == Kind::Killed) return outputs.killed[cell.invocation] ? 1 : 0;
  return value_in(cell, words_of(cell, outputs));
}

sim::Writer writer_of(const Cell& cell, const sim::Outcome& outcome) {
  return writer_in(cell, writers_of(cell, outcome.writers));
}

std::string name_of(const Pair& pair, const Cell& cell, const run::Job& job) {
  if (cell.is_stage_output()) return name_of_stage_output(pair, cell);
  const std::string binding = run::name_of(cell.slot);
  if (cell.kind == Kind::Buffer)
    return fmt::format("{} {}, offset {}", path_at(pair, cell), whereabouts(cell.slot), cell.byte);
  const run::Image& image = job.images.at(cell.slot);
  const size_t texel = cell.byte / kTexelBytes / image.samples;
  const size_t row = texel / image.extent[0];
  return fmt::format("`{}` at binding {}, texel ({}, {}, {}).{}",
                     pair.merged.resource(cell.slot.set, cell.slot.binding)->name, binding,
                     texel % image.extent[0], row % image.extent[1], row / image.extent[1],
                     "xyzw"[cell.first_byte / 4]);
}

std::string name_of_output(const Pair& pair, const Cell& cell) {
  if (cell.is_stage_output()) return name_of_stage_output(pair, cell);
  const std::string binding = run::name_of(cell.slot);
  if (cell.kind == Kind::Image) {
    return fmt::format("`{}.{}` at binding {}",
                       pair.merged.resource(cell.slot.set, cell.slot.binding)->name,
                       "xyzw"[cell.first_byte / 4], binding);
  }
  std::string path;
  for (const char c : path_at(pair, cell)) {
    if (!path.ends_with('[') || c == ']') path += c;
  }
  return fmt::format("{} {}", path, whereabouts(cell.slot));
}

}  // namespace gpuc::compare
