#include "middle/analysis/prover.h"

#include <algorithm>

#include "middle/analysis/invocation.h"

namespace gpuc::mir {
namespace {

constexpr int kProofFuel = 600;
constexpr int kDeepestProof = 400;
constexpr size_t kMostSourcesFollowed = 32;
constexpr size_t kMostSummands = 4;
/// The most lanes that Vulkan's ballots have room for.
constexpr uint32_t kWidestSubgroup = 128;

void collect_summands(const Terms& terms, TermId id, std::vector<TermId>& summands, size_t depth) {
  if (!terms[id].is(BinaryOp::Add) || depth == kMostSummands) return summands.push_back(id);
  collect_summands(terms, terms[id].parts[0], summands, depth + 1);
  collect_summands(terms, terms[id].parts[1], summands, depth + 1);
}

Interval range_of_scalars(const Constants& constants, ConstId id) {
  const Constant constant = constants[id];
  if (constant.members.empty()) {
    return Interval::just(Types::is_integer(constant.type)
                              ? scalar::value_of(constant.type, constant.bits)
                              : Wide{constant.bits});
  }
  Interval all = range_of_scalars(constants, constants.member(id, 0));
  for (uint32_t i = 1; i < constant.members.size; ++i) {
    all = all.hull(range_of_scalars(constants, constants.member(id, i)));
  }
  return all;
}

}  // namespace

/// One level of the search, which is false when the question has used up its work.
class Prover::Step {
 public:
  explicit Step(Prover& prover) : prover_(prover) {
    ++prover.depth_;
    --prover.fuel_;
  }
  Step(const Step&) = delete;
  ~Step() { --prover_.depth_; }
  explicit operator bool() const { return prover_.fuel_ >= 0 && prover_.depth_ <= kDeepestProof; }

 private:
  Prover& prover_;
};

Prover::Prover(const Module& module, const Context& cx, Checks checks)
    : terms(module, cx),
      module_(module),
      cx_(cx),
      checks_(checks),
      callers_(module.functions.size()),
      entry_of_(module.globals.size(), nullptr) {
  for (const FunctionId id : module.functions.ids()) {
    relations_.add(nullptr);
    const Function& function = module.functions[id];
    if (function.calls.empty()) continue;
    for (const BlockId block : function.blocks.ids()) {
      for (uint32_t position = 0; const ValueId value : function.insts_of(block)) {
        const Inst& inst = function.insts[value];
        if (inst.op == Op::Call) callers_[inst.callee()].push_back({id, block, position});
        ++position;
      }
    }
  }
  for (const EntryPoint& entry : module.entry_points) {
    for (const GlobalId global : entry.globals) entry_of_[global] = &entry;
  }
}

const Relations& Prover::relations(FunctionId function) {
  auto& known = relations_[function];
  if (!known) known = std::make_unique<Relations>(module_, function, terms, checks_);
  return *known;
}

std::optional<bool> Prover::decide(TermId condition, Point at) {
  fuel_ = kProofFuel;
  return truth(condition, at);
}

std::optional<bool> Prover::truth(TermId condition, Point at) {
  const Term term = terms[condition];
  if (term.kind == Term::Kind::Number) return term.detail != 0;
  const Step step(*this);
  if (!step) return std::nullopt;
  for (const Relation& relation : relations(at.function).of(condition, at)) {
    return relation.kind == Relation::Kind::IsTrue;
  }
  const auto [left, right, unused] = term.parts;
  if (term.kind == Term::Kind::Not) {
    const std::optional<bool> inner = truth(left, at);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (term.is(BinaryOp::BitAnd) || term.is(BinaryOp::BitOr)) {
    const bool deciding = term.is(BinaryOp::BitOr);
    const std::optional<bool> first = truth(left, at);
    if (first == deciding) return first;
    const std::optional<bool> second = truth(right, at);
    return second == deciding || first ? second : std::nullopt;
  }
  if (term.kind != Term::Kind::Binary || !Types::is_integer(terms[left].type)) return std::nullopt;
  if (term.is(BinaryOp::Lt) || term.is(BinaryOp::Le)) {
    const Wide gap = term.is(BinaryOp::Lt) ? 1 : 0;
    if (at_most(left, gap, right, at)) return true;
    return range(left, at).low + gap > range(right, at).high ? std::optional(false) : std::nullopt;
  }
  const auto differs = [&, other = right](const Relation& relation) {
    return relation.kind == Relation::Kind::Differs && relation.other == other;
  };
  const Interval common = range(left, at).meet(range(right, at));
  const Interval both = range(left, at).hull(range(right, at));
  if (both.low == both.high) return term.is(BinaryOp::Eq);
  if (common.low > common.high ||
      std::ranges::any_of(relations(at.function).of(left, at), differs)) {
    return term.is(BinaryOp::Ne);
  }
  return std::nullopt;
}

Interval Prover::range(TermId id, Point at) {
  const Term term = terms[id];
  if (!Types::is_integer(term.type)) return Interval::of(ty::kBool);
  if (term.kind == Term::Kind::Number)
    return Interval::just(scalar::value_of(term.type, term.detail));
  if (id.index >= cache_.size()) cache_.resize(terms.size());
  if (cache_[id].at == at) return cache_[id].interval;
  const Step step(*this);
  if (!step) return Interval::of(term.type);

  // Relations go both ways, so the search comes back to this term, and then takes what is known.
  cache_[id] = {at, Interval::of(term.type)};
  Interval known = range_by_form(id, at);
  const std::vector<Relation> holding = relations(at.function).of(id, at);
  for (const Relation& relation : holding) {
    cache_[id] = {at, known};
    if (relation.kind == Relation::Kind::AtMost) {
      known.high = std::min(known.high, range(relation.other, at).high - relation.gap);
    } else if (relation.kind == Relation::Kind::AtLeast) {
      known.low = std::max(known.low, range(relation.other, at).low + relation.gap);
    }
  }
  for (const Relation& relation : holding) {
    if (relation.kind != Relation::Kind::Differs) continue;
    const Interval excluded = range(relation.other, at);
    if (excluded.low != excluded.high) continue;
    if (known.low == excluded.low) ++known.low;
    if (known.high == excluded.low) --known.high;
  }
  cache_[id] = {at, known};
  return known;
}

Interval Prover::range_by_form(TermId id, Point at) {
  const Term term = terms[id];
  const Interval all = Interval::of(term.type);
  const auto part = [&](size_t index) { return range(term.parts[index], at); };
  switch (term.kind) {
    case Term::Kind::Binary: {
      const Interval left = part(0);
      return apply(term.binary_op(), term.type, left, part(1));
    }
    case Term::Kind::Cast: {
      const Interval source = part(0);
      return source.is_within(all) ? source : all;
    }
    case Term::Kind::Select: {
      const Interval first = part(1);
      return first.hull(part(2));
    }
    case Term::Kind::Min:
    case Term::Kind::Max: {
      const Interval left = part(0);
      const Interval both = left.hull(part(1));
      const Interval common = left.meet(part(1));
      return term.kind == Term::Kind::Min ? Interval{both.low, common.high}
                                          : Interval{common.low, both.high};
    }
    case Term::Kind::Intrinsic: {
      const auto which = static_cast<Intrinsic>(term.detail);
      if (which == Intrinsic::bit_count) return {0, Types::bits(term.type)};
      if (which != Intrinsic::s_abs) return all;
      const Interval source = part(0);
      return source.low == all.low ? all : Interval{0, std::max(-source.low, source.high)};
    }
    case Term::Kind::Chosen: {
      const auto is_a_size = [&](const EntryPoint& entry) {
        return std::ranges::count(entry.open_threads, TypeId(term.detail)) != 0;
      };
      return std::ranges::all_of(module_.entry_points, is_a_size) ? Interval{1, all.high} : all;
    }
    case Term::Kind::Value: return range_of_sources(id);
    case Term::Kind::Global:
    case Term::Kind::Member:
    case Term::Kind::Element: {
      TermId root = id;
      while (terms[root].parts[0]) root = terms[root].parts[0];
      if (terms[root].kind == Term::Kind::Table) return range_of_table(root, term.type);
      return terms[root].kind == Term::Kind::Global ? range_of_input(id) : range_of_sources(id);
    }
    case Term::Kind::Length:
      // A binding has at most 2^32 bytes, and an element without narrow numbers at least four.
      if (!term.parts[0] || cx_.types.holds_narrow(terms[term.parts[0]].type)) return all;
      return {0, Wide{1} << 30};
    case Term::Kind::Number:
    case Term::Kind::Table:
    case Term::Kind::Not: break;
  }
  return all;
}

Interval Prover::range_of_input(TermId id) {
  const Term term = terms[id];
  const Interval all = Interval::of(term.type);
  const Term whole = term.kind == Term::Kind::Member ? terms[term.parts[0]] : term;
  if (whole.kind != Term::Kind::Global) return all;
  const GlobalId global(whole.detail);
  const std::optional<BuiltIn> builtin = module_.globals[global].builtin;
  if (!builtin) return all;
  const EntryPoint& entry = *entry_of_[global];
  const auto threads = [&](size_t axis) {
    return entry.open_threads[axis] ? Interval{1, all.high} : Interval::just(entry.threads[axis]);
  };
  const Wide invocations = entry.has_open_threads() ? all.high : invocation_count(entry);
  switch (*builtin) {
    case BuiltIn::local_invocation_id: return {0, threads(term.detail).high - 1};
    case BuiltIn::workgroup_size: return threads(term.detail);
    case BuiltIn::local_invocation_index:
    case BuiltIn::subgroup_id: return {0, invocations - 1};
    case BuiltIn::num_subgroups: return {1, invocations};
    case BuiltIn::num_workgroups: return {1, all.high};
    case BuiltIn::subgroup_size: return {1, kWidestSubgroup};
    case BuiltIn::subgroup_local_invocation_id: return {0, kWidestSubgroup - 1};
    default: return all;
  }
}

/// Only a table of arrays and vectors is looked into, as all its scalars have the one type.
Interval Prover::range_of_table(TermId table, TypeId scalar) {
  TypeId element = terms[table].type;
  while (cx_.types[element].element) element = cx_.types[element].element;
  if (!Types::is_integer(element)) return Interval::of(scalar);
  const auto [known, is_new] = lasting_.try_emplace(table);
  if (is_new) known->second = range_of_scalars(cx_.constants, ConstId(terms[table].detail));
  return known->second;
}

Interval Prover::range_of_sources(TermId id) {
  const Interval all = Interval::of(terms[id].type);
  if (const auto [known, is_new] = lasting_.try_emplace(id, all); !is_new) return known->second;
  const std::vector<Source>& ways = sources(id);
  if (ways.empty()) return all;
  // The answer is kept, so it gets work and hypotheses of its own.
  const int fuel = fuel_;
  const std::vector<Goal> hypotheses = std::exchange(hypotheses_, {});
  std::optional<Interval> known;
  for (const Source& way : ways) {
    fuel_ = kProofFuel;
    const Interval each = range(way.term, way.at);
    known = known ? known->hull(each) : each;
    if (all.is_within(*known)) break;
  }
  fuel_ = kProofFuel;
  lasting_[id] = *known;
  lasting_[id] = range_of_counter(id, ways, *known);
  fuel_ = fuel;
  hypotheses_ = hypotheses;
  return lasting_[id];
}

/// A loop's phi never passes its first value in the direction that it does not go.
Interval Prover::range_of_counter(TermId id, std::span<const Source> ways, Interval known) {
  const Term phi = terms[id];
  if (!phi.value() || ways.size() != 2) return known;
  const Function& function = module_.functions[phi.function];
  if (function.insts[phi.value()].op != Op::Phi ||
      function.loop_at(terms.block_of(phi.function, phi.value())) == nullptr) {
    return known;
  }
  const Interval first = range(ways[0].term, ways[0].at);
  const Term next = terms[ways[1].term];
  if (next.is(BinaryOp::Add) && (next.parts[0] == id || next.parts[1] == id)) {
    const Interval stride = range(next.parts[next.parts[0] == id ? 1 : 0], ways[1].at);
    if (stride.low >= 0 &&
        range(id, ways[1].at).high + stride.high <= Interval::of(phi.type).high) {
      known.low = std::max(known.low, first.low);
    }
  } else if (first.high >= 0 && at_most_by_sources(id, 0, terms.number(phi.type, first.high))) {
    known.high = std::min(known.high, first.high);
  }
  return known;
}

const std::vector<Prover::Source>& Prover::sources(TermId id) {
  if (const auto known = sources_.find(id); known != sources_.end()) return known->second;
  std::vector<Source> found = find_sources(id);
  return sources_[id] = std::move(found);
}

std::vector<Prover::Source> Prover::find_sources(TermId id) {
  const Term term = terms[id];
  std::vector<Source> found;
  if (term.kind == Term::Kind::Member) {
    found = sources(term.parts[0]);
    for (Source& way : found) way.term = terms.member(way.term, term.detail);
  }
  if (!term.value()) return found;
  const Function& function = module_.functions[term.function];
  const Inst& inst = function.insts[term.value()];
  if (inst.op == Op::Phi) {
    const Relations& flow = relations(term.function);
    const BlockId block = terms.block_of(term.function, term.value());
    for (size_t i = 0; const Operand incoming : function.operands_of(term.value())) {
      found.push_back(
          {terms.of(term.function, incoming), flow.edge(flow.predecessors[block][i++], block)});
    }
  } else if (inst.op == Op::Parameter) {
    for (const Point call : callers_[term.function]) {
      const Function& caller = module_.functions[call.function];
      const auto arguments = caller.operands_of(caller.insts_of(call.block)[call.position]);
      found.push_back({terms.of(call.function, arguments[inst.detail]), call});
    }
  } else if (inst.op == Op::Call) {
    const Function& callee = module_.functions[inst.callee()];
    for (const BlockId block : callee.blocks.ids()) {
      const auto* exit = std::get_if<Return>(&callee.blocks[block].terminator);
      if (exit == nullptr || !exit->value) continue;
      found.push_back({terms.of(inst.callee(), exit->value), {inst.callee(), block, Point::kEnd}});
    }
  }
  return found;
}

bool Prover::at_most(TermId lesser, Wide gap, TermId greater, Point at) {
  if (lesser == greater) return gap <= 0;
  const Step step(*this);
  if (!step) return false;
  std::vector<Relation> bounds = relations(at.function).of(lesser, at);
  std::erase_if(bounds, [](const Relation& each) { return each.kind != Relation::Kind::AtMost; });
  for (const Relation& bound : bounds) {
    if (bound.other == greater && bound.gap >= gap) return true;
  }
  if (range(lesser, at).high + gap <= range(greater, at).low) return true;
  for (const Relation& bound : bounds) {
    // An equality would lead back and forth.
    const auto leads_back = [&](const Relation& other) {
      return other.kind == Relation::Kind::AtMost && other.other == lesser && bound.other > lesser;
    };
    if (std::ranges::none_of(relations(at.function).of(bound.other, at), leads_back) &&
        at_most(bound.other, gap - bound.gap, greater, at)) {
      return true;
    }
  }
  return at_most_by_form(lesser, gap, greater, at) ||
         (gap <= 1 && is_row_major_index(lesser, greater, at)) ||
         at_most_by_sources(lesser, gap, greater);
}

bool Prover::at_most_by_form(TermId lesser, Wide gap, TermId greater, Point at) {
  const Term term = terms[lesser];
  const auto part = [&](size_t index) { return range(term.parts[index], at); };
  const auto through = [&](size_t index, Wide more = 0) {
    return at_most(term.parts[index], gap + more, greater, at);
  };
  // Wrapping can only raise an unsigned difference.
  if (const Term bound = terms[greater];
      bound.is(BinaryOp::Sub) && !Types::is_signed(bound.type) &&
      at_most(lesser, gap + range(bound.parts[1], at).high, bound.parts[0], at)) {
    return true;
  }
  for (const EntryPoint& entry : module_.entry_points) {
    if (!entry.has_open_threads()) continue;
    if (const TermId end = end_of_local_id(module_, entry, terms, lesser)) {
      return at_most(end, gap - 1, greater, at);
    }
  }
  if (term.kind == Term::Kind::Min) return through(0) || through(1);
  if (term.kind == Term::Kind::Max) return through(0) && through(1);
  if (term.kind == Term::Kind::Select) return through(1) && through(2);
  if (term.kind == Term::Kind::Cast) {
    return Types::is_integer(terms[term.parts[0]].type) && part(0).low >= 0 && through(0);
  }
  if (term.kind != Term::Kind::Binary) return false;
  switch (term.binary_op()) {
    // Wrapping can only lower a sum with a number that is not negative.
    case BinaryOp::Add:
      return (part(1).low >= 0 && through(0, part(1).high)) ||
             (part(0).low >= 0 && through(1, part(0).high));
    case BinaryOp::Sub:
      if (part(1).low < 0) return false;
      return (part(0).low - part(1).high >= Interval::of(term.type).low ||
              at_most(term.parts[1], 0, term.parts[0], at)) &&
             through(0, -part(1).low);
    case BinaryOp::Rem:
      return (part(1).low >= 1 && through(1, -1)) || (part(0).low >= 0 && through(0));
    case BinaryOp::Div: return part(0).low >= 0 && part(1).low >= 0 && through(0);
    case BinaryOp::Shr: return part(0).low >= 0 && through(0);
    case BinaryOp::BitAnd:
      return (part(0).low >= 0 && through(0)) || (part(1).low >= 0 && through(1));
    default: return false;
  }
}

/// `greater` must have the same value at each source as where the question is asked.
bool Prover::at_most_by_sources(TermId lesser, Wide gap, TermId greater) {
  const std::vector<Source>& ways = sources(lesser);
  if (ways.empty() || ways.size() > kMostSourcesFollowed) return false;
  TermId root = lesser;
  while (!terms[root].value()) root = terms[root].parts[0];
  const FunctionId function = terms[root].function;
  const ValueId value = terms[root].value();
  const bool is_phi = module_.functions[function].insts[value].op == Op::Phi;
  if (!(is_phi ? terms.is_fixed_before(greater, terms.block_of(function, value))
               : terms.is_closed(greater))) {
    return false;
  }
  for (const Goal& assumed : hypotheses_) {
    if (assumed.lesser == lesser && assumed.greater == greater) return assumed.gap >= gap;
  }
  hypotheses_.push_back({lesser, gap, greater});
  const bool holds = std::ranges::all_of(
      ways, [&](const Source& way) { return at_most(way.term, gap, greater, way.at); });
  hypotheses_.pop_back();
  return holds;
}

/// `row * width + column` is below `length` if `column < width` and `row < height`, where one of
/// `width` and `height` is `length` divided by the other. Nothing wraps then.
bool Prover::is_row_major_index(TermId index, TermId length, Point at) {
  const TypeId type = terms[index].type;
  if (Types::is_signed(type) || terms[length].type != type) return false;
  std::vector<TermId> summands;
  collect_summands(terms, index, summands, 0);
  if (summands.size() > kMostSummands) return false;
  for (size_t i = 0; i < summands.size(); ++i) {
    const Term product = terms[summands[i]];
    if (!product.is(BinaryOp::Mul)) continue;
    TermId column;
    for (size_t j = 0; j < summands.size(); ++j) {
      if (j != i)
        column = column ? terms.binary(BinaryOp::Add, type, column, summands[j]) : summands[j];
    }
    if (!column) column = terms.number(type, 0);
    for (const size_t side : {0, 1}) {
      const TermId row = product.parts[side];
      const TermId width = product.parts[1 - side];
      const bool is_quotient = terms[width].is(BinaryOp::Div) && terms[width].parts[0] == length;
      const TermId height =
          is_quotient ? terms[width].parts[1] : terms.binary(BinaryOp::Div, type, length, width);
      if (at_most(column, 1, width, at) && at_most(row, 1, height, at)) return true;
    }
  }
  return false;
}

}  // namespace gpuc::mir
