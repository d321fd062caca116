#include "driver/compare/inputs/space.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "backend/spirv/interface/data.h"
#include "driver/compare/inputs/values.h"

namespace gpuc::compare {
namespace {

using Kind = Gene::Kind;
using run::MadeUp;
using run::Resource;

constexpr uint32_t kDescriptorsInRuntimeArray = 8;
constexpr uint32_t kMostDescriptors = 1024;

constexpr std::string_view kLanes[] = {"4", "8", "16", "32", "64", "128"};
constexpr std::string_view kFacings[] = {"false", "true"};
constexpr std::string_view kFilters[] = {"nearest", "linear"};
constexpr std::string_view kWraps[] = {"repeat", "mirror", "clamp"};
constexpr std::string_view kLevels[] = {"no mip levels", "mip levels"};

uint64_t hash_of(std::string_view text) {
  uint64_t hash = 0;
  for (const char c : text) hash = Random::mix(hash, static_cast<uint8_t>(c));
  return hash;
}

uint32_t descriptors_of(const Resource& resource) {
  return resource.count == 0 ? kDescriptorsInRuntimeArray
                             : std::min(resource.count, kMostDescriptors);
}

class SpaceBuilder {
 public:
  SpaceBuilder(Space& space, const Pair& pair, const run::GivenInputs& given)
      : space_(space), pair_(pair), entry_(pair.merged), missing_(given.missing(entry_)) {
    given.set_shape(entry_, given_);
  }

  void build(const Facts& facts, const run::GivenInputs& given) {
    space_.seed = space_.add({Kind::Seed, "seed", "the seed of the data"});
    if (given_.subgroup_size == 0 && facts.uses_subgroups)
      space_.subgroup_size = add_choice("lanes", "the subgroup size", kLanes, 3);
    add_grid(facts);
    add_built_ins();
    for (const run::SpecConstant& constant : entry_.spec_constants) add_constant(constant);
    if (is_missing(MadeUp::Kind::PushConstants)) add_push_constants();
    for (const Resource& resource : entry_.resources) {
      const bool can_be_made = !resource.is_addressed() ||
                               (resource.holder && !given.buffer({resource.set, resource.binding}));
      if (resource.used && can_be_made) add_resource(resource);
    }
    for (const size_t side : {pair_.original(), pair_.port}) {
      for (const run::Varying& input : pair_.sides[side].entry.inputs) add_stage_input(input);
    }
  }

 private:
  bool is_missing(MadeUp::Kind kind, run::Slot slot = {}, uint32_t location = 0) const {
    return std::ranges::any_of(missing_, [&](const MadeUp& each) {
      return each.kind == kind && each.slot.set == slot.set && each.slot.binding == slot.binding &&
             each.location == location;
    });
  }

  GeneId add_count(std::string key, std::string name, uint64_t plain, uint64_t least,
                   uint64_t usual, uint64_t most) {
    return space_.add(
        {Kind::Count, std::move(key), std::move(name), {}, plain, least, usual, most});
  }

  GeneId add_choice(std::string key, std::string name, std::span<const std::string_view> labels,
                    uint64_t plain) {
    return space_.add({Kind::Choice,
                       std::move(key),
                       std::move(name),
                       {},
                       plain,
                       0,
                       0,
                       labels.size() - 1,
                       labels});
  }

  GeneId add_fraction(std::string key, std::string name, double plain) {
    const run::Scalar scalar{run::Number::Float};
    return space_.add(
        {Kind::Fraction, std::move(key), std::move(name), scalar, bits_of(scalar, plain)});
  }

  bool reads(spv::BuiltIn built_in) const {
    return std::ranges::any_of(pair_.sides, [&](const Side& side) {
      return std::ranges::any_of(side.entry.built_in_inputs, [&](const run::BuiltInVarying& input) {
        return input.built_in == built_in && input.used;
      });
    });
  }

  void add_grid(const Facts& facts) {
    for (size_t axis = 0; axis < 3 && entry_.stage == run::Stage::Compute && given_.groups[0] == 0;
         ++axis) {
      if (!facts.has_axis[axis]) continue;
      space_.groups[axis] = add_count(fmt::format("groups.{}", "xyz"[axis]),
                                      fmt::format("the number of workgroups along {}", "xyz"[axis]),
                                      1, 1, axis == 0 ? 4 : 3, 1024);
    }
    if (entry_.stage == run::Stage::Vertex && given_.vertex_count == 0)
      space_.vertices = add_count("vertices", "the number of vertices", 3, 1, 48, 4096);
    if (entry_.stage == run::Stage::Fragment && given_.width == 0) {
      space_.pixels = {add_count("width", "the width in pixels", 8, 2, 16, 2048),
                       add_count("height", "the height in pixels", 8, 2, 8, 2048)};
    }
  }

  void add_built_ins() {
    const auto key_of = [](spv::BuiltIn built_in) { return run::name_of(built_in); };
    const auto name_of = [](spv::BuiltIn built_in) {
      return fmt::format("`{}`", run::name_of(built_in));
    };
    constexpr std::pair<spv::BuiltIn, uint32_t> kGreatest[] = {{spv::BuiltInInstanceIndex, 1 << 20},
                                                               {spv::BuiltInBaseInstance, 1 << 20},
                                                               {spv::BuiltInBaseVertex, 1 << 20},
                                                               {spv::BuiltInDrawIndex, 1 << 20},
                                                               {spv::BuiltInPrimitiveId, 1 << 20},
                                                               {spv::BuiltInLayer, 2047},
                                                               {spv::BuiltInViewIndex, 31},
                                                               {spv::BuiltInViewportIndex, 15},
                                                               {spv::BuiltInSampleId, 7},
                                                               {spv::BuiltInDeviceIndex, 3},
                                                               {spv::BuiltInShadingRateKHR, 10}};
    for (const auto& [built_in, most] : kGreatest) {
      const bool is_read =
          reads(built_in) ||
          (built_in == spv::BuiltInBaseVertex && reads(spv::BuiltInVertexIndex)) ||
          (built_in == spv::BuiltInInstanceIndex && reads(spv::BuiltInBaseInstance));
      if (is_read && (built_in != spv::BuiltInInstanceIndex || given_.instance == UINT32_MAX))
        space_.built_ins[built_in] = add_count(key_of(built_in), name_of(built_in), 0, 0, 3, most);
    }
    if (reads(spv::BuiltInFrontFacing)) {
      space_.built_ins[spv::BuiltInFrontFacing] = add_choice(
          key_of(spv::BuiltInFrontFacing), name_of(spv::BuiltInFrontFacing), kFacings, 1);
    }
    for (const spv::BuiltIn built_in : {spv::BuiltInClipDistance, spv::BuiltInCullDistance}) {
      if (reads(built_in))
        space_.built_ins[built_in] = add_fraction(key_of(built_in), name_of(built_in), 0.5);
    }
    if (pair_.sides[pair_.original()].module().has_capability(spv::CapabilitySparseResidency))
      space_.resident = add_choice("resident", "the residency of sparse images", kFacings, 1);
    if (!reads(spv::BuiltInFragCoord)) return;
    space_.depth = add_fraction("frag_coord.z", "`frag_coord.z`", 0.5);
    space_.built_ins[spv::BuiltInFragCoord] = add_fraction("frag_coord.w", "`frag_coord.w`", 1);
  }

  void add_constant(const run::SpecConstant& constant) {
    if (std::ranges::count(pair_.free_constants, constant.id) == 0) return;
    const std::string called = constant.name.empty() ? "" : fmt::format(" (`{}`)", constant.name);
    space_.constants[constant.id] = space_.add(
        {constant.sets_size ? Kind::Size : Kind::Constant, fmt::format("spec{}", constant.id),
         fmt::format("specialisation constant {}{}", constant.id, called), constant.scalar,
         constant.rival ? kUnspecialised : pair_.constant(constant.id), 0,
         pair_.constant(constant.id)});
  }

  void add_push_constants() {
    std::vector<const run::DataType*> views;
    for (const size_t side : {pair_.original(), pair_.port}) {
      if (const auto& block = pair_.sides[side].entry.push_constants) views.push_back(&*block);
    }
    add_block(space_, std::nullopt, 1, views);
  }

  void add_image(const Resource& resource, uint32_t descriptors, bool is_depth) {
    const run::Slot slot{resource.set, resource.binding};
    const std::string key = run::name_of(slot);
    const std::string name = fmt::format("`{}`", resource.name);
    ImageShape image{slot, descriptors, resource.image, is_depth};
    const spv::Dim dim = image.type.dim;
    const std::array<bool, 3> has_axis = {
        true, dim != spv::Dim1D && dim != spv::DimBuffer && dim != spv::DimCube,
        dim == spv::Dim3D || image.type.arrayed};
    constexpr std::array kAxes = {"width", "height", "depth"};
    for (size_t axis = 0; axis < 3 && dim != spv::DimSubpassData; ++axis) {
      if (!has_axis[axis]) continue;
      const uint64_t usual = axis == 2 ? 6 : 24;
      const uint64_t most = axis == 2 ? 64 : 4096;
      if (!space_.extent[axis]) {
        space_.extent[axis] =
            add_count(fmt::format("images.{}", kAxes[axis]),
                      fmt::format("the {} of the images", kAxes[axis]), 0, 0, usual, most);
      }
      image.extent[axis] = add_count(fmt::format("{}.{}", key, kAxes[axis]),
                                     fmt::format("the {} of {}", kAxes[axis], name), 0, 0, 0, most);
    }
    // With one level, a sample in divergent code is defined.
    if (!image.type.storage && !image.type.multisampled && dim != spv::DimSubpassData &&
        dim != spv::DimBuffer)
      image.has_levels = add_choice(key + ".mips", name, kLevels, 0);
    image.fill = space_.add_fill(key, name, {image.type.texel});
    space_.images.push_back(image);
  }

  void add_resource(const Resource& resource) {
    const run::Slot slot{resource.set, resource.binding};
    std::vector<const run::DataType*> views;
    uint32_t descriptors = 1;
    bool is_depth = false;
    bool has_sampler = false;
    const Resource* image = nullptr;
    for (const size_t side : {pair_.original(), pair_.port}) {
      const Resource* own = pair_.sides[side].entry.resource(slot.set, slot.binding);
      if (!own || !own->used) continue;
      if (own->is_buffer())
        std::ranges::copy(pair_.views_at(side, slot), std::back_inserter(views));
      if (own->has_image() && !image) image = resource.has_image() ? &resource : own;
      descriptors = std::max(descriptors, descriptors_of(*own));
      is_depth |= own->compared;
      has_sampler |= own->has_sampler();
    }
    const bool is_given = (resource.is_buffer() && !is_missing(MadeUp::Kind::Buffer, slot)) ||
                          (resource.has_image() && !is_missing(MadeUp::Kind::Image, slot));
    const bool may_lack_some = resource.count == 0 || resource.is_addressed();
    if (!views.empty() && (!is_given || may_lack_some)) add_block(space_, slot, descriptors, views);
    if (image && (!is_given || may_lack_some)) add_image(*image, descriptors, is_depth);
    if (!has_sampler) return;
    const std::string key = run::name_of(slot);
    space_.samplers[slot] = {
        add_choice(key + ".filter", fmt::format("the filter of `{}`", resource.name), kFilters, 1),
        add_choice(key + ".wrap", fmt::format("the wrap of `{}`", resource.name), kWraps, 0)};
  }

  void add_stage_input(run::Varying input) {
    if (!is_missing(MadeUp::Kind::Input, {}, input.location)) return;
    const uint32_t words = std::max(input.scalar.bytes / 4, 1U);
    // The other side may have declared some of these components already.
    for (; input.count != 0 && taken_.contains({input.location, input.component}); --input.count)
      input.component += words;
    if (input.count == 0) return;
    for (uint32_t word = 0; word < input.count * words; ++word)
      taken_.insert({input.location, input.component + word});
    StageInput& made = space_.stage_inputs.emplace_back(StageInput{input});
    const auto key = [&](uint32_t n) {
      return fmt::format("in{}.{}", input.location, "xyzw"[(input.component + n * words) % 4]);
    };
    if (entry_.stage == run::Stage::Vertex) {
      made.fill = space_.add_fill(key(0), fmt::format("`{}`", input.name), input.scalar);
      return;
    }
    const bool has_slopes = !input.flat && is_float(input.scalar) && input.scalar.bytes <= 4;
    const run::Scalar scalar = has_slopes ? run::Scalar{run::Number::Float} : input.scalar;
    const GeneId field(space_.genes.size());
    for (uint32_t n = 0; n < input.count; ++n) {
      const std::string name = fmt::format(
          "`{}{}`", input.name, input.count == 1 ? "" : key(n).substr(key(n).size() - 2));
      std::array<GeneId, 3>& plane = made.planes.emplace_back();
      plane[0] = space_.add_parameter(key(n), has_slopes ? name + " at the top left" : name, scalar,
                                      field);
      for (const size_t axis : {0, 1}) {
        if (!has_slopes) continue;
        plane[1 + axis] = space_.add({.kind = Kind::Slope,
                                      .key = fmt::format("{}.d{}", key(n), "xy"[axis]),
                                      .name = fmt::format("the change of {} {} the picture", name,
                                                          axis == 0 ? "across" : "down"),
                                      .scalar = scalar,
                                      .plain = bits_of(scalar, n % 2 == axis ? 0.25 : 0),
                                      .field = field});
      }
    }
  }

  Space& space_;
  const Pair& pair_;
  const run::Interface& entry_;
  std::vector<MadeUp> missing_;
  /// What the user did not give keeps a value that no option can have.
  run::Job given_{.groups = {}, .vertex_count = 0, .instance = UINT32_MAX, .width = 0};
  /// The words of stage inputs that have genes, by location and component.
  std::set<std::pair<uint32_t, uint32_t>> taken_;
};

}  // namespace

run::Scalar Gene::type() const {
  const bool has_own = kind <= Kind::Size || kind == Kind::Fraction || kind == Kind::Spike;
  return has_own ? scalar : run::Scalar{};
}

bool Gene::is_integer_parameter() const { return kind == Kind::Parameter && !is_float(scalar); }

Space::Space(const Pair& pair, const Facts& facts, const run::GivenInputs& given) {
  SpaceBuilder(*this, pair, given).build(facts, given);
}

GeneId Space::add(Gene gene) {
  if (!gene.field) gene.field = GeneId(genes.size());
  return genes.add(std::move(gene));
}

Fill Space::add_fill(const std::string& key, const std::string& name, run::Scalar scalar) {
  const std::span<const std::string_view> styles = style_names(scalar);
  const GeneId style =
      add({Kind::Style, key + ".style", name, scalar, 0, 0, 0, styles.size() - 1, styles});
  return fills.emplace_back(Fill{style,
                                 add({.kind = Kind::Spike,
                                      .key = key + ".spike",
                                      .name = name,
                                      .scalar = scalar,
                                      .field = style}),
                                 add({.kind = Kind::Share,
                                      .key = key + ".share",
                                      .name = name,
                                      .scalar = scalar,
                                      .most = kSpikeOneIn.size() - 1,
                                      .field = style}),
                                 scalar, hash_of(key)});
}

GeneId Space::add_parameter(std::string key, std::string name, run::Scalar scalar, GeneId field) {
  // Neighbouring floats differ, so that a swapped pair shows.
  const uint64_t plain =
      is_float(scalar) ? bits_of(scalar, static_cast<double>(4 + hash_of(key) % 41) / 64) : 1;
  return add({.kind = Kind::Parameter,
              .key = std::move(key),
              .name = std::move(name),
              .scalar = scalar,
              .plain = plain,
              .field = field});
}

Input Space::plain() const {
  Input input;
  for (const Gene& gene : genes) input.add(gene.plain);
  return input;
}

}  // namespace gpuc::compare
