#include "middle/panics/flags.h"

#include "middle/passes/passes.h"

namespace gpuc::mir {

Flags::Flags(Module& module, Context& cx)
    : module_(module), cx_(cx), uses_(module.functions.size()) {
  for (EntryPoint& entry : module.entry_points) uses_[entry.function].entry = &entry;
}

PlaceId Flags::place(FunctionId id, Flag flag) {
  constexpr std::array<std::string_view, kCount> kNames = {"alive", "doomed", "lost", "odd"};
  const auto index = static_cast<size_t>(flag);
  Uses& uses = uses_[id];
  if (uses.places[index]) return uses.places[index];
  is_used_[index] = true;
  uses.flags.push_back(flag);
  Function& function = module_.functions[id];
  if (uses.entry != nullptr) {
    return uses.places[index] = function.add_local({kNames[index], ty::kBool, function.span});
  }
  const uint32_t parameter = function.parameters.size();
  function.parameters.push_back({kNames[index], ty::kBool, true});
  return uses.places[index] =
             function.places.add({Place::Kind::Parameter, ty::kBool, {}, parameter});
}

bool Flags::is_alive_test(FunctionId id, Operand operand) const {
  const Function& function = module_.functions[id];
  const PlaceId alive = uses_[id].places[static_cast<size_t>(Flag::Alive)];
  return alive && operand.value() && function.insts[operand.value()].op == Op::Load &&
         function.operands_of(operand.value())[0].place() == alive;
}

GlobalId Flags::votes(FunctionId function) {
  uses_[function].votes = true;
  if (votes_) return votes_;
  return votes_ = module_.globals.add({.name = "panicked",
                                       .span = module_.functions[function].span,
                                       .type = cx_.types.array(ty::kU32, 2),
                                       .storage = Storage::Workgroup,
                                       .writable = true});
}

void Flags::connect() {
  for (const FunctionId id : module_.callees_first) {
    Function& function = module_.functions[id];
    Uses& uses = uses_[id];
    for (const ValueId call : function.calls) {
      const Uses& callee = uses_[function.insts[call].callee()];
      uses.votes |= callee.votes;
      if (callee.flags.empty()) continue;
      const auto given = function.operands_of(call);
      std::vector<Operand> arguments(given.begin(), given.end());
      for (const Flag flag : callee.flags) arguments.emplace_back(place(id, flag));
      function.insts[call].operands = function.operand_lists.add(arguments);
    }
    if (uses.entry == nullptr || uses.flags.empty()) continue;
    if (uses.votes) uses.entry->globals.push_back(votes_);
    std::vector<ValueId> stores;
    for (const Flag flag : uses.flags) {
      const Operand first = Constants::boolean(flag == Flag::Alive);
      stores.push_back(function.add(Op::Store, ty::kUnit, function.span, {place(id, flag), first}));
    }
    function.prepend(BlockId(0), stores);
    promote_locals(function, !function.names.empty(), cx_);
  }
}

}  // namespace gpuc::mir
