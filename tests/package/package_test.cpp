// gpuc as another project meets it: as an archive that was moved, and through FetchContent.
#include <doctest/doctest.h>

#include <cstdlib>

#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/support/paths.h"

using namespace gpuc;
namespace fs = std::filesystem;

namespace {

std::string succeed(const std::vector<std::string>& command) {
  const run::ProcessResult result = run::run_process(command);
  REQUIRE_MESSAGE(result.status == 0, run::shell_line(command), "\n", result.output, result.errors);
  return result.output;
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::string shader(const std::string& value) {
  return "#[spirv(compute(threads(1)))]\n"
         "pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] out: &mut u32) {\n"
         "    *out = " +
         value + ";\n}\n";
}

/// An application, in folders with spaces, that gets gpuc by `how` and uses all that it offers.
class Application {
 public:
  Application(const std::string& how, const std::string& setting) {
    scratch_.write("my app/CMakeLists.txt",
                   "cmake_minimum_required(VERSION 3.25)\nproject(app C)\n" + how + R"(
gpuc_add_shaders(shaders SOURCES "my shaders/uses.gpu" "my shaders/alone.gpu"
  OPTIONS -O $<$<CONFIG:Absent>:--absent> "$<$<NOT:$<CONFIG:Absent>>:-g;-w>")
gpuc_add_shaders(headers SOURCES "my shaders/alone.gpu" C_HEADER OUTPUT_DIRECTORY include)
gpuc_add_shaders(crates SOURCES "my crate/" OPTIONS --features five)
enable_testing()
gpuc_add_tests(unit SOURCES "my shaders/uses.gpu" OPTIONS --subgroup-size 8)
add_executable(app app.c)
add_dependencies(app shaders headers crates)
target_link_libraries(app PRIVATE gpuc::libgpuc)
target_include_directories(app PRIVATE "${CMAKE_BINARY_DIR}/include/my shaders")
)");
    scratch_.write("my app/app.c", R"c(#include <gpuc.h>
#include <string.h>
#include "alone.h"
int main(void) {
  const char* text = "#[spirv(compute(threads(1)))] pub fn main() {}";
  gpuc_options options = GPUC_OPTIONS_INIT;
  options.flags = GPUC_OPTIMIZE;
  return gpuc_result_status(gpuc_compile("a.gpu", text, strlen(text), &options));
}
)c");
    scratch_.write(
        "my app/my shaders/uses.gpu",
        "mod util;\n#[test] fn is_one() { assert_eq!(util::N, 1); }\n" + shader("util::N"));
    scratch_.write("my app/my shaders/alone.gpu", shader("2"));
    scratch_.write("my app/my crate/Cargo.toml",
                   "[package]\nname = 'mine'\nedition = '2021'\n[features]\nfive = []\n"
                   "[dependencies]\nutil.path = '../my shaders'\n");
    scratch_.write("my app/my crate/src/lib.rs",
                   "#[cfg(feature = \"five\")]\n" + shader("util::N"));
    scratch_.write("my app/my shaders/Cargo.toml",
                   "package.name = 'util'\nlib.path = 'util.gpu'\n");
    set_constant("1");
    succeed({GPUC_CMAKE, "-C", GPUC_CMAKE_CACHE, setting, "-S", scratch_.path() / "my app", "-B",
             build_});
  }

  void check() const {
    build();
    succeed({build_ / "app"});
    const fs::path uses = build_ / "shaders/my shaders/uses.spv";
    const fs::path alone = build_ / "shaders/my shaders/alone.spv";
    const std::string before = read_file(uses);
    CHECK(contains(before, "util::N"));  // which only `-g` puts there
    const std::string crate_before = read_file(build_ / "crates/my crate.spv");
    const auto built_at = fs::last_write_time(alone);
    CHECK_FALSE(contains(build(), "Compiling shader"));
    CHECK(passes_tests());
    set_constant("5");
    CHECK_FALSE(passes_tests());
    build();
    CHECK(read_file(uses) != before);
    CHECK(read_file(build_ / "crates/my crate.spv") != crate_before);
    CHECK((fs::last_write_time(alone) == built_at));
  }

  /// The application's build would make gpuc, then the shaders with it, and none of gpuc's tests.
  void check_plan() const {
    const std::string commands =
        succeed({GPUC_MAKE_PROGRAM, "-C", build_, "-t", "commands", "app"});
    const size_t linked = commands.find("-o _deps/gpuc-build/gpuc ");
    CHECK(linked != std::string::npos);
    CHECK(commands.find("uses.spv", linked) != std::string::npos);
    CHECK(contains(commands, "optimizer.so"));
    CHECK_FALSE(fs::exists(build_ / "_deps/gpuc-build/tests"));
    // This much needs the generated lexer, parser and index of the library.
    succeed({GPUC_CMAKE, "--build", build_, "--target", "gpuc_resolve", "--parallel", "2"});
  }

 private:
  void set_constant(const std::string& value) const {
    scratch_.write("my app/my shaders/util.gpu", "pub const N: u32 = " + value + ";\n");
  }
  bool passes_tests() const {
    const fs::path ctest = fs::path(GPUC_CMAKE).replace_filename("ctest");
    return run::run_process({ctest, "--test-dir", build_, "--no-tests=error"}).status == 0;
  }
  std::string build() const {
    return succeed({GPUC_CMAKE, "--build", build_, "--target", "app", "--parallel", "2"});
  }

  test::ScratchDir scratch_;
  fs::path build_ = scratch_.path() / "my build=%1";
};

}  // namespace

TEST_CASE("the archive works wherever it is unpacked") {
  const test::ScratchDir scratch;
  succeed({GPUC_CPACK, "--config", test::binary_dir() / "CPackConfig.cmake", "-B", scratch.path(),
           "-D", "CPACK_PACKAGE_FILE_NAME=gpuc"});
  succeed({"tar", "-xf", scratch.path() / "gpuc.tar.gz", "-C", scratch.path()});
  const fs::path tree = scratch.path() / "moved here";
  fs::rename(scratch.path() / "gpuc", tree);
  fs::remove_all(scratch.path() / "_CPack_Packages");

  const std::string gpuc = tree / "bin/gpuc";
  const std::string source = scratch.write("a.gpu", shader("3u32.pow(2)"));
  CHECK(contains(succeed({gpuc, "build", "-O", source, "--emit", "spvasm"}), "OpEntryPoint"));
  CHECK(contains(succeed({gpuc, "run", source, "--buffer", "0:0=zeros:1"}), "9"));
  for (const char* file : {"bin/gpuc", "lib/libgpuc.so", "lib/gpuc/optimizer.so"}) {
    const std::string libraries = succeed({"ldd", tree / file});
    INFO(libraries);
    CHECK_FALSE(contains(libraries, "not found"));
    CHECK_FALSE(contains(libraries, test::source_dir()));
  }
  CHECK(contains(read_file(tree / "share/doc/gpuc/LICENSE"), "The gpuc authors"));
  const std::string notices = read_file(tree / "share/doc/gpuc/notices/README.md");
  for (const auto& library : fs::directory_iterator(tree / "lib/gpuc")) {
    // libSPIRV-Tools-opt.so is a part of SPIRV-Tools.
    const std::string file = library.path().filename();
    if (!file.starts_with("lib")) continue;
    CHECK_MESSAGE(contains(notices, file.substr(3, file.find_first_of(".-") - 3)), file);
  }
  for (const auto& notice : fs::directory_iterator(tree / "share/doc/gpuc/notices")) {
    if (notice.path().extension() == ".txt") CHECK(contains(notices, notice.path().filename()));
  }
  CHECK(contains(read_file(tree / "share/man/man1/gpuc.1"), "\\-\\-reconvergence"));
  const std::string completed = succeed(
      {"bash", "-c",
       R"(. "$0"; COMP_WORDS=(gpuc build --emit sp); COMP_CWORD=3; _gpuc; echo "${COMPREPLY[@]}")",
       tree / "share/bash-completion/completions/gpuc"});
  CHECK(completed == "spv spvasm\n");

  Application("find_package(gpuc 0.1 REQUIRED)", "-Dgpuc_ROOT=" + tree.string()).check();
}

// It takes what is committed, so only CI runs it. To compile gpuc a second time would double the
// tests' time, and the web's build does compile it as a part of another project.
TEST_CASE("FetchContent from a git URL" * doctest::skip(std::getenv("CI") == nullptr)) {
  std::string commit = succeed({"git", "-C", test::source_dir(), "rev-parse", "HEAD"});
  commit.pop_back();
  Application(
      "include(FetchContent)\n"
      "FetchContent_Declare(gpuc GIT_REPOSITORY \"${URL}\" GIT_TAG " +
          commit +
          ")\n"
          "FetchContent_MakeAvailable(gpuc)",
      "-DURL=file://" + test::source_dir().string())
      .check_plan();
}
