/* The gRPC call, and the one thread that sees to all that comes back on it. */
#include "render/gpu/backends/proxy/client/client.h"

#include <stdio.h>

enum {
    RESTS_PER_SECOND = 1000 / PROXY_BEAT_MS
};

typedef struct link_reader {
    proxy_link *link;
    grpc_metadata_array headers, trailers;
    grpc_status_code status;
    grpc_slice details;
    grpc_byte_buffer *message;
    bool is_reading, is_open;
    kiln_buffer bytes;
    proxy_packer packer;
} link_reader;

static void read_next(link_reader *it, bool is_first) {
    grpc_op ops[] = {{.op = GRPC_OP_RECV_MESSAGE, .data.recv_message = {&it->message}},
                     {.op = GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata = {&it->headers}}};
    it->message = NULL;
    it->is_reading = grpc_call_start_batch(it->link->call, ops, is_first ? 2 : 1, &it->message, NULL) == GRPC_CALL_OK;
}

static void receive_message(link_reader *it) {
    it->is_reading = false;
    kiln_buffer_truncate(&it->bytes, 0);
    if (!it->message)
        return;
    if (!rpc_take_message(it->message, &it->bytes))
        grpc_call_cancel(it->link->call, NULL);
    read_next(it, false);
    proxy_receive_report(it->link, kiln_buffer_span(&it->bytes), &it->packer);
}

/* The server's last words say more than the status does, so that waits for them. */
static void receive_status(link_reader *it) {
    kiln_span details = rpc_span_of(&it->details);
    it->link->was_refused = it->status == GRPC_STATUS_UNAUTHENTICATED || it->status == GRPC_STATUS_RESOURCE_EXHAUSTED;
    proxy_lose(it->link, "%.*s", (int)KILN_MIN(details.size, sizeof it->link->why_lost), details.data);
}

static void read_reports(void *argument) {
    proxy_link *link = argument;
    link_reader it = {.link = link, .details = grpc_empty_slice()};
    grpc_metadata_array_init(&it.headers);
    grpc_metadata_array_init(&it.trailers);
    grpc_op status = {.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
                      .data.recv_status_on_client = {&it.trailers, &it.status, &it.details, NULL}};
    it.is_open = grpc_call_start_batch(link->call, &status, 1, &it.status, NULL) == GRPC_CALL_OK;
    read_next(&it, true);
    /* Rests are counted, and not the clock read, so that a stop in a debugger is not taken for silence. */
    uint32_t rests = 0;
    for (bool goes_on = true; goes_on;) {
        gpr_timespec rest =
            gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(PROXY_BEAT_MS, GPR_TIMESPAN));
        grpc_event event = grpc_completion_queue_next(link->queue, rest, NULL);
        void *tag = event.type == GRPC_OP_COMPLETE ? event.tag : NULL;
        if (tag == &it.message)
            receive_message(&it);
        rests = tag == &it.message ? 0 : rests + !tag;
        it.is_open = it.is_open && tag != &it.status;
        kiln_mutex_lock(link->lock);
        if (tag == &link->writing) {
            grpc_byte_buffer_destroy(link->writing);
            link->is_writing = false;
            kiln_condition_wake_all(link->changed);
        }
        if (!it.is_open && !it.is_reading)
            receive_status(&it);
        if (rests >= link->settings->timeout_seconds * RESTS_PER_SECOND)
            proxy_lose(link, "it has said nothing for %u s", (unsigned)link->settings->timeout_seconds);
        /* At each sign of life too, or what an idle application has released would stay on the server. */
        if (link->wants_flush || (tag == &it.message && !it.bytes.size))
            proxy_flush(link);
        goes_on = it.is_open || it.is_reading || link->is_writing;
        kiln_mutex_unlock(link->lock);
    }
    grpc_slice_unref(it.details);
    grpc_metadata_array_destroy(&it.headers);
    grpc_metadata_array_destroy(&it.trailers);
    kiln_buffer_free(&it.bytes);
    proxy_packer_free(&it.packer);
}

static grpc_channel *create_channel(const proxy_settings *settings) {
    const proxy_address *address = &settings->address;
    grpc_arg arguments[] = {
        RPC_NUMBER(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, PROXY_MAX_MESSAGE),
        RPC_NUMBER(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
        RPC_NUMBER(GRPC_ARG_ENABLE_RETRIES, 0),
        RPC_NUMBER(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
        /* Or a new link would inherit a lost one's wait before it tries again. */
        RPC_NUMBER(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1),
        {GRPC_ARG_STRING, GRPC_ARG_DEFAULT_AUTHORITY, {.string = (char *)settings->name}},
    };
    /* What may go without TLS is never looked up by name. */
    const char *scheme = !address->loopback ? "dns:///" : *address->loopback == '[' ? "ipv6:" : "ipv4:";
    char target[sizeof address->host + 32];
    snprintf(target, sizeof target, "%s%s:%u", scheme, address->loopback ? address->loopback : address->host,
             address->port);
    grpc_channel_credentials *credentials = settings->has_tls
                                                ? grpc_ssl_credentials_create(settings->authorities, NULL, NULL, NULL)
                                                : grpc_insecure_credentials_create();
    grpc_channel *channel =
        grpc_channel_create(target, credentials, &(grpc_channel_args){KILN_COUNT(arguments), arguments});
    grpc_channel_credentials_release(credentials);
    return channel;
}

/* They count as the first write. */
static void send_headers(proxy_link *link) {
    grpc_op op = {.op = GRPC_OP_SEND_INITIAL_METADATA};
    if (link->settings->token) {
        kiln_buffer value = {0};
        kiln_buffer_format(&value, "Bearer %s", link->settings->token);
        link->authorization.key = grpc_slice_from_static_string("authorization");
        link->authorization.value = grpc_slice_from_copied_string(value.data);
        kiln_buffer_free(&value);
        op.data.send_initial_metadata.count = 1;
        op.data.send_initial_metadata.metadata = &link->authorization;
    }
    link->is_writing = grpc_call_start_batch(link->call, &op, 1, &link->writing, NULL) == GRPC_CALL_OK;
}

proxy_link *proxy_link_open(const kiln_gpu_host *host, const proxy_settings *settings) {
    /* Never undone: gRPC shuts down on a thread of its own, which would race with the program's end. */
    grpc_init();
    proxy_link *link = KILN_NEW(proxy_link, 1);
    link->host = host;
    link->settings = settings;
    link->references = 1;
    link->pipeline_lock = kiln_mutex_create();
    link->staging_lock = kiln_mutex_create();
    link->lock = kiln_mutex_create();
    link->changed = kiln_condition_create();
    link->channel = create_channel(settings);
    link->queue = grpc_completion_queue_create_for_next(NULL);
    link->call = grpc_channel_create_call(link->channel, NULL, GRPC_PROPAGATE_DEFAULTS, link->queue,
                                          grpc_slice_from_static_string(PROXY_METHOD), NULL, RPC_FOREVER, NULL);
    send_headers(link);
    link->reader = kiln_thread_start(read_reports, link);
    if (!link->reader) {
        proxy_lose(link, "no thread could be started");
        read_reports(link);
    }
    return link;
}

void proxy_link_release(proxy_link *link) {
    if (!link || atomic_fetch_sub(&link->references, 1) != 1)
        return;
    kiln_mutex_lock(link->lock);
    proxy_lose(link, "it was closed");
    kiln_mutex_unlock(link->lock);
    kiln_thread_join(link->reader);
    grpc_call_unref(link->call);
    grpc_channel_destroy(link->channel);
    rpc_destroy_queue(link->queue);
    grpc_slice_unref(link->authorization.value);
    proxy_packer_free(&link->packer);
    kiln_table_free(&link->kept);
    free(link->objects.items);
    free(link->free_numbers.items);
    kiln_condition_destroy(link->changed);
    kiln_mutex_destroy(link->lock);
    kiln_mutex_destroy(link->staging_lock);
    kiln_mutex_destroy(link->pipeline_lock);
    free(link);
}
