#include "middle/build/constants.h"

#include <map>

#include "frontend/types/formula.h"

namespace gpuc::mir {
namespace {

class ConstantBorrower {
 public:
  ConstantBorrower(Span span, Writer& out, Context& cx)
      : span_(span), out_(out), types_(cx.types), constants_(cx.constants) {}

  /// Lays out each slice in the value, once.
  void gather(ConstId value, TypeId type) {
    if (!has_referents(value, type)) return;
    if (types_.open_length(type)) return gather(constants_.member(value, 0), types_[type].element);
    if (types_.kind(type) != TypeKind::Reference) {
      for (uint32_t i = 0; i < types_.member_count(type); ++i) {
        gather(constants_.member(value, i), types_.member(type, i));
      }
      return;
    }
    const ConstId referent = constants_.member(value, 0);
    const Type list = types_[constants_[referent].type];
    gather(referent, constants_[referent].type);
    if (!is_in_table(referent, type)) return;
    std::vector<ConstId>& table = tables_[list.element];
    if (!starts_.try_emplace(referent, table.size()).second) return;
    for (uint32_t i = 0; i < list.count; ++i) table.push_back(constants_.member(referent, i));
  }

  Operand write(ConstId value, TypeId type) {
    if (!has_referents(value, type) && !is_open(value, type)) return value;
    if (Types::is_scalar(type) || types_.kind(type) == TypeKind::Enum) {
      return out_.number(constants_.formula(value), type, span_);
    }
    if (types_.open_length(type)) {
      return out_.repeat(write(constants_.member(value, 0), types_[type].element), type, span_);
    }
    if (types_.kind(type) == TypeKind::Reference) return borrow(constants_.member(value, 0), type);
    std::vector<Operand> members(types_.member_count(type));
    for (uint32_t i = 0; i < members.size(); ++i) {
      members[i] = write(constants_.member(value, i), types_.member(type, i));
    }
    return out_.construct(members, type, span_);
  }

 private:
  bool has_referents(ConstId value, TypeId type) const {
    return !constants_[value].members.empty() && types_.holds_reference(type);
  }

  bool is_open(ConstId value, TypeId type) const {
    return constants_.is_open(value) || (open_part(types_, type) && !constants_.is_all_zero(value));
  }

  bool is_in_table(ConstId referent, TypeId reference) const {
    return types_.kind(types_[reference].element) == TypeKind::Slice &&
           !types_.open_length(constants_[referent].type);
  }

  Operand borrow(ConstId referent, TypeId reference) {
    const TypeId type = constants_[referent].type;
    const Type list = types_[type];
    if (!is_in_table(referent, reference) || tables_.at(list.element).size() == list.count) {
      return out_.borrow(write(referent, type), reference, span_);
    }
    if (!places_.contains(list.element)) {
      const std::vector<ConstId>& table = tables_.at(list.element);
      const TypeId whole = types_.array(list.element, table.size());
      const Operand place = out_.address(write(constants_.aggregate(whole, table), whole), span_);
      places_.emplace(list.element, place);
    }
    const Operand operands[] = {places_.at(list.element),
                                constants_.scalar(ty::kUsize, starts_.at(referent)),
                                constants_.scalar(ty::kUsize, list.count)};
    return out_.intrinsic(Intrinsic::subslice, FunctionId(0), operands, reference, span_);
  }

  Span span_;
  Writer& out_;
  Types& types_;
  Constants& constants_;
  /// These two are by the type of the elements.
  std::map<TypeId, std::vector<ConstId>> tables_;
  std::map<TypeId, Operand> places_;
  /// Where each array is in its table.
  std::map<ConstId, uint32_t> starts_;
};

}  // namespace

Operand write_constant(ConstId value, TypeId type, Span span, Writer& out, Context& cx) {
  if (!cx.types.holds_reference(type) && !cx.types.has_formulas()) return value;
  ConstantBorrower borrower(span, out, cx);
  borrower.gather(value, type);
  return borrower.write(value, type);
}

}  // namespace gpuc::mir
