#include "scratch.h"

#include "system/file.h"

#include <stdio.h>
#include <unistd.h>

static char folder[64];

int enter_scratch(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/kiln-editor-XXXXXX");
    return !mkdtemp(folder) || chdir(folder);
}

int leave_scratch(void) {
    kiln_folder_remove_all(folder);
    return chdir("/");
}

void save_by_rename(const char *path, const char *text) {
    assert_int_equal(kiln_file_write(path, kiln_span_of(text), KILN_SURVIVE_KILL), 0);
}

void save_in_place(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}
