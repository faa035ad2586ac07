/* The front end's own state. Locks are taken in this order: a device's `submit_lock`, the kiln_gpu's `lock`, and then
 * whatever a back end has. */
#ifndef KILN_RENDER_GPU_FRONT_H
#define KILN_RENDER_GPU_FRONT_H

#include "render/gpu/contract/backend.h"
#include "system/thread.h"

struct kiln_gpu {
    kiln_gpu_host host;
    uint32_t argument_count;
    const char *plugin_folder;

    kiln_mutex *lock;
    kiln_condition *relay_changed;
    kiln_gpu_vector slots;
    uint32_t free_slot1; /* From 1; 0 when none is free. */
    kiln_gpu_backend *backends;
    kiln_gpu_device *devices;
};

struct kiln_gpu_backend {
    kiln_gpu *gpu;
    kiln_gpu_backend *next;
    kiln_plugin plugin;
    const kiln_gpu_backend_table *table;
    void *native;
    const kiln_gpu_adapter_info *adapters;
    uint32_t adapter_count;
};

typedef struct kiln_gpu_queue_state {
    kiln_gpu_object *timeline; /* A fence that each submission raises by one. */
    kiln_gpu_vector in_flight; /* What submissions keep alive, oldest first. */
    uint64_t uploads_seen;
} kiln_gpu_queue_state;

struct kiln_gpu_device {
    kiln_gpu *gpu;
    const kiln_gpu_host *host;
    kiln_gpu_backend *backend;
    const kiln_gpu_backend_table *table;
    void *native;
    kiln_gpu_adapter_info info;
    char label[KILN_GPU_LABEL_SIZE];
    bool is_untrusted; /* A server sets it, for its objects. */
    /* For a server: turns the handles that a client's descriptors and commands hold into its own, or into null. */
    kiln_gpu_handle (*translate)(void *user, kiln_gpu_handle handle);
    void *translate_user;
    atomic_bool lost, peer_lost;
    _Atomic uint32_t objects_made;
    _Atomic uint64_t object_count, unloads, submissions, draws, binds, pipelines;

    /* Under the kiln_gpu's lock. */
    kiln_gpu_device *next;
    kiln_gpu_vector objects; /* By the index in a handle. */
    kiln_gpu_vector layouts;
    kiln_gpu_vector relay_jobs; /* What this device awaits from others, oldest first. */
    kiln_thread *relay;
    bool relay_stops;
    uint32_t awaited; /* Jobs of other devices that await this one. */

    kiln_mutex *submit_lock;
    kiln_gpu_queue_state queues[KILN_GPU_QUEUE_COUNT];
    uint64_t last_upload; /* The graphics submission with the latest initial data. */
    uint64_t builds;
    kiln_gpu_object *gate; /* A fence that the relay raises as each job is done. */
};

struct kiln_gpu_commands {
    kiln_gpu *gpu;
    kiln_gpu_vector records, serialized;
    kiln_result failure;
    kiln_gpu_work last;                                     /* As a reader of the records has it. */
    uint32_t last_argument_count, last_vertex_buffer_count; /* Those past them are zero. */
};

/* ---- messages.c ---- */

/* What a message is about: "list 'shadows', command 12 (draw)". */
typedef struct kiln_gpu_subject {
    const kiln_gpu_host *host;
    const char *noun, *label;
    const kiln_gpu_record *record;
    size_t index;
} kiln_gpu_subject;

void kiln_gpu_report_error(const kiln_gpu_subject *subject, const char *id, const char *format, ...) KILN_PRINTF(3, 4);
#define KILN_GPU_REFUSE(subject, result, id, ...) (kiln_gpu_report_error((subject), (id), __VA_ARGS__), (result))
#define KILN_GPU_REJECT(subject, id, ...) KILN_GPU_REFUSE((subject), KILN_ERROR_ARGUMENT, (id), __VA_ARGS__)

const char *kiln_gpu_kind_name(kiln_gpu_kind kind);
void kiln_gpu_copy_label(char label[KILN_GPU_LABEL_SIZE], const char *text);

static inline kiln_gpu_subject kiln_gpu_about(const kiln_gpu_object *object) {
    return (kiln_gpu_subject){object->device->host, kiln_gpu_kind_name(object->kind), object->label, NULL, 0};
}

/* Starts a call on a device: fails if it is null or lost. */
kiln_result kiln_gpu_enter(kiln_gpu_device *device, const char *call, kiln_gpu_subject *subject);
/* Passes a back end's result on, noting a loss. */
kiln_result kiln_gpu_watch(kiln_gpu_device *device, kiln_result result);

/* ---- handles.c ---- */

/* Resolves a handle and takes a reference. */
kiln_result kiln_gpu_acquire(const kiln_gpu_subject *subject, kiln_gpu_device *device, kiln_gpu_handle handle,
                             kiln_gpu_kind kind, kiln_gpu_object **out);
/* Starts a load: checks the device and the handle, and makes an object as kiln_gpu_object_new does. */
kiln_result kiln_gpu_begin_load(kiln_gpu_device *device, kiln_gpu_kind kind, const char *label,
                                const kiln_gpu_handle *handle, kiln_gpu_object **out);
/* Ends it: puts the object under the handle, or drops it if `result` is a failure. */
kiln_result kiln_gpu_end_load(kiln_gpu_object *object, kiln_result result, kiln_gpu_handle *handle);
/* Takes back a load that ended well, given what the handle was before it. */
void kiln_gpu_undo_load(kiln_gpu_device *device, kiln_gpu_handle before, kiln_gpu_handle *handle);
void kiln_gpu_release_leaks(kiln_gpu *gpu);

/* ---- objects.c ---- */

/* With one reference, and nothing from the back end until kiln_gpu_object_create. Null without memory. */
kiln_gpu_object *kiln_gpu_object_new(kiln_gpu_device *device, kiln_gpu_kind kind, const char *label);
kiln_result kiln_gpu_object_create(kiln_gpu_object *object, const void *desc);
kiln_gpu_object *kiln_gpu_retain(kiln_gpu_object *object);
void kiln_gpu_drop(kiln_gpu_object *object);
kiln_result kiln_gpu_add_part(const kiln_gpu_subject *subject, kiln_gpu_object *owner, kiln_gpu_handle handle,
                              kiln_gpu_kind kind, kiln_gpu_object **out);
/* Makes an object that is already resolved a part of `owner`, unless it is one. */
kiln_result kiln_gpu_share_part(kiln_gpu_object *owner, kiln_gpu_handle handle, kiln_gpu_object *part);
kiln_result kiln_gpu_refuse_usage(const kiln_gpu_subject *subject, const kiln_gpu_object *resource,
                                  kiln_gpu_states states);
/* Fails if something that a list names, even through views, was unloaded or may not be used on its queue. */
kiln_result kiln_gpu_check_parts(kiln_gpu_object *list);

/* Resolves a handle for `owner`, which keeps the object alive. Only the first use of a handle takes a lock. */
static inline kiln_result kiln_gpu_use(const kiln_gpu_subject *subject, kiln_gpu_object *owner, kiln_gpu_handle handle,
                                       kiln_gpu_kind kind, kiln_gpu_object **out) {
    *out = kiln_gpu_part(owner, handle);
    return *out && (*out)->kind == kind ? KILN_OK : kiln_gpu_add_part(subject, owner, handle, kind, out);
}

/* ---- resources.c ---- */

/* These also check that the resource allows `states` and holds the range. */
kiln_result kiln_gpu_check_range(const kiln_gpu_subject *subject, const kiln_gpu_object *buffer, uint64_t offset,
                                 uint64_t size, uint64_t alignment);
kiln_result kiln_gpu_use_buffer(const kiln_gpu_subject *subject, kiln_gpu_object *owner, kiln_gpu_address at,
                                uint64_t size, uint64_t alignment, kiln_gpu_states states, kiln_gpu_object **out);
kiln_result kiln_gpu_use_texture(const kiln_gpu_subject *subject, kiln_gpu_object *owner, kiln_gpu_texture texture,
                                 kiln_gpu_subresources range, kiln_gpu_states states, kiln_gpu_object **out);
/* Completes `region` too. */
kiln_result kiln_gpu_check_region(const kiln_gpu_subject *subject, const kiln_gpu_object *texture,
                                  kiln_gpu_region *region);
bool kiln_gpu_is_texture_state(kiln_gpu_states states);

/* ---- arguments.c, spirv_check.c ---- */

/* The device's one object for a layout of these contents. It lasts as long as the device. */
kiln_result kiln_gpu_intern_layout(const kiln_gpu_subject *subject, kiln_gpu_device *device,
                                   const kiln_gpu_layout *layout, const kiln_gpu_object **out);
/* Also fills in the pipeline's `texture_needs`. */
kiln_result kiln_gpu_check_spirv(kiln_gpu_object *pipeline, const kiln_gpu_pipeline_desc *desc);
/* Raises `record_size` to what the shader reads of its shader record. */
kiln_result kiln_gpu_check_ray_spirv(kiln_gpu_object *pipeline, const kiln_gpu_shader *shader, kiln_stage stage,
                                     uint64_t *record_size);

/* Traits are what a shader and a view of a texture must agree on: a kiln_gpu_shape, and two bits. */
enum {
    KILN_GPU_TRAIT_SHAPE = 7,
    KILN_GPU_TRAIT_SAMPLES = 8,
    KILN_GPU_TRAIT_INTEGER = 16,
    KILN_GPU_USUAL_TEXTURE = KILN_GPU_SHAPE_2D,
};

static inline uint8_t kiln_gpu_texture_traits(kiln_gpu_shape shape, bool samples, bool integer) {
    return (uint8_t)((unsigned)shape | (samples ? KILN_GPU_TRAIT_SAMPLES : 0U) |
                     (integer ? KILN_GPU_TRAIT_INTEGER : 0U));
}

typedef struct kiln_gpu_texture_need {
    uint8_t argument, slot, traits;
} kiln_gpu_texture_need;

/* Fails unless the bound views have the textures that the bound pipeline's shaders declare. */
kiln_result kiln_gpu_check_texture_needs(const kiln_gpu_subject *subject, const kiln_gpu_bindings *bindings);

/* ---- pipeline.c, ray_pipeline.c, structures.c ---- */

kiln_result kiln_gpu_complete_shader(const kiln_gpu_subject *subject, kiln_gpu_shader *shader, kiln_stage stage);
kiln_result kiln_gpu_need_rays(const kiln_gpu_subject *subject, const kiln_gpu_device *device,
                               kiln_gpu_features feature);
/* Once its arguments are checked. */
kiln_result kiln_gpu_create_ray_pipeline(kiln_gpu_object *pipeline, kiln_gpu_pipeline_desc *desc);

/* A list builds a structure, or traces rays in it. */
typedef struct kiln_gpu_structure_event {
    kiln_gpu_object *structure;
    kiln_gpu_object *contents;    /* Of a build, and owned by the event. */
    const kiln_gpu_object *table; /* Of an untrusted trace, which has an event for this check alone. */
    bool update;
    size_t command;
} kiln_gpu_structure_event;

typedef struct kiln_gpu_structure_change {
    kiln_gpu_object *structure;
    kiln_gpu_structure_state before; /* Owns a reference, and the submission must keep the contents alive. */
} kiln_gpu_structure_change;

/* Under the submit lock: checks the list's events and applies them, adding a change to `journal` for each. */
kiln_result kiln_gpu_replay_structures(kiln_gpu_object *list, kiln_gpu_vector *journal);
/* Keeps the changes or takes them all back, and frees the journal. */
void kiln_gpu_end_replay(const kiln_gpu_host *host, kiln_gpu_vector *journal, bool keep);

/* ---- submit.c, relay.c, transfer.c ---- */

/* Something that a device awaits from another: a point, and then perhaps a copy between two staging buffers. */
typedef struct kiln_gpu_relay_job {
    kiln_gpu_fence_value point;
    kiln_gpu_object *from, *to;
    void *to_bytes; /* `to`, mapped. */
    uint64_t gate_value;
} kiln_gpu_relay_job;

/* What the front end's own submissions may add to a caller's. */
typedef struct kiln_gpu_submit_extras {
    const kiln_gpu_relay_job *after;
    bool is_upload;
    kiln_gpu_fence_value done; /* Out: on the queue's timeline. */
} kiln_gpu_submit_extras;

/* Compiles and submits `commands` in place of the lists of `desc`. */
kiln_result kiln_gpu_submit_once(kiln_gpu_device *device, const kiln_gpu_commands *commands, const char *label,
                                 kiln_gpu_submit_desc desc, kiln_gpu_submit_extras *extras);
kiln_result kiln_gpu_wait_for(kiln_gpu_fence_value point, uint64_t timeout_ns);
/* Waits for all work, even on a lost device, and frees what it kept alive. */
void kiln_gpu_finish_queues(kiln_gpu_device *device);

/* Under the submit lock: takes its own references, and raises the gate's promised value. */
kiln_result kiln_gpu_relay_add(kiln_gpu_device *device, kiln_gpu_relay_job job);
void kiln_gpu_relay_drain(kiln_gpu_device *device);
/* Also waits until no other device awaits this one. */
void kiln_gpu_relay_stop(kiln_gpu_device *device);

kiln_result kiln_gpu_fill_buffer(kiln_gpu_device *device, kiln_gpu_buffer buffer, const kiln_gpu_buffer_desc *desc);
kiln_result kiln_gpu_fill_texture(kiln_gpu_device *device, kiln_gpu_texture texture, const kiln_gpu_texture_desc *desc);

#endif
