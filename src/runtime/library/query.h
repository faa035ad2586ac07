/* Turning AXIS=VALUE pairs into one value number for each axis. */
#ifndef KILN_LIBRARY_QUERY_H
#define KILN_LIBRARY_QUERY_H

#include "core/report.h"

#include <kiln/library.h>

#define KILN_NO_VALUE UINT32_MAX

/* An axis with many values has an index: a hash table of their numbers, from 1. This gives its slots, or 0 for an axis
 * that needs none. */
size_t kiln_value_index_size(const kiln_axis_info *axis);
/* `index` starts from zero. */
void kiln_index_values(const kiln_axis_info *axis, uint32_t *index);
/* The number of exactly that value, or KILN_NO_VALUE. `index` may be null. */
uint32_t kiln_find_value(const kiln_axis_info *axis, const uint32_t *index, const char *value);

/* Fills `chosen`, one for each of the entry's axes. `indexes` has one for each too, or is null. Errors are located in
 * `file`. */
kiln_result kiln_choose_values(const kiln_library_entry *entry, const uint32_t *const *indexes,
                               const kiln_axis_value *values, size_t value_count, const kiln_reporter *reporter,
                               const char *file, uint32_t *chosen);

/* What kiln_library_entry.axes_hash holds, from `axes` and `axis_count`. Never 0. */
uint64_t kiln_axes_hash(const kiln_library_entry *entry);

/* A list for a message, cut with "..." when it is long. Start from all zero. */
typedef struct kiln_word_list {
    char text[1024];
    size_t size;
} kiln_word_list;

/* "A=1 B=x", or "no axes". */
const char *kiln_describe_choice(kiln_word_list *list, const kiln_library_entry *entry, const uint32_t *chosen);
const char *kiln_describe_texts(kiln_word_list *list, const char *const *texts, size_t count);

#endif
