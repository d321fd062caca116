// The analysis behind the divergence warnings: an abstract run of an entry point, in which each
// scalar is either the same for a whole group of invocations, or has a cause for which it may not
// be.
//
// A function is run once for each pattern of varying arguments. Struct fields and vector components
// are followed one by one, and the elements of an array together. What is read from memory that the
// group shares, at the same index, is taken to be the same: it could differ only in a data race.
#pragma once

#include <functional>
#include <map>

#include "frontend/context.h"
#include "middle/mir/reach.h"

namespace gpuc::mir {

enum class Group : uint8_t { Primitive, Subgroup, Workgroup };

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

/// An operation, or a call that leads to one, that only some of the group may reach.
struct Finding {
  Site site;
  CauseId cause;
};

class VariationAnalysis {
 public:
  /// Is told of each expression and variable that may vary.
  using Observer = std::function<void(Span)>;

  /// `needs_all` says which operations the whole group must reach together.
  VariationAnalysis(const Module& module, const Context& cx, const EntryPoint& entry, Group group,
                    const Reach& needs_all, Observer observer = {});

  std::span<const Finding> run();
  /// From the varying value onwards, without the `Argument` links.
  std::vector<Cause> chain(CauseId end) const;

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
  CauseId cause_of_input(GlobalId id, uint32_t component);

  const Module& module_;
  const Context& cx_;
  const EntryPoint& entry_;
  Group group_;
  const Reach& needs_all_;
  Observer observer_;
  Store<CauseId, Cause> causes_;
  Store<TypeId, uint32_t> scalar_counts_;
  std::map<FunctionId, std::map<std::vector<bool>, Summary>> summaries_;
  uint32_t call_depth_ = 0;
};

}  // namespace gpuc::mir
