/* Everything about an archive that can be proved without decompressing it. */
#include "pipeline/unreal/archive.h"

#include "system/digest.h"

#include "core/text.h"
#include <inttypes.h>

kiln_unreal_hex kiln_unreal_hex_of(const char *hash) {
    kiln_unreal_hex hex;
    kiln_to_hex(hex.text, hash, KILN_UNREAL_HASH_SIZE);
    for (char *digit = hex.text; *digit; digit++)
        *digit = kiln_to_upper(*digit);
    return hex;
}

#define DAMAGED(id, ...) KILN_FAIL(reporter, KILN_ERROR_CORRUPT, id, KILN_IN_FILE(archive->path), __VA_ARGS__)

static bool fits(uint64_t first, uint64_t count, uint64_t limit) {
    return first <= limit && count <= limit - first;
}

static kiln_result check_code(const kiln_unreal_archive *archive, const kiln_reporter *reporter) {
    uint64_t code_size = archive->file.state.size - archive->code_start, end = 0;
    for (uint32_t i = 0; i < archive->shaders.count; i++) {
        kiln_unreal_shader shader = kiln_unreal_shader_at(archive, i);
        if (!fits(shader.offset, shader.size, code_size))
            return DAMAGED("unreal.truncated",
                           "the file is truncated or damaged: shader %" PRIu32 " has %" PRIu32
                           " bytes at offset %" PRIu64 ", but the code ends at %" PRIu64,
                           i, shader.size, shader.offset, code_size);
        end = KILN_MAX(end, shader.offset + shader.size);
    }
    if (end != code_size)
        return DAMAGED("unreal.trailing", "the file is damaged: %" PRIu64 " bytes follow its last shader",
                       code_size - end);
    for (uint32_t i = 0; i < archive->preloads.count; i++) {
        const char *range = kiln_unreal_record(&archive->preloads, i);
        if (!fits(kiln_load_u64(range), kiln_load_u64(range + 8), code_size))
            return DAMAGED("unreal.bounds", "preload range %" PRIu32 " lies outside the %" PRIu64 " bytes of code", i,
                           code_size);
    }
    return KILN_OK;
}

/* Maps and groups both start with a range of the index table. */
static kiln_result check_ranges(const kiln_unreal_archive *archive, const kiln_unreal_records *records,
                                const char *noun, const kiln_reporter *reporter) {
    for (uint32_t i = 0; i < records->count; i++) {
        const char *record = kiln_unreal_record(records, i);
        uint32_t first = kiln_load_u32(record), count = kiln_load_u32(record + 4);
        if (!fits(first, count, archive->indices.count))
            return DAMAGED("unreal.bounds",
                           "%s %" PRIu32 " takes %" PRIu32 " shader indices from position %" PRIu32
                           ", which overruns the %" PRIu32 " there are",
                           noun, i, count, first, archive->indices.count);
        for (uint32_t at = first; at < first + count; at++) {
            uint32_t shader = kiln_load_u32(kiln_unreal_record(&archive->indices, at));
            if (shader >= archive->shaders.count)
                return DAMAGED("unreal.bounds", "%s %" PRIu32 " names shader %" PRIu32 ", but there are only %" PRIu32,
                               noun, i, shader, archive->shaders.count);
        }
    }
    return KILN_OK;
}

typedef struct placed_shader {
    uint64_t place; /* The group, then the offset in it. */
    uint32_t shader;
} placed_shader;

static int by_place(const void *a, const void *b) {
    uint64_t left = ((const placed_shader *)a)->place, right = ((const placed_shader *)b)->place;
    return (left > right) - (left < right);
}

static uint32_t group_field(const kiln_unreal_archive *archive, uint32_t group, int field) {
    return kiln_load_u32(kiln_unreal_record(&archive->groups, group) + 4 * field);
}

/* A shader of an IoStore index reaches to the next one of its group, or to the group's end. */
static kiln_result measure_shaders(kiln_unreal_archive *archive, const kiln_reporter *reporter) {
    uint32_t count = archive->shaders.count;
    archive->raw_sizes = KILN_NEW(uint32_t, count);
    placed_shader *order = KILN_NEW(placed_shader, count);
    kiln_result result = KILN_OK;
    for (uint32_t i = 0; i < count && !result; i++) {
        kiln_unreal_shader shader = kiln_unreal_shader_at(archive, i);
        order[i] = (placed_shader){(uint64_t)shader.group << 32 | shader.offset, i};
        if (shader.group >= archive->groups.count || shader.offset > group_field(archive, shader.group, 2))
            result = DAMAGED("unreal.bounds", "shader %" PRIu32 " lies outside group %" PRIu32, i, shader.group);
    }
    kiln_sort(order, count, sizeof *order, by_place);
    for (uint32_t i = 0; i < count && !result; i++) {
        uint32_t group = (uint32_t)(order[i].place >> 32);
        bool is_last = i + 1 == count || order[i + 1].place >> 32 != group;
        uint32_t end = is_last ? group_field(archive, group, 2) : (uint32_t)order[i + 1].place;
        archive->raw_sizes[order[i].shader] = end - (uint32_t)order[i].place;
    }
    free(order);
    return result;
}

static kiln_result check_maps(const kiln_unreal_archive *archive, const kiln_reporter *reporter) {
    kiln_buffer hashes = {0};
    kiln_result result = KILN_OK;
    for (uint32_t map = 0; map < archive->maps.count && !result; map++) {
        const char *record = kiln_unreal_record(&archive->maps, map), *hash = kiln_unreal_map_hash(archive, map).data;
        size_t count = kiln_unreal_map_size(archive, map);
        kiln_buffer_truncate(&hashes, 0);
        char *joined = kiln_buffer_extend(&hashes, count * KILN_UNREAL_HASH_SIZE);
        for (uint32_t i = 0; i < count; i++, joined += KILN_UNREAL_HASH_SIZE)
            memcpy(joined, kiln_unreal_record(&archive->shader_hashes, kiln_unreal_map_shader(archive, map, i)),
                   KILN_UNREAL_HASH_SIZE);
        char expected[KILN_SHA1_SIZE];
        kiln_sha1(kiln_buffer_span(&hashes), expected);
        if (memcmp(expected, hash, sizeof expected) != 0) {
            kiln_unreal_hex stated = kiln_unreal_hex_of(hash), computed = kiln_unreal_hex_of(expected);
            result = DAMAGED("unreal.map-hash",
                             "map %" PRIu32 " has the hash %s, but the SHA-1 of its shaders' hashes is %s", map,
                             stated.text, computed.text);
        } else if (archive->kind == KILN_UNREAL_VERSION_2 &&
                   !fits(kiln_load_u32(record + 8), kiln_load_u32(record + 12), archive->preloads.count)) {
            result = DAMAGED("unreal.bounds", "the preload ranges of map %" PRIu32 " overrun the %" PRIu32 " there are",
                             map, archive->preloads.count);
        }
    }
    kiln_buffer_free(&hashes);
    return result;
}

kiln_result kiln_unreal_archive_check(kiln_unreal_archive *archive, const kiln_reporter *reporter) {
    KILN_TRY(archive->kind == KILN_UNREAL_IOSTORE ? measure_shaders(archive, reporter) : check_code(archive, reporter));
    KILN_TRY(check_ranges(archive, &archive->groups, "group", reporter));
    KILN_TRY(check_ranges(archive, &archive->maps, "map", reporter));
    return check_maps(archive, reporter);
}
