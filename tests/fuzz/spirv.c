/* The tools' walks over a module, and its stream in a library, which must decode to the very same bytes. */
#include "fuzz.h"

#include "pipeline/pack/encode.h"
#include "pipeline/spirv/describe.h"
#include "pipeline/spirv/module.h"
#include "pipeline/spirv/reflection.h"
#include "pipeline/spirv/resources.h"
#include "pipeline/spirv/varyings.h"
#include "runtime/library/stream.h"

static void check_stream(kiln_span module, bool renumber, kiln_span expected) {
    kiln_buffer stream = {0};
    kiln_stream_encode(module, renumber, &stream);
    size_t size;
    FUZZ_CHECK(kiln_stream_size(kiln_buffer_span(&stream), &size) && size == expected.size);
    char *decoded = KILN_NEW(char, size);
    FUZZ_CHECK(kiln_stream_decode(kiln_buffer_span(&stream), decoded));
    FUZZ_CHECK(kiln_span_equal((kiln_span){decoded, size}, expected));
    free(decoded);
    kiln_buffer_free(&stream);
}

static void copy_string(void *user, kiln_span text, kiln_buffer *out) {
    (void)user;
    kiln_buffer_add_text(out, text.data);
}

static void walk(kiln_span module) {
    kiln_buffer out = {0}, declared = {0};
    kiln_spirv_strip_names(module, &out);
    kiln_spirv_rewrite_strings(module, copy_string, NULL, &out);
    kiln_buffer_add(&declared, "\1\1\1", 3);
    for (uint32_t id = 8; id < 12; id++)
        kiln_put_declared(&declared, id, &(kiln_reflected){.kind = KILN_REFLECTED_OUTPUT, .name = "v", .type = ""});
    kiln_reflection_keep_used(kiln_buffer_span(&declared), module, &out);
    kiln_buffer_truncate(&out, 0);
    kiln_buffer_add(&out, module.data, module.size);
    kiln_varyings_apply(" 13:v:=0.3 ", KILN_STAGE_VERTEX, &out, &declared);
    kiln_spirv_describe(module, &out);
    free(kiln_spirv_used_resources(module).items);
    kiln_buffer_free(&out);
    kiln_buffer_free(&declared);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kiln_span module = {(const char *)data, size};
    kiln_buffer renumbered = {0};
    kiln_spirv_renumber(module, &renumbered);
    check_stream(module, false, module);
    check_stream(module, true, kiln_buffer_span(&renumbered));
    kiln_buffer_free(&renumbered);
    fuzz_accepted = kiln_spirv_has_header(module);
    if (fuzz_accepted)
        walk(module);
    fuzz_pipelines(data, size);
    return 0;
}
