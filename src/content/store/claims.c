#include "content/store/claims.h"

#include "core/text.h"
#include "system/path.h"

const kiln_claim *kiln_claims_add(kiln_claims *claims, const char *path, bool writes) {
    if (kiln_file_stat(path).kind == KILN_FILE_SPECIAL)
        return NULL;
    kiln_buffer identity = {0};
    kiln_file_identify(path, &identity);
    kiln_table_entry *entry = kiln_table_insert(&claims->by_identity, kiln_buffer_span(&identity), NULL);
    kiln_buffer_free(&identity);
    const kiln_claim *earlier = entry->pointer;
    if (earlier)
        return earlier->writes || writes ? earlier : NULL;
    kiln_claim claim = {kiln_arena_text(&claims->arena, path), writes};
    entry->pointer = kiln_arena_copy(&claims->arena, &claim, sizeof claim);
    return NULL;
}

void kiln_claims_add_inputs(kiln_claims *claims, const kiln_inputs *inputs) {
    for (size_t i = 0; i < kiln_inputs_count(inputs); i++) {
        const kiln_input *input = kiln_inputs_at(inputs, i);
        if (input->present && !input->listed)
            kiln_claims_add(claims, input->path, false);
    }
}

bool kiln_claims_has(const kiln_claims *claims, const char *path) {
    kiln_buffer identity = {0};
    kiln_file_identify(path, &identity);
    bool has = kiln_table_find(&claims->by_identity, kiln_buffer_span(&identity)) != NULL;
    kiln_buffer_free(&identity);
    return has;
}

void kiln_claims_free(kiln_claims *claims) {
    kiln_table_free(&claims->by_identity);
    kiln_arena_free(&claims->arena);
    *claims = (kiln_claims){0};
}

static kiln_result refuse_input(const char *output, const char *input, const kiln_reporter *reporter) {
    return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "output.is-input", KILN_IN_FILE(output),
                     "this output would overwrite the input %s; give it another name or folder", input);
}

kiln_result kiln_claim_input(kiln_claims *claims, const char *path, const kiln_reporter *reporter) {
    const kiln_claim *earlier = path ? kiln_claims_add(claims, path, false) : NULL;
    return earlier ? refuse_input(earlier->path, path, reporter) : KILN_OK;
}

kiln_result kiln_claim_output(kiln_claims *claims, const char *path, const kiln_reporter *reporter) {
    const kiln_claim *earlier = path ? kiln_claims_add(claims, path, true) : NULL;
    if (!earlier)
        return KILN_OK;
    if (!earlier->writes)
        return refuse_input(path, earlier->path, reporter);
    return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "output.twice", KILN_IN_FILE(path),
                     "this output would overwrite the output %s; they must be different files", earlier->path);
}

static bool has_extension(const char *path, const char *const *extensions) {
    const char *dot = strrchr(kiln_path_name(path), '.');
    for (; dot && *extensions; extensions++)
        if (kiln_text_equal_any_case(dot + 1, *extensions))
            return true;
    return false;
}

/* What its name says that a file is, if no such output may replace it; or null. */
static const char *protected_kind(const char *path, kiln_output_kind kind) {
    static const char *const library[] = {"kiln", "chunk", NULL};
    static const char *const project[] = {"yaml", "yml", "layout", "cfg", NULL};
    static const char *const model[] = {"gltf", "glb", NULL};
    static const char *const source[] = {
        "hlsl", "hlsli", "fx",   "fxh",  "usf",  "ush",  "glsl", "slang", "vert",   "frag",    "comp",
        "geom", "tesc",  "tese", "mesh", "task", "rgen", "rint", "rahit", "rchit",  "rmiss",   "rcall",
        "inc",  "h",     "hpp",  "c",    "cpp",  "cc",   "inl",  "cginc", "shader", "compute", "metal",
        "wgsl", "vs",    "fs",   "ps",   "cs",   "sc",   "sh",   "py",    NULL};
    if (has_extension(path, library))
        return "part of a library";
    if (has_extension(path, project))
        return "part of a project";
    if (has_extension(path, model))
        return "a model";
    return kind != KILN_OUTPUT_SOURCE && has_extension(path, source) ? "a source" : NULL;
}

kiln_result kiln_claim_named_output(kiln_claims *claims, const char *path, kiln_output_kind kind,
                                    const kiln_reporter *reporter) {
    kiln_result result = kiln_claim_output(claims, path, reporter);
    if (result || !path)
        return result;
    kiln_arena arena = {0};
    const char *real = kiln_path_real(&arena, path);
    kiln_file_state state = kiln_file_stat(path);
    const char *what = real && state.kind == KILN_FILE_REGULAR && state.size ? protected_kind(real, kind) : NULL;
    kiln_arena_free(&arena);
    if (what)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "output.exists", KILN_IN_FILE(path),
                         "this output would overwrite what by its name is %s; choose another name, or remove the file",
                         what);
    return KILN_OK;
}
