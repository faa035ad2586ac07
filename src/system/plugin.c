#include "system/plugin.h"

#include "system/host.h"
#include "system/path.h"

#include <uv.h>

bool kiln_plugin_open(kiln_plugin *plugin, const char *path) {
    *plugin = (kiln_plugin){0};
    uv_lib_t library;
    if (uv_dlopen(path, &library) == 0) {
        plugin->handle = library.handle;
        return true;
    }
    snprintf(plugin->error, sizeof plugin->error, "%s", uv_dlerror(&library));
    uv_dlclose(&library);
    return false;
}

static void add_usual_places(kiln_arena *arena, const char *file, kiln_text_list *places) {
    kiln_path_list_places(arena, "KILN_PLUGIN_PATH", file, places);
    const char *program = kiln_program_path(arena);
    if (!program)
        return;
    const char *folder = kiln_path_folder(arena, program);
    KILN_PUSH(*places, kiln_path_join(arena, folder, file));
    KILN_PUSH(*places, kiln_arena_format(arena, "%s/../lib/kiln/%s", folder, file));
}

bool kiln_plugin_open_in(kiln_plugin *plugin, const char *folder, const char *name) {
    kiln_arena arena = {0};
    kiln_text_list places = {0};
    const char *file = kiln_arena_format(&arena, "%s" KILN_PLUGIN_SUFFIX, name);
    if (!folder)
        add_usual_places(&arena, file, &places);
    const char *path = folder ? kiln_arena_format(&arena, "%s/%s", folder, file) : kiln_file_first_of(&places, false);
    *plugin = (kiln_plugin){0};
    if (path)
        kiln_plugin_open(plugin, path);
    else
        snprintf(plugin->error, sizeof plugin->error,
                 "%s is neither installed with Kiln nor in a folder of KILN_PLUGIN_PATH", file);
    free(places.items);
    kiln_arena_free(&arena);
    return plugin->handle != NULL;
}

kiln_plugin_function kiln_plugin_load(const char *name, const char *function, kiln_buffer *why) {
    kiln_plugin plugin;
    if (!kiln_plugin_open_in(&plugin, NULL, name)) {
        kiln_buffer_add_text(why, plugin.error);
        return NULL;
    }
    kiln_plugin_function found = kiln_plugin_find(&plugin, function);
    if (!found) {
        kiln_buffer_format(why, "%s" KILN_PLUGIN_SUFFIX " does not define %s", name, function);
        kiln_plugin_close(&plugin);
    }
    return found;
}

kiln_plugin_function kiln_plugin_find(const kiln_plugin *plugin, const char *name) {
    uv_lib_t library = {.handle = plugin->handle};
    void *address = NULL;
    kiln_plugin_function function = NULL;
    if (uv_dlsym(&library, name, &address) == 0)
        memcpy(&function, &address, sizeof function);
    /* Frees only libuv's copy of the error text. */
    library.handle = NULL;
    uv_dlclose(&library);
    return function;
}

void kiln_plugin_close(kiln_plugin *plugin) {
    uv_dlclose(&(uv_lib_t){.handle = plugin->handle});
    plugin->handle = NULL;
}
