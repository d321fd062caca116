// Compiles every shader under tests/cases, and holds it to its comments (tests/support/case_file.h)
// and to the snapshots beside it: NAME.stderr for its diagnostics, and with `--emit mir`, NAME.mir.
//
//     GPUC_CASES=syntax/ build/tests/test_files     only the cases whose name has this in it
//     GPUC_BLESS=1 build/tests/test_files           write the snapshots anew
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "driver/compile/compile.h"
#include "driver/render/render.h"
#include "frontend/base/files.h"
#include "tests/support/case_file.h"
#include "tests/support/case_options.h"
#include "tests/support/ledger.h"
#include "tests/support/paths.h"

using namespace gpuc;
using namespace gpuc::test;
namespace fs = std::filesystem;

namespace {

std::string describe(const std::string& path, const Mark& mark) {
  return fmt::format("{}:{}: {} {}", path, mark.line, name_of(mark.severity), mark.code);
}

/// The marks of the case and of its modules.
std::set<std::string> marked(const SourceMap& sources) {
  std::set<std::string> marks;
  for (const SourceFile& file : sources.files()) {
    if (file.is_library()) continue;
    for (const Mark& mark : parse_case(file.path(), std::string(file.text())).marks) {
      marks.insert(describe(file.path(), mark));
    }
  }
  return marks;
}

/// The mark that it needs. One about the whole file needs it on the first line.
std::string mark_for(const Diagnostic& diagnostic, const SourceMap& sources) {
  const Span span = diagnostic.primary.span;
  const SourceFile& file = span ? sources.file_of(span) : sources.files().front();
  return describe(file.path(), {span ? file.line_of(span.begin) : 1, diagnostic.severity,
                                std::string(info(diagnostic.code).name)});
}

/// Gives the diagnostics that the case cares about, which leaves out warnings unless it asks.
std::vector<Diagnostic> check_marks(const CaseFile& file, const CompileResult& result) {
  const std::set<std::string> marks = marked(*result.sources);
  std::set<std::string> unmet = marks;
  std::vector<Diagnostic> relevant;
  for (const Diagnostic& diagnostic : result.diagnostics) {
    const std::string mark = mark_for(diagnostic, *result.sources);
    const bool needs_mark = diagnostic.severity == Severity::Error || file.exact_warnings;
    if (marks.contains(mark)) {
      unmet.erase(mark);
      relevant.push_back(diagnostic);
    } else if (needs_mark) {
      FAIL_CHECK("not marked:\n" << render_human(diagnostic, *result.sources));
    }
  }
  for (const std::string& mark : unmet) FAIL_CHECK("marked, but not reported: " << mark);
  note_diagnostics(relevant);
  return relevant;
}

/// An empty text has no file.
void check_snapshot(const CaseFile& file, std::string_view extension, const std::string& text) {
  const std::string path = fs::path(file.path).replace_extension(extension);
  const std::string saved = fs::exists(path) ? read_file(path) : "";
  if (saved == text) return;
  if (std::getenv("GPUC_BLESS") == nullptr) {
    FAIL_CHECK(path << " should hold this (if so, run again with GPUC_BLESS=1):\n" << text);
  } else if (text.empty()) {
    fs::remove(path);
  } else {
    write_file(path, text);
  }
}

/// With each target and each of -O and -g, but for what its flags fix.
void check_other_options(const CaseFile& file, const CompileOptions& given) {
  const auto check = [&](TargetEnv target, bool optimize, bool debug_info) {
    CompileOptions options = given;
    options.target = target;
    options.optimize = given.optimize || optimize;
    options.debug_info = given.debug_info || debug_info;
    INFO(fmt::format("{}{}{}", name_of(target), optimize ? " -O" : "", debug_info ? " -g" : ""));
    const CompileResult result = compile(file.name, file.text, options);
    const bool fell_back =
        std::ranges::count(result.diagnostics, Code::not_optimized, &Diagnostic::code) != 0;
    if (!result.ok() || fell_back)
      FAIL_CHECK(render_diagnostics(result.diagnostics, *result.sources));
  };
  check(given.target, true, false);
  check(given.target, false, true);
  check(given.target, true, true);

  const auto fixes_target = [](const std::string& flag) {
    return flag.starts_with("--target-env");
  };
  if (std::ranges::any_of(file.flags, fixes_target)) return;
  for (const TargetEnv target : {TargetEnv::Vulkan11, TargetEnv::Vulkan13, TargetEnv::Vulkan14}) {
    check(target, false, false);
    check(target, true, true);
  }
}

void check_case(const CaseFile& file) {
  const CompileOptions options = options_of(file);
  const CompileResult result = compile(file.name, file.text, options);
  std::string rendered;
  for (const Diagnostic& diagnostic : check_marks(file, result)) {
    rendered += (rendered.empty() ? "" : "\n") + render_human(diagnostic, *result.sources);
  }
  check_snapshot(file, "stderr", rendered);
  if (options.emit != Emit::Spv) {
    check_snapshot(file, kEmitNames[static_cast<size_t>(options.emit)], result.text);
  } else if (result.ok()) {
    CHECK(!result.words.empty());
    check_other_options(file, options);
  }
}

}  // namespace

TEST_CASE("each case gets the diagnostics that it marks") {
  const std::vector<CaseFile> cases = all_cases();
  REQUIRE(!cases.empty());
  for (const CaseFile& file : cases) {
    INFO(file.name);
    CHECK_NOTHROW(check_case(file));
  }
}
