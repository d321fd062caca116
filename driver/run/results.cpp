#include "driver/run/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "backend/spirv/interface/data.h"
#include "driver/render/terminal.h"
#include "driver/run/made_up_json.h"

namespace gpuc::run {
namespace {

using Json = nlohmann::ordered_json;
using Kind = DataType::Kind;

/// A typed place in some words.
struct Value {
  const DataType& type;
  std::span<const uint32_t> words;
  uint64_t offset = 0;
  /// This marks the words that are undefined, and may be empty.
  std::span<const uint8_t> unwritten = {};
  /// The bytes of the words that count.
  uint64_t end = words.size_bytes();

  /// Members, components, or the elements that begin within the words.
  uint64_t size() const {
    if (type.kind == Kind::Struct) return type.parts.size();
    if (type.kind != Kind::Array) return type.count;
    if (offset >= end) return 0;
    const uint64_t begun = (end - offset - 1) / std::max(type.stride, 1U) + 1;
    return type.count == 0 ? begun : std::min<uint64_t>(begun, type.count);
  }
  Value operator[](uint64_t index) const {
    if (type.kind == Kind::Struct)
      return {type.parts[index], words, offset + type.parts[index].offset, unwritten, end};
    return {type.parts[0], words, offset + index * type.stride, unwritten, end};
  }
  bool is_undefined() const { return offset / 4 < unwritten.size() && unwritten[offset / 4] != 0; }
  /// Of a scalar. Nothing if the words end before it does.
  std::optional<uint64_t> bits() const {
    if (offset + type.scalar.bytes > end) return std::nullopt;
    return load_bits(words, offset, type.scalar.bytes);
  }
};

/// One of a stage's inputs or outputs, with each invocation's value `stride` words after the last.
struct Column {
  std::string name;
  /// None for a built-in.
  std::optional<uint32_t> location;
  DataType type;
  std::span<const uint32_t> words;
  uint32_t first = 0;
  size_t stride = 4;
  std::span<const uint8_t> unwritten = {};

  Value operator[](size_t invocation) const {
    return {type, words, 4 * (invocation * stride + first), unwritten};
  }
};

size_t invocation_count(const Interface& entry, const Job& job) {
  if (entry.stage == Stage::Compute) return 0;
  return entry.stage == Stage::Vertex ? job.vertex_count : size_t{job.width} * job.height;
}

using Marks = std::map<uint32_t, std::vector<uint8_t>>;

std::span<const uint8_t> marks_at(const Marks& marks, uint32_t place) {
  const auto found = marks.find(place);
  return found == marks.end() ? std::span<const uint8_t>() : found->second;
}

/// With `unwritten` they are outputs, of which one that the code never names is shown too.
std::vector<Column> columns_of(const std::vector<Varying>& varyings,
                               const std::map<uint32_t, std::vector<Texel>>& values,
                               const Marks& unwritten = {}) {
  std::vector<Column> columns;
  for (const Varying& varying : varyings) {
    const auto found = values.find(varying.location);
    if (found == values.end() || (!varying.used && !unwritten.contains(varying.location))) continue;
    columns.push_back(
        {varying.name.empty() ? fmt::format("location {}", varying.location) : varying.name,
         varying.location,
         vector_of(in_location(varying.scalar), varying.count),
         {reinterpret_cast<const uint32_t*>(found->second.data()), 4 * found->second.size()},
         varying.component,
         4,
         marks_at(unwritten, varying.location)});
  }
  return columns;
}

std::vector<Column> output_columns(const Interface& entry, const Outputs& outputs) {
  std::vector<Column> columns =
      columns_of(entry.outputs, outputs.locations, outputs.unwritten_locations);
  for (const BuiltInVarying& output : entry.built_in_outputs) {
    const auto found = outputs.built_ins.find(output.built_in);
    // GLSL declares all of `gl_PerVertex` for any shader, and only the position is always needed.
    const bool matters = output.used || output.built_in == spv::BuiltInPosition;
    if (!matters || found == outputs.built_ins.end()) continue;
    columns.push_back({name_of(output.built_in),
                       {},
                       vector_of(output.scalar, output.count),
                       found->second,
                       0,
                       output.count,
                       marks_at(outputs.unwritten_built_ins, output.built_in)});
  }
  return columns;
}

struct Bound {
  Slot slot;
  const Resource& resource;
  Value block;
};

std::vector<Bound> buffers_of(const Interface& entry, const Job& job,
                              const std::map<Slot, Words>& buffers, bool only_storage) {
  std::vector<Bound> list;
  for (const auto& [slot, words] : buffers) {
    const Resource* resource = entry.resource(slot.set, slot.binding);
    if (resource && (!only_storage || resource->kind == ResourceKind::StorageBuffer)) {
      const uint64_t end = job.spare_bytes.contains(slot) ? job.bytes_in(slot) : 4 * words.size();
      list.push_back({slot, *resource, {resource->block, words, 0, {}, end}});
    }
  }
  return list;
}

/// Writes values for a person to read.
class TextWriter {
 public:
  explicit TextWriter(bool abridges = false) : abridges_(abridges) {}

  /// Calls `show` with each index of a list, or if that is long with those at its ends, and `skip`
  /// with the count of those between.
  void each_shown(uint64_t size, uint64_t at_each_end, const std::function<void(uint64_t)>& show,
                  const std::function<void(uint64_t)>& skip) {
    for (uint64_t index = 0; index < size; ++index) {
      if (abridges_ && index == at_each_end && size > 8 * at_each_end) {
        skip(size - 2 * at_each_end);
        index = size - at_each_end;
        is_abridged = true;
      }
      show(index);
    }
  }

  void each_line(uint64_t size, const std::function<void(uint64_t)>& show) {
    each_shown(size, kLinesAtEachEnd, show,
               [&](uint64_t count) { text += fmt::format("  ... {} more ...\n", count); });
  }

  /// A line for each vector, matrix, and array of scalars.
  void lines(const Value& value, const std::string& path) {
    const DataType& type = value.type;
    if (type.kind == Kind::Struct) {
      for (size_t member = 0; member < type.parts.size(); ++member)
        lines(value[member], member_path(path, type, member));
    } else if (type.kind == Kind::Array && type.parts[0].kind != Kind::Scalar) {
      each_line(value.size(),
                [&](uint64_t index) { lines(value[index], fmt::format("{}[{}]", path, index)); });
    } else {
      line(path.empty() ? "value" : path, value);
    }
  }

  void buffers(const std::vector<Bound>& buffers) {
    for (const auto& [slot, resource, block] : buffers) {
      text += fmt::format("buffer {}\n", name_of(slot));
      lines(block, resource.block.name);
    }
  }

  void row(const std::vector<Column>& columns, size_t invocation) {
    for (const Column& column : columns) line(column.name, column[invocation]);
  }

  std::string text;
  bool is_abridged = false;

 private:
  static constexpr uint64_t kLinesAtEachEnd = 4;
  static constexpr uint64_t kNumbersAtEachEnd = 16;

  void line(const std::string& name, const Value& value) {
    text += fmt::format("  {} = ", printable(name));
    in_line(value);
    text += '\n';
  }

  void in_line(const Value& value) {
    if (value.type.kind == Kind::Scalar) {
      const auto bits = value.bits();
      text += value.is_undefined() ? "undefined"
              : bits               ? value_text(value.type.scalar, *bits)
                                   : "_";
      return;
    }
    const bool vector = value.type.kind == Kind::Vector;
    text += vector ? '(' : '[';
    each_shown(
        value.size(), kNumbersAtEachEnd,
        [&](uint64_t index) {
          if (index != 0) text += ", ";
          in_line(value[index]);
        },
        [&](uint64_t count) { text += fmt::format(", ... {} more ...", count); });
    text += vector ? ')' : ']';
  }

  bool abridges_;
};

Json json_of(const Value& value) {
  const DataType& type = value.type;
  if (type.kind == Kind::Scalar) {
    if (value.is_undefined()) return "undefined";
    const auto bits = value.bits();
    if (!bits) return nullptr;
    const std::string text = value_text(type.scalar, *bits);
    if (type.scalar.number != Number::Float) return Json::parse(text);
    // JSON has no number for "nan" or "inf". Going through the text keeps a float's digits few.
    return std::isfinite(float_value(type.scalar, *bits)) ? Json::parse(text) : Json(text);
  }
  Json json = type.kind == Kind::Struct ? Json::object() : Json::array();
  for (uint64_t index = 0, size = value.size(); index < size; ++index) {
    if (type.kind != Kind::Struct) {
      json.push_back(json_of(value[index]));
    } else {
      const std::string& name = type.parts[index].name;
      json[name.empty() ? std::to_string(index) : name] = json_of(value[index]);
    }
  }
  return json;
}

std::string line_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string results_text(const Interface& entry, const Job& job, const Outputs& outputs,
                         bool abridges) {
  TextWriter writer(abridges);
  writer.buffers(buffers_of(entry, job, outputs.buffers, true));
  const std::vector<Column> columns = output_columns(entry, outputs);
  writer.each_line(invocation_count(entry, job), [&](uint64_t index) {
    const bool pixel = entry.stage == Stage::Fragment;
    writer.text += pixel ? fmt::format("pixel ({}, {})\n", index % job.width, index / job.width)
                         : fmt::format("vertex {}\n", index);
    if (pixel && outputs.killed[index]) {
      writer.text += "  killed\n";
    } else {
      writer.row(columns, index);
    }
  });
  if (writer.is_abridged) writer.text += "`--format text` prints it all, and `--dump` saves it\n";
  return std::move(writer.text);
}

Json made_up_json(std::span<const MadeUp> inputs) {
  constexpr std::array<std::string_view, 4> kKinds = {"buffer", "image", "push_constants", "input"};
  Json list = Json::array();
  for (const auto& [kind, name, slot, location] : inputs) {
    Json json = {{"kind", kKinds.at(static_cast<size_t>(kind))}, {"name", name}};
    if (kind == MadeUp::Kind::Input) {
      json["location"] = location;
    } else if (kind != MadeUp::Kind::PushConstants) {
      json.update({{"set", slot.set}, {"binding", slot.binding}, {"element", slot.element}});
    }
    list.push_back(std::move(json));
  }
  return list;
}

std::vector<std::string> undefined_outputs(const Interface& entry, const Outputs& outputs) {
  std::vector<std::string> names;
  for (const Column& column :
       columns_of(entry.outputs, outputs.locations, outputs.unwritten_locations)) {
    if (std::ranges::count(column.unwritten, 1) != 0) names.push_back(column.name);
  }
  return names;
}

std::string results_json(const Interface& entry, const Job& job, const Outputs& outputs,
                         std::string_view device, const Remarks& remarks) {
  Json json = {{"entry", entry.name},
               {"stage", name_of(entry.stage)},
               {"device", device},
               {"buffers", Json::array()},
               {"outputs", Json::array()}};
  for (const auto& [slot, resource, block] : buffers_of(entry, job, outputs.buffers, true)) {
    // Whether a lone member is wrapped in a block is up to the compiler, so it never is here.
    json["buffers"].push_back({{"set", slot.set == kAddressedSet ? Json() : Json(slot.set)},
                               {"binding", slot.binding},
                               {"element", slot.element},
                               {"name", resource.name},
                               {"value", json_of(block.size() == 1 ? block[0] : block)}});
  }
  const bool pixels = entry.stage == Stage::Fragment;
  for (const Column& column : output_columns(entry, outputs)) {
    Json values = Json::array();
    for (size_t index = 0; index < invocation_count(entry, job); ++index) {
      values.push_back(pixels && outputs.killed[index] ? Json() : json_of(column[index]));
    }
    json["outputs"].push_back({{"name", column.name},
                               {"location", column.location ? Json(*column.location) : Json()},
                               {"values", std::move(values)}});
  }
  if (pixels)
    json.update({{"width", job.width}, {"height", job.height}, {"killed", outputs.killed}});
  if (!outputs.messages.empty()) json["messages"] = outputs.messages;
  json.update({{"made_up", made_up_json(remarks.made_up)}, {"notes", remarks.notes}});
  if (remarks.seconds) json["seconds"] = *remarks.seconds;
  return line_of(json);
}

std::string results_raw(const Interface& entry, const Job& job, const Outputs& outputs) {
  std::string bytes;
  for (const Bound& buffer : buffers_of(entry, job, outputs.buffers, true))
    bytes += bytes_of(outputs.buffers.at(buffer.slot)).substr(0, buffer.block.end);
  for (const auto& [location, values] : outputs.locations) bytes += bytes_of(values);
  return bytes;
}

std::string inputs_text(const Interface& entry, const Job& job) {
  TextWriter writer;
  std::string& text = writer.text;
  for (const SpecConstant& constant : entry.spec_constants) {
    const auto value = job.spec_constants.find(constant.id);
    if (value == job.spec_constants.end()) continue;
    text += fmt::format("specialisation constant {}\n  {} = {}\n", constant.id,
                        printable(constant.name), value_text(constant.scalar, value->second));
  }
  if (entry.push_constants) {
    text += "push constants\n";
    writer.lines({*entry.push_constants, job.push_constants}, entry.push_constants->name);
  }
  writer.buffers(buffers_of(entry, job, job.buffers, false));
  if (entry.stage == Stage::Vertex) {
    const std::vector<Column> columns = columns_of(entry.inputs, job.vertex_inputs);
    for (size_t index = 0; index < job.vertex_count; ++index) {
      text += fmt::format("vertex {}\n", index);
      writer.row(columns, index);
    }
  } else if (entry.stage == Stage::Fragment) {
    text += fmt::format("every pixel\n  frag_coord.z = {}\n", job.depth);
    std::map<uint32_t, std::vector<Texel>> planes;
    for (const auto& [location, plane] : job.fragment_inputs) {
      planes[location] = {plane.origin, std::bit_cast<Texel>(plane.per_x),
                          std::bit_cast<Texel>(plane.per_y)};
    }
    size_t row = 0;
    for (const char* title : {"at the top left\n", "added for each x\n", "added for each y\n"}) {
      text += title;
      writer.row(columns_of(entry.inputs, planes), row++);
    }
  }
  return text;
}

}  // namespace gpuc::run
