// Reads a function with a stage attribute into an `EntryPoint` and its `Global`s. Whatever Vulkan
// would refuse in an interface is an error here, except for how a buffer is laid out.
#pragma once

#include <optional>
#include <span>

#include "frontend/interface/attributes.h"
#include "frontend/resolve/tree.h"

namespace gpuc {

/// The entry point being read, and the means to read it.
struct EntryReader {
  /// Reading a constant may parse more of the library, so no node is held by reference.
  sema::Tree program;
  AttributeReader& attributes;
  Context& cx;
  FunctionId id;
  const TypedFunction& function;
  Convention convention;

  AttributeOwner owner_of(const Setting& setting) const {
    return setting.record ? AttributeOwner(setting.record) : id;
  }
};

/// `stage` is the word of a stage. Adds nothing to `typed` after an error.
void read_entry_point(const EntryReader& reader, const Setting& stage, TypedProgram& typed);

/// Once all are read: gives those without `entry_point_name` their names, and reports clashes.
void name_entry_points(const ast::Program& program, TypedProgram& typed, Convention convention,
                       Context& cx);

struct EntryParameter {
  Global global;
  bool has_location = false;
  /// A group is followed by this many parameters or groups, which are its fields.
  uint32_t fields = 0;
  /// It is a `PhantomData`, or a struct of which `cfg` has left nothing, and needs no global.
  bool is_empty = false;
};

/// A parameter as it is written, or a field of a group that stands for one.
struct WrittenParameter {
  std::string_view name;
  Span span;
  Span type_span;
  TypeId type;
  Settings settings;
};

/// Nothing after an error.
std::optional<EntryParameter> read_parameter(const EntryReader& reader, Stage stage,
                                             const WrittenParameter& written);

/// Of an entry point's inputs, and of its outputs. Devices have a few dozen.
inline constexpr uint32_t kMostLocations = 1024;

/// How many of the four components of each of its locations an input or an output takes.
uint32_t components_in_location(const Types& types, TypeId type);
/// The room that an output takes in a buffer of transform feedback.
uint64_t feedback_bytes(const Types& types, TypeId type);

}  // namespace gpuc
