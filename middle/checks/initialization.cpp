// Definite initialisation, as a flow of two sets through the blocks, 64 variables at a time.
#include <fmt/format.h>

#include "middle/checks/checks.h"
#include "middle/mir/graph.h"

namespace gpuc::mir {
namespace {

constexpr uint32_t kBatch = 64;

struct Mention {
  enum class Kind : uint8_t { Declare, Assign, Use };
  Kind kind;
  BlockId block;
  LocalId local;
  uint64_t bit;
  Span span;
};

struct State {
  uint64_t maybe_unset = 0;
  uint64_t maybe_set = 0;
  bool operator==(const State&) const = default;
};

/// The mentions of the variables that are declared without a value, in order, for each batch.
std::vector<std::vector<Mention>> find_mentions(const Function& function) {
  constexpr uint32_t kHasValue = UINT32_MAX;
  Store<LocalId, uint32_t> number(function.locals.size(), kHasValue);
  uint32_t count = 0;
  std::vector<std::vector<Mention>> batches;
  for (const BlockId block : function.blocks.ids()) {
    for (const ValueId value : function.insts_of(block)) {
      const Inst& inst = function.insts[value];
      const auto operands = function.operands_of(value);
      for (const Operand operand : operands) {
        const LocalId local = operand.place() ? function.local_of(operand.place()) : LocalId();
        if (!local) continue;
        Mention::Kind kind = Mention::Kind::Use;
        if (inst.op == Op::Store && !function.places[operand.place()].base) {
          kind =
              function.is_undefined(operands[1]) ? Mention::Kind::Declare : Mention::Kind::Assign;
        }
        if (kind == Mention::Kind::Declare) number[local] = count++;
        if (number[local] == kHasValue) continue;
        batches.resize((count + kBatch - 1) / kBatch);
        batches[number[local] / kBatch].push_back(
            {kind, block, local, uint64_t{1} << number[local] % kBatch, inst.span});
      }
    }
  }
  return batches;
}

void report(const Mention& mention, const Local& local, Diagnostics& diagnostics) {
  if (mention.kind == Mention::Kind::Assign) {
    diagnostics
        .report(Code::assigned_twice, mention.span,
                fmt::format("`{}` is assigned again, but is not `mut`", local.name))
        .here("it may have a value already")
        .label(local.span, "declared here")
        .help(fmt::format("declare it as `mut {}`", local.name));
  } else {
    diagnostics
        .report(Code::uninitialized, mention.span,
                fmt::format("`{}` is used before it has a value", local.name))
        .here("some path gets here without assigning it")
        .label(local.span, "declared here without a value");
  }
}

void check_batch(const Function& function, std::span<const Mention> mentions,
                 Diagnostics& diagnostics) {
  Store<BlockId, State> on_entry(function.blocks.size());
  uint64_t reported_unset = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    auto mention = mentions.begin();
    for (BlockId block = mention->block; block.index < function.blocks.size(); ++block.index) {
      State state = on_entry[block];
      for (; mention != mentions.end() && mention->block == block; ++mention) {
        const Local& local = function.locals[mention->local];
        const uint64_t bit = mention->bit;
        if (mention->kind == Mention::Kind::Declare) {
          state = {state.maybe_unset | bit, state.maybe_set & ~bit};
        } else if (mention->kind == Mention::Kind::Assign) {
          if (!local.is_mutable && (state.maybe_set & bit) != 0) {
            report(*mention, local, diagnostics);
          }
          state = {state.maybe_unset & ~bit, state.maybe_set | bit};
        } else if ((state.maybe_unset & bit & ~reported_unset) != 0) {
          report(*mention, local, diagnostics);
          reported_unset |= bit;
        }
      }
      for_each_target(function, block, [&](BlockId target) {
        State& known = on_entry[target];
        const State joined{known.maybe_unset | state.maybe_unset,
                           known.maybe_set | state.maybe_set};
        changed |= target <= block && joined != known;
        known = joined;
      });
    }
  }
}

}  // namespace

void check_initialization(const Module& module, Context& cx) {
  for (const Function& function : module.functions) {
    if (!function.has_undefined) continue;
    for (const auto& batch : find_mentions(function)) check_batch(function, batch, cx.diagnostics);
  }
}

}  // namespace gpuc::mir
