// What a type or a call comes to once every generic argument is known.

#include <fmt/format.h>

#include <algorithm>

#include "frontend/check/checker.h"
#include "frontend/traits/unmet_bound.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {
namespace {

/// The methods that `derive` writes. A trait's others keep their own bodies.
constexpr Lang kStructuralMethods[] = {Lang::Clone, Lang::Default,   Lang::Eq, Lang::Ne,
                                       Lang::Lt,    Lang::Le,        Lang::Gt, Lang::Ge,
                                       Lang::Cmp,   Lang::PartialCmp};

}  // namespace

TypeId Checker::concrete(TypeId type, Span use) {
  if (!cx.types.holds(type, kProjections | kHiddenTypes)) return type;
  Inference inference(cx.types);
  Solver solver(items, impls, inference, {}, answers);
  solver.reveal_with([&](TypeId hidden) { return reveal(hidden, use); });
  return Validity::normalize(items, impls, solver, inference, type, use);
}

TypeId Checker::reveal(TypeId hidden, Span use) {
  const DefId id = items.function_hiding(hidden);
  const TypedFunction* function = checked_function(id);
  if (function == nullptr || function->hidden_types.empty()) return ty::kError;
  const TypeId general = items.hidden_type(id, ast::TypeId(cx.types.tag(hidden)));
  const Demand demand(items.depth(), use, cx.diagnostics);
  if (!demand) return ty::kError;
  if (std::ranges::count(being_revealed_, hidden) != 0) {
    items.report_cycle(id, names[id].name.span);
    return ty::kError;
  }
  const auto found = std::ranges::find(function->hidden_types, general, &HiddenType::hidden);
  if (found == function->hidden_types.end()) return ty::kError;
  being_revealed_.push_back(hidden);
  const TypeId type = concrete(substitute(cx.types, found->type, cx.types.arguments(hidden)), use);
  being_revealed_.pop_back();
  return type;
}

Target Checker::target_of(TypeId instance, Span use) {
  instance = concrete(instance, use);
  if (cx.types.holds(instance, kErrors)) return {};
  const DefId id = items.definition(instance);
  const Def& def = names[id];
  if (!def.parent || names[def.parent].kind != DefKind::Trait) return {instance};

  const std::span<const TypeId> arguments = cx.types.arguments(instance);
  const auto* method = std::ranges::find_if(kStructuralMethods, [&](Lang item) {
    return items.is_trait(def.parent, item) && items.member(item) == id;
  });
  const bool may_be_structural = method != std::end(kStructuralMethods);
  // The library's loop would do for such an array, but MIR has one operation for it.
  if (may_be_structural && *method <= Lang::Ne && arguments[0] == arguments[1] &&
      cx.types.kind(arguments[0]) == TypeKind::Array && validity.is_plain(*method, arguments[0])) {
    return {instance, *method};
  }
  Inference inference(cx.types);
  Solver solver(items, impls, inference, {}, answers);
  const TypeId bound = items.trait_around(instance);
  const Evidence evidence = solver.select(bound, Derives::Implied);
  if (evidence.answer != Answer::Yes) {
    // The bounds were checked, but for those that a `derive` puts on fields.
    if (evidence.answer != Answer::Maybe) {
      BoundReporter(items, impls, solver, inference).report({bound}, evidence.answer, use, {});
    } else if (!cx.diagnostics.has_errors()) {
      cx.diagnostics.report(Code::type_annotation_needed, use,
                            fmt::format("cannot tell how `{}` holds", items.text({bound})));
    }
    return {};
  }
  if (evidence.kind == Evidence::Kind::Structural && may_be_structural) {
    // The provided `lt` and its kin ask `partial_cmp`, which only a plain type can do without.
    const bool is_operator = Lang::Lt <= *method && *method <= Lang::Ge;
    if (!is_operator ||
        (!cx.types.has_payloads(arguments[0]) && validity.is_plain(*method, arguments[0]))) {
      return {instance, *method};
    }
  }
  const DefId own =
      evidence.impl ? names.member(evidence.impl, def.name.symbol, Namespace::Values) : DefId();
  // What is missing, or does not suit the trait, has been reported. It may be in skipped text.
  if (!own && evidence.impl && tree[names[evidence.impl].item].has_gaps &&
      impls.may_be_lost(arguments[0], {def.name.symbol, use})) {
    return {};
  }
  if (own && names[own].kind == DefKind::Error) names.mention(use, names[own].name.span);
  if (!own) return validity.has_body(id) ? Target{instance} : Target();
  if (names[own].kind != def.kind || validity.is_unsuited(own)) return {};
  std::vector<TypeId> all;
  all.reserve(evidence.arguments.size());
  for (const TypeId argument : evidence.arguments) all.push_back(inference.known(argument));
  if (std::ranges::count(all, TypeId()) != 0) return {};
  std::ranges::copy(arguments.subspan(items.generics(id).inherited), std::back_inserter(all));
  if (all.size() != items.generics(own).size()) return {};
  return {concrete(items.instance(own, all), use)};
}

}  // namespace gpuc::sema
