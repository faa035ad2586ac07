#include "pipeline/source/files.h"

#include "core/text.h"
#include "system/decode.h"
#include "system/path.h"

void kiln_source_files_free(kiln_source_files *files) {
    for (size_t i = 0; i < files->all.count; i++) {
        kiln_blob_release(files->all.items[i]->text);
        kiln_scan_free(&files->all.items[i]->scan);
        free(files->all.items[i]->named.items);
    }
    free(files->all.items);
    kiln_table_free(&files->on_disk);
    kiln_table_free(&files->from_callback);
    kiln_table_free(&files->first_names);
    kiln_arena_free(&files->arena);
}

const char *kiln_source_relative_name(kiln_source_files *files, const char *path) {
    const char *name = kiln_path_from_root(&files->arena, files->desc->root, path);
    return kiln_path_is_absolute(name) ? kiln_path_relative(&files->arena, files->desc->root, name) : name;
}

const char *kiln_source_name_in(kiln_source_files *files, kiln_source_file *from, kiln_source_file *target) {
    KILN_PUSH(from->named, target);
    return kiln_bundle_path(&files->arena, kiln_path_folder(&files->arena, from->name), target->name);
}

static kiln_source_file *new_file(kiln_source_files *files, const char *name) {
    kiln_source_file *file = KILN_ARENA_NEW(&files->arena, kiln_source_file, 1);
    file->name = kiln_arena_text(&files->arena, name);
    KILN_PUSH(files->all, file);
    return file;
}

static void set_text(kiln_source_file *file, kiln_span text) {
    file->text = kiln_blob_create(text);
    if (!kiln_is_precompiled_module(kiln_span_of(file->name)))
        kiln_scan_text(&file->scan, kiln_blob_span(file->text));
}

kiln_source_file *kiln_source_create(kiln_source_files *files, const char *name, kiln_span text) {
    kiln_source_file *file = new_file(files, name);
    set_text(file, text);
    return file;
}

static void set_link(kiln_source_files *files, kiln_source_file *file, kiln_source_file *target) {
    set_text(file, kiln_span_of(kiln_arena_format(&files->arena, "#include \"%s\"\n",
                                                  kiln_source_name_in(files, file, target))));
}

kiln_source_file *kiln_source_create_link(kiln_source_files *files, const char *name, kiln_source_file *target) {
    kiln_source_file *file = new_file(files, name);
    set_link(files, file, target);
    return file;
}

static void set_error(kiln_source_file *file, uint32_t line, const char *message) {
    kiln_buffer text = {0};
    for (uint32_t i = 1; i < line; i++)
        kiln_buffer_add_char(&text, '\n');
    kiln_buffer_add_text(&text, "#error \"");
    for (const char *c = message; *c; c++) {
        if (*c == '\\' || *c == '"')
            kiln_buffer_add_char(&text, '\\');
        kiln_buffer_add_char(&text, *c);
    }
    kiln_buffer_add_text(&text, "\"\n");
    file->text = kiln_blob_take(&text);
}

kiln_source_file *kiln_source_create_error(kiln_source_files *files, const char *name, uint32_t line,
                                           const char *message) {
    kiln_source_file *file = new_file(files, name);
    set_error(file, line, message);
    return file;
}

/* Text around a file goes in a file of its own, which keeps the real one's line numbers in every GLSL version. */
static kiln_source_file *wrap(kiln_source_files *files, kiln_source_file *file, const char *before, const char *after) {
    const char *text =
        kiln_arena_format(&files->arena, "%s\n#include \"%s\"\n%s", before,
                          files->is_external ? kiln_path_name(file->name) : KILN_WRAPPED_SPELLING, after);
    kiln_source_file *wrapper = kiln_source_create(
        files, kiln_arena_format(&files->arena, "%s" KILN_WRAPPER_SUFFIX, file->name), kiln_span_of(text));
    wrapper->wrapped = file;
    return wrapper;
}

/* Links can give a file several names, and `#pragma once` is about the file. The first name met stands for it. */
static kiln_source_file *first_named(kiln_source_files *files, kiln_source_file *file, const char *disk_path) {
    const char *real = disk_path ? kiln_inputs_resolve(files->desc->inputs, disk_path, &files->arena) : NULL;
    if (!real)
        return file;
    kiln_table_entry *entry = kiln_table_insert(&files->first_names, kiln_span_of(real), NULL);
    entry->pointer = entry->pointer ? entry->pointer : file;
    return entry->pointer;
}

static const char *guard_name(kiln_source_files *files, kiln_source_file *file, const char *disk_path) {
    kiln_digest digest = kiln_digest_of(kiln_span_of(first_named(files, file, disk_path)->name));
    char hex[2 * 8 + 1];
    kiln_to_hex(hex, digest.bytes, 8);
    return kiln_arena_format(&files->arena, "KILN_ONCE_%s", hex);
}

/* The embedded compiler ignores `#pragma once`, so it becomes a guard in a wrapper. */
static void set_text_for_embedded(kiln_source_files *files, kiln_source_file *file, kiln_span text,
                                  const char *disk_path) {
    kiln_buffer rewritten = {0};
    const char *guard = NULL;
    size_t done = 0;
    for (kiln_span pragma; kiln_source_find_pragma_once(text, done, &pragma);) {
        guard = guard ? guard : guard_name(files, file, disk_path);
        kiln_buffer_add(&rewritten, text.data + done, (size_t)(pragma.data - text.data) - done);
        kiln_buffer_format(&rewritten, "#define %s ", guard);
        done = (size_t)(pragma.data - text.data) + pragma.size;
    }
    if (guard) {
        kiln_buffer_add(&rewritten, text.data + done, text.size - done);
        file->guarded = wrap(files, file, kiln_arena_format(&files->arena, "#ifndef %s", guard), "#endif\n");
    }
    set_text(file, guard ? kiln_buffer_span(&rewritten) : text);
    kiln_buffer_free(&rewritten);
}

/* Other compilers know the pragma, but would see two copies. So a later name only leads to the first. */
static void set_text_for_external(kiln_source_files *files, kiln_source_file *file, kiln_buffer *text,
                                  const char *disk_path) {
    kiln_source_turn_slashes(text);
    kiln_span pragma;
    bool is_once = kiln_source_find_pragma_once(kiln_buffer_span(text), 0, &pragma);
    kiln_source_file *first = is_once ? first_named(files, file, disk_path) : file;
    if (kiln_text_equal(first->name, file->name))
        set_text(file, kiln_buffer_span(text));
    else
        set_link(files, file, first);
}

static void adopt_bytes(kiln_source_files *files, kiln_source_file *file, kiln_buffer *bytes, const char *disk_path) {
    if (files->is_external && kiln_is_precompiled_module(kiln_span_of(file->name))) {
        set_text(file, kiln_buffer_span(bytes));
        return;
    }
    file->fault = kiln_source_decode(bytes, &files->arena);
    file->fault.where.file = file->name;
    if (file->fault.message)
        set_error(file, file->fault.where.line, file->fault.message);
    else if (files->is_external)
        set_text_for_external(files, file, bytes, disk_path);
    else
        set_text_for_embedded(files, file, kiln_buffer_span(bytes), disk_path);
}

kiln_source_file *kiln_source_from_memory(kiln_source_files *files, const char *name, kiln_span bytes) {
    kiln_source_file *file = new_file(files, files->is_external ? kiln_source_relative_name(files, name) : name);
    kiln_buffer copy = {0};
    kiln_buffer_add(&copy, bytes.data, bytes.size);
    adopt_bytes(files, file, &copy, NULL);
    kiln_buffer_free(&copy);
    return file;
}

kiln_source_file *kiln_source_from_disk(kiln_source_files *files, const char *path) {
    const kiln_table_entry *known = kiln_table_find(&files->on_disk, kiln_span_of(path));
    if (known)
        return known->pointer;
    const char *name = files->is_external ? kiln_source_relative_name(files, path)
                                          : kiln_path_from_root(&files->arena, files->desc->root, path);
    /* The path is watched as it was written, since the folders that it passes through can change too. */
    const char *disk_path = kiln_path_join(&files->arena, files->desc->root, path);
    kiln_buffer bytes = {0};
    int error = kiln_inputs_read(files->desc->inputs, disk_path, &bytes);
    kiln_source_file *file;
    if (!error && !kiln_text_equal(name, path)) {
        file = kiln_source_from_disk(files, name);
    } else {
        file = new_file(files, name);
        file->error = error;
        file->is_folder = error && kiln_file_stat(disk_path).kind == KILN_FILE_FOLDER;
        if (!error)
            adopt_bytes(files, file, &bytes, disk_path);
    }
    kiln_buffer_free(&bytes);
    kiln_table_insert(&files->on_disk, kiln_span_of(path), NULL)->pointer = file;
    return file;
}

kiln_source_file *kiln_source_from_callback(kiln_source_files *files, const kiln_source_file *includer,
                                            const kiln_scanned_include *include) {
    kiln_include_request request = {.name = include->spelling, .includer = includer->name, .angled = include->angled};
    kiln_include_answer answer = {0};
    if (!files->desc->include || !files->desc->include(files->desc->user, &request, &answer) || !answer.text)
        return NULL;
    const char *name = answer.name && *answer.name ? answer.name : include->spelling;
    if (files->is_external)
        name = kiln_path_join(&files->arena, kiln_path_folder(&files->arena, includer->name), include->spelling);
    kiln_span text = {answer.text, answer.size ? answer.size : strlen(answer.text)};
    /* By content too: a callback may give different texts for one name. */
    kiln_key key = kiln_key_begin("include");
    kiln_key_add_text(&key, "name", name);
    kiln_key_add(&key, "text", text);
    kiln_digest digest = kiln_key_end(&key);
    kiln_table_entry *entry = kiln_table_insert(&files->from_callback, kiln_digest_span(&digest), NULL);
    if (!entry->pointer)
        entry->pointer = kiln_source_from_memory(files, name, text);
    return entry->pointer;
}

kiln_source_file *kiln_source_with_guard(kiln_source_files *files, kiln_source_file *file) {
    kiln_span text = kiln_blob_span(file->text), pragma;
    if (kiln_is_precompiled_module(kiln_span_of(file->name)) || !kiln_source_find_pragma_once(text, 0, &pragma))
        return file;
    const char *guard = guard_name(files, file, NULL);
    return kiln_source_create(
        files, file->name,
        kiln_span_of(kiln_arena_format(&files->arena, "#ifndef %s\n#define %s\n#line 1\n%s\n#endif\n", guard, guard,
                                       text.data)));
}

/* The #version goes ahead of the preamble, in the wrapper. */
static kiln_source_file *wrap_with_version(kiln_source_files *files, const kiln_source_file *source, kiln_span version,
                                           const char *preamble) {
    kiln_span text = kiln_blob_span(source->text);
    char *rest = kiln_arena_copy(&files->arena, text.data, text.size), *line = rest + (version.data - text.data);
    for (char *c = line; c < line + version.size; c++)
        *c = (char)(*c == '\n' ? '\n' : ' ');
    return wrap(files, kiln_source_create(files, source->name, (kiln_span){rest, text.size}),
                kiln_arena_format(&files->arena, "%.*s\n%s", (int)version.size, version.data, preamble), "");
}

/* For GLSL through a compiler that may have no #include, and may tell the stage by the file's name. `version` is in
 * `head`, which is one of the two texts. */
static kiln_source_file *insert_preamble(kiln_source_files *files, const kiln_source_file *source, const char *preamble,
                                         const char *head, kiln_span version) {
    kiln_span text = kiln_blob_span(source->text);
    const char *after_version = version.data + version.size + 1, *rest = text.data;
    if (head == preamble)
        preamble = after_version;
    else
        rest = after_version;
    /* Up to version 150, #line numbers its own line and not the next. */
    const char *number = strstr(version.data, "version") + strlen("version");
    unsigned offset = strtol(number, NULL, 10) <= 150;
    kiln_buffer whole = {0};
    kiln_buffer_add(&whole, head, (size_t)(after_version - head));
    kiln_buffer_format(&whole, "#line %u\n%s\n#line %u\n%s", KILN_PREAMBLE_LINE + 1 - offset, preamble,
                       kiln_locate_in_text(NULL, text, rest).line - offset, rest);
    kiln_source_file *file = new_file(files, source->name);
    file->text = kiln_blob_create(kiln_buffer_span(&whole));
    /* Apart, since Kiln's own #line is no reason to keep jobs from merging. */
    kiln_scan_text(&file->scan, text);
    kiln_scan_text(&file->scan, kiln_span_of(preamble));
    kiln_buffer_free(&whole);
    return file;
}

kiln_source_file *kiln_source_with_preamble(kiln_source_files *files, kiln_source_file *source, const char *preamble) {
    kiln_buffer decoded = {0};
    kiln_buffer_add_text(&decoded, preamble);
    kiln_decode_file(&decoded);
    if (files->is_external)
        kiln_source_turn_slashes(&decoded);
    preamble = kiln_buffer_keep(&decoded, &files->arena).data;

    const char *text = kiln_blob_span(source->text).data;
    kiln_span own = kiln_source_find_version(text), given = kiln_source_find_version(preamble);
    if (own.data && given.data)
        return NULL;
    if (files->is_external && own.data)
        return insert_preamble(files, source, preamble, text, own);
    if (files->is_external && given.data)
        return insert_preamble(files, source, preamble, preamble, given);
    return own.data ? wrap_with_version(files, source, own, preamble) : wrap(files, source, preamble, "");
}
