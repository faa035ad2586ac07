#include "pipeline/pack/pack.h"

#include "core/checksum.h"
#include "core/text.h"

typedef struct packer {
    const kiln_pack_leaf *leaves;
    uint32_t *stored_leaf1; /* For each of `leaves`, from 1; 0 until it is met. */
    kiln_table blobs;       /* Digest -> kiln_blob. */
    kiln_table stored_leaves, targets;
    uint32_t shader_count;
    kiln_buffer scratch;
} packer;

static uint32_t store_blob(packer *p, const kiln_blob *blob) {
    uint32_t number = kiln_table_intern(&p->blobs, kiln_digest_span(&blob->digest));
    p->blobs.entries[number].pointer = (void *)blob;
    return number;
}

static uint32_t store_leaf(void *user, uint32_t number) {
    packer *p = user;
    if (!p->stored_leaf1[number]) {
        const kiln_pack_leaf *leaf = &p->leaves[number];
        size_t blobs_before = p->blobs.count;
        kiln_buffer_truncate(&p->scratch, 0);
        kiln_put_number(&p->scratch, store_blob(p, leaf->code));
        p->shader_count += p->blobs.count > blobs_before;
        kiln_put_number(&p->scratch, leaf->reflection ? store_blob(p, leaf->reflection) + 1 : 0);
        kiln_put_number(&p->scratch, leaf->format);
        kiln_put_number(&p->scratch, leaf->stage);
        kiln_put_number(&p->scratch, leaf->environment);
        kiln_put_text(&p->scratch, leaf->entry);
        p->stored_leaf1[number] = kiln_table_intern(&p->stored_leaves, kiln_buffer_span(&p->scratch)) + 1;
    }
    return p->stored_leaf1[number] - 1;
}

static void put_texts(kiln_buffer *out, const char *const *texts, size_t count) {
    kiln_put_number(out, count);
    for (size_t i = 0; i < count; i++)
        kiln_put_text(out, texts[i]);
}

static void put_entry(packer *p, const kiln_pack_entry *from, kiln_buffer *out) {
    const kiln_library_entry *entry = from->entry;
    kiln_put_text(out, entry->name);
    kiln_put_number(out, kiln_table_intern(&p->targets, kiln_span_of(entry->target)));
    kiln_put_number(out, entry->permutation_count);
    kiln_put_number(out, entry->axis_count);
    for (uint32_t i = 0; i < entry->axis_count; i++) {
        kiln_put_text(out, entry->axes[i].name);
        kiln_put_number(out, entry->axes[i].is_flag);
        put_texts(out, entry->axes[i].values, entry->axes[i].value_count);
    }
    put_texts(out, from->rules, from->rule_count);
    kiln_diagram diagram = kiln_diagram_remap(from->diagram, store_leaf, p);
    kiln_put_number(out, diagram.words.count);
    for (size_t i = 0; i < diagram.words.count; i++)
        kiln_put_u32(out, diagram.words.items[i]);
    kiln_put_u32(out, diagram.root);
    kiln_diagram_free(&diagram);
}

/* The index after its blob records. */
static void put_tables(packer *p, const kiln_pack_entry *entries, size_t entry_count, kiln_buffer *out) {
    kiln_buffer written = {0};
    for (size_t i = 0; i < entry_count; i++)
        put_entry(p, &entries[i], &written);
    kiln_put_number(out, p->stored_leaves.count);
    for (size_t i = 0; i < p->stored_leaves.count; i++)
        kiln_buffer_add(out, p->stored_leaves.entries[i].key.data, p->stored_leaves.entries[i].key.size);
    kiln_put_number(out, p->targets.count);
    for (size_t i = 0; i < p->targets.count; i++)
        kiln_put_span(out, p->targets.entries[i].key);
    kiln_put_number(out, entry_count);
    kiln_buffer_add(out, written.data, written.size);
    kiln_buffer_free(&written);
}

static void put_header(kiln_buffer *out, const char *magic) {
    kiln_buffer_add_text(out, magic);
    kiln_put_u32(out, KILN_LIBRARY_VERSION);
}

/* Returns the size of the index. */
static size_t put_chunk(const packer *p, kiln_span tables, kiln_buffer *out) {
    put_header(out, KILN_CHUNK_MAGIC);
    kiln_put_number(out, p->shader_count);
    kiln_put_number(out, p->blobs.count);
    uint64_t offset = 0;
    for (size_t i = 0; i < p->blobs.count; i++) {
        const kiln_blob *blob = p->blobs.entries[i].pointer;
        kiln_put_u64(out, offset);
        kiln_put_u32(out, (uint32_t)blob->size);
        kiln_put_u64(out, kiln_checksum(blob->data, blob->size));
        offset += blob->size;
    }
    kiln_buffer_add(out, tables.data, tables.size);
    size_t index_size = out->size - KILN_FILE_HEADER_SIZE;
    char *to = kiln_buffer_extend(out, offset);
    for (size_t i = 0; i < p->blobs.count; i++) {
        const kiln_blob *blob = p->blobs.entries[i].pointer;
        memcpy(to, blob->data, blob->size);
        to += blob->size;
    }
    return index_size;
}

static void put_manifest(const packer *p, kiln_span tables, size_t index_size, kiln_packed *packed) {
    kiln_key key = kiln_key_begin("library");
    kiln_key_add(&key, "tables", tables);
    for (size_t i = 0; i < p->blobs.count; i++)
        kiln_key_add(&key, "blob", p->blobs.entries[i].key);
    kiln_digest identity = kiln_key_end(&key);
    /* The chunk's header and index, with the digests of its blobs, fix every byte of it. */
    key = kiln_key_begin("chunk");
    kiln_key_add(&key, "start", (kiln_span){packed->chunk.data, KILN_FILE_HEADER_SIZE + index_size});
    kiln_key_add_digest(&key, "content", &identity);
    kiln_digest chunk_id = kiln_key_end(&key);
    kiln_to_hex(packed->chunk_name, chunk_id.bytes, KILN_CHUNK_ID_SIZE);
    memcpy(packed->chunk_name + 2 * KILN_CHUNK_ID_SIZE, KILN_CHUNK_SUFFIX, sizeof KILN_CHUNK_SUFFIX);

    kiln_buffer *out = &packed->manifest;
    put_header(out, KILN_MANIFEST_MAGIC);
    kiln_put_digest(out, &identity);
    kiln_buffer_add(out, chunk_id.bytes, KILN_CHUNK_ID_SIZE);
    kiln_put_u64(out, packed->chunk.size);
    kiln_put_u64(out, index_size);
    kiln_put_u64(out, kiln_checksum(packed->chunk.data + KILN_FILE_HEADER_SIZE, index_size));
    kiln_put_u64(out, kiln_checksum(out->data, out->size));
}

static int compare_entries(const void *a, const void *b) {
    const kiln_library_entry *left = ((const kiln_pack_entry *)a)->entry, *right = ((const kiln_pack_entry *)b)->entry;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->target, right->target);
}

kiln_packed kiln_pack(kiln_pack_entry *entries, size_t entry_count, const kiln_pack_leaf *leaves, size_t leaf_count) {
    kiln_sort(entries, entry_count, sizeof *entries, compare_entries);
    packer p = {.leaves = leaves, .stored_leaf1 = KILN_NEW(uint32_t, leaf_count)};
    kiln_buffer tables = {0};
    put_tables(&p, entries, entry_count, &tables);
    kiln_packed packed = {.shader_count = p.shader_count};
    size_t index_size = put_chunk(&p, kiln_buffer_span(&tables), &packed.chunk);
    put_manifest(&p, kiln_buffer_span(&tables), index_size, &packed);
    kiln_buffer_free(&tables);
    kiln_buffer_free(&p.scratch);
    kiln_table_free(&p.blobs);
    kiln_table_free(&p.stored_leaves);
    kiln_table_free(&p.targets);
    free(p.stored_leaf1);
    return packed;
}

void kiln_packed_free(kiln_packed *packed) {
    kiln_buffer_free(&packed->manifest);
    kiln_buffer_free(&packed->chunk);
}
