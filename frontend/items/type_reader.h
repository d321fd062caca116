// Turns a type or a bound as it is written into a type, and follows the part of a path before its
// last name.
#pragma once

#include <functional>

#include "frontend/items/items.h"

namespace gpuc::sema {

/// What a path has led to: a module, a trait or a type. After an error, the type `Error`.
struct Container {
  ScopeId scope;  ///< of a module; `f32` is a type as well
  TypeId type;
  /// A trait with its arguments, as in `<T as Trait>`. In `Trait::name`, its `Self` is a hole.
  TypeId bound;
};

class TypeReader {
 public:
  /// Makes a type that is still to be inferred.
  using Hole = std::function<TypeId()>;
  /// What the generic arguments are of a name that is given none: as in Rust, they are inferred in
  /// an expression or a pattern.
  enum class Omitted : uint8_t { Default, Inferred };

  /// Without `hole`, every type must be written out.
  TypeReader(Items& items, Environment environment, const Hole* hole = nullptr)
      : items_(items),
        names_(items.names),
        types_(items.cx.types),
        tree_(items.tree),
        environment_(environment),
        hole_(hole) {}

  TypeId read(ast::TypeId id, Omitted omitted = Omitted::Default);
  /// The path is an expression's, and must have more than one segment, or a qualifier.
  Container read_prefix(const ast::Path& path);
  /// Adds a segment's arguments for the parameters of `id` that `arguments` has none for yet.
  void read_arguments(DefId id, const ast::Segment& segment, Omitted omitted,
                      std::vector<TypeId>& arguments);
  /// A `Value`, a `Formula`, or the `const` parameter that the expression names.
  TypeId read_value(ast::ExprId value, TypeId type);
  /// The default of a parameter, given the arguments before it, if it has one.
  TypeId read_default(const GenericParameter& parameter, std::span<const TypeId> arguments);
  /// False, after an error, if the segment has generic arguments.
  bool refuse_arguments(const ast::Segment& segment);
  /// The generic parameter in scope that has this name, or null. An item of a block hides it.
  const GenericParameter* find_parameter(ast::Name name, Namespace space);

  // ---- Bounds (trait_reader.cpp) ----

  /// The trait that a bound names, with none of its arguments read. It is none after an error.
  DefId trait_named(ast::TypeId written);
  /// The trait with its arguments, for this `Self`.
  TypeId read_trait(ast::TypeId written, TypeId self, Omitted omitted = Omitted::Default);
  /// Adds what `self: written` asks for.
  void read_bound(ast::TypeId written, TypeId self, std::vector<Predicate>& out);
  void read_bounds(List<ast::TypeId> written, TypeId self, std::vector<Predicate>& out) {
    for (const ast::TypeId bound : tree_[written]) read_bound(bound, self, out);
  }

 private:
  /// Where a segment stands in its path.
  struct Position {
    bool is_last;
    Omitted omitted;
  };

  Diagnostic& error(Code code, Span span, std::string message);
  TypeId hole(Span span);
  TypeId read_path(const ast::Path& path, Omitted omitted);
  TypeId read_impl_type(ast::TypeId id);
  TypeId read_argument(const ast::GenericArg& argument, const GenericParameter& parameter);
  Container follow(const ast::Path& path, uint32_t count, Omitted omitted);
  Container first_step(const ast::Segment& segment, Position position);
  Container step(const Container& outer, const ast::Segment& segment, Position position);
  Container enter(DefId id, const ast::Segment& segment, Position position);
  Container unknown(ast::Name name, ScopeId inside, bool is_last);
  TypeId read_declared(DefId id, const ast::Segment& segment, Omitted omitted);
  TypeId read_wrapper(TypeKind kind, const ast::Segment& segment, Omitted omitted);

  /// The projection that `outer::name` means, if any.
  TypeId read_associated(const Container& outer, ast::Name name);
  TypeId only_projection(std::span<const TypeId> found, ast::Name name);

  Items& items_;
  Names& names_;
  Types& types_;
  Tree tree_;
  Environment environment_;
  const Hole* hole_;
};

}  // namespace gpuc::sema
