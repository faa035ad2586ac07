#include "pipeline/source/entries.h"

#include "core/text.h"
#include "pipeline/source/lines.h"

#define BLANKS " \t\r\n\\"

typedef struct entry_point {
    const char *name;
    kiln_stage stage;
    bool is_conditional; /* It is inside an #if. */
} entry_point;

typedef struct finder {
    KILN_ARRAY(entry_point) found;
    int depth;            /* Of #if. */
    kiln_stage attribute; /* Of the function that comes next. */
    bool has_threads;     /* That function has [numthreads]. */
    kiln_arena *arena;
} finder;

static const char *take_word(finder *f, const char **at) {
    const char *start = *at + strspn(*at, " \t"), *end = start;
    while (kiln_is_word_char(*end))
        end++;
    *at = end;
    return kiln_arena_copy(f->arena, start, (size_t)(end - start));
}

/* The word after "(" or "(\"". */
static kiln_stage take_stage(finder *f, const char **at) {
    *at += strspn(*at, " \t(\"");
    return kiln_stage_from_name(take_word(f, at));
}

static void add(finder *f, const char *name, kiln_stage stage) {
    for (size_t i = 0; i < f->found.count; i++)
        if (f->found.items[i].stage == stage && kiln_text_equal(f->found.items[i].name, name))
            return;
    if (stage)
        KILN_PUSH(f->found, (entry_point){name, stage, f->depth > 0});
}

static const char *read_directive(finder *f, const char *at, bool is_glsl) {
    const char *name = take_word(f, &at);
    f->depth += kiln_starts_with(name, "if") - kiln_text_equal(name, "endif");
    if (is_glsl && kiln_text_equal(name, "pragma") && kiln_text_equal(take_word(f, &at), "shader_stage"))
        add(f, "main", take_stage(f, &at));
    while (*at && (*at != '\n' || at[-1] == '\\'))
        at++;
    return at;
}

static const char *read_attributes(finder *f, const char *at) {
    for (int depth = 1; *at && depth;) {
        if (!kiln_is_word_char(*at)) {
            depth += (*at == '[') - (*at == ']');
            at++;
            continue;
        }
        const char *word = take_word(f, &at);
        if (at[strspn(at, BLANKS)] != '(')
            continue;
        f->has_threads |= kiln_text_equal_any_case(word, "numthreads");
        if (kiln_text_equal_any_case(word, "shader"))
            f->attribute = take_stage(f, &at);
        else if (kiln_text_equal_any_case(word, "outputtopology") && !f->attribute)
            f->attribute = KILN_STAGE_MESH;
    }
    return at;
}

/* Hull shaders have a topology too, and task shaders look like compute shaders but for a call of DispatchMesh. */
static void read_function_name(finder *f, const char *name, const char *code) {
    bool is_implied = !f->attribute && f->has_threads && !strstr(code, "DispatchMesh");
    if (f->attribute != KILN_STAGE_MESH || f->has_threads)
        add(f, name, is_implied ? KILN_STAGE_COMPUTE : f->attribute);
    f->attribute = KILN_STAGE_UNKNOWN;
    f->has_threads = false;
}

/* `at` is before the '<' of a function's type parameters, or of its return type's arguments. */
static bool is_generic_function(const char *at) {
    const char *parenthesis = at + strcspn(at, "("), *before = parenthesis;
    while (before > at && strchr(BLANKS, before[-1]))
        before--;
    return *parenthesis && before[-1] == '>';
}

static void find_in(finder *f, kiln_span text, bool is_glsl) {
    kiln_buffer code = {0};
    kiln_blank_comments(text, &code);
    f->depth = 0;
    for (const char *at = code.data; *at;) {
        if (*at == '#') {
            at = read_directive(f, at + 1, is_glsl);
        } else if (*at == '[' && !is_glsl) {
            at = read_attributes(f, at + 1);
        } else if (kiln_is_word_char(*at) && (f->attribute || f->has_threads)) {
            const char *word = take_word(f, &at);
            char next = at[strspn(at, BLANKS)];
            if (next == '(' || (next == '<' && is_generic_function(at)))
                read_function_name(f, word, code.data);
        } else {
            at++;
        }
    }
    kiln_buffer_free(&code);
}

static bool may_state_one(const kiln_scan *scan, bool is_glsl) {
    static const char *const words[] = {"shader", "numthreads", "Shader", "NumThreads"};
    if (is_glsl)
        return kiln_table_find(&scan->words, kiln_span_of("shader_stage"));
    for (size_t i = 0; i < KILN_COUNT(words); i++)
        if (kiln_table_find(&scan->words, kiln_span_of(words[i])))
            return true;
    return false;
}

/* Null and UNKNOWN match all. Without `even_if_none`, all stay when none matches. */
static void keep_matches(finder *f, const char *name, kiln_stage stage, bool even_if_none) {
    size_t count = 0;
    for (size_t i = 0; i < f->found.count; i++) {
        entry_point entry = f->found.items[i];
        if ((!name || kiln_text_equal(entry.name, name)) && (!stage || entry.stage == stage))
            f->found.items[count++] = entry;
    }
    if (count || even_if_none)
        f->found.count = count;
}

static kiln_result refuse_several(const finder *f, const char *source, kiln_location where,
                                  const kiln_reporter *reporter) {
    kiln_buffer list = {0};
    for (size_t i = 0; i < f->found.count; i++)
        kiln_buffer_format(&list, "%s%s (%s)", i ? ", " : "", f->found.items[i].name,
                           kiln_stage_name(f->found.items[i].stage));
    kiln_report(reporter, KILN_SEVERITY_ERROR, "options.stage", where,
                "'%s' states %s; choose with `stage` or `entry`, in a `when` if it depends on an axis", source,
                list.data);
    kiln_buffer_free(&list);
    return KILN_ERROR_INPUT;
}

static kiln_result choose(finder *f, kiln_options *options, const kiln_unit *unit, kiln_location where,
                          const kiln_reporter *reporter) {
    const char *source = unit->bundle->source_name, *name = options->entry;
    kiln_stage named = kiln_stage_from_file_name(source);
    if (!name && kiln_scans_consult(unit->scans, unit->scan_count, "main"))
        name = "main";
    keep_matches(f, name, options->stage, true);
    if (f->found.count > 1)
        keep_matches(f, NULL, named, false);
    if (!f->found.count)
        return KILN_OK;
    const entry_point *entry = f->found.items;
    /* What is inside an #if may not hold, so it does not overrule the file's name. */
    bool is_in_doubt = !options->stage && named && named != entry->stage && entry->is_conditional;
    if (is_in_doubt && f->found.count == 1)
        return KILN_OK;
    if (f->found.count > 1)
        return refuse_several(f, source, where, reporter);
    options->stage = entry->stage;
    if (!options->entry)
        options->entry = entry->name;
    return KILN_OK;
}

kiln_result kiln_options_take_from_source(kiln_options *options, const kiln_unit *unit, kiln_arena *arena,
                                          kiln_location where, const kiln_reporter *reporter) {
    bool is_glsl = options->language == KILN_LANGUAGE_GLSL;
    if (!options->stage && !is_glsl)
        options->stage = kiln_stage_from_profile(options->profile);
    if ((options->stage && (options->entry || is_glsl)) || kiln_options_have_no_stage(options))
        return KILN_OK;
    finder f = {.arena = arena};
    for (size_t i = 0; i < unit->scan_count; i++)
        if (may_state_one(unit->scans[i], is_glsl))
            find_in(&f, kiln_blob_span(unit->bundle->texts[i]), is_glsl);
    kiln_result result = choose(&f, options, unit, where, reporter);
    free(f.found.items);
    return result;
}
