// What the parts of the emitter share while they write one module.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "backend/emit/declarations.h"
#include "backend/emit/emit.h"

namespace gpuc::backend {

/// A global as it was declared.
struct Variable {
  /// Of a constant, for a specialisation constant.
  SpvId id = 0;
  spv::StorageClass storage = spv::StorageClassMax;
  /// Of one descriptor, if it is an array of them.
  Shape shape;
  const EntryPoint* entry = nullptr;
  /// It is declared as a matrix, and its own type is anything with the same four columns.
  bool is_transform = false;
  /// This is known only of a storage image.
  bool is_read = false;
  bool is_written = false;
};

/// What a function does that matters to each entry point which reaches it.
struct Effects {
  /// The kinds of memory, as `spv::MemorySemanticsMask`, that a barrier or an atomic orders.
  uint32_t ordered_memory = 0;
  bool has_subgroup_operation = false;
  bool has_quad_operation = false;

  void add(const Effects& other) {
    ordered_memory |= other.ordered_memory;
    has_subgroup_operation |= other.has_subgroup_operation;
    has_quad_operation |= other.has_quad_operation;
  }
};

/// The functions that the emitter adds: for work on a whole aggregate, and for `%` of floats.
enum class Helper : uint8_t { Copy, Equal, Select, Fill, Remainder };

struct Emitter {
  Emitter(const mir::Module& module, Context& cx, const EmitOptions& options)
      : module(module),
        cx(cx),
        options(options),
        declarations(cx, writer, needs),
        variables(module.globals.size()),
        functions(module.functions.size()) {}

  /// From SPIR-V 1.4, which is where `vulkan1.1` stops.
  bool has_spirv_1_4() const { return options.target >= TargetEnv::Vulkan12; }
  Diagnostic& report(Code code, std::string message) {
    return cx.diagnostics.report(code, at, std::move(message));
  }

  const mir::Module& module;
  Context& cx;
  const EmitOptions& options;
  Writer writer;
  Needs needs;
  spirv::LayoutFeatures layout_features;
  Declarations declarations;

  Store<GlobalId, Variable> variables;
  Store<FunctionId, SpvId> functions;
  /// The variables that hold constants which are indexed at run time.
  std::map<ConstId, SpvId> tables;
  /// By the types that they take and give.
  std::map<std::tuple<Helper, SpvId, SpvId>, SpvId> helpers;
  /// The functions that stand for checks, by their names and the types of their last parameters.
  std::map<std::pair<std::string, SpvId>, SpvId> checks;
  /// The `OpString` of each of the user's files, under `-g`.
  std::unordered_map<const SourceFile*, SpvId> file_names;
  uint32_t global_variable_count = 0;
  bool has_graphics_stage = false;
  /// A constant has been made the built-in `WorkgroupSize`.
  bool has_workgroup_size = false;
  /// The module is under Vulkan's memory model, and not GLSL's: see memory_model.h.
  bool has_memory_model = false;
  /// These have been checked as the contents of a buffer, with the verdict.
  std::map<TypeId, bool> pointees;
  /// These blocks behind device addresses have been made coherent.
  std::set<SpvId> coherent_blocks;
  /// Those of the function that is being emitted.
  Effects effects;
  /// The source of what is being emitted.
  Span at;
};

}  // namespace gpuc::backend
