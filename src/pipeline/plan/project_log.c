#include "pipeline/plan/project_log.h"

#include "core/log.h"
#include "core/text.h"
#include "system/path.h"

const char *kiln_shown_path(const kiln_project_place *place, kiln_arena *arena, const char *path) {
    size_t length = strlen(place->root);
    if (kiln_starts_with(path, place->root) && path[length] == '/')
        path += length + 1;
    return kiln_path_join(arena, place->shown_folder, path);
}

void kiln_report_with_shown_path(const kiln_project_place *place, const kiln_diagnostic *diagnostic,
                                 const kiln_reporter *to) {
    if (!to || !to->report)
        return;
    kiln_arena arena = {0};
    kiln_diagnostic shown = *diagnostic;
    shown.file = shown.file ? kiln_shown_path(place, &arena, shown.file) : NULL;
    to->report(to->user, &shown);
    kiln_arena_free(&arena);
}

static void report(void *user, const kiln_diagnostic *diagnostic) {
    kiln_project_log *log = user;
    size_t start = log->bytes.size;
    kiln_log_add(&log->bytes, diagnostic);
    if (diagnostic->severity != KILN_SEVERITY_NOTE &&
        !kiln_table_add(&log->seen, (kiln_span){log->bytes.data + start, log->bytes.size - start})) {
        kiln_buffer_truncate(&log->bytes, start);
        return;
    }
    log->warning_count += diagnostic->severity == KILN_SEVERITY_WARNING;
    kiln_report_with_shown_path(log->place, diagnostic, log->to);
}

void kiln_project_log_begin(kiln_project_log *log, const kiln_project_place *place, const kiln_reporter *to) {
    *log = (kiln_project_log){{report, log}, place, .to = to};
}

void kiln_project_log_free(kiln_project_log *log) {
    kiln_buffer_free(&log->bytes);
    kiln_table_free(&log->seen);
}
