#include "pipeline/build/export.h"

#include "core/text.h"
#include "system/path.h"

/* Lists what Kiln wrote in a folder, so that it can remove just those when their permutations go. */
#define LIST_NAME ".kiln-files"
enum {
    MOST_FILES = 1000000,
    LONGEST_NAME = 200,
    BYTES_IN_A_ROW = 24
};

typedef struct exporter {
    kiln_run *run;
    const char *folder;
    bool as_headers;
    const kiln_planned_name *name;
    kiln_table paths; /* From the folder -> job number. */
    kiln_table taken; /* The same as C names, which also tells those apart that differ only in case. */
} exporter;

static kiln_result write_output(kiln_run *run, const char *path, kiln_span bytes) {
    kiln_arena arena = {0};
    kiln_inputs_expect(&run->outputs, kiln_path_absolute(&arena, path), bytes);
    kiln_arena_free(&arena);
    int error = kiln_file_update(path, bytes);
    return error ? KILN_FAIL(&run->desc.reporter, KILN_ERROR_IO, "export.write", KILN_IN_FILE(path),
                             "cannot write it: %s", kiln_os_error_text(error))
                 : KILN_OK;
}

void kiln_add_c_name(kiln_buffer *out, const char *text, char (*change_case)(char)) {
    for (; *text; text++)
        kiln_buffer_add_char(out, (char)(kiln_is_word_char(*text) ? change_case(*text) : '_'));
}

/* Escapes what a file system would refuse or follow. Slashes in a shader's name make folders. */
static void add_path_part(kiln_buffer *out, const char *text, bool keeps_slashes) {
    for (const char *c = text; *c; c++) {
        bool starts_name = c == text || c[-1] == '/';
        if ((unsigned char)*c < ' ' || strchr("%\\:*?\"<>|", *c) || (*c == '/' && (!keeps_slashes || starts_name)) ||
            (*c == '.' && starts_name))
            kiln_buffer_format(out, "%%%02X", (unsigned char)*c);
        else
            kiln_buffer_add_char(out, *c);
    }
}

static void add_digest_of(kiln_buffer *text, size_t keep) {
    kiln_digest digest = kiln_digest_of(kiln_buffer_span(text));
    kiln_buffer_truncate(text, keep);
    kiln_buffer_format(text, ".%016llx", (unsigned long long)kiln_load_u64(digest.bytes));
}

static bool name_file(void *user, const uint32_t *chosen, uint32_t job) {
    static const char *const extensions[KILN_CODE_FORMAT_COUNT] = {"spv",  "dxil", "dxbc", "metal",
                                                                   "essl", "hlsl", "bin"};
    exporter *e = user;
    const kiln_library_entry *entry = &e->name->shader->space.entry;
    kiln_buffer path = {0}, symbol = {0};
    add_path_part(&path, entry->target, false);
    kiln_buffer_add_char(&path, '/');
    add_path_part(&path, e->name->name, true);
    size_t stem = path.size;
    for (uint32_t i = 0; i < entry->axis_count; i++) {
        kiln_buffer_format(&path, ".%s=", entry->axes[i].name);
        add_path_part(&path, entry->axes[i].values[chosen[i]], false);
    }
    if (strlen(kiln_path_name(path.data)) > LONGEST_NAME)
        add_digest_of(&path, stem);
    bool is_new;
    kiln_add_c_name(&symbol, path.data, kiln_to_lower);
    kiln_table_insert(&e->taken, kiln_buffer_span(&symbol), &is_new);
    if (!is_new)
        add_digest_of(&path, path.size);
    kiln_buffer_format(&path, ".%s%s", extensions[e->run->plan.jobs.items[job].recipe->settings.options.format],
                       e->as_headers ? ".h" : "");
    kiln_table_insert(&e->paths, kiln_buffer_span(&path), NULL)->number = job;
    kiln_buffer_free(&path);
    kiln_buffer_free(&symbol);
    return true;
}

static void add_array(kiln_buffer *out, const char *path, kiln_code_format format, kiln_span code) {
    bool in_words = format == KILN_CODE_SPIRV, is_text = format >= KILN_CODE_MSL && format <= KILN_CODE_HLSL;
    kiln_buffer_format(out, "/* Written by Kiln. */\n#pragma once\n#include <stdint.h>\n\nstatic const %s kiln_",
                       in_words ? "uint32_t" : "uint8_t");
    kiln_add_c_name(out, path, kiln_to_lower);
    kiln_buffer_truncate(out, out->size - strlen(".h"));
    kiln_buffer_add_text(out, "[] = {");
    for (size_t i = 0; i < code.size + is_text; i += in_words ? 4 : 1)
        kiln_buffer_format(out, "%s0x%x,", i % BYTES_IN_A_ROW ? " " : "\n    ",
                           in_words ? (unsigned)kiln_load_u32(code.data + i) : (unsigned char)code.data[i]);
    kiln_buffer_add_text(out, "\n};\n");
}

static kiln_result write_files(exporter *e) {
    kiln_result result = KILN_OK;
    for (const kiln_table_entry *file = e->paths.entries; file < e->paths.entries + e->paths.count && !result; file++) {
        kiln_arena arena = {0};
        kiln_buffer header = {0};
        kiln_span code = kiln_blob_span(kiln_job_product(e->run->jobs[file->number])->code);
        if (e->as_headers)
            add_array(&header, file->key.data, e->run->plan.jobs.items[file->number].recipe->settings.options.format,
                      code);
        result = write_output(e->run, kiln_path_join(&arena, e->folder, file->key.data),
                              e->as_headers ? kiln_buffer_span(&header) : code);
        kiln_buffer_free(&header);
        kiln_arena_free(&arena);
    }
    return result;
}

static kiln_result replace_list(exporter *e) {
    kiln_arena *arena = &e->run->arena;
    const char *list = kiln_path_join(arena, e->folder, e->as_headers ? LIST_NAME ".h.txt" : LIST_NAME ".txt");
    kiln_buffer text = {0};
    kiln_file_read(list, &text, NULL);
    for (const char *line = kiln_buffer_text(&text); *line; line += strspn(line, "\n")) {
        const char *path = kiln_arena_copy(arena, line, strcspn(line, "\n"));
        line += strlen(path);
        if (!kiln_table_find(&e->paths, kiln_span_of(path)) && !strchr("/.", *path) && !strstr(path, "/."))
            kiln_file_remove(kiln_path_join(arena, e->folder, path));
    }
    kiln_buffer_truncate(&text, 0);
    for (size_t i = 0; i < e->paths.count; i++)
        kiln_buffer_format(&text, "%s\n", e->paths.entries[i].key.data);
    kiln_result result = write_output(e->run, list, kiln_buffer_span(&text));
    kiln_buffer_free(&text);
    return result;
}

kiln_result kiln_run_check_export(kiln_run *run) {
    const char *folder = run->desc.files_folder ? run->desc.files_folder : run->desc.headers_folder;
    uint64_t count = 0;
    for (size_t i = 0; i < run->plan.names.count; i++)
        count += run->plan.names.items[i].shader->space.entry.permutation_count;
    if (folder && count > MOST_FILES)
        return KILN_FAIL(&run->desc.reporter, KILN_ERROR_LIMIT, "export.limit", KILN_IN_FILE(folder),
                         "that would be %llu files, and the limit is %d; use --only", (unsigned long long)count,
                         MOST_FILES);
    return KILN_OK;
}

static kiln_result export_folder(kiln_run *run, const char *folder, bool as_headers) {
    if (!folder)
        return KILN_OK;
    exporter e = {.run = run, .folder = folder, .as_headers = as_headers};
    for (size_t i = 0; i < run->plan.names.count; i++) {
        e.name = &run->plan.names.items[i];
        kiln_diagram_each(&e.name->shader->diagram, NULL, name_file, &e);
    }
    kiln_result result = replace_list(&e);
    result = result ? result : write_files(&e);
    kiln_table_free(&e.paths);
    kiln_table_free(&e.taken);
    return result;
}

kiln_result kiln_run_export(kiln_run *run) {
    const kiln_build_desc *desc = &run->desc;
    kiln_result result = export_folder(run, desc->files_folder, false);
    result = result ? result : export_folder(run, desc->headers_folder, true);
    if (result || !desc->axes_header)
        return result;
    kiln_buffer text = {0};
    result = kiln_run_axes_header(run, kiln_path_name(desc->axes_header), &text);
    result = result ? result : write_output(run, desc->axes_header, kiln_buffer_span(&text));
    kiln_buffer_free(&text);
    return result;
}
