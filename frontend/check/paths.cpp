#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

TypeId Paths::infer_node(ast::ExprId id, const ast::Path& node, TypeId) {
  if (const LocalId local = plain_local(node)) {
    set_meaning(id, local);
    return walk_.locals.type_of(local);
  }
  const ValuePath path = resolve(node);
  const ast::Name name = path.last.name;
  if (path.kind == ValuePath::Kind::Error) return poison();
  if (path.item && is_function(path.item)) {
    // A variable such as `min` may have been declared in the text that was skipped.
    return walk_.has_gaps ? poison() : walk_.calls.function_value(id, path);
  }
  if (path.item && names_[path.item].kind != DefKind::Const) return infer_value(id, path);
  if (!reader().refuse_arguments(path.last)) return poison();
  if (path.item) return infer_constant(id, path);
  if (path.kind == ValuePath::Kind::Parameter) {
    set_meaning(id, meaning::Constant{path.type});
    return reader().find_parameter(name, Namespace::Values)->value_type;
  }
  set_meaning(id, path.local);
  return walk_.locals.type_of(path.local);
}

/// Most paths are a variable whose name no item has. It gives none for what may be anything else.
LocalId Paths::plain_local(const ast::Path& path) const {
  if (path.segments.size != 1 || path.qualifier) return {};
  const ast::Segment& only = checker_.program[path.segments].front();
  prefetch_after(only);
  const ScopedLocal* found = walk_.locals.find(only.name.symbol);
  const bool is_plain =
      found != nullptr && only.arguments.empty() && !names_.may_be_declared(only.name.symbol);
  return is_plain ? found->local : LocalId();
}

bool Paths::is_function(DefId id) {
  const Def& def = names_[id];
  return def.kind == DefKind::Function ||
         ((def.kind == DefKind::Struct || def.kind == DefKind::Variant) &&
          items_.record(id).form == ast::StructForm::Tuple);
}

TypeId Paths::infer_value(ast::ExprId id, const ValuePath& path) {
  ExprMeaning meaning;
  const TypeId type = name_value(path, meaning);
  body_.exprs.at(id).meaning = meaning;
  return type;
}

template <class Meaning>
TypeId Paths::name_value(const ValuePath& path, Meaning& meaning) {
  if (names_[path.item].kind != DefKind::Variant) {
    const ConstId value = item_value(path);
    if (!value) return poison();
    meaning = value;
    return checker_.cx.constants[value].type;
  }
  const ast::Name name = path.last.name;
  const Record record(constructed_type(path), path.item);
  names_.record(name.span, path.item, inference_.known(record.type));
  if (items_.record(path.item).form != ast::StructForm::Unit) {
    error(Code::wrong_kind_of_name, name.span,
          fmt::format("{} has fields, which must follow its name", walk_.records.describe(record)))
        .help(fmt::format("write `{} {{ .. }}`", tree_[name]));
    return ty::kError;
  }
  meaning = walk_.records.meaning_of<Meaning>(record, {});
  return meaning.index() == 0 ? poison() : record.type;
}

template TypeId Paths::name_value(const ValuePath&, PatMeaning&);

TypeId Paths::infer_constant(ast::ExprId id, const ValuePath& path) {
  if (path.arguments.empty()) return infer_value(id, path);
  const Span span = path.last.name.span;
  walk_.obligations.require_bounds(path.item, path.arguments, span);
  set_meaning(id, meaning::Constant{items_.instance(path.item, path.arguments)});
  const TypeId type =
      walk_.obligations.instantiate(items_.type_of(path.item, span), path.arguments, span);
  names_.record(span, path.item, inference_.known(type));
  return type;
}

TypeId Paths::constructed_type(const ValuePath& path) {
  const Span span = path.last.name.span;
  const DefId parent = names_[path.item].parent;
  if (path.type && (!parent || path.last.arguments.empty())) {
    return reader().refuse_arguments(path.last) ? path.type : poison();
  }
  const DefId owner = parent ? parent : path.item;
  const TypeId general = items_.type_of(owner, span);
  if (items_.generics(owner).size() == 0)
    return reader().refuse_arguments(path.last) ? general : poison();
  std::vector<TypeId> arguments;
  reader().read_arguments(owner, path.last, TypeReader::Omitted::Inferred, arguments);
  for (TypeId& argument : arguments) argument = walk_.obligations.normalize(argument, span);
  walk_.obligations.require_bounds(owner, arguments, span);
  const TypeId type = walk_.obligations.instantiate(general, arguments, span);
  // In `Option::None::<u32>`, the enum's arguments follow the variant.
  if (!path.type || inference_.unify(path.type, type)) return type;
  reader().refuse_arguments(path.last);
  return poison();
}

ConstId Paths::item_value(const ValuePath& path) {
  const Def& def = names_[path.item];
  const ast::Name name = path.last.name;
  Constants& constants = checker_.cx.constants;
  ConstId value;
  if (def.kind == DefKind::Const) {
    value = checker_.constant_value(items_.instance(path.item, {}), name.span);
  } else if (def.kind == DefKind::Struct &&
             tree_.get<ast::Struct>(def.item).form == ast::StructForm::Unit) {
    const TypeId type = constructed_type(path);
    if (type != ty::kError) value = constants.aggregate(type, {});
  } else {
    names_.report_wrong_kind("a value", name, path.item);
  }
  names_.record(name.span, path.item, value ? inference_.known(constants[value].type) : TypeId());
  return value;
}

std::vector<TypeId> Paths::arguments_around(const Pick& pick, Span span) {
  const DefId owner = names_[pick.member].parent;
  std::vector<TypeId> arguments;
  if (names_[owner].kind == DefKind::Trait) {
    const std::span<const TypeId> all = types_.arguments(walk_.lookup.bound_for(owner, pick.self));
    arguments.assign(all.begin(), all.end());
  } else if (items_.generics(owner).size() != 0 || types_.holds(pick.self, kVariables)) {
    std::vector<Predicate> pending;
    walk_.solver.match(owner, pick.self, arguments, pending);
    for (const Predicate& goal : pending) walk_.obligations.require(goal, {span});
  }
  return arguments;
}

// ---- Resolving ----

ValuePath Paths::resolve(const ast::Path& path) {
  const ast::Segment last = tree_[path.segments].back();
  return followed(path.segments.size == 1 && !path.qualifier
                      ? resolve_name(last)
                      : resolve_in(reader().read_prefix(path), last));
}

ValuePath Paths::followed(ValuePath found) {
  const ast::Segment last = found.last;
  // `core::u32::MAX` is another name for the constant of the type.
  if (found.item && names_[found.item].kind == DefKind::Const && !names_[found.item].item) {
    return resolve_in_type(names_[found.item].type,
                           {{names_[found.item].name.symbol, last.name.span}});
  }
  if (found.item && names_[found.item].kind == DefKind::Error) return {.last = last};
  return found;
}

std::optional<ValuePath> Paths::find_variant(const ast::Path& path, Namespace space) {
  const ast::Segment last = tree_[path.segments].back();
  const ScopeId from = walk_.environment.scope;
  const bool is_lone = path.segments.size == 1 && !path.qualifier;
  const Container container = is_lone ? Container() : reader().read_prefix(path);
  const TypeId type =
      container.type
          ? inference_.shallow(walk_.obligations.normalize(container.type, last.name.span))
          : TypeId();
  if (type == ty::kError) return ValuePath{.last = last};
  ValuePath found{.kind = ValuePath::Kind::Item, .last = last};
  if (type && types_.is_enum(type)) {
    found = resolve_in({.type = type}, last);
    if (!found.item) return found;
  } else if (is_lone && space == Namespace::Types) {
    found.item = names_.find_variant_for_braces(from, last.name);
  } else if (is_lone || container.scope) {
    const auto find = [&](Namespace in) {
      return is_lone ? names_.find(from, last.name, in)
                     : names_.find_in(container.scope, last.name, in, from);
    };
    const DefId hiding = space == Namespace::Types ? find(space) : DefId();
    if (!hiding || !names_[hiding].scope || items_.is_library(hiding)) {
      found.item = find(Namespace::Values);
    }
  }
  const bool is_variant = found.item && names_[found.item].kind == DefKind::Variant;
  return is_variant ? std::optional(found) : std::nullopt;
}

ValuePath Paths::resolve_name(const ast::Segment& segment) {
  using enum ValuePath::Kind;
  const ast::Name name = segment.name;
  const ScopeId scope = walk_.environment.scope;
  if (const ScopedLocal* found = walk_.locals.find(name.symbol)) {
    // An item of an inner block hides a variable of an outer one.
    const DefId item = names_.find_declared(scope, name, Namespace::Values, found->scope);
    return {.kind = item ? Item : Local, .last = segment, .local = found->local, .item = item};
  }
  if (const GenericParameter* parameter = reader().find_parameter(name, Namespace::Values)) {
    names_.record({name.span, parameter->written.name.span, {}, parameter->value_type});
    return {.kind = Parameter, .last = segment, .type = parameter->type};
  }
  const bool is_self = name.symbol == sym::kSelfType;
  const TypeId self = is_self ? items_.self_type(walk_.environment.owner, name.span) : TypeId();
  if (self == ty::kError) return {.last = segment};
  const DefId item =
      is_self ? items_.definition(self) : names_.find(scope, name, Namespace::Values);
  if (item) return {.kind = Item, .last = segment, .item = item, .type = self};
  report_unknown_name(name);
  return {.last = segment};
}

ValuePath Paths::resolve_in(const Container& container, const ast::Segment& segment) {
  const ast::Name name = segment.name;
  if (container.bound) return resolve_in_trait(container.bound, segment);
  const TypeId type =
      container.type ? inference_.shallow(walk_.obligations.normalize(container.type, name.span))
                     : TypeId();
  if (type == ty::kError) return {.last = segment};
  const bool is_enum = type && types_.is_enum(type);
  // `f32::min` is the type's own, and `glam::f32::vec3` is the module's. A module of the
  // shader's comes before the type.
  const bool is_module =
      container.scope && (!type || !names_.is_library(container.scope) ||
                          !walk_.lookup.associated(type, name.symbol, Reach::Library));
  const ScopeId scope = is_enum     ? names_.inside(items_.definition(type))
                        : is_module ? container.scope
                                    : ScopeId();
  const ScopeId from = walk_.environment.scope;
  if (const DefId item = scope ? names_.find_in(scope, name, Namespace::Values, from) : DefId()) {
    const bool is_missing = type && names_[item].kind == DefKind::Const && !names_[item].item;
    if (!is_missing) {
      return {.kind = ValuePath::Kind::Item,
              .last = segment,
              .item = item,
              .type = is_enum ? type : TypeId()};
    }
  }
  if (type) return resolve_in_type(type, segment);
  names_.report_unknown(Code::unknown_name, name, Namespace::Values, scope, from,
                        Suggester(tree_[name]));
  return {.last = segment};
}

ValuePath Paths::resolve_in_type(TypeId type, const ast::Segment& segment) {
  const ast::Name name = segment.name;
  const Pick pick = find_member(type, name, false, [&](Reach reach) {
    return walk_.lookup.associated(type, name.symbol, reach);
  });
  if (!pick) return {.last = segment};
  return {.kind = ValuePath::Kind::Item,
          .last = segment,
          .item = pick.member,
          .type = type,
          .arguments = arguments_around(pick, name.span)};
}

ValuePath Paths::resolve_in_trait(TypeId bound, const ast::Segment& segment) {
  const ast::Name name = segment.name;
  const DefId trait = items_.definition(bound);
  std::vector<Predicate> bounds{{bound}};
  // The library's `Real` and `FloatCore` have their methods from `Float`.
  if (names_[trait].entry && !names_.member(trait, name.symbol, Namespace::Values)) {
    items_.add_implied({bound}, bounds);
  }
  for (const Predicate& each : bounds) {
    if (each.equals) continue;
    const DefId member =
        names_.member(items_.definition(each.subject), name.symbol, Namespace::Values);
    if (!member) continue;
    ValuePath path{.kind = ValuePath::Kind::Item, .last = segment, .item = member};
    for (const TypeId argument : types_.arguments(each.subject)) {
      path.arguments.push_back(walk_.obligations.normalize(argument, name.span));
    }
    return path;
  }
  const std::vector<DefId> members = names_.members(trait);
  if (tree_[name] == kNameBeingTyped) {
    need_turn();
    for (const DefId member : members) checker_.checked.members.push_back(names_[member].item);
  }
  if (tree_[names_[trait].item].has_gaps ||
      (names_[trait].entry && names_.report_unsupported(name))) {
    return {.last = segment};
  }
  Suggester suggester(tree_[name]);
  for (const DefId member : members) {
    if (names_[member].name) suggester.consider(tree_[names_[member].name]);
  }
  suggest(error(Code::unknown_method, name.span,
                fmt::format("the trait `{}` has no function or constant `{}`",
                            tree_[names_[trait].name], tree_[name])),
          suggester, name.span);
  return {.last = segment};
}

void Paths::report_unknown_name(ast::Name name) {
  const std::string_view text = tree_[name];
  if (walk_.has_gaps) return;
  if (walk_.locals.find(name.symbol, 0) != nullptr && !walk_.result) {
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
  const DefId owner = walk_.environment.owner;
  const TypeId self = owner && names_[owner].parent ? items_.self_type(owner, name.span) : TypeId();
  if (self && checker_.validity.find_field(self, name.symbol) &&
      walk_.locals.find(sym::kSelfValue) != nullptr) {
    error(Code::unknown_name, name.span, fmt::format("cannot find `{}` in this scope", text))
        .help(fmt::format("did you mean the field, `self.{}`?", text))
        .fix("use the field", name.span, fmt::format("self.{}", text));
    return;
  }
  if (self && self != ty::kError && walk_.lookup.associated(self, name.symbol, Reach::Rust)) {
    error(Code::unknown_name, name.span, fmt::format("cannot find `{}` in this scope", text))
        .help(fmt::format("did you mean `Self::{}`?", text))
        .fix("name the type", name.span, fmt::format("Self::{}", text));
    return;
  }
  Suggester suggester(text);
  const std::span<const ScopedLocal> locals = walk_.locals.all();
  for (size_t i = locals.size(); names_.suggests() && i-- > 0;)
    suggester.consider(tree_[locals[i].name]);
  names_.report_unknown(Code::unknown_name, name, Namespace::Values, {}, walk_.environment.scope,
                        suggester);
}

}  // namespace gpuc::sema
