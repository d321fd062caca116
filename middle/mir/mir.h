// MIR: each function as a graph of basic blocks that keeps THIR's merges.
//
// Blocks are stored in source order. So a construct is the blocks from its header up to its merge,
// every edge but a loop's back edge leads to a later block, and a loop's continuing block is the
// last before its merge. Every block is reachable, or is some construct's merge or continuing block
// and then is empty.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "middle/thir/thir.h"

namespace gpuc::mir {

using BlockId = Id<struct BlockTag>;
using LocalId = Id<struct LocalTag>;
using PlaceId = Id<struct PlaceTag>;
/// An instruction, and the value that it gives.
using ValueId = Id<struct ValueTag>;

/// A value, a constant or a place, in 32 bits. Each accessor gives nothing for the other kinds.
class Operand {
 public:
  Operand() = default;
  Operand(ValueId id) : bits_(id.index << 2 | kValue) {}
  Operand(ConstId id) : bits_(id.index << 2 | kConstant) {}
  Operand(PlaceId id) : bits_(id.index << 2 | kPlace) {}

  ValueId value() const { return as<ValueId>(kValue); }
  ConstId constant() const { return as<ConstId>(kConstant); }
  PlaceId place() const { return as<PlaceId>(kPlace); }
  explicit operator bool() const { return bits_ != 0; }
  bool operator==(const Operand&) const = default;

 private:
  enum : uint32_t { kValue = 1, kConstant, kPlace };
  template <class I>
  I as(uint32_t tag) const {
    return (bits_ & 3) == tag ? I(bits_ >> 2) : I();
  }
  uint32_t bits_ = 0;
};

/// Somewhere in memory. An image or a sampler is never a value: a reference to it stands for one.
struct Place {
  enum class Kind : uint8_t {
    Local,      ///< `index` is a LocalId
    Global,     ///< `index` is a GlobalId
    Constant,   ///< `index` is a ConstId: a table that is indexed at run time, or borrowed
    Deref,      ///< what the reference `element` names; only until references are resolved
    Parameter,  ///< only afterwards: a variable that the caller lends as parameter `index`
    Member,     ///< of `base`, at `index`; also an element of an array at a known index
    Element,    ///< of `base`, at `element`, a 32-bit value or constant
  };
  Kind kind;
  TypeId type;
  PlaceId base;
  uint32_t index = 0;
  Operand element;
  /// `element` is proved to be the same throughout the draw or workgroup. Only `prove_uniformity`
  /// sets this, and a pass that replaces the index may keep it only for one that is as uniform.
  bool is_uniform = false;
};

/// A variable is first mentioned by the store that declares it, of `Undefined` if it has no value
/// yet. A temporary has no name. What is in either never reaches back before its first mention.
struct Local {
  std::string_view name;
  TypeId type;
  Span span;
  bool is_mutable = true;
  /// A `let` with `#[spirv(precise)]` declares it.
  bool is_precise = false;
};

struct Parameter {
  std::string_view name;
  TypeId type;  ///< for a place, of what is there
  /// The caller lends a whole variable. Only `resolve_references` and later passes make these.
  bool is_place = false;
};

/// Operators have THIR's operands and Rust's results; it is for the backend to define what SPIR-V
/// does not.
enum class Op : uint8_t {
  Parameter,  ///< the value of parameter `detail`
  Undefined,  ///< any value: it reaches no use
  Formula,    ///< the value of `formula()`: a specialisation constant, or integers made from some
  Borrow,     ///< (place): a reference to it; only until references are resolved
  Load,       ///< (place)
  Store,      ///< (place, value)
  Length,     ///< (place): of a slice or array
  Unary,      ///< (operand), by `unary_op()`
  Binary,     ///< (left, right), by `binary_op()`
  Cast,       ///< (operand)
  Select,     ///< (condition, if true, if false): by a `bool`, of any type; by a mask, of vectors
  Construct,  ///< (each member)
  Repeat,     ///< (value): an array full of it
  Extract,    ///< (aggregate): its member `detail`
  Insert,     ///< (aggregate, value): a copy with member `detail` replaced
  Swizzle,    ///< (vector): component `i` of the result is byte `i` of `detail`
  Call,       ///< (arguments) of `callee()`
  Intrinsic,  ///< (arguments) of `intrinsic`; `callee()` is the function that the user named
  Phi,        ///< (a value for each predecessor, in their order); first in its block
};

struct Inst {
  Op op;
  /// `#[spirv(precise)]` covers it, so its float arithmetic is done exactly as written.
  bool is_precise : 1 = false;
  /// `#[spirv(relaxed_precision)]` covers it, so a device may compute it with 16 bits.
  bool is_relaxed : 1 = false;
  Intrinsic intrinsic = {};
  uint32_t detail = 0;
  TypeId type;
  /// In the user's code: what came from the library has the span of its call.
  Span span;
  List<Operand> operands;

  UnaryOp unary_op() const { return static_cast<UnaryOp>(detail); }
  BinaryOp binary_op() const { return static_cast<BinaryOp>(detail); }
  FunctionId callee() const { return FunctionId(detail); }
  TypeId formula() const { return TypeId(detail); }
};

inline bool is_check(const Inst& inst) {
  return inst.op == Op::Intrinsic && info(inst.intrinsic).effect == Effect::Check;
}

/// The position of the operand that is a number into `Function::messages`, if there is one.
inline std::optional<size_t> message_operand(const Inst& inst) {
  if (inst.op != Op::Intrinsic) return std::nullopt;
  if (inst.intrinsic == Intrinsic::print) return 0;
  return inst.intrinsic == Intrinsic::check_assertion ? std::optional<size_t>(1) : std::nullopt;
}

struct Jump {
  BlockId target;
};
/// The two targets differ. Without a merge on its block, one of them leaves the construct.
struct Branch {
  Operand condition;
  BlockId if_true;
  BlockId if_false;
};
struct Case {
  uint64_t value;
  BlockId target;
};
struct Switch {
  Operand selector;
  BlockId otherwise;
  List<Case> cases;
};
struct Return {
  Operand value;  ///< nothing if the result is `()`
};
/// The invocation ends, in the way that an intrinsic of `Effect::Kill` names.
struct Kill {
  Intrinsic how = Intrinsic::kill;
};
struct Unreachable {};
using Terminator = std::variant<Unreachable, Jump, Branch, Switch, Return, Kill>;

/// Lanes that took different ways at this block's branch or switch meet again at `merge`.
struct SelectionMerge {
  BlockId merge;
};
/// A block that `break` can leave for `merge`. Its header ends in a jump to the next block.
struct BlockMerge {
  BlockId merge;
};
/// Lanes that left the loop wait for each other at `merge`, and not before:
///
///     header -> body -> continuing -> header
///                 `--- break ---> merge
struct LoopMerge {
  BlockId merge;
  BlockId continuing;
  thir::LoopMerge source;
};
using LoopId = Id<struct LoopTag>;
/// What a block is the header of.
using Construct = std::variant<std::monostate, SelectionMerge, BlockMerge, LoopId>;

struct Block {
  List<ValueId> insts;
  Construct construct;
  Terminator terminator;
  Span span;  ///< of the terminator
};

struct Function {
  std::string name;
  Span span;
  std::vector<Parameter> parameters;
  TypeId result;
  bool is_library = false;
  /// The function or one of its loops has `#[spirv(maximal_reconvergence)]` here.
  Span maximal_reconvergence;
  bool is_precise = false;

  /// A variable is declared without a value.
  bool has_undefined = false;
  bool has_checks = false;
  /// Some way goes on after a `panic!`, and so past code that would have set variables.
  bool outlives_panic = false;
  /// The format of each `print`, and the message of each `check_assertion` in the form that the
  /// simulator fills in.
  std::vector<std::string> messages;

  /// The entry block is the first. A function that is never a call's target may have none.
  Store<BlockId, Block> blocks;
  Store<LoopId, LoopMerge> loops;
  Store<LocalId, Local> locals;
  /// These two may hold leftovers: only what the blocks list, and its operands, counts.
  Store<ValueId, Inst> insts;
  Store<PlaceId, Place> places;
  /// Each `Op::Call`, in source order. No pass adds or removes one.
  std::vector<ValueId> calls;
  /// The variables that values were bound to.
  std::vector<std::pair<ValueId, std::string_view>> names;
  ListPool<ValueId> inst_lists;
  ListPool<Operand> operand_lists;
  ListPool<Case> case_lists;

  std::span<const ValueId> insts_of(BlockId block) const { return inst_lists[blocks[block].insts]; }
  std::span<const Operand> operands_of(ValueId id) const {
    return operand_lists[insts[id].operands];
  }
  /// The local, global, constant, referent or parameter that a place is a part of.
  PlaceId root_of(PlaceId place) const {
    while (places[place].base) place = places[place].base;
    return place;
  }
  /// Nothing unless the place is a part of a local.
  LocalId local_of(PlaceId place) const {
    const Place& root = places[root_of(place)];
    return root.kind == Place::Kind::Local ? LocalId(root.index) : LocalId();
  }
  /// Whether an index that is computed at run time leads to the place.
  bool is_indexed(PlaceId place) const {
    while (place && !places[place].element) place = places[place].base;
    return static_cast<bool>(place);
  }
  bool is_undefined(Operand operand) const {
    return operand.value() && insts[operand.value()].op == Op::Undefined;
  }
  /// Whether what follows the instruction runs only after a panic.
  bool always_panics(ValueId id) const {
    const Inst& inst = insts[id];
    if (inst.op == Op::Call) return inst.type == ty::kNever;
    return inst.op == Op::Intrinsic && inst.intrinsic == Intrinsic::check_assertion &&
           operands_of(id)[0].constant();
  }
  /// Null unless the block is a loop's header.
  const LoopMerge* loop_at(BlockId block) const {
    const auto* loop = std::get_if<LoopId>(&blocks[block].construct);
    return loop != nullptr ? &loops[*loop] : nullptr;
  }
  /// Nothing unless the block is a header.
  BlockId merge_of(BlockId block) const;
  TypeId type_of(Operand operand, const Constants& constants) const;
  /// A member of a value, where that is plain without an instruction; otherwise nothing.
  Operand known_member(Operand aggregate, uint32_t index, const Constants& constants) const;

  /// Makes an instruction that no block lists yet.
  ValueId add(Op op, TypeId type, Span at, std::span<const Operand> operands, uint32_t detail = 0) {
    return insts.add({op, false, false, {}, detail, type, at, operand_lists.add(operands)});
  }
  ValueId add(Op op, TypeId type, Span at, std::initializer_list<Operand> operands,
              uint32_t detail = 0) {
    return add(op, type, at, std::span(operands.begin(), operands.end()), detail);
  }
  PlaceId add_local(const Local& local) {
    return places.add({Place::Kind::Local, local.type, {}, locals.add(local).index});
  }

  // These change what a block lists, and invalidate what `insts_of` gave.
  void set_insts(BlockId block, std::span<const ValueId> values);
  void prepend(BlockId block, std::span<const ValueId> values);
  void append(BlockId block, ValueId value);
  template <class Keep>
  void keep_insts(BlockId block, Keep keep) {
    const auto listed = inst_lists[blocks[block].insts];
    uint32_t& kept = blocks[block].insts.size = 0;
    for (const ValueId value : listed) {
      if (keep(value)) listed[kept++] = value;
    }
  }
};

/// An entry point's function has no parameters: it uses the globals.
struct Module {
  Store<FunctionId, Function> functions;
  Store<GlobalId, Global> globals;
  std::vector<EntryPoint> entry_points;
  /// The functions that have blocks, each after all that it calls.
  std::vector<FunctionId> callees_first;
  /// No function uses any but these, so most searches for one need not begin.
  std::vector<Intrinsic> intrinsics;
  /// True until `resolve_references` has run.
  bool has_references = true;
};

}  // namespace gpuc::mir
