// There are too many kinds of image to write an `impl` for each, so the compiler works out the
// associated types of `AnyImage`.
#pragma once

#include <string_view>

#include "frontend/types/type.h"

namespace gpuc::sema {

/// The associated type of this name, which the trait must declare.
TypeId image_type(TypeId image, std::string_view name, Types& types);

}  // namespace gpuc::sema
