// Crates as the program takes them.
#include <doctest/doctest.h>

#include "tests/crates/project.h"
#include "tests/support/case_file.h"
#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

struct CopiedWorkspace : Workspace {
  CopiedWorkspace() {
    std::filesystem::copy(source_dir() / "tests/cases/crates/workspace", path(),
                          std::filesystem::copy_options::recursive);
  }
};

TEST_CASE("the workspace writes what rustc's build of it does") {
  const std::filesystem::path folder = source_dir() / "tests/cases/crates/workspace";
  const std::string root = folder / "shader/src/lib.rs";
  const CaseFile file = parse_case(root, read_file(root));
  Words buffer = file.input;
  buffer.resize(file.expect->size());
  for (const std::string input : {folder, folder / "shader", folder / "shader/Cargo.toml"}) {
    CHECK(run_in_simulator(compile_file(input), buffer) == *file.expect);
  }
  CHECK(run_on_device(compile_file(folder), buffer) == *file.expect);
}

TEST_CASE("an output is named after the crate's folder, and its depfile lists every file") {
  const CopiedWorkspace dir;
  REQUIRE(dir.gpuc("build shader/ -D WIDTH=8 -MD").status == 0);
  const std::string rules = dir.read("shader.spv.d");
  CHECK(rules.substr(0, rules.find('\n')) ==
        "shader.spv: shader/Cargo.toml Cargo.toml cell-noise/Cargo.toml tone-mapping/Cargo.toml "
        "shader/src/lib.rs cell-noise/src/lib.rs cell-noise/src/hash.rs tone-mapping/src/lib.rs");
  REQUIRE(dir.gpuc("build . --emit c-header", "env -C shader").status == 0);
  CHECK(dir.read("shader/shader.h").find("shader_spv[") != std::string::npos);
  CHECK(dir.gpuc("build shader -o cell-noise/Cargo.toml").status != 0);
  CHECK(dir.gpuc("build shader/src").errors.find("shader/src/Cargo.toml") != std::string::npos);
}

TEST_CASE("each command takes a crate and the options for its variants") {
  const CopiedWorkspace dir;
  CHECK(dir.gpuc("check shader --no-default-features").errors.empty());
  CHECK(dir.gpuc("explain shader").output.find("Cell::noise") != std::string::npos);
  const std::string run = "run shader --buffer 0:0=zeros:16";
  CHECK(dir.gpuc(run).output.find("435") != std::string::npos);
  CHECK(dir.gpuc(run + " --no-default-features").output.find("435") == std::string::npos);
  REQUIRE(dir.gpuc("build shader --no-default-features -o once.spv").status == 0);
  const std::string compare = "compare shader once.spv --buffer 0:0=u32:1,2,3,4,5,6,7,8,zeros:8";
  CHECK(dir.gpuc(compare).status == 1);
  CHECK(dir.gpuc(compare + " --no-default-features").status == 0);
}

TEST_CASE("one `-D` serves a shader and its GLSL twin") {
  const Workspace dir;
  dir.write("a.gpu", "const N: u32 = 1;\n" + writes("N"));
  dir.write(
      "a.comp",
      "#version 450\nlayout(binding = 0) buffer B { uint x; };\nvoid main() { x = N + ZERO; }");
  CHECK(dir.gpuc("compare a.gpu a.comp -DN=5 -D ZERO=0").status == 0);
  CHECK(dir.gpuc("build a.gpu -DN=5 -D ZERO=0").errors.find("invalid_variant") !=
        std::string::npos);
}

}  // namespace
}  // namespace gpuc::test
