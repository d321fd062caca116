#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

/// In the order of `ast::Suffix`.
constexpr TypeId kSuffixTypes[] = {{},         ty::kU8,  ty::kI8,  ty::kU16, ty::kI16,
                                   ty::kU32,   ty::kI32, ty::kU64, ty::kI64, ty::kUsize,
                                   ty::kIsize, ty::kF16, ty::kF32, ty::kF64};

TypeId literal_type(Inference& inference, ast::Suffix suffix, VariableKind kind, TypeId hint) {
  if (suffix != ast::Suffix::None) return kSuffixTypes[static_cast<size_t>(suffix)];
  const bool fits = hint && (kind == VariableKind::Integer ? inference.is_integer(hint)
                                                           : inference.is_float(hint));
  return fits ? hint : inference.fresh(kind);
}

}  // namespace

TypeId Expressions::infer_node(ast::ExprId, const ast::Error&, TypeId) { return poison(); }

TypeId Expressions::infer_node(ast::ExprId, const ast::IntLit& node, TypeId hint) {
  return literal_type(inference_, node.suffix, VariableKind::Integer, hint);
}

TypeId Expressions::infer_node(ast::ExprId, const ast::FloatLit& node, TypeId hint) {
  return literal_type(inference_, node.suffix, VariableKind::Float, hint);
}

TypeId Expressions::infer_node(ast::ExprId id, const ast::BoolLit& node, TypeId) {
  return set_value(id, Constants::boolean(node.value));
}

TypeId Expressions::infer_node(ast::ExprId, const ast::Borrow& node, TypeId hint) {
  // A closure learns its parameters from what is expected of it, and an array its elements.
  const Type wanted = hint ? inference_.shape(hint) : Type();
  TypeId referent = wanted.kind == TypeKind::Reference ? wanted.element : TypeId();
  if (referent && tree_.is<ast::Array>(node.operand)) {
    const Type list = inference_.shape(referent);
    if (list.kind == TypeKind::Slice) referent = types_.array(list.element, 1);
  } else if (!tree_.is<ast::Closure>(node.operand)) {
    referent = {};
  }
  const TypeId operand = infer(node.operand, referent);
  return types_.reference(inhabited(operand), node.is_mut);
}

TypeId Expressions::infer_node(ast::ExprId id, const ast::Underscore&, TypeId) {
  error(Code::invalid_assignment, tree_.span(id),
        "`_` can stand only on the left of an assignment");
  return ty::kError;
}

/// A string is only ever a message. Its text is in its type, so nothing of it is left at run time.
TypeId Expressions::infer_node(ast::ExprId id, const ast::StringLit& node, TypeId hint) {
  const DefId wanted = hint ? items_.definition(inference_.shallow(hint)) : DefId();
  if (!wanted || !items_.is_trait(wanted, Lang::Message)) {
    if (!body_.has_error && hint != ty::kError)
      error(Code::unsupported, tree_.span(id), "strings are not supported");
    return ty::kError;
  }
  const TypeId text = types_.named(TypeKind::Text, node.text.index, tree_[node.text], {});
  return set_value(id, checker_.cx.constants.aggregate(message_type(text), {}));
}

/// The simulator can show a value of any type, so none needs `Display` or `Debug`.
TypeId Expressions::infer_node(ast::ExprId, const ast::Panic& node, TypeId) {
  for (const ast::ExprId argument : tree_[node.arguments]) {
    infer(argument, tree_.is<ast::StringLit>(argument) ? message_type(ty::kUnit) : TypeId());
  }
  return ty::kNever;
}

TypeId Expressions::infer_node(ast::ExprId, const ast::Cast& node, TypeId) {
  const TypeId target = read_type(node.type);
  if (inference_.shape(target).kind == TypeKind::Reference) return check(node.operand, target);
  const TypeId source = infer(node.operand);
  // As in rustc, a literal that is cast takes the type of the cast: `0xFFFF_FFFF as u32`.
  ast::ExprId literal = walk_.coercions.value_of(node.operand);
  bool is_negated = false;
  for (auto unary = tree_.as<ast::Unary>(literal); unary && unary->op != ast::UnaryOp::Deref;
       unary = tree_.as<ast::Unary>(literal)) {
    is_negated |= unary->op == ast::UnaryOp::Neg;
    literal = walk_.coercions.value_of(unary->operand);
  }
  const TypeId wanted = inference_.known(target);
  const bool is_unsigned = Types::is_integer(wanted) && !Types::is_signed(wanted);
  if ((tree_.is<ast::IntLit>(literal) || tree_.is<ast::FloatLit>(literal)) && wanted &&
      inference_.is_variable(source) && !(is_negated && is_unsigned)) {
    inference_.unify(source, target);
  }
  return target;
}

// ---- Aggregates ----

TypeId Expressions::infer_node(ast::ExprId, const ast::Tuple& node, TypeId hint) {
  const Type wanted = hint ? inference_.shape(hint) : Type();
  const bool has_hints = wanted.kind == TypeKind::Tuple && wanted.count == node.elements.size;
  const size_t first = member_stack_.size();
  for (uint32_t i = 0; const ast::ExprId element : tree_[node.elements]) {
    const TypeId expected = has_hints ? inference_.tuple_member(hint, i++) : TypeId();
    const TypeId found = check(element, expected, walk_.hint_reason);
    member_stack_.push_back(expected ? expected : inhabited(found));
  }
  const TypeId type = types_.tuple(std::span(member_stack_).subspan(first));
  member_stack_.resize(first);
  return type;
}

TypeId Expressions::fresh_tuple(uint32_t count) {
  std::vector<TypeId> members(count);
  for (TypeId& member : members) member = inference_.fresh();
  return types_.tuple(members);
}

Join Expressions::join_elements(TypeId hint) {
  const Type wanted = hint ? inference_.shape(hint) : Type();
  return walk_.coercions.start_join(wanted.kind == TypeKind::Array ? wanted.element : TypeId());
}

TypeId Expressions::infer_node(ast::ExprId, const ast::Array& node, TypeId hint) {
  Join join = join_elements(hint);
  for (const ast::ExprId element : tree_[node.elements])
    walk_.coercions.check_branch(join, element);
  return types_.array(join.type ? join.type : inference_.fresh_diverging(), node.elements.size);
}

TypeId Expressions::infer_node(ast::ExprId, const ast::Repeat& node, TypeId hint) {
  Join join = join_elements(hint);
  walk_.coercions.check_branch(join, node.value);
  const TypeId length = reader().read_value(node.count, ty::kUsize);
  return types_.array(join.type ? join.type : inference_.fresh_diverging(), length);
}

}  // namespace gpuc::sema
