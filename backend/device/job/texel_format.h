// How a storage image's format packs a texel into bits, and so what survives a store to it.
#pragma once

#include <array>
#include <cstdint>
#include <spirv/unified1/spirv.hpp>
#include <string_view>

#include "backend/device/job/job.h"

namespace gpuc::run {

enum class Encoding : uint8_t { Float, Unorm, Snorm, Uint, Int };

struct TexelFormat {
  spv::ImageFormat spirv;
  /// As GLSL spells it.
  std::string_view name;
  /// The `VkFormat`.
  uint32_t vulkan;
  Encoding encoding;
  /// Of each component, from the lowest bits up. 0 for one that is absent.
  std::array<uint8_t, 4> bits;

  uint32_t bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8; }
  /// The first `bytes()` of the result are the texel as memory holds it.
  Texel pack(Texel texel) const;
  /// An absent component reads as 0, or 1 for alpha.
  Texel unpack(Texel packed) const;
};

/// Throws a `Failure` for `Unknown` and for the 64-bit formats.
const TexelFormat& texel_format(spv::ImageFormat format);

/// What a load gives after this texel is stored. `Unknown` keeps every bit.
Texel stored_as(spv::ImageFormat format, Texel texel);

}  // namespace gpuc::run
