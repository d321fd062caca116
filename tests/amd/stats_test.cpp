// `gpuc stats`, on AMD's compiler.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/device/amd.h"
#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

using doctest::Contains;

/// It keeps `N` floats alive at once, and takes 1024 bytes of workgroup memory.
constexpr std::string_view kHungry = R"(
const N: usize = 4;
#[spirv(compute(threads(64)))]
pub fn main(
    #[spirv(local_invocation_index)] lane: u32,
    #[spirv(spec_constant(id = 3, default = 0))] sines: u32,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [[f32; 64]],
    #[spirv(workgroup)] tile: &mut [f32; 256],
) {
    let lane = lane as usize;
    let mut kept = [0.0; N];
    #[spirv(unroll)] for i in 0..N { kept[i] = data[i][lane]; }
    tile[lane] = kept[0];
    all_memory_barrier_with_group_sync();
    #[spirv(unroll)] for i in 0..N {
        data[i][lane] = if sines != 0 { kept[N - 1 - i].sin() } else { kept[N - 1 - i] };
    }
    data[N][lane] = tile[kept[1] as usize % 256];
}
)";

constexpr std::string_view kTwoStages = R"(
#[spirv(vertex)]
pub fn main_vs(at: Vec4, #[spirv(position)] position: &mut Vec4, tint: &mut Vec4) {
    *position = at;
    *tint = if cfg!(costly) { vec4(at.x.sin(), at.y.exp(), at.z.sqrt(), at.w.ln()) } else { at };
}
#[spirv(fragment)]
pub fn main_fs(#[spirv(flat)] tint: Vec4, colour: &mut Vec4) {
    *colour = if cfg!(costly) { vec4(tint.x.sin(), tint.y.exp(), tint.z.ln(), 1.0) } else { tint };
}
)";

nlohmann::json entries_of(const Workspace& here, const std::string& arguments) {
  const run::ProcessResult result = here.gpuc("stats --gpu navi21 --format json " + arguments);
  REQUIRE_MESSAGE(result.status == 0, result.errors);
  return nlohmann::json::parse(result.output)["files"][0]["entry_points"];
}

TEST_CASE("stats follow what a shader asks of the GPU" * doctest::skip(!have_amd_compiler())) {
  const Workspace here;
  here.write("a.gpu", kHungry);
  const nlohmann::json lean = entries_of(here, "a.gpu --unchecked")[0];
  const nlohmann::json hungry = entries_of(here, "a.gpu --unchecked -D N=120")[0];
  CHECK(lean["workgroup_bytes"] == 1024);
  CHECK(lean["spills"] == 0);
  CHECK(lean["registers"] < 32);
  CHECK(hungry["registers"] >= 120);
  CHECK(hungry["occupancy"] < lean["occupancy"]);
  CHECK(hungry["code_bytes"] > lean["code_bytes"]);
  CHECK(entries_of(here, "a.gpu --unchecked --spec 3=1")[0]["instructions"] > lean["instructions"]);
}

TEST_CASE("a stage's work on its varyings is counted" * doctest::skip(!have_amd_compiler())) {
  const Workspace here;
  here.write("a.gpu", kTwoStages);
  const nlohmann::json plain = entries_of(here, "a.gpu");
  const nlohmann::json costly = entries_of(here, "a.gpu --cfg costly");
  REQUIRE(plain.size() == 2);
  for (const size_t i : {0, 1})
    CHECK(costly[i]["instructions"].get<int>() >= plain[i]["instructions"].get<int>() + 4);
}

TEST_CASE("two files stand side by side" * doctest::skip(!have_amd_compiler())) {
  const Workspace here;
  std::filesystem::create_directory_symlink(source_dir() / "examples", here.path() / "e");
  const run::ProcessResult draw = here.gpuc("stats --gpu navi21 e/lit_mesh.gpu e/lit_mesh.frag");
  CHECK(draw.output == Contains("fragment `main_fs`"));
  CHECK(draw.output == Contains("e/lit_mesh.gpu  e/lit_mesh.frag\n  registers"));
  const run::ProcessResult loop = here.gpuc("stats --gpu navi21 e/waterfall.gpu");
  CHECK(loop.status == 0);
  CHECK(loop.output == Contains("device AMD navi21"));
}

TEST_CASE("a device that tells nothing is an error that names one that does") {
  device_choice();
  const Workspace here;
  here.write("a.gpu", kHungry);
  const run::ProcessResult result = here.gpuc("stats a.gpu --gpu lavapipe");
  CHECK(result.status == 1);
  CHECK(result.errors == Contains("`--gpu navi21` is AMD's compiler"));
}

}  // namespace
}  // namespace gpuc::test
