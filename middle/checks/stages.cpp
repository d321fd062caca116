#include <fmt/format.h>

#include <map>
#include <unordered_map>

#include "middle/checks/checks.h"
#include "middle/mir/reach.h"

namespace gpuc::mir {
namespace {

bool lacks(Stage stage, const IntrinsicInfo& operation) {
  return operation.stages != Stages::Any && !is_among(stage, letters_of(operation.stages));
}

/// Walks the calls from one entry point towards the operations that its stage lacks.
class StageCheck {
 public:
  StageCheck(const Module& module, const EntryPoint& entry, const Reach& missing, Context& cx)
      : module_(module), entry_(entry), missing_(missing), cx_(cx) {}

  void run() {
    callers_.try_emplace(entry_.function);
    for (std::vector<FunctionId> pending = {entry_.function}; !pending.empty();) {
      const FunctionId id = pending.back();
      pending.pop_back();
      const Function& function = module_.functions[id];
      for (const Block& block : function.blocks) {
        for (const ValueId value : function.inst_lists[block.insts]) {
          const Inst& inst = function.insts[value];
          const Site site = missing_.at(inst);
          if (site && !site.is_call)
            report(id, site, inst.op == Op::Intrinsic ? &info(inst.intrinsic) : nullptr);
          if (site.is_call && callers_.try_emplace(site.callee, id, site.span).second) {
            pending.push_back(site.callee);
          }
        }
        // An `end_task` has been reported with the operation before it.
        const auto* end = std::get_if<Kill>(&block.terminator);
        if (end != nullptr && end->how != Intrinsic::end_task &&
            lacks(entry_.stage, info(end->how))) {
          report(id, {.span = block.span, .ending = end->how}, &info(end->how));
        }
      }
    }
  }

 private:
  void report(FunctionId inside, Site site, const IntrinsicInfo* operation) {
    constexpr int kMostShown = 8;
    Diagnostic& error = cx_.diagnostics.report(
        Code::wrong_stage, site.span,
        fmt::format("{} cannot use `{}`", a_shader(entry_.stage), missing_.name(site)));
    if (operation != nullptr) {
      error.here(fmt::format("only {} has this", a_shader_among(letters_of(operation->stages))));
    }
    for (int shown = 0; inside != entry_.function && shown < kMostShown; ++shown) {
      const auto [caller, call] = callers_.at(inside);
      error.label(call, fmt::format("`{}` calls `{}`", module_.functions[caller].name,
                                    module_.functions[inside].name));
      inside = caller;
    }
    error.label(entry_.span, fmt::format("this is {}", a_shader(entry_.stage)));
    if (operation != nullptr && operation->effect == Effect::Derivative &&
        operation->name.find("sample") != std::string_view::npos) {
      error.help("choose the level yourself, as with `sample_by_lod`");
    }
  }

  const Module& module_;
  const EntryPoint& entry_;
  const Reach& missing_;
  Context& cx_;
  std::unordered_map<FunctionId, std::pair<FunctionId, Span>> callers_;
};

}  // namespace

void check_stages(const Module& module, Context& cx) {
  std::map<Stage, Reach> missing;
  for (const EntryPoint& entry : module.entry_points) {
    const auto is_missing = [stage = entry.stage](const IntrinsicInfo& operation) {
      return lacks(stage, operation);
    };
    const Reach& reach = missing.try_emplace(entry.stage, module, is_missing).first->second;
    if (reach.in(entry.function)) StageCheck(module, entry, reach, cx).run();
  }
}

}  // namespace gpuc::mir
