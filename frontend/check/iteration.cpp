// Ranges, and the head of a `for` loop. Any head goes through `IntoIterator`, but a range or an
// array, with the methods that the library marks `#[counted]`, becomes a plan for a counted loop.

#include <fmt/format.h>

#include <algorithm>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

using Over = meaning::Iteration::Over;

constexpr std::pair<std::string_view, Adaptor::Kind> kAdaptors[] = {
    {"rev", Adaptor::Kind::Rev},
    {"step_by", Adaptor::Kind::StepBy},
    {"enumerate", Adaptor::Kind::Enumerate},
    {"copied", Adaptor::Kind::Copied}};

Lang struct_of(const ast::Range& range) {
  if (range.inclusive) return range.low ? Lang::RangeInclusive : Lang::RangeToInclusive;
  if (range.high) return range.low ? Lang::Range : Lang::RangeTo;
  return range.low ? Lang::RangeFrom : Lang::RangeFull;
}

}  // namespace

TypeId ControlFlow::infer_node(ast::ExprId, const ast::Range& node, TypeId) {
  Join join;
  for (const ast::ExprId end : {node.low, node.high}) {
    if (end) walk_.coercions.check_branch(join, end);
  }
  const TypeId element = join.type ? join.type : inference_.fresh(VariableKind::Integer);
  return items_.library_type(struct_of(node), {&element, 1});
}

/// The word in the method's `#[counted(..)]`, if the expression calls such a method.
std::string_view ControlFlow::counted_as(ast::ExprId id) const {
  const auto* call = std::get_if<meaning::Instance>(&body_[id].meaning);
  if (call == nullptr || !tree_.is<ast::MethodCall>(id)) return {};
  const DefId method = items_.definition(call->item);
  const auto mark = tree_.find(tree_[names_[method].item].attrs, "counted");
  return mark && items_.is_library(method) ? tree_[tree_[mark->arguments][0].name] : "";
}

/// The type of the items, if the source is a range of integers, an array or a slice.
TypeId ControlFlow::plan_source(meaning::Iteration& plan) {
  const ast::ExprId source = plan.source;
  if (const auto range = tree_.as<ast::Range>(source)) {
    if (!range->low) return {};
    const TypeId item = types_.arguments(type_of(source))[0];
    solve();
    if (inference_.is_unknown(item))
      inference_.unify(item, inference_.fresh(VariableKind::Integer));
    plan.over = Over::Range;
    return inference_.is_integer(item) ? item : TypeId();
  }
  uint16_t layers = 0;
  const Type list = inference_.shape(inference_.strip_references(type_of(source), layers));
  if (list.kind != TypeKind::Array && list.kind != TypeKind::Slice) return {};
  plan.over = layers == 0 && list.kind == TypeKind::Array ? Over::Values : Over::References;
  if (plan.over == Over::Values) return list.element;
  const bool is_mutable = inference_.shape(type_of(source)).is_mutable;
  body_.exprs.at(source).adjustment = {
      layers, is_mutable ? Adjustment::Borrow::Mutable : Adjustment::Borrow::Shared};
  return types_.reference(list.element, is_mutable);
}

/// It gives nothing unless the head is a chain of counted methods on such a source.
std::optional<meaning::Iteration> ControlFlow::plan_chain(ast::ExprId head) {
  meaning::Iteration plan{Over::References, head};
  std::vector<Adaptor> adaptors;
  for (std::string_view method; method != "iter";) {
    method = counted_as(plan.source);
    if (method.empty()) {
      if (plan.source == head || body_.deref_steps.contains(plan.source) || !plan_source(plan)) {
        return std::nullopt;
      }
      break;
    }
    const auto call = tree_.get<ast::MethodCall>(plan.source);
    const auto* kind = std::ranges::find(kAdaptors, method, [](auto row) { return row.first; });
    if (kind != std::end(kAdaptors)) {
      adaptors.push_back(
          {kind->second, call.arguments.empty() ? ast::ExprId() : tree_[call.arguments][0]});
    }
    plan.source = call.receiver;
  }
  std::ranges::reverse(adaptors);
  plan.adaptors = body_.adaptors.add(adaptors);
  return plan;
}

TypeId ControlFlow::check_iterable(ast::ExprId id, const ast::For& node) {
  const TypeId type = structure(inhabited(infer(node.iterable)), node.iterable);
  if (type == ty::kError || walk_.places.referent(node.iterable) == ty::kError) return poison();
  meaning::Iteration plan{Over::Range, node.iterable};
  if (const TypeId item = plan_source(plan)) {
    set_meaning(id, plan);
    return item;
  }
  const Span span = tree_.span(node.iterable);
  const TypeId start = items_.instance(items_.member(Lang::ForLoop), {&type, 1});
  if (!walk_.solver.may_hold({items_.trait_around(start)}, Derives::Implied)) {
    report_not_iterable(node.iterable);
    return poison();
  }
  if (const auto chain = plan_chain(node.iterable)) {
    set_meaning(id, *chain);
  } else {
    set_meaning(id, meaning::Instance{start});
  }
  walk_.obligations.require({items_.trait_around(start)}, {span, {}, Derives::Implied});
  return walk_.obligations.normalize(items_.projection(items_.member(Lang::IntoItem), {&type, 1}),
                                     span);
}

void ControlFlow::report_not_iterable(ast::ExprId head) {
  if (walk_.solver.has_broken_assumption()) return;
  const TypeId type = inference_.shallow(type_of(head));
  Diagnostic& wrong =
      error(Code::not_iterable, tree_.span(head),
            fmt::format("a `for` loop cannot run over {}", inference_.describe(type)));
  if (const auto range = tree_.as<ast::Range>(head)) {
    wrong.note(range->low ? "only a range of integers can be counted" : "the range needs a start");
  } else if (inference_.is_integer(type)) {
    wrong.help("count up to it with a range: `0..n`");
  } else if (types_.kind(type) == TypeKind::Vector) {
    wrong.help("run over `.to_array()`");
  } else if (is_nominal(type)) {
    wrong.help("for that, it must implement `Iterator` or `IntoIterator`");
  }
}

}  // namespace gpuc::sema
