/* Sending diagnostics. Nothing here allocates, so a message is cut at about 4 KB. A null reporter discards. */
#ifndef KILN_CORE_REPORT_H
#define KILN_CORE_REPORT_H

#include "core/base.h"

#include <stdarg.h>

typedef struct kiln_location {
    const char *file;
    uint32_t line, column;
} kiln_location;

#define KILN_NOWHERE ((kiln_location){0})
#define KILN_IN_FILE(path) ((kiln_location){.file = (path)})

void kiln_report_list(const kiln_reporter *reporter, kiln_severity severity, const char *id, kiln_location where,
                      const char *format, va_list arguments) KILN_PRINTF(5, 0);
void kiln_report(const kiln_reporter *reporter, kiln_severity severity, const char *id, kiln_location where,
                 const char *format, ...) KILN_PRINTF(5, 6);

/* Reports an error and gives `result`. A macro, so that analysers see which result comes back. */
#define KILN_FAIL(reporter, result, id, where, ...) \
    (kiln_report((reporter), KILN_SEVERITY_ERROR, (id), (where), __VA_ARGS__), (kiln_result)(result))

const char *kiln_severity_name(kiln_severity severity);
/* Turns each control character but tabs and line ends into '?', for text that goes to a terminal. */
void kiln_hide_controls(char *text);

#endif
