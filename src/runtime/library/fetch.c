/* From a name and axis values to a shader. */
#include "runtime/library/library.h"

#include "runtime/library/query.h"
#include "runtime/library/shader.h"
#include "runtime/library/stream.h"

static kiln_result choose(const kiln_library *library, const kiln_indexed_entry *indexed,
                          const kiln_shader_query *query, uint32_t *chosen) {
    const kiln_library_entry *entry = &indexed->public;
    kiln_location where = KILN_IN_FILE(library->desc.path);
    if ((query->value_indices || query->axes_hash) && query->axes_hash != entry->axes_hash)
        return KILN_FAIL(
            &query->reporter, KILN_ERROR_VERSION, "library.axes", where,
            "the axes of '%s' are not those that the program was compiled with (hash %016llx here, %016llx "
            "in the query); build the program and the library from the same project",
            entry->name, (unsigned long long)entry->axes_hash, (unsigned long long)query->axes_hash);
    if (!query->value_indices)
        return kiln_choose_values(entry, indexed->map->value_indexes, query->values, query->value_count,
                                  &query->reporter, where.file, chosen);
    if (query->values)
        return KILN_FAIL(&query->reporter, KILN_ERROR_ARGUMENT, "library.argument", KILN_NOWHERE,
                         "a query for '%s' has both `values` and `value_indices`", entry->name);
    for (uint32_t i = 0; i < entry->axis_count; i++) {
        chosen[i] = query->value_indices[i];
        if (chosen[i] >= entry->axes[i].value_count)
            return KILN_FAIL(&query->reporter, KILN_ERROR_NOT_FOUND, "library.unknown-value", where,
                             "axis %s of '%s' has no value at index %u; it has %u", entry->axes[i].name, entry->name,
                             (unsigned)chosen[i], (unsigned)entry->axes[i].value_count);
    }
    return KILN_OK;
}

static bool can_run(kiln_environment device, kiln_environment shader) {
    if (device == KILN_ENVIRONMENT_DEFAULT || device == shader)
        return true;
    if (device == KILN_ENVIRONMENT_OPENGL_4_5 || shader == KILN_ENVIRONMENT_OPENGL_4_5)
        return false;
    return shader <= device;
}

kiln_result kiln_find_leaf(const kiln_library *library, const kiln_indexed_entry *entry, const uint32_t *chosen,
                           const kiln_reporter *reporter, const kiln_leaf **out) {
    const kiln_map *map = entry->map;
    kiln_location where = KILN_IN_FILE(library->desc.path);
    kiln_link link = map->root;
    while (kiln_link_kind_of(link) == KILN_LINK_BRANCH) {
        const kiln_branch *branch = &map->branches[kiln_link_index(link)];
        link = kiln_find_arm(branch, map->arms, chosen[branch->axis])->link;
    }
    /* Not PRUNED, or an optional stage that was stripped would silently be left out of its pipeline. */
    if (kiln_link_kind_of(link) == KILN_LINK_PRUNED &&
        strcmp(map->rules[kiln_link_index(link)], KILN_STRIPPED_RULE) == 0)
        return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.stripped", where,
                         "'%s' with %s is in none of the recordings that the library was stripped to",
                         entry->public.name, kiln_describe_choice(&(kiln_word_list){0}, &entry->public, chosen));
    if (kiln_link_kind_of(link) == KILN_LINK_PRUNED)
        return KILN_FAIL(reporter, KILN_ERROR_PRUNED, "library.pruned", where,
                         "'%s' with %s was pruned by the rule: %s", entry->public.name,
                         kiln_describe_choice(&(kiln_word_list){0}, &entry->public, chosen),
                         map->rules[kiln_link_index(link)]);
    *out = &map->leaves[kiln_link_index(link)];
    if (!can_run(library->desc.environment, (*out)->environment))
        return KILN_FAIL(reporter, KILN_ERROR_VERSION, "library.environment", where,
                         "'%s' was built for %s, and the device has %s", entry->public.name,
                         kiln_environment_name((*out)->environment), kiln_environment_name(library->desc.environment));
    return KILN_OK;
}

/* Returns their number; stores them if there is somewhere to. */
static uint32_t specialize(const kiln_indexed_entry *entry, const uint32_t *chosen, kiln_specialization *to) {
    if (!chosen)
        return 0;
    uint32_t count = entry->specialization_count;
    if (to)
        memcpy(to, entry->specializations, count * sizeof *to);
    for (uint32_t i = 0; i < entry->public.axis_count; i++) {
        uint32_t id1 = entry->public.axes[i].specialization_id1;
        if (id1 && to)
            to[count] = (kiln_specialization){id1 - 1, entry->map->constants[i][chosen[i]]};
        count += id1 != 0;
    }
    return count;
}

static kiln_result make_shader(const kiln_allocator *allocator, kiln_shader model, kiln_span code, kiln_span reflection,
                               const kiln_shader **out) {
    if (!kiln_stream_size(code, &model.code_size) || (reflection.data && !kiln_stream_plain(reflection).data))
        return KILN_ERROR_CORRUPT;
    kiln_result result = kiln_shader_create(allocator, &model, kiln_stream_plain(reflection), out);
    if (result || kiln_stream_decode(code, (void *)(*out)->code))
        return result;
    kiln_shader_release(*out);
    *out = NULL;
    return KILN_ERROR_CORRUPT;
}

kiln_result kiln_load_leaf(kiln_access *access, const kiln_family *family, const kiln_indexed_entry *entry,
                           const kiln_leaf *leaf, const uint32_t *chosen, const kiln_shader **out) {
    kiln_bytes code, reflection = {0};
    kiln_result result = kiln_family_stream(access, family, leaf->code_blob, &code);
    if (leaf->reflection_blob1 && (!result || result == KILN_WAITING)) {
        kiln_result second = kiln_family_stream(access, family, leaf->reflection_blob1 - 1, &reflection);
        result = second ? second : result;
    }
    if (!result) {
        kiln_shader model = {.entry = leaf->entry,
                             .stage = leaf->stage,
                             .format = (kiln_code_format)family->blobs[leaf->code_blob].kind,
                             .environment = leaf->environment,
                             .specialization_count = specialize(entry, chosen, NULL)};
        result = make_shader(&access->root->desc.allocator, model, code.span, reflection.span, out);
        if (!result)
            specialize(entry, chosen, (kiln_specialization *)(*out)->specializations);
        else if (result == KILN_ERROR_MEMORY)
            result = KILN_FAIL_MEMORY(access->reporter);
        else
            result = KILN_FAIL_DAMAGED(access->reporter, family->chunk->file.path, "a shader is malformed");
    }
    kiln_bytes_release(access, &code);
    kiln_bytes_release(access, &reflection);
    return result;
}

kiln_result kiln_query_read(const kiln_library *library, const kiln_shader_query *theirs, const void *out,
                            kiln_shader_query *query) {
    kiln_desc_read(query, sizeof *query, theirs);
    if (library && !query->reporter.report)
        query->reporter = library->desc.reporter;
    if (!library || !query->name || !out)
        return KILN_FAIL(&query->reporter, KILN_ERROR_ARGUMENT, "library.argument", KILN_NOWHERE,
                         "a query needs a library, a name and somewhere to put the answer");
    return KILN_OK;
}

static kiln_result find_and_load(kiln_access *access, const kiln_library *library, const kiln_shader_query *query,
                                 const kiln_shader **out) {
    kiln_found_entry found = {0};
    const kiln_leaf *leaf = NULL;
    uint32_t chosen[KILN_MAX_AXES];
    KILN_TRY(kiln_library_look_up(access, library, query, &found));
    KILN_TRY(choose(library, found.entry, query, chosen));
    KILN_TRY(kiln_find_leaf(library, found.entry, chosen, &query->reporter, &leaf));
    return kiln_load_leaf(access, found.family, found.entry, leaf, chosen, out);
}

static kiln_result fetch(const kiln_library *library, const kiln_shader_query *query, kiln_reads *reads,
                         const kiln_shader **out) {
    kiln_access access = kiln_access_begin(library, &query->reporter);
    access.reads = reads;
    access.preloaded = query->preloaded;
    kiln_result result = find_and_load(&access, library, query, out);
    kiln_access_end(&access);
    return result == KILN_WAITING ? KILN_OK : result;
}

kiln_result kiln_library_fetch(const kiln_library *library, const kiln_shader_query *their_query,
                               const kiln_shader **out) {
    if (out)
        *out = NULL;
    kiln_shader_query query;
    KILN_TRY(kiln_query_read(library, their_query, out, &query));
    return fetch(library, &query, NULL, out);
}

kiln_result kiln_library_try_fetch(const kiln_library *library, const kiln_shader_query *their_query, kiln_reads *reads,
                                   const kiln_shader **out) {
    if (out)
        *out = NULL;
    kiln_shader_query query;
    bool has_reads = reads && reads->count <= KILN_COUNT(reads->ranges);
    KILN_TRY(kiln_query_read(library, their_query, has_reads ? out : NULL, &query));
    return fetch(library, &query, reads, out);
}

kiln_result kiln_library_find_entry(const kiln_library *library, const kiln_shader_query *their_query,
                                    const kiln_library_entry **out) {
    if (out)
        *out = NULL;
    kiln_shader_query query;
    KILN_TRY(kiln_query_read(library, their_query, out, &query));
    kiln_access access = kiln_access_begin(library, &query.reporter);
    kiln_found_entry found = {0};
    kiln_result result = kiln_library_look_up(&access, library, &query, &found);
    *out = result ? NULL : &found.entry->public;
    kiln_access_end(&access);
    return result;
}
