#include "driver/run/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

#include "backend/spirv/interface/data.h"
#include "frontend/base/error.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

constexpr uint32_t kMostListedDescriptors = 4096;
constexpr uint32_t kMaxVertices = 1 << 22;
constexpr std::array<std::string_view, 2> kFilterNames = {"nearest", "linear"};
constexpr std::array<std::string_view, 3> kWrapNames = {"repeat", "mirror", "clamp"};

template <class Setting>
void add_setting(std::map<std::optional<Slot>, Setting>& settings, std::string_view option,
                 std::span<const std::string_view> names, std::string_view text,
                 std::span<const Interface> entries) {
  std::optional<Slot> slot;
  if (text.find('=') != text.npos) std::tie(slot, text) = parse_assignment(text, entries);
  const auto found = std::ranges::find(names, text);
  if (found == names.end())
    throw UsageError(
        fmt::format("{}: `{}` is not one of {}", option, text, fmt::join(names, ", ")));
  if (!settings.emplace(slot, static_cast<Setting>(found - names.begin())).second) {
    throw UsageError(
        fmt::format("{}: {} is given twice", option, slot ? name_of(*slot) : "the default"));
  }
}

const DataType* block_at(std::span<const Interface> entries, Slot slot) {
  for (const Interface& entry : entries) {
    const Resource* resource = entry.resource(slot.set, slot.binding);
    if (resource && resource->is_buffer()) return &resource->block;
  }
  return nullptr;
}

/// Each place gets random numbers of its own.
uint64_t seed_of(Slot slot) {
  return (slot.set * 251ULL + slot.binding) * 65'537 + slot.element + 1;
}

Plane plane_through(const std::vector<Texel>& corners, const Job& job) {
  Plane plane{corners[0]};
  if (corners.size() == 1) return plane;
  if (corners.size() != 3) {
    throw UsageError(
        "--input: give a fragment shader one value, or those at the top left, top right and bottom "
        "left");
  }
  for (size_t c = 0; c < 4; ++c) {
    const auto at = [&](size_t corner) { return std::bit_cast<float>(corners[corner][c]); };
    plane.per_x[c] = (at(1) - at(0)) / job.width;
    plane.per_y[c] = (at(2) - at(0)) / job.height;
  }
  return plane;
}

uint64_t parse_positive(std::string_view option, std::string_view text) {
  const uint64_t value = parse_constant({Number::Uint, 8}, text);
  if (value == 0) throw UsageError(fmt::format("{} must be at least 1", option));
  return value;
}

}  // namespace

constexpr std::string_view kValueSyntax =
    "VALUES are numbers after their type (u8 to u64, i8 to i64, f16 to f64): u32:1,2,f32:0.5.\n"
    "zeros:WORDS and random:WORDS[:LOW..HIGH][:seed=N] may stand among them, and count numbers\n"
    "after a type: f16:random:100. Or VALUES is @FILE, a NumPy array or raw little-endian bytes;\n"
    "f32:@FILE converts an array. A type must be the one that the shader reads there, unless\n"
    "bits: stands before it. address:BINDING[+BYTES] is the device address of a buffer.\n"
    "A BINDING is SET:BINDING or its name in the source; BINDING[N] is one element of an array.\n";

std::vector<cli::Option> input_options(InputOptions& options) {
  return {
      {"--buffer", "BINDING=VALUES", "The contents of a uniform or storage buffer",
       &options.buffers},
      {"--push", "VALUES", "The push constants", &options.push},
      {"--spec", "ID=VALUE", "A specialisation constant, by id or name", &options.spec_constants},
      {"--texture", "BINDING=IMAGE",
       "A .png or .npy file, WxH:VALUES or zeros:WxH; repeat it for layers, faces or slices",
       &options.textures},
      {"--filter", "[BINDING=]FILTER", "nearest or linear (the default), for one sampler or all",
       &options.filters},
      {"--wrap", "[BINDING=]MODE", "repeat (the default), mirror or clamp, likewise",
       &options.wraps},
      {"--input", "LOCATION=VALUES", "An input for each vertex, or for all pixels or three corners",
       &options.inputs},
      {"--groups", "X[,Y[,Z]]", "Workgroups of a compute shader", &options.groups},
      {"--vertices", "N", "Vertices of a vertex shader", &options.vertices},
      {"--instance", "N", "Its instance index", &options.instance},
      {"--size", "WxH", "Pixels of a fragment shader", &options.size},
      {"--subgroup-size",
       "N",
       "Lanes in a subgroup",
       &options.subgroup_size,
       {"4", "8", "16", "32", "64", "128"}},
      {"--max-steps", "N", "Stop a subgroup after this many instructions, and no sooner",
       &options.max_steps},
  };
}

GivenInputs::GivenInputs(InputOptions options, std::span<const Interface> entries)
    : options_(std::move(options)) {
  for (const std::string& text : options_.buffers) {
    const auto [slot, values] = parse_assignment(text, entries);
    if (!buffers_.emplace(slot, parse_values(values, block_at(entries, slot), seed_of(slot)))
             .second)
      throw UsageError(fmt::format("--buffer: {} is given twice", name_of(slot)));
  }
  if (!options_.push.empty()) {
    const DataType* block = nullptr;
    for (const Interface& entry : entries) {
      if (entry.push_constants && !block) block = &*entry.push_constants;
    }
    push_ = parse_values(options_.push, block);
    resolve_addresses(*push_, std::nullopt, entries);
  }
  for (const auto& [slot, values] : buffers_) resolve_addresses(values, slot, entries);
  for (const std::string& text : options_.textures) {
    const auto [slot, value] = parse_assignment(text, entries);
    add_texture(slot, value);
  }
  for (const std::string& text : options_.filters)
    add_setting(filters_, "--filter", kFilterNames, text, entries);
  for (const std::string& text : options_.wraps)
    add_setting(wraps_, "--wrap", kWrapNames, text, entries);
  for (const std::string& text : options_.inputs) {
    const auto [place, values] = split_assignment(text, "LOCATION=VALUES");
    uint32_t location = 0;
    try {
      location = parse_count(place);
    } catch (const UsageError&) {
      throw UsageError(fmt::format("--input: `{}` is not the number of a location", place));
    }
    std::optional<DataType> block;
    for (const Interface& entry : entries) {
      if (!block && std::ranges::count(entry.inputs, location, &Varying::location) != 0)
        block = input_block(entry, location);
    }
    if (!inputs_.emplace(location, parse_values(values, block ? &*block : nullptr, ~location))
             .second)
      throw UsageError(fmt::format("--input: location {} is given twice", location));
  }
  for (const std::string& text : options_.spec_constants)
    constants_.emplace_back(split_assignment(text, "ID=VALUE"));
}

void GivenInputs::resolve_addresses(const Values& values, std::optional<Slot> holder,
                                    std::span<const Interface> entries) {
  for (const GivenAddress& address : values.addresses) {
    const Slot target = parse_slot(address.target, entries);
    if (!buffers_.contains(target)) {
      throw UsageError(fmt::format("`address:{0}` needs a --buffer {0}=VALUES", address.target));
    }
    addresses_.push_back({holder, address.offset / 4, target});
  }
}

/// A pointer that no `address:` sets, and that has a buffer of its own, points at its start.
void GivenInputs::set_addresses(const Interface& entry, Job& job) const {
  job.addresses.insert(job.addresses.end(), addresses_.begin(), addresses_.end());
  for (const Resource& resource : entry.resources) {
    const Slot slot{resource.set, resource.binding};
    if (!resource.holder || !job.buffers.contains(slot)) continue;
    const DeviceAddress address{resource.holder->buffer, resource.holder->offset / 4, slot};
    const auto is_there = [&](const DeviceAddress& other) {
      return other.holder == address.holder && other.word == address.word;
    };
    if (std::ranges::any_of(job.addresses, is_there)) continue;
    job.addresses.push_back(address);
    if (address.holder && !job.buffers.contains(*address.holder)) continue;
    Words& words = address.holder ? job.buffers[*address.holder] : job.push_constants;
    address.add_to(words, 0 - address.read(words));
  }
}

void GivenInputs::add_texture(Slot slot, std::string_view value) {
  Texture& texture = textures_[slot];
  const bool is_blank = take_prefix(value, "zeros:");
  if (texture.blank || (is_blank && !texture.layers.empty()))
    throw UsageError(fmt::format("--texture: {} is given twice", name_of(slot)));
  if (is_blank) {
    texture.blank = parse_image_size(value, 1, 3);
  } else {
    std::ranges::move(read_layers(value, seed_of(slot) + (uint64_t{texture.layers.size()} << 40)),
                      std::back_inserter(texture.layers));
  }
}

const Values* GivenInputs::buffer(Slot slot) const {
  const auto found = buffers_.find(slot);
  return found != buffers_.end() ? &found->second : nullptr;
}

std::vector<std::string> GivenInputs::files() const {
  std::vector<std::string> paths = {push_ ? push_->file : ""};
  for (const auto& [slot, values] : buffers_) paths.push_back(values.file);
  for (const auto& [location, values] : inputs_) paths.push_back(values.file);
  for (const auto& [slot, texture] : textures_) {
    for (const Layer& layer : texture.layers) paths.push_back(layer.file);
  }
  std::erase(paths, "");
  return paths;
}

const SpecConstant* find_constant(const Interface& entry, std::string_view name) {
  const auto found = std::ranges::find_if(entry.spec_constants, [&](const SpecConstant& constant) {
    return constant.name == name || (constant.rival && constant.rival->name == name) ||
           std::to_string(constant.id) == name;
  });
  return name.empty() || found == entry.spec_constants.end() ? nullptr : &*found;
}

Specialization GivenInputs::specialization(const Interface& entry) const {
  Specialization values;
  for (const auto& [name, text] : constants_) {
    const SpecConstant* constant = find_constant(entry, name);
    if (constant && !values.emplace(constant->id, parse_constant(constant->scalar, text)).second)
      throw UsageError(fmt::format("--spec: constant {} is given twice", constant->id));
  }
  return values;
}

DataType input_block(const Interface& entry, uint32_t location) {
  DataType element{.kind = DataType::Kind::Struct};
  for (const Varying& input : entry.inputs) {
    if (input.location != location) continue;
    DataType& part = element.parts.emplace_back(vector_of(in_location(input.scalar), input.count));
    part.name = input.name;
    part.offset = 4 * input.component;
  }
  const auto stride =
      static_cast<uint32_t>(std::min<uint64_t>(fixed_size(element) / 4 * 4, sizeof(Texel)));
  const DataType slice{
      .kind = DataType::Kind::Array, .count = 0, .stride = stride, .parts = {element}};
  return {.kind = DataType::Kind::Struct, .parts = {slice}};
}

std::map<uint32_t, std::vector<Texel>> GivenInputs::stage_inputs(const Interface& entry) const {
  std::map<uint32_t, std::vector<Texel>> inputs;
  for (const auto& [location, values] : inputs_) {
    const size_t width = size_with(input_block(entry, location), 1) / 4;
    if (width == 0) continue;
    const Words& words = values.words;
    if (words.empty() || words.size() % width != 0) {
      throw UsageError(
          fmt::format("--input: location {} takes {} numbers at a time, and is given {}", location,
                      width, words.size()));
    }
    std::vector<Texel>& texels = inputs[location] = std::vector<Texel>(words.size() / width);
    for (size_t at = 0; at < words.size(); ++at) texels[at / width][at % width] = words[at];
  }
  return inputs;
}

void GivenInputs::set_shape(const Interface& entry, Job& job) const {
  if (!options_.groups.empty()) job.groups = parse_extent(options_.groups, ',', 1, 3);
  if (!options_.size.empty()) {
    const Extent size = parse_image_size(options_.size, 2, 2);
    job.width = size[0];
    job.height = size[1];
  }
  if (entry.stage == Stage::Vertex) {
    size_t most = 0;
    for (const auto& [location, values] : stage_inputs(entry)) most = std::max(most, values.size());
    if (!options_.vertices.empty()) most = parse_positive("--vertices", options_.vertices);
    if (most > kMaxVertices)
      throw UsageError(fmt::format("{} is more than {} vertices", most, kMaxVertices));
    if (most != 0) job.vertex_count = most;
  }
  if (!options_.subgroup_size.empty()) job.subgroup_size = parse_count(options_.subgroup_size);
  if (!options_.instance.empty()) job.instance = parse_count(options_.instance);
  if (!options_.max_steps.empty()) {
    job.max_steps = parse_positive("--max-steps", options_.max_steps);
    job.patience = 0;
  }
  set_samplers(job);
}

void GivenInputs::set_samplers(Job& job) const {
  const auto set = [&](const auto& settings, auto Sampler::* part) {
    // The setting for all comes first in the map.
    for (const auto& [slot, setting] : settings) {
      if (slot) {
        job.samplers.try_emplace(*slot, job.sampler).first->second.*part = setting;
        continue;
      }
      job.sampler.*part = setting;
      for (auto& [other, sampler] : job.samplers) sampler.*part = setting;
    }
  };
  set(filters_, &Sampler::filter);
  set(wraps_, &Sampler::wrap);
}

void GivenInputs::set_data(const Interface& entry, Job& job) const {
  for (const auto& [slot, values] : buffers_) {
    const Resource* resource = entry.resource(slot.set, slot.binding);
    if (!resource || !resource->is_buffer()) continue;
    job.buffers[slot] = values.words;
    if (const uint32_t spare = spare_bytes(values, resource->block)) job.spare_bytes[slot] = spare;
  }
  if (push_) job.push_constants = push_->words;
  set_addresses(entry, job);
  for (const auto& [slot, texture] : textures_) {
    const Resource* resource = entry.resource(slot.set, slot.binding);
    if (!resource || !resource->has_image()) continue;
    job.images[slot] = texture.blank
                           ? blank_image(resource->image, *texture.blank, (*texture.blank)[2])
                           : texture_of(resource->image, texture.layers);
  }
  for (auto& [location, values] : stage_inputs(entry)) {
    if (entry.stage == Stage::Fragment) {
      const Varying& input = *std::ranges::find(entry.inputs, location, &Varying::location);
      if (input.flat && values.size() > 1)
        throw UsageError(
            fmt::format("--input: location {} is flat, and takes one value", location));
      job.fragment_inputs[location] = plane_through(values, job);
    } else {
      values.resize(job.vertex_count, Texel(values.back()));
      job.vertex_inputs[location] = std::move(values);
    }
  }
}

std::vector<MadeUp> GivenInputs::missing(const Interface& entry) const {
  std::vector<MadeUp> list;
  for (const Resource& resource : entry.resources) {
    const uint32_t count = resource.used && !resource.is_addressed()
                               ? std::clamp(resource.count, 1U, kMostListedDescriptors)
                               : 0;
    for (uint32_t element = 0; element < count; ++element) {
      const Slot slot{resource.set, resource.binding, element};
      if (resource.is_buffer() && !buffers_.contains(slot))
        list.push_back({MadeUp::Kind::Buffer, resource.name, slot});
      if (resource.has_image() && !textures_.contains(slot))
        list.push_back({MadeUp::Kind::Image, resource.name, slot});
    }
  }
  if (entry.push_constants && entry.push_constants->any_accessed() && !push_)
    list.push_back({MadeUp::Kind::PushConstants, entry.push_constants->name});
  for (const Varying& input : entry.inputs) {
    if (input.used && !inputs_.contains(input.location))
      list.push_back({MadeUp::Kind::Input, input.name, {}, input.location});
  }
  return list;
}

Words zeroed_buffer(const Resource& resource, uint64_t bytes) {
  if (bytes > 4 * kMaxBufferWords) {
    throw Failure(fmt::format("`{}` takes {} bytes, and a buffer may have {}", resource.name, bytes,
                              4 * kMaxBufferWords));
  }
  return Words((bytes + 3) / 4);
}

}  // namespace gpuc::run
