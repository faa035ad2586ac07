#include "pipeline/output/output.h"

#include "core/checksum.h"
#include "core/text.h"
#include "pipeline/output/file_list.h"
#include "system/path.h"

enum {
    MOST_FILES = 1000000,
    LONGEST_NAME = 200,
    BYTES_IN_A_ROW = 24
};

typedef struct exporter {
    const kiln_output_desc *desc;
    const kiln_plan *plan;
    kiln_job *const *jobs;
    kiln_inputs *written;
    kiln_arena *arena;

    const char *folder;
    bool as_headers;
    const char *list_path;
    kiln_listed_build own; /* This build, without its files. */
    const kiln_planned_name *name;
    kiln_table paths; /* From the folder -> its loose_file. */
    kiln_table taken; /* The same as C names, which also tells those apart that differ only in case. */
} exporter;

typedef struct loose_file {
    kiln_listed_file listed;
    uint32_t job;
    bool is_side_file; /* What is kept beside the code: its debug info, or dxc's reflection. */
} loose_file;

/* What another build in a folder's list is to this one. */
typedef enum relation {
    SAME_BUILD,
    EQUIVALENT, /* Of the same project and settings, so a path means the same to both. */
    UNKNOWN,    /* Its project is gone, or the list does not say. */
    OTHER_BUILD,
} relation;

static kiln_result write_output(const exporter *e, const char *path, kiln_span bytes) {
    kiln_inputs_expect(e->written, kiln_path_absolute(e->arena, path), bytes);
    int error = kiln_file_update(path, bytes);
    return error ? KILN_FAIL(e->desc->reporter, KILN_ERROR_IO, "export.write", KILN_IN_FILE(path),
                             "cannot write it: %s", kiln_os_error_text(error))
                 : KILN_OK;
}

/* Escapes what a file system would refuse or follow. Slashes in a shader's name make folders. */
static void add_path_part(kiln_buffer *out, const char *text, bool keeps_slashes) {
    for (const char *c = text; *c; c++) {
        bool starts_name = c == text || c[-1] == '/';
        bool is_refused = (unsigned char)*c < ' ' || strchr("%\\:*?\"<>|", *c) || (*c == '/' && !keeps_slashes);
        if (is_refused || (starts_name && (*c == '/' || *c == '.')))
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

static kiln_span content_of(const exporter *e, const loose_file *file) {
    const kiln_product *product = kiln_job_product(e->jobs[file->job]);
    return kiln_blob_span(file->is_side_file ? product->debug : product->code);
}

/* False if it was taken before. */
static bool take_name(exporter *e, const char *path_without_extension) {
    kiln_buffer symbol = {0};
    kiln_add_c_name(&symbol, path_without_extension, kiln_to_lower);
    bool is_new = kiln_table_add(&e->taken, kiln_buffer_span(&symbol));
    kiln_buffer_free(&symbol);
    return is_new;
}

static void add_file(exporter *e, const kiln_buffer *path, loose_file file) {
    kiln_table_entry *named = kiln_table_insert(&e->paths, kiln_buffer_span(path), NULL);
    kiln_span content = content_of(e, &file);
    file.listed = (kiln_listed_file){named->key.data, e->name->shader->space.entry.target, e->name->name,
                                     kiln_checksum(content.data, content.size)};
    named->pointer = kiln_arena_copy(e->arena, &file, sizeof file);
}

static bool name_file(void *user, const uint32_t *chosen, uint32_t job) {
    static const char *const extensions[KILN_CODE_FORMAT_COUNT] = {"spv",  "dxil", "dxbc", "metal",
                                                                   "essl", "hlsl", "bin"};
    exporter *e = user;
    const kiln_library_entry *entry = &e->name->shader->space.entry;
    kiln_buffer path = {0};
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
    if (!take_name(e, path.data))
        add_digest_of(&path, path.size);
    const kiln_options *options = &e->plan->jobs.items[job].recipe->settings.options;
    stem = path.size;
    kiln_buffer_format(&path, ".%s%s", extensions[options->format], e->as_headers ? ".h" : "");
    add_file(e, &path, (loose_file){.job = job});
    if (!e->as_headers && kiln_job_product(e->jobs[job])->debug) {
        kiln_buffer_truncate(&path, stem);
        const char *debug_extension = kiln_options_make_spirv(options) ? ".spv-debug" : ".pdb";
        kiln_buffer_add_text(&path, options->debug_apart ? debug_extension : ".reflection");
        add_file(e, &path, (loose_file){.job = job, .is_side_file = true});
    }
    kiln_buffer_free(&path);
    return true;
}

static void add_array(kiln_buffer *out, const char *path, kiln_code_format format, kiln_span code) {
    bool in_words = format == KILN_CODE_SPIRV, is_text = format >= KILN_CODE_MSL && format <= KILN_CODE_HLSL;
    kiln_buffer_format(out, KILN_HEADER_MARK " */\n#pragma once\n#include <stdint.h>\n\nstatic const %s kiln_",
                       in_words ? "uint32_t" : "uint8_t");
    kiln_add_c_name(out, path, kiln_to_lower);
    kiln_buffer_truncate(out, out->size - strlen(".h"));
    kiln_buffer_add_text(out, "[] = {");
    for (size_t i = 0; i < code.size + is_text; i += in_words ? 4 : 1)
        kiln_buffer_format(out, "%s0x%x,", i % BYTES_IN_A_ROW ? " " : "\n    ",
                           in_words ? (unsigned)kiln_load_u32(code.data + i) : (unsigned char)code.data[i]);
    kiln_buffer_add_text(out, "\n};\n");
}

static bool is_header_of_kiln(const char *path) {
    kiln_buffer text = {0};
    bool is_ours = !kiln_file_read(path, &text, NULL) && kiln_starts_with(kiln_buffer_text(&text), KILN_HEADER_MARK);
    kiln_buffer_free(&text);
    return is_ours;
}

/* `header` may hold the result. */
static kiln_span bytes_of(const exporter *e, const loose_file *file, kiln_buffer *header) {
    if (!e->as_headers)
        return content_of(e, file);
    kiln_buffer_truncate(header, 0);
    add_array(header, file->listed.path, e->plan->jobs.items[file->job].recipe->settings.options.format,
              content_of(e, file));
    return kiln_buffer_span(header);
}

static const char *in_folder(const exporter *e, const char *path) {
    return kiln_path_join(e->arena, e->folder, path);
}

static bool is_written_now(const exporter *e, const kiln_listed_file *file) {
    return kiln_table_find(&e->paths, kiln_span_of(file->path)) != NULL;
}

static relation relation_to(const exporter *e, const kiln_listed_build *build) {
    const char *project = in_folder(e, build->project), *library = in_folder(e, build->library);
    if (!*build->project || kiln_file_stat(project).kind == KILN_FILE_MISSING)
        return UNKNOWN;
    if (!kiln_file_is_same(project, in_folder(e, e->own.project)))
        return OTHER_BUILD;
    if (kiln_file_is_same(library, e->desc->library) || kiln_file_stat(library).kind == KILN_FILE_MISSING)
        return SAME_BUILD;
    return build->settings == e->own.settings ? EQUIVALENT : OTHER_BUILD;
}

static kiln_file_list read_list(const exporter *e) {
    kiln_buffer text = {0};
    kiln_file_read(e->list_path, &text, NULL);
    kiln_file_list list = kiln_file_list_parse(kiln_buffer_text(&text), e->arena);
    kiln_buffer_free(&text);
    return list;
}

/* Files that are not selected stay, and so do their names. */
static void take_kept_names(exporter *e, const kiln_listed_build *build) {
    for (size_t i = 0; i < build->files.count; i++) {
        const kiln_listed_file *file = &build->files.items[i];
        if (kiln_selection_has(&e->plan->selection, file->name, file->target))
            continue;
        char *stem = kiln_arena_text(e->arena, file->path);
        for (int extensions = e->as_headers ? 2 : 1; extensions && strchr(stem, '.'); extensions--)
            *strrchr(stem, '.') = '\0';
        take_name(e, stem);
    }
}

/* `owner` is null if no build lists the file. */
static kiln_result check_foreign(const exporter *e, const loose_file *file, const kiln_listed_build *owner) {
    const char *path = in_folder(e, file->listed.path);
    if (kiln_file_stat(path).kind != KILN_FILE_REGULAR || (!owner && e->as_headers && is_header_of_kiln(path)))
        return KILN_OK;
    kiln_buffer header = {0};
    bool is_unchanged = kiln_file_holds(path, bytes_of(e, file, &header));
    kiln_buffer_free(&header);
    if (is_unchanged)
        return KILN_OK;
    const kiln_reporter *reporter = e->desc->reporter;
    if (!owner)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "output.exists", KILN_IN_FILE(path),
                         "this output would overwrite a file that Kiln did not write; choose another folder, or remove "
                         "the file");
    return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "output.other-build", KILN_IN_FILE(path),
                     "this output would overwrite a file of the build of %s into %s; choose another folder, or remove "
                     "the file",
                     kiln_path_normal(e->arena, in_folder(e, owner->project)),
                     kiln_path_normal(e->arena, in_folder(e, owner->library)));
}

static kiln_result name_and_claim(exporter *e, kiln_claims *claims) {
    kiln_file_list list = read_list(e);
    kiln_table owners = {0}; /* Each listed path -> the other build that has it, or null. */
    for (size_t i = 0; i < list.count; i++) {
        kiln_listed_build *build = &list.items[i];
        relation to_us = relation_to(e, build);
        if (to_us == SAME_BUILD)
            take_kept_names(e, build);
        for (size_t n = 0; n < build->files.count; n++) {
            kiln_table_entry *entry = kiln_table_insert(&owners, kiln_span_of(build->files.items[n].path), NULL);
            entry->pointer = to_us == OTHER_BUILD ? build : entry->pointer;
        }
    }
    for (size_t i = 0; i < e->plan->names.count; i++) {
        e->name = &e->plan->names.items[i];
        kiln_diagram_each(&e->name->shader->diagram, NULL, name_file, e);
    }
    kiln_result result = kiln_claim_output(claims, e->list_path, e->desc->reporter);
    for (size_t i = 0; i < e->paths.count && !result; i++) {
        const loose_file *file = e->paths.entries[i].pointer;
        const kiln_table_entry *listed = kiln_table_find(&owners, e->paths.entries[i].key);
        result = kiln_claim_output(claims, in_folder(e, file->listed.path), e->desc->reporter);
        if (!result && (!listed || listed->pointer))
            result = check_foreign(e, file, listed ? listed->pointer : NULL);
    }
    kiln_table_free(&owners);
    kiln_file_list_free(&list);
    return result;
}

static bool is_as_written(const exporter *e, const kiln_listed_file *file, const char *path) {
    if (e->as_headers)
        return is_header_of_kiln(path);
    kiln_buffer code = {0};
    bool is_same = !kiln_file_read(path, &code, NULL) &&
                   (!*file->name || kiln_checksum(kiln_buffer_text(&code), code.size) == file->checksum);
    kiln_buffer_free(&code);
    return is_same;
}

/* A list of version 1 is that of the last build into the folder, which was this one if they have a file in common. */
static bool is_own_of_version_1(const exporter *e, const kiln_listed_build *build) {
    bool overlaps = false;
    for (size_t i = 0; i < build->files.count; i++)
        overlaps |= is_written_now(e, &build->files.items[i]);
    return !*build->project && overlaps && kiln_selection_is_whole(&e->plan->selection);
}

/* Takes from a listed build the files that are now this one's: into `own` if they stay, into `gone` if they go. */
static void take_over(const exporter *e, kiln_listed_build *build, bool is_own, kiln_listed_build *own,
                      kiln_listed_build *gone) {
    bool is_unknown = relation_to(e, build) == UNKNOWN;
    size_t left = 0;
    for (size_t i = 0; i < build->files.count; i++) {
        kiln_listed_file file = build->files.items[i];
        if ((is_own || is_unknown) && is_written_now(e, &file))
            continue;
        if (!is_own)
            build->files.items[left++] = file;
        else if (kiln_selection_has(&e->plan->selection, file.name, file.target))
            KILN_PUSH(gone->files, file);
        else
            KILN_PUSH(own->files, file);
    }
    build->files.count = left;
}

static void remove_gone(const exporter *e, const kiln_listed_build *gone, const kiln_file_list *list,
                        const kiln_claims *claims) {
    kiln_table listed = {0};
    for (size_t i = 0; i < list->count && gone->files.count; i++)
        for (size_t n = 0; n < list->items[i].files.count; n++)
            kiln_table_add(&listed, kiln_span_of(list->items[i].files.items[n].path));
    for (size_t i = 0; i < gone->files.count; i++) {
        const kiln_listed_file *file = &gone->files.items[i];
        const char *path = in_folder(e, file->path);
        if (!kiln_table_find(&listed, kiln_span_of(file->path)) && !kiln_claims_has(claims, path) &&
            is_as_written(e, file, path))
            kiln_file_remove(path);
    }
    kiln_table_free(&listed);
}

static int by_project_and_library(const void *a, const void *b) {
    const kiln_listed_build *left = a, *right = b;
    int order = strcmp(left->project, right->project);
    return order ? order : strcmp(left->library, right->library);
}

/* Before the files, so that none of a killed build's passes for a user's. */
static kiln_result replace_list(const exporter *e, const kiln_claims *claims) {
    kiln_folder_create(e->folder);
    kiln_folder_lock lock = kiln_folder_acquire(e->folder);
    kiln_file_list list = read_list(e);
    kiln_listed_build own = e->own, gone = {0};
    for (size_t i = 0; i < list.count; i++) {
        kiln_listed_build *build = &list.items[i];
        take_over(e, build, relation_to(e, build) == SAME_BUILD || is_own_of_version_1(e, build), &own, &gone);
    }
    for (size_t i = 0; i < e->paths.count; i++)
        KILN_PUSH(own.files, ((const loose_file *)e->paths.entries[i].pointer)->listed);
    KILN_PUSH(list, own);
    remove_gone(e, &gone, &list, claims);
    kiln_sort(list.items, list.count, sizeof *list.items, by_project_and_library);
    kiln_buffer text = {0};
    kiln_file_list_write(&list, &text);
    kiln_result result = write_output(e, e->list_path, kiln_buffer_span(&text));
    kiln_folder_release(lock);
    kiln_buffer_free(&text);
    free(gone.files.items);
    kiln_file_list_free(&list);
    return result;
}

static kiln_result write_folder(const exporter *e, const kiln_claims *claims) {
    kiln_result result = replace_list(e, claims);
    kiln_buffer header = {0};
    for (size_t i = 0; i < e->paths.count && !result; i++) {
        const loose_file *file = e->paths.entries[i].pointer;
        result = write_output(e, in_folder(e, file->listed.path), bytes_of(e, file, &header));
    }
    kiln_buffer_free(&header);
    return result;
}

kiln_result kiln_export_check(const kiln_output_desc *desc, const kiln_plan *plan) {
    const char *folder = desc->files_folder ? desc->files_folder : desc->headers_folder;
    uint64_t count = 0;
    for (size_t i = 0; i < plan->names.count; i++)
        count += plan->names.items[i].shader->space.entry.permutation_count;
    if (folder && count > MOST_FILES)
        return KILN_FAIL(desc->reporter, KILN_ERROR_LIMIT, "export.limit", KILN_IN_FILE(folder),
                         "that would be %llu files, and the limit is %d; use --only", (unsigned long long)count,
                         MOST_FILES);
    return KILN_OK;
}

static uint64_t settings_checksum(const kiln_output_desc *desc) {
    kiln_buffer all = {0};
    for (size_t i = 0; i < desc->setting_count; i++) {
        kiln_put_text(&all, desc->settings[i].name);
        kiln_put_text(&all, desc->settings[i].value);
    }
    uint64_t checksum = kiln_checksum(kiln_buffer_text(&all), all.size);
    kiln_buffer_free(&all);
    return checksum;
}

static exporter begin_folder(exporter e, const char *given_folder, bool as_headers) {
    const kiln_project_place *place = e.desc->place;
    const char *folder = kiln_path_future(e.arena, given_folder);
    e.folder = given_folder;
    e.as_headers = as_headers;
    e.list_path = in_folder(&e, as_headers ? ".kiln-files.h.txt" : ".kiln-files.txt");
    e.own.project = kiln_path_relative(e.arena, folder, kiln_path_join(e.arena, place->root, place->file));
    e.own.library = kiln_path_relative(e.arena, folder, kiln_path_future(e.arena, e.desc->library));
    e.own.settings = settings_checksum(e.desc);
    return e;
}

static kiln_result make_axes_header(const exporter *e, const kiln_content *library, kiln_claims *claims,
                                    kiln_buffer *text) {
    const char *path = e->desc->axes_header;
    KILN_TRY(is_header_of_kiln(path) ? kiln_claim_output(claims, path, e->desc->reporter)
                                     : kiln_claim_named_output(claims, path, KILN_OUTPUT_DATA, e->desc->reporter));
    return kiln_axes_header_make(e->plan, library, kiln_path_name(path), text);
}

kiln_result kiln_export(const kiln_output_desc *desc, const kiln_plan *plan, kiln_job *const *jobs,
                        const kiln_content *library, kiln_claims *claims, kiln_inputs *written) {
    kiln_arena arena = {0};
    exporter common = {desc, plan, jobs, written, .arena = &arena}, folders[2];
    size_t count = 0;
    if (desc->files_folder)
        folders[count++] = begin_folder(common, desc->files_folder, false);
    if (desc->headers_folder)
        folders[count++] = begin_folder(common, desc->headers_folder, true);
    kiln_buffer axes = {0};
    kiln_result result = desc->axes_header ? make_axes_header(&common, library, claims, &axes) : KILN_OK;
    for (size_t i = 0; i < count && !result; i++)
        result = name_and_claim(&folders[i], claims);
    if (!result)
        result = kiln_depfile_claim(desc, claims);
    for (size_t i = 0; i < count && !result; i++)
        result = write_folder(&folders[i], claims);
    if (!result && desc->axes_header)
        result = write_output(&common, desc->axes_header, kiln_buffer_span(&axes));
    for (size_t i = 0; i < count; i++) {
        kiln_table_free(&folders[i].paths);
        kiln_table_free(&folders[i].taken);
    }
    kiln_buffer_free(&axes);
    kiln_arena_free(&arena);
    return result;
}
