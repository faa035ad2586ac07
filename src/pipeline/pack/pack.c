#include "pipeline/pack/pack.h"

#include "core/checksum.h"
#include "core/text.h"
#include "pipeline/layout/layout.h"
#include "pipeline/pack/chunk.h"
#include "pipeline/pack/encode.h"
#include "system/host.h"
#include "system/path.h"

typedef struct group_job {
    kiln_pack_blob **blobs;
    size_t count;
    bool solid, was_cached;
    kiln_digest key;
    kiln_buffer bytes; /* Its record, head and frames. */
} group_job;

typedef struct family_place {
    uint32_t chunk, number;
} family_place;

typedef struct packer {
    const kiln_content *content;
    const kiln_pack_options *options;
    KILN_ARRAY(kiln_chunk_plan) chunks;
    family_place *places;
    KILN_ARRAY(group_job) jobs;
    kiln_table to_encode; /* Addresses of blobs. */
} packer;

kiln_digest kiln_pack_tools(void) {
    kiln_arena arena = {0};
    const char *program = kiln_program_path(&arena);
    kiln_file_state state = program ? kiln_file_stat(program) : (kiln_file_state){0};
    kiln_key key = kiln_key_begin("packer");
    kiln_key_add_text(&key, "versions",
                      kiln_arena_format(&arena, "%s %u %s %llu %lld", KILN_VERSION, kiln_compressor_version(),
                                        kiln_encoder_version(), (unsigned long long)state.size,
                                        (long long)state.changed_ns));
    kiln_arena_free(&arena);
    return kiln_key_end(&key);
}

static int compare_by_chunk(const void *a, const void *b) {
    const kiln_pack_family *left = *(const kiln_pack_family *const *)a, *right = *(const kiln_pack_family *const *)b;
    int order = kiln_compare_chunk_names(left->chunk, right->chunk);
    return order ? order : (left > right) - (left < right);
}

static void gather_chunks(packer *p) {
    const kiln_content *content = p->content;
    const kiln_pack_family **sorted = KILN_NEW(const kiln_pack_family *, content->family_count);
    kiln_chunk_plan base = {.name = KILN_BASE_CHUNK, .is_base = true};
    for (size_t i = 0; i < content->family_count; i++) {
        const kiln_pack_family *family = sorted[i] = &content->families[i];
        bool uses_base = false;
        for (uint32_t use = 0; use < family->use_count; use++)
            uses_base |= family->uses[use].is_base;
        if (uses_base)
            KILN_PUSH(base.families, family);
    }
    kiln_sort(sorted, content->family_count, sizeof *sorted, compare_by_chunk);
    p->places = KILN_NEW(family_place, content->family_count);
    for (size_t i = 0; i < content->family_count; i++) {
        if (i == 0 || !kiln_text_equal(sorted[i]->chunk, sorted[i - 1]->chunk))
            KILN_PUSH(p->chunks, (kiln_chunk_plan){.name = sorted[i]->chunk});
        kiln_chunk_plan *chunk = &p->chunks.items[p->chunks.count - 1];
        p->places[sorted[i] - content->families] =
            (family_place){(uint32_t)p->chunks.count - 1, (uint32_t)chunk->families.count};
        KILN_PUSH(chunk->families, sorted[i]);
    }
    if (base.families.count)
        KILN_PUSH(p->chunks, base);
    free(sorted);
}

static void look_in_cache(packer *p, group_job *job) {
    if (p->options->cache) {
        kiln_key key = kiln_key_begin("group");
        kiln_key_add_digest(&key, "tools", &p->options->tools);
        kiln_key_add(&key, "level and kind", (kiln_span){(char[]){(char)p->options->level, (char)job->solid}, 2});
        for (size_t i = 0; i < job->count; i++)
            kiln_key_add_digest(&key, "blob", &job->blobs[i]->digest);
        job->key = kiln_key_end(&key);
        job->was_cached = kiln_store_get(p->options->cache, &job->key, &job->bytes);
    }
    for (size_t i = 0; i < job->count && !job->was_cached; i++)
        if (!job->blobs[i]->stream.data)
            kiln_table_insert(&p->to_encode, (kiln_span){(const char *)&job->blobs[i], sizeof(void *)}, NULL)->pointer =
                job->blobs[i];
}

static void encode_one(void *user, size_t index) {
    kiln_pack_blob_encode(((packer *)user)->to_encode.entries[index].pointer);
}

static void compress_one(void *user, size_t index) {
    packer *p = user;
    group_job *job = &p->jobs.items[index];
    if (job->was_cached)
        return;
    kiln_span *streams = KILN_NEW(kiln_span, job->count);
    for (size_t i = 0; i < job->count; i++)
        streams[i] = job->blobs[i]->stream;
    kiln_buffer_truncate(&job->bytes, 0);
    kiln_compress_group(streams, job->count, job->solid, p->options->level, &job->bytes);
    if (p->options->cache)
        kiln_store_put(p->options->cache, &job->key, kiln_buffer_span(&job->bytes));
    free(streams);
}

static void put_header(kiln_buffer *out, const char *magic, uint32_t version) {
    kiln_buffer_add_text(out, magic);
    kiln_put_u32(out, version);
}

static void add_file(kiln_packed *packed, const char *name, kiln_buffer bytes) {
    KILN_PUSH(packed->files, (kiln_packed_file){name, bytes});
    packed->bytes += bytes.size;
}

/* Also appends its line of the manifest's directory. */
static void add_chunk(kiln_packed *packed, const kiln_chunk_plan *chunk, group_job *jobs, kiln_buffer *directory) {
    kiln_buffer file = {0};
    put_header(&file, KILN_CHUNK_MAGIC, KILN_FIRST_LIBRARY_VERSION);
    bool was_cached = true;
    for (size_t i = 0; i < chunk->groups.count; i++) {
        kiln_buffer_add(&file, jobs[i].bytes.data, KILN_GROUP_RECORD_SIZE);
        was_cached &= jobs[i].was_cached;
    }
    uint64_t table_checksum = kiln_checksum(file.data, file.size);
    for (size_t i = 0; i < chunk->groups.count; i++) {
        kiln_buffer_add(&file, jobs[i].bytes.data + KILN_GROUP_RECORD_SIZE,
                        jobs[i].bytes.size - KILN_GROUP_RECORD_SIZE);
        kiln_buffer_free(&jobs[i].bytes);
    }
    kiln_digest id = kiln_digest_of(kiln_buffer_span(&file));
    char digits[2 * KILN_CHUNK_ID_SIZE + 1];
    kiln_to_hex(digits, id.bytes, KILN_CHUNK_ID_SIZE);
    add_file(packed, kiln_arena_format(&packed->arena, "%s-%s" KILN_CHUNK_SUFFIX, chunk->name, digits), file);
    packed->chunks_packed += !was_cached;

    kiln_put_text(directory, chunk->name);
    kiln_buffer_add(directory, id.bytes, KILN_CHUNK_ID_SIZE);
    kiln_put_number(directory, file.size);
    kiln_put_number(directory, chunk->is_base ? 0 : chunk->families.count);
    kiln_put_number(directory, chunk->groups.count);
    kiln_put_u64(directory, table_checksum);
}

static void put_pages(const packer *p, kiln_buffer *directory, kiln_buffer *pages) {
    const kiln_content *content = p->content;
    size_t count = content->entries.count;
    kiln_put_number(directory, (count + KILN_NAMES_PER_PAGE - 1) / KILN_NAMES_PER_PAGE);
    for (size_t first = 0; first < count; first += KILN_NAMES_PER_PAGE) {
        kiln_buffer page = {0};
        for (size_t i = first; i < KILN_MIN(count, first + KILN_NAMES_PER_PAGE); i++) {
            const kiln_pack_entry *entry = &content->entries.items[i];
            family_place place = p->places[kiln_content_family(content, entry->family) - content->families];
            const kiln_table_entry *target =
                kiln_table_find(&content->targets, kiln_span_of(entry->map->shape->target));
            kiln_put_text(&page, entry->name);
            kiln_put_text(&page, kiln_text_equal(entry->family, entry->name) ? "" : entry->family);
            kiln_put_number(&page, (uint64_t)(target - content->targets.entries));
            kiln_put_number(&page, place.chunk);
            kiln_put_number(&page, place.number);
        }
        size_t size = kiln_compress(kiln_buffer_span(&page), (kiln_span){0}, p->options->level, pages);
        kiln_put_text(directory, content->entries.items[first].name);
        kiln_put_number(directory, size);
        kiln_put_number(directory, page.size);
        kiln_put_u64(directory, kiln_checksum(pages->data + pages->size - size, size));
        kiln_buffer_free(&page);
    }
}

static kiln_packed assemble(packer *p) {
    kiln_packed packed = {0};
    kiln_buffer directory = {0}, pages = {0}, manifest = {0};
    char companion[2 * KILN_DIGEST_SIZE + 1] = "";
    if (p->options->companion)
        kiln_to_hex(companion, p->options->companion->bytes, KILN_DIGEST_SIZE);
    kiln_put_digest(&directory, &p->content->identity);
    kiln_put_text(&directory, companion);
    kiln_put_summary(&directory, p->content, p->options->level == KILN_PACK_RELEASE);
    kiln_put_number(&directory, p->chunks.count);
    for (size_t i = 0, job = 0; i < p->chunks.count; job += p->chunks.items[i++].groups.count)
        add_chunk(&packed, &p->chunks.items[i], p->jobs.items + job, &directory);
    put_pages(p, &directory, &pages);

    put_header(&manifest, KILN_MANIFEST_MAGIC, kiln_content_version(p->content));
    kiln_put_u64(&manifest, kiln_checksum(directory.data, directory.size));
    kiln_put_u32(&manifest, (uint32_t)directory.size);
    kiln_buffer_add(&manifest, directory.data, directory.size);
    kiln_buffer_add(&manifest, pages.data, pages.size);
    add_file(&packed, KILN_MANIFEST_NAME, manifest);
    kiln_buffer_free(&directory);
    kiln_buffer_free(&pages);
    return packed;
}

kiln_packed kiln_pack(const kiln_content *content, const kiln_pack_options *options) {
    packer p = {.content = content, .options = options};
    gather_chunks(&p);
    for (size_t i = 0; i < p.chunks.count; i++) {
        kiln_chunk_plan *chunk = &p.chunks.items[i];
        kiln_chunk_plan_fill(chunk, &content->load_order);
        for (size_t at = 0; at < chunk->groups.count; at++) {
            kiln_planned_group group = chunk->groups.items[at];
            group_job job = {.blobs = chunk->blobs.items + group.first, .count = group.count, .solid = group.solid};
            look_in_cache(&p, &job);
            KILN_PUSH(p.jobs, job);
        }
    }
    kiln_parallel_for(p.to_encode.count, options->threads, encode_one, &p);
    kiln_parallel_for(p.jobs.count, options->threads, compress_one, &p);
    kiln_packed packed = assemble(&p);
    for (size_t i = 0; i < p.chunks.count; i++)
        kiln_chunk_plan_free(&p.chunks.items[i]);
    free(p.chunks.items);
    free(p.places);
    free(p.jobs.items);
    kiln_table_free(&p.to_encode);
    return packed;
}

void kiln_packed_free(kiln_packed *packed) {
    for (size_t i = 0; i < packed->files.count; i++)
        kiln_buffer_free(&packed->files.items[i].bytes);
    free(packed->files.items);
    kiln_arena_free(&packed->arena);
    *packed = (kiln_packed){0};
}

static kiln_result open_packed_file(void *user, const char *path, void **file, uint64_t *size) {
    const kiln_packed *packed = user;
    for (size_t i = 0; i < packed->files.count; i++) {
        if (kiln_text_equal(packed->files.items[i].name, kiln_path_name(path))) {
            *file = packed->files.items[i].bytes.data;
            *size = packed->files.items[i].bytes.size;
            return KILN_OK;
        }
    }
    return KILN_ERROR_NOT_FOUND;
}

static kiln_result read_packed_file(void *user, void *file, uint64_t offset, size_t size, void *to) {
    (void)user;
    memcpy(to, (const char *)file + offset, size);
    return KILN_OK;
}

kiln_result kiln_packed_open(const kiln_packed *packed, const char *shown_folder, const kiln_reporter *reporter,
                             kiln_library **out) {
    return kiln_library_open(&(kiln_library_desc){.path = shown_folder,
                                                  .reporter = *reporter,
                                                  .files = {open_packed_file, read_packed_file, NULL, (void *)packed}},
                             out);
}
