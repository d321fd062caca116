// What is known of the program's items: their types, signatures and values. Items come in any order
// and need each other (a type's length may call a `const fn`), so each fact is worked out when it
// is first asked for, and asking for one that is under way is a cycle.
#pragma once

#include <array>
#include <deque>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "frontend/base/hash.h"
#include "frontend/check/check.h"
#include "frontend/check/inference.h"
#include "frontend/check/names.h"

namespace gpuc::sema {

/// What the names in a type or a body refer to.
struct Environment {
  struct Generic {
    Symbol name;
    Ty type;
    ConstId value;  ///< of a `const` parameter
  };
  static constexpr size_t kMostGenerics = 6;

  ScopeId scope;
  Ty self;
  uint32_t generic_count = 0;
  std::array<Generic, kMostGenerics> generics;

  void add(const Generic& generic) { generics.at(generic_count++) = generic; }
  std::span<const Generic> bound() const { return {generics.data(), generic_count}; }
  const Generic* find(Symbol name) const;
};

/// Makes `Self` the given type. An `impl` of a slice serves arrays too.
bool match_self(const Environment& environment, Ty type, Inference& inference);

/// A variable that is in scope. The bodies that are being checked share one stack of these.
struct ScopedLocal {
  Symbol name;
  LocalId local;
  ScopeId scope;
  uint32_t shadowed;  ///< the position of the one before it with this name
};

class Checker {
 public:
  static constexpr uint32_t kNoLocal = UINT32_MAX;

  Checker(ast::Program& program, Context& cx, const CheckOptions& options);
  TypedProgram run(ast::ItemId root);

  ast::Program& program;
  const Tree tree;
  Context& cx;
  TypedProgram typed;
  Names names;
  std::vector<ScopedLocal> locals;
  Store<Symbol, uint32_t> innermost_local;
  /// How deep the checker's own calls go, in expressions.
  uint32_t depth = 0;

  // ---- Types (item_types.cpp) ----

  /// Of a struct, enum, alias or built-in. The fields or variants may not have been read yet.
  TypeId type_of(DefId id, Span use);
  /// The struct or enum that declares it, or none.
  DefId definition_of(TypeId type) const;
  /// Reads all that is inside the type. False if no value can have it, which is reported once.
  bool validate(TypeId type, Span use) {
    return type <= ty::kUnit ? type != ty::kError : validate_compound(type, use);
  }
  /// Of a valid type: it is or ends in a slice.
  bool is_unsized(TypeId type) const { return type > ty::kUnit && facts_[type].is_unsized; }
  /// As `validate`, for the type of a variable or a result.
  bool validate_value(TypeId type, Span use);
  void report_never(Span span);
  /// The position of a field of a struct, vector or matrix.
  std::optional<uint32_t> find_field(TypeId type, Symbol name);
  /// None after an error.
  ConstId variant_value(DefId variant, Span use);
  /// What `default()` gives. None after an error.
  ConstId default_value(TypeId type, Span use);
  /// Whether `<` applies to a valid type. One that is too large to compare is reported.
  bool is_ordered(TypeId type, Span use);
  /// Text that may have declared a field or member of it was skipped.
  bool has_gaps(TypeId type) const;

  // ---- Members and generics (members.cpp) ----

  /// The functions and constants of this name in the `impl`s of a type, private ones too.
  std::span<const DefId> members(TypeId type, Symbol name);
  /// An `impl` whose type could not be read has a member of this name.
  bool is_stray_member(Symbol name) const {
    return declared_members_.contains(pair_key(ty::kError, name));
  }
  /// The public ones whose names are close to what was written.
  void consider_members(Suggester& suggester, std::string_view written, TypeId type);
  /// For an item in an `impl` or not, with a fresh variable for each generic of the `impl`.
  Environment environment_of(DefId id, Inference& inference);
  TypeSet bound_of(const ast::GenericParam& parameter);

  // ---- Functions and constants (checker.cpp) ----

  /// Whether a call must fill in generic arguments.
  bool is_generic(DefId function) const;
  /// The environment's types are all known. None after an error.
  FunctionId instance(DefId function, const Environment& environment, Span use);
  ConstId constant_value(DefId constant, const Environment& environment, Span use);
  /// Of an expression that stands in a type or an enum.
  ConstId evaluate(ast::ExprId expr, TypeId type, const Environment& environment);
  /// The type that an item's declaration spells.
  TypeId read_type(ast::TypeId type, const Environment& environment);

 private:
  enum class Progress : uint8_t { NotBegun, UnderWay, Done };

  /// Counts one fact that waits for another against the depth of the stack.
  class Demand {
   public:
    Demand(Checker& checker, Span use);
    Demand(const Demand&) = delete;
    ~Demand();
    /// False, after an error, if the chain is too long.
    explicit operator bool() const { return is_allowed_; }

   private:
    Checker& checker_;
    bool is_allowed_;
  };

  struct TypeFacts {
    Progress progress = Progress::NotBegun;
    bool is_valid = true;
    bool is_unsized = false;
    uint32_t depth = 0;
    uint64_t scalars = 1;
    /// With those of each field, and of an array's element once.
    uint64_t fields = 0;
    ConstId default_value;
  };
  struct Instance {
    DefId def;
    Environment environment;
    Progress body = Progress::NotBegun;
  };
  /// A generic item and its arguments.
  using InstanceKey = std::array<uint32_t, 1 + Environment::kMostGenerics>;
  struct InstanceHash {
    size_t operator()(const InstanceKey& key) const noexcept {
      // The definition is added unmixed, so that neighbours in the source share cache lines.
      return key[0] + std::accumulate(key.begin() + 1, key.end(), uint64_t{0}, hash_mix);
    }
  };
  template <class T>
  struct Memo {
    Progress progress = Progress::NotBegun;
    T value;
  };

  static uint64_t pair_key(TypeId type, Symbol name) {
    return uint64_t{type.index} << 32 | name.index;
  }
  static InstanceKey key_of(DefId id, const Environment& environment);
  void report_cycle(DefId id, Span use);

  TypeId declare_type(DefId id);
  bool validate_compound(TypeId type, Span use);
  TypeFacts examine(TypeId type, Span use);
  void add_part(TypeFacts& whole, TypeId outer, TypeId part, Span span, bool may_be_unsized);
  TypeFacts read_fields(TypeId type);
  void read_struct_repr(TypeId type, List<ast::Attr> attrs);
  bool read_variants(TypeId type);
  TypeId read_enum_repr(List<ast::Attr> attrs);
  bool derives(DefId id, std::string_view trait) const;
  ConstId default_variant(TypeId type, Span use);
  ConstId default_members(TypeId type, Span use);

  void index_impls();
  void index_impl(DefId impl);
  TypeId impl_type(DefId impl);
  TypeSet read_bound(ast::Name name);

  bool gives_up() const;
  void check_item(DefId id);
  TypedFunction read_signature(DefId id, const Environment& environment);
  const TypedFunction* checked_function(FunctionId id);
  ConstId evaluate_body(const Body& body);
  ConstId attribute_constant(FunctionId function, ast::Name name);

  /// For types in which nothing is left to infer.
  Inference no_inference_;
  std::unordered_map<DefId, Memo<TypeId>> item_types_;
  std::unordered_map<TypeId, DefId> definitions_;
  Store<TypeId, TypeFacts> facts_;
  std::unordered_map<uint64_t, uint32_t> fields_;
  std::unordered_set<TypeId> types_with_gaps_;

  uint32_t next_impl_ = 0;
  std::unordered_map<DefId, TypeId> impl_types_;
  std::unordered_map<uint64_t, std::vector<DefId>> declared_members_;
  std::unordered_map<uint64_t, std::vector<DefId>> library_members_;
  std::unordered_map<Symbol, TypeSet> bounds_;

  std::unordered_map<InstanceKey, Memo<FunctionId>, InstanceHash> function_ids_;
  std::deque<Instance> instances_;  // by `FunctionId`
  std::unordered_map<InstanceKey, Memo<ConstId>, InstanceHash> constants_;
  uint32_t steps_left_;
  size_t pattern_steps_ = 0;
  uint64_t ordered_scalars_ = 0;
};

}  // namespace gpuc::sema
