#include "middle/eval/cells.h"

#include <algorithm>

namespace gpuc {

bool CellLayout::is_one_cell(TypeId type) const {
  return Types::is_scalar(type) || types_.kind(type) == TypeKind::Enum;
}

size_t CellLayout::size_of_other(TypeId type) {
  if (type == ty::kUnit) return 0;
  if (is_one_cell(type)) return 1;
  if (types_.kind(type) == TypeKind::Reference) return 2;
  if (const auto known = sizes_.find(type); known != sizes_.end()) return known->second;
  // Far more than can be had, and small enough that no product of two overflows.
  constexpr size_t kTooMany = UINT32_MAX;
  return sizes_[type] = std::min(offset_of(type, types_.member_count(type)), kTooMany);
}

size_t CellLayout::offset_of(TypeId type, uint32_t member) {
  if (const TypeId element = types_[type].element) return member * size_of(element);
  size_t offset = 0;
  for (uint32_t i = 0; i < member; ++i) offset += size_of(types_.member(type, i));
  return offset;
}

void CellLayout::append(ConstId value, std::vector<Cell>& cells) {
  const Constant constant = constants_[value];
  if (is_one_cell(constant.type)) {
    cells.push_back(constant.bits);
  } else if (types_.kind(constant.type) == TypeKind::Reference) {
    if (constant.members.empty()) return void(cells.insert(cells.end(), {kNowhere, 0}));
    const ConstId referent = constants_.member(value, 0);
    cells.insert(cells.end(),
                 {referents_.address_of(referent), types_[constants_[referent].type].count});
  } else if (size_of(constant.type) != 0) {
    const uint32_t count = types_.member_count(constant.type);
    for (uint32_t i = 0; i < count; ++i) append(constants_.member(value, i), cells);
  }
}

ConstId CellLayout::intern(TypeId type, const Cell* cells) {
  if (is_one_cell(type)) return constants_.scalar(type, *cells);
  if (types_.kind(type) == TypeKind::Reference) {
    if (*cells == kNowhere) return constants_.zero(type, types_);
    return constants_.repeat(type, referents_.intern(type, cells));
  }
  if (size_of(type) != 0) return intern_members(type, cells);
  if (!empty_values_.contains(type)) empty_values_.emplace(type, intern_members(type, cells));
  return empty_values_[type];
}

ConstId CellLayout::intern_members(TypeId type, const Cell* cells) {
  const uint32_t count = types_.member_count(type);
  if (const TypeId element = types_[type].element; element && count != 0) {
    const bool is_uniform = std::equal(cells + size_of(element), cells + size_of(type), cells);
    if (is_uniform) return constants_.repeat(type, intern(element, cells));
  }
  std::vector<ConstId> members;
  members.reserve(count);
  for (uint32_t i = 0; i < count; ++i) {
    members.push_back(intern(types_.member(type, i), cells));
    cells += size_of(types_.member(type, i));
  }
  return constants_.aggregate(type, members);
}

}  // namespace gpuc
