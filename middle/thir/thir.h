// THIR: the program as a typed tree with nothing left implicit. Names are resolved, constants are
// values, methods are calls, every dereference is written, `while` and `for` are `Loop`, and every
// exit names its target.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "frontend/interface/interface.h"
#include "frontend/interface/loop_attributes.h"
#include "frontend/types/intrinsics.h"
#include "frontend/types/operators.h"

namespace gpuc::thir {

using ExprId = Id<struct ExprTag>;
using PatternId = Id<struct PatternTag>;
using VariableId = Id<struct VariableTag>;
/// A loop or a labelled block: something that `break` can leave.
using ScopeId = Id<struct ScopeTag>;

struct Variable {
  std::string_view name;
  TypeId type;
  Span span;
  bool is_mutable = false;
};

enum class LoopKind : uint8_t { Loop, While, For };

/// The one place where the lanes that entered a loop together meet again. Every loop has its own.
struct LoopMerge {
  LoopKind written_as = LoopKind::Loop;
  Span keyword;  ///< with the label before it, if there is one
  Unroll unroll;
  /// The attribute is on this loop, or on a loop or the function around it.
  bool maximal_reconvergence = false;
  /// It is a `for` over something that has an end.
  bool is_finite = false;
};

/// Its unroll setting and opt-in, as the dumps show them.
std::string settings_text(const LoopMerge& merge);

struct Scope {
  std::string_view label;          ///< without the quote; empty if it has none
  std::optional<LoopMerge> merge;  ///< nothing for a labelled block
};

// Patterns. A pattern's type is that of the value which it matches.

struct Wildcard {};
struct Binding {
  VariableId variable;
  bool by_reference = false;
  PatternId inner;  ///< of `x @ inner`
};
/// An integer, a float, a `bool` or an enum in `low..=high`. A literal has both the same.
struct Range {
  ConstId low;
  ConstId high;
  /// `low..high`, for floats only: a device may flush the float just below 0.0 to zero.
  bool excludes_high = false;
};
/// One pattern for each member of a tuple, struct, vector or array. In an enum with fields, the
/// first is a `Range` of one tag, and the others may look behind a reference only if that matches.
struct Members {
  List<PatternId> members;
};
/// The elements of a slice, or of an array whose rest is bound. If there is a `..`, then the part
/// at `rest` matches a slice or an array of all that the others leave.
struct Elements {
  List<PatternId> parts;
  std::optional<uint32_t> rest;
};
struct Pointee {
  PatternId inner;
};
struct Alternatives {
  List<PatternId> options;
};

struct Pattern {
  TypeId type;
  Span span;
  std::variant<Wildcard, Binding, Range, Members, Elements, Pointee, Alternatives> node;
};

// Expressions. Operands are evaluated left to right, except where a node says otherwise. An
// expression of type `!` may stand wherever a value is wanted.

struct Literal {
  ConstId value;
};
struct Use {
  VariableId variable;
};
struct Deref {
  ExprId reference;
};
/// A field of a tuple or struct, a component of a vector, or a column of a matrix.
struct Member {
  ExprId base;
  uint32_t index;
};
/// Into an array, a slice, a `RuntimeArray`, a vector or a matrix.
struct Index {
  ExprId base;
  ExprId index;
  /// The compiler wrote it, and knows that it needs no check.
  bool is_in_range = false;
};
/// `&place` or `&mut place`, of a temporary if the operand is no place. A reference to an array may
/// stand where one to a slice is wanted, and a `&mut` where a `&` is, with no node for it.
struct Borrow {
  ExprId place;
};
struct Unary {
  UnaryOp op;
  ExprId operand;
};
/// The operands have one type, except that a shift count is any integer (or vector of them), that
/// arithmetic may pair a scalar with a vector or a matrix, and that `*` takes a matrix and a
/// vector. A comparison with a `bool` result compares whole values (`==` and `!=` any aggregate);
/// one with a vector result compares each component.
struct Binary {
  BinaryOp op;
  ExprId left;
  ExprId right;
  bool means_to_wrap = false;  ///< the compiler's own arithmetic, of whose overflow nobody is told
};
/// `&&` or `||`.
struct Logical {
  bool is_and;
  ExprId left;
  ExprId right;
};
/// `as`, from a scalar or an enum, or between vectors of one length.
struct Cast {
  ExprId operand;
};
/// One operand for each member of the type, in the order of their declaration.
struct Construct {
  List<ExprId> members;
};
/// `[value; N]`.
struct Repeat {
  ExprId value;
};
struct Swizzle {
  ExprId vector;
  std::array<uint8_t, 4> components;  ///< as many as the result has
};
struct Call {
  FunctionId function;
  List<ExprId> arguments;
};
/// The value is evaluated before the place.
struct Assign {
  ExprId place;
  ExprId value;
};
/// As in Rust, the value is evaluated first if both sides are scalars, and the place otherwise.
struct CompoundAssign {
  BinaryOp op;
  ExprId place;
  ExprId value;
};
/// The pattern always matches. Without a value, its variables start out uninitialised.
struct Let {
  PatternId pattern;
  ExprId value;
};
/// Whether the pattern matches, binding its variables: `if let`, `while let` and `let ... else`.
/// It is a whole condition, the operand of a `!` that is, or an operand of the `&&`s that make one.
struct Matches {
  PatternId pattern;
  ExprId value;
};
struct Block {
  List<ExprId> statements;
  ExprId result;
  /// It stands around a `let` with `#[spirv(precise)]`, whose variables outlive it.
  bool is_precise = false;
  /// The same for `#[spirv(relaxed_precision)]`.
  bool is_relaxed = false;
};
struct LabelledBlock {
  ScopeId scope;
  ExprId body;
};
struct Branch {
  ExprId condition;
  ExprId body;
};
/// An `if` with all its `else if`s.
struct If {
  List<Branch> branches;
  ExprId otherwise;
};
struct Arm {
  PatternId pattern;
  ExprId guard;
  ExprId body;
};
/// The arms cover every value.
struct Match {
  ExprId value;
  List<Arm> arms;
};
/// `step` runs between iterations. It is the compiler's own: no call, jump or branch is in it.
struct Loop {
  ScopeId scope;
  ExprId body;
  ExprId step;
};
/// A `for` that is no counted loop. `items` is a `Call` of a generator, which runs `body` for each
/// item that it yields.
struct For {
  ScopeId scope;
  ExprId items;
  VariableId item;
  ExprId body;
};
/// The test of a `while` or `for`, as a statement directly in that loop's body.
struct BreakUnless {
  ScopeId scope;
  ExprId condition;
};
struct Break {
  ScopeId scope;
  ExprId value;
};
struct Continue {
  ScopeId scope;
};
struct Return {
  ExprId value;
};

/// It has the type `!`, but is no exit: see `middle/build/panics.cpp`. `format` is that of
/// `ast::Panic`. An argument is looked at where it is, and not copied.
struct Panic {
  /// A `Text` type, which is far smaller than a string.
  TypeId format;
  List<ExprId> arguments;
};

/// Each argument has the type that its specifier prints.
struct Print {
  /// A `Text` type.
  TypeId format;
  List<ExprId> arguments;
};

/// Goes through the format of a `Panic`. `spec` is what follows the colon in `{0:x}`.
void read_format(std::string_view format, const std::function<void(char)>& text,
                 const std::function<void(uint32_t argument, std::string_view spec)>& value);

struct Expr {
  TypeId type;
  Span span;
  std::variant<Literal, Use, Deref, Member, Index, Borrow, Unary, Binary, Logical, Cast, Construct,
               Repeat, Swizzle, Call, Assign, CompoundAssign, Let, Matches, Block, LabelledBlock,
               If, Match, Loop, For, BreakUnless, Break, Continue, Return, Panic, Print>
      node;
};

/// A user's function, or an instance that the user's code reaches, of any other. Each
/// expression has one parent, and the stores hold nothing that the body does not reach.
struct Function {
  std::string name;  ///< with its module or type: `noise::hash`, `Rng::next`
  Span span;         ///< of the name
  std::vector<PatternId> parameters;
  TypeId result;
  /// Nothing for an intrinsic, or if an error was reported in this function.
  ExprId body;
  std::optional<Intrinsic> intrinsic;
  std::vector<ConstId> constant_arguments;  ///< an intrinsic's last operands
  bool is_library = false;
  /// A library function without `#[inline(never)]`: MIR puts its body in place of each call.
  bool is_inline = false;
  /// A library function that yields the items of a `For`, or hands that work to another.
  bool is_generator = false;
  bool maximal_reconvergence = false;
  bool is_precise = false;
  bool is_relaxed = false;

  Store<ExprId, Expr> exprs;
  Store<PatternId, Pattern> patterns;
  Store<VariableId, Variable> variables;
  Store<ScopeId, Scope> scopes;
  ListPool<ExprId> expr_lists;
  ListPool<PatternId> pattern_lists;
  ListPool<Branch> branches;
  ListPool<Arm> arms;

  /// Leaves what a call of a function that is not inlined needs.
  void free_body() {
    exprs = {};
    variables = {};
    scopes = {};
    expr_lists = {};
    branches = {};
    arms = {};
  }
};

struct Module {
  Store<FunctionId, Function> functions;
  Store<GlobalId, Global> globals;
  std::vector<EntryPoint> entry_points;
};

}  // namespace gpuc::thir
