// Draws each graphics example and its GLSL twin offscreen on lavapipe, and compares the pixels.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "tests/support/device/device.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

constexpr uint32_t kSize = 96;
constexpr float kPi = std::numbers::pi_v<float>;

struct Picture {
  std::vector<run::Texel> pixels;
  std::vector<bool> is_blank;

  /// `x` and `y` run from 0 to 1.
  static size_t index(float x, float y) {
    return static_cast<size_t>(y * kSize) * kSize + static_cast<size_t>(x * kSize);
  }
  float red(float x, float y) const { return as_float(pixels[index(x, y)][0]); }
  float blue(float x, float y) const { return as_float(pixels[index(x, y)][2]); }
  size_t colors() const { return std::set(pixels.begin(), pixels.end()).size(); }
};

Picture draw(const std::string& vertex_file, const std::string& fragment_file, run::Job job) {
  const auto load = [](const std::string& file) {
    return read_module(compile_file(source_dir() / "examples" / file));
  };
  const spirv::Module vertex = load(vertex_file);
  const spirv::Module fragment = load(fragment_file);
  job.width = job.height = kSize;
  run::Outputs outputs = test_device().draw({vertex, fragment}, job);
  return {std::move(outputs.locations.at(0)), std::move(outputs.killed)};
}

/// Ours, once it is known to be within a quarter of an 8-bit step of the twin's everywhere.
Picture draw_both(const std::string& name, const run::Job& job) {
  Picture ours = draw(name + ".gpu", name + ".gpu", job);
  const Picture twin = draw(name + ".vert", name + ".frag", job);
  CHECK(ours.is_blank == twin.is_blank);
  size_t differing = 0;
  for (size_t i = 0; i < ours.pixels.size(); ++i) {
    const auto near = [](uint32_t a, uint32_t b) {
      return std::abs(as_float(a) - as_float(b)) < 1e-3F;
    };
    if (!std::ranges::equal(ours.pixels[i], twin.pixels.at(i), near)) ++differing;
  }
  CHECK(differing == 0);
  return ours;
}

Words floats(std::initializer_list<float> values) {
  Words words;
  for (const float value : values) words.push_back(bits(value));
  return words;
}

run::Image texture(run::Texel (*texel_at)(float u, float v)) {
  constexpr uint32_t kTexels = 32;
  run::Image image{.extent = {kTexels, kTexels, 1}, .levels = {{}}};
  for (uint32_t y = 0; y < kTexels; ++y) {
    for (uint32_t x = 0; x < kTexels; ++x) {
      image.levels[0].push_back(texel_at((x + 0.5F) / kTexels, (y + 0.5F) / kTexels));
    }
  }
  return image;
}

/// The `u` and `v` of the vertices of a square that is cut into `cells` by `cells` pairs of
/// triangles.
std::vector<std::pair<float, float>> grid(uint32_t cells) {
  constexpr std::pair<float, float> kCorners[] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};
  std::vector<std::pair<float, float>> vertices;
  for (uint32_t y = 0; y < cells; ++y) {
    for (uint32_t x = 0; x < cells; ++x) {
      for (const auto& [u, v] : kCorners) vertices.emplace_back((x + u) / cells, (y + v) / cells);
    }
  }
  return vertices;
}

}  // namespace

TEST_CASE("lit_mesh draws a chequered ball that is lit from the upper left") {
  run::Job job;
  for (const auto& [u, v] : grid(16)) {
    const float ring = std::sin(v * kPi);
    const run::Texel point =
        texel(ring * std::cos(2 * u * kPi), std::cos(v * kPi), ring * std::sin(2 * u * kPi));
    job.vertex_inputs[0].push_back(point);
    job.vertex_inputs[1].push_back(point);
    job.vertex_inputs[2].push_back(texel(u, v));
  }
  job.vertex_count = static_cast<uint32_t>(job.vertex_inputs[0].size());
  // clang-format off
  job.push_constants = floats({0.8F, 0.6F, 0, 0,  -0.6F, 0.8F, 0, 0,  0, 0, 1, 0,  0, 0, -3, 1});
  job.buffers[{0, 0}] = floats({2.4F, 0, 0, 0,  0, -2.4F, 0, 0,  0, 0, -1.1F, -1,  0, 0, -1.1F, 0,
                                0, 0, 0, 0.1F,  -3, 3, 1, 0});
  // clang-format on
  job.images[{0, 1}] = texture([](float u, float v) {
    const bool odd = (static_cast<int>(u * 8) + static_cast<int>(v * 8)) % 2 == 1;
    return texel(0.8F, odd ? 0.7F : 0.2F, odd ? 0.6F : 0.1F, 1);
  });

  const Picture picture = draw_both("lit_mesh", job);
  CHECK(picture.colors() > 2000);
  CHECK(picture.is_blank[Picture::index(0.05F, 0.05F)]);
  CHECK(picture.red(0.35F, 0.35F) > 0.8F);
  // The far side has only the ambient tenth.
  CHECK(picture.red(0.75F, 0.75F) == doctest::Approx(0.08));
}

TEST_CASE("alpha_test cuts a ring out of a card") {
  run::Job job;
  for (const auto& [u, v] : grid(1)) {
    job.vertex_inputs[0].push_back(texel(u, v));
    job.vertex_inputs[1].push_back(texel(u, v));
  }
  job.vertex_count = 6;
  // clang-format off
  job.push_constants = floats({2, 0, 0, 0,  0, 2, 0, 0,  0, 0, 1, 0,  -1, -1, 0.5F, 1,
                               0.5F, 1, 1, 0.5F});
  // clang-format on
  job.images[{0, 0}] = texture([](float u, float v) {
    return texel(u, v, 0.5F, 1 - 4 * std::abs(std::hypot(u - 0.5F, v - 0.5F) - 0.3F));
  });

  const Picture picture = draw_both("alpha_test", job);
  CHECK(picture.colors() > 2000);
  CHECK(picture.is_blank[Picture::index(0.5F, 0.5F)]);
  CHECK(picture.is_blank[Picture::index(0.05F, 0.05F)]);
  CHECK(picture.red(0.8F, 0.5F) == doctest::Approx(0.4).epsilon(0.01));
}

TEST_CASE("ray_march draws an orange ball between the sky and the floor") {
  const Picture picture = draw_both("ray_march", {});
  CHECK(picture.colors() > 2000);
  CHECK(picture.blue(0.5F, 0.02F) == doctest::Approx(0.9));
  CHECK(picture.red(0.5F, 0.4F) > 2 * picture.blue(0.5F, 0.4F));
  CHECK(picture.red(0.9F, 0.95F) == doctest::Approx(picture.blue(0.9F, 0.95F)).epsilon(0.05));
}

TEST_CASE("shapes draws a die with holes, a moon and hills") {
  const Picture picture = draw_both("shapes", {});
  CHECK(picture.red(0.25F, 0.65F) == doctest::Approx(0.8));
  CHECK(picture.red(0.35F, 0.55F) == doctest::Approx(0.95));
  CHECK(picture.blue(0.71F, 0.22F) == doctest::Approx(0.6));
  CHECK(picture.red(0.9F, 0.97F) == doctest::Approx(0.2));
}

}  // namespace gpuc::test
