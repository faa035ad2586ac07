/* Writing version 2 archives by the cooker's rules. Stored code is copied as it is, a buffer at a time. */
#ifndef KILN_UNREAL_WRITER_H
#define KILN_UNREAL_WRITER_H

#include "pipeline/unreal/assetinfo.h"
#include "pipeline/unreal/pool.h"

typedef struct kiln_unreal_output {
    const char *name;     /* Of the file. */
    const char *library;  /* What the game opens it by; null if the file's name does not say. */
    kiln_unreal_ids maps; /* Written in this order. */
    /* Filled in by writing. */
    uint32_t shaders;
    uint64_t code_bytes, bytes;
} kiln_unreal_output;

/* Writes each archive and, if `info` holds any, its asset info. Nothing is visible until `staging` is committed. */
kiln_result kiln_unreal_write(const kiln_unreal_pool *pool, const kiln_unreal_assetinfo *info,
                              kiln_unreal_output *outputs, size_t count, kiln_staging *staging,
                              const kiln_reporter *reporter);

#endif
