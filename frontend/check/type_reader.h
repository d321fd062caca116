// Turns a type as it is written into a type, and follows the part of a path before its last name.
#pragma once

#include "frontend/check/checker.h"

namespace gpuc::sema {

/// What a path has led to: a module, a trait or a type. After an error, the type `Error`.
struct Container {
  ScopeId scope;  ///< of a module; `f32` is a type as well
  Ty type;
  bool is_trait = false;
};

class TypeReader {
 public:
  /// Whether `_` may be written.
  enum class Holes : uint8_t { Allowed, Refused };

  TypeReader(Checker& checker, const Environment& environment, Inference& inference,
             Holes holes = Holes::Allowed)
      : checker_(checker),
        tree_(checker.tree),
        environment_(environment),
        inference_(inference),
        holes_(holes) {}

  Ty read(ast::TypeId id);
  /// The path must have more than one segment, or a qualifier.
  Container read_prefix(const ast::Path& path) { return follow(path, path.segments.size - 1); }
  /// False, after an error, if the segment has generic arguments.
  bool refuse_arguments(const ast::Segment& segment);

 private:
  Ty read_path(const ast::Path& path);
  Ty read_array(const ast::ArrayType& array);
  Container follow(const ast::Path& path, uint32_t count);
  Container first_step(const ast::Segment& segment, bool is_last);
  Container step(const Container& outer, const ast::Segment& segment, bool is_last);
  Container enter(DefId id, const ast::Segment& segment, bool is_last);
  Container unknown(ast::Name name, ScopeId inside, bool is_last);
  Ty read_wrapper(TypeKind kind, const ast::Segment& segment);

  Checker& checker_;
  Tree tree_;
  const Environment& environment_;
  Inference& inference_;
  Holes holes_;
};

}  // namespace gpuc::sema
