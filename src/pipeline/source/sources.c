#include "pipeline/source/sources.h"

#include "core/text.h"
#include "pipeline/source/text.h"
#include "system/decode.h"
#include "system/other_case.h"
#include "system/path.h"

/* Links to folders can give one header endless names. */
enum {
    MOST_FILES_IN_A_UNIT = 100000
};

typedef struct source_file {
    const char *name;
    int error;             /* Why it could not be read. */
    const char *case_hint; /* Null until it is asked for. */
    bool is_folder;
    kiln_blob *text;
    kiln_scan scan;
    struct source_file *wrapped; /* For a wrapper: what its one include of KILN_WRAPPED gives. */
    struct source_file *guarded; /* For a file with #pragma once: its wrapper, which includers get instead. */
} source_file;

struct kiln_sources {
    kiln_sources_desc desc;
    kiln_arena arena;
    kiln_table on_disk, from_callback, units, first_names;
    KILN_ARRAY(source_file *) files;
    bool is_external;
    struct kiln_sources *external; /* Its twin for other compilers, which need other texts and names. */
};

typedef struct gatherer {
    kiln_sources *sources;
    const kiln_unit_desc *desc;
    kiln_table order; /* The addresses of the unit's files. */
    kiln_arena arena;
} gatherer;

#define WRAPPED_SPELLING "the wrapped file"

kiln_sources *kiln_sources_create(const kiln_sources_desc *desc) {
    kiln_sources *sources = KILN_NEW(kiln_sources, 1);
    sources->desc = *desc;
    return sources;
}

void kiln_sources_destroy(kiln_sources *sources) {
    if (!sources)
        return;
    kiln_sources_destroy(sources->external);
    for (size_t i = 0; i < sources->files.count; i++) {
        kiln_blob_release(sources->files.items[i]->text);
        kiln_scan_free(&sources->files.items[i]->scan);
    }
    for (size_t i = 0; i < sources->units.count; i++)
        kiln_bundle_release(((kiln_unit *)sources->units.entries[i].pointer)->bundle);
    free(sources->files.items);
    kiln_table_free(&sources->on_disk);
    kiln_table_free(&sources->from_callback);
    kiln_table_free(&sources->units);
    kiln_table_free(&sources->first_names);
    kiln_arena_free(&sources->arena);
    free(sources);
}

const char *kiln_sources_relative(kiln_sources *sources, const char *path) {
    const char *name = kiln_path_from_root(&sources->arena, sources->desc.root, path);
    return kiln_path_is_absolute(name) ? kiln_path_relative(&sources->arena, sources->desc.root, name) : name;
}

static source_file *new_file(kiln_sources *sources, const char *name) {
    source_file *file = KILN_ARENA_NEW(&sources->arena, source_file, 1);
    file->name = kiln_arena_text(&sources->arena, name);
    KILN_PUSH(sources->files, file);
    return file;
}

static void set_text(source_file *file, kiln_span text) {
    file->text = kiln_blob_create(text);
    kiln_scan_text(&file->scan, kiln_blob_span(file->text));
}

/* Text around a file goes in a file of its own, which keeps the real one's line numbers in every GLSL version. */
static source_file *wrap(kiln_sources *sources, source_file *file, const char *before, const char *after) {
    source_file *wrapper = new_file(sources, kiln_arena_format(&sources->arena, "%s" KILN_WRAPPER_SUFFIX, file->name));
    kiln_buffer text = {0};
    kiln_buffer_format(&text, "%s\n#include \"%s\"\n%s", before,
                       sources->is_external ? kiln_path_name(file->name) : WRAPPED_SPELLING, after);
    kiln_decode_file(&text);
    set_text(wrapper, kiln_buffer_span(&text));
    kiln_buffer_free(&text);
    wrapper->wrapped = file;
    return wrapper;
}

/* Links can give a file several names, and `#pragma once` is about the file. The first name met stands for it. */
static const char *first_name(kiln_sources *sources, const char *name, const char *disk_path) {
    const char *real = disk_path ? kiln_inputs_resolve(sources->desc.inputs, disk_path, &sources->arena) : NULL;
    if (!real)
        return name;
    kiln_table_entry *entry = kiln_table_insert(&sources->first_names, kiln_span_of(real), NULL);
    entry->pointer = entry->pointer ? entry->pointer : (void *)name;
    return entry->pointer;
}

static const char *guard_name(kiln_sources *sources, const char *name, const char *disk_path) {
    kiln_digest digest = kiln_digest_of(kiln_span_of(first_name(sources, name, disk_path)));
    char hex[2 * 8 + 1];
    kiln_to_hex(hex, digest.bytes, 8);
    return kiln_arena_format(&sources->arena, "KILN_ONCE_%s", hex);
}

/* Other compilers know the pragma, but would see two copies. So a later name only leads to the first. */
static void forward_if_second_name(kiln_sources *sources, const source_file *file, kiln_buffer *text,
                                   const char *disk_path) {
    kiln_arena *arena = &sources->arena;
    kiln_span pragma;
    const char *first = kiln_source_find_pragma_once(kiln_buffer_span(text), 0, &pragma)
                            ? first_name(sources, file->name, disk_path)
                            : file->name;
    if (kiln_text_equal(first, file->name))
        return;
    const char *folder =
        kiln_path_folder(arena, kiln_path_normal(arena, kiln_path_join(arena, sources->desc.root, file->name)));
    kiln_buffer_truncate(text, 0);
    kiln_buffer_format(
        text, "#include \"%s\"\n",
        kiln_path_relative(arena, folder, kiln_path_normal(arena, kiln_path_join(arena, sources->desc.root, first))));
}

static void adopt_text(kiln_sources *sources, source_file *file, kiln_buffer *text, const char *disk_path) {
    if (sources->is_external && kiln_is_precompiled_module(kiln_span_of(file->name))) {
        file->text = kiln_blob_create(kiln_buffer_span(text));
        kiln_buffer_free(text);
        return;
    }
    kiln_source_decode(text, &sources->arena);
    if (sources->is_external) {
        kiln_source_turn_slashes(text);
        forward_if_second_name(sources, file, text, disk_path);
    }
    kiln_buffer rewritten = {0};
    const char *guard = NULL;
    size_t done = 0;
    for (kiln_span pragma;
         !sources->is_external && kiln_source_find_pragma_once(kiln_buffer_span(text), done, &pragma);) {
        guard = guard ? guard : guard_name(sources, file->name, disk_path);
        kiln_buffer_add(&rewritten, text->data + done, (size_t)(pragma.data - text->data) - done);
        kiln_buffer_format(&rewritten, "#define %s ", guard);
        done = (size_t)(pragma.data - text->data) + pragma.size;
    }
    if (guard) {
        kiln_buffer_add(&rewritten, text->data + done, text->size - done);
        file->guarded = wrap(sources, file, kiln_arena_format(&sources->arena, "#ifndef %s", guard), "#endif");
    }
    set_text(file, kiln_buffer_span(guard ? &rewritten : text));
    kiln_buffer_free(&rewritten);
    kiln_buffer_free(text);
}

static source_file *from_memory(kiln_sources *sources, const char *name, kiln_span bytes) {
    source_file *file = new_file(sources, sources->is_external ? kiln_sources_relative(sources, name) : name);
    kiln_buffer text = {0};
    kiln_buffer_add(&text, bytes.data, bytes.size);
    adopt_text(sources, file, &text, NULL);
    return file;
}

static source_file *from_disk(kiln_sources *sources, const char *path) {
    const kiln_table_entry *known = kiln_table_find(&sources->on_disk, kiln_span_of(path));
    if (known)
        return known->pointer;
    const char *name = sources->is_external ? kiln_sources_relative(sources, path)
                                            : kiln_path_from_root(&sources->arena, sources->desc.root, path);
    /* The path is watched as it was written, since the folders that it passes through can change too. */
    const char *disk_path = kiln_path_join(&sources->arena, sources->desc.root, path);
    kiln_buffer text = {0};
    int error = kiln_inputs_read(sources->desc.inputs, disk_path, &text);
    source_file *file;
    if (!error && !kiln_text_equal(name, path)) {
        file = from_disk(sources, name);
    } else {
        file = new_file(sources, name);
        file->error = error;
        file->is_folder = error && kiln_file_stat(disk_path).kind == KILN_FILE_FOLDER;
        if (!error)
            adopt_text(sources, file, &text, disk_path);
    }
    kiln_buffer_free(&text);
    kiln_table_insert(&sources->on_disk, kiln_span_of(path), NULL)->pointer = file;
    return file;
}

static source_file *from_callback(kiln_sources *sources, const source_file *includer,
                                  const kiln_scanned_include *include) {
    kiln_include_request request = {.name = include->spelling, .includer = includer->name, .angled = include->angled};
    kiln_include_answer answer = {0};
    if (!sources->desc.include || !sources->desc.include(sources->desc.user, &request, &answer) || !answer.text)
        return NULL;
    const char *name = answer.name && *answer.name ? answer.name : include->spelling;
    if (sources->is_external)
        name = kiln_path_join(&sources->arena, kiln_path_folder(&sources->arena, includer->name), include->spelling);
    kiln_span text = {answer.text, answer.size ? answer.size : strlen(answer.text)};
    /* By content too: a callback may give different texts for one name. */
    kiln_key key = kiln_key_begin("include");
    kiln_key_add_text(&key, "name", name);
    kiln_key_add(&key, "text", text);
    kiln_digest digest = kiln_key_end(&key);
    kiln_table_entry *entry = kiln_table_insert(&sources->from_callback, kiln_digest_span(&digest), NULL);
    if (!entry->pointer)
        entry->pointer = from_memory(sources, name, text);
    return entry->pointer;
}

static const char *case_hint(kiln_sources *sources, source_file *missing) {
    if (!missing->case_hint)
        missing->case_hint = kiln_other_case_hint(&sources->arena, sources->desc.root, missing->name);
    return missing->case_hint;
}

static source_file *search(gatherer *g, const source_file *includer, const kiln_scanned_include *include,
                           const char **failure) {
    const char *path = kiln_path_with_slashes(&g->arena, include->spelling), *tried = "";
    source_file **missing = KILN_ARENA_NEW(&g->arena, source_file *, g->desc->include_folder_count + 1),
                **end = missing;
    for (size_t i = include->angled && !kiln_path_is_absolute(path); i <= g->desc->include_folder_count; i++) {
        const char *folder = i ? g->desc->include_folders[i - 1] : kiln_path_folder(&g->arena, includer->name);
        source_file *file = from_disk(g->sources, kiln_path_join(&g->arena, folder, path));
        if (!file->error)
            return file;
        if (!kiln_os_error_is_missing(file->error) && !file->is_folder) {
            *failure =
                kiln_arena_format(&g->arena, "cannot read '%s': %s", file->name, kiln_os_error_text(file->error));
            return NULL;
        }
        *end++ = file;
        tried = kiln_arena_format(&g->arena, "%s%s%s", tried, *tried ? ", " : "tried ", file->name);
    }
    const char *hint = "";
    for (; missing < end && !*hint; missing++)
        hint = case_hint(g->sources, *missing);
    *failure = kiln_arena_format(&g->arena, "cannot find the include '%s' (%s)%s", include->spelling,
                                 *tried ? tried : "<...> is looked for in `include` folders, and there are none", hint);
    return NULL;
}

static uint32_t place_in_unit(gatherer *g, source_file *file) {
    uint32_t index = kiln_table_intern(&g->order, (kiln_span){(const char *)&file, sizeof file});
    g->order.entries[index].pointer = file;
    return index;
}

static void take_if_there(gatherer *g, const char *folder, const char *spelling) {
    /* Where ".." follows a link, some compilers cancel it against the name before it, and others ask the disk. */
    const char *path = kiln_path_join(&g->arena, folder, spelling), *ways[] = {path, kiln_path_normal(&g->arena, path)};
    for (size_t i = 0; i < KILN_COUNT(ways) && g->order.count < MOST_FILES_IN_A_UNIT; i++) {
        source_file *file = from_disk(g->sources, ways[i]);
        if (!file->error)
            place_in_unit(g, file);
    }
}

static void take_all(gatherer *g, const source_file *includer, const char *spelling) {
    const source_file *source = g->order.entries[0].pointer;
    take_if_there(g, kiln_path_folder(&g->arena, includer->name), spelling);
    take_if_there(g, kiln_path_folder(&g->arena, source->name), spelling);
    for (size_t i = 0; i < g->desc->include_folder_count; i++)
        take_if_there(g, g->desc->include_folders[i], spelling);
}

static void take_import(gatherer *g, const source_file *importer, const char *module) {
    size_t length = strlen(module) - (kiln_ends_with(module, ".slang") ? strlen(".slang") : 0);
    char *name = kiln_arena_copy(&g->arena, module, length);
    take_all(g, importer, module);
    for (int dashed = 0; dashed < 2; dashed++) {
        for (char *c = name; dashed && *c; c++)
            *c = (char)(*c == '_' ? '-' : *c);
        take_all(g, importer, kiln_arena_format(&g->arena, "%s.slang", name));
        take_all(g, importer, kiln_arena_format(&g->arena, "%s.slang-module", name));
    }
}

static void take_for_external(gatherer *g, source_file *file) {
    for (size_t i = 0; i < file->scan.includes.count; i++) {
        const kiln_scanned_include *include = &file->scan.includes.items[i];
        source_file *known = file->wrapped && kiln_text_equal(include->spelling, kiln_path_name(file->wrapped->name))
                                 ? file->wrapped
                                 : from_callback(g->sources, file, include);
        if (known && g->order.count < MOST_FILES_IN_A_UNIT)
            place_in_unit(g, known);
        else
            take_all(g, file, include->spelling);
    }
    for (size_t i = 0; i < file->scan.imports.count; i++)
        take_import(g, file, file->scan.imports.items[i]);
}

/* dxc and fxc also look beside each file that led to the includer, which may be any file of the unit. */
static void take_from_every_folder(gatherer *g) {
    kiln_table folders = {0}, spellings = {0};
    for (size_t i = 0; i < g->order.count; i++) {
        const source_file *file = g->order.entries[i].pointer;
        if (file->scan.includes.count)
            kiln_table_insert(&folders, kiln_span_of(kiln_path_folder(&g->arena, file->name)), NULL);
        for (size_t j = 0; j < file->scan.includes.count; j++)
            if (!file->scan.includes.items[j].angled)
                kiln_table_insert(&spellings, kiln_span_of(file->scan.includes.items[j].spelling), NULL);
    }
    for (size_t i = 0; i < folders.count; i++)
        for (size_t j = 0; j < spellings.count; j++)
            take_if_there(g, folders.entries[i].key.data, spellings.entries[j].key.data);
    kiln_table_free(&folders);
    kiln_table_free(&spellings);
}

static kiln_bundled_include resolve(gatherer *g, const source_file *includer, const kiln_scanned_include *include) {
    kiln_bundled_include resolved = {include->spelling, include->angled, KILN_INCLUDE_FAILS, ""};
    if (includer->wrapped && kiln_text_equal(include->spelling, WRAPPED_SPELLING)) {
        resolved.file = place_in_unit(g, includer->wrapped);
    } else if (g->order.count >= MOST_FILES_IN_A_UNIT) {
        resolved.failure = kiln_arena_format(&g->arena, "the includes reach more than %d files", MOST_FILES_IN_A_UNIT);
    } else {
        source_file *file = from_callback(g->sources, includer, include);
        file = file ? file : search(g, includer, include, &resolved.failure);
        if (file)
            resolved.file = place_in_unit(g, file->guarded ? file->guarded : file);
    }
    return resolved;
}

static kiln_unit *gather(kiln_sources *sources, const kiln_unit_desc *desc, source_file *source) {
    gatherer g = {.sources = sources, .desc = desc};
    KILN_ARRAY(kiln_bundled_file) files = {0};
    place_in_unit(&g, desc->preamble ? wrap(sources, source, desc->preamble, "") : source);
    for (size_t i = 0; i < g.order.count; i++) {
        source_file *file = g.order.entries[i].pointer;
        if (sources->is_external)
            take_for_external(&g, file);
        if (desc->searches_includers && i + 1 == g.order.count)
            take_from_every_folder(&g);
        size_t count = sources->is_external ? 0 : file->scan.includes.count;
        kiln_bundled_include *includes = KILN_ARENA_NEW(&g.arena, kiln_bundled_include, count);
        for (size_t j = 0; j < count; j++)
            includes[j] = resolve(&g, file, &file->scan.includes.items[j]);
        KILN_PUSH(files,
                  (kiln_bundled_file){file->name, file->text->digest, file->scan.hazards, includes, (uint32_t)count});
    }

    kiln_unit *unit = KILN_ARENA_NEW(&sources->arena, kiln_unit, 1);
    unit->scan_count = files.count;
    unit->scans = KILN_ARENA_NEW(&sources->arena, const kiln_scan *, files.count + 1);
    kiln_blob **texts = KILN_ARENA_NEW(&g.arena, kiln_blob *, files.count);
    for (size_t i = 0; i < files.count; i++) {
        const source_file *file = g.order.entries[i].pointer;
        texts[i] = file->text;
        unit->scans[i] = &file->scan;
        unit->uses_pragma_once |= file->guarded != NULL;
    }
    unit->bundle = kiln_bundle_create(source->name, &(kiln_listing){files.items, (uint32_t)files.count}, texts);
    free(files.items);
    kiln_table_free(&g.order);
    kiln_arena_free(&g.arena);
    return unit;
}

kiln_result kiln_sources_unit(kiln_sources *sources, const kiln_unit_desc *desc, kiln_location where,
                              const kiln_reporter *reporter, kiln_unit **out) {
    if (desc->for_external) {
        sources->external = sources->external ? sources->external : kiln_sources_create(&sources->desc);
        sources = sources->external;
        sources->is_external = true;
    }
    source_file *source =
        desc->text.data ? from_memory(sources, desc->source, desc->text) : from_disk(sources, desc->source);
    if (source->error)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "source.unreadable", where, "cannot read the source '%s': %s%s",
                         source->name, kiln_os_error_text(source->error), case_hint(sources, source));
    kiln_buffer key = {0};
    kiln_buffer_add(&key, &source, sizeof source);
    kiln_put_number(&key, desc->searches_includers);
    kiln_put_number(&key, desc->preamble != NULL);
    kiln_put_text(&key, desc->preamble ? desc->preamble : "");
    for (size_t i = 0; i < desc->include_folder_count; i++)
        kiln_put_text(&key, desc->include_folders[i]);
    kiln_table_entry *entry = kiln_table_insert(&sources->units, kiln_buffer_span(&key), NULL);
    kiln_buffer_free(&key);
    if (!entry->pointer)
        entry->pointer = gather(sources, desc, source);
    *out = entry->pointer;
    return KILN_OK;
}
