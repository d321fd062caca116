// Explains why a bound does not hold: which part of it fails, what requires it, and what would do.
#pragma once

#include "frontend/traits/solver.h"

namespace gpuc::sema {

class BoundReporter {
 public:
  BoundReporter(Items& items, Impls& impls, Solver& solver, Inference& inference)
      : items_(items), impls_(impls), solver_(solver), inference_(inference) {}

  /// Reports the goal for which the solver has just given `answer`. `required_by` is the item whose
  /// bound it is, if any.
  void report(const Predicate& goal, Answer answer, Span use, DefId required_by);
  /// The lines that go under another message about the goal that has just failed.
  struct Advice {
    std::vector<std::string> notes;
    std::vector<std::string> helps;

    void add_to(Diagnostic& diagnostic) const;
  };
  Advice advise(const Predicate& goal);

 private:
  Predicate resolved(const Predicate& predicate);
  /// The goal to speak of: the innermost that failed.
  Predicate cause_of(const Predicate& goal);
  void add_near_impls(TypeId bound, Advice& advice);

  Items& items_;
  Impls& impls_;
  Solver& solver_;
  Inference& inference_;
};

}  // namespace gpuc::sema
