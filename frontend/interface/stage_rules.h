// What sets the stages apart in an interface: their modes, the parameters that have an element for
// each vertex or primitive, and the payloads that pass between shaders.
#pragma once

#include "frontend/interface/entry_point.h"

namespace gpuc {

/// Of an entry point's counts of vertices and primitives, and of the arrays that have one for each.
/// Devices allow a few hundred.
inline constexpr uint32_t kMostVertices = 16'384;

/// The setting that makes a function an entry point, if any. A second is reported.
const Setting* find_stage(AttributeReader& attributes, const Settings& settings);
Stage stage_of(const Setting& stage);

/// The letters of the stages that take this word between their parentheses.
std::string_view stages_with_mode(Word word);
/// Reads the primitives and counts of a geometry, tessellation or mesh shader. `stage` is the
/// attribute that holds them.
void read_primitive_modes(const EntryReader& reader, Span stage, const Settings& modes,
                          EntryPoint& entry);
/// Gives an evaluation shader GLSL's spacing and order where no tessellation stage chooses them.
void complete_tessellation_modes(std::vector<EntryPoint>& entries);

/// A kind of parameter that only some stages have.
struct StageStorage {
  Word word;
  Storage storage;
  std::string_view name;
  std::string_view stages;
  /// The stages that may take it by `&mut`.
  std::string_view writers;
  /// An entry point has at most one.
  bool is_single;
};
std::span<const StageStorage> stage_storages();
/// The row of a storage, or null if all stages have it.
const StageStorage* find_stage_storage(Storage storage);

/// Whether an input or an output has an element for each vertex or primitive.
bool is_arrayed(Stage stage, const Global& global);
/// Whether a built-in belongs to a whole primitive or patch, and not to each vertex.
bool belongs_to_primitive(BuiltIn builtin);
bool is_primitive_indices(BuiltIn builtin);
/// Holds the lengths of such parameters against the entry point's modes.
void check_array_lengths(std::span<const EntryParameter> parameters, EntryPoint& entry,
                         Context& cx);

}  // namespace gpuc
