#include "pipeline/compiler/probe.h"

#include "core/text.h"
#include "pipeline/compiler/worker/call.h"
#include "system/host.h"

#define GLSL_SOURCE                                     \
    "#version 450\n"                                    \
    "layout(binding = 0) buffer B { float v[]; };\n"    \
    "float f(float x) { return x > 1 ? sin(x) : x; }\n" \
    "void main() { for (int i = 0; i < v[0]; i++) v[i] = f(v[i + 1]); }\n"
#define HLSL_SOURCE                  \
    "RWStructuredBuffer<float> v;\n" \
    "[numthreads(1, 1, 1)] void main() { v[0] = sin(v[1]); }\n"

typedef struct prober {
    kiln_installed installed;
    kiln_arena arena;
} prober;

/* Gives the code, or no bytes. */
static kiln_span run_phase(prober *p, kiln_phase phase, bool plain, kiln_span module) {
    static const char *const glslc[] = {"-fshader-stage=comp", "-O"}, *const dxc[] = {"-T", "cs_6_0"};
    bool is_glslc = p->installed.external.compiler == KILN_COMPILER_GLSLC;
    kiln_span text = kiln_span_of(is_glslc ? GLSL_SOURCE : HLSL_SOURCE);
    kiln_running_task r = {
        .task = &(kiln_received_task){.phase = phase, .module = module},
        .options = {.compiler = p->installed.external.compiler,
                    .format = is_glslc ? KILN_CODE_SPIRV : KILN_CODE_DXIL,
                    .varyings = "",
                    .arguments = kiln_encode_texts(&p->arena, is_glslc ? glslc : dxc, KILN_COUNT(dxc)),
                    .plain = plain},
        .listing = {&(kiln_bundled_file){.name = "probe.txt"}, 1},
        .texts = &text};
    bool ok = phase == KILN_PHASE_OPTIMIZE ? kiln_external_optimize(&p->installed, &r)
                                           : kiln_external_compile(&p->installed, &r);
    kiln_span code = {kiln_arena_copy(&p->arena, kiln_buffer_text(&r.code), r.code.size), ok ? r.code.size : 0};
    kiln_running_task_free(&r);
    return code;
}

static const char *verdict_on(prober *p, kiln_buffer *details) {
    const kiln_external *external = &p->installed.external;
    if (kiln_file_stat(external->host).kind != KILN_FILE_REGULAR) {
        kiln_buffer_format(details, "it is loaded by %s, which is not there%s", external->host,
                           kiln_ends_with(external->host, ".exe") ? "; Kiln builds that where it finds MinGW" : "");
        return KILN_PROBE_FAILS;
    }
    kiln_host_reply reply = {0};
    const char *failure =
        kiln_ask_host(&p->installed, &(kiln_host_request){.action = KILN_HOST_TELL_VERSION}, &p->arena, &reply);
    bool is_loaded = !failure && reply.status == KILN_HOST_SUCCEEDED;
    if (failure)
        kiln_buffer_format(details, "it %s", failure);
    else
        kiln_buffer_add_text(details, kiln_buffer_text(is_loaded ? &reply.output : &reply.messages));
    kiln_host_reply_free(&reply);
    if (!is_loaded)
        return KILN_PROBE_FAILS;

    bool has_program = kiln_external_has_program(external);
    if (!has_program && external->compiler != KILN_COMPILER_GLSLC)
        return KILN_PROBE_WORKS;
    kiln_span none = {"", 0}, warm = run_phase(p, KILN_PHASE_WHOLE, false, none);
    if (!warm.size || (has_program && !kiln_span_equal(warm, run_phase(p, KILN_PHASE_WHOLE, true, none)))) {
        kiln_buffer_add_text(details, "it does not compile a small shader as it should");
        return KILN_PROBE_FAILS;
    }
    bool splits = external->compiler == KILN_COMPILER_GLSLC &&
                  kiln_span_equal(
                      warm, run_phase(p, KILN_PHASE_OPTIMIZE, false, run_phase(p, KILN_PHASE_FRONT_END, false, none)));
    return splits ? KILN_PROBE_SPLITS : KILN_PROBE_WORKS;
}

int kiln_probe_main(char **arguments) {
    FILE *channel = kiln_become_worker();
    prober p = {.installed.external = {.compiler = kiln_compiler_from_path(arguments[0]),
                                       .library = arguments[1],
                                       .host = arguments[2],
                                       .path = arguments[3]}};
    if (!channel || p.installed.external.compiler <= KILN_COMPILER_SLANGC)
        return 1;
    kiln_buffer details = {0};
    const char *verdict = verdict_on(&p, &details);
    fprintf(channel, "%s\n%s\n", verdict, kiln_buffer_text(&details));
    kiln_end_host(&p.installed);
    kiln_process_pool_destroy(p.installed.runs);
    kiln_buffer_free(&details);
    kiln_arena_free(&p.arena);
    return fclose(channel) == 0 ? 0 : 1;
}
