// Depfiles, as Make and Ninja themselves read them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <chrono>

#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

TEST_CASE("Make and Ninja rebuild when a module changes or is renamed, and only then") {
  for (const std::string tool : {"make", "ninja"}) {
    for (const std::string name :
         {"plain", "a=b", "a b=c", "a b", "a#b", "a%b", "a$b", "a:b", "é,(1)"}) {
      INFO(tool, " in ", name);
      const Workspace dir;
      const auto write_shader = [&](const std::string& module) {
        dir.write(name + "/" + module + ".gpu", "");
        dir.write(name + "/root.gpu",
                  "mod " + module + ";\n#[spirv(compute(threads(1)))] pub fn main() {}");
      };
      write_shader("first");
      // The tools' own files name the output through a pattern, or with their own escapes.
      std::string for_ninja;
      for (const char c : name) for_ninja += std::string(c == ' ' || c == '$' || c == ':', '$') + c;
      dir.write("go", fmt::format(
                          "'{0}' build '{1}/root.gpu' -o '{1}/out.spv' -MF out.d; printf x >> log",
                          (binary_dir() / "gpuc").string(), name));
      dir.write("build.ninja", "rule go\n command = sh go\n depfile = out.d\n deps = gcc\nbuild " +
                                   for_ninja + "/out.spv: go\n");
      dir.write("Makefile", "all: */out.spv\n%/out.spv: ; @sh go\n-include out.d\n");
      const auto builds = [&] {
        dir.write("log", "");
        const run::ProcessResult result = dir.run_here({tool});
        CHECK_MESSAGE(result.status == 0, result.output, result.errors);
        return dir.read("log") == "x";
      };
      REQUIRE(
          dir.run_here(tool == "make" ? std::vector<std::string>{"sh", "go"} : std::vector{tool})
              .status == 0);
      CHECK_FALSE(builds());
      const std::filesystem::path module = dir.path() / name / "first.gpu";
      last_write_time(module, last_write_time(module) + std::chrono::hours(1));
      CHECK(builds());
      remove(module);
      write_shader("second");
      CHECK(builds());
    }
  }
}

}  // namespace
}  // namespace gpuc::test
