// Checks what the READMEs, the manual and the course claim.
//
// - Each `$ command` of a ```console block runs, and must print what is shown after it: standard
//   output and standard error together, with `...` for what is left out. It must succeed, unless it
//   is shown to print an error or is followed by `$ echo $?`. A page's commands run in order, in a
//   scratch copy of examples/ and docs/. Those of a ```sh block do not run.
// - A block that names a file, as in ```rust a.gpu, must be an excerpt of it. If there is no such
//   file, the block is written to it, for the commands that follow.
// - A picture that a command writes with `-o docs/NAME.svg` must be the one in the repository.
// - Each link leads to a file and a heading.
//
// GPUC_PAGES=TEXT keeps to the pages whose path holds TEXT. GPUC_BLESS=1 writes the pictures and
// the outputs anew; one with `...` only if no more than its numbers have changed.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/docs/markdown.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

namespace fs = std::filesystem;

bool is_blessing() { return std::getenv("GPUC_BLESS") != nullptr; }

std::vector<fs::path> pages() {
  std::vector<fs::path> all = files_under("docs", ".md");
  std::ranges::move(files_under("examples", ".md"), std::back_inserter(all));
  all.insert(all.end(), {source_dir() / "README.md", source_dir() / "CHANGELOG.md"});
  if (const char* filter = std::getenv("GPUC_PAGES")) {
    std::erase_if(all, [&](const fs::path& path) {
      return fs::relative(path, source_dir()).string().find(filter) == std::string::npos;
    });
  }
  return all;
}

std::string joined(std::span<const std::string> lines) {
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

/// Each release of Graphviz places things a little differently.
std::string without_coordinates(std::string_view svg) {
  std::string out;
  for (size_t at = 0; at < svg.size(); ++at) {
    out += svg[at];
    if (svg.substr(at, 2) != "=\"") continue;
    const size_t end = svg.find('"', at + 2);
    const bool is_kept =
        out.ends_with("class=") || out.find("data-", out.rfind(' ')) != std::string::npos;
    if (is_kept) out += svg.substr(at + 1, end - at);
    at = end;
  }
  return out;
}

class PageChecker {
 public:
  explicit PageChecker(fs::path path)
      : path_(std::move(path)), page_(split_lines(read_file(path_))) {}

  /// Returns how many commands it ran.
  size_t check() {
    const std::vector<Example> examples = examples_in(page_);
    if (examples.empty()) return 0;
    for (const char* folder : {"examples", "docs"}) {
      fs::copy(source_dir() / folder, scratch_.path() / folder, fs::copy_options::recursive);
    }
    fs::create_directory_symlink(binary_dir(), scratch_.path() / "build");
    size_t ran = 0;
    for (size_t at = 0; at < examples.size(); ++at) {
      INFO(path_.string(), ":", examples[at].shown.first, ": ", examples[at].command,
           examples[at].file);
      if (examples[at].command.empty()) {
        check_file(examples[at]);
        continue;
      }
      check_command(examples[at],
                    at + 1 < examples.size() && examples[at + 1].command == "echo $?");
      ++ran;
    }
    write_mended_page();
    return ran;
  }

 private:
  void check_file(const Example& example) const {
    Lines shown(example.shown.of(page_).begin(), example.shown.of(page_).end());
    if (!fs::exists(source_dir() / example.file)) {
      scratch_.write(example.file, joined(shown));
      return;
    }
    Lines file = split_lines(read_file(source_dir() / example.file));
    for (Lines* lines : {&shown, &file}) {
      for (std::string& line : *lines) line.erase(0, line.find_first_not_of(' '));
    }
    shown.insert(shown.begin(), "...");
    shown.emplace_back("...");
    CHECK_MESSAGE(match_output(shown, file).has_value(), "the block is no excerpt of the file");
  }

  void check_command(const Example& example, bool is_status_shown) {
    // `./x gpuc` would build the program first.
    const std::string& command = example.command;
    const std::string script =
        fmt::format(R"(cd "$1"; PATH="$2:$PATH"; exec 2>&1; (exit {}); {})", status_,
                    command.starts_with("./x gpuc ") ? command.substr(4) : command);
    const run::ProcessResult result =
        run::run_process({"sh", "-c", script, "sh", scratch_.path(), binary_dir()});
    status_ = result.status;
    INFO("it printed\n", result.output);
    Lines printed = split_lines(result.output);
    while (!printed.empty() && printed.back().empty()) printed.pop_back();
    const std::span<const std::string> shown = example.shown.of(page_);
    if (!match_output(shown, printed) && !mend(example.shown, printed))
      FAIL_CHECK("that is not what is shown");

    const bool shows_error = std::ranges::any_of(
        printed, [](const std::string& line) { return line.find("error") != std::string::npos; });
    if (!is_status_shown && !shows_error) CHECK(status_ == 0);
    if (const size_t option = command.rfind("-o docs/");
        option != std::string::npos && command.ends_with(".svg")) {
      check_picture(command.substr(option + 3));
    }
  }

  void check_picture(const std::string& path) const {
    const std::string drawn = read_file(scratch_.path() / path);
    if (is_blessing()) write_file(source_dir() / path, drawn);
    const bool is_same =
        without_coordinates(drawn) == without_coordinates(read_file(source_dir() / path));
    CHECK_MESSAGE(is_same, "the picture is out of date: run again with GPUC_BLESS=1");
  }

  bool mend(LineRange range, const Lines& printed) {
    if (!is_blessing()) return false;
    const auto has_dots = [](const std::string& line) { return line.ends_with("..."); };
    std::optional<Lines> lines = printed;
    if (std::ranges::any_of(range.of(page_), has_dots))
      lines = match_output(range.of(page_), printed, Digits::AreIgnored);
    if (lines) mended_.emplace_back(range, *lines);
    return lines.has_value();
  }

  void write_mended_page() {
    if (mended_.empty()) return;
    std::ranges::reverse(mended_);
    for (const auto& [range, lines] : mended_) {
      const auto first = page_.begin() + static_cast<ptrdiff_t>(range.first);
      const auto place = page_.erase(first, first + std::ssize(range.of(page_)));
      page_.insert(place, lines.begin(), lines.end());
    }
    write_file(path_, joined(page_));
  }

  fs::path path_;
  Lines page_;
  ScratchDir scratch_;
  /// Of the last command.
  int status_ = 0;
  std::vector<std::pair<LineRange, Lines>> mended_;
};

}  // namespace

TEST_CASE("what a page shows must be all that is printed, but for its dots") {
  const Lines printed = {"one", "two 2", "three"};
  CHECK(match_output(printed, printed) == printed);
  CHECK(match_output(Lines{"...", "two 2", "..."}, printed));
  CHECK(match_output(Lines{"o...", "...", "three"}, printed));
  CHECK(!match_output(Lines{"one", "two 2"}, printed));
  CHECK(!match_output(Lines{"...", "three", "two 2", "..."}, printed));
  CHECK(!match_output(Lines{}, printed));
  CHECK(!match_output(Lines{"...", "two 1", "..."}, printed));
  CHECK(match_output(Lines{"...", "two 1", "..."}, printed, Digits::AreIgnored) ==
        Lines{"...", "two 2", "..."});
}

TEST_CASE("a picture may differ only in its coordinates") {
  const std::string picture = without_coordinates(R"(<g class="a" data-to="1" x="2">3</g>)");
  CHECK(picture == without_coordinates(R"(<g class="a" data-to="1" x="9">3</g>)"));
  CHECK(picture != without_coordinates(R"(<g class="b" data-to="1" x="2">3</g>)"));
  CHECK(picture != without_coordinates(R"(<g class="a" data-to="9" x="2">3</g>)"));
  CHECK(picture != without_coordinates(R"(<g class="a" data-to="1" x="2">9</g>)"));
}

// The pages show what the reference tools give.
TEST_CASE("each command prints what its page shows" *
          doctest::skip(!spirv::tools_know_maximal_reconvergence())) {
  size_t ran = 0;
  for (const fs::path& page : pages()) ran += PageChecker(page).check();
  CHECK(ran > 0);
}

TEST_CASE("each link leads somewhere") {
  for (const fs::path& page : pages()) {
    for (const std::string& link : links_in(split_lines(read_file(page)))) {
      INFO(page.string(), ": ", link);
      const size_t hash = std::min(link.find('#'), link.size());
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      CHECK(fs::exists(target));
      if (hash == link.size() || !fs::exists(target)) continue;
      CHECK(std::ranges::count(anchors_in(split_lines(read_file(target))), link.substr(hash + 1)) !=
            0);
    }
  }
}

}  // namespace gpuc::test
