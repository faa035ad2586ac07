/* The back end's options: HOST:PORT[,ca=FILE][,token-file=FILE][,timeout=SECONDS]. */
#include "core/text.h"
#include "render/gpu/backends/proxy/client/client.h"
#include "render/gpu/backends/proxy/wire/user_key.h"
#include "system/decode.h"
#include "system/host.h"

enum {
    DEFAULT_TIMEOUT = 10,
    LONGEST_TIMEOUT = 24 * 60 * 60,
};

#define REJECT(host, ...) KILN_GPU_FAIL((host), KILN_ERROR_ARGUMENT, "gpu.proxy.options", __VA_ARGS__)

static kiln_result read_token(const kiln_gpu_host *host, const char *path, proxy_settings *out) {
    kiln_buffer why = {0};
    kiln_result result = path ? kiln_secret_read_file(path, "token-file", &out->arena, &out->token, &why)
                              : kiln_secret_read("KILN_PROXY_TOKEN", &out->arena, &out->token, &why);
    if (result)
        result = KILN_GPU_FAIL(host, path && result == KILN_ERROR_IO ? result : KILN_ERROR_ARGUMENT,
                               "gpu.proxy.options", "%s", why.data);
    kiln_buffer_free(&why);
    KILN_TRY(result);
    if (out->token && !proxy_is_token(out->token))
        return REJECT(host, "a token is 16 to 1024 ASCII characters without spaces");
    return KILN_OK;
}

static kiln_result read_authorities(const kiln_gpu_host *host, const char *path, proxy_settings *out) {
    out->has_tls = path || !out->address.loopback;
    if (!path)
        return KILN_OK;
    kiln_buffer bytes = {0};
    int error = kiln_file_read(path, &bytes, NULL);
    kiln_decode_file(&bytes);
    out->authorities = kiln_arena_text(&out->arena, kiln_buffer_text(&bytes));
    kiln_buffer_free(&bytes);
    if (error)
        return KILN_FAIL(&host->reporter, KILN_ERROR_IO, "gpu.proxy.options", KILN_IN_FILE(path), "cannot read it: %s",
                         kiln_os_error_text(error));
    if (!strstr(out->authorities, "-----BEGIN CERTIFICATE-----"))
        return KILN_FAIL(&host->reporter, KILN_ERROR_INPUT, "gpu.proxy.options", KILN_IN_FILE(path),
                         "it holds no PEM certificate");
    return KILN_OK;
}

static kiln_result read_timeout(const kiln_gpu_host *host, const char *text, proxy_settings *out) {
    char *end = NULL;
    unsigned long seconds = text ? strtoul(text, &end, 10) : DEFAULT_TIMEOUT;
    if (text && (!kiln_is_digit(*text) || *end || !seconds || seconds > LONGEST_TIMEOUT))
        return REJECT(host, "the proxy's timeout must be from 1 to %d seconds, not '%s'", LONGEST_TIMEOUT, text);
    out->timeout_seconds = (uint32_t)seconds;
    return KILN_OK;
}

kiln_result proxy_read_settings(const kiln_gpu_host *host, const kiln_gpu_backend_desc *desc, proxy_settings *out) {
    const char *at = desc->options ? desc->options : "";
    size_t length = strcspn(at, ",");
    if (!proxy_address_parse((kiln_span){at, length}, &out->address) || !out->address.port)
        return REJECT(host, "the proxy back end needs its server's HOST:PORT, not '%.*s'", (int)length, at);
    out->name = kiln_arena_format(&out->arena, "%s:%u", out->address.host, out->address.port);
    out->validate = desc->validate;
    const char *authorities = kiln_getenv("KILN_PROXY_CA"), *timeout_seconds = kiln_getenv("KILN_PROXY_TIMEOUT"),
               *token = NULL;
    for (at += length; *at; at += length) {
        length = strcspn(++at, ",");
        const char *option = kiln_arena_copy(&out->arena, at, length);
        const char **value = kiln_starts_with(option, "ca=")           ? &authorities
                             : kiln_starts_with(option, "token-file=") ? &token
                             : kiln_starts_with(option, "timeout=")    ? &timeout_seconds
                                                                       : NULL;
        /* Without the value, which may be a token put in the wrong place. */
        if (!value)
            return REJECT(host, "the proxy's options are ca=FILE, token-file=FILE and timeout=SECONDS, not '%.*s'",
                          (int)strcspn(option, "="), option);
        *value = strchr(option, '=') + 1;
    }
    KILN_TRY(read_timeout(host, timeout_seconds, out));
    KILN_TRY(read_token(host, token, out));
    KILN_TRY(read_authorities(host, authorities, out));
    const char *lacking = proxy_address_lacks(&out->address, out->token != NULL, out->has_tls);
    if (lacking)
        return REJECT(host, "%s is not loopback, so it needs %s: set KILN_PROXY_TOKEN or KILN_PROXY_TOKEN_FILE",
                      out->address.host, lacking);
    /* Where it cannot be had, the server says that the token is missing. */
    if (!out->token)
        proxy_user_token(&out->arena, &out->token);
    return KILN_OK;
}
