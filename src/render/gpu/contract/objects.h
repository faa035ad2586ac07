/* What one device holds under a handle. The front end makes and owns objects; a back end reads them and keeps its own
 * part in `native`. All that a back end can see here is checked, has its defaults filled in, and never changes. */
#ifndef KILN_RENDER_GPU_CONTRACT_OBJECTS_H
#define KILN_RENDER_GPU_CONTRACT_OBJECTS_H

#include "render/gpu/contract/rays.h"
#include "render/gpu/contract/records.h"

#include <stdatomic.h>

/* An argument layout has no handle: the front end keeps one object for each distinct layout. */
#define KILN_GPU_KIND_LAYOUT ((kiln_gpu_kind)15)

enum {
    KILN_GPU_KIND_LIMIT = 16,
    KILN_GPU_LABEL_SIZE = 64,
    KILN_GPU_MAX_SLOTS = KILN_GPU_BINDING_LIMIT - KILN_GPU_SHIFT_T,
};

typedef struct kiln_gpu_object kiln_gpu_object;

typedef struct kiln_gpu_object_entry {
    kiln_gpu_handle handle;
    kiln_gpu_object *object;
} kiln_gpu_object_entry;

/* The objects that another object names and keeps alive, by handle: an open table, at most a quarter full. */
typedef struct kiln_gpu_object_set {
    kiln_gpu_object_entry *entries;
    uint32_t capacity, count;
} kiln_gpu_object_set;

/* The entry of `handle`, or the free one where it would go. The table must not be empty. */
static inline kiln_gpu_object_entry *kiln_gpu_set_entry(const kiln_gpu_object_set *set, kiln_gpu_handle handle) {
    for (uint32_t i = (uint32_t)((uint64_t)(((uint32_t)handle & 0xFFFFFF) * 0x9E3779B9U) * set->capacity >> 32);; i++) {
        kiln_gpu_object_entry *entry = &set->entries[i & (set->capacity - 1)];
        if (entry->handle == handle || !entry->handle)
            return entry;
    }
}

/* What a pipeline draws into and a pass provides. */
typedef struct kiln_gpu_target_formats {
    kiln_gpu_format colors[KILN_GPU_MAX_COLOR_TARGETS], depth;
    uint32_t samples;
} kiln_gpu_target_formats;

typedef struct kiln_gpu_bound_view {
    kiln_gpu_object *object; /* Null in a gap. */
    const kiln_gpu_slot *slot;
    uint32_t element;
    kiln_gpu_view view;
} kiln_gpu_bound_view;

typedef struct kiln_gpu_group_info {
    kiln_gpu_section section;
    uint64_t data_size; /* The least that its shaders read of a record. */
} kiln_gpu_group_info;

/* What a structure holds once all submitted work has run. */
typedef struct kiln_gpu_structure_state {
    kiln_gpu_object *contents; /* Null until it is built. Its parts are the structures that it has instances of. */
    uint64_t serial;           /* Counts the device's builds. */
} kiln_gpu_structure_state;

struct kiln_gpu_object {
    kiln_gpu_kind kind;
    uint32_t number; /* Counts up on each device and may wrap: for spreading objects over a table. */
    /* It belongs to a server's client. The back end must then bound the indices that exist only on the GPU, and zero
     * the memory that only it can reach. */
    bool is_untrusted;
    void *native; /* Zeroed bytes, as many as the back end asked for. */
    union {
        kiln_gpu_heap_desc heap;
        kiln_gpu_buffer_desc buffer;
        kiln_gpu_texture_desc texture;
        kiln_gpu_timer_desc timer;
        kiln_gpu_layout layout;
        struct {
            const kiln_gpu_object *layout;
            kiln_gpu_bound_view *items;
            uint32_t count;
            bool has_structures;
            bool unusual_textures;              /* These two are the front end's own. */
            uint8_t traits[KILN_GPU_MAX_SLOTS]; /* By slot of the layout. */
        } views;
        struct {
            const kiln_gpu_object *layouts[KILN_GPU_MAX_ARGUMENTS];
            uint32_t argument_count;
            uint32_t stream_mask;       /* The vertex buffers that it reads. */
            uint32_t parts;             /* The KILN_GPU_PART bits of all that it needs bound. */
            bool compute, writes_depth; /* One that traces rays counts as compute, and has groups. */
            uint32_t group_count;
            kiln_gpu_group_info *groups;
            uint32_t hit_stride; /* The most records that its rays may step for each geometry. */
            kiln_gpu_target_formats targets;
            uint32_t unusual_textures; /* By argument. These two are the front end's own. */
            kiln_gpu_vector texture_needs;
        } pipeline;
        struct {
            kiln_gpu_queue queue;
            uint64_t checked_at; /* The front end's own: the device's count of unloads when its parts were checked. */
            kiln_gpu_vector events; /* The front end's own: its builds and uses of structures. */
        } list;
        struct {
            kiln_gpu_structure_desc desc;
            kiln_gpu_structure_state state; /* The front end's own, under the device's submit lock. */
        } structure;
        /* Of a structure's `contents`, and the front end's own: for each stride, the last hit record that a ray with no
         * offset can reach. */
        uint32_t last_hit_record[KILN_GPU_MOST_HIT_STEP + 1];
        struct {
            kiln_gpu_object *pipeline;
            uint32_t counts[KILN_GPU_SECTION_COUNT];
        } table;
        struct { /* The front end's own, under the device's submit lock. */
            uint64_t promised;
            kiln_gpu_queue queue; /* Where the last signal was submitted. */
        } fence;
    };
    kiln_gpu_object_set parts;
    char label[KILN_GPU_LABEL_SIZE];

    /* The front end's own. */
    kiln_gpu_device *device;
    atomic_uint references;
    atomic_bool unloaded;
    bool created;
};

/* What `owner` knows by this handle: any that its descriptor or its commands use. Null for any other. */
static inline kiln_gpu_object *kiln_gpu_part(const kiln_gpu_object *owner, kiln_gpu_handle handle) {
    return owner->parts.capacity ? kiln_gpu_set_entry(&owner->parts, handle)->object : NULL;
}

/* For a handle that has passed its checks. */
static inline kiln_gpu_object *kiln_gpu_checked_part(const kiln_gpu_object *owner, kiln_gpu_handle handle) {
    return kiln_gpu_set_entry(&owner->parts, handle)->object;
}

static inline kiln_gpu_object *kiln_gpu_barrier_resource(const kiln_gpu_object *list, const kiln_gpu_barrier *barrier) {
    return kiln_gpu_checked_part(list, barrier->buffer.bits | barrier->texture.bits | barrier->structure.bits);
}

static inline bool kiln_gpu_is_top_level(const kiln_gpu_object *structure) {
    return structure->structure.desc.instance_count != 0;
}

#endif
