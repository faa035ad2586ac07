#include "pipeline/compiler/sharing.h"

enum {
    SMALLEST_HEAP = 1024
};

/* Kinds that give the same can be served by one descriptor: a combined image sampler serves a texture and a sampler. */
static kiln_reflected_kind descriptor_kind(kiln_reflected_kind kind) {
    return kind == KILN_REFLECTED_TEXTURE || kind == KILN_REFLECTED_SAMPLER ? KILN_REFLECTED_COMBINED_SAMPLER : kind;
}

uint32_t kiln_numbering_of(kiln_reflected_kind kind, const kiln_options *options) {
    if (options->environment != KILN_ENVIRONMENT_OPENGL_4_5 && options->format != KILN_CODE_GLSL_ES)
        return 0;
    if (kind == KILN_REFLECTED_UNIFORM_TEXEL_BUFFER)
        return KILN_REFLECTED_COMBINED_SAMPLER;
    return kind == KILN_REFLECTED_STORAGE_TEXEL_BUFFER ? KILN_REFLECTED_STORAGE_IMAGE : descriptor_kind(kind);
}

bool kiln_is_heap(const kiln_resource *resource) {
    return resource->count == 0 || resource->count >= SMALLEST_HEAP;
}

static char register_letter(const kiln_resource *resource) {
    switch (resource->kind) {
    case KILN_REFLECTED_UNIFORM_BUFFER: return 'b';
    case KILN_REFLECTED_SAMPLER: return 's';
    case KILN_REFLECTED_STORAGE_BUFFER: return resource->is_read_only ? 't' : 'u';
    case KILN_REFLECTED_STORAGE_IMAGE:
    case KILN_REFLECTED_STORAGE_TEXEL_BUFFER: return 'u';
    default: return 't';
    }
}

bool kiln_may_share(const kiln_resource *a, const kiln_resource *b, bool by_register) {
    bool is_one_kind = descriptor_kind(a->kind) == descriptor_kind(b->kind);
    if (is_one_kind && descriptor_kind(a->kind) == KILN_REFLECTED_COMBINED_SAMPLER)
        return true;
    /* To their author, t0 and u0 are two things. */
    if (by_register && register_letter(a) != register_letter(b))
        return false;
    /* VK_EXT_mutable_descriptor_type lets each element of a heap be of another kind. */
    return is_one_kind || (kiln_is_heap(a) && kiln_is_heap(b));
}

const char *kiln_resource_phrase(kiln_arena *arena, kiln_reflected_kind kind, const char *name) {
    char *words = kiln_arena_text(arena, kiln_reflected_kind_name(kind));
    for (char *c = words; (c = strchr(c, '_'));)
        *c = ' ';
    return kiln_arena_format(arena, *name ? "%s '%s'" : "%s without a name%s", words, name);
}

const char *kiln_binding_cure(kiln_language language) {
    if (language == KILN_LANGUAGE_GLSL)
        return "; give each its own layout(binding = N), or leave that out and set `bindings: auto`";
    return "; Vulkan numbers b, t, s and u registers together, so set `shifts` such as { t: 100, s: 200, u: 300 }, "
           "give each its own [[vk::binding(N)]], or leave out the registers and set `bindings: auto`";
}
