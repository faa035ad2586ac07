#include "pipeline/compiler/worker/sandbox.h"

#include "pipeline/source/scan.h"
#include "system/path.h"

enum {
    DEEPEST = 64
};
#define LEVEL "/" KILN_LEVEL_NAME

static bool fail(kiln_running_task *r, const char *what, const char *why) {
    return kiln_task_fail(r, "compiler.sandbox", "%s: %s", what, why);
}

/* The task may come from another machine, so nothing that it says of itself is trusted. */
static bool measure_depth(kiln_running_task *r, const kiln_external *external, kiln_scan *scan, size_t *depth) {
    size_t start = 0;
    bool is_absolute = false;
    for (uint32_t i = 0; i < r->listing.file_count; i++) {
        const char *name = r->listing.files[i].name;
        start = KILN_MAX(start, kiln_count_climbs(kiln_span_of(name)));
        is_absolute |= kiln_path_is_absolute(name);
        if (!i || !kiln_is_precompiled_module(kiln_span_of(name)))
            kiln_scan_text(scan, r->texts[i]);
    }
    for (kiln_cursor folders = kiln_cursor_over(r->options.include_folders); folders.left;) {
        kiln_span folder = kiln_take_span(&folders);
        start = KILN_MAX(start, kiln_count_climbs(folder));
        is_absolute |= kiln_path_is_absolute(folder.data);
    }
    for (size_t i = 0; i < external->companion_count; i++)
        start = KILN_MAX(start, kiln_count_climbs(kiln_span_of(external->companions[i].name)));
    for (kiln_cursor defines = kiln_cursor_over(r->task->defines); defines.left;)
        kiln_scan_text(scan, kiln_take_span(&defines));
    *depth = 1 + start + scan->most_climbs;
    bool escapes = !r->options.stays_local && kiln_scans_reach_outside((const kiln_scan *[]){scan}, 1);
    return (!is_absolute && !escapes && *depth <= DEEPEST) ||
           fail(r, "this job is refused", "it could read files outside its own sources");
}

/* "sub/../x.h" needs the folder sub, even if no file of the job is in it. */
static void create_passed_folders(kiln_running_task *r, const kiln_scan *scan, const char *root) {
    kiln_arena *arena = &r->arena;
    for (size_t i = 0; i < scan->includes.count; i++) {
        const char *spelling = scan->includes.items[i].spelling, *climb = strstr(spelling, "/../");
        for (uint32_t j = 0; climb && !strchr("/.", *spelling) && j < r->listing.file_count; j++)
            kiln_folder_create(kiln_path_normal(
                arena, kiln_arena_format(arena, "%s/%s/%.*s", root, kiln_path_folder(arena, r->listing.files[j].name),
                                         (int)(climb - spelling), spelling)));
    }
}

static bool place_companion(kiln_running_task *r, const kiln_companion *companion, const char *root) {
    const char *path = kiln_path_normal(&r->arena, kiln_path_join(&r->arena, root, companion->name));
    if (companion->placement == KILN_PLACED_AS_LINK) {
        int error = kiln_temporary_link(path, companion->path);
        return !error || fail(r, companion->name, kiln_os_error_text(error));
    }
    kiln_buffer bytes = {0};
    int error = kiln_file_read(companion->path, &bytes, NULL);
    kiln_digest digest = kiln_digest_of(kiln_buffer_span(&bytes));
    bool is_same = !error && kiln_digest_equal(&digest, &companion->digest);
    if (is_same)
        error = kiln_temporary_write(path, kiln_buffer_span(&bytes));
    kiln_buffer_free(&bytes);
    if (!is_same)
        return fail(r, companion->name, "it was replaced while it was in use; start again");
    return !error || fail(r, companion->name, kiln_os_error_text(error));
}

static bool create(kiln_running_task *r, const kiln_external *external, kiln_scan *scan, kiln_sandbox *sandbox) {
    kiln_arena *arena = &r->arena;
    size_t depth;
    if (!measure_depth(r, external, scan, &depth))
        return false;
    if (kiln_temporary_folder_private(&sandbox->top))
        return fail(r, "cannot make a temporary folder", "check TMPDIR");
    sandbox->root = sandbox->top.path;
    for (size_t i = 0; i < depth; i++) {
        sandbox->root = kiln_arena_format(arena, "%s" LEVEL, sandbox->root);
        sandbox->way_up = kiln_arena_format(arena, "../%s", sandbox->way_up);
    }
    int error = kiln_folder_create(sandbox->root);
    create_passed_folders(r, scan, sandbox->root);
    for (kiln_cursor folders = kiln_cursor_over(r->options.include_folders); folders.left;)
        kiln_folder_create(kiln_path_normal(arena, kiln_path_join(arena, sandbox->root, kiln_take_text(&folders))));
    for (uint32_t i = 0; i < r->listing.file_count && !error; i++)
        error = kiln_temporary_write(
            kiln_path_normal(arena, kiln_path_join(arena, sandbox->root, r->listing.files[i].name)), r->texts[i]);
    if (error)
        return fail(r, "cannot write the sources to a temporary folder", kiln_os_error_text(error));
    for (size_t i = 0; i < external->companion_count; i++)
        if (!place_companion(r, &external->companions[i], sandbox->root))
            return false;
    return true;
}

bool kiln_sandbox_create(kiln_running_task *r, const kiln_external *external, kiln_sandbox *sandbox) {
    *sandbox = (kiln_sandbox){.way_up = ""};
    kiln_scan scan = {0};
    bool ok = create(r, external, &scan, sandbox);
    sandbox->may_compose_include = scan.includes_computed && scan.stringifies;
    kiln_scan_free(&scan);
    return ok;
}

void kiln_sandbox_scrub(const kiln_sandbox *sandbox, kiln_span text, kiln_buffer *out) {
    const char *top = sandbox->top.path;
    if (!top) {
        kiln_buffer_add(out, text.data, text.size);
        return;
    }
    size_t top_size = strlen(top), level_size = strlen(LEVEL), depth = strlen(sandbox->way_up) / 3;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        if ((size_t)(end - at) < top_size || memcmp(at, top, top_size) != 0) {
            kiln_buffer_add_char(out, *at++);
            continue;
        }
        size_t levels = 0;
        for (at += top_size; (size_t)(end - at) >= level_size && levels < depth && memcmp(at, LEVEL, level_size) == 0;
             at += level_size)
            levels++;
        at += at < end && *at == '/';
        kiln_buffer_add(out, sandbox->way_up, 3 * (depth - levels));
    }
}
