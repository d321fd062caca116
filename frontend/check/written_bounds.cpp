#include "frontend/check/written_bounds.h"

#include <unordered_set>

#include "frontend/traits/unmet_bound.h"

namespace gpuc::sema {

void check_written_bounds(Checker& checker, DefId owner, TypeId type, Span span) {
  Types& types = checker.cx.types;
  Items& items = checker.items;
  if (types.arguments(type).empty()) return;
  std::vector<TypeId> pending{type};
  std::unordered_set<TypeId> seen;
  while (!pending.empty()) {
    const TypeId part = pending.back();
    pending.pop_back();
    for (const TypeId argument : types.arguments(part)) {
      if (!types.arguments(argument).empty() && seen.insert(argument).second) {
        pending.push_back(argument);
      }
    }
    if (types.kind(part) != TypeKind::Struct && types.kind(part) != TypeKind::Enum) continue;
    const DefId declaration = items.definition(part);
    if (items.predicates(declaration).empty()) continue;
    // An `impl`'s own type is checked once, at its head.
    if (checker.names[owner].parent && part == items.self_type(owner, span)) continue;
    Inference inference(types);
    Solver solver(items, checker.impls, inference, owner, checker.answers);
    for (const Predicate& general : items.predicates(declaration)) {
      const Predicate goal = solver.substituted(general, types.arguments(part));
      const Answer answer = solver.prove(goal);
      if (answer < Answer::No || solver.has_broken_assumption()) continue;
      return BoundReporter(items, checker.impls, solver, inference)
          .report(goal, answer, span, declaration);
    }
  }
}

}  // namespace gpuc::sema
