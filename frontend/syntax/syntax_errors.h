// What to say when the text cannot be parsed.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "frontend/base/diagnostic.h"
#include "frontend/syntax/tokens.h"

namespace gpuc::syntax {

/// The parts of Rust that the language leaves out.
enum class Feature : uint8_t {
  Async,
  Characters,
  Dyn,
  Extern,
  FunctionPointers,
  RawPointers,
  Statics,
  GenericAssociatedTypes,
  GenericCasts,
  Unstable,
  Unions,
};

/// The errors of one file. A file that is not a shader at all could give one for each word, so
/// those past a limit are dropped.
class FileErrors {
 public:
  explicit FileErrors(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  Diagnostic& report(Code code, Span span, std::string message);
  Diagnostic& syntax(Span span, std::string message) {
    return report(Code::syntax_error, span, std::move(message));
  }
  void doubt(Diagnostic& error) {
    if (&error != &dropped_) diagnostics_.doubt(error);
  }
  void unsupported(Span span, Feature feature);
  void unsupported_macro(Span span, std::string_view name);
  void never_ends(Span opening, std::string_view what);
  /// `span` is a byte of `text` that UTF-8 source cannot hold.
  void not_text(Span span, std::string_view text);
  void too_deep(Span span);

  /// Drops all later errors, after one that leaves no sense in the rest of the file.
  void silence() { silenced_ = true; }
  bool is_silenced() const { return silenced_; }

 private:
  Diagnostics& diagnostics_;
  uint32_t count_ = 0;
  bool silenced_ = false;
  Diagnostic dropped_{};
};

/// A token that the parser could have taken, with its name in grammar.y.
struct Expected {
  TokenKind kind;
  std::string_view name;
};

/// The parser has stopped at a token.
struct Fault {
  const Tokens& tokens;
  uint32_t at;
  std::span<const Expected> expected;

  bool expects(TokenKind kind) const;
  /// A statement lacks only its `;`, and the token starts the next one.
  bool lacks_semicolon() const;
};

/// Does nothing, and gives false, unless the token belongs to a feature that the language leaves
/// out.
bool report_unsupported(const Fault& fault, FileErrors& errors);
void report_unexpected(const Fault& fault, FileErrors& errors);

}  // namespace gpuc::syntax
