#include "pipeline/source/text.h"

#include "core/text.h"

static void add_utf8(kiln_buffer *out, uint32_t point) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    kiln_buffer_add_char(out, (char)(leads[trailing] | point >> 6 * trailing));
    while (trailing--)
        kiln_buffer_add_char(out, (char)(0x80 | (point >> 6 * trailing & 0x3F)));
}

static void convert_utf16(kiln_buffer *text, bool big_endian) {
    const unsigned char *bytes = (const unsigned char *)text->data;
    kiln_buffer out = {0};
    uint32_t high = 0;
    for (size_t i = 2; i + 1 < text->size; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if ((unit & 0xFC00) == 0xD800) {
            high = unit;
            continue;
        }
        add_utf8(&out, high && (unit & 0xFC00) == 0xDC00 ? 0x10000 + ((high & 0x3FF) << 10 | (unit & 0x3FF)) : unit);
        high = 0;
    }
    kiln_buffer_free(text);
    *text = out;
}

void kiln_source_normalize(kiln_buffer *text) {
    if (kiln_starts_with(kiln_buffer_text(text), "\xFF\xFE") || kiln_starts_with(kiln_buffer_text(text), "\xFE\xFF"))
        convert_utf16(text, text->data[0] == '\xFE');
    size_t size = 0;
    for (size_t i = kiln_starts_with(kiln_buffer_text(text), "\xEF\xBB\xBF") ? 3 : 0; i < text->size; i++) {
        char c = text->data[i];
        i += c == '\r' && text->data[i + 1] == '\n';
        text->data[size++] = (char)(c == '\r' ? '\n' : c);
    }
    kiln_buffer_truncate(text, size);
    if (!size || text->data[size - 1] != '\n')
        kiln_buffer_add_char(text, '\n');
}

static const char *after(const char *at, const char *word) {
    at = at ? at + strspn(at, " \t") : NULL;
    for (const char *end;
         at && kiln_starts_with(at, "/*") && (end = strstr(at + 2, "*/")) && end < at + strcspn(at, "\n");)
        at = end + 2 + strspn(end + 2, " \t");
    return at && kiln_starts_with(at, word) ? at + strlen(word) : NULL;
}

static bool starts_directive(const char *start, const char *hash) {
    const char *line = hash;
    while (line > start && line[-1] != '\n')
        line--;
    const char *comment_end = strstr(line, "*/");
    bool ends_comment = comment_end && comment_end < hash && !memchr(line, '"', (size_t)(hash - line));
    return after(line, "#") == hash + 1 || (ends_comment && after(comment_end + 2, "#") == hash + 1);
}

bool kiln_source_find_pragma_once(kiln_span text, size_t from, kiln_span *pragma) {
    const char *end = text.data + text.size;
    for (const char *hash = text.data + from; (hash = memchr(hash, '#', (size_t)(end - hash))); hash++) {
        const char *pragma_end = after(hash + 1, "pragma"), *stop = after(pragma_end, "once");
        if (stop && !kiln_is_word_char(*pragma_end) && !kiln_is_word_char(*stop) && starts_directive(text.data, hash)) {
            *pragma = (kiln_span){hash, (size_t)(stop - hash)};
            return true;
        }
    }
    return false;
}

void kiln_source_turn_slashes(kiln_buffer *text) {
    const char *end = text->data + text->size;
    for (char *hash = text->data; (hash = memchr(hash, '#', (size_t)(end - hash))); hash++) {
        const char *name = after(hash + 1, "include"), *path = after(name, "\"") ? after(name, "\"") : after(name, "<");
        for (char *c = path ? hash + (path - hash) : NULL; c && *c && !strchr("\">\n", *c); c++)
            *c = (char)(*c == '\\' && c[1] != '\n' ? '/' : *c);
    }
}
