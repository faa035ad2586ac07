#include "system/decode.h"

#include "core/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

enum {
    FIRST_STRAY = 0x10FE00,
    LONGEST_CHARACTER = 4,
    SHOWN_EACH_SIDE = 80,
};

static bool continues_character(char c) {
    return (c & 0xC0) == 0x80;
}

static void add_stray(kiln_buffer *text, unsigned char byte) {
    const char stray[] = {'\xF4', '\x8F', (char)(0xB8 | byte >> 6), (char)(0x80 | (byte & 0x3F))};
    kiln_buffer_add(text, stray, sizeof stray);
}

static void add_decoded(kiln_buffer *text, const char *at, const char *end) {
    for (const char *nul; (nul = memchr(at, '\0', (size_t)(end - at))); at = nul + 1) {
        kiln_buffer_add(text, at, (size_t)(nul - at));
        add_stray(text, 0);
    }
    kiln_buffer_add(text, at, (size_t)(end - at));
}

void kiln_decode(kiln_span bytes, const char *encoding, kiln_buffer *text) {
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder == -1) {
        fprintf(stderr, "kiln: the C library's iconv cannot read %s\n", encoding);
        abort();
    }
    kiln_buffer_extend(text, 0);
    char *in = (char *)bytes.data;
    for (size_t left = bytes.size; left;) {
        char piece[16384], *out = piece;
        size_t room = sizeof piece;
        bool is_invalid = iconv(decoder, &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG;
        add_decoded(text, piece, out);
        if (is_invalid) {
            add_stray(text, (unsigned char)*in++);
            left--;
        }
    }
    iconv_close(decoder);
}

static void end_lines_with_lf(kiln_buffer *text) {
    char *out = memchr(text->data, '\r', text->size);
    if (!out)
        return;
    for (const char *at = out; *at; at++) {
        char c = *at;
        at += c == '\r' && at[1] == '\n';
        *out++ = (char)(c == '\r' ? '\n' : c);
    }
    kiln_buffer_truncate(text, (size_t)(out - text->data));
}

void kiln_decode_file(kiln_buffer *file) {
    static const struct {
        const char *mark, *encoding;
    } marks[] = {{"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}, {"\xEF\xBB\xBF", "UTF-8"}, {"", "UTF-8"}};
    const char *bytes = kiln_buffer_text(file);
    size_t found = 0;
    while (!kiln_starts_with(bytes, marks[found].mark))
        found++;
    size_t mark_size = strlen(marks[found].mark);
    kiln_buffer text = {0};
    kiln_decode((kiln_span){bytes + mark_size, file->size - mark_size}, marks[found].encoding, &text);
    end_lines_with_lf(&text);
    if (!text.size || text.data[text.size - 1] != '\n')
        kiln_buffer_add_char(&text, '\n');
    kiln_buffer_free(file);
    *file = text;
}

static size_t character_size(const char *at) {
    size_t size = 1;
    while (size < LONGEST_CHARACTER && continues_character(at[size]))
        size++;
    return size;
}

static uint32_t code_point(const char *at) {
    uint32_t point = (unsigned char)*at;
    if (point < 0x80)
        return point;
    size_t size = character_size(at);
    point &= 0x7FU >> size;
    for (size_t i = 1; i < size; i++)
        point = point << 6 | ((unsigned char)at[i] & 0x3FU);
    return point;
}

static bool is_stray(const char *at) {
    return (code_point(at) & ~0xFFU) == FIRST_STRAY;
}

const char *kiln_find_stray(kiln_span text) {
    for (size_t done = 0; done < text.size;) {
        const char *lead = memchr(text.data + done, '\xF4', text.size - done);
        if (!lead || is_stray(lead))
            return lead;
        done = (size_t)(lead - text.data) + 1;
    }
    return NULL;
}

unsigned kiln_stray_byte(const char *stray) {
    return code_point(stray) - FIRST_STRAY;
}

bool kiln_is_unseen(const char *at) {
    uint32_t point = code_point(at);
    return point == 0xA0 || point == 0x200B || point == 0x202F || point == 0xFEFF;
}

kiln_location kiln_locate_in_text(const char *file, kiln_span text, const char *at) {
    kiln_location where = {file, 1, 1};
    for (const char *c = text.data; c < at; c++) {
        where.line += *c == '\n';
        where.column = *c == '\n' ? 1 : where.column + !continues_character(*c);
    }
    return where;
}

const char *kiln_describe_character(const char *at, kiln_arena *arena) {
    uint32_t point = code_point(at);
    if (is_stray(at))
        return kiln_arena_format(arena, "the byte 0x%02X", kiln_stray_byte(at));
    if (!point || point == '\n')
        return "the end of the line";
    if (point == '\t')
        return "a tab";
    if (point >= ' ' && point <= '~')
        return kiln_arena_format(arena, "'%c'", *at);
    return kiln_arena_format(arena, "U+%04X", (unsigned)point);
}

const char *kiln_describe_line(kiln_span text, const char *at, kiln_arena *arena) {
    const char *start = at, *stop = at, *end = text.data + text.size;
    while (start > text.data && start[-1] != '\n' && (at - start < SHOWN_EACH_SIDE || continues_character(*start)))
        start--;
    while (stop < end && *stop != '\n' && (stop - at < SHOWN_EACH_SIDE || continues_character(*stop)))
        stop++;
    while (start < stop && *start == ' ')
        start++;
    kiln_buffer line = {0};
    for (const char *c = start; c < stop; c += character_size(c)) {
        if (is_stray(c))
            kiln_buffer_format(&line, "\\x%02X", kiln_stray_byte(c));
        else if (kiln_is_unseen(c))
            kiln_buffer_add_text(&line, kiln_describe_character(c, arena));
        else if (*c == '\t')
            kiln_buffer_add_text(&line, "\\t");
        else if ((unsigned char)*c < ' ')
            kiln_buffer_format(&line, "\\x%02X", (unsigned)*c);
        else
            kiln_buffer_add(&line, c, character_size(c));
    }
    const char *shown = kiln_arena_text(arena, kiln_buffer_text(&line));
    kiln_buffer_free(&line);
    return shown;
}

const char *kiln_describe_stray(kiln_span text, const char *stray, kiln_arena *arena) {
    return kiln_arena_format(arena, "%s is not %s; save the file as UTF-8. The line is: %s",
                             kiln_describe_character(stray, arena),
                             kiln_stray_byte(stray) ? "UTF-8" : "text, and UTF-16 needs a byte order mark",
                             kiln_describe_line(text, stray, arena));
}

kiln_result kiln_refuse_strays(kiln_span text, kiln_location where, const kiln_reporter *reporter) {
    const char *stray = kiln_find_stray(text);
    if (!stray)
        return KILN_OK;
    kiln_location place = kiln_locate_in_text(where.file, text, stray);
    place.line += KILN_MAX(where.line, 1) - 1;
    kiln_arena arena = {0};
    kiln_report(reporter, KILN_SEVERITY_ERROR, "text.encoding", place, "%s", kiln_describe_stray(text, stray, &arena));
    kiln_arena_free(&arena);
    return KILN_ERROR_INPUT;
}
