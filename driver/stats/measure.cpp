#include "driver/stats/measure.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/run/second_source.h"
#include "frontend/base/error.h"

namespace gpuc::stats {
namespace {

constexpr std::string_view kReconvergence = "SPV_KHR_maximal_reconvergence";

/// Takes the request for maximal reconvergence out of the module, and says whether it had one.
bool drop_maximal_reconvergence(run::Loaded& loaded) {
  constexpr uint32_t kMaximallyReconverges = 6023;
  const spirv::Module& module = loaded.module;
  constexpr size_t kHeaderWords = 5;
  run::Words words(module.words().begin(), module.words().begin() + kHeaderWords);
  for (const spirv::Instruction& in : module.instructions) {
    const bool asks =
        (in.opcode == spv::OpExecutionMode && in.operand(1) == kMaximallyReconverges) ||
        (in.opcode == spv::OpExtension && in.string(0) == kReconvergence);
    if (!asks) std::ranges::copy(module.words_of(in), std::back_inserter(words));
  }
  if (words.size() == module.words().size()) return false;
  loaded.shader.words = words;
  loaded.module = spirv::Module::read(loaded.shader.path, std::move(words));
  return true;
}

/// The module is as `gpuc build` writes it, but for what the driver cannot take.
std::optional<run::Loaded> load_for(const vulkan::DriverCompiler& compiler,
                                    const MeasureOptions& options, MeasuredFile& file) {
  run::LoadOptions load = options.load;
  load.debug_info = load.reports_panics = false;
  std::optional<run::Loaded> loaded = run::load_and_report(file.path, load, options.is_json);
  if (!loaded) return std::nullopt;
  if (!compiler.has_maximal_reconvergence && drop_maximal_reconvergence(*loaded)) {
    const bool is_ours = loaded->shader.language == run::Language::Gpu;
    file.notes.push_back(fmt::format(
        "the driver lacks maximal reconvergence, so {} is measured {}", file.path,
        is_ours ? "with `--reconvergence portable`" : "without it, and may then be wrong"));
    if (is_ours) {
      load.source.reconvergence = "portable";
      loaded->shader = run::load_shader(file.path, load);
      loaded->module = spirv::Module::read(file.path, loaded->shader.words);
    }
  }
  run::move_second_source(*loaded);
  return loaded;
}

/// The name that `--entry` gives need not be that of a file's only entry point: GLSL's is `main`.
std::vector<run::Interface> chosen_entries(const run::Loaded& loaded, std::string_view name,
                                           bool has_partner) {
  std::vector<run::Interface> entries = run::read_interfaces(loaded.module);
  if (name.empty() || (has_partner && entries.size() == 1)) return entries;
  return {run::choose_entry(entries, name)};
}

bool can_measure(run::Stage stage) {
  return stage == run::Stage::Compute || stage == run::Stage::Vertex ||
         stage == run::Stage::Fragment;
}

}  // namespace

std::optional<std::vector<MeasuredFile>> measure_files(const std::vector<std::string>& paths,
                                                       const vulkan::DriverCompiler& compiler,
                                                       const MeasureOptions& options) {
  std::vector<MeasuredFile> files;
  std::vector<run::Loaded> modules;
  std::vector<run::Interface> entries;
  /// For each of the entries, the number of its file.
  std::vector<size_t> owners;
  for (const std::string& path : paths) {
    std::optional<run::Loaded> loaded =
        load_for(compiler, options, files.emplace_back(MeasuredFile{path}));
    if (!loaded) return std::nullopt;
    std::ranges::move(chosen_entries(*loaded, options.entry, paths.size() > 1),
                      std::back_inserter(entries));
    owners.resize(entries.size(), modules.size());
    modules.push_back(*std::move(loaded));
  }
  const run::GivenInputs given(options.inputs, entries);
  given.check(entries);
  for (size_t i = 0; i < entries.size(); ++i) {
    const run::Interface& entry = entries[i];
    MeasuredFile& file = files[owners[i]];
    if (!can_measure(entry.stage)) {
      file.notes.push_back(fmt::format(
          "`{}` is left out, as it is no compute, vertex or fragment shader", entry.name));
      continue;
    }
    run::Job job{.entry = entry.name};
    job.spec_constants = given.specialization(entry);
    given.set_shape(entry, job);
    try {
      file.entries.push_back(
          {entry.name, entry.stage,
           vulkan::compile_isolated(compiler, modules[owners[i]].module, job, options.timeout)});
    } catch (const Failure& failure) {
      throw Failure(fmt::format("{}: `{}`: {}", file.path, entry.name, failure.what()));
    }
  }
  for (const MeasuredFile& file : files) {
    if (file.entries.empty())
      throw Failure(fmt::format("{}: there is no compute, vertex or fragment shader", file.path));
  }
  return files;
}

std::optional<uint64_t> Figure::in(const vulkan::Statistics& statistics) const {
  std::optional<uint64_t> sum;
  for (const auto& [name, value] : statistics) {
    if (std::ranges::count(drivers_names, name) != 0) sum = sum.value_or(0) + value;
  }
  return sum;
}

const std::vector<Figure>& common_figures() {
  static const std::vector<Figure> figures = {
      {"registers", "registers", {"VGPRs", "Register Count"}},
      {"scalar_registers", "scalar registers", {"SGPRs"}},
      {"spills", "spills", {"Spilled VGPRs", "Spilled SGPRs", "Spill Count"}},
      {"scratch_bytes", "scratch memory (bytes)", {"Scratch size", "Scratch Memory Size"}},
      {"workgroup_bytes", "workgroup memory (bytes)", {"LDS size", "Shared Memory Size"}},
      {"occupancy", "occupancy (subgroups a SIMD)", {"Subgroups per SIMD"}},
      {"subgroup_size", "subgroup size", {"Subgroup size"}},
      {"code_bytes", "code size (bytes)", {"Code size", "Binary Size"}},
      {"instructions", "instructions", {"Instructions", "Instruction Count"}},
  };
  return figures;
}

}  // namespace gpuc::stats
