// `#[allow(..)]`, `#[warn(..)]` and `#[deny(..)]`, which take our codes and rustc's names for them.
#pragma once

#include <vector>

#include "frontend/base/diagnostic.h"
#include "frontend/syntax/ast.h"

namespace gpuc {

/// The lints that a code, or rustc's name for one or for a group, stands for. It may be none.
std::vector<Code> lints_named(std::string_view name);

class Lints {
 public:
  Lints(const ast::Program& program, Diagnostics& diagnostics)
      : program_(program), diagnostics_(diagnostics) {}

  /// Applies the attribute to `scope`. False if it is of some other kind.
  bool read(const ast::Attr& attr, Span scope);

  /// The levels that were read since `mark()` stop being those "around" what is read next.
  size_t mark() const { return around_.size(); }
  void leave(size_t mark) { around_.resize(mark); }
  /// A module in a file of its own has the levels around it, though no span of theirs holds it.
  void extend_to(Span file);

 private:
  struct Level {
    Code code;
    LintLevel level;
  };
  void set(Code code, LintLevel level, Span scope);
  void set_all_warnings(LintLevel level, Span scope);
  void check_unknown(const ast::Attr& lint);

  const ast::Program& program_;
  Diagnostics& diagnostics_;
  std::vector<Level> around_;
};

}  // namespace gpuc
