// The program as a script sees it: files, the two streams and the exit status.
#include <doctest/doctest.h>

#include <algorithm>

#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

using namespace gpuc;
using namespace gpuc::test;

namespace {

constexpr std::string_view kShader = "#[spirv(compute(threads(1)))]\npub fn main() {}\n";
constexpr std::string_view kBroken = "fn f() {\n    let x = ;\n}\n";
constexpr std::string_view kSpirvMagic = "\x03\x02\x23\x07";

/// A folder that holds `src/good.gpu` and `bad.gpu`, in which gpuc runs.
struct Project : Workspace {
  Project() {
    write("src/good.gpu", kShader);
    write("bad.gpu", kBroken);
  }

  run::ProcessResult gpuc(std::vector<std::string> arguments, std::string_view input = {}) const {
    arguments.insert(arguments.begin(), binary_dir() / "gpuc");
    return run_here(arguments, input);
  }
  bool has(std::string_view name) const { return exists(path() / name); }
};

bool contains(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE_FIXTURE(Project, "build writes the module into the current folder, in silence") {
  const auto result = gpuc({"build", "src/good.gpu"});
  CHECK(result.status == 0);
  CHECK(result.output + result.errors == "");
  CHECK(read("good.spv").starts_with(kSpirvMagic));
  CHECK(gpuc({"build", "-", "-o", "-"}, kShader).output == read("good.spv"));
}

TEST_CASE_FIXTURE(Project, "--allow works on each command that compiles, and names a wrong code") {
  write("a.gpu",
        "#[spirv(compute(threads(1)))] pub fn main(#[spirv(storage_buffer, descriptor_set = 0, "
        "binding = 0)] n: &mut usize) { let idle = 1; *n = 2; }");
  for (const std::string command : {"build", "check", "run", "compare", "explain"}) {
    CAPTURE(command);
    const auto with = [&](const std::string& codes) {
      std::vector<std::string> arguments = {command, "a.gpu", "--allow", codes};
      if (command == "compare") arguments.emplace_back("a.gpu");
      return gpuc(arguments);
    };
    const auto allowed = with("unspecified_host_layout,unused_variable");
    CHECK(allowed.status == 0);
    CHECK_FALSE(contains(allowed.errors, "unused_variable"));
    CHECK(contains(with("unused").errors, "error[unspecified_host_layout]"));
    const auto misspelled = with("unused_varable");
    CHECK(misspelled.status == 2);
    CHECK(contains(misspelled.errors, "did you mean `unused_variable`?"));
    CHECK(contains(with("type_mismatch").errors, "it is an error, and stays one"));
  }
}

TEST_CASE_FIXTURE(Project, "text goes to standard output unless -o is given") {
  CHECK(contains(gpuc({"build", "src/good.gpu", "--emit", "spvasm"}).output, "OpEntryPoint"));
  const std::string ast = gpuc({"build", "src/good.gpu", "--emit=ast"}).output;
  CHECK(contains(ast, "fn `main`"));
  CHECK(gpuc({"build", "src/good.gpu", "--emit=ast", "-o", "src"}).output == "");
  CHECK(read("src/good.ast") == ast);
}

TEST_CASE_FIXTURE(Project, "a rejected shader leaves the earlier output whole") {
  write("out.spv", "earlier");
  const auto result = gpuc({"build", "bad.gpu", "-o", "out.spv"});
  CHECK(result.status == 1);
  CHECK(result.errors.starts_with("error[syntax_error]: "));
  CHECK(contains(result.errors, "bad.gpu:2:13"));
  CHECK(read("out.spv") == "earlier");
  CHECK(contains(gpuc({"check", "bad.gpu", "--color", "always"}).errors, "\x1b["));
}

TEST_CASE_FIXTURE(Project, "check writes nothing") {
  CHECK(gpuc({"check", "src/good.gpu"}).status == 0);
  CHECK(gpuc({"check", "bad.gpu", "src/good.gpu"}).status == 1);
  CHECK(!has("good.spv"));
}

TEST_CASE_FIXTURE(Project, "many files give the same on many threads as on one") {
  std::vector<std::string> arguments = {"build", "-o", "new/folder"};
  for (int i = 0; i < 8; ++i) {
    arguments.push_back(write(std::to_string(i) + ".gpu", i % 2 == 0 ? kShader : kBroken));
  }
  arguments.emplace_back("-j4");
  const auto parallel = gpuc(arguments);
  CHECK(parallel.status == 1);
  CHECK(has("new/folder/6.spv"));
  CHECK(!has("new/folder/7.spv"));
  arguments.back() = "-j1";
  CHECK(gpuc(arguments).errors == parallel.errors);
}

TEST_CASE_FIXTURE(Project, "no output may overwrite another, or a source") {
  write("good.gpu", kShader);
  CHECK(gpuc({"build", "good.gpu", "src/good.gpu"}).status == 2);
  CHECK(!has("good.spv"));
  create_symlink(path() / "good.gpu", path() / "link");
  CHECK(gpuc({"build", "good.gpu", "-o", "src/../link"}).status == 2);
  CHECK(gpuc({"build", "good.gpu", "--depfile", "./good.gpu"}).status == 2);
  CHECK(gpuc({"build", "good.gpu", "--depfile", "./good.spv"}).status == 2);
  CHECK(read("good.gpu") == kShader);
}

TEST_CASE_FIXTURE(Project, "a depfile lists the modules, escaped for Make") {
  write("a $#/m.gpu", "");
  write("a $#/root.gpu", "mod m;\n" + std::string(kShader));
  CHECK(gpuc({"build", "a $#/root.gpu", "-o", "o ut.spv", "--depfile", "d"}).status == 0);
  CHECK(read("d") == "o\\ ut.spv: a\\ $$\\#/root.gpu a\\ $$\\#/m.gpu\na\\ $$\\#/m.gpu:\n");
}

TEST_CASE_FIXTURE(Project, "a command line for glslc works") {
  CHECK(gpuc({"-c", "src/good.gpu", "-o", "a.spv", "--target-env=vulkan1.1", "-Os", "-O0",
              "-Werror", "-MD"})
            .status == 0);
  CHECK(read("a.spv.d") == "a.spv: src/good.gpu\n");
  CHECK(gpuc({"src/good.gpu", "-w", "-MD", "-MF", "deps", "-MT", "all"}).status == 0);
  CHECK(read("deps") == "all: src/good.gpu\n");
}

TEST_CASE_FIXTURE(Project, "a warning can be dropped or denied") {
  write("w.gpu",
        "#[spirv(compute(threads(1)))]\npub fn main() {\n#[spirv(unroll(2))] for _ in 0..4 {}\n}");
  const auto check = [&](const char* flag) {
    return gpuc({"check", "w.gpu", "--target-env=vulkan1.1", flag});
  };
  CHECK(check("-j1").status == 0);
  CHECK(check("-j1").errors.starts_with("warning["));
  CHECK(check("-w").errors == "");
  CHECK(check("--deny-warnings").status == 1);
}

TEST_CASE_FIXTURE(Project, "a file that cannot be read or written is a diagnostic, in JSON too") {
  CHECK(gpuc({"build", "absent.gpu"})
            .errors.starts_with("error[io_error]: cannot read `absent.gpu`"));
  const auto result =
      gpuc({"build", "src/good.gpu", "-o", "absent/a.spv", "--message-format", "json"});
  CHECK(result.status == 1);
  CHECK(result.errors.starts_with(
      R"({"severity":"error","code":"io_error","message":"cannot write)"));
  CHECK(std::ranges::count(result.errors, '\n') == 1);
}

TEST_CASE_FIXTURE(Project, "a reader that leaves early ends the run quietly") {
  std::string text(kShader);
  for (int i = 0; i < 4000; ++i) text += "const C" + std::to_string(i) + ": u32 = 1 + 2;\n";
  const std::string script = R"({ "$0" build "$1" --emit ast; echo "status $?" >&2; } | head -c 1)";
  CHECK(run::run_process({"sh", "-c", script, binary_dir() / "gpuc", write("long.gpu", text)})
            .errors == "status 1\n");
}

TEST_CASE_FIXTURE(Project, "wrong usage is status 2") {
  CHECK(gpuc({}).status == 2);
  CHECK(gpuc({"build"}).status == 2);
  CHECK(gpuc({"build", "src/good.gpu", "", "-o", "new"}).status == 2);
  CHECK(!has("new"));
  CHECK(gpuc({"build", "bad.gpu", "--emit", "exe"}).status == 2);
  CHECK(gpuc({"build", "bad.gpu", "--frobnicate"}).status == 2);
  CHECK(contains(gpuc({"biuld"}).errors, "did you mean `build`?"));
  CHECK(contains(gpuc({"help", "syntax_eror"}).errors, "did you mean `syntax_error`?"));
}

TEST_CASE_FIXTURE(Project, "help and the version") {
  CHECK(gpuc({"--version"}).output.starts_with("gpuc "));
  CHECK(contains(gpuc({"--help"}).output, "check"));
  CHECK(contains(gpuc({"help", "build"}).output, "--target-env"));
  CHECK(contains(gpuc({"help", "codes"}).output, "module_cycle"));
  CHECK(contains(gpuc({"help", "invalid_encoding"}).output, "UTF-16"));
}

TEST_CASE_FIXTURE(Project, "--emit mir=PASS shows what each pass leaves") {
  write("sum.gpu", R"(fn add(to: &mut u32, n: u32) { *to += n; }
fn unused() {}
#[spirv(compute(threads(1)))]
pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32]) {
    let mut turn = 0;
    while turn < data[0] { add(&mut data[1], turn); turn += 1; }
    let wasted = turn * 77;
})");
  const auto after = [&](const std::string& pass) {
    const auto result = gpuc({"build", "sum.gpu", "--emit", "mir" + pass});
    CHECK_MESSAGE(result.status == 0, result.errors);
    return result.output;
  };
  CHECK(after("") == after("=build"));
  CHECK(contains(after("=build"), "fn unused("));
  CHECK(!contains(after("=references"), "fn unused("));
  CHECK(contains(after("=exits"), "local turn"));
  CHECK(!contains(after("=ssa"), "local turn"));
  CHECK(contains(after("=ssa"), "phi "));
  CHECK(after("=panics") != after("=ssa"));
  CHECK(contains(after("=first-values"), "* 77"));
  CHECK(!contains(after("=dead-code"), "* 77"));

  const auto unknown = gpuc({"build", "sum.gpu", "--emit", "mir=inline"});
  CHECK(unknown.status == 2);
  CHECK(contains(unknown.errors, "mir=dead-code"));
  write("module.gpu", "pub fn f() {}");
  CHECK(gpuc({"build", "module.gpu", "--emit", "mir"}).status == 0);
  CHECK(contains(gpuc({"build", "module.gpu", "--emit", "mir=ssa"}).errors, "no_entry_point"));
}

TEST_CASE_FIXTURE(Project, "--timings lists the stages that ran") {
  const std::string all = gpuc({"build", "src/good.gpu", "--timings"}).errors;
  CHECK(all.starts_with("src/good.gpu: parse "));
  CHECK(contains(all, " ms, validate "));
  CHECK(!contains(gpuc({"build", "src/good.gpu", "--timings", "--no-validate"}).errors, "valid"));
  CHECK(gpuc({"build", "src/good.gpu", "--timings", "--message-format=json"}).status == 2);
}

TEST_CASE_FIXTURE(Project, "a slow validation is announced once, in its file's turn") {
  std::string huge = "#[spirv(compute(threads(1)))]\npub fn main(\n";
  huge += "#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] x: &mut u32) {\n";
  for (int i = 0; i < 2700; ++i) huge += "if *x > 1 { *x /= 2; } else { *x += 3; }\n";
  write("huge.gpu", huge + "}\n");

  const std::string messages = gpuc({"build", "-j3", "bad.gpu", "huge.gpu", "absent.gpu"}).errors;
  const size_t warning = messages.find("warning[slow_validation]");
  CHECK(messages.find("bad.gpu") < warning);
  CHECK(warning < messages.find("absent.gpu"));
  CHECK(warning == messages.rfind("warning[slow_validation]"));
  CHECK(contains(messages, "--no-validate"));
  CHECK(has("huge.spv"));
  CHECK(gpuc({"build", "huge.gpu", "--no-validate"}).errors == "");
  CHECK(contains(gpuc({"check", "huge.gpu"}).errors, "warning[slow_validation]"));
  CHECK(gpuc({"check", "huge.gpu", "--no-validate"}).errors == "");

  const auto denied = gpuc({"build", "huge.gpu", "--deny-warnings", "--timings"});
  CHECK(denied.status == 1);
  CHECK(contains(denied.errors, "error[slow_validation]"));
  CHECK(!contains(denied.errors, " ms, validate "));
}
