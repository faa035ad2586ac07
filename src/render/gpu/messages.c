/* Wording that all of the front end's errors share. */
#include "render/gpu/front.h"

#include <stdio.h>

void kiln_gpu_report_error(const kiln_gpu_subject *subject, const char *id, const char *format, ...) {
    char text[1024], command[64] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (subject->record)
        snprintf(command, sizeof command, ", command %zu (%s)", subject->index, kiln_gpu_record_name(subject->record));
    const kiln_reporter *reporter = &subject->host->reporter;
    if (subject->label)
        kiln_report(reporter, KILN_SEVERITY_ERROR, id, KILN_NOWHERE, "%s '%s'%s: %s", subject->noun, subject->label,
                    command, text);
    else
        kiln_report(reporter, KILN_SEVERITY_ERROR, id, KILN_NOWHERE, "%s: %s", subject->noun, text);
}

const char *kiln_gpu_kind_name(kiln_gpu_kind kind) {
    static const char *const names[KILN_GPU_KIND_LIMIT] = {
        [KILN_GPU_KIND_HEAP] = "heap",
        [KILN_GPU_KIND_BUFFER] = "buffer",
        [KILN_GPU_KIND_TEXTURE] = "texture",
        [KILN_GPU_KIND_SAMPLER] = "sampler",
        [KILN_GPU_KIND_VIEWS] = "views",
        [KILN_GPU_KIND_PIPELINE] = "pipeline",
        [KILN_GPU_KIND_LIST] = "list",
        [KILN_GPU_KIND_FENCE] = "fence",
        [KILN_GPU_KIND_TIMER] = "timer",
        [KILN_GPU_KIND_SWAPCHAIN] = "swap chain",
        [KILN_GPU_KIND_LAYOUT] = "layout",
        [KILN_GPU_KIND_STRUCTURE] = "structure",
        [KILN_GPU_KIND_SHADER_TABLE] = "shader table",
    };
    return (unsigned)kind < KILN_GPU_KIND_LIMIT && names[kind] ? names[kind] : "unknown kind";
}

void kiln_gpu_copy_label(char label[KILN_GPU_LABEL_SIZE], const char *text) {
    text = text && *text ? text : "unnamed";
    size_t length = 0;
    while (length < KILN_GPU_LABEL_SIZE - 1 && text[length])
        length++;
    /* Drivers insist on valid UTF-8, so never cut a character in two. */
    while (length && (text[length] & 0xC0) == 0x80)
        length--;
    memcpy(label, text, length);
    label[length] = '\0';
}

kiln_result kiln_gpu_enter(kiln_gpu_device *device, const char *call, kiln_gpu_subject *subject) {
    if (!device)
        return KILN_ERROR_ARGUMENT;
    *subject = (kiln_gpu_subject){.host = device->host, .noun = call};
    if (device->lost)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_DEVICE_LOST, "gpu.device-lost", "device '%s' is lost",
                               device->label);
    return KILN_OK;
}

kiln_result kiln_gpu_watch(kiln_gpu_device *device, kiln_result result) {
    if (result == KILN_ERROR_DEVICE_LOST)
        device->lost = true;
    return result;
}

kiln_result kiln_gpu_need_rays(const kiln_gpu_subject *subject, const kiln_gpu_device *device,
                               kiln_gpu_features feature) {
    if (device->info.features & feature)
        return KILN_OK;
    return KILN_GPU_REFUSE(subject, KILN_ERROR_UNSUPPORTED, "gpu.feature",
                           "it needs %s, which device '%s' does not have or was not asked for",
                           feature == KILN_GPU_FEATURE_RAY_TRACING ? "ray tracing" : "ray-tracing pipelines",
                           device->label);
}
