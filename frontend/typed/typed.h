// The typed AST: the syntax tree, and beside each body a table of what its nodes mean.
//
// Nothing is left to look up. A constant is a value unless it depends on a generic parameter, every
// call names one function with its generic arguments, and what Rust does in silence (`a.b` through
// a reference, `a.f()` borrowing `a`) is an `Adjustment`.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "frontend/resolve/name_use.h"
#include "frontend/syntax/ast.h"
#include "frontend/types/intrinsics.h"
#include "frontend/values/constant.h"

namespace gpuc {

using FunctionId = Id<struct FunctionTag>;
using LocalId = Id<struct LocalTag>;

/// A variable. The alternatives of `A(x) | B(x)` share one.
struct Local {
  ast::Name name;
  TypeId type;
  ast::PatId pattern;  ///< the first that binds it
  Span scope;          ///< where its name can be used
  bool is_mutable = false;
  bool is_parameter = false;
  bool has_value = true;  ///< false for `let x;`
  /// The expressions that name it, and those of them that are the target of an assignment.
  uint32_t mentions = 0;
  uint32_t assignments = 0;
};

/// What happens to a value before its parent uses it: `*` some times, then perhaps `&` or `&mut`.
/// As in THIR, nothing marks `!` to any type, `&mut T` to `&T`, or `&[T; N]` to `&[T]`.
struct Adjustment {
  enum class Borrow : uint8_t { None, Shared, Mutable };
  uint16_t derefs = 0;
  Borrow borrow = Borrow::None;
  /// A `Vec3A` becomes the `Vec3` that an image takes, as spirv-std's take either.
  bool unpads = false;
};

/// One of the dereferences of an `Adjustment`, if `Deref` takes part in them.
struct DerefStep {
  TypeId target;
  /// The `Item` that it calls. A reference needs none.
  TypeId method;
};

/// One step of a `for` loop's head, after its source.
struct Adaptor {
  enum class Kind : uint8_t { Rev, StepBy, Enumerate, Copied };
  Kind kind;
  ast::ExprId step;  ///< of `StepBy`: a `usize`
};

namespace meaning {

/// A `Field` or `TupleField`, by position.
struct Member {
  uint32_t index;
};
/// A `StructLit` or `StructPat`: the position of each field that is written, in the order written.
/// The type may be a vector or a matrix.
struct Fields {
  List<uint32_t> positions;
};
/// A `Call` of a tuple struct's name; or a `Path` of a function, whose value holds nothing.
struct Construct {};
/// An expression or a pattern that names a variant of an enum with fields. `positions` are as those
/// of `Fields`, among the variant's own fields, and are empty unless braces are written.
struct Variant {
  uint32_t index;
  List<uint32_t> positions;
};
/// A `Try`. `failure` is the variant that it returns at, in a value of the type `result`.
struct Try {
  uint32_t failure;
  TypeId result;
  /// For a `Result`, the `Item` type of the `from` that converts its error.
  TypeId conversion;
};
/// A `Call`; a `MethodCall`, whose adjusted receiver is the first argument; or an operator, `*` or
/// `[]` that calls its trait's method. The last two borrow their operand, and dereference the
/// result. A `Call` whose callee has a type calls `Fn::call` or its kin, with the adjusted callee
/// and a tuple of the arguments.
struct Instance {
  TypeId item;
};
/// A `Path` whose value differs between instances: an `Item` or a `const` parameter.
struct Constant {
  TypeId item;
};
/// A `Break` or `Continue`, and the `Loop`, `While`, `For` or labelled `Block` that it names.
struct Jump {
  ast::ExprId target;
};
/// A `For` that is a counted loop, of whose `iterable` only `source` and the steps are evaluated.
/// Any other is the `Instance` of `IntoIterator::__for_loop`.
struct Iteration {
  enum class Over : uint8_t {
    Range,       ///< `source` is a `Range` of integers with a low end
    Values,      ///< adjusted, it is an array
    References,  ///< adjusted, it is a reference to an array or slice; the items are as mutable
  };
  Over over;
  ast::ExprId source;
  /// In the order written.
  List<Adaptor> adaptors;
};
/// A `BindingPat` that declares a variable. `ref` and default binding modes are applied.
struct Binding {
  LocalId local;
  bool by_reference;
};

}  // namespace meaning

/// - `LocalId`: a `Path`.
/// - `ConstId`: the whole expression, whose children mean nothing. So is every literal, negated
///   literal, most other `Path`s (but a callee), and each end of a `ValuePat` or `RangePat`.
///
/// Other operators mean nothing more: their adjusted operands are those that THIR's nodes take. A
/// `Cast` may be to the type that it has already. A function's name as a callee and a `Repeat`'s
/// count have no entry. In the target of a destructuring `Assign`, each part has the type of the
/// value that it receives.
using ExprMeaning = std::variant<std::monostate, LocalId, ConstId, meaning::Member, meaning::Fields,
                                 meaning::Construct, meaning::Instance, meaning::Constant,
                                 meaning::Jump, meaning::Iteration, meaning::Variant, meaning::Try>;

struct ExprInfo {
  /// Before the adjustment. None for a node that is no value of this body.
  TypeId type;
  Adjustment adjustment;
  ExprMeaning meaning;
};

/// A `ValuePat`, and a `BindingPat` that names a constant, have a `ConstId`, perhaps an aggregate.
using PatMeaning =
    std::variant<std::monostate, meaning::Binding, ConstId, meaning::Fields, meaning::Variant>;

struct PatInfo {
  /// Of the value that it is given.
  TypeId type;
  /// The references that it looks through first, as `(a, b)` does when given a `&(A, B)`.
  uint16_t derefs = 0;
  PatMeaning meaning;
};

/// A variable around a closure, or a field of one, that the closure uses.
struct Capture {
  /// One of the expressions that name it. It has no index in it, and does not end in a `*`.
  ast::ExprId place;
  /// What the closure holds: a value, or with `by_reference` a reference to the place.
  TypeId type;
  bool by_reference = false;
  /// The closure holds a value, and its body needs that very value and no copy of it.
  bool is_lent = false;
};

struct TypedClosure {
  /// Its parameters and the variables inside it are the locals `[first_local, end_local)`.
  uint32_t first_local = 0;
  uint32_t end_local = 0;
  std::vector<Capture> captures;
  /// The expressions inside it that name a capture, each with the position of that.
  std::unordered_map<ast::ExprId, uint32_t> uses;
};

/// A side table for the nodes of one body, whose ids lie close together.
template <class I, class T>
class NodeTable {
 public:
  /// Makes room for the ids `[first, end)`.
  [[gnu::noinline]] void cover(uint32_t first, uint32_t end) {
    if (items_.empty()) first_ = first;
    if (first < first_) {
      const uint32_t added = std::min<size_t>(first_, first_ - first + items_.size());
      items_.insert(items_.begin(), added, T());
      first_ -= added;
    }
    if (end - first_ > items_.size()) items_.resize(end - first_);
    size_ = items_.size();
  }
  /// Makes room for it, which invalidates references.
  T& at(I id) {
    if (!contains(id)) [[unlikely]] {
      cover(id.index, id.index + 1);
    }
    return items_[id.index - first_];
  }
  bool contains(I id) const { return id.index - first_ < size_; }
  const T& operator[](I id) const { return contains(id) ? items_[id.index - first_] : kNothing; }
  /// The ids that may have an entry.
  ast::IdSlice<I> ids() const { return {first_, first_ + size_}; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }

 private:
  static constexpr T kNothing{};
  uint32_t first_ = 0;
  uint32_t size_ = 0;  // that of `items_`, which would cost each look-up a division
  std::vector<T> items_;
};

/// The code of a function or of a constant, in terms of its generic parameters.
struct Body {
  /// An intrinsic has none, nor has a trait's required method. It may be adjusted.
  ast::ExprId root;
  /// Something in it or that it uses is wrong and has been reported. The tables then hold what
  /// could be worked out, for an editor; otherwise they are whole and no type is `Error`.
  bool has_error = false;
  /// All that its types hold.
  Contents contents = 0;
  NodeTable<ast::ExprId, ExprInfo> exprs;
  NodeTable<ast::PatId, PatInfo> pats;
  Store<LocalId, Local> locals;
  /// Its blocks, `if`s, `match`es, loops and closures, in order of id, for the passes that need no
  /// more.
  std::vector<ast::ExprId> constructs;
  ListPool<uint32_t> positions;
  ListPool<Adaptor> adaptors;
  std::map<ast::ExprId, std::vector<DerefStep>> deref_steps;
  /// The instances of `deref_mut` and `index_mut` that it calls.
  std::vector<TypeId> mutable_methods;
  std::map<ast::ExprId, TypedClosure> closures;

  const ExprInfo& operator[](ast::ExprId id) const { return exprs[id]; }
  const PatInfo& operator[](ast::PatId id) const { return pats[id]; }
  const Local& operator[](LocalId id) const { return locals[id]; }
};

/// An `impl Trait` in a function's result, and the type that its body gives there.
struct HiddenType {
  TypeId hidden;
  TypeId type;
};

struct TypedFunction {
  sema::DefId def;
  ast::ItemId item;  ///< a `Function`
  std::string name;  ///< of one that is in no `impl`, with its module: `noise::hash`
  std::vector<TypeId> parameters;
  TypeId result;
  std::vector<HiddenType> hidden_types;
  std::optional<Intrinsic> intrinsic;
  bool is_library = false;
  /// It is in a crate other than the root.
  bool is_of_dependency = false;
  /// It is in an `impl` or a trait.
  bool is_associated = false;
  /// It has generic parameters, or its `impl` or trait has.
  bool is_generic = false;
  bool maximal_reconvergence = false;
  bool is_precise = false;
  bool is_relaxed = false;
  Body body;
};

/// A call as an editor shows it, with its generic arguments put in.
struct CallUse {
  ast::ItemId item;
  std::string name;
  std::vector<TypeId> parameters;
  TypeId result;
  /// For a trait's method: the name in the `impl` that applies, if the types decide that.
  Span implementation;
  /// The type of that `impl`, or of the one that the function is in. A free function has none.
  TypeId owner;
};

/// An editor puts this in the text, to learn what may stand in its place.
inline constexpr std::string_view kNameBeingTyped = "__cursor";

struct CheckedProgram {
  /// By `FunctionId`: all of the user's, and the library's that any body names.
  std::deque<TypedFunction> functions;
  /// The user's `const` items.
  struct Constant {
    ast::ItemId item;
    ConstId value;  ///< none if it is generic, or after an error
    Body body;
  };
  std::deque<Constant> constants;

  Mentions mentions;
  /// The root modules of the crates whose entry points count, the root crate's first.
  std::vector<ast::ItemId> linked_crates;

  /// These three are empty unless `CheckOptions::record_names`.
  std::vector<NameUse> names;
  std::unordered_map<ast::ExprId, CallUse> calls;
  /// The members of traits that may stand in place of `kNameBeingTyped`.
  std::vector<ast::ItemId> members;

  const TypedFunction& operator[](FunctionId id) const { return functions[id.index]; }
  TypedFunction& operator[](FunctionId id) { return functions[id.index]; }
  IdRange<FunctionId> function_ids() const { return {static_cast<uint32_t>(functions.size())}; }
};

}  // namespace gpuc
