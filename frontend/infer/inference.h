// Types that are not yet wholly known, and unification, which finds out the rest.
//
// What is unknown is a `Variable` type, whose number means something to one `Inference` only. That
// of a literal, `{integer}` or `{float}`, can become only a type of its kind.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "frontend/types/type.h"

namespace gpuc::sema {

/// Names something that waits for a variable. Only its latest round counts.
struct Ticket {
  uint32_t index;
  uint32_t round;
};

class Inference {
 public:
  explicit Inference(Types& types) : types_(types) {}

  TypeId fresh(VariableKind kind = VariableKind::Any);
  /// Stands for a value of type `!`: it becomes `()` if nothing else decides.
  TypeId fresh_diverging();

  /// The same type, with its outermost layer worked out as far as it can be.
  TypeId shallow(TypeId type) {
    return type > ty::kUnit && type && types_.kind(type) == TypeKind::Variable ? root_of(type)
                                                                               : type;
  }
  Type shape(TypeId type) { return types_[shallow(type)]; }
  TypeId tuple_member(TypeId tuple, uint32_t index) { return types_.member(shallow(tuple), index); }
  /// The same type, with all that has been learnt put in.
  TypeId resolve(TypeId type) {
    return types_.holds(type, kVariables) ? resolve_parts(type) : type;
  }
  /// The same, or none while it holds a variable.
  TypeId known(TypeId type) {
    type = resolve(type);
    return types_.holds(type, kVariables) ? TypeId() : type;
  }

  bool is(TypeId type, TypeId other) { return shallow(type) == other; }
  bool is_variable(TypeId type) { return shape(type).kind == TypeKind::Variable; }
  /// It is a variable that may become any type.
  bool is_unknown(TypeId type) { return is_variable(type, VariableKind::Any); }
  /// These hold for a literal's variable too.
  bool is_integer(TypeId type) {
    return Types::is_integer(shallow(type)) || is_variable(type, VariableKind::Integer);
  }
  bool is_float(TypeId type) {
    return Types::is_float(shallow(type)) || is_variable(type, VariableKind::Float);
  }
  bool is_number(TypeId type) { return is_integer(type) || is_float(type); }
  bool is_scalar(TypeId type) { return is_number(type) || is(type, ty::kBool); }

  /// The type less the references around it, which are counted in `layers`.
  TypeId strip_references(TypeId type, uint16_t& layers) {
    layers = 0;
    return type <= ty::kUnit ? type : strip_each_reference(type, layers);
  }
  void collect_variables(TypeId type, std::vector<TypeId>& found);

  /// False if they cannot be the same. What was learnt before finding that out is kept.
  bool unify(TypeId a, TypeId b) { return (a == b && a != ty::kError) || unify_parts(a, b); }
  bool can_unify(TypeId a, TypeId b) {
    return probe([&] { return unify(a, b); });
  }
  /// The types that a variable may be given when nothing has decided it, the usual one first.
  std::span<const TypeId> fallbacks(TypeId variable);
  /// All the variables so far, by number.
  uint32_t variable_count() const { return variables_.size(); }
  TypeId variable(uint32_t index) { return types_.variable(index, variables_[index].kind); }

  /// Calls `attempt` and then forgets what it did. Its result must hold no variable that it made.
  template <class Attempt>
  auto probe(const Attempt& attempt) -> decltype(attempt()) {
    const Snapshot snapshot = begin_probe();
    const auto result = attempt();
    end_probe(snapshot);
    return result;
  }

  /// Puts the ticket in `woken` when more is known of the variable.
  void wait(TypeId variable, Ticket ticket);
  std::vector<Ticket> waiting_for(TypeId variable);
  std::vector<Ticket> woken;

  /// The type `Error` took part in a unification.
  bool met_error() const { return met_error_; }
  /// Some type was nested past the limit, and was taken for an error.
  bool met_limit() const { return met_limit_; }

  /// The type as the user would write it, with `_`, `{integer}` or `{float}` for a variable.
  std::string name(TypeId type);
  /// The name in backquotes, or "an integer" or "a float", for a message.
  std::string describe(TypeId type);

 private:
  using WaiterId = Id<struct WaiterTag>;
  struct Waiter {
    Ticket ticket;
    WaiterId next;
  };
  struct Variable {
    TypeId same_as;
    WaiterId first_waiter;
    WaiterId last_waiter;
    VariableKind kind = VariableKind::Any;
    bool diverges = false;
  };
  struct Snapshot {
    size_t variables, changes;
    bool met_error;
  };
  /// What one unification has done. Types share their parts, so no pair is compared twice.
  struct Unification {
    uint32_t visits = 0;
    std::set<std::pair<TypeId, TypeId>> done;
  };

  bool is_variable(TypeId type, VariableKind kind) {
    return is_variable(type) && state(shallow(type)).kind == kind;
  }
  Variable& state(TypeId variable) { return variables_[types_[variable].count]; }
  Variable& change(TypeId variable);
  TypeId root_of(TypeId variable);
  TypeId resolve_parts(TypeId type);
  TypeId strip_each_reference(TypeId type, uint16_t& layers);
  Snapshot begin_probe();
  void end_probe(const Snapshot& snapshot);
  bool too_deep(uint32_t depth);
  bool unify_parts(TypeId a, TypeId b);
  bool unify(TypeId a, TypeId b, uint32_t depth, Unification& progress);
  bool bind(TypeId variable, TypeId type);
  bool merge(TypeId a, TypeId b);
  void wake(TypeId variable);

  Types& types_;
  std::vector<Variable> variables_;
  Store<WaiterId, Waiter> waiters_;
  std::vector<std::pair<uint32_t, Variable>> changes_;  // to undo, while probing
  uint32_t probes_ = 0;
  bool met_error_ = false;
  bool met_limit_ = false;
};

}  // namespace gpuc::sema
