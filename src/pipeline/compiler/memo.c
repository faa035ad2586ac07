#include "pipeline/compiler/identify_parts.h"

#include "system/host.h"

kiln_key kiln_memo_key(const char *purpose, const char *path) {
    static const char *const loader_variables[] = {"LD_LIBRARY_PATH", "LD_PRELOAD"};
    kiln_key key = kiln_key_begin(purpose);
    kiln_key_add_text(&key, "path", path);
    for (size_t i = 0; i < KILN_COUNT(loader_variables); i++) {
        const char *value = kiln_getenv(loader_variables[i]);
        kiln_key_add_text(&key, loader_variables[i], value ? value : "");
    }
    return key;
}

bool kiln_memo_recall(kiln_store *store, const kiln_digest *key, kiln_buffer *facts, kiln_inputs *files) {
    kiln_buffer memo = {0};
    bool holds = kiln_store_get(store, key, &memo), worth_saving = false;
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&memo));
    kiln_span stored = kiln_take_span(&cursor);
    kiln_take_inputs(&cursor, files);
    holds = holds && !cursor.failed && kiln_inputs_unchanged(files, &worth_saving);
    if (holds)
        kiln_buffer_add(facts, stored.data, stored.size);
    else
        kiln_inputs_free(files);
    if (holds && worth_saving)
        kiln_memo_save(store, key, stored, files);
    kiln_buffer_free(&memo);
    return holds;
}

void kiln_memo_save(kiln_store *store, const kiln_digest *key, kiln_span facts, const kiln_inputs *files) {
    kiln_buffer memo = {0};
    kiln_put_span(&memo, facts);
    kiln_put_inputs(&memo, files);
    kiln_store_put(store, key, kiln_buffer_span(&memo));
    kiln_buffer_free(&memo);
}
