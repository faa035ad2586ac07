/* Shared libraries that are opened while the program runs. */
#ifndef KILN_SYSTEM_PLUGIN_H
#define KILN_SYSTEM_PLUGIN_H

#include "core/buffer.h"

/* All zero is closed. */
typedef struct kiln_plugin {
    void *handle;
    char error[512]; /* The system's words for why it would not open. */
} kiln_plugin;

/* To be cast to the function's real type. */
typedef void (*kiln_plugin_function)(void);

/* A path without a folder is searched for as the system does. */
bool kiln_plugin_open(kiln_plugin *plugin, const char *path);
/* Opens `name` plus the system's suffix, in `folder`. If that is null, it looks in the folders of KILN_PLUGIN_PATH,
 * beside the running program, and where Kiln's own are installed. */
bool kiln_plugin_open_in(kiln_plugin *plugin, const char *folder, const char *name);
/* Null when the library exports no such name. */
kiln_plugin_function kiln_plugin_find(const kiln_plugin *plugin, const char *name);
void kiln_plugin_close(kiln_plugin *plugin);

/* Gives a function of the plug-in `name`, which stays loaded for good, since its threads may outlive any caller. Null,
 * with `why`, on failure. */
kiln_plugin_function kiln_plugin_load(const char *name, const char *function, kiln_buffer *why);

#if defined(_WIN32)
#define KILN_PLUGIN_EXPORT __declspec(dllexport)
#define KILN_PLUGIN_SUFFIX ".dll"
#else
#define KILN_PLUGIN_EXPORT __attribute__((visibility("default")))
#define KILN_PLUGIN_SUFFIX ".so"
#endif

#endif
