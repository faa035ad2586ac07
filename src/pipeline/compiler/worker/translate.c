/* SPIR-V to MSL, GLSL ES or HLSL, through SPIRV-Cross. */
#include "pipeline/compiler/worker/task.h"

#include "pipeline/spirv/reflection.h"

#include <spirv_cross_c.h>

typedef struct translator {
    kiln_running_task *r;
    spvc_compiler compiler;
} translator;

/* "2.4" and "5_1" give 24 and 51 with a scale of 10. */
static unsigned version_of(const char *text, unsigned scale) {
    char *rest;
    unsigned major = (unsigned)strtoul(text, &rest, 10);
    return *rest ? major * scale + (unsigned)strtoul(rest + 1, NULL, 10) : major;
}

static bool set_options(const translator *t) {
    const kiln_options *options = &t->r->options;
    spvc_compiler_options to;
    if (spvc_compiler_create_compiler_options(t->compiler, &to) != SPVC_SUCCESS)
        return false;
    if (options->format == KILN_CODE_MSL) {
        spvc_compiler_options_set_uint(to, SPVC_COMPILER_OPTION_MSL_VERSION,
                                       100 * version_of(options->format_version, 100));
    } else if (options->format == KILN_CODE_HLSL) {
        spvc_compiler_options_set_uint(to, SPVC_COMPILER_OPTION_HLSL_SHADER_MODEL,
                                       version_of(options->format_version, 10));
    } else {
        spvc_compiler_options_set_uint(to, SPVC_COMPILER_OPTION_GLSL_VERSION, version_of(options->format_version, 1));
        spvc_compiler_options_set_bool(to, SPVC_COMPILER_OPTION_GLSL_ES, SPVC_TRUE);
        spvc_compiler_options_set_bool(to, SPVC_COMPILER_OPTION_GLSL_ES_DEFAULT_FLOAT_PRECISION_HIGHP, SPVC_TRUE);
    }
    return spvc_compiler_install_compiler_options(t->compiler, to) == SPVC_SUCCESS;
}

/* The optimiser dropped the names, and OpenGL binds by them. Stages must also agree on those of their varyings. */
static void restore_name(void *user, uint32_t id, kiln_reflected *item) {
    const translator *t = user;
    kiln_stage stage = t->r->options.stage;
    bool is_varying = (item->kind == KILN_REFLECTED_INPUT && stage == KILN_STAGE_PIXEL) ||
                      (item->kind == KILN_REFLECTED_OUTPUT && stage == KILN_STAGE_VERTEX);
    if (is_varying && t->r->options.format == KILN_CODE_GLSL_ES)
        spvc_compiler_set_name(t->compiler, id, kiln_arena_format(&t->r->arena, "varying%u", (unsigned)item->binding));
    else if (item->kind > KILN_REFLECTED_STORAGE_BUFFER && item->kind != KILN_REFLECTED_MEMBER &&
             id < spvc_compiler_get_current_id_bound(t->compiler))
        spvc_compiler_set_name(t->compiler, id, item->name);
}

static void restore_block_name(void *user, uint32_t id, kiln_reflected *item) {
    const translator *t = user;
    spvc_resources resources;
    const spvc_reflected_resource *blocks;
    size_t count = 0;
    spvc_resource_type type = item->kind == KILN_REFLECTED_UNIFORM_BUFFER ? SPVC_RESOURCE_TYPE_UNIFORM_BUFFER
                                                                          : SPVC_RESOURCE_TYPE_STORAGE_BUFFER;
    if (item->kind <= KILN_REFLECTED_STORAGE_BUFFER &&
        spvc_compiler_create_shader_resources(t->compiler, &resources) == SPVC_SUCCESS)
        spvc_resources_get_resource_list_for_type(resources, type, &blocks, &count);
    for (size_t i = 0; i < count; i++)
        if (blocks[i].id == id)
            spvc_compiler_set_name(t->compiler, blocks[i].base_type_id, item->name);
}

/* GLSL ES has no samplers of their own. Each pair takes its texture's name and binding. */
static bool combine_samplers(const translator *t) {
    spvc_variable_id dummy;
    const spvc_combined_image_sampler *pairs;
    size_t count;
    if (spvc_compiler_build_dummy_sampler_for_combined_images(t->compiler, &dummy) != SPVC_SUCCESS ||
        spvc_compiler_build_combined_image_samplers(t->compiler) != SPVC_SUCCESS ||
        spvc_compiler_get_combined_image_samplers(t->compiler, &pairs, &count) != SPVC_SUCCESS)
        return false;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++)
            if (pairs[j].image_id == pairs[i].image_id && pairs[j].sampler_id != dummy && pairs[i].sampler_id != dummy)
                kiln_report(&t->r->reporter, KILN_SEVERITY_WARNING, "compiler.translate",
                            KILN_IN_FILE(t->r->listing.files[0].name),
                            "%s is used with two samplers, and in GLSL ES both uses share one texture unit",
                            spvc_compiler_get_name(t->compiler, pairs[i].image_id));
        spvc_compiler_set_name(t->compiler, pairs[i].combined_id,
                               kiln_arena_text(&t->r->arena, spvc_compiler_get_name(t->compiler, pairs[i].image_id)));
        spvc_compiler_set_decoration(
            t->compiler, pairs[i].combined_id, SpvDecorationBinding,
            spvc_compiler_get_decoration(t->compiler, pairs[i].image_id, SpvDecorationBinding));
    }
    return true;
}

/* Metal numbers buffers, textures and samplers apart, and has no sets. */
static void take_metal_index(void *user, uint32_t id, kiln_reflected *item) {
    const translator *t = user;
    unsigned index = item->kind <= KILN_REFLECTED_PUSH_CONSTANTS
                         ? spvc_compiler_msl_get_automatic_resource_binding(t->compiler, id)
                         : UINT32_MAX;
    if (index != UINT32_MAX) {
        item->set = 0;
        item->binding = index;
    }
}

bool kiln_translate(kiln_running_task *r) {
    kiln_code_format format = r->options.format;
    spvc_context context;
    if (spvc_context_create(&context) != SPVC_SUCCESS)
        abort(); /* Only when memory has run out. */
    translator t = {.r = r};
    spvc_parsed_ir parsed;
    spvc_backend backend = format == KILN_CODE_MSL    ? SPVC_BACKEND_MSL
                           : format == KILN_CODE_HLSL ? SPVC_BACKEND_HLSL
                                                      : SPVC_BACKEND_GLSL;
    bool ok =
        spvc_context_parse_spirv(context, (const void *)r->code.data, r->code.size / 4, &parsed) == SPVC_SUCCESS &&
        spvc_context_create_compiler(context, backend, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &t.compiler) ==
            SPVC_SUCCESS &&
        set_options(&t);
    if (ok) {
        kiln_declared_edit(&r->declared, restore_name, &t);
        kiln_declared_edit(&r->declared, restore_block_name, &t);
    }
    const char *text;
    ok = ok && (format != KILN_CODE_GLSL_ES || combine_samplers(&t)) &&
         spvc_compiler_compile(t.compiler, &text) == SPVC_SUCCESS;
    if (ok) {
        kiln_buffer_truncate(&r->code, 0);
        kiln_buffer_add_text(&r->code, text);
        if (format == KILN_CODE_MSL)
            kiln_declared_edit(&r->declared, take_metal_index, &t);
    } else {
        kiln_task_fail(r, "compiler.translate", "cannot translate this to %s %s: %s", kiln_code_format_name(format),
                       r->options.format_version, spvc_context_get_last_error_string(context));
    }
    spvc_context_destroy(context);
    return ok;
}
