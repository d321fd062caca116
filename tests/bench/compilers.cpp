// The time and memory that compiling takes.
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <functional>
#include <future>
#include <sstream>
#include <thread>

#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "tests/bench/generic_crates.h"
#include "tests/bench/sections.h"
#include "tests/bench/twins.h"
#include "tests/support/paths.h"

namespace gpuc::bench {
namespace {

constexpr std::array<std::string_view, 8> kStages = {"parse", "check",  "thir", "mir",
                                                     "flow",  "passes", "emit", "validate"};

/// The seconds of a stage in the output of `--timings`, or 0 if it did not run.
double stage_seconds(const Cost& cost, std::string_view stage) {
  const std::string label = fmt::format(" {} ", stage);
  const size_t at = cost.messages.rfind(label);
  return at == std::string::npos ? 0 : std::stod(cost.messages.substr(at + label.size())) / 1000;
}

double seconds_in_stages(const Cost& cost) {
  double sum = 0;
  for (const std::string_view stage : kStages) sum += stage_seconds(cost, stage);
  return sum;
}

/// Throws unless `gpuc compare` finds that the two compute the same.
void check_alike(const Twins& twins) {
  const test::ScratchDir folder;
  measure({test::binary_dir() / "gpuc", "compare", folder.write("a.gpu", twins.gpu),
           folder.write("a.comp", twins.glsl)});
}

Twins small_shader() {
  const auto examples = test::source_dir() / "examples";
  return {read_file(examples / "reduction.gpu"), read_file(examples / "reduction.comp")};
}

std::string cost_text(const Cost& cost) {
  return milliseconds(cost.seconds) + ", " + mebibytes(cost.mebibytes);
}

struct Work {
  std::string name;
  Twins twins;
  bool validate;
  int rounds;
  /// How many times faster than glslang gpuc should be.
  double faster;
  bool on_one_core = false;
};

void print_stages(std::span<const Work> works, std::span<const Cost> costs) {
  std::vector<std::string> head = {"gpuc, in ms"};
  head.insert(head.end(), kStages.begin(), kStages.end());
  head.emplace_back("start, files, exit");
  print_head(head);
  for (size_t i = 0; i < works.size(); ++i) {
    std::vector<std::string> row = {works[i].name};
    const auto add = [&](double seconds) {
      row.push_back(seconds == 0 ? "" : fmt::format("{:.{}f}", 1000 * seconds, i == 0 ? 2 : 1));
    };
    for (const std::string_view stage : kStages) add(stage_seconds(costs[i], stage));
    add(costs[i].seconds - seconds_in_stages(costs[i]));
    print_row(row);
  }
}

/// The seconds that the commands take with one running on each core.
double run_on_all_cores(std::span<const CommandLine> commands) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<double>> cores(std::thread::hardware_concurrency());
  for (std::future<double>& core : cores) {
    core = std::async(std::launch::async, [&] {
      double busy = 0;
      for (size_t i = next++; i < commands.size(); i = next++) busy += measure(commands[i]).seconds;
      return busy;
    });
  }
  double seconds = 0;
  for (std::future<double>& core : cores) seconds = std::max(seconds, core.get());
  return seconds;
}

}  // namespace

void bench_compile() {
  check_alike(many_functions(500));
  check_alike(one_function(500));
  const std::array<Work, 5> works = {{
      {"A small shader, validated", small_shader(), true, 31, 0},
      {"10,000 lines, validated", many_functions(10'000), true, 9, 3},
      {"100,000 lines, many functions, one core", many_functions(100'000), false, 7, 12, true},
      {"The same on all cores", many_functions(100'000), false, 7, 20},
      {"100,000 lines, one function", one_function(100'000), false, 7, 12},
  }};
  const test::ScratchDir folder;
  const std::string output = folder.path() / "out.spv";
  std::vector<Cost> ours;
  const bool has_release = !released_program().empty();
  std::vector<std::string> head = {"Work", "gpuc", "glslang", "Faster", "Less memory"};
  if (has_release) head.emplace_back("The release");
  print_head(head);
  for (const Work& work : works) {
    CommandLine options = {"--timings"};
    if (!work.validate) options.emplace_back("--no-validate");
    if (work.on_one_core) options.emplace_back("-j1");
    std::vector commands = {gpuc_command(folder.write("a.gpu", work.twins.gpu), output, options),
                            glslang_command(folder.write("a.comp", work.twins.glsl), output)};
    if (has_release) commands.push_back(as_released(commands[0]));
    const std::vector<Cost> costs = race(commands, work.rounds);
    std::vector<std::string> row = {work.name, cost_text(costs[0]), cost_text(costs[1]),
                                    at_least(costs[1].seconds / costs[0].seconds, work.faster),
                                    times(costs[1].mebibytes / costs[0].mebibytes)};
    if (has_release) row.push_back(cost_text(costs[2]));
    print_row(row);
    ours.push_back(costs[0]);
  }
  print_stages(works, ours);
}

void bench_floors() {
  const test::ScratchDir folder;
  const Twins twins = small_shader();
  const std::string output = folder.path() / "out.spv";
  const std::filesystem::path programs = test::binary_dir() / "tests";
  const std::vector<Cost> costs =
      race(std::array{gpuc_command(folder.write("a.gpu", twins.gpu), output),
                      CommandLine{programs / "gpuc_bench_validator", output}},
           101);
  const auto precisely = [](double seconds) { return fmt::format("{:.2f} ms", 1000 * seconds); };
  print_head({"A small shader, validated", "gpuc", "Against", "Its time", "Ratio"});
  print_row({"A whole process", precisely(costs[0].seconds), "one that only validates",
             precisely(costs[1].seconds), at_most(costs[0].seconds / costs[1].seconds, 1.3)});
  if (!exists(programs / "gpuc_bench_libraries")) return;
  double ours = 0;
  double theirs = 0;
  std::istringstream(
      measure({programs / "gpuc_bench_libraries", twins.gpu, twins.glsl}).messages) >>
      ours >> theirs;
  print_row({"The C API, warm", precisely(ours), "glslang's library, which does not validate",
             precisely(theirs), at_most(ours / theirs, 1)});
}

void bench_scaling() {
  const test::ScratchDir folder;
  using Writer = std::function<std::string(const test::ScratchDir&, uint32_t)>;
  const auto twin = [](Twins (*generate)(uint32_t), uint32_t checked_size) -> Writer {
    check_alike(generate(checked_size));
    return [generate](const test::ScratchDir& in, uint32_t size) {
      return in.write(fmt::format("{}.gpu", size), generate(size).gpu);
    };
  };
  struct Growth {
    std::string_view what;
    Writer write;
    uint32_t size;
  };
  const std::array<Growth, 8> growths = {{
      {"functions", twin([](uint32_t count) { return many_functions(50 * count); }, 2), 400},
      {"blocks in a function", twin(many_blocks, 100), 20'000},
      {"calls deep", twin(call_chain, 20), 4000},
      {"constants", twin(many_constants, 50), 10'000},
      {"instances", many_instances, 2000},
      {"impls", many_impls, 2000},
      {"closures", many_closures, 1000},
      {"crates", many_crates, 40},
  }};
  const auto command = [&](const std::string& path) {
    return gpuc_command(path, folder.path() / "out.spv", {"--no-validate", "--timings", "-j1"});
  };
  const CommandLine least = command(folder.write("least.gpu", one_function(0).gpu));
  print_head({"Input", "Own stages", "Ten times the input", "Time", "Memory"});
  for (const auto& [what, write, size] : growths) {
    const std::vector<Cost> costs =
        race(std::array{least, command(write(folder, size)), command(write(folder, 10 * size))}, 7);
    const auto seconds = [&](size_t i) { return seconds_in_stages(costs[i]); };
    const auto memory = [&](size_t i) { return costs[i].mebibytes - costs[0].mebibytes; };
    print_row({fmt::format("{} {}", size, what), cost_text({seconds(1), memory(1)}),
               cost_text({seconds(2), memory(2)}), at_most(seconds(2) / seconds(1), 12),
               at_most(memory(2) / memory(1), 12)});
  }
}

void bench_batch() {
  constexpr uint32_t kShaders = 200;
  const test::ScratchDir folder;
  CommandLine inputs;
  std::vector<CommandLine> theirs;
  for (uint32_t i = 0; i < kShaders; ++i) {
    Twins twins = many_functions(1 + 2 * i % 100, i);
    // A warning now and then, so that there are messages whose order could differ.
    if (i % 10 == 0) twins.gpu += "fn idle() -> u32 { return 1; 2 }\n";
    inputs.push_back(folder.write(fmt::format("{}.gpu", i), twins.gpu));
    const std::string glsl = folder.write(fmt::format("{}.comp", i), twins.glsl);
    theirs.push_back(glslang_command(glsl, glsl + ".spv"));
  }
  const CommandLine rest(inputs.begin() + 1, inputs.end());
  CommandLine on_one = gpuc_command(inputs[0], folder.path() / "one", rest);
  on_one.emplace_back("-j1");
  const std::vector<Cost> costs =
      race(std::array{on_one, gpuc_command(inputs[0], folder.path() / "all", rest)}, 9);
  if (costs[0].messages.empty() || costs[0].messages != costs[1].messages) {
    throw Failure("the messages on all cores are not those on one");
  }
  for (uint32_t i = 0; i < kShaders; ++i) {
    const std::string name = fmt::format("{}.spv", i);
    if (read_file(folder.path() / "one" / name) != read_file(folder.path() / "all" / name)) {
      throw Failure(name + " on all cores is not what it is on one");
    }
  }
  const double glslang = run_on_all_cores(theirs);
  print_head({"Work", "gpuc, one core", "gpuc, all cores", "glslang, all cores", "Faster"});
  print_row({"200 shaders, validated", milliseconds(costs[0].seconds),
             milliseconds(costs[1].seconds), milliseconds(glslang),
             at_least(glslang / costs[1].seconds, 50)});
}

}  // namespace gpuc::bench
