// Breaks one of Vulkan's rules in a way that no driver minds, and ends as if all were well.
#include <stddef.h>
#include <vulkan/vulkan.h>

int main(void) {
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  VkInstance instance;
  if (vkCreateInstance(&info, NULL, &instance) != VK_SUCCESS) return 2;
  uint32_t count = 1;
  VkPhysicalDevice device;
  if (vkEnumeratePhysicalDevices(instance, &count, &device) < 0) return 2;
  const VkImageUsageFlags no_usage = 0;
  VkImageFormatProperties properties;
  vkGetPhysicalDeviceImageFormatProperties(device, VK_FORMAT_R32_UINT, VK_IMAGE_TYPE_2D,
                                           VK_IMAGE_TILING_OPTIMAL, no_usage, 0, &properties);
  vkDestroyInstance(instance, NULL);
  return 0;
}
