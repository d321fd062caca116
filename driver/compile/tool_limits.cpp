#include "driver/compile/tool_limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"

namespace gpuc {
namespace {

/// The validator needs about a second for a function of this many blocks.
constexpr uint32_t kSlowToValidate = 8'000;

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
    if (blocks > limits::kValidatedBlocks) {
      cx.diagnostics
          .report(
              Code::limit_exceeded, function.span,
              fmt::format("`{}` is too large to {}: it has {} basic blocks, and the limit is {}",
                          function.name, verb, blocks, limits::kValidatedBlocks))
          .help(fmt::format("split it into several functions, or {}", way_out));
    } else if (blocks >= kSlowToValidate && options.validate) {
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
