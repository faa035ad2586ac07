/* Windows. A present blits the caller's texture, so swap chain images have no handles and a resize breaks no list. */
#include "render/gpu/backends/vulkan/context.h"

enum {
    MAX_CHOICES = 64,
    ACQUIRE_TRIES = 3,
};

/* The shape that every platform's VkSurfaceCreateInfo has, so that none of their headers is needed. */
typedef struct surface_info {
    VkStructureType type;
    const void *next;
    VkFlags flags;
    uintptr_t first, second;
} surface_info;

typedef VkResult(VKAPI_PTR *create_surface_function)(VkInstance, const surface_info *, const VkAllocationCallbacks *,
                                                     VkSurfaceKHR *);

static kiln_result create_surface(const vulkan_device *device, const kiln_gpu_swapchain_desc *desc, const char *label,
                                  VkSurfaceKHR *out) {
    static const struct {
        const char *name, *function;
        VkStructureType type;
    } systems[VULKAN_WINDOW_SYSTEMS] = {
        [KILN_GPU_WINDOW_X11] = {"X11", "vkCreateXlibSurfaceKHR", VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR},
        [KILN_GPU_WINDOW_WAYLAND] = {"Wayland", "vkCreateWaylandSurfaceKHR",
                                     VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR},
        [KILN_GPU_WINDOW_WIN32] = {"Win32", "vkCreateWin32SurfaceKHR", VK_STRUCTURE_TYPE_WIN32_SURFACE_CREATE_INFO_KHR},
        [KILN_GPU_WINDOW_METAL] = {"Metal", "vkCreateMetalSurfaceEXT", VK_STRUCTURE_TYPE_METAL_SURFACE_CREATE_INFO_EXT},
    };
    const vulkan_instance *instance = device->instance;
    VkBool32 supported = VK_FALSE;
    if (device->adapter->has_swapchain && instance->has_window_system[desc->system]) {
        create_surface_function create =
            (create_surface_function)instance->vk.GetInstanceProcAddr(instance->handle, systems[desc->system].function);
        surface_info info = {systems[desc->system].type, NULL, 0,
                             desc->system == KILN_GPU_WINDOW_METAL ? desc->window : (uintptr_t)desc->display,
                             desc->window};
        VkSurfaceKHR surface;
        VULKAN_TRY(device, create(instance->handle, &info, NULL, &surface), "create a surface");
        *out = surface;
        VULKAN_TRY(device,
                   instance->vk.GetPhysicalDeviceSurfaceSupportKHR(device->adapter->handle, device->families[0],
                                                                   surface, &supported),
                   "query a surface");
    }
    if (supported)
        return KILN_OK;
    return KILN_GPU_FAIL(device->host, KILN_ERROR_UNSUPPORTED, "gpu.window",
                         "swap chain '%s': the device cannot present to this %s window", label,
                         systems[desc->system].name);
}

static kiln_result create_semaphore(const vulkan_device *device, VkSemaphore *out) {
    VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    if (!*out)
        VULKAN_CREATE(device, Semaphore, &info, *out);
    return KILN_OK;
}

kiln_result vulkan_create_swapchain(void *native, kiln_gpu_object *object, const void *desc) {
    const kiln_gpu_swapchain_desc *window = desc;
    vulkan_swapchain *chain = object->native;
    chain->no_vsync = window->no_vsync;
    /* Without a surface, a present only keeps its place in the queue. */
    return window->system ? create_surface(native, window, object->label, &chain->surface) : KILN_OK;
}

/* The queue is idle. */
static void drop_images(const vulkan_device *device, vulkan_swapchain *chain) {
    if (chain->handle)
        device->vk.DestroySwapchainKHR(device->handle, chain->handle, NULL);
    chain->handle = VK_NULL_HANDLE;
    for (int i = 0; i < VULKAN_MAX_SWAPCHAIN_IMAGES; i++) {
        device->vk.DestroySemaphore(device->handle, chain->drawn[i], NULL);
        chain->drawn[i] = VK_NULL_HANDLE;
    }
    for (vulkan_frame *frame = chain->frames; frame < chain->frames + VULKAN_FRAMES; frame++) {
        device->vk.DestroySemaphore(device->handle, frame->acquired, NULL);
        frame->acquired = VK_NULL_HANDLE;
    }
}

void vulkan_destroy_swapchain(void *native, kiln_gpu_object *object) {
    vulkan_device *device = native;
    vulkan_swapchain *chain = object->native;
    /* Its blits are done, but only an idle queue proves that its presents are. */
    kiln_mutex_lock(device->queue_lock);
    if (chain->handle)
        device->vk.QueueWaitIdle(device->queues[KILN_GPU_QUEUE_GRAPHICS].handle);
    kiln_mutex_unlock(device->queue_lock);
    drop_images(device, chain);
    for (int i = 0; i < VULKAN_FRAMES; i++)
        vulkan_give_back_recorder(device, KILN_GPU_QUEUE_GRAPHICS, &chain->frames[i].recorder);
    if (chain->surface)
        device->instance->vk.DestroySurfaceKHR(device->instance->handle, chain->surface, NULL);
}

static kiln_result choose_format(const vulkan_device *device, const vulkan_swapchain *chain,
                                 VkSwapchainCreateInfoKHR *info) {
    VkSurfaceFormatKHR formats[MAX_CHOICES];
    uint32_t count = MAX_CHOICES;
    VULKAN_TRY(device,
               device->instance->vk.GetPhysicalDeviceSurfaceFormatsKHR(device->adapter->handle, chain->surface, &count,
                                                                       formats),
               "query a surface");
    VkFormat bgra = chain->encodes_srgb ? VK_FORMAT_B8G8R8A8_SRGB : VK_FORMAT_B8G8R8A8_UNORM;
    VkFormat rgba = chain->encodes_srgb ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM;
    for (uint32_t i = 0; i < count; i++) {
        info->imageFormat = formats[i].format;
        if (formats[i].colorSpace == info->imageColorSpace && (info->imageFormat == bgra || info->imageFormat == rgba))
            return KILN_OK;
    }
    return KILN_GPU_FAIL(device->host, KILN_ERROR_UNSUPPORTED, "gpu.window", "the window has no 8-bit RGBA format");
}

static kiln_result choose_mode(const vulkan_device *device, const vulkan_swapchain *chain, VkPresentModeKHR *out) {
    VkPresentModeKHR modes[MAX_CHOICES];
    uint32_t count = MAX_CHOICES;
    VULKAN_TRY(device,
               device->instance->vk.GetPhysicalDeviceSurfacePresentModesKHR(device->adapter->handle, chain->surface,
                                                                            &count, modes),
               "query a surface");
    *out = VK_PRESENT_MODE_FIFO_KHR;
    for (uint32_t i = 0; chain->no_vsync && i < count && *out != VK_PRESENT_MODE_MAILBOX_KHR; i++)
        if (modes[i] == VK_PRESENT_MODE_MAILBOX_KHR || modes[i] == VK_PRESENT_MODE_IMMEDIATE_KHR)
            *out = modes[i];
    return KILN_OK;
}

static kiln_result create_images(const vulkan_device *device, vulkan_swapchain *chain,
                                 const VkSurfaceCapabilitiesKHR *can) {
    if (!(can->supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT))
        return KILN_GPU_FAIL(device->host, KILN_ERROR_UNSUPPORTED, "gpu.window", "the window cannot be copied to");
    VkCompositeAlphaFlagsKHR alphas = can->supportedCompositeAlpha;
    VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = chain->surface,
        .minImageCount = can->minImageCount + (can->minImageCount != can->maxImageCount),
        .imageColorSpace = VK_COLOR_SPACE_SRGB_NONLINEAR_KHR,
        .imageExtent = chain->extent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .preTransform = can->supportedTransforms & VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR
                            ? VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR
                            : can->currentTransform,
        .compositeAlpha = (VkCompositeAlphaFlagBitsKHR)(alphas & (~alphas + 1)), /* Opaque is the lowest bit. */
        .clipped = VK_TRUE,
    };
    KILN_TRY(choose_format(device, chain, &info));
    KILN_TRY(choose_mode(device, chain, &info.presentMode));
    VULKAN_CREATE(device, SwapchainKHR, &info, chain->handle);
    uint32_t count = VULKAN_MAX_SWAPCHAIN_IMAGES;
    VkResult result = device->vk.GetSwapchainImagesKHR(device->handle, chain->handle, &count, chain->images);
    VULKAN_TRY(device, result == VK_INCOMPLETE ? VK_ERROR_TOO_MANY_OBJECTS : result, "list a swap chain's images");
    for (uint32_t i = 0; i < count; i++)
        KILN_TRY(create_semaphore(device, &chain->drawn[i]));
    for (int i = 0; i < VULKAN_FRAMES; i++)
        KILN_TRY(create_semaphore(device, &chain->frames[i].acquired));
    chain->stale = false;
    return KILN_OK;
}

static uint32_t clamp(uint32_t value, uint32_t least, uint32_t most) {
    return KILN_MAX(KILN_MIN(value, most), least);
}

/* Leaves no swap chain while the window has no area. */
static kiln_result follow_window(const vulkan_device *device, vulkan_swapchain *chain,
                                 const kiln_gpu_texture_desc *picture) {
    VkSurfaceCapabilitiesKHR can;
    VULKAN_TRY(
        device,
        device->instance->vk.GetPhysicalDeviceSurfaceCapabilitiesKHR(device->adapter->handle, chain->surface, &can),
        "query a surface");
    VkExtent2D extent = can.currentExtent;
    if (extent.width == UINT32_MAX) /* On Wayland, the picture gives the window its size. */
        extent = (VkExtent2D){clamp(picture->width, can.minImageExtent.width, can.maxImageExtent.width),
                              clamp(picture->height, can.minImageExtent.height, can.maxImageExtent.height)};
    const kiln_gpu_format_info *format = kiln_gpu_format_describe(picture->format);
    bool is_linear = format->srgb || format->floating;
    if (chain->handle && !chain->stale && chain->encodes_srgb == is_linear && extent.width == chain->extent.width &&
        extent.height == chain->extent.height)
        return KILN_OK;
    VULKAN_TRY(device, device->vk.QueueWaitIdle(device->queues[KILN_GPU_QUEUE_GRAPHICS].handle), "wait for its queue");
    drop_images(device, chain);
    chain->extent = extent;
    chain->encodes_srgb = is_linear;
    chain->stale = true;
    return extent.width && extent.height ? create_images(device, chain, &can) : KILN_OK;
}

static void change_layout(const vulkan_device *device, VkCommandBuffer commands, VkImage image, VkImageLayout before,
                          VkImageLayout after) {
    VkImageMemoryBarrier2 barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                     .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                     .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                     .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                     .dstAccessMask =
                                         after == VK_IMAGE_LAYOUT_PRESENT_SRC_KHR ? 0 : VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                     .oldLayout = before,
                                     .newLayout = after,
                                     .image = image,
                                     .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    device->vk.CmdPipelineBarrier2(commands, &(VkDependencyInfo){.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                                                 .imageMemoryBarrierCount = 1,
                                                                 .pImageMemoryBarriers = &barrier});
}

static kiln_result record_blit(vulkan_device *device, vulkan_frame *frame, const kiln_gpu_object *picture,
                               VkImage image, VkExtent2D extent) {
    vulkan_give_back_recorder(device, KILN_GPU_QUEUE_GRAPHICS, &frame->recorder);
    KILN_TRY(vulkan_take_recorder(device, KILN_GPU_QUEUE_GRAPHICS, &frame->recorder));
    VkCommandBuffer commands = frame->recorder.main;
    VkFormatProperties format;
    device->instance->vk.GetPhysicalDeviceFormatProperties(device->adapter->handle,
                                                           vulkan_format(picture->texture.format), &format);
    bool filters = format.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
    VkImageBlit blit = {.srcSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                        .srcOffsets[1] = {(int32_t)picture->texture.width, (int32_t)picture->texture.height, 1},
                        .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                        .dstOffsets[1] = {(int32_t)extent.width, (int32_t)extent.height, 1}};
    change_layout(device, commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    device->vk.CmdBlitImage(commands, vulkan_image_of(picture), VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, image,
                            VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &blit,
                            filters ? VK_FILTER_LINEAR : VK_FILTER_NEAREST);
    change_layout(device, commands, image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    return vulkan_check(device->host, device->vk.EndCommandBuffer(commands), "end a command buffer");
}

static kiln_result show(vulkan_device *device, const kiln_gpu_submission *submission, vulkan_frame *frame,
                        uint32_t index) {
    vulkan_swapchain *chain = submission->swapchain->native;
    /* A failure from here on leaves an image acquired and a semaphore signalled. */
    chain->stale = true;
    KILN_TRY(record_blit(device, frame, submission->picture, chain->images[index], chain->extent));
    vulkan_present_work work = {frame->recorder.main, frame->acquired, chain->drawn[index]};
    KILN_TRY(vulkan_enqueue(device, submission, &work));
    frame->done = submission->signals[submission->signal_count - 1];
    chain->next_frame = (chain->next_frame + 1) % VULKAN_FRAMES;
    VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, NULL, 1, &work.drawn, 1, &chain->handle, &index, NULL};
    /* The blit is queued, so this call has succeeded. The next one meets whatever went wrong here. */
    chain->stale = device->vk.QueuePresentKHR(device->queues[KILN_GPU_QUEUE_GRAPHICS].handle, &info) < 0;
    *submission->window = (kiln_gpu_rect){0, 0, chain->extent.width, chain->extent.height};
    return KILN_OK;
}

kiln_result vulkan_present(vulkan_device *device, const kiln_gpu_submission *submission) {
    vulkan_swapchain *chain = submission->swapchain->native;
    const kiln_gpu_texture_desc *picture = &submission->picture->texture;
    vulkan_frame *frame = &chain->frames[chain->next_frame];
    if (frame->done.fence)
        KILN_TRY(vulkan_wait(device, frame->done, KILN_GPU_FOREVER));
    if (!chain->surface)
        *submission->window = (kiln_gpu_rect){0, 0, picture->width, picture->height};
    /* A window that is being dragged can change again before it is drawn. After a few tries the picture is dropped. */
    for (int try = 0; chain->surface && try < ACQUIRE_TRIES; try++) {
        KILN_TRY(follow_window(device, chain, picture));
        if (!chain->handle)
            break;
        uint32_t index;
        VkResult result = device->vk.AcquireNextImageKHR(device->handle, chain->handle, UINT64_MAX, frame->acquired,
                                                         VK_NULL_HANDLE, &index);
        if (result != VK_ERROR_OUT_OF_DATE_KHR) {
            VULKAN_TRY(device, result, "acquire an image");
            return show(device, submission, frame, index);
        }
        chain->stale = true;
    }
    return vulkan_enqueue(device, submission, NULL);
}
