// Vulkan wants `NonUniform` on the very pointer or image that an access uses, and SPIRV-Tools knows
// nothing of that: it turns a load of a struct into loads through new, undecorated access chains.
#pragma once

#include <cstdint>
#include <vector>

namespace gpuc::spirv {

/// Decorates each pointer, image and sampler that is made from a `NonUniform` one.
void restore_non_uniform(std::vector<uint32_t>& words);

}  // namespace gpuc::spirv
