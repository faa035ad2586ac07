/* Reading untrusted bytes. A read past the end gives zeros and sets `failed`, so a parser checks once, at its end. */
#ifndef KILN_CORE_CURSOR_H
#define KILN_CORE_CURSOR_H

#include "core/base.h"

#include <string.h>

typedef struct kiln_span {
    const char *data;
    size_t size;
} kiln_span;

static inline kiln_span kiln_span_of(const char *text) {
    return (kiln_span){text, strlen(text)};
}

static inline bool kiln_span_equal(kiln_span a, kiln_span b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool kiln_span_is(kiln_span span, const char *text) {
    return kiln_span_equal(span, kiln_span_of(text));
}

static inline uint32_t kiln_load_u32(const void *from) {
    const unsigned char *bytes = from;
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline uint64_t kiln_load_u64(const void *from) {
    return kiln_load_u32(from) | (uint64_t)kiln_load_u32((const char *)from + 4) << 32;
}

static inline void kiln_store_u32(void *to, uint32_t value) {
    unsigned char *bytes = to;
    for (int i = 0; i < 4; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
}

static inline void kiln_store_u64(void *to, uint64_t value) {
    kiln_store_u32(to, (uint32_t)value);
    kiln_store_u32((char *)to + 4, (uint32_t)(value >> 32));
}

typedef struct kiln_cursor {
    const char *at;
    size_t left;
    bool failed;
} kiln_cursor;

static inline kiln_cursor kiln_cursor_over(kiln_span span) {
    return (kiln_cursor){.at = span.data, .left = span.size};
}

/* Null when fewer than `size` bytes are left. */
const char *kiln_take(kiln_cursor *cursor, uint64_t size);
void kiln_take_into(kiln_cursor *cursor, void *out, size_t size);
uint32_t kiln_take_u32(kiln_cursor *cursor);
uint64_t kiln_take_u64(kiln_cursor *cursor);
uint64_t kiln_take_number(kiln_cursor *cursor);
/* A number that must be below `limit`. */
uint32_t kiln_take_below(kiln_cursor *cursor, uint64_t limit);
/* The number of items that follow. Each takes a byte at least, which bounds what a caller will allocate. */
uint32_t kiln_take_count(kiln_cursor *cursor);
/* Point into the cursor's bytes. Never null, and always followed by a NUL. */
kiln_span kiln_take_span(kiln_cursor *cursor);
const char *kiln_take_text(kiln_cursor *cursor);

#endif
