#include "system/decode.h"

#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

void kiln_use_utf8(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
}

wchar_t *kiln_wide_from_text(kiln_arena *arena, const char *text) {
    size_t most = strlen(text) + 1;
    wchar_t *wide = KILN_ARENA_NEW(arena, wchar_t, most);
    if (mbstowcs(wide, text, most) == (size_t)-1)
        *wide = 0;
    return wide;
}

char *kiln_text_from_wide(kiln_arena *arena, const wchar_t *wide) {
    size_t most = wcslen(wide) * MB_LEN_MAX + 1;
    char *text = KILN_ARENA_NEW(arena, char, most);
    if (wcstombs(text, wide, most) == (size_t)-1)
        *text = '\0';
    return text;
}
