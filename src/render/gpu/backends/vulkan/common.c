/* What every part of the back end uses. */
#include "render/gpu/backends/vulkan/context.h"

kiln_result vulkan_check(const kiln_gpu_host *host, VkResult result, const char *action) {
    switch (result) {
    case VK_ERROR_DEVICE_LOST:
        return KILN_GPU_FAIL(host, KILN_ERROR_DEVICE_LOST, "gpu.device-lost", "Vulkan could not %s: the device is lost",
                             action);
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_OUT_OF_POOL_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return KILN_GPU_FAIL(host, KILN_ERROR_MEMORY, "gpu.memory", "Vulkan could not %s: out of memory", action);
    case VK_ERROR_SURFACE_LOST_KHR:
    case VK_ERROR_OUT_OF_DATE_KHR:
    case VK_ERROR_NATIVE_WINDOW_IN_USE_KHR:
        return KILN_GPU_FAIL(host, KILN_ERROR_OUT_OF_DATE, "gpu.window",
                             "Vulkan could not %s: the window is gone or has another swap chain", action);
    case VK_ERROR_INCOMPATIBLE_DRIVER:
        return KILN_GPU_FAIL(host, KILN_ERROR_UNSUPPORTED, "gpu.driver", "no Vulkan driver is installed");
    default:
        if (result >= 0)
            return KILN_OK;
        return KILN_GPU_FAIL(host, KILN_ERROR_UNSUPPORTED, "gpu.driver", "Vulkan could not %s: VkResult %d", action,
                             (int)result);
    }
}

bool vulkan_has_extension(const VkExtensionProperties *extensions, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].extensionName, name) == 0)
            return true;
    return false;
}

void vulkan_set_name(const vulkan_device *device, VkObjectType type, uint64_t handle, const char *name) {
    VkDebugUtilsObjectNameInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                          .objectType = type,
                                          .objectHandle = handle,
                                          .pObjectName = name};
    if (device->instance->has_debug_utils)
        device->instance->vk.SetDebugUtilsObjectNameEXT(device->handle, &info);
}
