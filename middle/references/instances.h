// Finds the shape of every reference. A function is looked at once for each tuple of shapes that it
// is called with, and that is an *instance* of it.
//
// A variable has one shape for each reference in it, whatever the path through the function. So
// stores, arrays and results only ever join shapes, and the search ends when no join changes one.
#pragma once

#include <deque>

#include "middle/references/shapes.h"

namespace gpuc::mir {

using InstanceId = Id<struct InstanceTag>;

/// What is known of one reference. It has no shape until something has been stored in it. One that
/// never gets a shape, such as that of an `Option` that is only ever `None`, is never followed.
struct Referent {
  static constexpr uint32_t kNotGiven = UINT32_MAX;

  ShapeId shape;
  /// Where it was borrowed.
  Span borrowed;
  /// Its place in `Instance::referents`, if it came from the caller.
  uint32_t given = kNotGiven;
  /// It may be only a part of the array or slice at `shape`, so it has a start and a length too.
  bool is_part = false;
};

struct Instance {
  /// A call of another instance, and the variables of this one that stand for its `lent`.
  struct Call {
    InstanceId callee;
    std::vector<ShapeId> lent;
  };

  FunctionId source;
  /// The types of the callers' variables that its references can reach.
  std::vector<TypeId> lent;
  /// All its references, in runs: for each parameter, each lent variable, the result, each local
  /// and each value. The next four say where those runs start.
  std::vector<Referent> referents;
  std::vector<uint32_t> of_parameter;
  std::vector<uint32_t> of_lent;
  uint32_t of_result = 0;
  Store<LocalId, uint32_t> of_local;
  Store<ValueId, uint32_t> of_value;
  std::map<ValueId, Call> calls;
  bool is_solved = false;

  /// The shape of a value that is itself a reference.
  ShapeId shape_of(ValueId value) const { return referents[of_value[value]].shape; }
  bool is_part(ValueId value) const { return referents[of_value[value]].is_part; }
};

class Instances {
 public:
  /// Reports each reference that has no one shape, or that outlives its variable.
  Instances(const Module& module, Context& cx);

  const Instance& operator[](InstanceId id) const { return instances_[id.index]; }
  /// Those that the entry points reach, beginning with the entry points in their order.
  const std::vector<InstanceId>& reached() const { return reached_; }

  Shapes shapes;
  ReferenceSlots slots;
  /// Some reference is to a part of an array or slice.
  bool has_parts = false;

 private:
  class Solver;
  struct Signature {
    FunctionId function;
    std::vector<TypeId> lent;
    /// Of the references in the parameters, and then of those in the lent variables, each with
    /// its `is_part`.
    std::vector<std::pair<ShapeId, bool>> shapes;
    auto operator<=>(const Signature&) const = default;
  };

  InstanceId instance_of(FunctionId function, std::vector<TypeId> lent, std::vector<Referent> given,
                         Span call);
  void solve(InstanceId id, Span call);

  const Module& module_;
  Context& cx_;
  std::deque<Instance> instances_;
  std::map<Signature, InstanceId> ids_;
  std::vector<InstanceId> reached_;
  size_t copied_ = 0;
  uint32_t depth_ = 0;
};

}  // namespace gpuc::mir
