#include "driver/compare/pair.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "backend/spirv/interface/data.h"
#include "driver/run/second_source.h"
#include "frontend/base/error.h"

namespace gpuc::compare {
namespace {

using run::Interface;
using run::Resource;
using run::SpecConstant;

template <class T>
void add_missing(std::vector<T>& list, const std::vector<T>& more, auto key) {
  for (const T& item : more) {
    if (std::ranges::find(list, std::invoke(key, item), key) == list.end()) list.push_back(item);
  }
}

const SpecConstant* constant_of(const Interface& entry, uint32_t id) {
  const auto found = std::ranges::find(entry.spec_constants, id, &SpecConstant::id);
  return found == entry.spec_constants.end() ? nullptr : &*found;
}

void merge_constant(SpecConstant& constant, const SpecConstant& twin, bool twin_is_original) {
  // A `u32` that stands for a float or a bool gets the bits of one.
  if (twin.scalar.number == run::Number::Float || twin.scalar.number == run::Number::Bool)
    constant.scalar = twin.scalar;
  if (constant.default_bits == 0 || (twin_is_original && twin.default_bits != 0))
    constant.default_bits = twin.default_bits;
  if (constant.name.empty()) constant.name = twin.name;
  constant.sets_size |= twin.sets_size;
  constant.used |= twin.used;
  if (!constant.rival) constant.rival = twin.rival;
}

Interface merge_interfaces(const Pair& pair) {
  Interface merged = pair.sides[0].entry;
  const Interface& b = pair.sides[1].entry;
  add_missing(merged.resources, b.resources,
              [](const Resource& r) { return run::Slot{r.set, r.binding}; });
  add_missing(merged.inputs, b.inputs, &run::Varying::location);
  add_missing(merged.spec_constants, b.spec_constants, &SpecConstant::id);
  if (!merged.push_constants || (b.push_constants && !merged.push_constants->any_accessed()))
    merged.push_constants = b.push_constants;
  for (run::Varying& input : merged.inputs) {
    const auto twin = std::ranges::find(b.inputs, input.location, &run::Varying::location);
    input.used |= twin != b.inputs.end() && twin->used;
  }
  for (Resource& resource : merged.resources) {
    const Resource* twin = b.resource(resource.set, resource.binding);
    if (twin && twin->used) resource.used = true;
    if (twin && resource.image.format == spv::ImageFormatUnknown)
      resource.image.format = twin->image.format;
  }
  for (SpecConstant& constant : merged.spec_constants) {
    if (const SpecConstant* twin = constant_of(b, constant.id))
      merge_constant(constant, *twin, pair.original() == 1);
  }
  return merged;
}

Interface specialised(const Side& side, const run::Specialization& values) {
  for (Interface& entry : run::read_interfaces(side.module(), values)) {
    if (entry.function == side.entry.function && entry.name == side.entry.name)
      return std::move(entry);
  }
  return side.entry;
}

/// GLSL's `local_size_x_id` makes a nameless constant of 1, so kernels declare the id again with
/// the size that they are meant for. A `.gpu` port has one default, and takes that one.
bool is_set_by_host(const Pair& pair, const SpecConstant& ported) {
  const Side& original = pair.sides[pair.original()];
  const SpecConstant* twin = constant_of(original.entry, ported.id);
  if (!pair.sides[pair.port].file->is_gpu() || !twin || !twin->sets_size) return false;
  const spirv::Module& module = original.module();
  std::set<std::pair<bool, uint64_t>> declared;
  for (const spirv::Instruction& constant : module.instructions) {
    if (constant.opcode != spv::OpSpecConstant ||
        module.decoration(constant.result, spv::DecorationSpecId) != ported.id)
      continue;
    declared.emplace(!module.name(constant.result).empty(), *module.constant(constant.result));
  }
  return ported.default_bits != 1 &&
         declared == decltype(declared){{false, 1}, {true, ported.default_bits}};
}

void take_ported_defaults(Pair& pair) {
  for (SpecConstant& constant : pair.sides[pair.original()].entry.spec_constants) {
    if (std::ranges::count(pair.host_set_constants, constant.id) == 0) continue;
    constant.default_bits = constant_of(pair.sides[pair.port].entry, constant.id)->default_bits;
    constant.rival.reset();
  }
}

/// The bytes and counts that a host must provide.
std::vector<uint64_t> host_sizes(const Interface& entry) {
  std::vector<uint64_t> sizes = {entry.inputs.size(), entry.outputs.size()};
  if (entry.push_constants) sizes.push_back(run::fixed_size(*entry.push_constants));
  for (const Resource& resource : entry.resources) {
    sizes.push_back(resource.count);
    if (resource.is_buffer()) sizes.push_back(run::size_with(resource.block, 1));
  }
  return sizes;
}

/// It weighs the sizes of `entry` that `other` does not share, and a workgroup's most of all.
uint64_t misfit(const Interface& entry, const Interface& other) {
  uint64_t total = 0;
  for (size_t axis = 0; axis < 3; ++axis)
    total += entry.workgroup_size[axis] == other.workgroup_size[axis] ? 0 : 1 << 20;
  for (const Resource& resource : entry.resources) {
    const Resource* twin = other.resource(resource.set, resource.binding);
    if (!twin) continue;
    if (twin->count != resource.count) total += 1 << 10;
    if (resource.is_buffer() && run::fixed_size(twin->block) != run::fixed_size(resource.block))
      total += 1 << 10;
  }
  for (const auto& [type, length] : entry.array_lengths) {
    const auto is_as_long = [length](const auto& each) { return each.second == length; };
    if (std::ranges::none_of(other.array_lengths, is_as_long)) ++total;
  }
  return total;
}

/// A port often has a number where its original has a constant that the host sets.
void fit_constant(Pair& pair, uint32_t id, size_t sized) {
  const Interface other = specialised(pair.sides[1 - sized], pair.constants);
  std::set<uint64_t> candidates(other.workgroup_size.begin(), other.workgroup_size.end());
  for (const auto& [type, length] : other.array_lengths) candidates.insert(length);
  for (const Resource& resource : other.resources) candidates.insert(resource.count);
  candidates.erase(0);
  run::Specialization values = pair.constants;
  uint64_t least = misfit(specialised(pair.sides[sized], values), other);
  for (const uint64_t candidate : candidates) {
    values[id] = candidate;
    try {
      const uint64_t now = misfit(specialised(pair.sides[sized], values), other);
      if (now < least) pair.constants[id] = candidate;
      least = std::min(least, now);
    } catch (const Failure&) {
      continue;  // The value gives some array no valid length.
    }
  }
  pair.fitted_constants.push_back(id);
}

/// Whether both sides still take the same inputs, in equal workgroups, if the constant is doubled.
bool can_resize(const Pair& pair, uint32_t id) {
  run::Specialization values = pair.constants;
  values[id] = 2 * pair.constant(id);
  try {
    const Both<Interface> resized = {specialised(pair.sides[0], values),
                                     specialised(pair.sides[1], values)};
    return resized[0].workgroup_size == resized[1].workgroup_size &&
           host_sizes(resized[0]) == host_sizes(pair.sides[0].entry) &&
           host_sizes(resized[1]) == host_sizes(pair.sides[1].entry);
  } catch (const Failure&) {
    return false;
  }
}

}  // namespace

run::Loaded with_words(const run::Loaded& loaded, std::vector<uint32_t> words) {
  const run::Shader& shader = loaded.shader;
  spirv::Module module = spirv::Module::read(shader.path, words);
  return {{shader.path, shader.language, std::move(words), shader.sources}, std::move(module)};
}

run::Loaded compile_again(const File& file, const run::LoadOptions& options) {
  if (!file.is_gpu()) return with_words(file.loaded, file.loaded.shader.words);
  run::Loaded loaded{run::load_shader(file.loaded.shader.path, options)};
  loaded.module = spirv::Module::read(loaded.shader.path, loaded.shader.words);
  run::move_second_source(loaded);
  return loaded;
}

std::optional<File> load_file(const std::string& path, const run::LoadOptions& options, bool json) {
  std::optional<run::Loaded> loaded = run::load_and_report(path, options, json);
  if (!loaded) return std::nullopt;
  File file{std::move(*loaded)};
  file.has_second_source = run::move_second_source(file.loaded);
  if (file.is_gpu()) {
    run::LoadOptions bare = options;
    bare.source.unchecked = true;
    bare.omits_checks = true;
    file.unchecked = compile_again(file, bare);
  }
  return file;
}

const spirv::EntryPoint& entry_point_of(const spirv::Module& module, const run::Interface& entry) {
  return *std::ranges::find_if(module.entry_points, [&](const spirv::EntryPoint& each) {
    return each.name == entry.name && run::stage_of(each.model) == entry.stage;
  });
}

std::vector<const run::DataType*> Pair::views_at(size_t side, run::Slot slot) const {
  std::vector<const run::DataType*> views;
  const Resource* resource = sides[side].entry.resource(slot.set, slot.binding);
  if (resource && resource->is_buffer()) {
    views.push_back(&resource->block);
    for (const run::DataType& alias : resource->aliases) views.push_back(&alias);
  }
  return views;
}

uint64_t Pair::constant(uint32_t id) const {
  const auto found = constants.find(id);
  return found != constants.end() ? found->second : constant_of(merged, id)->default_bits;
}

std::string Pair::output_location(uint32_t location) const {
  const bool was_moved = location == run::kSecondSourceLocation &&
                         (sides[0].file->has_second_source || sides[1].file->has_second_source);
  return was_moved ? "location 0, index 1" : fmt::format("location {}", location);
}

Pair make_pair(Both<Side> sides, const run::GivenInputs& given) {
  Pair pair{std::move(sides)};
  pair.port = pair.sides[1].file->is_gpu() && !pair.sides[0].file->is_gpu() ? 1 : 0;
  for (const SpecConstant& constant : pair.sides[pair.port].entry.spec_constants) {
    if (is_set_by_host(pair, constant)) pair.host_set_constants.push_back(constant.id);
  }
  take_ported_defaults(pair);
  const Interface declared = merge_interfaces(pair);
  const run::Specialization chosen = given.specialization(declared);
  pair.constants = chosen;
  for (const SpecConstant& constant : declared.spec_constants) {
    if (!constant.rival) pair.constants.emplace(constant.id, constant.default_bits);
  }

  std::vector<const SpecConstant*> shared;
  for (const SpecConstant& constant : declared.spec_constants) {
    if (chosen.contains(constant.id)) continue;
    const Both<const SpecConstant*> twins = {constant_of(pair.sides[0].entry, constant.id),
                                             constant_of(pair.sides[1].entry, constant.id)};
    const auto sizes = [&](size_t side) { return twins[side] && twins[side]->sets_size; };
    if (sizes(0) != sizes(1)) {
      fit_constant(pair, constant.id, sizes(0) ? 0 : 1);
    } else if (twins[0] && twins[1] && (constant.used || constant.sets_size)) {
      shared.push_back(&constant);
    }
  }
  for (Side& side : pair.sides) side.entry = specialised(side, pair.constants);
  take_ported_defaults(pair);
  pair.merged = merge_interfaces(pair);
  for (const SpecConstant* constant : shared) {
    if (!constant->sets_size || can_resize(pair, constant->id))
      pair.free_constants.push_back(constant->id);
  }

  return pair;
}

}  // namespace gpuc::compare
