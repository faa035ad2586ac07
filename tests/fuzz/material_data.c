/* What a game reads once a library is unpacked: a material's data, and a shader's stream. */
#include "fuzz.h"

#include "runtime/library/stream.h"

#include <kiln/material.h>

static bool try_material(const uint8_t *data, size_t size) {
    const kiln_material *m;
    kiln_result result =
        kiln_material_read(KILN_DESC(kiln_material_desc, .data = data, .size = size, .reporter = fuzz_reporter), &m);
    if (!fuzz_verdict(!result))
        return false;
    fuzz_touch(m->constants, m->constant_size);
    for (const kiln_material_parameter *p = m->parameters; p < m->parameters + m->parameter_count; p++) {
        FUZZ_CHECK((uint64_t)p->offset + 4 * (uint64_t)p->width <= m->constant_size);
        FUZZ_CHECK(kiln_material_find_parameter(m, p->name));
    }
    FUZZ_CHECK(m->texture_count <= KILN_MATERIAL_MAX_TEXTURES);
    for (uint32_t i = 0; i < m->texture_count; i++) {
        fuzz_touch_text(m->textures[i].name);
        fuzz_touch_text(m->textures[i].path);
    }
    kiln_material_release(m);
    return true;
}

static bool try_stream(kiln_span stream) {
    size_t size;
    if (!kiln_stream_size(stream, &size) || size > 1 << 20)
        return false;
    char *decoded = KILN_NEW(char, size);
    bool whole = kiln_stream_decode(stream, decoded);
    free(decoded);
    return whole;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_accepted = try_material(data, size);
    fuzz_accepted |= try_stream((kiln_span){(const char *)data, size});
    return 0;
}
