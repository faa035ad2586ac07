#include "system/extension.h"

#include "system/host.h"
#include "system/path.h"

static const char *find(const char *name, kiln_arena *arena, kiln_buffer *why) {
    kiln_text_list folders = {0};
    for (const char *list = kiln_getenv("KILN_PLUGIN_PATH"); list && *list;) {
        size_t length = strcspn(list, ":");
        if (length)
            KILN_PUSH(folders, kiln_arena_copy(arena, list, length));
        list += length + (list[length] != '\0');
    }
    const char *program = kiln_program_path(arena);
    if (program) {
        KILN_PUSH(folders, kiln_path_folder(arena, program));
        KILN_PUSH(folders, kiln_path_join(arena, kiln_path_folder(arena, program), "../lib/kiln"));
    }
    const char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++) {
        const char *path = kiln_arena_format(arena, "%s/%s" KILN_PLUGIN_SUFFIX, folders.items[i], name);
        found = kiln_file_stat(path).kind == KILN_FILE_REGULAR ? path : NULL;
    }
    if (!found)
        kiln_buffer_format(
            why, "%s" KILN_PLUGIN_SUFFIX " is neither installed with Kiln nor in a folder of KILN_PLUGIN_PATH", name);
    free(folders.items);
    return found;
}

kiln_plugin_function kiln_extension_load(const char *name, const char *function, kiln_buffer *why) {
    kiln_arena arena = {0};
    const char *path = find(name, &arena, why);
    kiln_plugin plugin;
    kiln_plugin_function found = NULL;
    if (path && !kiln_plugin_open(&plugin, path)) {
        kiln_buffer_add_text(why, plugin.error);
    } else if (path && !(found = kiln_plugin_find(&plugin, function))) {
        kiln_buffer_format(why, "%s does not define %s", path, function);
        kiln_plugin_close(&plugin);
    }
    kiln_arena_free(&arena);
    return found;
}
