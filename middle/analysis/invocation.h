// What the built-in ids are in one invocation of a workgroup, for the analyses that try each.
#pragma once

#include <algorithm>

#include "middle/analysis/terms.h"

namespace gpuc::mir {

/// How many invocations a workgroup is sure to have. If the host can choose, that is just one.
inline uint32_t invocation_count(const EntryPoint& entry) {
  if (entry.has_open_threads()) return 1;
  return entry.threads[0] * entry.threads[1] * entry.threads[2];
}

inline TermId thread_count(const EntryPoint& entry, size_t axis, Terms& terms) {
  return entry.open_threads[axis] ? terms.formula(entry.open_threads[axis])
                                  : terms.number(ty::kU32, entry.threads[axis]);
}

/// The number of a workgroup's invocations, which may be open.
inline TermId thread_count(const EntryPoint& entry, Terms& terms) {
  const TermId one = terms.number(ty::kU32, 1);
  TermId all = one;
  for (size_t axis = 0; axis < entry.threads.size(); ++axis) {
    const TermId count = thread_count(entry, axis, terms);
    if (count != one) all = all == one ? count : terms.binary(BinaryOp::Mul, ty::kU32, all, count);
  }
  return all;
}

/// The least number that a built-in id stays below, if the term is one of the workgroup's own.
inline TermId end_of_local_id(const Module& module, const EntryPoint& entry, Terms& terms,
                              TermId id) {
  const Term term = terms[id];
  const Term whole = term.kind == Term::Kind::Member ? terms[term.parts[0]] : term;
  if (whole.kind != Term::Kind::Global || term.type != ty::kU32 ||
      std::ranges::count(entry.globals, GlobalId(whole.detail)) == 0) {
    return {};
  }
  const std::optional<BuiltIn> builtin = module.globals[GlobalId(whole.detail)].builtin;
  if (builtin == BuiltIn::local_invocation_index) return thread_count(entry, terms);
  return builtin == BuiltIn::local_invocation_id ? thread_count(entry, term.detail, terms)
                                                 : TermId();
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
  if (builtin == BuiltIn::workgroup_size && !entry.open_threads[term.detail]) {
    return entry.threads[term.detail];
  }
  if (builtin != BuiltIn::local_invocation_id) return std::nullopt;
  for (uint64_t axis = 0; axis < term.detail; ++axis) index /= entry.threads[axis];
  return index % entry.threads[term.detail];
}

}  // namespace gpuc::mir
