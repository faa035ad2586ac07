#include "core/report.h"

#include <stdio.h>

enum {
    KILN_MESSAGE_SIZE = 4096
};

void kiln_report_list(const kiln_reporter *reporter, kiln_severity severity, const char *id, kiln_location where,
                      const char *format, va_list arguments) {
    if (!reporter || !reporter->report)
        return;
    char message[KILN_MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, arguments);
    kiln_diagnostic diagnostic = {severity, id, where.file, where.line, where.column, message};
    reporter->report(reporter->user, &diagnostic);
}

void kiln_report(const kiln_reporter *reporter, kiln_severity severity, const char *id, kiln_location where,
                 const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kiln_report_list(reporter, severity, id, where, format, arguments);
    va_end(arguments);
}

const char *kiln_severity_name(kiln_severity severity) {
    return severity == KILN_SEVERITY_ERROR ? "error" : severity == KILN_SEVERITY_WARNING ? "warning" : "note";
}

void kiln_hide_controls(char *text) {
    for (; *text; text++) {
        bool is_layout = *text == '\n' || *text == '\t' || (*text == '\r' && text[1] == '\n');
        if (!is_layout && ((unsigned char)*text < ' ' || *text == '\x7F'))
            *text = '?';
    }
}

static void print_diagnostic(void *user, const kiln_diagnostic *diagnostic) {
    (void)user;
    /* Editors' problem matchers want a column, and some compilers give none. */
    char position[32] = "";
    if (diagnostic->file && diagnostic->line)
        snprintf(position, sizeof position, ":%u:%u", (unsigned)diagnostic->line,
                 (unsigned)KILN_MAX(diagnostic->column, 1U));
    char line[4 * KILN_MESSAGE_SIZE];
    snprintf(line, sizeof line, "%s%s: %s: %s", diagnostic->file ? diagnostic->file : "kiln", position,
             kiln_severity_name(diagnostic->severity), diagnostic->message);
    kiln_hide_controls(line);
    fprintf(stderr, "%s\n", line);
}

kiln_reporter kiln_stderr_reporter(void) {
    return (kiln_reporter){.report = print_diagnostic};
}
