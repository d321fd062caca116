// How good the code is that comes out, and how fast the simulator runs it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>
#include <random>

#include "frontend/base/files.h"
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

/// A GLSL file without its request for maximal reconvergence, which AMD's compiler here lacks.
spirv::Module portable_twin(const std::filesystem::path& path) {
  constexpr std::string_view kRequest = "[[maximally_reconverges]]";
  std::string text = read_file(path);
  if (const size_t at = text.find(kRequest); at != std::string::npos)
    text.erase(at, kRequest.size());
  const test::ScratchDir folder;
  return module_from(glslang_command, folder.write(path.filename().string(), text));
}

/// Names do not count: glslang always emits them, and gpuc only with `-g`.
size_t count_instructions(const spirv::Module& module) {
  return std::ranges::count_if(module.instructions, [&](const spirv::Instruction& instruction) {
    constexpr std::array kOnlyForPeople = {spv::OpName,   spv::OpMemberName,
                                           spv::OpSource, spv::OpSourceExtension,
                                           spv::OpString, spv::OpModuleProcessed};
    return std::ranges::count(kOnlyForPeople, instruction.opcode) == 0 &&
           !module.is_debug_info(instruction);
  });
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

void bench_instructions() {
  using Counts = std::array<size_t, 4>;
  const auto print = [](const std::string& name, const Counts& counts) {
    const auto ratio = [&](size_t i) { return static_cast<double>(counts[i]) / counts[i + 1]; };
    print_row({name, fmt::to_string(counts[0]), fmt::to_string(counts[1]), at_most(ratio(0), 1),
               fmt::to_string(counts[2]), fmt::to_string(counts[3]), at_most(ratio(2), 1.05)});
  };
  constexpr std::array<std::array<const char*, 2>, 3> kEntries = {
      {{"comp", "main"}, {"vert", "main_vs"}, {"frag", "main_fs"}}};
  print_head({"Example", "gpuc", "glslang", "Ratio", "gpuc -O", "glslc -O", "Ratio"});
  Counts total = {};
  for (const std::filesystem::path& gpu : test::files_under("examples", ".gpu")) {
    for (const auto& [extension, entry] : kEntries) {
      const std::filesystem::path glsl = example(gpu.stem().string(), extension);
      if (!exists(glsl)) continue;
      const Counts counts = {
          count_instructions(module_from(
              gpuc_command, gpu, CommandLine{"--entry", entry, "--unchecked", "--fast-math"})),
          count_instructions(module_from(glslang_command, glsl)),
          count_instructions(
              module_from(gpuc_command, gpu,
                          CommandLine{"--entry", entry, "--unchecked", "--fast-math", "-O"})),
          count_instructions(module_from(glslc_command, glsl, CommandLine{"-O"}))};
      print(glsl.filename(), counts);
      for (size_t i = 0; i < total.size(); ++i) total[i] += counts[i];
    }
  }
  print("All", total);
}

void bench_amd() {
  if (!test::have_amd_compiler()) return fmt::print("\nMesa's driver for AMD is not installed.\n");
  const std::array<CommandLine, 4> options = {
      {{}, {"--unchecked"}, {"--fast-math"}, {"--unchecked", "--fast-math"}}};
  print_head({"AMD's instructions", "gpuc", "`--unchecked`", "`--fast-math`", "Both", "glslang"});
  for (const std::filesystem::path& gpu : test::files_under("examples", ".gpu")) {
    const std::string name = gpu.stem();
    const bool draws = std::filesystem::exists(example(name, "frag"));
    if (!draws && !std::filesystem::exists(example(name, "comp"))) continue;
    vulkan::Device& amd = test::amd_compiler();
    std::vector<vulkan::Statistics> columns;
    for (CommandLine flags : options) {
      flags.insert(flags.end(), {"--reconvergence", "portable"});
      const spirv::Module module = module_from(gpuc_command, gpu, flags);
      columns.push_back(draws ? amd.compile(vulkan::Draw{module, module}) : amd.compile(module));
    }
    const auto twin = [&](const char* stage) { return portable_twin(example(name, stage)); };
    columns.push_back(draws ? amd.compile(vulkan::Draw{twin("vert"), twin("frag")})
                            : amd.compile(twin("comp")));
    for (const auto& [stage, first] : columns[0]) {
      std::vector row = {fmt::format("{}.{}", name, run::name_of(stage).substr(0, 4))};
      for (const vulkan::Statistics& column : columns) {
        row.push_back(fmt::to_string(column.at(stage).at("Instructions")));
      }
      print_row(row);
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
                 at_most(seconds[0] / seconds[1], 1.05), milliseconds(seconds[2]),
                 milliseconds(seconds[3]), at_most(seconds[2] / seconds[3], 1.05)});
    }
  }
}

void bench_portable() {
  for (vulkan::Device* device : devices()) {
    print_head({device->name(), "auto", "portable", "Ratio", "More instructions"});
    for (const Workload& workload : workloads()) {
      const auto in_mode = [&](const char* mode) {
        return module_from(gpuc_command, example(workload.name, "gpu"),
                           CommandLine{"--reconvergence", mode});
      };
      const std::array modules = {in_mode("auto"), in_mode("portable")};
      if (std::ranges::equal(modules[0].words(), modules[1].words())) continue;
      const auto seconds = race_on(*device, workload, modules);
      const auto size = [&](size_t i) { return static_cast<int>(count_instructions(modules[i])); };
      print_row({std::string(workload.name), milliseconds(seconds[0]), milliseconds(seconds[1]),
                 times(seconds[1] / seconds[0]), fmt::to_string(size(1) - size(0))});
    }
  }
}

void bench_simulator() {
  constexpr double kTarget = 200;
  print_head({"Million lane-instructions a second, at 32 lanes", "One core", "All cores"});
  for (Workload& workload : workloads()) {
    workload.job.subgroup_size = 32;
    const spirv::Module module =
        module_from(gpuc_command, example(workload.name, "gpu"), CommandLine{});
    const sim::Program program(module, "");
    std::vector<std::string> row = {std::string(workload.name)};
    for (const uint32_t threads : {1, 0}) {
      double best = 0;
      for (int round = 0; round < 3; ++round) {
        const double start = seconds_now();
        const sim::Outcome outcome = program.run(workload.job, {.threads = threads});
        if (outcome.fault) throw Failure(sim::describe(module, *outcome.fault));
        best = std::max(best, outcome.lane_instructions / (seconds_now() - start) / 1e6);
      }
      row.push_back(marked(fmt::format("{:.0f}", best), best >= kTarget));
    }
    print_row(row);
  }
}

}  // namespace gpuc::bench
