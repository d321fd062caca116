// Operators, with the operand types that Rust's numbers and glam give them, and assignment.

#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

using Op = ast::BinaryOp;

bool is_comparison(Op op) { return op >= Op::Eq && op <= Op::Ge; }
bool is_shift(Op op) { return op == Op::Shl || op == Op::Shr; }

/// The scalars that an operator works on.
TypeSet operands_of(Op op) {
  if (is_shift(op)) return sets::kIntegers;
  return op <= Op::Rem ? sets::kNumbers : sets::kIntegers | sets::kBool;
}

/// The `..` among the parts of a destructuring assignment.
bool is_rest(const Tree& tree, ast::ExprId id) {
  const auto range = tree.as<ast::Range>(id);
  return range && !range->low && !range->high;
}

}  // namespace

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Unary& node, Ty) {
  const Ty operand = inhabited(infer(node.operand));
  if (node.op == ast::UnaryOp::Deref) return infer_deref(id, node.operand);
  return inference_.strip_references(operand, body_.exprs.at(node.operand).adjustment.derefs);
}

Ty BodyChecker::infer_deref(ast::ExprId id, ast::ExprId operand) {
  const Ty type = structure(type_of(operand), operand);
  const Shape shape = inference_.shape(type);
  if (shape.kind == TypeKind::Reference) return shape.element;
  if (type != ty::kError) {
    error(Code::invalid_operator, tree_.span(id),
          fmt::format("`*` needs a reference, but this is {}", inference_.describe(type)))
        .help("leave out the `*`");
  }
  return ty::kError;
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Binary& node, Ty) {
  if (node.op == Op::And || node.op == Op::Or) {
    check(node.left, ty::kBool);
    const bool diverged = diverges_;
    check(node.right, ty::kBool);
    diverges_ = diverged;
    return ty::kBool;
  }
  infer_right(node.op, infer(node.left), node.right);
  return operate({id, node.op, node.left, node.right});
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::CompoundAssign& node, Ty) {
  const Ty target = infer(node.target);
  note_assigned(node.target);
  infer_right(node.op, target, node.value);
  if (inference_.shape(target).kind == TypeKind::Reference) {
    const Span span = tree_.span(node.target);
    error(Code::invalid_operator, span,
          fmt::format("`{}=` does not apply to {}", spelling(node.op), inference_.describe(target)))
        .help("to change what it refers to, put `*` before it")
        .fix("dereference it", {span.begin, span.begin}, "*");
    set_type(node.target, ty::kError);
  } else {
    operate({id, node.op, node.target, node.value, inhabited(target)});
  }
  return ty::kUnit;
}

/// In `x + 1`, the literal can take the type of a scalar `x` at once, and needs no variable.
void BodyChecker::infer_right(Op op, Ty left, ast::ExprId right) {
  const bool is_literal = tree_.is<ast::IntLit>(right) || tree_.is<ast::FloatLit>(right);
  infer(right, is_literal && !is_shift(op) && Types::is_scalar(left.id()) ? left : Ty());
}

Ty BodyChecker::operate(Operation operation) {
  solve(tree_.span(operation.expr));
  // The usual case, of two scalars of one known type.
  if (const Ty type = type_of(operation.left);
      type == type_of(operation.right) && Types::is_scalar(type.id())) {
    if (is_comparison(operation.op)) return ty::kBool;
    if ((sets::of(type.id()) & operands_of(operation.op)) != 0) return type;
  }
  if (!operation.result) {
    if (const Ty result = operation_result(operation)) return result;
    // Whatever a vector is paired with, the result is such a vector.
    uint16_t layers = 0;
    const Ty left = inference_.strip_references(type_of(operation.left), layers);
    const bool is_vector = inference_.shape(left).kind == TypeKind::Vector;
    operation.result = is_vector || is_shift(operation.op) ? left : inference_.fresh();
  }
  if (!try_operation(operation)) require({operation, tree_.span(operation.expr)});
  return operation.result;
}

bool BodyChecker::try_operation(const Operation& operation) {
  const Ty result = operation_result(operation);
  if (result && !inference_.unify(result, operation.result)) {
    error(Code::type_mismatch, tree_.span(operation.expr),
          fmt::format("expected {}, found {}", inference_.describe(operation.result),
                      inference_.describe(result)))
        .here(fmt::format("`{}` gives this from these operands", spelling(operation.op)));
  }
  return static_cast<bool>(result);
}

Ty BodyChecker::operation_result(const Operation& operation) {
  const auto operand = [&](ast::ExprId id) {
    return inference_.strip_references(type_of(id), body_.exprs.at(id).adjustment.derefs);
  };
  Ty left = operand(operation.left);
  Ty right = operand(operation.right);
  if (left == ty::kNever) left = right == ty::kNever ? Ty(ty::kI32) : right;
  if (right == ty::kNever) right = left;
  if (is_comparison(operation.op)) {
    if (!inference_.unify(left, right)) report_operands(operation, left, right);
    return ty::kBool;
  }
  if (left == ty::kError || right == ty::kError) {
    inference_.unify(left, right);
    return poison();
  }
  for (const Ty type : {left, right}) {
    if (inference_.is_variable(type) && !inference_.is_within(type, sets::kScalars)) return {};
  }
  const Ty result = mixed_result(operation.op, left, right);
  return result ? result : report_operands(operation, left, right);
}

/// Each operand is known to be a scalar, or is wholly known. None if the operator does not apply.
Ty BodyChecker::mixed_result(Op op, Ty left, Ty right) {
  const Shape a = inference_.shape(left);
  const Shape b = inference_.shape(right);
  const auto scalar_of = [&](Ty type) { return type.id() ? types_.scalar_of(type.id()) : type; };
  if (a.kind == TypeKind::Enum || b.kind == TypeKind::Enum ||
      !inference_.narrow(scalar_of(left), operands_of(op)) ||
      !inference_.narrow(scalar_of(right), operands_of(op))) {
    return {};
  }
  const bool is_scalar_a = inference_.is_within(left, sets::kScalars);
  const bool is_scalar_b = inference_.is_within(right, sets::kScalars);
  if (is_shift(op)) return is_scalar_b || a.count == b.count ? left : Ty();
  if (!inference_.unify(scalar_of(left), scalar_of(right))) return {};
  if (a.kind == TypeKind::Matrix || b.kind == TypeKind::Matrix) {
    if (left == right) return op <= Op::Mul ? left : Ty();
    if (is_scalar_b) return op == Op::Mul || op == Op::Div ? left : Ty();
    const bool is_column = a.element == right || (right == ty::kVec3A && a.count == 3);
    return op == Op::Mul && (is_scalar_a || is_column) ? right : Ty();
  }
  if (is_scalar_b) return left;
  return is_scalar_a || left == right ? right : Ty();
}

Ty BodyChecker::report_operands(const Operation& operation, Ty left, Ty right) {
  const Op op = operation.op;
  const bool are_numbers =
      inference_.is_within(left, sets::kNumbers) && inference_.is_within(right, sets::kNumbers);
  const bool is_allowed = (inference_.possible(left) & operands_of(op)) != 0;
  if (is_comparison(op) || (are_numbers && is_allowed && !is_shift(op))) {
    // The literal is the likelier mistake in `2 * x`.
    if (tree_.is<ast::IntLit>(operation.left) && !tree_.is<ast::IntLit>(operation.right)) {
      report_mismatch(operation.left, left, right, {tree_.span(operation.right)});
    } else {
      report_mismatch(operation.right, right, left, {tree_.span(operation.left)});
    }
    return ty::kError;
  }
  const Shape a = inference_.shape(left);
  const Shape b = inference_.shape(right);
  Diagnostic& wrong = error(Code::invalid_operator, tree_.span(operation.expr),
                            fmt::format("`{}` does not apply to {} and {}", spelling(op),
                                        inference_.describe(left), inference_.describe(right)));
  if (a.kind == TypeKind::Vector && b.kind == TypeKind::Matrix && op == Op::Mul) {
    wrong.help("the matrix goes on the left: `m.transpose() * v` is GLSL's `v * m`");
  } else if (a.kind == TypeKind::Vector && inference_.is_within(right, sets::kNumbers)) {
    if (!inference_.is_within(right, inference_.possible(a.element))) {
      offer_conversion(wrong, operation.right, right, a.element);
    }
  } else if (b.kind == TypeKind::Vector && inference_.is_within(left, sets::kNumbers)) {
    if (!inference_.is_within(left, inference_.possible(b.element))) {
      offer_conversion(wrong, operation.left, left, b.element);
    }
  } else if (b.kind == TypeKind::Vector && left != right) {
    offer_conversion(wrong, operation.right, right, a.kind == TypeKind::Matrix ? a.element : left);
  }
  return ty::kError;
}

// ---- Assignment ----

/// Whether it may be assigned is judged at the end, unless it is plainly a `mut` variable.
void BodyChecker::note_assigned(ast::ExprId target) {
  const auto* local = std::get_if<LocalId>(&body_[target].meaning);
  if (local != nullptr) ++body_.locals[*local].assignments;
  if (local == nullptr || !body_[*local].is_mutable) writes_.assigned.push_back(target);
}

Ty BodyChecker::infer_node(ast::ExprId, const ast::Assign& node, Ty) {
  if (destructures(node.target)) {
    check_target(node.target, inhabited(infer(node.value)));
    return ty::kUnit;
  }
  const Ty target = infer(node.target);
  note_assigned(node.target);
  const Shape shape = inference_.shape(target);
  const Span span = tree_.span(node.target);
  if (shape.kind == TypeKind::Reference && shape.is_mutable && !tree_.is<ast::Borrow>(node.value)) {
    // `out = value` for `*out = value`
    const Ty value = infer(node.value);
    if (inference_.shape(value).kind == TypeKind::Reference || is_error(value) ||
        !inference_.unify(value, shape.element)) {
      coerce(node.value, value, target, {span});
    } else {
      error(Code::type_mismatch, tree_.span(node.value),
            fmt::format("expected {}, found {}", inference_.describe(target),
                        inference_.describe(value)))
          .label(span, "this is a reference")
          .help("to assign to what it refers to, put `*` before it")
          .fix("dereference it", {span.begin, span.begin}, "*");
      set_type(node.target, ty::kError);
    }
  } else {
    check(node.value, target, {span});
  }
  return ty::kUnit;
}

bool BodyChecker::destructures(ast::ExprId target) {
  if (const auto call = tree_.as<ast::Call>(target)) {
    const auto path = tree_.as<ast::Path>(call->callee);
    const DefId item = path ? resolve(*path).item : DefId();
    return item && names_[item].kind == DefKind::Struct;
  }
  return tree_.is<ast::Tuple>(target) || tree_.is<ast::Array>(target) ||
         tree_.is<ast::StructLit>(target) || tree_.is<ast::Underscore>(target);
}

/// One part of the left side of a destructuring assignment, which receives a value of `type`.
void BodyChecker::check_target(ast::ExprId target, Ty type) {
  if (!destructures(target)) {
    const Ty place = infer(target);
    note_assigned(target);
    if (!inference_.unify(place, type)) {
      error(Code::type_mismatch, tree_.span(target),
            fmt::format("expected {}, found {}", inference_.describe(place),
                        inference_.describe(type)))
          .here("the value that this receives has another type");
    }
    return;
  }
  set_type(target, type);
  const Span span = tree_.span(target);
  const auto require_kind = [&](bool is_right, std::string_view wanted) {
    if (is_right || is_error(type)) return type;
    error(Code::type_mismatch, span,
          fmt::format("expected {}, found {}", wanted, inference_.describe(type)));
    return Ty(ty::kError);
  };
  const auto kind = [&] { return inference_.shape(structure(type, target)).kind; };
  if (const auto tuple = tree_.as<ast::Tuple>(target)) {
    if (inference_.is_variable(type)) inference_.unify(type, fresh_tuple(tuple->elements.size));
    check_targets(target, tuple->elements, require_kind(kind() == TypeKind::Tuple, "a tuple"));
  } else if (const auto array = tree_.as<ast::Array>(target)) {
    check_targets(target, array->elements, require_kind(kind() == TypeKind::Array, "an array"));
  } else if (const auto call = tree_.as<ast::Call>(target)) {
    const TypeId named = checker_.type_of(resolve(tree_.get<ast::Path>(call->callee)).item, span);
    set_meaning(target, meaning::Construct{});
    check_targets(target, call->arguments,
                  require_kind(inference_.unify(type, named), inference_.describe(named)));
  } else if (const auto literal = tree_.as<ast::StructLit>(target)) {
    const TypeId named = read_record_type(literal->type);
    require_kind(inference_.unify(type, named), inference_.describe(named));
    check_struct_target(target, *literal, named);
  }
}

void BodyChecker::check_targets(ast::ExprId target, List<ast::ExprId> parts, Ty type) {
  uint32_t rests = 0;
  for (const ast::ExprId part : tree_[parts]) rests += is_rest(tree_, part) ? 1 : 0;
  if (rests > 1) error(Code::invalid_pattern, tree_.span(target), "`..` can stand only once here");
  const bool fits =
      rests <= 1 && check_arity(tree_.span(target), type, parts.size - rests, rests != 0);
  for (uint32_t index = 0; const ast::ExprId part : tree_[parts]) {
    if (!is_rest(tree_, part)) {
      check_target(part, fits ? member_type(type, index++, tree_.span(part)) : poison());
    } else if (fits) {
      index += member_count(type) - (parts.size - 1);
    }
  }
}

void BodyChecker::check_struct_target(ast::ExprId target, const ast::StructLit& node, TypeId type) {
  if (node.base && !tree_.is<ast::Underscore>(node.base)) {
    error(Code::invalid_assignment, tree_.span(node.base), "nothing can follow `..` here");
  }
  const List<uint32_t> positions = place_literal(target, node, type);
  for (uint32_t i = 0; const ast::FieldInit field : tree_[node.fields]) {
    check_target(field.value, placed_type(type, positions, i++, field.name));
  }
}

}  // namespace gpuc::sema
