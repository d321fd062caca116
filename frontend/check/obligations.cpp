// What inference has put off. An obligation sleeps on its variables, so the work is linear however
// many are open at once.

#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

/// How far `force_variable` follows one obligation's operands to another.
constexpr uint32_t kDeepestForcing = 64;

}  // namespace

void BodyChecker::require(const Obligation& obligation) {
  obligations_.push_back(obligation);
  attempt(obligations_.size() - 1);
}

void BodyChecker::solve_pending(Span span) {
  while (!inference_.projections.empty()) {
    const Projection projection = inference_.projections.back();
    inference_.projections.pop_back();
    require({projection, span});
  }
  if (inference_.woken.empty() || std::exchange(is_solving_, true)) return;
  // NOLINTNEXTLINE(modernize-loop-convert): an attempt may wake more
  for (size_t i = 0; i < inference_.woken.size(); ++i) {
    const Ticket ticket = inference_.woken[i];
    if (obligations_[ticket.index].round == ticket.round) attempt(ticket.index);
  }
  inference_.woken.clear();
  is_solving_ = false;
}

void BodyChecker::attempt(uint32_t index) {
  Obligation& obligation = obligations_[index];
  // It counts as done meanwhile, as meeting it may solve others.
  if (std::exchange(obligation.is_done, true)) return;
  const bool is_met = std::visit(
      Overloaded{
          [&](const Operation& operation) { return try_operation(operation); },
          [&](CallSite& site) { return try_overloads(site, false); },
          [&](Conversion& conversion) { return try_conversion(conversion.call, false); },
          [&](const Projection& projection) { return try_projection(projection, obligation.span); },
      },
      obligation.goal);
  if (is_met) return;
  obligation.is_done = false;
  scratch_types_.clear();
  const auto watch = [&](std::initializer_list<Ty> types) {
    for (const Ty type : types) inference_.collect_variables(type, scratch_types_);
  };
  std::visit(
      Overloaded{
          [&](const Operation& o) { watch({type_of(o.left), type_of(o.right), o.result}); },
          [&](const CallSite& site) { collect_variables(site, scratch_types_); },
          [&](const Conversion& conversion) { collect_variables(conversion.call, scratch_types_); },
          [&](const Projection& projection) { watch({projection.base, projection.result}); },
      },
      obligation.goal);
  ++obligation.round;
  for (const Ty variable : scratch_types_) inference_.wait(variable, {index, obligation.round});
}

bool BodyChecker::try_projection(const Projection& projection, Span span) {
  const auto [base, name, result] = projection;
  TypeId type = inference_.known(base);
  if (!type && inference_.is_within(base, ~(sets::kImages | sets::kOthers))) {
    // Each side narrows the other: `x.to_bits()` is a `u32` only if `x` is an `f32`.
    TypeSet bases = 0;
    TypeSet results = 0;
    bool is_itself = true;
    for (TypeSet rest = inference_.possible(base); rest != 0; rest &= rest - 1) {
      const TypeId one = sets::first_of(rest, types_);
      const TypeId projected = associated_type(one, name, types_);
      is_itself &= projected == one;
      if (!projected || (sets::containing(projected, types_) & inference_.possible(result)) == 0)
        continue;
      bases |= sets::containing(one, types_);
      results |= sets::containing(projected, types_);
    }
    if (is_itself && inference_.unify(base, result)) return true;
    if (bases != 0 && !is_error(result)) {
      inference_.narrow(base, bases);
      inference_.narrow(result, results);
    }
    type = inference_.known(base);
  }
  if (!type) return false;
  const TypeId projected = associated_type(type, name, types_);
  if (!projected) {
    error(Code::type_mismatch, span,
          fmt::format("`{}` has no `{}` type", types_.name(type), name_of(name)));
    inference_.unify(result, ty::kError);
  } else if (!inference_.unify(result, projected)) {
    error(Code::type_mismatch, span,
          fmt::format("expected {}, found {}", inference_.describe(projected),
                      inference_.describe(result)));
  }
  return true;
}

/// Meets an obligation in the plainest way that is still open.
void BodyChecker::force(uint32_t index, uint32_t depth) {
  Obligation& obligation = obligations_[index];
  if (std::exchange(obligation.is_done, true)) return;
  std::visit(Overloaded{
                 [&](const Operation& operation) {
                   force_variable(type_of(operation.left), depth + 1);
                   force_variable(type_of(operation.right), depth + 1);
                   if (try_operation(operation)) return;
                   uint16_t layers = 0;
                   const Ty left = inference_.strip_references(type_of(operation.left), layers);
                   const Ty right = inference_.strip_references(type_of(operation.right), layers);
                   inference_.unify(left, right);
                   obligation.is_done = try_operation(operation);
                 },
                 [&](CallSite& site) { try_overloads(site, true); },
                 [&](Conversion& conversion) { try_conversion(conversion.call, true); },
                 [&](const Projection& projection) {
                   force_variable(projection.base, depth + 1);
                   inference_.fall_back(projection.base);
                   obligation.is_done = try_projection(projection, obligation.span);
                 },
             },
             obligation.goal);
  solve(obligation.span);
}

/// Forces the obligations that wait for it, until it is at least known to be a scalar.
void BodyChecker::force_variable(Ty type, uint32_t depth) {
  const auto is_vague = [&] {
    return inference_.is_variable(type) && !inference_.is_within(type, sets::kScalars);
  };
  if (!is_vague() || depth > kDeepestForcing) return;
  std::vector<Ticket> tickets = inference_.waiting_for(type);
  std::ranges::sort(tickets, {}, &Ticket::index);
  for (const Ticket ticket : tickets) {
    if (is_vague()) force(ticket.index, depth);
  }
}

Ty BodyChecker::structure(Ty type, ast::ExprId of) {
  solve(tree_.span(of));
  force_variable(type, 0);
  if (!inference_.is_variable(type) || inference_.is_within(type, sets::kScalars)) {
    return inference_.shallow(type);
  }
  if (!body_.has_error) {
    error(Code::type_annotation_needed, tree_.span(of), "the type of this must be known by here")
        .help("give it a type where it is declared, as in `let v: Vec4 = ...`");
  }
  inference_.unify(type, ty::kError);
  return poison();
}

void BodyChecker::solve_all() {
  solve();
  // Calls first: they may still say what a conversion among their arguments gives.
  for (uint32_t i = 0; i < obligations_.size(); ++i) {
    if (std::holds_alternative<CallSite>(obligations_[i].goal)) force(i, 0);
  }
  for (const auto& [variable, usual] : generic_defaults_) {
    if (inference_.is_variable(variable)) inference_.unify(variable, usual);
  }
  solve();
  for (uint32_t i = 0; i < obligations_.size(); ++i) force(i, 0);
  for (uint32_t i = 0; i < inference_.node_count(); ++i) {
    inference_.fall_back(Inference::node(i));
    solve();
  }
}

}  // namespace gpuc::sema
