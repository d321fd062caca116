#include "frontend/check/drafts.h"

#include "frontend/base/limits.h"

namespace gpuc::sema {
namespace {

bool writes_final_types(BodyChecker& walk) {
  try {
    write_final_types(walk);
    return true;
  } catch (const NeedsTurn&) {
    return false;
  }
}

}  // namespace

Drafts::Drafts(Checker& checker)
    : checker_(checker),
      ahead_(
          checker.cx, checker.checked.functions.size(),
          [&checker](size_t i) {
            const TypedFunction& function = checker.checked.functions[i];
            return !function.is_library && checker.awaits_check(FunctionId(i))
                       ? checker.program[function.item].exprs.size()
                       : 0;
          },
          [this](size_t i) { return attempt(checker_.checked.functions[i]); }) {}

/// A thread's steps add up over its attempts, so that it stops at the limits too.
Drafts::Draft Drafts::attempt(TypedFunction& function) {
  *checker_.items.reading = {};
  if (!checker_.locals->all.empty()) *checker_.locals = {};
  const size_t& glob_steps = checker_.names.glob_steps();
  const size_t& pattern_steps = *checker_.pattern_steps;
  Draft draft{nullptr, glob_steps, pattern_steps, checker_.names.declared_blocks()};

  const Demand demand(checker_.items.depth(), {}, checker_.cx.diagnostics);
  draft.unfinished = std::make_unique<BodyChecker>(
      checker_, checker_.items.environment(function.def), function.body);
  draft.unfinished->infer_function(function);
  if (writes_final_types(*draft.unfinished)) {
    checker_.finish_function(function, *draft.unfinished);
    draft.unfinished.reset();
  }
  // What is said of an error depends on what has been said before.
  if (function.body.has_error || glob_steps > limits::kGlobSteps) need_turn();
  draft.glob_steps = glob_steps - draft.glob_steps;
  draft.pattern_steps = pattern_steps - draft.pattern_steps;
  return draft;
}

bool Drafts::take(FunctionId id) {
  size_t& glob_steps = checker_.names.glob_steps();
  size_t& pattern_steps = *checker_.pattern_steps;
  const std::optional<Draft> draft = ahead_.take(id.index, [&](const Draft& each) {
    return checker_.awaits_check(id) && each.declared_blocks == checker_.names.declared_blocks() &&
           glob_steps + each.glob_steps <= limits::kGlobSteps &&
           pattern_steps + each.pattern_steps <= limits::kPatternSteps;
  });
  if (!draft) return false;
  glob_steps += draft->glob_steps;
  pattern_steps += draft->pattern_steps;
  checker_.check_body(id, [&](TypedFunction& function) {
    if (!draft->unfinished) return;
    draft->unfinished->resume();
    write_final_types(*draft->unfinished);
    checker_.finish_function(function, *draft->unfinished);
  });
  return true;
}

}  // namespace gpuc::sema
