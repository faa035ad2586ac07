#include "cli/command.h"
#include "core/report.h"
#include "core/text.h"
#include "render/gpu/backends/proxy/server/service.h"
#include "system/host.h"
#include "system/plugin.h"

enum {
    MOST_CLIENTS = 1024,
    MOST_SECONDS = 24 * 60 * 60,
    LEAST_MEMORY = 16 << 20,
};

#define MOST_MEMORY (UINT64_C(1) << 50)

static const char *const *child_command(kiln_arguments *arguments) {
    static const char *const passed_on[] = {"--listen", "--backend", "--rays", "--memory", "--work-timeout"};
    const char **words = KILN_ARENA_NEW(&arguments->arena, const char *, 4 + 2 * KILN_COUNT(passed_on)), **next = words;
    const char *program = kiln_program_path(&arguments->arena);
    *next++ = program ? program : "kiln";
    *next++ = "serve";
    *next++ = "--session";
    for (size_t i = 0; i < KILN_COUNT(passed_on); i++) {
        if (!kiln_option_value(arguments, passed_on[i]))
            continue;
        *next++ = passed_on[i];
        *next++ = kiln_option_value(arguments, passed_on[i]);
    }
    return words;
}

static kiln_exit read_options(kiln_arguments *arguments, kiln_serve_settings *settings) {
    if (!kiln_option_number(arguments, "--max-clients", MOST_CLIENTS, &settings->most_clients) ||
        !kiln_option_number(arguments, "--work-timeout", MOST_SECONDS, &settings->work_seconds) ||
        !kiln_option_size(arguments, "--memory", &settings->memory))
        return KILN_EXIT_USAGE;
    if (settings->memory < LEAST_MEMORY || settings->memory > MOST_MEMORY)
        return kiln_usage_error(arguments, "--memory must be from 16M to 1048576G");
    settings->certificate = kiln_option_value(arguments, "--tls-cert");
    settings->key = kiln_option_value(arguments, "--tls-key");
    if (!settings->certificate != !settings->key)
        return kiln_usage_error(arguments, "--tls-cert and --tls-key go together");
    if (kiln_option_value(arguments, "--listen"))
        settings->listen = kiln_option_value(arguments, "--listen");
    settings->rays = kiln_option_value(arguments, "--rays");
    if (settings->rays && !kiln_text_equal(settings->rays, "on") && !kiln_text_equal(settings->rays, "off"))
        return kiln_usage_error(arguments, "--rays takes on or off, not '%s'", settings->rays);
    const char *backend = kiln_option_value(arguments, "--backend");
    size_t length = backend ? strcspn(backend, ":/\\") : 0;
    settings->backend =
        backend && backend[length] == ':' ? kiln_arena_copy(&arguments->arena, backend, length) : backend;
    settings->backend_options = backend && backend[length] == ':' ? backend + length + 1 : NULL;
    settings->child = child_command(arguments);
    return KILN_EXIT_DONE;
}

static kiln_exit run(kiln_arguments *arguments) {
    kiln_serve_settings settings = {.version = KILN_VERSION,
                                    .reporter = kiln_stderr_reporter(),
                                    .listen = "127.0.0.1:7411",
                                    .most_clients = 8,
                                    .memory = UINT64_C(4) << 30,
                                    .work_seconds = 60};
    if (read_options(arguments, &settings))
        return KILN_EXIT_USAGE;
    kiln_buffer why = {0};
    kiln_serve_function *serve =
        (kiln_serve_function *)(kiln_option_value(arguments, "--session")
                                    ? kiln_plugin_load("kiln-serve-session", "kiln_serve_session", &why)
                                    : kiln_plugin_load("kiln-serve", "kiln_serve_clients", &why));
    kiln_result result = serve ? serve(&settings)
                               : KILN_FAIL(&settings.reporter, KILN_ERROR_NOT_FOUND, "serve.plugin", KILN_NOWHERE,
                                           "%s; it is built where gRPC and protobuf-c are", kiln_buffer_text(&why));
    kiln_buffer_free(&why);
    if (result == KILN_ERROR_ARGUMENT)
        return KILN_EXIT_USAGE;
    return result ? KILN_EXIT_FAILED : KILN_EXIT_DONE;
}

static const kiln_option options[] = {
    {"--listen", NULL, "HOST:PORT", "Default 127.0.0.1:7411. Beyond loopback it needs TLS and KILN_PROXY_TOKEN"},
    {"--backend", NULL, "NAME", "What runs the work: vulkan (the default), mock, or a plug-in"},
    {"--tls-cert", NULL, "FILE", "The server's certificate chain, as PEM"},
    {"--tls-key", NULL, "FILE", "Its private key, as PEM"},
    {"--rays", NULL, "on|off", "Offer ray tracing (default: only on loopback)"},
    {"--memory", NULL, "SIZE", "What each client may hold (default 4G)"},
    {"--max-clients", NULL, "N", "How many are served at once (default 8)"},
    {"--work-timeout", NULL, "SECONDS", "Drop a client whose submission or pipeline takes longer (default 60)"},
    {"--session", NULL, NULL, NULL}, /* Serves one client on stdin and stdout, as the server's children do. */
    {0},
};

const kiln_command kiln_serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Lend this machine's GPU to the proxy back end, until it is stopped",
    .examples =
        "  kiln serve --listen 127.0.0.1:7411\n"
        "  KILN_PROXY_TOKEN_FILE=token kiln serve --listen gpu-box:7411 --tls-cert cert.pem --tls-key key.pem\n",
    .options = {options},
    .run = run,
};
