/* The Vulkan functions that the back end calls. Nothing is linked, so it loads on a machine without a driver. */
#ifndef KILN_RENDER_GPU_BACKENDS_VULKAN_FUNCTIONS_H
#define KILN_RENDER_GPU_BACKENDS_VULKAN_FUNCTIONS_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* clang-format off */
#define VULKAN_GLOBAL_FUNCTIONS(X) \
    X(CreateInstance) X(EnumerateInstanceExtensionProperties)

#define VULKAN_INSTANCE_FUNCTIONS(X) \
    X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) X(CreateDevice) \
    X(GetDeviceProcAddr) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) \
    X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceImageFormatProperties) \
    X(DestroySurfaceKHR) X(GetPhysicalDeviceSurfaceSupportKHR) X(GetPhysicalDeviceSurfaceCapabilitiesKHR) \
    X(GetPhysicalDeviceSurfaceFormatsKHR) X(GetPhysicalDeviceSurfacePresentModesKHR) \
    X(CreateDebugUtilsMessengerEXT) X(DestroyDebugUtilsMessengerEXT) X(SetDebugUtilsObjectNameEXT) \
    X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT)

#define VULKAN_DEVICE_FUNCTIONS(X) \
    X(DestroyDevice) X(DeviceWaitIdle) X(GetDeviceQueue) X(QueueSubmit2) X(QueueWaitIdle) \
    X(AllocateMemory) X(FreeMemory) X(MapMemory) \
    X(CreateBuffer) X(DestroyBuffer) X(BindBufferMemory) X(GetDeviceBufferMemoryRequirements) \
    X(CreateImage) X(DestroyImage) X(BindImageMemory) X(GetDeviceImageMemoryRequirements) \
    X(CreateImageView) X(DestroyImageView) X(CreateSampler) X(DestroySampler) \
    X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(CreateDescriptorPool) X(DestroyDescriptorPool) \
    X(AllocateDescriptorSets) X(UpdateDescriptorSets) X(CreatePipelineLayout) X(DestroyPipelineLayout) \
    X(CreateShaderModule) X(DestroyShaderModule) X(CreateGraphicsPipelines) X(CreateComputePipelines) \
    X(DestroyPipeline) X(CreateSemaphore) X(DestroySemaphore) X(WaitSemaphores)  \
    X(GetSemaphoreCounterValue) X(CreateQueryPool) X(DestroyQueryPool) X(ResetQueryPool) X(GetQueryPoolResults) \
    X(CreatePipelineCache) X(DestroyPipelineCache) X(MergePipelineCaches) X(GetPipelineCacheData) \
    X(CreateCommandPool) X(DestroyCommandPool) X(ResetCommandPool) X(AllocateCommandBuffers) \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdBeginRendering) X(CmdEndRendering) X(CmdPipelineBarrier2) \
    X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdBindVertexBuffers) X(CmdBindIndexBuffer) \
    X(CmdSetViewport) X(CmdSetScissor) X(CmdSetStencilReference) X(CmdDraw) X(CmdDrawIndexed) \
    X(CmdDrawIndirect) X(CmdDrawIndexedIndirect) X(CmdDrawIndirectCount) X(CmdDrawIndexedIndirectCount) \
    X(CmdDispatch) X(CmdDispatchIndirect) X(CmdCopyBuffer) X(CmdCopyImage) X(CmdCopyBufferToImage) \
    X(CmdCopyImageToBuffer) X(CmdBlitImage) X(CmdResetQueryPool) X(CmdWriteTimestamp2) \
    X(GetBufferDeviceAddress) X(CreateAccelerationStructureKHR) X(DestroyAccelerationStructureKHR) \
    X(GetAccelerationStructureBuildSizesKHR) X(GetAccelerationStructureDeviceAddressKHR) \
    X(CmdBuildAccelerationStructuresKHR) X(CreateRayTracingPipelinesKHR) X(GetRayTracingShaderGroupHandlesKHR) \
    X(CmdTraceRaysKHR) X(CmdPushConstants) X(CmdFillBuffer) \
    X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(GetSwapchainImagesKHR) X(AcquireNextImageKHR) X(QueuePresentKHR)
/* clang-format on */

#define VULKAN_DECLARE(name) PFN_vk##name name;

typedef struct vulkan_instance_functions {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    VULKAN_GLOBAL_FUNCTIONS(VULKAN_DECLARE)
    VULKAN_INSTANCE_FUNCTIONS(VULKAN_DECLARE)
} vulkan_instance_functions;

typedef struct vulkan_device_functions {
    VULKAN_DEVICE_FUNCTIONS(VULKAN_DECLARE)
} vulkan_device_functions;

#endif
