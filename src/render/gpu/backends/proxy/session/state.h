/* A session's insides. One thread runs calls; each device has one that follows its submissions; and one at a time
 * creates a pipeline, so that frames go on meanwhile. */
#ifndef KILN_RENDER_GPU_BACKENDS_PROXY_SESSION_STATE_H
#define KILN_RENDER_GPU_BACKENDS_PROXY_SESSION_STATE_H

#include "core/table.h"
#include "render/gpu/backends/proxy/session/session.h"
#include "render/gpu/front.h"

enum {
    SESSION_MAX_JOBS = 256 /* Unfinished submissions of a device, before the next call has to wait. */
};

typedef struct session_object session_object;

typedef struct session_part {
    kiln_gpu_handle handle; /* The client's. */
    session_object *object;
} session_part;

/* Rows of a readback buffer, or a timestamp, that a list writes and the client is sent. */
typedef struct session_output {
    const session_object *object;
    uint64_t offset; /* Or the timestamp's index. */
    kiln_gpu_rows rows;
} session_output;

typedef struct session_job {
    kiln_gpu_queue queue;
    KILN_ARRAY(const session_object *) lists; /* Those with outputs. */
} session_job;

typedef struct session_device {
    proxy_session *session;
    uint32_t number;
    kiln_gpu_device *gpu;
    kiln_gpu_fence fences[KILN_GPU_QUEUE_COUNT]; /* Each submission raises its queue's to its number. */
    kiln_gpu_buffer zeros;
    size_t object_count;

    kiln_thread *queue_watcher;
    /* Under the session's lock. */
    session_job jobs[SESSION_MAX_JOBS]; /* By number, in a ring. */
    uint64_t submitted, finished;
    uint64_t busy_since; /* Zero while it waits for nothing. */
    bool closes;
} session_device;

struct session_object {
    uint32_t number;
    kiln_gpu_kind kind;
    session_device *device;
    _Atomic kiln_gpu_handle handle; /* The server's. Null if loading failed, or has not finished. */
    kiln_gpu_heap own_heap;
    kiln_gpu_fence_value wiped; /* When its memory is zero. */
    unsigned char *readback;    /* Mapped for good. */
    uint64_t cost;
    session_part *parts; /* Sorted by handle. */
    size_t part_count;
    size_t users;
    uint64_t last_load; /* That named it. */
    uint64_t last_submission;
    KILN_ARRAY(session_output) outputs;
};

struct proxy_session {
    const kiln_serve_settings *settings;
    proxy_client client;
    atomic_bool has_ended;
    _Atomic uint64_t host_memory;
    kiln_gpu_host host;
    kiln_gpu *gpu;
    kiln_gpu_backend *backend;
    kiln_gpu_features withheld; /* From every adapter. */

    kiln_mutex *lock;
    kiln_condition *changed;
    session_device *devices[PROXY_MAX_DEVICES]; /* Changed under the lock. */
    _Atomic uint64_t busy_since, building_since;

    KILN_ARRAY(session_object *) objects; /* By number, less one. */
    uint64_t cost;
    uint64_t loads;
    const session_object *loading; /* Whose parts the handles that the front end meets now stand for. */
    kiln_thread *builder;
    const session_object *building;

    proxy_packer packer;
    kiln_buffer staged;
    kiln_table kept; /* Digests to kiln_buffer. */
    uint64_t kept_cost;
};

/* The client has broken the protocol, which ends the session. */
#define SESSION_REFUSE(session, ...) \
    KILN_GPU_FAIL(&(session)->host, KILN_ERROR_CORRUPT, "gpu.proxy.protocol", __VA_ARGS__)

/* ---- session.c ---- */

static inline uint64_t session_cache_size(const proxy_session *session) {
    return session->settings->memory / 8;
}

static inline uint64_t session_object_memory(const proxy_session *session) {
    return session->settings->memory - session_cache_size(session);
}

/* ---- events.c ---- */

void session_send_event(const proxy_session *session, wire_event *event);
void session_end(proxy_session *session, const char *why);
/* Sends the answer if there is a ticket, and ends the session if the result calls for it. */
void session_answer(proxy_session *session, uint32_t ticket, kiln_result result, wire_answer *answer);

/* ---- staging.c ---- */

kiln_result session_stage(proxy_session *session, const Kiln__Proxy__Chunk *chunk);
void session_forget_kept(proxy_session *session);

/* ---- lookup.c ---- */

/* Null if there is none. */
session_object *session_object_at(const proxy_session *session, uint32_t number);
int session_compare_parts(const void *a, const void *b);
/* KILN_GPU_KIND_NONE accepts any kind. */
kiln_result session_find(session_device *device, uint32_t number, kiln_gpu_kind kind, session_object **out);
/* Null if `owner` has none by that handle. */
const session_object *session_part_of(const session_object *owner, kiln_gpu_handle handle);

/* ---- objects.c ---- */

kiln_gpu_handle session_translate(void *user, kiln_gpu_handle handle);
/* Sets `*ticket` to zero if it is going to be answered later. */
kiln_result session_load(session_device *device, const wire_load *load, uint32_t *ticket);
kiln_result session_unload(session_device *device, uint32_t number);
void session_free_objects(proxy_session *session);
kiln_result session_write(session_device *device, const Kiln__Proxy__Write *write);
kiln_result session_measure(session_device *device, const wire_resource *resource, wire_answer *answer);

/* ---- memory.c: no client ever sees what another left in memory ---- */

kiln_result session_load_heap(session_object *object, const kiln_gpu_heap_desc *desc, kiln_gpu_heap *handle);
kiln_result session_load_buffer(session_object *object, const kiln_gpu_buffer_desc *desc, kiln_gpu_buffer *handle);
kiln_result session_load_texture(session_object *object, const kiln_gpu_texture_desc *desc, uint64_t size,
                                 kiln_gpu_texture *handle);

/* ---- pipelines.c ---- */

/* Takes over the arena and the code that `desc` points into, and answers the ticket when it is done. */
void session_start_pipeline(session_object *object, const kiln_gpu_pipeline_desc *desc, kiln_arena *arena,
                            proxy_spans *code, uint32_t ticket);
void session_await_pipeline(proxy_session *session);
kiln_result session_save_pipelines(session_device *device, kiln_buffer *out);
kiln_result session_load_pipelines(session_device *device, kiln_span sealed);

/* ---- queues.c ---- */

kiln_result session_compile(session_object *object, const char *label, const wire_list *list, kiln_gpu_list *handle);
kiln_result session_submit(session_device *device, const Kiln__Proxy__Submit *submit);
void session_watch_queues(void *argument);

#endif
