#include "driver/run/textures.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "backend/device/job/texel_format.h"
#include "backend/spirv/interface/data.h"
#include "driver/command/command.h"
#include "driver/run/values.h"
#include "frontend/base/error.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

/// Each texel is the mean of those that it covers in the level above.
void fill_levels(Image& image, Number number) {
  for (uint32_t level = 1; level < image.levels.size(); ++level) {
    const Extent size = image.extent_of(level);
    const Extent above = image.extent_of(level - 1);
    for (size_t index = 0; index < image.levels[level].size(); ++index) {
      const auto x = static_cast<uint32_t>(index % size[0]);
      const auto y = static_cast<uint32_t>(index / size[0] % size[1]);
      const auto slice = static_cast<uint32_t>(index / size[0] / size[1]);
      const auto corner = [&](uint32_t n) {
        const Extent at = {std::min(2 * x + n % 2, above[0] - 1),
                           std::min(2 * y + n / 2 % 2, above[1] - 1),
                           std::min(2 * (slice % size[2]) + n / 4, above[2] - 1)};
        return image.levels[level - 1][image.index(level - 1, at, slice / size[2])];
      };
      std::array<float, 4> mean = {};
      for (uint32_t n = 0; n < 8; ++n) {
        for (size_t c = 0; c < 4; ++c) mean[c] += std::bit_cast<float>(corner(n)[c]) / 8;
      }
      image.levels[level][index] = number == Number::Float ? std::bit_cast<Texel>(mean) : corner(0);
    }
  }
}

/// Narrow integers stand for 0 to 1, or -1 to 1, as in a normalised format.
uint32_t as_float(Scalar scalar, uint32_t sample) {
  if (scalar.number == Number::Float) return sample;
  const bool is_signed = scalar.number == Number::Int;
  const float value =
      is_signed ? static_cast<float>(static_cast<int32_t>(sample)) : static_cast<float>(sample);
  if (scalar.bytes > 2) return std::bit_cast<uint32_t>(value);
  const auto most = static_cast<float>((1U << (8 * scalar.bytes - (is_signed ? 1 : 0))) - 1);
  return std::bit_cast<uint32_t>(std::max(value / most, -1.0F));
}

/// An image of integers gets the samples as they stand.
Texel texel_of(const ImageType& type, const Layer& layer, Texel samples) {
  if (type.texel == Number::Float) {
    for (uint32_t& sample : samples) sample = as_float(layer.scalar, sample);
    if (layer.channels < 4) samples[3] = std::bit_cast<uint32_t>(1.0F);
    return stored_as(type.format, samples);
  }
  if (layer.scalar.number == Number::Float)
    throw Failure(layer.name() + ": these are floats, and the shader's image holds integers");
  if (layer.channels < 4) samples[3] = 1;
  if (type.format == spv::ImageFormatUnknown) return samples;
  const TexelFormat& format = texel_format(type.format);
  const Texel stored = stored_as(type.format, samples);
  // Alpha is left out, as it is all ones in a file that has none.
  for (size_t c = 0; c < 3; ++c) {
    if (format.bits[c] == 0 || stored[c] == samples[c] ||
        uint64_t{samples[c]} >> format.bits[c] == 0)
      continue;
    throw Failure(fmt::format("{}: its sample {} does not fit an image of format {}", layer.name(),
                              value_text({layer.scalar.number}, samples[c]), format.name));
  }
  return stored;
}

}  // namespace

Extent parse_image_size(std::string_view text, size_t least, size_t most) {
  const Extent extent = parse_extent(text, 'x', least, most);
  if (static_cast<double>(extent[0]) * extent[1] * extent[2] > kMaxTexels) {
    throw UsageError(fmt::format("{} is more than {} pixels", text, kMaxTexels));
  }
  return extent;
}

Image texture_of(const ImageType& type, const std::vector<Layer>& layers) {
  const auto count = static_cast<uint32_t>(layers.size());
  Image image = blank_image(type, {layers[0].width, layers[0].height, count},
                            type.dim == spv::DimCube ? (count + 5) / 6 : count);
  const size_t slices = size_t{image.layers} * image.extent[2];
  if (count > slices)
    throw UsageError(
        fmt::format("{}: the shader takes no more layers there", layers[slices].name()));
  auto next = image.levels[0].begin();
  for (size_t slice = 0; slice < slices; ++slice) {
    const Layer& layer = layers[slice % count];
    if (layer.width != image.extent[0] || layer.height != image.extent[1]) {
      throw Failure(fmt::format("{}: this texture must be {}x{}, and the file is {}x{}",
                                layer.name(), image.extent[0], image.extent[1], layer.width,
                                layer.height));
    }
    for (const Texel& samples : layer.texels)
      next = std::fill_n(next, image.samples, texel_of(type, layer, samples));
  }
  fill_levels(image, type.texel);
  return image;
}

Image blank_image(const ImageType& type, Extent extent, uint32_t layers, uint32_t samples) {
  Image image{.extent = extent,
              .layers = type.arrayed ? layers : 1,
              .samples = type.multisampled ? samples : 1};
  if (type.dim != spv::Dim3D) image.extent[2] = 1;
  if (type.dim == spv::Dim1D || type.dim == spv::DimBuffer) image.extent[1] = 1;
  if (type.dim == spv::DimCube) {
    image.extent[1] = image.extent[0];
    image.layers *= 6;
  }
  if (static_cast<double>(image.extent[0]) * image.extent[1] * image.extent[2] * image.layers >
      kMaxTexels) {
    throw Failure(fmt::format("an image may have {} texels", kMaxTexels));
  }
  const bool mips = !type.storage && !type.multisampled && type.dim != spv::DimBuffer &&
                    type.dim != spv::DimSubpassData;
  const uint32_t levels = mips ? std::bit_width(std::ranges::max(image.extent)) : 1;
  for (uint32_t level = 0; level < levels; ++level) {
    image.levels.emplace_back(image.texel_count(level), stored_as(type.format, {}));
  }
  return image;
}

Image stand_in_image(const ImageType& type, const Interface& entry, const Job& job) {
  Extent extent = {job.width, job.height, 1};
  for (size_t axis = 0; entry.stage == Stage::Compute && axis < 3; ++axis) {
    extent[axis] =
        std::min<uint64_t>(uint64_t{job.groups[axis]} * entry.workgroup_size[axis], UINT32_MAX);
  }
  const bool per_invocation = type.storage || type.dim == spv::DimSubpassData;
  Image image = blank_image(type, per_invocation ? extent : Extent{1, 1, 1}, extent[2]);
  const uint32_t one = type.texel == Number::Float ? std::bit_cast<uint32_t>(1.0F) : 1;
  if (!type.storage) std::ranges::fill(image.levels[0], Texel{one, one, one, one});
  return image;
}

}  // namespace gpuc::run
