/* Most edits are to the text of a source or of a material, and only the names that use it are planned again. Any other
 * change, or one to a file that no name is known to use, plans all. */
#include "pipeline/editor/snapshot_parts.h"

#include "pipeline/material/map_space.h"
#include "system/path.h"

/* Other compilers name files in their own way, and have files of their own. */
#define ANY_SOURCE "/"

static const char *tidy_path(kiln_arena *arena, const char *absolute_path) {
    return kiln_path_from_root(arena, "/", absolute_path);
}

static void add_sources(const kiln_project_snapshot *snapshot, const kiln_recipe *recipe, kiln_table *names,
                        kiln_table *needs, kiln_arena *arena) {
    kiln_listing listing = {0};
    kiln_listing_read(kiln_blob_span(recipe->unit->bundle->listing), arena, &listing);
    for (uint32_t i = 0; i < listing.file_count; i++) {
        if (kiln_table_add(names, kiln_span_of(listing.files[i].name)))
            kiln_table_add(needs, kiln_span_of(tidy_path(arena, kiln_path_join(arena, snapshot->plan.place->root,
                                                                               listing.files[i].name))));
    }
    if (recipe->settings.external)
        kiln_table_add(needs, kiln_span_of(ANY_SOURCE));
}

void kiln_project_snapshot_list_needs(const kiln_project_snapshot *snapshot, const kiln_planned_shader *shader,
                                      const char *family, kiln_buffer *needs) {
    kiln_table names = {0}, all = {0};
    kiln_arena arena = {0};
    kiln_table_add(&all, kiln_span_of(family ? family : ""));
    for (size_t i = 0; i < shader->recipes.count; i++)
        add_sources(snapshot, shader->recipes.entries[i].pointer, &names, &all, &arena);
    for (size_t i = 0; shader->map_space && i < shader->map_space->parts.count; i++)
        add_sources(snapshot, shader->part_recipes[i], &names, &all, &arena);
    for (size_t i = 0; i < all.count; i++)
        kiln_buffer_add(needs, all.entries[i].key.data, all.entries[i].key.size + 1);
    kiln_table_free(&names);
    kiln_table_free(&all);
    kiln_arena_free(&arena);
}

/* Marks in `edited` what it needs of them. */
static bool needs_any(const kiln_plan_result *planned, const kiln_table *edited) {
    bool any = false;
    for (size_t at = 0; at < planned->needs.size; at += strlen(planned->needs.data + at) + 1) {
        kiln_table_entry *entry = kiln_table_find(edited, kiln_span_of(planned->needs.data + at));
        if (entry)
            entry->number = any = true;
    }
    return any;
}

/* Gives, for each input that was edited, its family or else its path. False if anything else has happened. */
static bool find_edits(kiln_project_snapshot *older, kiln_table *edited, bool *is_edited) {
    kiln_arena arena = {0};
    bool only_edits = !older->inputs.torn;
    for (size_t i = 0; i < kiln_inputs_count(&older->inputs) && only_edits; i++) {
        kiln_input *input = kiln_inputs_at(&older->inputs, i);
        kiln_input_change change = kiln_input_compare(input);
        is_edited[i] = change != KILN_INPUT_SAME && change != KILN_INPUT_SETTLED;
        if (!is_edited[i])
            continue;
        only_edits = change == KILN_INPUT_EDITED && !input->listed;
        const kiln_table_entry *family = kiln_table_find(&older->families, kiln_span_of(input->path));
        kiln_table_add(edited, kiln_span_of(family ? family->pointer : tidy_path(&arena, input->path)));
        if (!family)
            kiln_table_insert(edited, kiln_span_of(ANY_SOURCE), NULL)->number = true;
    }
    kiln_arena_free(&arena);
    return only_edits;
}

static void carry_families(kiln_project_snapshot *snapshot, const kiln_project_snapshot *older,
                           const kiln_table *edited) {
    for (size_t i = 0; i < older->families.count; i++) {
        const kiln_table_entry *entry = &older->families.entries[i];
        if (!kiln_table_find(edited, kiln_span_of(entry->pointer)))
            kiln_table_insert(&snapshot->families, entry->key, NULL)->pointer =
                kiln_arena_text(&snapshot->arena, entry->pointer);
    }
}

static void carry_result(kiln_project_snapshot *snapshot, kiln_span name, const kiln_plan_result *from) {
    kiln_plan_result *to = KILN_ARENA_NEW(&snapshot->arena, kiln_plan_result, 1);
    to->detached = from->detached;
    to->detached->references++;
    kiln_buffer_add(&to->log, from->log.data, from->log.size);
    kiln_buffer_add(&to->needs, from->needs.data, from->needs.size);
    kiln_table_insert(&snapshot->results, name, NULL)->pointer = to;
}

void kiln_project_snapshot_carry_over(kiln_project_snapshot *snapshot, kiln_project_snapshot *older) {
    kiln_mutex_lock(older->planning);
    kiln_table edited = {0};
    bool *is_edited = KILN_NEW(bool, kiln_inputs_count(&older->inputs)), *stands = KILN_NEW(bool, older->results.count);
    bool can_carry = find_edits(older, &edited, is_edited);
    for (size_t i = 0; i < older->results.count; i++) {
        const kiln_plan_result *planned = older->results.entries[i].pointer;
        stands[i] = !needs_any(planned, &edited) && planned->needs.size;
    }
    for (size_t i = 0; i < edited.count; i++)
        can_carry &= edited.entries[i].number != 0;
    if (can_carry) {
        kiln_inputs_merge(&snapshot->inputs, &older->inputs, is_edited);
        carry_families(snapshot, older, &edited);
        for (size_t i = 0; i < older->results.count; i++)
            if (stands[i])
                carry_result(snapshot, older->results.entries[i].key, older->results.entries[i].pointer);
    }
    kiln_mutex_unlock(older->planning);
    kiln_table_free(&edited);
    free(is_edited);
    free(stands);
}
