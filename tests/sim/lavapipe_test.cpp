// The simulator against a real driver, on glslang's output and seeded inputs. Each expression of a
// list writes its own words, so a difference's word number says which one it is.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>

#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

using Expressions = std::initializer_list<std::string_view>;

constexpr uint32_t kInvocations = 16;
constexpr uint32_t kInputsEach = 16;

/// Writes the expressions as `type`, a vector of four, to `results[expression][invocation]`.
Words evaluate(std::string_view type, std::string_view setup, Expressions expressions,
               std::string_view declarations = "") {
  std::string body(setup);
  for (size_t at = 0; const std::string_view expression : expressions) {
    body += fmt::format("\nresults[{} + id] = {}({});", at++ * kInvocations, type, expression);
  }
  return kernel(kInvocations, body,
                fmt::format(R"(
    layout(binding = 1) buffer Results {{ {} results[]; }};
    #define U(n) w[id * {} + n]
    #define F(n) uintBitsToFloat(U(n))
    {})",
                            type, kInputsEach, declarations));
}

run::Job job_for(Expressions expressions, const std::function<uint32_t(std::mt19937&)>& input) {
  std::mt19937 random(7);
  Words inputs(size_t{kInvocations} * kInputsEach);
  for (uint32_t& word : inputs) word = input(random);
  return compute_job({inputs, Words(expressions.size() * kInvocations * 4)});
}

uint32_t any_integer(std::mt19937& random) {
  constexpr std::array<uint32_t, 6> kEdges = {0, 1, 2, 0x7fffffff, 0x80000000, 0xffffffff};
  return random() % 3 == 0 ? kEdges[random() % kEdges.size()] : random();
}

/// From -2 to 2.
uint32_t small_float(std::mt19937& random) {
  return bits(static_cast<float>(random() % 40001) / 10000 - 2);
}

constexpr std::string_view kIntegers = R"(
  uint a = U(0), b = U(1), c = U(2), carry, low; int i = int(a), j = int(b), k = int(c), high, rest;
  uint64_t p = packUint2x32(uvec2(a, b)), q = packUint2x32(uvec2(c, U(3)));
  int64_t m = int64_t(p), n = int64_t(q);
  #define WIDE(x, y) unpackUint2x32(uint64_t(x)), unpackUint2x32(uint64_t(y)))";

constexpr std::string_view kFloats = R"(
  float x = F(0), y = F(1), z = F(2), whole; int exponent;
  vec4 u = vec4(x, y, z, F(3)), v = vec4(F(4), F(5), F(6), F(7)), t = vec4(F(8), F(9), F(10), F(11));
  mat4 m = mat4(u, v, t, u.wzyx) + mat4(9); mat3x2 r = mat3x2(u, v.xy); dvec4 d = u, e = v;)";

TEST_CASE("integer arithmetic agrees with lavapipe") {
  const Expressions expressions = {
      "a + b, a - b, a * b, -i",
      "a / (b | 1), a % (b | 1), (i >> 1) / (j | 1), int(a >> 1) % int(b >> 9 | 1)",
      "a << b % 32, a >> b % 32, i >> b % 32, ~a ^ (b & c | 5)",
      "a < b, a <= b, a > b, a >= b",
      "i < j, i <= j, i > j, i >= j",
      "a == b, a != b, any(lessThan(uvec2(a, b), uvec2(c))), all(lessThan(uvec2(a, b), uvec2(c)))",
      "min(a, b), max(a, b), min(i, j), max(i, j)",
      "abs(i), sign(i), clamp(a, b / 2, b), clamp(i, min(j, k), max(j, k))",
      "bitCount(a), bitfieldReverse(a), findLSB(a), findMSB(a)",
      "findMSB(i), bitfieldExtract(a, j & 15, k & 15), bitfieldExtract(i, j & 15, k & 15), "
      "bitfieldInsert(a, c, j & 15, k & 15)",
      "uaddCarry(a, b, carry), carry, usubBorrow(a, b, low), low",
      "(umulExtended(a, b, carry, low), carry), low, (imulExtended(i, j, high, rest), high), rest",
      "WIDE(p + q, p * q)",
      "WIDE(p / (q | 1), (m >> 1) / (n | 1))",
      "WIDE(p << c % 64, m >> c % 64)",
      "WIDE(int64_t(i), min(m, n))",
      "WIDE(abs(m), -m ^ ~n)",
      "p < q, m < n, p == q, uint(p % (q | 1))",
      "floatBitsToUint(vec4(a, i, a >> 8, float(p >> 40)))",
      "int(float(i) / 2), uint(float(a) / 2), unpackUint2x32(uint64_t(int64_t(double(m) / 4)))",
  };
  check_agreement(evaluate("uvec4", kIntegers, expressions), job_for(expressions, any_integer));
}

TEST_CASE("float arithmetic and GLSL.std.450 agree with lavapipe") {
  const Expressions expressions = {
      "x + y, x - y, x * y, x / y",
      "mod(x, y), -x, abs(x), sign(x)",
      "floor(x), ceil(x), trunc(x), roundEven(x)",
      "round(x), fract(x), radians(x), degrees(x)",
      "sin(x), cos(x), tan(x / 2), atan(x)",
      "asin(x / 2), acos(x / 2), atan(y, x), tanh(x)",
      "sinh(x), cosh(x), asinh(x), acosh(x + 3)",
      "atanh(x / 3), pow(x + 3, y), exp(x), log(x + 3)",
      "exp2(x), log2(x + 3), sqrt(x + 2), inversesqrt(x + 3)",
      "min(x, y), max(x, y), clamp(x, -1, y + 2), mix(x, y, z)",
      "step(x, y), smoothstep(-1, y + 2, x), fma(x, y, z), ldexp(x, int(y * 3))",
      "modf(x * 3, whole), whole, frexp(y, exponent), exponent",
      "length(u), distance(u, v), dot(u, v), length(x)",
      "cross(u.xyz, v.xyz), normalize(x)",
      "normalize(u)",
      "faceforward(u, v, t)",
      "reflect(u, normalize(v))",
      "refract(normalize(u), normalize(v), abs(z))",
      "determinant(m), determinant(mat3(m)), determinant(mat2(m)), inverse(mat2(m))[0][1]",
      "inverse(m) * u",
      "u.xyz * inverse(mat3(m)), (r * 2)[2][1]",
      "r * t.xyz, (t.xy * r).yz",
      "(r * mat2x3(v, t.xy))[1], transpose(r)[1].xz",
      "outerProduct(u, v.xy)[1]",
      "mix(u, v, lessThan(u, t))",
      "x < y, x >= y, isnan(x), isinf(x)",
      "d * e + d / (e + 3)",
      "sqrt(d + 2) + floor(e) + fract(d) + max(d, e) + length(d)",
      "unpackUnorm4x8(packUnorm4x8(u))",
      "unpackSnorm4x8(packSnorm4x8(u))",
      "unpackUnorm2x16(packUnorm2x16(u.xy)), unpackSnorm2x16(packSnorm2x16(u.zw))",
      "unpackSnorm4x8(U(0)) + unpackUnorm4x8(U(1))",
      "unpackHalf2x16(U(0) & 0xbfffbfff), packUnorm4x8(u) >> 24, packSnorm2x16(u.xy) & 0xffff",
      "unpackHalf2x16(packHalf2x16(round(u.xy * 64) / 64)), packDouble2x32(unpackDouble2x32(d.x)), "
      "0",
  };
  check_agreement(evaluate("vec4", kFloats, expressions), job_for(expressions, small_float), 1e-3);
}

// An older lavapipe lacks the clustered operations.
TEST_CASE("subgroup operations agree with lavapipe, with all lanes and with some" *
          doctest::skip(!have_maximal_reconvergence())) {
  const Expressions expressions = {
      "subgroupElect(), subgroupAll(a > 1), subgroupAny(a == 1), subgroupAllEqual(id / 8)",
      "subgroupBallot(a > b)",
      "subgroupBallotBitCount(ballot), subgroupBallotInclusiveBitCount(ballot), "
      "subgroupBallotExclusiveBitCount(ballot), subgroupBallotBitExtract(ballot, b % 8)",
      "subgroupBallotFindLSB(ballot), subgroupBallotFindMSB(ballot), "
      "subgroupInverseBallot(ballot), "
      "subgroupAllEqual(vec2(0, a % 2))",
      "subgroupBroadcast(a, 1), subgroupBroadcastFirst(a), subgroupShuffle(a, b % 4), "
      "subgroupShuffleXor(a, 1)",
      "subgroupQuadBroadcast(a, 2), subgroupQuadSwapHorizontal(a), subgroupQuadSwapVertical(a), "
      "subgroupQuadSwapDiagonal(a)",
      "mix(uvec2(subgroupShuffleUp(a, 1), subgroupShuffleDown(a, 2)), uvec2(0), "
      "bvec2(id % 4 == 0, id % 4 > 1)), gl_SubgroupID, gl_NumSubgroups",
      "uvec4(gl_SubgroupLtMask.x, gl_SubgroupLeMask.x, gl_SubgroupGtMask.x, gl_SubgroupGeMask.x)",
      "subgroupAdd(uvec2(a, b)), subgroupMul(a | 1), subgroupXor(a)",
      "subgroupMin(a), subgroupMax(a), subgroupMin(i), subgroupMax(i)",
      "subgroupAnd(a | b), subgroupOr(a & b), subgroupInclusiveAdd(a), subgroupInclusiveMin(i)",
      "subgroupExclusiveAdd(a), subgroupExclusiveMul(a), subgroupExclusiveAnd(a), "
      "subgroupExclusiveOr(a)",
      "subgroupExclusiveMin(a), subgroupExclusiveMax(a), subgroupExclusiveMin(i), "
      "subgroupExclusiveMax(i)",
      "subgroupExclusiveAnd(a > b) == true, subgroupOr(a > b), subgroupXor(a > b), subgroupAnd(a > "
      "0)",
      "subgroupClusteredAdd(a, 4), subgroupClusteredMax(i, 2), subgroupClusteredOr(a, 1), 0",
      "floatBitsToUint(vec4(subgroupAdd(f), subgroupInclusiveMul(f), subgroupExclusiveMin(f), "
      "subgroupExclusiveMax(f)))",
      "WIDE(subgroupAdd(p), subgroupInclusiveMax(m))",
  };
  for (const char* guard : {"", "if (id / 4 == 3) return;"}) {
    const std::string setup = fmt::format(
        "{}\n{} float f = a % 4 + 1; uvec4 ballot = subgroupBallot(a > b || id % 8 == 1);",
        kIntegers, guard);
    check_agreement(evaluate("uvec4", setup, expressions), job_for(expressions, any_integer));
  }
}

run::Image noise(run::Image image, uint32_t levels) {
  std::mt19937 random(3);
  const auto component = [&] { return static_cast<float>(random() % 256) / 256; };
  image.levels.resize(levels);
  for (uint32_t level = 0; level < levels; ++level) {
    image.levels[level].resize(image.texel_count(level));
    for (run::Texel& each : image.levels[level]) {
      for (uint32_t& word : each) word = bits(component());
    }
  }
  return image;
}

// lavapipe 22.3 gives other values than 26.2 for some of these samples.
TEST_CASE("textures agree with lavapipe, for each filter and way to wrap" *
          doctest::skip(!have_maximal_reconvergence())) {
  const std::string_view declarations = R"(
    layout(binding = 2) uniform sampler1D line;
    layout(binding = 3) uniform sampler2D plane;
    layout(binding = 4) uniform sampler3D volume;
    layout(binding = 5) uniform samplerCube cube;
    layout(binding = 6) uniform sampler2DArray layers;
    layout(binding = 7) uniform samplerCubeArray cubes;
    layout(binding = 8) uniform sampler2DShadow shadow;
    vec4 through(sampler2D s, vec2 at) { return textureLod(s, at, 1); }
    const ivec2 offsets[] = {{0, 1}, {-2, 1}, {3, 0}, {1, -1}};)";
  const Expressions expressions = {
      "textureLod(line, x, y + 1)",
      "textureLod(plane, u.xy, z + 1)",
      "textureLod(volume, u.xyz, 0)",
      "textureLod(cube, u.xyz, 0)",
      "textureLod(cube, v.xyz, x + 1)",
      "textureLod(layers, u.xyz + 1, 0)",
      "textureLod(cubes, v, 0)",
      "textureLodOffset(plane, u.xy, 1, ivec2(-1, 2))",
      "textureProjLod(plane, u.xyz, 0)",
      "textureGrad(plane, u.xy, vec2(0.25, 0), vec2(0, 0.125))",
      "textureGather(plane, u.xy, 2)",
      "textureGatherOffset(layers, u.xyz, ivec2(v.xy))",
      "textureGatherOffsets(plane, u.xy, offsets, 1)",
      "textureGather(cube, u.xyz)",
      "textureGather(shadow, u.xy, abs(z) / 2)",
      "textureLod(shadow, vec3(u.xy, abs(z) / 2), 0)",
      "texelFetchOffset(plane, ivec2(abs(u.xy)), 1, ivec2(1, 0))",
      "textureSize(volume, 0), textureQueryLevels(plane)",
      "textureSize(cubes, 1), textureSize(layers, 0).z",
      "through(plane, v.xy)",
  };
  const Words module = evaluate("vec4", kFloats, expressions, declarations);
  run::Job job = job_for(expressions, small_float);
  job.images = {{{0, 2}, noise({.extent = {8, 1, 1}}, 3)},
                {{0, 3}, noise({.extent = {8, 6, 1}}, 3)},
                {{0, 4}, noise({.extent = {4, 3, 2}}, 1)},
                {{0, 5}, noise({.extent = {4, 4, 1}, .layers = 6}, 2)},
                {{0, 6}, noise({.extent = {4, 4, 1}, .layers = 3}, 1)},
                {{0, 7}, noise({.extent = {2, 2, 1}, .layers = 12}, 2)},
                {{0, 8}, noise({.extent = {4, 4, 1}}, 1)}};
  using enum run::Filter;
  using enum run::Wrap;
  for (const run::Sampler sampler :
       {run::Sampler{Linear, Repeat}, {Linear, ClampToEdge}, {Nearest, MirroredRepeat}}) {
    CAPTURE(sampler.wrap);
    job.sampler = sampler;
    check_agreement(module, job, 1e-3);
  }
}

TEST_CASE("derivatives, implicit levels and helpers agree with lavapipe") {
  const Words module = glsl(R"(
    layout(binding = 0) uniform sampler2D plane;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 o[5];
    void main() {
      if (gl_FragCoord.x + gl_FragCoord.y == 3) demote;
      float curve = uv.x * uv.y * uv.y;
      o[0] = vec4(dFdxFine(curve), dFdyFine(curve), fwidthFine(curve), gl_FragCoord.x);
      o[1] = vec4(dFdxCoarse(uv.x), dFdyCoarse(uv.y), fwidth(uv));
      o[2] = texture(plane, uv);
      o[3] = textureProj(plane, vec3(uv, 2), 2);
      o[4] = vec4(textureQueryLod(plane, uv), uv);
    })",
                            "frag");
  run::Job job;
  job.width = 5;
  job.height = 3;
  // lavapipe only estimates the logarithm, so these slopes make the level whole.
  job.fragment_inputs[0] = {texel(0.1, 0.3), {0.25, 0}, {0, 0.125}};
  job.images[{}] = noise({.extent = {8, 8, 1}}, 4);
  check_agreement(module, job, 1e-3);
}

}  // namespace
}  // namespace gpuc::test
