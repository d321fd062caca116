// Grades the course's exercises as a student does, with `gpuc test`, and checks that the pages have
// the form that docs/course/authoring.md describes. The `docs` suite checks what the pages claim.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/course/answers.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

namespace fs = std::filesystem;

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string page_text(std::string_view name) {
  return read_file(source_dir() / fmt::format("docs/course/{}.md", name));
}

fs::path lesson_file(std::string_view folder, std::string_view lesson) {
  return source_dir() / fmt::format("examples/lessons/{}/{}.gpu", folder, lesson);
}

std::vector<std::string> lines_that_start(const std::string& text, std::string_view start) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(start)) lines.push_back(line);
  }
  return lines;
}

/// The ids of the lessons, in the order of the contents.
std::vector<std::string> lessons() {
  std::vector<std::string> ids;
  for (const std::string& row : lines_that_start(page_text("README"), "| ")) {
    const size_t end = row.find(".md)");
    if (end == std::string::npos) continue;
    const size_t first = row.rfind('(', end) + 1;
    ids.push_back(row.substr(first, end - first));
  }
  return ids;
}

struct Grade {
  int status = 0;
  std::string report;
};

Grade grade(const fs::path& file) {
  const run::ProcessResult result = run::run_process({binary_dir() / "gpuc", "test", file});
  return {result.status, result.errors + result.output};
}

Grade grade(const Answer& answer) {
  std::string text = read_file(lesson_file("solutions", answer.lesson));
  for (const auto& [from, to] : answer.edits) {
    REQUIRE_MESSAGE(holds(text, from), "the solution lacks ", from);
    for (size_t at = text.find(from); at != std::string::npos;
         at = text.find(from, at + to.size())) {
      text.replace(at, from.size(), to);
    }
  }
  const ScratchDir scratch;
  fs::copy(source_dir() / "examples/lessons/checks", scratch.path() / "checks");
  return grade(scratch.write("exercises/answer.gpu", text));
}

void check_pass(const Grade& result) {
  INFO(result.report);
  CHECK(result.status == 0);
  CHECK(holds(result.report, "... ok"));
}

}  // namespace

TEST_CASE("the contents list every exercise, and each has wrong answers") {
  const std::vector<std::string> ids = lessons();
  const std::set<std::string> listed(ids.begin(), ids.end());
  std::set<std::string> exercises;
  for (const fs::path& file : files_under("examples/lessons/exercises", ".gpu")) {
    exercises.insert(file.stem());
  }
  std::set<std::string> answered;
  for (const WrongAnswer& wrong : wrong_answers()) answered.emplace(wrong.answer.lesson);
  CHECK(!listed.empty());
  CHECK(listed == exercises);
  CHECK(listed == answered);
}

TEST_CASE("each exercise fails as it is given, and its solution passes with no warning") {
  for (const std::string& lesson : lessons()) {
    CAPTURE(lesson);
    const Grade start = grade(lesson_file("exercises", lesson));
    CHECK(start.status == 1);
    // Lesson 4 is about the compiler's error. Every other exercise compiles.
    const bool is_rejected = lesson == "4-early-exit";
    CHECK_MESSAGE(holds(start.report, is_rejected ? "subgroup_op_in_early_exit" : "... FAILED"),
                  start.report);

    const Grade solution = grade(lesson_file("solutions", lesson));
    check_pass(solution);
    CHECK_MESSAGE(!holds(solution.report, "warning"), solution.report);
  }
}

TEST_CASE("wrong and hard-coded answers fail, each for its own reason") {
  for (const WrongAnswer& wrong : wrong_answers()) {
    INFO(wrong.answer.lesson, ": ", wrong.answer.idea);
    const Grade result = grade(wrong.answer);
    INFO(result.report);
    CHECK(result.status == 1);
    CHECK(holds(result.report, wrong.complaint));
  }
}

TEST_CASE("other right answers pass") {
  for (const Answer& answer : other_right_answers()) {
    INFO(answer.lesson, ": ", answer.idea);
    check_pass(grade(answer));
  }
}

TEST_CASE("each page has its exercise and hints, and leads to the next") {
  const std::vector<std::string> ids = lessons();
  for (size_t at = 0; at < ids.size(); ++at) {
    CAPTURE(ids[at]);
    const std::string page = page_text(ids[at]);
    CHECK(lines_that_start(page, "## ").back() == "## Exercise");
    CHECK(holds(page, fmt::format("\ngpuc test examples/lessons/exercises/{}.gpu\n", ids[at])));
    CHECK(holds(page, fmt::format("(../../examples/lessons/solutions/{}.gpu)", ids[at])));
    CHECK(lines_that_start(page, "<summary>Hint").size() >= 2);
    CHECK(page.ends_with(fmt::format("({}.md)\n", at + 1 < ids.size() ? ids[at + 1] : "README")));
  }
}

TEST_CASE("a student's commands need only gpuc, in any shell, and write no file") {
  std::vector<std::string> pages = lessons();
  pages.emplace_back("README");
  for (const std::string& page : pages) {
    for (const std::string& command : lines_that_start(page_text(page), "$ ")) {
      CAPTURE(command);
      CHECK(command.starts_with("$ gpuc "));
      // PowerShell takes a comma for a list.
      CHECK(command.find_first_of("|<>;&$*'\"`\\,", 1) == std::string::npos);
      CHECK((!holds(command, " -o ") || command.ends_with(" -o -")));
      CHECK((!command.starts_with("$ gpuc build ") || holds(command, " --emit spvasm")));
    }
  }
}

}  // namespace gpuc::test
