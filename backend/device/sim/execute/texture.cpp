#include "backend/device/sim/execute/texture.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/device/sim/numbers.h"
#include "frontend/base/error.h"

namespace gpuc::sim {
namespace {

using Colour = std::array<float, 4>;

constexpr uint32_t kFaces = 6;

/// The directions in which a face lies, and in which its s and t grow.
struct Face {
  Vector normal;
  Vector s;
  Vector t;
};
constexpr std::array<Face, kFaces> kFaceAxes = {{
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}},
    {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
    {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},
    {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
    {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},
    {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}},
}};

float dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// A tie goes to the later axis.
uint32_t face_of(const Vector& direction) {
  uint32_t major = 0;
  for (uint32_t axis = 1; axis < 3; ++axis) {
    if (std::abs(direction[axis]) >= std::abs(direction[major])) major = axis;
  }
  return major * 2 + (direction[major] < 0 ? 1 : 0);
}

Vector on_face(const Face& face, const Vector& direction) {
  const float distance = dot(direction, face.normal);
  return {dot(direction, face.s) / distance / 2 + 0.5F,
          dot(direction, face.t) / distance / 2 + 0.5F, 0};
}

/// The derivative of `on_face`, by the quotient rule.
Vector slope_on_face(const Face& face, const Vector& direction, const Vector& slope) {
  const float distance = dot(direction, face.normal);
  const auto along = [&](const Vector& axis) {
    return (distance * dot(slope, axis) - dot(direction, axis) * dot(slope, face.normal)) /
           (2 * distance * distance);
  };
  return {along(face.s), along(face.t), 0};
}

/// NaN gives the least.
float clamp(float x, float least, float greatest) {
  return x > least ? std::min(x, greatest) : least;
}

int32_t floor_to_integer(float x) {
  return std::isnan(x) ? 0 : static_cast<int32_t>(std::floor(std::clamp(x, -0x1p29F, 0x1p29F)));
}

uint32_t wrap(int64_t at, int64_t size, run::Wrap mode) {
  const auto modulo = [at](int64_t period) { return (at % period + period) % period; };
  if (at >= 0 && at < size) return at;
  switch (mode) {
    case run::Wrap::Repeat: return modulo(size);
    case run::Wrap::MirroredRepeat:
      return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
    case run::Wrap::ClampToEdge: break;
  }
  return std::clamp<int64_t>(at, 0, size - 1);
}

run::Texel mix(run::Texel from, run::Texel to, float weight) {
  if (!(weight > 0)) return from;
  auto a = std::bit_cast<Colour>(from);
  const auto b = std::bit_cast<Colour>(to);
  for (size_t i = 0; i < a.size(); ++i) a[i] += (b[i] - a[i]) * weight;
  return std::bit_cast<run::Texel>(a);
}

}  // namespace

Texture::Texture(const run::Image& image, ImageShape shape, run::Sampler sampler)
    : image_(image), shape_(shape), sampler_(sampler) {
  if (shape.is_integer) sampler_.filter = run::Filter::Nearest;
  if (shape.dim == spv::DimCube &&
      (image.layers % kFaces != 0 || image.extent[0] != image.extent[1])) {
    throw Failure("a cube map needs six square layers for each cube");
  }
}

float Texture::level_of_detail(const Vector& position, Vector along_x, Vector along_y) const {
  float longest = 0;
  for (Vector* slope : {&along_x, &along_y}) {
    if (shape_.dim == spv::DimCube) {
      *slope = slope_on_face(kFaceAxes[face_of(position)], position, *slope);
    }
    for (size_t axis = 0; axis < 3; ++axis)
      (*slope)[axis] *= static_cast<float>(image_.extent[axis]);
    longest = std::max(longest, dot(*slope, *slope));
  }
  return static_cast<float>(std::log2(double{longest})) / 2;
}

float Texture::level_used(float level_of_detail) const {
  const float level = clamp(level_of_detail, 0, static_cast<float>(image_.levels.size() - 1));
  return sampler_.filter == run::Filter::Linear ? level : std::ceil(level + 0.5F) - 1;
}

run::Texel Texture::sample(const Lookup& lookup, float level_of_detail) const {
  const float level = level_used(level_of_detail);
  const auto finer = static_cast<uint32_t>(level);
  const float weight = level - static_cast<float>(finer);
  const run::Texel texel = filter(site(lookup, finer));
  return weight > 0 ? mix(texel, filter(site(lookup, finer + 1)), weight) : texel;
}

std::array<run::Texel, 4> Texture::footprint(const Lookup& lookup) const {
  const Site base = site(lookup, 0);
  const auto [x, y, z] = texel_at(base, 0.5F);
  return {read(base, {x, y + 1, z}), read(base, {x + 1, y + 1, z}), read(base, {x + 1, y, z}),
          read(base, {x, y, z})};
}

Texture::Site Texture::site(const Lookup& lookup, uint32_t level) const {
  const bool is_cube = shape_.dim == spv::DimCube;
  const uint32_t layers = is_cube ? image_.layers / kFaces : image_.layers;
  Site site{
      level,
      image_.extent_of(level),
      std::min(static_cast<uint32_t>(clamp(round_even(lookup.layer), 0, 0x1p30F)), layers - 1),
      lookup.position,
      lookup.offset,
      lookup.reference};
  if (is_cube) {
    const uint32_t face = face_of(lookup.position);
    site.layer = site.layer * kFaces + face;
    site.position = on_face(kFaceAxes[face], lookup.position);
    for (float& coordinate : site.position) coordinate = clamp(coordinate, 0, 1);
  }
  for (size_t axis = 0; axis < 3; ++axis)
    site.position[axis] *= static_cast<float>(site.size[axis]);
  return site;
}

Offset Texture::texel_at(const Site& site, float shift) const {
  Offset at = {};
  for (uint32_t axis = 0; axis < shape_.axes(); ++axis) {
    at[axis] = floor_to_integer(site.position[axis] - shift);
  }
  return at;
}

run::Texel Texture::filter(const Site& site) const {
  if (sampler_.filter == run::Filter::Linear)
    return blend(site, texel_at(site, 0.5F), shape_.axes());
  Offset at = texel_at(site, 0);
  if (shape_.dim == spv::DimCube) {
    for (int32_t& coordinate : at) coordinate = std::min<int32_t>(coordinate, site.size[0] - 1);
  }
  return read(site, at);
}

/// Filters along the first `axes` axes.
run::Texel Texture::blend(const Site& site, Offset corner, uint32_t axes) const {
  if (axes == 0) return read(site, corner);
  const uint32_t axis = axes - 1;
  const float position = site.position[axis] - 0.5F;
  const run::Texel near = blend(site, corner, axis);
  ++corner[axis];
  return mix(near, blend(site, corner, axis), position - std::floor(position));
}

run::Texel Texture::read(const Site& site, Offset at) const {
  if (shape_.dim == spv::DimCube) return read_cube(site, at[0], at[1]);
  run::Extent wrapped = {};
  for (size_t axis = 0; axis < 3; ++axis) {
    wrapped[axis] = wrap(int64_t{at[axis]} + site.offset[axis], site.size[axis], sampler_.wrap);
  }
  return fetch(site, wrapped, site.layer);
}

/// Past an edge lies the next face. Past a corner lies the mean of the three that meet there.
run::Texel Texture::read_cube(const Site& site, int32_t x, int32_t y) const {
  const auto size = static_cast<int32_t>(site.size[0]);
  const auto inside = [size](int32_t at) { return std::clamp(at, 0, size - 1); };
  const auto place = [&](int32_t s, int32_t t) {
    return run::Extent{static_cast<uint32_t>(inside(s)), static_cast<uint32_t>(inside(t)), 0};
  };
  if (x == inside(x) && y == inside(y)) return fetch(site, place(x, y), site.layer);
  if (x != inside(x) && y != inside(y)) {
    const run::Texel own = fetch(site, place(x, y), site.layer);
    if (shape_.is_integer) return own;
    return mix(mix(read_cube(site, x, inside(y)), read_cube(site, inside(x), y), 0.5F), own,
               1.0F / 3);
  }
  const Face& face = kFaceAxes[site.layer % kFaces];
  const auto width = static_cast<float>(size);
  const auto from_centre = [width](int32_t at) {
    return static_cast<float>(2 * at + 1) / width - 1;
  };
  Vector direction = {};
  for (size_t axis = 0; axis < 3; ++axis) {
    direction[axis] =
        face.normal[axis] + face.s[axis] * from_centre(x) + face.t[axis] * from_centre(y);
  }
  const uint32_t next = face_of(direction);
  const Vector there = on_face(kFaceAxes[next], direction);
  return fetch(site, place(floor_to_integer(there[0] * width), floor_to_integer(there[1] * width)),
               site.layer / kFaces * kFaces + next);
}

run::Texel Texture::fetch(const Site& site, run::Extent at, uint32_t layer) const {
  run::Texel texel = image_.levels[site.level][image_.index(site.level, at, layer)];
  if (site.reference) {
    const bool passes = *site.reference <= std::bit_cast<float>(texel[0]);
    texel[0] = std::bit_cast<uint32_t>(passes ? 1.0F : 0.0F);
  }
  return texel;
}

}  // namespace gpuc::sim
