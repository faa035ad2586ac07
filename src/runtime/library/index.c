/* Reads a chunk's index into tables. Diagrams and blobs stay in the file and are checked when they are used. */
#include "runtime/library/library.h"

#include "core/checksum.h"

/* Leaves `*count` zero and the cursor failed when memory runs out. */
static void *take_array(kiln_library *library, kiln_cursor *cursor, size_t item_size, uint32_t *count) {
    *count = kiln_take_count(cursor);
    void *items = kiln_library_allocate(library, *count, item_size);
    if (!items) {
        *count = 0;
        cursor->failed = true;
    }
    return items;
}

static const char *const *take_texts(kiln_library *library, kiln_cursor *cursor, uint32_t *count) {
    const char **texts = take_array(library, cursor, sizeof *texts, count);
    for (uint32_t i = 0; i < *count; i++)
        texts[i] = kiln_take_text(cursor);
    return texts;
}

static void take_leaves(kiln_library *library, kiln_cursor *cursor) {
    library->leaves = take_array(library, cursor, sizeof(kiln_leaf), &library->leaf_count);
    for (uint32_t i = 0; i < library->leaf_count; i++) {
        kiln_leaf *leaf = &library->leaves[i];
        leaf->code_blob = kiln_take_below(cursor, library->blob_count);
        leaf->reflection_blob1 = kiln_take_below(cursor, (uint64_t)library->blob_count + 1);
        leaf->format = (kiln_code_format)kiln_take_below(cursor, KILN_CODE_FORMAT_COUNT);
        leaf->stage = (kiln_stage)kiln_take_below(cursor, KILN_STAGE_COUNT);
        leaf->environment = (kiln_environment_id)kiln_take_below(cursor, KILN_ENVIRONMENT_COUNT);
        leaf->entry = kiln_take_text(cursor);
    }
}

static void take_entry(kiln_library *library, kiln_cursor *cursor, kiln_indexed_entry *entry) {
    entry->public.name = kiln_take_text(cursor);
    uint32_t target = kiln_take_below(cursor, library->info.target_count);
    entry->public.target = cursor->failed ? "" : library->info.targets[target];
    entry->public.permutation_count = kiln_take_number(cursor);
    kiln_axis_info *axes = take_array(library, cursor, sizeof *axes, &entry->public.axis_count);
    entry->public.axes = axes;
    cursor->failed |= entry->public.axis_count > KILN_MAX_AXES;
    for (uint32_t i = 0; i < entry->public.axis_count && !cursor->failed; i++) {
        axes[i].name = kiln_take_text(cursor);
        axes[i].is_flag = kiln_take_number(cursor);
        axes[i].values = take_texts(library, cursor, &axes[i].value_count);
        cursor->failed |= axes[i].value_count == 0;
    }
    entry->rules = take_texts(library, cursor, &entry->rule_count);
    entry->word_count = kiln_take_count(cursor);
    entry->words = kiln_take(cursor, (uint64_t)entry->word_count * 4);
    entry->root = kiln_take_u32(cursor);
}

bool kiln_library_read_index(kiln_library *library, kiln_span index) {
    kiln_cursor cursor = kiln_cursor_over(index);
    kiln_library_info *info = &library->info;
    info->shader_count = kiln_take_count(&cursor);
    library->blob_count = kiln_take_count(&cursor);
    library->blob_records = kiln_take(&cursor, (uint64_t)library->blob_count * KILN_BLOB_RECORD_SIZE);
    take_leaves(library, &cursor);
    info->targets = take_texts(library, &cursor, &info->target_count);
    library->entries = take_array(library, &cursor, sizeof(kiln_indexed_entry), &info->entry_count);
    for (uint32_t i = 0; i < info->entry_count && !cursor.failed; i++) {
        take_entry(library, &cursor, &library->entries[i]);
        info->permutation_count += library->entries[i].public.permutation_count;
        cursor.failed |= i && strcmp(library->entries[i - 1].public.name, library->entries[i].public.name) > 0;
    }
    return !cursor.failed && !cursor.left;
}

kiln_result kiln_library_blob(const kiln_library *library, uint32_t blob, const kiln_reporter *reporter,
                              kiln_span *bytes) {
    const char *record = library->blob_records + (size_t)blob * KILN_BLOB_RECORD_SIZE;
    kiln_cursor cursor = kiln_cursor_over(library->blob_bytes);
    kiln_take(&cursor, kiln_load_u64(record));
    bytes->size = kiln_load_u32(record + 8);
    bytes->data = kiln_take(&cursor, bytes->size);
    if (!bytes->data || kiln_checksum(bytes->data, bytes->size) != kiln_load_u64(record + 12))
        return KILN_FAIL_DAMAGED(reporter, library->chunk_path, "the checksum of a shader does not match");
    return KILN_OK;
}

const kiln_library_info *kiln_library_get_info(const kiln_library *library) {
    return library ? &library->info : NULL;
}

const kiln_library_entry *kiln_library_get_entry(const kiln_library *library, uint32_t index) {
    return library && index < library->info.entry_count ? &library->entries[index].public : NULL;
}
