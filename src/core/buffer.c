#include "core/buffer.h"

#include "core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *kiln_buffer_extend(kiln_buffer *buffer, size_t size) {
    size_t needed = buffer->size + size + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = KILN_MAX(needed, buffer->capacity * 2 + 64);
        buffer->data = kiln_resize(buffer->data, buffer->capacity, 1);
    }
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void kiln_buffer_truncate(kiln_buffer *buffer, size_t size) {
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = '\0';
    }
}

void kiln_buffer_free(kiln_buffer *buffer) {
    free(buffer->data);
    *buffer = (kiln_buffer){0};
}

const char *kiln_buffer_text(const kiln_buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

kiln_span kiln_buffer_span(const kiln_buffer *buffer) {
    return (kiln_span){kiln_buffer_text(buffer), buffer->size};
}

kiln_span kiln_buffer_keep(kiln_buffer *buffer, kiln_arena *arena) {
    kiln_span kept = {kiln_arena_copy(arena, kiln_buffer_text(buffer), buffer->size), buffer->size};
    kiln_buffer_free(buffer);
    return kept;
}

void kiln_buffer_add(kiln_buffer *buffer, const void *bytes, size_t size) {
    char *end = kiln_buffer_extend(buffer, size);
    if (size)
        memcpy(end, bytes, size);
}

void kiln_buffer_add_text(kiln_buffer *buffer, const char *text) {
    kiln_buffer_add(buffer, text, strlen(text));
}

void kiln_buffer_add_char(kiln_buffer *buffer, char character) {
    *kiln_buffer_extend(buffer, 1) = character;
}

void kiln_buffer_format(kiln_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = (size_t)KILN_MAX(length, 0);
    va_start(arguments, format);
    vsnprintf(kiln_buffer_extend(buffer, size), size + 1, format, arguments);
    va_end(arguments);
}

void kiln_put_u32(kiln_buffer *buffer, uint32_t value) {
    kiln_store_u32(kiln_buffer_extend(buffer, 4), value);
}

void kiln_put_u64(kiln_buffer *buffer, uint64_t value) {
    kiln_put_u32(buffer, (uint32_t)value);
    kiln_put_u32(buffer, (uint32_t)(value >> 32));
}

void kiln_put_number(kiln_buffer *buffer, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        kiln_buffer_add_char(buffer, (char)(value | 0x80));
    kiln_buffer_add_char(buffer, (char)value);
}

void kiln_put_span(kiln_buffer *buffer, kiln_span span) {
    kiln_put_number(buffer, span.size);
    kiln_buffer_add(buffer, span.data, span.size);
    kiln_buffer_add_char(buffer, '\0');
}

void kiln_put_text(kiln_buffer *buffer, const char *text) {
    kiln_put_span(buffer, kiln_span_of(text));
}
