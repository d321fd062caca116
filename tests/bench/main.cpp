// `./x bench [SECTION...]`: gpuc beside glslang, rustc and its own release. docs/performance.md has
// the method.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <thread>

#include "driver/run/load.h"
#include "frontend/base/process.h"
#include "frontend/base/tools.h"
#include "tests/bench/sections.h"
#include "tests/support/paths.h"

namespace gpuc::bench {
namespace {

struct Section {
  std::string_view name;
  void (*run)();
};
constexpr std::array<Section, 10> kSections = {{
    {"compile", bench_compile},
    {"floors", bench_floors},
    {"crate", bench_crate},
    {"scaling", bench_scaling},
    {"batch", bench_batch},
    {"refusals", bench_refusals},
    {"amd", bench_amd},
    {"run-time", bench_run_time},
    {"portable", bench_portable},
    {"simulator", bench_simulator},
}};

CommandLine joined(CommandLine command, const CommandLine& options) {
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

std::string version_of(const std::string& program) {
  const std::string output = run::run_process({program, "--version"}).output;
  return output.substr(0, output.find('\n'));
}

void describe_machine() {
  std::ifstream processors("/proc/cpuinfo");
  std::string line;
  while (std::getline(processors, line) && !line.starts_with("model name")) {
  }
  fmt::print("{} cores{}; {}; glslc {}. A figure in bold misses its target.\n",
             std::thread::hardware_concurrency(),
             line.substr(std::min(line.find(':'), line.size())),
             version_of(find_tool(Tool::Glslang)), version_of(GPUC_GLSLC));
}

int run_sections(std::vector<std::string_view> names) {
  if (names.size() >= 2 && names[0] == "--released") {
    released_program() = names[1];
    names.erase(names.begin(), names.begin() + 2);
  }
  for (const std::string_view name : names) {
    if (std::ranges::count(kSections, name, &Section::name) != 0) continue;
    fmt::print(stderr,
               "usage: ./x bench [--released PROGRAM] [SECTION...]\n"
               "       ./x bench planted CHANGES [FILE|FOLDER...]\n"
               "       ./x bench itself [FILE|FOLDER...]\nThe sections, all by default:\n");
    for (const Section& section : kSections) fmt::print(stderr, "  {}\n", section.name);
    return 2;
  }
  describe_machine();
  for (const Section& section : kSections) {
    if (!names.empty() && std::ranges::count(names, section.name) == 0) continue;
    fmt::print("\n## {}\n", section.name);
    section.run();
  }
  return 0;
}

}  // namespace

std::string& released_program() {
  static std::string program;
  return program;
}

CommandLine as_released(CommandLine command) {
  command.front() = released_program();
  return command;
}

CommandLine gpuc_command(const std::string& input, const std::string& output,
                         const CommandLine& options) {
  return joined({test::binary_dir() / "gpuc", "build", input, "-o", output}, options);
}

CommandLine glslang_command(const std::string& input, const std::string& output) {
  return {find_tool(Tool::Glslang), "--quiet", "--target-env", "vulkan1.2", input, "-o", output};
}

CommandLine glslc_command(const std::string& input, const std::string& output,
                          const CommandLine& options) {
  return joined({GPUC_GLSLC, "--target-env=vulkan1.2", input, "-o", output}, options);
}

void print_head(const std::vector<std::string>& columns) {
  fmt::print("\n");
  print_row(columns);
  std::string rule = "|---|";
  for (size_t i = 1; i < columns.size(); ++i) rule += "--:|";
  fmt::print("{}\n", rule);
}

void print_row(const std::vector<std::string>& cells) {
  fmt::print("| {} |\n", fmt::join(cells, " | "));
  std::fflush(stdout);
}

std::string milliseconds(double seconds) {
  return fmt::format("{:.{}f} ms", 1000 * seconds, seconds < 0.1 ? 1 : 0);
}

std::string mebibytes(double amount) {
  return fmt::format("{:.{}f} MiB", amount, amount < 100 ? 1 : 0);
}

std::string marked(const std::string& figure, bool is_met) {
  return is_met ? figure : "**" + figure + "**";
}

std::string times(double ratio) { return fmt::format("{:.{}f}×", ratio, ratio < 3 ? 2 : 1); }
std::string at_least(double ratio, double target) { return marked(times(ratio), ratio >= target); }
std::string at_most(double ratio, double target) { return marked(times(ratio), ratio <= target); }

}  // namespace gpuc::bench

int main(int argc, char** argv) {
  using namespace gpuc::bench;
  if (argc > 2 && argv[1] == kMeterArgument) return meter(argv + 2);
  try {
    if (argc > 2 && argv[1] == std::string_view("planted"))
      return bench_planted(std::stoul(argv[2]), {argv + 3, argv + argc});
    if (argc > 1 && argv[1] == std::string_view("itself"))
      return bench_itself({argv + 2, argv + argc});
    return run_sections({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}
