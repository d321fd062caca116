// `gpuc run`: one shader, the inputs that the user gave, and plain stand-ins for the rest.
#include "driver/run/command.h"

#include <fmt/format.h>

#include <bit>
#include <filesystem>
#include <memory>

#include "driver/render/terminal.h"
#include "driver/run/data.h"
#include "driver/run/inputs.h"
#include "driver/run/png.h"
#include "driver/run/progress.h"
#include "driver/run/report.h"
#include "driver/run/results.h"
#include "driver/run/vulkan/device.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

constexpr uint32_t kImageSize = 256;
constexpr uint32_t kPrintedSize = 4;
constexpr uint32_t kMostStandIns = 4096;

struct RunOptions {
  std::string file;
  std::string entry;
  std::string device;
  std::string gpu;
  std::string format;
  std::string image;
  std::vector<std::string> dumps;
  LoadOptions load;
  InputOptions inputs;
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
    job_.spec_constants = given_specialization(options.inputs, entry_with({}));
    entry_ = entry_with(job_.spec_constants);
    if (entry_.stage == Stage::Other) {
      throw Failure(fmt::format("{}: `{}` is not a compute, vertex or fragment shader",
                                options.file, entry_.name));
    }
    job_.entry = entry_.name;
    job_.width = job_.height = options.image.empty() ? kPrintedSize : kImageSize;
    set_given_shape(options.inputs, entry_, job_);
    set_given_data(options.inputs, entry_, job_);
    add_stand_ins();
    check_destinations();
  }

  int execute() const {
    if (options_.device == "vulkan" || !options_.gpu.empty()) {
      vulkan::Device device(options_.gpu);
      deliver(device.run(loaded_.module, job_), device.name());
      return cli::kExitDone;
    }
    sim::Outcome outcome;
    {
      Progress progress(entry_.stage == Stage::Compute ? "workgroups" : "subgroups");
      outcome = sim::simulate(loaded_.module, job_, {.progress = std::ref(progress)});
    }
    if (outcome.fault) {
      fmt::print(stderr, "{}",
                 (options_.format == "json" ? fault_json : render_fault)(loaded_, *outcome.fault));
      return cli::kExitFailed;
    }
    deliver(outcome.outputs, "sim");
    return cli::kExitDone;
  }

 private:
  /// Standard error holds only diagnostics when a program reads it.
  void note(const std::string& text) const {
    if (options_.format != "json") fmt::print(stderr, "note: {}\n", printable(text));
  }

  void note_if_short(const std::string& what, const DataType& block, const Words& words) const {
    if (4 * words.size() >= fixed_size(block)) return;
    note(fmt::format("{} takes {} bytes, and is given {}", what, fixed_size(block),
                     4 * words.size()));
  }

  void add_stand_in(const Resource& resource, Slot slot) {
    const std::string what = fmt::format("`{}` at {}", resource.name, name_of(slot));
    if (resource.is_buffer() && !job_.buffers.contains(slot)) {
      if (has_runtime_array(resource.block)) {
        throw Failure(fmt::format(
            "{}: the buffer {} has no fixed size, so it must be given: --buffer {}=zeros:WORDS",
            options_.file, what, name_of(slot)));
      }
      job_.buffers[slot] = zeroed_buffer(resource, fixed_size(resource.block));
      if (!resource.writable) note(fmt::format("no --buffer gives {}, so it holds zeros", what));
    } else if (resource.has_image() && !job_.images.contains(slot)) {
      job_.images[slot] = stand_in_image(resource.image, entry_, job_);
      if (resource.image.storage) return;
      note(fmt::format("no --texture gives {}, so it is white", what));
    }
  }

  void add_stand_ins() {
    for (const auto& [slot, words] : job_.buffers) {
      if (const Resource* resource = entry_.resource(slot.set, slot.binding)) {
        note_if_short(fmt::format("`{}` at {}", resource->name, name_of(slot)), resource->block,
                      words);
      } else {
        note(fmt::format("`{}` uses no buffer at {}", entry_.name, name_of(slot)));
      }
    }
    for (const Resource& resource : entry_.resources) {
      for (uint32_t element = 0;
           resource.used && element < std::clamp(resource.count, 1U, kMostStandIns); ++element) {
        add_stand_in(resource, {resource.set, resource.binding, element});
      }
    }
    if (entry_.push_constants && entry_.push_constants->any_accessed() &&
        job_.push_constants.empty()) {
      note("no --push gives the push constants, so they are zeros");
    } else if (!job_.push_constants.empty() && !entry_.push_constants) {
      note(fmt::format("`{}` uses no push constants", entry_.name));
    } else if (!job_.push_constants.empty()) {
      note_if_short("the block of push constants", *entry_.push_constants, job_.push_constants);
    }
    for (const Varying& input : entry_.inputs) {
      if (entry_.stage != Stage::Vertex || !input.used ||
          job_.vertex_inputs.contains(input.location))
        continue;
      note(fmt::format("no --input gives `{}` at location {}, so it is zero", input.name,
                       input.location));
    }
    // Texture coordinates are what a lone fragment shader most often wants.
    for (const Varying& input : entry_.inputs) {
      if (entry_.stage != Stage::Fragment || input.flat) continue;
      job_.fragment_inputs.try_emplace(
          input.location, Plane{floats(0, 0, 1, 1), {1.0F / job_.width}, {0, 1.0F / job_.height}});
    }
  }

  void check_destination(const std::filesystem::path& path) const {
    if (path.empty()) throw UsageError("--dump needs a file after the `=`");
    std::error_code missing;
    if (std::filesystem::equivalent(path, options_.file, missing)) {
      throw UsageError(fmt::format("{} is the shader, and would be overwritten", path.string()));
    }
  }

  /// Before the run, which may be long.
  void check_destinations() const {
    for (const std::string& dump : options_.dumps) {
      const auto [slot, path] = parse_assignment(dump);
      check_destination(path);
      const Resource* resource = entry_.resource(slot.set, slot.binding);
      const bool image =
          resource && resource->used && resource->image.storage && job_.images.contains(slot);
      if (!image && !job_.buffers.contains(slot)) {
        throw UsageError(
            fmt::format("--dump: there is no buffer or storage image at {}", name_of(slot)));
      }
    }
    if (options_.image.empty()) return;
    check_destination(options_.image);
    if (entry_.stage != Stage::Fragment || entry_.outputs.empty()) {
      throw UsageError(
          fmt::format("--image needs a fragment shader with an output, and `{}` is not one; --dump "
                      "saves a storage image",
                      entry_.name));
    }
  }

  /// An integer is taken as 0 to 255, and a missing alpha as opaque.
  static Texel colour(Texel texel, Number number, uint32_t components) {
    for (uint32_t& word : texel) {
      if (number == Number::Float) break;
      const float value = number == Number::Int ? static_cast<float>(static_cast<int32_t>(word))
                                                : static_cast<float>(word);
      word = std::bit_cast<uint32_t>(value / 255);
    }
    if (components < 4) texel[3] = std::bit_cast<uint32_t>(1.0F);
    return texel;
  }

  void write_image(const Outputs& outputs) const {
    const Varying& output = entry_.outputs[0];
    std::vector<Texel> pixels(outputs.killed.size());
    const auto values = outputs.locations.find(output.location);
    for (size_t index = 0; values != outputs.locations.end() && index < pixels.size(); ++index) {
      if (!outputs.killed[index])
        pixels[index] = colour(values->second[index], output.scalar.number, output.count);
    }
    write_png(options_.image, job_.width, job_.height, pixels);
  }

  void dump(const Outputs& outputs, Slot slot, const std::string& path) const {
    if (outputs.buffers.contains(slot)) return write_file(path, bytes_of(outputs.buffers.at(slot)));
    const Image& image = outputs.images.at(slot);
    if (!path.ends_with(".png")) return write_file(path, bytes_of(image.levels[0]));
    // Layers and slices stand one below another.
    std::vector<Texel> pixels = image.levels[0];
    const Number number = entry_.resource(slot.set, slot.binding)->image.texel;
    for (Texel& pixel : pixels) pixel = colour(pixel, number, 4);
    const uint32_t width = image.extent[0] * image.samples;
    write_png(path, width, pixels.size() / width, pixels);
  }

  void deliver(const Outputs& outputs, std::string_view device) const {
    if (!options_.image.empty()) write_image(outputs);
    for (const std::string& text : options_.dumps) {
      const auto [slot, path] = parse_assignment(text);
      dump(outputs, slot, std::string(path));
    }
    if (options_.format == "json")
      return write_file("-", results_json(entry_, job_, outputs, device));
    if (options_.format == "raw") return write_file("-", results_raw(entry_, outputs));
    const bool saved = !options_.image.empty() || !options_.dumps.empty();
    if (options_.format == "text" || !saved) write_file("-", results_text(entry_, job_, outputs));
  }

  const RunOptions& options_;
  const Loaded& loaded_;
  Interface entry_;
  Job job_;
};

int run_shader(const RunOptions& options) {
  if (options.device == "sim" && !options.gpu.empty())
    throw UsageError("--gpu is for --device vulkan");
  const auto loaded = load_and_report(options.file, options.load, options.format == "json");
  return loaded ? Run(options, *loaded).execute() : cli::kExitFailed;
}

}  // namespace

cli::Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  std::vector<cli::Option> list = {
      {"file", "FILE", "A .gpu, GLSL, .spv or .spvasm file", &options->file, {}, true},
      {"--entry", "NAME", "The entry point, if there are several", &options->entry},
      {"--device",
       "DEVICE",
       "The simulator (the default) or a Vulkan driver",
       &options->device,
       {"sim", "vulkan"}},
      {"--gpu", "NAME|INDEX", "Which Vulkan device; implies --device vulkan", &options->gpu},
      {"--format",
       "FORMAT",
       "How to print the results (default text, unless they are saved)",
       &options->format,
       {"text", "json", "raw"}},
      {"--dump", "SET:BINDING=FILE", "Save a buffer or storage image, raw or as .png",
       &options->dumps},
      {"--image", "FILE", "Save a fragment shader's first output as a PNG", &options->image},
  };
  std::ranges::move(input_options(options->inputs), std::back_inserter(list));
  std::ranges::move(load_options(options->load), std::back_inserter(list));
  return {std::move(list), [options] { return run_shader(*options); }, kValueSyntax};
}

}  // namespace gpuc::run
