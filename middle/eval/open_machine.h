// Evaluates a constant that follows from specialisation constants, to a value with formulas in it.
//
// A condition may be open, so both ways of a branch run, each under the condition that it is
// *reached*. Whatever is assigned or returned there is chosen by that condition:
//
//     let mut n = 1; if WIDE { n = 4; } n          select(WIDE, 4, 1)
//
// A loop must end whatever the host chooses. A call with nothing open in it goes to `Machine`.
#pragma once

#include "frontend/values/formulas.h"
#include "middle/instantiate/instances.h"

namespace gpuc::thir {

class OpenMachine {
 public:
  OpenMachine(Instances& instances, int64_t& steps_left, const Function& constant, Context& cx)
      : instances_(instances),
        steps_left_(steps_left),
        constant_(constant),
        cx_(cx),
        formulas_(cx.types, cx.constants) {}

  /// It gives none after an error.
  ConstId run();

 private:
  /// This is thrown once an error has been reported.
  struct Stop {};
  /// The ways that have arrived at the end of a loop, a turn, a block or a function.
  struct Arrivals {
    ConstId reached = Constants::kFalse;
    ConstId value;
  };
  struct Frame {
    const Function& function;
    /// The constant's own expression has none.
    const Frame* caller = nullptr;
    Span call = {};
    Store<VariableId, ConstId> variables{function.variables.size()};
    Store<ScopeId, Arrivals> breaks{function.scopes.size()};
    Store<ScopeId, Arrivals> continues{function.scopes.size()};
    Arrivals returns = {};
  };

  [[noreturn]] void fail(Code code, std::string message);
  [[noreturn]] void refuse(std::string_view what);
  const Function& code() const { return frame_->function; }
  TypeId type_of(ConstId value) const { return cx_.constants[value].type; }
  bool is_single(TypeId type) const;
  bool is_reached() const { return reached_ != Constants::kFalse; }
  bool is_reached_by_default() { return formulas_.by_default(reached_) == Constants::kTrue; }
  ConstId both(ConstId a, ConstId b) { return formulas_.binary(BinaryOp::BitAnd, a, b); }
  ConstId either(ConstId a, ConstId b) { return formulas_.binary(BinaryOp::BitOr, a, b); }
  ConstId negated(ConstId condition) { return formulas_.unary(UnaryOp::Not, condition); }

  /// An aggregate of what `member(i)` gives. An open array has one value throughout.
  ConstId from_members(TypeId type, const std::function<ConstId(uint32_t)>& member);
  /// A scalar stands for each of its members.
  ConstId member_of(ConstId value, uint32_t index) const;
  ConstId choose(ConstId condition, ConstId if_true, ConstId if_false);
  ConstId equal(ConstId left, ConstId right);
  ConstId apply(BinaryOp op, ConstId left, ConstId right, TypeId result);
  void check_by_default(BinaryOp op, ConstId left, ConstId right);
  void check_index(ConstId list, ConstId index);

  /// It gives none where the end of the expression is not reached.
  ConstId eval(ExprId id);
  ConstId eval_node(const Expr& expr);
  std::optional<std::vector<ConstId>> eval_all(std::span<const ExprId> operands);
  /// Gives what `combine` makes of the operands' values, unless one of them has none.
  ConstId with_values(std::span<const ExprId> operands,
                      const std::function<ConstId(std::span<const ConstId>)>& combine);
  ConstId element(ConstId list, ConstId index);
  ConstId eval_call(const Expr& expr, const Call& call);
  ConstId call_intrinsic(const Function& callee, std::span<const ConstId> arguments);
  ConstId enter(const Function& callee, std::span<const ConstId> arguments);
  void assign(ExprId place, ConstId value);
  ConstId matches(PatternId id, ConstId value);
  ConstId eval_block(const Block& block);
  ConstId branch(ConstId condition, const std::function<ConstId()>& if_true,
                 const std::function<ConstId()>& if_false);
  ConstId eval_if(std::span<const Branch> branches, ExprId otherwise);
  ConstId eval_arms(std::span<const Arm> arms, ConstId value);
  ConstId eval_loop(const Loop& loop);
  /// Sends the current way to `target`, with a value unless that is none.
  ConstId leave(Arrivals& target, ConstId value);
  /// Goes on with the current way and all that have arrived, and gives their value.
  ConstId gather(Arrivals& target, ConstId value);

  Instances& instances_;
  int64_t& steps_left_;
  const Function& constant_;
  Context& cx_;
  Formulas formulas_;
  Frame* frame_ = nullptr;
  /// The condition under which the current point is reached, from the start of the constant.
  ConstId reached_ = Constants::kTrue;
  Span at_;
  uint32_t depth_ = 0;
};

}  // namespace gpuc::thir
