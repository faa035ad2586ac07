/* Tasks for shaderc, which is linked in. */
#include "pipeline/compiler/worker/task.h"

#include "pipeline/compiler/worker/front_end.h"
#include "pipeline/compiler/worker/includer.h"
#include "pipeline/compiler/worker/messages.h"
#include "pipeline/compiler/worker/optimize.h"
#include "pipeline/compiler/worker/tokens.h"
#include "pipeline/spirv/module.h"

static shaderc_shader_kind shader_kind(kiln_stage stage) {
    static const shaderc_shader_kind kinds[KILN_STAGE_COUNT] = {
        [KILN_STAGE_VERTEX] = shaderc_vertex_shader,
        [KILN_STAGE_HULL] = shaderc_tess_control_shader,
        [KILN_STAGE_DOMAIN] = shaderc_tess_evaluation_shader,
        [KILN_STAGE_GEOMETRY] = shaderc_geometry_shader,
        [KILN_STAGE_PIXEL] = shaderc_fragment_shader,
        [KILN_STAGE_COMPUTE] = shaderc_compute_shader,
        [KILN_STAGE_TASK] = shaderc_task_shader,
        [KILN_STAGE_MESH] = shaderc_mesh_shader,
        [KILN_STAGE_RAY_GENERATION] = shaderc_raygen_shader,
        [KILN_STAGE_INTERSECTION] = shaderc_intersection_shader,
        [KILN_STAGE_ANY_HIT] = shaderc_anyhit_shader,
        [KILN_STAGE_CLOSEST_HIT] = shaderc_closesthit_shader,
        [KILN_STAGE_MISS] = shaderc_miss_shader,
        [KILN_STAGE_CALLABLE] = shaderc_callable_shader,
    };
    return kinds[stage];
}

static uint32_t vulkan_minor(kiln_environment environment) {
    return environment == KILN_ENVIRONMENT_VULKAN_1_4 ? 4 : environment - KILN_ENVIRONMENT_VULKAN_1_0;
}

static void set_target(shaderc_compile_options_t to, const kiln_options *options) {
    if (options->environment == KILN_ENVIRONMENT_OPENGL_4_5)
        shaderc_compile_options_set_target_env(to, shaderc_target_env_opengl, shaderc_env_version_opengl_4_5);
    else
        shaderc_compile_options_set_target_env(
            to, shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_0 | vulkan_minor(options->environment) << 12);
    if (options->spirv_version)
        shaderc_compile_options_set_target_spirv(
            to, (shaderc_spirv_version)(shaderc_spirv_version_1_0 | (options->spirv_version - 1) << 8));
    int version;
    shaderc_profile profile;
    if (*options->profile && shaderc_parse_version_profile(options->profile, &version, &profile))
        shaderc_compile_options_set_forced_version_profile(to, version, profile);
}

static void set_switches(shaderc_compile_options_t to, uint32_t switches) {
    if (switches & KILN_SWITCH_WARNINGS_AS_ERRORS)
        shaderc_compile_options_set_warnings_as_errors(to);
    if (switches & KILN_SWITCH_NO_WARNINGS)
        shaderc_compile_options_set_suppress_warnings(to);
    shaderc_compile_options_set_invert_y(to, switches & KILN_SWITCH_INVERT_Y);
    shaderc_compile_options_set_nan_clamp(to, switches & KILN_SWITCH_NAN_CLAMP);
    shaderc_compile_options_set_hlsl_offsets(to, switches & KILN_SWITCH_HLSL_OFFSETS);
    shaderc_compile_options_set_hlsl_functionality1(to, switches & KILN_SWITCH_HLSL_FUNCTIONALITY1);
    shaderc_compile_options_set_hlsl_16bit_types(to, switches & KILN_SWITCH_16BIT_TYPES);
    shaderc_compile_options_set_auto_bind_uniforms(to, switches & KILN_SWITCH_AUTO_BINDINGS);
    shaderc_compile_options_set_auto_map_locations(to, switches & KILN_SWITCH_AUTO_LOCATIONS);
    shaderc_compile_options_set_auto_combined_image_sampler(to, switches & KILN_SWITCH_COMBINED_SAMPLERS);
}

static bool numbers_resources(const kiln_options *options) {
    return options->language == KILN_LANGUAGE_HLSL && !(options->switches & KILN_SWITCH_AUTO_BINDINGS);
}

static void set_shifts(shaderc_compile_options_t to, const uint32_t *shifts, uint32_t mark) {
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_buffer, shifts[0] + mark);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_texture, shifts[1] + mark);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_sampler, shifts[2] + mark);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_unordered_access_view, shifts[3] + mark);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_image, shifts[3] + mark);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_storage_buffer, shifts[3] + mark);
}

typedef struct call {
    shaderc_compiler_t shaderc;
    kiln_running_task *r;
    kiln_includer includer;
    uint32_t binding_mark;    /* Added to every shift. */
    const char *preprocessed; /* Null until it is needed. */
} call;

/* Gives preprocessed text, or a module that is neither legalised nor optimised. */
static shaderc_compilation_result_t call_shaderc(call *c, bool preprocess, bool debug) {
    kiln_running_task *r = c->r;
    const kiln_options *options = &r->options;
    shaderc_compile_options_t to = shaderc_compile_options_initialize();
    if (options->language == KILN_LANGUAGE_HLSL) {
        shaderc_compile_options_set_source_language(to, shaderc_source_language_hlsl);
        shaderc_compile_options_set_hlsl_io_mapping(to, true);
    }
    if (debug)
        shaderc_compile_options_set_generate_debug_info(to);
    set_target(to, options);
    set_switches(to, options->switches);
    set_shifts(to, options->shifts, c->binding_mark);
    for (kiln_cursor defines = kiln_cursor_over(r->task->defines); defines.left;) {
        kiln_span name = kiln_take_span(&defines), value = kiln_take_span(&defines);
        shaderc_compile_options_add_macro_definition(to, name.data, name.size, value.data, value.size);
    }
    kiln_includer_attach(&c->includer, &r->listing, r->texts, &r->arena, to);
    kiln_bypass_optimizer(true);
    shaderc_compilation_result_t result =
        (preprocess ? shaderc_compile_into_preprocessed_text : shaderc_compile_into_spv)(
            c->shaderc, r->texts[0].data, r->texts[0].size, shader_kind(options->stage), r->listing.files[0].name,
            options->entry, to);
    kiln_bypass_optimizer(false);
    shaderc_compile_options_release(to);
    if (!result)
        abort(); /* Only when memory has run out. */
    return result;
}

static bool succeeded(shaderc_compilation_result_t result) {
    return shaderc_result_get_compilation_status(result) == shaderc_compilation_status_success;
}

static kiln_span bytes_of(shaderc_compilation_result_t result) {
    return (kiln_span){shaderc_result_get_bytes(result), shaderc_result_get_length(result)};
}

/* A failure here is not reported: the compile that follows says it properly. */
void kiln_embedded_preprocess(shaderc_compiler_t shaderc, kiln_running_task *r) {
    call c = {.shaderc = shaderc, .r = r};
    shaderc_compilation_result_t result = call_shaderc(&c, true, r->options.debug);
    r->outcome.succeeded = succeeded(result) && !*shaderc_result_get_error_message(result);
    kiln_key exact = kiln_key_begin("positions");
    kiln_span *used = KILN_ARENA_NEW(&r->arena, kiln_span, r->listing.file_count);
    size_t used_count = 0;
    for (uint32_t i = 0; i < r->listing.file_count; i++) {
        const kiln_bundled_file *file = &r->listing.files[i];
        if (!c.includer.used[i])
            continue;
        used[used_count++] = r->texts[i];
        r->outcome.succeeded &= !(file->hazards & 1U << r->options.language);
        kiln_key_add_text(&exact, "name", file->name);
        kiln_key_add_digest(&exact, "file", &file->digest);
    }
    r->outcome.token_bytes = r->texts[0].size;
    if (succeeded(result)) {
        kiln_key_add(&exact, "text", bytes_of(result));
        r->outcome.exact = kiln_key_end(&exact);
        kiln_digest tokens = kiln_digest_tokens(bytes_of(result), false, &r->outcome.token_bytes);
        kiln_key parsed = kiln_key_begin("tokens and pragmas");
        kiln_key_add_digest(&parsed, "tokens", &tokens);
        r->outcome.succeeded &= kiln_key_add_pragmas(&parsed, bytes_of(result), used, used_count);
        r->outcome.tokens = kiln_key_end(&parsed);
    }
    shaderc_result_release(result);
}

static const char *preprocessed(void *user) {
    call *c = user;
    if (!c->preprocessed) {
        shaderc_compilation_result_t result = call_shaderc(c, true, false);
        c->preprocessed = kiln_arena_copy(&c->r->arena, bytes_of(result).data, bytes_of(result).size);
        shaderc_result_release(result);
    }
    return c->preprocessed;
}

/* A module, and what the compiler said while making it. */
typedef struct product {
    kiln_buffer *module, messages;
    bool has_optimizer_message;
} product;

/* Debug info records the shifts, where the mark must not show. */
static void redo_without_mark(call *c, kiln_buffer *numbered) {
    c->binding_mark = 0;
    shaderc_compilation_result_t result = call_shaderc(c, false, true);
    kiln_buffer plain = {0};
    kiln_buffer_add(&plain, bytes_of(result).data, bytes_of(result).size);
    shaderc_result_release(result);
    kiln_copy_hlsl_bindings(kiln_buffer_span(numbered), &plain);
    kiln_buffer_free(numbered);
    *numbered = plain;
}

static bool check_front_end(call *c, product *out) {
    bool is_hlsl = c->r->options.language == KILN_LANGUAGE_HLSL;
    const char *fault = (is_hlsl ? kiln_find_hlsl_fault : kiln_find_glsl_fault)(kiln_buffer_span(out->module),
                                                                                preprocessed, c, &c->r->arena);
    if (fault)
        kiln_buffer_format(&out->messages, "%s: error: %s\n", c->r->listing.files[0].name, fault);
    return !fault;
}

static bool run_front_end(call *c, bool debug, product *out) {
    c->binding_mark = numbers_resources(&c->r->options) ? KILN_HLSL_BINDING_MARK : 0;
    shaderc_compilation_result_t result = call_shaderc(c, false, debug);
    bool ok = succeeded(result);
    kiln_buffer_add_text(&out->messages, shaderc_result_get_error_message(result));
    if (ok)
        kiln_buffer_add(out->module, bytes_of(result).data, bytes_of(result).size);
    shaderc_result_release(result);
    if (ok)
        ok = check_front_end(c, out);
    if (ok && c->binding_mark) {
        kiln_number_hlsl_resources(out->module, preprocessed, c);
        if (debug)
            redo_without_mark(c, out->module);
    }
    return ok;
}

static void keep_optimized(void *user, const uint32_t *words, size_t word_count) {
    product *out = user;
    kiln_buffer_truncate(out->module, 0);
    kiln_buffer_add(out->module, words, word_count * sizeof *words);
}

static void keep_message(void *user, const char *message) {
    product *out = user;
    kiln_buffer_format(&out->messages, "%s%s\n", out->has_optimizer_message ? "" : KILN_INVALID_MODULE_MESSAGE,
                       message);
    out->has_optimizer_message = true;
}

/* Does to `out->module` what shaderc would have gone on to do. */
static bool optimize(const kiln_options *options, kiln_optimization optimization, bool debug, product *out) {
    kiln_optimizer_setup setup = {
        .opengl = options->environment == KILN_ENVIRONMENT_OPENGL_4_5,
        .vulkan_minor = vulkan_minor(options->environment),
        .legalize = options->language == KILN_LANGUAGE_HLSL,
        .strip = optimization != KILN_OPTIMIZE_NONE && !debug,
        .for_speed = optimization == KILN_OPTIMIZE_PERFORMANCE,
        .for_size = optimization == KILN_OPTIMIZE_SIZE,
        .user = out,
        .keep = keep_optimized,
        .report = keep_message,
    };
    if (!setup.legalize && optimization == KILN_OPTIMIZE_NONE)
        return true;
    size_t said_before = out->messages.size;
    bool ok =
        kiln_optimize(&setup, (const uint32_t *)(const void *)out->module->data, out->module->size / sizeof(uint32_t));
    if (ok)
        kiln_buffer_truncate(&out->messages, said_before);
    return ok;
}

/* A compile of its own, so that the shipped code is the same with and without it. */
static void keep_debug_module(call *c) {
    kiln_running_task *r = c->r;
    product debug = {.module = &r->debug};
    if (!run_front_end(c, true, &debug) || !optimize(&r->options, r->options.optimization, true, &debug))
        kiln_buffer_truncate(&r->debug, 0);
    kiln_buffer_free(&debug.messages);
}

/* `named` is the front end's module. */
static bool reflect(kiln_running_task *r, kiln_buffer *named) {
    product legal = {.module = named};
    optimize(&r->options, KILN_OPTIMIZE_NONE, false, &legal);
    kiln_buffer_free(&legal.messages);
    return kiln_reflect(kiln_buffer_span(named), r->listing.files[0].name, &r->reporter, &r->declared);
}

bool kiln_embedded_compile(shaderc_compiler_t shaderc, kiln_running_task *r) {
    /* shaderc takes a version that it does not know for Vulkan 1.0. */
    if (r->options.environment == KILN_ENVIRONMENT_VULKAN_1_4 && !KILN_SHADERC_HAS_VULKAN_1_4)
        return kiln_task_fail(r, "compiler.environment",
                              "`env: vulkan1.4` is not supported (" KILN_SWITCH_COMPILER_HINT ")");
    call c = {.shaderc = shaderc, .r = r};
    bool front_end_only = r->task->phase == KILN_PHASE_FRONT_END, debug = r->options.debug && !r->options.debug_apart;
    bool needs_names = kiln_options_need_names(&r->options);
    product code = {.module = &r->code};
    bool ok = run_front_end(&c, debug, &code);
    kiln_buffer named = {0};
    if (ok && needs_names)
        kiln_buffer_add(&named, r->code.data, r->code.size);
    if (ok && !front_end_only)
        ok = optimize(&r->options, r->options.optimization, debug, &code);
    ok = kiln_read_messages(kiln_buffer_text(&code.messages), ok, &r->options, &c.includer, &r->log);
    if (ok && needs_names)
        ok = reflect(r, &named);
    if (ok && front_end_only && !debug) {
        kiln_buffer stripped = {0};
        kiln_spirv_strip_names(kiln_buffer_span(&r->code), &stripped);
        kiln_buffer_free(&r->code);
        r->code = stripped;
    }
    if (ok && r->options.debug_apart)
        keep_debug_module(&c);
    if (!ok)
        kiln_buffer_truncate(&r->code, 0);
    kiln_buffer_free(&named);
    kiln_buffer_free(&code.messages);
    return ok;
}

bool kiln_embedded_optimize(kiln_running_task *r) {
    product code = {.module = &r->code};
    kiln_buffer_add(&r->code, r->task->module.data, r->task->module.size);
    bool ok = optimize(&r->options, r->options.optimization, r->options.debug, &code);
    if (!ok)
        kiln_buffer_truncate(&r->code, 0);
    kiln_buffer_free(&code.messages);
    return ok;
}
