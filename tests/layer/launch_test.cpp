// tests/support/launch guards all the suites, so it must be seen to fail.
#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

struct Launcher : Workspace {
  run::ProcessResult launch(const std::string& setting, const std::string& script) const {
    return run_here({setting, source_dir() / "tests/support/launch", path() / "ledger", "bash",
                     "-c", script, binary_dir() / "tests/gpuc_misuse"});
  }
};

TEST_CASE_FIXTURE(Launcher, "a message of the layer fails a suite, from any process") {
  if (!has_or_skips(std::getenv("VK_INSTANCE_LAYERS") != nullptr, "the validation layer")) return;
  device_choice();
  const run::ProcessResult result = launch("GPUC_NO_SKIPS=", "$0 >/dev/null 2>&1; true");
  CHECK(result.status == 1);
  CHECK(result.output.c_str() ==
        doctest::Contains("VUID-vkGetPhysicalDeviceImageFormatProperties"));
}

TEST_CASE_FIXTURE(Launcher, "a skip fails a suite only where none is allowed") {
  const std::string skips = "echo 'skipped something' >>$GPUC_LEDGER";
  CHECK(launch("GPUC_NO_SKIPS=", skips).status == 0);
  CHECK(launch("GPUC_NO_SKIPS=1", skips).status == 1);
  CHECK(launch("GPUC_NO_SKIPS=1", "true").status == 0);
  CHECK(launch("GPUC_NO_SKIPS=", "exit 3").status == 3);
}

}  // namespace
}  // namespace gpuc::test
