// Whether a type can live in a buffer, and which of Vulkan's layout features its offsets need.
#pragma once

#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/values/context.h"
#include "middle/offsets/layout.h"

namespace gpuc::backend {

/// Reports what is wrong with a buffer or push constant, and returns whether it has a layout. A
/// feature that it needs is added to `features`, with a warning.
bool check_buffer(const Global& global, Layouts& layouts, Context& cx,
                  spirv::LayoutFeatures& features);

}  // namespace gpuc::backend
