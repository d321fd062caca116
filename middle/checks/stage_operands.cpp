// A reference to an output, a payload or a ray query looks like any other to the checker, but
// Vulkan allows only some uses of each. Once references are resolved, every place shows its root.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontend/base/path_name.h"
#include "middle/checks/checks.h"
#include "middle/mir/graph.h"

namespace gpuc::mir {
namespace {

/// The global that an operand is a part of, or null.
const Global* global_of(const Module& module, const Function& function, Operand operand) {
  if (!operand.place()) return nullptr;
  const Place& root = function.places[function.root_of(operand.place())];
  return root.kind == Place::Kind::Global ? &module.globals[GlobalId(root.index)] : nullptr;
}

bool is_call_of(const Inst& inst, Intrinsic which) {
  return inst.op == Op::Intrinsic && inst.intrinsic == which;
}

class OperandCheck {
 public:
  OperandCheck(const Module& module, Context& cx) : module_(module), cx_(cx) {
    for (const EntryPoint& entry : module.entry_points) {
      for (const GlobalId id : entry.globals) {
        if (module.globals[id].storage == Storage::Output && is_among(entry.stage, "tm")) {
          shared_outputs_[&module.globals[id]] = entry.stage;
        }
      }
    }
  }

  void run(const Function& function) {
    for (const BlockId block : function.blocks.ids()) {
      for (const ValueId value : function.insts_of(block)) {
        const Inst& inst = function.insts[value];
        if (!inst.operands.empty()) check_output(function, inst, function.operands_of(value)[0]);
        if (is_call_of(inst, Intrinsic::trace_ray)) {
          check_payload(function, value, {Storage::RayPayload, Storage::IncomingRayPayload},
                        "ray_payload");
        } else if (is_call_of(inst, Intrinsic::execute_callable)) {
          check_payload(function, value, {Storage::CallableData, Storage::IncomingCallableData},
                        "callable_data");
        } else if (is_call_of(inst, Intrinsic::count_mesh_tasks) && inst.operands.size == 4) {
          check_payload(function, value, {Storage::TaskPayload}, "task_payload_workgroup_ext");
        }
      }
    }
  }

 private:
  void check_output(const Function& function, const Inst& inst, Operand place) {
    const auto found = shared_outputs_.find(global_of(module_, function, place));
    if (found == shared_outputs_.end()) return;
    const auto [output, stage] = *found;
    if (inst.op == Op::Intrinsic) {
      cx_.diagnostics
          .report(Code::invalid_output_access, inst.span,
                  fmt::format("Vulkan has no atomics on the output `{}`", output->name))
          .note(fmt::format("the invocations of {} share it", a_shader(stage)));
    } else if (inst.op == Op::Load && stage == Stage::Mesh) {
      cx_.diagnostics
          .report(Code::invalid_output_access, inst.span,
                  fmt::format("a mesh shader cannot read its output `{}`", output->name))
          .help("build the value in a variable or in workgroup memory, and then store it");
    }
  }

  void check_payload(const Function& function, ValueId value, std::initializer_list<Storage> kinds,
                     std::string_view word) {
    const Inst& inst = function.insts[value];
    const auto operands = function.operands_of(value);
    const Operand payload = operands.back().place() ? operands.back() : operands.front();
    const Global* global = global_of(module_, function, payload);
    if (global != nullptr && !function.places[payload.place()].base &&
        std::ranges::count(kinds, global->storage) != 0) {
      return;
    }
    cx_.diagnostics
        .report(Code::invalid_argument, inst.span,
                fmt::format("`{}` must be given a whole `{}` parameter",
                            last_segment(module_.functions[inst.callee()].name), word))
        .help(fmt::format("give the entry point `#[spirv({})] data: &mut {}`, and pass that", word,
                          cx_.types.name(function.places[payload.place()].type)));
  }

  const Module& module_;
  Context& cx_;
  std::map<const Global*, Stage> shared_outputs_;
};

/// Follows whether `set_mesh_outputs_ext` has surely been called, through each function that a mesh
/// shader reaches.
class MeshOrderCheck {
 public:
  MeshOrderCheck(const Module& module, Context& cx)
      : module_(module), cx_(cx), summaries_(module.functions.size()) {}

  void run() {
    for (const FunctionId id : module_.callees_first) summarise(id);
    for (const EntryPoint& entry : module_.entry_points) {
      const Span early = summaries_[entry.function].early_write;
      if (entry.stage != Stage::Mesh || !early) continue;
      cx_.diagnostics
          .report(Code::invalid_output_access, early,
                  "an output may be written before `set_mesh_outputs_ext`")
          .label(entry.span, "this is a mesh shader")
          .help("call it first, on every path that leads here");
    }
  }

 private:
  struct Summary {
    /// Every way that returns has made the call.
    bool sets = true;
    bool may_set = false;
    /// The first store to an output that the function's own calls may not have come before.
    Span early_write;
  };

  void summarise(FunctionId id) {
    const Function& function = module_.functions[id];
    Summary& own = summaries_[id];
    // A block that only a panic leads to is neither.
    Store<BlockId, bool> may_be_unset(function.blocks.size(), false);
    Store<BlockId, bool> may_be_set(function.blocks.size(), false);
    may_be_unset[BlockId(0)] = true;
    for (const BlockId block : function.blocks.ids()) {
      bool unset = may_be_unset[block];
      bool set = may_be_set[block];
      for (const ValueId value : function.insts_of(block)) {
        const Summary step = summary_of(function, value);
        if (unset && !own.early_write) own.early_write = step.early_write;
        if (set && !unset && step.sets && step.may_set) report_second(function.insts[value].span);
        own.may_set |= step.may_set;
        set = (set || (unset && step.may_set)) && !function.always_panics(value);
        unset &= !step.sets && !function.always_panics(value);
      }
      own.sets &= !unset || !std::holds_alternative<Return>(function.blocks[block].terminator);
      for_each_target(function, block, [&](BlockId target) {
        may_be_unset[target] = may_be_unset[target] || unset;
        may_be_set[target] = may_be_set[target] || set;
      });
    }
  }

  Summary summary_of(const Function& function, ValueId value) const {
    const Inst& inst = function.insts[value];
    if (inst.op == Op::Call) return summaries_[inst.callee()];
    if (is_call_of(inst, Intrinsic::set_mesh_outputs)) return {true, true};
    const Global* stored = inst.op == Op::Store
                               ? global_of(module_, function, function.operands_of(value)[0])
                               : nullptr;
    const bool is_output = stored != nullptr && stored->storage == Storage::Output;
    return {false, false, is_output ? inst.span : Span()};
  }

  void report_second(Span call) {
    cx_.diagnostics.report(Code::invalid_output_access, call,
                           "`set_mesh_outputs_ext` is called a second time");
  }

  const Module& module_;
  Context& cx_;
  Store<FunctionId, Summary> summaries_;
};

bool names_ray_query(const Types& types) {
  for (TypeId id(0); id.index < types.size(); ++id.index) {
    if (types.has_role(id, StructRole::RayQuery)) return true;
  }
  return false;
}

void check_ray_queries(const Function& function, Context& cx) {
  const auto is_new = [&](Operand each) {
    return each.value() && is_call_of(function.insts[each.value()], Intrinsic::ray_query_new);
  };
  const auto holds_one = [&](TypeId type) {
    return cx.types.holds_role(type, StructRole::RayQuery);
  };
  const auto is_made_up = [&](Operand each) {
    const bool is_constant =
        each.constant() || (each.place() && function.places[function.root_of(each.place())].kind ==
                                                Place::Kind::Constant);
    return is_constant && holds_one(function.type_of(each, cx.constants));
  };
  for (const BlockId block : function.blocks.ids()) {
    for (const ValueId value : function.insts_of(block)) {
      const Inst& inst = function.insts[value];
      const bool is_declared =
          is_new(value) ||
          (inst.op == Op::Undefined && cx.types.has_role(inst.type, StructRole::RayQuery));
      if ((is_declared || !holds_one(inst.type)) &&
          std::ranges::none_of(function.operands_of(value), is_made_up)) {
        continue;
      }
      cx.diagnostics
          .report(Code::ray_query_copied, inst.span, "a `RayQuery` cannot leave its variable")
          .help("hand it on as `&mut RayQuery`");
      return;
    }
  }
}

}  // namespace

void check_stage_operands(const Module& module, Context& cx) {
  const auto any_entry = [&](std::string_view stages) {
    return std::ranges::any_of(
        module.entry_points, [&](const EntryPoint& each) { return is_among(each.stage, stages); });
  };
  if (any_entry("tkmrhsl")) {
    OperandCheck check(module, cx);
    for (const FunctionId id : module.callees_first) check.run(module.functions[id]);
  }
  if (any_entry("m")) MeshOrderCheck(module, cx).run();
  if (!names_ray_query(cx.types)) return;
  for (const FunctionId id : module.callees_first) check_ray_queries(module.functions[id], cx);
}

}  // namespace gpuc::mir
