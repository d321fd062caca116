// SSA construction after Cytron et al.: phis at the iterated dominance frontiers of a local's
// stores, then one walk of the dominator tree. Source order bounds where a local can be live, which
// keeps out most of the phis that nothing would use.
#include <algorithm>

#include "middle/mir/graph.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// A longer array stays in memory if its elements are reached one by one.
constexpr uint32_t kLongestPromotedArray = 16;

/// Many short lists in one allocation. Each is walked from its newest item.
template <class Key, class Item>
class Lists {
 public:
  explicit Lists(size_t keys) : heads_(keys, kEnd) {}

  void push(Key key, Item item) {
    gpuc::push(links_, {item, heads_[key]});
    heads_[key] = links_.size() - 1;
  }
  const Item* newest(Key key) const {
    return heads_[key] == kEnd ? nullptr : &links_[heads_[key]].item;
  }
  template <class Visit>
  void for_each(Key key, Visit visit) const {
    for (uint32_t at = heads_[key]; at != kEnd; at = links_[at].next) visit(links_[at].item);
  }

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;
  struct Link {
    Item item;
    uint32_t next;
  };
  Store<Key, uint32_t> heads_;
  std::vector<Link> links_;
};

class Promotion {
 public:
  Promotion(Function& function, bool keeps_names, Context& cx)
      : function_(function),
        keeps_names_(keeps_names),
        cx_(cx),
        predecessors_(function),
        dominator_(dominators(function, predecessors_)),
        locals_(function.locals.size()),
        stores_(function.locals.size()),
        phis_(function.blocks.size()),
        replacement_(function.insts.size()) {}

  void run() {
    survey();
    place_phis();
    rename();
    remove_trivial_phis();
    apply_replacements();
  }

 private:
  struct LocalState {
    bool promoted = true;
    BlockId first;
    BlockId last;
    Operand current;
  };
  struct Undo {
    LocalId local;
    Operand before;
  };
  struct Phi {
    LocalId local;
    ValueId value;
  };

  bool is_plain_path(PlaceId id, bool is_store) const {
    for (Place place = function_.places[id]; place.base; place = function_.places[place.base]) {
      const Type base = cx_.types[function_.places[place.base].type];
      if (place.kind == Place::Kind::Element) return false;
      if (base.kind == TypeKind::Array && base.count > kLongestPromotedArray) return false;
      // spirv-opt takes an insertion for dead if only an insertion into an array uses its result.
      if (base.kind == TypeKind::Array && is_store && cx_.types.member_count(place.type) != 0) {
        return false;
      }
    }
    return true;
  }

  void survey() {
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId value : function_.insts_of(block)) {
        prefetch_after(function_.insts[value]);
        const Op op = function_.insts[value].op;
        for (const Operand operand : function_.operands_of(value)) {
          const LocalId local = operand.place() ? function_.local_of(operand.place()) : LocalId();
          if (!local || op == Op::Length) continue;
          LocalState& state = locals_[local];
          state.promoted &= (op == Op::Load || op == Op::Store) &&
                            is_plain_path(operand.place(), op == Op::Store);
          if (!state.first) state.first = block;
          state.last = block;
          const BlockId* stored = stores_.newest(local);
          if (op == Op::Store && (stored == nullptr || *stored != block))
            stores_.push(local, block);
        }
      }
    }
  }

  Lists<BlockId, BlockId> dominance_frontiers() const {
    Lists<BlockId, BlockId> frontiers(function_.blocks.size());
    for (const BlockId join : function_.blocks.ids()) {
      if (predecessors_[join].size() < 2) continue;
      for (BlockId runner : predecessors_[join]) {
        for (; runner && runner != dominator_[join]; runner = dominator_[runner]) {
          const BlockId* latest = frontiers.newest(runner);
          if (latest != nullptr && *latest == join) break;
          frontiers.push(runner, join);
        }
      }
    }
    return frontiers;
  }

  /// Past its last mention, a local lives on to the end of each loop that it was declared outside.
  BlockId end_of_life(const LocalState& state, const Store<BlockId, BlockId>& enclosing) const {
    BlockId end = state.last;
    for (BlockId header = end; header && header > state.first; header = enclosing[header]) {
      if (const LoopMerge* loop = function_.loop_at(header)) end = loop->continuing;
    }
    return end;
  }

  void place_phis() {
    if (function_.blocks.size() == 1) return;
    const auto frontiers = dominance_frontiers();
    const auto enclosing = enclosing_headers(function_);
    Store<BlockId, LocalId> has_phi(function_.blocks.size());
    std::vector<BlockId> pending;
    std::vector<Operand> unknown;
    for (const LocalId local : locals_.ids()) {
      const LocalState& state = locals_[local];
      if (!state.promoted || !state.first) continue;
      const BlockId end = end_of_life(state, enclosing);
      stores_.for_each(local, [&](BlockId block) { pending.push_back(block); });
      while (!pending.empty()) {
        const BlockId block = pending.back();
        pending.pop_back();
        frontiers.for_each(block, [&](BlockId join) {
          if (join <= state.first || join > end || has_phi[join] == local) return;
          has_phi[join] = local;
          const Local& variable = function_.locals[local];
          unknown.resize(predecessors_[join].size());
          all_phis_.push_back(function_.add(Op::Phi, variable.type, variable.span, unknown));
          phis_.push(join, {local, all_phis_.back()});
          pending.push_back(join);
        });
      }
    }
  }

  Operand resolve(Operand operand) {
    Operand end = operand;
    while (replacement_of(end)) end = replacement_of(end);
    // Shortens the chain, as trivial phis can make long ones.
    while (operand != end) operand = std::exchange(replacement_[operand.value()], end);
    return end;
  }

  Operand replacement_of(Operand operand) const {
    const ValueId value = operand.value();
    return value.index < replacement_.size() ? replacement_[value] : Operand();
  }

  Operand undefined(TypeId type) {
    // An invocation that has panicked still branches on such a value.
    if (function_.outlives_panic) return cx_.constants.zero(type, cx_.types);
    const auto known = std::ranges::find(
        undefined_, type, [&](ValueId value) { return function_.insts[value].type; });
    if (known != undefined_.end()) return *known;
    return undefined_.emplace_back(function_.add(Op::Undefined, type, function_.span, {}));
  }

  Operand current(LocalId local) {
    const Operand value = locals_[local].current;
    return value ? value : undefined(function_.locals[local].type);
  }

  void define(LocalId local, Operand value) {
    push(undo_, {local, std::exchange(locals_[local].current, value)});
    const std::string_view name = function_.locals[local].name;
    if (keeps_names_ && value.value() && !name.empty()) {
      function_.names.emplace_back(value.value(), name);
    }
  }

  Operand load(PlaceId id, Span span) {
    const Place place = function_.places[id];
    if (!place.base) return current(LocalId(place.index));
    const Operand whole = load(place.base, span);
    if (const Operand known = function_.known_member(whole, place.index, cx_.constants))
      return known;
    return insts_.emplace_back(function_.add(Op::Extract, place.type, span, {whole}, place.index));
  }

  void store(PlaceId id, Operand value, Span span) {
    const Place place = function_.places[id];
    if (!place.base) {
      const bool is_declaration = function_.is_undefined(value);
      return define(LocalId(place.index), is_declaration ? Operand() : value);
    }
    const Operand whole = load(place.base, span);
    const TypeId type = function_.places[place.base].type;
    insts_.push_back(function_.add(Op::Insert, type, span, {whole, value}, place.index));
    store(place.base, insts_.back(), span);
  }

  /// What stands for the instruction from now on, if it is not needed.
  Operand rewrite(ValueId value) {
    const Inst inst = function_.insts[value];
    const auto operands = function_.operand_lists[inst.operands];
    // The others' operands wait for `apply_replacements`, but for those that `known_member` reads.
    const bool looks_at_operands = inst.op == Op::Store || inst.op == Op::Extract ||
                                   inst.op == Op::Insert || inst.op == Op::Construct ||
                                   inst.op == Op::Repeat;
    if (looks_at_operands) {
      for (Operand& operand : operands) operand = resolve(operand);
    }
    if (inst.op == Op::Extract)
      return function_.known_member(operands[0], inst.detail, cx_.constants);
    if (inst.op == Op::Length) {
      const TypeId list = function_.places[operands[0].place()].type;
      if (const TypeId length = cx_.types.open_length(list)) {
        function_.insts[value] = {.op = Op::Formula,
                                  .detail = length.index,
                                  .type = inst.type,
                                  .span = inst.span,
                                  .operands = {}};
      } else if (cx_.types.kind(list) == TypeKind::Array) {
        return cx_.constants.scalar(inst.type, cx_.types[list].count);
      }
    }
    if (inst.op != Op::Load && inst.op != Op::Store) return {};
    const LocalId local = function_.local_of(operands[0].place());
    if (!local || !locals_[local].promoted) return {};
    if (inst.op == Op::Load) return load(operands[0].place(), inst.span);
    store(operands[0].place(), operands[1], inst.span);
    return Constants::kUnit;
  }

  void rename(BlockId block) {
    insts_.clear();
    phis_.for_each(block, [&](Phi phi) { insts_.push_back(phi.value); });
    std::ranges::reverse(insts_);
    phis_.for_each(block, [&](Phi phi) { define(phi.local, phi.value); });
    for (const ValueId value : function_.insts_of(block)) {
      prefetch_after(function_.insts[value]);
      replacement_[value] = rewrite(value);
      if (!replacement_[value]) push(insts_, value);
    }
    function_.set_insts(block, insts_);
    for_each_target(function_, block, [&](BlockId target) {
      const auto from = predecessors_[target];
      phis_.for_each(target, [&](Phi phi) {
        const Operand value = current(phi.local);
        const size_t slot = std::ranges::lower_bound(from, block) - from.begin();
        function_.operand_lists[function_.insts[phi.value].operands][slot] = value;
      });
    });
  }

  void rename() {
    Lists<BlockId, BlockId> children(function_.blocks.size());
    for (const BlockId block : function_.blocks.ids()) {
      if (dominator_[block]) children.push(dominator_[block], block);
    }
    // Each with how much of the undo log belongs to its dominators.
    std::vector<std::pair<BlockId, size_t>> pending = {{BlockId(0), 0}};
    while (!pending.empty()) {
      const auto [block, kept] = pending.back();
      pending.pop_back();
      for (; undo_.size() > kept; undo_.pop_back()) {
        locals_[undo_.back().local].current = undo_.back().before;
      }
      rename(block);
      children.for_each(block, [&](BlockId child) { pending.emplace_back(child, undo_.size()); });
    }
  }

  /// The one value that a phi has besides itself, if there is just one.
  Operand only_value(ValueId phi) {
    Operand only;
    for (const Operand incoming : function_.operands_of(phi)) {
      const Operand value = resolve(incoming);
      if (!value || value == phi || value == only) continue;
      if (only) return {};
      only = value;
    }
    return only;
  }

  void remove_trivial_phis() {
    replacement_.resize(function_.insts.size());
    while (std::erase_if(all_phis_, [&](ValueId phi) {
             replacement_[phi] = only_value(phi);
             return static_cast<bool>(replacement_[phi]);
           }) != 0) {
    }
    // The edge from a continuing block that nothing reaches was never walked.
    for (const ValueId phi : all_phis_) {
      for (uint32_t slot = 0; slot < function_.insts[phi].operands.size; ++slot) {
        if (function_.operands_of(phi)[slot]) continue;
        const Operand value = undefined(function_.insts[phi].type);
        function_.operand_lists[function_.insts[phi].operands][slot] = value;
      }
    }
  }

  void apply_replacements() {
    for (Operand& operand : function_.operand_lists.all()) operand = resolve(operand);
    for (Place& place : function_.places) place.element = resolve(place.element);
    for (auto& [value, name] : function_.names) value = resolve(value).value();
    std::erase_if(function_.names, [](const auto& entry) { return !entry.first; });
    for (const BlockId block : function_.blocks.ids()) {
      if (Operand* operand = operand_of(function_.blocks[block].terminator)) {
        *operand = resolve(*operand);
      }
      if (phis_.newest(block) == nullptr) continue;
      function_.keep_insts(block, [&](ValueId value) { return !replacement_of(value); });
    }
    function_.prepend(BlockId(0), undefined_);
  }

  Function& function_;
  bool keeps_names_;
  Context& cx_;
  const Predecessors predecessors_;
  const Store<BlockId, BlockId> dominator_;
  Store<LocalId, LocalState> locals_;
  Lists<LocalId, BlockId> stores_;
  Lists<BlockId, Phi> phis_;
  std::vector<ValueId> all_phis_;
  std::vector<ValueId> undefined_;
  Store<ValueId, Operand> replacement_;
  std::vector<Undo> undo_;
  std::vector<ValueId> insts_;  // of the block being renamed
};

}  // namespace

void promote_locals(Function& function, bool keeps_names, Context& cx) {
  if (!keeps_names) function.names = {};
  Promotion(function, keeps_names, cx).run();
}

}  // namespace gpuc::mir
