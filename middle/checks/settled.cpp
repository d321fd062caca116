#include "middle/checks/settled.h"

#include <algorithm>

#include "middle/analysis/invocation.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// Through how many calls and phis a value is followed.
constexpr int kDeepestSource = 4;

Module in_ssa_form(Module module, Context& cx) {
  for (const FunctionId id : module.callees_first) promote_locals(module.functions[id], false, cx);
  return module;
}

}  // namespace

SettledConditions::SettledConditions(const Module& module, Context& cx)
    : module_(in_ssa_form(module, cx)), prover_(module_, cx, Checks::MayFail) {}

bool SettledConditions::is_settled(FunctionId function, ValueId value) {
  const BlockId block = prover_.terms.block_of(function, value);
  return block && module_.functions[function].insts[value].type == ty::kBool &&
         prover_.decide(Operand(value), {function, block}).has_value();
}

std::optional<uint64_t> SettledConditions::evaluate(TermId term, const EntryPoint& entry,
                                                    uint32_t invocation, int depth) {
  if (--fuel_ < 0) return std::nullopt;
  return prover_.terms.evaluate(term, [&](TermId leaf) {
    std::optional<uint64_t> common = local_id(module_, entry, prover_.terms, leaf, invocation);
    if (common || depth == kDeepestSource) return common;
    for (const Prover::Source& source : prover_.sources(leaf)) {
      const std::optional<uint64_t> each = evaluate(source.term, entry, invocation, depth + 1);
      if (!each || (common && common != each)) return std::optional<uint64_t>();
      common = each;
    }
    return common;
  });
}

std::optional<uint32_t> SettledConditions::sure_to_miss(const EntryPoint& entry, FunctionId id,
                                                        BlockId block) {
  const Relations& flow = prover_.relations(id);
  std::vector<std::pair<TermId, uint64_t>> needed;
  for (; block; block = flow.dominance.parent(block)) {
    if (flow.predecessors[block].size() != 1) continue;
    const Terminator& before = module_.functions[id].blocks[flow.predecessors[block][0]].terminator;
    if (const auto* branch = std::get_if<Branch>(&before)) {
      needed.emplace_back(prover_.terms.of(id, branch->condition), branch->if_true == block);
    }
  }
  std::optional<uint32_t> absent;
  bool any_may_come = false;
  for (uint32_t invocation = 0; invocation < invocation_count(entry) && fuel_ > 0; ++invocation) {
    const bool misses = std::ranges::any_of(needed, [&](const auto& condition) {
      return evaluate(condition.first, entry, invocation) == 1 - condition.second;
    });
    if (misses && !absent) absent = invocation;
    any_may_come |= !misses && fuel_ > 0;
    if (absent && any_may_come) return absent;
  }
  return std::nullopt;
}

std::optional<uint32_t> SettledConditions::sure_to_miss(const EntryPoint& entry, Span site) {
  for (const FunctionId id : module_.callees_first) {
    const Function& function = module_.functions[id];
    for (const BlockId block : function.blocks.ids()) {
      const auto is_here = [&](ValueId value) { return function.insts[value].span == site; };
      if (std::ranges::none_of(function.insts_of(block), is_here)) continue;
      if (const auto absent = sure_to_miss(entry, id, block)) return absent;
    }
  }
  return std::nullopt;
}

}  // namespace gpuc::mir
