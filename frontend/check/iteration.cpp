// The head of a `for` loop. There are no iterators: the methods that would make one are recognised
// by name, and become a plan for the lowering to follow.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

std::optional<Adaptor::Kind> adaptor_named(std::string_view name) {
  if (name == "rev") return Adaptor::Kind::Rev;
  if (name == "step_by") return Adaptor::Kind::StepBy;
  if (name == "enumerate") return Adaptor::Kind::Enumerate;
  if (name == "copied") return Adaptor::Kind::Copied;
  if (name == "cloned") return Adaptor::Kind::Cloned;
  return std::nullopt;
}

bool is_starter(std::string_view name) {
  return name == "iter" || name == "iter_mut" || name == "into_iter";
}

}  // namespace

ast::ExprId ControlFlow::infer_source(ast::ExprId head) {
  std::vector<ast::ExprId> calls;
  ast::ExprId source = head;
  while (const auto call = tree_.as<ast::MethodCall>(source)) {
    const std::string_view name = tree_[tree_[call->method].name];
    if (!is_starter(name) && !adaptor_named(name)) break;
    calls.push_back(std::exchange(source, call->receiver));
  }
  if (tree_.is<ast::Range>(source)) return source;
  infer(source);
  // The shader may have methods of these names too. A slice's own come before those of a trait.
  for (const ast::ExprId id : calls | std::views::reverse) {
    const auto call = tree_.get<ast::MethodCall>(id);
    const ast::Name name = tree_[call.method].name;
    const Pick pick = walk_.lookup.method(type_of(source), name.symbol, Reach::Rust);
    if (!pick || (is_starter(tree_[name]) && inference_.shape(pick.self).kind == TypeKind::Slice))
      break;
    const TypeId type = inference_.shallow(walk_.calls.call_method(id, call));
    set_type(id, type == ty::kError ? poison() : type);
    source = id;
  }
  return source;
}

TypeId ControlFlow::check_iterable(ast::ExprId id, const ast::For& node) {
  meaning::Iteration iteration{meaning::Iteration::Over::Range, node.iterable};
  std::vector<Adaptor> adaptors;
  std::string_view starter;  // `iter` or its kin
  for (const ast::ExprId source = infer_source(node.iterable); iteration.source != source;) {
    const auto call = tree_.get<ast::MethodCall>(iteration.source);
    const CallSite site{.name = tree_[call.method], .arguments = call.arguments};
    const std::string_view name = tree_[site.name.name];
    const auto kind = adaptor_named(name);
    if (!starter.empty()) {
      // `a.iter().into_iter()` starts from an iterator.
      walk_.calls.report_iterator(site.name.name.span);
      return poison();
    }
    const bool has_step = kind == Adaptor::Kind::StepBy;
    if (walk_.calls.check_count(site, has_step ? 1 : 0, {}) && kind) {
      adaptors.push_back({*kind, has_step ? tree_[call.arguments][0] : ast::ExprId(),
                          site.name.name.span, iteration.source});
    }
    if (!kind) starter = name;
    iteration.source = call.receiver;
  }
  std::ranges::reverse(adaptors);

  const auto range = tree_.as<ast::Range>(iteration.source);
  TypeId item = range ? check_range(iteration.source, false) : check_elements(iteration, starter);
  const auto refuse = [&](Span span, std::string message) -> Diagnostic& {
    item = ty::kError;
    return error(Code::not_iterable, span, std::move(message));
  };
  const Span source = tree_.span(iteration.source);
  if (range) set_type(iteration.source, item);
  if (range && !range->low) {
    refuse(source, "a `for` loop's range needs a start");
  } else if (range && starter.starts_with("iter")) {
    refuse(source, fmt::format("a range has no `{}`", starter)).help("leave the call out");
  } else if (!range && starter.empty() && !adaptors.empty() && !is_error(item)) {
    refuse(adaptors.front().span, "an array or a slice is not an iterator")
        .help("call `.iter()` first");
  }
  for (const Adaptor& adaptor : adaptors) {
    if (adaptor.step) check(adaptor.step, ty::kUsize);
    const Type shape = inference_.shape(item);
    if (shape.kind == TypeKind::Error) continue;
    if (adaptor.kind == Adaptor::Kind::Enumerate) {
      item = types_.tuple(std::array<TypeId, 2>{ty::kUsize, item});
    } else if (adaptor.kind == Adaptor::Kind::Copied || adaptor.kind == Adaptor::Kind::Cloned) {
      item = shape.element;
      if (shape.kind != TypeKind::Reference) {
        refuse(adaptor.span, "these items are not references");
      } else if (adaptor.kind == Adaptor::Kind::Cloned) {
        const TypeId clone = items_.instance(items_.member(Lang::Clone), {&item, 1});
        walk_.obligations.require({items_.trait_around(clone)},
                                  {adaptor.span, {}, Derives::Implied});
        set_type(adaptor.call, item);
        set_meaning(adaptor.call, meaning::Instance{clone});
      }
    } else if (adaptor.kind == Adaptor::Kind::Rev && range && !range->high) {
      refuse(adaptor.span, "a range without an end cannot be reversed");
    }
  }
  iteration.adaptors = body_.adaptors.add(adaptors);
  set_meaning(id, iteration);
  return item;
}

/// The one type of both ends.
TypeId ControlFlow::check_range(ast::ExprId id, bool allows_floats) {
  const auto range = tree_.get<ast::Range>(id);
  Join join;
  for (const ast::ExprId end : {range.low, range.high}) {
    if (end) walk_.coercions.check_branch(join, end);
  }
  const TypeId type = join.type ? join.type : inference_.fresh();
  solve();
  if (!allows_floats && inference_.is_unknown(type)) {
    inference_.unify(type, inference_.fresh(VariableKind::Integer));
  }
  const bool may_be_float = inference_.is_float(type) || inference_.is_unknown(type);
  if (is_error(type) || inference_.is_integer(type) || (allows_floats && may_be_float)) return type;
  error(!allows_floats ? Code::not_iterable : Code::type_mismatch, tree_.span(id),
        fmt::format("this range must be of {}, but its end is {}",
                    !allows_floats ? "integers" : "numbers", inference_.describe(type)));
  return ty::kError;
}

TypeId ControlFlow::check_elements(meaning::Iteration& iteration, std::string_view method) {
  using Over = meaning::Iteration::Over;
  const ast::ExprId source = iteration.source;
  const auto is_list = [&](TypeId type) {
    return types_.kind(type) == TypeKind::Array || types_.kind(type) == TypeKind::Slice;
  };
  // Only a method looks through `Deref`.
  TypeId collection =
      walk_.places.auto_deref(source, [&](TypeId type) { return method.empty() || is_list(type); });
  if (!collection) collection = walk_.places.referent(source);
  const Type shape = inference_.shape(collection);
  if (shape.kind != TypeKind::Array && shape.kind != TypeKind::Slice) {
    if (collection == ty::kError || walk_.solver.has_broken_assumption()) return poison();
    Diagnostic& wrong =
        error(Code::not_iterable, tree_.span(source),
              fmt::format("a `for` loop cannot run over {}", inference_.describe(collection)));
    if (inference_.is_integer(collection)) wrong.help("count up to it with a range: `0..n`");
    if (shape.kind == TypeKind::Vector) wrong.help("run over `.to_array()`");
    return ty::kError;
  }
  Adjustment& adjustment = body_.exprs.at(source).adjustment;
  const bool is_borrowed = method.starts_with("iter");
  if (!is_borrowed && adjustment.derefs == 0 && shape.kind == TypeKind::Array) {
    iteration.over = Over::Values;
    return shape.element;
  }
  const bool is_mutable =
      is_borrowed ? method == "iter_mut" : inference_.shape(type_of(source)).is_mutable;
  adjustment.borrow = is_mutable ? Adjustment::Borrow::Mutable : Adjustment::Borrow::Shared;
  iteration.over = Over::References;
  return types_.reference(shape.element, is_mutable);
}

}  // namespace gpuc::sema
