#include "frontend/base/limits.h"
#include "frontend/check/body.h"

namespace gpuc::sema {

void Coercions::coerce(ast::ExprId id, TypeId from, TypeId to, Reason reason) {
  solve();
  if (from == to && from != ty::kError) return;
  uint16_t derefs = 0;
  if (!try_coerce(from, to, derefs)) return report_mismatch(id, from, to, reason);
  if (derefs <= 1) return;
  walk_.places.dereference(id, from, derefs);
  Adjustment& adjustment = body_.exprs.at(id).adjustment;
  if (body_.deref_steps.contains(id)) {
    adjustment.borrow =
        inference_.shape(to).is_mutable ? Adjustment::Borrow::Mutable : Adjustment::Borrow::Shared;
  } else {
    --adjustment.derefs;  // the innermost reference serves as it is
  }
}

bool Coercions::try_coerce(TypeId from, TypeId to, uint16_t& derefs) {
  if (inference_.is(from, ty::kNever)) {
    if (inference_.is_variable(to) || is_error(to))
      inference_.unify(inference_.fresh_diverging(), to);
    return true;
  }
  const Type target = inference_.shape(to);
  if (target.kind != TypeKind::Reference || inference_.shape(from).kind != TypeKind::Reference) {
    return inference_.unify(from, to);
  }
  // `&&T` stands for `&T`, and so does `&U` if `U: Deref<Target = T>`.
  for (TypeId type = from; derefs < limits::kNesting;) {
    const Type outer = inference_.shape(type);
    if (outer.kind == TypeKind::Reference && target.is_mutable && !outer.is_mutable) return false;
    type = walk_.lookup.dereference(type);
    if (!type) return false;
    ++derefs;
    if (inference_.probe([&] { return unify_pointees(type, target.element); })) {
      return unify_pointees(type, target.element);
    }
  }
  return false;
}

bool Coercions::unify_pointees(TypeId from, TypeId to) {
  const Type array = inference_.shape(from);
  const Type slice = inference_.shape(to);
  const bool unsizes = array.kind == TypeKind::Array && slice.kind == TypeKind::Slice;
  return unsizes ? inference_.unify(array.element, slice.element) : inference_.unify(from, to);
}

void Coercions::expect_instance(TypeId type, TypeId hint) {
  if (!hint || types_.arguments(type).empty()) return;
  hint = inference_.shallow(hint);
  if (types_.have_same_head(type, hint) && inference_.can_unify(type, hint)) {
    inference_.unify(type, hint);
  }
}

Join Coercions::start_join(TypeId hint) { return {hint, hint ? walk_.hint_reason : Reason{}}; }

void Coercions::check_branch(Join& join, ast::ExprId id) {
  const TypeId type = check(id, join.type, join.reason);
  if (type == ty::kNever) return;
  join.is_reached = true;
  if (join.type) return;
  join.type = type;
  join.reason = {tree_.span(value_of(id))};
}

ast::ExprId Coercions::value_of(ast::ExprId id) const {
  for (auto block = tree_.as<ast::Block>(id); block && block->tail;
       block = tree_.as<ast::Block>(id)) {
    id = block->tail;
  }
  return id;
}

}  // namespace gpuc::sema
