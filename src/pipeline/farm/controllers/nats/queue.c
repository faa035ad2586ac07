#include "pipeline/farm/controllers/nats/wire.h"

#define STREAM "KILN"
#define HOUR_NS INT64_C(3600000000000)
#define AT_ONCE "{\"batch\":1,\"no_wait\":true}"
#define WITHIN_TWO_SECONDS "{\"batch\":1,\"expires\":2000000000}"

enum {
    MOST_IDLE_SLOTS = 1 << 16,
    STREAM_BYTES = 1 << 20 /* Where the account demands a limit. It holds about 10,000 tickets. */
};

static natsStatus add_consumer(jsCtx *js, const char *tool, int level, jsErrCode *code) {
    char name[64], subject[64];
    snprintf(name, sizeof name, "%s-%d", tool, level);
    snprintf(subject, sizeof subject, KILN_NATS_JOBS "%s.%d", tool, level);
    jsConsumerConfig consumer;
    jsConsumerConfig_Init(&consumer);
    consumer.Durable = name;
    consumer.FilterSubject = subject;
    consumer.AckPolicy = js_AckExplicit;
    consumer.AckWait = KILN_NATS_ACK_WAIT_NS;
    consumer.MaxAckPending = -1;
    consumer.MaxWaiting = MOST_IDLE_SLOTS;
    consumer.InactiveThreshold = HOUR_NS; /* Those of old compilers go away. */
    return js_AddConsumer(NULL, js, STREAM, &consumer, NULL, code);
}

static natsStatus add_stream(jsCtx *js, jsErrCode *code) {
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = STREAM;
    stream.Subjects = (const char *[]){KILN_NATS_JOBS ">"};
    stream.SubjectsLen = 1;
    stream.Retention = js_WorkQueuePolicy;
    stream.Storage = js_MemoryStorage; /* A build takes its batches back when it loses the server. */
    stream.MaxAge = HOUR_NS;
    for (;;) {
        *code = 0;
        natsStatus status = js_AddStream(NULL, js, &stream, NULL, code);
        if (*code == JSStreamMaxBytesRequiredErr && stream.MaxBytes != STREAM_BYTES)
            stream.MaxBytes = STREAM_BYTES;
        else if (*code == JSMemoryResourcesExceededErr && stream.Storage != js_FileStorage)
            stream.Storage = js_FileStorage;
        else
            return status;
    }
}

static bool has_stream(jsCtx *js) {
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, js, STREAM, NULL, NULL);
    jsStreamInfo_Destroy(info);
    return status == NATS_OK;
}

static const char *advice_for(jsErrCode code) {
    switch (code) {
    case JSStreamSubjectOverlapErr: return "; another stream has the subjects " KILN_NATS_JOBS ">, so name it " STREAM;
    case JSMaximumConsumersLimitErr: return "; it needs three consumers for each compiler, and their number is limited";
    case JSAccountResourcesExceededErr:
    case JSMaximumStreamsLimitErr:
    case JSStorageResourcesExceededErr:
    case JSStreamMaxStreamBytesExceededErr:
        return "; the account's limits leave no room, so have its administrator make a stream " STREAM
               " for the subjects " KILN_NATS_JOBS ">";
    default: return "";
    }
}

bool kiln_nats_queue_prepare(natsConnection *connection, const kiln_service *service, kiln_farm_reason *reason) {
    jsCtx *js = NULL;
    jsErrCode code = 0;
    natsStatus status = natsConnection_JetStream(&js, connection, NULL);
    /* An administrator may have made it with settings of their own, and another worker may be making it now. */
    if (status == NATS_OK && !has_stream(js)) {
        status = add_stream(js, &code);
        if (code && has_stream(js))
            status = NATS_OK;
    }
    for (size_t i = 0; i < service->tool_count * KILN_NATS_LEVELS && status == NATS_OK; i++)
        status = add_consumer(js, service->tools[i / KILN_NATS_LEVELS], (int)(i % KILN_NATS_LEVELS), &code);
    jsCtx_Destroy(js);
    if (status == NATS_NO_RESPONDERS || code == JSNotEnabledErr || code == JSNotEnabledForAccountErr)
        kiln_reason_set(reason, "%s has no JetStream; start nats-server with -js", service->address);
    else if (status != NATS_OK)
        kiln_reason_set(reason, "cannot make the work queue on %s: %s (JetStream error %d)%s", service->address,
                        natsStatus_GetText(status), (int)code, advice_for(code));
    return status == NATS_OK;
}

/* Asks consumers `first` to `last`, counted by level and then by tool, for one ticket between them. The library's own
 * fetch cannot wait on several, and loses messages when it is told not to wait. */
static bool pull(natsConnection *connection, const kiln_service *service, size_t first, size_t last,
                 const char *request, natsMsg **ticket) {
    natsInbox *inbox = NULL;
    natsSubscription *subscription = NULL;
    natsStatus status = natsInbox_Create(&inbox);
    if (status == NATS_OK)
        status = natsConnection_SubscribeSync(&subscription, connection, inbox);
    /* Once the server has sent one, it sees that nobody waits for the others. */
    if (status == NATS_OK)
        status = natsSubscription_AutoUnsubscribe(subscription, 1);
    for (size_t i = first; i <= last && status == NATS_OK; i++) {
        char subject[128];
        snprintf(subject, sizeof subject, "$JS.API.CONSUMER.MSG.NEXT." STREAM ".%s-%zu",
                 service->tools[i % service->tool_count], i / service->tool_count);
        status = natsConnection_PublishRequestString(connection, subject, inbox, request);
    }
    if (status == NATS_OK)
        status = natsSubscription_NextMsg(ticket, subscription, KILN_NATS_TIMEOUT_MS);
    /* "There is none" comes as a message too. */
    if (status == NATS_OK && !natsMsg_GetReply(*ticket)) {
        natsMsg_Destroy(*ticket);
        *ticket = NULL;
    }
    natsSubscription_Destroy(subscription);
    natsInbox_Destroy(inbox);
    return status == NATS_OK;
}

bool kiln_nats_queue_draw(natsConnection *connection, const kiln_service *service, natsMsg **ticket) {
    size_t count = service->tool_count * KILN_NATS_LEVELS;
    *ticket = NULL;
    for (size_t i = 0; i < count && !*ticket; i++)
        if (!pull(connection, service, i, i, AT_ONCE, ticket))
            return false;
    return *ticket || pull(connection, service, 0, count - 1, WITHIN_TWO_SECONDS, ticket);
}
