#include "driver/compile/tool_limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"
#include "middle/mir/graph.h"

namespace gpuc {
namespace {

/// The validator needs about a second for a function of this many blocks, or of this many steps.
constexpr uint32_t kSlowBlocks = 8'000;
constexpr uint64_t kSlowSteps = 20'000'000;

/// For each construct that a block is in, the validator climbs through all its dominators.
uint64_t validator_steps(const mir::Function& function) {
  constexpr uint32_t kNeverSlow = 256;
  if (function.blocks.size() < kNeverSlow) return 0;
  const auto dominator = mir::dominators(function, mir::Predecessors(function));
  const auto header = mir::enclosing_headers(function);
  struct Depths {
    uint64_t dominators = 0;
    uint64_t constructs = 1;
  };
  Store<mir::BlockId, Depths> depths(function.blocks.size());
  uint64_t steps = 0;
  for (const mir::BlockId block : function.blocks.ids()) {
    if (dominator[block]) depths[block].dominators = depths[dominator[block]].dominators + 1;
    if (header[block]) depths[block].constructs = depths[header[block]].constructs + 1;
    steps += depths[block].dominators * depths[block].constructs;
  }
  return steps;
}

}  // namespace

bool check_tool_limits(const mir::Module& module, const CompileOptions& options, Context& cx) {
  if (!options.validate && !options.optimize) return false;
  bool is_slow = false;
  const std::string_view way_out =
      options.optimize ? "pass `--no-validate` without `-O`" : "pass `--no-validate`";
  const std::string_view verb = options.optimize ? "optimise" : "validate";
  Store<FunctionId, uint32_t> depths(module.functions.size(), 0);
  for (const FunctionId id : module.callees_first) {
    const mir::Function& function = module.functions[id];
    const size_t blocks = function.blocks.size();
    const uint64_t steps = blocks > limits::kValidatedBlocks ? 0 : validator_steps(function);
    if (blocks > limits::kValidatedBlocks) {
      cx.diagnostics
          .report(
              Code::limit_exceeded, function.span,
              fmt::format("`{}` is too large to {}: it has {} basic blocks, and the limit is {}",
                          function.name, verb, blocks, limits::kValidatedBlocks))
          .help(fmt::format("split it into several functions, or {}", way_out));
    } else if (steps > limits::kValidatorSteps) {
      cx.diagnostics
          .report(Code::limit_exceeded, function.span,
                  fmt::format("`{}` is too large to {}: its {} basic blocks lie too deep in its "
                              "branches and loops",
                              function.name, verb, blocks))
          .help(fmt::format("split it into several functions, or {}", way_out));
    } else if ((blocks >= kSlowBlocks || steps >= kSlowSteps) && options.validate) {
      is_slow = true;
      cx.diagnostics
          .report(Code::slow_validation, function.span,
                  fmt::format("`{}` is slow to validate, with its {} basic blocks", function.name,
                              blocks))
          .help("split it into several functions, or pass `--no-validate`");
    }

    for (const mir::ValueId call : function.calls) {
      depths[id] = std::max(depths[id], depths[function.insts[call].callee()] + 1);
    }
    if (depths[id] > limits::kValidatedCallDepth) {
      cx.diagnostics
          .report(Code::limit_exceeded, function.span,
                  fmt::format("the calls from `{}` go too deep to {}: the limit is {} levels",
                              function.name, verb, limits::kValidatedCallDepth))
          .help(std::string(way_out));
      break;
    }
  }
  return is_slow;
}

}  // namespace gpuc
