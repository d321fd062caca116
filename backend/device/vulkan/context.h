// An open Vulkan device. This header brings in Vulkan-Hpp, which is slow to compile, so it stays
// inside this folder.
#pragma once

#define VK_NO_PROTOTYPES
#define VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL 0
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR

#include <set>
#include <string>
#include <string_view>
#include <vulkan/vulkan_raii.hpp>

#include "backend/device/vulkan/device.h"

namespace gpuc::vulkan {

inline uint32_t count_of(const auto& list) { return static_cast<uint32_t>(list.size()); }

/// Every feature that a shader can use and the device has is enabled, so that one device serves
/// any module.
class Context {
 public:
  Context(std::string_view choice, Robustness robustness);

  /// Whether it has this Vulkan extension, or this feature of one, among those that are enabled
  /// where they exist.
  bool has(std::string_view name) const { return enabled_.contains(name); }
  /// Throws a `Lack` that says that the device lacks `what`, unless `has`.
  void require(bool has, std::string_view what) const;
  /// Throws a `Lack` that names the limit if `needed` is past it. `what` is what is counted.
  void require_room(uint64_t needed, std::string_view what, uint64_t most,
                    std::string_view limit) const;
  /// Throws a `Failure` unless modules may declare this SPIR-V extension.
  void require_extension(std::string_view spirv) const;

  vk::raii::DeviceMemory allocate(const vk::MemoryRequirements& needs,
                                  vk::MemoryPropertyFlags flags, bool has_address = false) const;

  vk::raii::Context loader;
  vk::raii::Instance instance;
  vk::raii::PhysicalDevice physical;
  vk::raii::Device device = nullptr;
  vk::raii::Queue queue = nullptr;
  vk::raii::CommandPool command_pool = nullptr;

  std::string name;
  uint32_t version = 0;
  vk::PhysicalDeviceLimits limits;
  vk::PhysicalDeviceVulkan11Properties properties11;
  vk::PhysicalDeviceVulkan12Properties properties12;
  /// These two are all zero without their extensions.
  vk::PhysicalDeviceSubgroupSizeControlProperties size_control;
  vk::PhysicalDeviceTransformFeedbackPropertiesEXT feedback;
  vk::PhysicalDeviceFeatures features;
  vk::PhysicalDeviceVulkan11Features features11;
  vk::PhysicalDeviceVulkan12Features features12;
  bool can_draw = false;

 private:
  void open_device(Robustness robustness);

  std::set<std::string, std::less<>> enabled_;
};

/// The last two arguments of `require_room`, for a member of a struct of limits.
#define GPUC_LIMIT(group, limit) (group).limit, #limit

}  // namespace gpuc::vulkan
