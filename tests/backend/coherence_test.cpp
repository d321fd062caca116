// A barrier orders only the accesses to coherent memory, and a driver for the CPU cannot show the
// difference. So these tests read the decorations.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

/// The names of the coherent variables, with a space after each.
std::string coherent_in(const std::string& text, const CompileOptions& options = {}) {
  const spirv::Module module = read_module(compile_gpu(text, options));
  std::string names;
  for (const spirv::Instruction& inst : module.instructions) {
    if (inst.opcode == spv::OpVariable && module.decoration(inst.result, spv::DecorationCoherent)) {
      names += fmt::format("{} ", module.name(inst.result));
    }
  }
  return names;
}

std::string coherent_with(std::string_view order, const CompileOptions& options = {}) {
  return coherent_in(
      fmt::format("fn order(counter: &mut u32, shared: &mut u32) {{ {}; }}\n", order) +
          kernel(R"(data[0] = source[0] + unwritten[0] + seen.read(IVec2::ZERO).x as u32;
                    drawn.write(IVec2::ZERO, Vec4::ONE);
                    atomic_i_add(counter, 1);
                    order(counter, shared);)",
                 R"(#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] source: &[u32],
                    #[spirv(storage_buffer, descriptor_set = 0, binding = 2)] unwritten: &mut [u32],
                    #[spirv(storage_buffer, descriptor_set = 0, binding = 3)] counter: &mut u32,
                    #[spirv(descriptor_set = 0, binding = 4)] seen: &StorageImage2d,
                    #[spirv(descriptor_set = 0, binding = 5)] drawn: &StorageImage2d,
                    #[spirv(workgroup)] shared: &mut u32)",
                 8),
      options);
}

TEST_CASE("what is written becomes coherent if a barrier or an atomic orders its kind of memory") {
  constexpr std::string_view kBuffers = "data counter ";
  constexpr std::string_view kBoth = "data counter drawn ";
  const std::pair<std::string_view, std::string_view> rows[] = {
      {"workgroup_memory_barrier_with_group_sync()", ""},
      {"subgroup_memory_barrier_shared()", ""},
      {"device_memory_barrier()", kBoth},
      {"device_memory_barrier_with_group_sync()", kBoth},
      {"all_memory_barrier_with_group_sync()", kBoth},
      {"subgroup_barrier()", kBoth},
      {"subgroup_memory_barrier_buffer()", kBuffers},
      {"subgroup_memory_barrier_image()", "drawn "},
      {"control_barrier::<2, 2, 0x48>()", kBuffers},
      {"control_barrier::<2, 2, 0>()", ""},
      {"memory_barrier::<4, 0x948>()", ""},
      {"atomic_store::<u32, 1, 0x4>(counter, 1)", kBuffers},
      {"atomic_load::<u32, 1, 0x802>(counter)", "drawn "},
      {"atomic_compare_exchange::<u32, 1, 0, 0x2>(counter, 1, 0)", kBuffers},
      {"atomic_i_add::<u32, 2, 0x8>(shared, 1)", ""},
      {"atomic_i_add::<u32, 2, 0x48>(shared, 1)", kBuffers},
  };
  for (const auto& [order, expected] : rows) CHECK_MESSAGE(coherent_with(order) == expected, order);
  CHECK(coherent_with("all_memory_barrier()", {.optimize = true, .debug_info = true}) == kBoth);
}

TEST_CASE("a barrier makes coherent only the buffers of the entry points that reach it") {
  CHECK(coherent_in(R"(
      fn bump(x: &mut u32) { *x += 1; }
      fn wait() { all_memory_barrier_with_group_sync() }
      #[spirv(compute(threads(8)))]
      pub fn waits(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] a: &mut RuntimeArray<u32>) {
          bump(a.index_mut(1)); wait();
      }
      #[spirv(compute(threads(8)))]
      pub fn runs(
          #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] b: &mut u32,
          #[spirv(storage_buffer, coherent, descriptor_set = 0, binding = 1)] marked: &u32,
      ) { bump(b); *b += *marked; })") == "a marked ");
}

}  // namespace
}  // namespace gpuc::test
