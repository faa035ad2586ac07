#include "pipeline/farm/controllers/nats/wire.h"

#include "system/host.h"

enum {
    LARGEST_PIECE = 512 << 10,
    CALL_OVERHEAD = 128,
    RECONNECT_WAIT_MS = 500,
    PING_MS = 10000
};

void kiln_nats_put_call(kiln_buffer *buffer, const kiln_nats_call *call) {
    const uint64_t numbers[] = {KILN_NATS_PROTOCOL, call->verb, call->batch, call->attempt, call->offset, call->total};
    for (size_t i = 0; i < KILN_COUNT(numbers); i++)
        kiln_put_number(buffer, numbers[i]);
    kiln_put_span(buffer, call->bytes.data ? call->bytes : kiln_span_of(""));
}

kiln_cursor kiln_nats_cursor(natsMsg *message) {
    return kiln_cursor_over((kiln_span){natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)});
}

bool kiln_nats_read_call(natsMsg *message, kiln_nats_call *call) {
    kiln_cursor cursor = kiln_nats_cursor(message);
    bool is_ours = kiln_take_number(&cursor) == KILN_NATS_PROTOCOL;
    call->verb = (kiln_nats_verb)kiln_take_below(&cursor, KILN_NATS_VERB_COUNT);
    call->batch = kiln_take_number(&cursor);
    call->attempt = kiln_take_number(&cursor);
    call->offset = kiln_take_number(&cursor);
    call->total = kiln_take_number(&cursor);
    call->bytes = kiln_take_span(&cursor);
    return is_ours && !cursor.failed && call->total <= KILN_NATS_LARGEST_PAYLOAD;
}

kiln_span kiln_nats_piece(natsConnection *connection, kiln_span whole, uint64_t offset) {
    int64_t room = natsConnection_GetMaxPayload(connection) - CALL_OVERHEAD;
    size_t most = (size_t)KILN_MAX(KILN_MIN(room, (int64_t)LARGEST_PIECE), 1), start = KILN_MIN(offset, whole.size);
    return (kiln_span){whole.data + start, KILN_MIN(whole.size - start, most)};
}

void kiln_nats_new_id(char id[KILN_NATS_ID_SIZE]) {
    natsInbox *inbox = NULL;
    if (natsInbox_Create(&inbox) != NATS_OK)
        abort(); /* Only when memory has run out. */
    snprintf(id, KILN_NATS_ID_SIZE, "%s", strchr(inbox, '.') + 1);
    natsInbox_Destroy(inbox);
}

/* The library would print these on stderr. They show as failed requests anyway. */
static void ignore_error(natsConnection *connection, natsSubscription *subscription, natsStatus status, void *user) {
    (void)connection, (void)subscription, (void)status, (void)user;
}

/* From nats://HOST:PORT, in which the port may be missing. */
static const char *host_in(const char *address, kiln_arena *arena) {
    const char *slashes = strstr(address, "://"), *host = slashes ? slashes + strlen("://") : address;
    const char *colon = strrchr(host, ':');
    return colon && !strchr(colon, ']') ? kiln_arena_copy(arena, host, (size_t)(colon - host)) : host;
}

static bool set_security(natsOptions *options, const char *address, kiln_farm_reason *reason) {
    const char *token, *ca = kiln_getenv("KILN_NATS_CA");
    kiln_arena arena = {0};
    kiln_buffer why = {0};
    bool has_token = kiln_secret_read("KILN_NATS_TOKEN", &arena, &token, &why) == KILN_OK && token;
    bool needs_tls =
        ca || kiln_starts_with(address, "tls:") || (has_token && !kiln_is_loopback(host_in(address, &arena)));
    if (needs_tls)
        natsOptions_SetSecure(options, true);
    if (has_token) {
        natsOptions_SetToken(options, token);
        /* The rest of a cluster is on other machines. */
        natsOptions_SetIgnoreDiscoveredServers(options, !needs_tls);
    }
    if (!why.size && ca && natsOptions_LoadCATrustedCertificates(options, ca) != NATS_OK)
        kiln_buffer_format(&why, "cannot load the certificates in %s", ca);
    bool usable = !why.size;
    kiln_reason_set(reason, "%s", kiln_buffer_text(&why));
    kiln_buffer_free(&why);
    kiln_arena_free(&arena);
    return usable;
}

/* By the status alone: the library's longer texts can quote what was sent. */
static const char *explain(natsStatus status) {
    switch (status) {
    case NATS_CONNECTION_AUTH_FAILED: return "it refused the token; check KILN_NATS_TOKEN";
    case NATS_SSL_ERROR: return "TLS failed; check KILN_NATS_CA and the host's name";
    case NATS_SECURE_CONNECTION_WANTED:
        return "it does not offer TLS, which is needed with tls://, with KILN_NATS_CA and for a token beyond loopback";
    case NATS_SECURE_CONNECTION_REQUIRED: return "it needs TLS; use tls:// or set KILN_NATS_CA";
    case NATS_NO_SERVER: return "nothing answers there";
    default: return natsStatus_GetText(status);
    }
}

natsConnection *kiln_nats_connect(const char *address, kiln_farm_reason *reason) {
    natsOptions *options = NULL;
    natsConnection *connection = NULL;
    natsStatus status = natsOptions_Create(&options);
    if (status == NATS_OK && set_security(options, address, reason)) {
        natsOptions_SetTimeout(options, KILN_NATS_TIMEOUT_MS);
        natsOptions_SetWriteDeadline(options, KILN_NATS_TIMEOUT_MS);
        natsOptions_SetMaxReconnect(options, -1);
        natsOptions_SetReconnectWait(options, RECONNECT_WAIT_MS);
        natsOptions_SetPingInterval(options, PING_MS);
        natsOptions_SetSendAsap(options, true);
        natsOptions_SetFailRequestsOnDisconnect(options, true);
        natsOptions_SetErrorHandler(options, ignore_error, NULL);
        status = natsOptions_SetURL(options, address);
        status = status == NATS_OK ? natsConnection_Connect(&connection, options) : status;
    }
    if (status != NATS_OK)
        kiln_reason_set(reason, "cannot connect to %s: %s", address, explain(status));
    natsOptions_Destroy(options);
    return connection;
}

uint64_t kiln_nats_epoch(natsConnection *connection) {
    natsStatistics *statistics = NULL;
    uint64_t reconnects = 0;
    if (natsStatistics_Create(&statistics) == NATS_OK && natsConnection_GetStats(connection, statistics) == NATS_OK)
        natsStatistics_GetCounts(statistics, NULL, NULL, NULL, NULL, &reconnects);
    natsStatistics_Destroy(statistics);
    return reconnects;
}
