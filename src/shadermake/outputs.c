#include "shadermake/run.h"

#include "system/path.h"

enum {
    ROW_WIDTH = 128,
    CONTAINER_HEADER_SIZE = 28
};

static kiln_result write_file(kiln_shadermake_run *run, const char *name, kiln_span bytes) {
    const char *path = kiln_path_join(&run->arena, run->flags.out, name);
    if (run->only_checks)
        return kiln_claims_has(&run->inputs, path) ? kiln_claim_output(&run->inputs, path, &run->reporter) : KILN_OK;
    int error = run->flags.force ? kiln_file_write(path, bytes, KILN_SURVIVE_KILL) : kiln_file_update(path, bytes);
    if (!error)
        return KILN_OK;
    return KILN_FAIL(&run->reporter, KILN_ERROR_IO, "shadermake.write", KILN_IN_FILE(path), "cannot write it: %s",
                     kiln_os_error_text(error));
}

static kiln_result write_header(kiln_shadermake_run *run, const char *name, const char *key, kiln_span bytes) {
    kiln_buffer text = {0};
    kiln_buffer_format(&text, "// {%s}\nconst uint8_t g_", key);
    for (const char *c = kiln_path_name(name); *c; c++)
        kiln_buffer_add_char(&text, (char)(*c == '.' ? '_' : *c));
    kiln_buffer_format(&text, "_%s[] = {", kiln_code_format_name(run->flags.format));
    for (size_t i = 0, row = ROW_WIDTH + 1; i < bytes.size && !run->only_checks; i++) {
        if (row > ROW_WIDTH) {
            kiln_buffer_add_text(&text, "\n    ");
            row = 0;
        }
        unsigned byte = (unsigned char)bytes.data[i];
        const char digits[] = {(char)('0' + byte / 100), (char)('0' + byte / 10 % 10), (char)('0' + byte % 10), ','};
        size_t size = byte < 10 ? 2 : byte < 100 ? 3 : 4;
        kiln_buffer_add(&text, digits + sizeof digits - size, size);
        row += size;
    }
    kiln_buffer_add_text(&text, "\n};\n");
    kiln_result result =
        write_file(run, kiln_arena_format(&run->arena, "%s%s.h", name, run->flags.extension), kiln_buffer_span(&text));
    kiln_buffer_free(&text);
    return result;
}

static kiln_result write_both(kiln_shadermake_run *run, const char *name, const char *key, kiln_span bytes, bool binary,
                              bool header) {
    if (binary)
        KILN_TRY(write_file(run, kiln_arena_format(&run->arena, "%s%s", name, run->flags.extension), bytes));
    return header ? write_header(run, name, key, bytes) : KILN_OK;
}

/* Debuggers look for the name in the container's ILDN part: 16 bits of flags, 16 of length, then the text. */
static const char *pdb_name(kiln_span code, kiln_arena *arena) {
    kiln_cursor parts = kiln_cursor_over(code);
    kiln_take(&parts, CONTAINER_HEADER_SIZE);
    for (uint32_t count = kiln_take_u32(&parts); count && !parts.failed; count--) {
        kiln_cursor part = kiln_cursor_over(code);
        kiln_take(&part, kiln_take_u32(&parts));
        const char *header = kiln_take(&part, 8);
        size_t length = kiln_take_u32(&part) >> 16;
        const char *name = kiln_take(&part, length);
        if (header && name && memcmp(header, "ILDN", 4) == 0)
            return kiln_path_name(kiln_arena_copy(arena, name, length));
    }
    return NULL;
}

static kiln_result write_permutation(kiln_shadermake_run *run, const kiln_shadermake_job *job) {
    kiln_arena *arena = &run->arena;
    kiln_span code = kiln_blob_span(job->product->code);
    /* Without defines, the blob's header has this name too. */
    bool header = run->flags.header && (*job->key || !run->flags.header_blob);
    KILN_TRY(write_both(run, job->name, job->key, code, run->flags.binary, header));
    if (!job->product->debug)
        return KILN_OK;
    const char *name = pdb_name(code, arena);
    name = name ? name : kiln_arena_format(arena, "%s.pdb", kiln_path_name(job->name));
    return write_file(run, kiln_arena_format(arena, "%s/PDB/%s", kiln_path_folder(arena, job->name), name),
                      kiln_blob_span(job->product->debug));
}

typedef struct blob_file {
    kiln_buffer bytes;
    bool is_broken;
} blob_file;

static void add_to_blob(blob_file *to, const kiln_shadermake_job *job, kiln_arena *arena) {
    to->is_broken |= !job->product;
    if (to->is_broken)
        return;
    kiln_span code = kiln_blob_span(job->product->code),
              key = kiln_span_of(kiln_shadermake_key(job->line, true, arena));
    if (key.size) {
        kiln_buffer_add_text(&to->bytes, to->bytes.size ? "" : "NVSP");
        kiln_put_u32(&to->bytes, (uint32_t)key.size);
        kiln_put_u32(&to->bytes, (uint32_t)code.size);
        kiln_buffer_add(&to->bytes, key.data, key.size);
    }
    kiln_buffer_add(&to->bytes, code.data, code.size);
}

static kiln_result write_all(kiln_shadermake_run *run, bool with_blobs) {
    kiln_table blobs = {0};
    kiln_result result = KILN_OK;
    for (const kiln_shadermake_job *job = run->jobs.items; job < run->jobs.items + run->jobs.count && !result; job++) {
        if (job->product)
            result = write_permutation(run, job);
        if (!with_blobs || (!run->flags.binary_blob && !run->flags.header_blob))
            continue;
        kiln_table_entry *entry = kiln_table_insert(&blobs, kiln_span_of(job->base), NULL);
        if (!entry->pointer)
            entry->pointer = KILN_ARENA_NEW(&run->arena, blob_file, 1);
        add_to_blob(entry->pointer, job, &run->arena);
    }
    for (size_t i = 0; i < blobs.count; i++) {
        blob_file *next = blobs.entries[i].pointer;
        if (!result && !next->is_broken)
            result = write_both(run, blobs.entries[i].key.data, "", kiln_buffer_span(&next->bytes),
                                run->flags.binary_blob, run->flags.header_blob);
        kiln_buffer_free(&next->bytes);
    }
    kiln_table_free(&blobs);
    return result;
}

kiln_result kiln_shadermake_write(kiln_shadermake_run *run, bool with_blobs) {
    kiln_claims_add(&run->inputs, run->flags.config, false);
    run->only_checks = true;
    KILN_TRY(write_all(run, with_blobs));
    run->only_checks = false;
    return write_all(run, with_blobs);
}
