// What a path in an expression names: a variable, an item, or a member of a type.

#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

/// Methods that would give an iterator, which only a `for` loop's head can hold.
constexpr std::string_view kIteratorMethods[] = {"iter",   "iter_mut",     "into_iter", "map",
                                                 "chunks", "chunks_exact", "windows"};

}  // namespace

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Path& node, Ty) {
  if (const LocalId local = plain_local(node)) {
    set_meaning(id, local);
    return local_types_[local];
  }
  ValuePath path = resolve(node);
  const ast::Name name = path.last.name;
  if (path.kind == ValuePath::Kind::Associated) {
    const List<DefId> members = find_members(path.owner, name);
    if (members.empty()) {
      report_unknown_member(path.owner, name, false);
      return poison();
    }
    path.item = candidates_[members].front();
  }
  if (path.kind == ValuePath::Kind::Error) return poison();
  if (path.kind == ValuePath::Kind::OfTrait || (path.item && is_function(path.item))) {
    // A variable such as `min` may have been declared in the text that was skipped.
    if (has_gaps_) return poison();
    Diagnostic& refusal =
        error(Code::unsupported, tree_.span(id), "functions as values are not supported")
            .help(fmt::format("call it: `{}(...)`", tree_[name]));
    // `f32::PI` is a function of num_traits, but whoever writes that means the constant.
    if (path.kind == ValuePath::Kind::Associated) offer_our_name(refusal, tree_[name]);
    return ty::kError;
  }
  if (!reader(environment_).refuse_arguments(path.last)) return poison();
  if (path.kind != ValuePath::Kind::Local) {
    return set_value(id, path.item ? item_value(path.item, path.owner, name) : path.value);
  }
  set_meaning(id, path.local);
  return local_types_[path.local];
}

/// Most paths are a variable whose name no item has. None if it may be anything else.
LocalId BodyChecker::plain_local(const ast::Path& path) const {
  if (path.segments.size != 1 || path.qualifier) return {};
  const ast::Segment& only = checker_.program[path.segments].front();
  prefetch_after(only);
  const uint32_t position = innermost_local(only.name.symbol);
  const bool is_plain = position != Checker::kNoLocal && position >= first_local_ &&
                        only.arguments.empty() && !names_.may_be_declared(only.name.symbol);
  return is_plain ? checker_.locals[position].local : LocalId();
}

bool BodyChecker::is_function(DefId id) {
  const Def& def = names_[id];
  return def.kind == DefKind::Function ||
         (def.kind == DefKind::Struct &&
          tree_.get<ast::Struct>(def.item).form == ast::StructForm::Tuple);
}

ConstId BodyChecker::item_value(DefId id, Ty owner, ast::Name name) {
  const Def& def = names_[id];
  ConstId value;
  if (def.kind == DefKind::Variant) {
    value = checker_.variant_value(id, name.span);
  } else if (def.kind == DefKind::Const && !def.item) {
    const ast::Name member{def.name.symbol, name.span};
    const List<DefId> found = find_members(def.type, member);
    if (!found.empty()) return item_value(candidates_[found].front(), def.type, name);
    report_unknown_member(def.type, member, false);
  } else if (def.kind == DefKind::Const) {
    Environment environment = checker_.environment_of(id, inference_);
    if (owner) match_self(environment, owner, inference_);
    if (make_known(environment)) value = checker_.constant_value(id, environment, name.span);
  } else if (def.kind == DefKind::Struct &&
             tree_.get<ast::Struct>(def.item).form == ast::StructForm::Unit) {
    value = checker_.cx.constants.aggregate(checker_.type_of(id, name.span), {});
  } else {
    names_.report_wrong_kind("a value", name, id);
  }
  names_.record(name.span, id, value ? checker_.cx.constants[value].type : TypeId());
  return value;
}

bool BodyChecker::make_known(Environment& environment) {
  const auto settle = [&](Ty& type) {
    const TypeId known = type ? inference_.known(type) : ty::kUnit;
    if (type && known) type = known;
    return static_cast<bool>(known);
  };
  for (uint32_t i = 0; i < environment.generic_count; ++i) {
    if (!settle(environment.generics[i].type)) return false;
  }
  return settle(environment.self);
}

BodyChecker::ValuePath BodyChecker::resolve(const ast::Path& path) {
  const ast::Segment last = tree_[path.segments].back();
  if (path.segments.size == 1 && !path.qualifier) return resolve_name(last);
  return resolve_in(reader(environment_).read_prefix(path), last);
}

BodyChecker::ValuePath BodyChecker::resolve_name(const ast::Segment& segment) {
  using enum ValuePath::Kind;
  const ast::Name name = segment.name;
  const uint32_t position = innermost_local(name.symbol);
  if (position != Checker::kNoLocal && position >= first_local_) {
    const ScopedLocal local = checker_.locals[position];
    // An item of an inner block hides a variable of an outer one.
    const DefId item =
        names_.find_declared(environment_.scope, name, Namespace::Values, local.scope);
    return {.kind = item ? Item : Local, .last = segment, .local = local.local, .item = item};
  }
  if (const Environment::Generic* generic = environment_.find(name.symbol);
      generic && generic->value) {
    return {.kind = Value, .last = segment, .value = generic->value};
  }
  const DefId item = name.symbol == sym::kSelfType
                         ? checker_.definition_of(environment_.self.id())
                         : names_.find(environment_.scope, name, Namespace::Values);
  if (!item) report_unknown_name(name);
  if (!item || names_[item].kind == DefKind::Error) return {.last = segment};
  return {.kind = Item, .last = segment, .item = item};
}

BodyChecker::ValuePath BodyChecker::resolve_in(const Container& container,
                                               const ast::Segment& segment) {
  using enum ValuePath::Kind;
  const ast::Name name = segment.name;
  if (container.is_trait) return {.kind = OfTrait, .last = segment};
  if (container.type == ty::kError) return {.last = segment};
  const DefId owner = checker_.definition_of(container.type.id());
  // `f32::min` is the type's own, and `glam::f32::vec3` is the module's.
  const bool is_module =
      container.scope &&
      (!container.type || checker_.members(container.type.id(), name.symbol).empty());
  const ScopeId scope = owner ? names_.inside(owner) : is_module ? container.scope : ScopeId();
  if (const DefId item =
          scope ? names_.find_in(scope, name, Namespace::Values, environment_.scope) : DefId()) {
    return {
        .kind = names_[item].kind == DefKind::Error ? Error : Item, .last = segment, .item = item};
  }
  if (container.type) return {.kind = Associated, .last = segment, .owner = container.type};
  names_.report_unknown(Code::unknown_name, name, Namespace::Values, scope, environment_.scope,
                        Suggester(tree_[name]));
  return {.last = segment};
}

void BodyChecker::report_unknown_name(ast::Name name) {
  const std::string_view text = tree_[name];
  if (has_gaps_) return;
  if (innermost_local(name.symbol) != Checker::kNoLocal && !result_) {
    error(Code::not_constant, name.span, fmt::format("`{}` is a variable, not a constant", text))
        .note("this value is needed at compile time")
        .help("declare it with `const` rather than `let`");
    return;
  }
  if (name.symbol == sym::kSelfValue) {
    error(Code::unknown_name, name.span, "there is no `self` here")
        .help("only a function in an `impl` that takes `self` or `&self` has one");
    return;
  }
  const TypeId self = environment_.self.id();
  if (self && checker_.validate(self, name.span) && checker_.find_field(self, name.symbol) &&
      innermost_local(sym::kSelfValue) != Checker::kNoLocal) {
    error(Code::unknown_name, name.span, fmt::format("cannot find `{}` in this scope", text))
        .help(fmt::format("did you mean the field, `self.{}`?", text))
        .fix("use the field", name.span, fmt::format("self.{}", text));
    return;
  }
  if (self && !names_.is_library(environment_.scope) &&
      !checker_.members(self, name.symbol).empty()) {
    error(Code::unknown_name, name.span, fmt::format("cannot find `{}` in this scope", text))
        .help(fmt::format("did you mean `Self::{}`?", text))
        .fix("name the type", name.span, fmt::format("Self::{}", text));
    return;
  }
  Suggester suggester(text);
  for (size_t i = checker_.locals.size(); names_.suggests() && i-- > first_local_;) {
    suggester.consider(tree_[checker_.locals[i].name]);
  }
  names_.report_unknown(Code::unknown_name, name, Namespace::Values, {}, environment_.scope,
                        suggester);
}

// ---- Members ----

List<DefId> BodyChecker::find_members(Ty type, ast::Name name) {
  std::span<const DefId> all;
  std::vector<DefId> fitting;
  if (const TypeId known = inference_.known(type)) {
    all = checker_.members(known, name.symbol);
  } else {
    for (DefId id = names_.library_members(name.symbol); id; id = names_[id].next) {
      const auto applies = [&] {
        return match_self(checker_.environment_of(id, inference_), type, inference_);
      };
      if (inference_.probe(applies)) fitting.push_back(id);
    }
    all = fitting;
  }
  scratch_defs_.clear();
  for (const DefId id : all) {
    const Def& def = names_[id];
    if (def.kind != DefKind::Error && !names_.can_see(def.visible_in, environment_.scope)) {
      if (names_.is_library(def.scope)) continue;
      names_.report_private(describe(def.kind), name, def.name.span);
    }
    scratch_defs_.push_back(id);
  }
  return candidates_.add(scratch_defs_);
}

void BodyChecker::report_unknown_member(Ty type, ast::Name name, bool is_method) {
  const std::string_view text = tree_[name];
  const Shape shape = inference_.shape(type);
  // For suggestions, a literal is taken for the type that it is most often.
  TypeId known = inference_.known(type);
  if (!shape.kind) known = inference_.is_within(type, sets::kFloats) ? ty::kF32 : ty::kI32;
  if (!known && shape.kind == TypeKind::Array) known = types_.slice(ty::kU32);
  if (known && checker_.has_gaps(known)) return;
  const DefId owner = checker_.definition_of(known);
  if (owner && checker_.is_stray_member(name.symbol)) return;
  if (!owner && names_.report_unsupported(name)) return;
  if ((shape.kind == TypeKind::Array || shape.kind == TypeKind::Slice) &&
      std::ranges::count(kIteratorMethods, text) != 0) {
    return report_iterator(name.span);
  }
  Suggester suggester(text);
  if (known && names_.suggests()) checker_.consider_members(suggester, text, known);
  const bool is_field = is_method && known && checker_.validate(known, name.span) &&
                        checker_.find_field(known, name.symbol);
  const char* kind = is_method                      ? "method"
                     : shape.kind == TypeKind::Enum ? "variant, function or constant"
                                                    : "function or constant";
  Diagnostic& unknown =
      error(Code::unknown_method, name.span,
            fmt::format("{} has no {} `{}`", inference_.describe(type), kind, text));
  if (is_field) {
    unknown.help(fmt::format("`{}` is a field: leave out the parentheses", text));
  } else if (owner || !offer_our_name(unknown, text)) {
    suggest(unknown, suggester, name.span);
  }
}

void BodyChecker::report_iterator(Span span) {
  error(Code::unsupported, span, "iterators are not supported, beyond the head of a `for` loop")
      .note(
          "there, a range or `iter()` may be followed by `rev`, `step_by`, `enumerate` and "
          "`copied`");
}

}  // namespace gpuc::sema
