// No command replaces a file that it could not make again, and none leaves half of its outputs.
#include <doctest/doctest.h>

#include <map>

#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTwoBuffers = R"(#[path = "part.inc"] mod part;
#[spirv(compute(threads(1)))]
pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] a: &mut u32,
            #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] b: &mut u32) {
    *a = part::N;
    *b = 2;
}
)";

struct Folder : Workspace {
  Folder() {
    write("s.gpu", kTwoBuffers);
    write("part.inc", "pub const N: u32 = 1;");
    write("other.gpu", "#[spirv(compute(threads(1)))] pub fn main() {}");
    write("g.comp",
          "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"g.inc\"\n"
          "layout(binding = 0) buffer B { uint a; };\nvoid main() { a = N; }\n");
    write("g.inc", "#define N 1\n");
  }

  std::map<std::string, std::string> snapshot() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(path()))
      files[entry.path()] = entry.is_regular_file() ? read_file(entry.path()) : "";
    return files;
  }

  void check_harmless(const std::string& arguments, int status, const char* cause) const {
    const auto before = snapshot();
    const run::ProcessResult result = gpuc(arguments);
    INFO(arguments);
    CHECK(result.status == status);
    CHECK(result.errors.c_str() == doctest::Contains(cause));
    CHECK((snapshot() == before));
  }

  /// `$0` is gpuc.
  run::ProcessResult script(const std::string& text) const {
    return run_here({"sh", "-c", text, binary_dir() / "gpuc"});
  }
};

TEST_CASE_FIXTURE(Folder, "no command writes to the name of a source file") {
  write("hand.h", "int mine;");
  fs::create_symlink("other.gpu", path() / "link.spv");
  for (const std::string command :
       {"build s.gpu -o ", "build s.gpu -MF ", "explain s.gpu -o ", "structurize s.gpu -o ",
        "run s.gpu --dump 0:0=", "manual man -o "}) {
    for (const char* name : {"other.gpu", "g.comp", "NEW.FRAG", "new.rs", "hand.h", "link.spv"})
      check_harmless(command + name, 2, "has the extension of");
  }
  check_harmless("build -o other.gpu s.gpu g.gpu", 2, "must name a folder");
  check_harmless("build -o new.spv s.gpu other.gpu", 2, "must name a folder");
  check_harmless("build s.gpu -o new.spvasm", 2, "SPIR-V assembly");
}

TEST_CASE_FIXTURE(Folder, "no command writes to a file that it reads, under any name") {
  write("in.bin", std::string(4, '\1'));
  REQUIRE(gpuc("build s.gpu --emit spvasm -o s.spvasm").status == 0);
  fs::create_hard_link(path() / "s.gpu", path() / "hard");
  fs::create_directory_symlink(".", path() / "here");
  for (const char* name : {"hard", "here/part.inc"}) {
    for (const std::string command :
         {"explain s.gpu -o ", "structurize s.gpu -o ", "run s.gpu --dump 0:0="})
      check_harmless(command + name, 2, "would be overwritten");
  }
  for (const char* arguments :
       {"build s.gpu -o hard", "explain g.comp -o g.inc", "structurize g.comp -o g.inc",
        "run g.comp --dump 0:0=g.inc", "structurize s.spvasm -o ./s.spvasm",
        "run s.gpu --buffer 0:0=@in.bin --dump 0:1=in.bin",
        "explain s.gpu --buffer 0:0=@in.bin -o in.bin"}) {
    check_harmless(arguments, 2, "would be overwritten");
  }
  // `build` knows its modules only when it has compiled them.
  check_harmless("build s.gpu -o part.inc", 1, "it is the input `part.inc`");
  check_harmless("build s.gpu -MF part.inc", 1, "it is the input `part.inc`");
  CHECK(script(R"("$0" build - -o hard < s.gpu)").status == 2);
}

TEST_CASE_FIXTURE(Folder, "a header, assembly or reflection replaces only its like") {
  write("s.h", "int mine;");
  write("s.spvasm", "%main = OpFunction %void None %signature ; by hand");
  write("s.json", R"({"material": "steel"})");
  for (const std::string kind : {"c-header", "spvasm", "reflect"}) {
    check_harmless("build s.gpu -o . --emit " + kind, 1, "gpuc did not make that file");
    for (int time = 0; time < 2; ++time)
      CHECK(gpuc("build s.gpu -o out/ --emit " + kind).status == 0);
  }
  check_harmless("structurize other.gpu -o s.spvasm", 1, "gpuc did not make that file");
}

TEST_CASE_FIXTURE(Folder, "several outputs are all written, or none is") {
  write("first", "earlier");
  fs::create_directory(path() / "folder");
  fs::create_symlink("new", path() / "dangling");
  check_harmless("run s.gpu --dump 0:0=new --dump 0:1=./new", 2, "two outputs");
  check_harmless("run s.gpu --dump 0:0=new --dump 0:1=dangling", 2, "two outputs");
  for (const std::string second : {"absent/x", "folder", "/dev/full"})
    check_harmless("run s.gpu --dump 0:0=first --dump 0:1=" + second, 1, "cannot write");
  check_harmless("build s.gpu -MF first -o absent/x.spv", 1, "cannot write");
  CHECK(gpuc("run s.gpu --dump 0:0=first --dump 0:1=dangling").status == 0);
  CHECK(read("first") + read("new") == std::string("\1\0\0\0\2\0\0\0", 8));
  CHECK(fs::is_symlink(path() / "dangling"));
}

TEST_CASE_FIXTURE(Folder, "a replaced file keeps its mode") {
  for (const auto mode : {fs::perms(0600), fs::perms(0775)}) {
    fs::permissions(write("s.spv", "earlier"), mode);
    REQUIRE(gpuc("build s.gpu").status == 0);
    CHECK(read("s.spv") != "earlier");
    CHECK(fs::status(path() / "s.spv").permissions() == mode);
  }
  CHECK(gpuc("build s.gpu -o " + std::string(255, 'n')).status == 0);
}

TEST_CASE_FIXTURE(Folder, "a file that the shell has opened is appended to, not replaced") {
  const std::string module = gpuc("build s.gpu -o -").output;
  write("log", "earlier");
  CHECK(script(R"("$0" build s.gpu -o /dev/stdout >> log && "$0" build s.gpu -o /dev/fd/3 3>> log)")
            .status == 0);
  CHECK(read("log") == "earlier" + module + module);
  CHECK(gpuc("run s.gpu --dump 0:0=/dev/null --dump 0:1=/dev/null").status == 0);
}

TEST_CASE_FIXTURE(Folder, "the header of one shader never hides another of the same name") {
  write("sky/main.gpu", "#[spirv(compute(threads(1)))] pub fn main() {}");
  write("sea/main.gpu", "#[spirv(compute(threads(2)))] pub fn main() {}");
  const auto compiles = [&](const std::string& flags, const std::string& code) {
    REQUIRE(gpuc("build sky/main.gpu --emit c-header -o sky").status == 0);
    REQUIRE(gpuc("build sea/main.gpu --emit c-header -o sea " + flags).status == 0);
    write("use.c", "#include \"sky/main.h\"\n#include \"sky/main.h\"\n" + code);
    return run_here({GPUC_C_COMPILER, "-fsyntax-only", "use.c"}).status == 0;
  };
  CHECK(compiles("", "const void* sky = main_spv;"));
  CHECK_FALSE(compiles("", "#include \"sea/main.h\"\nconst void* sea = main_spv;"));
  CHECK(compiles("--c-prefix sea",
                 "#include \"sea/main.h\"\nconst void* both[] = {main_spv, sea_spv};"));
}

}  // namespace
}  // namespace gpuc::test
