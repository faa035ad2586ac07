/* Updates and copies in one form, with handles resolved and defaults filled in. */
#ifndef KILN_RENDER_GPU_CONTRACT_COPIES_H
#define KILN_RENDER_GPU_CONTRACT_COPIES_H

#include "render/gpu/contract/objects.h"

typedef struct kiln_gpu_copy_end {
    kiln_gpu_object *object; /* Null for the data of an update. */
    kiln_gpu_region region;  /* In a texture. */
    uint64_t offset;         /* In a buffer. */
    kiln_gpu_rows rows;      /* Plain bytes are one row. */
} kiln_gpu_copy_end;

typedef struct kiln_gpu_copy {
    kiln_gpu_copy_end to, from;
} kiln_gpu_copy;

static inline bool kiln_gpu_is_copy(const kiln_gpu_record *record) {
    return record->type >= KILN_GPU_RECORD_UPDATE_BUFFER && record->type <= KILN_GPU_RECORD_TEXTURE_TO_BUFFER;
}

/* For a record that has passed its checks. */
kiln_gpu_copy kiln_gpu_resolve_copy(const kiln_gpu_object *list, const kiln_gpu_copy_record *record);

#endif
