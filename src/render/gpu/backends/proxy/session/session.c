/* A session's life, its devices, and the way from a call to what runs it. */
#include "core/text.h"
#include "render/gpu/backends/proxy/session/state.h"
#include "render/gpu/backends/proxy/wire/address.h"

static void *allocate(void *user, size_t size) {
    proxy_session *session = user;
    uint64_t most = proxy_most_host_memory(session->settings);
    if (size > most)
        return NULL;
    char *block =
        atomic_fetch_add(&session->host_memory, size) + size <= most ? malloc(sizeof(max_align_t) + size) : NULL;
    if (!block) {
        session->host_memory -= size;
        return NULL;
    }
    memcpy(block, &size, sizeof size);
    return block + sizeof(max_align_t);
}

static void release(void *user, void *memory) {
    if (!memory)
        return;
    char *block = (char *)memory - sizeof(max_align_t);
    size_t size;
    memcpy(&size, block, sizeof size);
    ((proxy_session *)user)->host_memory -= size;
    free(block);
}

static void forward(void *user, const kiln_diagnostic *diagnostic) {
    session_send_event(
        user, WIRE_EVENT(DIAGNOSTIC,
                         .diagnostic = WIRE(Diagnostic, diagnostic, .severity = diagnostic->severity,
                                            .id = (char *)diagnostic->id, .message = (char *)diagnostic->message)));
}

/* Nothing can check the indices that a build reads or a shader works out, and drivers do not bound them. */
static bool offers_rays(const kiln_serve_settings *settings) {
    proxy_address address;
    if (settings->rays)
        return kiln_text_equal(settings->rays, "on");
    return settings->listen && proxy_address_parse(kiln_span_of(settings->listen), &address) && address.loopback;
}

proxy_session *proxy_session_create(const kiln_serve_settings *settings, const proxy_client *client) {
    proxy_session *session = KILN_NEW(proxy_session, 1);
    session->settings = settings;
    session->client = *client;
    session->withheld = offers_rays(settings) ? 0 : KILN_GPU_FEATURE_RAY_TRACING | KILN_GPU_FEATURE_RAY_PIPELINES;
    session->host = (kiln_gpu_host){{allocate, release, session}, {forward, session}};
    session->lock = kiln_mutex_create();
    session->changed = kiln_condition_create();
    return session;
}

static kiln_result greet(proxy_session *session, const Kiln__Proxy__Hello *hello, kiln_arena *arena,
                         wire_answer *answer) {
    const kiln_serve_settings *settings = session->settings;
    if (hello->version != PROXY_VERSION)
        return KILN_GPU_FAIL(&session->host, KILN_ERROR_VERSION, "gpu.proxy.version",
                             "the client speaks version %u of the protocol, and this server version %d",
                             (unsigned)hello->version, PROXY_VERSION);
    KILN_TRY(kiln_gpu_create(&(kiln_gpu_desc){.reporter = session->host.reporter,
                                              .allocator = session->host.allocator,
                                              .plugin_folder = settings->plugin_folder},
                             &session->gpu));
    KILN_TRY(kiln_gpu_backend_load(session->gpu,
                                   &(kiln_gpu_backend_desc){.name = settings->backend,
                                                            .options = settings->backend_options,
                                                            .validate = hello->validate},
                                   &session->backend));
    /* The client's own limit may be any. The front end takes one for all devices, so it is that of the best adapter. */
    session->gpu->argument_count =
        KILN_MIN(session->backend->adapters[0].max_arguments, (uint32_t)KILN_GPU_MAX_ARGUMENTS);
    answer->memory = session_object_memory(session);
    answer->cache = session_cache_size(session);
    answer->n_adapters = session->backend->adapter_count;
    answer->adapters = KILN_ARENA_NEW(arena, Kiln__Proxy__Adapter *, answer->n_adapters);
    for (size_t i = 0; i < answer->n_adapters; i++) {
        answer->adapters[i] = proxy_encode_adapter(arena, &session->backend->adapters[i]);
        answer->adapters[i]->features &= ~session->withheld;
    }
    return KILN_OK;
}

static void stop_following(session_device *device) {
    proxy_session *session = device->session;
    kiln_mutex_lock(session->lock);
    device->closes = true;
    kiln_condition_wake_all(session->changed);
    kiln_mutex_unlock(session->lock);
    kiln_thread_join(device->queue_watcher);
    device->queue_watcher = NULL;
}

static void destroy_device(session_device *device) {
    proxy_session *session = device->session;
    stop_following(device);
    kiln_mutex_lock(session->lock);
    session->devices[device->number] = NULL;
    kiln_mutex_unlock(session->lock);
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++)
        kiln_gpu_release(session->gpu, device->fences[queue].bits);
    kiln_gpu_release(session->gpu, device->zeros.bits);
    kiln_gpu_device_destroy(device->gpu);
    free(device);
}

static bool suits(const proxy_session *session, const kiln_gpu_adapter_info *adapter, kiln_gpu_features features) {
    return !(features & ~adapter->features) && adapter->max_arguments >= session->gpu->argument_count;
}

/* The front end counts only the adapters that suit, and the client counts them all. */
static kiln_result create_device(session_device *device, const Kiln__Proxy__Open *open) {
    proxy_session *session = device->session;
    const kiln_gpu_adapter_info *adapters = session->backend->adapters;
    if (open->features & session->withheld)
        return SESSION_REFUSE(session, "this server traces rays only if it is started with --rays on");
    if (open->adapter >= session->backend->adapter_count || !suits(session, &adapters[open->adapter], open->features))
        return SESSION_REFUSE(session, "there is no adapter %u with those features", (unsigned)open->adapter);
    kiln_gpu_device_desc desc = {.label = "served", .features = open->features};
    for (uint32_t i = 0; i < open->adapter; i++)
        desc.adapter += suits(session, &adapters[i], open->features);
    KILN_TRY(kiln_gpu_device_create(session->backend, &desc, &device->gpu));
    device->gpu->is_untrusted = true;
    device->gpu->translate = session_translate;
    device->gpu->translate_user = session;
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++)
        KILN_TRY(kiln_gpu_load_fence(device->gpu, NULL, &device->fences[queue]));
    device->queue_watcher = kiln_thread_start(session_watch_queues, device);
    return device->queue_watcher
               ? KILN_OK
               : KILN_GPU_FAIL(&session->host, KILN_ERROR_IO, "gpu.thread", "no thread could be started");
}

static kiln_result open_device(proxy_session *session, const wire_call *call, kiln_arena *arena, wire_answer *answer) {
    if (session->devices[call->device])
        return SESSION_REFUSE(session, "device %u is open already", (unsigned)call->device);
    session_device *device = KILN_NEW(session_device, 1);
    device->session = session;
    device->number = call->device;
    kiln_result result = create_device(device, call->open);
    if (result != KILN_OK) {
        destroy_device(device);
        return result;
    }
    kiln_mutex_lock(session->lock);
    session->devices[call->device] = device;
    kiln_mutex_unlock(session->lock);
    answer->n_format_usage = KILN_GPU_FORMAT_COUNT;
    answer->format_usage = KILN_ARENA_NEW(arena, uint32_t, KILN_GPU_FORMAT_COUNT);
    for (uint32_t format = 0; format < KILN_GPU_FORMAT_COUNT; format++)
        answer->format_usage[format] = kiln_gpu_format_usage(device->gpu, (kiln_gpu_format)format);
    return KILN_OK;
}

static kiln_result close_device(session_device *device) {
    if (device->object_count)
        return SESSION_REFUSE(device->session, "device %u still has objects", (unsigned)device->number);
    destroy_device(device);
    return KILN_OK;
}

static kiln_result count(const session_device *device, kiln_arena *arena, wire_answer *answer) {
    kiln_gpu_stats stats = {0};
    KILN_TRY(kiln_gpu_device_get_stats(device->gpu, &stats));
    answer->stats = KILN_ARENA_NEW(arena, Kiln__Proxy__Stats, 1);
    *answer->stats = *WIRE(Stats, stats, .descriptor_sets = stats.descriptor_sets, .memory_blocks = stats.memory_blocks,
                           .memory_reserved = stats.memory_reserved, .pipeline_cache_hits = stats.pipeline_cache_hits);
    return KILN_OK;
}

static kiln_result save_pipelines(session_device *device, kiln_arena *arena, wire_answer *answer) {
    kiln_buffer sealed = {0};
    kiln_result result = session_save_pipelines(device, &sealed);
    if (result == KILN_OK)
        answer->pipelines = (ProtobufCBinaryData){sealed.size, kiln_arena_copy(arena, sealed.data, sealed.size)};
    kiln_buffer_free(&sealed);
    return result;
}

static kiln_result use_staged(session_device *device, wire_call *call) {
    proxy_session *session = device->session;
    kiln_result result = call->kind_case == KILN__PROXY__CALL__KIND_LOAD
                             ? session_load(device, call->load, &call->ticket)
                         : call->kind_case == KILN__PROXY__CALL__KIND_WRITE
                             ? session_write(device, call->write)
                             : session_load_pipelines(device, kiln_buffer_span(&session->staged));
    if (session->staged.size > PROXY_CHUNK_SIZE)
        kiln_buffer_free(&session->staged);
    kiln_buffer_truncate(&session->staged, 0);
    return result;
}

static kiln_result run_call(proxy_session *session, wire_call *call, kiln_arena *arena, wire_answer *answer) {
    if ((call->kind_case == KILN__PROXY__CALL__KIND_HELLO) != !session->gpu)
        return SESSION_REFUSE(session, "a greeting must come first, and only once");
    if (!session->gpu)
        return greet(session, call->hello, arena, answer);
    if (call->kind_case == KILN__PROXY__CALL__KIND_CHUNK)
        return session_stage(session, call->chunk);
    if (call->device < PROXY_MAX_DEVICES && call->kind_case == KILN__PROXY__CALL__KIND_OPEN)
        return open_device(session, call, arena, answer);
    session_device *device = call->device < PROXY_MAX_DEVICES ? session->devices[call->device] : NULL;
    if (!device)
        return SESSION_REFUSE(session, "there is no device %u", (unsigned)call->device);
    switch (call->kind_case) {
    case KILN__PROXY__CALL__KIND_LOAD:
    case KILN__PROXY__CALL__KIND_WRITE:
    case KILN__PROXY__CALL__KIND_LOAD_PIPELINES: return use_staged(device, call);
    case KILN__PROXY__CALL__KIND_CLOSE: return close_device(device);
    case KILN__PROXY__CALL__KIND_UNLOAD: return session_unload(device, call->unload);
    case KILN__PROXY__CALL__KIND_SUBMIT: return session_submit(device, call->submit);
    case KILN__PROXY__CALL__KIND_MEASURE: return session_measure(device, call->measure, answer);
    case KILN__PROXY__CALL__KIND_STATS: return count(device, arena, answer);
    case KILN__PROXY__CALL__KIND_SAVE_PIPELINES: return save_pipelines(device, arena, answer);
    default: return SESSION_REFUSE(session, "a call is of no kind that this server knows");
    }
}

/* How long that takes is not the client's doing. */
static bool starts_driver(const wire_call *call) {
    return call->kind_case == KILN__PROXY__CALL__KIND_HELLO || call->kind_case == KILN__PROXY__CALL__KIND_OPEN;
}

bool proxy_session_run(proxy_session *session, kiln_span bytes) {
    kiln_arena arena = {0};
    const Kiln__Proxy__Batch *batch = proxy_take_message(&kiln__proxy__batch__descriptor, bytes, &arena);
    if (!batch)
        session_answer(session, 0, SESSION_REFUSE(session, "a batch is damaged"), WIRE(Answer, answer, .ticket = 0));
    for (size_t i = 0; batch && i < batch->n_calls && !session->has_ended; i++) {
        kiln_arena answer_arena = {0};
        wire_answer *answer = WIRE(Answer, answer, .ticket = 0);
        session->busy_since = starts_driver(batch->calls[i]) ? 0 : kiln_clock_ns();
        kiln_result result = run_call(session, batch->calls[i], &answer_arena, answer);
        session->busy_since = 0;
        session_answer(session, batch->calls[i]->ticket, result, answer);
        kiln_arena_free(&answer_arena);
    }
    kiln_arena_free(&arena);
    return !session->has_ended;
}

uint64_t proxy_session_busy_ns(proxy_session *session) {
    uint64_t starts[2 + PROXY_MAX_DEVICES] = {session->busy_since, session->building_since}, longest = 0;
    kiln_mutex_lock(session->lock);
    for (int i = 0; i < PROXY_MAX_DEVICES; i++)
        starts[2 + i] = session->devices[i] ? session->devices[i]->busy_since : 0;
    kiln_mutex_unlock(session->lock);
    uint64_t now = kiln_clock_ns();
    for (size_t i = 0; i < KILN_COUNT(starts); i++)
        longest = starts[i] ? KILN_MAX(longest, now - starts[i]) : longest;
    return longest;
}

void proxy_session_finish(proxy_session *session) {
    session_await_pipeline(session);
    for (int i = 0; i < PROXY_MAX_DEVICES; i++)
        if (session->devices[i])
            stop_following(session->devices[i]);
    session_free_objects(session);
    for (int i = 0; i < PROXY_MAX_DEVICES; i++)
        if (session->devices[i])
            destroy_device(session->devices[i]);
    kiln_gpu_destroy(session->gpu);
    session_forget_kept(session);
    kiln_buffer_free(&session->staged);
    proxy_packer_free(&session->packer);
}

void proxy_session_destroy(proxy_session *session) {
    kiln_condition_destroy(session->changed);
    kiln_mutex_destroy(session->lock);
    free(session);
}
