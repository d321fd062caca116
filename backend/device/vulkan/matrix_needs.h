// A device multiplies cooperative matrices of only the few sizes and types that it lists, and does
// anything at all with others.
#pragma once

#include "backend/device/vulkan/context.h"
#include "backend/spirv/interface/interface.h"
#include "backend/spirv/read/module.h"

namespace gpuc::vulkan {

/// Throws a `Lack` that names a matrix or a product that the device does not list, and those that
/// it does.
void check_matrices(const Context& context, const spirv::Module& module,
                    const run::Interface& entry);

}  // namespace gpuc::vulkan
