#include "pipeline/compiler/bundle.h"

#include "core/text.h"
#include "system/path.h"

static kiln_blob *write_listing(const kiln_listing *listing) {
    kiln_buffer bytes = {0};
    kiln_put_number(&bytes, listing->file_count);
    for (const kiln_bundled_file *file = listing->files; file < listing->files + listing->file_count; file++) {
        kiln_put_text(&bytes, file->name);
        kiln_put_digest(&bytes, &file->digest);
        kiln_put_number(&bytes, file->hazards);
        kiln_put_number(&bytes, file->include_count);
        for (uint32_t i = 0; i < file->include_count; i++) {
            kiln_put_text(&bytes, file->includes[i].spelling);
            kiln_put_number(&bytes, file->includes[i].angled);
            kiln_put_number(&bytes, (uint32_t)(file->includes[i].file + 1));
            kiln_put_text(&bytes, file->includes[i].failure);
        }
    }
    return kiln_blob_take(&bytes);
}

bool kiln_listing_read(kiln_span bytes, kiln_arena *arena, kiln_listing *listing) {
    kiln_cursor cursor = kiln_cursor_over(bytes);
    listing->file_count = kiln_take_count(&cursor);
    listing->files = KILN_ARENA_NEW(arena, kiln_bundled_file, listing->file_count);
    for (kiln_bundled_file *file = listing->files; file < listing->files + listing->file_count; file++) {
        file->name = kiln_take_text(&cursor);
        file->digest = kiln_take_digest(&cursor);
        file->hazards = (uint32_t)kiln_take_number(&cursor);
        file->include_count = kiln_take_count(&cursor);
        file->includes = KILN_ARENA_NEW(arena, kiln_bundled_include, file->include_count);
        for (uint32_t i = 0; i < file->include_count; i++) {
            file->includes[i].spelling = kiln_take_text(&cursor);
            file->includes[i].angled = kiln_take_number(&cursor);
            file->includes[i].file = kiln_take_below(&cursor, (uint64_t)listing->file_count + 1) - 1;
            file->includes[i].failure = kiln_take_text(&cursor);
        }
    }
    return !cursor.failed && listing->file_count;
}

kiln_bundle *kiln_bundle_create(const char *source_name, const kiln_listing *listing, kiln_blob *const *texts) {
    size_t name_at = sizeof(kiln_bundle) + listing->file_count * sizeof(kiln_blob *),
           name_size = strlen(source_name) + 1;
    kiln_bundle *bundle = kiln_alloc(1, name_at + name_size);
    atomic_init(&bundle->references, 1);
    bundle->source_name = memcpy((char *)bundle + name_at, source_name, name_size);
    bundle->listing = write_listing(listing);
    bundle->file_count = listing->file_count;
    for (uint32_t i = 0; i < listing->file_count; i++) {
        bundle->texts[i] = kiln_blob_retain(texts[i]);
        bundle->text_bytes += texts[i]->size;
    }
    return bundle;
}

kiln_bundle *kiln_bundle_retain(kiln_bundle *bundle) {
    if (bundle)
        bundle->references++;
    return bundle;
}

void kiln_bundle_release(kiln_bundle *bundle) {
    if (!bundle || --bundle->references)
        return;
    for (uint32_t i = 0; i < bundle->file_count; i++)
        kiln_blob_release(bundle->texts[i]);
    kiln_blob_release(bundle->listing);
    free(bundle);
}

const char *kiln_bundle_path(kiln_arena *arena, const char *folder, const char *name) {
    const char *root = "/";
    for (size_t size = KILN_MAX(strspn(folder, "./"), strspn(name, "./")), i = 0; i < size; i += strlen("../"))
        root = kiln_path_join(arena, root, KILN_LEVEL_NAME);
    return kiln_path_relative(arena, kiln_path_normal(arena, kiln_path_join(arena, root, folder)),
                              kiln_path_normal(arena, kiln_path_join(arena, root, name)));
}

void kiln_unwrap_diagnostic(kiln_diagnostic *diagnostic, kiln_arena *arena) {
    if (strstr(diagnostic->file, "../" KILN_LEVEL_NAME "/"))
        diagnostic->file = kiln_bundle_path(arena, ".", diagnostic->file);
    if (kiln_ends_with(diagnostic->file, KILN_WRAPPER_SUFFIX))
        diagnostic->file =
            kiln_arena_copy(arena, diagnostic->file, strlen(diagnostic->file) - strlen(KILN_WRAPPER_SUFFIX));
    else if (diagnostic->line < KILN_PREAMBLE_LINE)
        return;
    if (diagnostic->line)
        diagnostic->message = kiln_arena_format(arena, "in its preamble: %s", diagnostic->message);
    diagnostic->line = 0;
}
