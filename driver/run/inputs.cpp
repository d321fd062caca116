#include "driver/run/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

#include "driver/run/data.h"
#include "driver/run/png.h"
#include "driver/run/texel_format.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

constexpr uint32_t kMaxVertices = 1 << 22;
constexpr std::array<std::string_view, 2> kFilterNames = {"nearest", "linear"};
constexpr std::array<std::string_view, 3> kWrapNames = {"repeat", "mirror", "clamp"};

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t begin = 0, end = 0; end != text.npos; begin = end + 1) {
    end = text.find(separator, begin);
    std::string_view part = text.substr(begin, end - begin);
    while (part.starts_with(' ')) part.remove_prefix(1);
    while (part.ends_with(' ')) part.remove_suffix(1);
    parts.push_back(part);
  }
  return parts;
}

template <class Value>
std::optional<Value> parse_whole(std::string_view text, auto... base) {
  Value value{};
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value, base...);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

std::optional<uint64_t> parse_bits(Scalar scalar, std::string_view text) {
  if (scalar.number == Number::Float) {
    if (scalar.bytes == 4) {
      const auto value = parse_whole<float>(text);
      return value ? std::optional(float_bits(scalar, *value)) : std::nullopt;
    }
    const auto value = parse_whole<double>(text);
    return value ? std::optional(float_bits(scalar, *value)) : std::nullopt;
  }
  if (scalar.number == Number::Bool && (text == "true" || text == "false")) return text == "true";
  const uint64_t mask = UINT64_MAX >> (64 - 8 * scalar.bytes);
  const bool hex = text.starts_with("0x");
  if (scalar.number == Number::Int && !hex) {
    const auto value = parse_whole<int64_t>(text);
    if (!value || signed_value(scalar, *value) != *value) return std::nullopt;
    return *value & mask;
  }
  const auto value = parse_whole<uint64_t>(text.substr(hex ? 2 : 0), hex ? 16 : 10);
  return value <= mask ? value : std::nullopt;
}

uint64_t parse_value(Scalar scalar, std::string_view text) {
  if (const auto bits = parse_bits(scalar, text)) return *bits;
  throw UsageError(fmt::format("`{}` is not a value of type {}", text, name_of(scalar)));
}

uint32_t parse_count(std::string_view text) { return parse_value({}, text); }

/// Takes "f32:" and its like from the front of the text.
std::optional<Scalar> take_type(std::string_view& text) {
  for (const uint32_t bytes : {4, 8}) {
    for (const Number number : {Number::Uint, Number::Int, Number::Float}) {
      const std::string prefix = name_of(Scalar{number, bytes}) + ":";
      if (!text.starts_with(prefix)) continue;
      text.remove_prefix(prefix.size());
      return Scalar{number, bytes};
    }
  }
  return std::nullopt;
}

std::pair<std::string_view, std::string_view> split_assignment(std::string_view text,
                                                               std::string_view form) {
  const size_t equals = text.find('=');
  if (equals == text.npos) throw UsageError(fmt::format("`{}` is not of the form {}", text, form));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

/// "4,2" or "640x480". What is left out is 1.
Extent parse_extent(std::string_view text, char separator, size_t least, size_t most) {
  const auto parts = split(text, separator);
  Extent extent = {1, 1, 1};
  for (size_t axis = 0; axis < std::min(parts.size(), most); ++axis) {
    extent[axis] = parse_whole<uint32_t>(parts[axis]).value_or(0);
  }
  if (parts.size() < least || parts.size() > most || std::ranges::count(extent, 0) != 0) {
    throw UsageError(
        fmt::format("`{}` is not a size such as 4{}2, with each part at least 1", text, separator));
  }
  return extent;
}

Extent parse_image_size(std::string_view text, size_t least, size_t most) {
  const Extent extent = parse_extent(text, 'x', least, most);
  if (static_cast<double>(extent[0]) * extent[1] * extent[2] > kMaxTexels) {
    throw UsageError(fmt::format("{} is more than {} pixels", text, kMaxTexels));
  }
  return extent;
}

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

/// The files are the layers, faces or slices in turn, and repeat if a cube needs more.
Image read_texture(const ImageType& type, const std::vector<std::string>& paths) {
  if (paths.size() == 1 && paths[0].starts_with("zeros:")) {
    const Extent extent = parse_image_size(std::string_view(paths[0]).substr(6), 1, 3);
    return blank_image(type, extent, extent[2]);
  }
  std::vector<Image> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back(read_png(path));
  const auto count = static_cast<uint32_t>(files.size());
  Image image = blank_image(type, {files[0].extent[0], files[0].extent[1], count},
                            type.dim == spv::DimCube ? (count + 5) / 6 : count);
  const size_t slices = size_t{image.layers} * image.extent[2];
  if (count > slices)
    throw UsageError(fmt::format("{}: the shader takes no more layers there", paths[slices]));
  auto next = image.levels[0].begin();
  for (size_t slice = 0; slice < slices; ++slice) {
    const Image& file = files[slice % count];
    if (file.extent != Extent{image.extent[0], image.extent[1], 1}) {
      throw Failure(fmt::format("{}: this texture must be {}x{}, and the file is {}x{}",
                                paths[slice % count], image.extent[0], image.extent[1],
                                file.extent[0], file.extent[1]));
    }
    for (Texel texel : file.levels[0]) {
      if (type.texel != Number::Float) {
        for (uint32_t& c : texel) c = std::lround(255 * std::bit_cast<float>(c));
      }
      next = std::fill_n(next, image.samples, stored_as(type.format, texel));
    }
  }
  fill_levels(image, type.texel);
  return image;
}

void set_textures(const InputOptions& options, const Interface& entry, Job& job) {
  std::map<Slot, std::vector<std::string>> files;
  for (const std::string& text : options.textures) {
    const auto [slot, path] = parse_assignment(text);
    files[slot].emplace_back(path.substr(path.starts_with('@') ? 1 : 0));
  }
  for (const auto& [slot, paths] : files) {
    const Resource* resource = entry.resource(slot.set, slot.binding);
    if (!resource || !resource->has_image()) {
      std::string others;
      for (const Resource& other : entry.resources) {
        if (!other.has_image()) continue;
        others += fmt::format("{} `{}` at {}:{}", others.empty() ? "; it has" : ",", other.name,
                              other.set, other.binding);
      }
      throw UsageError(
          fmt::format("--texture: `{}` has no image at {}{}", entry.name, name_of(slot), others));
    }
    job.images[slot] = read_texture(resource->image, paths);
  }
}

/// The values of each `--input`, cut to the width of its location.
std::map<uint32_t, std::vector<Texel>> given_inputs(const InputOptions& options,
                                                    const Interface& entry) {
  std::map<uint32_t, std::vector<Texel>> inputs;
  for (const std::string& text : options.inputs) {
    const auto [place, values] = split_assignment(text, "LOCATION=VALUES");
    const uint32_t location = parse_count(place);
    size_t width = 0;
    for (const Varying& input : entry.inputs) {
      if (input.location == location)
        width = std::min(input.component + input.count * input.scalar.bytes / 4, 4U);
    }
    if (width == 0)
      throw UsageError(
          fmt::format("--input: `{}` has no input at location {}", entry.name, location));
    const Words words = parse_words(values);
    if (words.empty() || words.size() % width != 0) {
      throw UsageError(
          fmt::format("--input: location {} takes {} numbers at a time, and is given {}", location,
                      width, words.size()));
    }
    std::vector<Texel>& texels = inputs[location] = std::vector<Texel>(words.size() / width);
    for (size_t at = 0; at < words.size(); ++at) texels[at / width][at % width] = words[at];
  }
  return inputs;
}

Plane plane_through(const std::vector<Texel>& corners, const Job& job) {
  Plane plane{corners[0]};
  if (corners.size() == 1) return plane;
  if (corners.size() != 3) {
    throw UsageError(
        "--input: give a fragment shader one value, or those at the top left, top right and bottom "
        "left");
  }
  for (size_t c = 0; c < 4; ++c) {
    const auto at = [&](size_t corner) { return std::bit_cast<float>(corners[corner][c]); };
    plane.per_x[c] = (at(1) - at(0)) / job.width;
    plane.per_y[c] = (at(2) - at(0)) / job.height;
  }
  return plane;
}

}  // namespace

constexpr std::string_view kValueSyntax =
    "VALUES are numbers after their type (u32, i32, f32, u64, i64, f64), as in u32:1,2,f32:0.5;\n"
    "zeros:WORDS, which may stand among them; or @FILE for raw little-endian bytes.\n"
    "SET:BINDING[N] names one descriptor of an array.\n";

std::vector<cli::Option> input_options(InputOptions& options) {
  return {
      {"--buffer", "SET:BINDING=VALUES", "The contents of a uniform or storage buffer",
       &options.buffers},
      {"--push", "VALUES", "The push constants", &options.push},
      {"--spec", "ID=VALUE", "A specialisation constant, by id or name", &options.spec_constants},
      {"--texture", "SET:BINDING=PNG",
       "An image, or zeros:WxH; repeat it for layers, faces or slices", &options.textures},
      {"--filter",
       "FILTER",
       "Of every sampler (default linear)",
       &options.filter,
       {kFilterNames.begin(), kFilterNames.end()}},
      {"--wrap",
       "MODE",
       "Of every sampler (default repeat)",
       &options.wrap,
       {kWrapNames.begin(), kWrapNames.end()}},
      {"--input", "LOCATION=VALUES", "An input for each vertex, or for all pixels or three corners",
       &options.inputs},
      {"--groups", "X[,Y[,Z]]", "Workgroups of a compute shader", &options.groups},
      {"--vertices", "N", "Vertices of a vertex shader", &options.vertices},
      {"--instance", "N", "Its instance index", &options.instance},
      {"--size", "WxH", "Pixels of a fragment shader", &options.size},
      {"--subgroup-size",
       "N",
       "Lanes in a subgroup",
       &options.subgroup_size,
       {"4", "8", "16", "32", "64", "128"}},
      {"--max-steps", "N", "Instructions after which the simulator stops a subgroup",
       &options.max_steps},
  };
}

std::pair<Slot, std::string_view> parse_assignment(std::string_view text) {
  auto [place, rest] = split_assignment(text, "SET:BINDING=...");
  Slot slot;
  if (const size_t open = place.find('['); open != place.npos && place.ends_with(']')) {
    slot.element = parse_count(place.substr(open + 1, place.size() - open - 2));
    place = place.substr(0, open);
  }
  const auto numbers = split(place, ':');
  if (numbers.size() != 2)
    throw UsageError(fmt::format("`{}` is not of the form SET:BINDING", place));
  slot.set = parse_count(numbers[0]);
  slot.binding = parse_count(numbers[1]);
  return {slot, rest};
}

Words parse_words(std::string_view text) {
  Words words;
  if (text.starts_with('@')) {
    const std::string path(text.substr(1));
    const std::string bytes = read_file(path, 4 * kMaxBufferWords);
    if (bytes.size() % 4 != 0) {
      throw Failure(fmt::format("{}: its {} bytes are not whole 32-bit words", path, bytes.size()));
    }
    words.resize(bytes.size() / 4);
    std::ranges::copy(bytes, reinterpret_cast<char*>(words.data()));
    return words;
  }
  std::optional<Scalar> type;
  for (std::string_view item : split(text, ',')) {
    if (item.starts_with("zeros:")) {
      const uint64_t size = words.size() + uint64_t{parse_count(item.substr(6))};
      if (size > kMaxBufferWords)
        throw UsageError(fmt::format("`{}` is more than {} words", item, kMaxBufferWords));
      words.resize(size);
      continue;
    }
    if (const auto next = take_type(item)) type = next;
    if (!type)
      throw UsageError(fmt::format(
          "`{}` must begin with u32:, i32:, f32:, u64:, i64:, f64:, zeros: or @", item));
    const uint64_t bits = parse_value(*type, item);
    words.push_back(static_cast<uint32_t>(bits));
    if (type->bytes == 8) words.push_back(bits >> 32);
  }
  return words;
}

Specialization given_specialization(const InputOptions& options, const Interface& entry) {
  Specialization values;
  for (const std::string& text : options.spec_constants) {
    auto [name, value] = split_assignment(text, "ID=VALUE");
    const auto constant =
        std::ranges::find_if(entry.spec_constants, [name = name](const SpecConstant& c) {
          return c.name == name || std::to_string(c.id) == name;
        });
    if (constant == entry.spec_constants.end()) {
      throw UsageError(
          fmt::format("--spec: `{}` has no specialisation constant `{}`", entry.name, name));
    }
    const Scalar type = take_type(value).value_or(constant->scalar);
    values[constant->id] = parse_value(type, value);
  }
  return values;
}

void set_given_shape(const InputOptions& options, const Interface& entry, Job& job) {
  if (!options.groups.empty()) job.groups = parse_extent(options.groups, ',', 1, 3);
  if (!options.size.empty()) {
    const Extent size = parse_image_size(options.size, 2, 2);
    job.width = size[0];
    job.height = size[1];
  }
  if (entry.stage == Stage::Vertex) {
    size_t most = 0;
    for (const auto& [location, values] : given_inputs(options, entry))
      most = std::max(most, values.size());
    if (options.vertices != 0) most = options.vertices;
    if (most > kMaxVertices)
      throw UsageError(fmt::format("{} is more than {} vertices", most, kMaxVertices));
    if (most != 0) job.vertex_count = most;
  }
  if (!options.subgroup_size.empty()) job.subgroup_size = parse_count(options.subgroup_size);
  if (!options.instance.empty()) job.instance = parse_count(options.instance);
  if (options.max_steps != 0) job.max_steps = options.max_steps;
  if (!options.filter.empty()) {
    job.sampler.filter =
        static_cast<Filter>(std::ranges::find(kFilterNames, options.filter) - kFilterNames.begin());
  }
  if (!options.wrap.empty()) {
    job.sampler.wrap =
        static_cast<Wrap>(std::ranges::find(kWrapNames, options.wrap) - kWrapNames.begin());
  }
}

void set_given_data(const InputOptions& options, const Interface& entry, Job& job) {
  for (const std::string& text : options.buffers) {
    const auto [slot, values] = parse_assignment(text);
    job.buffers[slot] = parse_words(values);
    const Resource* resource = entry.resource(slot.set, slot.binding);
    if (resource && !resource->is_buffer()) {
      throw UsageError(fmt::format("--buffer: `{}` at {} is not a buffer; an image takes --texture",
                                   resource->name, name_of(slot)));
    }
    if (resource && resource->count != 0 && slot.element >= resource->count) {
      throw UsageError(
          fmt::format("--buffer: `{}` has no descriptor {}", resource->name, name_of(slot)));
    }
  }
  if (!options.push.empty()) job.push_constants = parse_words(options.push);
  set_textures(options, entry, job);
  for (auto& [location, values] : given_inputs(options, entry)) {
    if (entry.stage == Stage::Fragment) {
      job.fragment_inputs[location] = plane_through(values, job);
    } else {
      values.resize(job.vertex_count, Texel(values.back()));
      job.vertex_inputs[location] = std::move(values);
    }
  }
}

Words zeroed_buffer(const Resource& resource, uint64_t bytes) {
  if (bytes > 4 * kMaxBufferWords) {
    throw Failure(fmt::format("`{}` takes {} bytes, and a buffer may have {}", resource.name, bytes,
                              4 * kMaxBufferWords));
  }
  return Words((bytes + 3) / 4);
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
