#include "middle/analysis/relations.h"

#include <algorithm>

namespace gpuc::mir {
namespace {

constexpr int kMostConjuncts = 64;
/// A term that is tested thousands of times is looked up among the nearest and the earliest tests.
constexpr size_t kNearestRelations = 48;
constexpr size_t kEarliestRelations = 16;
constexpr size_t kMostRelations = 12;

}  // namespace

Relations::Relations(const Module& module, FunctionId id, Terms& terms, Checks checks)
    : predecessors(module.functions[id]),
      dominance(module.functions[id], predecessors),
      id_(id),
      function_(module.functions[id]),
      terms_(terms) {
  for (const BlockId block : function_.blocks.ids()) {
    fuel_ = kMostConjuncts;
    if (predecessors[block].size() == 1) assume_edge(predecessors[block][0], block, {id, block});
    for (uint32_t next = 1; const ValueId value : function_.insts_of(block)) {
      if (checks == Checks::Hold && is_check(function_.insts[value])) {
        fuel_ = kMostConjuncts;
        assume(terms.of(id, function_.operands_of(value)[0]), true, {id, block, next});
      }
      ++next;
    }
    if (!std::holds_alternative<Branch>(function_.blocks[block].terminator)) continue;
    for_each_target(function_, block, [&](BlockId target) {
      fuel_ = kMostConjuncts;
      if (predecessors[target].size() > 1) assume_edge(block, target, edge(block, target));
    });
  }
}

Point Relations::edge(BlockId from, BlockId to) const {
  const auto* branch = std::get_if<Branch>(&function_.blocks[from].terminator);
  if (branch == nullptr) return {id_, from, Point::kEnd};
  return {id_, from, branch->if_true == to ? Point::kTrueEdge : Point::kFalseEdge};
}

std::vector<Relation> Relations::of(TermId term, Point at) const {
  const auto found = relations_.find(term);
  if (found == relations_.end()) return {};
  const std::vector<Relation>& all = found->second;
  const size_t before = std::ranges::upper_bound(all, at, {}, &Relation::from) - all.begin();
  std::vector<Relation> holding;
  for (size_t i = before; i-- > 0 && holding.size() < kMostRelations;) {
    if (before - i > kNearestRelations) i = std::min(i, kEarliestRelations - 1);
    const Point from = all[i].from;
    if (from.position > Point::kEnd ? from == at : dominance.dominates(from.block, at.block)) {
      holding.push_back(all[i]);
    }
  }
  return holding;
}

void Relations::add(TermId term, const Relation& relation) {
  if (terms_[term].kind != Term::Kind::Number) relations_[term].push_back(relation);
}

void Relations::order(TermId lesser, uint8_t gap, TermId greater, Point at) {
  add(lesser, {Relation::Kind::AtMost, gap, greater, at});
  add(greater, {Relation::Kind::AtLeast, gap, lesser, at});
}

void Relations::assume_edge(BlockId from, BlockId to, Point at) {
  if (const auto* branch = std::get_if<Branch>(&function_.blocks[from].terminator)) {
    assume(terms_.of(id_, branch->condition), branch->if_true == to, at);
  }
}

void Relations::assume(TermId condition, bool holds, Point at) {
  if (--fuel_ < 0) return;
  const Term term = terms_[condition];
  const auto [left, right, unused] = term.parts;
  if (term.kind == Term::Kind::Not) return assume(left, !holds, at);
  add(condition, {holds ? Relation::Kind::IsTrue : Relation::Kind::IsFalse, 0, {}, at});
  if (term.value()) return assume_phi(term.value(), holds, at);
  if (term.is(holds ? BinaryOp::BitAnd : BinaryOp::BitOr)) {
    assume(left, holds, at);
    assume(right, holds, at);
  }
  if (term.kind != Term::Kind::Binary || !Types::is_integer(terms_[left].type)) return;
  if (term.is(BinaryOp::Lt) || term.is(BinaryOp::Le)) {
    const uint8_t gap = term.is(BinaryOp::Lt) == holds ? 1 : 0;
    order(holds ? left : right, gap, holds ? right : left, at);
  } else if (term.is(BinaryOp::Eq) == holds) {
    order(left, 0, right, at);
    order(right, 0, left, at);
  } else {
    add(left, {Relation::Kind::Differs, 0, right, at});
  }
}

/// `a && b` is a phi that can be true only by one way, so that way was taken.
void Relations::assume_phi(ValueId phi, bool holds, Point at) {
  const BlockId merge = terms_.block_of(id_, phi);
  if (function_.insts[phi].op != Op::Phi || function_.loop_at(merge) != nullptr) return;
  const auto incoming = function_.operands_of(phi);
  std::optional<size_t> way;
  for (size_t i = 0; i < incoming.size(); ++i) {
    const auto* branch = std::get_if<Branch>(&function_.blocks[predecessors[merge][i]].terminator);
    const bool is_ruled_out = incoming[i] == Constants::boolean(!holds) ||
                              (branch != nullptr && branch->condition == incoming[i] &&
                               (branch->if_true == merge) != holds);
    if (is_ruled_out) continue;
    if (way) return;
    way = i;
  }
  if (!way) return;
  assume(terms_.of(id_, incoming[*way]), holds, at);
  BlockId block = predecessors[merge][*way];
  assume_edge(block, merge, at);
  for (; block > dominance.parent(merge) && fuel_-- > 0; block = dominance.parent(block)) {
    if (predecessors[block].size() == 1) assume_edge(predecessors[block][0], block, at);
  }
}

}  // namespace gpuc::mir
