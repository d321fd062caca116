// What goes into one run of an entry point and what comes out, in terms that the simulator and a
// Vulkan driver share, so that their results can be compared. Every value is 32-bit words.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/spirv/interface/slot.h"

namespace gpuc::run {

using Words = std::vector<uint32_t>;

/// A texel or the contents of a location: the bits of four floats or integers.
using Texel = std::array<uint32_t, 4>;

/// A texture, storage image, texel buffer or input attachment. The shader's declaration says which,
/// its dimension, and whether texels are floats or integers. A depth is a texel's first component.
struct Image {
  /// Of level 0. Unused dimensions are 1.
  Extent extent = {1, 1, 1};
  /// Six for each cube, in the order +X, -X, +Y, -Y, +Z, -Z.
  uint32_t layers = 1;
  uint32_t samples = 1;
  /// Each mip level's texels, in the order of `index`.
  std::vector<std::vector<Texel>> levels;

  Extent extent_of(uint32_t level) const {
    const auto halve = [level](uint32_t size) { return std::max(size >> level, 1U); };
    return {halve(extent[0]), halve(extent[1]), halve(extent[2])};
  }
  size_t texel_count(uint32_t level) const {
    const Extent size = extent_of(level);
    return size_t{layers} * size[2] * size[1] * size[0] * samples;
  }
  size_t index(uint32_t level, Extent at, uint32_t layer = 0, uint32_t sample = 0) const {
    const Extent size = extent_of(level);
    return (((size_t{layer} * size[2] + at[2]) * size[1] + at[1]) * size[0] + at[0]) * samples +
           sample;
  }
  bool operator==(const Image&) const = default;
};

enum class Filter : uint8_t { Nearest, Linear };
enum class Wrap : uint8_t { Repeat, MirroredRepeat, ClampToEdge };

/// The state of a sampler. There is no anisotropy, bias or clamp of the level. A depth
/// comparison passes if the reference is less than or equal to the texel. Integer textures are
/// sampled as if the filter were `Nearest`.
struct Sampler {
  /// Within a level and between levels.
  Filter filter = Filter::Linear;
  Wrap wrap = Wrap::Repeat;
};

/// The value of one input location over the grid of pixels, as a rasteriser can interpolate it:
/// `origin + x * per_x + y * per_y` in floats, where the first pixel's centre is (0.5, 0.5).
/// A flat or integer input has the bits of `origin` everywhere.
struct Plane {
  Texel origin = {};
  std::array<float, 4> per_x = {};
  std::array<float, 4> per_y = {};
};

/// Eight bytes of the push constants or of a buffer that are to point into a buffer. They hold an
/// offset into it, to which the device adds the buffer's address as the run begins.
struct DeviceAddress {
  /// None for the push constants.
  std::optional<Slot> holder;
  /// Where the address lies in its holder, in words.
  uint64_t word = 0;
  Slot target;

  /// These two pass over an address that is not wholly inside `words`.
  uint64_t read(std::span<const uint32_t> words) const {
    return word + 2 > words.size() ? 0 : words[word] | uint64_t{words[word + 1]} << 32;
  }
  void add_to(std::span<uint32_t> words, uint64_t base) const {
    if (word + 2 > words.size()) return;
    const uint64_t sum = read(words) + base;
    words[word] = static_cast<uint32_t>(sum);
    words[word + 1] = sum >> 32;
  }
  bool operator==(const DeviceAddress&) const = default;
};

/// Buffers lie this far apart in the simulator, so no 32-bit index leads from one into another
/// unless its stride is over 256 bytes.
inline constexpr uint64_t kAddressSpacing = uint64_t{1} << 40;

/// The address of a target in the simulator, and in the outputs of any device.
inline uint64_t nominal_address(const std::vector<DeviceAddress>& addresses, Slot target) {
  const auto first = std::ranges::find(addresses, target, &DeviceAddress::target);
  return (first - addresses.begin() + 1) * kAddressSpacing;
}

struct Job {
  /// May be empty if the module has one entry point.
  std::string entry;
  /// 0 leaves it to the device: 32 in the simulator.
  uint32_t subgroup_size = 0;
  /// The most instructions that the simulator runs for one subgroup.
  uint64_t max_steps = 100'000'000;
  /// The seconds for which the simulator watches a loop come no nearer its end, before it calls it
  /// endless. If this is 0, only `max_steps` ends a loop.
  double patience = 3;

  /// Uniform and storage buffers. The device reports a descriptor that is used but missing.
  std::map<Slot, Words> buffers;
  /// How many bytes of its last word are no part of a buffer, where it ends in narrow numbers.
  std::map<Slot, uint32_t> spare_bytes;
  std::map<Slot, Image> images;
  /// By the slot of a sampler, or of an image that is combined with one. Any other is `sampler`.
  std::map<Slot, Sampler> samplers;
  Sampler sampler;
  /// If this is false, a sparse access in the simulator finds no memory, and gives zeros.
  bool is_resident = true;
  /// From offset 0. Words past the end are 0.
  Words push_constants;
  /// No binding need name a holder or a target, but an address counts only if both are in
  /// `buffers`.
  std::vector<DeviceAddress> addresses;
  bool can_place(const DeviceAddress& address) const {
    return buffers.contains(address.target) &&
           buffers.contains(address.holder.value_or(address.target));
  }
  /// Bits by SpecId; a 32-bit constant takes the low half. Others keep their defaults.
  std::map<uint32_t, uint64_t> spec_constants;

  /// Compute.
  Extent groups = {1, 1, 1};

  /// Vertex: one instance of `vertex_count` vertices, with each location's value for each vertex.
  /// A missing location is 0.
  uint32_t vertex_count = 3;
  uint32_t instance = 0;
  std::map<uint32_t, std::vector<Texel>> vertex_inputs;

  /// Fragment: one invocation for each pixel, with one sample, in primitive and layer 0. A missing
  /// location is 0.
  uint32_t width = 8;
  uint32_t height = 8;
  std::map<uint32_t, Plane> fragment_inputs;
  /// `frag_coord.z`. Its `w` is 1.
  float depth = 0.5F;
  bool front_facing = true;

  /// Of both stages, in the simulator. A driver draws view 0.
  uint32_t view = 0;
  /// The bits of other built-in inputs that all invocations share, such as the draw index, by the
  /// number of the `BuiltIn`. `FragCoord` stands for its `w`. Only the simulator takes these.
  std::map<uint32_t, uint32_t> built_ins;

  uint64_t bytes_in(Slot buffer) const {
    const auto spare = spare_bytes.find(buffer);
    return 4 * buffers.at(buffer).size() - (spare != spare_bytes.end() ? spare->second : 0);
  }
  Sampler sampler_at(Slot slot) const {
    const auto found = samplers.find(slot);
    return found != samplers.end() ? found->second : sampler;
  }
};

/// Invocations are numbered by vertex, or by `y * width + x`.
struct Outputs {
  /// Every buffer of the job, and its storage images, as the run left them.
  std::map<Slot, Words> buffers;
  std::map<Slot, Image> images;
  /// For each output location, each invocation's value.
  std::map<uint32_t, std::vector<Texel>> locations;
  /// By the number of the `BuiltIn`, each invocation's words in turn: four each for `Position`.
  std::map<uint32_t, Words> built_ins;
  /// For each word of `locations` and of `built_ins`, whether it was never written, and so is
  /// undefined. Only the simulator can tell.
  std::map<uint32_t, std::vector<uint8_t>> unwritten_locations;
  std::map<uint32_t, std::vector<uint8_t>> unwritten_built_ins;
  /// For each pixel, whether it was killed or demoted. Its outputs then mean nothing.
  std::vector<bool> killed;
  /// What `debugPrintfEXT` printed. A driver may run the invocations in any order.
  std::vector<std::string> messages;
};

}  // namespace gpuc::run
