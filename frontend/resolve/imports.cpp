// Resolves `use`. One import may need another that is written after it, so all are tried in rounds
// until none makes progress.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "frontend/base/limits.h"
#include "frontend/resolve/names.h"

namespace gpuc::sema {

void Names::resolve_imports() {
  std::vector<Import> waiting = std::exchange(imports_, {});
  const auto count = [&](const Import& import, int change) {
    if (!import.tree.name) return;
    const uint64_t name = key(import.scope, import.tree.name.symbol, Namespace::Types);
    awaited_[name] += change;
    if (awaited_[name] == 0) awaited_.erase(name);
  };
  for (const Import& import : waiting) count(import, 1);

  const auto round = [&](Attempt attempt) {
    return std::erase_if(waiting, [&](const Import& import) {
      count(import, -1);
      if (try_import(import, attempt)) return true;
      count(import, 1);
      ++import_waits_;
      return false;
    });
  };
  for (uint32_t rounds = 0; !waiting.empty(); ++rounds) {
    if (rounds == limits::kNesting || import_waits_ > limits::kImportWaits) {
      cx_.diagnostics
          .report(Code::limit_exceeded, tree_[waiting.front().tree.path].back().span,
                  "too long a chain of imports that need each other")
          .note(fmt::format("the limit is {}, fewer if thousands of imports wait for them",
                            limits::kNesting));
      for (const Import& import : std::exchange(waiting, {})) {
        count(import, -1);
        fail_import(import, 0);
      }
    }
    if (round(Attempt::Declared) == 0 && round(Attempt::WithLibrary) == 0) break;
  }
  round(Attempt::Last);
}

/// True when it is done with, for good or ill.
bool Names::try_import(const Import& import, Attempt attempt) {
  const Nodes<ast::Name> path = tree_[import.tree.path];
  const uint32_t modules = import.tree.name ? path.size() - 1 : path.size();
  met_awaited_ = false;
  ScopeId within;
  for (uint32_t i = 0; i < modules; ++i) {
    const DefId def = import_step(import, within, path[i], Namespace::Types, attempt);
    if (attempt != Attempt::Last && (!def || met_awaited_)) return false;
    if (!def) {
      report_unknown(Code::unresolved_import, path[i], Namespace::Types, within, import.scope,
                     Suggester(tree_[path[i]]));
      return fail_import(import, i);
    }
    record(path[i].span, def);
    within = inside(def);
    if (!within) {
      report_wrong_kind("a module or an enum", path[i], def);
      return fail_import(import, i, def);
    }
  }
  if (import.tree.name) return import_last(import, within, attempt);
  if (within) scopes_[import.scope].globs.push_back({within, import.visible_in});
  has_library_globs_ |= within && scopes_[within].is_indexed;
  return true;
}

DefId Names::import_step(const Import& import, ScopeId within, ast::Name name, Namespace space,
                         Attempt attempt) {
  if (within) {
    // What is behind a `*` from the library counts only once no other `*` can bring the name in.
    const bool must_wait =
        attempt == Attempt::Declared && crate_of(within) == crate_of(import.scope);
    return must_wait && name.symbol != sym::kSuper && !search(within, name, space).def
               ? DefId()
               : find_in(within, name, space, import.scope);
  }
  if (is_of_2015(import.scope)) {
    if (const DefId def = find_declared(crates_[crate_of(import.scope)].root, name, space);
        def && name.symbol != sym::kSelfValue) {
      return def;
    }
  }
  return attempt == Attempt::Declared ? find_declared(import.scope, name, space)
                                      : find(import.scope, name, space);
}

/// Binds the last name of the path, as a type, a value or both.
bool Names::import_last(const Import& import, ScopeId within, Attempt attempt) {
  const ast::Name name = tree_[import.tree.path].back();
  const DefId type = import_step(import, within, name, Namespace::Types, attempt);
  const DefId value =
      import.tree.is_self ? DefId() : import_step(import, within, name, Namespace::Values, attempt);
  if (attempt != Attempt::Last && ((!type && !value) || met_awaited_)) return false;
  if (!type && !value) {
    if (skipped_.defines_macro(name.symbol)) return true;
    report_unknown(Code::unresolved_import, name, Namespace::Types, within, import.scope,
                   Suggester(tree_[name]));
    return fail_import(import, import.tree.path.size - 1);
  }
  record(name.span, type ? type : value);
  for (const auto& [space, def] : {std::pair(Namespace::Types, type), {Namespace::Values, value}}) {
    if (!def) continue;
    // A `pub use` makes nothing more visible than its own declaration does.
    const ScopeId declared = (*this)[def].visible_in;
    const bool is_narrower =
        can_see(declared, import.visible_in) || !can_see(declared, import.scope);
    bind(import.scope, import.tree.name, space, def, is_narrower ? import.visible_in : declared);
  }
  return true;
}

/// Keeps the names that it would have brought in from being reported again.
bool Names::fail_import(const Import& import, uint32_t at, DefId found) {
  const Nodes<ast::Name> path = tree_[import.tree.path];
  mentions_.failed_imports.push_back(path[at].span);
  const bool is_of_absent_crate = found ? (*this)[found].kind == DefKind::Error
                                        : at == 0 || path[at - 1].symbol == sym::kCrates;
  const bool is_capital = std::isupper(static_cast<unsigned char>(tree_[path.back()][0])) != 0;
  const DefId failure = add(
      {.name = path[at], .may_be_trait = is_of_absent_crate && (is_capital || !import.tree.name)});
  if (import.tree.name) {
    bind(import.scope, import.tree.name, Namespace::Types, failure, import.visible_in);
    if (import.tree.is_self) return true;
    bind(import.scope, import.tree.name, Namespace::Values, failure, import.visible_in);
  } else {
    scopes_[import.scope].gaps.push_back(path[at].span);
    bind(import.scope, {sym::kUnderscore}, Namespace::Types, failure, import.visible_in);
  }
  return true;
}

}  // namespace gpuc::sema
