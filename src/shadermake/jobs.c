#include "shadermake/run.h"

#include "core/text.h"

/* ShaderMake names files by its C++ library's string hash. This is the one of 64-bit libstdc++, MurmurHash64A. */
static uint32_t hash_key(kiln_span key) {
    const uint64_t multiplier = UINT64_C(0xC6A4A7935BD1E995), seed = 0xC70F6907;
    uint64_t hash = seed ^ key.size * multiplier, tail = 0;
    size_t whole = key.size / 8 * 8;
    for (size_t i = 0; i < whole; i += 8) {
        uint64_t word = kiln_load_u64(key.data + i) * multiplier;
        hash = (hash ^ (word ^ word >> 47) * multiplier) * multiplier;
    }
    for (size_t i = key.size; i > whole; i--)
        tail = tail << 8 | (unsigned char)key.data[i - 1];
    if (whole < key.size)
        hash = (hash ^ tail) * multiplier;
    hash = (hash ^ hash >> 47) * multiplier;
    hash ^= hash >> 47;
    return (uint32_t)(hash ^ hash >> 32);
}

static int compare_names(const void *a, const void *b) {
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    size_t left_size = strcspn(left, "="), right_size = strcspn(right, "=");
    int order = memcmp(left, right, KILN_MIN(left_size, right_size));
    if (order)
        return order;
    if (left_size != right_size)
        return left_size < right_size ? -1 : 1;
    return strcmp(left, right);
}

const char *kiln_shadermake_key(const kiln_config_line *line, bool by_name, kiln_arena *arena) {
    size_t count = line->defines.count;
    const char **sorted = kiln_arena_copy(arena, line->defines.items, count * sizeof *sorted), *key = "";
    if (by_name)
        kiln_sort(sorted, count, sizeof *sorted, compare_names);
    else
        kiln_sort_texts(sorted, count);
    for (size_t i = 0; i < count; i++)
        key = kiln_arena_format(arena, "%s%s%s", key, i ? " " : "", sorted[i]);
    return key;
}

static bool texts_equal(const kiln_text_list *a, const kiln_text_list *b) {
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = kiln_text_equal(a->items[i], b->items[i]);
    return equal;
}

static bool compile_alike(const kiln_config_line *a, const kiln_config_line *b) {
    return kiln_text_equal(a->source, b->source) && kiln_text_equal(a->profile, b->profile) &&
           kiln_text_equal(a->entry, b->entry) && a->optimization == b->optimization &&
           kiln_text_equal(a->model ? a->model : "", b->model ? b->model : "") &&
           texts_equal(&a->dxil_options, &b->dxil_options) && texts_equal(&a->spirv_options, &b->spirv_options);
}

static kiln_result check_job(kiln_shadermake_run *run, const kiln_shadermake_job *job, kiln_table *files,
                             kiln_table *blobs) {
    kiln_table_entry *file = kiln_table_insert(files, kiln_span_of(job->name), NULL),
                     *blob = kiln_table_insert(blobs, kiln_span_of(job->base), NULL);
    const kiln_shadermake_job *same_file = file->pointer, *same_blob = blob->pointer;
    file->pointer = blob->pointer = (void *)job;
    if (same_file && (!compile_alike(same_file->line, job->line) || !kiln_text_equal(same_file->key, job->key)))
        return KILN_FAIL(
            &run->reporter, KILN_ERROR_INPUT, "shadermake.collision", job->line->where,
            "this and another shader of line %u would both be written to %s; tell them apart with -s, -o, -E or -D",
            (unsigned)same_file->line->where.line, job->name);
    if (same_blob && (run->flags.binary_blob || run->flags.header_blob) && (!*job->key || !*same_blob->key))
        return KILN_FAIL(&run->reporter, KILN_ERROR_INPUT, "shadermake.collision", job->line->where,
                         "the blob %s would hold several permutations, so each of them needs a -D (see line %u)",
                         job->base, (unsigned)same_blob->line->where.line);
    return KILN_OK;
}

kiln_result kiln_shadermake_plan(kiln_shadermake_run *run) {
    for (const kiln_config_line *line = run->config.lines.items;
         line < run->config.lines.items + run->config.lines.count; line++) {
        bool needs_model_6 = kiln_text_equal(line->profile, "lib") || kiln_text_equal(line->profile, "ms") ||
                             kiln_text_equal(line->profile, "as");
        if (needs_model_6 && run->flags.format == KILN_CODE_DXBC)
            continue;
        kiln_shadermake_job job = {.line = line,
                                   .base = kiln_config_base_name(line, run->flags.flatten, &run->arena),
                                   .key = kiln_shadermake_key(line, false, &run->arena)};
        job.name = line->defines.count
                       ? kiln_arena_format(&run->arena, "%s_%08X", job.base, (unsigned)hash_key(kiln_span_of(job.key)))
                       : job.base;
        KILN_PUSH(run->jobs, job);
    }
    kiln_table files = {0}, blobs = {0};
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < run->jobs.count && !result; i++)
        result = check_job(run, &run->jobs.items[i], &files, &blobs);
    kiln_table_free(&files);
    kiln_table_free(&blobs);
    return result;
}
