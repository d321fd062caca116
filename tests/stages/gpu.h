// A Vulkan device that is opened for one shader, through the C API, whose header is quick to
// compile.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

/// The Vulkan function of this name, from the `Gpu` that is called `gpu`.
#define GPUC_VK(name) reinterpret_cast<PFN_vk##name>(gpu.function("vk" #name))

namespace gpuc::test {

/// An address that is a multiple of this suits any table or scratch memory.
inline constexpr size_t kAnyAlignment = 256;

void succeed(VkResult result);

struct MappedBuffer {
  VkBuffer handle;
  VkDeviceAddress address;
  std::span<std::byte> bytes;
};

class Gpu {
 public:
  /// It throws a `vulkan::Lack` if the device does not offer one of these.
  Gpu(const std::set<std::string>& features, const std::set<std::string>& extensions);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  PFN_vkVoidFunction function(const char* name) const { return find_(instance_, name); }

  /// Calls a `vkCreate` function, and keeps the object until the device goes.
  template <class Info, class Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
    Handle handle;
    succeed(create(device, &info, nullptr, &handle));
    return keep(handle, destroy);
  }
  template <class Handle>
  Handle keep(Handle handle, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    cleanups_.emplace_back([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags);
  /// Its bytes start at an address that is a multiple of `alignment`.
  MappedBuffer buffer(VkBufferUsageFlags usage, size_t size, const void* contents = nullptr,
                      size_t alignment = 1);
  /// Runs the commands, and makes what they write visible to the host and to later commands.
  void submit(const std::function<void(VkCommandBuffer)>& record);

  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;

 private:
  void choose_physical();
  void open(const std::set<std::string>& features, const std::set<std::string>& extensions);

  PFN_vkGetInstanceProcAddr find_;
  VkInstance instance_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> cleanups_;
};

/// Builds the scene, and gives its top level and that one's address:
///
///     instance 0   custom index 7, mask 2, hit record 1, moved to x = 10
///                  one opaque box, from (-1, -1, 1) to (1, 1, 2)
///     instance 1   custom index 5, mask 1, hit record 0, moved to z = 1
///                  geometry 0 lies far off, and geometry 1 has two triangles that are not opaque:
///                  (-1, -1, z), (3, -1, z), (-1, 3, z), with z = 2 and then z = 1
std::pair<VkAccelerationStructureKHR, VkDeviceAddress> build_scene(Gpu& gpu);

}  // namespace gpuc::test
