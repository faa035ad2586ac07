/* Between `kiln serve` and its two plug-ins, which keep gRPC and the validator out of `kiln` itself. */
#ifndef KILN_RENDER_GPU_BACKENDS_PROXY_SERVER_SERVICE_H
#define KILN_RENDER_GPU_BACKENDS_PROXY_SERVER_SERVICE_H

#include "system/plugin.h"

typedef struct kiln_serve_settings {
    const char *version; /* KILN_VERSION. It comes first in every version. */
    kiln_reporter reporter;

    const char *listen, *certificate, *key;
    uint32_t most_clients;
    const char *const *child; /* The command that serves one client. Ends with a null. */

    const char *backend, *backend_options;
    const char *rays;          /* "on", "off", or null for only on loopback. */
    const char *plugin_folder; /* Null: beside the program. */
    uint64_t memory;
    uint32_t work_seconds;
} kiln_serve_settings;

typedef kiln_result kiln_serve_function(const kiln_serve_settings *settings);

/* In kiln-serve. Listens, and starts a child for each client. Returns only if it cannot start: with ARGUMENT if the
 * settings are at fault. */
KILN_PLUGIN_EXPORT kiln_serve_function kiln_serve_clients;
/* In kiln-serve-session. Serves one client on stdin and stdout, until either ends. */
KILN_PLUGIN_EXPORT kiln_serve_function kiln_serve_session;

#endif
