/* example_handles: one handle on two devices, of two back ends. */
#include "setup.h"

static kiln_gpu_device *open_device(kiln_gpu *gpu, const char *name) {
    kiln_gpu_backend *backend;
    kiln_gpu_device *device;
    check(kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = name), &backend));
    check(kiln_gpu_device_create(backend, NULL, &device));
    return device;
}

int main(void) {
    kiln_gpu *gpu;
    check(kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = kiln_stderr_reporter()), &gpu));
    kiln_gpu_device *first = open_device(gpu, "vulkan"), *second = open_device(gpu, "mock");
    kiln_gpu_texture_desc desc = {.label = "sky", .format = KILN_GPU_FORMAT_RGBA8, .width = 64, .height = 64};

    kiln_gpu_texture sky = {0};
    check(kiln_gpu_load_texture(first, &desc, &sky));  /* Null, so it becomes a new handle. */
    check(kiln_gpu_load_texture(second, &desc, &sky)); /* The same handle on another device, of any back end. */
    printf("on %d devices\n", kiln_gpu_is_loaded(first, sky.bits) + kiln_gpu_is_loaded(second, sky.bits));
    check(kiln_gpu_release(gpu, sky.bits)); /* Each copy goes once its device has finished with it. */

    kiln_gpu_destroy(gpu);
    return 0;
}
