// Whether what a global starts with can ever be seen, so that it needs a first value.
#pragma once

#include "middle/analysis/terms.h"
#include "middle/mir/graph.h"

namespace gpuc::mir {

/// For one entry point of a module in SSA form. Only the stores in its own function are counted.
class Overwriting {
 public:
  Overwriting(const Module& module, const EntryPoint& entry, const Context& cx);

  /// Whether every way through the shader stores all of an output before it reads it or returns.
  bool covers_output(GlobalId global) const;
  /// Whether the invocations between them store all of a variable in workgroup memory, and then
  /// pass a barrier, before any of them reads it.
  bool covers_workgroup_variable(GlobalId global);

 private:
  class Cover;

  bool is_own_element(PlaceId id, Terms& terms) const;
  /// For each function, whether it reads the global or calls one that does.
  Store<FunctionId, bool> readers(GlobalId global) const;
  bool reads(const Function& function, ValueId value, GlobalId global,
             const Store<FunctionId, bool>& readers) const;

  const Module& module_;
  const EntryPoint& entry_;
  const Function& function_;
  const Context& cx_;
};

}  // namespace gpuc::mir
