/* A shared cache behind GET and PUT, through libcurl. */
#include "content/store/transport.h"

#include "system/host.h"
#include "system/secret.h"

#include <curl/curl.h>

enum {
    CONNECT_TIMEOUT_MS = 4000
};

typedef struct connection {
    CURL *curl;
    struct curl_slist *headers;
    kiln_arena arena;
    const char *base;
    kiln_transfer *transfer;
    bool keeps_body, refuses_head;
    long status;
    char error[CURL_ERROR_SIZE];
} connection;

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
    kiln_arena_free(&c->arena);
    free(c);
}

static bool set_credentials(connection *c, kiln_buffer *why) {
    const char *token, *password, *user = kiln_getenv("KILN_CACHE_USER"), *ca = kiln_getenv("KILN_CACHE_CA");
    if (!kiln_secret_read("KILN_CACHE_TOKEN", &c->arena, &token, why) ||
        !kiln_secret_read("KILN_CACHE_PASSWORD", &c->arena, &password, why))
        return false;
    if (token) {
        c->headers = curl_slist_append(c->headers, kiln_arena_format(&c->arena, "Authorization: Bearer %s", token));
    } else if (user) {
        curl_easy_setopt(c->curl, CURLOPT_USERNAME, user);
        curl_easy_setopt(c->curl, CURLOPT_PASSWORD, password ? password : "");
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
    c->curl = curl_easy_init();
    if (!c->curl)
        kiln_buffer_add_text(why, "libcurl does not start");
    if (!c->curl || !set_credentials(c, why)) {
        disconnect(c);
        return NULL;
    }
    /* Waiting for "100 Continue" would double the round trips of a PUT. */
    c->headers = curl_slist_append(c->headers, "Expect:");
    c->headers = curl_slist_append(c->headers, "Content-Type: application/octet-stream");
    curl_easy_setopt(c->curl, CURLOPT_HTTPHEADER, c->headers);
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
    if (status == 401 || status == 403)
        return "; check KILN_CACHE_TOKEN, or KILN_CACHE_USER and KILN_CACHE_PASSWORD";
    if (status == 404 || status == 405)
        return "; the server does not take PUT there";
    return status / 100 == 3 ? "; redirects are not followed" : "";
}

static kiln_transfer_result perform(connection *c, kiln_transfer *transfer, bool is_get) {
    kiln_buffer url = {0};
    kiln_buffer_format(&url, "%s/%s", c->base, transfer->name);
    curl_easy_setopt(c->curl, CURLOPT_URL, url.data);
    curl_easy_setopt(c->curl, CURLOPT_CUSTOMREQUEST, is_get ? NULL : "PUT");
    kiln_buffer_free(&url);
    c->transfer = transfer;
    c->keeps_body = is_get;
    CURLcode code = curl_easy_perform(c->curl);
    long status = 0;
    curl_easy_getinfo(c->curl, CURLINFO_RESPONSE_CODE, &status);
    c->status = status;
    if (!code && status / 100 == 2)
        return KILN_TRANSFER_DONE;
    if (!code && status == 404 && is_get)
        return KILN_TRANSFER_ABSENT;
    if (code)
        kiln_buffer_add_text(&transfer->why, *c->error ? c->error : curl_easy_strerror(code));
    else
        kiln_buffer_format(&transfer->why, "HTTP status %ld%s", status, advice_for(status));
    return KILN_TRANSFER_FAILED;
}

static kiln_transfer_result get(void *state, kiln_transfer *transfer) {
    connection *c = state;
    if (transfer->only_asks && !c->refuses_head) {
        curl_easy_setopt(c->curl, CURLOPT_HTTPGET, 1L);
        curl_easy_setopt(c->curl, CURLOPT_NOBODY, 1L);
        kiln_transfer_result result = perform(c, transfer, true);
        curl_easy_setopt(c->curl, CURLOPT_NOBODY, 0L);
        c->refuses_head = c->status == 403 || c->status == 405 || c->status == 501;
        if (!c->refuses_head)
            return result;
        kiln_buffer_truncate(&transfer->why, 0);
    }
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
