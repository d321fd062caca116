// The image step, for one lane at a time.
#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "backend/device/job/texel_format.h"
#include "backend/device/sim/execute/access.h"
#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/texture.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

class ImageLane {
 public:
  ImageLane(Subgroup& subgroup, const ImageOperation& step, uint32_t lane, Resource& resource)
      : subgroup_(subgroup),
        step_(step),
        shape_(step.shape),
        lane_(lane),
        resource_(resource),
        image_(*resource.image) {}

  run::Texel run() {
    switch (step_.verb) {
      case ImageVerb::Sample: return sample();
      case ImageVerb::Gather: return gather();
      case ImageVerb::QueryLod: return query_level_of_detail();
      case ImageVerb::Read: return read();
      case ImageVerb::Write: write(); break;
      case ImageVerb::Point: return point();
      case ImageVerb::QuerySize: return size();
      case ImageVerb::QueryLevels: return {static_cast<uint32_t>(image_.levels.size())};
      case ImageVerb::QuerySamples: return {image_.samples};
      case ImageVerb::QueryResidency: return {subgroup_.worker.run.job.is_resident ? 1U : 0U};
    }
    return {};
  }

  /// Set if the result is undefined.
  InstructionId cause;

 private:
  /// The result depends on all that is read through here.
  uint32_t word(Reg reg) {
    if (!cause) cause = subgroup_.cause(reg, lane_);
    return subgroup_[reg][lane_];
  }
  uint32_t word(Regs regs, uint32_t at) { return at < regs.size ? word(subgroup_[regs][at]) : 0; }
  float real(Reg reg) { return std::bit_cast<float>(word(reg)); }
  float real(Regs regs, uint32_t at) { return std::bit_cast<float>(word(regs, at)); }

  Vector vector(Regs regs, uint32_t first) {
    Vector vector = {};
    for (uint32_t i = 0; i < shape_.sampled_axes(); ++i) vector[i] = real(regs, first + i);
    return vector;
  }

  Offset offset(uint32_t index) {
    Offset offset = {};
    for (uint32_t i = 0; i < shape_.axes(); ++i) {
      offset[i] = static_cast<int32_t>(word(step_.offsets, index * shape_.axes() + i));
    }
    return offset;
  }

  Texture texture() const {
    const uint32_t descriptor = subgroup_[step_.sampler][lane_];
    const Binding& binding = subgroup_.code.bindings[descriptor / kDescriptorsInBinding];
    const run::Slot slot{binding.set, binding.binding, descriptor % kDescriptorsInBinding};
    return {image_, shape_, subgroup_.worker.run.job.sampler_at(slot)};
  }

  Lookup lookup() {
    Lookup lookup{.position = vector(step_.coordinate, 0), .offset = offset(0)};
    if (shape_.is_arrayed) lookup.layer = real(step_.coordinate, shape_.sampled_axes());
    if (!step_.value.empty()) lookup.reference = real(step_.value, 0);
    return lookup;
  }

  float level_of_detail() {
    float level = real(step_.level);
    if (!step_.gradients.empty()) {
      level += texture().level_of_detail(vector(step_.coordinate, 0), vector(step_.gradients, 0),
                                         vector(step_.gradients, shape_.sampled_axes()));
    }
    return std::max(level, real(step_.least_level));
  }

  /// With one level the derivatives decide nothing, so it is no matter if they are undefined.
  run::Texel sample() {
    return texture().sample(lookup(), image_.levels.size() > 1 ? level_of_detail() : 0);
  }

  run::Texel gather() {
    constexpr size_t kLowestCorner = 3;
    const uint32_t component = std::min(word(step_.part), 3U);
    const bool has_four_offsets = step_.offsets.size > shape_.axes();
    Lookup where = lookup();
    run::Texel result = {};
    for (uint32_t i = 0; i < result.size(); ++i) {
      if (has_four_offsets) where.offset = offset(i);
      result[i] = texture().footprint(where)[has_four_offsets ? kLowestCorner : i][component];
    }
    return result;
  }

  run::Texel query_level_of_detail() {
    const float level = level_of_detail();
    return {std::bit_cast<uint32_t>(texture().level_used(level)), std::bit_cast<uint32_t>(level)};
  }

  /// The texel's index in its level, or nothing if it is outside the image.
  std::optional<size_t> locate(uint32_t level) {
    if (level >= image_.levels.size()) return std::nullopt;
    const run::Extent size = image_.extent_of(level);
    const Offset shift = offset(0);
    run::Extent at = shape_.dim == spv::DimSubpassData ? subgroup_.ids[lane_] : run::Extent{};
    for (uint32_t axis = 0; axis < shape_.axes(); ++axis) {
      at[axis] += word(step_.coordinate, axis) + static_cast<uint32_t>(shift[axis]);
      if (at[axis] >= size[axis]) return std::nullopt;
    }
    const bool has_layers = shape_.is_arrayed || shape_.dim == spv::DimCube;
    const uint32_t layer = has_layers ? word(step_.coordinate, shape_.axes()) : 0;
    const uint32_t sample = word(step_.part);
    if (layer >= image_.layers || sample >= image_.samples) return std::nullopt;
    return image_.index(level, at, layer, sample);
  }

  Place place_of(size_t texel) const {
    return {&resource_, static_cast<int64_t>(texel * sizeof(run::Texel))};
  }

  run::Texel read() {
    const uint32_t level = word(step_.level);
    const std::optional<size_t> index = locate(level);
    if (!index) {
      if (!cause) cause = subgroup_.instruction;
      return {};
    }
    // Only level 0 can be written.
    if (level == 0 && resource_.is_writable)
      reach(subgroup_, lane_, place_of(*index), {sizeof(run::Texel)});
    return image_.levels[level][*index];
  }

  std::optional<size_t> locate_for_store() {
    const std::optional<size_t> index = locate(0);
    if (cause) subgroup_.report_undefined(cause, lane_, "picks a texel");
    cause = {};
    return index;
  }

  /// Vulkan drops a write outside the image.
  void write() {
    if (has_lane(subgroup_.helpers, lane_)) return;
    const std::optional<size_t> index = locate_for_store();
    if (!index) return;
    run::Texel texel = {};
    for (uint32_t i = 0; i < texel.size(); ++i) texel[i] = word(step_.value, i);
    texel = run::stored_as(shape_.format, texel);
    Place place = place_of(*index);
    std::byte* bytes = reach(subgroup_, lane_, place, {sizeof texel, &texel});
    for (uint32_t i = 0; i < texel.size(); ++i, place.offset += 4) {
      const bool is_kept = i < step_.value.size && (shape_.format == spv::ImageFormatUnknown ||
                                                    run::texel_format(shape_.format).bits[i] != 0);
      note_written(subgroup_, lane_, place, 4,
                   is_kept ? subgroup_.cause(subgroup_[step_.value][i], lane_) : InstructionId());
    }
    std::memcpy(bytes, &texel, sizeof texel);
  }

  run::Texel point() {
    if (has_lane(subgroup_.helpers, lane_)) return {};
    const std::optional<size_t> index = locate_for_store();
    if (!index) {
      subgroup_.fault(FaultCode::index_out_of_range, lane_,
                      "the atomic's texel is outside the image");
    }
    return {static_cast<uint32_t>(place_of(*index).offset)};
  }

  run::Texel size() {
    const uint32_t level = word(step_.level);
    if (level >= image_.levels.size()) {
      if (!cause) cause = subgroup_.instruction;
      return {};
    }
    run::Texel size = {};
    std::ranges::copy(image_.extent_of(level), size.begin());
    size[shape_.axes()] = shape_.dim == spv::DimCube ? image_.layers / 6 : image_.layers;
    return size;
  }

  Subgroup& subgroup_;
  const ImageOperation& step_;
  const ImageShape& shape_;
  uint32_t lane_;
  Resource& resource_;
  const run::Image& image_;
};

}  // namespace

void execute(Subgroup& subgroup, const ImageOperation& step) {
  subgroup.use(step.image, "picks an image");
  subgroup.define(step.result, step.result_words);
  Resolver resolve(subgroup, step.image);
  for (const uint32_t lane : EachLane{subgroup.active}) {
    run::Texel result = {};
    if (Resource* resource = resolve(lane)) {
      ImageLane each(subgroup, step, lane, *resource);
      result = each.run();
      subgroup.undefine(step.result, step.result_words, lane, each.cause);
    }
    for (uint32_t i = 0; i < step.result_words; ++i) subgroup[step.result + i][lane] = result[i];
  }
}

}  // namespace gpuc::sim
