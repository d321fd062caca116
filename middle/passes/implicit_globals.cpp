// Any function can name a specialisation constant or follow a device address. The host must know
// which of them each entry point has, so those become globals of that entry point.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "frontend/values/formulas.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// What one entry point reaches.
class ImplicitUses {
 public:
  ImplicitUses(const Module& module, const EntryPoint& entry, const Types& types)
      : module_(module), types_(types) {
    for (const TypeId size : entry.open_threads) add_type(size);
    for (const GlobalId id : entry.globals) add_type(module.globals[id].type);
    std::set<FunctionId> reached{entry.function};
    for (auto id = module.callees_first.rbegin(); id != module.callees_first.rend(); ++id) {
      if (!reached.contains(*id)) continue;
      const Function& function = module.functions[*id];
      add_function(function);
      for (const ValueId call : function.calls) reached.insert(function.insts[call].callee());
    }
  }

  /// These are by their ids.
  std::set<std::pair<uint32_t, TypeId>> constants;
  std::set<GlobalId> memory;

 private:
  void add_function(const Function& function) {
    for (const Inst& inst : function.insts) {
      add_type(inst.op == Op::Formula ? inst.formula() : inst.type);
    }
    for (const Place& place : function.places) {
      add_type(place.type);
      if (place.kind == Place::Kind::Global &&
          module_.globals[GlobalId(place.index)].storage == Storage::Address) {
        memory.insert(GlobalId(place.index));
      }
    }
  }

  void add_type(TypeId type) {
    if (!type || type <= ty::kUnit || !seen_.insert(type).second) return;
    if (types_.kind(type) == TypeKind::Formula) {
      const Formula formula = formula_of(types_, type);
      if (formula.op == FormulaOp::Constant) {
        constants.emplace(types_.tag(formula.operands[0]), type);
      }
    }
    if (types_.kind(type) != TypeKind::Struct) {
      for (const TypeId argument : types_.arguments(type)) add_type(argument);
      return;
    }
    for (const Field& field : types_.struct_info(type).fields) add_type(field.type);
  }

  const Module& module_;
  const Types& types_;
  std::set<TypeId> seen_;
};

void add_spec_constant(Module& module, EntryPoint& entry, uint32_t id, TypeId formula,
                       Context& cx) {
  const TypeId type = scalar_type_of(cx.types, formula);
  const Global global{.name = cx.types.text_of(formula),
                      .span = entry.span,
                      .type = type,
                      .storage = Storage::SpecConstant,
                      .spec_id = id,
                      .spec_default = cx.constants.scalar(type, default_bits(cx.types, formula))};
  for (const GlobalId earlier : entry.globals) {
    const Global& other = module.globals[earlier];
    if (other.storage != Storage::SpecConstant || other.spec_id != id) continue;
    cx.diagnostics
        .report(
            Code::interface_clash, entry.span,
            fmt::format("`{}` and `{}` both use specialisation id {}", other.name, global.name, id))
        .here("this entry point needs both");
    return;
  }
  entry.globals.push_back(module.globals.add(global));
}

}  // namespace

void list_implicit_globals(Module& module, Context& cx) {
  if (!cx.types.has_formulas() &&
      std::ranges::count(module.globals, Storage::Address, &Global::storage) == 0) {
    return;
  }
  for (EntryPoint& entry : module.entry_points) {
    const ImplicitUses uses(module, entry, cx.types);
    for (const auto& [id, formula] : uses.constants)
      add_spec_constant(module, entry, id, formula, cx);
    for (const GlobalId memory : uses.memory) {
      module.globals[memory].span = entry.span;
      entry.globals.push_back(memory);
    }
  }
}

}  // namespace gpuc::mir
