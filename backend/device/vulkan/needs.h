// A driver may do anything with a shader that needs more than the device has, and lavapipe often
// runs it. So Vulkan's rules for SPIR-V at run time are checked before a driver sees the module.
#pragma once

#include "backend/device/vulkan/context.h"
#include "backend/spirv/interface/interface.h"
#include "backend/spirv/read/module.h"

namespace gpuc::vulkan {

/// Throws a `Lack` that names a version, extension, feature or limit that the device is short of.
/// A driver takes the whole module, so features count for all its entry points.
void check_needs(const Context& context, const spirv::Module& module, const run::Interface& entry);

vk::ShaderStageFlagBits stage_bit(run::Stage stage);

}  // namespace gpuc::vulkan
