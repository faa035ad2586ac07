#include "system/path.h"

#include "core/text.h"
#include "system/file.h"

char *kiln_in_lower_case(kiln_arena *arena, const char *text) {
    char *lower = kiln_arena_text(arena, text);
    for (char *c = lower; *c; c++)
        *c = kiln_to_lower(*c);
    return lower;
}

static const char *real_name(kiln_arena *arena, const char *folder, const char *name) {
    if (kiln_file_stat(kiln_path_join(arena, folder, name)).kind != KILN_FILE_MISSING)
        return name;
    kiln_text_list names = {0};
    kiln_folder_list(folder, arena, &names);
    const char *found = NULL;
    for (size_t i = 0; i < names.count && !found; i++)
        found = kiln_text_equal_any_case(names.items[i], name) ? names.items[i] : NULL;
    free(names.items);
    return found;
}

const char *kiln_other_case_hint(kiln_arena *arena, const char *folder, const char *path) {
    const char *found = kiln_path_is_absolute(path) ? "/" : ".";
    bool differs = false;
    for (const char *at = path + strspn(path, "/"); *at; at += strspn(at, "/")) {
        const char *name = kiln_arena_copy(arena, at, strcspn(at, "/"));
        const char *real = real_name(arena, kiln_path_join(arena, folder, found), name);
        if (!real)
            return "";
        differs |= !kiln_text_equal(real, name);
        found = kiln_path_join(arena, found, real);
        at += strlen(name);
    }
    return differs ? kiln_arena_format(arena, "; did you mean '%s'? Letter case matters here", found) : "";
}
