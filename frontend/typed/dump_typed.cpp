#include "frontend/typed/dump_typed.h"

#include "frontend/syntax/dump.h"

namespace gpuc {

std::string dump_typed(const ast::Program& program, ast::ItemId root, const CheckedProgram& typed,
                       const Context& cx) {
  Store<ast::ExprId, TypeId> exprs(program.exprs.size());
  Store<ast::PatId, TypeId> patterns(program.pats.size());
  const auto copy = []<class I>(const auto& table, Store<I, TypeId>& types) {
    const auto ids = table.ids();
    for (I id(ids.first); ids.contains(id); ++id.index) {
      if (table[id].type) types[id] = table[id].type;
    }
  };
  const auto add = [&](const Body& body) {
    copy(body.exprs, exprs);
    copy(body.pats, patterns);
  };
  for (const TypedFunction& function : typed.functions) add(function.body);
  for (const CheckedProgram::Constant& constant : typed.constants) add(constant.body);
  const auto name = [&](TypeId type) { return type ? cx.types.name(type) : ""; };
  return ast::dump(program, root, cx.sources,
                   {[&](ast::ExprId id) { return name(exprs[id]); },
                    [&](ast::PatId id) { return name(patterns[id]); }});
}

}  // namespace gpuc
