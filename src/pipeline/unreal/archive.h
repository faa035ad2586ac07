/* Reading a .ushaderbytecode file. Its tables stay in memory as they are stored; its code stays on disk.
 *
 * Little-endian, no padding. An array is an i32 count and its records. Offsets count from the start of the code.
 *   version 2: u32 2, map hashes, shader hashes, maps {u32 first index, count, first preload, preloads},
 *              shaders {u64 offset, u32 stored size, raw size, u8 stage}, preloads {i64 offset, size}, u32 indices,
 * code version 1: u32 1, shaders {hash, then as above}, code IoStore:   u32 1, map hashes, shader hashes, 12-byte chunk
 * ids, maps {u32 first index, count}, shaders {4 bits stage, 30 group, 30 offset}, groups {u32 first index, count, raw
 * size, stored size}, u32 indices */
#ifndef KILN_UNREAL_ARCHIVE_H
#define KILN_UNREAL_ARCHIVE_H

#include "core/report.h"
#include "core/table.h"
#include "pipeline/unreal/staging.h"

enum {
    KILN_UNREAL_HASH_SIZE = 20
};

typedef enum kiln_unreal_kind {
    KILN_UNREAL_VERSION_2,
    KILN_UNREAL_VERSION_1,
    KILN_UNREAL_IOSTORE,
} kiln_unreal_kind;

typedef struct kiln_unreal_records {
    const char *data;
    uint32_t count, stride;
} kiln_unreal_records;

typedef struct kiln_unreal_archive {
    const char *path;
    kiln_input_file file;
    kiln_unreal_kind kind;
    kiln_unreal_records map_hashes, shader_hashes, chunk_ids, maps, shaders, preloads, groups, indices;
    uint64_t code_start;
    char *tables;
    uint32_t *raw_sizes; /* IoStore only, where they follow from the offsets. */
} kiln_unreal_archive;

typedef struct kiln_unreal_shader {
    uint64_t offset;
    uint32_t size, raw_size; /* An IoStore index knows only raw sizes, and gives them for both. */
    uint32_t group;          /* IoStore only. */
    uint8_t stage;
} kiln_unreal_shader;

/* On success every index, range and map hash has been checked. Borrows `path`. Close it whatever the result. */
kiln_result kiln_unreal_archive_open(const char *path, const kiln_reporter *reporter, kiln_unreal_archive *archive);
void kiln_unreal_archive_close(kiln_unreal_archive *archive);
/* The second half of opening. */
kiln_result kiln_unreal_archive_check(kiln_unreal_archive *archive, const kiln_reporter *reporter);

const char *kiln_unreal_kind_name(kiln_unreal_kind kind);
/* "Oodle", "Zstandard", "zlib" or "LZ4", guessed from the first bytes of some shaders. Null if none is compressed. */
const char *kiln_unreal_codec(const kiln_unreal_archive *archive);

static inline const char *kiln_unreal_record(const kiln_unreal_records *records, uint32_t index) {
    return records->data + (size_t)index * records->stride;
}

static inline kiln_unreal_shader kiln_unreal_shader_at(const kiln_unreal_archive *archive, uint32_t shader) {
    const char *record = kiln_unreal_record(&archive->shaders, shader);
    uint64_t first = kiln_load_u64(record);
    if (archive->kind != KILN_UNREAL_IOSTORE)
        return (kiln_unreal_shader){first, kiln_load_u32(record + 8), kiln_load_u32(record + 12), 0,
                                    (uint8_t)record[16]};
    uint32_t size = archive->raw_sizes[shader];
    return (kiln_unreal_shader){first >> 34, size, size, (uint32_t)(first >> 4) & 0x3FFFFFFF, (uint8_t)(first & 15)};
}

static inline kiln_span kiln_unreal_map_hash(const kiln_unreal_archive *archive, uint32_t map) {
    return (kiln_span){kiln_unreal_record(&archive->map_hashes, map), KILN_UNREAL_HASH_SIZE};
}

static inline uint32_t kiln_unreal_map_size(const kiln_unreal_archive *archive, uint32_t map) {
    return kiln_load_u32(kiln_unreal_record(&archive->maps, map) + 4);
}

static inline uint32_t kiln_unreal_map_shader(const kiln_unreal_archive *archive, uint32_t map, uint32_t position) {
    uint32_t first = kiln_load_u32(kiln_unreal_record(&archive->maps, map));
    return kiln_load_u32(kiln_unreal_record(&archive->indices, first + position));
}

/* Upper-case, as Unreal writes it. */
typedef struct kiln_unreal_hex {
    char text[2 * KILN_UNREAL_HASH_SIZE + 1];
} kiln_unreal_hex;

kiln_unreal_hex kiln_unreal_hex_of(const char *hash);

#endif
