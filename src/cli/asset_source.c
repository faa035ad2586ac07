#include "cli/asset_source.h"

#include "cli/project_options.h"
#include "core/text.h"
#include "pipeline/build/builder.h"
#include "pipeline/project/project.h"
#include "system/path.h"

const kiln_option kiln_shared_cache_options[] = {
    {"--shared-cache", NULL, "URL|DIR", "The cache that holds pushed trees (default: $KILN_SHARED_CACHE)"},
    {0},
};

kiln_result kiln_asset_transfer_open(const kiln_arguments *arguments, bool writes, const kiln_reporter *reporter,
                                     kiln_asset_transfer *transfer) {
    *transfer = (kiln_asset_transfer){.reporter = reporter};
    kiln_builder_desc desc = {.shared_cache = kiln_option_value(arguments, "--shared-cache")};
    if (!kiln_read_cache_options(arguments, &desc))
        return KILN_ERROR_ARGUMENT;
    kiln_builder_desc_from_environment(&desc);
    if (writes && desc.shared_cache_read_only)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "asset.read-only", KILN_NOWHERE,
                         "KILN_SHARED_CACHE_READ_ONLY is set, so nothing can be pushed");
    kiln_result result = kiln_store_open(desc.cache, desc.cache_limit, reporter, &transfer->store);
    if (result || !desc.shared_cache)
        return result;
    kiln_arena arena = {0};
    const char *folder = kiln_path_join(&arena, desc.shared_cache, KILN_ASSET_FOLDER_NAME);
    /* Not as read-only, for which a folder that nothing was pushed to yet would be a fault. */
    result = kiln_shared_open(folder, false, reporter, &transfer->shared);
    kiln_arena_free(&arena);
    return result || writes ? result : kiln_shared_open(desc.shared_cache, true, reporter, &transfer->earlier);
}

void kiln_asset_transfer_close(kiln_asset_transfer *transfer) {
    kiln_shared_close(transfer->shared);
    kiln_shared_close(transfer->earlier);
    if (transfer->store)
        kiln_store_flush(transfer->store, transfer->reporter);
    kiln_store_close(transfer->store);
}

bool kiln_operand_is_root(const char *operand, kiln_digest *root) {
    return kiln_root_parse(operand, root) && kiln_file_stat(operand).kind != KILN_FILE_REGULAR;
}

static kiln_result lay_out(kiln_asset_transfer *transfer, const kiln_assets *assets, kiln_arena *arena,
                           kiln_asset_source *source) {
    if (!assets->scene)
        return KILN_FAIL(transfer->reporter, KILN_ERROR_INPUT, "asset.no-scene", KILN_NOWHERE,
                         "that tree is a project with no scene; push the model, with --project");
    const char *cache = kiln_store_folder(transfer->store);
    int error = kiln_temporary_folder_in(cache, &source->workspace);
    if (error)
        return KILN_FAIL(transfer->reporter, KILN_ERROR_IO, "asset.write", KILN_IN_FILE(cache), "cannot work in it: %s",
                         kiln_os_error_text(error));
    const char *folder = kiln_path_join(arena, source->workspace.path, "tree");
    source->model = kiln_path_join(arena, folder, assets->scene->path);
    source->project = assets->project ? kiln_path_join(arena, folder, assets->project->path) : NULL;
    if (source->project && kiln_text_equal(kiln_path_name(source->project), KILN_PROJECT_FILE))
        source->project = kiln_path_folder(arena, source->project);
    source->tree = kiln_path_future(arena, folder);
    return kiln_assets_pull(transfer, assets, folder, true);
}

kiln_result kiln_asset_source_open(kiln_arguments *arguments, const char *operand, const kiln_reporter *reporter,
                                   kiln_asset_source *source) {
    *source = (kiln_asset_source){.model = operand};
    kiln_digest root;
    if (!kiln_operand_is_root(operand, &root))
        return KILN_OK;
    kiln_asset_transfer transfer;
    kiln_assets assets = {0};
    kiln_result result = kiln_asset_transfer_open(arguments, false, reporter, &transfer);
    if (!result)
        result = kiln_assets_fetch(&transfer, &root, &assets);
    if (!result)
        result = lay_out(&transfer, &assets, &arguments->arena, source);
    source->fetched = transfer.moved_blobs;
    kiln_assets_free(&assets);
    kiln_asset_transfer_close(&transfer);
    return result;
}

void kiln_asset_source_close(kiln_asset_source *source) {
    kiln_temporary_folder_remove(&source->workspace);
}
