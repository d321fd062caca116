// Diagnostics are data. The terminal, JSON, the HTML page and the editor only render them.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/base/span.h"

namespace gpuc {

enum class Severity : uint8_t { Error, Warning };

enum class Code : uint8_t {
#define GPUC_CODE(name, severity, explanation) name,
#include "frontend/base/codes.def"
#undef GPUC_CODE
};

struct CodeInfo {
  Code code;
  std::string_view name;
  Severity severity;
  /// A lint leaves the program well formed, so `allow` lifts it. Every warning is one.
  bool is_lint;
  std::string_view explanation;
};

std::span<const CodeInfo> all_codes();
const CodeInfo& info(Code code);
std::optional<Code> find_code(std::string_view name);

struct Label {
  Span span;
  std::string text;
};

/// An edit that mends the fault, for an editor to offer. An empty span inserts.
struct Fix {
  std::string title;
  Span span;
  std::string replacement;
};

/// Texts are lower case, have no full stop and use the user's words: `for`, not its lowering.
struct Diagnostic {
  Code code;
  Severity severity;
  std::string message;
  /// Its span is nowhere if the diagnostic is about a whole file.
  Label primary;
  std::vector<Label> labels;
  std::vector<std::string> notes;
  std::vector<std::string> helps;
  std::vector<Fix> fixes;

  /// The text under the primary span.
  Diagnostic& here(std::string text);
  Diagnostic& label(Span span, std::string text);
  Diagnostic& note(std::string text);
  Diagnostic& help(std::string text);
  Diagnostic& fix(std::string title, Span span, std::string replacement);
};

enum class LintLevel : uint8_t { Allow, Warn, Deny };

class Diagnostics {
 public:
  /// The result is good until the next report.
  Diagnostic& report(Code code, Span span, std::string message);
  /// `#[allow(code)]` and its kin. For a lint, the smallest scope around it decides.
  void set_level(Code code, Span scope, LintLevel level);
  /// `--allow code`, which holds wherever no attribute says otherwise.
  void allow(Code code) { allowed_.push_back(code); }
  LintLevel level_of(Code code, Span span) const;

  /// Errors so far. A denied lint is not among them, as it leaves the program well formed.
  uint32_t error_count() const { return errors_; }
  bool has_errors() const { return errors_ != 0; }
  /// The shader is past a limit, so that to go on through the rest of it would only take time.
  bool is_past_limit() const { return is_past_limit_; }

  /// Says how many diagnostics there are, so that `since` can give those that come later.
  size_t mark() const { return list_.size(); }
  std::span<Diagnostic> since(size_t mark) {
    return std::span(list_).subspan(std::min(mark, list_.size()));
  }
  /// A place in a generic function is reported once, however many instances share it.
  void add_generic(Span function) { generic_functions_.insert(function); }
  bool is_generic(Span span) const;

  /// Applies the lint levels, drops repeats and sorts by place.
  std::vector<Diagnostic> finish(bool deny_warnings = false);

 private:
  struct Scope {
    Span span;
    LintLevel level;
  };
  std::vector<Diagnostic> list_;
  std::map<Code, std::vector<Scope>> scopes_;
  std::vector<Code> allowed_;
  std::set<Span> generic_functions_;
  uint32_t errors_ = 0;
  bool is_past_limit_ = false;
};

}  // namespace gpuc
