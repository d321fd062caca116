// What some operations must become depends on the entry point that reaches them:
//
//     emit_vertex()            leaves the outputs undefined, so they are stored again after it
//     a barrier of a patch     may not name workgroup memory
//     set_mesh_outputs_ext     may not pass the counts of the entry point's modes
//     emit_mesh_tasks_ext      takes the entry point's payload, and must end every way through it
//
// So a function with one of these is first copied for each entry point that shares it.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "middle/mir/editor.h"
#include "middle/mir/graph.h"
#include "middle/mir/reach.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

constexpr std::string_view kFittedStages = "gtkm";

void separate_entry_points(Module& module) {
  const Reach fitted(module, [](const IntrinsicInfo& each) {
    return each.effect == Effect::Barrier || each.stages == Stages::Geometry;
  });
  // A copy takes the calls of its original, so those are kept as they were.
  const Store<FunctionId, Function> originals = module.functions;
  Store<FunctionId, bool> is_taken(originals.size(), false);
  for (const EntryPoint& entry : module.entry_points) {
    std::map<FunctionId, FunctionId> own;
    for (std::vector<FunctionId> pending = {entry.function}; !pending.empty();) {
      const FunctionId id = pending.back();
      pending.pop_back();
      for (size_t i = 0; i < module.functions[id].calls.size(); ++i) {
        const ValueId call = module.functions[id].calls[i];
        const FunctionId callee = module.functions[id].insts[call].callee();
        if (!fitted.in(callee)) continue;
        FunctionId& copy = own[callee];
        if (!copy) {
          copy = is_taken[callee] ? module.functions.add(originals[callee]) : callee;
          is_taken[callee] = true;
          pending.push_back(copy);
        }
        module.functions[id].insts[call].detail = copy.index;
      }
    }
  }
  order_functions(module);
}

/// Rewrites one function of an entry point.
class StageFitter {
 public:
  StageFitter(Module& module, const EntryPoint& entry, FunctionId id, Context& cx)
      : module_(module),
        entry_(entry),
        id_(id),
        function_(module.functions[id]),
        cx_(cx),
        editor_(function_, cx) {}

  void fit(bool checks) {
    rewrite([&](ValueId value, Intrinsic which) {
      if (which == Intrinsic::workgroup_control_barrier &&
          entry_.stage == Stage::TessellationControl) {
        function_.insts[value].intrinsic = Intrinsic::patch_barrier;
      } else if (which == Intrinsic::set_mesh_outputs) {
        check_count(value, 0, entry_.output_vertices, checks);
        check_count(value, 1, entry_.output_primitives, checks);
      }
      editor_.keep(value);
    });
  }

  void complete() {
    rewrite([&](ValueId value, Intrinsic which) {
      if (which == Intrinsic::emit_vertex || which == Intrinsic::emit_stream_vertex) {
        return keep_outputs_around(value);
      }
      if (which == Intrinsic::count_mesh_tasks) add_payload(value);
      editor_.keep(value);
    });
    if (entry_.stage == Stage::Task && id_ == entry_.function) end_without_tasks();
  }

 private:
  /// `visit` is given each intrinsic, and keeps it. No block is added.
  template <class Visit>
  void rewrite(Visit visit) {
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId value : editor_.begin(block)) {
        const Inst inst = function_.insts[value];
        editor_.at = inst.span;
        if (inst.op == Op::Intrinsic) {
          visit(value, inst.intrinsic);
        } else {
          editor_.keep(value);
        }
      }
      editor_.end();
    }
  }

  void check_count(ValueId call, size_t index, uint32_t most, bool checks) {
    const Operand count = function_.operands_of(call)[index];
    if (count.constant() && cx_.constants[count.constant()].bits > most) {
      cx_.diagnostics
          .report(
              Code::invalid_argument, editor_.at,
              fmt::format("this sets {} {}, and `{}` is {}", cx_.constants[count.constant()].bits,
                          index == 0 ? "vertices" : "primitives",
                          index == 0 ? "output_vertices" : "output_primitives_ext", most))
          .label(entry_.span, "of this mesh shader");
    } else if (count.value() && checks) {
      editor_.intrinsic(Intrinsic::check_argument, function_.insts[call].callee(), ty::kUnit,
                        {editor_.binary(BinaryOp::Le, count, editor_.number(most))});
      function_.has_checks = true;
    } else if (count.value()) {
      // It may yet turn out to be a constant, and too large a one makes the module invalid.
      const Operand limit = editor_.number(most);
      const Operand kept = editor_.select(editor_.binary(BinaryOp::Le, count, limit), count, limit);
      function_.operand_lists[function_.insts[call].operands][index] = kept;
    }
  }

  void keep_outputs_around(ValueId emission) {
    std::vector<std::pair<PlaceId, Operand>> kept;
    for (const GlobalId id : entry_.globals) {
      if (module_.globals[id].storage != Storage::Output) continue;
      const PlaceId output = editor_.place_of(module_, id);
      kept.emplace_back(output, editor_.load(output));
    }
    editor_.keep(emission);
    for (const auto& [output, value] : kept) editor_.store(output, value);
  }

  void add_payload(ValueId counts) {
    const auto given = function_.operands_of(counts).last(3);
    std::vector<Operand> operands(given.begin(), given.end());
    for (const GlobalId id : entry_.globals) {
      if (module_.globals[id].storage != Storage::TaskPayload) continue;
      operands.insert(operands.begin(), editor_.place_of(module_, id));
    }
    function_.insts[counts].operands = function_.operand_lists.add(operands);
  }

  void end_without_tasks() {
    for (const BlockId block : function_.blocks.ids()) {
      if (!std::holds_alternative<Return>(function_.blocks[block].terminator)) continue;
      for (const ValueId value : editor_.begin(block)) editor_.keep(value);
      const Operand none = editor_.number(0);
      add_payload(
          editor_.intrinsic(Intrinsic::count_mesh_tasks, id_, ty::kUnit, {none, none, none}));
      editor_.terminator = Kill{Intrinsic::end_task};
      editor_.end();
    }
  }

  Module& module_;
  const EntryPoint& entry_;
  FunctionId id_;
  Function& function_;
  Context& cx_;
  Editor editor_;
};

/// A store of an undefined value is dropped, which leaves only the variable.
void declare_ray_queries(Module& module) {
  if (std::ranges::count(module.intrinsics, Intrinsic::ray_query_new) == 0) return;
  for (Function& function : module.functions) {
    for (Inst& inst : function.insts) {
      if (inst.op == Op::Intrinsic && inst.intrinsic == Intrinsic::ray_query_new) {
        inst = {.op = Op::Undefined, .type = inst.type, .span = inst.span};
      }
    }
  }
}

}  // namespace

std::vector<FunctionId> functions_of(const Module& module, const EntryPoint& entry) {
  std::vector<FunctionId> reached = {entry.function};
  Store<FunctionId, bool> is_reached(module.functions.size(), false);
  for (size_t next = 0; next < reached.size(); ++next) {
    const Function& function = module.functions[reached[next]];
    for (const ValueId call : function.calls) {
      const FunctionId callee = function.insts[call].callee();
      if (!is_reached[callee]) reached.push_back(callee);
      is_reached[callee] = true;
    }
  }
  return reached;
}

void fit_to_stages(Module& module, bool checks, Context& cx) {
  declare_ray_queries(module);
  const auto is_fitted = [](const EntryPoint& each) { return is_among(each.stage, kFittedStages); };
  if (std::ranges::none_of(module.entry_points, is_fitted)) return;
  separate_entry_points(module);
  for (const EntryPoint& entry : module.entry_points) {
    if (!is_fitted(entry)) continue;
    for (const FunctionId id : functions_of(module, entry)) {
      StageFitter(module, entry, id, cx).fit(checks);
    }
  }
}

void complete_stages(Module& module, Context& cx) {
  for (const EntryPoint& entry : module.entry_points) {
    if (entry.stage != Stage::Geometry && entry.stage != Stage::Task) continue;
    for (const FunctionId id : functions_of(module, entry)) {
      StageFitter(module, entry, id, cx).complete();
    }
  }
}

}  // namespace gpuc::mir
