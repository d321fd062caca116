// PNG files as the samples that they hold. Like a texture that a host uploads, they are not
// converted for any gamma, colour profile or linear light that the file names.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "backend/device/job/job.h"

namespace gpuc::run {

/// The most texels that an image may have in one level.
inline constexpr uint64_t kMaxTexels = 1 << 24;

struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  /// Each sample has 8 or 16 bits.
  uint32_t depth = 8;
  /// Red, green, blue and alpha, row by row.
  std::vector<std::array<uint16_t, 4>> pixels;
};

/// Throws a `Failure` that names the file.
Picture read_png(const std::string& path);

/// The bytes of a file. It clamps each float, and keeps 8 bits of it.
std::string encode_png(uint32_t width, uint32_t height, std::span<const Texel> texels);

}  // namespace gpuc::run
