/* The sorted names in the manifest, a page at a time. */
#include "runtime/library/library.h"

#include "core/text.h"
#include "runtime/library/query.h"

static kiln_name *take_names(const kiln_library *library, kiln_span page, uint32_t count, kiln_arena *arena) {
    kiln_name *names = kiln_arena_try_alloc(arena, count, sizeof *names);
    if (!names)
        return NULL;
    kiln_cursor cursor = kiln_cursor_over(page);
    for (kiln_name *name = names; name < names + count; name++) {
        name->name = kiln_take_text(&cursor);
        name->family = kiln_take_text(&cursor);
        name->family = *name->family ? name->family : name->name;
        uint32_t target = kiln_take_below(&cursor, library->info.target_count);
        uint32_t chunk = kiln_take_below(&cursor, library->info.chunk_count);
        if (cursor.failed)
            return NULL;
        name->target = library->info.targets[target];
        name->chunk = &library->chunks[chunk];
        name->chunk_name = name->chunk->public.name;
        name->family_number = kiln_take_below(&cursor, name->chunk->family_count);
    }
    return cursor.failed || cursor.left ? NULL : names;
}

kiln_result kiln_library_name(kiln_access *access, const kiln_library *library, uint32_t index, kiln_name **out) {
    if (library->names) {
        *out = &library->names[index];
        return KILN_OK;
    }
    kiln_name_page *page = &library->pages[index / KILN_NAMES_PER_PAGE];
    kiln_name *names = atomic_load(&page->names);
    if (!names) {
        kiln_arena arena = kiln_exact_arena(&library->desc.allocator);
        uint32_t count = KILN_MIN(library->info.entry_count - index + index % KILN_NAMES_PER_PAGE, KILN_NAMES_PER_PAGE);
        kiln_span bytes;
        kiln_result result = kiln_access_section(access, library->manifest.path, &page->section,
                                                 library->manifest_bytes.data + page->section.offset, &arena, &bytes);
        names = result ? NULL : take_names(library, bytes, count, &arena);
        if (!names) {
            kiln_arena_free(&arena);
            return result ? result : KILN_FAIL_MALFORMED(access->reporter, &arena, library->manifest.path);
        }
        names = kiln_publish(access->root, &page->names, names, &arena);
    }
    *out = &names[index % KILN_NAMES_PER_PAGE];
    return KILN_OK;
}

/* The index of the first name that is not before `wanted`. */
static kiln_result first_name_from(kiln_access *access, const kiln_library *library, const char *wanted,
                                   uint32_t *out) {
    uint32_t low = 0, high = library->info.entry_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        /* The start of a page is known without decoding it. */
        uint32_t start = (low + KILN_NAMES_PER_PAGE - 1) / KILN_NAMES_PER_PAGE * KILN_NAMES_PER_PAGE;
        const char *text;
        if (!library->names && start < high) {
            middle = KILN_MAX(start, middle - middle % KILN_NAMES_PER_PAGE);
            text = library->pages[middle / KILN_NAMES_PER_PAGE].first_name;
        } else {
            kiln_name *name;
            KILN_TRY(kiln_library_name(access, library, middle, &name));
            text = name->name;
        }
        if (strcmp(text, wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *out = low;
    return KILN_OK;
}

static kiln_result fail_unknown_name(kiln_access *access, const kiln_library *library, const char *wanted) {
    kiln_nearest nearest = {.word = wanted};
    /* The hint costs a look at every name, so it is skipped when nobody listens. */
    for (uint32_t i = 0; i < library->info.entry_count && access->reporter->report; i++) {
        kiln_name *name;
        KILN_TRY(kiln_library_name(access, library, i, &name));
        kiln_nearest_offer(&nearest, name->name);
    }
    return KILN_FAIL(access->reporter, KILN_ERROR_NOT_FOUND, "library.unknown-name", KILN_IN_FILE(library->desc.path),
                     "no shader is named '%s'%s", wanted, kiln_nearest_hint(&nearest));
}

kiln_result kiln_library_look_up(kiln_access *access, const kiln_library *library, const kiln_shader_query *query,
                                 kiln_found_entry *out) {
    const kiln_library_info *info = &library->info;
    const char *target = query->target ? query->target : library->desc.target;
    if (!target && info->target_count == 1)
        target = info->targets[0];
    uint32_t first = 0, at;
    KILN_TRY(first_name_from(access, library, query->name, &first));
    for (at = first; at < info->entry_count; at++) {
        KILN_TRY(kiln_library_name(access, library, at, &out->name));
        if (!kiln_text_equal(out->name->name, query->name))
            break;
        if (target && kiln_text_equal(out->name->target, target))
            return kiln_entry_of(access, out->name, &out->family, &out->entry);
    }
    if (at == first)
        return fail_unknown_name(access, library, query->name);
    kiln_location where = KILN_IN_FILE(library->desc.path);
    kiln_word_list targets = {0};
    kiln_describe_texts(&targets, info->targets, info->target_count);
    if (!target)
        return KILN_FAIL(access->reporter, KILN_ERROR_ARGUMENT, "library.no-target", where,
                         "name the target to fetch '%s' for; the library has %s", query->name, targets.text);
    return KILN_FAIL(access->reporter, KILN_ERROR_NOT_FOUND, "library.unknown-target", where,
                     "'%s' was not built for target '%s'; the library has %s", query->name, target, targets.text);
}

static const kiln_library_entry *stand_in_for(kiln_access *access, kiln_name *name) {
    kiln_arena arena = kiln_exact_arena(&access->root->desc.allocator);
    kiln_library_entry *entry = kiln_arena_try_alloc(&arena, 1, sizeof *entry);
    if (!entry) {
        (void)KILN_FAIL_MEMORY(access->reporter);
        return NULL;
    }
    *entry = (kiln_library_entry){.name = name->name,
                                  .target = name->target,
                                  .family = name->family,
                                  .chunk = name->chunk_name,
                                  .is_missing = true};
    return kiln_publish(access->root, &name->stand_in, entry, &arena);
}

static void report_unless_absent(void *reporter, const kiln_diagnostic *diagnostic) {
    const kiln_reporter *to = reporter;
    if (to->report && !kiln_text_equal(diagnostic->id, "library.missing-chunk"))
        to->report(to->user, diagnostic);
}

kiln_reporter kiln_ignoring_missing_chunks(const kiln_reporter *reporter) {
    return (kiln_reporter){report_unless_absent, (void *)reporter};
}

const kiln_library_entry *kiln_library_get_entry(const kiln_library *library, uint32_t index) {
    if (!library || index >= library->info.entry_count)
        return NULL;
    kiln_reporter reporter = kiln_ignoring_missing_chunks(&library->desc.reporter);
    kiln_access access = kiln_access_begin(library, &reporter);
    kiln_name *name;
    const kiln_family *family;
    const kiln_indexed_entry *entry;
    const kiln_library_entry *found = NULL;
    if (kiln_library_name(&access, library, index, &name) == KILN_OK)
        found = kiln_entry_of(&access, name, &family, &entry) ? stand_in_for(&access, name) : &entry->public;
    kiln_access_end(&access);
    return found;
}
