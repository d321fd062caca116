#include "driver/run/png.h"

#include <fmt/format.h>
#include <png.h>

#include <bit>
#include <csetjmp>

#include "backend/device/job/texel_format.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

namespace gpuc::run {
namespace {

/// libpng's simple interface always corrects gamma, so this uses the full one.
class PngReader {
 public:
  explicit PngReader(std::string_view bytes) : rest_(bytes) {
    png_set_read_fn(png_, this, [](png_structp png, png_bytep out, size_t count) {
      std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
      if (count > rest.size()) png_error(png, "it is cut short");
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(out), count));
    });
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  const std::string& error() const { return error_; }

  /// libpng reports an error by a jump back to here, so no local may need destroying.
  bool read(Picture& picture) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;  // NOLINT(*-avoid-setjmp-longjmp)
    png_read_info(png_, info_);
    picture.width = png_get_image_width(png_, info_);
    picture.height = png_get_image_height(png_, info_);
    picture.depth = png_get_bit_depth(png_, info_) == 16 ? 16 : 8;
    if (uint64_t{picture.width} * picture.height > kMaxTexels) {
      error_ =
          fmt::format("{}x{} is more than {} texels", picture.width, picture.height, kMaxTexels);
      return false;
    }
    png_set_expand_16(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, UINT16_MAX, PNG_FILLER_AFTER);
    if constexpr (std::endian::native == std::endian::little) png_set_swap(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    picture.pixels.resize(size_t{picture.width} * picture.height);
    for (int pass = 0; pass < passes; ++pass) {
      for (size_t row = 0; row < picture.height; ++row) {
        png_read_row(png_, reinterpret_cast<png_bytep>(&picture.pixels[row * picture.width]),
                     nullptr);
      }
    }
    return true;
  }

 private:
  static void stop(png_structp png, const char* message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  std::string_view rest_;
  std::string error_;
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, this, stop, [](png_structp, const char*) {});
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

Picture read_png(const std::string& path) {
  const std::string bytes = read_file(path);
  PngReader reader(bytes);
  Picture picture;
  if (!reader.read(picture))
    throw Failure(fmt::format("{}: not a usable PNG image: {}", path, reader.error()));
  // libpng has widened each sample of 8 bits by repeating it.
  for (auto& pixel : picture.pixels) {
    for (uint16_t& sample : pixel) sample >>= 16 - picture.depth;
  }
  return picture;
}

std::string encode_png(uint32_t width, uint32_t height, std::span<const Texel> texels) {
  const TexelFormat& format = texel_format(spv::ImageFormatRgba8);
  Words pixels;
  pixels.reserve(texels.size());
  for (const Texel& texel : texels) pixels.push_back(format.pack(texel)[0]);

  png_image png{
      .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGBA};
  std::string bytes(PNG_IMAGE_PNG_SIZE_MAX(png), '\0');
  png_alloc_size_t size = bytes.size();
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    throw Failure(fmt::format("a {}x{} image cannot be a PNG: {}", width, height, png.message));
  bytes.resize(size);
  return bytes;
}

}  // namespace gpuc::run
