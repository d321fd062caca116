// The variables that are in scope, and the one that a name means.
#pragma once

#include <vector>

#include "frontend/resolve/names.h"
#include "frontend/typed/typed.h"

namespace gpuc::sema {

struct ScopedLocal {
  Symbol name;
  LocalId local;
  ScopeId scope;
  uint32_t shadowed;  ///< the position of the one before it with this name
};

/// The bodies that are being checked share one of these, so that a constant inside a function can
/// say that a name is a variable of that function.
struct LocalStack {
  std::vector<ScopedLocal> all;
  Store<Symbol, uint32_t> innermost;
};

/// One body's part of the stack.
class Locals {
 public:
  Locals(LocalStack& stack, Body& body) : stack_(stack), body_(body), first_(stack.all.size()) {}

  LocalId declare(const Local& local, TypeId type) {
    types_.add(type);
    return body_.locals.add(local);
  }
  /// The type may hold variables.
  TypeId type_of(LocalId local) const { return types_[local]; }

  void enter(Symbol name, LocalId local, ScopeId scope);
  /// Says how many are in scope, for `leave` and `since`.
  size_t mark() const { return stack_.all.size(); }
  void leave(size_t mark, uint32_t end_of_scope);
  void leave_all(uint32_t end_of_scope) { leave(first_, end_of_scope); }
  std::span<const ScopedLocal> since(size_t mark) const {
    return std::span(stack_.all).subspan(mark);
  }
  std::span<const ScopedLocal> all() const { return since(first_); }

  /// The innermost variable of this name that has entered since `mark`, or null.
  const ScopedLocal* find(Symbol name, size_t mark) const {
    const uint32_t position = name.index < stack_.innermost.size() ? stack_.innermost[name] : kNone;
    return position != kNone && position >= mark ? &stack_.all[position] : nullptr;
  }
  const ScopedLocal* find(Symbol name) const { return find(name, first_); }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  LocalStack& stack_;
  Body& body_;
  size_t first_;
  Store<LocalId, TypeId> types_;
};

}  // namespace gpuc::sema
