#include "render/gpu/backends/proxy/wire/wire.h"

static bool is_update(const kiln_gpu_record *record) {
    return record->type == KILN_GPU_RECORD_UPDATE_BUFFER || record->type == KILN_GPU_RECORD_UPDATE_TEXTURE;
}

static bool travels_apart(const kiln_gpu_record *record) {
    return is_update(record) && ((const kiln_gpu_copy_record *)(const void *)record)->size >= PROXY_LEAST_KEPT;
}

/* Adds a copy of an update that has `data` in place of its own. */
static kiln_result add_update(const kiln_gpu_host *host, kiln_gpu_vector *records, const void *record, kiln_span data) {
    kiln_gpu_copy_record update = *(const kiln_gpu_copy_record *)record;
    size_t padded = (size_t)kiln_gpu_align(data.size, 8);
    update.size = data.size;
    update.record.size = (uint32_t)(sizeof update + padded);
    KILN_TRY(kiln_gpu_vector_add(host, records, &update, sizeof update));
    KILN_TRY(kiln_gpu_vector_add(host, records, data.data, data.size));
    return kiln_gpu_vector_add(host, records, &(uint64_t){0}, padded - data.size);
}

static kiln_result take_updates_out(const kiln_gpu_host *host, const kiln_gpu_vector *records, kiln_gpu_vector *rest,
                                    wire_list *list, proxy_spans *staged) {
    uint64_t index = 0;
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(records, record)); index++) {
        if (!travels_apart(record)) {
            KILN_TRY(kiln_gpu_vector_add(host, rest, record, record->size));
            continue;
        }
        KILN_TRY(add_update(host, rest, record, (kiln_span){0}));
        const kiln_gpu_copy_record *update = (const void *)record;
        list->updates[list->n_updates++] = index;
        list->update_sizes[list->n_update_sizes++] = update->size;
        KILN_PUSH(*staged, (kiln_span){(const char *)update->data, (size_t)update->size});
    }
    return KILN_OK;
}

kiln_result proxy_encode_list(const kiln_gpu_host *host, const kiln_gpu_vector *records, kiln_arena *arena,
                              kiln_gpu_vector *commands, wire_list *list, proxy_spans *staged) {
    size_t count = 0, first = staged->count;
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(records, record));)
        count += travels_apart(record);
    list->updates = KILN_ARENA_NEW(arena, uint64_t, count);
    list->update_sizes = KILN_ARENA_NEW(arena, uint64_t, count);
    KILN_PUSH(*staged, (kiln_span){0});
    kiln_gpu_vector rest = {0};
    kiln_result result = count ? take_updates_out(host, records, &rest, list, staged) : KILN_OK;
    const kiln_gpu_vector *encoded = count ? &rest : records;
    /* Room for any real list at once, so that more draws do not mean more allocations. */
    if (!result)
        result = kiln_gpu_vector_reserve(host, commands, encoded->size);
    if (!result)
        result = kiln_gpu_encode_records(host, encoded, commands);
    kiln_gpu_vector_free(host, &rest);
    staged->items[first] = (kiln_span){(const char *)commands->data, commands->size};
    list->size = commands->size;
    return result;
}

static kiln_result refuse(const kiln_gpu_host *host) {
    return KILN_GPU_FAIL(host, KILN_ERROR_CORRUPT, "gpu.proxy.protocol", "a list does not match its staged bytes");
}

static kiln_result put_updates_back(const kiln_gpu_host *host, const wire_list *list, const kiln_gpu_vector *rest,
                                    kiln_cursor *staged, kiln_gpu_vector *records) {
    KILN_TRY(kiln_gpu_vector_reserve(host, records, rest->size + staged->left + 8 * list->n_updates));
    size_t next = 0;
    uint64_t index = 0;
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(rest, record)); index++) {
        if (next == list->n_updates || list->updates[next] != index) {
            kiln_gpu_vector_add(host, records, record, record->size);
            continue;
        }
        uint64_t size = list->update_sizes[next++];
        const char *data = kiln_take(staged, size);
        if (!data || size > KILN_GPU_MAX_PAYLOAD || !is_update(record))
            return refuse(host);
        add_update(host, records, record, (kiln_span){data, (size_t)size});
    }
    return next == list->n_updates && !staged->left ? KILN_OK : refuse(host);
}

kiln_result proxy_decode_list(const kiln_gpu_host *host, const wire_list *list, kiln_span staged,
                              kiln_gpu_vector *records) {
    kiln_cursor cursor = kiln_cursor_over(staged);
    const char *commands = kiln_take(&cursor, list->size);
    if (!commands || list->n_updates != list->n_update_sizes || (!list->n_updates && cursor.left))
        return refuse(host);
    if (!list->n_updates)
        return kiln_gpu_decode_records(host, commands, (size_t)list->size, records);
    kiln_gpu_vector rest = {0};
    kiln_result result = kiln_gpu_decode_records(host, commands, (size_t)list->size, &rest);
    if (!result)
        result = put_updates_back(host, list, &rest, &cursor, records);
    kiln_gpu_vector_free(host, &rest);
    return result;
}
