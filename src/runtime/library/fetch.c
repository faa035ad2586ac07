/* From a name and axis values to a shader. */
#include "runtime/library/library.h"

#include "core/text.h"
#include "runtime/library/query.h"
#include "runtime/library/shader.h"

static uint32_t first_entry_from(const kiln_library *library, const char *name) {
    uint32_t low = 0, high = library->info.entry_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(library->entries[middle].public.name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static kiln_result find_entry(const kiln_library *library, const kiln_shader_query *query,
                              const kiln_indexed_entry **out) {
    const kiln_library_info *info = &library->info;
    const char *target = query->target ? query->target : library->default_target;
    if (!target && info->target_count == 1)
        target = info->targets[0];
    bool name_exists = false;
    for (uint32_t i = first_entry_from(library, query->name);
         i < info->entry_count && kiln_text_equal(library->entries[i].public.name, query->name); i++) {
        name_exists = true;
        if (target && kiln_text_equal(library->entries[i].public.target, target)) {
            *out = &library->entries[i];
            return KILN_OK;
        }
    }
    kiln_location where = KILN_IN_FILE(library->path);
    if (!name_exists) {
        kiln_nearest nearest = {.word = query->name};
        for (uint32_t i = 0; i < info->entry_count; i++)
            kiln_nearest_offer(&nearest, library->entries[i].public.name);
        return KILN_FAIL(&query->reporter, KILN_ERROR_NOT_FOUND, "library.unknown-name", where,
                         "no shader is named '%s'%s", query->name, kiln_nearest_hint(&nearest));
    }
    kiln_word_list targets = {0};
    kiln_describe_texts(&targets, info->targets, info->target_count);
    if (!target)
        return KILN_FAIL(&query->reporter, KILN_ERROR_ARGUMENT, "library.no-target", where,
                         "name the target to fetch '%s' for; the library has %s", query->name, targets.text);
    return KILN_FAIL(&query->reporter, KILN_ERROR_NOT_FOUND, "library.unknown-target", where,
                     "'%s' was not built for target '%s'; the library has %s", query->name, target, targets.text);
}

static uint32_t word_at(const kiln_indexed_entry *entry, size_t index) {
    return kiln_load_u32(entry->words + index * 4);
}

/* Whether a link may stand in a branch at word `before`. Pointing only backwards rules out cycles. */
static bool link_is_sound(const kiln_library *library, const kiln_indexed_entry *entry, kiln_link link,
                          uint32_t before) {
    uint32_t index = kiln_link_index(link);
    switch (kiln_link_kind_of(link)) {
    case KILN_LINK_LEAF: return index < library->leaf_count;
    case KILN_LINK_PRUNED: return index < entry->rule_count;
    case KILN_LINK_BRANCH:
        return index < before && word_at(entry, index) < entry->public.axis_count &&
               entry->public.axes[word_at(entry, index)].value_count < entry->word_count - index;
    }
    return false;
}

static kiln_result find_leaf(const kiln_library *library, const kiln_indexed_entry *entry, const uint32_t *chosen,
                             const kiln_reporter *reporter, const kiln_leaf **out) {
    kiln_link link = entry->root;
    for (uint32_t before = entry->word_count; link_is_sound(library, entry, link, before);) {
        uint32_t index = kiln_link_index(link);
        if (kiln_link_kind_of(link) == KILN_LINK_LEAF) {
            *out = &library->leaves[index];
            return KILN_OK;
        }
        if (kiln_link_kind_of(link) == KILN_LINK_PRUNED)
            return KILN_FAIL(reporter, KILN_ERROR_PRUNED, "library.pruned", KILN_IN_FILE(library->path),
                             "'%s' with %s was pruned by the rule: %s", entry->public.name,
                             kiln_describe_choice(&(kiln_word_list){0}, &entry->public, chosen), entry->rules[index]);
        link = word_at(entry, (size_t)index + 1 + chosen[word_at(entry, index)]);
        before = index;
    }
    return KILN_FAIL_DAMAGED(reporter, library->chunk_path, "its index is malformed");
}

static bool can_run(kiln_environment_id device, kiln_environment_id shader) {
    if (device == KILN_ENVIRONMENT_DEFAULT || device == shader)
        return true;
    return device <= KILN_ENVIRONMENT_VULKAN_1_3 && shader <= device;
}

static kiln_result load_leaf(const kiln_library *library, const kiln_leaf *leaf, const kiln_reporter *reporter,
                             const kiln_shader **out) {
    kiln_span code, reflection = {0};
    kiln_result result = kiln_library_blob(library, leaf->code_blob, reporter, &code);
    if (!result && leaf->reflection_blob1)
        result = kiln_library_blob(library, leaf->reflection_blob1 - 1, reporter, &reflection);
    if (result)
        return result;
    kiln_shader model = {.code = code.data,
                         .code_size = code.size,
                         .entry = leaf->entry,
                         .stage = leaf->stage,
                         .format = leaf->format,
                         .environment = leaf->environment};
    result = kiln_shader_create(&library->allocator, &model, reflection, out);
    if (result == KILN_ERROR_CORRUPT)
        return KILN_FAIL_DAMAGED(reporter, library->chunk_path, "a shader's reflection is malformed");
    if (result)
        return KILN_FAIL(reporter, result, "library.memory", KILN_NOWHERE, "out of memory fetching a shader");
    return KILN_OK;
}

kiln_result kiln_library_fetch(const kiln_library *library, const kiln_shader_query *their_query,
                               const kiln_shader **out) {
    kiln_shader_query query;
    kiln_desc_read(&query, sizeof query, their_query);
    if (library && !query.reporter.report)
        query.reporter = library->reporter;
    if (out)
        *out = NULL;
    if (!library || !query.name || !out)
        return KILN_FAIL(&query.reporter, KILN_ERROR_ARGUMENT, "library.argument", KILN_NOWHERE,
                         "a fetch needs a library, a name and somewhere to put the shader");
    const kiln_indexed_entry *entry = NULL;
    const kiln_leaf *leaf = NULL;
    uint32_t chosen[KILN_MAX_AXES];
    kiln_result result = find_entry(library, &query, &entry);
    if (!result)
        result =
            kiln_choose_values(&entry->public, query.values, query.value_count, &query.reporter, library->path, chosen);
    if (!result)
        result = find_leaf(library, entry, chosen, &query.reporter, &leaf);
    if (result)
        return result;
    if (!can_run(library->environment, leaf->environment))
        return KILN_FAIL(&query.reporter, KILN_ERROR_VERSION, "library.environment", KILN_IN_FILE(library->path),
                         "'%s' was built for %s, and the device has %s", query.name,
                         kiln_environment_name(leaf->environment), kiln_environment_name(library->environment));
    return load_leaf(library, leaf, &query.reporter, out);
}

static bool diagram_is_sound(const kiln_library *library, const kiln_indexed_entry *entry) {
    for (uint32_t at = 0; at < entry->word_count;) {
        if (!link_is_sound(library, entry, kiln_link_to(KILN_LINK_BRANCH, at), entry->word_count))
            return false;
        uint32_t value_count = entry->public.axes[word_at(entry, at)].value_count;
        for (uint32_t value = 0; value < value_count; value++)
            if (!link_is_sound(library, entry, word_at(entry, (size_t)at + 1 + value), at))
                return false;
        at += 1 + value_count;
    }
    return link_is_sound(library, entry, entry->root, entry->word_count);
}

kiln_result kiln_library_verify(const kiln_library *library) {
    if (!library)
        return KILN_ERROR_ARGUMENT;
    for (uint32_t i = 0; i < library->info.entry_count; i++)
        if (!diagram_is_sound(library, &library->entries[i]))
            return KILN_FAIL_DAMAGED(&library->reporter, library->chunk_path, "its index is malformed");
    kiln_result result = KILN_OK;
    for (uint32_t i = 0; i < library->leaf_count && !result; i++) {
        const kiln_shader *shader = NULL;
        result = load_leaf(library, &library->leaves[i], &library->reporter, &shader);
        if (!result && shader->format == KILN_CODE_SPIRV &&
            (shader->code_size < 20 || shader->code_size % 4 || kiln_load_u32(shader->code) != KILN_SPIRV_MAGIC))
            result = KILN_FAIL_DAMAGED(&library->reporter, library->chunk_path, "a shader is not SPIR-V");
        kiln_shader_release(shader);
    }
    return result;
}
