// Proves conditions on integers, such as `i < a.len()`, at a point of a module in SSA form.
//
// It works backwards from the question, by two means that call each other: the interval that a term
// lies in, and chains of `<=` between terms. Both follow phis, arguments and results. Each question
// gets a fixed amount of work, so the time is linear in the number of questions, and "not proven"
// may only mean that the work ran out.
#pragma once

#include <memory>

#include "middle/analysis/interval.h"
#include "middle/analysis/relations.h"

namespace gpuc::mir {

/// The module must not change while the prover is in use.
class Prover {
 public:
  Prover(const Module& module, const Context& cx, Checks checks);

  /// Whether a `bool` is always true or always false at a point, if that can be shown.
  std::optional<bool> decide(TermId condition, Point at);
  std::optional<bool> decide(Operand condition, Point at) {
    return decide(terms.of(at.function, condition), at);
  }

  /// A term whose value a phi, a parameter or a call's result takes, and where it does.
  struct Source {
    TermId term;
    Point at;
  };
  /// All the sources of such a term or of a member of one. Any other term has none.
  const std::vector<Source>& sources(TermId term);
  const Relations& relations(FunctionId function);

  Terms terms;

 private:
  struct Goal {
    TermId lesser;
    Wide gap;
    TermId greater;
  };
  struct Cached {
    Point at;
    Interval interval;
  };
  class Step;

  std::optional<bool> truth(TermId condition, Point at);
  Interval range(TermId id, Point at);
  Interval range_by_form(TermId id, Point at);
  Interval range_of_input(TermId id);
  Interval range_of_table(TermId table, TypeId scalar);
  Interval range_of_sources(TermId id);
  Interval range_of_counter(TermId id, std::span<const Source> ways, Interval known);
  /// Whether `lesser + gap <= greater`, in whole numbers that do not wrap.
  bool at_most(TermId lesser, Wide gap, TermId greater, Point at);
  bool at_most_by_form(TermId lesser, Wide gap, TermId greater, Point at);
  bool at_most_by_sources(TermId lesser, Wide gap, TermId greater);
  bool is_row_major_index(TermId index, TermId length, Point at);
  std::vector<Source> find_sources(TermId id);

  const Module& module_;
  const Context& cx_;
  Checks checks_;
  Store<FunctionId, std::unique_ptr<Relations>> relations_;
  /// Where each function is called.
  Store<FunctionId, std::vector<Point>> callers_;
  Store<GlobalId, const EntryPoint*> entry_of_;
  std::unordered_map<TermId, std::vector<Source>> sources_;
  /// The intervals that hold at every point: of a table's entries, and of a term's sources.
  std::unordered_map<TermId, Interval> lasting_;
  /// The last interval that was worked out for each term.
  Store<TermId, Cached> cache_;
  /// What is being proven of loops' phis, and so may be assumed of their earlier turns.
  std::vector<Goal> hypotheses_;
  int fuel_ = 0;
  int depth_ = 0;
};

}  // namespace gpuc::mir
