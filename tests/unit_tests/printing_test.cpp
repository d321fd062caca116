// `debug_printf!`, in the simulator, on a driver, and as Khronos' validation layer prints it.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>

#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kPrints = R"(
use spirv_std::macros::{debug_printf, debug_printfln};
fn show(n: u32) -> u32 { debug_printfln!("in show: %u", n); n + 1 }

#[spirv(compute(threads(1)))]
pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32]) {
    let n = data[0];
    unsafe {
        debug_printfln!("%u %d %04x %.2f 100%% done", show(n), -(n as i32), n << 4, n as f32 / 4.0);
        debug_printfln!("%1.1v3f and %v2d", vec3(1.0, 2.5, n as f32), ivec2(-1, 2));
        debug_printf!("%lu %u %u\n", (n as u64) << 33, data.len(), n > 1);
        spirv_std::macros::debug_printfln!("literals %u %f", 4000000000, 2.0);
    }
}
)";
constexpr std::string_view kPrinted = R"(in show: 3
4 -3 0030 0.75 100% done
1.0, 2.5, 3.0 and -1, 2
25769803776 2 1
literals 4000000000 2.000000
)";

TEST_CASE("printing gives the same lines for each target, and with -O") {
  const Workspace here;
  here.write("a.gpu", kPrints);
  for (const char* flags :
       {"", "-O", "--unchecked --target-env vulkan1.1", "-O --target-env vulkan1.3"}) {
    const run::ProcessResult result =
        here.gpuc(fmt::format("run a.gpu --buffer 0:0=u32:3,0 {}", flags));
    INFO(flags, result.errors, result.output);
    CHECK(result.output.starts_with(kPrinted));
  }
  CHECK(here.gpuc("build a.gpu --emit reflect -o -").output ==
        doctest::Contains("VK_KHR_shader_non_semantic_info"));
}

// A timed dispatch runs the module as it was built, so its lines can only be the layer's.
TEST_CASE("the validation layer prints those lines") {
  test_device();
  if (!has_or_skips(std::getenv("VK_INSTANCE_LAYERS") != nullptr, "the validation layer")) return;
  const Workspace here;
  here.write("a.gpu", kPrints);
  REQUIRE(here.gpuc("build a.gpu -O").status == 0);
  const run::ProcessResult result =
      here.gpuc(fmt::format("run a.spv --buffer 0:0=u32:3,0 --time --gpu {}", device_choice()),
                "VK_KHRONOS_VALIDATION_PRINTF_ENABLE=true VK_KHRONOS_VALIDATION_REPORT_FLAGS=info "
                "VK_KHRONOS_VALIDATION_LOG_FILENAME=layer.txt");
  INFO(result.errors);
  CHECK(result.output.starts_with(kPrinted));
  const std::string log = here.read("layer.txt");
  INFO(log);
  std::istringstream lines{std::string(kPrinted)};
  for (std::string line; std::getline(lines, line);) CHECK(log.find(line) != std::string::npos);
}

}  // namespace
}  // namespace gpuc::test
