// Reads bounds, and the associated types that paths reach through them.

#include <fmt/format.h>

#include <algorithm>

#include "frontend/items/type_reader.h"

namespace gpuc::sema {

DefId TypeReader::trait_named(ast::TypeId written) {
  if (tree_.is<ast::Error>(written)) return {};
  const auto path = tree_.as<ast::Path>(written);
  const Container prefix =
      path ? follow(*path, path->segments.size - 1, Omitted::Default) : Container();
  if (prefix.type == ty::kError) return {};
  if (!path || prefix.type || prefix.bound) {
    error(Code::wrong_kind_of_name, tree_.span(written), "expected a trait, found a type");
    return {};
  }
  const ast::Name name = tree_[path->segments].back().name;
  const ScopeId inside = prefix.scope;
  const DefId id = inside ? names_.find_in(inside, name, Namespace::Types, environment_.scope)
                          : names_.find(environment_.scope, name, Namespace::Types);
  if (!id) {
    names_.report_unknown(Code::unknown_name, name, Namespace::Types, inside, environment_.scope,
                          Suggester(tree_[name]));
    return {};
  }
  if (names_[id].kind != DefKind::Trait) {
    names_.report_wrong_kind("a trait", name, id);
    return {};
  }
  names_.record(name.span, id);
  return id;
}

TypeId TypeReader::read_trait(ast::TypeId written, TypeId self, Omitted omitted) {
  const DefId trait = trait_named(written);
  if (!trait) return ty::kError;
  std::vector<TypeId> arguments{self};
  read_arguments(trait, tree_[tree_.get<ast::Path>(written).segments].back(), omitted, arguments);
  return items_.instance(trait, arguments);
}

void TypeReader::read_bound(ast::TypeId written, TypeId self, std::vector<Predicate>& out) {
  const TypeId bound = read_trait(written, self);
  out.push_back({bound, {}, tree_.span(written)});
  if (bound == ty::kError) return;
  const ast::Segment last = tree_[tree_.get<ast::Path>(written).segments].back();
  for (const ast::GenericArg argument : tree_[last.arguments]) {
    const auto* id = std::get_if<ast::TypeId>(&argument);
    const auto constraint = id != nullptr ? tree_.as<ast::AssociatedArgument>(*id) : std::nullopt;
    if (!constraint) continue;
    std::vector<TypeId> found;
    items_.find_associated(bound, constraint->name, found);
    const TypeId projection = only_projection(found, constraint->name);
    if (!projection) {
      error(Code::unknown_type, constraint->name.span,
            fmt::format("`{}` has no associated type `{}`", tree_[last.name],
                        tree_[constraint->name]));
    }
    if (!projection || projection == ty::kError) {
      out.push_back({ty::kError});
      continue;
    }
    names_.record(constraint->name.span, items_.definition(projection));
    if (constraint->type) out.push_back({projection, read(constraint->type), tree_.span(*id)});
    read_bounds(constraint->bounds, projection, out);
  }
}

TypeId TypeReader::read_associated(const Container& outer, ast::Name name) {
  std::vector<TypeId> found;
  const DefId owner = environment_.owner;
  const DefId impl = owner && names_[owner].parent ? names_[owner].parent : owner;
  if (outer.bound) {
    items_.find_associated(outer.bound, name, found);
    return only_projection(found, name);
  }
  if (types_.kind(outer.type) == TypeKind::Parameter) {
    items_.find_associated(outer.type, owner, name, found);
  } else if (names_.is_library(environment_.scope) && types_.arguments(outer.type).empty()) {
    // In a copy of an `impl`, `V::Scalar` is written as if `V` were a parameter.
    for (const DefId member : names_.library_trait_members(name.symbol, Namespace::Types)) {
      found.push_back(items_.projection(member, {&outer.type, 1}));
    }
  }
  if (found.empty() && impl && names_[impl].kind == DefKind::Impl && items_.trait_of(impl) &&
      items_.type_of(impl, name.span) == outer.type) {
    items_.find_associated(items_.trait_of(impl), name, found);
  }
  return only_projection(found, name);
}

TypeId TypeReader::only_projection(std::span<const TypeId> found, ast::Name name) {
  if (found.size() <= 1) return found.empty() ? TypeId() : found.front();
  if (std::ranges::count(found, ty::kError) != 0) return ty::kError;
  std::vector<std::string> forms;
  for (const TypeId projection : found) {
    forms.push_back(fmt::format("write `<{} as {}>::{}`",
                                types_.name(types_.arguments(projection)[0]),
                                items_.trait_name(items_.trait_around(projection)), tree_[name]));
  }
  error(Code::ambiguous_name, name.span,
        fmt::format("several bounds have an associated type `{}`", tree_[name]))
      .helps = std::move(forms);
  return ty::kError;
}

}  // namespace gpuc::sema
