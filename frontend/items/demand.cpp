#include "frontend/items/demand.h"

#include <fmt/format.h>

#include "frontend/base/limits.h"

namespace gpuc::sema {
namespace {

/// One demand's stack frames are about as deep as those of this many expressions.
constexpr uint32_t kDemandDepth = 8;

}  // namespace

Demand::Demand(uint32_t& depth, Span use, Diagnostics& diagnostics)
    : depth_(depth), is_allowed_(depth <= 2 * limits::kChain) {
  depth_ += kDemandDepth;
  if (is_allowed_) return;
  // A constant's type and its value are asked for in turn, and one error does for both.
  const std::string message = "too long a chain of definitions that need each other";
  const size_t count = diagnostics.mark();
  if (count != 0 && diagnostics.since(count - 1).front().message == message) return;
  diagnostics.report(Code::limit_exceeded, use, message)
      .note(fmt::format("the limit is about {}, fewer if their expressions are deep",
                        2 * limits::kChain / (kDemandDepth + 2)))
      .help("put each definition before those that use it");
}

Demand::~Demand() { depth_ -= kDemandDepth; }

}  // namespace gpuc::sema
