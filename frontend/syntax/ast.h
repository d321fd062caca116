// The program as it was written, less what cannot matter: parentheses, `unsafe`, lifetimes and
// whatever a false `cfg` removed.
//
// Nodes lie in flat stores and name each other by id, children before parents. An id that a comment
// calls optional may be none. An `Error` node stands where an error has already been reported, so
// later stages accept it in silence. No tree is deeper than `limits::kChain`.
#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "frontend/base/id.h"
#include "frontend/base/span.h"
#include "frontend/syntax/symbol.h"

namespace gpuc::ast {

// Declared first, so that a tag of the same name in an outer namespace is not taken for one of
// them.
struct ExprTag;
struct PatTag;
struct TypeTag;
struct ItemTag;

using ExprId = Id<ExprTag>;
using PatId = Id<PatTag>;
using TypeId = Id<TypeTag>;
using ItemId = Id<ItemTag>;
using HeadId = Id<struct HeadTag>;
using ClosureId = Id<struct ClosureTag>;
using SegmentId = Id<struct SegmentTag>;

/// An identifier or a label (with its `'`), and where it stands. False where none was written.
struct Name {
  Symbol symbol;
  Span span;
  explicit operator bool() const { return static_cast<bool>(symbol); }
};

struct Error {};

// ---- Literals ----

enum class Suffix : uint8_t {
  None,
  U8,
  I8,
  U16,
  I16,
  U32,
  I32,
  U64,
  I64,
  Usize,
  Isize,
  F16,
  F32,
  F64
};

/// Never has a float's suffix: `1f32` is a `FloatLit`. A minus sign is a `Unary` around it.
struct IntLit {
  uint64_t value;
  Suffix suffix;
};
/// Rounded once to each width, as rounding twice can differ. Infinite where it does not fit.
struct FloatLit {
  double f64;
  float f32;
  Suffix suffix;
};
struct BoolLit {
  bool value;
};

// ---- Attributes ----

/// The contents, with escapes decoded. Only an attribute, a macro and `expect` can take a string.
struct StringLit {
  Symbol text;
};
/// The `f32` of `type = f32`.
struct Word {
  Symbol text;
};
/// Tokens of no form below, such as `N * 2`. Nothing has been reported: rustc's attributes hold
/// any.
struct OtherTokens {};

using AttrValue =
    std::variant<std::monostate, IntLit, FloatLit, BoolLit, StringLit, Word, OtherTokens>;

/// One of `name`, `name = value`, `name(arguments)` and, as an argument, a bare `value`:
///
///     #[spirv(compute(threads(8, 8), entry_point_name = "blur"))]
///
/// `cfg` and `cfg_attr` have been evaluated and never appear.
struct Attr {
  /// A path is one symbol, `clippy::all`. Keywords and `2D` are names here.
  Name name;
  /// Without the `#[` and `]`.
  Span span;
  AttrValue value;
  Span value_span;
  /// A minus sign stands before the number in `value`.
  bool negative = false;
  bool has_parentheses = false;
  List<Attr> arguments;
};

// ---- Paths and types ----

/// A lone name, as in `f::<N>`, is a type here even if it names a constant.
using GenericArg = std::variant<TypeId, ExprId>;

struct Segment {
  Name name;
  List<GenericArg> arguments;
};

/// `a::b::<T>::c`, or `<T>::c`. It has at least one segment. A leading `::` is a segment too,
/// `sym::kCrates`.
struct Path {
  List<Segment> segments;
  /// Optional: the `T` of `<T>::c`, or an `AsTrait`.
  TypeId qualifier;
};

struct RefType {
  TypeId pointee;
  bool is_mut;
};
/// `()` is the tuple of nothing.
struct TupleType {
  List<TypeId> elements;
};
struct ArrayType {
  TypeId element;
  ExprId length;
};
struct SliceType {
  TypeId element;
};
/// `Image!(2D, type = f32, sampled)`.
struct ImageType {
  List<Attr> arguments;
};
struct NeverType {};
/// `_`.
struct InferType {};
/// `impl Shape + Copy`. Here and below, a bound is a `Path`; lifetimes and `?Sized` are left out.
struct ImplType {
  List<TypeId> bounds;
};
/// `T as Trait`, which is only the qualifier of a path.
struct AsTrait {
  TypeId type;
  TypeId trait;
};
/// `Output = T` or `Output: Copy`, which is only a generic argument.
struct AssociatedArgument {
  Name name;
  /// Optional.
  TypeId type;
  List<TypeId> bounds;
};

struct Type {
  Span span;
  std::variant<Error, Path, RefType, TupleType, ArrayType, SliceType, ImageType, NeverType,
               InferType, ImplType, AsTrait, AssociatedArgument>
      kind;
};

// ---- Patterns ----

struct WildPat {};
/// `..` among the elements of a tuple, tuple struct or array pattern. At most one stands in each,
/// and none elsewhere, but that an array's may be bound: `rest @ ..`.
struct RestPat {};
/// `ref mut name @ pattern`. A lone name may turn out to be a constant, a variant or a unit struct.
struct BindingPat {
  Name name;
  /// Optional.
  PatId pattern;
  bool by_ref;
  /// With `by_ref`, it is the reference that is `mut`.
  bool is_mut;
};
/// A literal, a negated literal, or a `Path` that is more than a lone name.
struct ValuePat {
  ExprId value;
};
/// Either end is optional, and is written as a `ValuePat` is or as a lone name.
struct RangePat {
  ExprId low;
  ExprId high;
  bool inclusive;
};
struct RefPat {
  PatId pointee;
  bool is_mut;
};
struct TuplePat {
  List<PatId> elements;
};
struct ArrayPat {
  List<PatId> elements;
};
struct TupleStructPat {
  TypeId type;
  List<PatId> elements;
};
/// The shorthand `x` has been spelled out as `x: x`.
struct FieldPat {
  Name name;
  PatId pattern;
};
struct StructPat {
  TypeId type;
  List<FieldPat> fields;
  bool has_rest;
};
struct OrPat {
  List<PatId> alternatives;
};

struct Pat {
  Span span;
  std::variant<Error, WildPat, RestPat, BindingPat, ValuePat, RangePat, RefPat, TuplePat, ArrayPat,
               TupleStructPat, StructPat, OrPat>
      kind;
};

// ---- Statements ----

/// `let pattern: type = value else otherwise;` All but the pattern are optional.
struct Let {
  PatId pattern;
  TypeId type;
  ExprId value;
  ExprId otherwise;
};
/// Without a semicolon it is a block, `if`, `match` or loop, and must have the type `()`.
struct ExprStmt {
  ExprId expr;
  bool has_semicolon;
};
struct ItemStmt {
  ItemId item;
};

struct Stmt {
  Span span;
  /// Those before an item, a loop or a block are on that instead.
  List<Attr> attrs;
  std::variant<Let, ExprStmt, ItemStmt> kind;
};

// ---- Expressions ----

enum class UnaryOp : uint8_t { Neg, Not, Deref };
// clang-format off
enum class BinaryOp : uint8_t {
  Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr,
  Eq, Ne, Lt, Le, Gt, Ge,
  And, Or,
};
// clang-format on

std::string_view spelling(Suffix suffix);
std::string_view spelling(UnaryOp op);
std::string_view spelling(BinaryOp op);

struct Unary {
  UnaryOp op;
  ExprId operand;
};
/// `&place` or `&mut place`.
struct Borrow {
  ExprId operand;
  bool is_mut;
};
struct Binary {
  BinaryOp op;
  ExprId left;
  ExprId right;
};
/// The target may destructure: a `Tuple`, `Array`, `StructLit` or `Call` of targets, in which `_`
/// is an `Underscore` and `..` is a `Range` with no ends.
struct Assign {
  ExprId target;
  ExprId value;
};
/// `target += value` and its kin.
struct CompoundAssign {
  BinaryOp op;
  ExprId target;
  ExprId value;
};
/// `_`, which means something only in the target of an `Assign`. The parser does not check that.
struct Underscore {};
struct Cast {
  ExprId operand;
  TypeId type;
};
/// `panic!`, in terms of which the parser has written out `assert!` and their kin. In `format`,
/// each argument is named by its number, as in `{0}` or `{1:x}`, and a brace is doubled.
struct Panic {
  Symbol format;
  List<ExprId> arguments;
};
/// `debug_printf!`. Its format is C's, and has a specifier for each argument.
struct Print {
  Symbol format;
  /// The literal, for its place. It is none if there are no arguments at all.
  ExprId string;
  List<ExprId> arguments;
};
/// `operand?`.
struct Try {
  ExprId operand;
};
/// `let pattern = value`, which means something only as the condition of an `if` or a `while`, or
/// as an operand of the `&&`s that make one. The parser does not check that.
struct LetTest {
  PatId pattern;
  ExprId value;
};
/// Either end is optional.
struct Range {
  ExprId low;
  ExprId high;
  bool inclusive;
};
struct Call {
  ExprId callee;
  List<ExprId> arguments;
};
struct MethodCall {
  ExprId receiver;
  SegmentId method;
  List<ExprId> arguments;
};
struct Field {
  ExprId base;
  Name name;
};
/// `pair.0`.
struct TupleField {
  ExprId base;
  uint32_t index;
};
struct Index {
  ExprId base;
  ExprId index;
};
struct Tuple {
  List<ExprId> elements;
};
struct Array {
  List<ExprId> elements;
};
/// `[value; count]`.
struct Repeat {
  ExprId value;
  ExprId count;
};
/// The shorthand `x` has been spelled out as `x: x`. A tuple struct's names are "0", "1" and so on.
struct FieldInit {
  Name name;
  ExprId value;
};
struct StructLit {
  TypeId type;
  List<FieldInit> fields;
  /// Optional: `..base`. A bare `..`, as an assignment's target may have, is an `Underscore`.
  ExprId base;
};

/// What may stand before a loop or block: `#[spirv(unroll)] 'rows:`. Attributes before any other
/// expression that is not a whole statement wrap it in a `Block`, to have somewhere to be.
struct Head {
  List<Attr> attrs;
  Name label;
};
/// Every `body` below is one, or an `Error`. A `head` is optional: `Program` gives an empty one.
struct Block {
  HeadId head;
  List<Stmt> statements;
  /// Optional: the value.
  ExprId tail;
};
/// `if condition body`.
struct Branch {
  ExprId condition;
  ExprId body;
};
/// A whole `else if` chain, so that a long one does not nest.
struct If {
  List<Branch> branches;
  /// Optional: the last `else`.
  ExprId otherwise;
};
struct Arm {
  Span span;
  List<Attr> attrs;
  PatId pattern;
  /// Optional.
  ExprId guard;
  ExprId value;
};
struct Match {
  ExprId scrutinee;
  List<Arm> arms;
};
/// A loop's span starts at its keyword, after its head.
struct Loop {
  HeadId head;
  ExprId body;
};
struct While {
  HeadId head;
  ExprId condition;
  ExprId body;
};
struct For {
  HeadId head;
  PatId pattern;
  ExprId iterable;
  ExprId body;
};
/// A jump's label and value are optional.
struct Break {
  Name label;
  ExprId value;
};
struct Continue {
  Name label;
};
struct Return {
  ExprId value;
};

struct Param;
/// `move |params| -> result`. The result and the type of each parameter are optional.
struct ClosureHead {
  List<Param> params;
  TypeId result;
  /// The expressions inside the closure have the ids from this one up to its own.
  uint32_t first_expr = 0;
  bool is_move = false;
};
struct Closure {
  ClosureId head;
  ExprId body;
};

struct Expr {
  /// With the parentheses around it, if any.
  Span span;
  std::variant<Error, IntLit, FloatLit, BoolLit, Path, Unary, Borrow, Binary, Assign,
               CompoundAssign, Underscore, Cast, Range, Call, MethodCall, Field, TupleField, Index,
               Tuple, Array, Repeat, StructLit, Block, If, Match, Loop, While, For, Break, Continue,
               Return, Closure, Try, LetTest, Panic, Print, StringLit>
      kind;
};
static_assert(sizeof(Expr) <= 32, "expressions are most of a program's memory");

// ---- Items ----

/// `pub(in path)` counts as `Crate`, and `pub(self)` as `Private`.
enum class Visibility : uint8_t { Private, Super, Crate, Public };

/// `T: Float + Signed = f32`, or `const N: u32 = 3`.
struct GenericParam {
  Name name;
  List<TypeId> bounds;
  /// Optional: the type of a `const` parameter.
  TypeId const_type;
  /// Optional, and at most one of the two.
  TypeId default_type;
  ExprId default_value;
};

/// `type: bounds` in a `where` clause.
struct Requirement {
  TypeId type;
  List<TypeId> bounds;
};

/// `&mut self` has been spelled out as `self: &mut Self`, and so have its kin.
struct Param {
  Span span;
  List<Attr> attrs;
  PatId pattern;
  TypeId type;
};
struct Function {
  List<Param> params;
  /// Optional.
  TypeId result;
  /// Optional in a trait, and in the standard library for an intrinsic.
  ExprId body;
  /// The first parameter is `self`.
  bool has_self = false;
  bool is_const = false;
};
struct Const {
  TypeId type;
  /// Optional in a trait.
  ExprId value;
};
/// A tuple struct's names are "0", "1" and so on.
struct FieldDecl {
  Name name;
  Span span;
  Span doc;
  List<Attr> attrs;
  Visibility visibility;
  TypeId type;
};
enum class StructForm : uint8_t { Named, Tuple, Unit };
struct Struct {
  List<FieldDecl> fields;
  StructForm form;
};
struct Variant {
  Name name;
  Span doc;
  List<Attr> attrs;
  Struct payload;
  /// Optional.
  ExprId discriminant;
};
struct Enum {
  List<Variant> variants;
};
struct TypeAlias {
  /// Only in a trait are there bounds, and only there is the type optional.
  List<TypeId> bounds;
  TypeId type;
};
/// The items of these two are functions, constants, aliases and `Error`s, and follow the `{` that
/// is at the offset `brace`.
struct Trait {
  List<TypeId> supertraits;
  List<ItemId> items;
  uint32_t brace = 0;
};
struct Impl {
  /// Optional.
  TypeId trait;
  TypeId type;
  List<ItemId> items;
  uint32_t brace = 0;
};
/// Inline, in a file of its own, or the root of a file that was given.
struct Module {
  List<ItemId> items;
  /// Where its items are, which for `mod name;` is another file than the item's own span.
  Span contents;
};
/// One leaf of a `use` tree: `use a::{self, b as c, d::*}` has `a`, `a::b` and `a::d`.
struct Import {
  List<Name> path;
  /// What it is called here, which may be `_`. None for `*`.
  Name name;
  /// It was `a::{self}`, which leaves out a function or constant that is also called `a`.
  bool is_self = false;
};
struct Use {
  List<Import> imports;
};
/// The item's name is what the crate is called here.
struct ExternCrate {
  Name crate;
};

/// The ids `[first, end)`.
template <class I>
struct IdSlice {
  uint32_t first = 0;
  uint32_t end = 0;
  uint32_t size() const { return end - first; }
  bool contains(I id) const { return first <= id.index && id.index < end; }
};

/// An `Error` item that has a name defines it, as both a type and a value, so that no use of it is
/// reported: a `static`, or a module whose file is missing.
struct Item {
  /// From its visibility or first keyword to its end.
  Span span;
  /// None for an `impl`, a `use` and a file's root.
  Name name;
  /// From the first `///` to the end of the last; for a file's root, its `//!` lines.
  Span doc;
  /// Outer, then inner.
  List<Attr> attrs;
  Visibility visibility = Visibility::Private;
  /// Text inside it was skipped after an error, so a name that is missing may have been there.
  bool has_gaps = false;
  /// Every expression and pattern inside it, from its signature on, lies in these. So do those of
  /// the items within it, and some that nothing refers to.
  IdSlice<ExprId> exprs;
  IdSlice<PatId> pats;
  List<GenericParam> generics;
  List<Requirement> requirements;
  std::variant<Error, Function, Const, Struct, Enum, TypeAlias, Trait, Impl, Module, Use,
               ExternCrate>
      kind;
};

/// An item with no name that the parser passed over, such as a macro's call. Its words tell what it
/// may have declared.
struct SkippedItem {
  Span span;
  /// These are optional: the name before its `!`, and the name after `macro_rules!`.
  Symbol called_macro;
  Symbol defined_macro;
  /// Each name in it, once.
  std::vector<Symbol> words;
  /// The names that stand as a trait does in `impl Trait for`.
  std::vector<Symbol> implemented;
};

// ---- Crates ----

using CrateId = Id<struct CrateTag>;

/// What a crate calls one of its dependencies.
struct CrateLink {
  enum class Kind : uint8_t { Crate, BuiltIn, Absent, ProceduralMacros };
  Symbol name;
  Kind kind;
  /// The package's own name, with `_` for `-`.
  Symbol package;
  /// It is none unless the kind is `Crate`.
  CrateId crate;
};

/// A source file that is given on its own is a crate too.
struct Crate {
  ItemId root;
  std::vector<CrateLink> links;
  bool has_manifest = false;
  /// In that edition, the path of a `use` starts from the crate's root.
  bool is_of_2015 = false;
};

/// Every file of one compilation, the standard library's too. `program[x]` gives the node of an id,
/// the nodes of a list or the text of a symbol. Parsing another file keeps ids and lists good, but
/// not references and spans into the stores.
struct Program {
  Symbols symbols;
  Store<ExprId, Expr> exprs;
  Store<PatId, Pat> pats;
  Store<TypeId, Type> types;
  Store<ItemId, Item> items;
  Store<HeadId, Head> heads;
  Store<SegmentId, Segment> methods;
  Store<ClosureId, ClosureHead> closures;
  /// The blocks that have an item among their statements, in order of id.
  std::vector<ExprId> blocks_with_items;
  /// These are in the order of their places.
  std::vector<SkippedItem> skipped_items;
  /// Each comes after those that it depends on.
  Store<CrateId, Crate> crates;
  CrateId root_crate() const { return CrateId(crates.size() - 1); }
  /// The `N` of the glam 0.N that the manifests ask for, if they do.
  std::optional<uint32_t> glam_release;

  /// A pool for each kind of list.
  template <class... T>
  struct Pools : ListPool<T>... {};
  Pools<ExprId, PatId, TypeId, ItemId, Name, Attr, GenericArg, Segment, FieldPat, Stmt, FieldInit,
        Branch, Arm, GenericParam, Requirement, Param, FieldDecl, Variant, Import>
      pools;

  const Expr& operator[](ExprId id) const { return exprs[id]; }
  const Pat& operator[](PatId id) const { return pats[id]; }
  const Type& operator[](TypeId id) const { return types[id]; }
  const Item& operator[](ItemId id) const { return items[id]; }
  const Segment& operator[](SegmentId id) const { return methods[id]; }
  ClosureHead operator[](ClosureId id) const { return closures[id]; }
  Head operator[](HeadId id) const { return id ? heads[id] : Head{}; }
  std::string_view operator[](Symbol symbol) const { return symbols[symbol]; }
  std::string_view operator[](const Name& name) const { return symbols[name.symbol]; }
  template <class T>
  std::span<const T> operator[](List<T> list) const {
    return static_cast<const ListPool<T>&>(pools)[list];
  }

  template <class T>
  ListPool<T>& pool() {
    return pools;
  }

  List<Attr> join(List<Attr> outer, List<Attr> inner);
  /// The first of them with this name, or null.
  const Attr* find(List<Attr> attrs, std::string_view name) const;
  /// The name of a path that is one identifier and nothing else, or none.
  Name lone_name(const Path& path) const;
};

}  // namespace gpuc::ast
