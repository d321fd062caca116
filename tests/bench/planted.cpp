// How far a verdict of `gpuc compare` can be trusted, on any shaders. docs/compare.md has the
// method.
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "driver/compare/code/changes.h"
#include "driver/run/report.h"
#include "driver/run/results.h"
#include "frontend/base/error.h"
#include "frontend/base/process.h"
#include "frontend/base/random.h"
#include "tests/bench/sections.h"
#include "tests/support/paths.h"

namespace gpuc::bench {
namespace {

/// A change that passes gets this many more searches, to learn whether it is a bug at all.
constexpr int kMoreSeeds = 3;

std::vector<std::string> shaders_in(std::vector<std::string> paths) {
  if (paths.empty()) paths = {test::source_dir() / "examples"};
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (!std::filesystem::is_directory(path)) {
      files.push_back(path);
      continue;
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      const std::string extension = entry.path().extension();
      if (extension == ".comp" || extension == ".vert" || extension == ".frag" ||
          extension == ".spv")
        files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

double seconds_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

class Comparer {
 public:
  int status(const std::string& port, const std::string& original, int seed = 1) {
    const double before = seconds_of_children();
    last_ = run::run_process(
        {test::binary_dir() / "gpuc", "compare", port, original, "--seed", std::to_string(seed)});
    if (seed == 1) seconds_.push_back(seconds_of_children() - before);
    return last_.status;
  }

  /// The line of the last report that says most about its verdict.
  std::string reason() const {
    const std::string text = last_.output + last_.errors;
    const size_t begin =
        std::min({text.find("differs: "), text.find("behaviour: "), text.find("error")});
    return begin == std::string::npos ? "" : text.substr(begin, text.find('\n', begin) - begin);
  }

  void print_times() {
    if (seconds_.empty()) return;
    std::ranges::sort(seconds_);
    fmt::print("processor time for a pair: median {:.1f} s, longest {:.1f} s\n",
               seconds_[seconds_.size() / 2], seconds_.back());
  }

 private:
  run::ProcessResult last_;
  std::vector<double> seconds_;
};

class Planter {
 public:
  explicit Planter(size_t changes_each) : changes_each_(changes_each) {}

  void plant_in(const std::string& path) {
    const std::optional<run::Loaded> loaded = run::load_and_report(path, {}, false);
    if (!loaded || loaded->module.entry_points.size() != 1) return;
    const std::string original = folder_.write("original.spv", run::bytes_of(loaded->shader.words));
    // A shader that cannot be judged against itself has no changes that pass.
    if (!try_rewrite(path, original) && comparer_.status(original, original) != 0) {
      ++unjudged_;
      return;
    }
    ++shaders_;
    std::vector<compare::Change> changes = compare::possible_changes(
        compare::Flow(loaded->module, loaded->module.entry_points[0].function));
    Random random(loaded->module.id_bound());
    for (size_t n = 0; n < std::min(changes_each_, changes.size()); ++n) {
      std::swap(changes[n], changes[n + random.below(changes.size() - n)]);
      const run::Place place = run::place_of(*loaded, changes[n].instruction);
      try_change(
          folder_.write("port.spv", run::bytes_of(compare::changed(loaded->module, changes[n]))),
          original,
          fmt::format("{}: {}: {}, in: {}", path, run::name_of(place), changes[n].text,
                      place.text));
    }
  }

  void print_score() {
    print_head({"Shaders", "Not judged", "Changes", "Caught", "Missed", "Never shown to differ",
                "Rewrites", "Called different", "Undecided"});
    print_row({std::to_string(shaders_), std::to_string(unjudged_),
               std::to_string(caught_ + missed_ + silent_), std::to_string(caught_),
               std::to_string(missed_), std::to_string(silent_), std::to_string(rewrites_),
               std::to_string(false_alarms_), std::to_string(undecided_rewrites_)});
    comparer_.print_times();
  }

 private:
  void note(std::string_view what, const std::string& subject) {
    fmt::print("{}: {}\n", what, subject);
    std::fflush(stdout);
  }

  /// Says whether the optimised module passed.
  bool try_rewrite(const std::string& path, const std::string& original) {
    const std::string port = folder_.path() / "optimised.spv";
    if (run::run_process({GPUC_SPIRV_OPT, "-O", "--scalar-block-layout", original, "-o", port})
            .status != 0)
      return false;
    ++rewrites_;
    const int status = comparer_.status(port, original);
    if (status == 0) return true;
    ++(status == 3 ? undecided_rewrites_ : false_alarms_);
    note(status == 3 ? "rewrite undecided" : "rewrite called different",
         path + ": " + comparer_.reason());
    return false;
  }

  void try_change(const std::string& port, const std::string& original,
                  const std::string& subject) {
    const int status = comparer_.status(port, original);
    if (status == 1) {
      ++caught_;
      return;
    }
    // A verdict of "undecided" is no false pass, but it has not caught the bug either.
    bool is_bug = status != 0;
    for (int seed = 2; seed < 2 + kMoreSeeds && !is_bug; ++seed)
      is_bug = comparer_.status(port, original, seed) == 1;
    ++(is_bug ? missed_ : silent_);
    note(status != 0 ? "missed (" + comparer_.reason() + ")"
         : is_bug    ? "missed"
                     : "never shown to differ",
         subject);
  }

  size_t changes_each_;
  test::ScratchDir folder_;
  Comparer comparer_;
  size_t shaders_ = 0;
  size_t unjudged_ = 0;
  size_t caught_ = 0;
  size_t missed_ = 0;
  size_t silent_ = 0;
  size_t rewrites_ = 0;
  size_t false_alarms_ = 0;
  size_t undecided_rewrites_ = 0;
};

}  // namespace

int bench_planted(size_t changes_each, const std::vector<std::string>& paths) {
  Planter planter(changes_each);
  for (const std::string& path : shaders_in(paths)) {
    try {
      planter.plant_in(path);
    } catch (const Failure&) {
      fmt::print("not compiled: {}\n", path);
    }
  }
  planter.print_score();
  return 0;
}

int bench_itself(const std::vector<std::string>& paths) {
  Comparer comparer;
  const std::vector<std::string> files = shaders_in(paths);
  size_t judged = 0;
  for (const std::string& path : files) {
    const int status = comparer.status(path, path);
    if (status == 0) ++judged;
    fmt::print("exit {}: {}: {}\n", status, path, comparer.reason());
    std::fflush(stdout);
  }
  fmt::print("{} of {} shaders pass against themselves\n", judged, files.size());
  comparer.print_times();
  return 0;
}

}  // namespace gpuc::bench
