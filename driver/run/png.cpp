#include "driver/run/png.h"

#include <fmt/format.h>
#include <png.h>

#include "driver/run/texel_format.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

namespace gpuc::run {
namespace {

void check(int succeeded, const png_image& png, const std::string& path) {
  if (succeeded == 0)
    throw Failure(fmt::format("{}: not a usable PNG image: {}", path, png.message));
}

}  // namespace

Image read_png(const std::string& path) {
  const std::string bytes = read_file(path);
  png_image png{.version = PNG_IMAGE_VERSION};
  check(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()), png, path);
  if (uint64_t{png.width} * png.height > kMaxTexels) {
    png_image_free(&png);
    throw Failure(
        fmt::format("{}: {}x{} is more than {} texels", path, png.width, png.height, kMaxTexels));
  }
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // or 16-bit files would be brightened
  Words pixels(size_t{png.width} * png.height);
  check(png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr), png, path);

  const TexelFormat& format = texel_format(spv::ImageFormatRgba8);
  Image image{.extent = {png.width, png.height, 1}, .levels = {{}}};
  image.levels[0].reserve(pixels.size());
  for (const uint32_t pixel : pixels) image.levels[0].push_back(format.unpack({pixel}));
  return image;
}

void write_png(const std::string& path, uint32_t width, uint32_t height,
               std::span<const Texel> texels) {
  const TexelFormat& format = texel_format(spv::ImageFormatRgba8);
  Words pixels;
  pixels.reserve(texels.size());
  for (const Texel& texel : texels) pixels.push_back(format.pack(texel)[0]);

  png_image png{
      .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGBA};
  std::string bytes(PNG_IMAGE_PNG_SIZE_MAX(png), '\0');
  png_alloc_size_t size = bytes.size();
  check(png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr), png,
        path);
  write_file(path, std::string_view(bytes).substr(0, size));
}

}  // namespace gpuc::run
