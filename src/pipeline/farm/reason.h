/* Filling in a kiln_farm_reason. */
#ifndef KILN_FARM_REASON_H
#define KILN_FARM_REASON_H

#include "core/cursor.h"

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

/* "`what` (`how`: the last line of `output`)". */
static inline void kiln_reason_set_end(kiln_farm_reason *reason, const char *what, const char *how,
                                       const char *output) {
    size_t end = strlen(output);
    while (end && (unsigned char)output[end - 1] <= ' ')
        end--;
    size_t start = end;
    while (start && output[start - 1] != '\n')
        start--;
    kiln_reason_set(reason, "%s (%s%s%.*s)", what, how, end ? ": " : "", (int)(end - start), output + start);
}

#endif
