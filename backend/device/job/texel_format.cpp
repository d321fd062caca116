#include "backend/device/job/texel_format.h"

#include <fmt/format.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/spirv/interface/small_floats.h"
#include "frontend/base/error.h"

namespace gpuc::run {
namespace {

using enum Encoding;

constexpr TexelFormat kFormats[] = {
    {spv::ImageFormatRgba32f, "rgba32f", VK_FORMAT_R32G32B32A32_SFLOAT, Float, {32, 32, 32, 32}},
    {spv::ImageFormatRg32f, "rg32f", VK_FORMAT_R32G32_SFLOAT, Float, {32, 32}},
    {spv::ImageFormatR32f, "r32f", VK_FORMAT_R32_SFLOAT, Float, {32}},
    {spv::ImageFormatRgba16f, "rgba16f", VK_FORMAT_R16G16B16A16_SFLOAT, Float, {16, 16, 16, 16}},
    {spv::ImageFormatRg16f, "rg16f", VK_FORMAT_R16G16_SFLOAT, Float, {16, 16}},
    {spv::ImageFormatR16f, "r16f", VK_FORMAT_R16_SFLOAT, Float, {16}},
    {spv::ImageFormatRgba16, "rgba16", VK_FORMAT_R16G16B16A16_UNORM, Unorm, {16, 16, 16, 16}},
    {spv::ImageFormatRg16, "rg16", VK_FORMAT_R16G16_UNORM, Unorm, {16, 16}},
    {spv::ImageFormatR16, "r16", VK_FORMAT_R16_UNORM, Unorm, {16}},
    {spv::ImageFormatRgba8, "rgba8", VK_FORMAT_R8G8B8A8_UNORM, Unorm, {8, 8, 8, 8}},
    {spv::ImageFormatRg8, "rg8", VK_FORMAT_R8G8_UNORM, Unorm, {8, 8}},
    {spv::ImageFormatR8, "r8", VK_FORMAT_R8_UNORM, Unorm, {8}},
    {spv::ImageFormatRgba16Snorm,
     "rgba16_snorm",
     VK_FORMAT_R16G16B16A16_SNORM,
     Snorm,
     {16, 16, 16, 16}},
    {spv::ImageFormatRg16Snorm, "rg16_snorm", VK_FORMAT_R16G16_SNORM, Snorm, {16, 16}},
    {spv::ImageFormatR16Snorm, "r16_snorm", VK_FORMAT_R16_SNORM, Snorm, {16}},
    {spv::ImageFormatRgba8Snorm, "rgba8_snorm", VK_FORMAT_R8G8B8A8_SNORM, Snorm, {8, 8, 8, 8}},
    {spv::ImageFormatRg8Snorm, "rg8_snorm", VK_FORMAT_R8G8_SNORM, Snorm, {8, 8}},
    {spv::ImageFormatR8Snorm, "r8_snorm", VK_FORMAT_R8_SNORM, Snorm, {8}},
    {spv::ImageFormatRgba32ui, "rgba32ui", VK_FORMAT_R32G32B32A32_UINT, Uint, {32, 32, 32, 32}},
    {spv::ImageFormatRg32ui, "rg32ui", VK_FORMAT_R32G32_UINT, Uint, {32, 32}},
    {spv::ImageFormatR32ui, "r32ui", VK_FORMAT_R32_UINT, Uint, {32}},
    {spv::ImageFormatRgba16ui, "rgba16ui", VK_FORMAT_R16G16B16A16_UINT, Uint, {16, 16, 16, 16}},
    {spv::ImageFormatRg16ui, "rg16ui", VK_FORMAT_R16G16_UINT, Uint, {16, 16}},
    {spv::ImageFormatR16ui, "r16ui", VK_FORMAT_R16_UINT, Uint, {16}},
    {spv::ImageFormatRgba8ui, "rgba8ui", VK_FORMAT_R8G8B8A8_UINT, Uint, {8, 8, 8, 8}},
    {spv::ImageFormatRg8ui, "rg8ui", VK_FORMAT_R8G8_UINT, Uint, {8, 8}},
    {spv::ImageFormatR8ui, "r8ui", VK_FORMAT_R8_UINT, Uint, {8}},
    {spv::ImageFormatRgba32i, "rgba32i", VK_FORMAT_R32G32B32A32_SINT, Int, {32, 32, 32, 32}},
    {spv::ImageFormatRg32i, "rg32i", VK_FORMAT_R32G32_SINT, Int, {32, 32}},
    {spv::ImageFormatR32i, "r32i", VK_FORMAT_R32_SINT, Int, {32}},
    {spv::ImageFormatRgba16i, "rgba16i", VK_FORMAT_R16G16B16A16_SINT, Int, {16, 16, 16, 16}},
    {spv::ImageFormatRg16i, "rg16i", VK_FORMAT_R16G16_SINT, Int, {16, 16}},
    {spv::ImageFormatR16i, "r16i", VK_FORMAT_R16_SINT, Int, {16}},
    {spv::ImageFormatRgba8i, "rgba8i", VK_FORMAT_R8G8B8A8_SINT, Int, {8, 8, 8, 8}},
    {spv::ImageFormatRg8i, "rg8i", VK_FORMAT_R8G8_SINT, Int, {8, 8}},
    {spv::ImageFormatR8i, "r8i", VK_FORMAT_R8_SINT, Int, {8}},
    {spv::ImageFormatR11fG11fB10f,
     "r11f_g11f_b10f",
     VK_FORMAT_B10G11R11_UFLOAT_PACK32,
     Float,
     {11, 11, 10}},
    {spv::ImageFormatRgb10A2,
     "rgb10_a2",
     VK_FORMAT_A2B10G10R10_UNORM_PACK32,
     Unorm,
     {10, 10, 10, 2}},
    {spv::ImageFormatRgb10a2ui,
     "rgb10_a2ui",
     VK_FORMAT_A2B10G10R10_UINT_PACK32,
     Uint,
     {10, 10, 10, 2}},
};

uint32_t mask(uint32_t bits) { return UINT32_MAX >> (32 - bits); }

int32_t sign_extend(uint32_t field, uint32_t bits) {
  return static_cast<int32_t>(field << (32 - bits)) >> (32 - bits);
}

// The 11- and 10-bit floats are halves without the sign and the lowest bits.
uint32_t encode_float(float value, uint32_t bits) {
  if (bits == 32) return std::bit_cast<uint32_t>(value);
  const uint32_t half = float_to_bits(kHalf, round_to(kHalf, value));
  if (bits == 16) return half;
  return value < 0 ? 0 : half >> (15 - bits);
}

float decode_float(uint32_t field, uint32_t bits) {
  if (bits == 32) return std::bit_cast<float>(field);
  return float_from_bits(kHalf, bits == 16 ? field : field << (15 - bits));
}

uint32_t encode(Encoding encoding, uint32_t bits, uint32_t word) {
  const auto value = std::bit_cast<float>(word);
  const auto normalised = [&](float lowest, uint32_t steps) {
    return std::isnan(value) ? 0 : std::lrint(std::clamp(value, lowest, 1.0F) * steps);
  };
  switch (encoding) {
    case Float: return encode_float(value, bits);
    case Unorm: return normalised(0, mask(bits));
    case Snorm: return normalised(-1, mask(bits - 1));
    case Uint:
    case Int: break;
  }
  return word;
}

uint32_t decode(Encoding encoding, uint32_t bits, uint32_t field) {
  switch (encoding) {
    case Float: return std::bit_cast<uint32_t>(decode_float(field, bits));
    case Unorm: return std::bit_cast<uint32_t>(static_cast<float>(field) / mask(bits));
    case Snorm:
      return std::bit_cast<uint32_t>(
          std::max(static_cast<float>(sign_extend(field, bits)) / mask(bits - 1), -1.0F));
    case Int: return sign_extend(field, bits);
    case Uint: break;
  }
  return field;
}

}  // namespace

Texel TexelFormat::pack(Texel texel) const {
  Texel packed = {};
  for (uint32_t c = 0, at = 0; c < 4 && bits[c] != 0; at += bits[c++]) {
    packed[at / 32] |= (encode(encoding, bits[c], texel[c]) & mask(bits[c])) << at % 32;
  }
  return packed;
}

Texel TexelFormat::unpack(Texel packed) const {
  const bool integer = encoding == Uint || encoding == Int;
  Texel texel = {0, 0, 0, integer ? 1 : std::bit_cast<uint32_t>(1.0F)};
  for (uint32_t c = 0, at = 0; c < 4 && bits[c] != 0; at += bits[c++]) {
    texel[c] = decode(encoding, bits[c], packed[at / 32] >> at % 32 & mask(bits[c]));
  }
  return texel;
}

const TexelFormat& texel_format(spv::ImageFormat format) {
  const auto* found = std::ranges::find(kFormats, format, &TexelFormat::spirv);
  if (found == std::end(kFormats)) {
    throw Failure(fmt::format("image format {} is not supported", static_cast<uint32_t>(format)));
  }
  return *found;
}

Texel stored_as(spv::ImageFormat format, Texel texel) {
  if (format == spv::ImageFormatUnknown) return texel;
  const TexelFormat& known = texel_format(format);
  return known.unpack(known.pack(texel));
}

}  // namespace gpuc::run
