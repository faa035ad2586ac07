/* Wide text, which dxc's library takes on every system. */
#ifndef KILN_SYSTEM_WIDE_H
#define KILN_SYSTEM_WIDE_H

#include "core/memory.h"

#include <wchar.h>

/* Makes the C library of this process take text as UTF-8. Call it once, before the others. */
void kiln_use_utf8(void);
/* Each gives empty text for what is not valid. */
wchar_t *kiln_wide_from_text(kiln_arena *arena, const char *text);
char *kiln_text_from_wide(kiln_arena *arena, const wchar_t *wide);

#endif
