// What `#[spirv(..)]` can say of one loop.
#pragma once

#include <cstdint>

#include "frontend/base/span.h"
#include "frontend/types/type.h"

namespace gpuc {

struct Unroll {
  enum class Kind : uint8_t { Default, Full, Never, Partial };
  Kind kind = Kind::Default;
  uint32_t count = 0;  ///< of `Partial`
  Span span;           ///< of the attribute
  /// The `const` parameter or associated constant from which each instance takes its `count`.
  TypeId generic;
};

/// As written on the loop or its `let`: nothing here comes from what is around the loop.
struct LoopAttributes {
  Unroll unroll;
  bool maximal_reconvergence = false;
};

}  // namespace gpuc
