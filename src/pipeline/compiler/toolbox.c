#include "pipeline/compiler/toolbox.h"

#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/identify_parts.h"
#include "system/thread.h"

struct kiln_toolbox {
    kiln_store *store;
    const kiln_tool *worker;
    kiln_mutex *mutex;
    kiln_table by_key, by_identity;
    KILN_ARRAY(kiln_external *) all; /* Even those that were replaced, which jobs may still name. */
};

kiln_toolbox *kiln_toolbox_create(kiln_store *store, const kiln_tool *worker) {
    kiln_toolbox *toolbox = KILN_NEW(kiln_toolbox, 1);
    *toolbox = (kiln_toolbox){.store = store, .worker = worker, .mutex = kiln_mutex_create()};
    return toolbox;
}

void kiln_toolbox_destroy(kiln_toolbox *toolbox) {
    if (!toolbox)
        return;
    for (size_t i = 0; i < toolbox->all.count; i++) {
        kiln_external_free(toolbox->all.items[i]);
        free(toolbox->all.items[i]);
    }
    free(toolbox->all.items);
    kiln_table_free(&toolbox->by_key);
    kiln_table_free(&toolbox->by_identity);
    kiln_mutex_destroy(toolbox->mutex);
    free(toolbox);
}

const kiln_tool *kiln_toolbox_worker(const kiln_toolbox *toolbox) {
    return toolbox->worker;
}

static kiln_result find_locked(kiln_toolbox *toolbox, const kiln_external_request *request, const char *path,
                               kiln_inputs *inputs, const kiln_reporter *reporter, kiln_external **out) {
    kiln_digest key = kiln_external_key(request, path);
    kiln_table_entry *entry = kiln_table_insert(&toolbox->by_key, kiln_digest_span(&key), NULL);
    *out = entry->pointer;
    /* Once for each build, since it may start a wrapper. */
    bool was_found_before = *out && kiln_table_find(&inputs->by_path, kiln_span_of(path));
    if (!*out || !kiln_inputs_unchanged(&(*out)->files, NULL) ||
        (!was_found_before && !kiln_external_is_current(*out))) {
        *out = KILN_NEW(kiln_external, 1);
        KILN_PUSH(toolbox->all, *out);
        KILN_TRY(kiln_external_identify(request, path, toolbox->worker->path, toolbox->store, reporter, *out));
        entry->pointer = *out;
    }
    kiln_table_insert(&toolbox->by_identity, kiln_digest_span(&(*out)->identity), NULL)->pointer = *out;
    kiln_inputs_merge(inputs, &(*out)->files, NULL);
    return KILN_OK;
}

kiln_result kiln_toolbox_find(kiln_toolbox *toolbox, const kiln_external_request *request, kiln_inputs *inputs,
                              const kiln_reporter *reporter, const kiln_external **out) {
    kiln_arena arena = {0};
    const char *path = kiln_external_locate(request, inputs, &arena, reporter);
    kiln_external *external = NULL;
    kiln_mutex_lock(toolbox->mutex);
    kiln_result result = path ? find_locked(toolbox, request, path, inputs, reporter, &external) : KILN_ERROR_NOT_FOUND;
    kiln_mutex_unlock(toolbox->mutex);
    kiln_arena_free(&arena);
    *out = external;
    return result;
}

kiln_result kiln_toolbox_offer(kiln_toolbox *toolbox, const char *path, const kiln_reporter *reporter,
                               kiln_digest *identity) {
    kiln_external_request request = {.compiler = kiln_compiler_from_path(path), .program = path};
    if (request.compiler == KILN_COMPILER_DEFAULT)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "compiler.wrong", KILN_IN_FILE(path),
                         "its name does not tell whether it is slangc, dxc, fxc or glslc");
    kiln_inputs inputs = {0};
    const kiln_external *external;
    kiln_result result = kiln_toolbox_find(toolbox, &request, &inputs, reporter, &external);
    if (!result)
        *identity = external->identity;
    kiln_inputs_free(&inputs);
    return result;
}

static const kiln_external *with_identity(const kiln_toolbox *toolbox, const kiln_digest *identity) {
    const kiln_table_entry *entry = kiln_table_find(&toolbox->by_identity, kiln_digest_span(identity));
    return entry ? entry->pointer : NULL;
}

const char *kiln_toolbox_path(kiln_toolbox *toolbox, const kiln_digest *identity) {
    kiln_mutex_lock(toolbox->mutex);
    const kiln_external *external = with_identity(toolbox, identity);
    kiln_mutex_unlock(toolbox->mutex);
    return external ? external->path : NULL;
}

bool kiln_toolbox_send_compiler(kiln_toolbox *toolbox, kiln_span options, kiln_table *sent, kiln_buffer *batch) {
    kiln_digest identity;
    if (!kiln_options_compiler(options, &identity))
        return true;
    kiln_mutex_lock(toolbox->mutex);
    const kiln_external *external = with_identity(toolbox, &identity);
    /* By address: the same compiler may have been found again in another place. */
    if (external && kiln_table_add(sent, (kiln_span){(const char *)&external, sizeof external})) {
        kiln_buffer body = {0};
        kiln_put_external(&body, external);
        kiln_batch_add_frame(batch, KILN_FRAME_COMPILER, kiln_buffer_span(&body));
        kiln_buffer_free(&body);
    }
    kiln_mutex_unlock(toolbox->mutex);
    return external != NULL;
}
