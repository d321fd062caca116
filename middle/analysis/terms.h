// The integers and `bool`s of a module in SSA form, as expressions in which equal values have equal
// ids. So `a.len()` is one term however often it is written, and a test of it says something about
// every other use:
//
//     if id.x as usize + 1 < a.len() { a[id.x as usize + 1] }      Add(Member(Global id, 0), 1)
//
// Vectors are taken apart, so that each component has a term of its own. Whatever is not understood
// is a leaf, which stands for one value of one function.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <unordered_map>

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

using TermId = Id<struct TermTag>;

struct Term {
  enum class Kind : uint8_t {
    Number,   ///< a scalar constant, whose bits are `detail`
    Table,    ///< an aggregate constant, whose id is `detail`
    Value,    ///< the value `detail` of `function`
    Global,   ///< the global `detail`; only read-only memory is ever looked into
    Chosen,   ///< the `Formula` `detail`, which the host or the device chooses: it has no operator
    Member,   ///< (aggregate): its member `detail`
    Element,  ///< (aggregate, index)
    Length,   ///< (slice)
    Not,      ///< (operand)
    Binary,   ///< (left, right), by the operator `detail`
    Cast,     ///< (operand)
    Select,   ///< (condition, if true, if false)
    Min,      ///< (left, right)
    Max,      ///< (left, right)
    Intrinsic,  ///< (operand): another pure intrinsic, which is `detail`
  };
  Kind kind;
  /// `usize`, `isize` and enums appear as the `u32` or `i32` that holds them.
  TypeId type;
  uint64_t detail = 0;
  std::array<TermId, 3> parts = {};
  FunctionId function = {};

  bool operator==(const Term&) const = default;
  bool is(BinaryOp op) const { return kind == Kind::Binary && binary_op() == op; }
  BinaryOp binary_op() const { return static_cast<BinaryOp>(detail); }
  ValueId value() const { return kind == Kind::Value ? ValueId(detail) : ValueId(); }
};

class Terms {
 public:
  Terms(const Module& module, const Context& cx);

  TermId of(FunctionId function, Operand operand) { return of(function, operand, 0); }
  TermId member(TermId aggregate, uint32_t index) { return member(aggregate, index, 0); }
  TermId number(TypeId type, uint64_t bits);
  TermId binary(BinaryOp op, TypeId result, TermId left, TermId right);
  /// The term of a `Value` or a `Formula`.
  TermId formula(TypeId number);
  /// The length of the array, vector, matrix or slice at a place.
  TermId length(FunctionId function, PlaceId place);

  Term operator[](TermId id) const { return terms_[id]; }
  uint32_t size() const { return terms_.size(); }
  /// Whether the term has one value throughout an invocation, in every function.
  bool is_closed(TermId id) const { return !newest_[id]; }
  /// Whether the term keeps its value from the start of this block of its function onwards.
  bool is_fixed_before(TermId id, BlockId block) const {
    return is_closed(id) || newest_[id] < block;
  }
  /// The block that lists a value.
  BlockId block_of(FunctionId function, ValueId value) { return tables(function).blocks[value]; }

  /// `leaf` gives the bits of each term that is no operation, or nothing if they are not known.
  using Leaf = std::function<std::optional<uint64_t>(TermId)>;
  std::optional<uint64_t> evaluate(TermId id, const Leaf& leaf) const;

 private:
  struct Tables {
    Store<ValueId, TermId> terms;
    Store<ValueId, BlockId> blocks;
  };

  Tables& tables(FunctionId function);
  TypeId plain(TypeId type) const;
  TermId intern(Term term);
  TermId constant(ConstId id);
  TermId leaf(FunctionId function, ValueId value);
  TermId of(FunctionId function, Operand operand, uint32_t depth);
  TermId of_place(FunctionId function, PlaceId place, uint32_t depth);
  TermId member(TermId aggregate, uint32_t index, uint32_t depth);
  TermId look_into(FunctionId function, ValueId value, uint32_t index, uint32_t depth);
  TermId compute(FunctionId function, ValueId value, std::optional<uint32_t> component,
                 uint32_t depth);
  TermId intrinsic(Intrinsic which, TypeId type, std::span<const TermId> operands, uint32_t depth);
  std::optional<uint64_t> evaluate(TermId id, const Leaf& leaf, int& fuel) const;

  const Module& module_;
  const Context& cx_;
  Store<TermId, Term> terms_;
  /// The last block that defines one of the term's leaves.
  Store<TermId, BlockId> newest_;
  HashIndex<TermId> index_;
  Store<FunctionId, Tables> tables_;
  /// By the aggregate in the high half, and the index in the low.
  std::unordered_map<uint64_t, TermId> members_;
  std::unordered_map<TypeId, TermId> formulas_;
};

/// Whether every read of one place in the global gives an invocation the same value.
bool is_read_only(const Global& global);

}  // namespace gpuc::mir
