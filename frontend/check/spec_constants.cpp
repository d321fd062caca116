#include "frontend/check/spec_constants.h"

#include <fmt/format.h>

#include "frontend/base/path_name.h"
#include "frontend/values/formulas.h"

namespace gpuc::sema {
namespace {

std::optional<ast::Attr> find_spec_constant(const Tree& tree, List<ast::Attr> attrs) {
  for (const ast::Attr attr : tree[attrs]) {
    if (!attr.name || last_segment(tree[attr.name]) != "spirv") continue;
    if (const auto found = tree.find(attr.arguments, "spec_constant")) return found;
  }
  return std::nullopt;
}

std::optional<uint32_t> read_spec_id(Checker& checker, DefId constant, const ast::Attr& setting) {
  Context& cx = checker.cx;
  const auto id = checker.tree.find(setting.arguments, "id");
  if (id && setting.arguments.size == 1 && !id->negative) {
    const auto* number = std::get_if<ast::IntLit>(&id->value);
    if (number != nullptr && number->value <= UINT32_MAX) return number->value;
    if (const auto* word = std::get_if<ast::Word>(&id->value)) {
      const ConstId named = checker.attribute_constant(constant, {word->text, id->value_span}, {});
      if (!named) return std::nullopt;
      if (cx.constants[named].type == ty::kU32 && !cx.constants.is_open(named)) {
        return cx.constants[named].bits;
      }
    }
  }
  cx.diagnostics
      .report(Code::invalid_attribute, setting.span,
              "on a `const`, `spec_constant` takes just an `id`, which is a `u32`")
      .help("write `spec_constant(id = 0)`; the constant's own value is its default");
  return std::nullopt;
}

}  // namespace

ConstId apply_spec_constant(Checker& checker, DefId constant, ConstId written) {
  const Def& def = checker.names[constant];
  const auto setting = find_spec_constant(checker.tree, checker.tree[def.item].attrs);
  if (!written || !setting) return written;
  // The reader of all attributes reports one that has another form.
  if (!setting->has_parentheses) return {};
  Context& cx = checker.cx;
  const auto refuse = [&](std::string message, std::string help) {
    cx.diagnostics.report(Code::invalid_attribute, setting->span, std::move(message))
        .help(std::move(help));
    return ConstId();
  };
  if (const TypeId type = cx.constants[written].type; !Types::is_scalar(type)) {
    return refuse(fmt::format("a specialisation constant is a number or a `bool`, not `{}`",
                              cx.types.name(type)),
                  "declare one for each number, and make this `const` from those");
  }
  if (checker.items.generics(constant).size() != 0) {
    return refuse("a specialisation constant cannot be in a trait or a generic `impl`",
                  "declare it outside, and name it here");
  }
  if (cx.constants.is_open(written)) {
    return refuse("the default of a specialisation constant cannot follow from another",
                  "without the attribute, this `const` follows the other");
  }
  const std::optional<uint32_t> id = read_spec_id(checker, constant, *setting);
  if (!id) return {};
  return Formulas(cx.types, cx.constants).declare(*id, checker.tree[def.name], written);
}

}  // namespace gpuc::sema
