#include "middle/analysis/overwritten.h"

#include <algorithm>

#include "frontend/types/formula.h"
#include "middle/analysis/counter.h"
#include "middle/analysis/invocation.h"

namespace gpuc::mir {
namespace {

/// Past these a variable is simply zeroed.
constexpr uint64_t kMostCoveredScalars = 1 << 16;
constexpr int kMostCoverSteps = 1 << 16;
/// SPIR-V's number for the scope of a workgroup.
constexpr uint64_t kWorkgroupScope = 2;

bool is_in_global(const Function& function, Operand operand, GlobalId global) {
  if (!operand.place()) return false;
  const Place& root = function.places[function.root_of(operand.place())];
  return root.kind == Place::Kind::Global && root.index == global.index;
}

uint64_t scalars_in(const Types& types, TypeId type) {
  if (const Type sequence = types[type]; sequence.element) {
    return std::min(sequence.count * scalars_in(types, sequence.element), kMostCoveredScalars + 1);
  }
  if (Types::is_scalar(types.scalar_of(type))) return 1;
  uint64_t sum = 0;
  for (uint32_t i = 0; i < types.member_count(type); ++i)
    sum += scalars_in(types, types.member(type, i));
  return sum;
}

}  // namespace

/// Marks the scalars of a variable that some invocation is sure to store before a barrier. It tries
/// each invocation, with the conditions and counted loops around each store.
class Overwriting::Cover {
 public:
  Cover(const Overwriting& owner, const Dominance& dominance, BlockId barrier, uint64_t scalars)
      : owner_(owner),
        function_(owner.function_),
        id_(owner.entry_.function),
        dominance_(dominance),
        barrier_(barrier),
        enclosing_(enclosing_headers(function_)),
        terms_(owner.module_, owner.cx_),
        is_stored_(scalars) {}

  void add(BlockId block, PlaceId place) {
    guards_.clear();
    BlockId outermost = block;
    for (BlockId header = enclosing_[block]; header && function_.merge_of(header) <= barrier_;
         header = enclosing_[header]) {
      if (!add_guard(header, block)) return;
      outermost = header;
    }
    if (!dominance_.dominates(outermost, barrier_) || (outermost != block && has_jumps(outermost)))
      return;
    place_ = place;
    for (invocation_ = 0; invocation_ < invocation_count(owner_.entry_); ++invocation_) {
      run(guards_.size());
    }
  }

  bool is_whole() const { return std::ranges::count(is_stored_, false) == 0; }

 private:
  /// The store runs if the condition has this value, for each turn of the counter if there is one.
  struct Guard {
    TermId condition;
    bool wanted;
    TermId counter = {};
    TermId start = {};
    TermId next = {};
    std::optional<uint64_t> turn = {};
  };

  bool add_guard(BlockId header, BlockId block) {
    const auto* branch = std::get_if<Branch>(&function_.blocks[header].terminator);
    if (branch == nullptr) return false;
    const bool on_true = branch->if_true <= block &&
                         (block < branch->if_false || branch->if_false < branch->if_true);
    Guard guard{terms_.of(id_, branch->condition), on_true};
    if (function_.loop_at(header) != nullptr) {
      const std::optional<Counter> counter = find_counter(owner_.module_, id_, header, terms_);
      if (!counter) return false;
      guard.counter = terms_.of(id_, counter->phi);
      guard.start = terms_.of(id_, counter->start);
      guard.next = terms_.of(id_, function_.operands_of(counter->phi)[1]);
    }
    guards_.push_back(guard);
    return true;
  }

  /// Whether the construct holds a `break`, a `continue` or a `return`.
  bool has_jumps(BlockId header) const {
    bool found = false;
    for (BlockId block = header; block < function_.merge_of(header); ++block.index) {
      const Terminator& terminator = function_.blocks[block].terminator;
      if (std::holds_alternative<Return>(terminator)) return true;
      if (function_.merge_of(block)) continue;
      const LoopMerge* loop = function_.loop_at(enclosing_[block]);
      const BlockId end =
          loop != nullptr ? loop->continuing : function_.merge_of(enclosing_[block]);
      for_each_target(function_, block, [&](BlockId target) { found |= target > end; });
    }
    return found;
  }

  std::optional<uint64_t> evaluate(TermId term) const {
    return terms_.evaluate(term, [&](TermId leaf) {
      const auto guard = std::ranges::find(guards_, leaf, &Guard::counter);
      return guard != guards_.end()
                 ? guard->turn
                 : local_id(owner_.module_, owner_.entry_, terms_, leaf, invocation_);
    });
  }

  /// The guards are in order from the innermost, and the first `depth` of them are still to pass.
  void run(size_t depth) {
    if (depth == 0) return mark();
    Guard& guard = guards_[depth - 1];
    if (guard.counter) guard.turn = evaluate(guard.start);
    while (--fuel_ > 0 && evaluate(guard.condition) == uint64_t{guard.wanted}) {
      run(depth - 1);
      if (!guard.counter) return;
      guard.turn = evaluate(guard.next);
    }
  }

  std::optional<uint64_t> first_scalar(PlaceId id) {
    const Types& types = owner_.cx_.types;
    const Place place = function_.places[id];
    if (!place.base) return 0;
    const TypeId whole = function_.places[place.base].type;
    std::optional<uint64_t> first = first_scalar(place.base);
    const auto index = place.element ? evaluate(terms_.of(id_, place.element))
                                     : std::optional<uint64_t>(place.index);
    if (!first || !index || *index >= types.member_count(whole)) return std::nullopt;
    if (types[whole].element) return *first + *index * scalars_in(types, place.type);
    for (uint32_t i = 0; i < *index; ++i) *first += scalars_in(types, types.member(whole, i));
    return first;
  }

  void mark() {
    if (--fuel_ <= 0) return;
    if (const std::optional<uint64_t> first = first_scalar(place_)) {
      const uint64_t size = scalars_in(owner_.cx_.types, function_.places[place_].type);
      std::fill_n(is_stored_.begin() + *first, size, true);
    }
  }

  const Overwriting& owner_;
  const Function& function_;
  FunctionId id_;
  const Dominance& dominance_;
  BlockId barrier_;
  const Store<BlockId, BlockId> enclosing_;
  Terms terms_;
  std::vector<bool> is_stored_;
  std::vector<Guard> guards_;
  PlaceId place_;
  uint32_t invocation_ = 0;
  int fuel_ = kMostCoverSteps;
};

Overwriting::Overwriting(const Module& module, const EntryPoint& entry, const Context& cx)
    : module_(module), entry_(entry), function_(module.functions[entry.function]), cx_(cx) {}

bool Overwriting::reads(const Function& function, ValueId value, GlobalId global,
                        const Store<FunctionId, bool>& readers) const {
  const Inst& inst = function.insts[value];
  if (inst.op == Op::Call) return readers[inst.callee()];
  return inst.op != Op::Store && !inst.operands.empty() &&
         is_in_global(function, function.operands_of(value)[0], global);
}

Store<FunctionId, bool> Overwriting::readers(GlobalId global) const {
  Store<FunctionId, bool> found(module_.functions.size(), false);
  for (const FunctionId id : module_.callees_first) {
    const Function& function = module_.functions[id];
    for (const Block& block : function.blocks) {
      for (const ValueId value : function.inst_lists[block.insts]) {
        if (reads(function, value, global, found)) found[id] = true;
      }
    }
  }
  return found;
}

bool Overwriting::covers_output(GlobalId global) const {
  const Store<FunctionId, bool> reading = readers(global);
  Store<BlockId, bool> may_lack(function_.blocks.size(), false);
  may_lack[BlockId(0)] = true;
  for (const BlockId block : function_.blocks.ids()) {
    bool lacks = may_lack[block];
    for (const ValueId value : function_.insts_of(block)) {
      if (lacks && reads(function_, value, global, reading)) return false;
      if (function_.insts[value].op != Op::Store) continue;
      const Operand place = function_.operands_of(value)[0];
      lacks &= !is_in_global(function_, place, global) || function_.places[place.place()].base;
    }
    if (!lacks) continue;
    if (std::holds_alternative<Return>(function_.blocks[block].terminator)) return false;
    for_each_target(function_, block, [&](BlockId target) { may_lack[target] = true; });
  }
  return true;
}

/// Whether the place is `array[id]`, where the array has one element for each value of the id.
bool Overwriting::is_own_element(PlaceId id, Terms& terms) const {
  const Place& place = function_.places[id];
  if (!place.element || function_.places[place.base].base) return false;
  return end_of_local_id(module_, entry_, terms, terms.of(entry_.function, place.element)) ==
         terms.length(entry_.function, place.base);
}

bool Overwriting::covers_workgroup_variable(GlobalId global) {
  const Store<FunctionId, bool> reading = readers(global);
  if (!reading[entry_.function]) return true;
  const uint64_t scalars = scalars_in(cx_.types, module_.globals[global].type);
  const bool is_open = bool(open_part(cx_.types, module_.globals[global].type));
  if (scalars > kMostCoveredScalars && !is_open) return false;

  // Each barrier before the first read, with the number of stores before it.
  std::vector<std::pair<BlockId, size_t>> barriers;
  std::vector<std::pair<BlockId, PlaceId>> stores;
  std::vector<BlockId> read_in;
  for (const BlockId block : function_.blocks.ids()) {
    for (const ValueId value : function_.insts_of(block)) {
      const Inst& inst = function_.insts[value];
      const auto operands = function_.operands_of(value);
      if (reads(function_, value, global, reading)) {
        read_in.push_back(block);
      } else if (inst.op == Op::Store && is_in_global(function_, operands[0], global)) {
        stores.emplace_back(block, operands[0].place());
      } else if (read_in.empty() && inst.op == Op::Intrinsic &&
                 inst.intrinsic == Intrinsic::workgroup_control_barrier &&
                 cx_.constants[operands[0].constant()].bits == kWorkgroupScope) {
        barriers.emplace_back(block, stores.size());
      }
    }
  }
  const Dominance dominance(function_, Predecessors(function_));
  std::erase_if(barriers, [&](const auto& barrier) {
    return !std::ranges::all_of(
        read_in, [&](BlockId block) { return dominance.dominates(barrier.first, block); });
  });
  if (barriers.empty()) return false;
  if (is_open) {
    Terms terms(module_, cx_);
    return std::ranges::any_of(std::span(stores).first(barriers.back().second),
                               [&](const auto& store) {
                                 return dominance.dominates(store.first, barriers.back().first) &&
                                        is_own_element(store.second, terms);
                               });
  }
  Cover cover(*this, dominance, barriers.back().first, scalars);
  for (const auto& [block, place] : std::span(stores).first(barriers.back().second))
    cover.add(block, place);
  return cover.is_whole();
}

}  // namespace gpuc::mir
