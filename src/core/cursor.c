#include "core/cursor.h"

static void fail(kiln_cursor *cursor) {
    cursor->failed = true;
    cursor->left = 0;
}

const char *kiln_take(kiln_cursor *cursor, uint64_t size) {
    if (cursor->failed || !cursor->at || size > cursor->left) {
        fail(cursor);
        return NULL;
    }
    const char *bytes = cursor->at;
    cursor->at += size;
    cursor->left -= (size_t)size;
    return bytes;
}

void kiln_take_into(kiln_cursor *cursor, void *out, size_t size) {
    const char *bytes = kiln_take(cursor, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
}

uint32_t kiln_take_u32(kiln_cursor *cursor) {
    const char *bytes = kiln_take(cursor, 4);
    return bytes ? kiln_load_u32(bytes) : 0;
}

uint64_t kiln_take_u64(kiln_cursor *cursor) {
    const char *bytes = kiln_take(cursor, 8);
    return bytes ? kiln_load_u64(bytes) : 0;
}

uint64_t kiln_take_number(kiln_cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const char *byte = kiln_take(cursor, 1);
        if (!byte)
            break;
        value |= (uint64_t)(*byte & 0x7F) << shift;
        if (!(*byte & 0x80))
            return value;
    }
    fail(cursor);
    return 0;
}

uint32_t kiln_take_below(kiln_cursor *cursor, uint64_t limit) {
    uint64_t value = kiln_take_number(cursor);
    if (value < limit && value <= UINT32_MAX)
        return (uint32_t)value;
    fail(cursor);
    return 0;
}

uint32_t kiln_take_count(kiln_cursor *cursor) {
    return kiln_take_below(cursor, cursor->left);
}

kiln_span kiln_take_span(kiln_cursor *cursor) {
    uint32_t size = kiln_take_count(cursor);
    const char *bytes = kiln_take(cursor, (uint64_t)size + 1);
    if (bytes && bytes[size] == '\0')
        return (kiln_span){bytes, size};
    fail(cursor);
    return (kiln_span){"", 0};
}

const char *kiln_take_text(kiln_cursor *cursor) {
    return kiln_take_span(cursor).data;
}
