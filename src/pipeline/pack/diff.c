#include "pipeline/pack/patch.h"

#include "core/text.h"

typedef struct differ {
    kiln_table pairs; /* Addresses of two maps -> kiln_entry_change. Thousands of instances may share them. */
    kiln_arena arena;
} differ;

static void gather_shaders(const kiln_pack_family *families, size_t count, kiln_table *sizes) {
    for (size_t i = 0; i < count; i++)
        for (const kiln_blob_use *use = families[i].uses; use < families[i].uses + families[i].use_count; use++)
            if (use->kind != KILN_BLOB_REFLECTION)
                kiln_table_insert(sizes, kiln_digest_span(&use->blob->digest), NULL)->number = use->blob->size;
}

static void count_only_in(const kiln_table *these, const kiln_table *others, uint64_t *count, uint64_t *bytes) {
    for (size_t i = 0; i < these->count; i++) {
        if (!kiln_table_find(others, these->entries[i].key)) {
            ++*count;
            *bytes += these->entries[i].number;
        }
    }
}

static kiln_shader_changes compare_shaders(const kiln_pack_family *old, size_t old_count, const kiln_pack_family *now,
                                           size_t new_count) {
    kiln_table before = {0}, after = {0};
    gather_shaders(old, old_count, &before);
    gather_shaders(now, new_count, &after);
    kiln_shader_changes changes = {0};
    count_only_in(&after, &before, &changes.added, &changes.added_bytes);
    count_only_in(&before, &after, &changes.removed, &changes.removed_bytes);
    kiln_table_free(&before);
    kiln_table_free(&after);
    return changes;
}

static bool same_data(const kiln_pack_entry *a, const kiln_pack_entry *b) {
    size_t each = sizeof(kiln_specialization);
    return kiln_text_equal(a->family, b->family) && kiln_span_equal(a->data, b->data) &&
           kiln_span_equal((kiln_span){(const char *)a->specializations, a->specialization_count * each},
                           (kiln_span){(const char *)b->specializations, b->specialization_count * each});
}

static kiln_entry_change compare_entries(differ *d, const kiln_pack_entry *old, const kiln_pack_entry *now) {
    const kiln_pack_map *maps[2] = {old ? old->map : NULL, now ? now->map : NULL};
    kiln_table_entry *pair = kiln_table_insert(&d->pairs, (kiln_span){(const char *)maps, sizeof maps}, NULL);
    if (!pair->pointer) {
        kiln_pack_family before = kiln_pack_family_of_map(maps[0], &d->arena),
                         after = kiln_pack_family_of_map(maps[1], &d->arena);
        kiln_entry_change found = {.shaders = compare_shaders(&before, 1, &after, 1),
                                   .map_differs = !kiln_digest_equal(&before.identity, &after.identity)};
        pair->pointer = kiln_arena_copy(&d->arena, &found, sizeof found);
    }
    kiln_entry_change change = *(kiln_entry_change *)pair->pointer;
    change.old = old;
    change.now = now;
    change.data_differs = !old || !now || !same_data(old, now);
    return change;
}

static void free_differ(differ *d) {
    kiln_table_free(&d->pairs);
    kiln_arena_free(&d->arena);
}

bool kiln_pack_entries_equal(const kiln_pack_entry *a, const kiln_pack_entry *b) {
    differ d = {0};
    kiln_entry_change change = compare_entries(&d, a, b);
    free_differ(&d);
    return !change.map_differs && !change.data_differs;
}

kiln_diff kiln_diff_contents(const kiln_content *old, const kiln_content *now) {
    kiln_diff diff = {.shaders = compare_shaders(old->families, old->family_count, now->families, now->family_count)};
    differ d = {0};
    for (size_t at_old = 0, at_new = 0; at_old < old->entries.count || at_new < now->entries.count;) {
        int order = at_old == old->entries.count ? 1
                    : at_new == now->entries.count
                        ? -1
                        : kiln_compare_pack_entries(&old->entries.items[at_old], &now->entries.items[at_new]);
        const kiln_pack_entry *before = order <= 0 ? &old->entries.items[at_old++] : NULL;
        kiln_entry_change change = compare_entries(&d, before, order >= 0 ? &now->entries.items[at_new++] : NULL);
        if (change.map_differs || change.data_differs)
            KILN_PUSH(diff.entries, change);
    }
    free_differ(&d);
    return diff;
}
