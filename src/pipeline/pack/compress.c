#include "pipeline/pack/compress.h"

#include "core/checksum.h"
#include "core/memory.h"

#include <stdio.h>
#include <zdict.h>
#include <zstd.h>

enum {
    QUICK_LEVEL = 6,
    RELEASE_LEVEL = 19,
    /* A reader decodes a dictionary on first use and keeps it, so this trades size for memory and that first fetch. */
    DICTIONARY_BUDGET = 256 << 10,
    FEWEST_SAMPLES = 8,
    MOST_SAMPLES = 64,
    ROOM_FOR_TABLES = 1024,
};

unsigned kiln_compressor_version(void) {
    return ZSTD_versionNumber();
}

static int zstd_level(kiln_pack_level level) {
    return level == KILN_PACK_RELEASE ? RELEASE_LEVEL : QUICK_LEVEL;
}

/* With the arguments given here, zstd can only run out of memory, and that ends a tool. */
static void require(bool succeeded) {
    if (succeeded)
        return;
    fputs("kiln: error: out of memory\n", stderr);
    abort();
}

static ZSTD_CCtx *create_compressor(kiln_pack_level level) {
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    require(compressor);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, zstd_level(level));
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_contentSizeFlag, 0);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_dictIDFlag, 0);
    return compressor;
}

static size_t put_frame(ZSTD_CCtx *compressor, kiln_span bytes, kiln_pack_level level, kiln_buffer *out) {
    size_t start = out->size, room = ZSTD_compressBound(bytes.size), size = bytes.size;
    char *to = kiln_buffer_extend(out, room);
    if (level != KILN_PACK_STORED)
        size = ZSTD_compress2(compressor, to, room, bytes.data, bytes.size);
    require(!ZSTD_isError(size));
    if (size >= bytes.size)
        memcpy(to, bytes.data, size = bytes.size);
    kiln_buffer_truncate(out, start + size);
    return size;
}

size_t kiln_compress(kiln_span bytes, kiln_span prefix, kiln_pack_level level, kiln_buffer *out) {
    ZSTD_CCtx *compressor = create_compressor(level);
    /* A copy, because zstd works in another way when a prefix happens to end where the bytes begin. */
    kiln_buffer both = {0};
    if (prefix.size) {
        kiln_buffer_add(&both, prefix.data, prefix.size);
        kiln_buffer_add(&both, bytes.data, bytes.size);
        ZSTD_CCtx_refPrefix(compressor, both.data, prefix.size);
        bytes.data = both.data + prefix.size;
    }
    size_t size = put_frame(compressor, bytes, level, out);
    ZSTD_freeCCtx(compressor);
    kiln_buffer_free(&both);
    return size;
}

/* Puts entropy tables before the dictionary, which spares each frame its own and the reader their set-up. Returns
 * their size. */
static size_t add_tables(const kiln_span *streams, size_t count, const bool *is_member, kiln_pack_level level,
                         kiln_buffer *dictionary) {
    size_t others = 0, sizes[MOST_SAMPLES];
    for (size_t i = 0; i < count; i++)
        others += !is_member[i];
    if (others < FEWEST_SAMPLES || dictionary->size < ROOM_FOR_TABLES)
        return 0;
    kiln_buffer samples = {0}, whole = {0};
    unsigned taken = 0;
    for (size_t i = 0, other = 0; i < count; i++) {
        if (is_member[i] || other++ % ((others + MOST_SAMPLES - 1) / MOST_SAMPLES))
            continue;
        kiln_buffer_add(&samples, streams[i].data, streams[i].size);
        sizes[taken++] = streams[i].size;
    }
    size_t room = dictionary->size + ROOM_FOR_TABLES;
    size_t size =
        ZDICT_finalizeDictionary(kiln_buffer_extend(&whole, room), room, dictionary->data, dictionary->size,
                                 samples.data, sizes, taken, (ZDICT_params_t){.compressionLevel = zstd_level(level)});
    size_t tables_size = ZDICT_isError(size) ? 0 : size - dictionary->size;
    if (tables_size) {
        kiln_buffer_truncate(dictionary, 0);
        kiln_buffer_add(dictionary, whole.data, size);
    }
    kiln_buffer_free(&samples);
    kiln_buffer_free(&whole);
    return tables_size;
}

void kiln_compress_group(const kiln_span *streams, size_t count, bool solid, kiln_pack_level level, kiln_buffer *out) {
    bool *is_member = KILN_NEW(bool, count);
    if (solid)
        memset(is_member, true, count);
    else
        kiln_choose_dictionary(streams, count, DICTIONARY_BUDGET, is_member);
    kiln_buffer dictionary = {0}, head = {0}, frames = {0}, packed_head = {0};
    for (size_t i = 0; i < count; i++)
        if (is_member[i])
            kiln_buffer_add(&dictionary, streams[i].data, streams[i].size);
    size_t tables_size = add_tables(streams, count, is_member, level, &dictionary);

    ZSTD_CCtx *compressor = create_compressor(level);
    if (!solid)
        require(!ZSTD_isError(ZSTD_CCtx_loadDictionary(compressor, dictionary.data, dictionary.size)));
    for (size_t i = 0; i < count; i++) {
        size_t size = is_member[i] ? 0 : put_frame(compressor, streams[i], level, &frames);
        kiln_put_number(&head, streams[i].size);
        kiln_put_number(&head, size);
        if (size)
            kiln_put_u32(&head, (uint32_t)kiln_checksum(frames.data + frames.size - size, size));
    }
    ZSTD_freeCCtx(compressor);
    kiln_put_number(&head, tables_size);
    kiln_buffer_add(&head, dictionary.data, dictionary.size);
    kiln_compress(kiln_buffer_span(&head), (kiln_span){0}, level, &packed_head);

    kiln_put_u32(out, (uint32_t)count);
    kiln_put_u32(out, (uint32_t)packed_head.size);
    kiln_put_u32(out, (uint32_t)head.size);
    kiln_put_u32(out, (uint32_t)frames.size);
    kiln_put_u64(out, kiln_checksum(packed_head.data, packed_head.size));
    kiln_buffer_add(out, packed_head.data, packed_head.size);
    kiln_buffer_add(out, frames.data, frames.size);
    kiln_buffer_free(&packed_head);
    kiln_buffer_free(&frames);
    kiln_buffer_free(&head);
    kiln_buffer_free(&dictionary);
    free(is_member);
}
