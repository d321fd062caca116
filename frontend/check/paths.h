// What a path in an expression or a pattern names: a variable, an item, or a member of a type.
#pragma once

#include "frontend/check/body_part.h"
#include "frontend/traits/lookup.h"

namespace gpuc::sema {

struct ValuePath {
  enum class Kind : uint8_t { Error, Local, Parameter, Item };
  Kind kind = Kind::Error;
  ast::Segment last;
  LocalId local;
  DefId item;
  /// The `const` parameter; or the type that the item was reached through, if any.
  TypeId type;
  /// The arguments of the trait or `impl` around the item.
  std::vector<TypeId> arguments;
};

class Paths : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::Path& node, TypeId hint);

  ValuePath resolve(const ast::Path& path);
  /// What a path to a constant of a number's module stands for. Any other is itself.
  ValuePath followed(ValuePath found);
  /// The variant that the path of a literal or a pattern names. It is nothing if the path may name
  /// something else, and has no item after an error.
  std::optional<ValuePath> find_variant(const ast::Path& path, Namespace space);
  /// Whether it is a function, a tuple struct or a tuple variant.
  bool is_function(DefId id);
  /// The struct or enum whose constructor or variant the path names.
  TypeId constructed_type(const ValuePath& path);
  /// Gives the type of a variant without fields, a unit struct or a constant that has no generic
  /// arguments, and sets the meaning of the expression or pattern that names it.
  template <class Meaning>
  TypeId name_value(const ValuePath& path, Meaning& meaning);
  /// The arguments of the trait or `impl` around a member that has been found.
  std::vector<TypeId> arguments_around(const Pick& pick, Span span);

  /// Searches with `find(reach)`, and reports if that gives no member or several (members.cpp).
  Pick find_member(TypeId type, ast::Name name, bool is_method,
                   const std::function<Pick(Reach)>& find);
  /// Tells an editor what could stand in place of a name that is being typed.
  void record_members(TypeId type, ast::Name name);

 private:
  LocalId plain_local(const ast::Path& path) const;
  ValuePath resolve_name(const ast::Segment& segment);
  ValuePath resolve_in(const Container& container, const ast::Segment& segment);
  ValuePath resolve_in_type(TypeId type, const ast::Segment& segment);
  ValuePath resolve_in_trait(TypeId bound, const ast::Segment& segment);
  TypeId infer_value(ast::ExprId id, const ValuePath& path);
  ConstId item_value(const ValuePath& path);
  TypeId infer_constant(ast::ExprId id, const ValuePath& path);
  void report_unknown_name(ast::Name name);

  // members.cpp
  void report_ambiguous(const Pick& pick, ast::Name name);
  void report_unreachable(const Pick& pick, TypeId type, ast::Name name);
  void report_unknown_member(TypeId type, ast::Name name, bool is_method);
  /// Says which trait or bound would give the type a member of this name, if one would.
  std::string missing_trait(TypeId type, ast::Name name);
  void consider_members(Suggester& suggester, std::string_view written, TypeId type);
};

}  // namespace gpuc::sema
