#include "middle/checks/variation.h"

#include <algorithm>
#include <memory>
#include <ranges>

#include "middle/mir/early_exit.h"

namespace gpuc::mir {
namespace {

// Bounds on the work, far above what a real shader needs. Past them a warning may be missed, and
// nothing is proved.
constexpr uint32_t kMostScalars = 256;  // a larger type is followed as a whole
constexpr uint32_t kMostPasses = 64;
constexpr uint32_t kMostPatterns = 64;  // of varying arguments, for one function
constexpr uint32_t kDeepestCall = 2000;

CauseId either(CauseId first, CauseId second) { return first ? first : second; }

/// The cause of each scalar in a function's variables. Every edge copies one, so copies share
/// pages.
class Memory {
 public:
  explicit Memory(uint32_t size = 0) : pages_((size + kPage - 1) / kPage) {}

  CauseId operator[](uint32_t at) const {
    const auto& page = pages_[at / kPage];
    return page ? (*page)[at % kPage] : CauseId();
  }

  void set(uint32_t at, CauseId cause) {
    if ((*this)[at] == cause) return;
    auto& page = pages_[at / kPage];
    if (page.use_count() != 1) page = std::make_shared<Page>(page ? *page : Page());
    (*page)[at % kPage] = cause;
  }

  /// Whether anything began to vary.
  bool join(const Memory& other) {
    bool changed = false;
    for (uint32_t page = 0; page < pages_.size(); ++page) {
      if (!other.pages_[page] || other.pages_[page] == pages_[page]) continue;
      for (uint32_t at = page * kPage; at < (page + 1) * kPage; ++at) {
        if ((*this)[at] || !other[at]) continue;
        set(at, other[at]);
        changed = true;
      }
    }
    return changed;
  }

 private:
  static constexpr uint32_t kPage = 256;
  using Page = std::array<CauseId, kPage>;
  std::vector<std::shared_ptr<Page>> pages_;
};

/// Why only some of the group may be here: they parted at `block` and have not met again.
struct Split {
  CauseId cause;
  BlockId block;

  bool is_inside(BlockId header) const { return cause && block >= header; }
  /// The later split is kept, as the earlier one is known at the header of the construct around it.
  bool join(const Split& other) {
    if (!other.cause || (cause && block >= other.block)) return false;
    *this = other;
    return true;
  }
};

}  // namespace

/// Passes over a function's blocks in order until no loop's header learns anything new.
class VariationAnalysis::FunctionRun {
 public:
  FunctionRun(VariationAnalysis& analysis, FunctionId id, const Function& function,
              const std::vector<bool>& varying)
      : analysis_(analysis),
        types_(analysis.cx_.types),
        id_(id),
        function_(function),
        enclosing_(enclosing_headers(function)),
        predecessors_(function),
        dominator_(dominators(function, predecessors_)),
        reachable_(reachable_blocks(function)),
        header_of_(function.blocks.size()),
        entries_(function.blocks.size()),
        escapes_(function.blocks.size()),
        splits_(function.blocks.size()),
        values_(function.insts.size()),
        declared_(function.locals.size()) {
    if (analysis.question_.purpose == Purpose::Proof) {
      varying_values_ = &analysis.varying_values_[id];
      varying_values_->resize(function.insts.size());
    }
    uint32_t size = 0;
    for (const Parameter& parameter : function.parameters) {
      parameter_starts_.push_back(std::exchange(size, size + count(parameter.type)));
    }
    summary_.arguments.resize(size);
    summary_.written.resize(size);
    summary_.result.resize(count(function.result));
    for (const Local& local : function.locals) {
      local_starts_.add(std::exchange(size, size + count(local.type)));
    }
    start_ = Memory(size);
    for (uint32_t slot = 0; slot < varying.size(); ++slot) {
      if (varying[slot])
        start_.set(slot, analysis.add({Cause::Kind::Argument, {}, {}, {}, {}, slot}));
    }
    for (const BlockId block : function.blocks.ids()) {
      if (const BlockId merge = function.merge_of(block)) header_of_[merge] = block;
      if (const LoopMerge* loop = function.loop_at(block)) header_of_[loop->continuing] = block;
    }
  }

  Summary run() {
    for (uint32_t pass = 0; pass < kMostPasses && std::exchange(changed_, false); ++pass) {
      scalars_.clear();
      stores_apart_.clear();
      summary_.findings.clear();
      flow_into(BlockId(0), start_, {});
      for (const BlockId block : function_.blocks.ids()) {
        if (entries_[block]) run_block(block);
      }
    }
    analysis_.is_cut_short_ |= changed_;
    return std::move(summary_);
  }

 private:
  /// Some scalars of a value or of `memory_`. If not `exact` they stand for more than the part.
  struct Part {
    uint32_t first = 0;
    uint32_t size = 0;
    bool exact = true;
    CauseId index = {};  ///< for which the choice of the part varies
  };

  /// A store that only some of the group made. What they stored is the same until they meet the
  /// rest.
  struct StoreApart {
    BlockId block;
    uint32_t slot;
    LocalId local;
    CauseId cause;
  };

  uint32_t count(TypeId type) { return analysis_.scalar_count(type); }

  void flow_into(BlockId block, const Memory& memory, Split split) {
    const bool is_back_edge = block_ && block <= block_ && function_.loop_at(block) != nullptr;
    bool learned = splits_[block].join(split);
    if (entries_[block]) {
      learned |= entries_[block]->join(memory);
    } else {
      entries_[block] = memory;
    }
    changed_ |= is_back_edge && learned;
  }

  void run_block(BlockId block) {
    block_ = block;
    memory_ = *entries_[block];
    if (function_.loop_at(block) == nullptr) entries_[block].reset();
    if (const BlockId header = header_of_[block]) {
      if (splits_[block].is_inside(header)) meet(header, first_block_apart(header));
      // Everyone who entered the construct is here again, unless some of them left it.
      const LoopMerge* loop = function_.loop_at(header);
      const bool is_loop_merge = loop != nullptr && loop->merge == block;
      splits_[block] = is_loop_merge ? outside_loops_[header] : splits_[header];
      if (escapes_[block]) splits_[block] = {escapes_[block], header};
    }
    split_ = splits_[block];
    for (const ValueId value : function_.insts_of(block)) run_inst(value);
    if (const BlockId header = header_of_[block]; header && turns_may_mix(header))
      meet(header, header);
    run_terminator(function_.blocks[block]);
  }

  /// The first block whose stores some who arrive at this join may have made, and others not. Those
  /// that leave a loop may do so in different turns of it.
  BlockId first_block_apart(BlockId header) const {
    BlockId first = block_;
    if (predecessors_[block_].size() > 1) first = BlockId(dominator_[block_].index + 1);
    for (const BlockId from : predecessors_[block_]) {
      for (BlockId around = from; around && around >= header; around = enclosing_[around]) {
        const LoopMerge* loop = function_.loop_at(around);
        if (loop != nullptr && loop->merge <= block_) first = std::min(first, around);
      }
    }
    return first;
  }

  /// Whether this block ends a turn of a loop whose counters a proof cannot rely on. A driver may
  /// move an early-exit path after its loop, where those who left in different turns run it
  /// together.
  bool turns_may_mix(BlockId header) {
    const LoopMerge* loop = function_.loop_at(header);
    if (analysis_.question_.purpose != Purpose::Proof || loop == nullptr ||
        loop->continuing != block_ || !split_.is_inside(header)) {
      return false;
    }
    for (const EarlyExit& path : early_exit_paths(function_, header, predecessors_, reachable_)) {
      for (const ValueId value : function_.insts_of(path.block)) {
        if (function_.insts[value].op == Op::Call) return true;
        for (const Operand operand : function_.operands_of(value)) {
          for (PlaceId place = operand.place(); place; place = function_.places[place].base) {
            if (wants_uniform_index(analysis_.module_, types_, function_, place)) return true;
          }
        }
      }
    }
    return false;
  }

  /// Invocations that parted inside the construct meet again, with their stores since `first`.
  void meet(BlockId header, BlockId first) {
    for (const StoreApart& store : std::views::reverse(stores_apart_)) {
      if (store.block < first) break;
      if (memory_[store.slot]) continue;
      memory_.set(store.slot, store.cause);
      // A variable that was declared inside the construct is gone.
      if (declared_[store.local] <= header) observe(store.local);
    }
  }

  bool is_named(LocalId local) const { return local && !function_.locals[local].name.empty(); }

  void observe(LocalId local) const {
    if (analysis_.observer_ && is_named(local)) analysis_.observer_(function_.locals[local].span);
  }

  /// Notes that those who go to `target`, or nowhere, pass by the joins on the way.
  void escape(BlockId target, Split split) {
    if (!split.cause) return;
    const BlockId nearest = function_.merge_of(block_) ? block_ : enclosing_[block_];
    for (BlockId header = nearest; header; header = enclosing_[header]) {
      const LoopMerge* loop = function_.loop_at(header);
      for (const BlockId join :
           {loop != nullptr ? loop->continuing : BlockId(), function_.merge_of(header)}) {
        if (!join) continue;
        if (join >= target) return;
        if (split.is_inside(header)) escapes_[join] = either(escapes_[join], split.cause);
      }
    }
  }

  Split exit_split(Cause::Kind kind, Span span) {
    if (!split_.cause || !span) return split_;
    return {analysis_.add({kind, span, {}, split_.cause}), split_.block};
  }

  void kill(Split split) {
    summary_.may_kill = true;
    summary_.kills_some = either(summary_.kills_some, split.cause);
    escape({}, split);
  }

  void run_terminator(const Block& block) {
    const Operand* operand = operand_of(block.terminator);
    if (std::holds_alternative<Kill>(block.terminator)) {
      return kill(exit_split(Cause::Kind::Kill, block.span));
    }
    if (std::holds_alternative<Return>(block.terminator)) {
      const Split split = exit_split(Cause::Kind::Exit, block.span);
      escape({}, split);
      for (uint32_t i = 0; operand != nullptr && i < summary_.result.size(); ++i) {
        summary_.result[i] = either(summary_.result[i], either(scalar(*operand, i), split.cause));
      }
      for (uint32_t i = 0; i < summary_.arguments.size(); ++i) {
        summary_.arguments[i] = either(summary_.arguments[i], memory_[i]);
      }
      return;
    }
    if (const CauseId cause = operand != nullptr ? any(*operand) : CauseId()) {
      split_ = {analysis_.add({Cause::Kind::Branch, block.span, {}, cause}), block_};
    }
    for_each_target(function_, block_, [&](BlockId target) {
      if (header_of_[target]) {
        escape(target, operand != nullptr ? split_ : exit_split(Cause::Kind::Exit, block.span));
      } else if (target > block_ && function_.loop_at(target) != nullptr) {
        outside_loops_[target] = split_;
      }
      flow_into(target, memory_, split_);
    });
  }

  CauseId scalar(Operand operand, uint32_t index) const {
    if (!operand.value()) return {};
    const List<CauseId> list = values_[operand.value()];
    return list.empty() ? CauseId() : scalars_[list.first + (list.size == 1 ? 0 : index)];
  }

  CauseId any(Operand operand) {
    CauseId cause;
    if (operand.place()) return index_of(operand.place());
    const uint32_t size = operand.value() ? values_[operand.value()].size : 0;
    for (uint32_t i = 0; i < size && !cause; ++i) cause = scalar(operand, i);
    return cause;
  }

  CauseId index_of(PlaceId place) {
    CauseId cause;
    for_each_value(function_, place, [&](ValueId index) { cause = either(cause, any(index)); });
    return cause;
  }

  /// Narrows the scalars of an aggregate to those of a member, or of any one if there is no index.
  Part narrow(Part whole, TypeId type, std::optional<uint32_t> index) {
    const TypeKind kind = types_.kind(type);
    const bool by_member =
        kind == TypeKind::Struct || kind == TypeKind::Tuple || kind == TypeKind::Vector;
    const bool is_merged =
        whole.size != count(type) || (whole.size == 1 && types_.member_count(type) != 1);
    if (!by_member || !index || is_merged) {
      whole.exact = false;
      return whole;
    }
    for (uint32_t i = 0; i < *index; ++i) whole.first += count(types_.member(type, i));
    whole.size = count(types_.member(type, *index));
    return whole;
  }

  Part part_of(PlaceId id) {
    const Place& place = function_.places[id];
    if (place.kind == Place::Kind::Local)
      return {local_starts_[LocalId(place.index)], count(place.type)};
    if (!place.base) return {parameter_starts_[place.index], count(place.type)};
    Part part = narrow(part_of(place.base), function_.places[place.base].type,
                       place.element ? std::nullopt : std::optional(place.index));
    part.index = either(part.index, any(place.element));
    return part;
  }

  bool is_own(PlaceId place) const {
    const Place::Kind root = function_.places[function_.root_of(place)].kind;
    return root == Place::Kind::Local || root == Place::Kind::Parameter;
  }

  /// Appends the scalars of what is in a place to `out`.
  void load(PlaceId place, Scalars& out) {
    const uint32_t size = count(function_.places[place].type);
    if (!is_own(place)) {
      const Place& root = function_.places[function_.root_of(place)];
      const bool is_whole = !function_.places[place].base;
      for (uint32_t i = 0; i < size; ++i) {
        std::optional<uint32_t> component = is_whole ? i : function_.places[place].index;
        if (function_.places[place].element) component.reset();
        const bool is_global = root.kind == Place::Kind::Global;
        out.push_back(either(
            is_global ? analysis_.cause_of_input(GlobalId(root.index), component) : CauseId(),
            index_of(place)));
      }
      return;
    }
    const Part part = part_of(place);
    CauseId all = part.index;
    for (uint32_t i = 0; part.size != size && i < part.size; ++i)
      all = either(all, memory_[part.first + i]);
    for (uint32_t i = 0; i < size; ++i) {
      out.push_back(part.size == size ? either(memory_[part.first + i], all) : all);
    }
  }

  /// Why only some of those who can see the place afterwards may be assigning it.
  CauseId cause_of_assigning(LocalId local) {
    if (!is_named(local)) return split_.cause;
    if (!declared_[local]) declared_[local] = block_;
    return split_.is_inside(declared_[local]) ? split_.cause : CauseId();
  }

  template <class Scalar>
  void store(PlaceId place, Span span, Scalar scalar_at) {
    if (!is_own(place)) return;
    const Part part = part_of(place);
    const LocalId local = function_.local_of(place);
    const CauseId apart = cause_of_assigning(local);
    const auto assigned = [&](CauseId cause) {
      if (!cause || !is_named(local)) return cause;
      return analysis_.add({Cause::Kind::Assignment, span, function_.locals[local].name, cause});
    };
    // Where the part stands for more than the place, each of its scalars gets all that is stored.
    const uint32_t size = count(function_.places[place].type);
    std::optional<CauseId> all;
    for (uint32_t i = 0; part.size != size && i < size; ++i) {
      if (const std::optional<CauseId> one = scalar_at(i)) all = either(all.value_or(*one), *one);
    }
    for (uint32_t i = 0; i < part.size; ++i) {
      const std::optional<CauseId> stored = part.size == size ? scalar_at(i) : all;
      if (!stored) continue;
      const uint32_t at = part.first + i;
      // The caller sees a parameter's place after the returns, which are no join of this function.
      const CauseId cause =
          assigned(either(either(*stored, part.index), local ? CauseId() : apart));
      if (cause) {
        observe(local);
      } else if (apart) {
        stores_apart_.push_back({block_, at, local, assigned(apart)});
      }
      memory_.set(at, part.exact ? cause : either(memory_[at], cause));
      if (at < summary_.written.size()) summary_.written[at] = true;
    }
  }

  void push_scalars(Operand operand, Scalars& out) {
    if (operand.place()) return load(operand.place(), out);
    const uint32_t size = count(function_.type_of(operand, analysis_.cx_.constants));
    for (uint32_t i = 0; i < size; ++i) out.push_back(scalar(operand, i));
  }

  void call(const Inst& inst, std::span<const Operand> operands, Scalars& result) {
    Scalars arguments;
    for (const Operand operand : operands) push_scalars(operand, arguments);
    std::vector<bool> pattern;
    for (const CauseId cause : arguments) pattern.push_back(static_cast<bool>(cause));
    const Summary& callee = analysis_.summary(inst.callee(), std::move(pattern));
    const auto returned = [&](CauseId inner) {
      const uint32_t slot = inner ? analysis_.causes_[inner].slot : Cause::kNoSlot;
      if (slot == Cause::kNoSlot) return inner;
      return analysis_.add({Cause::Kind::Call, inst.span,
                            analysis_.module_.functions[inst.callee()].name, arguments[slot],
                            inner});
    };
    for (const CauseId cause : callee.result) result.push_back(returned(cause));
    for (uint32_t first = 0; const Operand operand : operands) {
      if (operand.place() && !callee.written.empty()) {
        store(operand.place(), inst.span, [&](uint32_t i) {
          return callee.written[first + i] ? std::optional(returned(callee.arguments[first + i]))
                                           : std::nullopt;
        });
      }
      first += count(function_.type_of(operand, analysis_.cx_.constants));
    }
    if (!split_.cause || analysis_.question_.purpose == Purpose::Operands) {
      for (const auto& [site, cause] : callee.findings) found(site, returned(cause));
    }
    if (callee.kills_some) split_ = {returned(callee.kills_some), block_};
    if (callee.may_kill)
      kill(callee.kills_some ? split_ : exit_split(Cause::Kind::Kill, inst.span));
  }

  void found(Site site, CauseId cause) {
    const auto same_site = [&](const Finding& known) { return known.site.span == site.span; };
    constexpr size_t kMostFindings = 256;
    auto& findings = summary_.findings;
    if (findings.size() < kMostFindings && std::ranges::none_of(findings, same_site)) {
      findings.push_back({site, cause});
    }
  }

  CauseId cause_of_intrinsic(const Inst& inst, std::span<const Operand> operands, CauseId of_all) {
    const Effect effect = info(inst.intrinsic).effect;
    const Group group = analysis_.question_.group;
    const Purpose purpose = analysis_.question_.purpose;
    if (effect == Effect::Pure || effect == Effect::Read) return of_all;
    if (effect == Effect::SubgroupUniform && group <= Group::Subgroup) return {};
    if (effect == Effect::SubgroupQuery && group <= Group::Subgroup) return of_all;
    // These hold only while the lanes that they read are active, and subgroups are of one size.
    if (purpose != Purpose::Proof) {
      if (effect == Effect::SubgroupQuery || effect == Effect::Derivative) return of_all;
      if (keeps_a_common_value(inst.intrinsic) && !any(operands[0])) return {};
    }
    const CauseId cause = analysis_.add(
        {Cause::Kind::Operation, inst.span, analysis_.module_.functions[inst.callee()].name});
    // An atomic may work on a variable of the invocation's own.
    if (effect == Effect::Write && !operands.empty() && operands[0].place()) {
      store(operands[0].place(), inst.span, [&](uint32_t) { return cause; });
    }
    return cause;
  }

  /// Fills `out` with the scalars of an instruction's result, or with one that stands for them all.
  void evaluate(const Inst& inst, std::span<const Operand> operands, Scalars& out) {
    const auto of_all = [&] {
      CauseId cause;
      for (const Operand operand : operands) cause = either(cause, any(operand));
      return cause;
    };
    const uint32_t size = count(inst.type);
    const bool is_vector = types_.kind(inst.type) == TypeKind::Vector;
    switch (inst.op) {
      case Op::Parameter:
        for (uint32_t i = 0; i < size; ++i)
          out.push_back(start_[parameter_starts_[inst.detail] + i]);
        return;
      case Op::Load: return load(operands[0].place(), out);
      case Op::Store:
        return store(operands[0].place(), inst.span,
                     [&](uint32_t i) { return scalar(operands[1], i); });
      case Op::Construct:
        if (size == 1) break;
        for (const Operand operand : operands) push_scalars(operand, out);
        // The elements of an array are followed together.
        for (size_t i = size; i < out.size(); ++i) out[i % size] = either(out[i % size], out[i]);
        return out.resize(size);
      case Op::Repeat: return push_scalars(operands[0], out);
      case Op::Extract: {
        const TypeId whole = function_.type_of(operands[0], analysis_.cx_.constants);
        const Part part = narrow({0, count(whole)}, whole, inst.detail);
        if (part.size != size) break;
        for (uint32_t i = 0; i < size; ++i) out.push_back(scalar(operands[0], part.first + i));
        return;
      }
      case Op::Swizzle:
        for (uint32_t i = 0; i < size; ++i)
          out.push_back(scalar(operands[0], inst.detail >> 8 * i & 3));
        return;
      case Op::Unary:
      case Op::Binary:
      case Op::Cast:
      case Op::Select:
        if (!is_vector || std::ranges::any_of(operands, [&](Operand each) {
              return types_.kind(function_.type_of(each, analysis_.cx_.constants)) ==
                     TypeKind::Matrix;
            })) {
          break;
        }
        out.resize(size);
        for (const Operand operand : operands) {
          for (uint32_t i = 0; i < size; ++i) out[i] = either(out[i], scalar(operand, i));
        }
        return;
      case Op::Call: return call(inst, operands, out);
      case Op::Intrinsic: return out.push_back(cause_of_intrinsic(inst, operands, of_all()));
      case Op::Undefined:
      case Op::Formula:
      case Op::Borrow:
      case Op::Length:
      case Op::Insert:
      case Op::Phi: break;
    }
    out.push_back(of_all());
  }

  CauseId disagreement_at(ValueId value) {
    if (analysis_.question_.purpose != Purpose::Operands) return split_.cause;
    CauseId cause;
    if (function_.insts[value].op != Op::Intrinsic) return cause;
    for (const Operand operand : function_.operands_of(value)) cause = either(cause, any(operand));
    return cause;
  }

  void run_inst(ValueId value) {
    const Inst& inst = function_.insts[value];
    if (const Site site = analysis_.needs_all_.at(inst)) {
      if (const CauseId cause = disagreement_at(value)) found(site, cause);
    }
    result_.clear();
    evaluate(inst, function_.operands_of(value), result_);
    const auto& is_settled = analysis_.question_.is_settled;
    if (is_settled && inst.type == ty::kBool && is_settled(id_, value)) result_.clear();
    values_[value] = {static_cast<uint32_t>(scalars_.size()),
                      static_cast<uint32_t>(result_.size())};
    scalars_.insert(scalars_.end(), result_.begin(), result_.end());
    if (analysis_.observer_ && inst.type != ty::kUnit && any(value)) analysis_.observer_(inst.span);
    if (varying_values_ != nullptr && any(value)) (*varying_values_)[value] = true;
  }

  VariationAnalysis& analysis_;
  const Types& types_;
  FunctionId id_;
  const Function& function_;
  const Store<BlockId, BlockId> enclosing_;
  const Predecessors predecessors_;
  const Store<BlockId, BlockId> dominator_;
  const Store<BlockId, bool> reachable_;
  /// For a merge or continuing block.
  Store<BlockId, BlockId> header_of_;
  std::vector<uint32_t> parameter_starts_;
  Store<LocalId, uint32_t> local_starts_;
  Memory start_;

  /// Kept from one pass to the next only at the headers of loops.
  Store<BlockId, std::optional<Memory>> entries_;
  /// Why some who entered a construct may never reach this join of it.
  Store<BlockId, CauseId> escapes_;
  Store<BlockId, Split> splits_;
  /// The split before each loop, without what its own exits add.
  std::map<BlockId, Split> outside_loops_;
  Store<ValueId, List<CauseId>> values_;
  Store<LocalId, BlockId> declared_;
  /// Those of this pass, in the order of their blocks.
  std::vector<StoreApart> stores_apart_;
  Store<ValueId, bool>* varying_values_ = nullptr;
  Scalars scalars_;
  Scalars result_;
  Summary summary_;
  bool changed_ = true;

  BlockId block_;
  Memory memory_;
  Split split_;
};

VariationAnalysis::VariationAnalysis(const Module& module, const Context& cx,
                                     const EntryPoint& entry, Question question,
                                     const Reach& needs_all, Observer observer)
    : module_(module),
      cx_(cx),
      entry_(entry),
      question_(std::move(question)),
      needs_all_(needs_all),
      observer_(std::move(observer)),
      scalar_counts_(cx.types.size(), 0) {}

std::span<const Finding> VariationAnalysis::run() { return summary(entry_.function, {}).findings; }

const VariationAnalysis::Summary& VariationAnalysis::summary(FunctionId function,
                                                             std::vector<bool> varying_arguments) {
  auto& known = summaries_[function];
  if (known.size() >= kMostPatterns && !known.contains(varying_arguments)) {
    varying_arguments.assign(varying_arguments.size(), question_.purpose == Purpose::Proof);
  }
  const auto [entry, is_new] = known.try_emplace(std::move(varying_arguments));
  is_cut_short_ |= is_new && call_depth_ == kDeepestCall;
  if (is_new && call_depth_ < kDeepestCall) {
    ++call_depth_;
    entry->second = FunctionRun(*this, function, module_.functions[function], entry->first).run();
    --call_depth_;
  }
  return entry->second;
}

CauseId VariationAnalysis::add(Cause cause) {
  if (cause.before) cause.slot = causes_[cause.before].slot;
  return causes_.add(cause);
}

uint32_t VariationAnalysis::scalar_count(TypeId id) {
  if (scalar_counts_[id] != 0) return scalar_counts_[id];
  const Type type = cx_.types[id];
  uint32_t count = 0;
  if (type.kind == TypeKind::Array) {
    count = scalar_count(type.element);
  } else if (type.kind != TypeKind::Matrix) {
    for (uint32_t i = 0; i < cx_.types.member_count(id); ++i)
      count += scalar_count(cx_.types.member(id, i));
  }
  return scalar_counts_[id] = count == 0 || count > kMostScalars ? 1 : count;
}

CauseId VariationAnalysis::cause_of_input(GlobalId id, std::optional<uint32_t> component) {
  const Global& global = module_.globals[id];
  bool same = false;
  if (global.storage == Storage::TaskPayload) {
    same = question_.purpose != Purpose::Proof;
  } else if (is_payload(global.storage) || global.storage == Storage::ShaderRecord) {
    same = false;
  } else if (entry_.stage == Stage::TessellationControl && (global.is_arrayed || global.patch)) {
    same = question_.group == Group::Workgroup;
  } else if (global.storage != Storage::Input && global.storage != Storage::Output) {
    same = question_.purpose != Purpose::Proof || !(*question_.changing)[id];
  } else if (global.builtin) {
    same = global.storage == Storage::Input &&
           is_same_builtin(*global.builtin, entry_, question_.group, component);
  } else {
    same = question_.group == Group::Primitive && (global.flat || global.per_primitive);
  }
  return same ? CauseId() : add({Cause::Kind::Input, global.span, global.name});
}

bool VariationAnalysis::may_vary(FunctionId function, ValueId value) const {
  const auto found = varying_values_.find(function);
  return is_cut_short_ || (found != varying_values_.end() && found->second[value]);
}

std::vector<Cause> VariationAnalysis::chain(CauseId end) const {
  // Chains through calls share their parts, so one can be exponentially long.
  constexpr size_t kLongest = 10'000;
  std::vector<Cause> links;
  std::vector<std::pair<CauseId, bool>> pending = {{end, false}};
  while (!pending.empty() && links.size() < kLongest) {
    const auto [id, inner_done] = pending.back();
    pending.pop_back();
    const Cause& cause = causes_[id];
    if (cause.inner && !inner_done) {
      pending.emplace_back(id, true);
      pending.emplace_back(cause.inner, false);
      continue;
    }
    if (cause.kind != Cause::Kind::Argument) links.push_back(cause);
    if (cause.before) pending.emplace_back(cause.before, false);
  }
  std::ranges::reverse(links);
  return links;
}

}  // namespace gpuc::mir
