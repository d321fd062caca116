// An input that the shader does not take is a slip, and a run without it would answer another
// question than the one that was asked. `compare` has several entry points, and one taker is
// enough.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "backend/spirv/interface/data.h"
#include "driver/run/inputs.h"

namespace gpuc::run {

class InputChecker {
 public:
  InputChecker(const GivenInputs& given, std::span<const Interface> entries)
      : given_(given), entries_(entries) {}

  std::vector<std::string> check() {
    check_stage_options();
    for (const auto& [slot, values] : given_.buffers_) {
      std::vector<const DataType*> blocks;
      for (const Resource* resource : resources_at(slot, true)) {
        blocks.push_back(&resource->block);
        for (const DataType& alias : resource->aliases) blocks.push_back(&alias);
      }
      check_values(values, blocks, fmt::format("--buffer {}", name_of(slot)));
    }
    for (const auto& [slot, texture] : given_.textures_) resources_at(slot, false);
    for (const auto& [slot, filter] : given_.filters_) check_sampler("--filter", slot);
    for (const auto& [slot, wrap] : given_.wraps_) check_sampler("--wrap", slot);
    if (given_.push_) check_push(*given_.push_);
    for (const auto& [location, values] : given_.inputs_) check_input(location, values);
    for (const auto& constant : given_.constants_) {
      if (any([&](const Interface& entry) { return find_constant(entry, constant.first); }))
        continue;
      refuse("--spec", fmt::format("has no specialisation constant `{}`", constant.first));
    }
    for (const Interface& entry : entries_) note_rival_defaults(entry);
    return std::move(remarks_);
  }

 private:
  bool any(auto test) const { return std::ranges::any_of(entries_, test); }

  [[noreturn]] void refuse(std::string_view option, std::string_view why) const {
    const std::string who =
        entries_.size() == 1 ? fmt::format("`{}`", entries_[0].name) : "the pair of shaders";
    throw cli::UsageError(fmt::format("{}: {} {}", option, who, why));
  }

  void note_rival_defaults(const Interface& entry) {
    const Specialization given = given_.specialization(entry);
    for (const SpecConstant& constant : entry.spec_constants) {
      if (!constant.rival || given.contains(constant.id)) continue;
      const auto describe = [&](uint64_t bits, const std::string& name, bool is_workgroup_size) {
        const std::string role = is_workgroup_size ? " as the workgroup's size" : "";
        return value_text(constant.scalar, bits) + (name.empty() ? role : " as `" + name + "`");
      };
      const std::string remark = fmt::format(
          "specialisation constant {0} has two defaults, {1} and {2}; each keeps its own, as on a "
          "driver, unless --spec {0}=VALUE sets both",
          constant.id, describe(constant.default_bits, constant.name, false),
          describe(constant.rival->default_bits, constant.rival->name,
                   constant.rival->is_workgroup_size));
      if (std::ranges::count(remarks_, remark) == 0) remarks_.push_back(remark);
    }
  }

  void check_stage_options() const {
    const auto needs = [&](std::string_view option, const std::string& value, Stage stage) {
      if (value.empty() || any([&](const Interface& entry) { return entry.stage == stage; }))
        return;
      refuse(option, fmt::format("is not of the {} stage", name_of(stage)));
    };
    needs("--groups", given_.options_.groups, Stage::Compute);
    needs("--vertices", given_.options_.vertices, Stage::Vertex);
    needs("--instance", given_.options_.instance, Stage::Vertex);
    needs("--size", given_.options_.size, Stage::Fragment);
  }

  /// The buffers or the images that the slot names, of which there must be one.
  std::vector<const Resource*> resources_at(Slot slot, bool buffers) const {
    const std::string_view option = buffers ? "--buffer" : "--texture";
    std::vector<const Resource*> found;
    std::set<std::string> others;
    std::string hint;
    for (const Interface& entry : entries_) {
      for (const Resource& resource : entry.resources) {
        const bool is_here = resource.set == slot.set && resource.binding == slot.binding;
        if (!(buffers ? resource.is_buffer() : resource.has_image())) {
          if (is_here && resource.kind != ResourceKind::Sampler)
            hint =
                fmt::format("; `{}` takes {}", resource.name, buffers ? "--texture" : "--buffer");
        } else if (is_here && (resource.count == 0 || slot.element < resource.count)) {
          found.push_back(&resource);
        } else {
          others.insert(fmt::format(
              "`{}` at {}{}", resource.name, name_of(Slot{resource.set, resource.binding}),
              resource.count > 1 ? fmt::format("[0..{}]", resource.count) : ""));
        }
      }
    }
    if (!found.empty()) return found;
    if (hint.empty() && !others.empty()) hint = fmt::format("; it has {}", fmt::join(others, ", "));
    refuse(option,
           fmt::format("has no {} at {}{}", buffers ? "buffer" : "image", name_of(slot), hint));
  }

  void check_sampler(std::string_view option, std::optional<Slot> slot) const {
    const auto has_it = [&](const Interface& entry) {
      const Resource* resource = entry.resource(slot->set, slot->binding);
      return resource && resource->has_sampler() &&
             (resource->count == 0 || slot->element < resource->count);
    };
    if (slot && !any(has_it)) refuse(option, fmt::format("has no sampler at {}", name_of(*slot)));
  }

  void check_push(const Values& values) {
    std::vector<const DataType*> blocks;
    for (const Interface& entry : entries_) {
      if (entry.push_constants) blocks.push_back(&*entry.push_constants);
    }
    if (blocks.empty()) refuse("--push", "has no push constants");
    check_values(values, blocks, "--push");
    for (const DataType* block : blocks) {
      if (4 * values.words.size() >= fixed_size(*block)) continue;
      throw cli::UsageError(
          fmt::format("--push: the block of push constants takes {} bytes, and is given {}; "
                      "zeros:{} would fill it",
                      fixed_size(*block), 4 * values.words.size(),
                      (fixed_size(*block) + 3) / 4 - values.words.size()));
    }
  }

  void check_input(uint32_t location, const Values& values) {
    std::vector<DataType> types;
    for (const Interface& entry : entries_) {
      if (std::ranges::count(entry.inputs, location, &Varying::location) != 0)
        types.push_back(input_block(entry, location));
    }
    if (types.empty()) refuse("--input", fmt::format("has no input at location {}", location));
    std::vector<const DataType*> blocks;
    blocks.reserve(types.size());
    for (const DataType& type : types) blocks.push_back(&type);
    check_values(values, blocks, fmt::format("--input {}", location));
  }

  void check_values(const Values& values, const std::vector<const DataType*>& blocks,
                    std::string_view what) {
    if (auto remark = check_types(values, blocks, what)) remarks_.push_back(std::move(*remark));
  }

  const GivenInputs& given_;
  std::span<const Interface> entries_;
  std::vector<std::string> remarks_;
};

std::vector<std::string> GivenInputs::check(std::span<const Interface> entries) const {
  return InputChecker(*this, entries).check();
}

}  // namespace gpuc::run
