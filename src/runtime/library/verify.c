#include "runtime/library/library.h"

static kiln_result verify_family(kiln_access *access, const kiln_family *family) {
    kiln_result result = KILN_OK;
    for (const kiln_map *map = family->maps; map < family->maps + family->map_count; map++) {
        for (uint32_t i = 0; i < map->leaf_count && (!result || result == KILN_ERROR_NOT_FOUND); i++) {
            const kiln_shader *shader = NULL;
            result = kiln_load_leaf(access, family, NULL, &map->leaves[i], NULL, &shader);
            if (!result && shader->format == KILN_CODE_SPIRV &&
                (shader->code_size < 20 || shader->code_size % 4 || kiln_load_u32(shader->code) != KILN_SPIRV_MAGIC))
                result = KILN_FAIL_DAMAGED(access->reporter, family->chunk->file.path, "a shader is not SPIR-V");
            kiln_shader_release(shader);
        }
    }
    return result;
}

static kiln_result verify_entry(kiln_access *access, const kiln_library *library, uint32_t index, kiln_name **last) {
    kiln_name *name = NULL;
    KILN_TRY(kiln_library_name(access, library, index, &name));
    if (*last && kiln_compare_names((*last)->name, (*last)->target, name->name, name->target) >= 0)
        return KILN_FAIL_DAMAGED(access->reporter, library->manifest.path, "its names are out of order");
    *last = name;
    const kiln_family *family = NULL;
    const kiln_indexed_entry *entry = NULL;
    kiln_result result = kiln_entry_of(access, name, &family, &entry);
    if (!result && entry == family->entries)
        result = verify_family(access, family);
    return result == KILN_ERROR_NOT_FOUND ? KILN_OK : result;
}

/* Blobs that a patch has replaced are reached only this way. */
static kiln_result verify_chunk(kiln_access *access, kiln_chunk *chunk) {
    kiln_result result = KILN_OK;
    for (uint32_t i = 0; i < chunk->blob_count && !result; i++) {
        kiln_bytes stream;
        result = kiln_chunk_stream(access, chunk, i, &stream);
        kiln_bytes_release(access, &stream);
    }
    return result;
}

kiln_result kiln_library_verify(const kiln_library *library) {
    if (!library)
        return KILN_ERROR_ARGUMENT;
    kiln_reporter reporter = kiln_ignoring_missing_chunks(&library->desc.reporter);
    kiln_access access = kiln_access_begin(library, &reporter);
    kiln_result result = KILN_OK;
    kiln_name *last = NULL;
    for (uint32_t i = 0; i < library->info.entry_count && !result; i++)
        result = verify_entry(&access, library, i, &last);
    kiln_chunk *chunks = library->root->chunks;
    for (uint32_t i = 0; i < library->info.chunk_count && !result; i++)
        result = verify_chunk(&access, &chunks[i]);
    kiln_access_end(&access);
    for (uint32_t i = 0; i < library->info.chunk_count && (!result || result == KILN_ERROR_NOT_FOUND); i++)
        if (chunks[i].public.is_missing)
            result = kiln_fail_missing_chunk(&library->desc.reporter, &chunks[i], NULL);
    return result;
}
