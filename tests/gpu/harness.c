#include "harness.h"

#include "system/host.h"
#include "system/plugin.h"
#include "system/thread.h"

#include <stdio.h>

kiln_gpu_backend_desc tested = {.name = "mock"};
kiln_gpu *gpu;
kiln_gpu_backend *backend;
kiln_gpu_device *device;
kiln_gpu_commands *commands;
kiln_gpu_adapter_info info;
atomic_long allocations, failing_allocation;

static atomic_long live_allocations;
static kiln_mutex *report_lock;
static kiln_buffer reports;
static kiln_arena scratch;
static KILN_ARRAY(kiln_gpu_handle) handles;

static void *allocate(void *user, size_t size) {
    (void)user;
    if (++allocations == failing_allocation)
        return NULL;
    live_allocations++;
    return malloc(size);
}

static void release(void *user, void *memory) {
    (void)user;
    live_allocations -= memory != NULL;
    free(memory);
}

static void keep_report(void *user, const kiln_diagnostic *diagnostic) {
    (void)user;
    kiln_mutex_lock(report_lock);
    kiln_buffer_format(&reports, "[%s] %s\n", diagnostic->id, diagnostic->message);
    kiln_mutex_unlock(report_lock);
}

void forget_reports(void) {
    kiln_buffer_free(&reports);
}

void claim_at(const char *id, const char *words, const char *file, int line) {
    char tag[64];
    snprintf(tag, sizeof tag, "[%s]", id);
    const char *text = kiln_buffer_text(&reports);
    bool hides_finding = strstr(text, "[gpu.validation]") && strcmp(id, "gpu.validation") != 0;
    if (!strstr(text, tag) || !strstr(text, words) || hides_finding) {
        print_error("expected %s with \"%s\", and got:\n%s", tag, words, text);
        _fail(file, line);
    }
    forget_reports();
}

void expect_at(kiln_result got, kiln_result wanted, const char *file, int line) {
    if (got == wanted)
        return;
    print_error("expected '%s', and got '%s'\n%s", kiln_result_name(wanted), kiln_result_name(got),
                kiln_buffer_text(&reports));
    _fail(file, line);
}

kiln_gpu_device *make_device(const char *label) {
    kiln_gpu_device *made;
    OK(kiln_gpu_device_create(backend, KILN_DESC(kiln_gpu_device_desc, .label = label), &made));
    return made;
}

/* Mesa and the layer never free some of their globals, which would look like leaks once they were unloaded. */
static void keep_driver_loaded(void) {
    kiln_text_list paths = {0};
    kiln_loaded_libraries(&scratch, &paths);
    for (size_t i = 0; i < paths.count; i++)
        if (strstr(paths.items[i], "/libvulkan_") || strstr(paths.items[i], "/libVkLayer"))
            kiln_plugin_open(&(kiln_plugin){0}, paths.items[i]);
    free(paths.items);
}

#if defined(__SANITIZE_ADDRESS__)
/* What they leak even so. A Vulkan object that Kiln leaks is still reported, by the layer. */
KILN_PLUGIN_EXPORT const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libVkLayer_khronos_validation\nleak:libLLVM\nleak:libxcb\n";
}
#endif

static void open_with(uint32_t argument_count) {
    report_lock = kiln_mutex_create();
    OK(kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = {keep_report, NULL}, .allocator = {allocate, release, NULL},
                                 .plugin_folder = PLUGIN_FOLDER, .argument_count = argument_count),
                       &gpu));
    OK(kiln_gpu_backend_load(gpu, &tested, &backend));
    keep_driver_loaded();
    device = make_device("first");
    OK(kiln_gpu_device_describe(device, &info));
    OK(kiln_gpu_commands_create(gpu, &commands));
}

int open_gpu(void **state) {
    (void)state;
    open_with(0);
    return 0;
}

void reopen_gpu(uint32_t argument_count) {
    assert_int_equal(close_gpu(NULL), 0);
    open_with(argument_count);
}

int close_gpu(void **state) {
    (void)state;
    failing_allocation = 0;
    /* A test may have released some itself, which is no fault. */
    size_t reported = reports.size;
    for (size_t i = 0; i < handles.count; i++) {
        if (kiln_gpu_release(gpu, handles.items[i]) == KILN_ERROR_HANDLE)
            kiln_buffer_truncate(&reports, reported);
        reported = reports.size;
    }
    free(handles.items);
    memset(&handles, 0, sizeof handles);
    kiln_gpu_commands_destroy(commands);
    kiln_gpu_destroy(gpu);
    gpu = NULL;
    commands = NULL;
    long leaked = atomic_exchange(&live_allocations, 0);
    bool clean = !reports.size && !leaked;
    if (!clean)
        fprintf(stderr, "%ld allocations leaked, and unclaimed are:\n%s", leaked, kiln_buffer_text(&reports));
    forget_reports();
    kiln_arena_free(&scratch);
    kiln_mutex_destroy(report_lock);
    return clean ? 0 : -1;
}

kiln_result run_on(kiln_gpu_queue queue) {
    kiln_result result = kiln_gpu_run(device, queue, commands);
    kiln_gpu_commands_reset(commands);
    return result;
}

void require(kiln_gpu_features features) {
    if (features & ~info.features)
        skip();
}

bool runs_shaders(void) {
    return info.features & KILN_GPU_FEATURE_SHADERS;
}

kiln_gpu_stats stats(void) {
    kiln_gpu_stats now = {0};
    OK(kiln_gpu_device_get_stats(device, &now));
    return now;
}

void release_later(kiln_gpu_handle handle) {
    KILN_PUSH(handles, handle);
}

#define DEFINE_MAKER(kind)                              \
    MAKER(kind) {                                       \
        kiln_gpu_##kind made = {0};                     \
        OK(kiln_gpu_load_##kind(device, &desc, &made)); \
        release_later(made.bits);                       \
        return made;                                    \
    }
DEFINE_MAKER(heap)
DEFINE_MAKER(buffer)
DEFINE_MAKER(texture)
DEFINE_MAKER(sampler)
DEFINE_MAKER(views)
DEFINE_MAKER(pipeline)
DEFINE_MAKER(fence)
DEFINE_MAKER(timer)
DEFINE_MAKER(swapchain)
DEFINE_MAKER(structure)
DEFINE_MAKER(shader_table)

kiln_gpu_list make_list(kiln_gpu_queue queue) {
    kiln_gpu_list list = {0};
    OK(kiln_gpu_compile(device, KILN_DESC(kiln_gpu_list_desc, .label = "tested", .commands = commands, .queue = queue),
                        &list));
    kiln_gpu_commands_reset(commands);
    release_later(list.bits);
    return list;
}

kiln_gpu_shader shader(const char *name) {
    kiln_buffer code = {0};
    assert_int_equal(kiln_file_read(kiln_arena_format(&scratch, SHADER_FOLDER "/%s.spv", name), &code, NULL), 0);
    kiln_gpu_shader loaded = {.code = kiln_arena_copy(&scratch, code.data, code.size), .size = code.size};
    kiln_buffer_free(&code);
    return loaded;
}

void expect_bytes_at(kiln_gpu_device *on, kiln_gpu_buffer buffer, const void *bytes, size_t size, const char *file,
                     int line) {
    void *found = kiln_arena_alloc(&scratch, size, 1);
    expect_at(kiln_gpu_read_buffer(on, AT(buffer, 0), found, size), KILN_OK, file, line);
    _assert_memory_equal(found, bytes, size, file, line);
}

const kiln_gpu_layout scale_layout = {
    4, 2, (const kiln_gpu_slot[]){{.type = KILN_GPU_SLOT_BUFFER}, {.type = KILN_GPU_SLOT_RW_BUFFER}}};

scaler make_scaler(void) {
    static const uint32_t addends[4][64] = {{1}, {2}, {3}, {4}};
    return (scaler){MAKE(pipeline, .label = "scale", .compute = shader("scale.comp"), .arguments[0] = scale_layout),
                    MAKE(buffer, .label = "addends", .size = sizeof addends, .usage = CONSTANTS,
                         .memory = KILN_GPU_MEMORY_UPLOAD, .data = addends)};
}

kiln_gpu_buffer make_words(const char *label, uint32_t first) {
    uint32_t words[] = {first, first + 1, first + 2, first + 3};
    return MAKE(buffer, .label = label, .size = sizeof words, .usage = SHADER_READ | SHADER_WRITE, .data = words);
}

kiln_gpu_views make_scale_views(kiln_gpu_buffer source, kiln_gpu_buffer result) {
    kiln_gpu_view views[] = {{.buffer = source}, {.buffer = result}};
    return MAKE(views, .label = "scale views", .layout = scale_layout, .views = views, .view_count = 2);
}

void scale(scaler with, kiln_gpu_views views, uint32_t addend) {
    kiln_gpu_argument argument = {views, with.constants, (addend - 1) * UINT64_C(256)};
    kiln_gpu_dispatch(commands, KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = with.pipeline, .arguments = &argument,
                                          .argument_count = 1, .groups = {4}));
}
