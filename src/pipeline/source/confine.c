/* Keeps an external compiler inside the frozen copy. A path that would lead out of it is rewritten where it is written
 * plainly, and refused where a macro passes it on. */
#include "pipeline/source/gather.h"

#include "core/text.h"
#include "system/decode.h"
#include "system/path.h"

static kiln_source_file *find_absolute(kiln_gatherer *g, const char *path) {
    if (!kiln_path_is_absolute(path))
        return NULL;
    kiln_source_file *file = kiln_source_from_disk(g->files, path);
    const char *ambiguity = NULL;
    return file->error ? kiln_gather_first_match(g, kiln_gather_find_beside(g, ".", path), &ambiguity) : file;
}

static const char *redirect_import(kiln_gatherer *g, kiln_source_file *from, const char *module) {
    const char *names[KILN_MOST_NAMES_OF_A_MODULE];
    for (size_t i = 0, count = kiln_gather_name_module(g, module, names); i < count; i++) {
        kiln_source_file *target = find_absolute(g, names[i]);
        if (!target)
            continue;
        const char *path = kiln_source_name_in(g->files, from, target);
        return kiln_is_precompiled_module(kiln_span_of(path))
                   ? kiln_arena_copy(&g->arena, path, strlen(path) - strlen("-module"))
                   : path;
    }
    return NULL;
}

/* The copy has no links, so there ".." after a linked folder would lead to another file than it does on the disk. */
static const char *redirect_past_link(kiln_gatherer *g, kiln_source_file *from, const char *path, bool angled) {
    for (size_t i = angled; i <= g->desc->include_folder_count; i++) {
        const char *folder = i ? g->desc->include_folders[i - 1] : kiln_path_folder(&g->arena, from->name);
        kiln_source_file *target = kiln_source_from_disk(g->files, kiln_path_join(&g->arena, folder, path));
        if (target->error)
            continue;
        const char *in_copy = kiln_path_join(&g->arena, kiln_source_relative_name(g->files, folder), path);
        return kiln_text_equal(kiln_path_normal(&g->arena, in_copy), kiln_path_normal(&g->arena, target->name))
                   ? NULL
                   : kiln_source_name_in(g->files, from, target);
    }
    return NULL;
}

/* Slang cancels ".." against the name before it, wherever it runs. */
static bool may_pass_link(const kiln_gatherer *g, const char *path) {
    return !g->desc->own_folder && strstr(path, "../");
}

/* The quoted path to write instead of one that would lead out of the copy, or null if it does not. */
static const char *redirect(kiln_gatherer *g, kiln_source_file *from, const kiln_written_path *written) {
    const char *path = kiln_arena_copy(&g->arena, written->path.data, written->path.size), *own = g->desc->own_folder;
    bool is_absolute = kiln_is_absolute_anywhere(path);
    if (!is_absolute && may_pass_link(g, path) && written->use != KILN_PATH_IMPORTED)
        return redirect_past_link(g, from, path, written->angled);
    if (!is_absolute && !(written->angled && own))
        return NULL;
    const char *missing = is_absolute ? kiln_arena_format(&g->arena, KILN_NO_SUCH_FILE "%s", path) : NULL;
    if (written->use == KILN_PATH_IMPORTED) {
        const char *module = redirect_import(g, from, path);
        return module ? module : missing;
    }
    kiln_source_file *target =
        kiln_source_from_callback(g->files, from, &(kiln_scanned_include){path, written->angled});
    if (!target)
        target = is_absolute ? find_absolute(g, path)
                             : kiln_source_from_disk(g->files, kiln_path_join(&g->arena, own, path));
    return target && !target->error ? kiln_source_name_in(g->files, from, target) : missing;
}

static kiln_source_file *redirect_all(kiln_gatherer *g, kiln_source_file *file) {
    kiln_span text = kiln_blob_span(file->text);
    kiln_source_file draft = {.name = file->name};
    kiln_buffer rewritten = {0};
    size_t done = 0, from = 0;
    for (kiln_written_path written; kiln_source_find_path(text, from, &written);) {
        size_t start = (size_t)(written.path.data - text.data) - 1;
        from = start + written.path.size + 2;
        const char *path = redirect(g, &draft, &written);
        if (!path)
            continue;
        kiln_buffer_add(&rewritten, text.data + done, start - done);
        kiln_buffer_format(&rewritten, "\"%s\"", path);
        done = from;
    }
    if (!done)
        return file;
    kiln_buffer_add(&rewritten, text.data + done, text.size - done);
    kiln_source_file *copy = kiln_source_create(g->files, file->name, kiln_buffer_span(&rewritten));
    kiln_buffer_free(&rewritten);
    copy->wrapped = file->wrapped;
    copy->named = draft.named;
    for (size_t i = 0; i < file->named.count; i++)
        KILN_PUSH(copy->named, file->named.items[i]);
    return copy;
}

static bool could_lead_out(const kiln_scan *scan, const char *own_folder) {
    bool could = scan->includes_absolute;
    for (size_t i = 0; i < scan->includes.count; i++)
        could |= own_folder && scan->includes.items[i].angled;
    for (size_t i = 0; i < scan->imports.count; i++)
        could |= kiln_is_absolute_anywhere(scan->imports.items[i]);
    return could;
}

kiln_source_file *kiln_gather_keep_inside(kiln_gatherer *g, kiln_source_file *file) {
    const char *own = g->desc->own_folder;
    bool climbs = false;
    for (size_t i = 0; i < file->scan.includes.count; i++)
        climbs |= may_pass_link(g, file->scan.includes.items[i].spelling);
    if (!climbs && !could_lead_out(&file->scan, own))
        return file;
    kiln_buffer purpose = {0};
    kiln_buffer_format(&purpose, "for %s", own ? own : "");
    for (size_t i = 0; climbs && i < g->desc->include_folder_count; i++)
        kiln_buffer_format(&purpose, "\n%s", g->desc->include_folders[i]);
    uint32_t at = kiln_gather_derivation(g, file, purpose.data);
    kiln_buffer_free(&purpose);
    if (!g->derived->entries[at].pointer)
        g->derived->entries[at].pointer = redirect_all(g, file);
    return g->derived->entries[at].pointer;
}

/* With `#`, a macro can go on from a folder's path to a file's. */
static bool is_on_disk(kiln_gatherer *g, const char *path, bool counts_folders) {
    const char *names[KILN_MOST_NAMES_OF_A_MODULE];
    for (size_t i = 0, count = kiln_gather_name_module(g, path, names); i < count; i++) {
        const kiln_source_file *file = kiln_source_from_disk(g->files, names[i]);
        if (!file->error || (counts_folders && file->is_folder))
            return true;
    }
    return false;
}

static const char *find_way_out(kiln_gatherer *g, const kiln_scan *scan, bool stringifies) {
    for (size_t i = 0; i < scan->paths.count; i++) {
        const kiln_table_entry *path = &scan->paths.entries[i];
        bool is_enclosed = path->number & KILN_PATH_ENCLOSED;
        if (path->number & KILN_PATH_IN_CODE && (is_enclosed || stringifies) && kiln_path_is_absolute(path->key.data) &&
            is_on_disk(g, path->key.data, !is_enclosed))
            return path->key.data;
    }
    return NULL;
}

static kiln_location locate(const kiln_source_file *file, const char *words) {
    kiln_span text = kiln_blob_span(file->text);
    const char *at = strstr(text.data, words);
    return at && !file->wrapped ? kiln_locate_in_text(file->name, text, at)
                                : KILN_IN_FILE(file->wrapped ? file->wrapped->name : file->name);
}

kiln_result kiln_gather_refuse_ways_out(kiln_gatherer *g, kiln_location where, const kiln_reporter *reporter) {
    const kiln_source_file *tester = NULL;
    bool could_open = false, stringifies = g->values.stringifies;
    for (size_t i = 0; i < g->order.count; i++) {
        const kiln_source_file *file = g->order.entries[i].pointer;
        tester = !tester && file->scan.tests_computed ? file : tester;
        could_open |= file->scan.includes_computed || file->scan.includes_absolute || file->scan.imports.count;
        stringifies |= file->scan.stringifies;
    }
    /* An #include of such a path fails if Kiln did not foresee it, but a test would quietly find nothing. */
    if (tester && stringifies)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "source.untracked", locate(tester, "__has_include"),
                         "__has_include gets its path from a macro, and a macro of this shader makes text with `#`, so "
                         "Kiln cannot tell which files it may look for; write the path here in quotes");
    const char *path = could_open ? find_way_out(g, &g->values, stringifies) : NULL;
    for (size_t i = 0; could_open && !path && i < g->order.count; i++) {
        const kiln_source_file *file = g->order.entries[i].pointer;
        path = find_way_out(g, &file->scan, stringifies);
        where = path ? locate(file, path) : where;
    }
    if (!path)
        return KILN_OK;
    return KILN_FAIL(
        reporter, KILN_ERROR_INPUT, "source.untracked", where,
        "a macro could hand the absolute path '%s' to the compiler, which would then read a file that Kiln "
        "has not frozen; write it in the #include or import itself, or name its folder in `include`",
        path);
}
