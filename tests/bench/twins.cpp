#include "tests/bench/twins.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>
#include <string_view>

namespace gpuc::bench {
namespace {

/// In both texts, `{n}` stands for a number that is unique to each use and `{k}` for a small one.
struct Phrase {
  std::string_view gpu;
  std::string_view glsl;
};

constexpr Phrase kState = {
    "    let mut x = a * 3 + 1;\n"
    "    let mut f = (a & 15) as f32;\n"
    "    let mut v = vec3(f, 1.0, 2.0);\n",
    "    uint x = a * 3u + 1u;\n"
    "    float f = float(a & 15u);\n"
    "    vec3 v = vec3(f, 1.0, 2.0);\n"};

constexpr Phrase kBranch = {
    "    if x & {k} == 0 {{\n"
    "        x = x / 2 + a;\n"
    "    }} else {{\n"
    "        x = x * 3 + {n};\n"
    "    }}\n",
    "    if ((x & {k}u) == 0u) {{\n"
    "        x = x / 2u + a;\n"
    "    }} else {{\n"
    "        x = x * 3u + {n}u;\n"
    "    }}\n"};

constexpr Phrase kLoop = {
    "    for i in 0..a & {k} {{\n"
    "        if x % 7 == i {{\n"
    "            break;\n"
    "        }}\n"
    "        x += i * {k};\n"
    "    }}\n",
    "    for (uint i = 0u; i < (a & {k}u); i++) {{\n"
    "        if (x % 7u == i) {{\n"
    "            break;\n"
    "        }}\n"
    "        x += i * {k}u;\n"
    "    }}\n"};

constexpr std::array<Phrase, 10> kMix = {{
    kBranch,
    kLoop,
    {"    x = (x ^ (x >> {k})) * 2654435761 + {n};\n",
     "    x = (x ^ (x >> {k}u)) * 2654435761u + {n}u;\n"},
    {"    let t{n} = x + a * {k};\n    x ^= t{n} << 3;\n",
     "    uint t{n} = x + a * {k}u;\n    x ^= t{n} << 3u;\n"},
    {"    x += x.min(a + {k});\n", "    x += min(x, a + {k}u);\n"},
    {"    f = f * 0.5 + (x & 255) as f32;\n", "    f = f * 0.5 + float(x & 255u);\n"},
    {"    v = v * 0.25 + vec3(f, {k}.0, v.x * 0.5);\n",
     "    v = v * 0.25 + vec3(f, {k}.0, v.x * 0.5);\n"},
    {"    let d{n} = v.dot(vec3(0.5, 0.25, 0.125));\n    f = d{n}.abs().min({k}.0);\n",
     "    float d{n} = dot(v, vec3(0.5, 0.25, 0.125));\n    f = min(abs(d{n}), {k}.0);\n"},
    {"    v.y = (v.z - f).floor() * 0.5;\n", "    v.y = floor(v.z - f) * 0.5;\n"},
    {"    x += if f > {k}.0 {{ a }} else {{ 1 }};\n", "    x += f > {k}.0 ? a : 1u;\n"},
}};

class TwinWriter {
 public:
  explicit TwinWriter(uint32_t seed = 0) : random_(seed) {}

  void add(const Phrase& phrase, uint32_t n = 0, uint32_t k = 0) {
    const auto fill = [&](std::string_view text) {
      return fmt::format(fmt::runtime(text), fmt::arg("n", n), fmt::arg("k", k));
    };
    twins_.gpu += fill(phrase.gpu);
    twins_.glsl += fill(phrase.glsl);
    lines_ += std::ranges::count(phrase.gpu, '\n');
  }
  void add_statement(const Phrase& phrase) { add(phrase, ++statements_, 1 + random_() % 15); }

  /// Declares `x`, `f` and `v` from `a`, and works on them until the file has `end` lines.
  void add_mix(uint32_t end) {
    add(kState);
    while (lines_ < end) add_statement(kMix[random_() % kMix.size()]);
    add({"    x += (f + v.y).abs() as u32;\n", "    x += uint(abs(f + v.y));\n"});
  }

  void begin_function(uint32_t number) {
    add({"fn f{n}(a: u32) -> u32 {{\n", "uint f{n}(uint a) {{\n"}, number);
  }
  void end_function() { add({"    x\n}}\n", "    return x;\n}}\n"}); }

  void begin_main() {
    add(
        {"#[spirv(compute(threads(64)))]\n"
         "pub fn main(#[spirv(global_invocation_id)] id: UVec3,\n"
         "    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32; 64]) {{\n"
         "    let a = data[id.x as usize % 64];\n",
         "layout(local_size_x = 64) in;\n"
         "layout(set = 0, binding = 0) buffer Data {{ uint data[64]; }};\n"
         "void main() {{\n"
         "    uint a = data[gl_GlobalInvocationID.x % 64u];\n"});
  }
  void declare_x() { add({"    let mut x = a;\n", "    uint x = a;\n"}); }
  void call(uint32_t number) { add({"    x = f{n}(x);\n", "    x = f{n}(x);\n"}, number); }
  Twins end_main() {
    add({"    data[id.x as usize % 64] = x;\n}}\n",
         "    data[gl_GlobalInvocationID.x % 64u] = x;\n}}\n"});
    return std::move(twins_);
  }

  uint32_t lines() const { return lines_; }

 private:
  Twins twins_ = {"// Generated.\n", "#version 460\n"};
  std::mt19937 random_;
  uint32_t lines_ = 1;
  uint32_t statements_ = 0;
};

}  // namespace

Twins many_functions(uint32_t lines, uint32_t seed) {
  TwinWriter writer(seed);
  uint32_t count = 0;
  for (; writer.lines() + count < lines; ++count) {
    writer.begin_function(count);
    writer.add_mix(writer.lines() + 45);
    writer.end_function();
  }
  writer.begin_main();
  writer.declare_x();
  for (uint32_t i = 0; i < count; ++i) writer.call(i);
  return writer.end_main();
}

Twins one_function(uint32_t lines) {
  TwinWriter writer;
  writer.begin_main();
  writer.add_mix(lines);
  return writer.end_main();
}

Twins many_blocks(uint32_t blocks) {
  constexpr uint32_t kBlocksInPair = 10;
  TwinWriter writer;
  writer.begin_main();
  writer.declare_x();
  for (uint32_t i = 0; i < blocks / kBlocksInPair; ++i) {
    writer.add_statement(kBranch);
    writer.add_statement(kLoop);
  }
  return writer.end_main();
}

Twins call_chain(uint32_t depth) {
  TwinWriter writer;
  for (uint32_t i = 0; i < depth; ++i) {
    writer.begin_function(i);
    writer.declare_x();
    writer.add_statement(kBranch);
    if (i != 0) writer.call(i - 1);
    writer.end_function();
  }
  writer.begin_main();
  writer.declare_x();
  writer.call(depth - 1);
  return writer.end_main();
}

Twins many_constants(uint32_t count) {
  TwinWriter writer;
  writer.add({"const C0: u32 = 1;\n", "const uint C0 = 1u;\n"});
  for (uint32_t i = 1; i < count; ++i) {
    writer.add({"const C{n}: u32 = C{k} % 1000 * 3 + {n};\n",
                "const uint C{n} = C{k} % 1000u * 3u + {n}u;\n"},
               i, i - 1);
  }
  writer.begin_main();
  writer.declare_x();
  for (uint32_t i = 0; i < count; ++i) {
    writer.add({"    x = x * 3 + C{n};\n", "    x = x * 3u + C{n};\n"}, i);
  }
  return writer.end_main();
}

}  // namespace gpuc::bench
