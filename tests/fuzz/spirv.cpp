// Reads any bytes as SPIR-V, and does with the module what `explain`, `structurize` and `run` do.
// A `Failure` is the right answer to a bad one. A finding is a crash, a hang, another exception, or
// a valid module that is invalid once its merges are taken out and put back.
#include <algorithm>
#include <cstring>
#include <random>

#include "backend/device/sim/simulator.h"
#include "backend/spirv/read/structure.h"
#include "backend/spirv/structurize/rules.h"
#include "backend/spirv/structurize/structurize.h"
#include "driver/run/inputs.h"
#include "driver/run/load.h"
#include "frontend/base/error.h"

using namespace gpuc;

namespace {

constexpr size_t kHeaderWords = 5;
constexpr uint32_t kBufferWords = 256;
constexpr uint64_t kSteps = 500;

void unless_refused(const auto& work) {
  try {
    work();
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
  }
}

void simulate(const spirv::Module& module, const run::Interface& entry) {
  run::Job job{.entry = entry.name, .subgroup_size = 8, .max_steps = kSteps};
  job.width = job.height = 2;
  run::Words words(kBufferWords);
  for (uint32_t i = 0; i < kBufferWords; ++i) words[i] = (i * 5 + 1) % 8;
  job.push_constants = words;
  for (const run::Resource& resource : entry.resources) {
    for (uint32_t element = 0; element < std::clamp(resource.count, 1U, 8U); ++element) {
      const run::Slot slot{resource.set, resource.binding, element};
      if (resource.is_buffer()) job.buffers[slot] = words;
      if (resource.has_image()) job.images[slot] = run::blank_image(resource.image, {4, 4, 4}, 1);
    }
  }
  const bool as_compare = module.id_bound() % 2 == 0;
  const sim::Outcome outcome = sim::simulate(module, job,
                                             {.stop_at_undefined = !as_compare,
                                              .record_writers = as_compare,
                                              .trace_limit = as_compare ? 0U : 50U,
                                              .threads = 1});
  if (outcome.fault) sim::describe(module, *outcome.fault);
}

void use_valid(const spirv::Module& module) {
  for (const spirv::Function& function : module.functions) {
    if (!function.blocks.empty()) unless_refused([&] { spirv::read_structure(module, function); });
  }
  unless_refused([&] {
    const spirv::Module stripped = spirv::Module::read("input", spirv::strip_merges(module));
    if (const auto complaint = run::complaint_about(spirv::structurize(stripped).words)) {
      throw InternalError("invalid once structurized: " + *complaint);
    }
  });
  for (const run::Interface& entry : run::read_interfaces(module)) {
    unless_refused([&] { simulate(module, entry); });
  }
}

/// Where each instruction begins, and where the last ends.
std::vector<size_t> boundaries(const run::Words& words) {
  std::vector<size_t> found;
  for (size_t at = kHeaderWords; at <= words.size(); at += std::max(words[at] >> 16, 1U)) {
    found.push_back(at);
    if (at == words.size()) break;
  }
  return found;
}

/// Changes one instruction, and leaves the others whole.
void mutate(run::Words& words, std::span<const size_t> bounds, std::minstd_rand& random) {
  const auto pick = [&] {
    const size_t index = random() % (bounds.size() - 1);
    return std::span(words).subspan(bounds[index], bounds[index + 1] - bounds[index]);
  };
  const std::span<uint32_t> in = pick();
  std::span<const uint32_t> like = pick();
  for (int tries = 0; tries < 50 && like[0] != in[0]; ++tries) like = pick();
  const auto place = words.begin() + (in.data() - words.data());
  const size_t at = in.size() == 1 ? 0 : 1 + random() % (in.size() - 1);
  switch (random() % 8) {
    case 0: words.erase(place, place + std::ssize(in)); break;
    case 1: {
      const run::Words copy(like.begin(), like.end());
      words.insert(place, copy.begin(), copy.end());
      break;
    }
    case 2: in[0] += random() % 17 - 8; break;
    case 3: in[at] += random() % 9 - 4; break;
    case 4: in[at] = (1U << random() % 32) - random() % 2; break;
    case 5: in[at] = random() % (words[3] | 1); break;
    default: in[at] = like[at % like.size()];
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

/// Few changes to bytes leave a module that can be read, so most are made to instructions.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  run::Words words(size / 4);
  std::copy_n(data, 4 * words.size(), reinterpret_cast<uint8_t*>(words.data()));
  const std::vector<size_t> bounds = boundaries(words);
  if (bounds.size() < 2 || random() % 8 == 0) return LLVMFuzzerMutate(data, size, capacity);
  mutate(words, bounds, random);
  size = std::min(4 * words.size(), capacity);
  std::memcpy(data, words.data(), size);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  unless_refused([&] {
    const run::Words words =
        spirv::words_from_bytes("input", {reinterpret_cast<const char*>(data), size});
    const spirv::Module module = spirv::Module::read("input", words);
    if (!run::complaint_about(words)) return use_valid(module);
    // Only these two are given modules that the validator rejects.
    spirv::find_violations(module);
    spirv::structurize(module, spirv::Rebuild::AllFunctions);
  });
  return 0;
}
// NOLINTEND(readability-identifier-naming)
