#include "core/table.h"

#include "core/checksum.h"

struct kiln_table_slot {
    uint32_t hash;
    uint32_t entry1; /* From 1; 0 is a free slot. */
};

static struct kiln_table_slot *find_slot(const kiln_table *table, kiln_span key, uint32_t hash) {
    for (size_t i = hash;; i++) {
        struct kiln_table_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (!slot->entry1 || (slot->hash == hash && kiln_span_equal(table->entries[slot->entry1 - 1].key, key)))
            return slot;
    }
}

static void grow(kiln_table *table) {
    size_t slot_count = table->slot_count ? table->slot_count * 2 : 16;
    struct kiln_table_slot *slots = KILN_NEW(struct kiln_table_slot, slot_count);
    for (size_t i = 0; i < table->slot_count; i++) {
        if (!table->slots[i].entry1)
            continue;
        size_t at = table->slots[i].hash & (slot_count - 1);
        while (slots[at].entry1)
            at = (at + 1) & (slot_count - 1);
        slots[at] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    table->entries = kiln_resize(table->entries, slot_count / 2, sizeof *table->entries);
}

kiln_table_entry *kiln_table_find(const kiln_table *table, kiln_span key) {
    if (!table->count)
        return NULL;
    uint32_t entry1 = find_slot(table, key, (uint32_t)kiln_checksum(key.data, key.size))->entry1;
    return entry1 ? &table->entries[entry1 - 1] : NULL;
}

kiln_table_entry *kiln_table_insert(kiln_table *table, kiln_span key, bool *added) {
    if (table->count >= table->slot_count / 2)
        grow(table);
    uint32_t hash = (uint32_t)kiln_checksum(key.data, key.size);
    struct kiln_table_slot *slot = find_slot(table, key, hash);
    if (added)
        *added = !slot->entry1;
    if (!slot->entry1) {
        kiln_span copy = {kiln_arena_copy(&table->keys, key.data, key.size), key.size};
        table->entries[table->count++] = (kiln_table_entry){.key = copy, .number = 0};
        *slot = (struct kiln_table_slot){hash, (uint32_t)table->count};
    }
    return &table->entries[slot->entry1 - 1];
}

bool kiln_table_add(kiln_table *table, kiln_span key) {
    bool added;
    kiln_table_insert(table, key, &added);
    return added;
}

uint32_t kiln_table_intern(kiln_table *table, kiln_span key) {
    kiln_table_entry *entry = kiln_table_insert(table, key, NULL);
    return (uint32_t)(entry - table->entries);
}

void kiln_table_free(kiln_table *table) {
    free(table->entries);
    free(table->slots);
    kiln_arena_free(&table->keys);
    *table = (kiln_table){0};
}
