/* Optional parts of Kiln, and third parties' additions, which are loaded only when they are used. */
#ifndef KILN_SYSTEM_EXTENSION_H
#define KILN_SYSTEM_EXTENSION_H

#include "core/buffer.h"
#include "system/plugin.h"

/* Finds the shared library `name` in the folders of KILN_PLUGIN_PATH, then among Kiln's own, and gives a function of
 * it. The library stays loaded for good, since its threads may outlive any caller. Null, with `why`, on failure. */
kiln_plugin_function kiln_extension_load(const char *name, const char *function, kiln_buffer *why);

#endif
