#include "pipeline/pack/memo.h"

void kiln_pack_memo_open(kiln_pack_memo *memo, const kiln_pack_options *options, const char *project) {
    kiln_key key = kiln_key_begin("pack memo");
    kiln_key_add_digest(&key, "tools", &options->tools);
    kiln_key_add_text(&key, "project", project);
    *memo = (kiln_pack_memo){.options = options, .key = kiln_key_end(&key)};
    if (!kiln_store_get(options->cache, &memo->key, &memo->old_pairs))
        kiln_buffer_truncate(&memo->old_pairs, 0);
    for (size_t at = 0; at + 2 * KILN_DIGEST_SIZE <= memo->old_pairs.size; at += 2 * KILN_DIGEST_SIZE)
        kiln_table_insert(&memo->old, (kiln_span){memo->old_pairs.data + at, KILN_DIGEST_SIZE}, NULL)->pointer =
            memo->old_pairs.data + at + KILN_DIGEST_SIZE;
}

void kiln_pack_memo_close(kiln_pack_memo *memo) {
    if (memo->is_changed)
        kiln_store_put(memo->options->cache, &memo->key, kiln_buffer_span(&memo->new_pairs));
    kiln_table_free(&memo->old);
    kiln_buffer_free(&memo->old_pairs);
    kiln_buffer_free(&memo->new_pairs);
}

static void note(kiln_pack_memo *memo, const kiln_digest *key, const kiln_digest *value) {
    kiln_put_digest(&memo->new_pairs, key);
    kiln_put_digest(&memo->new_pairs, value);
}

/* `value` may be `key`. */
static bool recall(kiln_pack_memo *memo, const kiln_digest *key, kiln_digest *value) {
    const kiln_table_entry *entry = kiln_table_find(&memo->old, kiln_digest_span(key));
    if (!entry)
        return false;
    kiln_digest found;
    memcpy(found.bytes, entry->pointer, KILN_DIGEST_SIZE);
    note(memo, key, &found);
    *value = found;
    return true;
}

typedef struct unknown_blob {
    kiln_pack_blob *blob;
    kiln_digest compiled;
} unknown_blob;

static void identify_one(void *blobs, size_t index) {
    kiln_pack_blob *blob = ((unknown_blob *)blobs)[index].blob;
    kiln_pack_blob_encode(blob);
    kiln_pack_blob_identify(blob);
}

void kiln_pack_memo_identify(kiln_pack_memo *memo, kiln_content *content) {
    KILN_ARRAY(unknown_blob) unknown = {0};
    for (size_t i = 0; i < content->blobs.count; i++) {
        kiln_pack_blob *blob = content->blobs.items[i];
        if (blob->renumber && !recall(memo, &blob->digest, &blob->digest))
            KILN_PUSH(unknown, (unknown_blob){blob, blob->digest});
    }
    kiln_parallel_for(unknown.count, memo->options->threads, identify_one, unknown.items);
    for (size_t i = 0; i < unknown.count; i++)
        note(memo, &unknown.items[i].compiled, &unknown.items[i].blob->digest);
    memo->is_changed |= unknown.count != 0;
    free(unknown.items);
}

typedef struct measuring {
    const kiln_content *content;
    uint64_t *sizes;
    KILN_ARRAY(size_t) unknown;
    kiln_table blobs; /* Addresses of those that they use. */
} measuring;

static kiln_digest size_key(const kiln_pack_family *family) {
    kiln_key key = kiln_key_begin("family size");
    kiln_key_add_digest(&key, "family", &family->identity);
    for (uint32_t i = 0; i < family->use_count; i++)
        kiln_key_add_text(&key, "base", family->uses[i].is_base ? "1" : "0");
    return kiln_key_end(&key);
}

static void encode_one(void *user, size_t index) {
    kiln_pack_blob_encode(((measuring *)user)->blobs.entries[index].pointer);
}

static void measure_one(void *user, size_t index) {
    measuring *m = user;
    const kiln_pack_family *family = &m->content->families[m->unknown.items[index]];
    kiln_buffer all = {0}, packed = {0};
    kiln_buffer_add(&all, family->record.data, family->record.size);
    for (const kiln_blob_use *use = family->uses; use < family->uses + family->use_count; use++)
        if (!use->is_base)
            kiln_buffer_add(&all, use->blob->stream.data, use->blob->stream.size);
    m->sizes[m->unknown.items[index]] = kiln_compress(kiln_buffer_span(&all), (kiln_span){0}, KILN_PACK_QUICK, &packed);
    kiln_buffer_free(&all);
    kiln_buffer_free(&packed);
}

void kiln_pack_memo_measure(kiln_pack_memo *memo, const kiln_content *content, uint64_t *sizes) {
    measuring m = {.content = content, .sizes = sizes};
    for (size_t i = 0; i < content->family_count; i++) {
        const kiln_pack_family *family = &content->families[i];
        kiln_digest known = size_key(family);
        if (recall(memo, &known, &known)) {
            sizes[i] = kiln_load_u32(known.bytes);
            continue;
        }
        KILN_PUSH(m.unknown, i);
        for (const kiln_blob_use *use = family->uses; use < family->uses + family->use_count; use++)
            kiln_table_insert(&m.blobs, (kiln_span){(const char *)&use->blob, sizeof(void *)}, NULL)->pointer =
                use->blob;
    }
    kiln_parallel_for(m.blobs.count, memo->options->threads, encode_one, &m);
    kiln_parallel_for(m.unknown.count, memo->options->threads, measure_one, &m);
    for (size_t i = 0; i < m.unknown.count; i++) {
        size_t family = m.unknown.items[i];
        kiln_digest key = size_key(&content->families[family]), value = {{0}};
        sizes[family] = KILN_MIN(sizes[family], UINT32_MAX);
        kiln_store_u32(value.bytes, (uint32_t)sizes[family]);
        note(memo, &key, &value);
    }
    memo->is_changed |= m.unknown.count != 0;
    free(m.unknown.items);
    kiln_table_free(&m.blobs);
}
