#include "pipeline/pack/apply.h"

#include "core/text.h"
#include "pipeline/pack/patch.h"
#include "runtime/library/library.h"

typedef struct merged_entry {
    kiln_pack_entry entry;
    const char *library;
} merged_entry;

typedef struct merger {
    kiln_table entries, families; /* Each gives an origin. */
    kiln_arena arena;
    const kiln_reporter *reporter;
} merger;

/* The earlier one under that key, or null if this is the first. */
static const merged_entry *claim(merger *m, kiln_table *table, kiln_span key, const merged_entry *mine) {
    kiln_table_entry *slot = kiln_table_insert(table, key, NULL);
    const merged_entry *earlier = slot->pointer;
    if (!earlier)
        slot->pointer = kiln_arena_copy(&m->arena, mine, sizeof *mine);
    return earlier;
}

static kiln_result admit(merger *m, const merged_entry *mine, bool *is_new) {
    const kiln_pack_entry *entry = &mine->entry;
    const char *target = entry->map->shape->target;
    const char *key = kiln_arena_format(&m->arena, "%zu %s%s", strlen(target), target, entry->name);
    const merged_entry *earlier = claim(m, &m->entries, kiln_span_of(key), mine);
    *is_new = !earlier;
    if (earlier && !kiln_pack_entries_equal(&earlier->entry, entry))
        return KILN_FAIL(m->reporter, KILN_ERROR_INPUT, "merge.conflict", KILN_IN_FILE(mine->library),
                         "'%s' for target '%s' is also in %s, and differs there", entry->name, target,
                         earlier->library);
    earlier = claim(m, &m->families, kiln_span_of(entry->family), mine);
    if (earlier && !kiln_text_equal(earlier->entry.chunk, entry->chunk))
        return KILN_FAIL(m->reporter, KILN_ERROR_INPUT, "merge.layout", KILN_IN_FILE(mine->library),
                         "'%s' is in chunk %s here and in chunk %s in %s; build both with the same layout file",
                         entry->family, entry->chunk, earlier->entry.chunk, earlier->library);
    return KILN_OK;
}

kiln_result kiln_content_merge(kiln_content *content, kiln_library *const *libraries, size_t count,
                               const kiln_reporter *reporter) {
    merger m = {.reporter = reporter};
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < count && !result; i++) {
        if (!libraries[i])
            continue;
        size_t kept = content->entries.count;
        result = kiln_content_add_library(content, libraries[i], reporter);
        for (size_t at = kept; at < content->entries.count && !result; at++) {
            bool is_new;
            merged_entry mine = {content->entries.items[at], libraries[i]->desc.path};
            result = admit(&m, &mine, &is_new);
            if (is_new)
                content->entries.items[kept++] = mine.entry;
        }
        content->entries.count = kept;
    }
    if (!result)
        kiln_content_finish(content);
    kiln_table_free(&m.entries);
    kiln_table_free(&m.families);
    kiln_arena_free(&m.arena);
    return result;
}
