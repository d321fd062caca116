// `gpuc run`: one shader, the inputs that the user gave, and plain stand-ins for the rest.
#include "driver/run/command.h"

#include <fmt/format.h>

#include <bit>
#include <deque>
#include <memory>

#include "backend/device/job/printing.h"
#include "backend/device/vulkan/isolated.h"
#include "backend/spirv/interface/data.h"
#include "driver/command/output_files.h"
#include "driver/render/terminal.h"
#include "driver/run/inputs.h"
#include "driver/run/progress.h"
#include "driver/run/report.h"
#include "driver/run/results.h"
#include "driver/run/saving.h"
#include "driver/run/second_source.h"
#include "driver/run/subgroup_sizes.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

constexpr uint32_t kImageSize = 256;
constexpr uint32_t kPrintedSize = 4;
/// A loop that nears its end may take this many steps. A counter that has to wrap takes more.
constexpr uint64_t kStepsOfLongLoop = 2'000'000'000;

struct RunOptions {
  std::string file;
  std::string entry;
  std::string device;
  std::string gpu;
  double timeout = 60;
  bool time = false;
  bool keep_going = false;
  bool all_sizes = false;
  std::string format;
  std::string image;
  std::vector<std::string> dumps;
  LoadOptions load;
  InputOptions inputs;

  bool is_on_driver() const { return device == "vulkan" || !gpu.empty() || time; }
};

Texel floats(float x, float y, float z, float w) {
  return std::bit_cast<Texel>(std::array{x, y, z, w});
}

class Run {
 public:
  Run(const RunOptions& options, const Loaded& loaded) : options_(options), loaded_(loaded) {
    const auto entry_with = [&](const Specialization& values) {
      return choose_entry(read_interfaces(loaded.module, values), options.entry);
    };
    entry_ = entry_with({});
    given_ = GivenInputs(options.inputs, {&entry_, 1});
    job_.spec_constants = given_.specialization(entry_);
    entry_ = entry_with(job_.spec_constants);
    if (const std::string why = why_not_runnable(entry_); !why.empty()) {
      throw Failure(fmt::format("{}: {}", options.file, why));
    }
    if (options.time && entry_.stage != Stage::Compute)
      throw UsageError(fmt::format("--time: `{}` is not of the compute stage", entry_.name));
    job_.entry = entry_.name;
    job_.width = job_.height = options.image.empty() ? kPrintedSize : kImageSize;
    job_.max_steps = kStepsOfLongLoop;
    const std::vector<std::string> notes = given_.check({&entry_, 1});
    given_.set_shape(entry_, job_);
    given_.set_data(entry_, job_);
    for (const std::string& text : notes) note_on_inputs(text);
    check_buffer_sizes();
    remarks_.made_up = given_.missing(entry_);
    for (const MadeUp& input : remarks_.made_up) make_up(input);
    for (const std::string& file : loaded.shader.files()) files_.add_input(file);
    for (const std::string& file : given_.files()) files_.add_input(file);
    name_destinations();
  }

  int execute() {
    if (options_.is_on_driver()) {
      auto [device, outputs, seconds] =
          vulkan::run_isolated(options_.gpu, loaded_.module, job_, options_.timeout, options_.time);
      print_messages(outputs);
      if (options_.time) report_time(device, seconds);
      deliver(with_unwritten_marked(std::move(outputs)), device);
      return cli::kExitDone;
    }
    const auto [outcome, others, notes] = simulate();
    for (const std::string& text : notes) note_on_inputs(text);
    std::vector<sim::Fault> faults = faults_of(outcome);
    faults.insert(faults.end(), others.begin(), others.end());
    print_messages(outcome.outputs);
    for (const sim::Fault& fault : faults) {
      print_error(options_.format == "json" ? fault_json(loaded_, fault)
                                            : render_fault(loaded_, fault));
    }
    if (faults.empty()) {
      deliver(outcome.outputs, "sim");
      return cli::kExitDone;
    }
    if (!outcome.fault) print(outcome.outputs, "sim");
    return cli::kExitFailed;
  }

 private:
  SizedRuns simulate() const {
    Progress progress(entry_.stage == Stage::Compute ? "workgroups" : "subgroups");
    const sim::Options options{.stop_at_panic = false,
                               .allowed = options_.load.source.compile_options().allowed,
                               .keeps_going = options_.keep_going,
                               .progress = std::ref(progress)};
    if (options_.all_sizes) return run_at_all_sizes(loaded_.module, entry_, job_, options);
    return {sim::simulate(loaded_.module, job_, options)};
  }

  /// Standard error holds only diagnostics when a program reads it.
  void note(const std::string& text) const {
    if (options_.format != "json") fmt::print(stderr, "note: {}\n", printable(text));
  }

  /// They go with the text of the results, and keep out of anything else on standard output.
  void print_messages(const Outputs& outputs) {
    if (outputs.messages.size() == kMaxMessages)
      note_on_inputs(fmt::format("only the first {} printed messages are kept", kMaxMessages));
    if (options_.format == "json") return;
    const bool is_taken = options_.format == "raw" || options_.image == "-" ||
                          std::ranges::any_of(options_.dumps, [](const std::string& dump) {
                            return dump.ends_with("=-");
                          });
    std::string text;
    for (const std::string& message : outputs.messages) {
      for (const std::string_view line : split(message, '\n')) text += printable(line) + "\n";
    }
    if (is_taken) return fmt::print(stderr, "{}", text);
    if (!text.empty()) write_file("-", text);
  }

  void report_time(std::string_view device, std::vector<double> seconds) {
    std::ranges::sort(seconds);
    remarks_.seconds = seconds[seconds.size() / 2];
    if (options_.format == "json") return;
    fmt::print(stderr,
               "time: {:.3f} ms a dispatch on {} (the median of {}, from {:.3f} to {:.3f})\n",
               *remarks_.seconds * 1e3, device, seconds.size(), seconds.front() * 1e3,
               seconds.back() * 1e3);
  }

  void note_on_inputs(const std::string& text) {
    note(text);
    remarks_.notes.push_back(text);
  }

  /// The simulator stops at a word that a buffer lacks, but a driver would read anything there.
  void check_buffer_sizes() {
    for (const auto& [slot, words] : job_.buffers) {
      const Resource& resource = *entry_.resource(slot.set, slot.binding);
      if (4 * words.size() >= fixed_size(resource.block)) continue;
      const std::string text =
          fmt::format("`{}` at {} takes {} bytes, and is given {}", resource.name, name_of(slot),
                      fixed_size(resource.block), 4 * words.size());
      if (options_.is_on_driver()) throw UsageError("--buffer: " + text);
      note_on_inputs(text);
    }
  }

  void make_up_descriptor(Slot slot) {
    const Resource& resource = *entry_.resource(slot.set, slot.binding);
    const std::string what = fmt::format("`{}` at {}", resource.name, name_of(slot));
    if (resource.has_image()) {
      job_.images[slot] = stand_in_image(resource.image, entry_, job_);
      if (!resource.image.storage) note(fmt::format("no --texture gives {}, so it is white", what));
      return;
    }
    if (has_runtime_array(resource.block)) {
      throw Failure(fmt::format(
          "{}: the buffer {} has no fixed size, so it must be given: --buffer {}=zeros:WORDS",
          options_.file, what, name_of(slot)));
    }
    job_.buffers[slot] = zeroed_buffer(resource, fixed_size(resource.block));
    if (!resource.writable) note(fmt::format("no --buffer gives {}, so it holds zeros", what));
  }

  void make_up_stage_input(const MadeUp& input) {
    // Texture coordinates are what a lone fragment shader most often wants.
    const bool slopes = entry_.stage == Stage::Fragment &&
                        !std::ranges::find(entry_.inputs, input.location, &Varying::location)->flat;
    if (slopes) {
      job_.fragment_inputs[input.location] = {
          floats(0, 0, 1, 1), {1.0F / job_.width}, {0, 1.0F / job_.height}};
    }
    note(fmt::format("no --input gives `{}` at location {}, so it is {}", input.name,
                     input.location, slopes ? "(u, v, 1, 1)" : "zero"));
  }

  void make_up(const MadeUp& input) {
    switch (input.kind) {
      case MadeUp::Kind::Buffer:
      case MadeUp::Kind::Image: return make_up_descriptor(input.slot);
      case MadeUp::Kind::Input: return make_up_stage_input(input);
      case MadeUp::Kind::PushConstants:
        return note("no --push gives the push constants, so they are zeros");
    }
  }

  /// A driver gives some value for an output that was never written, so the simulator is asked
  /// which those are. The outputs of a `.gpu` shader always have a value.
  Outputs with_unwritten_marked(Outputs outputs) const {
    if (entry_.stage == Stage::Compute || loaded_.shader.language == Language::Gpu) return outputs;
    std::string obstacle;
    try {
      sim::Outcome outcome = sim::simulate(
          loaded_.module, job_, {.stop_at_undefined = false, .allowed = {Code::data_race}});
      if (!outcome.fault) {
        outputs.unwritten_locations = std::move(outcome.outputs.unwritten_locations);
        outputs.unwritten_built_ins = std::move(outcome.outputs.unwritten_built_ins);
        outputs.locations.merge(outcome.outputs.locations);
        outputs.built_ins.merge(outcome.outputs.built_ins);
        return outputs;
      }
      obstacle = outcome.fault->message;
    } catch (const Failure& failure) {
      obstacle = failure.what();
    }
    note("outputs that were never written are not marked, as the simulator stopped: " + obstacle);
    return outputs;
  }

  /// This comes before the run, which may be long.
  void name_destinations() {
    for (const std::string& dump : options_.dumps) {
      const auto [slot, path] = parse_assignment(dump, {&entry_, 1});
      if (path.empty()) throw UsageError("--dump needs a file after the `=`");
      files_.add_output(std::string(path));
      const Resource* resource = entry_.resource(slot.set, slot.binding);
      const bool image =
          resource && resource->used && resource->image.storage && job_.images.contains(slot);
      if (!image && !job_.buffers.contains(slot)) {
        throw UsageError(
            fmt::format("--dump: there is no buffer or storage image at {}", name_of(slot)));
      }
    }
    if (options_.image.empty()) return;
    files_.add_output(options_.image);
    if (entry_.stage != Stage::Fragment || entry_.outputs.empty()) {
      throw UsageError(
          fmt::format("--image needs a fragment shader with an output, and `{}` is not one; --dump "
                      "saves a storage image",
                      entry_.name));
    }
  }

  std::string dump(const Outputs& outputs, Slot slot, std::string_view path) const {
    const Resource& resource = *entry_.resource(slot.set, slot.binding);
    if (!outputs.buffers.contains(slot))
      return image_file(path, resource.image, outputs.images.at(slot));
    return buffer_file(path, resource, outputs.buffers.at(slot), given_.buffer(slot));
  }

  void save(const Outputs& outputs) const {
    std::deque<std::string> contents;
    std::vector<FileContents> files;
    if (!options_.image.empty())
      files.push_back({options_.image,
                       contents.emplace_back(picture_file(options_.image, entry_, job_, outputs))});
    for (const std::string& text : options_.dumps) {
      const auto [slot, path] = parse_assignment(text, {&entry_, 1});
      files.push_back({std::string(path), contents.emplace_back(dump(outputs, slot, path))});
    }
    files_.write(files);
  }

  void deliver(const Outputs& outputs, std::string_view device) const {
    save(outputs);
    if (options_.format == "raw" || !options_.image.empty()) {
      for (const std::string& name : undefined_outputs(entry_, outputs))
        note(fmt::format("`{}` is undefined where it was never written; text and JSON show where",
                         name));
    }
    const bool saved = !options_.image.empty() || !options_.dumps.empty();
    if (!options_.format.empty() || !saved) print(outputs, device);
  }

  void print(const Outputs& outputs, std::string_view device) const {
    if (options_.format == "json")
      return write_file("-", results_json(entry_, job_, outputs, device, remarks_));
    if (options_.format == "raw") return write_file("-", results_raw(entry_, job_, outputs));
    const std::string heading = device == "sim" ? "" : fmt::format("device {}\n", device);
    const bool abridges = options_.format.empty() && stdout_is_terminal();
    write_file("-", heading + results_text(entry_, job_, outputs, abridges));
  }

  const RunOptions& options_;
  const Loaded& loaded_;
  Interface entry_;
  GivenInputs given_;
  Job job_;
  Remarks remarks_;
  OutputFiles files_;
};

int run_shader(RunOptions options) {
  options.all_sizes = options.inputs.subgroup_size == "all";
  if (options.all_sizes) options.inputs.subgroup_size.clear();
  if (options.is_on_driver() && (options.all_sizes || options.keep_going)) {
    throw UsageError(fmt::format("{} is for the simulator",
                                 options.all_sizes ? "--subgroup-size all" : "--keep-going"));
  }
  if (options.device == "sim" && !options.gpu.empty())
    throw UsageError("--gpu is for --device vulkan");
  if (options.device == "sim" && options.time) throw UsageError("--time is for --device vulkan");
  if (!(options.timeout >= 0)) throw UsageError("--timeout takes seconds, or 0 for no limit");
  LoadOptions load = options.load;
  load.reports_panics = !options.is_on_driver();
  auto loaded = load_and_report(options.file, load, options.format == "json");
  if (!loaded) return cli::kExitFailed;
  move_second_source(*loaded);
  return Run(options, *loaded).execute();
}

}  // namespace

cli::Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  std::vector<cli::Option> list = {
      {"file",
       "FILE",
       "A .gpu, .rs, GLSL, .spv or .spvasm file, or a crate",
       &options->file,
       {},
       true},
      {"--entry", "NAME", "The entry point, if there are several", &options->entry},
      {"--device",
       "DEVICE",
       "The simulator (the default) or a Vulkan driver",
       &options->device,
       {"sim", "vulkan"}},
      {"--gpu", "NAME|INDEX", "Which Vulkan device; implies --device vulkan", &options->gpu},
      {"--timeout", "SECONDS", "How long a Vulkan driver may take (default 60; 0 for no limit)",
       &options->timeout},
      {"--time", "", "Time a dispatch by the device's clock; implies --device vulkan",
       &options->time},
      {"--keep-going", "", "Go on from a fault, and report each place once", &options->keep_going},
      {"--format",
       "FORMAT",
       "How to print the results (default text, unless they are saved)",
       &options->format,
       {"text", "json", "raw"}},
      {"--dump", "BINDING=FILE", "Save a buffer or storage image: as .npy, as .png, or raw",
       &options->dumps},
      {"--image", "FILE", "Save a fragment shader's first output as a PNG, or as .npy",
       &options->image},
  };
  std::ranges::move(input_options(options->inputs), std::back_inserter(list));
  cli::Option& sizes = *std::ranges::find(list, "--subgroup-size", &cli::Option::names);
  sizes.choices.emplace_back("all");
  sizes.help = "Lanes in a subgroup; `all` finds results that depend on it";
  std::ranges::move(load_options(options->load), std::back_inserter(list));
  return {std::move(list), [options] { return run_shader(*options); }, kValueSyntax};
}

}  // namespace gpuc::run
