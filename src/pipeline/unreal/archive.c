#include "pipeline/unreal/archive.h"

#include "pipeline/unreal/files.h"
#include "system/host.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    HASH = KILN_UNREAL_HASH_SIZE,
    NEWER_HASH = 8,
    MOST_TABLES = 7,
    CODEC_SAMPLES = 16,
};

typedef struct table_shape {
    const char *name;
    uint32_t stride;
    size_t field;
} table_shape;

#define TABLE(name, stride, field) \
    { name, stride, offsetof(kiln_unreal_archive, field) }

static const table_shape shapes[][MOST_TABLES] = {
    [KILN_UNREAL_VERSION_2] = {TABLE("map hashes", HASH, map_hashes), TABLE("shader hashes", HASH, shader_hashes),
                               TABLE("maps", 16, maps), TABLE("shaders", 17, shaders),
                               TABLE("preload ranges", 16, preloads), TABLE("shader indices", 4, indices)},
    [KILN_UNREAL_VERSION_1] = {TABLE("shaders", HASH + 17, shader_hashes)},
    [KILN_UNREAL_IOSTORE] = {TABLE("map hashes", HASH, map_hashes), TABLE("shader hashes", HASH, shader_hashes),
                             TABLE("chunk ids", 12, chunk_ids), TABLE("maps", 8, maps), TABLE("shaders", 8, shaders),
                             TABLE("groups", 16, groups), TABLE("shader indices", 4, indices)},
};

/* Where the tables would lie if the file were of one kind. */
typedef struct table_layout {
    uint64_t starts[MOST_TABLES], end;
    uint32_t counts[MOST_TABLES];
    char fault[200]; /* Empty if they fit. */
} table_layout;

/* Reads only the counts, so that nothing is allocated for a count that the file cannot back. */
static table_layout find_tables(const kiln_input_file *file, kiln_unreal_kind kind, uint32_t hash_size) {
    table_layout found = {.end = 4};
    size_t pair_distance = kind == KILN_UNREAL_IOSTORE ? 3 : 2;
    for (size_t i = 0; i < MOST_TABLES && shapes[kind][i].name && !*found.fault; i++) {
        const table_shape *shape = &shapes[kind][i];
        char word[4];
        if (kiln_input_read(file, found.end, word, sizeof word)) {
            snprintf(found.fault, sizeof found.fault, "it ends before the count of %s at byte %" PRIu64, shape->name,
                     found.end);
            break;
        }
        uint32_t count = found.counts[i] = kiln_load_u32(word);
        uint64_t at = found.end;
        found.starts[i] = at + 4;
        found.end += 4 + (uint64_t)count * (shape->stride == HASH ? hash_size : shape->stride);
        if (count > INT32_MAX || found.end > file->state.size)
            snprintf(found.fault, sizeof found.fault,
                     "the count of %s at byte %" PRIu64 " is %" PRIu32 ", which overruns the file's %" PRIu64 " bytes",
                     shape->name, at, count, file->state.size);
        else if (i >= pair_distance && i < 2 * pair_distance && count != found.counts[i - pair_distance])
            snprintf(found.fault, sizeof found.fault,
                     "the count of %s at byte %" PRIu64 " is %" PRIu32 ", but there are %" PRIu32 " %s", shape->name,
                     at, count, found.counts[i - pair_distance], shapes[kind][i - pair_distance].name);
    }
    if (!*found.fault && kind == KILN_UNREAL_IOSTORE && found.end != file->state.size)
        snprintf(found.fault, sizeof found.fault, "its tables end at byte %" PRIu64 ", before the file does",
                 found.end);
    return found;
}

static kiln_result load(kiln_unreal_archive *archive, kiln_unreal_kind kind, const table_layout *found,
                        const kiln_reporter *reporter) {
    archive->kind = kind;
    archive->code_start = found->end;
    archive->tables = kiln_alloc_large((size_t)found->end + HASH, 1);
    int error = kiln_input_read(&archive->file, 0, archive->tables, (size_t)found->end);
    if (error)
        return kiln_unreal_read_failed(archive->path, error, reporter);
    for (size_t i = 0; i < MOST_TABLES && shapes[kind][i].name; i++)
        *(kiln_unreal_records *)(void *)((char *)archive + shapes[kind][i].field) =
            (kiln_unreal_records){archive->tables + found->starts[i], found->counts[i], shapes[kind][i].stride};
    if (kind == KILN_UNREAL_VERSION_1) {
        archive->shaders = archive->shader_hashes;
        archive->shaders.data += HASH;
    }
    return kiln_unreal_archive_check(archive, reporter);
}

kiln_result kiln_unreal_archive_open(const char *path, const kiln_reporter *reporter, kiln_unreal_archive *archive) {
    *archive = (kiln_unreal_archive){.path = path};
    kiln_location where = KILN_IN_FILE(path);
    char head[64] = "";
    int error = kiln_input_open(path, &archive->file);
    uint64_t size = archive->file.state.size;
    if (error || (error = kiln_input_read(&archive->file, 0, head, (size_t)KILN_MIN(size, sizeof head - 1))))
        return kiln_unreal_read_failed(path, error, reporter);
    KILN_TRY(kiln_unreal_refuse_lfs(path, head, reporter));
    if (size < 4)
        return KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "unreal.truncated", where,
                         "the file is %s: it has no version number", size ? "truncated" : "empty");
    uint32_t version = kiln_load_u32(head);
    if (version != 1 && version != 2)
        return KILN_FAIL(reporter, KILN_ERROR_VERSION, "unreal.version", where,
                         "%sversion %" PRIu32 " is untested; Kiln reads shader archives of versions 1 and 2",
                         version > 255 ? "this is probably not a shader archive: " : "", version);

    kiln_unreal_kind kind = version == 2 ? KILN_UNREAL_VERSION_2 : KILN_UNREAL_IOSTORE;
    table_layout found = find_tables(&archive->file, kind, HASH);
    if (!*found.fault)
        return load(archive, kind, &found, reporter);
    if (!*find_tables(&archive->file, kind, NEWER_HASH).fault)
        return KILN_FAIL(reporter, KILN_ERROR_VERSION, "unreal.version", where,
                         "its tables fit 8-byte hashes, as Unreal writes them from 5.8; that version is untested");
    if (version == 2)
        return KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "unreal.truncated", where,
                         "the file is truncated or damaged: %s", found.fault);

    /* Two layouts share the number 1. A damaged file may have been either, so the error covers both. */
    table_layout flat = find_tables(&archive->file, KILN_UNREAL_VERSION_1, HASH);
    if (!*flat.fault && !load(archive, KILN_UNREAL_VERSION_1, &flat, NULL))
        return KILN_OK;
    kiln_report(reporter, KILN_SEVERITY_ERROR, "unreal.truncated", where,
                "the file is truncated or damaged. As an IoStore index: %s. As a version 1 archive: %s", found.fault,
                *flat.fault ? flat.fault : "its shaders' offsets and sizes do not fit the file");
    return KILN_ERROR_CORRUPT;
}

void kiln_unreal_archive_close(kiln_unreal_archive *archive) {
    if (archive->path)
        kiln_input_close(&archive->file);
    free(archive->tables);
    free(archive->raw_sizes);
    *archive = (kiln_unreal_archive){0};
}

const char *kiln_unreal_kind_name(kiln_unreal_kind kind) {
    static const char *const names[] = {"version 2 archive", "version 1 archive", "IoStore index"};
    return names[kind];
}

static const char *codec_of(const unsigned char head[4]) {
    if (kiln_load_u32(head) == 0xFD2FB528)
        return "Zstandard";
    if (head[0] == 0x78 && (head[0] << 8 | head[1]) % 31 == 0)
        return "zlib";
    return head[0] == 0x8C && (head[1] == 6 || head[1] == 10 || head[1] == 12) ? "Oodle" : NULL;
}

const char *kiln_unreal_codec(const kiln_unreal_archive *archive) {
    const char *codec = NULL;
    for (uint32_t i = 0, samples = 0;
         archive->kind != KILN_UNREAL_IOSTORE && i < archive->shaders.count && samples < CODEC_SAMPLES; i++) {
        kiln_unreal_shader shader = kiln_unreal_shader_at(archive, i);
        unsigned char head[4];
        if (shader.size >= shader.raw_size || shader.size < sizeof head ||
            kiln_input_read(&archive->file, archive->code_start + shader.offset, head, sizeof head))
            continue;
        const char *seen = codec_of(head);
        /* LZ4 blocks have no signature, and may start like anything. */
        if (!seen || (codec && codec != seen))
            return "LZ4";
        codec = seen;
        samples++;
    }
    return codec;
}
