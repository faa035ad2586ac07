/* The one place where a file's bytes become text. No encoding is guessed. */
#ifndef KILN_SYSTEM_DECODE_H
#define KILN_SYSTEM_DECODE_H

#include "core/buffer.h"
#include "core/memory.h"
#include "core/report.h"

#include <wchar.h>

/* Appends `bytes`, in the encoding that iconv knows as `encoding`, as UTF-8. A NUL, and each byte that is not valid,
 * becomes a private-use character: a stray. Readers can so pass over strays in comments and refuse the others. */
void kiln_decode(kiln_span bytes, const char *encoding, kiln_buffer *text);

/* Decodes a file in place: as UTF-16 if it starts with that byte order mark, and otherwise as UTF-8. The mark goes and
 * every line ends in LF, so that checkouts from different systems give the same text. */
void kiln_decode_file(kiln_buffer *file);

/* The first stray in `text`, or null. */
const char *kiln_find_stray(kiln_span text);
/* The byte that a stray stands for. */
unsigned kiln_stray_byte(const char *stray);

/* Whether the character is a no-break or zero-width space. */
bool kiln_is_unseen(const char *at);
/* The line and column of `at`, which is in `text`. */
kiln_location kiln_locate_in_text(const char *file, kiln_span text, const char *at);
/* For messages: "'x'", "a tab", "U+00A0" or "the byte 0xE9". `at` is in decoded text. */
const char *kiln_describe_character(const char *at, kiln_arena *arena);
/* For messages: the line of `text` that holds `at`, cut to a readable length, with what cannot be seen spelled out. */
const char *kiln_describe_line(kiln_span text, const char *at, kiln_arena *arena);
/* For messages: what is wrong with this stray of `text`, the cure, and its line. */
const char *kiln_describe_stray(kiln_span text, const char *stray, kiln_arena *arena);

/* Fails if `text`, which starts at the line of `where`, holds a stray. */
kiln_result kiln_refuse_strays(kiln_span text, kiln_location where, const kiln_reporter *reporter);

/* Wide text, which dxc's library takes on every system. Call the first once, before the others. Each gives empty text
 * for what is not valid. */
void kiln_use_utf8(void);
wchar_t *kiln_wide_from_text(kiln_arena *arena, const char *text);
char *kiln_text_from_wide(kiln_arena *arena, const wchar_t *wide);

#endif
