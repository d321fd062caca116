#include "backend/spirv/structurize/structurize.h"

#include <fmt/format.h>

#include "backend/spirv/read/sites.h"
#include "backend/spirv/structurize/rewrite.h"
#include "backend/spirv/structurize/rules.h"
#include "frontend/base/error.h"

namespace gpuc::spirv {
namespace {

using namespace structurizer;

class Structurizer {
 public:
  explicit Structurizer(const Module& module)
      : module_(module),
        editor_(module),
        lane_sensitive_(module, {SiteKind::Subgroup, SiteKind::Barrier, SiteKind::Derivative}),
        subgroup_operations_(module, {SiteKind::Subgroup}) {}

  void rebuild(const Function& function) {
    const FlowGraph graph = build_flow_graph(function);
    Plan plan = make_plan(graph, lane_sensitive_, {});
    Arrangement arrangement = arrange(plan);
    // A wrong selection merge can be obeyed, but only at the price of needless tests.
    if (const std::vector<VertexId> wrong = misplaced_merges(plan, arrangement); !wrong.empty()) {
      plan = make_plan(graph, lane_sensitive_, wrong);
      arrangement = arrange(plan);
    }
    rewrite_function(plan, arrangement, editor_);
    result_.rebuilt.push_back(function.id);
    for (const BlockId block : function.blocks.ids()) note_guesses(plan, vertex_of(block));
  }

  Structurized finish() {
    result_.words = editor_.finish();
    return std::move(result_);
  }

 private:
  void note_guesses(const Plan& plan, VertexId vertex) {
    const LoopId loop = plan.places[vertex].in_doubt_of;
    if (!loop) return;
    for (const Instruction& in : plan.graph.block(vertex)->instructions) {
      if (const Instruction* operation = subgroup_operations_.behind(in)) {
        std::string what = fmt::format("`{}`", describe_site(module_, in));
        if (operation != &in)
          what += fmt::format(" (it runs `{}`)", describe_site(module_, *operation));
        what += " in block " + id_name(module_, plan.graph.block(vertex)->label);
        result_.guesses.push_back(guess(plan, vertex, in, what));
      }
    }
  }

  Guess guess(const Plan& plan, VertexId vertex, const Instruction& in, const std::string& what) {
    const VertexId header = plan.loops[plan.places[vertex].in_doubt_of].header;
    const Block* declared = plan.graph.block(header);
    if (declared == nullptr) {
      const std::vector<VertexId>& entries = plan.graph.successors[header];
      return {in.index,
              fmt::format("which lanes run {} together is a guess: the cycle through {} has "
                          "several entries, so nothing says where its iterations begin and end",
                          what, id_name(module_, plan.graph.block(entries.front())->label)),
              {"give the cycle one header, with an OpLoopMerge"}};
    }
    const std::string name = id_name(module_, declared->label);
    const std::string doubt = fmt::format(
        "the place of {} is a guess: the loop at {} has no valid OpLoopMerge, so ", what, name);
    if (plan.graph.on_cycle(vertex, header)) {
      return {in.index,
              doubt + "its several back edges may be one loop, or nested loops",
              {fmt::format("for one loop, which is the guess, lead them through one continue "
                           "target, and give {} an OpLoopMerge",
                           name),
               "for nested loops, give each a header of its own, with an OpLoopMerge"}};
    }
    const std::string block = id_name(module_, plan.graph.block(vertex)->label);
    return {in.index,
            doubt + "it may be after the loop, or on a path that leaves the loop early",
            {fmt::format("to run it after the loop with all lanes, which is the guess, give {} an "
                         "OpLoopMerge that names {} or a block before it",
                         name, block),
             fmt::format("to run it inside the loop with the lanes that leave together, give {} "
                         "an OpLoopMerge that names a block after {}",
                         name, block)}};
  }

  const Module& module_;
  ModuleEditor editor_;
  const SiteFinder lane_sensitive_;
  const SiteFinder subgroup_operations_;
  Structurized result_;
};

}  // namespace

Structurized structurize(const Module& module, Rebuild which) {
  Store<FunctionId, bool> chosen(module.functions.size(), which == Rebuild::AllFunctions);
  for (const Violation& violation : find_violations(module)) chosen[violation.function] = true;
  Structurizer structurizer(module);
  for (const FunctionId id : module.functions.ids()) {
    const Function& function = module.functions[id];
    if (!chosen[id] || function.blocks.empty()) continue;
    try {
      structurizer.rebuild(function);
    } catch (const Failure& failure) {
      throw Failure(fmt::format("`{}` cannot be structurized: {}",
                                function_name(module, function.id), failure.what()));
    }
  }
  return structurizer.finish();
}

std::vector<uint32_t> strip_merges(const Module& module) {
  ModuleEditor editor(module);
  for (const Function& function : module.functions) {
    Words words;
    for (const Instruction& in : function.instructions) {
      if (in.opcode == spv::OpLoopMerge || in.opcode == spv::OpSelectionMerge) continue;
      append(words, in.opcode, module.words_of(in).subspan(1));
    }
    editor.replace(function, std::move(words));
  }
  return editor.finish();
}

}  // namespace gpuc::spirv
