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
  complete_half_imports();
}

/// A later import may have given the name a meaning in the other namespace too, as where
/// `mod noise` stands beside `pub use noise::*`.
void Names::complete_half_imports() {
  std::vector<HalfImport> halves = std::exchange(half_imports_, {});
  const auto completes = [&](const HalfImport& half) {
    const auto& [import, within, space] = half;
    if (is_private_to(import, within, space)) return false;
    const DefId def = find_in(within, tree_[import.tree.path].back(), space, import.scope);
    if (def) bind_import(import, space, def);
    return static_cast<bool>(def);
  };
  for (uint32_t rounds = 0; rounds < limits::kNesting; ++rounds) {
    if (std::erase_if(halves, completes) == 0) break;
  }
}

bool Names::is_private_to(const Import& import, ScopeId within, Namespace space) {
  if (!crate_of(within)) return false;
  const Binding found = search(within, tree_[import.tree.path].back(), space);
  return found.def && (*this)[found.def].kind != DefKind::Error &&
         !can_see(found.visible_in, import.scope);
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
  // A private meaning is an error only if the name has no other.
  const auto find_as = [&](Namespace space, bool even_private) {
    const bool is_left_out = (space == Namespace::Values && import.tree.is_self) ||
                             (!even_private && is_private_to(import, within, space));
    return is_left_out ? DefId() : import_step(import, within, name, space, attempt);
  };
  DefId type = find_as(Namespace::Types, false);
  DefId value = find_as(Namespace::Values, false);
  if (attempt == Attempt::Last && !type && !value) {
    type = find_as(Namespace::Types, true);
    value = find_as(Namespace::Values, true);
  }
  if (attempt != Attempt::Last && ((!type && !value) || met_awaited_)) return false;
  if (!type && !value) {
    if (skipped_.defines_macro(name.symbol)) return true;
    report_unknown(Code::unresolved_import, name, Namespace::Types, within, import.scope,
                   Suggester(tree_[name]));
    return fail_import(import, import.tree.path.size - 1);
  }
  record(name.span, type ? type : value);
  for (const auto& [space, def] : {std::pair(Namespace::Types, type), {Namespace::Values, value}}) {
    if (def) {
      bind_import(import, space, def);
    } else if (crate_of(within) && !import.tree.is_self) {
      half_imports_.push_back({import, within, space});
    }
  }
  return true;
}

/// A `pub use` makes nothing more visible than its own declaration does.
void Names::bind_import(const Import& import, Namespace space, DefId def) {
  const ScopeId declared = (*this)[def].visible_in;
  const bool is_narrower = can_see(declared, import.visible_in) || !can_see(declared, import.scope);
  bind(import.scope, import.tree.name, space, def, is_narrower ? import.visible_in : declared);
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
