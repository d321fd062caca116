// What the declaration of each item says: its generic parameters, its bounds and its types. All are
// as written, in terms of the item's own parameters, and `T::Output` is not yet worked out.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <unordered_map>

#include "frontend/items/demand.h"
#include "frontend/items/language_items.h"
#include "frontend/resolve/names.h"

namespace gpuc::sema {

/// A place in the program, which decides what the names in a type or a body refer to.
struct Environment {
  ScopeId scope;
  /// The item whose generic parameters and `Self` are in scope, if any.
  DefId owner;
};

/// Something that a bound asks for:
///
///     T: Add<f32>                  `subject` is the `Item` type `Add<T, f32>`
///     T: Add<f32, Output = T>      also: `subject` is the `Projection`, and `equals` is `T`
struct Predicate {
  TypeId subject;
  TypeId equals;
  Span span;
};

struct GenericParameter {
  TypeId type;
  /// The type of a `const` parameter's value.
  TypeId value_type;
  /// It has no name if it is a trait's `Self` or an `impl Trait`.
  ast::GenericParam written;
  /// The `impl Trait` among a function's parameters that it stands for, if any.
  ast::TypeId anonymous;
  DefId owner;
};

struct Generics {
  /// Those of the trait or `impl` around the item come first, and a trait's first is `Self`.
  std::vector<GenericParameter> parameters;
  /// The type of each parameter.
  std::vector<TypeId> identity;
  uint32_t inherited = 0;

  uint32_t size() const { return identity.size(); }
};

struct Signature {
  std::vector<TypeId> parameters;
  TypeId result = ty::kError;
};

/// What one copy of a library `impl` has for a name in its `#[each(T = Floats)]`.
struct TypeBinding {
  Symbol name;
  TypeId type;
};

/// Gives the value of an expression that stands in a type, which takes the whole checker.
class ConstantReader {
 public:
  /// Gives none after an error.
  virtual ConstId read_constant(ast::ExprId value, TypeId type, Environment environment) = 0;

 protected:
  ~ConstantReader() = default;
};

class Items {
 public:
  Items(ast::Program& program, Names& names, Context& cx, ConstantReader& constants)
      : program(program), tree(program), names(names), cx(cx), constants(constants) {}

  ast::Program& program;
  const Tree tree;
  Names& names;
  Context& cx;
  ConstantReader& constants;
  /// What the calls that are under way keep.
  struct Reading {
    /// How deep they go, for `Demand`.
    uint32_t depth = 0;
    std::vector<ast::TypeId> bounds;
    bool is_naming_bound = false;
  };
  PerThread<Reading> reading;
  uint32_t& depth() { return reading->depth; }

  Environment environment(DefId id) const { return {names[id].scope, id}; }
  /// The expression for the constant that an attribute names, which may be a path: `sizes::WIDTH`.
  ast::ExprId constant_in_attribute(ast::Name name);
  /// The item that a struct, an enum, an `Item` or a `Projection` names, if any.
  DefId definition(TypeId type) const;
  bool is_library(DefId id) const { return names.is_library(names[id].scope); }

  // ---- Types (items.cpp) ----

  const Generics& generics(DefId id);
  /// The default of a parameter that has one, in terms of the parameters before it.
  TypeId default_of(const GenericParameter& parameter);
  /// The type that a struct, enum or alias declares, a constant has, or an `impl` is for.
  TypeId type_of(DefId id, Span use);
  /// What `Self` means inside an item, if anything.
  TypeId self_type(DefId id, Span use);
  const Signature& signature(DefId function, Span use);
  /// These two serve a struct or a variant.
  ast::Struct record(DefId id) const;
  const std::vector<TypeId>& fields(DefId id);
  StructRole role_of(DefId id) const;
  /// The type that tells an enum's variants apart: the enum itself, unless it has fields.
  TypeId tag_of(DefId enumeration);
  /// The trait that an `impl` is of, with its arguments. An inherent one has none.
  TypeId trait_of(DefId impl);
  /// The `Item` type that stands for a function, constant or trait with these arguments.
  TypeId instance(DefId id, std::span<const TypeId> arguments);
  TypeId projection(DefId associated_type, std::span<const TypeId> arguments);
  /// The trait, with its arguments, that has a `Projection` or `Item` as a member.
  TypeId trait_around(TypeId member);
  /// The type that an `impl Trait` in a function's result stands for.
  TypeId hidden_type(DefId function, ast::TypeId written);
  DefId function_hiding(TypeId hidden) const;
  bool derives(DefId type, DefId trait) const;
  /// Reports, and gives true, if what is missing at `use` may come from a procedural macro in the
  /// type's `derive`. `trait` is the name of the trait that is missing, or empty for a member.
  bool report_unknown_derive(DefId type, Span use, std::string_view trait);

  /// Defines one copy of a library `impl`.
  DefId expand(EntryId impl, std::vector<TypeBinding> bindings);
  TypeId bound_by_each(DefId id, Symbol name) const;

  DefId trait(Lang item);
  DefId member(Lang item);
  /// One of the language's structs, with these generic arguments.
  TypeId library_type(Lang item, std::span<const TypeId> arguments);
  /// As `id == trait(item)`, but it parses nothing.
  bool is_trait(DefId id, Lang item) const {
    return tree[names[id].name] == name_of(item).trait && names[id].entry;
  }
  bool is_callable(DefId id) const {
    return is_trait(id, Lang::Fn) || is_trait(id, Lang::FnMut) || is_trait(id, Lang::FnOnce);
  }

  // ---- Bounds (bounds.cpp) ----

  /// All that must hold where the item is used, and so may be assumed inside it.
  const std::vector<Predicate>& predicates(DefId id);
  /// Adds what a trait's supertraits and theirs ask of its arguments.
  void add_implied(Predicate bound, std::vector<Predicate>& out);
  /// What the declaration of a `Projection` or a `Hidden` type promises of it.
  std::vector<Predicate> promises(TypeId type);
  /// The supertraits of a trait and theirs. A cycle among them is reported and cut.
  const std::vector<DefId>& ancestors(DefId trait);
  /// Adds the projections that `name` may mean for a trait with its arguments.
  void find_associated(TypeId bound, ast::Name name, std::vector<TypeId>& found);
  /// The same for `T::name`, by the bounds that are written for the parameter `T`.
  void find_associated(TypeId parameter, DefId owner, ast::Name name, std::vector<TypeId>& found);

  // ---- Words for messages (describe.cpp) ----

  /// `Add<f32>`, without `Self` and without arguments that are defaults.
  std::string trait_name(TypeId bound);
  /// `T: Add<f32>`, or `T::Output == f32`.
  std::string text(const Predicate& predicate);
  /// `noise::hash`, `lerp::<f32>`, `Rng::next` or `<Sun as Light>::power`. `self` is the type of
  /// its `impl`, if it has one.
  std::string instance_name(TypeId instance, TypeId self);
  /// A declaration's first part, on one line.
  std::string heading(DefId id) const;
  void report_cycle(DefId id, Span use);

 private:
  struct Supertrait {
    ast::TypeId written;
    DefId trait;
  };
  /// The facts that few items have.
  struct Bounds {
    Memo<Generics> generics;
    Memo<std::vector<Predicate>> predicates;
    Memo<std::vector<Predicate>> implied;
    Memo<std::vector<Supertrait>> supertraits;
    std::vector<DefId> ancestors;
    Memo<TypeId> trait;
    Memo<std::vector<TypeId>> fields;
    std::vector<TypeBinding> bindings;
  };
  struct Facts {
    const Generics* generics = nullptr;
    Memo<TypeId> type;
    Memo<Signature> signature;
    std::unique_ptr<Bounds> bounds;
  };

  Facts& facts(DefId id);
  Bounds& bounds(DefId id);
  /// Works a fact out once. After a cycle or past a limit it gives `failed`, which is no temporary.
  template <class T, class Compute>
  const T& remember(Memo<T>& memo, DefId id, Span use, const T& failed, Compute compute) {
    if (memo.progress == Progress::Done) return memo.value;
    need_turn();
    if (memo.progress == Progress::UnderWay) {
      report_cycle(id, use);
      return failed;  // NOLINT(bugprone-return-const-ref-from-parameter)
    }
    const Demand demand(depth(), use, cx.diagnostics);
    if (!demand) return failed;  // NOLINT(bugprone-return-const-ref-from-parameter)
    memo.progress = Progress::UnderWay;
    memo.value = compute();
    memo.progress = Progress::Done;
    return memo.value;
  }

  std::vector<ast::TypeId> anonymous_parameters(DefId id) const;
  Generics read_generics(DefId id, std::span<const ast::TypeId> anonymous);
  TypeId read_value_type(ast::TypeId written, DefId id);
  TypeId read_type_of(DefId id);
  std::vector<Predicate> read_predicates(DefId id);
  const std::vector<Supertrait>& supertraits(DefId trait);
  /// The bounds in the item's `where` clause for a type that is written as this name.
  std::vector<ast::TypeId> required_of(Symbol name, DefId id) const;
  bool has_associated(DefId trait, Symbol name);

  const Generics no_generics_;
  const Signature no_signature_;
  const std::vector<Predicate> no_predicates_;
  const std::vector<Supertrait> no_supertraits_;
  const std::vector<TypeId> no_types_;
  std::deque<Facts> facts_;
  std::unordered_map<ast::TypeId, DefId> hiding_functions_;
  std::map<std::pair<DefId, TypeId>, Memo<TypeId>> defaults_;
  std::array<DefId, std::size(kLangNames)> lang_members_;
};

}  // namespace gpuc::sema
