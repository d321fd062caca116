// Numbers of 8 and 16 bits, in registers and in memory. They are judged against lavapipe, and the
// floats that it lacks against the values that their specifications give.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "backend/spirv/interface/data.h"
#include "backend/spirv/interface/small_floats.h"
#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

constexpr uint32_t kNarrowInvocations = 32;

Words seeded_words(size_t count) {
  constexpr std::array<uint32_t, 6> kEdges = {0,          0x00010001, 0x7fff7f7f,
                                              0x80008080, 0xffffffff, 0x00ff0080};
  std::mt19937 random(11);
  Words words(count);
  for (uint32_t& word : words)
    word = random() % 4 == 0 ? kEdges[random() % kEdges.size()] : random();
  return words;
}

/// Each expression makes a vector of four of `type`, from the words `a`, `b` and `c`.
void check_narrow(std::string_view type, std::string_view setup,
                  std::initializer_list<std::string_view> expressions,
                  std::optional<double> tolerance = {}, std::string_view extensions = "") {
  std::string body =
      fmt::format("uint a = w[3 * id], b = w[3 * id + 1], c = w[3 * id + 2]; {}", setup);
  for (size_t at = 0; const std::string_view expression : expressions) {
    body +=
        fmt::format("\nresults[{} + id] = {}({});", at++ * kNarrowInvocations, type, expression);
  }
  const std::string results =
      fmt::format("{}\nlayout(binding = 1) buffer Results {{ {} results[]; }};", extensions, type);
  where_supported([&] {
    check_agreement(kernel(kNarrowInvocations, body, results),
                    compute_job({seeded_words(size_t{3} * kNarrowInvocations),
                                 Words(expressions.size() * kNarrowInvocations * 4)}),
                    tolerance);
  });
}

/// These are halves from -8 to 8.
constexpr std::string_view kHalves = R"(
  #define HALF(n) float16_t(float(int(n % 2049) - 1024) / 128)
  float16_t x = HALF(a), y = HALF(b), z = HALF(c), whole; int exponent;
  f16vec4 u = f16vec4(x, y, z, x - y) / 8.0hf;)";

TEST_CASE("8-bit and 16-bit integers agree with lavapipe") {
  for (const int width : {8, 16}) {
    CAPTURE(width);
    check_narrow(
        "ivec4",
        fmt::format(R"(
      #define U uint{0}_t
      #define I int{0}_t
      U p = U(a), q = U(b); I i = I(a), j = I(b); uint n = c % {0};)",
                    width),
        {"U(p + q), U(p - q), U(p * q), I(-i)",
         "p / (q | U(1)), p % (q | U(1)), (i >> 1) / (j | I(1)), I(p >> 1) % I(q >> 1 | U(1))",
         "p << n, p >> n, i >> n, ~p ^ (q & U(5))", "p < q, p >= q, i < j, i >= j",
         "min(p, q), max(i, j), abs(i), sign(i)",
         "clamp(i, I(-3), I(100)), p == q, int(int64_t(i) >> 20), uint(uint64_t(p))",
         "int16_t(int8_t(a)), uint16_t(int8_t(a)), int8_t(int16_t(b)), uint8_t(uint16_t(b))",
         "float(i) * 2, float(p) * 2, I(float(i) / 3), U(float(p) / 3)"});
  }
}

TEST_CASE("casts between the bits of narrow vectors agree with lavapipe") {
  check_narrow("uvec4", kHalves,
               {"unpack8(a)", "unpack8(int(a))", "unpack16(a), unpack8(uint16_t(b))",
                "unpack16(packUint2x32(uvec2(a, b)))",
                "pack32(unpack8(a).wzyx), pack32(unpack16(b).yx), pack16(u8vec2(a, b)), "
                "packFloat2x16(f16vec2(x, y))",
                "unpackUint2x32(pack64(u16vec4(a, b, c, 7))), float16BitsToUint16(z), "
                "float16BitsToInt16(uint16BitsToFloat16(uint16_t(a)))"});
}

TEST_CASE("halves round as lavapipe's do") {
  // A driver may skip a conversion that the next one undoes, so these are taken as bits.
  check_narrow("ivec4", kHalves,
               {"float16BitsToUint16(float16_t(a % 65000)), "
                "float16BitsToUint16(float16_t(int(b) >> 16)), int(x), uint8_t(abs(y))"});
  check_narrow("vec4", kHalves,
               {"x + y * 64.0hf, x - y, x * y, -x", "x < y, x == y, min(x, y), max(x, y)",
                "floor(x), ceil(x), abs(x), sign(x)",
                "float16BitsToUint16(float16_t(uintBitsToFloat(a & 0x8fffffff | 0x30000000))), "
                "float16BitsToUint16(float16_t(uintBitsToFloat(b & 0x87ffffff | 0x40000000))), "
                "uint16BitsToFloat16(uint16_t(c & 0xbfff)), double(x)"});
  check_narrow("vec4", kHalves,
               {"x / (abs(y) + 1.0hf), sqrt(abs(x)), exp(u.x), log(abs(y) + 1.0hf)",
                "sin(u.x), tanh(u.y), fma(u.x, u.y, u.z), mix(u.x, u.y, u.z)",
                "dot(u, u.yzwx), length(u), ldexp(x, int(a % 4)), modf(y, whole)",
                "frexp(abs(x) + 1.0hf, exponent), exponent, f16mat2(u) * u.xy"},
               1e-2);
}

TEST_CASE("subgroup operations on narrow numbers agree with lavapipe") {
  check_narrow(
      "ivec4", fmt::format("{} int8_t i = int8_t(a); uint16_t p = uint16_t(b);", kHalves),
      {"subgroupAdd(i), subgroupMul(p), subgroupMin(i), subgroupMax(p)",
       "subgroupExclusiveMin(i), subgroupExclusiveMax(i), subgroupExclusiveMin(p), "
       "subgroupExclusiveAnd(p)",
       "subgroupInclusiveAdd(p), subgroupShuffleXor(i, 1), subgroupAllEqual(i), subgroupXor(p)",
       "subgroupAdd(floor(x)), subgroupMax(y) * 128.0hf, subgroupBroadcast(z, 1) * 128.0hf, 0"},
      {},
      "#extension GL_EXT_shader_subgroup_extended_types_int8 : require\n"
      "#extension GL_EXT_shader_subgroup_extended_types_int16 : require\n"
      "#extension GL_EXT_shader_subgroup_extended_types_float16 : require");
}

TEST_CASE("integer dot products agree with lavapipe") {
  check_narrow(
      "ivec4", "int i = int(a), j = int(b), k = int(c);",
      {"dotPacked4x8EXT(a, b), dotPacked4x8EXT(i, j), dotPacked4x8EXT(i, b), dotPacked4x8EXT(a, j)",
       "dotPacked4x8AccSatEXT(a, b, c), dotPacked4x8AccSatEXT(i, j, k), "
       "dotPacked4x8AccSatEXT(i, b, k), dotPacked4x8AccSatEXT(i, j, -2147483640)",
       "dotEXT(unpack8(a), unpack8(b)), dotEXT(unpack8(i), unpack8(j)), "
       "dotEXT(unpack16(i), unpack16(b)), dotEXT(ivec3(i, j, k), ivec3(k, i, 3))"},
      {}, "#extension GL_EXT_integer_dot_product : require");
}

TEST_CASE("views of one binding at several widths see each other's bytes, as on lavapipe") {
  where_supported([] {
    const Words module = kernel(16, R"(
      Block block = blocks[id];
      tile[id] = block.quants[id % 3];
      pairs[id] = f16vec2(block.scale, id);
      barrier();
      bytes[96 + id] = tile[id ^ 1] + uint8_t(offset);
      shorts[56 + id] = float16BitsToUint16(pairs[15 - id].y) ^ shorts[id];
      blocks[24 + id] = Block(pairs[id].y, uint8_t[3](tile[15 - id], bytes[id], uint8_t(step)));)",
                                R"(
      struct Block { float16_t scale; uint8_t quants[3]; };
      layout(binding = 0) buffer Blocks { Block blocks[]; };
      layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
      layout(binding = 0) buffer Shorts { uint16_t shorts[]; };
      layout(push_constant) uniform Push { int8_t offset; uint16_t step; };
      shared uint8_t tile[16];
      shared f16vec2 pairs[16];)");
    run::Job job = compute_job({seeded_words(60)});
    job.push_constants = {0x012300fd};
    check_agreement(module, job);
  });
}

TEST_CASE("neighbouring bytes of workgroup memory race, and are set, each by itself") {
  const auto fault_of = [](std::string_view body) {
    return Simulation(kernel(4, body, "shared uint8_t tile[8];"), Words(4)).fault();
  };
  CHECK(fault_of("tile[id] = uint8_t(id); w[id] = tile[id];") == "no fault");
  CHECK(fault_of("tile[id / 2] = uint8_t(id);") == "data_race at line 1 in invocation (1, 0, 0)");
  CHECK(fault_of("if (id != 2) tile[id] = uint8_t(1);\nw[id] = tile[id];") ==
        "undefined_value at line 2 in invocation (2, 0, 0)");
}

TEST_CASE("what is undefined depends on a narrow integer's own width") {
  const auto fault_of = [](std::string_view value) {
    return Simulation(kernel(1, fmt::format("w[0] = uint({});", value)), Words{8, 128, 255})
        .fault();
  };
  CHECK(fault_of("uint16_t(1) << w[0]") == "no fault");
  CHECK(fault_of("uint8_t(1) << w[0]").starts_with("undefined_value"));
  CHECK(fault_of("uint8_t(float(w[1]))") == "no fault");
  CHECK(fault_of("int8_t(float(w[1]))").starts_with("undefined_value"));
  CHECK(fault_of("int8_t(w[1]) / int8_t(w[2])").starts_with("division_overflow"));
}

TEST_CASE("a switch on a narrow integer takes its negative cases") {
  const Words module = assembly("%short = OpTypeInt 16 1", R"(
    %selector = OpSConvert %short %input
    OpSelectionMerge %end None
    OpSwitch %selector %end -2 %taken
    %taken = OpLabel
    OpStore %word %u1
    OpBranch %end
    %end = OpLabel
    OpReturn)");
  CHECK(run_in_simulator(module, Words{0xfffe, 0xfffffffe, 0xfe, 2}) == Words{1, 1, 0xfe, 2});
}

TEST_CASE("each small float keeps its bits, and a half rounds as the C++ compiler's does") {
  for (const run::SmallFloat format : {run::kHalf, run::kBFloat16, run::kE4M3, run::kE5M2}) {
    uint32_t wrong = 0;
    for (uint32_t each = 0; each < 2 * format.sign_bit(); ++each) {
      const float value = run::float_from_bits(format, each);
      wrong += run::float_to_bits(format, value) != each;
      wrong += !std::isnan(value) && bits(run::round_to<double>(format, value)) != bits(value);
    }
    CHECK(wrong == 0);
  }
  uint32_t wrong = 0;
  // The step meets every half, every tie between two, and a number to either side of each.
  for (uint64_t word = 0; word <= UINT32_MAX; word += 0x1000) {
    for (const uint32_t near : {word - 1, word, word + 1}) {
      const float x = as_float(near);
      if (std::isnan(x)) continue;
      wrong += run::float_to_bits(run::kHalf, run::round_to(run::kHalf, x)) !=
               std::bit_cast<uint16_t>(static_cast<_Float16>(x));
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("bfloat16 and the 8-bit floats round to even, and overflow as each is specified to") {
  where_supported([] {
    const Words module = kernel(6, R"(
      float x = uintBitsToFloat(w[id]);
      floate4m3_t kept;
      saturatedConvertEXT(kept, x);
      w[id] = uint(bfloat16BitsToUintEXT(bfloat16_t(x))) << 16 |
              uint(floate4m3BitsToUintEXT(floate4m3_t(x))) << 8 | floate5m2BitsToUintEXT(floate5m2_t(x));
      w[6 + id] = floatBitsToUint(float(kept));)",
                                "#extension GL_EXT_bfloat16 : require\n"
                                "#extension GL_EXT_float_e4m3 : require\n"
                                "#extension GL_EXT_float_e5m2 : require");
    Words words = {bits(1.0625F), bits(-1.1875F), bits(0x1p-9F), bits(464), bits(1e5F), 0x3f818000};
    words.resize(12);
    CHECK(run_in_simulator(module, words) == Words{0x3f88383c, 0xbf98babd, 0x3b000118, 0x43e87e5f,
                                                   0x47c37f7c, 0x3f82383c, bits(1), bits(-1.25F),
                                                   bits(0x1p-9F), bits(448), bits(448), bits(1)});
  });
}

TEST_CASE("execution modes flush small floats to zero, and round toward it") {
  const auto results = [](std::string_view modes) {
    const Words module =
        kernel(1, R"(
      float one = uintBitsToFloat(w[0]), tiny = uintBitsToFloat(w[1]);
      w[0] = floatBitsToUint(one - tiny);
      w[1] = floatBitsToUint(tiny / 4);
      w[2] = float16BitsToUint16(float16_t(one * 70000));)",
               fmt::format("#extension GL_EXT_spirv_intrinsics : require\n{}", modes));
    return run_in_simulator(module, Words{bits(1), bits(0x1p-126F), 0});
  };
  CHECK(results("") == Words{bits(1), 0x00200000, 0x7c00});
  CHECK(results("spirv_execution_mode(capabilities = [4465], 4460, 32);") ==
        Words{bits(1), 0, 0x7c00});
  CHECK(results("spirv_execution_mode(capabilities = [4468], 4463, 32);") ==
        Words{bits(1) - 1, 0x00200000, 0x7c00});
  CHECK(results("spirv_execution_mode(capabilities = [4468], 4463, 16);") ==
        Words{bits(1), 0x00200000, 0x7bff});
}

}  // namespace
}  // namespace gpuc::test
