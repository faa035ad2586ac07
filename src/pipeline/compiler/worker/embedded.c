/* Tasks for shaderc, which is linked in. */
#include "pipeline/compiler/worker/task.h"

#include "pipeline/compiler/worker/includer.h"
#include "pipeline/compiler/worker/messages.h"
#include "pipeline/compiler/worker/optimize.h"
#include "pipeline/compiler/worker/reflect.h"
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

static void set_target(shaderc_compile_options_t to, const kiln_options *options) {
    if (options->environment == KILN_ENVIRONMENT_OPENGL_4_5)
        shaderc_compile_options_set_target_env(to, shaderc_target_env_opengl, shaderc_env_version_opengl_4_5);
    else
        shaderc_compile_options_set_target_env(
            to, shaderc_target_env_vulkan,
            shaderc_env_version_vulkan_1_0 | (uint32_t)(options->environment - KILN_ENVIRONMENT_VULKAN_1_0) << 12);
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

static void set_shifts(shaderc_compile_options_t to, const uint32_t shifts[KILN_SHIFT_COUNT]) {
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_buffer, shifts[0]);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_texture, shifts[1]);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_sampler, shifts[2]);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_unordered_access_view, shifts[3]);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_image, shifts[3]);
    shaderc_compile_options_set_binding_base(to, shaderc_uniform_kind_storage_buffer, shifts[3]);
}

typedef struct call {
    shaderc_compiler_t shaderc;
    kiln_running_task *r;
    kiln_includer includer;
} call;

static shaderc_compilation_result_t call_shaderc(call *c, kiln_optimization optimization, bool debug) {
    kiln_running_task *r = c->r;
    static const shaderc_optimization_level levels[] = {
        [KILN_OPTIMIZE_PERFORMANCE] = shaderc_optimization_level_performance,
        [KILN_OPTIMIZE_SIZE] = shaderc_optimization_level_size,
        [KILN_OPTIMIZE_NONE] = shaderc_optimization_level_zero,
    };
    const kiln_options *options = &r->options;
    shaderc_compile_options_t to = shaderc_compile_options_initialize();
    if (options->language == KILN_LANGUAGE_HLSL) {
        shaderc_compile_options_set_source_language(to, shaderc_source_language_hlsl);
        shaderc_compile_options_set_hlsl_io_mapping(to, true);
    }
    if (debug)
        shaderc_compile_options_set_generate_debug_info(to);
    shaderc_compile_options_set_optimization_level(to, levels[optimization]);
    set_target(to, options);
    set_switches(to, options->switches);
    set_shifts(to, options->shifts);
    for (kiln_cursor defines = kiln_cursor_over(r->task->defines); defines.left;) {
        kiln_span name = kiln_take_span(&defines), value = kiln_take_span(&defines);
        shaderc_compile_options_add_macro_definition(to, name.data, name.size, value.data, value.size);
    }
    kiln_includer_attach(&c->includer, &r->listing, r->texts, &r->arena, to);
    shaderc_compilation_result_t result =
        (r->task->phase == KILN_PHASE_PREPROCESS ? shaderc_compile_into_preprocessed_text : shaderc_compile_into_spv)(
            c->shaderc, r->texts[0].data, r->texts[0].size, shader_kind(options->stage), r->listing.files[0].name,
            options->entry, to);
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
    shaderc_compilation_result_t result = call_shaderc(&c, KILN_OPTIMIZE_NONE, r->options.debug);
    r->outcome.succeeded = succeeded(result) && !*shaderc_result_get_error_message(result);
    kiln_key exact = kiln_key_begin("positions");
    for (uint32_t i = 0; i < r->listing.file_count; i++) {
        const kiln_bundled_file *file = &r->listing.files[i];
        if (!c.includer.used[i])
            continue;
        r->outcome.succeeded &= !(file->hazards & 1U << r->options.language);
        kiln_key_add_text(&exact, "name", file->name);
        kiln_key_add_digest(&exact, "file", &file->digest);
    }
    r->outcome.token_bytes = r->texts[0].size;
    if (succeeded(result)) {
        r->outcome.succeeded &= !kiln_has_telling_pragma(bytes_of(result));
        kiln_key_add(&exact, "text", bytes_of(result));
        r->outcome.exact = kiln_key_end(&exact);
        r->outcome.tokens = kiln_digest_tokens(bytes_of(result), &r->outcome.token_bytes);
    }
    shaderc_result_release(result);
}

static bool reflect(call *c, kiln_span module, bool has_names, bool debug) {
    kiln_running_task *r = c->r;
    shaderc_compilation_result_t named = has_names ? NULL : call_shaderc(c, KILN_OPTIMIZE_NONE, debug);
    bool reflected =
        kiln_reflect(named ? bytes_of(named) : module, r->listing.files[0].name, &r->reporter, &r->declared);
    if (named)
        shaderc_result_release(named);
    return reflected;
}

/* A compile of its own, so that the shipped code is the same with and without it. */
static void keep_debug_module(call *c) {
    shaderc_compilation_result_t result = call_shaderc(c, c->r->options.optimization, true);
    if (succeeded(result))
        kiln_buffer_add(&c->r->debug, bytes_of(result).data, bytes_of(result).size);
    shaderc_result_release(result);
}

bool kiln_embedded_compile(shaderc_compiler_t shaderc, kiln_running_task *r) {
    call c = {.shaderc = shaderc, .r = r};
    bool front_end_only = r->task->phase == KILN_PHASE_FRONT_END, debug = r->options.debug && !r->options.debug_apart;
    kiln_optimization optimization = front_end_only ? KILN_OPTIMIZE_NONE : r->options.optimization;
    shaderc_compilation_result_t result = call_shaderc(&c, optimization, debug);
    bool ok = kiln_read_messages(shaderc_result_get_error_message(result), succeeded(result), &r->options, &c.includer,
                                 &r->log);
    if (ok && kiln_options_need_names(&r->options))
        ok = reflect(&c, bytes_of(result), optimization == KILN_OPTIMIZE_NONE, debug);
    if (ok && front_end_only && !debug)
        kiln_spirv_strip_names(bytes_of(result), &r->code);
    else if (ok)
        kiln_buffer_add(&r->code, bytes_of(result).data, bytes_of(result).size);
    shaderc_result_release(result);
    if (ok && r->options.debug_apart)
        keep_debug_module(&c);
    return ok;
}

static void keep_optimized(void *code, const uint32_t *words, size_t word_count) {
    kiln_buffer_add(code, words, word_count * 4);
}

bool kiln_embedded_optimize(kiln_running_task *r) {
    kiln_span module = r->task->module;
    kiln_optimizer_setup setup = {
        .opengl = r->options.environment == KILN_ENVIRONMENT_OPENGL_4_5,
        .vulkan_minor = (int)r->options.environment - KILN_ENVIRONMENT_VULKAN_1_0,
        .for_size = r->options.optimization == KILN_OPTIMIZE_SIZE,
        .strip = !r->options.debug,
    };
    const uint32_t *aligned = kiln_arena_copy(&r->arena, module.data, module.size);
    return kiln_optimize(&setup, aligned, module.size / 4, keep_optimized, &r->code);
}
