// A struct whose fields change one by one, as an iterator's do, would be one phi of the whole
// struct, in which no analysis sees a counter. With an array in it, all of it would stay in memory.
// So such a local becomes one for each field:
//
//     items.left.start += 1        start += 1
//     f(items)                     f(Parts { source, left: Range { start, end } })
#include <algorithm>

#include "middle/mir/graph.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// Each copy of the whole takes an instruction for each field, so a larger struct stays whole.
constexpr uint32_t kMostFields = 64;

class Splitting {
 public:
  Splitting(Function& function, Context& cx)
      : function_(function), cx_(cx), first_field_(function.locals.size()) {}

  void run(bool splits_all) {
    if (!choose(splits_all)) return;
    std::vector<ValueId> written;
    for (const BlockId block : function_.blocks.ids()) {
      written.assign(function_.insts_of(block).begin(), function_.insts_of(block).end());
      insts_.clear();
      for (const ValueId value : written) rewrite(value);
      function_.set_insts(block, insts_);
    }
    // What lies inside a field keeps its base, so the places of fields change last, and in place.
    std::vector<std::pair<PlaceId, LocalId>> fields;
    for (const PlaceId id : function_.places.ids()) {
      if (is_record(function_.places[id].type)) continue;
      if (const LocalId field = first_field_at(id)) fields.emplace_back(id, field);
    }
    for (const auto& [id, field] : fields) {
      function_.places[id] = {Place::Kind::Local, function_.places[id].type, {}, field.index};
    }
  }

 private:
  bool is_record(TypeId type) const {
    const TypeKind kind = cx_.types.kind(type);
    return (kind == TypeKind::Struct || kind == TypeKind::Tuple) &&
           cx_.types.member_count(type) != 0;
  }

  /// It counts through nested structs, and stops soon after the limit.
  uint32_t count_fields(TypeId type) const {
    if (!is_record(type)) return 1;
    uint32_t count = 0;
    for (uint32_t i = 0; i < cx_.types.member_count(type) && count <= kMostFields; ++i) {
      count += count_fields(cx_.types.member(type, i));
    }
    return count;
  }

  void declare_fields(Local local) {
    if (!is_record(local.type)) return void(function_.locals.add(local));
    const TypeId whole = local.type;
    for (uint32_t i = 0; i < cx_.types.member_count(whole); ++i) {
      local.type = cx_.types.member(whole, i);
      declare_fields(local);
    }
  }

  /// Takes the locals that are stored to in part, and never lent. It is false if there is none.
  bool choose(bool splits_all) {
    const auto holds_record = [&](const Local& local) { return is_record(local.type); };
    if (std::ranges::none_of(function_.locals, holds_record)) return false;
    enum class Fate : uint8_t { Whole, Split, Lent };
    Store<LocalId, Fate> fates(function_.locals.size(), splits_all ? Fate::Split : Fate::Whole);
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId value : function_.insts_of(block)) {
        const Op op = function_.insts[value].op;
        for (const Operand operand : function_.operands_of(value)) {
          const LocalId local = operand.place() ? function_.local_of(operand.place()) : LocalId();
          if (!local || op == Op::Load) continue;
          const Place& place = function_.places[operand.place()];
          if (op != Op::Store && is_record(place.type)) fates[local] = Fate::Lent;
          if (op == Op::Store && place.base) fates[local] = std::max(fates[local], Fate::Split);
        }
      }
    }
    for (const LocalId id : fates.ids()) {
      const Local local = function_.locals[id];
      if (fates[id] != Fate::Split || !is_record(local.type)) continue;
      if (count_fields(local.type) > kMostFields) continue;
      first_field_[id] = LocalId(function_.locals.size());
      declare_fields(local);
    }
    return function_.locals.size() != fates.size();
  }

  /// The new local of the first field in a place. It gives none if the place is in a local that
  /// stays whole, or inside a field.
  LocalId first_field_at(PlaceId id) const {
    const Place& place = function_.places[id];
    if (!place.base) {
      const bool is_old = place.kind == Place::Kind::Local && place.index < first_field_.size();
      return is_old ? first_field_[LocalId(place.index)] : LocalId();
    }
    const TypeId whole = function_.places[place.base].type;
    LocalId field = is_record(whole) ? first_field_at(place.base) : LocalId();
    for (uint32_t i = 0; field && i < place.index; ++i) {
      field.index += count_fields(cx_.types.member(whole, i));
    }
    return field;
  }

  void rewrite(ValueId value) {
    const Inst inst = function_.insts[value];
    const bool is_access = inst.op == Op::Load || inst.op == Op::Store;
    const PlaceId place = is_access ? function_.operands_of(value)[0].place() : PlaceId();
    const TypeId type = place ? function_.places[place].type : ty::kUnit;
    LocalId next = is_record(type) ? first_field_at(place) : LocalId();
    at_ = inst.span;
    if (!next) {
      insts_.push_back(value);
    } else if (inst.op == Op::Store) {
      store(function_.operands_of(value)[1], type, next);
    } else {
      // The last instruction of the new ones takes the old one's id.
      const Inst whole = function_.insts[load(type, next)];
      function_.insts[insts_.back() = value] = whole;
    }
  }

  ValueId add(Op op, TypeId type, std::span<const Operand> operands, uint32_t detail = 0) {
    return insts_.emplace_back(function_.add(op, type, at_, operands, detail));
  }

  Operand take_field(TypeId type, LocalId& next) {
    return function_.places.add({Place::Kind::Local, type, {}, next.index++});
  }

  ValueId load(TypeId type, LocalId& next) {
    if (!is_record(type)) return add(Op::Load, type, std::array{take_field(type, next)});
    std::vector<Operand> members(cx_.types.member_count(type));
    for (uint32_t i = 0; i < members.size(); ++i)
      members[i] = load(cx_.types.member(type, i), next);
    return add(Op::Construct, type, members);
  }

  void store(Operand value, TypeId type, LocalId& next) {
    if (!is_record(type))
      return void(add(Op::Store, ty::kUnit, std::array{take_field(type, next), value}));
    for (uint32_t i = 0; i < cx_.types.member_count(type); ++i) {
      const TypeId member = cx_.types.member(type, i);
      Operand part = function_.is_undefined(value)
                         ? add(Op::Undefined, member, {})
                         : function_.known_member(value, i, cx_.constants);
      if (!part) part = add(Op::Extract, member, {&value, 1}, i);
      store(part, member, next);
    }
  }

  Function& function_;
  Context& cx_;
  /// For each local that is split, the first of those that replace it.
  Store<LocalId, LocalId> first_field_;
  std::vector<ValueId> insts_;
  Span at_;
};

}  // namespace

void split_locals(Function& function, bool splits_all, Context& cx) {
  Splitting(function, cx).run(splits_all);
}

}  // namespace gpuc::mir
