/* The listening process. It admits clients and carries their messages, unread, to and from a child for each. So a
 * driver that crashes or hangs takes one client with it, and whatever a client held goes with its child. */
#include "core/text.h"
#include "render/gpu/backends/proxy/rpc/rpc.h"
#include "render/gpu/backends/proxy/server/service.h"
#include "render/gpu/backends/proxy/wire/address.h"
#include "render/gpu/backends/proxy/wire/user_key.h"
#include "render/gpu/backends/proxy/wire/wire.h"
#include "system/decode.h"
#include "system/digest.h"
#include "system/file.h"
#include "system/host.h"
#include "system/process.h"
#include "system/thread.h"

#include <grpc/support/alloc.h>
#include <stdatomic.h>

#define TOKEN_VARIABLE "KILN_PROXY_TOKEN"

enum {
    PING_MS = 30000,
    HANDSHAKE_MS = 20000,
    IDLE_MS = 60000,
    SHORTEST_TIMEOUT = 60, /* Seconds that a child may be silent, though it beats even while it works. */
};

typedef struct client {
    const kiln_serve_settings *settings;
    unsigned long long number;
    grpc_completion_queue *queue;
    grpc_call *call;
    kiln_process *child;
    kiln_thread *thread;
    atomic_bool has_left, is_freed, is_finished;
} client;

typedef struct gateway {
    const kiln_serve_settings *settings;
    kiln_arena arena;
    proxy_address address;
    kiln_digest authorization;
    grpc_server *server;
    grpc_completion_queue *arrivals;
    KILN_ARRAY(client *) clients;
} gateway;

#define FAIL(settings, result, id, ...) KILN_FAIL(&(settings)->reporter, (result), (id), KILN_NOWHERE, __VA_ARGS__)

static bool perform(const client *it, grpc_op *ops, size_t count) {
    return grpc_call_start_batch(it->call, ops, count, ops, NULL) == GRPC_CALL_OK &&
           grpc_completion_queue_pluck(it->queue, ops, RPC_FOREVER, NULL).success;
}

static void send_status(const client *it, grpc_status_code status, const char *why) {
    grpc_slice details = grpc_slice_from_copied_string(why);
    perform(it,
            &(grpc_op){.op = GRPC_OP_SEND_STATUS_FROM_SERVER,
                       .data.send_status_from_server = {.status = status, .status_details = &details}},
            1);
    grpc_slice_unref(details);
}

static void forward_calls(void *argument) {
    client *it = argument;
    kiln_buffer bytes = {0};
    for (bool was_sent = true; was_sent; kiln_buffer_truncate(&bytes, 0)) {
        grpc_byte_buffer *message = NULL;
        perform(it, &(grpc_op){.op = GRPC_OP_RECV_MESSAGE, .data.recv_message = {&message}}, 1);
        if (!message || !rpc_take_message(message, &bytes)) {
            it->has_left = true;
            kiln_process_kill(it->child);
            break;
        }
        /* If the child has gone, its last words are still to be carried back. */
        was_sent = kiln_process_send_message(it->child, kiln_buffer_span(&bytes));
    }
    kiln_buffer_free(&bytes);
}

static void forward_reports(client *it) {
    kiln_buffer bytes = {0};
    while (!it->has_left && kiln_process_receive_message(it->child, PROXY_MAX_MESSAGE, &bytes)) {
        grpc_byte_buffer *message = rpc_message_of(&bytes);
        if (!perform(it, &(grpc_op){.op = GRPC_OP_SEND_MESSAGE, .data.send_message = {message}}, 1))
            it->has_left = true;
        grpc_byte_buffer_destroy(message);
    }
    kiln_buffer_free(&bytes);
}

static int start_child(const kiln_serve_settings *settings, kiln_process **child) {
    kiln_arena arena = {0};
    kiln_process_desc desc = {.arguments = settings->child,
                              .environment = kiln_environment_changed(&arena, TOKEN_VARIABLE, NULL),
                              .streams = KILN_STREAMS_MESSAGES,
                              .shares_stderr = true,
                              .silence_seconds = KILN_MAX(settings->work_seconds, (uint32_t)SHORTEST_TIMEOUT)};
    int error = kiln_process_start(&desc, child);
    kiln_arena_free(&arena);
    return error;
}

static void serve_client(void *argument) {
    client *it = argument;
    int error = start_child(it->settings, &it->child);
    kiln_thread *forwarder = error ? NULL : kiln_thread_start(forward_calls, it);
    perform(it, &(grpc_op){.op = GRPC_OP_SEND_INITIAL_METADATA}, 1);
    if (forwarder)
        forward_reports(it);
    bool has_left = it->has_left;
    if (!error)
        kiln_process_kill(it->child);
    send_status(it, GRPC_STATUS_ABORTED,
                forwarder ? "the process that served this client has ended; the server's log says how"
                          : "it could not start a process for this client");
    kiln_thread_join(forwarder);
    kiln_process_end end = error ? (kiln_process_end){0} : kiln_process_finish(it->child);
    it->is_freed = true;
    if (has_left)
        fprintf(stderr, "kiln serve: client %llu left\n", it->number);
    else
        fprintf(stderr, "kiln serve: client %llu was dropped: %s\n", it->number,
                error ? kiln_os_error_text(error) : end.text);
    it->is_finished = true;
}

static void destroy_client(client *it) {
    kiln_thread_join(it->thread);
    if (it->call)
        grpc_call_unref(it->call);
    rpc_destroy_queue(it->queue);
    free(it);
}

/* Returns how many still hold anything. */
static size_t sweep_clients(gateway *it) {
    size_t kept = 0, busy = 0;
    for (size_t i = 0; i < it->clients.count; i++) {
        client *one = it->clients.items[i];
        if (one->is_finished) {
            destroy_client(one);
            continue;
        }
        it->clients.items[kept++] = one;
        busy += !one->is_freed;
    }
    it->clients.count = kept;
    return busy;
}

/* Digests are compared, so the time that it takes says nothing of the token. */
static bool is_authorized(const gateway *it, const grpc_metadata_array *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        if (!kiln_span_is(rpc_span_of(&headers->metadata[i].key), "authorization"))
            continue;
        kiln_digest given = kiln_digest_of(rpc_span_of(&headers->metadata[i].value));
        return kiln_digest_equal(&given, &it->authorization);
    }
    return false;
}

/* Takes over the client. Refusing waits for nothing that the other end could hold back. */
static void admit(gateway *it, client *arrival, const grpc_call_details *details, const grpc_metadata_array *headers) {
    grpc_status_code status = GRPC_STATUS_RESOURCE_EXHAUSTED;
    const char *why = NULL;
    if (!is_authorized(it, headers)) {
        status = GRPC_STATUS_UNAUTHENTICATED;
        why = "the token is missing or wrong";
    } else if (!kiln_span_is(rpc_span_of(&details->method), PROXY_METHOD)) {
        status = GRPC_STATUS_UNIMPLEMENTED;
        why = "it has no such method";
    } else if (sweep_clients(it) >= it->settings->most_clients) {
        why = "it has as many clients as --max-clients allows";
    }
    char *peer = grpc_call_get_peer(arrival->call);
    fprintf(stderr, "kiln serve: client %llu, at %s, %s%s\n", arrival->number, peer, why ? "was refused: " : "came",
            why ? why : "");
    gpr_free(peer);
    if (!why && !(arrival->thread = kiln_thread_start(serve_client, arrival)))
        why = "it has no thread to spare";
    if (why) {
        grpc_call_cancel_with_status(arrival->call, status, why, NULL);
        destroy_client(arrival);
    } else {
        KILN_PUSH(it->clients, arrival);
    }
}

static kiln_result serve(gateway *it) {
    for (unsigned long long number = 1;; number++) {
        client *next = KILN_NEW(client, 1);
        next->settings = it->settings;
        next->number = number;
        next->queue = grpc_completion_queue_create_for_pluck(NULL);
        grpc_call_details details;
        grpc_metadata_array headers;
        grpc_call_details_init(&details);
        grpc_metadata_array_init(&headers);
        if (grpc_server_request_call(it->server, &next->call, &details, &headers, next->queue, it->arrivals, next) ||
            !grpc_completion_queue_next(it->arrivals, RPC_FOREVER, NULL).success) {
            destroy_client(next);
            return FAIL(it->settings, KILN_ERROR_IO, "serve.listen", "gRPC has stopped taking calls");
        }
        admit(it, next, &details, &headers);
        grpc_metadata_array_destroy(&headers);
        grpc_call_details_destroy(&details);
    }
}

static kiln_result read_pem(gateway *it, const char *path, const char **out) {
    kiln_buffer bytes = {0};
    int error = kiln_file_read(path, &bytes, NULL);
    kiln_decode_file(&bytes);
    *out = kiln_arena_text(&it->arena, kiln_buffer_text(&bytes));
    kiln_buffer_free(&bytes);
    if (!error && strstr(*out, "-----BEGIN "))
        return KILN_OK;
    return KILN_FAIL(&it->settings->reporter, KILN_ERROR_IO, "serve.tls", KILN_IN_FILE(path), "cannot use it: %s",
                     error ? kiln_os_error_text(error) : "it is not PEM");
}

static kiln_result check_settings(gateway *it) {
    const kiln_serve_settings *settings = it->settings;
    if (!proxy_address_parse(kiln_span_of(settings->listen), &it->address))
        return FAIL(settings, KILN_ERROR_ARGUMENT, "serve.listen", "--listen takes HOST:PORT, not '%s'",
                    settings->listen);
    const char *token;
    kiln_buffer why = {0};
    kiln_result result = kiln_secret_read(TOKEN_VARIABLE, &it->arena, &token, &why) == KILN_OK
                             ? KILN_OK
                             : FAIL(settings, KILN_ERROR_IO, "serve.token", "%s", kiln_buffer_text(&why));
    kiln_buffer_free(&why);
    KILN_TRY(result);
    if (token && !proxy_is_token(token))
        return FAIL(settings, KILN_ERROR_ARGUMENT, "serve.token",
                    "a token is 16 to 1024 ASCII characters without spaces, as `openssl rand -hex 32` gives");
    const char *lacking = proxy_address_lacks(&it->address, token != NULL, settings->certificate != NULL);
    if (lacking)
        return FAIL(settings, KILN_ERROR_ARGUMENT, "serve.exposed",
                    "%s is not loopback, so the server needs %s. The token comes from " TOKEN_VARIABLE
                    " or " TOKEN_VARIABLE "_FILE, and TLS from --tls-cert and --tls-key",
                    it->address.host, lacking);
    const char *fault = token ? NULL : proxy_user_token(&it->arena, &token);
    if (fault)
        return FAIL(settings, KILN_ERROR_IO, "serve.token",
                    "cannot keep a token in kiln-serve/token.key of the user's cache folder, for this user alone: %s. "
                    "Give one in " TOKEN_VARIABLE,
                    fault);
    it->authorization = kiln_digest_of(kiln_span_of(kiln_arena_format(&it->arena, "Bearer %s", token)));
    return KILN_OK;
}

/* Gives the adapter's name once the greeting is answered. */
static const char *receive_hello(gateway *it, kiln_span bytes) {
    const Kiln__Proxy__Report *report = proxy_take_message(&kiln__proxy__report__descriptor, bytes, &it->arena);
    for (size_t i = 0; report && i < report->n_events; i++) {
        const wire_event *event = report->events[i];
        if (event->kind_case == KILN__PROXY__EVENT__KIND_DIAGNOSTIC)
            kiln_report(&it->settings->reporter, (kiln_severity)event->diagnostic->severity, event->diagnostic->id,
                        KILN_NOWHERE, "%s", event->diagnostic->message);
        if (event->kind_case == KILN__PROXY__EVENT__KIND_ANSWER && event->answer->n_adapters)
            return event->answer->adapters[0]->name;
    }
    return NULL;
}

/* Plays a client, so that a missing driver shows now and not when someone needs it. */
static kiln_result try_backend(gateway *it, const char **adapter) {
    kiln_process *child;
    kiln_buffer bytes = {0};
    int error = start_child(it->settings, &child);
    if (error)
        return FAIL(it->settings, KILN_ERROR_IO, "serve.backend", "cannot start %s: %s", it->settings->child[0],
                    kiln_os_error_text(error));
    proxy_put_call(&bytes, WIRE_CALL(HELLO, .ticket = 1, .hello = WIRE(Hello, hello, .version = PROXY_VERSION)));
    kiln_process_send_message(child, kiln_buffer_span(&bytes));
    for (*adapter = NULL; !*adapter && kiln_process_receive_message(child, PROXY_MAX_MESSAGE, &bytes);)
        *adapter = receive_hello(it, kiln_buffer_span(&bytes));
    kiln_process_destroy(child);
    kiln_buffer_free(&bytes);
    return *adapter ? KILN_OK
                    : FAIL(it->settings, KILN_ERROR_UNSUPPORTED, "serve.backend", "there is nothing to serve");
}

static kiln_result start_listening(gateway *it) {
    const kiln_serve_settings *settings = it->settings;
    grpc_ssl_pem_key_cert_pair pair;
    const char *adapter;
    if (settings->certificate) {
        KILN_TRY(read_pem(it, settings->certificate, &pair.cert_chain));
        KILN_TRY(read_pem(it, settings->key, &pair.private_key));
    }
    KILN_TRY(try_backend(it, &adapter));
    grpc_init();
    grpc_arg arguments[] = {
        RPC_NUMBER(GRPC_ARG_ALLOW_REUSEPORT, 0), /* A second server must fail, not take half of the clients. */
        RPC_NUMBER(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, PROXY_MAX_MESSAGE),
        RPC_NUMBER(GRPC_ARG_MAX_CONCURRENT_STREAMS, 1),
        /* gRPC would inflate a message before it looked at its size. */
        RPC_NUMBER(GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1 << GRPC_COMPRESS_NONE),
        RPC_NUMBER(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, HANDSHAKE_MS),
        RPC_NUMBER(GRPC_ARG_MAX_CONNECTION_IDLE_MS, IDLE_MS),
        RPC_NUMBER(GRPC_ARG_KEEPALIVE_TIME_MS, PING_MS),
        RPC_NUMBER(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, PING_MS),
        RPC_NUMBER(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0),
    };
    it->server = grpc_server_create(&(grpc_channel_args){KILN_COUNT(arguments), arguments}, NULL);
    it->arrivals = grpc_completion_queue_create_for_next(NULL);
    grpc_server_register_completion_queue(it->server, it->arrivals, NULL);
    grpc_server_credentials *credentials = settings->certificate
                                               ? grpc_ssl_server_credentials_create(NULL, &pair, 1, 0, NULL)
                                               : grpc_insecure_server_credentials_create();
    const char *host = it->address.loopback ? it->address.loopback : it->address.host;
    int port = grpc_server_add_http2_port(it->server, kiln_arena_format(&it->arena, "%s:%u", host, it->address.port),
                                          credentials);
    grpc_server_credentials_release(credentials);
    if (port <= 0)
        return FAIL(settings, KILN_ERROR_IO, "serve.listen",
                    "cannot listen on %s:%u: it is taken or not this machine's%s", host, it->address.port,
                    settings->certificate ? ", or the key does not go with the certificate" : "");
    grpc_server_start(it->server);
    printf("listening on %s:%d (%s%s, token)\n", host, port, adapter, settings->certificate ? ", TLS" : "");
    fflush(stdout);
    return KILN_OK;
}

kiln_result kiln_serve_clients(const kiln_serve_settings *settings) {
    if (!kiln_text_equal(settings->version, KILN_VERSION))
        return FAIL(settings, KILN_ERROR_VERSION, "serve.plugin", "kiln-serve is from Kiln " KILN_VERSION);
    /* It lasts as long as the process, as gRPC does. */
    static gateway it;
    it.settings = settings;
    KILN_TRY(check_settings(&it));
    KILN_TRY(start_listening(&it));
    return serve(&it);
}
