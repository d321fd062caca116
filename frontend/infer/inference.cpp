#include "frontend/infer/inference.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {

TypeId Inference::fresh(VariableKind kind) {
  push(variables_, {.kind = kind});
  return types_.variable(variables_.size() - 1, kind);
}

TypeId Inference::fresh_diverging() {
  const TypeId type = fresh();
  state(type).diverges = true;
  return type;
}

// ---- Looking at types ----

TypeId Inference::root_of(TypeId variable) {
  TypeId root = variable;
  while (types_.kind(root) == TypeKind::Variable && state(root).same_as) root = state(root).same_as;
  while (probes_ == 0 && variable != root) variable = std::exchange(state(variable).same_as, root);
  return root;
}

bool Inference::too_deep(uint32_t depth) {
  if (depth > limits::kNesting) met_limit_ = true;
  return depth > limits::kNesting;
}

TypeId Inference::resolve_parts(TypeId type) {
  type = shallow(type);
  if (types_.kind(type) == TypeKind::Variable) return type;
  uint32_t depth = 0;
  const auto rule = [&](TypeId part, auto& rewriter) -> TypeId {
    const TypeId root = shallow(part);
    if (root != part) return rewriter(root);
    if (types_.kind(part) == TypeKind::Variable) return part;
    const TypeId result = too_deep(++depth) ? ty::kError : rewriter.parts(part);
    --depth;
    return result;
  };
  return Rewriter(types_, kVariables, rule)(type);
}

TypeId Inference::strip_each_reference(TypeId type, uint16_t& layers) {
  for (Type outer = shape(type); outer.kind == TypeKind::Reference; outer = shape(type)) {
    if (too_deep(++layers)) return ty::kError;
    type = outer.element;
  }
  return shallow(type);
}

void Inference::collect_variables(TypeId type, std::vector<TypeId>& found) {
  const auto rule = [&](TypeId part, auto& rewriter) -> TypeId {
    if (types_.kind(part) == TypeKind::Variable) found.push_back(part);
    for (const TypeId argument : types_.arguments(part)) rewriter(argument);
    return part;
  };
  Rewriter(types_, kVariables, rule)(resolve(type));
}

// ---- Unification ----

bool Inference::unify_parts(TypeId a, TypeId b) {
  Unification progress;
  return unify(a, b, 0, progress);
}

bool Inference::unify(TypeId a, TypeId b, uint32_t depth, Unification& progress) {
  a = shallow(a);
  b = shallow(b);
  if (a == ty::kError || b == ty::kError) {
    met_error_ = true;
    std::vector<TypeId> variables;
    collect_variables(a == ty::kError ? b : a, variables);
    for (const TypeId variable : variables) bind(variable, ty::kError);
    return true;
  }
  if (a == b || too_deep(depth)) return true;
  if (types_.kind(a) == TypeKind::Variable) return is_variable(b) ? merge(a, b) : bind(a, b);
  if (types_.kind(b) == TypeKind::Variable) return bind(b, a);
  constexpr Contents kFlexible = kVariables | kErrors;
  if (!types_.holds(a, kFlexible) && !types_.holds(b, kFlexible)) return false;
  if (!types_.have_same_head(a, b)) return false;
  constexpr uint32_t kVisitsWithoutTable = 32;
  if (++progress.visits > kVisitsWithoutTable && !progress.done.emplace(a, b).second) return true;
  return std::ranges::equal(types_.arguments(a), types_.arguments(b),
                            [&](TypeId x, TypeId y) { return unify(x, y, depth + 1, progress); });
}

bool Inference::bind(TypeId variable, TypeId type) {
  const VariableKind kind = state(variable).kind;
  if (type != ty::kError && kind != VariableKind::Any &&
      !(kind == VariableKind::Integer ? Types::is_integer(type) : Types::is_float(type))) {
    return false;
  }
  if (types_.holds(type, kVariables)) {
    std::vector<TypeId> inside;
    type = resolve(type);
    collect_variables(type, inside);
    if (std::ranges::count(inside, variable) != 0) return false;
  }
  wake(variable);
  change(variable).same_as = type;
  return true;
}

bool Inference::merge(TypeId a, TypeId b) {
  // Of two alike the older stays, so that a goal keeps its form when an `impl` is matched to it.
  if (state(a).kind == state(b).kind ? types_[a].count < types_[b].count
                                     : state(b).kind == VariableKind::Any) {
    std::swap(a, b);
  }
  if (state(a).kind != state(b).kind) {
    if (state(a).kind != VariableKind::Any) return false;
    wake(a);
  }
  const Variable from = state(a);
  change(a).same_as = b;
  Variable& into = change(b);
  into.diverges |= from.diverges;
  if (probes_ == 0 && from.first_waiter) {
    waiters_[from.last_waiter].next = into.first_waiter;
    if (!into.first_waiter) into.last_waiter = from.last_waiter;
    into.first_waiter = from.first_waiter;
  }
  return true;
}

std::span<const TypeId> Inference::fallbacks(TypeId variable) {
  static constexpr TypeId kIntegers[] = {ty::kI32, ty::kU32};
  static constexpr TypeId kFloats[] = {ty::kF64, ty::kF32};
  if (!is_variable(variable)) return {};
  const Variable& known = state(shallow(variable));
  if (known.kind == VariableKind::Integer) return kIntegers;
  if (known.kind == VariableKind::Float) return kFloats;
  return {&ty::kUnit, known.diverges ? size_t{1} : 0};
}

// ---- Probing and waiting ----

Inference::Variable& Inference::change(TypeId variable) {
  if (probes_ != 0) changes_.emplace_back(types_[variable].count, state(variable));
  return state(variable);
}

Inference::Snapshot Inference::begin_probe() {
  ++probes_;
  return {variables_.size(), changes_.size(), met_error_};
}

void Inference::end_probe(const Snapshot& snapshot) {
  for (; changes_.size() > snapshot.changes; changes_.pop_back()) {
    variables_[changes_.back().first] = changes_.back().second;
  }
  variables_.resize(snapshot.variables);
  met_error_ = snapshot.met_error;
  --probes_;
}

void Inference::wait(TypeId variable, Ticket ticket) {
  Variable& waited = state(shallow(variable));
  waited.first_waiter = waiters_.add({ticket, waited.first_waiter});
  if (!waited.last_waiter) waited.last_waiter = waited.first_waiter;
}

std::vector<Ticket> Inference::waiting_for(TypeId variable) {
  std::vector<Ticket> tickets;
  for (WaiterId id = state(shallow(variable)).first_waiter; id; id = waiters_[id].next) {
    tickets.push_back(waiters_[id].ticket);
  }
  return tickets;
}

void Inference::wake(TypeId variable) {
  if (probes_ != 0) return;
  Variable& waited = state(variable);
  for (WaiterId id = waited.first_waiter; id; id = waiters_[id].next) {
    woken.push_back(waiters_[id].ticket);
  }
  waited.first_waiter = waited.last_waiter = {};
}

// ---- Names ----

std::string Inference::name(TypeId type) {
  type = resolve(type);
  return type == ty::kError ? "_" : types_.name(type);
}

std::string Inference::describe(TypeId type) {
  if (is_variable(type, VariableKind::Integer)) return "an integer";
  if (is_variable(type, VariableKind::Float)) return "a float";
  return fmt::format("`{}`", name(type));
}

}  // namespace gpuc::sema
