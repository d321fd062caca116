#include "frontend/base/diagnostic.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "frontend/base/limits.h"
#include "frontend/base/turn.h"

namespace gpuc {
namespace {

enum class CodeKind : uint8_t { Error, Warning, DeniedLint };

constexpr CodeInfo make_code(Code code, std::string_view name, CodeKind kind,
                             std::string_view explanation) {
  return {code, name, kind == CodeKind::Warning ? Severity::Warning : Severity::Error,
          kind != CodeKind::Error, explanation};
}

constexpr CodeInfo kCodes[] = {
#define GPUC_CODE(name, kind, explanation) \
  make_code(Code::name, #name, CodeKind::kind, explanation),
#include "frontend/base/codes.def"
#undef GPUC_CODE
};

/// Rust allows what these are about, though no shader can do it.
constexpr Code kDoubtfulCodes[] = {Code::recursion,         Code::reference_not_static,
                                   Code::stored_reference,  Code::subgroup_op_in_early_exit,
                                   Code::unknown_attribute, Code::constant_argument_needed};

}  // namespace

std::span<const CodeInfo> all_codes() { return kCodes; }

const CodeInfo& info(Code code) { return kCodes[static_cast<size_t>(code)]; }

std::optional<Code> find_code(std::string_view name) {
  const auto* found = std::ranges::find(kCodes, name, &CodeInfo::name);
  return found == std::end(kCodes) ? std::nullopt : std::optional(found->code);
}

Diagnostic& Diagnostic::here(std::string text) {
  primary.text = std::move(text);
  return *this;
}

Diagnostic& Diagnostic::label(Span span, std::string text) {
  if (span) labels.push_back({span, std::move(text)});
  return *this;
}

Diagnostic& Diagnostic::note(std::string text) {
  notes.push_back(std::move(text));
  return *this;
}

Diagnostic& Diagnostic::help(std::string text) {
  helps.push_back(std::move(text));
  return *this;
}

Diagnostic& Diagnostic::fix(std::string title, Span span, std::string replacement) {
  fixes.push_back({std::move(title), span, std::move(replacement)});
  return *this;
}

Diagnostic& Diagnostics::report(Code code, Span span, std::string message) {
  need_turn();
  // A lint gets its severity in `finish`, when all the levels are known.
  const Severity severity = info(code).is_lint ? Severity::Warning : Severity::Error;
  if (severity == Severity::Error) ++errors_;
  is_past_limit_ |= code == Code::limit_exceeded;
  // The last place goes to each in turn, as the caller needs something to fill in.
  if (unheld_error_count() > limits::kErrors && !list_.empty() && !list_.back().is_held) {
    dropped_ += list_.back().severity == Severity::Error ? 1 : 0;
    list_.pop_back();
  }
  Diagnostic& added =
      list_.emplace_back(Diagnostic{code, severity, std::move(message), {span, {}}});
  if (severity != Severity::Error || holding_ == Holding::Nothing || code == Code::limit_exceeded) {
    return added;
  }
  added.is_held = code == Code::unsupported || (span && dependencies_.contains(span));
  held_ += added.is_held ? 1 : 0;
  return std::ranges::count(kDoubtfulCodes, code) != 0 ? doubt(added) : added;
}

Diagnostic& Diagnostics::doubt(Diagnostic& error) {
  if (holds_doubts() && !std::exchange(error.is_held, true)) ++held_;
  return error;
}

void Diagnostics::release(Diagnostic& held) {
  if (std::exchange(held.is_held, false)) --held_;
}

bool Diagnostics::has_error_since(size_t mark, Span place) const {
  if (dropped_ != 0) return true;
  return std::ranges::any_of(std::span(list_).subspan(std::min(mark, list_.size())),
                             [&](const Diagnostic& each) {
                               return each.severity == Severity::Error &&
                                      (!each.is_held || place.contains(each.primary.span));
                             });
}

void Diagnostics::set_level(Code code, Span scope, LintLevel level) {
  scopes_[code].push_back({scope, level});
}

LintLevel Diagnostics::level_of(Code code, Span span) const {
  const LintLevel usual = std::ranges::count(allowed_, code) != 0  ? LintLevel::Allow
                          : info(code).severity == Severity::Error ? LintLevel::Deny
                                                                   : LintLevel::Warn;
  const auto scopes = scopes_.find(code);
  if (scopes == scopes_.end()) return usual;
  const Scope* nearest = nullptr;
  for (const Scope& scope : scopes->second) {
    if (!scope.span.contains(span)) continue;
    if (nearest == nullptr || nearest->span.contains(scope.span)) nearest = &scope;
  }
  return nearest == nullptr ? usual : nearest->level;
}

bool Diagnostics::is_generic(Span span) const {
  const auto end = generic_functions_.upper_bound({span.begin, UINT32_MAX});
  return std::any_of(std::reverse_iterator(end), generic_functions_.rend(),
                     [&](Span function) { return function.contains(span); });
}

std::vector<Diagnostic> Diagnostics::finish(bool deny_warnings) {
  std::vector<Diagnostic> result;
  for (Diagnostic& diagnostic : list_) {
    const Span span = diagnostic.primary.span;
    const bool is_warning = info(diagnostic.code).severity == Severity::Warning;
    if (diagnostic.is_held || (is_warning && span && dependencies_.contains(span))) continue;
    if (diagnostic.severity == Severity::Warning) {
      const LintLevel level = level_of(diagnostic.code, diagnostic.primary.span);
      if (level == LintLevel::Allow) continue;
      if (level == LintLevel::Deny || deny_warnings) diagnostic.severity = Severity::Error;
    }
    result.push_back(std::move(diagnostic));
  }
  list_.clear();
  const auto key = [](const Diagnostic& d) { return std::tie(d.primary.span, d.code, d.message); };
  std::ranges::stable_sort(result, {}, key);
  const auto repeats = std::ranges::unique(result, [&](const Diagnostic& a, const Diagnostic& b) {
    return a.primary.span == b.primary.span && a.code == b.code &&
           (a.message == b.message || is_generic(a.primary.span));
  });
  result.erase(repeats.begin(), repeats.end());
  if (dropped_ != 0 && !result.empty()) {
    result.front().note(std::to_string(dropped_) + " errors were dropped, as " +
                        std::to_string(limits::kErrors) + " is the limit");
  }
  return result;
}

}  // namespace gpuc
