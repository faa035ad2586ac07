#include "runtime/library/query.h"

#include "core/text.h"

#include <stdio.h>

#define HASH_START UINT64_C(0xCBF29CE484222325)
enum {
    MOST_VALUES_SEARCHED = 16
};

static void add_word(kiln_word_list *list, const char *separator, const char *word) {
    static const char cut[] = "...";
    size_t room = sizeof list->text - list->size;
    size_t size = (size_t)snprintf(list->text + list->size, room, "%s%s", list->size ? separator : "", word);
    list->size += KILN_MIN(size, room - 1);
    if (list->size == sizeof list->text - 1)
        memcpy(list->text + sizeof list->text - sizeof cut, cut, sizeof cut);
}

const char *kiln_describe_choice(kiln_word_list *list, const kiln_library_entry *entry, const uint32_t *chosen) {
    for (uint32_t i = 0; i < entry->axis_count; i++) {
        add_word(list, " ", entry->axes[i].name);
        add_word(list, "=", entry->axes[i].values[chosen[i]]);
    }
    return entry->axis_count ? list->text : "no axes";
}

const char *kiln_describe_texts(kiln_word_list *list, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        add_word(list, ", ", *texts[i] ? texts[i] : "(none)");
    return list->text;
}

/* FNV-1a, which any generator of headers can repeat. */
static uint64_t hash_text(uint64_t hash, const char *text, unsigned char end) {
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    return (hash ^ end) * UINT64_C(0x100000001B3);
}

static size_t slots_for(const kiln_axis_info *axis) {
    return 2 * (size_t)axis->value_count + 1;
}

size_t kiln_value_index_size(const kiln_axis_info *axis) {
    return axis->value_count > MOST_VALUES_SEARCHED ? slots_for(axis) : 0;
}

/* The slot that has the value, or else the empty one where it belongs. */
static size_t find_slot(const kiln_axis_info *axis, const uint32_t *index, const char *value) {
    size_t size = slots_for(axis), slot = (size_t)(hash_text(HASH_START, value, 0) % size);
    while (index[slot] && !kiln_text_equal(axis->values[index[slot] - 1], value))
        slot = (slot + 1) % size;
    return slot;
}

void kiln_index_values(const kiln_axis_info *axis, uint32_t *index) {
    for (uint32_t i = 0; i < axis->value_count; i++)
        index[find_slot(axis, index, axis->values[i])] = i + 1;
}

uint32_t kiln_find_value(const kiln_axis_info *axis, const uint32_t *index, const char *value) {
    if (index) {
        uint32_t number1 = index[find_slot(axis, index, value)];
        return number1 ? number1 - 1 : KILN_NO_VALUE;
    }
    for (uint32_t i = 0; i < axis->value_count; i++)
        if (kiln_text_equal(axis->values[i], value))
            return i;
    return KILN_NO_VALUE;
}

static uint32_t find_value(const kiln_axis_info *axis, const uint32_t *index, const char *value) {
    uint32_t number = kiln_find_value(axis, index, value);
    if (number != KILN_NO_VALUE)
        return number;
    /* A project's `true` and `false` are stored as the preprocessor needs them. */
    if (kiln_text_equal_any_case(value, "true"))
        return kiln_find_value(axis, index, "1");
    return kiln_text_equal_any_case(value, "false") ? kiln_find_value(axis, index, "0") : KILN_NO_VALUE;
}

static kiln_result fail_unknown_axis(const kiln_library_entry *entry, const char *name, const kiln_reporter *reporter,
                                     const char *file) {
    kiln_nearest nearest = {.word = name};
    for (uint32_t i = 0; i < entry->axis_count; i++)
        kiln_nearest_offer(&nearest, entry->axes[i].name);
    return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.unknown-axis", KILN_IN_FILE(file),
                     "'%s' has no axis '%s'%s", entry->name, name, kiln_nearest_hint(&nearest));
}

kiln_result kiln_choose_values(const kiln_library_entry *entry, const uint32_t *const *indexes,
                               const kiln_axis_value *values, size_t value_count, const kiln_reporter *reporter,
                               const char *file, uint32_t *chosen) {
    for (uint32_t i = 0; i < entry->axis_count; i++)
        chosen[i] = KILN_NO_VALUE;
    for (size_t i = 0; i < value_count; i++) {
        if (!values || !values[i].axis || !values[i].value)
            return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "library.argument", KILN_NOWHERE,
                             "a query for '%s' has a null axis or value", entry->name);
        uint32_t at = 0;
        while (at < entry->axis_count && !kiln_text_equal(entry->axes[at].name, values[i].axis))
            at++;
        if (at == entry->axis_count)
            return fail_unknown_axis(entry, values[i].axis, reporter, file);
        const kiln_axis_info *axis = &entry->axes[at];
        uint32_t value = find_value(axis, indexes ? indexes[at] : NULL, values[i].value);
        if (value == KILN_NO_VALUE)
            return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.unknown-value", KILN_IN_FILE(file),
                             "axis %s of '%s' has no value '%s'; it has %s", axis->name, entry->name, values[i].value,
                             kiln_describe_texts(&(kiln_word_list){0}, axis->values, axis->value_count));
        if (chosen[at] != KILN_NO_VALUE && chosen[at] != value)
            return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "library.repeated-axis", KILN_IN_FILE(file),
                             "axis %s is given twice, as %s and as %s", axis->name, axis->values[chosen[at]],
                             axis->values[value]);
        chosen[at] = value;
    }
    for (uint32_t i = 0; i < entry->axis_count; i++)
        if (chosen[i] == KILN_NO_VALUE)
            chosen[i] = 0;
    return KILN_OK;
}

uint64_t kiln_axes_hash(const kiln_library_entry *entry) {
    uint64_t hash = HASH_START;
    for (uint32_t i = 0; i < entry->axis_count; i++) {
        hash = hash_text(hash, entry->axes[i].name, 0xFF);
        for (uint32_t value = 0; value < entry->axes[i].value_count; value++)
            hash = hash_text(hash, entry->axes[i].values[value], 0);
    }
    return hash | 1;
}
