/* The debugger's page: steps by device and queue, and the chart of lifetimes and memory. */
#include "render/graph/graph.h"

#include "core/number.h"

#include <math.h>
#include <stdio.h>

enum {
    THUMBNAIL = 96 /* Pixels along the longer side. */
};

static const char style[] =
    "<style>:root{color-scheme:light dark}body{font:14px/1.4 system-ui,sans-serif;margin:2em auto;max-width:1200px;"
    "padding:0 1em}table{border-collapse:collapse;width:100%}td,th{text-align:left;vertical-align:top;padding:6px 10px;"
    "border-top:1px solid #8885}small{opacity:.7}summary{cursor:pointer;white-space:nowrap}img{margin:0 4px 0 0;"
    "outline:1px solid #8885}.wait td{background:#8882}.chart{position:relative;height:360px;overflow:hidden;"
    "border:1px solid #888}.chart div{position:absolute;box-sizing:border-box;min-height:2px;overflow:hidden;"
    "font-size:11px;color:#000;text-indent:3px;outline:1px solid #0006}</style>";

static void put_bytes(kiln_graph *graph, const void *bytes, size_t size) {
    if (!graph->failure && size && kiln_gpu_vector_add(&graph->host, &graph->page, bytes, size) != KILN_OK)
        graph->failure = KILN_ERROR_MEMORY;
}

/* For markup and numbers. Names go through put_name. */
static void put(kiln_graph *graph, const char *format, ...) KILN_PRINTF(2, 3);
static void put(kiln_graph *graph, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_bytes(graph, text, strlen(text));
}

static void put_name(kiln_graph *graph, const char *name) {
    for (; *name; name++)
        put(graph, strchr("<>&\"'", *name) ? "&#%d;" : "%c", *name);
}

static kiln_real_text css_number(double number) {
    return kiln_format_real(number, 5);
}

static double mebibytes(uint64_t bytes) {
    return (double)bytes / (1 << 20);
}

/* An unsigned float with five bits of exponent. */
static float small_float(uint32_t bits, int fraction_bits) {
    int exponent = (int)(bits >> fraction_bits & 31);
    uint32_t one = 1u << fraction_bits, fraction = bits & (one - 1);
    return ldexpf((float)(exponent ? one + fraction : fraction * 2), exponent - 15 - fraction_bits);
}

/* One channel of a texel; a texel with a single one is grey. */
static float decode(kiln_gpu_format format, const unsigned char *texel, uint32_t channel) {
    const kiln_gpu_format_info *info = kiln_gpu_format_describe(format);
    uint32_t size = 1, bits = 0;
    if (format == KILN_GPU_FORMAT_RGB10A2 || format == KILN_GPU_FORMAT_RG11B10F) {
        memcpy(&bits, texel, 4);
        return info->floating ? small_float(bits >> channel * 11, channel == 2 ? 5 : 6)
                              : (float)(bits >> channel * 10 & 1023) / 1023;
    }
    if (format == KILN_GPU_FORMAT_D16 || (format >= KILN_GPU_FORMAT_RG16 && format <= KILN_GPU_FORMAT_RGBA16F))
        size = 2;
    else if (format >= KILN_GPU_FORMAT_R32F)
        size = 4;
    if (format == KILN_GPU_FORMAT_BGRA8 || format == KILN_GPU_FORMAT_BGRA8_SRGB)
        channel = 2 - channel;
    channel = info->block_bytes == size ? 0 : channel;
    if (channel * size >= info->block_bytes)
        return 0;
    memcpy(&bits, texel + channel * size, size);
    float value;
    memcpy(&value, &bits, sizeof value);
    if (size == 4 && !info->integer)
        return value;
    if (info->floating)
        return bits >> 15 ? 0 : small_float(bits, 10);
    return (float)bits / (size == 2 && !info->integer ? 65535.f : 255.f);
}

static void put_base64(kiln_graph *graph, const unsigned char *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        uint32_t bits = (uint32_t)(bytes[i] << 16 | bytes[i + 1] << 8 | bytes[i + 2]);
        put_bytes(graph,
                  (char[]){digits[bits >> 18], digits[bits >> 12 & 63], digits[bits >> 6 & 63], digits[bits & 63]}, 4);
    }
}

/* A BMP needs no library. With a width that is a multiple of four, neither it nor its base64 has padding. */
static kiln_result put_thumbnail(kiln_graph *graph, const graph_step *step) {
    const graph_resource *resource = &graph->resources.items[graph->uses.items[step->use].resource];
    kiln_gpu_format format = (kiln_gpu_format)resource->shape.format;
    const kiln_gpu_format_info *info = kiln_gpu_format_describe(format);
    kiln_gpu_region region = captured_region(graph, step);
    uint32_t longer = KILN_MAX(region.width, region.height), height = KILN_MAX(region.height * THUMBNAIL / longer, 1u);
    uint32_t width = KILN_MAX(region.width * THUMBNAIL / longer / 4 * 4, 4u), size = 54 + width * height * 3;
    unsigned char file[54 + THUMBNAIL * THUMBNAIL * 3] = {
        'B',       'M',       (unsigned char)size,         (unsigned char)(size >> 8),
        [10] = 54, [14] = 40, [18] = (unsigned char)width, [22] = (unsigned char)height,
        [26] = 1,  [28] = 24};
    uint64_t pitch = kiln_gpu_pitched_rows(format, &region, 0).pitch;
    kiln_gpu_device *device = graph->devices[step->device].device;
    void *texels;
    KILN_TRY(kiln_gpu_map(device, (kiln_gpu_address){step->capture, 0}, 0, &texels));
    /* Depth crowds just below one, so a first round finds its range, and the second stretches that. */
    float nearest = 1;
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < width * height * 3; i++) {
            size_t x = i / 3 % width * region.width / width, y = (height - 1 - i / 3 / width) * region.height / height;
            float value = decode(format, (unsigned char *)texels + y * pitch + x * info->block_bytes, 2 - i % 3);
            value = value > 0 ? KILN_MIN(value, 1) : 0;
            nearest = KILN_MIN(nearest, value);
            if (info->depth && nearest < 1)
                value = (value - nearest) / (1 - nearest);
            else if (info->floating)
                value = powf(value, 1 / 2.2f);
            file[54 + i] = (unsigned char)lroundf(value * 255);
        }
    put(graph, "<img alt=\"");
    put_name(graph, resource->label);
    put(graph, "\" src=\"data:image/bmp;base64,");
    put_base64(graph, file, size);
    put(graph, "\">");
    return kiln_gpu_unmap(device, (kiln_gpu_address){step->capture, 0}, 0);
}

static void put_part(kiln_graph *graph, uint32_t index, kiln_gpu_subresources range) {
    const graph_resource *resource = &graph->resources.items[index];
    put_name(graph, resource->label);
    put(graph, "%s", resource->kind == PREVIOUS ? " (run before)" : "");
    if (range.mip_count < resource->shape.mips)
        put(graph, range.mip_count > 1 ? " mips %u-%u" : " mip %u", range.mip, range.mip + range.mip_count - 1);
    if (range.layer_count < resource->shape.layers)
        put(graph, range.layer_count > 1 ? " layers %u-%u" : " layer %u", range.layer,
            range.layer + range.layer_count - 1);
}

static void put_uses(kiln_graph *graph, const graph_step *step, bool outputs) {
    put(graph, "<td>");
    if (step->kind == STEP_TRANSITION)
        return;
    EACH_USE (use, graph, &graph->passes.items[step->pass]) {
        bool shown = step->kind == STEP_PASS
                         ? writes(use) == outputs
                         : use == &graph->uses.items[step->use] && outputs == (step->kind == STEP_RECEIVE);
        if (!shown)
            continue;
        put_part(graph, use->resource, use->declared.subresources);
        put(graph, " <small>v%u%s</small><br>", use->version,
            use->declared.access == KILN_GRAPH_ACCESS_MODIFY ? ", modified" : "");
    }
}

static kiln_result put_step(kiln_graph *graph, uint32_t index) {
    const graph_step *step = &graph->steps.items[index];
    put(graph, "<tr><td>%u<td>", index);
    if (step->kind == STEP_PASS)
        put_name(graph, graph->passes.items[step->pass].desc.name);
    else if (step->kind == STEP_TRANSITION)
        put(graph, "<i>%s</i>", step->pass == NONE ? "end of the run" : "change of queue");
    else
        put(graph, "<i>%s device %u</i>", step->kind == STEP_SEND ? "copy to" : "copy from",
            step[step->kind == STEP_SEND ? 1 : -1].device);
    put(graph, "<td>");
    uint64_t time = UINT64_MAX;
    KILN_TRY(kiln_graph_step_time(graph, index, &time));
    if (time != UINT64_MAX)
        put(graph, "%.3f", (double)time / 1e6);
    put_uses(graph, step, false);
    put_uses(graph, step, true);
    put(graph, step->barrier_count ? "<td><details><summary>%u</summary><small>" : "<td>", step->barrier_count);
    for (uint32_t i = 0; i < step->barrier_count; i++) {
        const graph_barrier *barrier = &graph->barriers.items[step->first_barrier + i];
        put_part(graph, barrier->resource, barrier->range);
        put(graph, ": %s &rarr; %s<br>", kiln_gpu_name_states(barrier->before).text,
            kiln_gpu_name_states(barrier->after).text);
    }
    put(graph, "%s<td>", step->barrier_count ? "</small></details>" : "");
    while (++index < graph->steps.count && graph->steps.items[index].kind == STEP_CAPTURE)
        KILN_TRY(put_thumbnail(graph, &graph->steps.items[index]));
    return KILN_OK;
}

static kiln_result put_queue(kiln_graph *graph, uint32_t device, kiln_gpu_queue queue) {
    bool has_table = false;
    EACH (const graph_batch, batch, graph->batches) {
        if (batch->device != device || batch->queue != queue)
            continue;
        if (!has_table)
            put(graph,
                "<h3>The %s queue</h3><table><tr><th>Step<th>Pass<th>GPU ms<th>Inputs<th>Outputs<th>Barriers<th>Result",
                kiln_gpu_queue_name(queue));
        has_table = true;
        for (uint32_t other = 0; other < QUEUES; other++)
            if (batch->waits[other])
                put(graph, "<tr class=wait><td><td colspan=6>Waits for the %s queue",
                    kiln_gpu_queue_name((kiln_gpu_queue)other));
        for (uint32_t step = batch->first_step; step != NONE; step = graph->steps.items[step].next)
            if (graph->steps.items[step].kind != STEP_CAPTURE)
                KILN_TRY(put_step(graph, step));
    }
    put(graph, "%s", has_table ? "</table>" : "");
    return KILN_OK;
}

static void put_chart(kiln_graph *graph, uint32_t device) {
    double size = (double)graph->devices[device].needed_size / 100, steps = graph->steps.count / 100.0;
    if (size == 0)
        return;
    put(graph,
        "<h3>Lifetimes and aliasing</h3><p>Steps 0 to %u run from left to right, and the heap's %.1f MiB from top to "
        "bottom. Boxes side by side share memory.<div class=chart>",
        graph->steps.count - 1, mebibytes(graph->devices[device].needed_size));
    for (uint32_t i = 0; i < graph->resources.count; i++) {
        const graph_instance *it = instance_of(graph, i, device);
        const char *label = graph->resources.items[i].label;
        if (!it->handle)
            continue;
        put(graph, "<div style=\"left:%s%%;width:%s%%;top:%s%%;height:%s%%;background:hsl(%u 60%% 75%%)\" title=\"",
            css_number(it->first_step / steps).text, css_number((it->last_step - it->first_step + 1) / steps).text,
            css_number((double)it->offset / size).text, css_number((double)it->footprint.size / size).text,
            i * 67 % 360);
        put_name(graph, label);
        put(graph, ": %.2f MiB, steps %u to %u\">", mebibytes(it->footprint.size), it->first_step, it->last_step);
        put_name(graph, label);
        put(graph, "</div>");
    }
    put(graph, "</div>");
}

kiln_result kiln_graph_report(kiln_graph *graph, const char **html, size_t *size) {
    KILN_TRY(graph && html && size ? graph->failure : KILN_ERROR_ARGUMENT);
    if (graph->phase != RAN)
        return GRAPH_FAIL(graph, "graph.phase", "graph '%s' has not run, so there is nothing to report",
                          graph->desc.label);
    const kiln_graph_stats *stats = &graph->stats;
    graph->page.size = 0;
    put(graph,
        "<!doctype html><html lang=en><meta charset=utf-8><title>Render graph</title>%s<h1>Render graph: ", style);
    put_name(graph, graph->desc.label);
    put(graph,
        "</h1><p>%u passes, %u culled. %u barriers in %u batches, %u submissions, %u copies between devices.<br>"
        "Transient memory is %.1f MiB: %.1f MiB without aliasing, and at most %.1f MiB is in use at once.",
        stats->passes, stats->culled, stats->barriers, stats->barrier_batches, stats->submissions, stats->transfers,
        mebibytes(stats->memory), mebibytes(stats->memory_unaliased), mebibytes(stats->memory_peak_live));
    put(graph, "%s",
        graph->desc.debug ? "<br>The counts and step numbers include the copies that take the pictures." : "");
    EACH (const graph_pass, pass, graph->passes)
        if (!pass->live) {
            put(graph, "<br>Culled: ");
            put_name(graph, pass->desc.name);
        }
    for (uint32_t device = 0; device < graph->device_count; device++) {
        kiln_gpu_point done = kiln_graph_done(graph, device);
        kiln_gpu_adapter_info info = {0};
        KILN_TRY(kiln_gpu_wait(done.device, done.fence, done.value, KILN_GPU_FOREVER));
        KILN_TRY(kiln_gpu_device_describe(done.device, &info));
        put(graph, "<h2>Device %u%s: ", device, device ? "" : " (primary)");
        put_name(graph, info.name);
        put(graph, "</h2>");
        for (uint32_t queue = 0; queue < QUEUES; queue++)
            KILN_TRY(put_queue(graph, device, (kiln_gpu_queue)queue));
        put_chart(graph, device);
    }
    put_bytes(graph, "\n", 2);
    KILN_TRY(graph->failure);
    *html = (const char *)graph->page.data;
    *size = graph->page.size - 1;
    return KILN_OK;
}
