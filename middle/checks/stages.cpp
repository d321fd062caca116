#include <fmt/format.h>

#include <unordered_map>

#include "middle/checks/checks.h"
#include "middle/mir/reach.h"

namespace gpuc::mir {
namespace {

template <Stage kStage>
bool is_missing(const IntrinsicInfo& operation) {
  switch (operation.stages) {
    case Stages::Any: return false;
    case Stages::Compute: return kStage != Stage::Compute;
    case Stages::Fragment: return kStage != Stage::Fragment;
  }
  return false;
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
        if (std::holds_alternative<Kill>(block.terminator) && entry_.stage != Stage::Fragment) {
          report(id, {block.span}, &info(Intrinsic::kill));
        }
      }
    }
  }

 private:
  void report(FunctionId inside, Site site, const IntrinsicInfo* operation) {
    constexpr int kMostShown = 8;
    Diagnostic& error = cx_.diagnostics.report(
        Code::wrong_stage, site.span,
        fmt::format("a {} shader cannot use `{}`", name_of(entry_.stage), missing_.name(site)));
    if (operation != nullptr) {
      const Stage has = operation->stages == Stages::Compute ? Stage::Compute : Stage::Fragment;
      error.here(fmt::format("only a {} shader has this", name_of(has)));
    }
    for (int shown = 0; inside != entry_.function && shown < kMostShown; ++shown) {
      const auto [caller, call] = callers_.at(inside);
      error.label(call, fmt::format("`{}` calls `{}`", module_.functions[caller].name,
                                    module_.functions[inside].name));
      inside = caller;
    }
    error.label(entry_.span, fmt::format("this is a {} entry point", name_of(entry_.stage)));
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

template <Stage kStage>
void check_stage(const Module& module, Context& cx) {
  std::optional<Reach> missing;
  for (const EntryPoint& entry : module.entry_points) {
    if (entry.stage != kStage) continue;
    if (!missing) missing.emplace(module, is_missing<kStage>);
    if (missing->in(entry.function)) StageCheck(module, entry, *missing, cx).run();
  }
}

}  // namespace

void check_stages(const Module& module, Context& cx) {
  check_stage<Stage::Compute>(module, cx);
  check_stage<Stage::Vertex>(module, cx);
  check_stage<Stage::Fragment>(module, cx);
}

}  // namespace gpuc::mir
