#include "frontend/check/checker.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/error.h"
#include "frontend/check/body.h"
#include "frontend/check/drafts.h"
#include "frontend/check/impl_checks.h"
#include "frontend/check/spec_constants.h"
#include "frontend/check/written_bounds.h"
#include "frontend/patterns/check_patterns.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {
namespace {

std::optional<Intrinsic> read_intrinsic(const Tree& tree, const ast::Item& item) {
  const auto attr = tree.find(item.attrs, "intrinsic");
  if (!attr) return std::nullopt;
  const auto which = find_intrinsic(tree[tree[attr->arguments][0].name]);
  if (!which) {
    throw InternalError(fmt::format("the library's `{}` names no intrinsic", tree[item.name]));
  }
  return which;
}

}  // namespace

Checker::Checker(ast::Program& program, Context& cx, CheckedProgram& checked,
                 const CheckOptions& options)
    : program(program),
      tree(program),
      cx(cx),
      checked(checked),
      options(options),
      names(program, cx, checked.mentions, options.record_names ? &checked.names : nullptr),
      items(program, names, cx, *this),
      impls(items),
      validity(items, impls, answers) {}

/// The rest of a shader of a usual size takes no time, and the user and the editor want it checked.
bool Checker::gives_up() const {
  constexpr uint32_t kUsualNodes = 50'000;
  return cx.diagnostics.is_past_limit() &&
         program.exprs.size() + program.items.size() > kUsualNodes;
}

bool Checker::check(Evaluator& evaluator) {
  evaluator_ = &evaluator;
  names.declare_crates();
  // A block inside a type declares its items only when that type is read.
  uint32_t next_item = 0;
  const auto check_new_items = [&] {
    for (; next_item < names.size(); ++next_item) check_item(DefId(next_item));
    if (!gives_up()) impls.index();
  };
  check_new_items();
  Drafts drafts(*this);
  for (FunctionId id(0); id.index < checked.functions.size(); ++id.index) {
    if (!checked[id].is_library && !drafts.take(id)) checked_function(checked[id].def);
    check_new_items();
  }
  checked.linked_crates = names.linked_crates();
  return !gives_up();
}

/// The user's items are checked whether or not anything uses them.
void Checker::check_item(DefId id) {
  const Def& def = names[id];
  if (!def.item || !def.scope || names.is_library(def.scope) || gives_up()) return;
  if (def.kind == DefKind::Error || def.kind == DefKind::Variant) return;
  const Span span = def.name.span;
  items.predicates(id);
  for (const GenericParameter& parameter : items.generics(id).parameters) {
    const ast::GenericParam& written = parameter.written;
    if (parameter.owner != id || (!written.default_type && !written.default_value)) continue;
    items.default_of(parameter);
    if (def.kind != DefKind::Function && def.kind != DefKind::Impl) continue;
    cx.diagnostics.report(Code::wrong_generic_arguments, written.name.span,
                          "the parameters of a function or an `impl` cannot have defaults");
  }
  if (def.kind == DefKind::Impl) {
    check_written_bounds(*this, id, items.type_of(id, span),
                         tree.span(tree.get<ast::Impl>(def.item).type));
    check_impl(*this, id);
  } else if (def.kind == DefKind::Trait) {
    check_trait(*this, id);
  } else if (def.kind == DefKind::Function) {
    declared_function(id, span);
  } else if (def.kind == DefKind::Const) {
    if (constant_body(id, span) != nullptr && items.generics(id).size() == 0) {
      constant_bodies_[id].value->value = constant_value(items.instance(id, {}), span);
    }
  } else if (def.kind != DefKind::Module) {
    validity.validate(items.type_of(id, span), span);
    if (def.kind != DefKind::Alias) mention_skipped_impls(id);
  }
  if (def.kind != DefKind::Struct) return;
  const auto fields = tree[tree.get<ast::Struct>(def.item).fields];
  for (uint32_t i = 0; const TypeId type : items.fields(id)) {
    check_written_bounds(*this, id, type, tree.span(fields[i++].type));
  }
}

/// A type needs no `impl` of these traits to be used, so one that a macro makes would go unnoticed.
void Checker::mention_skipped_impls(DefId type) {
  if (program.skipped_items.empty()) return;
  const ast::Name name = names[type].name;
  const std::vector<Span> holders = names.skipped().holding(name.symbol);
  for (const std::string_view trait : {"Drop", "PartialEq", "PartialOrd"}) {
    if (trait != "Drop" && items.derives(type, names.library_type(trait))) continue;
    for (const Span place : names.skipped().implementing(program.symbols.find(trait))) {
      if (std::ranges::count(holders, place) != 0) names.mention(name.span, place);
    }
  }
}

TypeId Checker::declared_type(DefId id, TypeId type, Span span) {
  if (cx.types.holds(type, kProjections)) type = validity.normalize(type, id, span);
  if (type > ty::kUnit && !items.is_library(id)) check_written_bounds(*this, id, type, span);
  return validity.validate_value(type, span) ? type : ty::kError;
}

// ---- Functions ----

TypedFunction* Checker::declared_function(DefId id, Span use) {
  if (id.index >= function_ids_.size() || function_ids_[id.index].progress != Progress::Done) {
    need_turn();
    function_ids_.resize(names.size());
  }
  Memo<FunctionId>& memo = function_ids_[id.index];
  if (memo.progress == Progress::UnderWay) items.report_cycle(id, use);
  if (memo.progress != Progress::NotBegun) return memo.value ? &checked[memo.value] : nullptr;
  const Demand demand(items.depth(), use, cx.diagnostics);
  if (!demand) return nullptr;
  memo.progress = Progress::UnderWay;
  TypedFunction function = read_signature(id);
  memo = {Progress::Done, FunctionId(checked.functions.size())};
  function_bodies_.push_back(Progress::NotBegun);
  return &checked.functions.emplace_back(std::move(function));
}

TypedFunction Checker::read_signature(DefId id) {
  const Def& def = names[id];
  const auto written = tree.get<ast::Function>(def.item);
  TypedFunction function{.def = id,
                         .item = def.item,
                         .is_library = names.is_library(def.scope),
                         .is_of_dependency = names.crate_of(def.scope) < program.root_crate(),
                         .is_associated = static_cast<bool>(def.parent),
                         .is_generic = items.generics(id).size() != 0};
  if (!def.parent) function.name = names.path_of(id);
  const Signature& signature = items.signature(id, def.name.span);
  function.parameters.reserve(written.params.size);
  for (uint32_t i = 0; const ast::Param parameter : tree[written.params]) {
    const Span span = tree.span(parameter.type);
    TypeId type = i < signature.parameters.size() ? signature.parameters[i++] : ty::kError;
    if (type == ty::kNever) validity.report_never(span);
    function.parameters.push_back(type == ty::kNever ? ty::kError : declared_type(id, type, span));
  }
  if (written.has_self && !function.is_library) check_receiver(id, function);
  const Span result = written.result ? tree.span(written.result) : def.name.span;
  function.result = declared_type(id, signature.result, result);
  if (function.is_library) function.intrinsic = read_intrinsic(tree, tree[def.item]);
  return function;
}

void Checker::check_receiver(DefId id, TypedFunction& function) {
  const ast::Param written = tree[tree.get<ast::Function>(function.item).params][0];
  TypeId& type = function.parameters[0];
  if (type == ty::kError) return;
  const TypeId self = validity.normalize(items.self_type(id, written.span), id, written.span);
  if (self == (tree.is<ast::RefType>(written.type) ? cx.types[type].element : type)) return;
  cx.diagnostics.report(Code::invalid_impl, tree.span(written.type),
                        "`self` must be a `Self`, a `&Self` or a `&mut Self`");
  type = ty::kError;
}

TypedFunction* Checker::checked_function(DefId id) {
  const Span name = names[id].name.span;
  TypedFunction* function = declared_function(id, name);
  if (function == nullptr) return nullptr;
  const FunctionId number = function_ids_[id.index].value;
  const Progress progress = function_bodies_[number.index];
  if (progress == Progress::Done || !tree.get<ast::Function>(function->item).body) return function;
  if (progress == Progress::UnderWay) {
    items.report_cycle(id, name);
    return nullptr;
  }
  const bool is_checked = check_body(number, [&](TypedFunction& own) {
    // A draft may have been begun there.
    own.body = {.has_error = gives_up() || is_refused(own)};
    own.hidden_types.clear();
    if (own.body.has_error) return;
    BodyChecker walk(*this, items.environment(id), own.body);
    walk.infer_function(own);
    write_final_types(walk);
    finish_function(own, walk);
  });
  return is_checked ? function : nullptr;
}

/// What the body of a refused function needs would only say the same again.
bool Checker::is_refused(const TypedFunction& function) const {
  return options.is_refused != nullptr && options.is_refused(program[function.item].attrs, program);
}

bool Checker::awaits_check(FunctionId id) const {
  return function_bodies_[id.index] == Progress::NotBegun &&
         tree.get<ast::Function>(checked[id].item).body && !is_refused(checked[id]);
}

bool Checker::check_body(FunctionId id, const std::function<void(TypedFunction&)>& work) {
  need_turn();
  const Demand demand(items.depth(), names[checked[id].def].name.span, cx.diagnostics);
  if (!demand) return false;
  function_bodies_[id.index] = Progress::UnderWay;
  work(checked[id]);
  function_bodies_[id.index] = Progress::Done;
  return true;
}

void Checker::finish_function(TypedFunction& function, BodyChecker& walk) {
  walk.finish_function(function);
  Body& body = function.body;
  if (function.is_library || body.has_error) return;
  const List<ast::Param> parameters = tree.get<ast::Function>(function.item).params;
  body.has_error = !check_patterns(body, program[parameters], program, *pattern_steps, cx);
}

// ---- Constants ----

/// It is null if the constant has no value of its own, or is being checked.
const Body* Checker::constant_body(DefId id, Span use) {
  Memo<CheckedProgram::Constant*>& memo = constant_bodies_[id];
  if (memo.progress == Progress::UnderWay) items.report_cycle(id, use);
  if (memo.progress != Progress::NotBegun)
    return memo.value != nullptr ? &memo.value->body : nullptr;
  memo.progress = Progress::UnderWay;

  const Def& def = names[id];
  const auto written = tree.get<ast::Const>(def.item);
  const Span span = tree.span(written.type);
  TypeId type = declared_type(id, items.type_of(id, use), span);
  if (!validity.validate_constant(type, span)) type = ty::kError;
  if (!written.value) {
    memo.progress = Progress::Done;
    return nullptr;
  }
  Body body;
  BodyChecker(*this, items.environment(id), body).check_constant(written.value, type, written.type);
  if (!body.has_error) {
    body.has_error = !check_patterns(body, {}, program, *pattern_steps, cx);
  }
  auto& all = items.is_library(id) ? library_constants_ : checked.constants;
  memo = {Progress::Done, &all.emplace_back(def.item, ConstId(), std::move(body))};
  return &memo.value->body;
}

ConstId Checker::constant_value(TypeId instance, Span use) {
  Memo<ConstId>& memo = entry_for(constant_values_, instance);
  if (memo.progress == Progress::UnderWay) items.report_cycle(items.definition(instance), use);
  if (memo.progress != Progress::NotBegun) return memo.value;
  need_turn();
  const Demand demand(items.depth(), use, cx.diagnostics);
  if (!demand) return {};
  const TypeId target = target_of(instance, use).instance;
  memo.progress = Progress::UnderWay;
  if (target && target != instance) {
    memo.value = constant_value(target, use);
  } else if (const Body* body = target ? constant_body(items.definition(target), use) : nullptr) {
    memo.value = evaluate(*body, cx.types.arguments(target));
    memo.value = apply_spec_constant(*this, items.definition(target), memo.value);
    // A reference to an array may stand for one to a slice, with nothing to mark that.
    if (memo.value && cx.types.kind(cx.constants[memo.value].type) == TypeKind::Reference) {
      const TypeId declared = substitute(cx.types, items.type_of(items.definition(target), use),
                                         cx.types.arguments(target));
      memo.value = cx.constants.repeat(concrete(declared, use), cx.constants.member(memo.value, 0));
    }
  }
  memo.progress = Progress::Done;
  return memo.value;
}

ConstId Checker::evaluate(const Body& body, std::span<const TypeId> arguments) {
  if (body.has_error) return {};
  const auto* value = std::get_if<ConstId>(&body[body.root].meaning);
  if (value != nullptr && body.contents == 0) return *value;
  need_turn();
  return evaluator_->evaluate(body, arguments);
}

ConstId Checker::read_constant(ast::ExprId value, TypeId type, Environment environment) {
  const auto literal = tree.as<ast::IntLit>(value);
  if (literal && literal->suffix == ast::Suffix::None && literal->value <= INT32_MAX &&
      Types::is_integer(type)) {
    return cx.constants.scalar(type, literal->value);
  }
  return evaluate_anonymous(value, type, environment);
}

ConstId Checker::evaluate_anonymous(ast::ExprId value, TypeId type, Environment environment,
                                    TypeId* generic) {
  const Demand demand(items.depth(), tree.span(value), cx.diagnostics);
  if (!demand) return {};
  Body body;
  {
    BodyChecker walk(*this, environment, body);
    if (generic != nullptr) walk.solver.assume(items.predicates(environment.owner));
    walk.check_constant(value, type, {});
  }
  if (body.has_error || !check_patterns(body, {}, program, *pattern_steps, cx)) return {};
  const auto* named = std::get_if<meaning::Constant>(&body[body.root].meaning);
  if (generic != nullptr && named != nullptr && Types::is_integer(body[body.root].type)) {
    *generic = named->item;
    return {};
  }
  if ((body.contents & kParameters) == 0) return evaluate(body, {});
  cx.diagnostics
      .report(Code::not_constant, tree.span(value),
              "this value cannot depend on a generic parameter")
      .note("in a type, as in Rust, a `const` parameter stands alone: `[T; N]`, not `[T; N + 1]`");
  return {};
}

/// An attribute's path is one symbol, so it is taken apart and checked as an expression.
ConstId Checker::attribute_constant(std::variant<FunctionId, TypeId> owner, ast::Name name,
                                    TypeId* generic) {
  const auto* function = std::get_if<FunctionId>(&owner);
  const DefId def =
      function != nullptr ? checked[*function].def : items.definition(std::get<TypeId>(owner));
  return attribute_constant(def, name, generic);
}

ConstId Checker::attribute_constant(DefId item, ast::Name name, TypeId* generic) {
  return evaluate_anonymous(items.constant_in_attribute(name), {}, items.environment(item),
                            generic);
}

}  // namespace gpuc::sema
