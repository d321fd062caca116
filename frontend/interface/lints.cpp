#include "frontend/interface/lints.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/suggest.h"

namespace gpuc {
namespace {

struct Alias {
  std::string_view name;
  Code code;
};

constexpr Alias kRustcNames[] = {
    {"unused_variables", Code::unused_variable},
    {"unreachable_patterns", Code::unreachable_pattern},
    {"unknown_lints", Code::unknown_lint},
    {"unused", Code::unused_variable},
    {"unused", Code::unreachable_pattern},
    {"unused", Code::unreachable_code},
};

std::optional<LintLevel> level_named(std::string_view name) {
  if (name == "allow" || name == "expect") return LintLevel::Allow;
  if (name == "warn") return LintLevel::Warn;
  if (name == "deny" || name == "forbid") return LintLevel::Deny;
  return std::nullopt;
}

}  // namespace

std::vector<Code> lints_named(std::string_view name) {
  std::vector<Code> codes;
  for (const CodeInfo& each : all_codes()) {
    const bool is_in_group = name == "warnings" && each.severity == Severity::Warning;
    if (is_in_group || (each.is_lint && each.name == name)) codes.push_back(each.code);
  }
  for (const Alias& alias : kRustcNames) {
    if (alias.name == name) codes.push_back(alias.code);
  }
  return codes;
}

bool Lints::read(const ast::Attr& attr, Span scope) {
  const auto level = attr.name ? level_named(program_[attr.name]) : std::nullopt;
  if (!level) return false;
  if (!attr.has_parentheses) {
    diagnostics_.report(Code::invalid_attribute, attr.span, "this needs the name of a warning")
        .help(fmt::format("write it as `{}(unused_variable)`", program_[attr.name]));
  }
  for (const ast::Attr& lint : program_[attr.arguments]) {
    if (!lint.name) continue;
    const std::string_view name = program_[lint.name];
    if (name == "warnings") {
      set_all_warnings(*level, scope);
    } else if (const std::vector<Code> codes = lints_named(name); !codes.empty()) {
      for (const Code code : codes) set(code, *level, scope);
    } else if (!find_code(name)) {
      check_unknown(lint);
    } else if (level != LintLevel::Deny) {
      diagnostics_.report(Code::unknown_lint, lint.span,
                          fmt::format("`{}` is an error, and stays one", name));
    }
  }
  return true;
}

void Lints::set(Code code, LintLevel level, Span scope) {
  diagnostics_.set_level(code, scope, level);
  around_.push_back({code, level});
}

/// As in rustc, `warnings` are those that would be shown: it does not undo an `allow`.
void Lints::set_all_warnings(LintLevel level, Span scope) {
  for (const CodeInfo& each : all_codes()) {
    const auto nearest =
        std::ranges::find(around_.rbegin(), around_.rend(), each.code, &Level::code);
    const bool is_allowed =
        (nearest != around_.rend() ? nearest->level : diagnostics_.level_of(each.code, scope)) ==
        LintLevel::Allow;
    if (each.severity == Severity::Warning && !is_allowed) set(each.code, level, scope);
  }
}

/// rustc and clippy have hundreds of lints, so only a near miss of one of ours is taken for a slip.
void Lints::check_unknown(const ast::Attr& lint) {
  constexpr size_t kNear = 2;
  const std::string_view name = program_[lint.name];
  for (const CodeInfo& each : all_codes()) {
    if (!each.is_lint || name.size() > each.name.size() + kNear) continue;
    if (edit_distance(name, each.name) > kNear) continue;
    diagnostics_
        .report(Code::unknown_lint, lint.span, fmt::format("no warning is called `{}`", name))
        .help(fmt::format("did you mean `{}`?", each.name));
    return;
  }
}

void Lints::extend_to(Span file) {
  for (const Level& each : around_) diagnostics_.set_level(each.code, file, each.level);
}

}  // namespace gpuc
