/* Compiles a shader from memory with libgpuc, and runs it on the first Vulkan device. */
#include <gpuc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { kCount = 8 };

static const char kShader[] =
    "mod collatz;\n"
    "#[spirv(compute(threads(8)))]\n"
    "pub fn main(\n"
    "    #[spirv(global_invocation_id)] id: UVec3,\n"
    "    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],\n"
    ") {\n"
    "    data[id.x as usize] = collatz::steps(data[id.x as usize]);\n"
    "}\n";

static const char kCollatz[] =
    "pub fn steps(mut n: u32) -> u32 {\n"
    "    let mut count = 0;\n"
    "    while n > 1 {\n"
    "        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };\n"
    "        count += 1;\n"
    "    }\n"
    "    count\n"
    "}\n";

static const char* read_module(void* user_data, const char* path, size_t* size) {
  (void)user_data;
  *size = strlen(kCollatz);
  return strcmp(path, "collatz.gpu") == 0 ? kCollatz : NULL;
}

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

#define VK(call) require((call) >= VK_SUCCESS, #call)

typedef struct Gpu {
  VkInstance instance;
  VkPhysicalDevice physical;
  uint32_t family;
  VkDevice device;
} Gpu;

static Gpu open_gpu(void) {
  Gpu gpu = {0};
  const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                         .pApplicationInfo = &application};
  VK(vkCreateInstance(&instance, NULL, &gpu.instance));
  uint32_t count = 1;
  VK(vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical));
  require(count > 0, "finding a Vulkan device");

  VkQueueFamilyProperties families[16];
  count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, families);
  while (gpu.family < count && !(families[gpu.family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    ++gpu.family;
  require(gpu.family < count, "finding a compute queue");

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = gpu.family, .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo device = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  VK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
  return gpu;
}

typedef struct Buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  uint32_t* words;
} Buffer;

static Buffer make_buffer(const Gpu* gpu) {
  Buffer buffer = {0};
  const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .size = kCount * sizeof(uint32_t),
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  VK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);

  /* Vulkan promises that such a type exists. */
  const VkMemoryPropertyFlags mappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         (memory.memoryTypes[type].propertyFlags & mappable) != mappable)
    ++type;
  const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = needs.size, .memoryTypeIndex = type};
  VK(vkAllocateMemory(gpu->device, &allocation, NULL, &buffer.memory));
  VK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
  VK(vkMapMemory(gpu->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, (void**)&buffer.words));
  return buffer;
}

static void submit(const Gpu* gpu, VkPipeline pipeline, VkPipelineLayout layout,
                   VkDescriptorSet set) {
  const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                             .queueFamilyIndex = gpu->family};
  VkCommandPool pool;
  VK(vkCreateCommandPool(gpu->device, &pool_info, NULL, &pool));
  const VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                  .commandPool = pool, .commandBufferCount = 1};
  VkCommandBuffer commands;
  VK(vkAllocateCommandBuffers(gpu->device, &allocation, &commands));

  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                   .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  VK(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &to_host, 0, NULL, 0, NULL);
  VK(vkEndCommandBuffer(commands));

  VkQueue queue;
  vkGetDeviceQueue(gpu->device, gpu->family, 0, &queue);
  const VkSubmitInfo work = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                             .pCommandBuffers = &commands};
  VK(vkQueueSubmit(queue, 1, &work, VK_NULL_HANDLE));
  VK(vkQueueWaitIdle(queue));
  vkDestroyCommandPool(gpu->device, pool, NULL);
}

static void dispatch(const Gpu* gpu, VkShaderModule shader, VkBuffer buffer) {
  VkDevice device = gpu->device;
  const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo set_info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
      .pBindings = &binding};
  VkDescriptorSetLayout set_layout;
  VK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set_layout));
  const VkPipelineLayoutCreateInfo layout_info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                  .setLayoutCount = 1, .pSetLayouts = &set_layout};
  VkPipelineLayout layout;
  VK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
  const VkPipelineShaderStageCreateInfo stage = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
      .module = shader, .pName = "main"};
  const VkComputePipelineCreateInfo pipeline_info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                                     .stage = stage, .layout = layout};
  VkPipeline pipeline;
  VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, NULL, &pipeline));

  const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  const VkDescriptorPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                .maxSets = 1, .poolSizeCount = 1,
                                                .pPoolSizes = &size};
  VkDescriptorPool pool;
  VK(vkCreateDescriptorPool(device, &pool_info, NULL, &pool));
  const VkDescriptorSetAllocateInfo allocation = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                  .descriptorPool = pool, .descriptorSetCount = 1,
                                                  .pSetLayouts = &set_layout};
  VkDescriptorSet set;
  VK(vkAllocateDescriptorSets(device, &allocation, &set));
  const VkDescriptorBufferInfo range = {buffer, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write = {
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1,
      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = &range};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);

  submit(gpu, pipeline, layout, set);

  vkDestroyDescriptorPool(device, pool, NULL);
  vkDestroyPipeline(device, pipeline, NULL);
  vkDestroyPipelineLayout(device, layout, NULL);
  vkDestroyDescriptorSetLayout(device, set_layout, NULL);
}

int main(void) {
  gpuc_options options = GPUC_OPTIONS_INIT;
  options.read_module = read_module;
  gpuc_result* compiled = gpuc_compile("shader.gpu", kShader, strlen(kShader), &options);
  fputs(gpuc_result_messages(compiled), stderr);
  require(gpuc_result_status(compiled) == GPUC_OK, "compiling the shader");

  const Gpu gpu = open_gpu();
  size_t word_count = 0;
  const uint32_t* words = gpuc_result_words(compiled, &word_count);
  const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = word_count * sizeof(uint32_t), .pCode = words};
  VkShaderModule shader;
  VK(vkCreateShaderModule(gpu.device, &code, NULL, &shader));
  gpuc_result_free(compiled);

  const Buffer buffer = make_buffer(&gpu);
  for (uint32_t i = 0; i < kCount; ++i) buffer.words[i] = i + 1;
  dispatch(&gpu, shader, buffer.handle);
  printf("Collatz steps from 1 to %d:", kCount);
  for (uint32_t i = 0; i < kCount; ++i) printf(" %u", buffer.words[i]);
  printf("\n");

  vkDestroyBuffer(gpu.device, buffer.handle, NULL);
  vkFreeMemory(gpu.device, buffer.memory, NULL);
  vkDestroyShaderModule(gpu.device, shader, NULL);
  vkDestroyDevice(gpu.device, NULL);
  vkDestroyInstance(gpu.instance, NULL);
  return 0;
}
