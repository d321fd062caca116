#include "frontend/check/locals.h"

namespace gpuc::sema {

void Locals::enter(Symbol name, LocalId local, ScopeId scope) {
  if (name.index >= stack_.innermost.size()) stack_.innermost.resize(2 * name.index + 1, kNone);
  const uint32_t shadowed = std::exchange(stack_.innermost[name], stack_.all.size());
  stack_.all.push_back({name, local, scope, shadowed});
}

void Locals::leave(size_t mark, uint32_t end_of_scope) {
  for (; stack_.all.size() > mark; stack_.all.pop_back()) {
    const ScopedLocal& last = stack_.all.back();
    stack_.innermost[last.name] = last.shadowed;
    body_.locals[last.local].scope.end = end_of_scope;
  }
}

}  // namespace gpuc::sema
