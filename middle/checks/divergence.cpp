#include "middle/checks/divergence.h"

#include <fmt/format.h>

#include <algorithm>

#include "middle/checks/settled.h"
#include "middle/checks/variation.h"

namespace gpuc::mir {
namespace {

Code code_for(Group group) {
  if (group == Group::Subgroup) return Code::divergent_matrix_op;
  return group == Group::Workgroup ? Code::divergent_barrier : Code::divergent_derivative;
}

std::string describe(const Cause& link, Group group) {
  const std::string_view who = group == Group::Workgroup  ? "invocations"
                               : group == Group::Subgroup ? "lanes"
                                                          : "fragments";
  switch (link.kind) {
    case Cause::Kind::Input: return fmt::format("`{}` differs between {}", link.name, who);
    case Cause::Kind::Operation:
      return fmt::format("the result of `{}` differs between {}", link.name, who);
    case Cause::Kind::Call: return fmt::format("it is passed to `{}`", link.name);
    case Cause::Kind::Assignment: return fmt::format("so `{}` may differ", link.name);
    case Cause::Kind::Branch: return fmt::format("so {} may go different ways here", who);
    case Cause::Kind::Exit: return "only some of them may leave here";
    case Cause::Kind::Kill: return "only some of them may be killed here";
    case Cause::Kind::Argument: break;
  }
  return {};
}

/// Both ends of a long chain say more than its middle.
void show_chain(std::vector<Cause> links, Group group, const SourceMap& sources,
                Diagnostic& warning) {
  constexpr size_t kShownAtEachEnd = 4;
  std::erase_if(links, [&](const Cause& link) {
    if (!link.span || sources.file_of(link.span).is_library()) return true;
    // A variable of the compiler's own, such as the counter of a `for`, means nothing to the user.
    return link.kind == Cause::Kind::Assignment &&
           sources.text(link.span).find(link.name) == std::string_view::npos;
  });
  if (links.size() > 2 * kShownAtEachEnd) {
    links.erase(links.begin() + kShownAtEachEnd, links.end() - kShownAtEachEnd);
  }
  for (const Cause& link : links) {
    if (std::ranges::count(warning.labels, link.span, &Label::span) == 0) {
      warning.label(link.span, describe(link, group));
    }
  }
}

/// `absent` is an invocation that is sure to miss the barrier, which makes the warning an error.
void report(const Finding& finding, std::optional<uint32_t> absent, Stage stage, Group group,
            const VariationAnalysis& analysis, const Reach& needs_all, Context& cx) {
  const std::vector<Cause> links = analysis.chain(finding.cause);
  const std::string_view operation = needs_all.operation(finding.site);
  const bool is_barrier = group == Group::Workgroup;
  const bool is_patch = stage == Stage::TessellationControl;
  Diagnostic& warning = cx.diagnostics.report(
      code_for(group), finding.site.span,
      is_barrier
          ? fmt::format("only some invocations of the {} {} `{}`", is_patch ? "patch" : "workgroup",
                        absent ? "reach" : "may reach", operation)
          : fmt::format("`{}` needs neighbouring fragments that may not be here", operation));
  warning.here(is_barrier ? "those that get here may wait for the others for ever"
                          : "its derivatives are undefined then");
  show_chain(links, group, cx.sources, warning);
  needs_all.show_chain(finding.site, warning);
  if (absent) {
    warning.severity = Severity::Error;
    warning.note(fmt::format("the one whose `{}` is {} never gets here",
                             is_patch ? "invocation_id" : "local_invocation_index", *absent));
  }
  if (is_barrier) {
    warning.help(
        "let every invocation reach the barrier, and put only the work under the condition");
  } else if (links.back().kind == Cause::Kind::Kill) {
    warning.help("`demote_to_helper_invocation()` discards a fragment but keeps it as a neighbour")
        .help("or move this before the `kill()`");
  } else {
    warning.help("move it before the branch, or sample with an explicit level or gradient");
  }
}

void report_matrix(const Finding& finding, const VariationAnalysis& analysis,
                   const Reach& needs_all, Context& cx) {
  Diagnostic& warning =
      cx.diagnostics.report(Code::divergent_matrix_op, finding.site.span,
                            "only some lanes of the subgroup may reach this use of a matrix");
  warning.here("each lane holds a share of it, so all of them must take part");
  show_chain(analysis.chain(finding.cause), Group::Subgroup, cx.sources, warning);
  needs_all.show_chain(finding.site, warning);
  warning.help("choose by `subgroup_id`, or pass the condition through `subgroup_all`");
}

void check_arrivals(const Module& module, std::string_view stages, Group group,
                    const Reach::Wanted& wanted, Context& cx) {
  const auto is_allowed = [&](Span span) {
    return cx.diagnostics.level_of(code_for(group), span) == LintLevel::Allow;
  };
  std::optional<Reach> needs_all;
  std::optional<SettledConditions> settled;
  for (const EntryPoint& entry : module.entry_points) {
    if (!is_among(entry.stage, stages)) continue;
    if (group == Group::Workgroup && entry.threads == std::array<uint32_t, 3>{1, 1, 1} &&
        !entry.has_open_threads()) {
      continue;
    }
    if (!needs_all) needs_all.emplace(module, wanted, is_allowed);
    if (!needs_all->in(entry.function)) continue;
    if (VariationAnalysis(module, cx, entry, {group}, *needs_all).run().empty()) continue;
    if (!settled) settled.emplace(module, cx);
    const auto is_settled = [&](FunctionId function, ValueId value) {
      return settled->is_settled(function, value);
    };
    VariationAnalysis analysis(module, cx, entry, {.group = group, .is_settled = is_settled},
                               *needs_all);
    for (const Finding& finding : analysis.run()) {
      if (group == Group::Subgroup) {
        report_matrix(finding, analysis, *needs_all, cx);
        continue;
      }
      const auto absent = group == Group::Workgroup
                              ? settled->sure_to_miss(entry, finding.site.span)
                              : std::nullopt;
      report(finding, absent, entry.stage, group, analysis, *needs_all, cx);
    }
  }
}

void check_ballot_masks(const Module& module, Context& cx) {
  const Reach ballots(module, [](const IntrinsicInfo& each) {
    return &each == &info(Intrinsic::subgroup_inverse_ballot);
  });
  for (const EntryPoint& entry : module.entry_points) {
    if (!ballots.in(entry.function)) continue;
    VariationAnalysis analysis(module, cx, entry, {Group::Subgroup, Purpose::Operands}, ballots);
    for (const Finding& finding : analysis.run()) {
      Diagnostic& error =
          cx.diagnostics.report(Code::varying_argument, finding.site.span,
                                "the mask of `subgroup_inverse_ballot` may differ between lanes");
      error.here("every active lane must pass the same mask");
      show_chain(analysis.chain(finding.cause), Group::Subgroup, cx.sources, error);
      error.help("for a mask of each lane's own, use `subgroup_ballot_bit_extract(mask, lane)`")
          .help("for one that you know to be the same, pass `subgroup_broadcast_first(mask)`");
    }
  }
}

}  // namespace

void check_divergence(const Module& module, Context& cx) {
  check_ballot_masks(module, cx);
  check_arrivals(module, letters_of(Stages::Compute), Group::Subgroup, is_matrix_operation, cx);
  check_arrivals(
      module, letters_of(Stages::WorkgroupOrPatch), Group::Workgroup,
      [](const IntrinsicInfo& each) { return each.effect == Effect::Barrier; }, cx);
  check_arrivals(
      module, letters_of(Stages::Fragment), Group::Primitive,
      [](const IntrinsicInfo& each) { return each.effect == Effect::Derivative; }, cx);
}

std::vector<Varying> find_variation(const Module& module, const Context& cx) {
  const Reach nothing(module, [](const IntrinsicInfo&) { return false; });
  std::map<Span, SameAcross> found;
  for (const EntryPoint& entry : module.entry_points) {
    for (const Group group : {Group::Workgroup, Group::Subgroup}) {
      const SameAcross same =
          group == Group::Subgroup ? SameAcross::Invocation : SameAcross::Subgroup;
      VariationAnalysis(module, cx, entry, {group}, nothing, [&](Span span) {
        SameAcross& known = found.try_emplace(span, same).first->second;
        known = std::min(known, same);
      }).run();
    }
  }
  std::vector<Varying> varying;
  varying.reserve(found.size());
  for (const auto& [span, same] : found) varying.push_back({span, same});
  return varying;
}

}  // namespace gpuc::mir
