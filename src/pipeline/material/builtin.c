#include "pipeline/material/builtin.h"

#include "core/text.h"

const char *kiln_builtin_text(const char *path) {
    if (!kiln_starts_with(path, KILN_BUILTIN_PREFIX))
        return NULL;
    for (const kiln_embedded_file *file = kiln_builtin_files; file->name; file++)
        if (kiln_text_equal(file->name, path + strlen(KILN_BUILTIN_PREFIX)))
            return file->text;
    return NULL;
}
