#include "pipeline/layout/layout.h"

#include "core/text.h"
#include "runtime/library/format.h"
#include "system/decode.h"

bool kiln_is_chunk_name(const char *name) {
    size_t size = 0;
    while (kiln_is_word_char(name[size]) || name[size] == '-')
        size++;
    return size && size <= KILN_LONGEST_CHUNK_NAME && !name[size];
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static kiln_span trim(const char *from, const char *end) {
    while (from < end && is_blank(*from))
        from++;
    while (from < end && is_blank(end[-1]))
        end--;
    return (kiln_span){from, (size_t)(end - from)};
}

static int hex_value(char c) {
    c = kiln_to_lower(c);
    return kiln_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static kiln_span unescape(kiln_span name, kiln_arena *arena) {
    char *text = kiln_arena_copy(arena, name.data, name.size), *to = text;
    for (const char *at = text; *at; at++) {
        if (*at == '%' && hex_value(at[1]) >= 0 && hex_value(at[2]) >= 0) {
            *to++ = (char)(hex_value(at[1]) * 16 + hex_value(at[2]));
            at += 2;
        } else {
            *to++ = *at;
        }
    }
    return (kiln_span){text, (size_t)(to - text)};
}

static kiln_result read_line(kiln_span line, kiln_location where, kiln_arena *arena, const kiln_reporter *reporter,
                             kiln_table *lines) {
    KILN_TRY(kiln_refuse_strays(line, where, reporter));
    if (line.size >= 7 && (!memcmp(line.data, "<<<<<<<", 7) || !memcmp(line.data, "=======", 7) ||
                           !memcmp(line.data, ">>>>>>>", 7) || !memcmp(line.data, "|||||||", 7)))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "layout.conflict", where,
                         "a merge left a conflict here; delete the markers and keep the lines of both sides");
    size_t after = line.size;
    while (after && line.data[after - 1] != ':')
        after--;
    if (!after)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "layout.syntax", where, "expected `family: chunk`");
    kiln_span family = trim(line.data, line.data + after - 1), name = trim(line.data + after, line.data + line.size);
    char *chunk = kiln_arena_copy(arena, name.data, name.size);
    if (!kiln_is_chunk_name(chunk))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "layout.chunk-name", where,
                         "'%s' cannot name a chunk: use up to %d letters, digits, _ and -", chunk,
                         KILN_LONGEST_CHUNK_NAME);
    if (kiln_text_equal(chunk, KILN_BASE_CHUNK))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "layout.chunk-name", where,
                         "'base' is the chunk of the shaders that materials share; choose another name");
    kiln_table_entry *entry = kiln_table_insert(lines, unescape(family, arena), NULL);
    if (entry->pointer && !kiln_text_equal(entry->pointer, chunk))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "layout.repeated", where,
                         "'%s' is in chunk %s here and in chunk %s above; keep the line that has shipped",
                         entry->key.data, chunk, (const char *)entry->pointer);
    entry->pointer = chunk;
    return KILN_OK;
}

kiln_result kiln_layout_file_read(kiln_span bytes, const char *file, kiln_arena *arena, const kiln_reporter *reporter,
                                  kiln_table *lines) {
    kiln_buffer text = {0};
    kiln_buffer_add(&text, bytes.data, bytes.size);
    kiln_decode_file(&text);
    kiln_location where = {file, 1, 1};
    kiln_result result = KILN_OK;
    for (const char *at = text.data, *end; !result && (end = strchr(at, '\n')); at = end + 1, where.line++) {
        kiln_span line = trim(at, end);
        if (line.size && line.data[0] != '#')
            result = read_line(line, where, arena, reporter, lines);
    }
    kiln_buffer_free(&text);
    return result;
}

static int compare_families(const void *a, const void *b) {
    return strcmp(((const kiln_table_entry *)a)->key.data, ((const kiln_table_entry *)b)->key.data);
}

static bool is_utf8(kiln_span name) {
    kiln_buffer text = {0};
    kiln_decode(name, "UTF-8", &text);
    bool is_valid = !kiln_find_stray(kiln_buffer_span(&text));
    kiln_buffer_free(&text);
    return is_valid;
}

void kiln_layout_file_write(const kiln_table *lines, kiln_buffer *text) {
    kiln_table_entry *sorted = KILN_NEW(kiln_table_entry, lines->count);
    for (size_t i = 0; i < lines->count; i++)
        sorted[i] = lines->entries[i];
    kiln_sort(sorted, lines->count, sizeof *sorted, compare_families);
    kiln_buffer_add_text(text, "# Which chunk holds each family. Kiln writes this file; commit it.\n");
    for (size_t i = 0; i < lines->count; i++) {
        kiln_span name = sorted[i].key;
        bool is_text = is_utf8(name);
        for (size_t at = 0; at < name.size; at++) {
            unsigned char c = (unsigned char)name.data[at];
            if (c < ' ' || c == '%' || (c > '~' && !is_text) || (at == 0 && strchr("# <=>|", c)) ||
                (at + 1 == name.size && c == ' '))
                kiln_buffer_format(text, "%%%02X", c);
            else
                kiln_buffer_add_char(text, (char)c);
        }
        kiln_buffer_format(text, ": %s\n", (const char *)sorted[i].pointer);
    }
    free(sorted);
}
