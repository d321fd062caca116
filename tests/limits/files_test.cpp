// Files that are not what their names say, and writes that cannot finish.
#include <doctest/doctest.h>

#include "tests/support/repeated.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

/// Holds `a.gpu`, and `a.spv`, which it compiles to and which is larger than 4 KiB.
struct Built : Workspace {
  Built() {
    write("a.gpu",
          "#[spirv(compute(threads(1)))] pub fn main(#[spirv(storage_buffer, descriptor_set = 0, "
          "binding = 0)] b: &mut [u32; 2]) {" +
              repeated("b[0] += b[1] * {0};", 200) + "}");
    REQUIRE(gpuc("build a.gpu").status == 0);
  }

  void check_refused(const std::string& arguments, const std::string& file,
                     const char* cause) const {
    const run::ProcessResult result = gpuc(arguments);
    INFO(arguments, ": ", result.errors);
    CHECK(result.status == 1);
    CHECK(result.errors.find(file) != std::string::npos);
    CHECK(result.errors.find(cause) != std::string::npos);
  }

  /// `$0` is gpuc.
  run::ProcessResult shell(const std::string& script) const {
    return run::run_process({"env", "-C", path(), "sh", "-c", script, binary_dir() / "gpuc"});
  }

  auto file_count() const { return std::distance(std::filesystem::directory_iterator(path()), {}); }
};

TEST_CASE_FIXTURE(Built, "each command says why a file is not SPIR-V") {
  const std::string whole = read("a.spv");
  const std::pair<std::string, const char*> files[] = {
      {"", "empty"},
      {whole.substr(0, 12), "cut short"},
      {whole.substr(0, whole.size() - 4), "cut short"},
      {whole.substr(0, whole.size() / 8 * 4), "cut short"},
      {whole.substr(0, whole.size() - 1), "cut short"},
      {"\x89PNG\r\n\x1a\n" + whole, "magic number"},
      {"#version 450\nvoid main() {}", "magic number"}};
  for (const auto& [bytes, cause] : files) {
    write("bad.spv", bytes);
    for (const char* arguments : {"run bad.spv", "compare a.spv bad.spv", "explain bad.spv",
                                  "structurize bad.spv -o out.spv"}) {
      check_refused(arguments, "bad.spv", cause);
    }
  }
  CHECK(!exists(path() / "out.spv"));
}

TEST_CASE_FIXTURE(Built, "a module that crashes the validator is invalid") {
  write("bad.spvasm", R"(OpCapability Shader
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %length = OpArrayLength %uint %glsl 0
    OpReturn
    OpFunctionEnd)");
  for (const char* command : {"run ", "compare a.spv "}) {
    check_refused(command + std::string("bad.spvasm"), "bad.spvasm", "invalid SPIR-V");
  }
  CHECK(gpuc("explain bad.spvasm").status <= 1);
  CHECK(gpuc("structurize bad.spvasm -o out.spv").status == 1);
}

TEST_CASE_FIXTURE(Built, "each command says why a file is not source text") {
  std::string utf16 = "\xFF\xFE";
  for (const char c : read("a.gpu")) utf16 += {c, '\0'};
  const std::pair<std::string, const char*> files[] = {{utf16, "UTF-16"},
                                                       {read("a.spv"), "binary"}};
  for (const auto& [bytes, cause] : files) {
    for (const std::string file : {"bad.gpu", "bad.spvasm", "bad.comp"}) {
      write(file, bytes);
      for (const char* command : {"run ", "compare a.spv ", "explain "}) {
        check_refused(command + file, file, cause);
      }
    }
    write("root.gpu", "mod bad;");
    check_refused("build bad.gpu", "bad.gpu", cause);
    check_refused("check root.gpu", "bad.gpu", cause);
  }
}

TEST_CASE_FIXTURE(Built, "a file is not read past its limit") {
  for (const std::string name : {"long.gpu", "long.spv"}) {
    std::filesystem::resize_file(write(name, ""), uint64_t{1} << 33);
    check_refused("run " + name, name, "larger than the limit");
  }
  check_refused("build /dev/zero -o out.spv", "/dev/zero", "larger than the limit");
}

TEST_CASE_FIXTURE(Built, "a write that runs out of room leaves the earlier file, and no other") {
  write("out", "earlier");
  for (const std::string arguments : {"build a.gpu -o out", "build a.gpu --emit spvasm -o out",
                                      "structurize a.spv -o out", "explain a.gpu -o out"}) {
    const run::ProcessResult result = shell("ulimit -f 2; \"$0\" " + arguments);
    INFO(arguments, ": ", result.errors);
    CHECK(result.status == 1);
    CHECK(result.errors.find("cannot write `out`") != std::string::npos);
    CHECK(read("out") == "earlier");
    CHECK(file_count() == 3);
  }
  check_refused("build a.gpu -o /dev/full", "/dev/full", "No space left");
}

TEST_CASE_FIXTURE(Built, "an interrupt leaves each output whole or absent") {
  const std::string module = read("a.spv");
  const std::string source = read("a.gpu");
  for (int i = 0; i < 100; ++i) write("in/" + std::to_string(i) + ".gpu", source);
  // It comes as soon as the first output has begun.
  shell(R"("$0" build in/*.gpu -j 4 -o out &
           while kill -0 $! && set -- out/* && [ ! -e "$1" ]; do :; done; kill -TERM $!; wait)");
  for (const auto& entry : std::filesystem::directory_iterator(path() / "out")) {
    CHECK(entry.path().extension() == ".spv");
    CHECK(read_file(entry.path()) == module);
  }
}

}  // namespace
}  // namespace gpuc::test
