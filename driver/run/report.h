// Points a person at the source line of an instruction, or of a fault that the simulator found.
#pragma once

#include <string>

#include "backend/device/sim/simulator.h"
#include "backend/spirv/read/module.h"
#include "driver/run/load.h"

namespace gpuc::run {

/// A shader that is ready to run.
struct Loaded {
  Shader shader;
  spirv::Module module;
};

/// Prints a `.gpu` file's errors and warnings, and gives nothing if it was rejected.
std::optional<Loaded> load_and_report(const std::string& path, const LoadOptions& options,
                                      bool json);

struct Place {
  std::string file;
  /// 0 if the module has no lines.
  uint32_t line = 0;
  uint32_t column = 0;
  /// The line without its indentation, or failing that the instruction's name.
  std::string text;
};

Place place_of(const Loaded& loaded, spirv::InstructionId instruction);
/// "a.comp:7".
std::string name_of(const Place& place);

/// Renders the fault as the diagnostic that it is, for standard error.
std::string render_fault(const Loaded& loaded, const sim::Fault& fault);
std::string render_fault(const Loaded& loaded, const sim::Fault& fault, bool has_color);
/// One line with the fields of the compiler's JSON diagnostics, the invocation and its calls.
std::string fault_json(const Loaded& loaded, const sim::Fault& fault);

}  // namespace gpuc::run
