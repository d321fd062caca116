// How good the code is that comes out, and how fast the simulator runs it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/bench/sections.h"
#include "tests/support/device/amd.h"
#include "tests/support/device/device.h"
#include "tests/support/paths.h"

namespace gpuc::bench {
namespace {

using run::Words;

std::string example(std::string_view name, std::string_view extension) {
  return test::source_dir() / "examples" / fmt::format("{}.{}", name, extension);
}

/// What a compiler makes of a file, given one of the `..._command` functions.
spirv::Module module_from(auto command, const std::string& input, const auto&... options) {
  const test::ScratchDir folder;
  const std::string output = folder.path() / "out.spv";
  measure(command(input, output, options...));
  return spirv::Module::read(input, spirv::words_from_bytes(input, read_file(output)));
}

/// What AMD's compiler makes of a file's entry point, by `gpuc stats`.
nlohmann::json amd_figures(const std::string& path, std::string_view stage,
                           const CommandLine& flags = {}) {
  CommandLine command = {test::binary_dir() / "gpuc", "stats", path, "--gpu=navi21",
                         "--format=json"};
  command.insert(command.end(), flags.begin(), flags.end());
  const run::ProcessResult result = run::run_process(command);
  if (result.errors.find("` lacks ") != std::string::npos) return {};
  if (result.status != 0) throw Failure(result.errors);
  const nlohmann::json report = nlohmann::json::parse(result.output);
  for (const nlohmann::json& entry : report["files"][0]["entry_points"]) {
    if (entry["stage"].get<std::string>().starts_with(stage)) return entry;
  }
  throw Failure(fmt::format("{} has no {} shader", path, stage));
}

Words random_words(size_t count, uint32_t limit) {
  std::mt19937 random(limit);
  Words words(count);
  for (uint32_t& word : words) word = random() % limit;
  return words;
}

struct Workload {
  std::string_view name;
  run::Job job;
};

/// The compute examples, each with about a million values.
std::vector<Workload> workloads() {
  constexpr uint32_t kCount = 1 << 20;
  constexpr uint32_t kSide = 256;
  const auto job = [](const std::vector<Words>& buffers, run::Extent groups, Words constants = {}) {
    run::Job made = test::compute_job(buffers);
    made.groups = groups;
    made.push_constants = std::move(constants);
    return made;
  };
  const Words values = random_words(kCount, UINT32_MAX);
  Words matrix = random_words(kSide * kSide, 20);
  for (uint32_t& word : matrix) word = test::bits(static_cast<float>(word));
  return {
      {"compaction",
       job({values, Words(kCount), Words(kCount / 512)}, {kCount / 512, 1, 1}, {1U << 31})},
      {"histogram", job({values, Words(128)}, {64, 1, 1})},
      {"matrix_product", job({matrix, matrix, matrix}, {kSide / 8, kSide / 8, 1}, {kSide})},
      {"prefix_sum", job({values, Words(kCount / 128)}, {kCount / 128, 1, 1})},
      {"reduction", job({values, {0, UINT32_MAX, 0}}, {256, 1, 1})},
      {"waterfall", job({random_words(2 * kCount, 16), Words(16)}, {kCount / 64, 1, 1})},
  };
}

/// A shader that takes the job's inputs, and does nothing.
spirv::Module idle_module(const run::Job& job) {
  std::string parameters = "#[spirv(push_constant)] _push: &u32";
  for (const auto& [slot, words] : job.buffers) {
    parameters += fmt::format(
        ", #[spirv(storage_buffer, descriptor_set = 0, binding = {0})] _b{0}: &mut [u32]",
        slot.binding);
  }
  return test::read_module(test::compile_gpu(
      fmt::format("#[spirv(compute(threads(1)))] pub fn main({}) {{}}", parameters)));
}

/// The `gpuc run` of a job, with its files in the folder.
CommandLine run_command(const test::ScratchDir& folder, const spirv::Module& module,
                        const run::Job& job) {
  const auto write = [&](const std::string& name, std::span<const uint32_t> words) {
    return folder.write(name, {reinterpret_cast<const char*>(words.data()), words.size_bytes()});
  };
  CommandLine command = {test::binary_dir() / "gpuc", "run", write("a.spv", module.words()),
                         "--dump", "0:1=" + (folder.path() / "out.bin").string()};
  for (const auto& [slot, words] : job.buffers) {
    const std::string file = write(fmt::format("{}.bin", slot.binding), words);
    command.insert(command.end(), {"--buffer", fmt::format("0:{}=@{}", slot.binding, file)});
  }
  if (!job.push_constants.empty())
    command.insert(command.end(), {"--push", "@" + write("push.bin", job.push_constants)});
  command.insert(command.end(), {"--groups", fmt::format("{},{}", job.groups[0], job.groups[1])});
  return command;
}

/// The tests' device, and the best device there is if that is another. `VK_ICD_FILENAMES` chooses
/// drivers.
std::vector<vulkan::Device*> devices() {
  vulkan::Device* const lavapipe = &test::test_device();
  static auto* const preferred = new vulkan::Device();
  if (preferred->name() == lavapipe->name()) return {lavapipe};
  return {lavapipe, preferred};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The time of a dispatch for each module. Throws unless all give the same buffers.
template <size_t N>
std::array<double, N> race_on(vulkan::Device& device, const Workload& workload,
                              const std::array<spirv::Module, N>& modules) {
  const auto expected = device.run(modules[0], workload.job).buffers;
  for (const spirv::Module& module : std::span(modules).subspan(1)) {
    if (device.run(module, workload.job).buffers != expected) {
      throw Failure(fmt::format("the forms of {} give different results", workload.name));
    }
  }
  // The machine's speed wanders, so a time counts as its share of a short round.
  std::vector<double> rounds;
  std::array<std::vector<double>, N> shares;
  while (rounds.size() < 61) {
    std::array<double, N> seconds;
    for (size_t turn = 0; turn < N; ++turn) {
      const size_t i = (rounds.size() + turn) % N;
      seconds[i] = std::ranges::min(device.time(modules[i], workload.job, 3));
    }
    rounds.push_back(std::reduce(seconds.begin(), seconds.end()));
    for (size_t i = 0; i < N; ++i) shares[i].push_back(seconds[i] / rounds.back());
  }
  std::array<double, N> seconds;
  for (size_t i = 0; i < N; ++i) seconds[i] = median(shares[i]) * median(rounds);
  return seconds;
}

}  // namespace

void bench_amd() {
  if (!test::have_amd_compiler()) return fmt::print("\nMesa's driver for AMD is not installed.\n");
  print_head({"Instructions, registers", "gpuc", "With GLSL's rules", "glslang"});
  for (const std::filesystem::path& gpu : test::files_under("examples", ".gpu")) {
    for (const char* stage : {"comp", "vert", "frag"}) {
      const std::filesystem::path glsl = example(gpu.stem().string(), stage);
      if (!exists(glsl)) continue;
      const nlohmann::json twin = amd_figures(glsl, stage);
      if (twin.is_null()) continue;
      const auto cell = [&](const nlohmann::json& figures, bool has_target) {
        const auto one = [&](const char* key) {
          return marked(figures[key].dump(), !has_target || figures[key] <= twin[key]);
        };
        return one("instructions") + ", " + one("registers");
      };
      print_row({glsl.filename(), cell(amd_figures(gpu, stage), false),
                 cell(amd_figures(gpu, stage, {"--unchecked", "--fast-math"}), true),
                 cell(twin, false)});
    }
  }
}

void bench_run_time() {
  for (vulkan::Device* device : devices()) {
    print_head({device->name(), "gpuc", "glslang", "Ratio", "gpuc -O", "glslc -O", "Ratio"});
    for (const Workload& workload : workloads()) {
      const std::string gpu = example(workload.name, "gpu");
      const std::string glsl = example(workload.name, "comp");
      const auto seconds = race_on(*device, workload,
                                   std::array{module_from(gpuc_command, gpu, CommandLine{}),
                                              module_from(glslang_command, glsl),
                                              module_from(gpuc_command, gpu, CommandLine{"-O"}),
                                              module_from(glslc_command, glsl, CommandLine{"-O"})});
      print_row({std::string(workload.name), milliseconds(seconds[0]), milliseconds(seconds[1]),
                 at_most(seconds[0] / seconds[1], 1.1), milliseconds(seconds[2]),
                 milliseconds(seconds[3]), at_most(seconds[2] / seconds[3], 1.1)});
    }
  }
}

void bench_portable() {
  for (vulkan::Device* device : devices()) {
    print_head({device->name(), "auto", "portable", "Ratio"});
    for (const Workload& workload : workloads()) {
      const auto in_mode = [&](const char* mode) {
        return module_from(gpuc_command, example(workload.name, "gpu"),
                           CommandLine{"--reconvergence", mode});
      };
      const std::array modules = {in_mode("auto"), in_mode("portable")};
      if (std::ranges::equal(modules[0].words(), modules[1].words())) continue;
      const auto seconds = race_on(*device, workload, modules);
      print_row({std::string(workload.name), milliseconds(seconds[0]), milliseconds(seconds[1]),
                 times(seconds[1] / seconds[0])});
    }
  }
}

void bench_simulator() {
  const bool has_release = !released_program().empty();
  std::vector<std::string> head = {"Races checked, 32 lanes", "One core", "All cores",
                                   "Faster on all", "Times the driver's"};
  if (has_release) head.insert(head.end(), {"The release, on one core", "Faster than it"});
  print_head(head);
  for (const Workload& workload : workloads()) {
    const test::ScratchDir folder;
    const spirv::Module module =
        module_from(gpuc_command, example(workload.name, "gpu"), CommandLine{});
    const CommandLine whole = run_command(folder, module, workload.job);
    // An idle run pays for the process and its files, and is taken off.
    const test::ScratchDir idle_folder;
    run::Job idle_job = workload.job;
    idle_job.groups = {1, 1, 1};
    const CommandLine idle = run_command(idle_folder, idle_module(idle_job), idle_job);
    const auto on_one_core = [](CommandLine command) {
      command.insert(command.begin(), {"taskset", "-c", "0"});
      return command;
    };
    std::vector commands = {on_one_core(whole), on_one_core(idle), whole, idle};
    if (has_release) {
      commands.push_back(on_one_core(as_released(whole)));
      commands.push_back(on_one_core(as_released(idle)));
    }
    const std::vector<Cost> costs = race(commands, 7);
    const auto seconds = [&](size_t i) { return costs[2 * i].seconds - costs[2 * i + 1].seconds; };
    const double driver = std::ranges::min(test::test_device().time(module, workload.job, 7));
    std::vector<std::string> row = {
        std::string(workload.name), milliseconds(seconds(0)), milliseconds(seconds(1)),
        at_least(seconds(0) / seconds(1), 1.7),
        marked(times(seconds(1) / driver),
               workload.name != "matrix_product" || seconds(1) <= 5 * driver)};
    if (has_release)
      row.insert(row.end(), {milliseconds(seconds(2)), at_least(seconds(2) / seconds(0), 5)});
    print_row(row);
  }
}

}  // namespace gpuc::bench
