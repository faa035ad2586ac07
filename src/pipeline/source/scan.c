#include "pipeline/source/scan.h"

#include "core/buffer.h"
#include "core/text.h"
#include "system/path.h"

enum {
    LONGEST_NUMBER_SUFFIX = 24
};

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\v' || c == '\f';
}

static const char *skip_spaces(const char *at) {
    while (is_space(*at))
        at++;
    return at;
}

static const char *line_end(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

static bool has_comment_mark(const char *at, const char *end) {
    for (; at < end; at++)
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*'))
            return true;
    return false;
}

static void join_lines(kiln_span text, kiln_buffer *out, kiln_scan *scan) {
    const char *end = text.data + text.size;
    bool after_slashes = false;
    kiln_buffer_extend(out, 0);
    for (const char *at = text.data; at < end;) {
        const char *stop = line_end(at, end);
        bool continues = stop < end && stop > at && stop[-1] == '\\';
        kiln_buffer_add(out, at, (size_t)(stop - at) - continues + (!continues && stop < end));
        for (const char *c = at; continues && c + 1 < stop; c++)
            after_slashes |= c[0] == '/' && c[1] == '/';
        /* GLSL warns of a continued `//` comment, and its early versions do not continue it at all. */
        if (continues && after_slashes)
            scan->hazards |= KILN_HAZARD(KILN_LANGUAGE_GLSL);
        after_slashes &= continues;
        at = stop + 1;
    }
}

/* Blanks comments in place. False where a compiler might disagree about what is one. */
static bool blank_comments(kiln_buffer *text) {
    char *end = text->data + text->size;
    bool sure = true;
    for (char *at = text->data; at < end; at++) {
        char *stop = at;
        if (at[0] == '/' && at[1] == '/') {
            stop += line_end(at, end) - at;
        } else if (at[0] == '/' && at[1] == '*') {
            for (stop = at + 2; stop < end && !(stop[0] == '*' && stop[1] == '/');)
                stop++;
            sure &= stop < end;
            stop += stop < end ? 2 : 0;
        } else if (*at == '"' || *at == '\'' || *at == '<') {
            /* A mark between quotes, or in <a//b>, is a comment only if the compiler is skipping that line. */
            const char *last = line_end(at, end);
            const char *close = memchr(at + 1, *at == '<' ? '>' : *at, (size_t)(last - at - 1));
            bool escaped = close && memchr(at, '\\', (size_t)(close - at));
            bool in_include = *at == '<' && close && !memchr(at, ' ', (size_t)(close - at));
            if (*at != '<' || in_include)
                sure &= !has_comment_mark(at, close && !escaped ? close : last);
            if (*at == '"' && close && !escaped && !has_comment_mark(at, close))
                at += close - at;
        }
        if (stop > at) {
            memset(at, ' ', (size_t)(stop - at));
            at = stop - 1;
        }
    }
    return sure;
}

static void add_word(kiln_scan *scan, const char *at, const char *end) {
    if (!kiln_is_digit(*at)) {
        kiln_table_add(&scan->words, (kiln_span){at, (size_t)(end - at)});
        return;
    }
    /* "2D" and "1uFOO" are a number and a name, cut wherever the compiler's number ends. */
    while (at < end && kiln_is_digit(*at))
        at++;
    for (const char *from = at; from < end && from < at + LONGEST_NUMBER_SUFFIX; from++)
        for (const char *to = from + 1; to <= end; to++)
            if (to == end || to <= at + LONGEST_NUMBER_SUFFIX)
                kiln_table_add(&scan->words, (kiln_span){from, (size_t)(to - from)});
}

bool kiln_is_precompiled_module(kiln_span name) {
    static const char suffix[] = ".slang-module";
    size_t size = sizeof suffix - 1;
    return name.size >= size && memcmp(name.data + name.size - size, suffix, size) == 0;
}

static void add_include(kiln_scan *scan, const char *at) {
    if (*at != '"' && *at != '<') {
        scan->includes_computed = true;
        return;
    }
    scan->includes_absolute |= kiln_is_absolute_anywhere(at + 1);
    bool angled = *at++ == '<';
    size_t length = strcspn(at, angled ? ">\n" : "\"\n");
    if (at[length] != (angled ? '>' : '"'))
        return;
    scan->includes_computed |= kiln_is_precompiled_module((kiln_span){at, length});
    bool is_new;
    const char *marked = kiln_table_insert(&scan->included, (kiln_span){at - 1, length + 1}, &is_new)->key.data;
    if (is_new)
        KILN_PUSH(scan->includes, (kiln_scanned_include){marked + 1, angled});
}

/* The compiler warns of these while it compiles, and says nothing while it only preprocesses. */
static void check_macro_name(kiln_scan *scan, const char *name) {
    const char *end = name + kiln_word_at(name).size;
    for (const char *c = name; c + 1 < end; c++)
        if (c[0] == '_' && c[1] == '_')
            scan->hazards |= KILN_HAZARD(KILN_LANGUAGE_GLSL);
    if (end > name && *end && *end != '\n' && *end != '(' && *end != ' ' && *end != '\t')
        scan->hazards |= KILN_HAZARD(KILN_LANGUAGE_GLSL) | KILN_HAZARD(KILN_LANGUAGE_HLSL);
}

static void read_directive(kiln_scan *scan, const char *after_hash) {
    kiln_span name = kiln_word_at(skip_spaces(after_hash));
    const char *end = name.data + name.size;
    if (kiln_span_is(name, "include") || kiln_span_is(name, "include_next"))
        add_include(scan, skip_spaces(end));
    else if (kiln_span_is(name, "define") || kiln_span_is(name, "undef"))
        check_macro_name(scan, skip_spaces(end));
    else if (kiln_span_is(name, "line") || kiln_is_digit(*name.data))
        scan->hazards |= KILN_HAZARD_SETS_LINES;
}

/* `import a.b;` or `import "a/b.slang";`, over any number of lines. */
static void add_import(kiln_scan *scan, const char *at) {
    static const char blanks[] = " \t\v\f\n";
    scan->hazards |= KILN_HAZARD_IMPORT;
    at += strspn(at, blanks);
    kiln_buffer name = {0};
    if (*at == '"') {
        kiln_buffer_add(&name, at + 1, strcspn(at + 1, "\"\n"));
    } else {
        for (const char *end; (end = at + kiln_word_at(at).size) > at; at += 1 + strspn(at + 1, blanks)) {
            kiln_buffer_format(&name, "%s%.*s", name.size ? "/" : "", (int)(end - at), at);
            at = end + strspn(end, blanks);
            if (*at != '.')
                break;
        }
    }
    if (name.size)
        KILN_PUSH(scan->imports, kiln_arena_text(&scan->arena, name.data));
    kiln_buffer_free(&name);
}

size_t kiln_count_climbs(kiln_span path) {
    size_t count = 0;
    for (size_t i = 0; i + 1 < path.size; i++)
        count += path.data[i] == '.' && path.data[i + 1] == '.' && (!i || path.data[i - 1] != '.') &&
                 (i + 2 == path.size || path.data[i + 2] != '.');
    return count;
}

/* `at` is at a '"' or a '<' that may start a path. */
static void check_path(kiln_scan *scan, const char *at, const char *end, unsigned place) {
    const char *stop = line_end(at, end), *close = memchr(at + 1, *at == '<' ? '>' : '"', (size_t)(stop - at - 1));
    kiln_span path = {at + 1, close ? (size_t)(close - at - 1) : 0};
    size_t climbs = kiln_count_climbs(path);
    scan->most_climbs = KILN_MAX(scan->most_climbs, climbs);
    scan->has_odd_string |= path.size && (at[1] == '/' || memchr(path.data, '\\', path.size));
    if (path.size && (*at == '"' || !memchr(path.data, ' ', path.size)))
        kiln_table_insert(&scan->paths, path, NULL)->number |= KILN_PATH_ENCLOSED | place;
}

/* `after` is the end of the word, and `before` the word ahead of it. A macro can stand for the word itself too. */
static void add_test(kiln_scan *scan, kiln_span before, const char *after) {
    static const char *const mentions[] = {"defined", "ifdef", "ifndef", "define", "undef"};
    const char *open = skip_spaces(after), *operand = *open == '(' ? skip_spaces(open + 1) : "";
    if (*operand == '"' || *operand == '<') {
        add_include(scan, operand);
        return;
    }
    for (size_t i = 0; i < KILN_COUNT(mentions); i++)
        if (kiln_span_is(before, mentions[i]))
            return;
    scan->tests_computed = scan->includes_computed = true;
}

static bool starts_line(const char *start, const char *at) {
    while (at > start && is_space(at[-1]))
        at--;
    return at == start || at[-1] == '\n';
}

/* `text` is followed by a NUL. `place` is KILN_PATH_IN_CODE if its comments are blanked. */
static void collect(kiln_scan *scan, kiln_span text, unsigned place) {
    kiln_span last_word = {"", 0};
    const char *line_directive_end = text.data;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        if (kiln_is_word_char(*at)) {
            kiln_span word = kiln_word_at(at);
            const char *stop = at + word.size;
            add_word(scan, at, stop);
            if (kiln_span_is(word, "__has_include") || kiln_span_is(word, "__has_include_next"))
                add_test(scan, last_word, stop);
            last_word = word;
            if (kiln_span_is(word, "import") || kiln_span_is(word, "__import") || kiln_span_is(word, "__include") ||
                kiln_span_is(word, "implementing"))
                add_import(scan, stop);
            if (kiln_span_is(word, "__FILE__"))
                scan->hazards |= KILN_HAZARD(KILN_LANGUAGE_GLSL) | KILN_HAZARD(KILN_LANGUAGE_HLSL);
            at = stop;
            continue;
        }
        if (*at == '#') {
            scan->pastes |= at[1] == '#';
            scan->stringifies |= !starts_line(text.data, at) && at[1] != '#' && at[-1] != '#';
            read_directive(scan, at + 1);
            const char *name = skip_spaces(at + 1);
            if (starts_line(text.data, at) && (kiln_is_digit(*name) || kiln_span_is(kiln_word_at(name), "line")))
                line_directive_end = line_end(at, end);
        } else if (*at == '"' || *at == '<') {
            check_path(scan, at, end, at < line_directive_end ? 0 : place);
        } else if (*at == '/' && kiln_is_word_char(at[1]) && (at == text.data || strchr(" \t(,", at[-1]))) {
            kiln_table_insert(&scan->paths, (kiln_span){at, strcspn(at, " \t\n),;")}, NULL)->number |= place;
        } else if (*at == '\'') {
            /* Preprocessed HLSL drops the quotes: '1' comes out as 1. */
            scan->hazards |= KILN_HAZARD(KILN_LANGUAGE_HLSL);
        }
        at++;
    }
}

void kiln_scan_text(kiln_scan *scan, kiln_span text) {
    kiln_buffer joined = {0}, code = {0};
    uint32_t earlier_hazards = scan->hazards;
    scan->hazards = 0;
    join_lines(text, &joined, scan);
    bool comment_continues = scan->hazards != 0;
    scan->hazards |= earlier_hazards;

    kiln_buffer_add(&code, joined.data, joined.size);
    bool sure = blank_comments(&code);
    collect(scan, kiln_buffer_span(&code), KILN_PATH_IN_CODE);
    if (!sure || comment_continues) {
        collect(scan, kiln_buffer_span(&joined), 0);
        kiln_buffer_truncate(&code, 0);
        kiln_buffer_add(&code, text.data, text.size);
        collect(scan, kiln_buffer_span(&code), 0);
    }
    kiln_buffer_free(&joined);
    kiln_buffer_free(&code);
}

void kiln_scan_free(kiln_scan *scan) {
    kiln_table_free(&scan->words);
    kiln_table_free(&scan->included);
    kiln_table_free(&scan->paths);
    free(scan->includes.items);
    free(scan->imports.items);
    kiln_arena_free(&scan->arena);
    *scan = (kiln_scan){0};
}

static bool has_word(const kiln_scan *const *scans, size_t scan_count, kiln_span word) {
    for (size_t i = 0; i < scan_count; i++)
        if (kiln_table_find(&scans[i]->words, word))
            return true;
    return false;
}

/* Whether `name` is words and numbers laid end to end. Any number counts, since __LINE__ makes them. */
static bool can_be_pasted(const kiln_scan *const *scans, size_t scan_count, kiln_span name) {
    bool *reached = KILN_NEW(bool, name.size + 1);
    reached[0] = true;
    for (size_t from = 0; from < name.size; from++) {
        if (!reached[from])
            continue;
        reached[from + 1] |= kiln_is_digit(name.data[from]);
        for (size_t to = from + 1; to <= name.size; to++)
            reached[to] = reached[to] || has_word(scans, scan_count, (kiln_span){name.data + from, to - from});
    }
    bool whole = reached[name.size];
    free(reached);
    return whole;
}

bool kiln_scans_consult(const kiln_scan *const *scans, size_t scan_count, const char *name) {
    if (has_word(scans, scan_count, kiln_span_of(name)))
        return true;
    for (size_t i = 0; i < scan_count; i++)
        if (scans[i]->pastes)
            return can_be_pasted(scans, scan_count, kiln_span_of(name));
    return false;
}

bool kiln_scans_reach_outside(const kiln_scan *const *scans, size_t scan_count) {
    bool may_import =
        kiln_scans_consult(scans, scan_count, "import") || kiln_scans_consult(scans, scan_count, "__import") ||
        kiln_scans_consult(scans, scan_count, "__include") || kiln_scans_consult(scans, scan_count, "implementing");
    for (size_t i = 0; i < scan_count; i++)
        if (scans[i]->includes_absolute || scans[i]->includes_computed ||
            (may_import && (scans[i]->stringifies || scans[i]->has_odd_string)))
            return true;
    return false;
}
