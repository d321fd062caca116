#include "driver/compare/generator.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <random>

#include "backend/device/job/texel_format.h"
#include "backend/spirv/interface/data.h"

namespace gpuc::compare {
namespace {

using run::DataType;
using run::Number;
using run::Resource;
using run::Scalar;
using run::Slot;
using run::Texel;

constexpr std::array<uint32_t, 6> kSubgroupSizes = {32, 8, 4, 64, 16, 128};
constexpr uint32_t kDescriptorsInRuntimeArray = 4;
constexpr uint32_t kMostDescriptors = 1024;
constexpr uint32_t kSamples = 8;
constexpr uint64_t kWildSteps = 100'000;
constexpr uint64_t kSteps = 5'000'000;
constexpr double kJitter = 0x1p-21;

/// The standard fixes this engine's numbers, but not its distributions'.
class Random {
 public:
  explicit Random(std::initializer_list<uint64_t> seeds) {
    for (const uint64_t seed : seeds) engine_.seed(engine_() ^ seed);
  }
  uint64_t bits() { return engine_(); }
  uint64_t below(uint64_t count) { return engine_() % count; }
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(below(most - least + 1));
  }
  double real(double least, double most) {
    return least + (most - least) * 0x1p-53 * (engine_() >> 11);
  }
  template <class List>
  auto pick(const List& list) {
    return std::data(list)[below(std::size(list))];
  }
  template <class T>
  T pick(std::initializer_list<T> list) {
    return list.begin()[below(list.size())];
  }

 private:
  std::mt19937_64 engine_;
};

enum class Integers : uint8_t {
  Zero,
  OneOrTwo,
  Tiny,
  Small,
  Count,
  Index,
  Byte,
  Signed,
  Known,
  Edge,
  Any
};
enum class Floats : uint8_t { Positive, Unit, Quarters, Tens, Hundreds, Known, Edge };

/// How the values of one declaration are drawn in one run. All elements of an array share it, so
/// that an array may hold only indices, or many equal keys.
struct Style {
  Integers integers;
  Floats floats;
};

template <class T>
void add_missing(std::vector<T>& list, const std::vector<T>& more, auto key) {
  for (const T& item : more) {
    if (std::ranges::find(list, std::invoke(key, item), key) == list.end()) list.push_back(item);
  }
}

}  // namespace

class JobMaker {
 public:
  JobMaker(const Generator& generator, uint64_t seed, Temper temper, uint32_t jitter)
      : generator_(generator),
        entry_(generator.merged_),
        seed_(seed),
        temper_(temper),
        random_({seed, static_cast<uint64_t>(temper)}),
        jitter_({seed, jitter, 0}),
        jittered_(jitter != 0) {}

  run::Job make() {
    choose_shape();
    choose_spec_constants();
    fill_blocks();
    for (const Side& side : generator_.sides_) {
      for (const Resource& resource : side.entry.resources) {
        if (resource.has_image() && resource.used) add_images(resource);
      }
    }
    fill_inputs();
    generator_.given_.set_data(entry_, job_);
    return std::move(job_);
  }

 private:
  void choose_shape() {
    job_.subgroup_size = kSubgroupSizes[(seed_ - 1) % kSubgroupSizes.size()];
    job_.max_steps = temper_ < Temper::Positive
                         ? std::clamp(generator_.wild_steps_, kWildSteps, kSteps)
                         : kSteps;
    job_.sampler = {random_.below(4) == 0 ? run::Filter::Nearest : run::Filter::Linear,
                    random_.pick({run::Wrap::Repeat, run::Wrap::Repeat, run::Wrap::ClampToEdge})};
    // With one level, a sample in divergent code is defined.
    mip_levels_ = random_.below(2) == 0;
    job_.vertex_count = 12;
    job_.depth = static_cast<float>(real(0.02, 0.98));
    job_.front_facing = random_.below(3) != 0;
    if (temper_ <= Temper::Tame) {
      job_.instance = random_.below(3);
      job_.view = random_.below(2);
    }
    for (size_t axis = 0; axis < 3 && temper_ < Temper::Positive; ++axis) {
      if (axis == 0 || entry_.workgroup_size[axis] > 1)
        job_.groups[axis] = random_.between(1, axis == 0 ? 3 : 2);
    }
    generator_.given_.set_shape(entry_, job_);

    grid_ = generator_.grid_of(job_);
    invocations_ = std::max<uint64_t>(uint64_t{grid_[0]} * grid_[1] * grid_[2], 1);
    elements_ = invocations_;
    if (temper_ >= Temper::Roomy) {
      elements_ = invocations_ * (temper_ == Temper::Roomy ? 4 : 16) + 1024;
    } else if (temper_ == Temper::Wild && invocations_ > 3) {
      elements_ -= 3;  // for the shader's own test of the length
    }
  }

  /// A parameter is a value that is not an element of a run-time array.
  Style choose_style(bool parameter) {
    using enum Integers;
    if (temper_ == Temper::Zero) return {Zero, Floats::Positive};
    if (temper_ == Temper::Positive) return {OneOrTwo, Floats::Positive};
    Style style{random_.pick({Tiny, Tiny, Small}),
                random_.pick({Floats::Positive, Floats::Positive, Floats::Unit, Floats::Unit,
                              Floats::Quarters, Floats::Tens})};
    if (temper_ == Temper::Tame) return style;
    if (temper_ == Temper::Wild && random_.below(2) == 0) {
      style.floats = random_.pick({Floats::Hundreds, Floats::Known, Floats::Known, Floats::Edge});
    }
    if (!parameter) {
      style.integers = random_.pick({Tiny, Small, Index, Byte, Signed, Signed, Known, Edge, Any});
    } else if (temper_ == Temper::Wild) {
      style.integers = random_.pick({Tiny, Small, Count, Byte, Signed, Known, Known, Edge});
    } else if (temper_ == Temper::Roomy) {
      style.integers = random_.pick({Tiny, Small, Count});
    } else {
      style.integers = random_.pick({Tiny, Tiny, Small, Count, Index});
    }
    return style;
  }

  uint64_t draw_integer(Integers style, Scalar scalar) {
    const uint64_t sign = uint64_t{1} << (8 * scalar.bytes - 1);
    switch (style) {
      case Integers::Zero: return 0;
      case Integers::OneOrTwo: return random_.between(1, 2);
      case Integers::Tiny: return random_.below(4);
      case Integers::Small: return random_.below(random_.pick({2, 8, 17}));
      case Integers::Count:
        return std::min(elements_, invocations_) - (temper_ < Temper::Roomy ? random_.below(2) : 0);
      case Integers::Index: return random_.below(std::min(elements_, invocations_));
      case Integers::Byte: return random_.below(256);
      case Integers::Signed: return random_.between(-100, 100);
      case Integers::Known: return random_.pick(generator_.integers_) + random_.between(-1, 1);
      case Integers::Edge:
        return random_.pick<uint64_t>({0, 1, 2, 31, 32, 33, 255, 256, 65535, 65536, sign - 1, sign,
                                       sign + 1, UINT64_MAX - 1, UINT64_MAX});
      case Integers::Any: break;
    }
    return random_.bits();
  }

  double jittered(double value) {
    return jittered_ ? value * (1 + jitter_.real(-kJitter, kJitter)) : value;
  }
  double real(double least, double most) { return jittered(random_.real(least, most)); }

  /// Never infinite or NaN, which Vulkan lets a driver treat as it likes.
  double draw_float(Floats style) {
    switch (style) {
      case Floats::Positive: return real(0.02, 1);
      case Floats::Unit: return real(-1, 1);
      case Floats::Quarters: return random_.between(-12, 12) / 4.0;
      case Floats::Tens: return real(-10, 10);
      case Floats::Hundreds: return real(-300, 300);
      case Floats::Known:
        return random_.pick(generator_.floats_) * (random_.below(2) == 0 ? 1 : real(0.9, 1.1));
      case Floats::Edge: break;
    }
    return random_.pick(
        {0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0x1p-10, 255.0, 4096.0, -4096.0});
  }

  uint64_t draw(Style style, Scalar scalar) {
    if (scalar.number == Number::Bool) return random_.below(2);
    if (scalar.number == Number::Float) return run::float_bits(scalar, draw_float(style.floats));
    return draw_integer(style.integers, scalar) & UINT64_MAX >> (64 - 8 * scalar.bytes);
  }

  void fill_field(run::Words& words, const run::Field& field, Style style) {
    const Scalar scalar = field.type.scalar;
    for (const auto [offset, column, row] : run::components_of(field)) {
      // Near the identity, so that the inverse is well conditioned.
      const uint64_t bits = field.type.kind == DataType::Kind::Matrix
                                ? run::float_bits(scalar, (column == row ? 1 : 0) + real(-0.3, 0.3))
                                : draw(style, scalar);
      run::store_bits(words, offset, scalar.bytes, bits);
    }
  }

  /// Where two declarations cover the same bytes, one that is accessed decides, and then a float.
  void fill_block(run::Words& words, const std::vector<const DataType*>& views) {
    std::map<const DataType*, Style> styles;
    std::array<std::vector<std::pair<run::Field, Style>>, 3> by_rank;
    for (const DataType* view : views) {
      const uint64_t parameters = run::size_with(*view, 0);
      run::for_each_field(*view, 4 * words.size(), [&](run::Field field) {
        if (!styles.contains(&field.type)) {
          // A long array of fixed length holds data too.
          styles[&field.type] =
              choose_style(field.offset < parameters && parameters < 4 * invocations_ + 64);
        }
        const size_t rank = field.type.kind == DataType::Kind::Matrix ? 2
                            : field.type.accessed                     ? 1
                                                                      : 0;
        by_rank[rank].emplace_back(field, styles.at(&field.type));
      });
    }
    for (auto& fields : by_rank) {
      for (const bool floats : {false, true}) {
        for (const auto& [field, style] : fields) {
          if ((field.type.scalar.number == Number::Float) == floats)
            fill_field(words, field, style);
        }
      }
    }
  }

  static uint32_t descriptors(const Resource& resource) {
    return resource.count == 0 ? kDescriptorsInRuntimeArray
                               : std::min(resource.count, kMostDescriptors);
  }

  void fill_blocks() {
    std::map<Slot, std::vector<const DataType*>> views;
    std::vector<const DataType*> push;
    for (const Side& side : generator_.sides_) {
      for (const Resource& resource : side.entry.resources) {
        for (uint32_t element = 0;
             resource.is_buffer() && resource.used && element < descriptors(resource); ++element) {
          const Slot slot{resource.set, resource.binding, element};
          run::Words words =
              run::zeroed_buffer(resource, run::size_with(resource.block, elements_));
          if (words.size() >= job_.buffers[slot].size()) job_.buffers[slot] = std::move(words);
          views[slot].push_back(&resource.block);
        }
      }
      if (!side.entry.push_constants) continue;
      push.push_back(&*side.entry.push_constants);
      const uint64_t bytes = std::min<uint64_t>(run::fixed_size(*push.back()), 1 << 16);
      job_.push_constants.resize(std::max(job_.push_constants.size(), (bytes + 3) / 4));
    }
    for (const auto& [slot, types] : views) fill_block(job_.buffers[slot], types);
    fill_block(job_.push_constants, push);
  }

  void choose_spec_constants() {
    const bool vary = temper_ <= Temper::Tame && random_.below(2) == 0;
    for (const run::SpecConstant& constant : entry_.spec_constants) {
      const Style style{random_.pick({Integers::Tiny, Integers::Small}),
                        random_.pick({Floats::Positive, Floats::Quarters})};
      const bool in_both = std::ranges::all_of(generator_.sides_, [&](const Side& side) {
        return std::ranges::count(side.entry.spec_constants, constant.id, &run::SpecConstant::id) !=
               0;
      });
      job_.spec_constants[constant.id] = vary && in_both && !constant.sets_size
                                             ? draw(style, constant.scalar)
                                             : constant.default_bits;
    }
    for (const auto& [id, bits] : generator_.given_.specialization(entry_))
      job_.spec_constants[id] = bits;
  }

  Texel draw_texel(const run::ImageType& type, bool depth, Style style) {
    Texel texel;
    for (uint32_t& word : texel) {
      word = type.texel == Number::Float ? run::float_bits({Number::Float}, real(0, 1))
                                         : draw(style, {type.texel});
    }
    return run::stored_as(depth ? spv::ImageFormatR32f : type.format, texel);
  }

  /// All have one size, with a texel for every invocation.
  void add_images(const Resource& resource) {
    const uint32_t slack = temper_ >= Temper::Roomy ? 8 : 0;
    run::Extent extent = {std::max(grid_[0], 16U) + slack, std::max(grid_[1], 8U) + slack,
                          std::max(grid_[2], 4U)};
    if (!resource.image.storage &&
        (resource.image.dim == spv::DimCube || resource.image.dim == spv::Dim3D))
      extent = {8, 8, 4};
    const Resource* typed = entry_.resource(resource.set, resource.binding);
    run::ImageType type = resource.image;
    if (typed->image.format != spv::ImageFormatUnknown) type.format = typed->image.format;
    for (uint32_t element = 0; element < descriptors(resource); ++element) {
      const Slot slot{resource.set, resource.binding, element};
      if (job_.images.contains(slot)) continue;
      run::Image& image = job_.images[slot] =
          run::blank_image(type, extent, type.dim == spv::DimCube ? 2 : extent[2], kSamples);
      if (!mip_levels_) image.levels.resize(1);
      const Style style = choose_style(false);
      for (std::vector<Texel>& level : image.levels) {
        for (Texel& texel : level) texel = draw_texel(type, resource.compared, style);
      }
    }
  }

  void fill_input(const run::Varying& input) {
    const Style style = choose_style(entry_.stage == run::Stage::Fragment);
    const auto draw_into = [&](Texel& texel) {
      const uint32_t bytes = std::max(input.scalar.bytes, 4U);
      for (uint32_t at = 4 * input.component, n = 0; n < input.count && at + bytes <= sizeof(Texel);
           ++n, at += bytes) {
        run::store_bits(texel, at, bytes, draw(style, input.scalar));
      }
    };
    if (entry_.stage == run::Stage::Vertex) {
      std::vector<Texel>& values = job_.vertex_inputs[input.location];
      values.resize(job_.vertex_count);
      std::ranges::for_each(values, draw_into);
      return;
    }
    run::Plane& plane = job_.fragment_inputs[input.location];
    std::array<Texel, 3> corners = {plane.origin};
    std::ranges::for_each(corners, draw_into);
    plane.origin = corners[0];
    if (input.flat || input.scalar != Scalar{Number::Float}) return;
    // Half of the way to each other corner keeps the fourth corner in the style's range too.
    for (uint32_t c = input.component; c < input.component + input.count; ++c) {
      const auto at = [&](size_t corner) { return std::bit_cast<float>(corners[corner][c]); };
      plane.per_x[c] = (at(1) - at(0)) / (2 * job_.width);
      plane.per_y[c] = (at(2) - at(0)) / (2 * job_.height);
    }
  }

  void fill_inputs() {
    for (const Side& side : generator_.sides_) {
      for (const run::Varying& input : side.entry.inputs) fill_input(input);
    }
  }

  const Generator& generator_;
  const run::Interface& entry_;
  uint64_t seed_;
  Temper temper_;
  Random random_;
  Random jitter_;
  bool jittered_;
  bool mip_levels_ = false;
  run::Job job_;
  run::Extent grid_ = {};
  uint64_t invocations_ = 0;
  /// In each run-time array.
  uint64_t elements_ = 0;
};

run::Interface merge_interfaces(const Both<Side>& sides) {
  run::Interface merged = sides[0].entry;
  const run::Interface& b = sides[1].entry;
  add_missing(merged.resources, b.resources,
              [](const Resource& r) { return Slot{r.set, r.binding}; });
  add_missing(merged.inputs, b.inputs, &run::Varying::location);
  add_missing(merged.spec_constants, b.spec_constants, &run::SpecConstant::id);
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
  for (run::SpecConstant& constant : merged.spec_constants) {
    const auto twin = std::ranges::find(b.spec_constants, constant.id, &run::SpecConstant::id);
    if (twin == b.spec_constants.end()) continue;
    // A `u32` that stands for a float or a bool gets the bits of one.
    if (twin->scalar.number == Number::Float || twin->scalar.number == Number::Bool)
      constant.scalar = twin->scalar;
    if (constant.default_bits == 0) constant.default_bits = twin->default_bits;
    if (constant.name.empty()) constant.name = twin->name;
    constant.sets_size |= twin->sets_size;
  }
  return merged;
}

Generator::Generator(const Both<Side>& sides, const run::GivenInputs& given)
    : sides_(sides), given_(given), merged_(merge_interfaces(sides)), integers_{1}, floats_{1} {
  for (const Side& side : sides) {
    const spirv::Module& module = side.loaded->module;
    for (const spirv::Instruction& constant : module.instructions) {
      if (constant.opcode != spv::OpConstant || module.def(constant.type).operand(0) != 32)
        continue;
      const auto value = std::bit_cast<float>(constant.operand(0));
      if (module.def(constant.type).opcode == spv::OpTypeInt) {
        integers_.push_back(constant.operand(0));
      } else if (std::abs(value) < 1e6F) {
        floats_.push_back(value);
      }
    }
  }
  const auto make_set = [](auto& list) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  };
  make_set(integers_);
  make_set(floats_);
}

run::Extent Generator::grid_of(const run::Job& job) const {
  if (merged_.stage == run::Stage::Vertex) return {job.vertex_count, 1, 1};
  if (merged_.stage != run::Stage::Compute) return {job.width, job.height, 1};
  run::Extent grid;
  for (size_t axis = 0; axis < 3; ++axis) {
    grid[axis] =
        std::min<uint64_t>(uint64_t{job.groups[axis]} * merged_.workgroup_size[axis], 1 << 20);
  }
  return grid;
}

run::Job Generator::generate(uint64_t seed, Temper temper, uint32_t jitter) const {
  return JobMaker(*this, seed, temper, jitter).make();
}

}  // namespace gpuc::compare
