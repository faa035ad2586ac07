#include "runtime/library/query.h"

#include "core/text.h"

#include <stdio.h>

#define NOT_CHOSEN UINT32_MAX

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

static uint32_t find_value(const kiln_axis_info *axis, const char *value) {
    for (uint32_t i = 0; i < axis->value_count; i++)
        if (kiln_text_equal(axis->values[i], value))
            return i;
    /* A project's `true` and `false` are stored as the preprocessor needs them. */
    if (kiln_text_equal_any_case(value, "true"))
        return find_value(axis, "1");
    return kiln_text_equal_any_case(value, "false") ? find_value(axis, "0") : NOT_CHOSEN;
}

static kiln_result fail_unknown_axis(const kiln_library_entry *entry, const char *name, const kiln_reporter *reporter,
                                     const char *file) {
    kiln_nearest nearest = {.word = name};
    for (uint32_t i = 0; i < entry->axis_count; i++)
        kiln_nearest_offer(&nearest, entry->axes[i].name);
    return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.unknown-axis", KILN_IN_FILE(file),
                     "'%s' has no axis '%s'%s", entry->name, name, kiln_nearest_hint(&nearest));
}

kiln_result kiln_choose_values(const kiln_library_entry *entry, const kiln_axis_value *values, size_t value_count,
                               const kiln_reporter *reporter, const char *file, uint32_t *chosen) {
    for (uint32_t i = 0; i < entry->axis_count; i++)
        chosen[i] = NOT_CHOSEN;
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
        uint32_t value = find_value(axis, values[i].value);
        if (value == NOT_CHOSEN)
            return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.unknown-value", KILN_IN_FILE(file),
                             "axis %s of '%s' has no value '%s'; it has %s", axis->name, entry->name, values[i].value,
                             kiln_describe_texts(&(kiln_word_list){0}, axis->values, axis->value_count));
        if (chosen[at] != NOT_CHOSEN && chosen[at] != value)
            return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "library.repeated-axis", KILN_IN_FILE(file),
                             "axis %s is given twice, as %s and as %s", axis->name, axis->values[chosen[at]],
                             axis->values[value]);
        chosen[at] = value;
    }
    for (uint32_t i = 0; i < entry->axis_count; i++)
        if (chosen[i] == NOT_CHOSEN)
            chosen[i] = 0;
    return KILN_OK;
}

/* FNV-1a, which any generator of headers can repeat. */
static uint64_t hash_text(uint64_t hash, const char *text, unsigned char end) {
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    return (hash ^ end) * UINT64_C(0x100000001B3);
}

uint64_t kiln_axes_hash(const kiln_library_entry *entry) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (uint32_t i = 0; i < entry->axis_count; i++) {
        hash = hash_text(hash, entry->axes[i].name, 0xFF);
        for (uint32_t value = 0; value < entry->axes[i].value_count; value++)
            hash = hash_text(hash, entry->axes[i].values[value], 0);
    }
    return hash | 1;
}
