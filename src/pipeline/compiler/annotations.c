#include "pipeline/compiler/annotations.h"

#include "core/text.h"

/* What the declarations of a name, or the bodies of a macro, hold. */
enum {
    MARK_DECLARED = 1 << 0,
    MARK_BINDING = 1 << 1,
    MARK_REGISTER = 1 << 2,
    MARK_SET = 1 << 3,
    MARK_LOCATION = 1 << 4
};

typedef struct annotation_field {
    const char *type, *semantic; /* Empty for none. */
    bool is_doubtful, has_location, is_output;
} annotation_field;

/* Words, and single other characters. */
typedef KILN_ARRAY(kiln_span) token_list;

typedef struct range {
    const kiln_span *at, *end;
} range;

static bool is_word(kiln_span token) {
    return kiln_is_word_char(*token.data);
}

static bool is_any_of(kiln_span token, const char *characters) {
    return *token.data && strchr(characters, *token.data);
}

static const char *skip_past(const char *at, const char *end, const char *mark) {
    size_t length = strlen(mark);
    for (; (size_t)(end - at) >= length; at++)
        if (memcmp(at, mark, length) == 0)
            return at + length;
    return end;
}

static const char *end_of_line(const char *at, const char *end) {
    while (at < end && *at != '\n')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

static const char *end_of_string(const char *at, const char *end) {
    for (at++; at < end && *at != '"' && *at != '\n';)
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at < end && *at == '"' ? at + 1 : at;
}

static const kiln_span end_of_directive = {"\n", 1};

/* A directive's tokens go to a list of their own, without the '#' and with `end_of_directive` after them. */
static void split(kiln_span text, token_list *code, token_list *directives) {
    token_list *to = code;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *next = at + 1;
        char second = (char)(next < end ? *next : '\0');
        if (*at == '/' && second == '/') {
            next = end_of_line(at, end);
        } else if (*at == '/' && second == '*') {
            next = skip_past(at + 2, end, "*/");
        } else if (*at == '"') {
            next = end_of_string(at, end);
        } else if (*at == '\\' && second == '\n') {
            next++;
        } else if (*at == '#') {
            to = directives;
        } else if (*at == '\n' && to != code) {
            KILN_PUSH(*to, end_of_directive);
            to = code;
        } else if (*at > ' ') {
            while (kiln_is_word_char(*at) && next < end && kiln_is_word_char(*next))
                next++;
            KILN_PUSH(*to, (kiln_span){at, (size_t)(next - at)});
        }
        at = next;
    }
    KILN_PUSH(*directives, end_of_directive);
}

static uint64_t marks_at(const kiln_table *table, kiln_span name) {
    const kiln_table_entry *entry = kiln_table_find(table, name);
    return entry ? entry->number : 0;
}

/* `first` is the word after "register(". */
static uint64_t mark_of_register(const kiln_annotations *a, kiln_span first) {
    bool is_space = first.size > strlen("space") && memcmp(first.data, "space", strlen("space")) == 0;
    return is_space && !kiln_table_find(&a->macros, first) ? MARK_SET : MARK_REGISTER;
}

static uint64_t marks_in(const kiln_annotations *a, range r) {
    uint64_t marks = 0;
    for (const kiln_span *first = r.at; r.at < r.end; r.at++) {
        if (kiln_span_is(*r.at, "vk_location") ||
            (r.at > first && kiln_span_is(*r.at, "location") && kiln_span_is(r.at[-1], ":")))
            marks |= MARK_LOCATION;
        else if (kiln_span_is(*r.at, "binding") || kiln_span_is(*r.at, "vk_binding"))
            marks |= MARK_BINDING;
        else if (kiln_span_is(*r.at, "set"))
            marks |= MARK_SET;
        else if (kiln_span_is(*r.at, "register"))
            marks |= r.end - r.at > 2 ? mark_of_register(a, r.at[2]) : MARK_REGISTER;
        else
            marks |= marks_at(&a->macros, *r.at);
    }
    return marks;
}

/* A macro has the marks of those that it uses, wherever they are defined. */
static void read_macros(kiln_annotations *a, range directives) {
    for (bool changed = true; changed;) {
        changed = false;
        for (range line = {directives.at, directives.at}; line.at < directives.end; line.at = ++line.end) {
            while (!kiln_span_is(*line.end, end_of_directive.data))
                line.end++;
            if (line.end - line.at < 2 || !kiln_span_is(*line.at, "define"))
                continue;
            uint64_t marks = MARK_DECLARED | marks_in(a, (range){line.at + 2, line.end});
            kiln_table_entry *macro = kiln_table_insert(&a->macros, line.at[1], NULL);
            changed |= (marks & ~macro->number) != 0;
            macro->number |= marks;
        }
    }
}

/* The first of `stops` that is in no brackets, or the end. */
static const kiln_span *find_outside(range r, const char *stops) {
    for (size_t depth = 0; r.at < r.end; r.at++) {
        if (!depth && is_any_of(*r.at, stops))
            break;
        if (is_any_of(*r.at, "([{"))
            depth++;
        else if (depth && is_any_of(*r.at, ")]}"))
            depth--;
    }
    return r.at;
}

static const kiln_span *after(const kiln_span *token, range within) {
    return token < within.end ? token + 1 : token;
}

static const char *text_of(kiln_annotations *a, kiln_span token) {
    return kiln_arena_copy(&a->arena, token.data, token.size);
}

static const kiln_span *find_word(range r, const char *word) {
    while (r.at < r.end && !kiln_span_is(*r.at, word))
        r.at++;
    return r.at;
}

/* From "attributes type name[size] : SEMANTIC", or a function's head. */
static void add_field(kiln_annotations *a, const char *scope, range r) {
    kiln_span type = kiln_span_of(""), name = type;
    const kiln_span *colon = find_outside(r, ":=");
    for (range part = {r.at, colon}; part.at < part.end; part.at = after(part.at, part)) {
        if (is_any_of(*part.at, "([")) {
            part.at = find_outside((range){part.at + 1, part.end}, ")]");
        } else if (is_word(*part.at)) {
            type = name;
            name = *part.at;
        }
    }
    /* The marks of a function's parameters are not those of its result. */
    range own = {r.at, *scope || !name.size ? colon : find_word(r, text_of(a, name))};
    annotation_field found = {text_of(a, type), "", false, marks_in(a, own) & MARK_LOCATION,
                              find_word(own, "out") < own.end};
    if (colon < r.end && kiln_span_is(*colon, ":")) {
        found.is_doubtful = r.end - colon != 2 || kiln_table_find(&a->macros, colon[1]);
        found.semantic = found.is_doubtful ? "" : text_of(a, colon[1]);
    }
    const char *key = kiln_arena_format(&a->arena, "%s.%s", scope, text_of(a, name));
    kiln_table_entry *entry = kiln_table_insert(&a->fields, kiln_span_of(key), NULL);
    annotation_field *known = entry->pointer;
    if (known)
        known->has_location |= found.has_location;
    if (!known)
        entry->pointer = kiln_arena_copy(&a->arena, &found, sizeof found);
    else if (found.is_doubtful || !kiln_text_equal_any_case(known->semantic, found.semantic) ||
             (!*found.semantic && !kiln_text_equal(known->type, found.type)))
        known->is_doubtful = true;
}

static void add_fields(kiln_annotations *a, kiln_span scope, range r) {
    const char *scope_name = text_of(a, scope);
    while (r.at < r.end) {
        const kiln_span *stop = find_outside(r, ",;{");
        if (stop < r.end && kiln_span_is(*stop, "{"))
            stop = find_outside((range){stop + 1, r.end}, "}");
        else
            add_field(a, scope_name, (range){r.at, stop});
        r.at = after(stop, r);
    }
}

/* #if may give one body several heads. */
static void add_function(kiln_annotations *a, range head) {
    for (const kiln_span *open; (open = find_outside(head, "(")) < head.end;) {
        const kiln_span *close = find_outside((range){open + 1, head.end}, ")"), *next = after(close, head);
        if (head.end - next >= 2 && kiln_span_is(*next, ":"))
            next += head.end - next > 2 && kiln_span_is(next[2], "(") ? 1 : 2;
        if (open > head.at) {
            add_fields(a, open[-1], (range){open + 1, close});
            add_field(a, "", (range){head.at, next});
        }
        head.at = next;
    }
}

static void mark_words(kiln_annotations *a, range r, uint64_t marks) {
    for (; r.at < r.end; r.at++)
        if (is_word(*r.at))
            kiln_table_insert(&a->globals, *r.at, NULL)->number |= MARK_DECLARED | (marks & ~(uint64_t)MARK_LOCATION);
}

/* Returns where the next declaration starts. */
static const kiln_span *read_declaration(kiln_annotations *a, range r) {
    range head = {r.at, find_outside(r, ";{}")};
    uint64_t marks = marks_in(a, head);
    mark_words(a, head, marks);
    if (head.end == r.end || !kiln_span_is(*head.end, "{") || find_word(head, "namespace") < head.end)
        return after(head.end, r);
    range body = {head.end + 1, find_outside((range){head.end + 1, r.end}, "}")};
    const kiln_span *keyword = find_word(head, "struct"), *next = after(body.end, r);
    if (head.end - keyword >= 2) {
        add_fields(a, keyword[1], body);
        if (head.end - keyword == 4 && kiln_span_is(keyword[2], ":"))
            kiln_table_insert(&a->bases, keyword[1], NULL)->pointer = (void *)text_of(a, keyword[3]);
    } else {
        add_function(a, head);
    }
    /* GLSL names a block's instance after its body. */
    range instance = {next, find_outside((range){next, KILN_MIN(r.end - next, 2) + next}, ";[")};
    if (instance.end - instance.at == 1)
        mark_words(a, instance, marks);
    return next;
}

void kiln_annotations_read(const kiln_span *texts, size_t count, kiln_span defines, kiln_annotations *a) {
    *a = (kiln_annotations){0};
    token_list directives = {0}, *code = KILN_NEW(token_list, count);
    KILN_PUSH(directives, end_of_directive);
    for (kiln_cursor cursor = kiln_cursor_over(defines); cursor.left;) {
        const char *name = kiln_take_text(&cursor), *value = kiln_take_text(&cursor);
        split(kiln_span_of(kiln_arena_format(&a->arena, "define %s %s", name, value)), &directives, &directives);
    }
    for (size_t i = 0; i < count; i++)
        split(texts[i], &code[i], &directives);
    read_macros(a, (range){directives.items, directives.items + directives.count});
    for (size_t i = 0; i < count; i++) {
        a->has_locations |=
            code[i].count && marks_in(a, (range){code[i].items, code[i].items + code[i].count}) & MARK_LOCATION;
        for (const kiln_span *at = code[i].items; at && at < code[i].items + code[i].count;)
            at = read_declaration(a, (range){at, code[i].items + code[i].count});
        free(code[i].items);
    }
    free(code);
    free(directives.items);
}

void kiln_annotations_free(kiln_annotations *a) {
    kiln_table_free(&a->macros);
    kiln_table_free(&a->globals);
    kiln_table_free(&a->fields);
    kiln_table_free(&a->bases);
    kiln_arena_free(&a->arena);
}

/* Compilers gather loose uniforms in these. */
static bool is_implicit_block(const char *name) {
    return *name == '$' || kiln_text_equal(name, "globalParams") || kiln_text_equal(name, "entryPointParams");
}

/* Compilers name the parts of a resource after it: "lights.map", "maps[1]", "list@count", "counter.var.list". */
static uint64_t marks_of_resource(const kiln_annotations *a, const char *name) {
    static const char dxc_counter[] = "counter.var.";
    return marks_at(&a->globals, kiln_word_at(kiln_starts_with(name, dxc_counter) ? name + strlen(dxc_counter) : name));
}

kiln_placement kiln_placement_of(const kiln_annotations *a, const char *name) {
    uint64_t marks = marks_of_resource(a, name);
    if (is_implicit_block(name) || marks == MARK_DECLARED)
        return KILN_PLACEMENT_FREE;
    return marks == (MARK_DECLARED | MARK_SET) ? KILN_PLACEMENT_IN_SET : KILN_PLACEMENT_EXPLICIT;
}

bool kiln_has_only_register(const kiln_annotations *a, const char *name) {
    return (marks_of_resource(a, name) & (MARK_BINDING | MARK_REGISTER)) == MARK_REGISTER;
}

static const annotation_field *field_at(kiln_annotations *a, const char *scope, kiln_span name) {
    const char *key = kiln_arena_format(&a->arena, "%s.%s", scope, text_of(a, name));
    const kiln_table_entry *entry = kiln_table_find(&a->fields, kiln_span_of(key));
    return entry ? entry->pointer : NULL;
}

static const annotation_field *find_member(kiln_annotations *a, const char *structure, kiln_span name) {
    /* Bounded, since a struct in a dead #if may be its own base. */
    for (size_t i = 0; i <= a->bases.count; i++) {
        const annotation_field *member = field_at(a, structure, name);
        const kiln_table_entry *base = kiln_table_find(&a->bases, kiln_span_of(structure));
        if (member || !base)
            return member;
        structure = base->pointer;
    }
    return NULL;
}

static bool is_or_holds_located(const kiln_annotations *a, const annotation_field *f, int depth);

/* Of a struct's members, or of those parameters of a function that go one way. */
static bool any_is_located(const kiln_annotations *a, const char *scope, bool are_outputs, int depth) {
    for (size_t i = 0; i < a->fields.count; i++) {
        const char *key = a->fields.entries[i].key.data;
        const annotation_field *f = a->fields.entries[i].pointer;
        if (kiln_starts_with(key, scope) && key[strlen(scope)] == '.' && f->is_output == are_outputs &&
            is_or_holds_located(a, f, depth))
            return true;
    }
    return false;
}

static bool is_or_holds_located(const kiln_annotations *a, const annotation_field *f, int depth) {
    enum {
        DEEPEST = 3
    };
    if (f->has_location || f->is_doubtful || kiln_table_find(&a->macros, kiln_span_of(f->type)) ||
        kiln_table_find(&a->bases, kiln_span_of(f->type)) || depth == DEEPEST)
        return true;
    return !*f->semantic && *f->type && any_is_located(a, f->type, false, depth + 1);
}

/* Where the source has any and Kiln cannot tell whose they are, it takes them for these. */
bool kiln_varyings_have_locations(kiln_annotations *a, const char *entry, kiln_stage stage) {
    const annotation_field *result = field_at(a, "", kiln_span_of(entry));
    bool is_vertex = stage == KILN_STAGE_VERTEX;
    return a->has_locations &&
           (!result || (is_vertex && is_or_holds_located(a, result, 0)) || any_is_located(a, entry, is_vertex, 0));
}

static const char *spell_semantic(kiln_annotations *a, const char *written, unsigned long element) {
    size_t length = strlen(written);
    while (length && kiln_is_digit(written[length - 1]))
        length--;
    char *semantic =
        kiln_arena_format(&a->arena, "%.*s%lu", (int)length, written, strtoul(written + length, NULL, 10) + element);
    for (char *c = semantic; *c; c++)
        *c = kiln_to_upper(*c);
    return semantic;
}

const char *kiln_semantic_of(kiln_annotations *a, const char *entry, const char *name) {
    /* dxc names a varying after its semantic. */
    if (kiln_starts_with(name, "in.var.") || kiln_starts_with(name, "out.var."))
        return spell_semantic(a, strrchr(name, '.') + 1, 0);
    /* glslang and Slang give the path to it, from a parameter or from the function's result. */
    bool is_result = *name == '@' || kiln_starts_with(name, "entryPointParam_");
    const annotation_field *at =
        is_result ? field_at(a, "", kiln_span_of(entry)) : field_at(a, entry, kiln_word_at(name));
    for (name += strcspn(name, ".["); at && !at->is_doubtful; name += strcspn(name, ".[")) {
        /* Compilers do not agree on what a semantic means for a whole struct. */
        if (*at->semantic)
            return strchr(name, '.') ? NULL : spell_semantic(a, at->semantic, *name ? strtoul(name + 1, NULL, 10) : 0);
        if (*name != '.')
            break;
        at = find_member(a, at->type, kiln_word_at(++name));
    }
    return NULL;
}
