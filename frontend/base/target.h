// What a shader is compiled for.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gpuc {

enum class TargetEnv : uint8_t { Vulkan11, Vulkan12, Vulkan13, Vulkan14 };
inline constexpr std::array<std::string_view, 4> kTargetEnvNames = {"vulkan1.1", "vulkan1.2",
                                                                    "vulkan1.3", "vulkan1.4"};
inline constexpr TargetEnv kDefaultTarget = TargetEnv::Vulkan12;
inline std::string_view name_of(TargetEnv env) { return kTargetEnvNames[static_cast<size_t>(env)]; }

/// How an early-exit path is kept inside its loop.
enum class Reconvergence : uint8_t {
  Auto,      ///< SPV_KHR_maximal_reconvergence on the entry points that opt in
  Maximal,   ///< on every entry point
  Portable,  ///< never; a loop with a subgroup operation leaves only from its continue block
};
inline constexpr std::array<std::string_view, 3> kReconvergenceNames = {"auto", "maximal",
                                                                        "portable"};

}  // namespace gpuc
