// An array that is built in one variable and then moved to another, as the result of `from_fn` is,
// would take memory twice. If the copy is the last use of the first and the first use of the
// second, one variable serves for both:
//
//     all[i] = ..;  table = all;  table[j]        all[i] = ..;  all[j]
#include "middle/mir/graph.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

class Merging {
 public:
  explicit Merging(Function& function)
      : function_(function), lives_(function.locals.size()), moved_to_(function.locals.size()) {}

  void run() {
    survey();
    for (const BlockId block : function_.blocks.ids()) {
      function_.keep_insts(block, [&](ValueId value) { return !merge(value, block); });
    }
    for (const PlaceId id : function_.places.ids()) {
      while (function_.places[id].kind == Place::Kind::Local) {
        const PlaceId source = moved_to_[LocalId(function_.places[id].index)];
        if (!source) break;
        function_.places[id] = function_.places[source];
      }
    }
  }

 private:
  struct Life {
    ValueId first;
    ValueId last;
    /// The header of the nearest loop around its first mention, if any.
    BlockId loop;
    bool is_lent = false;
  };

  void survey() {
    std::vector<BlockId> open;
    for (const BlockId block : function_.blocks.ids()) {
      if (!open.empty() && function_.merge_of(open.back()) == block) open.pop_back();
      if (function_.loop_at(block) != nullptr) open.push_back(block);
      loop_of_.add(open.empty() ? BlockId() : open.back());
      for (const ValueId value : function_.insts_of(block)) {
        block_of_[value] = block;
        for (const Operand operand : function_.operands_of(value)) {
          const LocalId local = operand.place() ? function_.local_of(operand.place()) : LocalId();
          if (!local) continue;
          Life& life = lives_[local];
          if (!life.first) life = {value, value, loop_of_[block]};
          life.last = value;
          life.is_lent |= function_.insts[value].op == Op::Call;
        }
      }
    }
  }

  /// The place that a value was loaded from or is a member of, if that load is its variable's end.
  PlaceId dead_source(Operand operand, BlockId block) {
    const ValueId value = operand.value();
    if (!value) return {};
    const Inst inst = function_.insts[value];
    if (inst.op == Op::Extract) {
      const PlaceId whole = dead_source(function_.operands_of(value)[0], block);
      return whole ? function_.places.add({Place::Kind::Member, inst.type, whole, inst.detail})
                   : whole;
    }
    const PlaceId place = inst.op == Op::Load ? function_.operands_of(value)[0].place() : PlaceId();
    const LocalId local = place ? function_.local_of(place) : LocalId();
    if (!local || function_.is_indexed(place) || block_of_[value] != block) return {};
    // A variable from outside the loop is read again in its next turn.
    const bool ends = lives_[local].last == value && lives_[local].loop == loop_of_[block];
    return ends ? place : PlaceId();
  }

  bool merge(ValueId value, BlockId block) {
    if (function_.insts[value].op != Op::Store) return false;
    const Place target = function_.places[function_.operands_of(value)[0].place()];
    if (target.kind != Place::Kind::Local) return false;
    const LocalId local(target.index);
    // A call can be lent only a whole variable.
    if (lives_[local].first != value || lives_[local].is_lent) return false;
    const PlaceId source = dead_source(function_.operands_of(value)[1], block);
    if (!source) return false;
    lives_[function_.local_of(source)].last = {};
    moved_to_[local] = source;
    return true;
  }

  Function& function_;
  Store<LocalId, Life> lives_;
  Store<BlockId, BlockId> loop_of_;
  Store<ValueId, BlockId> block_of_ = Store<ValueId, BlockId>(function_.insts.size());
  /// For each local that is gone, where its contents are.
  Store<LocalId, PlaceId> moved_to_;
};

}  // namespace

void merge_locals(Function& function) { Merging(function).run(); }

}  // namespace gpuc::mir
