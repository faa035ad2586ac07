#include "render/gpu/backends/proxy/wire/address.h"

#include "core/text.h"
#include "system/host.h"

/* Decimal, with no leading zero. */
static bool take_number(const char **at, const char *end, unsigned most, unsigned *out) {
    const char *start = *at;
    for (*out = 0; *at < end && kiln_is_digit(**at) && *out <= most; ++*at)
        *out = *out * 10 + (unsigned)(**at - '0');
    return *at > start && *out <= most && (*start != '0' || *at == start + 1);
}

static bool is_host(const char *host) {
    size_t length = strlen(host);
    if (*host == '[')
        return length > 3 && host[length - 1] == ']' && strspn(host + 1, "0123456789abcdefABCDEF:.") == length - 2;
    for (const char *at = host; *at; at++)
        if (!kiln_is_word_char(*at) && *at != '.' && *at != '-')
            return false;
    /* gRPC would take "unix:80" for a path. */
    return !kiln_text_equal(host, "unix") && !kiln_text_equal(host, "unix-abstract") &&
           !kiln_text_equal(host, "external");
}

bool proxy_address_parse(kiln_span text, proxy_address *out) {
    const char *end = text.data + text.size, *port = end;
    while (port > text.data && port[-1] != ':')
        port--;
    kiln_span host =
        port > text.data + 1 ? (kiln_span){text.data, (size_t)(port - text.data) - 1} : kiln_span_of("127.0.0.1");
    *out = (proxy_address){0};
    if (host.size >= sizeof out->host || !take_number(&port, end, 65535, &out->port) || port != end)
        return false;
    memcpy(out->host, host.data, host.size);
    if (kiln_text_equal_any_case(out->host, "localhost"))
        out->loopback = "127.0.0.1";
    else if (kiln_is_loopback(out->host))
        out->loopback = out->host;
    return is_host(out->host);
}

const char *proxy_address_lacks(const proxy_address *address, bool has_token, bool has_tls) {
    if (address->loopback || (has_token && has_tls))
        return NULL;
    return has_token ? "TLS" : has_tls ? "a token" : "a token and TLS";
}

bool proxy_is_token(const char *token) {
    size_t length = 0;
    while (token[length] > ' ' && token[length] <= '~')
        length++;
    return !token[length] && length >= 16 && length <= 1024;
}
