/* The state of one kiln_gpu_compile. */
#ifndef KILN_RENDER_GPU_COMPILE_H
#define KILN_RENDER_GPU_COMPILE_H

#include "render/gpu/front.h"

typedef struct kiln_gpu_compiler {
    kiln_gpu_subject subject;
    kiln_gpu_object *list;
    const kiln_gpu_backend_table *table;

    bool in_pass, depth_read_only;
    kiln_gpu_target_formats targets;
    kiln_gpu_viewport whole_viewport;
    kiln_gpu_rect whole_scissor;
    uint32_t marker_depth, pass_marker_depth;
    kiln_gpu_vector timestamps;

    kiln_gpu_work wanted;
    /* What the back end has set, and the handles that it came from. The masks are of KILN_GPU_PART bits. */
    kiln_gpu_bindings bindings;
    kiln_gpu_argument arguments[KILN_GPU_MAX_ARGUMENTS];
    kiln_gpu_address vertex_buffers[KILN_GPU_MAX_VERTEX_BUFFERS], indices;
    uint32_t known;   /* The bindings that hold. */
    uint32_t checked; /* Those of them that are as wanted. */
    /* The arguments in which a pipeline or views have had anything but plain 2D textures, so that they may disagree. */
    uint32_t unusual_textures;

    uint64_t draws, binds;
} kiln_gpu_compiler;

/* Checks the run of draws or of dispatches that starts at the subject's record, and hands each to the back end with
 * what it changes. The subject is left at the last. */
kiln_result kiln_gpu_compile_work(kiln_gpu_compiler *compiler, const kiln_gpu_vector *records);
kiln_result kiln_gpu_check_copy(kiln_gpu_compiler *compiler, const kiln_gpu_copy_record *copy);
kiln_result kiln_gpu_check_build(kiln_gpu_compiler *compiler, const kiln_gpu_build_record *build);
/* Notes that the subject's command uses the structures in these views. */
kiln_result kiln_gpu_note_structures(kiln_gpu_compiler *compiler, const kiln_gpu_object *views);
/* Notes that the subject's trace takes hit records from its table, for the structures that are bound. */
kiln_result kiln_gpu_note_trace(kiln_gpu_compiler *compiler);

#endif
