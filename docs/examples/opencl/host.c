// Runs blur.cl on the first Vulkan device, and checks the result. See docs/opencl.md.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include "blur.h" // blur_spv, from `spvc-client compile blur.cl --target vulkan1.1 -o blur.h`

enum { WIDTH = 300, HEIGHT = 200, RADIUS = 2, PIXELS = WIDTH * HEIGHT };

#define CHECK(call)                                          \
  do {                                                       \
    VkResult result = (call);                                \
    if (result < 0) {                                        \
      fprintf(stderr, "error %d from %s\n", result, #call);  \
      exit(1);                                               \
    }                                                        \
  } while (0)

static VkPhysicalDevice gpu;
static VkDevice device;
static uint32_t family;

// clGetDeviceIDs and clCreateContext. This module needs no optional feature.
static void open_device(void) {
  VkInstance instance;
  CHECK(vkCreateInstance(&(VkInstanceCreateInfo){
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &(VkApplicationInfo){VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                               .apiVersion = VK_API_VERSION_1_1}}, NULL, &instance));
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &gpu));
  CHECK(count ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED);

  VkQueueFamilyProperties families[16];
  count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, families);
  while (family < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
  CHECK(family < count ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT);
  CHECK(vkCreateDevice(gpu, &(VkDeviceCreateInfo){
      VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){
          VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
          .queueCount = 1, .pQueuePriorities = &(float){1}}}, NULL, &device));
}

// clCreateBuffer and clEnqueueMapBuffer.
static void *create_buffer(VkDeviceSize size, VkBuffer *buffer) {
  CHECK(vkCreateBuffer(device, &(VkBufferCreateInfo){
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT}, NULL, buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, *buffer, &needs);

  // Vulkan promises that a buffer has such a type of memory.
  VkFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties has;
  vkGetPhysicalDeviceMemoryProperties(gpu, &has);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) || (wanted & ~has.memoryTypes[type].propertyFlags)) type++;

  VkDeviceMemory memory;
  void *mapped;
  CHECK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
      .memoryTypeIndex = type}, NULL, &memory));
  CHECK(vkBindBufferMemory(device, *buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, size, 0, &mapped));
  return mapped;
}

static void blur(VkBuffer in, VkBuffer out) {
  // The kernel's pointers are bindings 0 and 1 of set 0, and its other arguments are push constants.
  struct { int32_t width, height, radius; } values = {WIDTH, HEIGHT, RADIUS};
  VkDescriptorSetLayout set_layout;
  CHECK(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 2,
      .pBindings = (VkDescriptorSetLayoutBinding[]){
          {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
          {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}}}, NULL, &set_layout));
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout,
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof values}}, NULL, &layout));

  // clBuildProgram and clCreateKernel. The local size is specialization constants 0, 1 and 2.
  uint32_t local[] = {8, 8, 1};
  VkSpecializationMapEntry ids[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}};
  VkShaderModule module;
  CHECK(vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){
      VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof blur_spv,
      .pCode = blur_spv}, NULL, &module));
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &(VkComputePipelineCreateInfo){
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module, .pName = "blur",
                .pSpecializationInfo = &(VkSpecializationInfo){3, ids, sizeof local, local}}}, NULL, &pipeline));

  // clSetKernelArg, for the buffers.
  VkDescriptorPool descriptors;
  CHECK(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1,
      .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2}}, NULL, &descriptors));
  VkDescriptorSet set;
  CHECK(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = descriptors,
      .descriptorSetCount = 1, .pSetLayouts = &set_layout}, &set));
  VkBuffer buffers[] = {in, out};
  for (uint32_t binding = 0; binding < 2; binding++)
    vkUpdateDescriptorSets(device, 1, &(VkWriteDescriptorSet){
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = binding, .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = &(VkDescriptorBufferInfo){buffers[binding], 0, VK_WHOLE_SIZE}}, 0, NULL);

  // clEnqueueNDRangeKernel. Vulkan counts workgroups, and not work-items.
  VkCommandPool pool;
  CHECK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){
      VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family}, NULL, &pool));
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1}, &commands));
  CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof values, &values);
  vkCmdDispatch(commands, (WIDTH + local[0] - 1) / local[0], (HEIGHT + local[1] - 1) / local[1], 1);
  // OpenCL's queue would make the result visible by itself.
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
      &(VkMemoryBarrier){VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                         .dstAccessMask = VK_ACCESS_HOST_READ_BIT}, 0, NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));

  // clFinish.
  VkQueue queue;
  vkGetDeviceQueue(device, family, 0, &queue);
  CHECK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){
      VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands}, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

static int clamp(int i, int size) { return i < 0 ? 0 : i < size ? i : size - 1; }

static float blur_on_cpu(const float *in, int x, int y) {
  float sum = 0;
  for (int j = y - RADIUS; j <= y + RADIUS; j++)
    for (int i = x - RADIUS; i <= x + RADIUS; i++) sum += in[clamp(j, HEIGHT) * WIDTH + clamp(i, WIDTH)];
  return sum / ((2 * RADIUS + 1) * (2 * RADIUS + 1));
}

// It runs once, so it leaves Vulkan's objects for the exit to free.
int main(void) {
  open_device();
  VkBuffer in_buffer, out_buffer;
  float *in = create_buffer(PIXELS * sizeof *in, &in_buffer);
  float *out = create_buffer(PIXELS * sizeof *out, &out_buffer);
  for (int i = 0; i < PIXELS; i++) in[i] = rand() % 256;

  blur(in_buffer, out_buffer);

  for (int i = 0; i < PIXELS; i++) {
    float expected = blur_on_cpu(in, i % WIDTH, i / WIDTH);
    if (!(fabsf(out[i] - expected) < 1e-3f)) {
      fprintf(stderr, "pixel %d is %g, and should be %g\n", i, out[i], expected);
      return 1;
    }
  }
  printf("%d pixels are right\n", PIXELS);
}
