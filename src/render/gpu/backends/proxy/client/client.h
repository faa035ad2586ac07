/* The proxy back end. All devices of one instance share a link: one gRPC call, with a thread that reads from it. */
#ifndef KILN_RENDER_GPU_BACKENDS_PROXY_CLIENT_CLIENT_H
#define KILN_RENDER_GPU_BACKENDS_PROXY_CLIENT_CLIENT_H

#include "core/table.h"
#include "render/gpu/backends/proxy/rpc/rpc.h"
#include "render/gpu/backends/proxy/wire/address.h"
#include "render/gpu/backends/proxy/wire/wire.h"
#include "render/gpu/contract/backend.h"
#include "system/thread.h"

typedef struct proxy_settings {
    kiln_arena arena;
    proxy_address address;
    const char *name;        /* HOST:PORT, for messages. */
    const char *token;       /* Null for none. */
    const char *authorities; /* PEM. Null for the system's. */
    bool has_tls, validate;
    uint32_t timeout_seconds; /* Seconds of silence after which the server is lost. */
} proxy_settings;

/* What passes the front end and is still refused by some drivers. */
enum {
    PROXY_DEMANDS_INDEX_OFFSET = 1 << 0, /* In an indirect draw. */
    PROXY_DEMANDS_MANY_DRAWS = 1 << 1,
};

/* What the server knows by a number: the native part of most objects. */
typedef struct proxy_object {
    uint32_t number; /* Zero if the server has not heard of it. */
    kiln_gpu_kind kind;
    uint64_t cost, memory;
    /* The application's side of a buffer that can be mapped, or a timer's stamps, each plus one. */
    unsigned char *bytes;
    uint64_t size;
    const kiln_gpu_vector *records; /* While a list is compiled. */
    uint32_t demands;               /* Of a list: PROXY_DEMANDS bits. */
} proxy_object;

typedef struct proxy_fence {
    /* Under the link's lock. */
    uint64_t value;
    uint64_t trip; /* Of the submission that raised it last. */
} proxy_fence;

typedef struct proxy_submission {
    kiln_gpu_queue queue;
    uint32_t signal_count;
    kiln_gpu_fence_value signals[KILN_GPU_MAX_SUBMISSION_SIGNALS];
    kiln_gpu_fence_value gate; /* What the host must signal before it is sent, if anything. */
    kiln_buffer call;          /* Until it is sent. */
    uint64_t trip;             /* The link's, when it was sent. */
} proxy_submission;

typedef struct proxy_link proxy_link;

typedef struct proxy_device {
    const kiln_gpu_host *host;
    proxy_link *link;
    uint32_t number;
    bool is_open;
    atomic_bool takes_index_offset; /* The server has accepted one. */
    bool awaits_verdicts;           /* Submitting waits to hear whether the server's back end refuses it. */
    kiln_gpu_states format_usage[KILN_GPU_FORMAT_COUNT];

    /* Under the link's lock. */
    bool has_told_loss;
    kiln_table footprints; /* Packed Resources to kiln_gpu_footprint. */
    uint64_t memory_used;
    KILN_ARRAY(proxy_submission) unfinished; /* Oldest first. */
    size_t sent;                             /* How many of those have gone to the server. */
    uint64_t finished;
} proxy_device;

typedef struct proxy_question {
    struct proxy_question *next;
    uint32_t ticket;
    bool is_answered;
    kiln_buffer answer;
} proxy_question;

struct proxy_link {
    const kiln_gpu_host *host;
    const proxy_settings *settings;
    atomic_uint references;
    grpc_channel *channel;
    grpc_completion_queue *queue;
    grpc_call *call;
    grpc_metadata authorization;
    kiln_thread *reader;
    uint64_t memory, cache_size; /* What the server allows. */

    kiln_mutex *pipeline_lock; /* The server makes one at a time, and would stall frames behind a second. */

    kiln_mutex *staging_lock; /* From a call's first chunk to the call. Taken before `lock`. */
    proxy_packer packer;
    kiln_table kept; /* The digests that the server has. */
    uint64_t kept_cost;

    kiln_mutex *lock;
    kiln_condition *changed;
    kiln_buffer batch;
    bool wants_flush, is_writing;
    grpc_byte_buffer *writing;
    bool is_lost, was_refused;
    char why_lost[512];
    uint32_t tickets;
    proxy_question *questions;
    proxy_device *devices[PROXY_MAX_DEVICES];
    KILN_ARRAY(proxy_object *) objects; /* By number, less one. */
    KILN_ARRAY(uint32_t) free_numbers;
    uint64_t cost;
    uint64_t trip; /* How many waits for work have counted as round trips. */
    uint64_t round_trips, bytes_sent, bytes_received;
};

/* ---- settings.c ---- */

/* Free the arena even if it fails. */
kiln_result proxy_read_settings(const kiln_gpu_host *host, const kiln_gpu_backend_desc *desc, proxy_settings *out);

/* ---- connection.c, link.c ---- */

/* A link that cannot connect is one that is soon lost. */
proxy_link *proxy_link_open(const kiln_gpu_host *host, const proxy_settings *settings);
void proxy_link_release(proxy_link *link);

/* These are called under the link's lock. A lost link drops what it is given. */
void proxy_queue(proxy_link *link, wire_call *call);
void proxy_flush(proxy_link *link);
/* May let go of the lock, and wait, if much is queued. */
void proxy_make_room(proxy_link *link);
void proxy_lose(proxy_link *link, const char *format, ...) KILN_PRINTF(2, 3);
kiln_result proxy_report_loss(proxy_link *link, proxy_device *device);
void proxy_begin_question(proxy_link *link, wire_call *call, proxy_question *question);

/* These are not. They give the server's result. The second puts the answer in `arena`, and its `device` may be null. */
kiln_result proxy_await_result(proxy_device *device, proxy_question *question);
kiln_result proxy_ask(proxy_link *link, proxy_device *device, wire_call *call, kiln_arena *arena,
                      const wire_answer **out);

/* ---- events.c ---- */

void proxy_receive_report(proxy_link *link, kiln_span bytes, proxy_packer *packer);

/* ---- objects.c ---- */

kiln_result proxy_load_resource(proxy_device *device, proxy_object *object, const char *label, kiln_gpu_kind kind,
                                const void *desc, const kiln_gpu_object_set *parts);
kiln_result proxy_load_list(proxy_device *device, proxy_object *object, const char *label, kiln_gpu_queue queue,
                            const kiln_gpu_object_set *parts);
void proxy_unload(proxy_device *device, proxy_object *object);
kiln_result proxy_footprint(void *native, const kiln_gpu_buffer_desc *buffer, const kiln_gpu_texture_desc *texture,
                            kiln_gpu_footprint *out);

/* ---- uploads.c ---- */

/* Under the staging lock. What is not `reusable` is never cached. */
void proxy_stage(proxy_link *link, kiln_span bytes, bool reusable);
kiln_result proxy_unmap(void *native, kiln_gpu_object *buffer, uint64_t offset, uint64_t size);
kiln_result proxy_load_pipeline_cache(void *native, const void *bytes, size_t size);

/* ---- queues.c ---- */

kiln_result proxy_submit(proxy_device *device, const kiln_gpu_submission *submission);
/* The picture has come, so all that was before it is done. */
void proxy_finish_present(proxy_device *device, const kiln_gpu_submission *submission);
/* Submits one list in place of the submission's own, with no signal, and waits for it. */
kiln_result proxy_run(proxy_device *device, const kiln_gpu_submission *submission, const proxy_object *list);
kiln_result proxy_wait(void *native, kiln_gpu_fence_value point, uint64_t timeout_ns);
kiln_result proxy_signal(void *native, kiln_gpu_fence_value point);
uint64_t proxy_peek(void *native, kiln_gpu_object *fence);
/* Under the link's lock. False if the server has no submission to finish. */
bool proxy_finish_oldest(proxy_device *device);

/* ---- display.c ---- */

typedef struct proxy_swapchain {
    proxy_object frame; /* A readback buffer. */
    /* What shows it, unless the swap chain is headless. */
    kiln_gpu *gpu;
    kiln_gpu_device *device;
    kiln_gpu_commands *commands;
    kiln_gpu_swapchain window;
    kiln_gpu_buffer upload;
    kiln_gpu_texture picture;
    kiln_gpu_texture_desc shape;
} proxy_swapchain;

kiln_result proxy_create_swapchain(void *native, kiln_gpu_object *object, const void *desc);
void proxy_destroy_swapchain(void *native, kiln_gpu_object *object);
kiln_result proxy_present(proxy_device *device, const kiln_gpu_submission *submission);

#endif
