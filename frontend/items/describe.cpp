// Items, instances and bounds, in the words that the source would use.

#include <fmt/format.h>

#include "frontend/items/items.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {
namespace {

std::string argument_list(const Types& types, std::span<const TypeId> arguments) {
  std::string list;
  for (const TypeId argument : arguments)
    list += (list.empty() ? "<" : ", ") + types.name(argument);
  return list.empty() ? list : list + ">";
}

}  // namespace

std::string Items::trait_name(TypeId bound) {
  const DefId trait = definition(bound);
  std::span<const TypeId> arguments = cx.types.arguments(bound);
  if (is_callable(trait) && cx.types.kind(arguments[1]) == TypeKind::Tuple) {
    std::string list = cx.types.name(arguments[1]);
    if (list.ends_with(",)")) list.erase(list.size() - 2, 1);
    return std::string(tree[names[trait].name]) + list;
  }
  // The usual default is `Rhs = Self`.
  if (arguments.size() == 2 && arguments[0] == arguments[1]) {
    const ast::TypeId usual = generics(trait).parameters[1].written.default_type;
    if (usual && cx.sources.text(tree.span(usual)) == "Self") arguments = arguments.first(1);
  }
  return std::string(tree[names[trait].name]) + argument_list(cx.types, arguments.subspan(1));
}

std::string Items::text(const Predicate& predicate) {
  if (predicate.equals) {
    return fmt::format("{} == {}", cx.types.name(predicate.subject),
                       cx.types.name(predicate.equals));
  }
  return fmt::format("{}: {}", cx.types.name(cx.types.arguments(predicate.subject)[0]),
                     trait_name(predicate.subject));
}

std::string Items::instance_name(TypeId instance, TypeId self) {
  const DefId id = definition(instance);
  const Def& def = names[id];
  const std::span<const TypeId> arguments = cx.types.arguments(instance);
  std::string name;
  // An image's type is long, and would bury the name in a message.
  if (!def.parent || cx.types.is_opaque(self)) {
    name = names.path_of(id);
  } else {
    TypeId bound;
    if (!is_library(id)) {
      bound =
          names[def.parent].kind == DefKind::Trait ? trait_around(instance) : trait_of(def.parent);
    }
    if (bound && names[def.parent].kind == DefKind::Impl)
      bound = substitute(cx.types, bound, arguments);
    name =
        bound && bound != ty::kError
            ? fmt::format("<{} as {}>::{}", cx.types.name(self), trait_name(bound), tree[def.name])
            : fmt::format("{}::{}", cx.types.name(self), tree[def.name]);
  }
  const std::span<const TypeId> own = arguments.subspan(generics(id).inherited);
  return is_library(id) || own.empty() ? name : name + "::" + argument_list(cx.types, own);
}

std::string Items::heading(DefId id) const {
  const ast::Item& item = program[names[id].item];
  Span span = item.span;
  if (const auto* function = std::get_if<ast::Function>(&item.kind)) {
    span.begin = item.name.span.begin;
    span.end = function->body ? tree.span(function->body).begin : item.span.end - 1;
  } else if (const auto* impl = std::get_if<ast::Impl>(&item.kind)) {
    span.end = tree.span(impl->type).end;
  } else if (const auto* constant = std::get_if<ast::Const>(&item.kind)) {
    span.end = tree.span(constant->type).end;
  } else {
    span.end = item.name.span.end;
  }
  std::string line = names[id].kind == DefKind::Function ? "fn " : "";
  for (const char c : cx.sources.text(span)) {
    const bool is_space = c == ' ' || c == '\n' || c == '\r' || c == '\t';
    if (c == ')' && line.ends_with(", ")) line.resize(line.size() - 2);
    if (!is_space || !(line.ends_with(' ') || line.ends_with('('))) line += is_space ? ' ' : c;
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

void Items::report_cycle(DefId id, Span use) {
  const Def& def = names[id];
  const Span declared = def.name ? def.name.span : tree.span(def.item);
  const std::string what =
      def.name ? fmt::format("{} `{}`", describe(def.kind), tree[def.name]) : "this `impl`";
  cx.diagnostics
      .report(Code::cyclic_definition, use ? use : declared,
              what + " is defined in terms of itself")
      .here("needed here")
      .label(declared == use || !def.name ? Span() : declared, "while this is being worked out");
}

}  // namespace gpuc::sema
