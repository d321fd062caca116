// Specialisation constants, aliased bindings, device addresses and cooperative matrices, each run
// on lavapipe and in the simulator.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/base/files.h"
#include "tests/backend/harness.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

std::string kernel_case(std::string_view name) {
  return read_file(source_dir() / "tests/cases/kernels" / name);
}

/// The oldest and the newest way to write a module, and the optimiser's.
void for_each_build(const std::string& text, const std::function<void(const Words&)>& check) {
  for (const auto& [target, optimize] :
       {std::pair(TargetEnv::Vulkan11, false), std::pair(TargetEnv::Vulkan12, true),
        std::pair(TargetEnv::Vulkan13, false)}) {
    INFO(name_of(target), (optimize ? " -O" : ""));
    CompileOptions options;
    options.target = target;
    options.optimize = optimize;
    check(compile_gpu(text, options));
  }
}

nlohmann::json reflection_of(std::string text) {
  CompileOptions options;
  options.emit = Emit::Reflect;
  const CompileResult result = compile("test.gpu", std::move(text), options);
  REQUIRE(result.ok());
  return nlohmann::json::parse(result.text);
}

std::string assembly_of(std::string text) {
  return spirv::disassemble(compile_gpu(std::move(text)));
}

/// The value for one id, as the source spells it and as the host gives it.
struct Choice {
  std::string_view text;
  uint64_t bits;
};

/// The same shader with each specialisation constant made an ordinary one.
std::string with_fixed(std::string text, const std::vector<Choice>& choices) {
  for (uint32_t id = 0; id < choices.size(); ++id) {
    const std::string attribute = fmt::format("#[spirv(spec_constant(id = {}))]", id);
    const size_t start = text.find(attribute);
    text.erase(start, attribute.size());
    const size_t value = text.find('=', start) + 1;
    text.replace(value, text.find(';', value) - value, choices[id].text);
  }
  return text;
}

void check_as_if_fixed(std::string_view name, size_t words,
                       const std::vector<std::vector<Choice>>& all) {
  const std::string text = kernel_case(name);
  std::vector<Words> expected;
  expected.reserve(all.size());
  for (const auto& choices : all) {
    expected.push_back(run_in_simulator(compile_gpu(with_fixed(text, choices)), Words(words)));
  }
  for_each_build(text, [&](const Words& module) {
    for (size_t i = 0; i < all.size(); ++i) {
      INFO(name, ", choice ", i);
      run::Job job = compute_job({Words(words)});
      for (uint32_t id = 0; id < all[i].size(); ++id) job.spec_constants[id] = all[i][id].bits;
      on_both(module, job,
              [&](const run::Outputs& got) { CHECK(got.buffers.at({}) == expected[i]); });
    }
  });
}

TEST_CASE("a specialised constant gives what an ordinary one of that value does") {
  check_as_if_fixed(
      "constants_that_follow.gpu", 26,
      {{{"9", 9}, {"7", 7}, {"true", 1}, {"5", 5}, {"3", 3}, {"16.0", bits(16)}},
       {{"4", 4}, {"31", 31}, {"false", 0}, {"-64", 0xFFFFFFC0}, {"99", 99}, {"0.0", 0}}});
}

TEST_CASE("a specialised array behaves as one of that fixed length") {
  check_as_if_fixed("open_arrays.gpu", 16, {{{"4", 4}, {"1", 1}}, {{"11", 11}, {"9", 9}}});
}

TEST_CASE("specialised workgroup memory is zeroed and checked as fixed memory is") {
  check_as_if_fixed("open_workgroup_memory.gpu", 20,
                    {{{"1", 1}, {"1", 1}}, {{"3", 3}, {"17", 17}}, {{"16", 16}, {"2", 2}}});
}

TEST_CASE("a workgroup and its memory follow one constant, at no cost in checks or zeroing") {
  std::string text = kernel_case("sized_by_spec_constant.gpu");
  // A lane that panicked at this read would leave its element to be zeroed.
  const std::string_view read = "= data[lane as usize]";
  text.replace(text.find(read), read.size(), "= lane + 1");
  for_each_build(text, [&](const Words& module) {
    run::Job job = compute_job({{1, 2, 3, 4, 5, 6, 7, 8}});
    job.spec_constants[0] = 4;
    on_both(module, job, [](const run::Outputs& got) {
      CHECK(got.buffers.at({}) == Words{4, 3, 2, 1, 5, 6, 7, 8});
    });
    CHECK(count(module, spv::OpControlBarrier) == 1);
    // An index that might be out of range would be clamped.
    CHECK(count(module, spv::OpExtInst) == 0);
  });
}

TEST_CASE("an index that only the default allows is checked") {
  const std::string text =
      "#[spirv(spec_constant(id = 0))] const N: usize = 8;" +
      kernel("let all = [5; N]; if N > 2 { data[0] = all[2]; } data[1] = all[3];");
  for_each_build(text, [&](const Words& module) {
    for (const auto& [length, expected] :
         {std::pair(2, Words{0, 0}), std::pair(3, Words{5, 0}), std::pair(4, Words{5, 5})}) {
      run::Job job = compute_job({Words(2)});
      job.spec_constants[0] = length;
      on_both(module, job, [&, &words = expected](const run::Outputs& got) {
        CHECK(got.buffers.at({}) == words);
      });
    }
  });
}

TEST_CASE("a size of 1 by default does not hide a divergent barrier") {
  CHECK(codes_of(R"(#[spirv(spec_constant(id = 0))] const N: u32 = 1;
      #[spirv(compute(threads(N)))] pub fn main(#[spirv(local_invocation_id)] id: UVec3) {
          if id.x < 1 { workgroup_memory_barrier_with_group_sync(); }
      })") == "divergent_barrier");
}

TEST_CASE("entry points of one module keep their own sizes") {
  const std::string text = R"(#[spirv(spec_constant(id = 7))] const N: u32 = 2;
      #[spirv(compute(threads(N)))]
      pub fn open(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] n: &mut u32) { atomic_i_add(n, 1); }
      #[spirv(compute(threads(3)))]
      pub fn fixed(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] n: &mut u32) { atomic_i_add(n, 1); })";
  const Words module = compile_gpu(text);
  run::Job job = compute_job({{0}});
  job.spec_constants[7] = 5;
  for (const auto& [entry, threads] : {std::pair("open", 5U), std::pair("fixed", 3U)}) {
    job.entry = entry;
    on_both(module, job, [threads = threads](const run::Outputs& got) {
      CHECK(got.buffers.at({})[0] == threads);
    });
  }
  const nlohmann::json reflection = reflection_of(text);
  CHECK(reflection["features"] == nlohmann::json{"maintenance4"});
  const nlohmann::json& open = reflection["entry_points"][0];
  CHECK(open["workgroup_size"] == nlohmann::json{2, 1, 1});
  CHECK(open["workgroup_size_from"] == nlohmann::json{"N", nullptr, nullptr});
  CHECK(open["spec_constants"][0]["id"] == 7);
  CHECK(reflection["entry_points"][1]["spec_constants"].empty());
}

TEST_CASE("aliased views are one binding, and are read-only only if all of them are") {
  const std::string text = kernel_case("aliased_buffers.gpu");
  const nlohmann::json bindings = reflection_of(text)["entry_points"][0]["bindings"];
  REQUIRE(bindings.size() == 1);
  CHECK(bindings[0]["descriptor_type"] == "storage_buffer");
  CHECK(bindings[0]["aliases"].size() == 2);
  const std::string assembly = assembly_of(text);
  CHECK(assembly == doctest::Contains("OpDecorate %quads Aliased"));
  CHECK(assembly.find("NonWritable") == std::string::npos);
  CHECK(assembly_of(kernel(
            "data[0] = a[0] + b[0].x;",
            "#[spirv(storage_buffer, descriptor_set = 0, binding = 1, aliased)] a: &[u32],"
            "#[spirv(storage_buffer, descriptor_set = 0, binding = 1, aliased)] b: &[UVec2]")) ==
        doctest::Contains("OpDecorate %b NonWritable"));
}

TEST_CASE("float controls become modes, and properties that the device must have") {
  const std::string text = kernel_case("float_modes.gpu");
  CHECK(assembly_of(text) == doctest::Contains("OpExecutionMode %coarse RoundingModeRTZ 16"));
  const nlohmann::json limits = reflection_of(text)["limits"];
  for (const char* property :
       {"shaderDenormPreserveFloat32", "shaderSignedZeroInfNanPreserveFloat64",
        "shaderRoundingModeRTEFloat32", "shaderDenormFlushToZeroFloat32"}) {
    CHECK(limits[property] == 1);
  }
  // Half of the least normal float is a denormal.
  for (const auto& [mode, half] :
       {std::pair("denorm_preserve", 0x400000U), std::pair("denorm_flush_to_zero", 0U)}) {
    const Words module = compile_gpu(fmt::format(
        "#[spirv(compute(threads(1), {}))] pub fn main(#[spirv(storage_buffer, descriptor_set = 0, "
        "binding = 0)] x: &mut f32) {{ *x *= 0.5; }}",
        mode));
    CHECK(run_in_simulator(module, Words{0x800000}) == Words{half});
  }
}

// ---- Device addresses ----

/// The push constants are the addresses of bindings 1, 2, ..., which the shader does not bind.
run::Job job_with_addresses(const std::vector<Words>& buffers) {
  run::Job job = compute_job(buffers);
  job.push_constants.resize(2 * (buffers.size() - 1));
  for (uint32_t i = 1; i < buffers.size(); ++i) {
    job.addresses.push_back({std::nullopt, uint64_t{2} * (i - 1), {0, i}});
  }
  return job;
}

TEST_CASE("a device address is read, written, passed on and updated atomically") {
  const std::string text = R"(
      struct Counted { count: u32, items: [u32] }
      struct Push { from: DevicePtr<[UVec2]>, to: DevicePtr<Counted> }
      fn total(pairs: &[UVec2]) -> u32 { pairs.iter().map(|pair| pair.x + pair.y).sum() })" +
                           kernel(R"(
      let i = lane as usize;
      let to = push.to.with_len_mut(4);
      atomic_i_add(&mut to.count, 1);
      to.items[i] = push.from.index_unchecked(i).y + push.from.at(i).read().x;
      all_memory_barrier_with_group_sync();
      if lane == 0 {
          data[0] = total(push.from.with_len(3));
          data[1] = to.items[3];
          let first = push.to.cast::<u32>();
          data[2] = *first.as_ref();
          first.add(5).write(77);
          *push.from.cast::<[u32]>().index_unchecked_mut(0) = 50;
          DevicePtr::<UVec2>::from_addr(push.from.addr() + 8).as_mut().y = 60;
      })",
                                  "#[spirv(push_constant)] push: &Push", 4);
  for_each_build(text, [&](const Words& module) {
    on_both(module, job_with_addresses({Words(3), {1, 2, 3, 4, 5, 6, 7, 8}, Words(6)}),
            [](const run::Outputs& got) {
              CHECK(got.buffers.at({0, 0}) == Words{21, 15, 4});
              CHECK(got.buffers.at({0, 1}) == Words{50, 2, 3, 60, 5, 6, 7, 8});
              CHECK(got.buffers.at({0, 2}) == Words{4, 3, 7, 11, 15, 77});
            });
  });
}

TEST_CASE("a list is followed through addresses of its own type") {
  const std::string text =
      "#[derive(Clone, Copy)] struct Node { next: DevicePtr<Node>, value: u32 }" +
      kernel(R"(
      let mut at = *first;
      at.add(1).write(Node { next: at.add(2), value: 20 });
      at.as_mut().next = at.add(1);
      // Lavapipe 26.2 would read through the null that ends a `while !at.is_null()`.
      loop {
          let node = at.read();
          data[0] += node.value;
          if node.next.is_null() { break; }
          at = node.next;
      })",
             "#[spirv(push_constant)] first: &DevicePtr<Node>");
  for_each_build(text, [&](const Words& module) {
    on_both(module, job_with_addresses({{0}, {0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 300, 0}}),
            [](const run::Outputs& got) { CHECK(got.buffers.at({}) == Words{321}); });
  });
  const nlohmann::json reflection = reflection_of(text);
  CHECK(reflection["features"] == nlohmann::json{"bufferDeviceAddress", "shaderInt64"});
  const nlohmann::json& node = reflection["entry_points"][0]["push_constants"][0]["pointee"];
  CHECK(node["size"] == 16);
  CHECK(node["members"][0]["pointee"] == nlohmann::json{{"type", "Node"}});
}

TEST_CASE("an index past the length given for an address panics, and touches nothing") {
  const std::string text =
      kernel("let items = to.with_len_mut(2); items[lane as usize] += 1; data[lane as usize] = 1;",
             "#[spirv(push_constant)] to: &DevicePtr<[u32]>", 4);
  for_each_build(text, [&](const Words& module) {
    on_both(module, job_with_addresses({Words(4), {5, 6, 7}}), [](const run::Outputs& got) {
      CHECK(got.buffers.at({0, 0}) == Words{1, 1, 0, 0});
      CHECK(got.buffers.at({0, 1}) == Words{6, 7, 7});
    });
  });
}

// ---- Cooperative matrices ----

constexpr uint32_t kSide = 8;
constexpr uint32_t kElements = kSide * kSide;

/// One subgroup runs the body, with the floats `x` and the integers `n` over `data`'s buffer.
std::string matrix_kernel(std::string_view body, std::string_view parameters = "") {
  return fmt::format(R"(
      #[spirv(spec_constant(id = 0))] const SIDE: u32 = 8;
      type Sums<T> = CooperativeMatrix<T, MATRIX_ACCUMULATOR, SIDE, SIDE>;
      #[spirv(compute(threads({})))] pub fn main(
          #[spirv(local_invocation_index)] lane: u32,
          #[spirv(storage_buffer, descriptor_set = 0, binding = 0, aliased)] x: &mut [f32],
          #[spirv(storage_buffer, descriptor_set = 0, binding = 0, aliased)] n: &mut [u32],
          {}) {{ {} }})",
                     kLanes, parameters, body);
}

Words elements(const std::function<uint32_t(uint32_t row, uint32_t column)>& element) {
  Words words;
  for (uint32_t at = 0; at < kElements; ++at) words.push_back(element(at / kSide, at % kSide));
  return words;
}

void check_matrices(const std::string& text, const Words& input, const Words& expected) {
  if (!has_or_skips(spirv::tools_know_cooperative_matrices(), "a newer SPIRV-Tools")) return;
  for_each_build(text, [&](const Words& module) {
    CHECK(run_in_simulator(module, input) == expected);
    // Lavapipe lists no product that saturates.
    if (text.find("saturating_mul_add") != std::string::npos) return;
    unless_lacking("cooperative matrices",
                   [&] { CHECK(run_on_device(module, input) == expected); });
  });
}

Words counting_floats() {
  return elements(
      [](uint32_t row, uint32_t column) { return bits(static_cast<float>(row * kSide + column)); });
}

TEST_CASE("cooperative matrices compute element by element") {
  const std::string text = matrix_kernel(R"(
      let a = Sums::load(x, ROW_MAJOR, 8);
      let mut all = [Sums::<f32>::default(); SIDE as usize];
      all[x[2] as usize] = -(a + a - Sums::splat(1.0)) * a / Sums::splat(0.5) * 3.0;
      let mut b = all[2];
      b += a; b -= Sums::splat(2.0); b *= Sums::splat(4.0); b *= 2.0; b /= Sums::splat(8.0);
      for i in 0..b.length() as usize { b[i] = b[i] + a[i] - a.as_slice()[i] + 1.0; }
      b.as_mut_slice().iter_mut().for_each(|each| *each += 1.0);
      subgroup_barrier();
      b.map(|each| each * 2.0).store(x, COLUMN_MAJOR, 8);)");
  check_matrices(text, counting_floats(), elements([](uint32_t row, uint32_t column) {
                   const auto a = static_cast<float>(column * kSide + row);
                   return bits(2 * (-(2 * a - 1) * a * 6 + a));
                 }));
}

TEST_CASE("a cooperative matrix is converted, and moved as the bytes of other types") {
  const std::string text = matrix_kernel(R"(
      assert!(MatrixUse::MatrixA as u32 == MATRIX_A && MatrixUse::MatrixB as u32 == MATRIX_B);
      assert!(MatrixUse::MatrixAccumulator as u32 == MATRIX_ACCUMULATOR);
      assert!(MatrixLayout::RowMajor == ROW_MAJOR && MatrixLayout::ColumnMajor == COLUMN_MAJOR);
      Sums::load(x, ROW_MAJOR, 8).cast::<u32>().store_to(tile, ROW_MAJOR, 3);
      workgroup_memory_barrier_with_group_sync();
      subgroup_barrier();
      let layout = if tile[0].y == 1 { COLUMN_MAJOR } else { ROW_MAJOR };
      Sums::<u32>::load_from(tile, layout, 3).store(n, ROW_MAJOR, 8);)",
                                         "#[spirv(workgroup)] tile: &mut [UVec4; 24]");
  check_matrices(text, counting_floats(),
                 elements([](uint32_t row, uint32_t column) { return column * kSide + row; }));
}

TEST_CASE("cooperative matrices of bytes are multiplied, with and without saturation") {
  for (const auto& [function, expected] :
       {std::pair("mul_add", 0x7FFFFFF0U + 8 * 9), std::pair("saturating_mul_add", 0x7FFFFFFFU)}) {
    const std::string text = matrix_kernel(fmt::format(R"(
        let a = CooperativeMatrix::<i8, MATRIX_A, SIDE, 8>::splat(-3);
        let b = CooperativeMatrix::<i8, MATRIX_B, 8, SIDE>::splat(-3);
        cooperative_matrix::{}(a, b, Sums::splat(0x7FFFFFF0)).store_to(n, ROW_MAJOR, 8);)",
                                                       function));
    check_matrices(text, Words(kElements), Words(kElements, expected));
  }
}

TEST_CASE("a cooperative matrix that does not fit is neither loaded nor stored") {
  const Words zeros(kElements);
  check_matrices(matrix_kernel("Sums::splat(1).store(&mut n[4..], ROW_MAJOR, 8);"), zeros, zeros);
  check_matrices(matrix_kernel("Sums::splat(1).store(n, ROW_MAJOR, 0x8000_0000);"), zeros, zeros);
  check_matrices(matrix_kernel("let _ = Sums::load(x, ROW_MAJOR, 12); n[lane as usize] = 1;"),
                 zeros, zeros);
}

TEST_CASE("a lane that panics stops its subgroup's stores, and keeps it whole") {
  const std::string text = matrix_kernel(R"(
      let mut sum = Sums::<u32>::default();
      for turn in 0..n.len() as u32 {
          assert!(lane != 3 || turn != 1);
          sum += Sums::splat(1);
          sum.store(n, ROW_MAJOR, 8);
          subgroup_barrier();
      })");
  check_matrices(text, Words(kElements), Words(kElements, 1));
}

TEST_CASE("a cooperative matrix needs whole subgroups, and memory that they share") {
  if (!has_or_skips(spirv::tools_know_cooperative_matrices(), "a newer SPIRV-Tools")) return;
  CHECK(codes_of(matrix_kernel("if lane < 4 { Sums::splat(1).store(n, ROW_MAJOR, 8); }")) ==
        "divergent_matrix_op");
  CHECK(codes_of(matrix_kernel("if group == 0 { Sums::splat(1).store(n, ROW_MAJOR, 8); }",
                               "#[spirv(subgroup_id)] group: u32")) == "");
  CHECK(codes_of(matrix_kernel("Sums::splat(1).store(&mut [0u32; 64], ROW_MAJOR, 8);")) ==
        "invalid_argument");
  CHECK(reflection_of(matrix_kernel("Sums::splat(1).store(n, ROW_MAJOR, 8);"))["features"] ==
        nlohmann::json{"cooperativeMatrix", "vulkanMemoryModel"});
}

}  // namespace
}  // namespace gpuc::test
