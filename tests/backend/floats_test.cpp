// What a driver is told that it may do with floats, and `%`, which is our own code.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <random>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

/// The float arithmetic and tests of a fragment shader, with a `!` after each `NoContraction`.
std::string float_instructions(std::string_view body, const CompileOptions& options = {}) {
  const spirv::Module module = read_module(compile_gpu(
      fmt::format("#[spirv(fragment)] pub fn main(a: f32, b: f32, v: Vec2, out: &mut f32) {{ {} }}",
                  body),
      options));
  const std::map<spv::Op, std::string_view> names = {
      {spv::OpFAdd, "add"},  {spv::OpFSub, "sub"},    {spv::OpFMul, "mul"},
      {spv::OpFDiv, "div"},  {spv::OpFNegate, "neg"}, {spv::OpVectorTimesScalar, "scale"},
      {spv::OpFRem, "rem"},  {spv::OpDot, "dot"},     {spv::OpMatrixTimesVector, "transform"},
      {spv::OpIsNan, "nan"}, {spv::OpIsInf, "inf"}};
  std::string text;
  for (const spirv::Instruction& inst : module.instructions) {
    const bool is_fma = inst.opcode == spv::OpExtInst && inst.operand(1) == GLSLstd450Fma;
    if (!is_fma && !names.contains(inst.opcode)) continue;
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", is_fma ? "fma" : names.at(inst.opcode),
                        module.decoration(inst.result, spv::DecorationNoContraction) ? "!" : "");
  }
  return text;
}

TEST_CASE("floats keep their order by default, and --fast-math frees all but the precise") {
  struct Row {
    std::string_view body;
    std::string_view by_default;
    std::string_view fast;
  };
  for (const auto& [body, by_default, fast] : {
           Row{"*out = (a + b - a) / b;", "add! sub! div!", "add sub div"},
           {"*out = a * b + a;", "fma!", "mul add"},
           {"*out = a - a * b;", "neg! fma!", "mul sub"},
           {"*out = a * b - 1.0;", "fma!", "mul sub"},
           {"*out = (a * v + b).x;", "fma!", "scale add"},
           {"*out = a * b + b * b;", "mul! fma!", "mul mul add"},
           {"let p = a * b; *out = p - (p - a);", "mul! sub! sub!", "mul sub sub"},
           {"*out = v.dot(v);", "mul! fma!", "dot"},
           {"*out = (mat2(v, v) * v).x;", "scale! fma!", "transform"},
           {"*out = (a.is_nan() | b.is_infinite()) as u32 as f32;", "", "nan inf"},
           {"*out = a % 2.0;", "mul! fma!", "rem"},
           {"#[spirv(precise)] let x = a * b + a; *out = x * b + a;", "mul! add! fma!",
            "mul! add! mul add"},
           {"#[spirv(precise)] let x = v.length(); *out = x;", "mul! mul! add!", "mul! mul! add!"},
           {"#[spirv(precise)] let x = a.mul_add(b, a); *out = x;", "fma!", "fma!"},
           {"#[spirv(precise)] fn f(a: f32) -> f32 { a * a + a } *out = f(a);", "mul! add!",
            "mul! add!"},
       }) {
    CAPTURE(body);
    for (const bool optimize : {false, true}) {
      CHECK(float_instructions(body, {.optimize = optimize}) == by_default);
      CHECK(float_instructions(body, {.fast_math = true, .optimize = optimize}) == fast);
    }
  }
}

TEST_CASE("an invariant output does not depend on what else uses a product") {
  const spirv::Module module =
      read_module(compile_gpu("#[spirv(vertex)] pub fn main(v: Vec4, #[spirv(position, invariant)] "
                              "at: &mut Vec4) { *at = v * v + v; }"));
  CHECK(std::ranges::count(module.instructions, spv::OpFAdd, &spirv::Instruction::opcode) == 1);
}

TEST_CASE("the rules for floats need no device feature") {
  const Words module =
      compile_gpu(kernel("let x = data[0] as f64; data[0] = ((x % 0.3).is_nan() | (x != x) | (x == "
                         "f64::INFINITY)) as u32;"));
  CHECK(read_module(module).capabilities.size() == 2);
  CHECK(count(module, spv::OpExtension) == 0);
}

/// Every pair of edge values, and random bits, with exponents that are close in half of the pairs.
template <class Float>
std::vector<Float> remainder_operands() {
  using Limits = std::numeric_limits<Float>;
  using Bits = std::conditional_t<sizeof(Float) == 8, uint64_t, uint32_t>;
  const Float edges[] = {0,
                         1,
                         2,
                         3,
                         Float(0.1),
                         Float(1e8),
                         1 - Limits::epsilon() / 2,
                         1 + Limits::epsilon(),
                         Limits::denorm_min(),
                         7 * Limits::denorm_min(),
                         Limits::min() - Limits::denorm_min(),
                         Limits::min(),
                         Limits::min() * (1 + Limits::epsilon()),
                         Limits::max(),
                         Limits::infinity(),
                         Limits::quiet_NaN()};
  std::vector<Float> operands;
  for (const Float x : edges) {
    for (const Float y : edges) operands.insert(operands.end(), {x, y, -x, y, x, -y, -x, -y});
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 4096; ++i) {
    const Bits x = static_cast<Bits>(random()) >> (i % 8 == 0 ? 6 + i / 8 % 12 : 0);
    const auto y = static_cast<Bits>(random());
    operands.push_back(std::bit_cast<Float>(x));
    operands.push_back(std::bit_cast<Float>(i % 2 == 0 ? x ^ y >> (6 + i % 7) : y));
  }
  return operands;
}

/// `expression` is `x % y` in some form, or `x` by the constant `divisor`.
template <class Float>
void check_remainders(std::string_view expression, Float divisor = 0) {
  CAPTURE(expression);
  const std::vector<Float> operands = remainder_operands<Float>();
  Words words(operands.size() * sizeof(Float) / 4);
  std::memcpy(words.data(), operands.data(), words.size() * 4);
  run::Job job = compute_job({words});
  job.groups[0] = operands.size() / 2 / 64;
  const Words module = compile_gpu(fmt::format(
      "#[spirv(compute(threads(64)))] pub fn main(#[spirv(global_invocation_id)] id: UVec3,"
      "#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] pairs: &mut [[f{}; 2]]) {{"
      "let [x, y] = pairs[id.x as usize]; pairs[id.x as usize][0] = {}; }}",
      8 * sizeof(Float), expression));
  on_both(module, job, [&](const run::Outputs& outputs) {
    std::vector<Float> results(operands.size());
    std::memcpy(results.data(), outputs.buffers.at({}).data(), words.size() * 4);
    for (size_t i = 0; i < results.size(); i += 2) {
      const Float y = divisor != 0 ? divisor : operands[i + 1];
      const Float exact = std::fmod(operands[i], y);
      if (std::isnan(exact)
              ? std::isnan(results[i])
              : results[i] == exact && std::signbit(results[i]) == std::signbit(exact))
        continue;
      FAIL(fmt::format("{:a} % {:a} is {:a}, not {:a}", operands[i], y, results[i], exact));
    }
  });
}

TEST_CASE("% of floats is exact") {
  check_remainders<float>("x % y");
  check_remainders<float>("(vec3(y, x, 1.0) % y).y");
  check_remainders<float>("x % 1.0", 1);
  check_remainders<float>("(vec2(y, x) % -4.0).y", -4);
  check_remainders<float>("x % 0.5", 0.5);
  check_remainders<double>("x % y");
  check_remainders<double>("(x % dvec2(1.0, y)).y");
}

}  // namespace
}  // namespace gpuc::test
