#include "frontend/traits/unmet_bound.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/base/limits.h"

namespace gpuc::sema {
namespace {

constexpr size_t kMostImplsListed = 8;
constexpr size_t kMostReasonsListed = 4;

std::string listed(std::vector<std::string> names) {
  const size_t more = names.size() - std::min(names.size(), kMostImplsListed);
  names.resize(names.size() - more);
  return fmt::format("`{}`{}", fmt::join(names, "`, `"),
                     more == 0 ? "" : fmt::format(" and {} more", more));
}

}  // namespace

void BoundReporter::Advice::add_to(Diagnostic& diagnostic) const {
  for (const std::string& note : notes) diagnostic.note(note);
  for (const std::string& help : helps) diagnostic.help(help);
}

Predicate BoundReporter::resolved(const Predicate& predicate) {
  return {inference_.resolve(predicate.subject),
          predicate.equals ? inference_.resolve(predicate.equals) : TypeId(), predicate.span};
}

Predicate BoundReporter::cause_of(const Predicate& goal) {
  return resolved(solver_.failures().empty() ? goal : solver_.failures().front());
}

void BoundReporter::report(const Predicate& goal, Answer answer, Span use, DefId required_by) {
  Types& types = items_.cx.types;
  Diagnostics& diagnostics = items_.cx.diagnostics;
  if (answer == Answer::Overflow) {
    const std::string text = items_.text(resolved(goal));
    diagnostics.report(Code::limit_exceeded, use, fmt::format("deciding `{}` does not end", text))
        .note(fmt::format("an `impl` may need others {} deep", limits::kSolverDepth))
        .help("look for an `impl` whose bound is about a larger type than its own");
    return;
  }
  const Predicate cause = cause_of(goal);
  const DefId trait = cause.equals ? DefId() : items_.definition(cause.subject);
  const DefId own = trait ? items_.definition(types.arguments(cause.subject)[0]) : DefId();
  if (trait) {
    const ast::Name name = items_.names[trait].name;
    if (own && items_.report_unknown_derive(own, use, items_.tree[name])) return;
    const std::vector<Span> skipped = items_.names.skipped().implementing(name.symbol);
    if (!skipped.empty() && !types.is_abstract(types.arguments(cause.subject)[0])) {
      diagnostics
          .report(Code::unsupported, use,
                  fmt::format("an `impl` of `{}` is made by a macro, or by other code that is not "
                              "supported",
                              items_.tree[name]))
          .here(fmt::format("this needs `{}`", items_.text(cause)))
          .label(skipped.front(), "it may be here")
          .help("write out the `impl`");
      return;
    }
  }
  const Advice advice = advise(goal);
  std::string message;
  if (cause.equals) {
    std::vector<Predicate> pending;
    message = fmt::format("`{}` is {}, but must be {}", types.name(cause.subject),
                          inference_.describe(solver_.normalize(cause.subject, pending)),
                          inference_.describe(cause.equals));
  } else {
    message = fmt::format("{} does not implement `{}`",
                          inference_.describe(types.arguments(cause.subject)[0]),
                          items_.trait_name(cause.subject));
  }
  const std::string whole = items_.text(resolved(goal));
  Diagnostic& error = diagnostics.report(Code::unsatisfied_bound, use, std::move(message));
  if (trait && items_.is_library(trait)) diagnostics.doubt(error);
  const Def* owner = required_by ? &items_.names[required_by] : nullptr;
  const std::string by =
      owner != nullptr && owner->name ? fmt::format(" of `{}`", items_.tree[owner->name]) : "";
  if (goal.span && !items_.cx.sources.file_of(goal.span).is_library()) {
    error.label(goal.span == use ? Span() : goal.span, fmt::format("required by this bound{}", by));
  } else if (!by.empty()) {
    error.note(fmt::format("`{}` needs `{}`", items_.tree[owner->name], whole));
  }
  advice.add_to(error);
}

BoundReporter::Advice BoundReporter::advise(const Predicate& goal) {
  Types& types = items_.cx.types;
  Advice advice;
  const Predicate cause = cause_of(goal);
  const std::vector<Predicate> chain = solver_.failures();
  for (size_t i = 1; i < chain.size() && i <= kMostReasonsListed; ++i) {
    advice.notes.push_back(fmt::format("`{}` needs `{}`", items_.text(resolved(chain[i])),
                                       items_.text(resolved(chain[i - 1]))));
  }
  if (cause.equals) return advice;
  const TypeId self = types.arguments(cause.subject)[0];
  const DefId trait = items_.definition(cause.subject);
  const DefId owner = items_.definition(self);
  const Tree& tree = items_.tree;
  if (types.kind(self) == TypeKind::Parameter || types.kind(self) == TypeKind::Projection) {
    advice.helps.push_back(fmt::format("add the bound `{}`", items_.text(cause)));
  } else if (owner && !items_.is_library(owner) && items_.is_library(trait) &&
             tree.find(tree[items_.names[trait].item].attrs, "derivable")) {
    advice.helps.push_back(fmt::format("put `#[derive({})]` on `{}`",
                                       tree[items_.names[trait].name],
                                       tree[items_.names[owner].name]));
  } else if (items_.names.suggests()) {
    add_near_impls(cause.subject, advice);
  }
  return advice;
}

/// Names the `impl`s for this type with other arguments, or else the types that have the trait.
void BoundReporter::add_near_impls(TypeId bound, Advice& advice) {
  Types& types = items_.cx.types;
  const DefId trait = items_.definition(bound);
  const TypeId self = types.arguments(bound)[0];
  const auto header_of = [&](DefId impl) {
    const TypeId header = solver_.normalize(items_.trait_of(impl));
    return header && !types.holds(header, kErrors) ? header : TypeId();
  };
  const auto add = [](std::vector<std::string>& all, std::string name) {
    if (std::ranges::count(all, name) == 0) all.push_back(std::move(name));
  };
  std::vector<std::string> forms;
  const bool has_arguments = types.arguments(bound).size() > 1;
  for (const DefId impl : has_arguments ? impls_.of_trait(trait, self) : std::vector<DefId>()) {
    const TypeId header = header_of(impl);
    if (!header || !types.have_same_head(types.arguments(header)[0], self)) continue;
    // The library's `impl`s for any reference only repeat those for values.
    if (items_.is_library(impl) && items_.generics(impl).size() != 0 &&
        types.kind(types.arguments(header).back()) == TypeKind::Reference)
      continue;
    add(forms, items_.trait_name(header));
  }
  if (!forms.empty()) {
    advice.notes.push_back(fmt::format("`{}` implements {}", types.name(self), listed(forms)));
    return;
  }
  if (has_arguments && items_.is_library(trait)) return;
  for (const DefId impl : impls_.all_of(trait)) {
    const TypeId header = header_of(impl);
    if (header && !types.is_abstract(types.arguments(header)[0])) {
      add(forms, types.name(types.arguments(header)[0]));
    }
  }
  if (forms.empty()) return;
  advice.notes.push_back(fmt::format("`{}` is implemented for {}",
                                     items_.tree[items_.names[trait].name], listed(forms)));
}

}  // namespace gpuc::sema
