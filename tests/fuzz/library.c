/* Libraries and patches, as a game reads them and as `kiln apply` packs them again. An input is files, each after its
 * size, in the order that they are opened: the manifest, the chunks, then patches. Checksums are switched off. */
#include "fuzz.h"

#include "pipeline/pack/pack.h"

typedef struct input {
    const uint8_t *at;
    size_t left;
} input;

static kiln_result open_next(void *user, const char *path, void **file, uint64_t *size) {
    (void)path;
    input *in = user;
    uint32_t claimed = 0;
    if (in->left >= 4)
        memcpy(&claimed, in->at, 4);
    if (!claimed)
        return KILN_ERROR_NOT_FOUND;
    *size = claimed < in->left - 4 ? claimed : in->left - 4;
    /* A copy of its own, so that the sanitizer sees any read past its end. */
    *file = memcpy(malloc(*size), in->at + 4, *size);
    *in = (input){in->at + 4 + *size, in->left - 4 - *size};
    return KILN_OK;
}

static kiln_result read_file(void *user, void *file, uint64_t offset, size_t size, void *to) {
    (void)user;
    memcpy(to, (char *)file + offset, size);
    return KILN_OK;
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

static void *allocate(void *user, size_t size) {
    (void)user;
    return size < 1 << 20 ? malloc(size) : NULL;
}

static volatile size_t sink;

static void read_message(void *user, const kiln_diagnostic *diagnostic) {
    (void)user;
    sink += strlen(diagnostic->message) + (diagnostic->file ? strlen(diagnostic->file) : 0);
}

static void use_entry(const kiln_library *library, const kiln_library_entry *entry) {
    uint32_t indices[256] = {0};
    kiln_shader_query query = {
        .name = entry->name, .target = entry->target, .value_indices = indices, .axes_hash = entry->axes_hash};
    kiln_preloaded *preloaded;
    kiln_library_preload(library, &query, &preloaded);
    query.preloaded = preloaded;
    sink += strlen(entry->family) + strlen(entry->chunk);
    for (uint32_t turn = 0; turn < 5; turn++) {
        for (uint32_t i = 0; i < entry->axis_count; i++)
            indices[i] = turn % entry->axes[i].value_count;
        const kiln_shader *shader;
        if (kiln_library_fetch(library, &query, &shader))
            continue;
        FUZZ_CHECK(!((const char *)shader->code)[shader->code_size]);
        for (uint32_t i = 0; i < shader->reflected_count; i++)
            sink += strlen(shader->reflected[i].name) + strlen(shader->reflected[i].type);
        kiln_shader_release(shader);
    }
    kiln_preloaded_release(preloaded);
}

static void pack_again(const kiln_library *library) {
    kiln_content content = {0};
    if (fuzz_verdict(!kiln_content_add_library(&content, library, &fuzz_reporter))) {
        kiln_content_finish(&content);
        kiln_packed packed = kiln_pack(&content, &(kiln_pack_options){.level = KILN_PACK_STORED, .threads = 1});
        kiln_packed_free(&packed);
        fuzz_accepted = true;
    }
    kiln_content_free(&content);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    kiln_library *library;
    kiln_library_open(KILN_DESC(kiln_library_desc, .path = "fuzz", .reporter = {read_message, NULL},
                                .allocator = {allocate, release, NULL}, .files = {open_next, read_file, release, &in}),
                      &library);
    while (library) {
        const kiln_library_entry *entry;
        for (uint32_t i = 0; i < 8 && (entry = kiln_library_get_entry(library, i)); i++)
            use_entry(library, entry);
        kiln_library_find_entry(library, &(kiln_shader_query){.name = "f"}, &entry);
        if (!kiln_library_verify(library))
            pack_again(library);
        kiln_library *base = library;
        kiln_library_mount(base, "patch", &library);
        kiln_library_close(base);
    }
    return 0;
}
