// Ends inference: puts what has been learnt in place of each variable in the body's tables.

#include <fmt/format.h>

#include "frontend/check/body.h"
#include "frontend/syntax/loop_head.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {
namespace {

class FinalTables : BodyPart {
 public:
  using BodyPart::BodyPart;

  void write();
  void record_calls();

 private:
  TypeId final_type(TypeId type, Span span, ast::Name variable = {});
  ConstId final_value(ConstId value);
  void write_meaning(ast::ExprId id, ExprMeaning& meaning);
  void take_note(ast::ExprId id, const ExprInfo& info);
  void record_call(ast::ExprId id, TypeId instance);
};

void FinalTables::write() {
  Validity& validity = checker_.validity;
  for (const LocalId id : body_.locals.ids()) {
    const ast::Name name = body_[id].name;
    TypeId type = final_type(walk_.locals.type_of(id), name.span, name);
    if (type == ty::kNever) validity.report_never(name.span);
    if (!validity.validate_value(type, name.span)) type = poison();
    body_.locals[id].type = type;
    body_.locals[id].mentions = 0;
  }
  body_.constructs.clear();
  walk_.writes.borrowed.resize(walk_.writes.by_patterns);
  const auto exprs = body_.exprs.ids();
  for (ast::ExprId id(exprs.first); id.index < exprs.end; ++id.index) {
    ExprInfo& info = body_.exprs.at(id);
    if (!info.type) continue;
    if (info.type > ty::kUnit) {
      info.type = final_type(info.type, tree_.span(id));
      if (!validity.validate(info.type, tree_.span(id))) info.type = poison();
    }
    if (!std::holds_alternative<LocalId>(info.meaning)) write_meaning(id, info.meaning);
    take_note(id, info);
  }
  const auto pats = body_.pats.ids();
  for (ast::PatId id(pats.first); id.index < pats.end; ++id.index) {
    PatInfo& info = body_.pats.at(id);
    if (!info.type) continue;
    info.type = final_type(info.type, tree_.span(id));
    if (!body_.has_error && !validity.validate(info.type, tree_.span(id))) info.type = poison();
    if (auto* value = std::get_if<ConstId>(&info.meaning)) *value = final_value(*value);
  }
  for (auto& [id, closure] : body_.closures) {
    for (Capture& each : closure.captures) each.type = final_type(each.type, tree_.span(id));
  }
  for (auto& [id, steps] : body_.deref_steps) {
    for (DerefStep& step : steps) {
      step.target = final_type(step.target ? step.target : ty::kError, tree_.span(id));
      if (!validity.validate(step.target, tree_.span(id))) poison();
      if (step.method) step.method = final_type(step.method, tree_.span(id));
    }
  }
}

TypeId FinalTables::final_type(TypeId type, Span span, ast::Name variable) {
  const TypeId known = inference_.known(type);
  if (known && !types_.holds(known, kErrors)) {
    body_.contents |= types_[known].contents;
    return known;
  }
  // After another error, this one is more likely its consequence.
  if (!known && !body_.has_error) {
    const bool is_item = types_.kind(type) == TypeKind::Item;
    const std::string what = variable ? fmt::format("`{}`", tree_[variable]) : "this";
    const std::string_view name = is_item ? tree_[names_[items_.definition(type)].name] : "";
    error(Code::type_annotation_needed, span,
          is_item ? fmt::format("cannot tell the generic arguments of `{}`", name)
                  : fmt::format("cannot tell the type of {}", what))
        .help(is_item ? fmt::format("write them, as in `{}::<u32>`", name)
                      : fmt::format("write the type, as in `let {}: Vec4`",
                                    variable ? tree_[variable] : "v"));
  }
  return poison();
}

/// A unit struct or a variant may have been named before its generic arguments were known.
ConstId FinalTables::final_value(ConstId value) {
  Constants& constants = checker_.cx.constants;
  const TypeId type = constants[value].type;
  return types_.holds(type, kVariables) ? constants.with_type(value, inference_.resolve(type))
                                        : value;
}

void FinalTables::write_meaning(ast::ExprId id, ExprMeaning& meaning) {
  if (auto* value = std::get_if<ConstId>(&meaning)) {
    *value = final_value(*value);
  } else if (auto* call = std::get_if<meaning::Instance>(&meaning)) {
    call->item = final_type(call->item, tree_.span(id));
  } else if (auto* exit = std::get_if<meaning::Try>(&meaning)) {
    exit->result = final_type(exit->result, tree_.span(id));
    if (!checker_.validity.validate(exit->result, tree_.span(id))) poison();
    if (exit->conversion) exit->conversion = final_type(exit->conversion, tree_.span(id));
  } else if (auto* constant = std::get_if<meaning::Constant>(&meaning)) {
    constant->item = final_type(constant->item, tree_.span(id));
    if (body_.has_error || types_.holds(constant->item, kParameters | kHiddenTypes)) return;
    const ConstId known = checker_.constant_value(constant->item, tree_.span(id));
    if (known) meaning = known;
    if (!known) poison();
  }
}

/// Spares the later checks a pass each over all the expressions.
void FinalTables::take_note(ast::ExprId id, const ExprInfo& info) {
  if (info.adjustment.borrow == Adjustment::Borrow::Mutable) {
    walk_.writes.borrowed.push_back({id, info.adjustment.derefs});
  }
  if (const auto* local = std::get_if<LocalId>(&info.meaning)) {
    ++body_.locals[*local].mentions;
  } else if (ast::is_construct(checker_.program[id]) || tree_.is<ast::Closure>(id)) {
    push(body_.constructs, id);
  } else if (const auto* borrow = std::get_if<ast::Borrow>(&checker_.program[id].kind)) {
    if (borrow->is_mut) walk_.writes.borrowed.push_back({borrow->operand, 0});
  }
}

void FinalTables::record_calls() {
  const auto exprs = body_.exprs.ids();
  for (ast::ExprId id(exprs.first); id.index < exprs.end; ++id.index) {
    const auto* call = std::get_if<meaning::Instance>(&body_[id].meaning);
    if (body_[id].type && call != nullptr && call->item != ty::kError) record_call(id, call->item);
  }
}

/// Tells an editor the types of this call, and the `impl`'s function if the types decide it.
void FinalTables::record_call(ast::ExprId id, TypeId instance) {
  if (names_.is_library(walk_.environment.scope) || tree_.is<ast::For>(id)) return;
  const std::span<const TypeId> arguments = types_.arguments(instance);
  const DefId def = items_.definition(instance);
  const TypedFunction* function = checker_.declared_function(def, {});
  if (function == nullptr) return;
  const auto seen = [&](TypeId type) {
    type = substitute(types_, type, arguments);
    const TypeId normal = walk_.solver.normalize(type);
    return normal ? normal : type;
  };
  CallUse use{.item = function->item, .result = seen(function->result)};
  for (const TypeId type : function->parameters) use.parameters.push_back(seen(type));
  const Def& named = names_[def];
  if (named.parent) use.owner = seen(items_.self_type(def, {}));
  use.name = items_.instance_name(instance, use.owner);
  if (named.parent && names_[named.parent].kind == DefKind::Trait) {
    const auto implementation = [&](TypeId bound, DefId member) {
      const DefId impl = walk_.solver.select(bound, Derives::Implied).impl;
      return impl ? names_.member(impl, names_[member].name.symbol, Namespace::Values) : DefId();
    };
    DefId own = implementation(items_.trait_around(instance), def);
    // The library's `into` only hands its work to a `from`.
    if (own && items_.is_library(own) && items_.is_trait(named.parent, Lang::Into)) {
      use.owner = arguments[1];
      own = implementation(
          items_.instance(items_.trait(Lang::From), std::array{arguments[1], arguments[0]}),
          items_.member(Lang::From));
    }
    if (own) use.implementation = names_[own].name.span;
  }
  in_turn([&calls = checker_.checked.calls, id, use = std::move(use)]() mutable {
    calls[id] = std::move(use);
  });
}

}  // namespace

void write_final_types(BodyChecker& walk) { FinalTables(walk).write(); }

void record_calls(BodyChecker& walk) { FinalTables(walk).record_calls(); }

}  // namespace gpuc::sema
