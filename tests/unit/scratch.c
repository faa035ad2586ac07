#include "scratch.h"

#include "system/file.h"
#include "system/path.h"

int scratch_empty(void **state) {
    (void)state;
    kiln_folder_remove_all(SCRATCH);
    return kiln_folder_create(SCRATCH);
}

void scratch_write(const char *name, const char *text) {
    kiln_arena arena = {0};
    assert_int_equal(kiln_file_write(kiln_path_join(&arena, SCRATCH, name), kiln_span_of(text), KILN_SURVIVE_KILL), 0);
    kiln_arena_free(&arena);
}
