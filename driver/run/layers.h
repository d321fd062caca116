// The texels that a `--texture` gives, before the shader's declaration says what they are to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"

namespace gpuc::run {

/// A layer, face or slice of a texture.
struct Layer {
  /// It is empty if the texels were typed as a list.
  std::string file;
  uint32_t width = 0;
  uint32_t height = 0;
  /// The type that the samples had. Each is now a word: an `f32`, a `u32` or an `i32`.
  Scalar scalar;
  /// The components of each texel that were given, from 1 to 4.
  uint32_t channels = 4;
  std::vector<Texel> texels;

  std::string name() const { return file.empty() ? "--texture" : file; }
};

/// The text is a PNG file, a NumPy file of the shape `[layers,] height, width [, channels]`, or
/// "WxH:VALUES". Throws a `UsageError` for text that makes no sense, and a `Failure` for a file.
std::vector<Layer> read_layers(std::string_view text, uint64_t seed);

}  // namespace gpuc::run
