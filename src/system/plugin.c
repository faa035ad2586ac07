#include "system/plugin.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

enum {
    PATH_SIZE = 4096
};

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

static bool find_program_folder(char folder[PATH_SIZE]) {
    size_t size = PATH_SIZE;
    if (uv_exepath(folder, &size) != 0)
        return false;
    while (size && folder[size] != '/' && folder[size] != '\\')
        size--;
    folder[size] = '\0';
    return true;
}

bool kiln_plugin_open_in(kiln_plugin *plugin, const char *folder, const char *name) {
    char beside[PATH_SIZE], path[PATH_SIZE];
    if (!folder && !find_program_folder(beside)) {
        *plugin = (kiln_plugin){.error = "the program's own folder is unknown"};
        return false;
    }
    if (snprintf(path, sizeof path, "%s/%s" KILN_PLUGIN_SUFFIX, folder ? folder : beside, name) >= PATH_SIZE) {
        *plugin = (kiln_plugin){.error = "the path is too long"};
        return false;
    }
    return kiln_plugin_open(plugin, path);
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
