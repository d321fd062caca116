// While a constant is evaluated its values are not interned, or each store into a table would copy
// the table. A value is a run of 64-bit cells instead: one for each scalar, in order, and two for
// a reference (an address, and the length of an array or slice).
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "frontend/values/constant.h"

namespace gpuc {

using Cell = uint64_t;

/// The address in a reference that names nothing, as that in a `None` does.
inline constexpr Cell kNowhere = UINT64_MAX;

class CellLayout {
 public:
  /// A constant that is a reference has what it refers to as its one member.
  struct Referents {
    std::function<Cell(ConstId)> address_of;
    /// It takes the type and the cells of the reference.
    std::function<ConstId(TypeId, const Cell*)> intern;
  };

  CellLayout(const Types& types, Constants& constants, Referents referents)
      : types_(types), constants_(constants), referents_(std::move(referents)) {}

  size_t size_of(TypeId type) { return Types::is_scalar(type) ? 1 : size_of_other(type); }
  size_t offset_of(TypeId type, uint32_t member);

  void append(ConstId value, std::vector<Cell>& cells);
  ConstId intern(TypeId type, const Cell* cells);

 private:
  size_t size_of_other(TypeId type);
  bool is_one_cell(TypeId type) const;
  ConstId intern_members(TypeId type, const Cell* cells);

  const Types& types_;
  Constants& constants_;
  Referents referents_;
  std::unordered_map<TypeId, size_t> sizes_;
  /// The one value of each type that has no cells, which may yet have any number of members.
  std::unordered_map<TypeId, ConstId> empty_values_;
};

}  // namespace gpuc
