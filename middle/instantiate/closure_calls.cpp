#include "middle/instantiate/closure_calls.h"

#include "frontend/patterns/parts.h"

namespace gpuc::thir {
namespace {

std::span<const Capture> captures_of(sema::Checker& checker, TypeId code) {
  const Types& types = checker.cx.types;
  if (types.kind(code) != TypeKind::Code) return {};
  const sema::DefId owner = checker.items.definition(types.arguments(code)[0]);
  return checker.checked_function(owner)->body.closures.at(ast::ExprId(types.tag(code))).captures;
}

}  // namespace

Template closure_call(sema::Checker& checker, TypeId receiver, Span use) {
  Types& types = checker.cx.types;
  if (!checker.validity.validate(receiver, use)) return {declaration({}, ty::kError, use)};
  const TypeId closure = types[receiver].element;
  const TypeId code = types.part(closure, ClosurePart::Code);
  const TypeId held = types.part(closure, ClosurePart::Captures);
  const TypeId given = types.part(closure, ClosurePart::Parameters);

  if (!checker.validity.validate(given, use) ||
      !checker.validity.validate(types.part(closure, ClosurePart::Result), use)) {
    return {declaration({}, ty::kError, use)};
  }

  Template written;
  Function& out = written.function;
  out.span = use;
  out.result = types.part(closure, ClosurePart::Result);
  out.is_library = out.is_inline = true;
  const auto add = [&](TypeId type, auto node) { return out.exprs.add({type, use, node}); };
  const auto parameter = [&](std::string_view name, TypeId type) {
    const VariableId variable = out.variables.add({name, type, use});
    out.parameters.push_back(out.patterns.add({type, use, Binding{variable}}));
    return Use{variable};
  };
  const Use self = parameter("self", receiver);
  const Use tuple = parameter("arguments", given);

  std::vector<ExprId> arguments;
  for (const Capture& capture : captures_of(checker, code)) {
    const uint32_t index = arguments.size();
    const TypeId type = types.member(held, index);
    const ExprId all = add(held, Member{add(closure, Deref{add(receiver, self)}), 0});
    const ExprId place = add(type, Member{all, index});
    arguments.push_back(capture.is_lent ? add(types.reference(type, false), Borrow{place}) : place);
  }
  for (uint32_t i = 0; i < types.member_count(given); ++i) {
    arguments.push_back(add(types.member(given, i), Member{add(given, tuple), i}));
  }
  const sema::DefId named = checker.items.definition(code);
  if (named && checker.names[named].kind == sema::DefKind::Variant) {
    const uint32_t variant = checker.names[named].index;
    const std::vector<ExprId> fields = std::exchange(arguments, {});
    arguments.push_back(
        add(types.member(out.result, 0), Literal{tag_of(out.result, variant, checker.cx)}));
    const std::vector<Payload::Slot>& slots = types.struct_info(out.result).payloads[variant].slots;
    for (uint32_t i = 1; i < types.member_count(out.result); ++i) {
      const TypeId type = types.member(out.result, i);
      const auto slot = std::ranges::find(slots, i, &Payload::Slot::member);
      arguments.push_back(slot != slots.end()
                              ? fields[slot - slots.begin()]
                              : add(type, Literal{checker.cx.constants.unused(type, types)}));
    }
  }
  const List<ExprId> list = out.expr_lists.add(arguments);
  if (named && checker.names[named].kind != sema::DefKind::Function) {
    out.body = add(out.result, Construct{list});
  } else {
    out.body = add(out.result, Call{{}, list});
    written.uses.push_back({out.body, code});
  }
  return written;
}

}  // namespace gpuc::thir
