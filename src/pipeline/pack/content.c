#include "pipeline/pack/content.h"

#include "core/text.h"
#include "pipeline/pack/encode.h"
#include "runtime/library/stream.h"

kiln_pack_blob *kiln_content_add_blob(kiln_content *content, kiln_pack_blob blob) {
    kiln_pack_blob *copy = kiln_arena_copy(&content->arena, &blob, sizeof blob);
    KILN_PUSH(content->blobs, copy);
    return copy;
}

void kiln_pack_blob_encode(kiln_pack_blob *blob) {
    if (blob->stream.data)
        return;
    kiln_buffer stream = {0};
    kiln_stream_encode(blob->bytes, blob->renumber, &stream);
    blob->stream = (kiln_span){memcpy(KILN_NEW(char, stream.size), stream.data, stream.size), stream.size};
    kiln_buffer_free(&stream);
}

bool kiln_pack_blob_identify(kiln_pack_blob *blob) {
    if (!kiln_stream_size(blob->stream, &blob->size))
        return false;
    char *bytes = KILN_NEW(char, blob->size);
    bool sound = kiln_stream_decode(blob->stream, bytes);
    blob->digest = kiln_digest_of((kiln_span){bytes, blob->size});
    free(bytes);
    return sound;
}

static int compare_by_family(const void *a, const void *b) {
    const kiln_pack_entry *left = *(const kiln_pack_entry *const *)a, *right = *(const kiln_pack_entry *const *)b;
    int order = strcmp(left->family, right->family);
    return order ? order : (left > right) - (left < right);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const kiln_table_entry *)a)->key.data, ((const kiln_table_entry *)b)->key.data);
}

static void gather_families(kiln_content *content) {
    size_t count = content->entries.count;
    const kiln_pack_entry **sorted = KILN_NEW(const kiln_pack_entry *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &content->entries.items[i];
    kiln_sort(sorted, count, sizeof *sorted, compare_by_family);
    content->families = KILN_ARENA_NEW(&content->arena, kiln_pack_family, count);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && kiln_text_equal(sorted[end]->family, sorted[first]->family);)
            end++;
        kiln_pack_family *family = &content->families[content->family_count++];
        *family = (kiln_pack_family){.name = sorted[first]->family,
                                     .chunk = sorted[first]->chunk ? sorted[first]->chunk : "0",
                                     .first_entry = (uint32_t)(sorted[first] - content->entries.items)};
        kiln_family_write_record(family, sorted + first, end - first, &content->arena);
    }
    free(sorted);
}

void kiln_content_finish(kiln_content *content) {
    kiln_sort(content->entries.items, content->entries.count, sizeof(kiln_pack_entry), kiln_compare_pack_entries);
    gather_families(content);
    kiln_table targets = {0}, shaders = {0};
    for (size_t i = 0; i < content->entries.count; i++) {
        const kiln_library_entry *shape = content->entries.items[i].map->shape;
        kiln_table_add(&targets, kiln_span_of(shape->target));
        content->permutation_count += shape->permutation_count;
    }
    kiln_sort(targets.entries, targets.count, sizeof *targets.entries, compare_keys);
    for (size_t i = 0; i < targets.count; i++)
        kiln_table_add(&content->targets, targets.entries[i].key);
    kiln_buffer identities = {0};
    for (const kiln_pack_family *family = content->families; family < content->families + content->family_count;
         family++) {
        kiln_put_digest(&identities, &family->identity);
        for (uint32_t i = 0; i < family->use_count; i++)
            if (family->uses[i].kind != KILN_BLOB_REFLECTION)
                kiln_table_add(&shaders, kiln_digest_span(&family->uses[i].blob->digest));
    }
    content->shader_count = (uint32_t)shaders.count;
    content->identity = kiln_digest_of(kiln_buffer_span(&identities));
    kiln_buffer_free(&identities);
    kiln_table_free(&targets);
    kiln_table_free(&shaders);
}

void kiln_content_free(kiln_content *content) {
    for (size_t i = 0; i < content->blobs.count; i++)
        free((void *)content->blobs.items[i]->stream.data);
    free(content->blobs.items);
    free(content->entries.items);
    kiln_table_free(&content->targets);
    kiln_table_free(&content->load_order);
    kiln_arena_free(&content->arena);
    *content = (kiln_content){0};
}

uint32_t kiln_content_version(const kiln_content *content) {
    for (size_t i = 0; i < content->family_count; i++)
        if (content->families[i].has_repeats)
            return KILN_VERSION_WITH_REPEATS;
    return KILN_FIRST_LIBRARY_VERSION;
}

static int compare_with_family(const void *name, const void *family) {
    return strcmp(name, ((const kiln_pack_family *)family)->name);
}

kiln_pack_family *kiln_content_family(const kiln_content *content, const char *name) {
    return bsearch(name, content->families, content->family_count, sizeof(kiln_pack_family), compare_with_family);
}

void kiln_put_summary(kiln_buffer *out, const kiln_content *content, bool release) {
    kiln_put_number(out, release);
    kiln_put_number(out, content->entries.count);
    kiln_put_number(out, content->shader_count);
    kiln_put_number(out, content->permutation_count);
    kiln_put_number(out, content->targets.count);
    for (size_t i = 0; i < content->targets.count; i++)
        kiln_put_span(out, content->targets.entries[i].key);
}
