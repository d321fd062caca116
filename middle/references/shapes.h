// The *shape* of a reference is all that is known of it at compile time: a root, and a path with
// holes for the indices that are chosen at run time.
//
//     &lights[i].colour      lights[_].colour
//     &lights[3].colour      lights[3].colour      which joins with the one above to give it
//     &lights[i].position    lights[_].position    which does not
#pragma once

#include <map>
#include <vector>

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

using ShapeId = Id<struct ShapeTag>;

/// One step of a path. The kinds are those of a place, but for `Deref`. A `Parameter` is a variable
/// of some caller's, a `Member` has an index that is known, and an `Element` is a hole.
struct Shape {
  Place::Kind kind;
  TypeId type;
  ShapeId base;
  uint32_t index = 0;
  auto operator<=>(const Shape&) const = default;
};

inline bool is_subslice(const Inst& inst) {
  return inst.op == Op::Intrinsic && inst.intrinsic == Intrinsic::subslice;
}

/// Shapes are interned, so two are the same exactly when their ids are.
class Shapes {
 public:
  explicit Shapes(const Types& types) : types_(types) {}

  ShapeId intern(const Shape& shape);
  Shape operator[](ShapeId id) const { return shapes_[id]; }
  ShapeId root_of(ShapeId id) const;
  /// The same path from another root.
  ShapeId rebase(ShapeId id, ShapeId root);
  /// The least shape that covers both, or nothing if they differ in more than their indices.
  ShapeId join(ShapeId first, ShapeId second);
  /// With holes for the elements of arrays, so that one copy of a function serves them all. A known
  /// descriptor stays known, as one that is not needs a device feature.
  ShapeId loosen(ShapeId id);

  /// Whether the step chooses among parts that are alike. At run time a reference is the list of
  /// the indices of these steps, known or not, so that a join never changes how it is stored.
  bool has_index(ShapeId id) const;
  /// Those steps, from the root outwards.
  std::vector<ShapeId> indexed_steps(ShapeId id) const;

 private:
  const Types& types_;
  Store<ShapeId, Shape> shapes_;
  std::map<Shape, ShapeId> ids_;
};

/// Numbers the references inside a value from 0. All the elements of an array share their numbers.
class ReferenceSlots {
 public:
  explicit ReferenceSlots(const Types& types) : types_(types) {}

  uint32_t count(TypeId type) { return type <= ty::kUnit ? 0 : count_parts(type); }
  /// The number of the first reference inside a member.
  uint32_t first(TypeId type, uint32_t member);

 private:
  static constexpr uint32_t kUnknown = UINT32_MAX;
  uint32_t count_parts(TypeId type);

  const Types& types_;
  Store<TypeId, uint32_t> counts_;
};

}  // namespace gpuc::mir
