#include <fmt/format.h>

#include "frontend/base/limits.h"
#include "frontend/check/body.h"

namespace gpuc::sema {

TypeId Places::referent(ast::ExprId id) {
  uint16_t layers = 0;
  TypeId type = structure(type_of(id), id);
  while (types_.kind(type) == TypeKind::Reference) {
    type = structure(inference_.strip_references(type, layers), id);
  }
  return type;
}

TypeId Places::next_step(TypeId type, uint16_t& count) {
  return ++count > limits::kNesting ? TypeId() : walk_.lookup.dereference(type);
}

void Places::dereference(ast::ExprId id, TypeId type, uint16_t count) {
  body_.exprs.at(id).adjustment.derefs = count;
  uint16_t layers = 0;
  inference_.strip_references(type, layers);
  if (count <= layers) return;
  std::vector<DerefStep>& steps = body_.deref_steps[id];
  for (type = inference_.shallow(type); type && steps.size() < count;) {
    DerefStep& step = steps.emplace_back(walk_.lookup.dereference(type));
    if (types_.kind(type) != TypeKind::Reference) {
      step.method = items_.instance(items_.member(Lang::Deref), {&type, 1});
      walk_.obligations.require({items_.trait_around(step.method)}, {tree_.span(id)});
    }
    type = step.target;
  }
}

TypeId Places::infer_deref(ast::ExprId id, ast::ExprId operand) {
  const TypeId type = structure(type_of(operand), operand);
  if (types_.kind(type) == TypeKind::Reference) return types_[type].element;
  if (type == ty::kError) return type;
  if (const TypeId target = walk_.lookup.dereference(type)) {
    const TypeId method = items_.instance(items_.member(Lang::Deref), {&type, 1});
    walk_.obligations.require({items_.trait_around(method)}, {tree_.span(id)});
    set_meaning(id, meaning::Instance{method});
    return target;
  }
  error(Code::invalid_operator, tree_.span(id),
        fmt::format("`*` needs a reference, but this is {}", inference_.describe(type)))
      .help("leave out the `*`");
  return ty::kError;
}

TypeId Places::infer_node(ast::ExprId id, const ast::Field& node, TypeId) {
  infer(node.base);
  std::optional<uint32_t> index;
  const auto has_field = [&](TypeId type) {
    index = checker_.validity.find_field(type, node.name.symbol);
    return index && (walk_.records.is_visible(type, *index) || !walk_.lookup.dereference(type));
  };
  TypeId base = auto_deref(node.base, has_field);
  if (base == ty::kError) return base;
  if (!base) {
    // The field may be a private one, which is then the fault to report.
    base = referent(node.base);
    index = checker_.validity.find_field(base, node.name.symbol);
    if (!index) walk_.records.report_unknown_field(base, node.name);
    if (!index) return poison();
  }
  set_meaning(id, meaning::Member{*index});
  return walk_.records.field_type(base, *index, node.name.span);
}

TypeId Places::infer_node(ast::ExprId id, const ast::TupleField& node, TypeId) {
  infer(node.base);
  Records& records = walk_.records;
  const TypeId base = auto_deref(node.base, [&](TypeId type) {
    return (types_.kind(type) == TypeKind::Tuple || records.is_tuple_struct(type)) &&
           node.index < records.member_count(type) &&
           (records.is_visible(type, node.index) || !walk_.lookup.dereference(type));
  });
  if (base == ty::kError) return base;
  const Span span{tree_.span(node.base).end, tree_.span(id).end};
  if (base) {
    set_meaning(id, meaning::Member{node.index});
    return records.member_type(base, node.index, span);
  }
  const TypeId found = referent(node.base);
  Diagnostic& unknown =
      error(Code::unknown_field, span,
            fmt::format("{} has no field `{}`", inference_.describe(found), node.index));
  if (types_.kind(found) == TypeKind::Array || types_.kind(found) == TypeKind::Slice) {
    unknown.help(fmt::format("index it with `[{}]`", node.index));
  }
  return ty::kError;
}

bool Places::has_elements(TypeId type) {
  const TypeKind kind = types_.kind(type);
  return kind == TypeKind::Array || kind == TypeKind::Slice || kind == TypeKind::RuntimeArray ||
         (kind == TypeKind::Vector && !types_.is_quaternion(type)) || kind == TypeKind::Matrix;
}

TypeId Places::infer_node(ast::ExprId id, const ast::Index& node, TypeId) {
  infer(node.base);
  const auto has_impl = [&](TypeId type) {
    return inference_.probe([&] {
      return walk_.solver.may_hold({walk_.lookup.bound_for(items_.trait(Lang::Index), type)});
    });
  };
  // An `impl` of the shader's may be for a reference, which is then not looked through.
  TypeId base = inference_.shallow(type_of(node.base));
  if (types_.kind(base) != TypeKind::Reference || !checker_.impls.is_written(Lang::Index) ||
      !has_impl(base)) {
    base = auto_deref(node.base, [&](TypeId type) {
      return has_elements(type) || (is_nominal(type) && has_impl(type));
    });
  }
  if (base && has_elements(base)) {
    const TypeId index =
        infer(node.index, checker_.impls.is_written(Lang::Index) ? TypeId() : ty::kUsize);
    if (is_nominal(index)) return index_by_trait(id, node, base);
    walk_.coercions.coerce(node.index, index, ty::kUsize, {});
    return types_[base].element;
  }
  infer(node.index);
  if (base) return base == ty::kError ? base : index_by_trait(id, node, base);
  const TypeId found = referent(node.base);
  if (walk_.solver.has_broken_assumption()) return poison();
  Diagnostic& wrong = error(Code::not_indexable, tree_.span(node.base),
                            fmt::format("{} cannot be indexed", inference_.describe(found)));
  if (types_.kind(found) == TypeKind::Tuple && found != ty::kUnit) {
    wrong.help("a tuple's members are `.0`, `.1` and so on");
  } else if (is_nominal(found)) {
    wrong.help(fmt::format("for that, {} must implement `Index`", inference_.describe(found)));
  }
  return ty::kError;
}

TypeId Places::index_by_trait(ast::ExprId id, const ast::Index& node, TypeId base) {
  const TypeId arguments[] = {base, inhabited(type_of(node.index))};
  const Span span = tree_.span(node.index);
  set_meaning(id, meaning::Instance{items_.instance(items_.member(Lang::Index), arguments)});
  walk_.obligations.require({items_.instance(items_.trait(Lang::Index), arguments)}, {span});
  return walk_.obligations.normalize(items_.projection(items_.member(Lang::IndexOutput), arguments),
                                     span);
}

}  // namespace gpuc::sema
