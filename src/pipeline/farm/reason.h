/* Filling in a kiln_farm_reason. */
#ifndef KILN_FARM_REASON_H
#define KILN_FARM_REASON_H

#include "core/text.h"
#include "system/process.h"

#include <kiln/farm.h>
#include <stdarg.h>
#include <stdio.h>

/* Control characters become spaces: the words may come from another machine, and will reach a terminal. */
static inline KILN_PRINTF(2, 3) void kiln_reason_set(kiln_farm_reason *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    for (char *at = reason->text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            *at = ' ';
}

/* "`what` (how it ended: the last line of its log)". */
static inline void kiln_reason_set_exit(kiln_farm_reason *reason, const char *what, const kiln_pool_exit *ended) {
    kiln_span line = kiln_last_line(ended->log);
    kiln_reason_set(reason, "%s (%s%s%.*s)", what, ended->end.text, line.size ? ": " : "", (int)line.size, line.data);
}

#endif
