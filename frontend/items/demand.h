// Items come in any order and need each other: a type's length may call a `const fn`. So each fact
// is worked out when it is first asked for, and to ask for one that is under way is a cycle.
#pragma once

#include "frontend/base/diagnostic.h"

namespace gpuc::sema {

enum class Progress : uint8_t { NotBegun, UnderWay, Done };

template <class T>
struct Memo {
  Progress progress = Progress::NotBegun;
  T value{};
};

/// Counts one fact that waits for another against the depth of the stack.
class Demand {
 public:
  /// `depth` says how deep the compiler's own calls go, in expressions.
  Demand(uint32_t& depth, Span use, Diagnostics& diagnostics);
  Demand(const Demand&) = delete;
  ~Demand();
  /// False, after an error, if the chain is too long.
  explicit operator bool() const { return is_allowed_; }

 private:
  uint32_t& depth_;
  bool is_allowed_;
};

}  // namespace gpuc::sema
