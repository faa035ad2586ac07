#include "pipeline/source/defines.h"

#include "core/text.h"
#include "pipeline/compiler/arguments.h"

static size_t name_length(const char *name) {
    return strcspn(name, "(");
}

kiln_result kiln_define_check(const kiln_define *define, kiln_location where, const kiln_reporter *reporter) {
    size_t length = name_length(define->name);
    bool valid =
        length && !kiln_is_digit(define->name[0]) && (!define->name[length] || kiln_ends_with(define->name, ")"));
    for (size_t i = 0; define->name[i]; i++)
        valid &= kiln_is_word_char(define->name[i]) || (i >= length && strchr("(), ", define->name[i]));
    if (!valid)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "define.name", where,
                         "'%s' cannot be a macro's name: use letters, digits and underscores", define->name);
    const char *comment = strstr(define->value, "/*");
    if (strpbrk(define->value, "\r\n") || kiln_ends_with(define->value, "\\") || comment)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "define.value", where,
                         "the value of %s must be one line, with no /* and no backslash at its end", define->name);
    return KILN_OK;
}

void kiln_defines_set(kiln_define *defines, size_t *count, kiln_define define) {
    kiln_span macro = {define.name, name_length(define.name)};
    size_t at = 0;
    while (at < *count && !kiln_span_equal(macro, (kiln_span){defines[at].name, name_length(defines[at].name)}))
        at++;
    defines[at] = define;
    *count += at == *count;
}

/* Whether merely defining it makes the compiler speak. */
static bool is_reserved(const char *name) {
    return kiln_starts_with(name, "GL_") || strstr(name, "__") || kiln_text_equal(name, "VULKAN") ||
           kiln_text_equal(name, "defined");
}

static bool is_plain_value(const char *value) {
    const char *word = value + (*value == '-');
    if (kiln_is_identifier(word) || !*value)
        return true;
    /* A number short enough to fit, and with no leading zero to make it octal. */
    size_t digits = strspn(word, "0123456789");
    if (!digits || digits > 9 || (digits > 1 && *word == '0'))
        return false;
    return !word[digits] || (word[digits] == '.' && !word[digits + 1 + strspn(word + digits + 1, "0123456789")]);
}

/* shaderc preprocesses every source as a vertex shader, so there these are wrong. */
static bool consults_stage_macro(const kiln_scan *const *scans, size_t count) {
    static const char *const macros[] = {"GL_VERTEX_SHADER",
                                         "GL_TESSELLATION_CONTROL_SHADER",
                                         "GL_TESSELLATION_EVALUATION_SHADER",
                                         "GL_GEOMETRY_SHADER",
                                         "GL_FRAGMENT_SHADER",
                                         "GL_COMPUTE_SHADER",
                                         "GL_RAY_GENERATION_SHADER_EXT",
                                         "GL_INTERSECTION_SHADER_EXT",
                                         "GL_ANY_HIT_SHADER_EXT",
                                         "GL_CLOSEST_HIT_SHADER_EXT",
                                         "GL_MISS_SHADER_EXT",
                                         "GL_CALLABLE_SHADER_EXT",
                                         "GL_TASK_SHADER_NV",
                                         "GL_MESH_SHADER_NV",
                                         "GL_TASK_SHADER_EXT",
                                         "GL_MESH_SHADER_EXT"};
    for (size_t i = 0; i < KILN_COUNT(macros); i++)
        if (kiln_scans_consult(scans, count, macros[i]))
            return true;
    return false;
}

void kiln_defines_weigh(const kiln_unit *unit, const kiln_options *options, const kiln_define *defines, size_t count,
                        kiln_relevance *relevance) {
    bool is_external = options->compiler != KILN_COMPILER_SHADERC;
    bool is_opaque = is_external && (kiln_arguments_record_source(options) || !kiln_arguments_are_harmless(options));
    kiln_scan values = {0};
    unit->scans[unit->scan_count] = &values;
    size_t scan_count = unit->scan_count + 1;
    memset(relevance->matters, 0, count * sizeof(bool));
    relevance->tokens_mislead = false;
    /* The value of a define that matters may name another. */
    for (bool found_more = true; found_more;) {
        found_more = false;
        for (size_t i = 0; i < count; i++) {
            const kiln_define *define = &defines[i];
            /* An odd value can be an error by itself, such as an unclosed string. */
            if (relevance->matters[i] || (!is_opaque && !is_reserved(define->name) && is_plain_value(define->value) &&
                                          !define->name[name_length(define->name)] &&
                                          !kiln_scans_consult(unit->scans, scan_count, define->name)))
                continue;
            relevance->matters[i] = found_more = true;
            relevance->tokens_mislead |= is_reserved(define->name);
            kiln_scan_text(&values, kiln_span_of(define->value));
        }
    }
    if (is_external)
        relevance->tokens_mislead |= is_opaque || !options->can_preprocess || (values.hazards & KILN_HAZARD_EXTERNAL);
    else
        relevance->tokens_mislead |=
            (values.hazards & KILN_HAZARD(options->language)) || consults_stage_macro(unit->scans, scan_count);
    unit->scans[unit->scan_count] = NULL;
    kiln_scan_free(&values);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const kiln_define *)a)->name, ((const kiln_define *)b)->name);
}

kiln_blob *kiln_defines_encode(kiln_define *defines, size_t count) {
    kiln_sort(defines, count, sizeof *defines, compare_names);
    kiln_buffer bytes = {0};
    for (size_t i = 0; i < count; i++) {
        kiln_put_text(&bytes, defines[i].name);
        kiln_put_text(&bytes, defines[i].value);
    }
    kiln_blob *blob = kiln_blob_or_null(kiln_buffer_span(&bytes));
    kiln_buffer_free(&bytes);
    return blob;
}
