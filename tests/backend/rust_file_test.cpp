// A `.rs` file meets its host as rust-gpu does: in layout, judged by rustc, and in its names.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "frontend/base/process.h"
#include "tests/backend/harness.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

/// glam's types as it declares them, so that one text serves both compilers.
constexpr std::string_view kGlamStandIns = R"(#![allow(dead_code)]
type Vec2 = [f32; 2]; type Vec3 = [f32; 3]; type UVec4 = [u32; 4]; type DVec3 = [f64; 3];
#[repr(C, align(16))] struct Vec4([f32; 4]);
#[repr(C, align(16))] struct Vec3A([f32; 3]);
type Mat2 = Vec4; type Mat3 = [Vec3; 3]; type Mat4 = [Vec4; 4];
)";

constexpr std::string_view kEnums = R"(
#[repr(u32)] enum One { A }
#[repr(u32)] enum Two { A, B }
#[repr(u32)] enum Sparse { A = 1, B = 9, C = 4000000000 }
#[repr(i32)] enum Signed { A = -2, B, C = 3 }
#[repr(C)] enum LikeC { A, B, C }
)";

/// Types `S0`, `S1`, ...: plain structs, `#[repr(C)]` ones and tuples, which hold earlier ones.
std::string random_rust_types(uint32_t count) {
  constexpr std::string_view kParts[] = {"f32",   "u32",  "u64",   "f64",    "Vec2",   "Vec3",
                                         "Vec3A", "Vec4", "UVec4", "DVec3",  "Mat2",   "Mat3",
                                         "Mat4",  "One",  "Two",   "Sparse", "Signed", "LikeC"};
  constexpr std::string_view kReprs[] = {"", "", "", "#[repr(C)]", "#[repr(align(16))]"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat
  std::string text(kEnums);
  for (uint32_t i = 0; i < count; ++i) {
    std::string fields;
    for (uint32_t left = 1 + random() % 5; left > 0; --left) {
      std::string part(kParts[random() % std::size(kParts)]);
      if (i != 0 && random() % 6 == 0) part = fmt::format("S{}", random() % i);
      if (random() % 5 == 0) part = fmt::format("[{}; {}]", part, 1 + random() % 4);
      fields += part + ',';
    }
    text += random() % 4 == 0 ? fmt::format("type S{} = ({});\n", i, fields)
                              : fmt::format("{} struct S{}({});\n",
                                            kReprs[random() % std::size(kReprs)], i, fields);
  }
  return text;
}

nlohmann::json entry_points_of(const std::string& path, const std::string& text) {
  const CompileResult result =
      compile(path, text, {.emit = Emit::Reflect, .allowed = {Code::unspecified_host_layout}});
  REQUIRE(result.ok());
  return nlohmann::json::parse(result.text)["entry_points"];
}

std::string with_a_buffer_of_each(const std::string& types, uint32_t count) {
  std::string text = types + "#[spirv(compute(threads(1)))] pub fn main(";
  for (uint32_t i = 0; i < count; ++i) {
    text += fmt::format("#[spirv({0}, descriptor_set = 0, binding = {1})] _b{1}: &[S{1}; 2],",
                        i % 2 == 0 ? "uniform" : "storage_buffer", i);
  }
  return text + ") {}";
}

TEST_CASE("every type of a .rs file lies as rustc lays it" * doctest::skip(!is_on_path("rustc"))) {
  constexpr uint32_t kCount = 400;
  const std::string types = random_rust_types(kCount);
  const auto bindings =
      entry_points_of("a.rs", with_a_buffer_of_each(types, kCount))[0]["bindings"];
  REQUIRE(bindings.size() == kCount);
  std::string rust = std::string(kGlamStandIns) + types;
  for (uint32_t i = 0; i < kCount; ++i) {
    rust += fmt::format("const _: () = assert!(size_of::<S{}>() == {});\n", i,
                        bindings[i]["array_stride"].dump());
    for (const auto& member : bindings[i]["element"]["members"]) {
      rust += fmt::format("const _: () = assert!(core::mem::offset_of!(S{}, {}) == {});\n", i,
                          member["name"].get<std::string>(), member["offset"].dump());
    }
  }
  const ScratchDir folder;
  const run::ProcessResult judged =
      run::run_process({"rustc", "--edition=2021", "--crate-type=lib", "--emit=metadata",
                        "--out-dir", folder.path(), folder.write("offsets.rs", rust)});
  CHECK_MESSAGE(judged.status == 0, judged.errors);
}

TEST_CASE("the C header of a .rs file lists fields by their offsets") {
  const CompileResult result =
      compile("a.rs", with_a_buffer_of_each(random_rust_types(40), 40),
              {.emit = Emit::CHeader, .allowed = {Code::unspecified_host_layout}});
  REQUIRE(result.ok());
  const ScratchDir folder;
  const run::ProcessResult built = run::run_process(
      {GPUC_CC, "-xc", "-std=c11", "-fsyntax-only", folder.write("a.h", result.text)});
  CHECK_MESSAGE(built.status == 0, built.errors);
}

TEST_CASE("a file's name moves the fields, and leaves the values") {
  const std::string text = R"(
      struct Ray { length: u32, from: UVec3, to: UVec3, tint: UVec2 }
      #[spirv(compute(threads(1)))]
      pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] rays: &mut [Ray]) {
          let ray = Ray { length: 1, from: uvec3(2, 3, 4), to: uvec3(5, 6, 7), tint: uvec2(8, 9) };
          rays[0] = ray;
          rays[0].length += rays[0].to.z * 10;
      })";
  for (const bool optimize : {false, true}) {
    check_buffer(compile_gpu(text, {.optimize = optimize}, "a.rs"), Words(9),
                 {8, 9, 71, 2, 3, 4, 5, 6, 7});
    check_buffer(compile_gpu(text, {.optimize = optimize}, "a.gpu"), Words(16),
                 {71, 0, 0, 0, 2, 3, 4, 0, 5, 6, 7, 0, 8, 9, 0, 0});
  }
}

TEST_CASE("reordered structs are copied whole, alone and in arrays, for each target") {
  const std::string text = R"(
      struct Item { a: u32, b: UVec2 }
      struct Lists { count: u32, from: [Item; 9], to: [Item; 9], one: (Item, u32), rest: [Item] }
      #[spirv(compute(threads(1)))]
      pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] lists: &mut Lists) {
          let mut copy = lists.from;
          copy[lists.count as usize].a = lists.rest.len() as u32;
          lists.to = copy;
          lists.one = (Item { a: 7, ..copy[0] }, lists.rest[0].a);
      })";
  // rustc's order: `one`, whose size is a multiple of 16, `count`, `from`, `to`; and `b` before
  // `a`.
  Words input(4 + 1 + 27 + 27 + 6);
  std::iota(input.begin(), input.end(), 100);
  input[4] = 1;
  Words expected = input;
  std::copy_n(input.begin() + 5, 27, expected.begin() + 32);
  expected[32 + 5] = 2;
  std::ranges::copy(Words{105, 106, 7, 161}, expected.begin());
  for (const TargetEnv target : known_targets()) {
    for (const bool optimize : {false, true}) {
      check_buffer(compile_gpu(text, {.target = target, .optimize = optimize}, "a.rs"), input,
                   expected);
    }
  }
}

TEST_CASE("a .rs file's entry points are named by their paths") {
  const std::string text = R"(
      pub mod blur { pub mod wide { #[spirv(fragment)] pub fn main_fs() {} } }
      pub mod sky { #[spirv(fragment(entry_point_name = "main"))] pub fn draw() {} }
      #[spirv(compute(threads(1)))] pub fn main_cs() {})";
  const auto names = [&](const std::string& path) {
    std::string list;
    for (const auto& entry : entry_points_of(path, text)) {
      list += entry["name"].get<std::string>() + ' ';
    }
    return list;
  };
  CHECK(names("lib.rs") == "blur::wide::main_fs main main_cs ");
  CHECK(names("lib.rs.gpu") == "main_fs main main_cs ");
}

TEST_CASE("a RuntimeArray in a .rs file's storage buffer is one buffer") {
  const std::string whole = R"(
      fn bump(all: &mut RuntimeArray<u32>, i: usize) { *all.index_mut(i) += *all.index(0); }
      #[spirv(compute(threads(1)))]
      pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] all: &mut RuntimeArray<u32>) {
          bump(all, 2);
      })";
  check_buffer(compile_gpu(whole, {}, "a.rs"), {5, 6, 7}, {5, 6, 12});
  CHECK(entry_points_of("a.rs", whole)[0]["bindings"][0]["count"] == 1);
  CHECK(entry_points_of("a.gpu", whole)[0]["bindings"][0]["count"].is_null());

  const std::string tail = R"(
      #[repr(C)] struct List { last: u32, items: RuntimeArray<u32> }
      #[spirv(compute(threads(1)))]
      pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] list: &mut List) {
          *list.items.index_mut(list.last as usize) = 9;
      })";
  check_buffer(compile_gpu(tail, {}, "a.rs"), {1, 6, 7}, {1, 6, 9});

  const std::string typed = R"(
      #[spirv(compute(threads(1)))]
      pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] all: &mut RuntimeArray<TypedBuffer<u32>>) {
          **all.index_mut(1) = 9;
      })";
  CHECK(entry_points_of("a.rs", typed)[0]["bindings"][0]["count"].is_null());
}

}  // namespace
}  // namespace gpuc::test
