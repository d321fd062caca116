#include "frontend/patterns/unused.h"

#include <fmt/format.h>

#include <unordered_set>

namespace gpuc {
namespace {

/// Where each `x` of a `Point { x }` starts, which cannot just be renamed.
std::unordered_set<uint32_t> shorthand_fields(const Body& body, const ast::Program& program) {
  std::unordered_set<uint32_t> starts;
  const auto [first, end] = body.pats.ids();
  for (ast::PatId id(first); id.index < end; ++id.index) {
    if (!std::holds_alternative<meaning::Fields>(body[id].meaning)) continue;
    for (const ast::FieldPat& field : program[std::get<ast::StructPat>(program[id].kind).fields]) {
      starts.insert(field.name.span.begin);
    }
  }
  return starts;
}

}  // namespace

void warn_of_unused_variables(const Body& body, bool is_entry_point, const ast::Program& program,
                              Diagnostics& diagnostics) {
  std::optional<std::unordered_set<uint32_t>> shorthands;
  for (const LocalId id : body.locals.ids()) {
    const Local& local = body[id];
    if (local.mentions > local.assignments || (is_entry_point && local.is_parameter)) continue;
    const std::string_view name = program[local.name];
    if (name.starts_with('_') || local.name.symbol == sym::kSelfValue) continue;
    if (local.assignments != 0) {
      diagnostics
          .report(Code::unused_variable, local.name.span,
                  fmt::format("`{}` is assigned, but never read", name))
          .help(fmt::format("if that is meant, call it `_{}`", name));
      continue;
    }
    if (!shorthands) shorthands = shorthand_fields(body, program);
    const bool is_shorthand = shorthands->contains(local.name.span.begin);
    const std::string silent = is_shorthand ? fmt::format("{}: _", name) : fmt::format("_{}", name);
    diagnostics
        .report(Code::unused_variable, local.name.span, fmt::format("`{}` is never used", name))
        .help(fmt::format("if that is meant, write `{}`", silent))
        .fix(fmt::format("Change to `{}`", silent),
             is_shorthand ? program[local.pattern].span : local.name.span, silent);
  }
}

}  // namespace gpuc
