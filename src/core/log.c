#include "core/log.h"

void kiln_log_add(kiln_buffer *log, const kiln_diagnostic *diagnostic) {
    kiln_put_number(log, diagnostic->severity);
    kiln_put_text(log, diagnostic->id);
    kiln_put_text(log, diagnostic->file ? diagnostic->file : "");
    kiln_put_number(log, diagnostic->line);
    kiln_put_number(log, diagnostic->column);
    kiln_put_text(log, diagnostic->message);
}

static void add_reported(void *log, const kiln_diagnostic *diagnostic) {
    kiln_log_add(log, diagnostic);
}

kiln_reporter kiln_log_reporter(kiln_buffer *log) {
    return (kiln_reporter){add_reported, log};
}

bool kiln_log_next(kiln_cursor *log, kiln_diagnostic *diagnostic) {
    if (!log->left)
        return false;
    diagnostic->severity = (kiln_severity)kiln_take_below(log, KILN_SEVERITY_NOTE + 1);
    diagnostic->id = kiln_take_text(log);
    const char *file = kiln_take_text(log);
    diagnostic->file = *file ? file : NULL;
    diagnostic->line = (uint32_t)kiln_take_number(log);
    diagnostic->column = (uint32_t)kiln_take_number(log);
    diagnostic->message = kiln_take_text(log);
    return !log->failed;
}

void kiln_log_replay(kiln_span log, const kiln_reporter *reporter) {
    kiln_cursor cursor = kiln_cursor_over(log);
    kiln_diagnostic diagnostic;
    while (reporter && reporter->report && kiln_log_next(&cursor, &diagnostic))
        reporter->report(reporter->user, &diagnostic);
}
