#include "pipeline/source/sources.h"

#include "core/text.h"
#include "pipeline/source/gather.h"
#include "system/decode.h"
#include "system/path.h"

struct kiln_sources {
    kiln_sources_desc desc;
    kiln_source_files embedded, external;
    kiln_folder_index *index;
    kiln_table derived, units;
    kiln_arena arena;
};

kiln_sources *kiln_sources_create(const kiln_sources_desc *desc) {
    kiln_sources *sources = KILN_NEW(kiln_sources, 1);
    sources->desc = *desc;
    sources->embedded.desc = sources->external.desc = &sources->desc;
    sources->external.is_external = true;
    sources->index = kiln_folder_index_create(desc->root, desc->inputs);
    return sources;
}

void kiln_sources_destroy(kiln_sources *sources) {
    if (!sources)
        return;
    for (size_t i = 0; i < sources->units.count; i++)
        kiln_bundle_release(((kiln_unit *)sources->units.entries[i].pointer)->bundle);
    kiln_source_files_free(&sources->embedded);
    kiln_source_files_free(&sources->external);
    kiln_folder_index_destroy(sources->index);
    kiln_table_free(&sources->derived);
    kiln_table_free(&sources->units);
    kiln_arena_free(&sources->arena);
    free(sources);
}

const char *kiln_sources_relative(kiln_sources *sources, const char *path) {
    return kiln_source_relative_name(&sources->external, path);
}

static bool is_missing(const kiln_source_file *file) {
    return file->error && (kiln_os_error_is_missing(file->error) || file->is_folder);
}

/* `folder` is null for an include that is looked for only in the include folders. */
static const char *describe_missing(kiln_gatherer *g, const char *folder, const char *path) {
    size_t count = kiln_path_is_absolute(path) ? 0 : g->desc->include_folder_count;
    if (!folder && !count)
        return "<...> is looked for in `include` folders, and there are none";
    kiln_buffer tried = {0};
    for (size_t i = !folder; i <= KILN_MIN(count, KILN_FOLDERS_TRIED); i++) {
        const char *place = kiln_path_join(&g->arena, i ? g->desc->include_folders[i - 1] : folder, path);
        kiln_buffer_format(&tried, "%s%s", tried.size ? ", " : "tried ", kiln_source_from_disk(g->files, place)->name);
    }
    if (count > KILN_FOLDERS_TRIED)
        kiln_buffer_format(&tried, " and %zu more", count - KILN_FOLDERS_TRIED);
    return kiln_buffer_keep(&tried, &g->arena).data;
}

/* The first file that is there, even if it cannot be read. */
static kiln_source_file *search_as_written(kiln_gatherer *g, const char *folder, const char *path) {
    kiln_source_file *file = folder ? kiln_source_from_disk(g->files, kiln_path_join(&g->arena, folder, path)) : NULL;
    if (file && !is_missing(file))
        return file;
    size_t count = 0;
    const char **folders = kiln_path_is_absolute(path) ? NULL : kiln_gather_folders_to_try(g, path, &count);
    for (size_t i = 0; i < count; i++) {
        file = kiln_source_from_disk(g->files, kiln_path_join(&g->arena, folders[i], path));
        if (!is_missing(file))
            return file;
    }
    return NULL;
}

static kiln_source_file *search(kiln_gatherer *g, const kiln_source_file *includer, const kiln_scanned_include *include,
                                const char **failure) {
    const char *path = kiln_path_with_slashes(&g->arena, include->spelling), *ambiguity = NULL;
    bool is_absolute = kiln_path_is_absolute(path);
    const char *folder = include->angled && !is_absolute ? NULL : kiln_path_folder(&g->arena, includer->name);
    kiln_source_file *file = search_as_written(g, folder, path);
    if (!file && folder)
        file = kiln_gather_first_match(g, kiln_gather_find_beside(g, folder, path), &ambiguity);
    if (!file && !is_absolute)
        file = kiln_gather_first_match(g, kiln_gather_find_in_folders(g, path), &ambiguity);
    if (file && !file->error)
        return file;
    if (file)
        *failure = kiln_arena_format(&g->arena, "cannot read '%s': %s", file->name, kiln_os_error_text(file->error));
    else if (ambiguity)
        *failure = kiln_arena_format(&g->arena, "cannot include '%s': %s", include->spelling, ambiguity);
    else
        *failure = kiln_arena_format(&g->arena, "cannot find the include '%s' (%s)", include->spelling,
                                     describe_missing(g, folder, path));
    return NULL;
}

static uint32_t place_in_unit(kiln_gatherer *g, kiln_source_file *file) {
    uint32_t index = kiln_table_intern(&g->order, (kiln_span){(const char *)&file, sizeof(void *)});
    g->order.entries[index].pointer = file;
    return index;
}

static kiln_bundled_include resolve(kiln_gatherer *g, const kiln_source_file *includer,
                                    const kiln_scanned_include *include) {
    kiln_bundled_include resolved = {include->spelling, include->angled, KILN_INCLUDE_FAILS, ""};
    if (includer->wrapped && kiln_text_equal(include->spelling, KILN_WRAPPED_SPELLING)) {
        resolved.file = place_in_unit(g, includer->wrapped);
        return resolved;
    }
    if (g->order.count >= KILN_MOST_FILES_IN_A_UNIT) {
        resolved.failure =
            kiln_arena_format(&g->arena, "the includes reach more than %d files", KILN_MOST_FILES_IN_A_UNIT);
        return resolved;
    }
    kiln_source_file *file = kiln_source_from_callback(g->files, includer, include);
    file = file ? file : search(g, includer, include, &resolved.failure);
    if (file && file->fault.message)
        resolved.failure = kiln_arena_format(&g->arena, "%s:%u:%u: %s", file->name, (unsigned)file->fault.where.line,
                                             (unsigned)file->fault.where.column, file->fault.message);
    else if (file)
        resolved.file = place_in_unit(g, file->guarded ? file->guarded : file);
    return resolved;
}

/* For the embedded compiler, `order` grows as includes are resolved. */
static kiln_unit *create_unit(kiln_sources *sources, kiln_gatherer *g, const char *source_name) {
    KILN_ARRAY(kiln_bundled_file) files = {0};
    for (size_t i = 0; i < g->order.count; i++) {
        const kiln_source_file *file = g->order.entries[i].pointer;
        size_t count = g->desc->for_external ? 0 : file->scan.includes.count;
        kiln_bundled_include *includes = KILN_ARENA_NEW(&g->arena, kiln_bundled_include, count);
        for (size_t j = 0; j < count; j++)
            includes[j] = resolve(g, file, &file->scan.includes.items[j]);
        KILN_PUSH(files,
                  (kiln_bundled_file){file->name, file->text->digest, file->scan.hazards, includes, (uint32_t)count});
    }

    kiln_unit *unit = KILN_ARENA_NEW(&sources->arena, kiln_unit, 1);
    unit->scan_count = files.count;
    unit->scans = KILN_ARENA_NEW(&sources->arena, const kiln_scan *, files.count + 1);
    kiln_blob **texts = KILN_ARENA_NEW(&g->arena, kiln_blob *, files.count);
    for (size_t i = 0; i < files.count; i++) {
        const kiln_source_file *file = g->order.entries[i].pointer;
        texts[i] = file->text;
        unit->scans[i] = &file->scan;
        unit->uses_pragma_once |= file->guarded != NULL;
    }
    unit->bundle = kiln_bundle_create(source_name, &(kiln_listing){files.items, (uint32_t)files.count}, texts);
    free(files.items);
    return unit;
}

static kiln_result read_source(kiln_gatherer *g, kiln_location where, const kiln_reporter *reporter,
                               kiln_source_file **out) {
    const kiln_unit_desc *desc = g->desc;
    kiln_source_file *source = desc->text.data ? kiln_source_from_memory(g->files, desc->source, desc->text)
                                               : kiln_source_from_disk(g->files, desc->source);
    const char *ambiguity = NULL;
    if (is_missing(source)) {
        const char *folder = kiln_path_folder(&g->arena, desc->source), *name = kiln_path_name(desc->source);
        kiln_source_file *other = kiln_gather_first_match(g, kiln_gather_find_beside(g, folder, name), &ambiguity);
        source = other ? other : source;
    }
    if (source->error)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "source.unreadable", where, "cannot read the source '%s': %s",
                         source->name, ambiguity ? ambiguity : kiln_os_error_text(source->error));
    if (source->fault.message)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "text.encoding", source->fault.where, "%s", source->fault.message);
    *out = source;
    return KILN_OK;
}

static void put_unit_key(kiln_buffer *key, const kiln_unit_desc *desc, const kiln_source_file *source) {
    kiln_buffer_add(key, &source, sizeof(void *));
    kiln_put_number(key, desc->searches_includers);
    kiln_put_number(key, desc->preamble != NULL);
    kiln_put_text(key, desc->preamble ? desc->preamble : "");
    kiln_put_text(key, desc->own_folder ? desc->own_folder : "");
    kiln_put_number(key, desc->include_folder_count);
    for (size_t i = 0; i < desc->include_folder_count; i++)
        kiln_put_text(key, desc->include_folders[i]);
}

bool kiln_could_lead_to_file(const char *value) {
    return *value == '/' || strpbrk(value, "\"<#") || strstr(value, "__has_include");
}

static void add_values(kiln_gatherer *g, const kiln_define *defines, size_t count, kiln_buffer *key) {
    for (size_t i = 0; g->desc->for_external && i < count; i++) {
        if (!kiln_could_lead_to_file(defines[i].value))
            continue;
        kiln_put_text(key, defines[i].value);
        /* After a word, since a `#` that starts a line is a directive's. */
        kiln_scan_text(&g->values, kiln_span_of(kiln_arena_format(&g->arena, "_ %s", defines[i].value)));
    }
}

static kiln_result gather(kiln_gatherer *g, kiln_source_file *source, kiln_location where,
                          const kiln_reporter *reporter) {
    const char *preamble = g->desc->preamble;
    kiln_source_file *first = preamble ? kiln_source_with_preamble(g->files, source, preamble) : source;
    kiln_span text = kiln_blob_span(source->text);
    if (!first)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "source.preamble",
                         kiln_locate_in_text(source->name, text, kiln_source_find_version(text.data).data),
                         "this source has a #version, and so has its `preamble`; keep one of them");
    if (!g->desc->for_external) {
        place_in_unit(g, first);
        return KILN_OK;
    }
    kiln_gather_for_external(g, first);
    return kiln_gather_refuse_ways_out(g, where, reporter);
}

static kiln_result find_unit(kiln_sources *sources, kiln_gatherer *g, kiln_source_file *source, kiln_location where,
                             const kiln_reporter *reporter, kiln_unit **out) {
    kiln_buffer key = {0};
    put_unit_key(&key, g->desc, source);
    add_values(g, g->desc->defines, g->desc->define_count, &key);
    add_values(g, g->desc->axes, g->desc->axis_count, &key);
    const kiln_table_entry *known = kiln_table_find(&sources->units, kiln_buffer_span(&key));
    kiln_result result = known ? KILN_OK : gather(g, source, where, reporter);
    if (!result) {
        *out = known ? known->pointer : create_unit(sources, g, source->name);
        kiln_table_insert(&sources->units, kiln_buffer_span(&key), NULL)->pointer = *out;
    }
    kiln_buffer_free(&key);
    return result;
}

kiln_result kiln_sources_unit(kiln_sources *sources, const kiln_unit_desc *desc, kiln_location where,
                              const kiln_reporter *reporter, kiln_unit **out) {
    kiln_gatherer g = {.desc = desc,
                       .files = desc->for_external ? &sources->external : &sources->embedded,
                       .index = sources->index,
                       .derived = &sources->derived};
    kiln_source_file *source;
    kiln_result result = read_source(&g, where, reporter, &source);
    if (!result)
        result = find_unit(sources, &g, source, where, reporter, out);
    kiln_scan_free(&g.values);
    kiln_table_free(&g.order);
    kiln_arena_free(&g.arena);
    return result;
}
