#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

/// The `..` among the parts of a destructuring assignment.
bool skips_parts(const Tree& tree, ast::ExprId id) {
  const auto range = tree.as<ast::Range>(id);
  return range && !range->low && !range->high;
}

}  // namespace

/// Whether it may be assigned is judged at the end, unless it is plainly a `mut` variable. A
/// closure must know of that one too.
void Assignments::note_assigned(ast::ExprId target) {
  const auto* local = std::get_if<LocalId>(&body_[target].meaning);
  if (local != nullptr) ++body_.locals[*local].assignments;
  if (local == nullptr || !body_[*local].is_mutable || !body_.closures.empty()) {
    walk_.writes.assigned.push_back(target);
  }
}

TypeId Assignments::infer_node(ast::ExprId, const ast::Assign& node, TypeId) {
  if (destructures(node.target)) {
    check_target(node.target, inhabited(infer(node.value)));
    return ty::kUnit;
  }
  const TypeId target = infer(node.target);
  note_assigned(node.target);
  const Type shape = inference_.shape(target);
  const Span span = tree_.span(node.target);
  if (shape.kind == TypeKind::Reference && shape.is_mutable && !tree_.is<ast::Borrow>(node.value)) {
    // `out = value` for `*out = value`
    const TypeId value = infer(node.value);
    if (inference_.shape(value).kind == TypeKind::Reference || is_error(value) ||
        !inference_.unify(value, shape.element)) {
      walk_.coercions.coerce(node.value, value, target, {span});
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

bool Assignments::destructures(ast::ExprId target) {
  if (const auto call = tree_.as<ast::Call>(target)) {
    const auto path = tree_.as<ast::Path>(call->callee);
    const DefId item = path ? walk_.paths.resolve(*path).item : DefId();
    return item && names_[item].kind == DefKind::Struct;
  }
  return tree_.is<ast::Tuple>(target) || tree_.is<ast::Array>(target) ||
         tree_.is<ast::StructLit>(target) || tree_.is<ast::Underscore>(target);
}

/// One part of the left side of a destructuring assignment, which receives a value of `type`.
void Assignments::check_target(ast::ExprId target, TypeId type) {
  if (!destructures(target)) {
    const TypeId place = infer(target);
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
    return ty::kError;
  };
  const auto kind = [&] { return inference_.shape(structure(type, target)).kind; };
  if (const auto tuple = tree_.as<ast::Tuple>(target)) {
    if (inference_.is_variable(type))
      inference_.unify(type, walk_.expressions.fresh_tuple(tuple->elements.size));
    check_targets(target, tuple->elements, require_kind(kind() == TypeKind::Tuple, "a tuple"));
  } else if (const auto array = tree_.as<ast::Array>(target)) {
    check_targets(target, array->elements, require_kind(kind() == TypeKind::Array, "an array"));
  } else if (const auto call = tree_.as<ast::Call>(target)) {
    const TypeId named =
        walk_.paths.constructed_type(walk_.paths.resolve(tree_.get<ast::Path>(call->callee)));
    set_meaning(target, meaning::Construct{});
    check_targets(target, call->arguments,
                  require_kind(inference_.unify(type, named), inference_.describe(named)));
  } else if (const auto literal = tree_.as<ast::StructLit>(target)) {
    const Record record = walk_.records.read_record(literal->type, Namespace::Types);
    if (record.variant) {
      error(Code::refutable_pattern, span, "an assignment cannot take a variant apart")
          .help("use `let ... else`, or `if let`");
    }
    const TypeId named = record.variant ? ty::kError : record.type;
    require_kind(inference_.unify(type, named), inference_.describe(named));
    check_struct_target(target, *literal, named);
  }
}

void Assignments::check_targets(ast::ExprId target, List<ast::ExprId> parts, TypeId type) {
  uint32_t rests = 0;
  for (const ast::ExprId part : tree_[parts]) rests += skips_parts(tree_, part) ? 1 : 0;
  if (rests > 1) error(Code::invalid_pattern, tree_.span(target), "`..` can stand only once here");
  const bool fits = rests <= 1 && walk_.patterns.check_arity(tree_.span(target), type,
                                                             parts.size - rests, rests != 0);
  for (uint32_t index = 0; const ast::ExprId part : tree_[parts]) {
    if (!skips_parts(tree_, part)) {
      check_target(part,
                   fits ? walk_.records.member_type(type, index++, tree_.span(part)) : poison());
    } else if (fits) {
      index += walk_.records.member_count(type) - (parts.size - 1);
    }
  }
}

void Assignments::check_struct_target(ast::ExprId target, const ast::StructLit& node, TypeId type) {
  if (node.base && !tree_.is<ast::Underscore>(node.base)) {
    error(Code::invalid_assignment, tree_.span(node.base), "nothing can follow `..` here");
  }
  const List<uint32_t> positions = walk_.records.place_literal(target, node, type);
  for (uint32_t i = 0; const ast::FieldInit field : tree_[node.fields]) {
    check_target(field.value, walk_.records.placed_type(type, positions, i++, field.name));
  }
}

}  // namespace gpuc::sema
