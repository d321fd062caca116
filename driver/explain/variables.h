// The variables whose values a page shows: for `.gpu` those of the source, and for any other
// language those that the module names.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/spirv/read/module.h"
#include "driver/compile/compile.h"
#include "driver/explain/source.h"

namespace gpuc::explain {

struct Variable {
  /// This is an `OpVariable`, a parameter or a value.
  uint32_t id = 0;
  std::string name;
  std::string type;
  LineId line;
  /// This writes a value from its first scalars, as `sim::TracedValue` has them.
  std::function<std::string(std::span<const std::string>)> text;
};

/// A module that goes the same ways as the one that is shown, and has its variables. The shown one
/// of a `.gpu` shader has few left, as they have become values and phis, or were never needed.
struct Twin {
  spirv::Module module;
  std::vector<Variable> variables;
};

/// This gives nothing if the shader compiles only with its variables turned into values.
std::optional<Twin> twin_of_source(const std::string& path, std::string text,
                                   const CompileOptions& options,
                                   const std::function<LineId(Span)>& line_of);

/// These are the variables and values that have an `OpName`. Each name gets the prefix.
std::vector<Variable> named_variables(const spirv::Module& module, const Source& source,
                                      std::string_view prefix);

}  // namespace gpuc::explain
