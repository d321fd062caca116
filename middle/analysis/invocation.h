// What the built-in ids are in one invocation of a workgroup, for the analyses that try each.
#pragma once

#include <algorithm>

#include "middle/analysis/terms.h"

namespace gpuc::mir {

inline uint32_t invocation_count(const EntryPoint& entry) {
  return entry.threads[0] * entry.threads[1] * entry.threads[2];
}

/// The value of a term in the invocation whose `local_invocation_index` is `index`, if the term is
/// a built-in that this decides.
inline std::optional<uint64_t> local_id(const Module& module, const EntryPoint& entry,
                                        const Terms& terms, TermId id, uint32_t index) {
  const Term term = terms[id];
  const Term whole = term.kind == Term::Kind::Member ? terms[term.parts[0]] : term;
  if (whole.kind != Term::Kind::Global ||
      std::ranges::count(entry.globals, GlobalId(whole.detail)) == 0) {
    return std::nullopt;
  }
  const std::optional<BuiltIn> builtin = module.globals[GlobalId(whole.detail)].builtin;
  if (builtin == BuiltIn::local_invocation_index || builtin == BuiltIn::invocation_id) return index;
  if (builtin == BuiltIn::workgroup_size) return entry.threads[term.detail];
  if (builtin != BuiltIn::local_invocation_id) return std::nullopt;
  for (uint64_t axis = 0; axis < term.detail; ++axis) index /= entry.threads[axis];
  return index % entry.threads[term.detail];
}

}  // namespace gpuc::mir
