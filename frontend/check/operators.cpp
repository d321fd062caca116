#include <fmt/format.h>

#include "frontend/check/body.h"
#include "frontend/typed/value_operators.h"

namespace gpuc::sema {
namespace {

using Op = ast::BinaryOp;

bool is_comparison(Op op) { return op >= Op::Eq && op <= Op::Ge; }
bool is_shift(Op op) { return op == Op::Shl || op == Op::Shr; }

constexpr std::string_view kAssigningSpellings[] = {
    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="};

}  // namespace

TypeId Operators::infer_node(ast::ExprId id, const ast::Unary& node, TypeId) {
  const TypeId type = inhabited(infer(node.operand));
  if (node.op == ast::UnaryOp::Deref) return walk_.places.infer_deref(id, node.operand);
  if (inference_.is_unknown(type)) walk_.agenda.force(type);
  uint16_t layers = 0;
  const TypeId value = inference_.strip_references(type, layers);
  if (is_nominal(value))
    return call(id, method_of(value_operator(node.op)), {&type, 1}, spelling(node.op));
  body_.exprs.at(node.operand).adjustment.derefs = layers;
  return value;
}

TypeId Operators::infer_node(ast::ExprId id, const ast::Binary& node, TypeId) {
  if (node.op == Op::And || node.op == Op::Or) {
    check(node.left, ty::kBool);
    const bool diverged = walk_.diverges;
    check(node.right, ty::kBool);
    walk_.diverges = diverged;
    return ty::kBool;
  }
  infer_right(node.op, infer(node.left), node.right);
  return operate({id, node.op, node.left, node.right});
}

TypeId Operators::infer_node(ast::ExprId id, const ast::CompoundAssign& node, TypeId) {
  const TypeId target = infer(node.target);
  infer_right(node.op, target, node.value);
  if (inference_.shape(target).kind == TypeKind::Reference) {
    const Span span = tree_.span(node.target);
    error(Code::invalid_operator, span,
          fmt::format("`{}=` does not apply to {}", spelling(node.op), inference_.describe(target)))
        .help("to change what it refers to, put `*` before it")
        .fix("dereference it", {span.begin, span.begin}, "*");
    set_type(node.target, ty::kError);
  } else {
    operate({id, node.op, node.target, node.value, inhabited(target), true});
  }
  return ty::kUnit;
}

/// In `x + 1`, the literal can take the type of a scalar `x` at once, and needs no variable.
void Operators::infer_right(Op op, TypeId left, ast::ExprId right) {
  const bool is_literal = tree_.is<ast::IntLit>(right) || tree_.is<ast::FloatLit>(right);
  infer(right, is_literal && !is_shift(op) && Types::is_scalar(left) ? left : TypeId());
}

TypeId Operators::operand(ast::ExprId id) {
  return inference_.strip_references(type_of(id), body_.exprs.at(id).adjustment.derefs);
}

bool Operators::applies(Op op, TypeId scalar) {
  if (is_shift(op)) return inference_.is_integer(scalar);
  if (op <= Op::Rem) return inference_.is_number(scalar);
  return inference_.is_integer(scalar) || scalar == ty::kBool;
}

TypeId Operators::operate(Operation operation) {
  solve();
  // The usual case is that of two scalars of one known type.
  if (const TypeId type = type_of(operation.left);
      type == type_of(operation.right) && Types::is_scalar(type)) {
    if (is_comparison(operation.op)) return ty::kBool;
    if (applies(operation.op, type)) {
      if (operation.assigns) walk_.assignments.note_assigned(operation.left);
      return type;
    }
  }
  if (!operation.result) {
    if (const TypeId result = operation_result(operation)) return result;
    // Whatever else a vector is paired with, the result is such a vector.
    const TypeId left = operand(operation.left);
    const bool is_vector = types_.kind(left) == TypeKind::Vector && !is_nominal(left);
    const bool keeps_type =
        (is_vector || (is_shift(operation.op) && !inference_.is_unknown(left))) &&
        !checker_.impls.is_written(method_of(value_operator(operation.op)));
    operation.result = keeps_type ? left : inference_.fresh();
  }
  if (try_operation(operation)) return operation.result;
  const auto guess = [=, this] {
    walk_.agenda.force(type_of(operation.left));
    walk_.agenda.force(type_of(operation.right));
    const TypeId left = operand(operation.left);
    const TypeId right = operand(operation.right);
    if (inference_.is_unknown(left) || inference_.is_unknown(right)) inference_.unify(left, right);
  };
  walk_.agenda.add(
      {.watched = {type_of(operation.left), type_of(operation.right), operation.result},
       .attempt = [=, this] { return try_operation(operation); },
       .guess = guess});
  return operation.result;
}

bool Operators::try_operation(const Operation& operation) {
  const TypeId result = operation_result(operation);
  if (result && !inference_.unify(result, operation.result)) {
    error(Code::type_mismatch, tree_.span(operation.expr),
          fmt::format("expected {}, found {}", inference_.describe(operation.result),
                      inference_.describe(result)))
        .here(fmt::format("`{}` gives this from these operands", spelling(operation.op)));
  }
  return static_cast<bool>(result);
}

TypeId Operators::operation_result(const Operation& operation) {
  TypeId left = operand(operation.left);
  TypeId right = operand(operation.right);
  if (left == ty::kNever) left = right == ty::kNever ? ty::kI32 : right;
  if (right == ty::kNever) right = left;
  if (is_comparison(operation.op)) return compare(operation, left, right);
  const bool has_error = left == ty::kError || right == ty::kError;
  if (!has_error && (is_nominal(left) || (is_nominal(right) && !inference_.is_unknown(left)))) {
    return operate_by_trait(operation);
  }
  if (!has_error && (inference_.is_unknown(left) || inference_.is_unknown(right))) return {};
  if (operation.assigns) walk_.assignments.note_assigned(operation.left);
  if (has_error) {
    inference_.unify(left, right);
    return poison();
  }
  const TypeId result = mixed_result(operation.op, left, right);
  return result ? result : report_operands(operation, left, right);
}

// ---- Operators that are calls ----

TypeId Operators::call(ast::ExprId id, Lang method, std::span<const TypeId> operands,
                       std::string_view op) {
  const Span span = tree_.span(id);
  const DefId trait = items_.trait(method);
  set_meaning(id, meaning::Instance{items_.instance(items_.member(method), operands)});
  walk_.obligations.require({items_.instance(trait, operands)}, {span, {}, Derives::Implied, op});
  const Signature& signature = items_.signature(items_.member(method), span);
  return walk_.obligations.instantiate(signature.result, operands, span);
}

TypeId Operators::operate_by_trait(const Operation& operation) {
  const BinaryOp op = value_operator(operation.op);
  const TypeId operands[] = {inhabited(type_of(operation.left)),
                             inhabited(type_of(operation.right))};
  body_.exprs.at(operation.right).adjustment = {};
  body_.exprs.at(operation.left).adjustment = {
      .borrow = operation.assigns ? Adjustment::Borrow::Mutable : Adjustment::Borrow::None};
  if (!operation.assigns) return call(operation.expr, method_of(op), operands, spelling(op));
  call(operation.expr, assigning_method_of(op), operands,
       kAssigningSpellings[static_cast<size_t>(op)]);
  return operation.result;
}

/// Two operands have one type, unless an `impl` or a bound may say otherwise. Whether such a
/// comparison is the compiler's own is then decided once that type is final.
TypeId Operators::compare(const Operation& operation, TypeId left, TypeId right) {
  const Lang method = method_of(value_operator(operation.op));
  if (compares_references(operation, left, right)) return ty::kBool;
  const bool may_differ = (is_nominal(left) || is_nominal(right)) && left != right &&
                          !inference_.is_unknown(left) &&
                          (walk_.solver.has_assumptions() || checker_.impls.is_written(method));
  const bool has_impl = may_differ && inference_.probe([&] {
    const TypeId bound = items_.instance(items_.trait(method), std::array{left, right});
    return walk_.solver.may_hold({bound}, Derives::Implied);
  });
  if (has_impl || types_.kind(left) == TypeKind::Slice || types_.kind(right) == TypeKind::Slice) {
    compare_by_trait(operation.expr, {operation.op, operation.left, operation.right}, left, right);
  } else if (!inference_.unify(left, right)) {
    report_operands(operation, left, right);
  }
  return ty::kBool;
}

/// An `impl` of the shader's may be for a reference, which is then not looked through.
bool Operators::compares_references(const Operation& operation, TypeId left, TypeId right) {
  const Lang method = method_of(value_operator(operation.op));
  const std::array written{inference_.shallow(type_of(operation.left)),
                           inference_.shallow(type_of(operation.right))};
  if ((types_.kind(written[0]) != TypeKind::Reference &&
       types_.kind(written[1]) != TypeKind::Reference) ||
      !(is_nominal(left) || is_nominal(right)) || inference_.is_unknown(left) ||
      inference_.is_unknown(right) ||
      !(checker_.impls.is_written(method) || walk_.solver.has_assumptions()) ||
      !walk_.solver.may_hold({items_.instance(items_.trait(method), written)})) {
    return false;
  }
  body_.exprs.at(operation.left).adjustment = body_.exprs.at(operation.right).adjustment = {};
  compare_by_trait(operation.expr, {operation.op, operation.left, operation.right}, written[0],
                   written[1]);
  return true;
}

void Operators::compare_by_trait(ast::ExprId id, const ast::Binary& node, TypeId left,
                                 TypeId right) {
  body_.exprs.at(node.left).adjustment.borrow = Adjustment::Borrow::Shared;
  body_.exprs.at(node.right).adjustment.borrow = Adjustment::Borrow::Shared;
  call(id, method_of(value_operator(node.op)), std::array{left, right}, spelling(node.op));
}

// ---- The compiler's own ----

namespace {

/// The type of a matrix times a vector or a matrix, or none if their sizes do not fit.
TypeId matrix_product_of(Types& types, TypeId left, TypeId right) {
  const Type a = types[left];
  const Type b = types[right];
  if (a.kind != TypeKind::Matrix) return {};
  if (b.kind == TypeKind::Vector && a.count == b.count) {
    return types.is_oblong(left) ? a.element : right;
  }
  if (b.kind != TypeKind::Matrix || a.count != types[b.element].count) return {};
  if (left == right) return left;
  const bool is_padded = a.element == ty::kVec3A || b.element == ty::kVec3A;
  return is_padded ? TypeId() : types.matrix(a.element, b.count);
}

}  // namespace

/// Each operand is known to be a scalar, or is wholly known. None if the operator does not apply.
TypeId Operators::mixed_result(Op op, TypeId left, TypeId right) {
  const Type a = inference_.shape(left);
  const Type b = inference_.shape(right);
  const auto scalar_of = [&](TypeId type) { return types_.scalar_of(type); };
  if (!applies(op, scalar_of(left)) || !applies(op, scalar_of(right))) return {};
  const bool is_scalar_a = inference_.is_scalar(left);
  const bool is_scalar_b = inference_.is_scalar(right);
  if (is_shift(op)) return is_scalar_b || a.count == b.count ? left : TypeId();
  if (!inference_.unify(scalar_of(left), scalar_of(right))) return {};
  if (a.kind == TypeKind::Matrix || b.kind == TypeKind::Matrix) {
    if (is_scalar_b) return op == Op::Mul || op == Op::Div ? left : TypeId();
    if (op != Op::Mul) return op < Op::Mul && left == right ? left : TypeId();
    return is_scalar_a ? right : matrix_product_of(types_, left, right);
  }
  if (is_scalar_b) return left;
  return is_scalar_a || left == right ? right : TypeId();
}

TypeId Operators::report_operands(const Operation& operation, TypeId left, TypeId right) {
  const Op op = operation.op;
  const bool are_numbers = inference_.is_number(left) && inference_.is_number(right);
  const bool is_allowed = applies(op, left);
  if (is_comparison(op) || (are_numbers && is_allowed && !is_shift(op))) {
    // The literal is the likelier mistake in `2 * x`.
    if (tree_.is<ast::IntLit>(operation.left) && !tree_.is<ast::IntLit>(operation.right)) {
      walk_.coercions.report_mismatch(operation.left, left, right, {tree_.span(operation.right)});
    } else {
      walk_.coercions.report_mismatch(operation.right, right, left, {tree_.span(operation.left)});
    }
    return ty::kError;
  }
  const Type a = inference_.shape(left);
  const Type b = inference_.shape(right);
  Diagnostic& wrong = error(Code::invalid_operator, tree_.span(operation.expr),
                            fmt::format("`{}` does not apply to {} and {}", spelling(op),
                                        inference_.describe(left), inference_.describe(right)));
  if (a.kind == TypeKind::Vector && b.kind == TypeKind::Matrix && op == Op::Mul) {
    wrong.help("the matrix goes on the left: `m.transpose() * v` is GLSL's `v * m`");
  } else if (types_.is_oblong(left) || types_.is_oblong(right)) {
    wrong.note("in a product, the right side has as many rows as the left has columns");
  } else if (a.kind == TypeKind::Vector && inference_.is_number(right)) {
    if (!inference_.can_unify(right, a.element)) {
      walk_.coercions.offer_conversion(wrong, operation.right, right, a.element);
    }
  } else if (b.kind == TypeKind::Vector && inference_.is_number(left)) {
    if (!inference_.can_unify(left, b.element)) {
      walk_.coercions.offer_conversion(wrong, operation.left, left, b.element);
    }
  } else if (b.kind == TypeKind::Vector && left != right) {
    walk_.coercions.offer_conversion(wrong, operation.right, right,
                                     a.kind == TypeKind::Matrix ? a.element : left);
  }
  return ty::kError;
}

}  // namespace gpuc::sema
