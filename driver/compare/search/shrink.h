// The input on which a search finds a difference is mostly noise. Shrinking leaves the few genes
// that matter, each as small as it can be.
#pragma once

#include <cstdint>
#include <functional>

#include "driver/compare/inputs/space.h"

namespace gpuc::compare {

/// `differs` must hold for the input, and holds for the result. It may give up by saying no.
Input shrink(const Space& space, Input input, const std::function<bool(const Input&)>& differs);

}  // namespace gpuc::compare
