#include "pipeline/source/branches.h"

#include "core/text.h"
#include "pipeline/source/lines.h"

#define BLANKS " \t\v\f\r"

/* In this order, "and" is the lesser of two and "or" the greater. */
typedef enum truth {
    NEVER,
    MAYBE,
    ALWAYS
} truth;

typedef struct condition {
    const kiln_macros *macros;
    const char *at;
    bool is_beyond_us; /* It has arithmetic, a call or the like. */
} condition;

static kiln_span take_word(const char **at) {
    kiln_span word = kiln_word_at(*at + strspn(*at, BLANKS));
    *at = word.data + word.size;
    return word;
}

static bool take(const char **at, const char *mark) {
    *at += strspn(*at, BLANKS);
    bool is_there = kiln_starts_with(*at, mark);
    *at += is_there ? strlen(mark) : 0;
    return is_there;
}

static truth opposite(truth value) {
    return (truth)(ALWAYS - value);
}

static bool could_be_predefined(const kiln_macros *macros, kiln_span name) {
    if (macros->compiler == KILN_COMPILER_COMMAND || *name.data == '_' || kiln_starts_with(name.data, "GL_"))
        return true;
    return kiln_span_is(name, "VULKAN") &&
           (macros->compiler == KILN_COMPILER_SHADERC || macros->compiler == KILN_COMPILER_GLSLC);
}

static truth is_defined(const kiln_macros *macros, kiln_span name) {
    const kiln_table_entry *entry = kiln_table_find(&macros->values, name);
    if (entry)
        return entry->pointer ? ALWAYS : MAYBE;
    return could_be_predefined(macros, name) ? MAYBE : NEVER;
}

/* A literal, or a macro that is one or is undefined. False if its value is not known. */
static bool take_number(condition *c, unsigned long *number) {
    kiln_span word = take_word(&c->at);
    c->is_beyond_us |= !word.size;
    const kiln_table_entry *entry = kiln_table_find(&c->macros->values, word);
    if (entry && entry->pointer)
        word = kiln_span_of(entry->pointer);
    char *end;
    *number = strtoul(word.data, &end, 0);
    if (kiln_is_digit(*word.data))
        return end == word.data + word.size;
    *number = 0;
    return !entry && !kiln_span_is(word, "true") && is_defined(c->macros, word) == NEVER;
}

static truth take_either(condition *c, int depth);

static truth take_term(condition *c, int depth) {
    enum {
        DEEPEST = 32
    };
    c->is_beyond_us |= depth > DEEPEST;
    if (c->is_beyond_us)
        return MAYBE;
    if (take(&c->at, "!")) {
        const char *start = c->at;
        truth value = opposite(take_term(c, depth + 1));
        /* "!a == b" compares the negation. */
        c->is_beyond_us |= !take(&start, "(") && memchr(start, '=', (size_t)(c->at - KILN_MIN(start, c->at)));
        return value;
    }
    if (take(&c->at, "(")) {
        truth value = take_either(c, depth + 1);
        c->is_beyond_us |= !take(&c->at, ")");
        return value;
    }
    const char *after = c->at;
    if (kiln_span_is(take_word(&after), "defined")) {
        bool has_brackets = take(&after, "(");
        truth value = is_defined(c->macros, take_word(&after));
        c->is_beyond_us |= has_brackets && !take(&after, ")");
        c->at = after;
        return value;
    }
    unsigned long left, right = 0;
    bool is_known = take_number(c, &left), wants_equal = take(&c->at, "==");
    if (wants_equal || take(&c->at, "!="))
        is_known &= take_number(c, &right);
    if (!is_known)
        return MAYBE;
    return (left == right) == wants_equal ? ALWAYS : NEVER;
}

static truth take_both(condition *c, int depth) {
    truth value = take_term(c, depth);
    while (take(&c->at, "&&")) {
        truth next = take_term(c, depth);
        value = KILN_MIN(value, next);
    }
    return value;
}

static truth take_either(condition *c, int depth) {
    truth value = take_both(c, depth);
    while (take(&c->at, "||")) {
        truth next = take_both(c, depth);
        value = KILN_MAX(value, next);
    }
    return value;
}

/* `rest` follows the directive's name. */
static truth judge(const kiln_macros *macros, kiln_span directive, const char *rest) {
    if (kiln_span_is(directive, "else"))
        return ALWAYS;
    if (kiln_span_is(directive, "ifdef") || kiln_span_is(directive, "ifndef")) {
        truth value = is_defined(macros, take_word(&rest));
        return kiln_span_is(directive, "ifdef") ? value : opposite(value);
    }
    condition c = {macros, rest, false};
    truth value = take_either(&c, 0);
    bool is_at_end = take(&c.at, "\n") || !*c.at;
    return is_at_end && !c.is_beyond_us ? value : MAYBE;
}

/* With its continuation lines. */
static size_t line_length(const char *line) {
    size_t length = 0;
    while (line[length] && (line[length] != '\n' || (length && line[length - 1] == '\\')))
        length++;
    return length + (line[length] == '\n');
}

/* Empty if the line is none. */
static kiln_span take_directive(const char **at) {
    return take(at, "#") ? take_word(at) : kiln_span_of("");
}

kiln_macros kiln_macros_of_texts(const kiln_span *texts, size_t count, kiln_compiler_id compiler) {
    kiln_macros macros = {.compiler = compiler, .text_count = count};
    macros.texts = KILN_ARENA_NEW(&macros.arena, kiln_span, count);
    for (size_t i = 0; i < count; i++) {
        kiln_buffer code = {0};
        kiln_blank_comments(texts[i], &code);
        macros.texts[i] = kiln_span_of(kiln_buffer_keep(&code, &macros.arena).data);
        for (const char *line = macros.texts[i].data; *line; line += line_length(line)) {
            const char *rest = line;
            kiln_span directive = take_directive(&rest);
            if (kiln_span_is(directive, "define") || kiln_span_is(directive, "undef"))
                kiln_table_add(&macros.values, take_word(&rest));
        }
    }
    return macros;
}

void kiln_macros_define(kiln_macros *macros, const char *name, const char *value) {
    bool is_new;
    kiln_table_entry *entry = kiln_table_insert(&macros->values, take_word(&name), &is_new);
    entry->pointer = is_new ? (void *)value : NULL;
}

void kiln_macros_free(kiln_macros *macros) {
    kiln_table_free(&macros->values);
    kiln_arena_free(&macros->arena);
}

/* One #if with its #elif and #else. */
typedef struct chain {
    truth outside; /* Whether the #if is reached. */
    truth taken;   /* Whether one of its branches so far is. */
} chain;

static void blank_others(const kiln_macros *macros, truth least, char *text) {
    KILN_ARRAY(chain) open = {0};
    truth reached = ALWAYS;
    for (size_t length; (length = line_length(text)); text += length) {
        const char *rest = text;
        kiln_span directive = take_directive(&rest);
        bool opens =
            kiln_span_is(directive, "if") || kiln_span_is(directive, "ifdef") || kiln_span_is(directive, "ifndef");
        if (opens)
            KILN_PUSH(open, (chain){reached, NEVER});
        if (open.count && (opens || kiln_span_is(directive, "elif") || kiln_span_is(directive, "else"))) {
            chain *inner = &open.items[open.count - 1];
            truth own = judge(macros, directive, rest), is_first = opposite(inner->taken);
            reached = KILN_MIN(inner->outside, KILN_MIN(own, is_first));
            inner->taken = KILN_MAX(inner->taken, own);
        } else if (open.count && kiln_span_is(directive, "endif")) {
            reached = open.items[--open.count].outside;
        } else if (reached < least) {
            memset(text, ' ', length);
        }
    }
    free(open.items);
}

const kiln_span *kiln_keep_branches(kiln_macros *macros, kiln_branches which) {
    kiln_span *kept = KILN_ARENA_NEW(&macros->arena, kiln_span, macros->text_count);
    for (size_t i = 0; i < macros->text_count; i++) {
        char *copy = kiln_arena_text(&macros->arena, macros->texts[i].data);
        blank_others(macros, which == KILN_BRANCHES_CERTAIN ? ALWAYS : MAYBE, copy);
        kept[i] = kiln_span_of(copy);
    }
    return kept;
}

void kiln_annotations_of_job(const kiln_span *texts, size_t count, kiln_span defines, kiln_compiler_id compiler,
                             kiln_annotations *annotations) {
    kiln_macros macros = kiln_macros_of_texts(texts, count, compiler);
    for (kiln_cursor cursor = kiln_cursor_over(defines); cursor.left;) {
        const char *name = kiln_take_text(&cursor);
        kiln_macros_define(&macros, name, kiln_take_text(&cursor));
    }
    kiln_annotations_read(kiln_keep_branches(&macros, KILN_BRANCHES_POSSIBLE), count, defines, annotations);
    kiln_macros_free(&macros);
}
