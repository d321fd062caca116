#include "middle/mir/addresses.h"

namespace gpuc::mir {

bool is_behind_address(const Module& module, const Function& function, PlaceId place) {
  const Place& root = function.places[function.root_of(place)];
  return root.kind == Place::Kind::Global &&
         module.globals[GlobalId(root.index)].storage == Storage::Address;
}

std::optional<Address> address_of(const Module& module, const Function& function, PlaceId place) {
  if (!is_behind_address(module, function, place)) return std::nullopt;
  // These are the last four steps on the way to the root, which is the first of them.
  std::array<PlaceId, 4> steps;
  for (; place; place = function.places[place].base) steps = {place, steps[0], steps[1], steps[2]};
  if (!steps[3]) return std::nullopt;
  const auto index = [&](size_t step) { return function.places[steps[step]].element; };
  return Address{GlobalId(function.places[steps[0]].index), index(1), index(2), index(3), steps[3]};
}

}  // namespace gpuc::mir
