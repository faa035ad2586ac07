/* A hash table from bytes to a pointer or a number. It copies its keys; all zero is empty. */
#ifndef KILN_CORE_TABLE_H
#define KILN_CORE_TABLE_H

#include "core/cursor.h"
#include "core/memory.h"

typedef struct kiln_table_entry {
    kiln_span key; /* Followed by a NUL, and stays in place until the table is freed. */
    union {
        void *pointer;
        uint64_t number;
    };
} kiln_table_entry;

typedef struct kiln_table {
    kiln_table_entry *entries; /* In the order they were added. An insertion may move them. */
    size_t count;
    struct kiln_table_slot *slots;
    size_t slot_count;
    kiln_arena keys;
} kiln_table;

kiln_table_entry *kiln_table_find(const kiln_table *table, kiln_span key);
/* Finds the entry or adds a zeroed one. `added` may be null. */
kiln_table_entry *kiln_table_insert(kiln_table *table, kiln_span key, bool *added);
/* For a table that is a set: false if it had the key already. */
bool kiln_table_add(kiln_table *table, kiln_span key);
/* The position of `key` in `entries`, adding it if it is new: numbers distinct keys from zero. */
uint32_t kiln_table_intern(kiln_table *table, kiln_span key);
void kiln_table_free(kiln_table *table);

#endif
