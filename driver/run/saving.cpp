#include "driver/run/saving.h"

#include <algorithm>
#include <bit>

#include "backend/device/job/texel_format.h"
#include "driver/run/png.h"
#include "driver/run/results.h"
#include "frontend/base/files.h"

namespace gpuc::run {
namespace {

/// An integer is taken as 0 to 255, and a missing alpha as opaque.
Texel colour(Texel texel, Number number, uint32_t components) {
  for (uint32_t& word : texel) {
    if (number == Number::Float) break;
    const float value = number == Number::Int ? static_cast<float>(static_cast<int32_t>(word))
                                              : static_cast<float>(word);
    word = std::bit_cast<uint32_t>(value / 255);
  }
  if (components < 4) texel[3] = std::bit_cast<uint32_t>(1.0F);
  return texel;
}

/// The channels are a last axis, if there are several.
std::string array_of_texels(const std::vector<Texel>& texels, Number number,
                            std::vector<uint64_t> shape, uint32_t channels) {
  Words words;
  words.reserve(texels.size() * channels);
  for (const Texel& texel : texels)
    words.insert(words.end(), texel.begin(), texel.begin() + channels);
  if (channels > 1) shape.push_back(channels);
  return encode_npy(ArrayType::plain({number}, std::move(shape)), bytes_of(words));
}

}  // namespace

std::string buffer_file(std::string_view path, const Resource& resource, const Words& words,
                        const Values* given) {
  std::string_view bytes = bytes_of(words);
  if (given != nullptr && given->size + 4 > bytes.size()) {
    // What the shader wrote into the zeros that filled the last word is kept.
    const bool is_filler = bytes.find_first_not_of('\0', given->size) == bytes.npos;
    if (is_filler && !given->file.empty()) bytes = bytes.substr(0, given->size);
    bytes = bytes.substr(0, 4 * words.size() - spare_bytes(*given, resource.block));
  }
  if (extension_of(path) != ".npy") return std::string(bytes);
  if (given == nullptr || !given->array || given->size != bytes.size())
    return encode_npy(array_type_of(resource.block, bytes.size()), bytes);
  // An array goes out as it came in, though the shader knows best what numbers of that size are.
  const ArrayType& array = *given->array;
  const std::optional<Scalar> scalar = sole_scalar(resource.block);
  const bool has_same_size = array.is_plain() && scalar && scalar->bytes == array.item_bytes;
  return encode_npy(has_same_size ? ArrayType::plain(*scalar, array.shape) : array, bytes);
}

std::string image_file(std::string_view path, const ImageType& type, const Image& image) {
  const uint32_t width = image.extent[0] * image.samples;
  if (extension_of(path) == ".npy") {
    std::vector<uint64_t> shape = {image.extent[1], width};
    if (const uint64_t slices = uint64_t{image.layers} * image.extent[2]; slices > 1)
      shape.insert(shape.begin(), slices);
    const bool has_format = type.format != spv::ImageFormatUnknown;
    return array_of_texels(
        image.levels[0], type.texel, shape,
        has_format ? 4 - std::ranges::count(texel_format(type.format).bits, 0) : 4);
  }
  if (extension_of(path) != ".png") return std::string(bytes_of(image.levels[0]));
  // Layers and slices stand one below another.
  std::vector<Texel> pixels = image.levels[0];
  for (Texel& pixel : pixels) pixel = colour(pixel, type.texel, 4);
  return encode_png(width, pixels.size() / width, pixels);
}

std::string picture_file(std::string_view path, const Interface& entry, const Job& job,
                         const Outputs& outputs) {
  const bool is_array = extension_of(path) == ".npy";
  const Varying& output = entry.outputs[0];
  std::vector<Texel> pixels(outputs.killed.size());
  const auto values = outputs.locations.find(output.location);
  for (size_t index = 0; values != outputs.locations.end() && index < pixels.size(); ++index) {
    if (outputs.killed[index]) continue;
    const Texel& value = values->second[index];
    pixels[index] = is_array ? value : colour(value, output.scalar.number, output.count);
  }
  if (!is_array) return encode_png(job.width, job.height, pixels);
  return array_of_texels(pixels, output.scalar.number, {job.height, job.width},
                         std::min(output.component + output.count, 4U));
}

}  // namespace gpuc::run
