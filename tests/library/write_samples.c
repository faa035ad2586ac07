/* Writes what sample_files.h describes into the working folder. */
#include "sample.h"

#include "system/file.h"

static kiln_arena arena;
static kiln_buffer archive;

static void add(const char *name, kiln_span bytes) {
    kiln_put_text(&archive, name);
    kiln_put_span(&archive, bytes);
}

static void save(const char *folder, const char *name, kiln_span bytes) {
    if (kiln_file_write(kiln_arena_format(&arena, "%s/%s", folder, name), bytes, KILN_SURVIVE_KILL))
        abort();
}

static void add_and_save(const char *folder, const char *name, const kiln_buffer *bytes) {
    add(name, kiln_buffer_span(bytes));
    save(folder, name, kiln_buffer_span(bytes));
}

int main(void) {
    kiln_content contents[KILN_COUNT(sample_versions)];
    for (unsigned i = 0; i < KILN_COUNT(sample_versions); i++)
        sample_content(sample_versions[i], &contents[i]);
    kiln_packed packed = kiln_pack(&contents[0], &(kiln_pack_options){0});
    for (size_t i = 0; i < packed.files.count; i++)
        add_and_save(SAMPLE_FOLDER "/" SAMPLE_LIBRARY, packed.files.items[i].name, &packed.files.items[i].bytes);
    kiln_packed_free(&packed);
    for (unsigned i = 0; i + 1 < KILN_COUNT(sample_versions); i++) {
        kiln_buffer patch = {0};
        kiln_patch_write(&contents[i], &contents[i + 1], false, &(kiln_pack_options){0}, &patch);
        add_and_save(SAMPLE_FOLDER, kiln_arena_format(&arena, "patch%u", i), &patch);
        kiln_buffer_free(&patch);
    }
    for (unsigned i = 0; i < KILN_COUNT(sample_versions); i++) {
        sample_desc version = sample_versions[i];
        for (unsigned family = 0; family < version.families; family++)
            for (unsigned pass = 0; pass < SAMPLE_LIT + version.lit_passes; pass++)
                add(kiln_arena_format(&arena, SAMPLE_CODE_NAME, i, family, pass),
                    sample_code(version, family, pass, &arena));
        kiln_content_free(&contents[i]);
    }
    save(SAMPLE_FOLDER, "archive", kiln_buffer_span(&archive));
    return 0;
}
