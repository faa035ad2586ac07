/* run_compute LIB NAME: runs one group of a compute shader over a buffer of 64 floats on Vulkan, and prints their bits.
 */
#include <kiln/library.h>

#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

enum {
    FLOATS = 64
};

#define INFO(type, kind, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##kind##_INFO, __VA_ARGS__})

static void require(VkResult result) {
    if (result < 0) {
        fprintf(stderr, "Vulkan failed with %d\n", (int)result);
        exit(1);
    }
}

static VkBuffer create_buffer(VkPhysicalDevice physical, VkDevice device, void **mapped) {
    VkBuffer buffer;
    require(vkCreateBuffer(device,
                           INFO(VkBufferCreateInfo, BUFFER_CREATE, .size = FLOATS * sizeof(float),
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
                           NULL, &buffer));
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties offered;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(physical, &offered);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           !(offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        type++;
    VkDeviceMemory memory;
    require(vkAllocateMemory(
        device, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE, .allocationSize = needs.size, .memoryTypeIndex = type),
        NULL, &memory));
    require(vkBindBufferMemory(device, buffer, memory, 0));
    require(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, mapped));
    return buffer;
}

static VkDescriptorSet bind_buffer(VkDevice device, VkBuffer buffer, VkPipelineLayout *layout) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    require(vkCreateDescriptorSetLayout(
        device,
        INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE, .bindingCount = 1, .pBindings = &binding),
        NULL, &set_layout));
    require(vkCreatePipelineLayout(
        device,
        INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE, .setLayoutCount = 1, .pSetLayouts = &set_layout), NULL,
        layout));
    VkDescriptorPoolSize size = {type, 1};
    require(vkCreateDescriptorPool(
        device,
        INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size),
        NULL, &pool));
    require(vkAllocateDescriptorSets(device,
                                     INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE, .descriptorPool = pool,
                                          .descriptorSetCount = 1, .pSetLayouts = &set_layout),
                                     &set));
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = set,
                                  .descriptorCount = 1,
                                  .descriptorType = type,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    return set;
}

static void dispatch(VkDevice device, const kiln_shader *shader, VkBuffer buffer) {
    VkPipelineLayout layout;
    VkDescriptorSet set = bind_buffer(device, buffer, &layout);
    VkPipelineShaderStageCreateInfo *stage = INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = shader->entry);
    require(vkCreateShaderModule(
        device,
        INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE, .codeSize = shader->code_size, .pCode = shader->code),
        NULL, &stage->module));
    VkPipeline pipeline;
    require(vkCreateComputePipelines(
        device, VK_NULL_HANDLE, 1,
        INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE, .stage = *stage, .layout = layout), NULL,
        &pipeline));
    VkCommandPool pool;
    VkCommandBuffer commands;
    require(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE, .flags = 0), NULL, &pool));
    require(vkAllocateCommandBuffers(
        device,
        INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE, .commandPool = pool, .commandBufferCount = 1),
        &commands));
    require(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN, .flags = 0)));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
    require(vkEndCommandBuffer(commands));
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    require(vkQueueSubmit(queue, 1, INFO(VkSubmitInfo, SUBMIT, .commandBufferCount = 1, .pCommandBuffers = &commands),
                          VK_NULL_HANDLE));
    require(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv) {
    kiln_library *library;
    const kiln_shader *shader;
    if (argc != 3 ||
        kiln_library_open(KILN_DESC(kiln_library_desc, .path = argv[1], .reporter = kiln_stderr_reporter()),
                          &library) ||
        kiln_library_fetch(library, KILN_DESC(kiln_shader_query, .name = argv[2]), &shader))
        return 1;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkApplicationInfo *application = INFO(VkApplicationInfo, APPLICATION, .apiVersion = VK_API_VERSION_1_2);
    require(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE, .pApplicationInfo = application), NULL,
                             &instance));
    require(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    VkDeviceQueueCreateInfo *queue =
        INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE, .queueCount = 1, .pQueuePriorities = &(float){1});
    require(vkCreateDevice(
        physical, INFO(VkDeviceCreateInfo, DEVICE_CREATE, .queueCreateInfoCount = 1, .pQueueCreateInfos = queue), NULL,
        &device));
    void *mapped;
    VkBuffer buffer = create_buffer(physical, device, &mapped);
    for (int i = 0; i < FLOATS; i++)
        ((float *)mapped)[i] = (float)i;
    dispatch(device, shader, buffer);
    for (int i = 0; i < FLOATS; i++)
        printf("%a\n", ((float *)mapped)[i]);
    fflush(stdout);
    _Exit(0); /* The process's end releases the device. */
}
