#include "middle/references/shapes.h"

#include <algorithm>

namespace gpuc::mir {

ShapeId Shapes::intern(const Shape& shape) {
  const auto [entry, is_new] = ids_.try_emplace(shape);
  if (is_new) entry->second = shapes_.add(shape);
  return entry->second;
}

ShapeId Shapes::root_of(ShapeId id) const {
  while (shapes_[id].base) id = shapes_[id].base;
  return id;
}

ShapeId Shapes::rebase(ShapeId id, ShapeId root) {
  Shape step = shapes_[id];
  if (!step.base) return root;
  step.base = rebase(step.base, root);
  return intern(step);
}

ShapeId Shapes::join(ShapeId first, ShapeId second) {
  if (first == second) return first;
  Shape step = shapes_[first];
  const Shape other = shapes_[second];
  step.base = step.base && other.base ? join(step.base, other.base) : ShapeId();
  if (!step.base) return {};
  if (step.kind == other.kind && step.index == other.index) return intern(step);
  return has_index(first) ? intern({Place::Kind::Element, step.type, step.base}) : ShapeId();
}

ShapeId Shapes::loosen(ShapeId id) {
  Shape step = shapes_[id];
  if (!step.base) return id;
  const TypeKind whole = types_.kind(shapes_[step.base].type);
  step.base = loosen(step.base);
  const bool is_element =
      (whole == TypeKind::Array || whole == TypeKind::Slice) && !types_.is_opaque(step.type);
  return intern(is_element ? Shape{Place::Kind::Element, step.type, step.base} : step);
}

bool Shapes::has_index(ShapeId id) const {
  const ShapeId base = shapes_[id].base;
  return base && types_[shapes_[base].type].element;
}

std::vector<ShapeId> Shapes::indexed_steps(ShapeId id) const {
  std::vector<ShapeId> steps;
  for (; id; id = shapes_[id].base) {
    if (has_index(id)) steps.push_back(id);
  }
  std::ranges::reverse(steps);
  return steps;
}

uint32_t ReferenceSlots::first(TypeId type, uint32_t member) {
  uint32_t before = 0;
  for (uint32_t i = 0; i < member && !types_[type].element; ++i) {
    before += count(types_.member(type, i));
  }
  return before;
}

uint32_t ReferenceSlots::count_parts(TypeId id) {
  if (id.index >= counts_.size()) counts_.resize(types_.size(), kUnknown);
  if (counts_[id] != kUnknown) return counts_[id];
  const Type type = types_[id];
  const uint32_t all = type.kind == TypeKind::Reference ? 1
                       : type.element                   ? count(type.element)
                                                        : first(id, types_.member_count(id));
  return counts_[id] = all;
}

}  // namespace gpuc::mir
