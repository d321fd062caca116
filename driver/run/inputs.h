// The options that give a run its inputs, which `run` and `compare` share.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/cli/command.h"
#include "driver/run/interface.h"
#include "driver/run/job.h"

namespace gpuc::run {

/// The most words in one buffer: 1 GiB.
inline constexpr uint64_t kMaxBufferWords = 1 << 28;

/// As the user typed them. Empty, or 0, where nothing was given.
struct InputOptions {
  std::vector<std::string> buffers;
  std::vector<std::string> textures;
  std::vector<std::string> spec_constants;
  std::vector<std::string> inputs;
  std::string push;
  std::string groups;
  std::string size;
  std::string subgroup_size;
  std::string filter;
  std::string wrap;
  std::string instance;
  uint32_t vertices = 0;
  uint64_t max_steps = 0;
};

std::vector<cli::Option> input_options(InputOptions& options);
/// How values are written, for help.
extern const std::string_view kValueSyntax;

/// These throw a `UsageError` for text that they cannot read, and a `Failure` for a file.
/// "0:1=rest" or "0:1[2]=rest".
std::pair<Slot, std::string_view> parse_assignment(std::string_view text);
/// "u32:1,2,f32:0.5,zeros:4" or "@file".
Words parse_words(std::string_view text);

/// The values of `--spec`. They come first, as they can change the rest of the interface.
Specialization given_specialization(const InputOptions& options, const Interface& entry);
/// Overwrites the job's workgroups, pixels, vertices, sampler and limits with those given.
void set_given_shape(const InputOptions& options, const Interface& entry, Job& job);
/// Overwrites its buffers, images, push constants and stage inputs with those given.
void set_given_data(const InputOptions& options, const Interface& entry, Job& job);

/// Throws a `Failure` that names the resource if it would be past the limit.
Words zeroed_buffer(const Resource& resource, uint64_t bytes);

/// An image that suits the declaration, as near to `extent` as that allows, with every mip level
/// if it can be sampled. Its texels are 0.
Image blank_image(const ImageType& type, Extent extent, uint32_t layers, uint32_t samples = 4);

/// For an image that was not given: a white one to read, or a blank one to store to, with a texel
/// for each invocation of the job.
Image stand_in_image(const ImageType& type, const Interface& entry, const Job& job);

}  // namespace gpuc::run
