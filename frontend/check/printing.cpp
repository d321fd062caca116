// The arguments of a `debug_printf!`. Each has the type of its specifier, or one that widens to it
// with no loss.
#include "frontend/check/body.h"
#include "frontend/typed/printed_type.h"

namespace gpuc::sema {
namespace {

bool widens_for_printing(TypeId from, TypeId to, syntax::PrintSpecifier::Kind kind) {
  using Kind = syntax::PrintSpecifier::Kind;
  if (from == ty::kBool) return kind != Kind::Float;
  if (!Types::is_scalar(from) || Types::bits(from) > Types::bits(to)) return false;
  switch (kind) {
    case Kind::Float: return Types::is_float(from);
    case Kind::Bits: return Types::is_integer(from);
    case Kind::Signed:
    case Kind::Unsigned: break;
  }
  return Types::is_integer(from) && Types::is_signed(from) == Types::is_signed(to);
}

}  // namespace

TypeId Expressions::infer_node(ast::ExprId, const ast::Print& node, TypeId) {
  const syntax::PrintFormat format = syntax::read_print_format(tree_[node.format]);
  for (size_t i = 0; i < format.specifiers.size(); ++i) {
    const syntax::PrintSpecifier& specifier = format.specifiers[i];
    const ast::ExprId argument = tree_[node.arguments][i];
    const TypeId wanted = printed_type(specifier, types_);
    const TypeId found = infer(argument, wanted);
    solve();
    const TypeId known = inference_.known(found);
    const bool has_shape =
        known && (Types::is_scalar(known) ? specifier.components == 1
                                          : types_.kind(known) == TypeKind::Vector &&
                                                types_[known].count == specifier.components);
    if (has_shape &&
        widens_for_printing(types_.scalar_of(known), types_.scalar_of(wanted), specifier.kind)) {
      continue;
    }
    walk_.coercions.coerce(argument, found, wanted,
                           {tree_.span(node.string), "the format asks for it"});
  }
  return ty::kUnit;
}

}  // namespace gpuc::sema
