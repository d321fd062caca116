#include "driver/compare/inputs/jobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backend/device/job/texel_format.h"
#include "backend/spirv/interface/data.h"
#include "driver/compare/inputs/values.h"
#include "frontend/base/error.h"

namespace gpuc::compare {
namespace {

using run::Slot;
using run::Texel;

constexpr uint32_t kSamples = 8;
constexpr uint64_t kMostTexels = 1 << 20;

/// The numbers of one fill, one after another.
class Drawer {
 public:
  Drawer(const Fill& fill, const Input& input, uint64_t seed)
      : scalar_(fill.scalar),
        style_(input[fill.style]),
        spike_(input[fill.spike]),
        spike_one_in_(kSpikeOneIn[input[fill.share]]),
        random_(Random::mix(seed, fill.salt)) {}

  uint64_t next() {
    const uint64_t bits = draw_bits(random_, style_, scalar_, index_++);
    return spike_one_in_ != 0 && random_.one_in(spike_one_in_) ? spike_ : bits;
  }

  /// The plainest matrices are near the identity, so that their inverses are well conditioned.
  uint64_t next_of_matrix(bool is_diagonal) {
    if (style_ != 0) return next();
    return bits_of(scalar_, (is_diagonal ? 1 : 0) + random_.real(-0.3, 0.3));
  }

 private:
  run::Scalar scalar_;
  uint64_t style_;
  uint64_t spike_;
  uint64_t spike_one_in_;
  Random random_;
  uint64_t index_ = 0;
};

/// `outer` is the index in the repeat before this one, which for a matrix's row is its column.
void fill_series(run::Words& words, const BlockShape::Series& series, Drawer& drawer, size_t depth,
                 uint64_t offset, uint64_t outer) {
  const uint64_t bytes = series.scalar.bytes;
  const BlockShape::Repeat repeat =
      series.repeats.empty() ? BlockShape::Repeat{1, 1} : series.repeats[depth];
  for (uint64_t n = 0;
       (repeat.count == 0 || n < repeat.count) && offset + bytes <= 4 * words.size();
       ++n, offset += repeat.stride) {
    if (depth + 1 < series.repeats.size()) {
      fill_series(words, series, drawer, depth + 1, offset, n);
    } else {
      run::store_bits(words, offset, bytes,
                      series.is_matrix ? drawer.next_of_matrix(n == outer) : drawer.next());
    }
  }
}

class JobMaker {
 public:
  JobMaker(const Pair& pair, const Space& space, const run::GivenInputs& given, const Input& input)
      : entry_(pair.merged), space_(space), input_(input), job_{.spec_constants = pair.constants} {
    choose_shape();
    given.set_shape(entry_, job_);
  }

  run::Job make() {
    for (const BlockShape& block : space_.blocks) {
      if (!block.slot) job_.push_constants = make_block(block, 0);
      for (uint32_t element = 0; block.slot && element < block.descriptors; ++element)
        job_.buffers[{block.slot->set, block.slot->binding, element}] = make_block(block, element);
    }
    for (const ImageShape& image : space_.images) {
      for (uint32_t element = 0; element < image.descriptors; ++element)
        job_.images[{image.slot.set, image.slot.binding, element}] = make_image(image, element);
    }
    for (const StageInput& input : space_.stage_inputs) {
      if (entry_.stage == run::Stage::Vertex) make_vertex_input(input);
      if (entry_.stage == run::Stage::Fragment) make_fragment_input(input);
    }
    return std::move(job_);
  }

  uint64_t count_words() const {
    uint64_t words = 16 * (entry_.stage == run::Stage::Fragment ? uint64_t{job_.width} * job_.height
                                                                : job_.vertex_count);
    for (const BlockShape& block : space_.blocks)
      words += block.bytes(input_) / 4 * block.descriptors;
    for (const ImageShape& image : space_.images) {
      const auto [x, y, z] = extent_of(image);
      const uint64_t copies =
          (image.type.dim == spv::DimCube ? 6 : 1) * (image.type.multisampled ? kSamples : 1);
      words += 4 * copies * x * y * z * image.descriptors;
    }
    return words;
  }

 private:
  template <class T>
  void take(T& value, GeneId gene) const {
    if (gene) value = static_cast<T>(input_[gene]);
  }

  void choose_shape() {
    // Where the size of a subgroup cannot matter, a large one is simulated soonest.
    const auto [x, y, z] = entry_.workgroup_size;
    job_.subgroup_size = entry_.stage == run::Stage::Fragment
                             ? 64
                             : std::clamp(std::bit_ceil(std::min(x * y * z, 128U)), 32U, 128U);
    if (space_.subgroup_size) job_.subgroup_size = 4U << input_[space_.subgroup_size];
    job_.max_steps = UINT64_MAX;
    for (size_t axis = 0; axis < 3; ++axis) take(job_.groups[axis], space_.groups[axis]);
    take(job_.vertex_count, space_.vertices);
    take(job_.is_resident, space_.resident);
    take(job_.width, space_.pixels[0]);
    take(job_.height, space_.pixels[1]);
    if (space_.depth)
      job_.depth = std::bit_cast<float>(static_cast<uint32_t>(input_[space_.depth]));
    for (const auto& [built_in, gene] : space_.built_ins) {
      if (built_in == spv::BuiltInInstanceIndex) {
        take(job_.instance, gene);
      } else if (built_in == spv::BuiltInViewIndex) {
        take(job_.view, gene);
      } else if (built_in == spv::BuiltInFrontFacing) {
        take(job_.front_facing, gene);
      } else {
        take(job_.built_ins[built_in], gene);
      }
    }
    for (const auto& [id, gene] : space_.constants) {
      if (input_[gene] != kUnspecialised || space_.genes[gene].plain != kUnspecialised)
        take(job_.spec_constants[id], gene);
    }
    for (const auto& [slot, genes] : space_.samplers) {
      take(job_.samplers[slot].filter, genes[0]);
      take(job_.samplers[slot].wrap, genes[1]);
    }
  }

  uint64_t seed_of(uint32_t element) const { return Random::mix(input_[space_.seed], element); }

  run::Words make_block(const BlockShape& block, uint32_t element) const {
    if (block.bytes(input_) > 4 * run::kMaxBufferWords) {
      throw Failure(fmt::format("a block takes {} bytes, and a buffer may have {}",
                                block.bytes(input_), 4 * run::kMaxBufferWords));
    }
    run::Words words(block.bytes(input_) / 4);
    // Padding is not 0, so that a store to it shows. Each half of such a word is a float near 1.
    uint32_t junk = seed_of(element) + (block.slot ? block.slot->binding : 0);
    for (uint32_t& word : words) word = 0x3F003800 | ((junk += 0x9E3779B9) >> 7 & 0x007F03FF);
    for (size_t at = block.series.size(); at-- > 0;) {
      Drawer drawer(block.series[at].fill, input_, seed_of(element));
      fill_series(words, block.series[at], drawer, 0, block.series[at].offset, 0);
    }
    for (const auto& [offset, gene] : block.parameters)
      run::store_bits(words, offset, space_.genes[gene].scalar.bytes, input_[gene]);
    return words;
  }

  /// Unless its genes say otherwise, an image has a texel for every invocation.
  run::Extent extent_of(const ImageShape& image) const {
    run::Extent extent = {job_.width, job_.height, 1};
    for (size_t axis = 0; axis < 3 && entry_.stage == run::Stage::Compute; ++axis)
      extent[axis] =
          std::min<uint64_t>(uint64_t{job_.groups[axis]} * entry_.workgroup_size[axis], 1 << 16);
    if (image.type.dim == spv::DimSubpassData) return extent;
    extent = {std::max(extent[0], 16U), std::max(extent[1], extent[0] > 64 ? 4U : 8U),
              std::max(extent[2], 4U)};
    if (!image.type.storage && image.type.dim == spv::Dim3D) extent = {8, 4, 4};
    if (!image.type.storage && (image.type.dim == spv::DimCube || image.descriptors > 8))
      extent = {4, 4, 2};
    for (size_t axis = 0; axis < 3; ++axis) {
      for (const GeneId gene : {space_.extent[axis], image.extent[axis]}) {
        if (gene && input_[gene] != 0) extent[axis] = input_[gene];
      }
      if (!image.extent[axis]) extent[axis] = 1;
    }
    if (image.type.dim == spv::DimCube) extent[0] = extent[1] = std::min(extent[0], 256U);
    extent[1] = std::clamp<uint64_t>(kMostTexels / extent[0] / extent[2], 1, extent[1]);
    return extent;
  }

  run::Image make_image(const ImageShape& shape, uint32_t element) const {
    const run::Extent extent = extent_of(shape);
    run::Image image = run::blank_image(shape.type, extent, extent[2], kSamples);
    if (!shape.has_levels || input_[shape.has_levels] == 0) image.levels.resize(1);
    const spv::ImageFormat format = shape.is_depth ? spv::ImageFormatR32f : shape.type.format;
    Drawer drawer(shape.fill, input_, seed_of(element));
    for (std::vector<Texel>& level : image.levels) {
      for (Texel& texel : level) {
        for (uint32_t& word : texel) word = drawer.next();
        if (format != spv::ImageFormatUnknown) texel = run::stored_as(format, texel);
      }
    }
    return image;
  }

  /// A location has a word for each component, however narrow.
  static void put(Texel& texel, const run::Varying& input, uint32_t n, run::Scalar scalar,
                  uint64_t bits) {
    const uint32_t bytes = std::max(scalar.bytes, 4U);
    const uint32_t at = 4 * input.component + n * bytes;
    if (scalar.bytes < 4) bits = bits_of({scalar.number}, number_of(scalar, bits));
    if (at + bytes <= sizeof(Texel)) run::store_bits(texel, at, bytes, bits);
  }

  void make_vertex_input(const StageInput& input) {
    std::vector<Texel>& values = job_.vertex_inputs[input.varying.location];
    values.resize(job_.vertex_count);
    Drawer drawer(input.fill, input_, seed_of(0));
    for (Texel& texel : values) {
      for (uint32_t n = 0; n < input.varying.count; ++n)
        put(texel, input.varying, n, input.fill.scalar, drawer.next());
    }
  }

  void make_fragment_input(const StageInput& input) {
    run::Plane& plane = job_.fragment_inputs[input.varying.location];
    for (uint32_t n = 0; n < input.planes.size(); ++n) {
      const auto [origin, across, down] = input.planes[n];
      put(plane.origin, input.varying, n, space_.genes[origin].scalar, input_[origin]);
      if (!across) continue;
      const auto slope = [&](GeneId gene, uint32_t pixels) {
        return std::bit_cast<float>(static_cast<uint32_t>(input_[gene])) /
               static_cast<float>(pixels);
      };
      plane.per_x.at(input.varying.component + n) = slope(across, job_.width);
      plane.per_y.at(input.varying.component + n) = slope(down, job_.height);
    }
  }

  const run::Interface& entry_;
  const Space& space_;
  const Input& input_;
  run::Job job_;
};

}  // namespace

run::Job make_job(const Pair& pair, const Space& space, const run::GivenInputs& given,
                  const Input& input) {
  run::Job job = JobMaker(pair, space, given, input).make();
  given.set_data(pair.merged, job);
  return job;
}

uint64_t words_needed(const Pair& pair, const Space& space, const run::GivenInputs& given,
                      const Input& input) {
  return JobMaker(pair, space, given, input).count_words();
}

}  // namespace gpuc::compare
