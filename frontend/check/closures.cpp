#include <fmt/format.h>

#include <algorithm>

#include "frontend/check/body.h"

namespace gpuc::sema {

void Closures::expect(const Predicate& goal) {
  const DefId named = items_.definition(goal.subject);
  if (!named || !inference_.is_unknown(types_.arguments(goal.subject)[0])) return;
  const DefId trait = goal.equals ? names_[named].parent : named;
  // A trait of the shader's may have one of them as a supertrait.
  if (items_.is_callable(trait) || !items_.is_library(trait)) waiting_.push_back(goal);
}

Closures::Expected Closures::expected_of(TypeId hint) {
  if (!hint) return {};
  const TypeId self = inference_.shallow(hint);
  std::erase_if(waiting_, [&](const Predicate& goal) {
    return !inference_.is_unknown(types_.arguments(goal.subject)[0]);
  });
  std::vector<Predicate> bounds;
  for (const Predicate& goal : waiting_) {
    if (!inference_.is(types_.arguments(goal.subject)[0], self)) continue;
    bounds.push_back(goal);
    items_.add_implied(goal, bounds);
  }
  Expected expected;
  for (const Predicate& bound : bounds) {
    const DefId named = items_.definition(bound.subject);
    if (!named || !items_.is_callable(bound.equals ? names_[named].parent : named)) continue;
    const auto known = [&](TypeId type) { return walk_.obligations.normalize(type, bound.span); };
    expected.parameters = inference_.shallow(known(types_.arguments(bound.subject)[1]));
    if (bound.equals) expected.result = known(bound.equals);
  }
  return expected;
}

std::vector<TypeId> Closures::parameter_types(ast::ExprId id, List<ast::Param> params,
                                              TypeId expected) {
  const bool is_expected = expected && types_.kind(expected) == TypeKind::Tuple;
  const uint32_t count = is_expected ? types_.member_count(expected) : params.size;
  if (count != params.size) {
    error(Code::wrong_argument_count, tree_.span(id),
          fmt::format("this closure takes {} argument{}, but it is called with {}", params.size,
                      params.size == 1 ? "" : "s", count))
        .note(fmt::format("they are `{}`", inference_.name(expected)));
    std::vector<TypeId> errors(params.size, ty::kError);
    return errors;
  }
  std::vector<TypeId> types;
  for (const ast::Param parameter : tree_[params]) {
    const TypeId given = is_expected ? types_.member(expected, types.size()) : inference_.fresh();
    const TypeId written = parameter.type ? read_type(parameter.type) : given;
    if (!inference_.unify(written, given)) {
      error(Code::type_mismatch, tree_.span(parameter.type),
            fmt::format("expected {}, found {}", inference_.describe(given),
                        inference_.describe(written)))
          .here("the closure is called with another type");
    }
    types.push_back(inference_.can_unify(written, given) ? written : ty::kError);
  }
  return types;
}

TypeId Closures::infer_node(ast::ExprId id, const ast::Closure& node, TypeId hint) {
  const Span span = tree_.span(id);
  if (!walk_.result) {
    error(Code::unsupported, span, "closures in constants are not supported")
        .help("write a `const fn`");
    return ty::kError;
  }
  solve();
  const ast::ClosureHead head = checker_.program[node.head];
  const Expected expected = expected_of(hint);
  const std::vector<TypeId> parameters = parameter_types(id, head.params, expected.parameters);
  const TypeId result = head.result       ? read_type(head.result)
                        : expected.result ? expected.result
                                          : inference_.fresh();
  body_.closures[id].first_local = body_.locals.size();
  const size_t locals = walk_.locals.mark();
  walk_.patterns.check_parameters(head.params, parameters);
  const Reason reason{head.result ? tree_.span(head.result) : Span(),
                      "expected because of this result"};
  walk_.flow.check_closure_body(node.body, result, reason);
  walk_.locals.leave(locals, span.end);
  body_.closures[id].end_local = body_.locals.size();

  const DefId owner = walk_.environment.owner;
  const TypeId around = items_.instance(owner, items_.generics(owner).identity);
  const auto [line, column] = checker_.cx.sources.position(span);
  const std::string_view name =
      checker_.cx.make_name(fmt::format("{{closure@{}:{}}}", line, column));
  const TypeId code = types_.named(TypeKind::Code, id.index, name, {&around, 1});
  return items_.library_type(Lang::Closure, std::array{code, types_.tuple(parameters), result,
                                                       inference_.fresh(), inference_.fresh()});
}

// ---- Once inference is over ----

void Closures::settle_calls(ast::ExprId end) {
  for (; !calls_.empty() && calls_.begin()->first < end; calls_.erase(calls_.begin())) {
    const auto [call, closure] = *calls_.begin();
    const TypeId changes = types_.part(closure, ClosurePart::Changes);
    walk_.calls.call_through(
        call, inference_.is(changes, types_.value(ty::kBool, 1)) ? Lang::FnMut : Lang::Fn, closure,
        types_.part(closure, ClosurePart::Parameters));
  }
}

void Closures::settle_captures() {
  for (const auto& [id, closure] : body_.closures) {
    settle_calls(id);
    const ast::ExprId change = CaptureSearch(walk_, id).run();
    const TypeId type = type_of(id);
    if (!types_.is_closure(type)) continue;
    std::vector<TypeId> held;
    held.reserve(closure.captures.size());
    for (const Capture& capture : closure.captures) held.push_back(capture.type);
    if (!inference_.unify(types_.part(type, ClosurePart::Captures), types_.tuple(held))) {
      error(Code::recursive_type, tree_.span(id), "this closure captures itself");
    }
    if (!inference_.unify(types_.part(type, ClosurePart::Changes),
                          types_.value(ty::kBool, change ? 1 : 0))) {
      error(Code::not_mutable, tree_.span(change),
            "this closure must be `Fn`, so it cannot change what it captures")
          .help("where it is passed or returned, ask for `FnMut`");
    }
    solve();
  }
  settle_calls(ast::ExprId(body_.exprs.ids().end));
}

void Closures::advise_call(Diagnostic& diagnostic, TypeId type) {
  const DefId function =
      types_.is_closure(type) ? items_.definition(types_.part(type, ClosurePart::Code)) : DefId();
  if (!function) return;
  // `f32::PI` is a function of num_traits, but whoever writes that means the constant.
  const std::string_view name = tree_[names_[function].name];
  if (!offer_our_name(diagnostic, name)) diagnostic.help(fmt::format("call it: `{}(...)`", name));
}

bool Closures::report_signature(TypeId bound, TypeId result, Span span) {
  const TypeId self = types_.arguments(bound)[0];
  if (!items_.is_callable(items_.definition(bound)) || !types_.is_closure(self)) return false;
  const TypeId wanted = types_.arguments(bound)[1];
  const TypeId taken = types_.part(self, ClosurePart::Parameters);
  const std::string name = inference_.describe(self);
  if (!inference_.can_unify(wanted, taken)) {
    error(Code::type_mismatch, span,
          fmt::format("{} takes `{}`, but it is called with `{}`", name, inference_.name(taken),
                      inference_.name(wanted)));
  } else if (result) {
    error(Code::type_mismatch, span,
          fmt::format("{} gives {}, but it must give {}", name,
                      inference_.describe(types_.part(self, ClosurePart::Result)),
                      inference_.describe(result)));
  } else {
    error(Code::unsatisfied_bound, span,
          fmt::format("{} changes what it captures, so it is not `Fn`", name))
        .help("ask for `FnMut`");
  }
  return true;
}

}  // namespace gpuc::sema
