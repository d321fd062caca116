// The checks on the ways out of a loop.
#include <fmt/format.h>

#include <algorithm>

#include "middle/checks/checks.h"
#include "middle/mir/early_exit.h"
#include "middle/mir/reach.h"

namespace gpuc::mir {
namespace {

constexpr std::string_view kOptIn = "#[spirv(maximal_reconvergence)]";

/// On a line of its own if the loop starts one.
std::string opt_in_text(Span loop, const SourceMap& sources) {
  const SourceFile& file = sources.file_of(loop);
  const Span line = file.line(file.line_of(loop.begin));
  const std::string_view before = sources.text({line.begin, loop.begin});
  if (before.find_first_not_of(" \t") != std::string_view::npos) return fmt::format("{} ", kOptIn);
  const bool crlf = file.text().substr(line.end - file.base()).starts_with('\r');
  return fmt::format("{}{}{}", kOptIn, crlf ? "\r\n" : "\n", before);
}

void report(std::string_view function, Site site, Span loop, Span exit, const Reach& subgroup,
            Context& cx) {
  const std::string_view operation = subgroup.operation(site);
  const std::string message =
      site.is_call ? fmt::format("`{}` runs `{}` on a path that leaves the loop",
                                 subgroup.name(site), operation)
                   : fmt::format("`{}` runs on a path that leaves the loop", operation);
  Diagnostic& error = cx.diagnostics.report(Code::subgroup_op_in_early_exit, site.span, message);
  error.here("sees only the lanes that leave in this iteration")
      .label(loop, "its lanes meet again only after this loop");
  if (exit != site.span) error.label(exit, "they leave here");
  subgroup.show_chain(site, error);
  if (cx.diagnostics.is_generic(site.span)) error.note(fmt::format("this is in `{}`", function));
  error.help("to count all lanes, move it after the loop")
      .help(fmt::format("to keep it here, put `{}` on the loop", kOptIn))
      .fix(fmt::format("Keep it inside the loop with `{}`", kOptIn), {loop.begin, loop.begin},
           opt_in_text(loop, cx.sources));
}

void check_early_exits(const Function& function, const Reach& subgroup, Context& cx) {
  const Predecessors predecessors(function);
  const auto reachable = reachable_blocks(function);
  Store<BlockId, bool> reported(function.blocks.size(), false);
  // Outer loops come first, so the error shows the one whose opt-in covers all that a path leaves.
  for (const BlockId header : function.blocks.ids()) {
    const LoopMerge* loop = function.loop_at(header);
    if (loop == nullptr || loop->source.maximal_reconvergence) continue;
    for (const auto [block, exit] : early_exit_paths(function, header, predecessors, reachable)) {
      if (reported[block]) continue;
      reported[block] = true;
      for (const ValueId value : function.insts_of(block)) {
        const Site site = subgroup.at(function.insts[value]);
        if (site) report(function.name, site, loop->source.keyword, exit, subgroup, cx);
      }
    }
  }
}

/// As `for_each_target`, less the side that a constant condition rules out.
template <class Visit>
void for_each_taken(const Function& function, BlockId block, Visit visit) {
  const auto* branch = std::get_if<Branch>(&function.blocks[block].terminator);
  const ConstId condition = branch != nullptr ? branch->condition.constant() : ConstId();
  if (!condition) return for_each_target(function, block, visit);
  visit(condition == Constants::kTrue ? branch->if_true : branch->if_false);
}

bool has_way_out(const Function& function, BlockId header, const Reach& kills,
                 const Store<BlockId, bool>& reachable) {
  const BlockId merge = function.merge_of(header);
  for (BlockId block = header; block < merge; ++block.index) {
    if (!reachable[block]) continue;
    bool stays = false;
    bool leaves = false;
    for_each_taken(function, block, [&](BlockId to) { (to < merge ? stays : leaves) = true; });
    const auto may_panic = [&](ValueId value) {
      const Inst& inst = function.insts[value];
      return is_check(inst) ? inst.intrinsic == Intrinsic::check_assertion
                            : function.always_panics(value);
    };
    if (leaves || !stays || kills.in(function, block) ||
        std::ranges::any_of(function.insts_of(block), may_panic)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void check_early_exits(const Module& module, Context& cx) {
  const Reach subgroup = subgroup_operations(module);
  for (const FunctionId id : module.functions.ids()) {
    const Function& function = module.functions[id];
    if (!function.loops.empty() && subgroup.in(id)) check_early_exits(function, subgroup, cx);
  }
}

void check_endless_loops(const Module& module, Context& cx) {
  const Reach kills(module, [](const IntrinsicInfo& op) { return op.effect == Effect::Kill; });
  for (const Function& function : module.functions) {
    if (function.loops.empty()) continue;
    const auto reachable = reachable_blocks(
        function, [&](BlockId block, auto visit) { for_each_taken(function, block, visit); });
    for (const BlockId header : function.blocks.ids()) {
      const LoopMerge* loop = function.loop_at(header);
      if (loop == nullptr || !reachable[loop->continuing]) continue;
      if (has_way_out(function, header, kills, reachable)) continue;
      cx.diagnostics.report(Code::endless_loop, loop->source.keyword, "this loop has no way out")
          .here("an invocation that gets here never ends")
          .help("give it a `break` or a `return`");
    }
  }
}

}  // namespace gpuc::mir
