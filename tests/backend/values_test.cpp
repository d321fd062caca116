// Rust's results where SPIR-V defines none, and work on whole aggregates. The operands come from a
// buffer, so that nothing is folded.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

void push_wide(Words& words, uint64_t value) {
  words.push_back(static_cast<uint32_t>(value));
  words.push_back(static_cast<uint32_t>(value >> 32));
}

template <class Integer>
uint64_t saturated(long double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= Limits::min()) return Limits::min();
  return value >= Limits::max() ? Limits::max() : static_cast<Integer>(value);
}

template <class Real>
void check_saturation(std::string_view type, const CompileOptions& options) {
  std::vector<Real> values = {0, 0.9, 1.5, 1e30, INFINITY};
  for (const int power : {31, 32, 63, 64}) {
    const Real edge = std::ldexp(Real{1}, power);
    values.insert(values.end(),
                  {std::nextafter(edge, Real{0}), edge, std::nextafter(edge, 2 * edge)});
  }
  for (const Real value : std::vector(values)) values.push_back(-value);
  values.push_back(NAN);

  Words input;
  Words expected;
  for (const Real value : values) {
    const auto words = std::bit_cast<std::array<uint32_t, sizeof(Real) / 4>>(value);
    input.insert(input.end(), words.begin(), words.end());
    for (const auto convert :
         {saturated<int32_t>, saturated<uint32_t>, saturated<int64_t>, saturated<uint64_t>}) {
      push_wide(expected, convert(value));
    }
  }
  const Words module = compile_gpu(
      kernel("let x = reals[lane as usize];"
             "out[lane as usize] = [x as i32 as u64, x as u32 as u64, x as i64 as u64, x as u64];",
             fmt::format(
                 "#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] reals: &[{}],"
                 "#[spirv(storage_buffer, descriptor_set = 0, binding = 2)] out: &mut [[u64; 4]]",
                 type),
             values.size()),
      options);
  on_both(module, compute_job({{0}, input, Words(expected.size())}), [&](const run::Outputs& out) {
    for (size_t word = 0; word < expected.size(); ++word) {
      INFO(values[word / 8], " from ", type, ", word ", word % 8);
      CHECK(out.buffers.at({0, 2})[word] == expected[word]);
    }
  });
}

TEST_CASE("a float saturates as an integer, and NaN gives 0") {
  for (const bool optimize : {false, true}) {
    check_saturation<float>("f32", {.optimize = optimize});
    check_saturation<double>("f64", {.optimize = optimize});
  }
}

TEST_CASE("shifts, remainders and integer casts are Rust's") {
  for (const auto& [a, b] :
       {std::pair{-77, 5}, {77, -5}, {-77, -33}, {INT32_MIN, 70}, {123456789, 32}}) {
    const auto u = static_cast<uint32_t>(a);
    Words expected = {u << (b & 31),
                      u >> (b & 31),
                      static_cast<uint32_t>(a >> (b & 31)),
                      u << (b & 31),
                      static_cast<uint32_t>(a % b),
                      static_cast<uint32_t>(a / b),
                      static_cast<uint32_t>(b % a),
                      u >> (b & 31),
                      u << (a & 31),
                      bits(std::fmod(static_cast<float>(a % 1000), static_cast<float>(b)))};
    push_wide(expected, uint64_t{u} << (b & 63));
    push_wide(expected, int64_t{a} >> (b & 63));
    push_wide(expected, int64_t{a} * 1000 % b);
    Words input(expected.size());
    input[0] = a;
    input[1] = b;
    CAPTURE(a);
    check_buffer(compile_gpu("fn wide(to: &mut [u32], at: usize, x: u64) { to[at] = x as u32; "
                             "to[at + 1] = (x >> 32) as u32; }" +
                             kernel(R"(let (u, b) = (data[0], data[1] as i32); let a = u as i32;
        data[0] = u << b; data[1] = u >> b as u32; data[2] = (a >> b) as u32; data[3] = u << b as i64;
        data[4] = (a % b) as u32; data[5] = (a / b) as u32; data[6] = (ivec2(a, b) % a).y as u32;
        data[7] = (uvec2(1, u) >> b).y; data[8] = (uvec2(1, u) << ivec2(b, a)).y;
        data[9] = ((a % 1000) as f32 % b as f32).to_bits();
        wide(data, 10, ((u as i64) << b) as u64); wide(data, 12, (a as i64 >> b) as u64);
        wide(data, 14, (a as u64 as i64 * 1000 % b as i64) as u64);)")),
                 input, expected);
  }
}

TEST_CASE("a shift is masked only if its count can be too large") {
  const auto masks = [](std::string_view count_text) {
    return count(compile_gpu(kernel(fmt::format("data[0] <<= {};", count_text))),
                 spv::OpBitwiseAnd);
  };
  CHECK(masks("3") == 0);
  CHECK(masks("(lane >> 28) + 4") == 0);
  CHECK(masks("lane % 4 * 8") == 0);
  CHECK(masks("lane & 31") == 1);
  CHECK(masks("lane % 5 * 8") == 1);
  CHECK(masks("(lane >> 27) + 1") == 1);
  CHECK(masks("lane + 1") == 1);
}

TEST_CASE("booleans are ordered, and only != holds for NaN") {
  const Words module = compile_gpu(kernel(
      R"(let (a, b) = (lane & 1 == 1, lane & 2 == 2);
      let (x, y) = (f32::from_bits(data[4]), f32::from_bits(data[5]));
      let results = [a < b, a <= b, a > b, a >= b, a ^ b, a & b, a | b, x != y, x == y, x <= y, x > y,
                     vec2(x, 1.0) != vec2(y, 1.0), (1, [x]) == (1, [y])];
      let mut packed = 0;
      for result in results { packed = packed << 1 | result as u32; }
      data[lane as usize] = packed;)",
      "", 4));
  const uint32_t nan = bits(NAN);
  check_buffer(module, {0, 0, 0, 0, nan, nan},
               {0b0101000'100010, 0b0011101'100010, 0b1100101'100010, 0b0101011'100010, nan, nan});
}

TEST_CASE("matrices and vectors pair with scalars") {
  const Words module = compile_gpu(kernel(
      R"(let x = data[0] as f32;
      let m = Mat2::from_cols(vec2(x, 4.0), vec2(6.0, 8.0));
      let n = -(m / x - m * m + x * m) + m * x;
      let v = 100.0 - m * vec2(1.0, x) / x;
      data[0] = n.x_axis.x as u32; data[1] = n.x_axis.y as u32; data[2] = n.y_axis.x as u32;
      data[3] = v.x as u32; data[4] = (x * v).y as u32; data[5] = (m != n) as u32;)"));
  check_buffer(module, {2, 0, 0, 0, 0, 0}, {27, 38, 57, 93, 180, 1});
}

TEST_CASE("aggregates small and large are copied between layouts, compared and chosen") {
  const std::string text =
      R"(
      struct Inner { v: Vec2, m: Mat2 }
      struct Whole { first: u32, inners: [Inner; 9], pair: (u32, u32), grid: [[u32; 30]; 2] })" +
      kernel(R"(let mut own = *uniform;
      *shared = own;
      data[0] = (own == *shared) as u32;
      own.grid[1][data[4] as usize] += 1;
      data[1] = (own == *shared) as u32;
      data[2] = (own.inners != shared.inners) as u32;
      *storage = if data[4] > 5 { own } else { *shared };
      storage.pair = if data[4] > 50 { own.pair } else { (1, 2) };
      data[3] = (storage.inners[8] == uniform.inners[8]) as u32;)",
             R"(#[spirv(uniform, descriptor_set = 0, binding = 1)] uniform: &Whole,
             #[spirv(storage_buffer, descriptor_set = 0, binding = 2)] storage: &mut Whole,
             #[spirv(workgroup)] shared: &mut Whole)");
  // Each word of the std140 buffer holds its own index, as a float so that it equals itself.
  Words uniform(4 + 9 * 12 + 4 + 60 * 4);
  for (size_t i = 0; i < uniform.size(); ++i) uniform[i] = bits(static_cast<float>(i));
  Words expected = {uniform[0], 0};
  for (uint32_t i = 0; i < 9; ++i) {
    for (const uint32_t word : {0, 1, 4, 5, 8, 9}) expected.push_back(uniform[4 + 12 * i + word]);
  }
  expected.insert(expected.end(), {1, 2});
  for (uint32_t i = 0; i < 60; ++i) expected.push_back(uniform[116 + 4 * i] + (i == 59 ? 1 : 0));

  for (const auto& [target, optimize] : {std::pair{TargetEnv::Vulkan11, false},
                                         {TargetEnv::Vulkan12, false},
                                         {TargetEnv::Vulkan12, true}}) {
    const Words module = compile_gpu(text, {.target = target, .optimize = optimize});
    CHECK((count(module, spv::OpCopyLogical) != 0) == (target == TargetEnv::Vulkan12));
    on_both(module, compute_job({{0, 0, 0, 0, 29}, uniform, Words(expected.size())}),
            [&](const run::Outputs& out) {
              Words stored = out.buffers.at({0, 2});
              stored[1] = 0;  // padding
              CHECK(out.buffers.at({}) == Words{1, 0, 0, 1, 29});
              CHECK(stored == expected);
            });
  }
}

// A driver's compiler takes minutes over values this large.
TEST_CASE("arrays longer than an instruction are built, indexed and compared") {
  const Words module = compile_gpu("const TABLE: [u32; 65536] = [" + repeated("{1},", 65536) +
                                   "];" + kernel(R"(let i = data[0] as usize;
      let mut zeros = [0u32; 70000];
      let mut filled = [data[1]; 70000];
      zeros[i] = 5; filled[69999] += 1;
      data[0] = TABLE[i]; data[1] = zeros[i] + zeros[i - 1024]; data[2] = filled[i] + filled[i + 4464];
      data[3] = (filled == [7; 70000]) as u32; filled[69999] = 7; data[4] = (filled == [7; 70000]) as u32;)"));
  CHECK(run_in_simulator(module, {65535, 7, 0, 0, 0}) == Words{65536, 5, 15, 0, 1});
}

}  // namespace
}  // namespace gpuc::test
