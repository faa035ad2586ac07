#include "pipeline/source/sources.h"

#include "core/text.h"
#include "pipeline/source/branches.h"

#define BLANKS " \t\r\n\\"

typedef struct entry_point {
    const char *name;
    kiln_stage stage;
    bool is_conditional; /* It is inside an #if that may not hold. */
    bool is_implied;     /* By [numthreads] alone. */
} entry_point;

typedef struct finder {
    KILN_ARRAY(entry_point) found;
    const kiln_macros *macros;
    bool is_conditional;
    bool has_raster_code; /* So an entry point that is not marked may be the one that is meant. */
    kiln_stage attribute; /* Of the function that comes next. */
    bool has_threads;     /* That function has [numthreads]. */
    kiln_arena *arena;
} finder;

static const char *take_word(finder *f, const char **at) {
    kiln_span word = kiln_word_at(*at + strspn(*at, " \t"));
    *at = word.data + word.size;
    return kiln_arena_copy(f->arena, word.data, word.size);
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
        KILN_PUSH(f->found, (entry_point){name, stage, f->is_conditional, f->has_threads && !f->attribute});
}

static const char *read_directive(finder *f, const char *at, bool is_glsl) {
    const char *name = take_word(f, &at);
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
    /* Where a source's own macro gives the name, `main` is as likely as any. */
    const kiln_table_entry *macro = kiln_table_find(&f->macros->values, kiln_span_of(name));
    if (macro)
        name = macro->pointer ? macro->pointer : "main";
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

/* `at` is before a '('. Gives what follows its ')'. */
static const char *skip_brackets(const char *at) {
    at += strspn(at, BLANKS);
    for (int depth = 0; *at;) {
        depth += (*at == '(') - (*at == ')');
        at++;
        if (!depth)
            break;
    }
    return at + strspn(at, BLANKS);
}

static const char *read_word(finder *f, const char *at, const char *code) {
    bool is_marked = f->attribute || f->has_threads;
    if (!is_marked && kiln_to_lower(*at) != 's')
        return at + kiln_word_at(at).size;
    const char *word = take_word(f, &at);
    f->has_raster_code |=
        kiln_glob_match_any((const char *[]){"??_Target*", "??_TARGET*", "??_Position", "??_POSITION"}, 4, word);
    char next = at[strspn(at, BLANKS)];
    /* A macro that stands for a further attribute is followed by the function. */
    if (is_marked && next == '(' && (kiln_is_word_char(*skip_brackets(at)) || *skip_brackets(at) == '['))
        return skip_brackets(at);
    if (is_marked && (next == '(' || (next == '<' && is_generic_function(at))))
        read_function_name(f, word, code);
    return at;
}

static void find_in(finder *f, const char *code, bool is_glsl) {
    f->attribute = KILN_STAGE_UNKNOWN;
    f->has_threads = false;
    for (const char *at = code; *at;) {
        if (*at == '#')
            at = read_directive(f, at + 1, is_glsl);
        else if (*at == '[' && !is_glsl)
            at = read_attributes(f, at + 1);
        else if (kiln_is_word_char(*at))
            at = read_word(f, at, code);
        else
            at++;
    }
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
    if (f->found.count == 1)
        kiln_buffer_add_text(&list, " only under an #if");
    kiln_report(reporter, KILN_SEVERITY_ERROR, "options.stage", where,
                "'%s' states %s; choose with `stage` or `entry`, in a `when` if it depends on an axis", source,
                list.data);
    kiln_buffer_free(&list);
    return KILN_ERROR_INPUT;
}

static kiln_result choose(finder *f, kiln_options *options, const kiln_entry_search *search,
                          const kiln_reporter *reporter) {
    const kiln_unit *unit = search->unit;
    const char *source = unit->bundle->source_name, *name = options->entry;
    kiln_stage named = options->stage ? KILN_STAGE_UNKNOWN : kiln_stage_from_file_name(source);
    bool is_glsl = options->language == KILN_LANGUAGE_GLSL;
    if (!name && kiln_scans_consult(unit->scans, unit->scan_count, "main"))
        name = "main";
    keep_matches(f, name, options->stage, true);
    /* Only the function that would be compiled anyway can overrule the file's name. */
    if (!is_glsl)
        keep_matches(f, NULL, named, !name);
    if (!f->found.count)
        return KILN_OK;
    if (f->found.count > 1)
        return refuse_several(f, source, search->where, reporter);
    const entry_point *entry = f->found.items;
    if (entry->is_implied && f->has_raster_code && !name && !options->stage && !named)
        return KILN_OK;
    if (entry->is_conditional && named && named != entry->stage)
        return is_glsl ? refuse_several(f, source, search->where, reporter) : KILN_OK;
    options->stage = entry->stage;
    if (!options->entry)
        options->entry = entry->name;
    return KILN_OK;
}

static kiln_macros macros_of(const kiln_entry_search *search, kiln_compiler_id compiler) {
    const kiln_bundle *bundle = search->unit->bundle;
    kiln_span *texts = KILN_NEW(kiln_span, bundle->file_count);
    for (uint32_t i = 0; i < bundle->file_count; i++)
        texts[i] = kiln_blob_span(bundle->texts[i]);
    kiln_macros macros = kiln_macros_of_texts(texts, bundle->file_count, compiler);
    free(texts);
    for (size_t i = 0; i < search->define_count; i++)
        kiln_macros_define(&macros, search->defines[i].name, search->defines[i].value);
    for (size_t i = 0; i < search->axis_count; i++)
        kiln_macros_define(&macros, search->axes[i], NULL);
    return macros;
}

kiln_result kiln_options_take_from_source(kiln_options *options, const kiln_entry_search *search, kiln_arena *arena,
                                          const kiln_reporter *reporter) {
    const kiln_unit *unit = search->unit;
    bool is_glsl = options->language == KILN_LANGUAGE_GLSL, any_may_state_one = false;
    if (!options->stage && !is_glsl)
        options->stage = kiln_stage_from_profile(options->profile);
    for (size_t i = 0; i < unit->scan_count; i++)
        any_may_state_one |= may_state_one(unit->scans[i], is_glsl);
    if (!any_may_state_one || (options->stage && (options->entry || is_glsl)) || kiln_options_have_no_stage(options))
        return KILN_OK;
    kiln_macros macros = macros_of(search, options->compiler);
    finder f = {.macros = &macros, .arena = arena};
    for (int pass = 0; pass < 2; pass++, f.is_conditional = true) {
        const kiln_span *texts =
            kiln_keep_branches(&macros, f.is_conditional ? KILN_BRANCHES_POSSIBLE : KILN_BRANCHES_CERTAIN);
        for (size_t i = 0; i < macros.text_count; i++)
            find_in(&f, texts[i].data, is_glsl);
    }
    kiln_result result = choose(&f, options, search, reporter);
    free(f.found.items);
    kiln_macros_free(&macros);
    return result;
}
