#include <fmt/format.h>

#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/traits/unmet_bound.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {

void Obligations::require(Predicate goal, const Cause& cause) {
  if (goal.subject == ty::kError) return void(poison());
  if (types_.holds(goal.subject, kProjections)) {
    std::vector<TypeId> arguments;
    for (const TypeId each : types_.arguments(goal.subject)) {
      arguments.push_back(normalize(each, cause.span));
    }
    goal.subject = types_.with_arguments(goal.subject, arguments);
  }
  if (goal.equals) goal.equals = normalize(goal.equals, cause.span);
  if (attempt(goal, cause)) return;
  walk_.closures.expect(goal);
  const auto give_up = [=, this] {
    if (body_.has_error) return;
    const TypeId subject = inference_.resolve(goal.subject);
    const std::string bound = items_.text({goal.equals ? items_.trait_around(subject) : subject});
    error(Code::type_annotation_needed, cause.span, "cannot tell the types of this")
        .note(fmt::format("they must be known to decide `{}`", bound))
        .help("write the type, as in `let v: Vec4 = ...`");
  };
  walk_.agenda.add({.watched = {goal.subject, goal.equals ? goal.equals : ty::kUnit},
                    .attempt = [=, this] { return attempt(goal, cause); },
                    .is_possible = [=, this] { return walk_.solver.may_hold(goal, cause.derives); },
                    .give_up = give_up});
}

void Obligations::require_bounds(DefId id, std::span<const TypeId> arguments, Span span) {
  const Derives derives = items_.is_library(id) ? Derives::Implied : Derives::Written;
  for (const Predicate& bound : items_.predicates(id)) {
    require(walk_.solver.substituted(bound, arguments), {span, id, derives});
  }
}

TypeId Obligations::normalize_projections(TypeId type, Span span) {
  std::vector<Predicate> pending;
  type = walk_.solver.normalize(type, pending);
  for (const Predicate& goal : pending) require(goal, {span});
  return type;
}

TypeId Obligations::instantiate(TypeId type, std::span<const TypeId> arguments, Span span) {
  if (!types_.holds(type, kParameters | kProjections)) return type;
  const bool has_projection = types_.holds(type, kProjections);
  type = substitute(types_, type, arguments);
  return has_projection ? normalize(type, span) : type;
}

void Obligations::apply_default_of(TypeId type) {
  const auto is_its = [&](const auto& each) {
    return inference_.shallow(each.first) == inference_.shallow(type);
  };
  const auto found = std::ranges::find_if(defaults_, is_its);
  if (found == defaults_.end()) return;
  inference_.unify(type, normalize(found->second, tree_.span(body_.root)));
  solve();
}

void Obligations::apply_defaults() {
  solve();
  for (const auto& [variable, usual] : std::exchange(defaults_, {})) {
    if (!inference_.is_variable(variable)) continue;
    inference_.unify(variable, normalize(usual, tree_.span(body_.root)));
    solve();
  }
}

bool Obligations::attempt(const Predicate& goal, const Cause& cause) {
  const Answer answer = walk_.solver.prove(goal, cause.derives);
  if (answer < Answer::No) return answer == Answer::Yes;
  report(goal, answer, cause);
  if (goal.equals && inference_.is_unknown(goal.equals)) inference_.unify(goal.equals, ty::kError);
  poison();
  return true;
}

// ---- Errors ----

void Obligations::report(const Predicate& goal, Answer answer, const Cause& cause) {
  const TypeId subject = inference_.resolve(goal.subject);
  if (subject == ty::kError || walk_.solver.has_broken_assumption()) return;
  const TypeId bound = goal.equals ? items_.trait_around(subject) : subject;
  const bool follows = (goal.equals && std::ranges::count(unmet_, bound) != 0) ||
                       std::ranges::count(reported_, cause.span) != 0;
  if (follows) return;
  if (names_.suggests()) {
    unmet_.push_back(bound);
    reported_.push_back(cause.span);
  }
  const std::vector<Predicate>& failures = walk_.solver.failures();
  const bool lacks_impl = answer == Answer::No && (failures.empty() || !failures.back().equals);
  if (answer == Answer::No && walk_.closures.report_signature(bound, goal.equals, cause.span))
    return;
  if (lacks_impl && !cause.op.empty()) return report_operator(bound, cause);
  if (lacks_impl && report_conversion(bound, cause)) return;
  BoundReporter reporter(items_, checker_.impls, walk_.solver, inference_);
  if (goal.equals && !lacks_impl && answer == Answer::No && !cause.required_by) {
    // The type of a result was learnt late, and is not the one that its use has asked for.
    const TypeId found = normalize(subject, cause.span);
    error(Code::type_mismatch, cause.span,
          fmt::format("expected {}, found {}", inference_.describe(goal.equals),
                      inference_.describe(found)));
  } else {
    reporter.report(lacks_impl ? Predicate{bound, {}, goal.span} : goal, answer, cause.span,
                    cause.required_by);
  }
}

/// It is false unless the bound is that of a call of `from` or `into`, between particular types.
bool Obligations::report_conversion(TypeId bound, const Cause& cause) {
  const DefId trait = items_.definition(bound);
  const bool is_into = items_.is_trait(trait, Lang::Into);
  if ((!is_into && !items_.is_trait(trait, Lang::From)) || types_.holds(bound, kParameters) ||
      !cause.required_by || names_[cause.required_by].parent != trait) {
    return false;
  }
  const TypeId target = types_.arguments(bound)[is_into ? 1 : 0];
  const TypeId source = types_.arguments(bound)[is_into ? 0 : 1];
  BoundReporter::Advice advice;
  if (inference_.is_number(target) && inference_.is_number(source)) {
    advice.helps.emplace_back("a conversion that may lose something is written with `as`");
  } else {
    const TypeId arguments[] = {target, source};
    const Predicate from{items_.instance(items_.trait(Lang::From), arguments)};
    walk_.solver.prove(from);
    advice = BoundReporter(items_, checker_.impls, walk_.solver, inference_).advise(from);
  }
  advice.add_to(error(Code::no_matching_function, cause.span,
                      fmt::format("there is no conversion from `{}` to {}", inference_.name(source),
                                  inference_.describe(target))));
  return true;
}

void Obligations::report_operator(TypeId bound, const Cause& cause) {
  const std::span<const TypeId> operands = types_.arguments(bound);
  BoundReporter::Advice advice =
      BoundReporter(items_, checker_.impls, walk_.solver, inference_).advise({bound});
  const bool is_generic = types_.holds(bound, kParameters);
  const auto function =
      std::ranges::find_if(operands, [&](TypeId type) { return types_.is_closure(type); });
  if (advice.helps.empty() && function == operands.end()) {
    advice.helps.push_back(is_generic
                               ? fmt::format("add the bound `{}`", items_.text({bound}))
                               : fmt::format("it needs an `impl {} for {}`",
                                             items_.trait_name(bound), types_.name(operands[0])));
  }
  std::string message =
      fmt::format("`{}` does not apply to {}", cause.op, inference_.describe(operands[0]));
  if (operands.size() == 2) message += " and " + inference_.describe(operands[1]);
  Diagnostic& wrong = error(is_generic ? Code::unsatisfied_bound : Code::invalid_operator,
                            cause.span, std::move(message));
  if (function == operands.end()) return advice.add_to(wrong);
  walk_.closures.advise_call(wrong, *function);
}

}  // namespace gpuc::sema
