// What a run left behind, typed by the shader's own declarations.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"
#include "driver/run/inputs.h"
#include "driver/run/report.h"

namespace gpuc::run {

/// What a person is told in notes on standard error, and a program in the results.
struct Remarks {
  std::vector<MadeUp> made_up;
  std::vector<std::string> notes;
  /// The time of a dispatch, if it was asked for.
  std::optional<double> seconds;
};

/// The storage buffers and the stage's outputs. Images are left to `--dump`. If it `abridges`, it
/// shows only the ends of a long list.
std::string results_text(const Interface& entry, const Job& job, const Outputs& outputs,
                         bool abridges = false);
/// One object on one line.
std::string results_json(const Interface& entry, const Job& job, const Outputs& outputs,
                         std::string_view device, const Remarks& remarks);
/// The bytes of the storage buffers in turn, then four words for each invocation of each location.
std::string results_raw(const Interface& entry, const Job& job, const Outputs& outputs);

/// The names of the output locations that some invocation left unwritten.
std::vector<std::string> undefined_outputs(const Interface& entry, const Outputs& outputs);

/// The job's buffers, constants and stage inputs, in the manner of `results_text`.
std::string inputs_text(const Interface& entry, const Job& job);

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace gpuc::run
