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

/* The others say what they have to say of such a name when they preprocess too. */
static bool minds_reserved_names(const kiln_options *options) {
    return options->compiler == KILN_COMPILER_SHADERC || options->compiler == KILN_COMPILER_GLSLC;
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

static bool consults_any(const kiln_scan *const *scans, size_t count, const char *const *macros) {
    for (; *macros; macros++)
        if (kiln_scans_consult(scans, count, *macros))
            return true;
    return false;
}

/* Some compilers define the macros of the stage and the target only when they compile. */
static bool consults_macro_of_target(const kiln_scan *const *scans, size_t count, const kiln_options *options) {
    static const char *const of_glslang[] = {"GL_VERTEX_SHADER",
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
                                             "GL_MESH_SHADER_EXT",
                                             NULL};
    static const char *const of_profile[] = {"__SHADER_TARGET_STAGE", "__SHADER_TARGET_MAJOR", "__SHADER_TARGET_MINOR",
                                             "__HLSL_ENABLE_16_BIT", NULL};
    static const char *const of_spirv[] = {"__spirv__", "__SPIRV_MAJOR_VERSION__", "__SPIRV_MINOR_VERSION__", NULL};
    if (options->compiler == KILN_COMPILER_SHADERC || options->compiler == KILN_COMPILER_GLSLC)
        return consults_any(scans, count, of_glslang);
    return options->preprocesses_without_target &&
           (consults_any(scans, count, of_profile) ||
            (kiln_options_make_spirv(options) && consults_any(scans, count, of_spirv)));
}

const char *kiln_describe_hazard(uint32_t hazards, kiln_language language) {
    if (!(hazards & KILN_HAZARD(language)))
        return NULL;
    return language == KILN_LANGUAGE_GLSL
               ? "a source has __FILE__, a continued // comment, or a macro whose name has __ or no space after it"
               : "a source has __FILE__, a character literal, or a macro whose name has no space after it";
}

void kiln_add_macros_of_compiler(const kiln_options *options, kiln_buffer *text) {
    /* Slang writes these into the HLSL that it hands to dxc and fxc. */
    if (options->compiler == KILN_COMPILER_SLANGC)
        kiln_buffer_add_text(text, " NV_SHADER_EXTN_SLOT NV_SHADER_EXTN_REGISTER_SPACE");
    for (kiln_cursor words = kiln_cursor_over(options->arguments); words.left;) {
        const char *word = kiln_take_text(&words), *equals = strrchr(word, '=');
        const char *name = equals ? equals + 1 : word;
        if (kiln_is_identifier(name))
            kiln_buffer_format(text, " %s", name);
    }
    if (kiln_is_identifier(options->entry))
        kiln_buffer_format(text, " %s", options->entry);
}

static const char *why_all_defines_matter(const kiln_options *options) {
    if (options->compiler == KILN_COMPILER_SHADERC)
        return NULL;
    if (options->compiler == KILN_COMPILER_COMMAND)
        return "Kiln cannot know what a `command` does with its defines";
    return options->debug || kiln_arguments_record_source(options) ? "debug info records the defines and the source"
                                                                   : NULL;
}

/* The last scan is that of the defines' values. */
static const char *why_tokens_mislead(const kiln_scan *const *scans, size_t count, const kiln_options *options) {
    if (consults_macro_of_target(scans, count, options))
        return "a source tests a macro of the stage or the target, which this compiler gets wrong when it only "
               "preprocesses";
    if (options->compiler == KILN_COMPILER_SHADERC)
        return kiln_describe_hazard(scans[count - 1]->hazards, options->language);
    uint32_t hazards = 0;
    for (size_t i = 0; i < count; i++)
        hazards |= scans[i]->hazards;
    if (hazards & KILN_HAZARD_IMPORT && options->compiler == KILN_COMPILER_SLANGC)
        return "a source imports a module, which preprocessed text does not show";
    if (hazards & KILN_HAZARD_SETS_LINES && kiln_scans_consult(scans, count, "__LINE__"))
        return "the sources have both #line and __LINE__";
    return options->compiler == KILN_COMPILER_GLSLC ? kiln_describe_hazard(hazards, options->language) : NULL;
}

void kiln_defines_weigh(const kiln_unit *unit, const kiln_options *options, const kiln_define *defines, size_t count,
                        kiln_relevance *relevance) {
    kiln_scan values = {0};
    kiln_buffer of_compiler = {0};
    if (options->compiler != KILN_COMPILER_SHADERC)
        kiln_add_macros_of_compiler(options, &of_compiler);
    kiln_scan_text(&values, kiln_buffer_span(&of_compiler));
    kiln_buffer_free(&of_compiler);
    unit->scans[unit->scan_count] = &values;
    size_t scan_count = unit->scan_count + 1;
    memset(relevance->matters, 0, count * sizeof(bool));
    relevance->why_tokens_mislead = relevance->why_all_matter = why_all_defines_matter(options);
    /* The value of a define that matters may name another. */
    for (bool found_more = true; found_more;) {
        found_more = false;
        for (size_t i = 0; i < count; i++) {
            const kiln_define *define = &defines[i];
            /* An odd value can be an error by itself, such as an unclosed string. */
            if (relevance->matters[i] || (!relevance->why_all_matter && !is_reserved(define->name) &&
                                          is_plain_value(define->value) && !define->name[name_length(define->name)] &&
                                          !kiln_scans_consult(unit->scans, scan_count, define->name)))
                continue;
            relevance->matters[i] = found_more = true;
            if (is_reserved(define->name) && !relevance->why_tokens_mislead && minds_reserved_names(options))
                relevance->why_tokens_mislead = "a define has a name that is reserved for the compiler";
            kiln_scan_text(&values, kiln_span_of(define->value));
        }
    }
    if (!relevance->why_tokens_mislead)
        relevance->why_tokens_mislead = why_tokens_mislead(unit->scans, scan_count, options);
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
    return count ? kiln_blob_take(&bytes) : NULL;
}
