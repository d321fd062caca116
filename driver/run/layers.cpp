#include "driver/run/layers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "driver/command/command.h"
#include "driver/run/results.h"
#include "driver/run/textures.h"
#include "driver/run/values.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

namespace gpuc::run {
namespace {

Layer layer_of_png(const std::string& path) {
  const Picture picture = read_png(path);
  Layer layer{path, picture.width, picture.height, {Number::Uint, picture.depth / 8}};
  layer.texels.reserve(picture.pixels.size());
  for (const auto [r, g, b, a] : picture.pixels) layer.texels.push_back({r, g, b, a});
  return layer;
}

/// `like` has all but its type and its texels.
std::vector<Layer> layers_of(DataFile data, Layer like) {
  like.scalar = data.type->item.scalar;
  convert(data, {like.scalar.number, 4}, like.name());
  like.texels.resize(size_t{like.width} * like.height);
  const size_t texel_bytes = sizeof(uint32_t) * like.channels;
  std::vector<Layer> layers(data.bytes.size() / texel_bytes / like.texels.size(), like);
  size_t at = 0;
  for (Layer& layer : layers) {
    for (Texel& texel : layer.texels) {
      std::memcpy(texel.data(), &data.bytes[at], texel_bytes);
      at += texel_bytes;
    }
  }
  return layers;
}

std::vector<Layer> layers_of_array(const std::string& path) {
  DataFile data = read_data_file(path, false);
  if (!data.type->is_plain()) throw Failure(path + ": a texture takes an array of plain numbers");
  std::vector<uint64_t> shape = data.type->shape;
  const bool has_channels = shape.size() >= 3 && shape.back() <= 4;
  const uint64_t channels = has_channels ? shape.back() : 1;
  if (has_channels) shape.pop_back();
  if (shape.empty() || shape.size() > 3 || data.bytes.empty()) {
    throw Failure(fmt::format(
        "{}: its shape is ({}), and a texture's is [layers,] height, width [, 1 to 4 channels]",
        path, fmt::join(data.type->shape, ", ")));
  }
  if (data.bytes.size() / data.type->item_bytes / channels > kMaxTexels)
    throw Failure(fmt::format("{}: an image may have {} texels", path, kMaxTexels));
  const auto width = static_cast<uint32_t>(shape.back());
  const auto height = static_cast<uint32_t>(shape.size() > 1 ? shape[shape.size() - 2] : 1);
  return layers_of(std::move(data), {path, width, height, {}, static_cast<uint32_t>(channels)});
}

/// The numbers are of the type that the list begins with, or else floats.
std::vector<Layer> layers_of_list(Extent size, std::string_view text, uint64_t seed) {
  std::string_view rest = text;
  take_prefix(rest, "random:");
  const std::optional<Scalar> named = take_type(rest);
  const Scalar scalar = named.value_or(Scalar{Number::Float});
  const DataType slice{.kind = DataType::Kind::Array,
                       .count = 0,
                       .stride = scalar.bytes,
                       .parts = {{.scalar = scalar}}};
  const Values values = parse_values(text, &slice, seed);
  const DataType* const block = &slice;
  check_types(values, {&block, 1}, "--texture");
  const uint64_t texels = uint64_t{size[0]} * size[1] * size[2];
  const uint64_t channels = values.size / scalar.bytes / texels;
  if (channels < 1 || channels > 4 || channels * texels * scalar.bytes != values.size) {
    throw cli::UsageError(
        fmt::format("--texture: {} texels take 1 to 4 numbers each, and are given {} in all",
                    texels, values.size / scalar.bytes));
  }
  return layers_of(
      {std::string(bytes_of(values.words).substr(0, values.size)), ArrayType::plain(scalar, {})},
      {values.file, size[0], size[1], {}, static_cast<uint32_t>(channels)});
}

}  // namespace

std::vector<Layer> read_layers(std::string_view text, uint64_t seed) {
  const size_t colon = text.find_first_not_of("0123456789x");
  if (colon != 0 && colon != text.npos && text[colon] == ':')
    return layers_of_list(parse_image_size(text.substr(0, colon), 1, 3), text.substr(colon + 1),
                          seed);
  const std::string path(text.substr(text.starts_with('@') ? 1 : 0));
  if (extension_of(path) == ".npy") return layers_of_array(path);
  return {layer_of_png(path)};
}

}  // namespace gpuc::run
