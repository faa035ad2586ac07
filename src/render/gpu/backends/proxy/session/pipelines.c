/* The two things that a driver takes on trust: shaders, and its cache of what it made of them. */
#include "render/gpu/backends/proxy/session/state.h"
#include "render/gpu/backends/proxy/wire/user_key.h"

#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.h>

enum {
    HEADER_WORDS = 5,
    MOST_SEALED = PROXY_MAX_MESSAGE - 1024,
};

typedef struct build {
    session_object *object;
    kiln_gpu_pipeline_desc desc;
    kiln_arena arena;
    proxy_spans code;
    uint32_t ticket;
} build;

/* For a valid module, where capabilities come first. */
static bool uses_addresses(const uint32_t *words, size_t count) {
    for (size_t at = HEADER_WORDS; at + 1 < count && (words[at] & 0xFFFF) == SpvOpCapability; at += 2)
        if (words[at + 1] == SpvCapabilityPhysicalStorageBufferAddresses)
            return true;
    return false;
}

static kiln_result validate(const kiln_gpu_subject *subject, kiln_span code) {
    const uint32_t *words = (const void *)code.data;
    if (code.size % 4 || code.size < HEADER_WORDS * 4 || words[0] != SpvMagicNumber)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_INPUT, "gpu.proxy.spirv", "a shader is not SPIR-V");
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spvValidatorOptionsSetAllowLocalSizeId(options, true);
    spv_diagnostic finding = NULL;
    kiln_result result = KILN_OK;
    if (spvValidateWithOptions(context, options, &(spv_const_binary_t){words, code.size / 4}, &finding) != SPV_SUCCESS)
        result = KILN_GPU_REFUSE(subject, KILN_ERROR_INPUT, "gpu.proxy.spirv", "a shader is not valid SPIR-V: %s",
                                 finding ? finding->error : "the validator does not say why");
    else if (uses_addresses(words, code.size / 4))
        result = KILN_GPU_REFUSE(subject, KILN_ERROR_UNSUPPORTED, "gpu.proxy.spirv",
                                 "a shader uses buffer addresses, which could point anywhere");
    spvDiagnosticDestroy(finding);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return result;
}

static kiln_result create_pipeline(const build *work) {
    kiln_gpu_device *device = work->object->device->gpu;
    kiln_gpu_subject subject = {.host = device->host, .noun = "pipeline", .label = work->desc.label};
    if (strcmp(device->info.code_format, "spirv") != 0)
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_UNSUPPORTED, "gpu.proxy.spirv", "only SPIR-V can be validated");
    for (size_t i = 0; i < work->code.count; i++)
        KILN_TRY(validate(&subject, work->code.items[i]));
    kiln_gpu_pipeline pipeline = {0};
    KILN_TRY(kiln_gpu_load_pipeline(device, &work->desc, &pipeline));
    work->object->handle = pipeline.bits;
    return KILN_OK;
}

static void run_build(void *argument) {
    build *work = argument;
    proxy_session *session = work->object->device->session;
    session->building_since = kiln_clock_ns();
    kiln_result result = create_pipeline(work);
    session->building_since = 0;
    session_answer(session, work->ticket, result, WIRE(Answer, answer, .ticket = 0));
    free(work->code.items);
    kiln_arena_free(&work->arena);
    free(work);
}

void session_await_pipeline(proxy_session *session) {
    kiln_thread_join(session->builder);
    session->builder = NULL;
    session->building = NULL;
}

void session_start_pipeline(session_object *object, const kiln_gpu_pipeline_desc *desc, kiln_arena *arena,
                            proxy_spans *code, uint32_t ticket) {
    proxy_session *session = object->device->session;
    session_await_pipeline(session);
    build *work = KILN_NEW(build, 1);
    *work = (build){object, *desc, *arena, *code, ticket};
    *arena = (kiln_arena){0};
    *code = (proxy_spans){0};
    session->building = object;
    /* Without a ticket the client does not wait, and its next call may name the pipeline. */
    if (!ticket || !(session->builder = kiln_thread_start(run_build, work)))
        run_build(work);
}

/* A cache holds machine code, so a client may keep it but never change it. The key outlasts the server. */
static kiln_result make_seal(const proxy_session *session, kiln_span bytes, kiln_digest *seal) {
    kiln_digest secret;
    const char *fault = proxy_user_key("seal.key", &secret);
    if (fault)
        return KILN_GPU_FAIL(&session->host, KILN_ERROR_IO, "gpu.pipeline-cache",
                             "cannot keep the key that seals pipeline caches: %s", fault);
    /* Twice over, as HMAC does, so that a seal cannot be extended. */
    for (int round = 0; round < 2; round++) {
        kiln_key key = kiln_key_begin(round ? "pipeline cache seal, outer" : "pipeline cache seal, inner");
        kiln_key_add_digest(&key, "secret", &secret);
        kiln_key_add(&key, "bytes", round ? kiln_digest_span(seal) : bytes);
        *seal = kiln_key_end(&key);
    }
    return KILN_OK;
}

static kiln_result collect(void *out, const void *bytes, size_t size) {
    kiln_buffer_add(out, bytes, size);
    return KILN_OK;
}

kiln_result session_save_pipelines(session_device *device, kiln_buffer *out) {
    kiln_digest seal;
    KILN_TRY(kiln_gpu_pipeline_cache_save(device->gpu, collect, out));
    if (out->size > MOST_SEALED)
        return KILN_GPU_FAIL(&device->session->host, KILN_ERROR_LIMIT, "gpu.limit",
                             "a pipeline cache of %zu bytes is too large to send", out->size);
    KILN_TRY(make_seal(device->session, kiln_buffer_span(out), &seal));
    kiln_put_digest(out, &seal);
    return KILN_OK;
}

kiln_result session_load_pipelines(session_device *device, kiln_span sealed) {
    kiln_span bytes = {sealed.data, sealed.size - KILN_MIN(sealed.size, (size_t)KILN_DIGEST_SIZE)};
    kiln_digest seal;
    unsigned difference = !bytes.size;
    if (bytes.size)
        KILN_TRY(make_seal(device->session, bytes, &seal));
    for (size_t i = 0; bytes.size && i < KILN_DIGEST_SIZE; i++)
        difference |= seal.bytes[i] ^ (unsigned char)sealed.data[bytes.size + i];
    if (!difference)
        return kiln_gpu_pipeline_cache_load(device->gpu, bytes.data, bytes.size);
    kiln_report(&device->session->host.reporter, KILN_SEVERITY_WARNING, "gpu.pipeline-cache", KILN_NOWHERE,
                "a pipeline cache was discarded, because it is not from this server");
    return KILN_ERROR_VERSION;
}
