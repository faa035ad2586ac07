#include "pipeline/build/update.h"

#include "pipeline/pack/pack.h"
#include "runtime/library/library.h"
#include "system/path.h"

static kiln_result load_unselected(const kiln_plan *plan, const kiln_library *library, const kiln_reporter *reporter,
                                   kiln_content *content) {
    kiln_result result = kiln_content_add_library(content, library, reporter);
    size_t kept = 0;
    for (size_t i = 0; i < content->entries.count; i++) {
        const kiln_pack_entry *entry = &content->entries.items[i];
        if (!kiln_selection_has(&plan->selection, entry->name, entry->map->shape->target))
            content->entries.items[kept++] = *entry;
    }
    content->entries.count = kept;
    return result;
}

static kiln_result load(const kiln_plan *plan, const char *library, const kiln_reporter *reporter,
                        kiln_update *update) {
    KILN_TRY(kiln_library_open(&(kiln_library_desc){.path = library, .reporter = *reporter}, &update->library));
    KILN_TRY(load_unselected(plan, update->library, reporter, &update->content));
    update->is_release = update->library->is_release && update->content.entries.count;
    kiln_result result = kiln_library_open_debug(update->library, false, &update->debug_library);
    if (result)
        return result == KILN_ERROR_NOT_FOUND ? KILN_OK : result;
    return load_unselected(plan, update->debug_library, reporter, &update->debug);
}

kiln_result kiln_update_begin(const kiln_plan *plan, const char *library, const kiln_reporter *reporter,
                              kiln_update *update) {
    *update = (kiln_update){.lock.handle = KILN_NO_HANDLE};
    if (!plan->selection.keeps_others)
        return KILN_OK;
    /* Not the library's folder, which committing locks. */
    update->lock = kiln_folder_acquire(kiln_path_join(&update->content.arena, plan->place->root, plan->place->file));
    if (kiln_file_stat(kiln_path_join(&update->content.arena, library, KILN_MANIFEST_NAME)).kind == KILN_FILE_MISSING)
        return KILN_OK;
    kiln_result result = load(plan, library, reporter, update);
    if (result)
        kiln_report(reporter, KILN_SEVERITY_NOTE, "library.update", KILN_IN_FILE(library),
                    "its other shaders cannot be kept; build once without --only and --target");
    return result;
}

static void add_entry(kiln_content *to, kiln_pack_entry entry, const kiln_content *built) {
    /* A family is in one chunk, even if only some of its names were built. */
    const kiln_pack_family *family = built->family_count ? kiln_content_family(built, entry.family) : NULL;
    if (family)
        entry.chunk = family->chunk;
    KILN_PUSH(to->entries, entry);
}

void kiln_update_join(kiln_content *kept, const kiln_content *built) {
    size_t count = kept->entries.count;
    kept->entries.count = 0;
    for (size_t i = 0; i < count; i++)
        add_entry(kept, kept->entries.items[i], built);
    for (size_t i = 0; i < built->entries.count; i++)
        add_entry(kept, built->entries.items[i], built);
    for (size_t i = 0; i < built->load_order.count; i++)
        kiln_table_intern(&kept->load_order, built->load_order.entries[i].key);
    kiln_content_finish(kept);
}

void kiln_update_end(kiln_update *update) {
    kiln_content_free(&update->content);
    kiln_content_free(&update->debug);
    kiln_library_close(update->debug_library);
    kiln_library_close(update->library);
    kiln_folder_release(update->lock);
}
