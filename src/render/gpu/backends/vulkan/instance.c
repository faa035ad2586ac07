/* The loader, the instance and the validation layer. */
#include "render/gpu/backends/vulkan/context.h"

#if defined(_WIN32)
#define LOADER "vulkan-1.dll"
#elif defined(__APPLE__)
#define LOADER "libvulkan.1.dylib"
#else
#define LOADER "libvulkan.so.1"
#endif
#define VALIDATION_LAYER "VK_LAYER_KHRONOS_validation"

/* VK_EXT_layer_settings, which is newer than the oldest headers that Kiln builds with. */
typedef struct layer_setting {
    const char *layer, *name;
    uint32_t type, count;
    const void *values;
} layer_setting;

typedef struct layer_settings {
    uint32_t structure_type;
    const void *next;
    uint32_t count;
    const layer_setting *settings;
} layer_settings;

enum {
    STRUCTURE_TYPE_LAYER_SETTINGS = 1000496000,
    LAYER_SETTING_BOOL = 0,
    MAX_ENABLED_EXTENSIONS = 16,
};

typedef struct extension_choice {
    VkExtensionProperties *offered;
    uint32_t offered_count, count;
    const char *names[MAX_ENABLED_EXTENSIONS];
} extension_choice;

static kiln_result open_loader(vulkan_instance *instance, const char *path) {
    vulkan_instance_functions *vk = &instance->vk;
    if (!kiln_plugin_open(&instance->loader, path))
        return KILN_GPU_FAIL(instance->host, KILN_ERROR_UNSUPPORTED, "gpu.driver", "Vulkan is not installed: %s",
                             instance->loader.error);
    vk->GetInstanceProcAddr = (PFN_vkGetInstanceProcAddr)kiln_plugin_find(&instance->loader, "vkGetInstanceProcAddr");
    if (!vk->GetInstanceProcAddr)
        return KILN_GPU_FAIL(instance->host, KILN_ERROR_UNSUPPORTED, "gpu.driver", "'%s' is not a Vulkan loader", path);
#define LOAD(name) vk->name = (PFN_vk##name)vk->GetInstanceProcAddr(instance->handle, "vk" #name);
    VULKAN_GLOBAL_FUNCTIONS(LOAD)
    return KILN_OK;
}

/* Of the loader and drivers, or of one layer. */
static kiln_result list_extensions(const vulkan_instance *instance, const char *layer, extension_choice *choice) {
    kiln_gpu_free(instance->host, choice->offered);
    choice->offered = NULL;
    VkResult result = instance->vk.EnumerateInstanceExtensionProperties(layer, &choice->offered_count, NULL);
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        return KILN_GPU_FAIL(instance->host, KILN_ERROR_UNSUPPORTED, "gpu.layer",
                             "validation was asked for, but " VALIDATION_LAYER " is not installed");
    VULKAN_TRY(instance, result, "list its extensions");
    choice->offered = kiln_gpu_allocate(instance->host, choice->offered_count, sizeof *choice->offered);
    if (!choice->offered)
        return KILN_ERROR_MEMORY;
    result = instance->vk.EnumerateInstanceExtensionProperties(layer, &choice->offered_count, choice->offered);
    return vulkan_check(instance->host, result, "list its extensions");
}

static bool choose(extension_choice *choice, const char *name) {
    bool offered = vulkan_has_extension(choice->offered, choice->offered_count, name);
    if (offered)
        choice->names[choice->count++] = name;
    return offered;
}

static VKAPI_ATTR VkBool32 VKAPI_CALL pass_on(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                              VkDebugUtilsMessageTypeFlagsEXT type,
                                              const VkDebugUtilsMessengerCallbackDataEXT *data, void *user) {
    (void)type;
    bool is_error = severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    kiln_report(&((vulkan_instance *)user)->host->reporter, is_error ? KILN_SEVERITY_ERROR : KILN_SEVERITY_WARNING,
                "gpu.validation", KILN_NOWHERE, "%s: %s", data->pMessageIdName ? data->pMessageIdName : "Vulkan",
                data->pMessage);
    return VK_FALSE;
}

static kiln_result create_instance(vulkan_instance *instance, bool validate, extension_choice *choice) {
    static const char *const window_extensions[VULKAN_WINDOW_SYSTEMS] = {
        NULL, "VK_KHR_xlib_surface", "VK_KHR_wayland_surface", "VK_KHR_win32_surface", "VK_EXT_metal_surface"};
    static const VkValidationFeatureEnableEXT sync = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    static const VkValidationFeaturesEXT old_settings = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                                         .enabledValidationFeatureCount = 1,
                                                         .pEnabledValidationFeatures = &sync};
    static const VkBool32 yes = VK_TRUE;
    static const layer_setting checks[] = {
        {VALIDATION_LAYER, "validate_sync", LAYER_SETTING_BOOL, 1, &yes},
        {VALIDATION_LAYER, "syncval_shader_accesses_heuristic", LAYER_SETTING_BOOL, 1, &yes},
    };
    static const layer_settings settings = {STRUCTURE_TYPE_LAYER_SETTINGS, NULL, KILN_COUNT(checks), checks};
    static const char *const layer = VALIDATION_LAYER;

    VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Kiln", .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .enabledLayerCount = validate,
                                 .ppEnabledLayerNames = &layer,
                                 .ppEnabledExtensionNames = choice->names};
    KILN_TRY(list_extensions(instance, NULL, choice));
    instance->has_debug_utils = choose(choice, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    instance->has_surface = choose(choice, VK_KHR_SURFACE_EXTENSION_NAME);
    for (int i = KILN_GPU_WINDOW_X11; instance->has_surface && i < VULKAN_WINDOW_SYSTEMS; i++)
        instance->has_window_system[i] = choose(choice, window_extensions[i]);
    if (validate) {
        KILN_TRY(list_extensions(instance, layer, choice));
        instance->has_debug_utils = instance->has_debug_utils || choose(choice, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
        if (choose(choice, "VK_EXT_layer_settings"))
            info.pNext = &settings;
        else if (choose(choice, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME))
            info.pNext = &old_settings;
    }
    info.enabledExtensionCount = choice->count;
    VkInstance handle;
    VkResult result = instance->vk.CreateInstance(&info, NULL, &handle);
    /* A loader that is older than the layer refuses the name of the last extension, but passes the settings on. */
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT && info.pNext == &settings) {
        info.enabledExtensionCount--;
        result = instance->vk.CreateInstance(&info, NULL, &handle);
    }
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        return KILN_GPU_FAIL(instance->host, KILN_ERROR_UNSUPPORTED, "gpu.layer",
                             VALIDATION_LAYER " is installed, but did not load; VK_LOADER_DEBUG=error says why");
    VULKAN_TRY(instance, result, "start");
    instance->handle = handle;
    vulkan_instance_functions *vk = &instance->vk;
    VULKAN_INSTANCE_FUNCTIONS(LOAD)
    return KILN_OK;
}

kiln_result vulkan_open(void *native, const kiln_gpu_host *host, const kiln_gpu_backend_desc *desc,
                        const kiln_gpu_adapter_info **adapters, uint32_t *adapter_count) {
    vulkan_instance *instance = native;
    instance->host = host;
    KILN_TRY(open_loader(instance, desc->options && *desc->options ? desc->options : LOADER));
    extension_choice choice = {0};
    kiln_result result = create_instance(instance, desc->validate, &choice);
    kiln_gpu_free(host, choice.offered);
    KILN_TRY(result);
    VkDebugUtilsMessengerCreateInfoEXT messenger = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                                       VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                    .pfnUserCallback = pass_on,
                                                    .pUserData = instance};
    if (desc->validate)
        VULKAN_TRY(instance,
                   instance->vk.CreateDebugUtilsMessengerEXT(instance->handle, &messenger, NULL, &instance->messenger),
                   "listen to its validation layer");
    KILN_TRY(vulkan_find_adapters(instance));
    *adapters = instance->infos;
    *adapter_count = instance->adapter_count;
    return KILN_OK;
}

void vulkan_close(void *native) {
    vulkan_instance *instance = native;
    if (instance->messenger)
        instance->vk.DestroyDebugUtilsMessengerEXT(instance->handle, instance->messenger, NULL);
    if (instance->handle)
        instance->vk.DestroyInstance(instance->handle, NULL);
    kiln_plugin_close(&instance->loader);
}
