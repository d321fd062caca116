// Reads a function with a stage attribute into an `EntryPoint` and its `Global`s. Whatever Vulkan
// would refuse in an interface is an error here, except for how a buffer is laid out.
#pragma once

#include <optional>
#include <span>

#include "frontend/interface/attributes.h"

namespace gpuc {

/// The entry point being read, and the means to read it.
struct EntryReader {
  const ast::Program& program;
  AttributeReader& attributes;
  Context& cx;
  FunctionId id;
  const TypedFunction& function;
  Convention convention;
};

/// `stage` is the word of a stage. Adds nothing to `typed` after an error.
void read_entry_point(const EntryReader& reader, const Setting& stage, TypedProgram& typed);

/// Once all are read: gives those without `entry_point_name` their names, and reports clashes.
void name_entry_points(const ast::Program& program, TypedProgram& typed, Convention convention,
                       Context& cx);

struct EntryParameter {
  Global global;
  bool has_location = false;
};

/// Nothing after an error.
std::optional<EntryParameter> read_parameter(const EntryReader& reader, Stage stage,
                                             const ast::Param& written, TypeId type);

/// Of an entry point's inputs, and of its outputs. Devices have a few dozen.
inline constexpr uint32_t kMostLocations = 1024;

}  // namespace gpuc
