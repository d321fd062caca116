// Every function of stdlib/sync.gpu.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

/// A call on the place `@`, which holds 12 at first. Each lane of a team has `v`, 5 more than its
/// index, and the order in which they come does not change what they leave.
struct AtomicCase {
  std::string_view type;
  std::string_view call;
  int32_t after_one;
  int32_t after_team;
};
constexpr uint32_t kTeam = 16;
constexpr AtomicCase kIntegerAtomics[] = {
    {"u32", "atomic_load(&@)", 12, 12},
    {"u32", "{ atomic_store(&mut @, 9); 12 }", 9, 9},
    {"u32", "atomic_exchange(&mut @, 3)", 3, 3},
    {"u32", "atomic_compare_exchange(&mut @, 40, 12)", 40, 40},
    {"u32", "atomic_compare_exchange(&mut @, 40, 11)", 12, 12},
    {"u32", "atomic_i_increment(&mut @)", 13, 28},
    {"i32", "atomic_i_decrement(&mut @)", 11, -4},
    {"u32", "atomic_i_add(&mut @, v)", 17, 212},
    {"i32", "atomic_i_sub(&mut @, v)", 7, -188},
    {"i32", "atomic_s_min(&mut @, -v)", -5, -20},
    {"i32", "atomic_s_max(&mut @, 8 * (7 - v))", 16, 16},
    {"u32", "atomic_u_min(&mut @, 7u32.wrapping_sub(v))", 2, 0},
    {"u32", "atomic_u_max(&mut @, 4u32.wrapping_sub(v))", -1, -1},
    {"u32", "atomic_and(&mut @, v)", 4, 0},
    {"u32", "atomic_or(&mut @, v)", 13, 31},
    {"u32", "atomic_xor(&mut @, v)", 9, 28},
};
constexpr AtomicCase kWideAtomics[] = {{"u64", "atomic_i_add(&mut @, v)", 17, 212}};
constexpr AtomicCase kFloatAtomics[] = {
    {"f32", "atomic_f_add(&mut @, v)", 17, 212},
    {"f32", "atomic_f_min(&mut @, -v)", -5, -20},
    {"f32", "atomic_f_max(&mut @, v * 3.0)", 15, 60},
    {"f32", "atomic_exchange(&mut @, 3.0)", 3, 3},
};

/// Each case runs on a local, on workgroup memory and on a buffer.
void check_atomics(std::span<const AtomicCase> cases) {
  std::string fields;
  std::string body;
  Words expected;
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto call_on = [&](std::string_view place) {
      std::string call(cases[i].call);
      return call.replace(call.find('@'), 1, place);
    };
    fields += fmt::format("f{}: {},", i, cases[i].type);
    body += fmt::format(
        R"(let v = (lane + 5) as {1};
        if lane == 0 {{
            let mut own = 12 as {1};
            data[{2}] = {3} as u32;
            data[{2} + 1] = own as i32 as u32;
            shared.f{0} = 12 as {1};
            buffer.f{0} = 12 as {1};
        }}
        all_memory_barrier_with_group_sync();
        {4}; {5};
        all_memory_barrier_with_group_sync();
        if lane == 0 {{
            data[{2} + 2] = shared.f{0} as i32 as u32;
            data[{2} + 3] = buffer.f{0} as i32 as u32;
        }})",
        i, cases[i].type, expected.size(), call_on("own"), call_on(fmt::format("shared.f{}", i)),
        call_on(fmt::format("buffer.f{}", i)));
    for (const int32_t word : {12, cases[i].after_one, cases[i].after_team, cases[i].after_team}) {
      expected.push_back(word);
    }
  }
  const Words module = compile_gpu(
      "struct Places {" + fields + "}\n" +
      kernel(body,
             "#[spirv(workgroup)] shared: &mut Places,"
             "#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] buffer: &mut Places",
             kTeam));
  on_both(module, compute_job({Words(expected.size()), Words(64)}), [&](const run::Outputs& out) {
    for (size_t word = 0; word < expected.size(); ++word) {
      INFO(cases[word / 4].call, ", result ", word % 4);
      CHECK(out.buffers.at({})[word] == expected[word]);
    }
  });
}

TEST_CASE("integer atomics give the old value and leave the new") {
  check_atomics(kIntegerAtomics);
  check_atomics(kWideAtomics);
}

TEST_CASE("float atomics do too") { check_atomics(kFloatAtomics); }

/// The scopes and semantics of the module's one barrier or atomic, in hexadecimal.
std::string scopes_and_semantics(const Words& words) {
  const spirv::Module module = read_module(words);
  std::string found;
  for (const spirv::Instruction& inst : module.instructions) {
    std::span<const uint32_t> operands = inst.operands;
    if (spv::OpAtomicLoad <= inst.opcode && inst.opcode <= spv::OpAtomicXor) {
      operands = operands.subspan(1, inst.opcode == spv::OpAtomicCompareExchange ? 3 : 2);
    } else if (inst.opcode != spv::OpControlBarrier && inst.opcode != spv::OpMemoryBarrier) {
      continue;
    }
    for (const uint32_t id : operands) found += fmt::format("{:x} ", *module.constant(id));
  }
  return found;
}

TEST_CASE("a barrier has the scopes and semantics of its GLSL or spirv-std namesake") {
  const auto ours = [](std::string_view name) {
    return scopes_and_semantics(compile_gpu(kernel(fmt::format("{}();", name))));
  };
  for (const auto& [name, glsl] :
       {std::pair{"workgroup_memory_barrier_with_group_sync", "barrier"},
        {"control_barrier", "barrier"},
        {"memory_barrier", "memoryBarrier"},
        {"all_memory_barrier", "memoryBarrier"},
        {"subgroup_barrier", "subgroupBarrier"},
        {"subgroup_memory_barrier", "subgroupMemoryBarrier"},
        {"subgroup_memory_barrier_buffer", "subgroupMemoryBarrierBuffer"},
        {"subgroup_memory_barrier_shared", "subgroupMemoryBarrierShared"},
        {"subgroup_memory_barrier_image", "subgroupMemoryBarrierImage"}}) {
    std::string expected = scopes_and_semantics(compile_glsl(fmt::format(
        "#version 450\n#extension GL_KHR_shader_subgroup_basic : enable\nvoid main() {{ {}(); }}",
        glsl)));
    // glslang also names atomic counters, which Vulkan lacks.
    if (expected.ends_with("d48 ")) expected.replace(expected.size() - 4, 1, "9");
    CHECK(ours(name) == expected);
  }
  CHECK(ours("workgroup_memory_barrier") == "2 108 ");
  CHECK(ours("device_memory_barrier") == "1 848 ");
  CHECK(ours("device_memory_barrier_with_group_sync") == "2 1 848 ");
  CHECK(ours("all_memory_barrier_with_group_sync") == "2 1 948 ");
}

TEST_CASE("after each barrier a lane sees what another wrote") {
  std::string body = "let mut v = lane; let own = lane as usize;";
  uint32_t passed = 0;
  const auto pass_on = [&](std::string_view place, std::string_view barriers, uint32_t distance) {
    body += fmt::format(
        "{0}[own] = v + 100; {1} v = {0}[own ^ {2}]; all_memory_barrier_with_group_sync();\n",
        place, barriers, distance);
    passed ^= distance;
  };
  pass_on("shared", "workgroup_memory_barrier_with_group_sync();", 8);
  pass_on("data", "device_memory_barrier_with_group_sync();", 9);
  pass_on("shared", "workgroup_memory_barrier(); control_barrier::<2, 2, 0>();", 10);
  pass_on("data", "device_memory_barrier(); control_barrier();", 11);
  pass_on("data", "all_memory_barrier(); memory_barrier(); control_barrier();", 12);
  pass_on("shared",
          "subgroup_memory_barrier(); subgroup_memory_barrier_shared(); subgroup_barrier();", 1);
  pass_on("data",
          "subgroup_memory_barrier_buffer(); subgroup_memory_barrier_image(); subgroup_barrier();",
          2);
  Words expected;
  for (uint32_t lane = 0; lane < kTeam; ++lane) expected.push_back((lane ^ passed) + 700);
  check_buffer(compile_gpu(kernel(body + "data[own] = v;",
                                  "#[spirv(workgroup)] shared: &mut [u32; 16]", kTeam)),
               Words(kTeam), expected);
}

TEST_CASE("scopes and semantics have SPIR-V's numbers") {
  std::string body;
  Words expected;
  const auto expect = [&](const std::string& expression, uint32_t number) {
    body += fmt::format("data[{}] = {};\n", expected.size(), expression);
    expected.push_back(number);
  };
  for (const auto& [name, scope] : {std::pair{"CrossDevice", spv::ScopeCrossDevice},
                                    {"Device", spv::ScopeDevice},
                                    {"Workgroup", spv::ScopeWorkgroup},
                                    {"Subgroup", spv::ScopeSubgroup},
                                    {"Invocation", spv::ScopeInvocation},
                                    {"QueueFamily", spv::ScopeQueueFamily}}) {
    expect(fmt::format("Scope::{} as u32", name), scope);
  }
  for (const auto& [name, mask] :
       {std::pair{"NONE", spv::MemorySemanticsMaskNone},
        {"ACQUIRE", spv::MemorySemanticsAcquireMask},
        {"RELEASE", spv::MemorySemanticsReleaseMask},
        {"ACQUIRE_RELEASE", spv::MemorySemanticsAcquireReleaseMask},
        {"SEQUENTIALLY_CONST", spv::MemorySemanticsSequentiallyConsistentMask},
        {"UNIFORM_MEMORY", spv::MemorySemanticsUniformMemoryMask},
        {"SUBGROUP_MEMORY", spv::MemorySemanticsSubgroupMemoryMask},
        {"WORKGROUP_MEMORY", spv::MemorySemanticsWorkgroupMemoryMask},
        {"CROSS_WORKGROUP_MEMORY", spv::MemorySemanticsCrossWorkgroupMemoryMask},
        {"ATOMIC_COUNTER_MEMORY", spv::MemorySemanticsAtomicCounterMemoryMask},
        {"IMAGE_MEMORY", spv::MemorySemanticsImageMemoryMask},
        {"OUTPUT_MEMORY", spv::MemorySemanticsOutputMemoryMask},
        {"MAKE_AVAILABLE", spv::MemorySemanticsMakeAvailableMask},
        {"MAKE_VISIBLE", spv::MemorySemanticsMakeVisibleMask},
        {"VOLATILE", spv::MemorySemanticsVolatileMask}}) {
    expect(fmt::format("Semantics::{}.bits()", name), mask);
  }
  expect("Semantics::ACQUIRE.union(Semantics::IMAGE_MEMORY).bits()",
         spv::MemorySemanticsAcquireMask | spv::MemorySemanticsImageMemoryMask);
  check_buffer(compile_gpu(kernel(body)), Words(expected.size()), expected);
}

TEST_CASE("scopes and semantics take the form that Vulkan allows") {
  const auto emitted = [](std::string_view call, std::string_view scope,
                          std::string_view semantics) {
    return scopes_and_semantics(compile_gpu(kernel(fmt::format(
        fmt::runtime(call),
        fmt::format("{{ Scope::{} as u32 }}, {{ Semantics::{}.bits() }}", scope, semantics)))));
  };
  constexpr std::string_view kAdd = "atomic_i_add::<u32, {}>(&mut data[0], 1);";
  CHECK(emitted(kAdd, "QueueFamily", "NONE") == "1 0 ");
  CHECK(emitted(kAdd, "Workgroup", "UNIFORM_MEMORY") == "2 0 ");
  CHECK(emitted(kAdd, "Subgroup", "RELEASE") == "3 44 ");
  CHECK(emitted(kAdd, "Invocation", "ACQUIRE") == "4 0 ");
  CHECK(emitted(kAdd, "Device",
                "ACQUIRE.union(Semantics::RELEASE).union(Semantics::IMAGE_MEMORY)") == "1 808 ");
  CHECK(emitted("atomic_load::<u32, {}>(&data[0]);", "Device", "SEQUENTIALLY_CONST") == "1 42 ");
  CHECK(emitted("atomic_store::<u32, {}>(&mut data[0], 1);", "Device", "SEQUENTIALLY_CONST") ==
        "1 44 ");
  CHECK(emitted("atomic_compare_exchange::<u32, {}, 2>(&mut data[0], 1, 2);", "Device",
                "RELEASE") == "1 48 42 ");
  CHECK(emitted("control_barrier::<2, {}>();", "Workgroup", "WORKGROUP_MEMORY") == "2 2 108 ");
  CHECK(emitted("memory_barrier::<{}>();", "Device", "NONE").empty());
}

}  // namespace
}  // namespace gpuc::test
