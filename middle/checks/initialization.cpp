// Definite initialisation, as a flow of two sets through the blocks, 64 variables at a time.
//
// The two ways through `a && { x = 1; b }` meet, and only then does the `if` around it branch. So
// that `x` has a value in the body of that `if`, the edge on which `a` is false is led past the
// meeting, straight to where a false condition goes.
#include <fmt/format.h>

#include <algorithm>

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

/// A block that only hands the result of `&&` or `||` on: to a branch, or to the temporary of the
/// operator around it.
struct Relay {
  LocalId from;
  LocalId to;
  bool negates = false;
};

/// The temporary that the instruction stores `value` in, if it does.
LocalId temporary_of(const Function& function, ValueId store, Operand value) {
  const auto operands = function.operands_of(store);
  if (function.insts[store].op != Op::Store || operands[1] != value) return {};
  const LocalId local = function.local_of(operands[0].place());
  const bool is_whole = local && !function.places[operands[0].place()].base;
  return is_whole && function.locals[local].name.empty() ? local : LocalId();
}

std::optional<Relay> relay_at(const Function& function, BlockId block) {
  const auto insts = function.insts_of(block);
  if (insts.empty() || function.insts[insts.front()].op != Op::Load) return std::nullopt;
  ValueId value = insts.front();
  Relay relay{function.local_of(function.operands_of(value)[0].place())};
  for (const ValueId next : insts.subspan(1)) {
    if (relay.to) return std::nullopt;
    relay.to = temporary_of(function, next, value);
    if (relay.to) continue;
    // The only unary operator of a `bool` is `!`.
    if (function.insts[next].op != Op::Unary || function.operands_of(next)[0] != value) {
      return std::nullopt;
    }
    relay.negates = !relay.negates;
    value = next;
  }
  const Terminator& end = function.blocks[block].terminator;
  const auto* branch = std::get_if<Branch>(&end);
  const bool hands_on = branch != nullptr ? branch->condition == value
                                          : relay.to && std::holds_alternative<Jump>(end);
  return hands_on ? std::optional(relay) : std::nullopt;
}

/// Where control gets to from `block`, when the temporary `flag` is known to hold `truth`.
BlockId past_relays(const Function& function, BlockId block, LocalId flag, bool truth) {
  while (flag) {
    const std::optional<Relay> relay = relay_at(function, block);
    if (!relay || relay->from != flag) break;
    truth = truth != relay->negates;
    flag = relay->to;
    const Terminator& end = function.blocks[block].terminator;
    const auto* branch = std::get_if<Branch>(&end);
    block = branch == nullptr ? std::get<Jump>(end).target
            : truth           ? branch->if_true
                              : branch->if_false;
  }
  return block;
}

/// The targets of each block that branches, with what its condition then is taken into account.
Store<BlockId, Branch> find_real_targets(const Function& function) {
  Store<BlockId, Branch> real(function.blocks.size());
  for (const BlockId block : function.blocks.ids()) {
    const auto* branch = std::get_if<Branch>(&function.blocks[block].terminator);
    if (branch == nullptr) continue;
    auto insts = function.insts_of(block);
    // A loop's header cannot also head a selection, so it leaves the branch to the next block.
    if (insts.empty() && block.index != 0 && function.loop_at(BlockId(block.index - 1))) {
      insts = function.insts_of(BlockId(block.index - 1));
    }
    if (insts.empty()) continue;
    const LocalId flag = temporary_of(function, insts.back(), branch->condition);
    real[block] = {branch->condition, past_relays(function, branch->if_true, flag, true),
                   past_relays(function, branch->if_false, flag, false)};
  }
  return real;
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
                 const Store<BlockId, Branch>& real_targets, Diagnostics& diagnostics) {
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
      // What follows a panic is never seen, so it may use anything.
      const auto panics = [&](ValueId value) { return function.always_panics(value); };
      if (function.outlives_panic && std::ranges::any_of(function.insts_of(block), panics))
        continue;
      const auto flow_to = [&](BlockId target) {
        State& known = on_entry[target];
        const State joined{known.maybe_unset | state.maybe_unset,
                           known.maybe_set | state.maybe_set};
        changed |= target <= block && joined != known;
        known = joined;
      };
      if (const Branch& real = real_targets[block]; real.condition) {
        flow_to(real.if_true);
        flow_to(real.if_false);
      } else {
        for_each_target(function, block, flow_to);
      }
    }
  }
}

}  // namespace

void check_initialization(const Module& module, Context& cx) {
  for (const Function& function : module.functions) {
    if (!function.has_undefined) continue;
    const Store<BlockId, Branch> real_targets = find_real_targets(function);
    for (const auto& batch : find_mentions(function)) {
      check_batch(function, batch, real_targets, cx.diagnostics);
    }
  }
}

}  // namespace gpuc::mir
