// The generic parameters and the types of items.
#include "frontend/items/items.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "frontend/base/error.h"
#include "frontend/base/limits.h"
#include "frontend/base/path_name.h"
#include "frontend/items/type_reader.h"
#include "frontend/types/formula.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {
namespace {

/// Adds each `impl Trait` in a type, in the order written.
void find_impl_types(const ast::Program& program, ast::TypeId id, std::vector<ast::TypeId>& found) {
  if (!id) return;
  const auto each = [&](List<ast::TypeId> types) {
    for (const ast::TypeId type : program[types]) find_impl_types(program, type, found);
  };
  const auto& kind = program[id].kind;
  if (const auto* path = std::get_if<ast::Path>(&kind)) {
    for (const ast::Segment& segment : program[path->segments]) {
      for (const ast::GenericArg& argument : program[segment.arguments]) {
        if (const auto* type = std::get_if<ast::TypeId>(&argument)) {
          find_impl_types(program, *type, found);
        }
      }
    }
  } else if (const auto* reference = std::get_if<ast::RefType>(&kind)) {
    find_impl_types(program, reference->pointee, found);
  } else if (const auto* array = std::get_if<ast::ArrayType>(&kind)) {
    find_impl_types(program, array->element, found);
  } else if (const auto* slice = std::get_if<ast::SliceType>(&kind)) {
    find_impl_types(program, slice->element, found);
  } else if (const auto* tuple = std::get_if<ast::TupleType>(&kind)) {
    each(tuple->elements);
  } else if (const auto* associated = std::get_if<ast::AssociatedArgument>(&kind)) {
    find_impl_types(program, associated->type, found);
    each(associated->bounds);
  } else if (const auto* anonymous = std::get_if<ast::ImplType>(&kind)) {
    found.push_back(id);
    each(anonymous->bounds);
  }
}

bool has_payloads(const ast::Program& program, const ast::Enum& written) {
  return std::ranges::any_of(program[written.variants], [](const ast::Variant& variant) {
    return variant.payload.form != ast::StructForm::Unit;
  });
}

}  // namespace

Items::Facts& Items::facts(DefId id) {
  if (id.index >= facts_.size()) {
    need_turn();
    facts_.resize(id.index + 1);
  }
  return facts_[id.index];
}

Items::Bounds& Items::bounds(DefId id) {
  std::unique_ptr<Bounds>& known = facts(id).bounds;
  if (!known) {
    need_turn();
    known = std::make_unique<Bounds>();
  }
  return *known;
}

DefId Items::definition(TypeId type) const {
  if (!type) return {};
  const TypeKind kind = cx.types.kind(type);
  const bool has_one = kind == TypeKind::Struct || kind == TypeKind::Enum ||
                       kind == TypeKind::Item || kind == TypeKind::Projection;
  return has_one ? DefId(cx.types.tag(type)) : DefId();
}

// ---- Generic parameters ----

const Generics& Items::generics(DefId id) {
  if (!id) return no_generics_;
  Facts& known = facts(id);
  if (known.generics != nullptr) return *known.generics;
  const Def& def = names[id];
  const std::vector<ast::TypeId> anonymous = anonymous_parameters(id);
  if (def.kind != DefKind::Trait && anonymous.empty() &&
      (!def.item || program[def.item].generics.empty()) && generics(def.parent).size() == 0) {
    in_turn([&] { known.generics = &no_generics_; });
    return no_generics_;
  }
  Memo<Generics>& memo = bounds(id).generics;
  const Generics& read =
      remember(memo, id, def.name.span, no_generics_, [&] { return read_generics(id, anonymous); });
  if (memo.progress == Progress::Done) known.generics = &read;
  return read;
}

std::vector<ast::TypeId> Items::anonymous_parameters(DefId id) const {
  std::vector<ast::TypeId> found;
  if (names[id].kind != DefKind::Function) return found;
  for (const ast::Param& parameter : program[tree.get<ast::Function>(names[id].item).params]) {
    find_impl_types(program, parameter.type, found);
  }
  return found;
}

Generics Items::read_generics(DefId id, std::span<const ast::TypeId> anonymous) {
  const Def& def = names[id];
  Generics result = generics(def.parent);
  result.inherited = result.size();
  const auto add = [&](std::string_view name, GenericParameter parameter) {
    parameter.type = cx.types.parameter(result.size(), name);
    parameter.owner = id;
    result.identity.push_back(parameter.type);
    result.parameters.push_back(parameter);
  };
  if (def.kind == DefKind::Variant) return result;
  if (def.kind == DefKind::Trait) add("Self", {});
  for (const ast::GenericParam written : tree[tree[def.item].generics]) {
    if (result.size() == limits::kGenericParameters) {
      cx.diagnostics.report(Code::limit_exceeded, written.name.span,
                            fmt::format("an item may have {} generic parameters", result.size()));
      break;
    }
    for (const GenericParameter& earlier : result.parameters) {
      if (earlier.written.name.symbol != written.name.symbol) continue;
      names.report_duplicate(written.name, earlier.written.name.span);
    }
    const TypeId value_type =
        written.const_type ? read_value_type(written.const_type, id) : TypeId();
    add(tree[written.name], {.value_type = value_type, .written = written});
  }
  for (const ast::TypeId written : anonymous) {
    add(cx.sources.text(tree.span(written)),
        {.written = {.bounds = tree.get<ast::ImplType>(written).bounds}, .anonymous = written});
  }
  return result;
}

TypeId Items::read_value_type(ast::TypeId written, DefId id) {
  const TypeId type = TypeReader(*this, {names[id].scope}).read(written);
  if (type == ty::kError || type == ty::kBool || Types::is_integer(type)) return type;
  cx.diagnostics.report(
      Code::wrong_generic_arguments, tree.span(written),
      fmt::format("a `const` parameter is an integer or a `bool`, not `{}`", cx.types.name(type)));
  return ty::kError;
}

TypeId Items::default_of(const GenericParameter& parameter) {
  const ast::GenericParam& written = parameter.written;
  Memo<TypeId>& memo = entry_for(defaults_, {parameter.owner, parameter.type});
  return remember(memo, parameter.owner, written.name.span, ty::kError, [&] {
    TypeReader reader(*this, environment(parameter.owner));
    const TypeId type = written.default_type
                            ? reader.read(written.default_type)
                            : reader.read_value(written.default_value, parameter.value_type);
    const auto earlier = std::span(generics(parameter.owner).identity);
    if (type == ty::kError ||
        substitute(cx.types, type, earlier.first(cx.types[parameter.type].count)) != ty::kError) {
      return type;
    }
    cx.diagnostics.report(Code::wrong_generic_arguments, written.name.span,
                          "a default can use only the parameters before its own");
    return ty::kError;
  });
}

// ---- Types ----

TypeId Items::type_of(DefId id, Span use) {
  if (names[id].kind == DefKind::BuiltIn) return names[id].type;
  return remember(facts(id).type, id, use, ty::kError, [&] { return read_type_of(id); });
}

TypeId Items::read_type_of(DefId id) {
  const Def& def = names[id];
  if (def.kind == DefKind::Struct || def.kind == DefKind::Enum) {
    const bool is_enum = def.kind == DefKind::Enum;
    const bool has_fields = !is_enum || has_payloads(program, tree.get<ast::Enum>(def.item));
    return cx.types.declared(has_fields ? TypeKind::Struct : TypeKind::Enum, id.index,
                             tree[def.name], def.name.span, generics(id).identity, is_enum);
  }
  ast::TypeId written;
  if (const auto alias = tree.as<ast::TypeAlias>(def.item)) written = alias->type;
  if (const auto constant = tree.as<ast::Const>(def.item)) written = constant->type;
  if (const auto impl = tree.as<ast::Impl>(def.item)) written = impl->type;
  return written ? TypeReader(*this, environment(id)).read(written) : ty::kError;
}

TypeId Items::self_type(DefId id, Span use) {
  if (!id) return {};
  const Def& def = names[id];
  if (def.parent) return self_type(def.parent, use);
  if (def.kind == DefKind::Trait) return cx.types.parameter(0, "Self");
  const bool has_one =
      def.kind == DefKind::Impl || def.kind == DefKind::Struct || def.kind == DefKind::Enum;
  return has_one ? type_of(id, use) : TypeId();
}

const Signature& Items::signature(DefId function, Span use) {
  return remember(facts(function).signature, function, use, no_signature_, [&] {
    const auto written = tree.get<ast::Function>(names[function].item);
    TypeReader reader(*this, environment(function));
    Signature result;
    result.parameters.reserve(written.params.size);
    for (const ast::Param parameter : tree[written.params]) {
      if (written.has_self && !names[function].parent && result.parameters.empty()) {
        cx.diagnostics.report(Code::invalid_impl, parameter.span,
                              "only a function in an `impl` or a trait can take `self`");
        result.parameters.push_back(ty::kError);
      } else {
        result.parameters.push_back(reader.read(parameter.type));
      }
    }
    result.result = written.result ? reader.read(written.result) : ty::kUnit;
    return result;
  });
}

ast::Struct Items::record(DefId id) const {
  const Def& def = names[id];
  if (def.kind == DefKind::Struct) return tree.get<ast::Struct>(def.item);
  return tree[tree.get<ast::Enum>(def.item).variants][def.index].payload;
}

const std::vector<TypeId>& Items::fields(DefId id) {
  const Def& def = names[id];
  return remember(bounds(id).fields, id, def.name.span, no_types_, [&] {
    std::vector<TypeId> types;
    for (const ast::FieldDecl field : tree[record(id).fields]) {
      types.push_back(
          TypeReader(*this, environment(def.parent ? def.parent : id)).read(field.type));
    }
    // The library cannot write the length of a lane's share of a cooperative matrix.
    if (role_of(id) == StructRole::Matrix) {
      types[0] =
          cx.types.array(cx.types[types[0]].element, make_share(cx.types, generics(id).identity));
    }
    return types;
  });
}

ast::ExprId Items::constant_in_attribute(ast::Name name) {
  need_turn();
  std::vector<ast::Segment> segments;
  for (std::string_view rest = tree[name]; !rest.empty();) {
    const size_t end = std::min(rest.find("::"), rest.size());
    if (end != 0) segments.push_back({{program.symbols.intern(rest.substr(0, end)), name.span}});
    rest.remove_prefix(std::min(end + 2, rest.size()));
  }
  return program.exprs.add({name.span, ast::Path{program.pool<ast::Segment>().add(segments)}});
}

StructRole Items::role_of(DefId id) const {
  const Def& def = names[id];
  const auto role = def.entry ? tree.find(tree[def.item].attrs, "role") : std::nullopt;
  if (!role) return StructRole::None;
  const std::string_view name = tree[tree[role->arguments][0].name];
  if (name == "address") return StructRole::Address;
  if (name == "matrix") return StructRole::Matrix;
  if (name == "ray_query") return StructRole::RayQuery;
  return name == "uninit" ? StructRole::Uninit : StructRole::Descriptor;
}

TypeId Items::tag_of(DefId enumeration) {
  const ast::Name name = names[enumeration].name;
  const TypeId type = type_of(enumeration, name.span);
  if (!cx.types.has_payloads(type)) return type;
  return cx.types.declared(TypeKind::Enum, enumeration.index, tree[name], name.span, {});
}

TypeId Items::trait_of(DefId impl) {
  const ast::TypeId written = tree.get<ast::Impl>(names[impl].item).trait;
  if (!written) return {};
  const Span span = tree.span(written);
  return remember(bounds(impl).trait, impl, span, ty::kError, [&] {
    return TypeReader(*this, environment(impl)).read_trait(written, type_of(impl, span));
  });
}

TypeId Items::instance(DefId id, std::span<const TypeId> arguments) {
  return cx.types.named(TypeKind::Item, id.index, tree[names[id].name], arguments);
}

TypeId Items::library_type(Lang item, std::span<const TypeId> arguments) {
  return substitute(cx.types, type_of(trait(item), {}), arguments);
}

TypeId Items::projection(DefId associated_type, std::span<const TypeId> arguments) {
  return cx.types.named(TypeKind::Projection, associated_type.index,
                        tree[names[associated_type].name], arguments);
}

TypeId Items::trait_around(TypeId member) {
  const DefId trait = names[definition(member)].parent;
  return instance(trait, cx.types.arguments(member).first(generics(trait).size()));
}

TypeId Items::hidden_type(DefId function, ast::TypeId written) {
  if (DefId& known = entry_for(hiding_functions_, written); known != function) {
    need_turn();
    known = function;
  }
  return cx.types.named(TypeKind::Hidden, written.index, cx.sources.text(tree.span(written)),
                        generics(function).identity);
}

DefId Items::function_hiding(TypeId hidden) const {
  return hiding_functions_.at(ast::TypeId(cx.types.tag(hidden)));
}

bool Items::derives(DefId type, DefId trait) const {
  if (!names[trait].entry || !tree.find(tree[names[trait].item].attrs, "derivable")) return false;
  for (const ast::Attr& attr : program[program[names[type].item].attrs]) {
    if (!attr.name || program[attr.name] != "derive") continue;
    for (const ast::Attr& named : program[attr.arguments]) {
      if (named.name && last_segment(program[named.name]) == tree[names[trait].name]) return true;
    }
  }
  return false;
}

bool Items::report_unknown_derive(DefId type, Span use, std::string_view trait) {
  for (const ast::Attr attr : tree[tree[names[type].item].attrs]) {
    if (!attr.name || tree[attr.name] != "derive") continue;
    for (const ast::Attr named : tree[attr.arguments]) {
      const std::string_view macro = named.name ? last_segment(tree[named.name]) : "Copy";
      if (Library::first(macro) || (!trait.empty() && macro != trait)) continue;
      cx.diagnostics
          .report(
              Code::unsupported, use,
              fmt::format("`derive({})` is a procedural macro, and those are not supported", macro))
          .here(trait.empty() ? "this is not found, and may come from it" : "this needs its `impl`")
          .label(named.span, "it is called here")
          .help("write out the `impl` that it would make");
      return true;
    }
  }
  return false;
}

// ---- The library ----

DefId Items::expand(EntryId impl, std::vector<TypeBinding> bindings) {
  const DefId id = names.define_entry(impl);
  if (!bindings.empty()) bounds(id).bindings = std::move(bindings);
  return id;
}

TypeId Items::bound_by_each(DefId id, Symbol name) const {
  if (names[id].parent) id = names[id].parent;
  if (id.index >= facts_.size() || !facts_[id.index].bounds) return {};
  for (const TypeBinding& binding : facts_[id.index].bounds->bindings) {
    if (binding.name == name) return binding.type;
  }
  return {};
}

DefId Items::trait(Lang item) { return names.library_type(name_of(item).trait); }

DefId Items::member(Lang item) {
  DefId& known = lang_members_[static_cast<size_t>(item)];
  if (known) return known;
  need_turn();
  const bool is_type = std::isupper(name_of(item).member.front()) != 0;
  const DefId owner = trait(item);
  const Symbol name = program.symbols.intern(name_of(item).member);
  known = names[owner].kind == DefKind::Enum
              ? names.find_in(names.inside(owner), {name}, Namespace::Values, Names::kLibrary)
              : names.member(owner, name, is_type ? Namespace::Types : Namespace::Values);
  if (!known) throw InternalError(fmt::format("the library lacks `{}`", name_of(item).member));
  return known;
}

}  // namespace gpuc::sema
