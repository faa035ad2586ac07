/* A shared cache behind GET and PUT, through libcurl. */
#include "content/store/transport.h"

#include "core/text.h"
#include "system/host.h"
#include "system/thread.h"

#include <curl/curl.h>

enum {
    CONNECT_TIMEOUT_MS = 4000,
    MOST_REDIRECTS = 5,
    MOST_RETRIES = 5,
    FIRST_PAUSE_MS = 50,   /* It doubles, where the server names none. */
    MOST_PAUSE_MS = 10000, /* For one request in all. */
    PAUSE_STEP_MS = 10
};

enum {
    HTTP_MOVED_PERMANENTLY = 301,
    HTTP_FOUND = 302,
    HTTP_SEE_OTHER = 303,
    HTTP_TEMPORARY_REDIRECT = 307,
    HTTP_PERMANENT_REDIRECT = 308,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_UNAVAILABLE = 503
};

typedef struct origin {
    const char *scheme, *host, *port; /* Empty if the URL cannot be read. */
} origin;

typedef struct connection {
    CURL *curl;
    struct curl_slist *headers, *headers_with_token;
    kiln_arena arena;
    const char *base;
    origin home;                 /* The only one that gets the credentials. */
    const char *user, *password; /* Null without basic authentication. */
    kiln_transfer *transfer;
    bool keeps_body;
    long status;
    char error[CURL_ERROR_SIZE];
} connection;

static const char *part_of(CURLU *url, CURLUPart which, unsigned flags, kiln_arena *arena) {
    char *part = NULL;
    const char *copy = curl_url_get(url, which, &part, flags) ? "" : kiln_arena_text(arena, part);
    curl_free(part);
    return copy;
}

/* By libcurl's own parser, so that what is judged is what it will connect to. */
static origin origin_of(const char *text, kiln_arena *arena) {
    origin found = {"", "", ""};
    CURLU *url = curl_url();
    if (url && !curl_url_set(url, CURLUPART_URL, text, 0))
        found = (origin){part_of(url, CURLUPART_SCHEME, 0, arena), part_of(url, CURLUPART_HOST, 0, arena),
                         part_of(url, CURLUPART_PORT, CURLU_DEFAULT_PORT, arena)};
    curl_url_cleanup(url);
    return found;
}

/* Empty if it cannot be read. */
static const char *without_credentials(const char *text, kiln_arena *arena) {
    CURLU *url = curl_url();
    bool ok = url && !curl_url_set(url, CURLUPART_URL, text, 0) && !curl_url_set(url, CURLUPART_USER, NULL, 0) &&
              !curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
    const char *bare = ok ? part_of(url, CURLUPART_URL, 0, arena) : "";
    curl_url_cleanup(url);
    return bare;
}

static bool is_encrypted(const origin *o) {
    return kiln_text_equal(o->scheme, "https");
}

static size_t on_body(char *bytes, size_t size, size_t count, void *user) {
    connection *c = user;
    if (c->keeps_body)
        kiln_buffer_add(&c->transfer->bytes, bytes, size * count);
    return c->transfer->bytes.size > KILN_LARGEST_SHARED_ENTRY ? 0 : size * count;
}

static int on_progress(void *user, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent) {
    (void)to_get, (void)to_send;
    connection *c = user;
    c->transfer->moved = (size_t)(got + sent);
    return c->transfer->abandoned;
}

static void disconnect(void *state) {
    connection *c = state;
    curl_easy_cleanup(c->curl);
    curl_slist_free_all(c->headers);
    curl_slist_free_all(c->headers_with_token);
    kiln_arena_free(&c->arena);
    free(c);
}

static struct curl_slist *usual_headers(void) {
    /* Waiting for "100 Continue" would double the round trips of a PUT. */
    return curl_slist_append(curl_slist_append(NULL, "Expect:"), "Content-Type: application/octet-stream");
}

static bool set_credentials(connection *c, kiln_buffer *why) {
    const char *token, *password, *user = kiln_getenv("KILN_CACHE_USER"), *ca = kiln_getenv("KILN_CACHE_CA");
    if (kiln_secret_read("KILN_CACHE_TOKEN", &c->arena, &token, why) ||
        kiln_secret_read("KILN_CACHE_PASSWORD", &c->arena, &password, why))
        return false;
    if ((token || user) && !is_encrypted(&c->home) && !kiln_is_loopback(c->home.host)) {
        kiln_buffer_format(why, "%s is set, and plain HTTP would show it to the network; use https://",
                           token ? "KILN_CACHE_TOKEN" : "KILN_CACHE_USER");
        return false;
    }
    if (token) {
        c->headers_with_token =
            curl_slist_append(usual_headers(), kiln_arena_format(&c->arena, "Authorization: Bearer %s", token));
    } else if (user) {
        c->user = kiln_arena_text(&c->arena, user);
        c->password = password ? password : "";
    }
    if (ca) {
        curl_easy_setopt(c->curl, CURLOPT_CAINFO, ca);
        curl_easy_setopt(c->curl, CURLOPT_CAPATH, NULL);
    }
    return true;
}

static void *connect_to(const char *location, kiln_buffer *why) {
    connection *c = KILN_NEW(connection, 1);
    size_t length = strlen(location);
    c->base = kiln_arena_copy(&c->arena, location, length - (location[length - 1] == '/'));
    c->home = origin_of(c->base, &c->arena);
    c->curl = curl_easy_init();
    if (!c->curl)
        kiln_buffer_add_text(why, "libcurl does not start");
    if (!c->curl || !set_credentials(c, why)) {
        disconnect(c);
        return NULL;
    }
    c->headers = usual_headers();
    curl_easy_setopt(c->curl, CURLOPT_USERAGENT, "kiln/" KILN_VERSION);
    curl_easy_setopt(c->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(c->curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(c->curl, CURLOPT_ERRORBUFFER, c->error);
    curl_easy_setopt(c->curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(c->curl, CURLOPT_WRITEDATA, c);
    curl_easy_setopt(c->curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(c->curl, CURLOPT_XFERINFODATA, c);
    curl_easy_setopt(c->curl, CURLOPT_NOPROGRESS, 0L);
    return c;
}

static const char *advice_for(long status) {
    switch (status) {
    case HTTP_UNAUTHORIZED:
    case HTTP_FORBIDDEN: return "; check KILN_CACHE_TOKEN, or KILN_CACHE_USER and KILN_CACHE_PASSWORD";
    case HTTP_NOT_FOUND:
    case HTTP_METHOD_NOT_ALLOWED: return "; the server does not take PUT there";
    case HTTP_TOO_MANY_REQUESTS:
    case HTTP_UNAVAILABLE: return "; the server stays busy for longer than Kiln waits";
    default: return "";
    }
}

/* False, with `why`, if no status came back. */
static bool send_once(connection *c, const char *url, kiln_arena *arena) {
    origin to = origin_of(url, arena);
    bool is_home = kiln_text_equal(to.scheme, c->home.scheme) && kiln_text_equal_any_case(to.host, c->home.host) &&
                   kiln_text_equal(to.port, c->home.port);
    curl_easy_setopt(c->curl, CURLOPT_URL, url);
    curl_easy_setopt(c->curl, CURLOPT_HTTPHEADER,
                     is_home && c->headers_with_token ? c->headers_with_token : c->headers);
    curl_easy_setopt(c->curl, CURLOPT_USERNAME, is_home ? c->user : NULL);
    curl_easy_setopt(c->curl, CURLOPT_PASSWORD, is_home ? c->password : NULL);
    /* Otherwise $http_proxy would carry a request for this machine, with its credentials, over the network. */
    curl_easy_setopt(c->curl, CURLOPT_NOPROXY, kiln_is_loopback(to.host) ? "*" : NULL);
    if (c->keeps_body)
        kiln_buffer_truncate(&c->transfer->bytes, 0);
    CURLcode code = curl_easy_perform(c->curl);
    c->status = 0;
    if (code)
        kiln_buffer_add_text(&c->transfer->why, *c->error ? c->error : curl_easy_strerror(code));
    else
        curl_easy_getinfo(c->curl, CURLINFO_RESPONSE_CODE, &c->status);
    return !code;
}

/* Null if there is none to follow. After 302 and 303 a PUT would become a GET, which stores nothing. */
static const char *redirect_target(connection *c, bool is_get, kiln_arena *arena) {
    char *url = NULL;
    if (c->status == HTTP_TEMPORARY_REDIRECT || c->status == HTTP_PERMANENT_REDIRECT ||
        c->status == HTTP_MOVED_PERMANENTLY || (is_get && (c->status == HTTP_FOUND || c->status == HTTP_SEE_OTHER)))
        curl_easy_getinfo(c->curl, CURLINFO_REDIRECT_URL, &url);
    /* The server may have put some there, and libcurl puts ours into a relative one. */
    return url ? without_credentials(url, arena) : NULL;
}

/* It never repeats the target, which may be signed. */
static const char *redirect_fault(const char *from, const char *target, kiln_arena *arena) {
    origin here = origin_of(from, arena), there = origin_of(target, arena);
    if (is_encrypted(&there))
        return NULL;
    if (!kiln_text_equal(there.scheme, "http"))
        return "it redirects to something that is not HTTP";
    return is_encrypted(&here) ? "it redirects from HTTPS to plain HTTP" : NULL;
}

/* False if the server is not busy, or for too long. */
static bool wait_while_busy(connection *c, unsigned retries) {
    if ((c->status != HTTP_TOO_MANY_REQUESTS && c->status != HTTP_UNAVAILABLE) || retries >= MOST_RETRIES)
        return false;
    curl_off_t seconds = 0;
    curl_easy_getinfo(c->curl, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > (MOST_PAUSE_MS - (curl_off_t)c->transfer->paused_ms) / 1000)
        return false;
    unsigned pause_ms = seconds > 0 ? (unsigned)seconds * 1000 : (unsigned)FIRST_PAUSE_MS << retries;
    c->transfer->paused_ms += pause_ms;
    uint64_t end_ns = kiln_clock_ns() + pause_ms * KILN_MILLISECOND;
    while (kiln_clock_ns() < end_ns && !c->transfer->abandoned)
        kiln_sleep_ms(PAUSE_STEP_MS);
    return !c->transfer->abandoned;
}

/* Goes on through redirects and pauses. False, with `why`, if it gets no final status. */
static bool send_request(connection *c, bool is_get, kiln_arena *arena) {
    const char *url = kiln_arena_format(arena, "%s/%s", c->base, c->transfer->name);
    for (unsigned redirects = 0, retries = 0; send_once(c, url, arena);) {
        const char *target = redirect_target(c, is_get, arena);
        if (!target) {
            if (!wait_while_busy(c, retries++))
                return true;
            continue;
        }
        const char *fault =
            redirects++ < MOST_REDIRECTS ? redirect_fault(url, target, arena) : "it redirects in circles";
        if (fault) {
            kiln_buffer_add_text(&c->transfer->why, fault);
            break;
        }
        url = target;
    }
    return false;
}

static kiln_transfer_result perform(connection *c, kiln_transfer *transfer, bool is_get) {
    curl_easy_setopt(c->curl, CURLOPT_CUSTOMREQUEST, is_get ? NULL : "PUT");
    c->transfer = transfer;
    c->keeps_body = is_get;
    kiln_arena arena = {0};
    bool is_answered = send_request(c, is_get, &arena);
    kiln_arena_free(&arena);
    if (!is_answered)
        return KILN_TRANSFER_FAILED;
    if (c->status / 100 == 2)
        return KILN_TRANSFER_DONE;
    if (is_get && c->status == HTTP_NOT_FOUND)
        return KILN_TRANSFER_ABSENT;
    if (is_get && c->status == HTTP_FORBIDDEN)
        return KILN_TRANSFER_ABSENT_OR_DENIED;
    kiln_buffer_format(&transfer->why, "HTTP status %ld%s", c->status, advice_for(c->status));
    return KILN_TRANSFER_FAILED;
}

static kiln_transfer_result get(void *state, kiln_transfer *transfer) {
    connection *c = state;
    curl_easy_setopt(c->curl, CURLOPT_HTTPGET, 1L);
    return perform(c, transfer, true);
}

static kiln_transfer_result put(void *state, kiln_transfer *transfer) {
    connection *c = state;
    curl_easy_setopt(c->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->bytes.size);
    curl_easy_setopt(c->curl, CURLOPT_POSTFIELDS, transfer->bytes.data);
    return perform(c, transfer, false);
}

__attribute__((visibility("default"))) const kiln_transport *kiln_http_transport(void) {
    static const kiln_transport transport = {KILN_VERSION, connect_to, get, put, disconnect};
    return curl_global_init(CURL_GLOBAL_DEFAULT) ? NULL : &transport;
}
