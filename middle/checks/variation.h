// The analysis behind the divergence warnings and `NonUniform`: an abstract run of an entry point,
// in which each scalar is either the same for a whole group of invocations, or has a cause for
// which it may not be. "The same" is among those that run an instruction together, so a loop's
// counter is the same inside a loop that they leave one by one, and differs after it.
//
// A function is run once for each pattern of varying arguments. Struct fields and vector components
// are followed one by one, and the elements of an array together.
#pragma once

#include <functional>
#include <map>

#include "frontend/values/context.h"
#include "middle/checks/uniformity_rules.h"
#include "middle/mir/reach.h"

namespace gpuc::mir {

enum class Purpose : uint8_t {
  /// Finds the operations that only some of the group may reach. What is read from memory that the
  /// group shares, at the same index, is taken to be the same: it could differ only in a data race.
  Arrivals,
  /// Finds, on the same trust, the operations whose operands may differ.
  Operands,
  /// Takes nothing on trust, so that code may be made on the answer of `may_vary`.
  Proof,
};

struct Question {
  Group group;
  Purpose purpose = Purpose::Arrivals;
  /// A proof needs the globals that may change while the shader runs.
  const Store<GlobalId, bool>* changing = nullptr;
  /// If set, tells of the values that are the same for all although their operands are not.
  std::function<bool(FunctionId, ValueId)> is_settled = {};
};

using CauseId = Id<struct CauseTag>;

/// One link in the chain from a varying value to a place. No cause means the same for all.
struct Cause {
  enum class Kind : uint8_t {
    Input,       ///< a parameter of the entry point
    Operation,   ///< the result of `name`
    Argument,    ///< scalar `slot` of the arguments, whose own chain the caller knows
    Call,        ///< passed to `name`, in which `inner` goes on
    Assignment,  ///< to the variable `name`
    Branch,
    Exit,  ///< only some invocations jump here
    Kill,
  };
  Kind kind;
  Span span;
  std::string_view name;
  CauseId before;
  CauseId inner;
  /// Of the `Argument` at the start of the chain.
  uint32_t slot = kNoSlot;

  static constexpr uint32_t kNoSlot = UINT32_MAX;
};

/// An operation, or a call that leads to one, on which the group may not agree.
struct Finding {
  Site site;
  CauseId cause;
};

class VariationAnalysis {
 public:
  /// Is told of each expression and variable that may vary.
  using Observer = std::function<void(Span)>;

  /// `needs_all` says on which operations the whole group must agree.
  VariationAnalysis(const Module& module, const Context& cx, const EntryPoint& entry,
                    Question question, const Reach& needs_all, Observer observer = {});

  std::span<const Finding> run();
  /// From the varying value onwards, without the `Argument` links.
  std::vector<Cause> chain(CauseId end) const;
  /// After a proof, whether the value may differ in any call of the function from this entry point.
  bool may_vary(FunctionId function, ValueId value) const;

 private:
  class FunctionRun;
  using Scalars = std::vector<CauseId>;

  struct Summary {
    Scalars result;
    /// The arguments afterwards, for those that are places, and whether each scalar was written.
    Scalars arguments;
    std::vector<bool> written;
    bool may_kill = false;
    CauseId kills_some;
    std::vector<Finding> findings;
  };

  const Summary& summary(FunctionId function, std::vector<bool> varying_arguments);
  CauseId add(Cause cause);
  uint32_t scalar_count(TypeId type);
  /// Without a component, it is of any one.
  CauseId cause_of_input(GlobalId id, std::optional<uint32_t> component);

  const Module& module_;
  const Context& cx_;
  const EntryPoint& entry_;
  Question question_;
  const Reach& needs_all_;
  Observer observer_;
  Store<CauseId, Cause> causes_;
  Store<TypeId, uint32_t> scalar_counts_;
  std::map<FunctionId, std::map<std::vector<bool>, Summary>> summaries_;
  /// Only a proof keeps these.
  std::map<FunctionId, Store<ValueId, bool>> varying_values_;
  uint32_t call_depth_ = 0;
  /// A bound on the work was passed, so that some causes may be missing.
  bool is_cut_short_ = false;
};

}  // namespace gpuc::mir
