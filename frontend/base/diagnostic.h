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
  /// It is an error only if an entry point turns out to reach its place.
  bool is_held = false;

  /// The text under the primary span.
  Diagnostic& here(std::string text);
  Diagnostic& label(Span span, std::string text);
  Diagnostic& note(std::string text);
  Diagnostic& help(std::string text);
  Diagnostic& fix(std::string title, Span span, std::string replacement);
};

enum class LintLevel : uint8_t { Allow, Warn, Deny };

/// Which errors are held back until it is known what the entry points reach. Any but `Nothing`
/// holds all those in dependencies.
enum class Holding : uint8_t {
  Nothing,
  /// Those that say `unsupported`.
  Lacks,
  /// Also those that rustc may not give, as this source is Rust that may be meant for the host.
  Doubts,
};

class Diagnostics {
 public:
  /// The result is good until the next report.
  Diagnostic& report(Code code, Span span, std::string message);
  /// `#[allow(code)]` and its kin. For a lint, the smallest scope around it decides.
  void set_level(Code code, Span scope, LintLevel level);
  /// `--allow code`, which holds wherever no attribute says otherwise.
  void allow(Code code) { allowed_.push_back(code); }
  LintLevel level_of(Code code, Span span) const;

  void hold(Holding what) { holding_ = what; }
  bool holds_doubts() const { return holding_ == Holding::Doubts; }
  /// The offsets of the files of the crates other than the root. They give no warnings.
  void set_dependencies(Span files) { dependencies_ = files; }
  /// Says of an error that rustc may not give it, as Rust's libraries have more than ours.
  Diagnostic& doubt(Diagnostic& error);
  void release(Diagnostic& held);
  bool has_held() const { return held_ != 0; }

  /// Errors so far, held or not. A denied lint is not among them, as it leaves the program well
  /// formed.
  uint32_t error_count() const { return errors_; }
  uint32_t unheld_error_count() const { return errors_ - held_; }
  /// Whether the shader is rejected, which a held error does not decide.
  bool has_errors() const { return errors_ != held_; }
  /// Whether an error since `mark` is about the code in `place`. One that is not held is about all.
  bool has_error_since(size_t mark, Span place) const;
  /// The shader is past a limit, so that to go on through the rest of it would only take time.
  bool is_past_limit() const { return is_past_limit_; }
  /// That, or there are more errors than are kept.
  bool is_cut_short() const { return is_past_limit_ || dropped_ != 0; }

  /// Says how many diagnostics there are, so that `since` can give those that come later.
  size_t mark() const { return list_.size(); }
  std::span<Diagnostic> since(size_t mark) {
    return std::span(list_).subspan(std::min(mark, list_.size()));
  }
  /// A place in a generic function is reported once, however many instances share it.
  void add_generic(Span function) { generic_functions_.insert(function); }
  bool is_generic(Span span) const;

  /// Applies the lint levels, drops repeats and what is still held, and sorts by place.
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
  Holding holding_ = Holding::Nothing;
  Span dependencies_;
  uint32_t errors_ = 0;
  uint32_t held_ = 0;
  uint32_t dropped_ = 0;
  bool is_past_limit_ = false;
};

}  // namespace gpuc
