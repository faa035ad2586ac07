/* What cases_library.py cannot measure from outside. Each prints a few numbers.
 *
 *     measure_library zstd LIB [OLD]   distinct shaders that OLD lacks: count, bytes, bytes at zstd -19 each
 *     measure_library fetch LIB        microseconds for each: a fetch, LZ4, a fetch on the first pass
 *     measure_library open LIB NAME    microseconds to open and fetch; the process's peak of resident bytes */
#include "core/checksum.h"
#include "core/table.h"
#include "core/text.h"

#include <kiln/library.h>

#include <lz4.h>
#include <lz4hc.h>
#include <stdio.h>
#include <time.h>
#include <zstd.h>

typedef struct sample {
    kiln_shader_query query; /* By strings, as most games will ask. */
    const kiln_shader *shader;
    char *lz4;
    int lz4_size;
} sample;

static KILN_ARRAY(sample) samples;
static kiln_table seen;
static kiln_arena arena;

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static kiln_library *open_library(const char *path) {
    kiln_library *library;
    if (kiln_library_open(KILN_DESC(kiln_library_desc, .path = path), &library))
        exit(1);
    return library;
}

static void gather_entry(const kiln_library *library, const kiln_library_entry *entry) {
    uint32_t chosen[256] = {0};
    kiln_axis_value values[256];
    for (uint32_t turned = 0; turned <= entry->axis_count;) {
        for (uint32_t i = 0; i < entry->axis_count; i++)
            values[i] = (kiln_axis_value){entry->axes[i].name, entry->axes[i].values[chosen[i]]};
        sample s = {
            .query = {
                .name = entry->name, .target = entry->target, .values = values, .value_count = entry->axis_count}};
        bool is_new = false;
        kiln_library_fetch(library, &s.query, &s.shader);
        if (s.shader) {
            uint64_t key[2];
            kiln_checksum_wide(s.shader->code, s.shader->code_size, key);
            kiln_table_insert(&seen, (kiln_span){(const char *)key, sizeof key}, &is_new);
        }
        if (is_new) {
            s.query.values = kiln_arena_copy(&arena, values, entry->axis_count * sizeof *values);
            KILN_PUSH(samples, s);
        } else {
            kiln_shader_release(s.shader);
        }
        for (turned = 0; turned < entry->axis_count && ++chosen[turned] == entry->axes[turned].value_count;)
            chosen[turned++] = 0;
        turned += turned == entry->axis_count;
    }
}

/* Leaves in `samples` one permutation for each shader that has not been seen. */
static void gather(const char *path) {
    kiln_library *library = open_library(path);
    kiln_table maps = {0};
    samples.count = 0;
    const kiln_library_entry *entry;
    for (uint32_t i = 0; (entry = kiln_library_get_entry(library, i)); i++) {
        bool is_new;
        kiln_table_insert(&maps, (kiln_span){(const char *)&entry->axes, sizeof(void *)}, &is_new);
        if (is_new)
            gather_entry(library, entry);
    }
    kiln_table_free(&maps);
}

static void measure_zstd(void) {
    size_t raw = 0, packed = 0;
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    for (size_t i = 0; i < samples.count; i++) {
        const kiln_shader *shader = samples.items[i].shader;
        size_t room = ZSTD_compressBound(shader->code_size);
        char *to = KILN_NEW(char, room);
        raw += shader->code_size;
        packed += ZSTD_compressCCtx(compressor, to, room, shader->code, shader->code_size, 19);
        free(to);
    }
    ZSTD_freeCCtx(compressor);
    printf("%zu %zu %zu\n", samples.count, raw, packed);
}

/* Both sides allocate the result and release it. */
static double time_pass(const kiln_library *library) {
    double start = microseconds();
    for (const sample *s = samples.items; s < samples.items + samples.count; s++) {
        const kiln_shader *shader = NULL;
        char *to = library ? NULL : malloc(s->shader->code_size);
        if (library ? kiln_library_fetch(library, &s->query, &shader) != KILN_OK
                    : LZ4_decompress_safe(s->lz4, to, s->lz4_size, (int)s->shader->code_size) <= 0)
            exit(1);
        kiln_shader_release(shader);
        free(to);
    }
    return (microseconds() - start) / (double)samples.count;
}

static void measure_fetch(const char *path) {
    for (size_t i = 0; i < samples.count; i++) {
        sample s = samples.items[i];
        int room = LZ4_compressBound((int)s.shader->code_size);
        char *to = KILN_NEW(char, (size_t)room);
        s.lz4_size = LZ4_compress_HC(s.shader->code, to, (int)s.shader->code_size, room, 9);
        s.lz4 = kiln_arena_copy(&arena, to, (size_t)s.lz4_size);
        free(to);
        size_t other = kiln_checksum(&i, sizeof i) % (i + 1); /* A shuffle. */
        samples.items[i] = samples.items[other];
        samples.items[other] = s;
    }
    kiln_library *library = open_library(path);
    double first = time_pass(library), ours = 1e30, theirs = 1e30;
    for (size_t done = 0; done < 20000 + 5 * samples.count; done += samples.count) {
        double fetch = time_pass(library), lz4 = time_pass(NULL);
        ours = KILN_MIN(ours, fetch);
        theirs = KILN_MIN(theirs, lz4);
    }
    printf("%f %f %f\n", ours, theirs, first);
}

static int measure_open(const char *path, const char *name) {
    double start = microseconds();
    const kiln_shader *shader;
    if (kiln_library_fetch(open_library(path), KILN_DESC(kiln_shader_query, .name = name), &shader))
        return 1;
    printf("%f", microseconds() - start);
    /* Unlike getrusage, this does not count what the parent had before the exec. */
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 1;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (kiln_starts_with(line, "VmHWM:"))
            printf(" %lu\n", 1024 * strtoul(line + 6, NULL, 10));
    return fclose(status);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    if (kiln_text_equal(argv[1], "open"))
        return argc == 4 ? measure_open(argv[2], argv[3]) : 2;
    if (argc == 4)
        gather(argv[3]);
    gather(argv[2]);
    if (kiln_text_equal(argv[1], "zstd"))
        measure_zstd();
    else
        measure_fetch(argv[2]);
    return 0;
}
