/* Writes inputs for fuzz.c into a folder: a library and a patch, with and without compression. */
#include "sample.h"

#include "system/file.h"

static void add_file(kiln_buffer *seed, const kiln_buffer *file) {
    kiln_put_u32(seed, (uint32_t)file->size);
    kiln_buffer_add(seed, file->data, file->size);
}

int main(int argc, char **argv) {
    int error = argc != 2;
    for (int level = KILN_PACK_QUICK; level <= KILN_PACK_STORED && !error; level++) {
        kiln_content old, now;
        unsigned lit_passes = level == KILN_PACK_RELEASE ? 14 : 2;
        sample_content((sample_desc){2, 1, lit_passes, 0}, &old);
        sample_content((sample_desc){3, 1, lit_passes, 1}, &now);
        kiln_pack_options options = {.level = (kiln_pack_level)level};
        kiln_packed packed = kiln_pack(&old, &options);
        kiln_buffer seed = {0}, patch = {0};
        kiln_patch_write(&old, &now, false, &options, &patch);
        add_file(&seed, &packed.files.items[packed.files.count - 1].bytes);
        for (size_t i = 0; i + 1 < packed.files.count; i++)
            add_file(&seed, &packed.files.items[i].bytes);
        add_file(&seed, &patch);
        error = kiln_file_write(kiln_arena_format(&old.arena, "%s/seed%d", argv[1], level), kiln_buffer_span(&seed),
                                KILN_SURVIVE_KILL);
        kiln_buffer_free(&seed);
        kiln_buffer_free(&patch);
        kiln_packed_free(&packed);
        kiln_content_free(&old);
        kiln_content_free(&now);
    }
    return error != 0;
}
