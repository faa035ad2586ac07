/* Samplers, layouts, views and descriptor sets. A set holds b0 as well as the views, so there is one for each pair of
 * views and buffer of constants that is ever used. Each layout has its own pools, and reuses their sets. */
#include "render/gpu/backends/vulkan/context.h"

enum {
    BY_OWNER,
    BY_BUFFER,
    FIRST_POOL_SETS = 4,
    MAX_POOL_DESCRIPTORS = 1 << 14,
};

/* In the list of its owner (the views, or the layout when there are none) and in that of its buffer. */
typedef struct vulkan_set {
    struct vulkan_set *next[2], **link[2];
    VkDescriptorSet handle;
    vulkan_layout *layout;
    const kiln_gpu_object *owner, *constants;
} vulkan_set;

kiln_result vulkan_create_sampler(void *native, kiln_gpu_object *object, const void *desc) {
    static const VkSamplerAddressMode wraps[] = {
        VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
    const vulkan_device *device = native;
    const kiln_gpu_sampler_desc *sampler = desc;
    const VkPhysicalDeviceLimits *limits = &device->adapter->limits;
    VkSamplerCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = sampler->magnify ? VK_FILTER_NEAREST : VK_FILTER_LINEAR,
        .minFilter = sampler->minify ? VK_FILTER_NEAREST : VK_FILTER_LINEAR,
        .mipmapMode = sampler->mip ? VK_SAMPLER_MIPMAP_MODE_NEAREST : VK_SAMPLER_MIPMAP_MODE_LINEAR,
        .addressModeU = wraps[sampler->wrap[0]],
        .addressModeV = wraps[sampler->wrap[1]],
        .addressModeW = wraps[sampler->wrap[2]],
        .mipLodBias = KILN_MAX(KILN_MIN(sampler->mip_bias, limits->maxSamplerLodBias), -limits->maxSamplerLodBias),
        .anisotropyEnable = sampler->anisotropy > 1 && device->has_anisotropy,
        .maxAnisotropy = KILN_MIN((float)sampler->anisotropy, limits->maxSamplerAnisotropy),
        .compareEnable = sampler->compare != KILN_GPU_COMPARE_OFF,
        .compareOp = vulkan_compare(sampler->compare),
        .maxLod = VK_LOD_CLAMP_NONE,
    };
    VULKAN_CREATE(device, Sampler, &info, *(VkSampler *)object->native);
    return KILN_OK;
}

void vulkan_destroy_sampler(void *native, kiln_gpu_object *object) {
    const vulkan_device *device = native;
    device->vk.DestroySampler(device->handle, *(VkSampler *)object->native, NULL);
}

VkDescriptorType vulkan_descriptor_type(kiln_gpu_slot_type type) {
    switch (type) {
    case KILN_GPU_SLOT_TEXTURE: return VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case KILN_GPU_SLOT_RW_TEXTURE: return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    case KILN_GPU_SLOT_SAMPLER: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case KILN_GPU_SLOT_STRUCTURE: return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    default: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    }
}

static uint32_t list_bindings(const vulkan_device *device, const kiln_gpu_layout *layout,
                              VkDescriptorSetLayoutBinding out[KILN_GPU_MAX_SLOTS + 1]) {
    VkShaderStageFlags stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT;
    if (device->features & KILN_GPU_FEATURE_RAY_PIPELINES)
        stages |= VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_INTERSECTION_BIT_KHR |
                  VK_SHADER_STAGE_ANY_HIT_BIT_KHR | VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR |
                  VK_SHADER_STAGE_CALLABLE_BIT_KHR;
    uint32_t count = 0;
    if (layout->constant_size)
        out[count++] = (VkDescriptorSetLayoutBinding){KILN_GPU_SHIFT_B, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1,
                                                      stages, NULL};
    for (const kiln_gpu_slot *slot = layout->slots; slot < layout->slots + layout->slot_count; slot++)
        out[count++] = (VkDescriptorSetLayoutBinding){kiln_gpu_slot_binding(slot), vulkan_descriptor_type(slot->type),
                                                      slot->count, stages, NULL};
    return count;
}

kiln_result vulkan_create_layout(void *native, kiln_gpu_object *object, const void *desc) {
    const vulkan_device *device = native;
    VkDescriptorSetLayoutBinding bindings[KILN_GPU_MAX_SLOTS + 1];
    VkDescriptorBindingFlags flags[KILN_GPU_MAX_SLOTS + 1];
    uint32_t count = list_bindings(device, desc, bindings);
    for (uint32_t i = 0; i < count; i++)
        flags[i] = bindings[i].descriptorCount > 1 ? VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT : 0;
    VkDescriptorSetLayoutBindingFlagsCreateInfo gaps = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, NULL, count, flags};
    VkDescriptorSetLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .pNext = device->features & KILN_GPU_FEATURE_BINDLESS ? &gaps : NULL,
                                            .bindingCount = count,
                                            .pBindings = bindings};
    VULKAN_CREATE(device, DescriptorSetLayout, &info, ((vulkan_layout *)object->native)->handle);
    return KILN_OK;
}

/* Layouts go last, when all of their sets are spare. */
void vulkan_destroy_layout(void *native, kiln_gpu_object *object) {
    const vulkan_device *device = native;
    vulkan_layout *layout = object->native;
    for (vulkan_set *set = layout->spare_sets, *next; set; set = next) {
        next = set->next[BY_OWNER];
        kiln_gpu_free(device->host, set);
    }
    for (size_t i = 0; i < KILN_GPU_LENGTH(VkDescriptorPool, layout->pools); i++)
        device->vk.DestroyDescriptorPool(device->handle, KILN_GPU_ITEMS(VkDescriptorPool, layout->pools)[i], NULL);
    kiln_gpu_vector_free(device->host, &layout->pools);
    device->vk.DestroyDescriptorSetLayout(device->handle, layout->handle, NULL);
}

kiln_result vulkan_create_views(void *native, kiln_gpu_object *object, const void *desc) {
    (void)desc;
    vulkan_device *device = native;
    vulkan_views *views = object->native;
    views->images = kiln_gpu_allocate(device->host, object->views.count, sizeof(VkImageView));
    if (!views->images)
        return KILN_ERROR_MEMORY;
    for (uint32_t i = 0; i < object->views.count; i++) {
        const kiln_gpu_bound_view *bound = &object->views.items[i];
        if (!bound->object || bound->object->kind != KILN_GPU_KIND_TEXTURE)
            continue;
        VkImageSubresourceRange range = vulkan_range(&bound->object->texture, bound->view.subresources);
        range.aspectMask &= ~(VkImageAspectFlags)VK_IMAGE_ASPECT_STENCIL_BIT;
        KILN_TRY(vulkan_make_view(device, bound->object, bound->view.shape, range, &views->images[i]));
    }
    return KILN_OK;
}

void vulkan_destroy_views(void *native, kiln_gpu_object *object) {
    vulkan_device *device = native;
    vulkan_views *views = object->native;
    vulkan_forget_sets(device, &views->sets);
    for (uint32_t i = 0; views->images && i < object->views.count; i++)
        device->vk.DestroyImageView(device->handle, views->images[i], NULL);
    kiln_gpu_free(device->host, views->images);
}

static kiln_result add_pool(vulkan_device *device, const kiln_gpu_object *object) {
    vulkan_layout *layout = object->native;
    VkDescriptorSetLayoutBinding bindings[KILN_GPU_MAX_SLOTS + 1];
    VkDescriptorPoolSize sizes[KILN_GPU_MAX_SLOTS + 1];
    uint32_t count = list_bindings(device, &object->layout, bindings), descriptors = 0;
    for (uint32_t i = 0; i < count; i++)
        descriptors += bindings[i].descriptorCount;
    uint32_t sets = (uint32_t)FIRST_POOL_SETS << KILN_MIN(KILN_GPU_LENGTH(VkDescriptorPool, layout->pools), 8U);
    while (sets > 1 && descriptors > MAX_POOL_DESCRIPTORS / sets)
        sets /= 2;
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = (VkDescriptorPoolSize){bindings[i].descriptorType, bindings[i].descriptorCount * sets};
    VkDescriptorPoolCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, sets, count, sizes};
    VkDescriptorPool pool;
    KILN_TRY(kiln_gpu_vector_reserve(device->host, &layout->pools, sizeof pool));
    VULKAN_CREATE(device, DescriptorPool, &info, pool);
    kiln_gpu_vector_add(device->host, &layout->pools, &pool, sizeof pool);
    layout->left_in_pool = sets;
    return KILN_OK;
}

static kiln_result add_spare_set(vulkan_device *device, const kiln_gpu_object *object) {
    vulkan_layout *layout = object->native;
    if (!layout->left_in_pool)
        KILN_TRY(add_pool(device, object));
    VkDescriptorPool pool =
        KILN_GPU_ITEMS(VkDescriptorPool, layout->pools)[KILN_GPU_LENGTH(VkDescriptorPool, layout->pools) - 1];
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1, &layout->handle};
    VkDescriptorSet handle;
    layout->left_in_pool--;
    VULKAN_TRY(device, device->vk.AllocateDescriptorSets(device->handle, &info, &handle), "allocate descriptors");
    layout->spare_sets = kiln_gpu_allocate(device->host, 1, sizeof *layout->spare_sets);
    if (!layout->spare_sets)
        return KILN_ERROR_MEMORY;
    *layout->spare_sets = (vulkan_set){.handle = handle, .layout = layout};
    return KILN_OK;
}

static void write_set(const vulkan_device *device, VkDescriptorSet set, const kiln_gpu_layout *layout,
                      const kiln_gpu_object *views, const kiln_gpu_object *constants) {
    VkDescriptorBufferInfo buffer = {constants ? vulkan_buffer_of(constants) : VK_NULL_HANDLE, 0,
                                     layout->constant_size};
    VkDescriptorImageInfo image = {0};
    VkWriteDescriptorSetAccelerationStructureKHR structure = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, .accelerationStructureCount = 1};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = set,
                                  .dstBinding = KILN_GPU_SHIFT_B,
                                  .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
                                  .pImageInfo = &image,
                                  .pBufferInfo = &buffer};
    if (constants)
        device->vk.UpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    for (uint32_t i = 0; views && i < views->views.count; i++) {
        const kiln_gpu_bound_view *bound = &views->views.items[i];
        if (!bound->object)
            continue;
        write.dstBinding = kiln_gpu_slot_binding(bound->slot);
        write.dstArrayElement = bound->element;
        write.descriptorType = vulkan_descriptor_type(bound->slot->type);
        write.pNext = bound->object->kind == KILN_GPU_KIND_STRUCTURE ? &structure : NULL;
        if (write.pNext)
            structure.pAccelerationStructures = &((vulkan_structure *)bound->object->native)->handle;
        else if (bound->object->kind == KILN_GPU_KIND_BUFFER)
            buffer = (VkDescriptorBufferInfo){vulkan_buffer_of(bound->object), bound->view.offset, bound->view.size};
        else if (bound->object->kind == KILN_GPU_KIND_SAMPLER)
            image = (VkDescriptorImageInfo){.sampler = *(VkSampler *)bound->object->native};
        else
            image = (VkDescriptorImageInfo){.imageView = ((vulkan_views *)views->native)->images[i],
                                            .imageLayout = vulkan_image_layout(kiln_gpu_slot_state(bound->slot->type))};
        device->vk.UpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    }
}

static void link_set(vulkan_set *set, int by, vulkan_set **head) {
    set->link[by] = head;
    set->next[by] = head ? *head : NULL;
    if (set->next[by])
        set->next[by]->link[by] = &set->next[by];
    if (head)
        *head = set;
}

static void unlink_set(vulkan_set *set, int by) {
    if (set->link[by])
        *set->link[by] = set->next[by];
    if (set->next[by])
        set->next[by]->link[by] = set->link[by];
}

/* A set is in both lists, so walking them in step costs only as much as the shorter. */
static vulkan_set *search(vulkan_set *owned, vulkan_set *of_buffer, const kiln_gpu_object *owner,
                          const kiln_gpu_object *constants) {
    if (!constants)
        return owned;
    for (; owned && of_buffer; owned = owned->next[BY_OWNER], of_buffer = of_buffer->next[BY_BUFFER]) {
        if (owned->constants == constants)
            return owned;
        if (of_buffer->owner == owner)
            return of_buffer;
    }
    return NULL;
}

static kiln_result find_or_add_set(vulkan_device *device, const kiln_gpu_object *object, const kiln_gpu_object *views,
                                   const kiln_gpu_object *constants, VkDescriptorSet *out) {
    vulkan_layout *layout = object->native;
    const kiln_gpu_object *owner = views ? views : object;
    vulkan_set **owned = views ? &((vulkan_views *)views->native)->sets : &layout->sets;
    vulkan_set **of_buffer = constants ? &((vulkan_buffer *)constants->native)->sets : NULL;
    vulkan_set *set = search(*owned, of_buffer ? *of_buffer : NULL, owner, constants);
    if (!set) {
        if (!layout->spare_sets)
            KILN_TRY(add_spare_set(device, object));
        set = layout->spare_sets;
        layout->spare_sets = set->next[BY_OWNER];
        set->owner = owner;
        set->constants = constants;
        link_set(set, BY_OWNER, owned);
        link_set(set, BY_BUFFER, of_buffer);
        write_set(device, set->handle, &object->layout, views, constants);
        device->descriptor_sets++;
    }
    *out = set->handle;
    return KILN_OK;
}

kiln_result vulkan_find_set(vulkan_device *device, const kiln_gpu_object *layout, const kiln_gpu_object *views,
                            const kiln_gpu_object *constants, VkDescriptorSet *out) {
    kiln_mutex_lock(device->lock);
    kiln_result result = find_or_add_set(device, layout, views, constants, out);
    kiln_mutex_unlock(device->lock);
    return result;
}

void vulkan_forget_sets(vulkan_device *device, vulkan_set **sets) {
    kiln_mutex_lock(device->lock);
    for (vulkan_set *set; (set = *sets);) {
        unlink_set(set, BY_OWNER);
        unlink_set(set, BY_BUFFER);
        set->next[BY_OWNER] = set->layout->spare_sets;
        set->layout->spare_sets = set;
        device->descriptor_sets--;
    }
    kiln_mutex_unlock(device->lock);
}

kiln_result vulkan_make_view(vulkan_device *device, const kiln_gpu_object *texture, kiln_gpu_shape shape,
                             VkImageSubresourceRange range, VkImageView *out) {
    static const VkImageViewType types[] = {
        [KILN_GPU_SHAPE_2D] = VK_IMAGE_VIEW_TYPE_2D,     [KILN_GPU_SHAPE_2D_ARRAY] = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        [KILN_GPU_SHAPE_CUBE] = VK_IMAGE_VIEW_TYPE_CUBE, [KILN_GPU_SHAPE_CUBE_ARRAY] = VK_IMAGE_VIEW_TYPE_CUBE_ARRAY,
        [KILN_GPU_SHAPE_3D] = VK_IMAGE_VIEW_TYPE_3D,
    };
    VkImageViewCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = vulkan_image_of(texture),
                                  .viewType = types[shape],
                                  .format = vulkan_format(texture->texture.format),
                                  .subresourceRange = range};
    VULKAN_CREATE(device, ImageView, &info, *out);
    return KILN_OK;
}
