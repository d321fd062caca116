// Values known at compile time, interned like types, and shared by every stage.
#pragma once

#include <span>
#include <string>

#include "frontend/base/shared_index.h"
#include "frontend/types/type.h"

namespace gpuc {

using ConstId = Id<struct ConstTag>;

struct Constant {
  TypeId type;
  /// A scalar's or an enum's bits, with zeros above its width.
  uint64_t bits = 0;
  /// An aggregate's members; or just one, if they are all the same and so of one type. A scalar
  /// that the host can specialise has no bits, and one member, whose type is its `Formula`.
  List<ConstId> members;
};

class Constants {
 public:
  static constexpr ConstId kUnit{0};
  static constexpr ConstId kFalse{1};
  static constexpr ConstId kTrue{2};

  Constants();

  /// Bits above the type's width are dropped.
  ConstId scalar(TypeId type, uint64_t bits);
  ConstId real(TypeId type, double value);
  ConstId aggregate(TypeId type, std::span<const ConstId> members);
  /// A vector or an array, not empty, with one value throughout.
  ConstId repeat(TypeId type, ConstId member) { return aggregate(type, {&member, 1}); }
  ConstId open_scalar(TypeId type, TypeId formula);
  /// A variant or a unit struct, for other generic arguments.
  ConstId with_type(ConstId id, TypeId type) { return intern(type, constants_[id].bits, {}); }
  /// The value whose numbers are all 0, and whose references name nothing.
  ConstId zero(TypeId type, const Types& types) { return zero(type, types, false); }
  /// What stands in a member of an enum whose variant does not use it. It is zero, but for an enum
  /// that has no such value.
  ConstId unused(TypeId type, const Types& types) { return zero(type, types, true); }
  static ConstId boolean(bool value) { return value ? kTrue : kFalse; }

  Constant operator[](ConstId id) const { return constants_[id]; }
  uint32_t size() const { return constants_.size(); }
  ConstId member(ConstId id, uint32_t index) const {
    const auto members = members_[constants_[id].members];
    return members[members.size() == 1 ? 0 : index];
  }
  /// Whether the host can specialise any scalar in it. No such constant is an operand in MIR.
  bool is_open(ConstId id) const { return id.index < is_open_.size() && is_open_[id.index]; }
  /// The formula of an open scalar.
  TypeId formula(ConstId id) const { return constants_[member(id, 0)].type; }
  /// Whether each scalar in it is sure to be 0.
  bool is_all_zero(ConstId id) const;
  /// Of an integer, with its sign extended if it has one.
  int64_t integer(ConstId id) const;
  double real(ConstId id) const;

  /// As the user would write it, with long aggregates cut short.
  std::string text(ConstId id, const Types& types) const;

  /// These two are as for `SharedIndex`.
  void share(size_t room);
  void settle() { index_.settle(); }

 private:
  ConstId zero(TypeId type, const Types& types, bool is_unused);
  void mark_open(ConstId id);
  ConstId intern(TypeId type, uint64_t bits, std::span<const ConstId> members);

  Store<ConstId, Constant> constants_;
  ListPool<ConstId> members_;
  SharedIndex<ConstId> index_;
  /// It ends at the last constant that is open.
  std::vector<bool> is_open_;
};

}  // namespace gpuc
