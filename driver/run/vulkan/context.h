// An open Vulkan device. This header brings in Vulkan-Hpp, which is slow to compile, so it stays
// inside this folder.
#pragma once

#define VK_NO_PROTOTYPES
#define VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL 0
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR

#include <map>
#include <string>
#include <string_view>
#include <vulkan/vulkan_raii.hpp>

#include "backend/read/module.h"

namespace gpuc::vulkan {

/// Every feature that a shader can use and the device has is enabled, so that one device serves
/// any module.
class Context {
 public:
  explicit Context(std::string_view choice);

  /// Throws a `Failure` that names a feature or extension which the module needs and this lacks.
  void check(const spirv::Module& module) const;
  bool supports(std::string_view spirv_extension) const;
  /// Throws a `Failure` that says that the device lacks `what`, unless `has`.
  void require(bool has, std::string_view what) const;

  vk::raii::DeviceMemory allocate(const vk::MemoryRequirements& needs,
                                  vk::MemoryPropertyFlags flags) const;

  vk::raii::Context loader;
  vk::raii::Instance instance;
  vk::raii::PhysicalDevice physical;
  vk::raii::Device device = nullptr;
  vk::raii::Queue queue = nullptr;
  vk::raii::CommandPool command_pool = nullptr;

  std::string name;
  uint32_t version = 0;
  vk::PhysicalDeviceLimits limits;
  vk::PhysicalDeviceFeatures features;
  vk::PhysicalDeviceSubgroupProperties subgroups;
  /// All zero unless the size can be chosen.
  vk::PhysicalDeviceSubgroupSizeControlProperties size_control;
  bool can_draw = false;
  bool transform_feedback = false;

 private:
  void open_device();
  void note_capabilities(const vk::PhysicalDeviceVulkan11Features& v11,
                         const vk::PhysicalDeviceVulkan12Features& v12);

  /// The Vulkan feature or extension that is missing, by what a module would declare.
  std::map<uint32_t, std::string_view> missing_for_capability_;
  std::map<std::string_view, std::string_view> missing_for_extension_;
};

}  // namespace gpuc::vulkan
