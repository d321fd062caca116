// What production kernels use besides narrow numbers: cooperative matrices, device addresses, the
// Vulkan memory model, blocks of workgroup memory and printing. lavapipe judges each.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "backend/device/job/printing.h"
#include "backend/spirv/interface/data.h"
#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

using doctest::Contains;
using Messages = std::vector<std::string>;

constexpr std::string_view kMatrixTypes = R"(
  #extension GL_KHR_cooperative_matrix : require
  #pragma use_vulkan_memory_model
  #define A(T) coopmat<T, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA>
  #define B(T) coopmat<T, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB>
  #define C(T) coopmat<T, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
  #define ROWS gl_CooperativeMatrixLayoutRowMajor
  #define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
)";

constexpr std::string_view kAddressTypes = R"(
  #extension GL_EXT_buffer_reference2 : require
  layout(buffer_reference) buffer Node;
  layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; uint count; };
  layout(buffer_reference, buffer_reference_align = 4) buffer Numbers { uint at[]; };
  layout(buffer_reference, buffer_reference_align = 2) buffer Short { uint16_t value; };
  layout(push_constant) uniform Push { Node first; uint64_t numbers; };
)";

Words counting_words(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

/// Halves that are small whole numbers, so that no sum of their products is rounded.
Words small_halves(size_t count) {
  Words words(count);
  for (size_t i = 0; i < 2 * count; ++i) {
    const auto value = static_cast<double>(i * i % 7) - 3;
    run::store_bits(words, 2 * i, 2, run::float_bits({run::Number::Float, 2}, value));
  }
  return words;
}

Words float_product() {
  return kernel(32, R"(
    for (uint i = id; i < 48; i += 32) tile[i] = f16vec2(h[64 + 2 * i], h[65 + 2 * i]);
    barrier();
    if (gl_SubgroupID != 0) return;
    A(float16_t) a; B(float16_t) b;
    coopMatLoad(a, h, 0, 16, COLUMNS);
    coopMatLoad(b, tile, 4, 4, ROWS);
    C(float) sums[2] = {C(float)(1), C(float)(2)};
    for (int i = 0; i < 2; i++) sums[i] = coopMatMulAdd(a, b, sums[i]) * float(i + 1);
    for (int i = 0; i < sums[0].length(); i++) sums[0][i] = abs(sums[0][i]);
    coopMatStore(sums[0] - sums[1], f, 0, 8, ROWS);
    coopMatStore(coopMatMulAdd(a, b, C(float16_t)(sums[1])), f, 64, 4, COLUMNS);)",
                fmt::format(R"({}
    layout(binding = 0) buffer Halves {{ float16_t h[]; }};
    layout(binding = 1) buffer Floats {{ float f[]; }};
    shared f16vec2 tile[48];)",
                            kMatrixTypes));
}

TEST_CASE("cooperative matrices of floats agree with lavapipe, at any subgroup size") {
  where_supported([] {
    const Words words = float_product();
    run::Job job = compute_job({small_halves(80), Words(96)});
    check_agreement(words, job);
    const spirv::Module module = read_module(words);
    const sim::Program program(module, "");
    const run::Outputs expected = run_in_simulator(words, job);
    CHECK(std::ranges::count(expected.buffers.at({0, 1}), 0) < 20);
    for (const uint32_t size : {4, 16, 32}) {
      job.subgroup_size = size;
      CHECK(program.run(job).outputs.buffers == expected.buffers);
    }
  });
}

TEST_CASE("cooperative matrices of signed and unsigned bytes agree with lavapipe") {
  for (const std::string_view sign : {"", "u"}) {
    where_supported([&] {
      const Words module = kernel(device_lanes(),
                                  fmt::format(R"(
        A({0}int8_t) a; B({0}int8_t) b;
        coopMatLoad(a, w, 0, 2, ROWS);
        coopMatLoad(b, w, 16, 2, COLUMNS);
        coopMatStore(coopMatMulAdd(a, b, C({0}int)(5)) * {0}int(3) - C({0}int)(1), w, 32, 8, ROWS);)",
                                              sign),
                                  kMatrixTypes);
      Words words = counting_words(96);
      for (uint32_t& word : words) word *= 0x9e3779b9;
      check_agreement(module, compute_job({words}));
    });
  }
}

TEST_CASE("a cooperative matrix needs a whole subgroup, one place, and room") {
  where_supported([] {
    const auto fault_of = [](uint32_t threads, std::string_view body) {
      return Simulation(kernel(threads, body, kMatrixTypes), Words(64)).fault();
    };
    CHECK(fault_of(8, "coopMatStore(C(uint)(1), w, 0, 8, ROWS);") == "no fault");
    CHECK(fault_of(4, "coopMatStore(C(uint)(1), w, 0, 8, ROWS);").starts_with("divergent_matrix"));
    CHECK(fault_of(8, "if (id != 3) coopMatStore(C(uint)(1), w, 0, 8, ROWS);")
              .starts_with("divergent_matrix"));
    CHECK(fault_of(8, "coopMatStore(C(uint)(1), w, id / 5, 8, ROWS);") ==
          "divergent_matrix at line 1 in invocation (5, 0, 0)");
    CHECK(fault_of(8, "coopMatStore(C(uint)(1), w, 1, 8, ROWS);") ==
          "index_out_of_range at line 1 in invocation (7, 0, 0)");
  });
}

TEST_CASE("a matrix that the device does not list is refused, with those that it does") {
  where_supported([] {
    const Words module = kernel(64, R"(
      coopMatStore(coopmat<uint, gl_ScopeSubgroup, 3, 5, gl_MatrixUseAccumulator>(1), w, 0, 8, ROWS);)",
                                kMatrixTypes);
    if (!has_or_skips(test_device().supports("SPV_KHR_cooperative_matrix"), "cooperative matrices"))
      return;
    CHECK_THROWS_WITH(run_on_device(module, Words(64)),
                      Contains("3x5 u32 as a product's accumulator; its products are:\n"));
  });
}

/// Binding 1 is a list of two nodes, and no binding of the shader's names it or binding 2.
run::Job linked_job() {
  run::Job job = compute_job({Words(8), {16, 0, 5, 0, 0, 0, 7, 0}, counting_words(8)});
  job.push_constants = {0, 0, 8, 0};
  job.addresses = {{{}, 0, {0, 1}}, {{}, 2, {0, 2}}, {run::Slot{0, 1}, 0, {0, 1}}};
  return job;
}

TEST_CASE("device addresses agree with lavapipe") {
  where_supported([] {
    const Words module = kernel(4, R"(
      w[id] = first.value + first.next.value + uint(uint64_t(first.next.next));
      atomicAdd(first.next.count, id);
      w[4 + id] = Numbers(numbers - 8).at[id];
      (Short(numbers) + 4 + id).value = uint16_t(100 + id);)",
                                kAddressTypes);
    check_agreement(module, linked_job());
    const run::Outputs outputs = run_in_simulator(module, linked_job());
    CHECK(outputs.buffers.at({}) == Words{12, 12, 12, 12, 1, 2, 3, 4});
    CHECK(outputs.buffers.at({0, 2}) == Words{1, 2, 3, 4, 101 << 16 | 100, 103 << 16 | 102, 7, 8});
  });
}

TEST_CASE("a device address that is null, misaligned or outside its buffer is a fault") {
  const auto fault_of = [](std::string_view body) {
    const Simulation run(kernel(1, body, kAddressTypes), linked_job());
    return fmt::format("{}: {}", info(run.outcome.fault.value().code).name,
                       run.outcome.fault->message);
  };
  CHECK(fault_of("w[0] = first.next.next.value;") ==
        "invalid_address: the device address 0x8 is in no buffer");
  CHECK(fault_of("w[0] = Numbers(numbers + 2).at[0];") ==
        "invalid_address: this promises an address that is a multiple of 4, and has byte 10 of "
        "the buffer 0:2");
  CHECK(fault_of("Numbers(numbers).at[6] = 1;") ==
        "index_out_of_range: byte 32 is past the end of the buffer 0:2, which has 32 bytes");
  CHECK(fault_of("Numbers(numbers - 12).at[0] = 1;") ==
        "index_out_of_range: byte -4 is before the start of the buffer 0:2, which has 32 bytes");
}

TEST_CASE("the Vulkan memory model's operands agree with lavapipe") {
  where_supported([] {
    const Words module = kernel(16, R"(
      tile[id] = w[id] * 3;
      passed[id] = id;
      controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup,
                     gl_StorageSemanticsShared | gl_StorageSemanticsBuffer,
                     gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible);
      atomicStore(w[id], tile[15 - id] + passed[id ^ 9], gl_ScopeQueueFamily, gl_StorageSemanticsBuffer,
                  gl_SemanticsRelease | gl_SemanticsMakeAvailable);)",
                                R"(
      #pragma use_vulkan_memory_model
      layout(binding = 1) workgroupcoherent buffer Passed { uint passed[]; };
      shared uint tile[16];)");
    CHECK(read_module(module).has_capability(spv::CapabilityVulkanMemoryModel));
    check_agreement(module, compute_job({counting_words(16), Words(16)}));
  });
}

TEST_CASE("blocks of workgroup memory overlap, and a null initialiser zeroes, as on lavapipe") {
  where_supported([] {
    check_agreement(
        kernel(4, "words[id] = w[id] * 0x01020304; barrier(); w[id] = bytes[3 * id + 1];", R"(
      #extension GL_EXT_shared_memory_block : require
      shared AsWords { uint words[4]; };
      shared AsBytes { layout(offset = 2) uint8_t bytes[14]; };)"),
        compute_job({counting_words(4)}));
  });
  where_supported([] {
    check_agreement(
        kernel(4, "w[id] += tile[id];",
               "#extension GL_EXT_null_initializer : require\nshared uint tile[4] = {};"),
        compute_job({counting_words(4)}));
  });
}

constexpr std::string_view kPrinting = "#extension GL_EXT_debug_printf : require";

TEST_CASE("the simulator and a driver print the same messages") {
  const Words module = kernel(2, R"(
    debugPrintfEXT("%u: %d %5.2f %04x %e 100%%\n", id, -int(w[id]), 1.0 / w[id], w[id] << 4, 0.5hf);
    if (id == 1) debugPrintfEXT("%v3f %v2d %lu %lx %d %d %f, %s %d", vec3(1, 2, id), i8vec2(-1, id),
                                uint64_t(id) << 40, uint64_t(255), id == 1, int16_t(-7), 2.5lf);)",
                              kPrinting);
  Messages expected = {"0: -1  1.00 0010 5.000000e-01 100%", "1: -2  0.50 0020 5.000000e-01 100%",
                       "1.000000, 2.000000, 1.000000 -1, 1 1099511627776 ff 1 -7 2.500000, %s %d"};
  const run::Job job = compute_job({counting_words(2)});
  CHECK(run_in_simulator(module, job).messages == expected);
  where_supported([&] {
    run::Outputs outputs = run_on_device(module, job);
    std::ranges::sort(outputs.messages);
    std::ranges::sort(expected);
    CHECK(outputs.messages == expected);
    CHECK(outputs.buffers == job.buffers);
  });
}

TEST_CASE("printing an undefined value is no fault, and what came before a fault is kept") {
  const Simulation run(kernel(1, R"(uint x; debugPrintfEXT("x is %u", x); w[9] = 1;)", kPrinting),
                       Words(1));
  CHECK(run.fault().starts_with("index_out_of_range"));
  CHECK(run.outcome.outputs.messages == Messages{"x is undefined"});
}

TEST_CASE("a run keeps its first messages, in order on any number of threads") {
  const Words module = kernel(64, R"(
    uint sum = 0;
    for (uint i = 0; i < 4; i++) sum += i;
    debugPrintfEXT("%u", id + sum);)",
                              kPrinting);
  run::Job job = compute_job({Words(1)});
  job.groups = {1600, 1, 1};
  const Messages messages = Simulation(module, job, {.threads = 3}).outcome.outputs.messages;
  REQUIRE(messages.size() == run::kMaxMessages);
  size_t misplaced = 0;
  for (size_t i = 0; i < messages.size(); ++i) misplaced += messages[i] != std::to_string(i + 6);
  CHECK(misplaced == 0);
  where_supported([&] { CHECK(run_on_device(module, job).messages.size() == run::kMaxMessages); });
}

TEST_CASE("any expression of specialisation constants sizes an array, as on lavapipe") {
  const Words module = kernel(1, R"(
    uint own[N % 4 + 1];
    w[0] = own.length(); w[1] = chosen.length(); w[2] = mixed.length(); w[3] = uint(NARROW >> 1);)",
                              R"(
    layout(constant_id = 0) const int N = 6;
    layout(constant_id = 1) const int16_t NARROW = 2s;
    shared uint chosen[N > 4 ? 8 : 4];
    shared uint mixed[(N << 2 | 1) / 3 - int(!(N == 3 || N < 0)) + ivec2(N, 2).y];)");
  run::Job job = compute_job({Words(4)});
  CHECK(run_in_simulator(module, job).buffers.at({}) == Words{3, 8, 9, 1});
  job.spec_constants = {{0, 3}, {1, 0xfffc}};
  CHECK(run_in_simulator(module, job).buffers.at({}) == Words{4, 4, 6, 0xfffffffe});
  where_supported([&] { check_agreement(module, job); });
}

}  // namespace
}  // namespace gpuc::test
