#include "middle/analysis/terms.h"

#include <algorithm>

#include "frontend/base/hash.h"
#include "frontend/types/formula.h"
#include "frontend/values/fold.h"
#include "middle/mir/addresses.h"

namespace gpuc::mir {
namespace {

/// A value that is computed in more steps than this becomes a leaf.
constexpr uint32_t kDeepestTerm = 48;
constexpr int kEvaluationFuel = 256;

bool is_commutative(BinaryOp op) {
  using enum BinaryOp;
  return op == Add || op == Mul || op == BitAnd || op == BitOr || op == BitXor || op == Eq ||
         op == Ne;
}

bool is_discrete(TypeId scalar) { return scalar == ty::kBool || Types::is_integer(scalar); }

std::optional<BinaryOp> comparison_of(Intrinsic which) {
  using enum Intrinsic;
  if (which == i_equal) return BinaryOp::Eq;
  if (which == i_not_equal) return BinaryOp::Ne;
  if (which == s_less || which == u_less) return BinaryOp::Lt;
  if (which == s_less_equal || which == u_less_equal) return BinaryOp::Le;
  return std::nullopt;
}

}  // namespace

bool is_read_only(const Global& global) {
  return !global.writable && global.storage != Storage::Workgroup && !global.coherent &&
         !global.has_writable_alias && global.builtin != BuiltIn::helper_invocation;
}

Terms::Terms(const Module& module, const Context& cx)
    : module_(module), cx_(cx), tables_(module.functions.size()) {}

Terms::Tables& Terms::tables(FunctionId id) {
  Tables& tables = tables_[id];
  const Function& function = module_.functions[id];
  if (tables.terms.empty()) {
    tables.terms.resize(function.insts.size());
    tables.blocks.resize(function.insts.size());
    for (const BlockId block : function.blocks.ids()) {
      for (const ValueId value : function.insts_of(block)) tables.blocks[value] = block;
    }
  }
  return tables;
}

TypeId Terms::plain(TypeId type) const {
  if (cx_.types.kind(type) == TypeKind::Enum) type = cx_.types.scalar_of(type);
  return type == ty::kUsize ? ty::kU32 : type == ty::kIsize ? ty::kI32 : type;
}

TermId Terms::intern(Term term) {
  term.type = plain(term.type);
  uint64_t hash =
      hash_mix(static_cast<uint64_t>(term.kind) << 32 | term.function.index, term.detail);
  BlockId newest = term.value() ? block_of(term.function, term.value()) : BlockId();
  for (const TermId part : term.parts) {
    hash = hash_mix(hash, part.index);
    if (part && newest_[part] && !(newest && newest > newest_[part])) newest = newest_[part];
  }
  return index_.intern(
      hash, [&](TermId known) { return terms_[known] == term; },
      [&] {
        newest_.add(newest);
        return terms_.add(term);
      });
}

TermId Terms::number(TypeId type, uint64_t bits) {
  return intern({Term::Kind::Number, type, bits});
}

TermId Terms::constant(ConstId id) {
  const Constant value = cx_.constants[id];
  if (Types::is_scalar(plain(value.type))) return number(value.type, value.bits);
  return intern({Term::Kind::Table, value.type, id.index});
}

TermId Terms::leaf(FunctionId function, ValueId value) {
  const TypeId type = module_.functions[function].insts[value].type;
  return intern({Term::Kind::Value, type, value.index, {}, function});
}

TermId Terms::binary(BinaryOp op, TypeId result, TermId left, TermId right) {
  if (op == BinaryOp::Gt) return binary(BinaryOp::Lt, result, right, left);
  if (op == BinaryOp::Ge) return binary(BinaryOp::Le, result, right, left);
  const auto is_number = [&](TermId id) { return terms_[id].kind == Term::Kind::Number; };
  if (is_number(left) && is_number(right)) {
    const auto bits =
        scalar::binary(op, terms_[left].type, terms_[left].detail, terms_[right].detail);
    if (bits) return number(result, *bits);
  }
  // A number stands on the right.
  if (is_commutative(op) && std::pair(is_number(right), right) < std::pair(is_number(left), left)) {
    std::swap(left, right);
  }
  // A cast between integers of one width keeps the bits, and so whether they equal a number's.
  if (const Term cast = terms_[left]; cast.kind == Term::Kind::Cast && is_number(right) &&
                                      (op == BinaryOp::Eq || op == BinaryOp::Ne)) {
    const TypeId source = terms_[cast.parts[0]].type;
    if (Types::is_integer(source) && Types::bits(source) == Types::bits(cast.type)) {
      return binary(op, result, cast.parts[0], number(source, terms_[right].detail));
    }
  }
  return intern({Term::Kind::Binary, result, static_cast<uint64_t>(op), {left, right}});
}

TermId Terms::of(FunctionId function, Operand operand, uint32_t depth) {
  if (operand.constant()) return constant(operand.constant());
  const ValueId value = operand.value();
  if (const TermId known = tables(function).terms[value]) return known;
  const TermId term = depth < kDeepestTerm ? compute(function, value, {}, depth + 1) : TermId();
  return tables(function).terms[value] = term ? term : leaf(function, value);
}

/// Nothing unless the place is in a constant or a global.
TermId Terms::of_place(FunctionId function, PlaceId id, uint32_t depth) {
  const Place& place = module_.functions[function].places[id];
  if (place.kind == Place::Kind::Constant) return constant(ConstId(place.index));
  if (place.kind == Place::Kind::Global)
    return intern({Term::Kind::Global, place.type, place.index});
  const TermId base = place.base ? of_place(function, place.base, depth) : TermId();
  if (!base) return {};
  if (!place.element) return member(base, place.index, depth);
  return intern({Term::Kind::Element, place.type, 0, {base, of(function, place.element, depth)}});
}

TermId Terms::formula(TypeId id) {
  const TypeId type = scalar_type_of(cx_.types, id);
  if (cx_.types.kind(id) == TypeKind::Value) return number(type, cx_.types.tag(id));
  if (const auto known = formulas_.find(id); known != formulas_.end()) return known->second;
  const auto [op, detail, by_default, operands] = formula_of(cx_.types, id);
  std::array<TermId, 3> parts;
  for (size_t i = 0; op > FormulaOp::Share && i < operands.size(); ++i) {
    parts[i] = formula(operands[i]);
  }
  TermId& term = formulas_[id];
  switch (op) {
    case FormulaOp::Constant:
    case FormulaOp::Share:
    case FormulaOp::Intrinsic: return term = intern({Term::Kind::Chosen, type, id.index});
    case FormulaOp::Unary:
      return term = static_cast<UnaryOp>(detail) == UnaryOp::Not
                        ? intern({Term::Kind::Not, type, 0, parts})
                        : binary(BinaryOp::Sub, type, number(type, 0), parts[0]);
    case FormulaOp::Binary:
      return term = binary(static_cast<BinaryOp>(detail), type, parts[0], parts[1]);
    case FormulaOp::Cast: return term = intern({Term::Kind::Cast, type, 0, parts});
    case FormulaOp::Select: break;
  }
  return term = intern({Term::Kind::Select, type, 0, parts});
}

TermId Terms::length(FunctionId function, PlaceId place) {
  const TypeId type = module_.functions[function].places[place].type;
  if (const TypeId open = cx_.types.open_length(type)) return formula(open);
  if (cx_.types.kind(type) != TypeKind::Slice) return number(ty::kU32, cx_.types[type].count);
  if (const auto address = address_of(module_, module_.functions[function], place)) {
    return of(function, address->length);
  }
  return intern({Term::Kind::Length, ty::kU32, 0, {of_place(function, place, 0)}});
}

TermId Terms::member(TermId id, uint32_t index, uint32_t depth) {
  const Term whole = terms_[id];
  if (whole.kind == Term::Kind::Table) {
    return constant(cx_.constants.member(ConstId(whole.detail), index));
  }
  const uint64_t key = uint64_t{id.index} << 32 | index;
  if (const auto known = members_.find(key); known != members_.end()) return known->second;
  TermId part;
  if (whole.value() && depth < kDeepestTerm) {
    part = look_into(whole.function, whole.value(), index, depth + 1);
  }
  if (!part) part = intern({Term::Kind::Member, cx_.types.member(whole.type, index), index, {id}});
  return members_[key] = part;
}

/// A member of an aggregate value, if the instruction that made the value shows it.
TermId Terms::look_into(FunctionId id, ValueId value, uint32_t index, uint32_t depth) {
  const Function& function = module_.functions[id];
  const Inst& inst = function.insts[value];
  const auto operands = function.operands_of(value);
  if (const Operand known = function.known_member(value, index, cx_.constants)) {
    return of(id, known, depth);
  }
  if (inst.op == Op::Insert) return member(of(id, operands[0], depth), index, depth);
  if (inst.op == Op::Swizzle) {
    return member(of(id, operands[0], depth), inst.detail >> 8 * index & 3, depth);
  }
  return cx_.types.kind(inst.type) == TypeKind::Vector ? compute(id, value, index, depth)
                                                       : TermId();
}

/// The term of an instruction, or of one component of it. Nothing if it is a leaf.
TermId Terms::compute(FunctionId id, ValueId value, std::optional<uint32_t> component,
                      uint32_t depth) {
  const Function& function = module_.functions[id];
  const Inst& inst = function.insts[value];
  const auto operands = function.operands_of(value);
  if (inst.op == Op::Formula) return formula(inst.formula());
  if (inst.op == Op::Extract && !component) {
    return member(of(id, operands[0], depth), inst.detail, depth);
  }
  if (inst.op == Op::Length) {
    const bool is_known =
        cx_.types.kind(function.places[operands[0].place()].type) != TypeKind::RuntimeArray;
    return is_known ? length(id, operands[0].place()) : TermId();
  }
  if (inst.op == Op::Load && !component) {
    const Place& root = function.places[function.root_of(operands[0].place())];
    const bool may_change =
        root.kind == Place::Kind::Global && !is_read_only(module_.globals[GlobalId(root.index)]);
    return may_change ? TermId() : of_place(id, operands[0].place(), depth);
  }

  const TypeId type = plain(component ? cx_.types[inst.type].element : inst.type);
  const bool is_operation =
      inst.op == Op::Unary || inst.op == Op::Binary || inst.op == Op::Cast ||
      inst.op == Op::Select ||
      (inst.op == Op::Intrinsic && info(inst.intrinsic).effect == Effect::Pure);
  if (!is_operation || !is_discrete(type) || operands.empty() || operands.size() > 3) return {};
  std::array<TermId, 3> parts;
  for (size_t i = 0; i < operands.size(); ++i) {
    const TypeId given = function.type_of(operands[i], cx_.constants);
    if (operands[i].place() || !is_discrete(cx_.types.scalar_of(given))) return {};
    const bool is_vector = cx_.types.kind(given) == TypeKind::Vector;
    if (is_vector && !component && inst.op != Op::Intrinsic) return {};
    parts[i] = of(id, operands[i], depth);
    if (is_vector && component) parts[i] = member(parts[i], *component, depth);
  }
  if (inst.op == Op::Binary) return binary(inst.binary_op(), type, parts[0], parts[1]);
  if (inst.op == Op::Select) return intern({Term::Kind::Select, type, 0, parts});
  if (inst.op == Op::Intrinsic) {
    return intrinsic(inst.intrinsic, type, std::span(parts).first(operands.size()), depth);
  }
  if (inst.op == Op::Cast) {
    return terms_[parts[0]].type == type ? parts[0] : intern({Term::Kind::Cast, type, 0, parts});
  }
  if (inst.unary_op() == UnaryOp::Not) return intern({Term::Kind::Not, type, 0, parts});
  return binary(BinaryOp::Sub, type, number(type, 0), parts[0]);
}

TermId Terms::intrinsic(Intrinsic which, TypeId type, std::span<const TermId> in, uint32_t depth) {
  using enum Intrinsic;
  const auto pair = [&](Term::Kind kind, TermId left, TermId right) {
    return intern({kind, type, 0, {std::min(left, right), std::max(left, right)}});
  };
  if (const auto op = comparison_of(which)) return binary(*op, type, in[0], in[1]);
  if (which == u_min || which == s_min) return pair(Term::Kind::Min, in[0], in[1]);
  if (which == u_max || which == s_max) return pair(Term::Kind::Max, in[0], in[1]);
  if (which == u_clamp || which == s_clamp) {
    return pair(Term::Kind::Min, pair(Term::Kind::Max, in[0], in[1]), in[2]);
  }
  if (which == any || which == all) {
    TermId result = member(in[0], 0, depth);
    for (uint32_t i = 1; i < cx_.types.member_count(terms_[in[0]].type); ++i) {
      const TermId next = member(in[0], i, depth);
      result = binary(which == any ? BinaryOp::BitOr : BinaryOp::BitAnd, type, result, next);
    }
    return result;
  }
  if (in.size() != 1 || !Types::is_scalar(terms_[in[0]].type)) return {};
  return intern({Term::Kind::Intrinsic, type, static_cast<uint64_t>(which), {in[0]}});
}

std::optional<uint64_t> Terms::evaluate(TermId id, const Leaf& leaf) const {
  int fuel = kEvaluationFuel;
  return evaluate(id, leaf, fuel);
}

std::optional<uint64_t> Terms::evaluate(TermId id, const Leaf& leaf, int& fuel) const {
  using enum Term::Kind;
  const Term term = terms_[id];
  if (term.kind == Number) return term.detail;
  if (term.kind < Not) return leaf(id);
  if (term.kind == Intrinsic || --fuel < 0) return std::nullopt;
  const TypeId given = terms_[term.parts[0]].type;
  const auto first = evaluate(term.parts[0], leaf, fuel);
  if (given == ty::kBool && (term.is(BinaryOp::BitAnd) || term.is(BinaryOp::BitOr))) {
    // Either side can decide these alone.
    const uint64_t deciding = term.is(BinaryOp::BitOr) ? 1 : 0;
    const auto second = first == deciding ? first : evaluate(term.parts[1], leaf, fuel);
    return first || second == deciding ? second : std::nullopt;
  }
  if (!first) return std::nullopt;
  if (term.kind == Not) return scalar::unary(UnaryOp::Not, given, *first);
  if (term.kind == Cast) return scalar::cast(given, term.type, *first);
  if (term.kind == Select) return evaluate(term.parts[*first != 0 ? 1 : 2], leaf, fuel);
  const auto second = evaluate(term.parts[1], leaf, fuel);
  if (!second) return std::nullopt;
  if (term.kind == Binary) return scalar::binary(term.binary_op(), given, *first, *second);
  const bool is_less = scalar::binary(BinaryOp::Lt, given, *first, *second) != 0;
  return is_less == (term.kind == Min) ? first : second;
}

}  // namespace gpuc::mir
