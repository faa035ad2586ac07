/* Growing bytes or text, and the writing half of Kiln's formats; core/cursor.h reads them back. */
#ifndef KILN_CORE_BUFFER_H
#define KILN_CORE_BUFFER_H

#include "core/arena.h"
#include "core/cursor.h"

/* All zero is empty. Once anything was added, `data` is followed by a NUL. */
typedef struct kiln_buffer {
    char *data;
    size_t size, capacity;
} kiln_buffer;

/* Makes the buffer `size` bytes longer and returns the new bytes, which are not initialised. */
char *kiln_buffer_extend(kiln_buffer *buffer, size_t size);
void kiln_buffer_truncate(kiln_buffer *buffer, size_t size);
void kiln_buffer_free(kiln_buffer *buffer);
/* Never null. */
const char *kiln_buffer_text(const kiln_buffer *buffer);
kiln_span kiln_buffer_span(const kiln_buffer *buffer);
/* Moves its bytes into the arena, with a NUL after them, and leaves it empty. */
kiln_span kiln_buffer_keep(kiln_buffer *buffer, kiln_arena *arena);

void kiln_buffer_add(kiln_buffer *buffer, const void *bytes, size_t size);
void kiln_buffer_add_text(kiln_buffer *buffer, const char *text);
void kiln_buffer_add_char(kiln_buffer *buffer, char character);
void kiln_buffer_format(kiln_buffer *buffer, const char *format, ...) KILN_PRINTF(2, 3);

/* Little-endian. */
void kiln_put_u32(kiln_buffer *buffer, uint32_t value);
void kiln_put_u64(kiln_buffer *buffer, uint64_t value);
/* LEB128. */
void kiln_put_number(kiln_buffer *buffer, uint64_t value);
/* A number for the length, the bytes, and a NUL, so that a reader can use text in place. */
void kiln_put_span(kiln_buffer *buffer, kiln_span span);
void kiln_put_text(kiln_buffer *buffer, const char *text);

#endif
