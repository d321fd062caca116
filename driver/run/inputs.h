// The options that give a run its inputs, which `run` and `compare` share.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"
#include "driver/command/command.h"
#include "driver/run/slots.h"
#include "driver/run/textures.h"
#include "driver/run/values.h"

namespace gpuc::run {

/// As the user typed them. Each is empty where nothing was given.
struct InputOptions {
  std::vector<std::string> buffers;
  std::vector<std::string> textures;
  std::vector<std::string> spec_constants;
  std::vector<std::string> inputs;
  std::string push;
  std::string groups;
  std::string size;
  std::string subgroup_size;
  std::vector<std::string> filters;
  std::vector<std::string> wraps;
  std::string instance;
  std::string vertices;
  std::string max_steps;
};

std::vector<cli::Option> input_options(InputOptions& options);
/// How values are written, for help.
extern const std::string_view kValueSyntax;

/// Something that an entry point reads, and that no option gives.
struct MadeUp {
  enum class Kind : uint8_t { Buffer, Image, PushConstants, Input };
  Kind kind;
  std::string name;
  /// A buffer or an image has a slot, and a stage's input a location.
  Slot slot;
  uint32_t location = 0;
};

/// What the options give, with each file read once. Anything here may throw a `UsageError` for
/// text that makes no sense, and a `Failure` for a file.
class GivenInputs {
 public:
  GivenInputs() = default;
  /// The entry points give the names of bindings, and the types of `random:` words.
  GivenInputs(InputOptions options, std::span<const Interface> entries);

  /// The files that were read.
  std::vector<std::string> files() const;

  /// What `--buffer` gives at this slot, or null.
  const Values* buffer(Slot slot) const;

  /// The values of `--spec`. They come first, as they can change the rest of the interface.
  Specialization specialization(const Interface& entry) const;

  /// Refuses what none of these entry points takes, or what they would misread. Gives remarks on
  /// numbers that they pass over.
  std::vector<std::string> check(std::span<const Interface> entries) const;

  /// Overwrites the job's workgroups, pixels, vertices, sampler and limits with those given.
  void set_shape(const Interface& entry, Job& job) const;
  /// Overwrites those of its buffers, images, push constants and stage inputs that the entry point
  /// takes and that are given.
  void set_data(const Interface& entry, Job& job) const;

  /// What is left for the command to make up.
  std::vector<MadeUp> missing(const Interface& entry) const;

 private:
  friend class InputChecker;

  /// A texture is either blank or read from files.
  struct Texture {
    std::optional<Extent> blank;
    std::vector<Layer> layers;
  };

  void add_texture(Slot slot, std::string_view value);
  void resolve_addresses(const Values& values, std::optional<Slot> holder,
                         std::span<const Interface> entries);
  void set_addresses(const Interface& entry, Job& job) const;
  void set_samplers(Job& job) const;
  /// The values of each `--input`, cut to the width of its location.
  std::map<uint32_t, std::vector<Texel>> stage_inputs(const Interface& entry) const;

  InputOptions options_;
  std::map<Slot, Values> buffers_;
  std::optional<Values> push_;
  std::vector<DeviceAddress> addresses_;
  std::map<Slot, Texture> textures_;
  /// The setting with no slot is that of every other sampler.
  std::map<std::optional<Slot>, Filter> filters_;
  std::map<std::optional<Slot>, Wrap> wraps_;
  std::map<uint32_t, Values> inputs_;
  /// Each is a name or an id, and the text of its value.
  std::vector<std::pair<std::string, std::string>> constants_;
};

/// The constant that has this name or id, or null.
const SpecConstant* find_constant(const Interface& entry, std::string_view name);

/// The inputs at a location, as a block that ends in a slice with an element for each vertex. The
/// stride is 0 if there are none.
DataType input_block(const Interface& entry, uint32_t location);

/// Throws a `Failure` that names the resource if it would be past the limit.
Words zeroed_buffer(const Resource& resource, uint64_t bytes);

}  // namespace gpuc::run
