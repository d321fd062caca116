#include "middle/instantiate/written_bodies.h"

#include "middle/instantiate/bytes.h"

namespace gpuc::thir {

Template write_body(sema::Checker& checker, const Function& declared, TypeId instance) {
  Template code;
  Function& out = code.function;
  const Span span = out.span = declared.span;
  out.result = declared.result;
  out.is_library = out.is_inline = true;
  for (const PatternId parameter : declared.parameters) {
    const TypeId type = declared.patterns[parameter].type;
    const VariableId variable = out.variables.add({"value", type, span});
    out.parameters.push_back(out.patterns.add({type, span, Binding{variable}}));
  }
  if (declared.intrinsic != Intrinsic::swizzle) {
    write_byte_function(checker, *declared.intrinsic, checker.cx.types.arguments(instance), code);
    return code;
  }
  const VariableId self(0);
  Swizzle swizzle{out.exprs.add({out.variables[self].type, span, Use{self}})};
  const std::string_view name =
      checker.tree[checker.names[checker.items.definition(instance)].name];
  for (size_t i = 0; i < name.size(); ++i) {
    swizzle.components[i] = std::string_view("xyzw").find(name[i]);
  }
  out.body = out.exprs.add({out.result, span, swizzle});
  return code;
}

}  // namespace gpuc::thir
