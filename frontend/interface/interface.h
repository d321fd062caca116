// What an entry point shares with the pipeline: one global for each of its parameters.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "frontend/base/stage.h"
#include "frontend/values/constant.h"

namespace gpuc {

using GlobalId = Id<struct GlobalTag>;
using FunctionId = Id<struct FunctionTag>;
/// The function or the struct that an attribute stands in, in whose scope it names constants.
using AttributeOwner = std::variant<FunctionId, TypeId>;

enum class Storage : uint8_t {
  Input,
  Output,
  StorageBuffer,
  Uniform,
  PushConstant,
  Workgroup,
  SpecConstant,
  Address,  ///< all that device addresses of one type lead to: see middle/mir/addresses.h
  Opaque,   ///< images, samplers and acceleration structures
  ShaderRecord,
  // The rest pass between the shaders of one pipeline, and have no layout.
  TaskPayload,
  RayPayload,
  IncomingRayPayload,
  HitAttribute,
  CallableData,
  IncomingCallableData,
};

inline bool is_payload(Storage storage) { return storage >= Storage::TaskPayload; }

enum class BuiltIn : uint8_t {
#define GPUC_BUILTIN(name, spirv, capability, type, inputs, outputs, same_across) name,
#include "frontend/interface/builtins.def"
#undef GPUC_BUILTIN
};

/// The widest group of invocations that is sure to hold one value.
enum class SameAcross : uint8_t { Invocation, Subgroup, Workgroup };

/// The conventions by which a shader meets its host: GLSL's for a `.gpu` file, and rust-gpu's for a
/// `.rs` file. They decide layouts and names, and never what is computed.
enum class Convention : uint8_t { Glsl, RustGpu };

/// The rules that a buffer's attribute asks for, in place of those of its kind and its file.
enum class BlockPacking : uint8_t { Usual, Std140, Std430 };

/// Where transform feedback records an output, in bytes.
struct Feedback {
  uint32_t buffer = 0;
  uint32_t offset = 0;
  uint32_t stride = 0;
};

struct Global {
  std::string_view name;
  Span span;  ///< of the parameter
  /// Less the parameter's `&` or `&mut`. An array or `RuntimeArray` of descriptors if the storage
  /// is `Opaque`; a `RuntimeArray` of buffers is an array of descriptors too.
  TypeId type;
  Storage storage = Storage::Input;
  Convention convention = Convention::Glsl;
  bool writable = false;  ///< the parameter is `&mut`
  std::optional<BuiltIn> builtin;
  uint32_t descriptor_set = 0;
  uint32_t binding = 0;
  bool aliased = false;
  /// It is `aliased`, and so is something else of its entry point's that may be written.
  bool has_writable_alias = false;
  uint32_t input_attachment_index = 0;
  /// The first location of an input or output that is no built-in, and how many it takes.
  uint32_t location = 0;
  uint32_t location_count = 0;
  /// The first of a location's four components that it takes.
  uint32_t component = 0;
  /// It is 1 for the second source of a blend.
  uint32_t blend_index = 0;
  std::optional<Feedback> feedback = {};
  BlockPacking packing = BlockPacking::Usual;
  /// A *group* is a struct, or an array of structs, whose fields are globals of their own: these.
  /// No entry point lists a group among its `globals`, and no code names one after `split_groups`.
  std::vector<GlobalId> members = {};
  uint32_t spec_id = 0;
  ConstId spec_default;
  /// The type is an array with an element for each vertex or primitive, which share the locations.
  bool is_arrayed = false;
  bool patch = false;
  bool per_primitive = false;
  bool flat = false;
  bool no_perspective = false;
  bool centroid = false;
  bool sample = false;
  /// A fragment's input is an array of what each vertex of the primitive gave.
  bool of_each_vertex = false;
  bool relaxed_precision = false;
  bool is_volatile = false;
  bool invariant = false;
  bool coherent = false;
};

enum class Mode : uint8_t {
#define GPUC_MODE(name, ...) name,
#include "frontend/interface/modes.def"
#undef GPUC_MODE
};

/// These are in the order of SPIR-V's execution modes and capabilities.
enum class FloatControl : uint8_t {
  DenormPreserve,
  DenormFlushToZero,
  SignedZeroInfNanPreserve,
  RoundingModeRTE,
  RoundingModeRTZ,
};

struct FloatMode {
  FloatControl control;
  uint32_t bits;
};

enum class DepthMode : uint8_t { Any, Greater, Less, Unchanged };

struct EntryPoint {
  std::string name;
  Span span;  ///< of the function's name
  Stage stage = Stage::Compute;
  FunctionId function;
  /// The global or the group that each of the function's parameters stands for.
  std::vector<GlobalId> parameters = {};
  /// Those of the parameters, in order. Passes may add more after them, and only those can be
  /// shared with another entry point.
  std::vector<GlobalId> globals;
  /// A tessellation control shader has one for each vertex of its patch.
  /// An axis that has a `Formula` in `open_threads` has only its default here.
  std::array<uint32_t, 3> threads = {1, 1, 1};
  std::array<TypeId, 3> open_threads = {};
  bool has_open_threads() const { return open_threads != std::array<TypeId, 3>{}; }
  std::vector<FloatMode> float_modes = {};
  std::vector<Mode> modes;
  /// Each of these three is 0 where the stage lacks it.
  uint32_t output_vertices = 0;
  uint32_t output_primitives = 0;
  uint32_t invocations = 0;
  bool early_fragment_tests = false;
  DepthMode depth = DepthMode::Any;
};

}  // namespace gpuc
