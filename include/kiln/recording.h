/* Which pipelines a game used, to create them ahead of use in a later run. Link kiln::live.
 *
 * A recording names permutations and not their code, so it survives edits to shaders. It is a set: reading several
 * files into one merges them, with the same result in any order. One thread at a time may use a recording. */
#ifndef KILN_RECORDING_H
#define KILN_RECORDING_H

#include <kiln/library.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    KILN_PIPELINE_MAX_STAGES = 64,
    KILN_PIPELINE_MAX_BYTES = 1 << 20 /* Of names, values and description together. */
};

/* One permutation of a material or a plain shader. */
typedef struct kiln_pipeline_stage {
    const char *name;
    const kiln_axis_value *values; /* In any order. An axis left out takes its default. */
    uint32_t value_count;
    bool optional; /* Left out if a rule prunes it, as the pixel stage of an opaque material's depth pass is. */
} kiln_pipeline_stage;

/* What names a pipeline. */
typedef struct kiln_pipeline_state {
    uint32_t struct_size;
    const kiln_pipeline_stage *stages;
    uint32_t stage_count;
    /* The engine's own: formats, vertex layout and so on. It is compared and stored as bytes, so it must hold no
     * pointer, handle or unset padding. Those read from a file are no more to be trusted than the file. */
    const void *description;
    size_t description_size;
    uint32_t description_format; /* The engine's number for the layout of those bytes. */
} kiln_pipeline_state;

/* Later versions may add fields at the end. */
typedef struct kiln_recorded {
    const kiln_pipeline_state *state; /* Each stage's values are sorted by axis; the description is aligned to 8. */
    bool shader_only;                 /* The game took the one stage's code, and made no pipeline through Kiln. */
    uint32_t runs;                    /* How many runs used it. Zero if it is only predicted. */
    uint64_t first_tick;              /* The earliest that any run used it. */
} kiln_recorded;

/* An engine's own way to replace a whole file, so that none is left half-written. All zero uses the system's. */
typedef struct kiln_file_writer {
    kiln_result (*write)(void *user, const char *path, const void *bytes, size_t size);
    void *user;
} kiln_file_writer;

typedef struct kiln_recording kiln_recording;

typedef struct kiln_recording_desc {
    uint32_t struct_size;
    kiln_reporter reporter;
    kiln_allocator allocator;
    kiln_file_reader files;
    kiln_file_writer writer;
} kiln_recording_desc;

/* An empty one. `desc` may be null. */
kiln_result kiln_recording_create(const kiln_recording_desc *desc, kiln_recording **out);
/* Accepts null. */
void kiln_recording_destroy(kiln_recording *recording);

/* Merges a file in: runs add up, and the earlier first use counts. Fails with NOT_FOUND, IO, CORRUPT or VERSION and
 * changes nothing, or with MEMORY, having merged a part. */
kiln_result kiln_recording_load(kiln_recording *recording, const char *path);
/* The same from memory. `path` is for diagnostics, and may be null. */
kiln_result kiln_recording_read(kiln_recording *recording, const void *bytes, size_t size, const char *path);
/* Equal recordings give equal bytes. Fails with IO or MEMORY, and leaves an older file as it was. */
kiln_result kiln_recording_save(kiln_recording *recording, const char *path);

/* Merges a copy of one item in. Fails with ARGUMENT, LIMIT or MEMORY. */
kiln_result kiln_recording_add(kiln_recording *recording, const kiln_pipeline_state *state, bool shader_only,
                               uint32_t runs, uint64_t first_tick);

size_t kiln_recording_count(const kiln_recording *recording);
/* In the order to load them: by first use, then by most runs, with predictions last. Valid until the recording is
 * destroyed, though adding to it changes the order. Null past the last. */
const kiln_recorded *kiln_recording_get(kiln_recording *recording, size_t index);

/* How an engine draws one vertex factory in one pass. */
typedef struct kiln_predicted_pass {
    const char *factory, *pass;
    const void *description;
    size_t description_size;
    const kiln_axis_value *values; /* Of the pass's own axes, for both stages. */
    uint32_t value_count;
} kiln_predicted_pass;

typedef struct kiln_prediction_desc {
    uint32_t struct_size;
    const char *const *materials;
    size_t material_count;
    const kiln_predicted_pass *passes;
    size_t pass_count;
    uint32_t description_format;
} kiln_prediction_desc;

/* Adds each material in each pass, as two stages with the axes factory, pass and stage: `vertex`, and an optional
 * `pixel`. Those that a material turns out not to have are skipped when they are precached. */
kiln_result kiln_recording_predict(kiln_recording *recording, const kiln_prediction_desc *desc);

#ifdef __cplusplus
}
#endif

#endif
