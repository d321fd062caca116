#include "frontend/traits/solver.h"

#include <algorithm>

#include "frontend/base/limits.h"
#include "frontend/traits/image_types.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {
namespace {

bool differ_only_in_variables(const Types& types, TypeId a, TypeId b) {
  if (a == b) return true;
  if (types.kind(a) == TypeKind::Variable) return types.kind(b) == TypeKind::Variable;
  const auto are_alike = [&](TypeId x, TypeId y) { return differ_only_in_variables(types, x, y); };
  return types.holds(a, kVariables) && types.have_same_head(a, b) &&
         std::ranges::equal(types.arguments(a), types.arguments(b), are_alike);
}

/// In its turn the goal may take fewer steps, as the functions before it have left their answers.
Answer overflow() {
  need_turn();
  return Answer::Overflow;
}

}  // namespace

Solver::Solver(Items& items, Impls& impls, Inference& inference, DefId owner, Answers& shared)
    : items_(items), impls_(impls), types_(items.cx.types), inference_(inference), shared_(shared) {
  assume(items.predicates(owner));
}

void Solver::assume(std::span<const Predicate> predicates) {
  const size_t first = assumptions_.size();
  for (const Predicate& predicate : predicates) {
    assumptions_.push_back(predicate);
    items_.add_implied(predicate, assumptions_);
  }
  has_broken_assumption_ |= std::erase_if(assumptions_, [&](const Predicate& each) {
                              return types_.holds(each.subject, kErrors);
                            }) != 0;
  // In `T: Add<Output = T>, T::Output: Copy`, the second is about `T`.
  for (size_t i = first; i < assumptions_.size(); ++i) {
    std::vector<Predicate> pending;
    const TypeId subject = inference_.resolve(normalize_parts(assumptions_[i].subject, pending));
    if (pending.empty() && !types_.holds(subject, kVariables)) assumptions_[i].subject = subject;
  }
  if (predicates.empty()) return;
  own_ = {};
  for (auto& answers : open_answers_) answers.clear();
}

Predicate Solver::substituted(const Predicate& predicate, std::span<const TypeId> arguments) {
  return {substitute(types_, predicate.subject, arguments),
          predicate.equals ? substitute(types_, predicate.equals, arguments) : TypeId(),
          predicate.span};
}

// ---- Proving ----

void Solver::begin(Derives derives) {
  derives_ = derives;
  steps_ = 0;
  failures_.clear();
}

Answer Solver::prove(const Predicate& goal, Derives derives) {
  begin(derives);
  return prove_nested(goal);
}

bool Solver::may_hold(const Predicate& goal, Derives derives) {
  return inference_.probe([&] { return prove(goal, derives) != Answer::No; });
}

Evidence Solver::select(TypeId bound, Derives derives) {
  begin(derives);
  return choose(inference_.resolve(bound));
}

Answer Solver::prove_nested(const Predicate& goal) {
  if (++steps_ > limits::kSolverSteps) return overflow();
  std::vector<Predicate> pending;
  const TypeId subject = inference_.resolve(normalize_parts(goal.subject, pending));
  const TypeId equals = goal.equals ? normalize(goal.equals, pending) : TypeId();
  Answer answer = Answer::Yes;
  if (subject == ty::kError) {
    inference_.unify(subject, equals ? equals : subject);
  } else if (!equals) {
    answer = prove_bound(subject);
  } else {
    const Projected projected = project(subject);
    answer = projected.answer;
    if (projected.type && !inference_.unify(projected.type, equals)) {
      failures_ = {{subject, equals, goal.span}};
      answer = Answer::No;
    }
  }
  if (answer >= Answer::No || pending.empty()) return answer;
  // The arguments were not known, so what they are is put to the test again afterwards.
  if (answer == Answer::Maybe && prove_all(pending) == Answer::Yes &&
      inference_.resolve(subject) != subject) {
    return prove_nested({subject, equals, goal.span});
  }
  return std::max(answer, prove_all(std::move(pending)));
}

const Solver::Projected* Solver::recall(TypeId goal) const {
  if (!types_.holds(goal, kVariables)) return nullptr;
  const auto& answers = open_answers_[static_cast<size_t>(derives_)];
  const auto found = answers.find(goal);
  return found == answers.end() ? nullptr : &found->second;
}

void Solver::remember(TypeId goal, Projected result) {
  if (!types_.holds(goal, kVariables) || result.answer >= Answer::No ||
      inference_.resolve(goal) != goal) {
    return;
  }
  std::vector<TypeId> given;
  std::vector<TypeId> used;
  inference_.collect_variables(goal, given);
  if (result.type) inference_.collect_variables(result.type, used);
  if (std::ranges::all_of(used,
                          [&](TypeId each) { return std::ranges::count(given, each) != 0; })) {
    open_answers_[static_cast<size_t>(derives_)][goal] = result;
  }
}

Answer Solver::prove_bound(TypeId bound) {
  const auto derives = static_cast<size_t>(derives_);
  if (look_up([&](const Answers& all) { return all.proven[derives].contains(bound); })) {
    return Answer::Yes;
  }
  if (const Projected* known = recall(bound)) return known->answer;
  const Answer answer = choose(bound).answer;
  remember(bound, {answer});
  if (answer == Answer::Yes && !types_.holds(bound, kVariables | kErrors)) {
    keep([=](Answers& all) { all.proven[derives].insert(bound); });
  }
  return answer;
}

Answer Solver::prove_all(std::vector<Predicate> goals) {
  // Each goal is kept as it stood after its last attempt, to tell whether more is known of it.
  std::vector<Predicate> open;
  const auto resolved = [&](const Predicate& goal) {
    return Predicate{inference_.resolve(goal.subject),
                     goal.equals ? inference_.resolve(goal.equals) : TypeId(), goal.span};
  };
  while (!goals.empty()) {
    for (const Predicate& goal : std::exchange(goals, {})) {
      const Answer answer = prove_nested(goal);
      if (answer >= Answer::No) return answer;
      if (answer == Answer::Maybe) open.push_back(resolved(goal));
    }
    std::erase_if(open, [&](const Predicate& goal) {
      const Predicate now = resolved(goal);
      const bool has_changed = now.subject != goal.subject || now.equals != goal.equals;
      if (has_changed) goals.push_back(now);
      return has_changed;
    });
  }
  return open.empty() ? Answer::Yes : Answer::Maybe;
}

// ---- Choosing among the reasons ----

Evidence Solver::choose(TypeId bound) {
  if (types_.holds(bound, kErrors)) {
    inference_.unify(bound, ty::kError);
    return {Answer::Yes};
  }
  const TypeId self = types_.arguments(bound)[0];
  if (inference_.is_unknown(self)) return {Answer::Maybe};
  if (stack_.size() > limits::kSolverDepth || types_.depth(bound) > 2 * limits::kNesting ||
      std::ranges::count(stack_, bound) != 0) {
    const bool is_cycle = std::ranges::count(stack_, bound) != 0;
    failures_ = {{bound}};
    return {is_cycle ? Answer::No : overflow()};
  }
  // `f32: Mul<_>` may be `Mul<&_>`, which asks the same again. Only more knowledge can settle that.
  const auto asks_the_same = [&](TypeId outer) {
    return differ_only_in_variables(types_, bound, outer);
  };
  if (types_.holds(bound, kVariables) && std::ranges::any_of(stack_, asks_the_same)) {
    return {Answer::Maybe};
  }
  if (const Answer assumed = choose_assumption(bound); assumed != Answer::No) {
    return {assumed, Evidence::Kind::Assumed};
  }
  failures_.clear();
  const DefId trait = items_.definition(bound);
  Evidence evidence;
  if (items_.is_trait(trait, Lang::Sized)) {
    evidence.answer = types_.kind(self) == TypeKind::Slice ? Answer::No : Answer::Yes;
  } else if (items_.is_trait(trait, Lang::AnyImage)) {
    evidence.answer = types_.kind(self) == TypeKind::Image ? Answer::Yes : Answer::No;
  } else {
    stack_.push_back(bound);
    evidence = choose_impl(bound);
    stack_.pop_back();
  }
  if (evidence.answer == Answer::No) failures_.push_back({bound});
  return evidence;
}

std::vector<Predicate> Solver::assumptions_about(TypeId type) {
  std::vector<Predicate> all = assumptions_;
  // What is promised of `T::A` may be about `T::A::B`.
  for (type = inference_.resolve(type);
       types_.kind(type) == TypeKind::Projection || types_.kind(type) == TypeKind::Hidden;) {
    std::ranges::copy(items_.promises(type), std::back_inserter(all));
    if (types_.kind(type) == TypeKind::Hidden) break;
    type = types_.arguments(type)[0];
  }
  return all;
}

Answer Solver::choose_assumption(TypeId bound) {
  const TypeId self = types_.arguments(bound)[0];
  if (assumptions_.empty() && !types_.is_abstract(self)) return Answer::No;
  TypeId only;
  for (const Predicate& assumption : assumptions_about(self)) {
    if (assumption.subject == ty::kError && types_.is_abstract(self)) return Answer::Yes;
    if (!types_.have_same_head(assumption.subject, bound)) continue;
    std::vector<Predicate> pending;
    stack_.push_back(bound);
    const TypeId subject = types_.arguments(assumption.subject)[0] == self
                               ? normalize_parts(assumption.subject, pending)
                               : assumption.subject;
    stack_.pop_back();
    if (subject == bound) return Answer::Yes;
    if (subject == only || !inference_.can_unify(subject, bound)) continue;
    if (std::exchange(only, subject)) return Answer::Maybe;
  }
  return only && inference_.unify(only, bound) ? Answer::Yes : Answer::No;
}

Evidence Solver::choose_impl(TypeId bound) {
  const DefId trait = items_.definition(bound);
  const TypeId self = types_.arguments(bound)[0];
  std::vector<DefId> candidates = impls_.of_trait(trait, self);
  std::erase_if(candidates, [&](DefId impl) {
    return !inference_.probe([&] {
      std::vector<TypeId> arguments;
      std::vector<Predicate> nested;
      return match(impl, bound, arguments, nested);
    });
  });
  failures_.clear();
  // A structural `impl` is for two operands of one type. None stands for it among the candidates.
  const bool may_be_structural = inference_.can_unify(self, types_.arguments(bound).back());
  if (may_be_structural && is_structural(trait, self)) candidates.emplace_back();
  const auto attempt = [&](DefId impl) {
    return impl ? confirm(impl, bound) : confirm_structural(bound);
  };
  const bool may_imply = may_be_structural && has_implied_derive(trait, self);
  if (candidates.size() > 1 || may_imply) {
    const std::vector<DefId> all = std::exchange(candidates, {});
    for (const DefId impl : all) {
      const Answer answer = inference_.probe([&] { return attempt(impl).answer; });
      if (answer == Answer::Overflow) return {answer};
      if (answer != Answer::No) candidates.push_back(impl);
    }
    failures_.clear();
    const auto is_written = [&](DefId impl) { return impl && !items_.is_library(impl); };
    if (candidates.empty() && may_imply && std::ranges::none_of(all, is_written)) {
      candidates.emplace_back();
    }
    // If all fail, the one that is for this type in particular has the reason to give.
    for (const DefId impl : all) {
      if (candidates.empty() && (!impl || !types_.is_abstract(items_.type_of(impl, {})))) {
        candidates.push_back(impl);
      }
    }
  }
  if (candidates.empty()) return {};
  // Several that need no variable are in conflict, which has been reported.
  if (candidates.size() > 1 && types_.holds(bound, kVariables)) return {Answer::Maybe};
  Evidence evidence = attempt(candidates.front());
  // That a type is no image says nothing about why it lacks a trait.
  if (evidence.answer == Answer::No && !failures_.empty() && !failures_.front().equals &&
      items_.is_trait(items_.definition(failures_.front().subject), Lang::AnyImage)) {
    failures_.clear();
  }
  return evidence;
}

bool Solver::match(DefId impl, TypeId wanted, std::vector<TypeId>& arguments,
                   std::vector<Predicate>& nested) {
  const TypeId general =
      types_.kind(wanted) == TypeKind::Item ? items_.trait_of(impl) : items_.type_of(impl, {});
  for (uint32_t i = items_.generics(impl).size(); i > 0; --i)
    arguments.push_back(inference_.fresh());
  return inference_.unify(normalize(substitute(types_, general, arguments), nested), wanted);
}

bool Solver::may_apply(DefId impl, TypeId wanted) {
  begin(Derives::Written);
  return inference_.probe([&] { return confirm(impl, wanted).answer != Answer::No; });
}

Evidence Solver::confirm(DefId impl, TypeId bound) {
  Evidence evidence{.kind = Evidence::Kind::Impl, .impl = impl};
  std::vector<Predicate> nested;
  if (!match(impl, bound, evidence.arguments, nested)) return evidence;
  for (const Predicate& predicate : items_.predicates(impl)) {
    nested.push_back(substituted(predicate, evidence.arguments));
  }
  evidence.answer = prove_all(std::move(nested));
  return evidence;
}

bool Solver::is_structural(DefId trait, TypeId self) const {
  const TypeKind kind = types_.kind(self);
  if (kind == TypeKind::Struct || kind == TypeKind::Enum) {
    return items_.derives(items_.definition(self), trait);
  }
  const Def& def = items_.names[trait];
  return kind == TypeKind::Tuple && def.entry &&
         items_.tree.find(items_.tree[def.item].attrs, "derivable");
}

bool Solver::has_implied_derive(DefId trait, TypeId self) const {
  const TypeKind kind = types_.kind(self);
  if (derives_ != Derives::Implied || (kind != TypeKind::Struct && kind != TypeKind::Enum)) {
    return false;
  }
  return items_.is_trait(trait, Lang::Clone) || items_.is_trait(trait, Lang::Eq) ||
         (kind == TypeKind::Enum && items_.is_trait(trait, Lang::Lt));
}

/// As with rustc's `derive`, each type among the arguments must have the trait too.
Evidence Solver::confirm_structural(TypeId bound) {
  const DefId trait = items_.definition(bound);
  const std::span<const TypeId> arguments = types_.arguments(bound);
  inference_.unify(arguments.front(), arguments.back());
  const DefId owner = items_.definition(arguments[0]);
  std::vector<Predicate> nested;
  for (uint32_t i = 0; const TypeId part : types_.arguments(arguments[0])) {
    if (owner && items_.generics(owner).parameters[i++].value_type) continue;
    nested.push_back({items_.instance(trait, std::vector(arguments.size(), part))});
  }
  return {prove_all(std::move(nested)), Evidence::Kind::Structural};
}

// ---- Associated types ----

TypeId Solver::normalize(TypeId type, std::vector<Predicate>& pending) {
  if (stack_.empty() && projection_depth_ == 0 && types_.holds(type, kProjections)) steps_ = 0;
  const auto rule = [&](TypeId part, auto& rewriter) -> TypeId {
    part = rewriter.parts(part);
    if (types_.kind(part) == TypeKind::Hidden && reveal_) {
      has_revealed_ = true;
      return rewriter(reveal_(part));
    }
    if (types_.kind(part) != TypeKind::Projection) return part;
    const Projected projected = project(inference_.resolve(part));
    if (projected.answer == Answer::Yes) return projected.type;
    pending.push_back({part, projected.type ? projected.type : inference_.fresh()});
    return pending.back().equals;
  };
  return Rewriter(types_, reveal_ ? kProjections | kHiddenTypes : kProjections, rule)(type);
}

TypeId Solver::normalize(TypeId type) {
  if (!types_.holds(type, kProjections | kHiddenTypes)) return type;
  return inference_.probe([&] {
    std::vector<Predicate> pending;
    begin(Derives::Written);
    const TypeId result = normalize(type, pending);
    return prove_all(std::move(pending)) == Answer::Yes ? inference_.known(result) : TypeId();
  });
}

TypeId Solver::normalize_parts(TypeId type, std::vector<Predicate>& pending) {
  const std::span<const TypeId> before = types_.arguments(type);
  const auto is_normal = [&](TypeId part) {
    return !types_.holds(part, kProjections | kHiddenTypes);
  };
  if (std::ranges::all_of(before, is_normal)) return type;
  std::vector<TypeId> after;
  for (const TypeId argument : before) after.push_back(normalize(argument, pending));
  return types_.with_arguments(type, after);
}

Solver::Projected Solver::project(TypeId projection) {
  if (projection == ty::kError) return {Answer::Yes, projection};
  const TypeId kept = look_up([&](const Answers& all) {
    const auto found = all.projected.find(projection);
    return found == all.projected.end() ? TypeId() : found->second;
  });
  if (kept && (!reveal_ || !types_.holds(kept, kHiddenTypes))) return {Answer::Yes, kept};
  if (const Projected* known = recall(projection)) return *known;
  if (projection_depth_ > limits::kSolverDepth || ++steps_ > limits::kSolverSteps) {
    return {overflow()};
  }
  const bool is_closed = !types_.holds(projection, kVariables);
  const Def& member = items_.names[items_.definition(projection)];
  const TypeId bound = items_.trait_around(projection);
  // An `impl` may name its own associated type in its bounds.
  const std::vector<TypeId> outer = std::exchange(stack_, {});
  ++projection_depth_;
  const Evidence evidence = choose(bound);
  Projected result{evidence.answer};
  TypeId general;
  if (evidence.answer >= Answer::No) {
    // The goal has failed, and there is no type.
  } else if (evidence.kind == Evidence::Kind::Impl) {
    // A member that is missing has been reported.
    const DefId own = items_.names.member(evidence.impl, member.name.symbol, Namespace::Types);
    general = own ? substitute(types_, items_.type_of(own, {}), evidence.arguments) : ty::kError;
  } else if (evidence.answer == Answer::Yes && evidence.kind == Evidence::Kind::Assumed) {
    result.type = inference_.resolve(projection);
    for (const Predicate& assumption : assumptions_about(types_.arguments(result.type)[0])) {
      if (!assumption.equals || !types_.have_same_head(assumption.subject, result.type)) continue;
      if (assumption.subject == result.type && assumption.equals != result.type) {
        general = assumption.equals;
      }
    }
  } else if (evidence.answer == Answer::Yes) {
    const TypeId self = inference_.shallow(types_.arguments(bound)[0]);
    result.type = types_.kind(self) == TypeKind::Image
                      ? image_type(self, items_.tree[member.name], types_)
                      : ty::kError;
  }
  if (general) {
    std::vector<Predicate> pending;
    result.type = normalize(general, pending);
    result.answer = std::max(result.answer, prove_all(std::move(pending)));
    result.type = result.answer >= Answer::No ? TypeId() : inference_.resolve(result.type);
  }
  --projection_depth_;
  stack_ = outer;
  if (result.answer == Answer::Overflow) steps_ = limits::kSolverSteps;
  remember(projection, result);
  if (is_closed && result.answer == Answer::Yes && !types_.holds(result.type, kVariables) &&
      !has_revealed_) {
    keep([=](Answers& all) { all.projected[projection] = result.type; });
  }
  return result;
}

}  // namespace gpuc::sema
