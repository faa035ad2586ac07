/* A Vulkan loader that makes the first real adapter look like a discrete GPU: four queue families, six memory types
 * and coarse alignment. It aborts when the back end breaks one of the rules that come with those. */
#include "discrete_gpu.h"

#include "core/table.h"

#include <pthread.h>
#include <stdio.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

enum {
    BUFFER_ALIGNMENT = 1024,
    IMAGE_ALIGNMENT = 65536,
    IMAGE_TYPES = 1 << FAKE_SYSTEM_MEMORY | 1 << FAKE_VIDEO_MEMORY,
    MAX_QUEUES = 1024,
};

/* clang-format off */
#define WRAPPED(X) \
    X(GetDeviceProcAddr) X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceProperties2) X(CreateDevice) X(GetDeviceQueue) X(QueueSubmit2) X(WaitSemaphores) \
    X(CreateCommandPool) X(AllocateCommandBuffers) X(CmdPipelineBarrier2) X(AllocateMemory) X(FreeMemory) X(MapMemory) \
    X(CreateBuffer) X(CreateImage) X(GetDeviceBufferMemoryRequirements) X(GetDeviceImageMemoryRequirements) \
    X(BindBufferMemory) X(BindImageMemory) X(CreateImageView) X(CreateDescriptorPool) X(CreateShaderModule)
/* clang-format on */
#define DECLARE(name) PFN_vk##name name;

typedef struct fake_queue {
    VkQueue real;
    uint32_t family;
} fake_queue;

static struct { WRAPPED(DECLARE) } real;
static kiln_plugin loader;
static fake_gpu state;
static fake_queue queues[MAX_QUEUES];
static size_t queue_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kiln_table notes; /* By handle: a family, or an allocation's size and type. */

fake_gpu *fake_gpu_state(void) {
    return &state;
}

__attribute__((destructor)) static void clean_up(void) {
    kiln_table_free(&notes);
    kiln_plugin_close(&loader);
}

static void insist(bool rule, const char *text) {
    if (!rule) {
        fprintf(stderr, "discrete GPU: %s\n", text);
        abort();
    }
}

static uint64_t exchange_note(const void *handle, const uint64_t *note) {
    pthread_mutex_lock(&lock);
    kiln_table_entry *entry = kiln_table_insert(&notes, (kiln_span){(const char *)&handle, sizeof handle}, NULL);
    uint64_t number = entry->number = note ? *note : entry->number;
    pthread_mutex_unlock(&lock);
    return number;
}

static bool creation_fails(void) {
    return ++state.creations == state.failing_creation;
}

static void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice adapter, uint32_t *count,
                                                   VkQueueFamilyProperties *out) {
    (void)adapter;
    *count = FAKE_FAMILIES;
    out[FAKE_COARSE_COPY_FAMILY] = (VkQueueFamilyProperties){VK_QUEUE_TRANSFER_BIT, 1, 0, {16, 16, 8}};
    out[FAKE_COMPUTE_FAMILY] = (VkQueueFamilyProperties){VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}};
    out[FAKE_GRAPHICS_FAMILY] =
        (VkQueueFamilyProperties){VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}};
    out[FAKE_COPY_FAMILY] = (VkQueueFamilyProperties){VK_QUEUE_TRANSFER_BIT, 1, 0, {1, 1, 1}};
}

static void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice adapter, VkPhysicalDeviceMemoryProperties *out) {
    (void)adapter;
    const VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                                visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
                                coherent = visible | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    *out = (VkPhysicalDeviceMemoryProperties){
        FAKE_MEMORY_TYPES,
        {{0, 1}, {local, 0}, {local | coherent, 2}, {visible | cached, 1}, {coherent, 1}, {coherent | cached, 1}},
        3,
        {{FAKE_VIDEO_MEMORY_SIZE, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
         {1 << 30, 0},
         {16 << 20, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}},
    };
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice adapter, VkPhysicalDeviceProperties2 *out) {
    real.GetPhysicalDeviceProperties2(adapter, out);
    out->properties.limits.bufferImageGranularity = 4096;
}

static VkResult CreateDevice(VkPhysicalDevice adapter, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *none, VkDevice *out) {
    insist(info->queueCreateInfoCount == 3, "three families should be used");
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        insist(info->pQueueCreateInfos[i].queueCount == 1 &&
                   info->pQueueCreateInfos[i].queueFamilyIndex != FAKE_COARSE_COPY_FAMILY,
               "a queue was asked for that cannot serve");
    VkDeviceQueueCreateInfo queue = info->pQueueCreateInfos[0];
    VkDeviceCreateInfo ours = *info;
    queue.queueFamilyIndex = 0;
    ours.queueCreateInfoCount = 1;
    ours.pQueueCreateInfos = &queue;
    return real.CreateDevice(adapter, &ours, none, out);
}

static void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *out) {
    fake_queue *queue = &queues[queue_count++ % MAX_QUEUES];
    queue->family = family;
    real.GetDeviceQueue(device, 0, index, &queue->real);
    *out = (VkQueue)queue;
}

static VkResult QueueSubmit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *info, VkFence fence) {
    const fake_queue *queue = (const fake_queue *)handle;
    for (uint32_t i = 0; i < info->commandBufferInfoCount; i++)
        insist(exchange_note(info->pCommandBufferInfos[i].commandBuffer, NULL) == queue->family,
               "a command buffer was submitted to another family than its pool's");
    pthread_mutex_lock(&lock);
    state.submissions[queue->family]++;
    pthread_mutex_unlock(&lock);
    return state.lost ? VK_ERROR_DEVICE_LOST : real.QueueSubmit2(queue->real, count, info, fence);
}

static VkResult WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    VkResult result = real.WaitSemaphores(device, info, timeout);
    return state.lost ? VK_ERROR_DEVICE_LOST : result;
}

static VkResult CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                                  const VkAllocationCallbacks *none, VkCommandPool *out) {
    VkCommandPoolCreateInfo ours = *info;
    ours.queueFamilyIndex = 0;
    VkResult result = creation_fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : real.CreateCommandPool(device, &ours, none, out);
    if (result == VK_SUCCESS)
        exchange_note(*out, &(uint64_t){info->queueFamilyIndex});
    return result;
}

static VkResult AllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *out) {
    uint64_t family = exchange_note(info->commandPool, NULL);
    VkResult result = creation_fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : real.AllocateCommandBuffers(device, info, out);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++)
        exchange_note(out[i], &family);
    return result;
}

static void CmdPipelineBarrier2(VkCommandBuffer commands, const VkDependencyInfo *info) {
    uint64_t family = exchange_note(commands, NULL);
    VkPipelineStageFlags2 used = 0, allowed = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_HOST_BIT |
                                              VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT;
    if (family == FAKE_COMPUTE_FAMILY)
        allowed |= VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT |
                   VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_BUILD_BIT_KHR |
                   VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR;
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        used |= info->pMemoryBarriers[i].srcStageMask | info->pMemoryBarriers[i].dstStageMask;
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++)
        used |= info->pImageMemoryBarriers[i].srcStageMask | info->pImageMemoryBarriers[i].dstStageMask;
    insist(family == FAKE_GRAPHICS_FAMILY || !(used & ~allowed), "a barrier names a stage that its queue lacks");
    real.CmdPipelineBarrier2(commands, info);
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *none,
                               VkDeviceMemory *out) {
    uint32_t type = info->memoryTypeIndex;
    if (creation_fails())
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    pthread_mutex_lock(&lock);
    bool fits = type != FAKE_VIDEO_MEMORY || state.allocated[type] + info->allocationSize <= FAKE_VIDEO_MEMORY_SIZE;
    state.allocated[type] += fits ? info->allocationSize : 0;
    pthread_mutex_unlock(&lock);
    if (!fits)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkMemoryAllocateInfo ours = *info;
    ours.memoryTypeIndex = 0;
    insist(real.AllocateMemory(device, &ours, none, out) == VK_SUCCESS, "the real driver is out of memory");
    exchange_note(*out, &(uint64_t){info->allocationSize << 8 | type});
    return VK_SUCCESS;
}

static void FreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *none) {
    uint64_t note = exchange_note(memory, NULL);
    pthread_mutex_lock(&lock);
    state.allocated[note & 0xFF] -= note >> 8;
    pthread_mutex_unlock(&lock);
    real.FreeMemory(device, memory, none);
}

static VkResult MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                          VkMemoryMapFlags flags, void **out) {
    uint64_t type = exchange_note(memory, NULL) & 0xFF;
    insist(type > FAKE_VIDEO_MEMORY && type != FAKE_INCOHERENT_MEMORY, "memory was mapped that is not coherent");
    return creation_fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : real.MapMemory(device, memory, offset, size, flags, out);
}

static VkBufferCreateInfo unshare_buffer(const VkBufferCreateInfo *info) {
    insist(info->sharingMode == VK_SHARING_MODE_CONCURRENT && info->queueFamilyIndexCount == 3,
           "a buffer belongs to one family");
    VkBufferCreateInfo ours = *info;
    ours.sharingMode = VK_SHARING_MODE_EXCLUSIVE;
    return ours;
}

static VkImageCreateInfo unshare_image(const VkImageCreateInfo *info) {
    VkImageCreateInfo ours = *info;
    ours.sharingMode = VK_SHARING_MODE_EXCLUSIVE;
    return ours;
}

#define FALLIBLE(Type, change)                                                                                         \
    static VkResult Create##Type(VkDevice device, const Vk##Type##CreateInfo *info, const VkAllocationCallbacks *none, \
                                 Vk##Type *out) {                                                                      \
        Vk##Type##CreateInfo ours = change;                                                                            \
        return creation_fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : real.Create##Type(device, &ours, none, out);           \
    }
FALLIBLE(Buffer, unshare_buffer(info))
FALLIBLE(Image, unshare_image(info))
FALLIBLE(ImageView, *info)
FALLIBLE(DescriptorPool, *info)
FALLIBLE(ShaderModule, *info)

static void GetDeviceBufferMemoryRequirements(VkDevice device, const VkDeviceBufferMemoryRequirements *query,
                                              VkMemoryRequirements2 *out) {
    VkBufferCreateInfo info = unshare_buffer(query->pCreateInfo);
    real.GetDeviceBufferMemoryRequirements(device, &(VkDeviceBufferMemoryRequirements){query->sType, NULL, &info}, out);
    out->memoryRequirements.alignment = BUFFER_ALIGNMENT;
    out->memoryRequirements.memoryTypeBits = (1 << FAKE_MEMORY_TYPES) - 1;
}

static void GetDeviceImageMemoryRequirements(VkDevice device, const VkDeviceImageMemoryRequirements *query,
                                             VkMemoryRequirements2 *out) {
    VkImageCreateInfo info = unshare_image(query->pCreateInfo);
    real.GetDeviceImageMemoryRequirements(device, &(VkDeviceImageMemoryRequirements){query->sType, NULL, &info, 0},
                                          out);
    out->memoryRequirements.alignment = IMAGE_ALIGNMENT;
    out->memoryRequirements.memoryTypeBits = IMAGE_TYPES;
    ((VkMemoryDedicatedRequirements *)out->pNext)->prefersDedicatedAllocation =
        (info.usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0;
}

static VkResult BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    insist(offset % BUFFER_ALIGNMENT == 0, "a buffer is misaligned");
    return real.BindBufferMemory(device, buffer, memory, offset);
}

static VkResult BindImageMemory(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
    insist(offset % IMAGE_ALIGNMENT == 0, "an image is misaligned");
    insist(IMAGE_TYPES >> (exchange_note(memory, NULL) & 0xFF) & 1, "an image is in the wrong type of memory");
    return real.BindImageMemory(device, image, memory, offset);
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction function) {
#define WRAP(Name)                                   \
    if (function && strcmp(name, "vk" #Name) == 0) { \
        real.Name = (PFN_vk##Name)function;          \
        return (PFN_vkVoidFunction)(Name);           \
    }
    WRAPPED(WRAP)
    return function;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    return wrap(name, real.GetDeviceProcAddr(device, name));
}

KILN_PLUGIN_EXPORT PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name);
PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    insist(loader.handle || kiln_plugin_open(&loader, "libvulkan.so.1"), "Vulkan is not installed");
    return wrap(name, ((PFN_vkGetInstanceProcAddr)kiln_plugin_find(&loader, "vkGetInstanceProcAddr"))(instance, name));
}
