// What a device address leads to is a place like any other. Each type that is reached so has one
// global, which stands for all of the device's memory, and the address is its indices:
//
//     memory[high word][low word][length of the slice that ends it, if any].field[i]
//
// So references to it can be passed and chosen, and panics mask its stores, as for a buffer.
#pragma once

#include "middle/mir/mir.h"

namespace gpuc::mir {

struct Address {
  GlobalId global;
  Operand high;
  Operand low;
  Operand length;
  /// The whole of what lies there.
  PlaceId pointee;
};

/// The type that lies at the addresses of such a global.
inline TypeId pointee_of(const Types& types, const Global& memory) {
  return types[types[types[memory.type].element].element].element;
}

bool is_behind_address(const Module& module, const Function& function, PlaceId place);
/// The address that a place is at or inside, if it has one.
std::optional<Address> address_of(const Module& module, const Function& function, PlaceId place);

}  // namespace gpuc::mir
