#include "cli/asset_source.h"
#include "cli/asset_tree.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/project_options.h"
#include "core/text.h"
#include "pipeline/assets/project_assets.h"
#include "pipeline/build/builder.h"
#include "system/path.h"

typedef struct asset_command {
    kiln_arguments *arguments;
    const char *operand;
    kiln_results results;
    kiln_builder_desc builder;
    kiln_asset_transfer transfer;
    kiln_assets assets;
    char root[KILN_ROOT_TEXT_SIZE];
} asset_command;

static const char *option(const asset_command *it, const char *name) {
    return kiln_option_value(it->arguments, name);
}

static bool is_project(const char *path) {
    const char *dot = strrchr(kiln_path_name(path), '.');
    return kiln_file_stat(path).kind == KILN_FILE_FOLDER ||
           (dot && (kiln_text_equal_any_case(dot, ".yaml") || kiln_text_equal_any_case(dot, ".yml") ||
                    kiln_text_equal_any_case(dot, ".json")));
}

static kiln_result scan(asset_command *it) {
    it->builder.reporter = it->results.reporter;
    if (is_project(it->operand))
        return kiln_assets_scan(NULL, it->operand, &it->builder, &it->assets);
    return kiln_assets_scan(it->operand, option(it, "--project"), &it->builder, &it->assets);
}

static kiln_result load(asset_command *it) {
    kiln_digest root;
    bool is_root = kiln_operand_is_root(it->operand, &root);
    KILN_TRY(is_root ? kiln_assets_fetch(&it->transfer, &root, &it->assets) : scan(it));
    kiln_buffer manifest = {0};
    root = is_root ? root : kiln_manifest_write(&it->assets, &manifest);
    kiln_buffer_free(&manifest);
    kiln_to_hex(it->root, root.bytes, KILN_DIGEST_SIZE);
    return KILN_OK;
}

static void describe(const asset_command *it) {
    json_t *object = it->results.object;
    uint64_t files = 0, bytes = 0;
    for (size_t i = 0; i < it->assets.all.count; i++) {
        files += it->assets.all.items[i]->home == KILN_ASSET_IN_FILE;
        bytes += it->assets.all.items[i]->size;
    }
    kiln_json_set_text(object, "root", it->root);
    kiln_json_set_text(object, "scene", it->assets.scene ? it->assets.scene->path : NULL);
    kiln_json_set_text(object, "project", it->assets.project ? it->assets.project->path : NULL);
    kiln_json_set_number(object, "files", files);
    kiln_json_set_number(object, "bytes", bytes);
    kiln_json_set_number(object, "moved_blobs", it->transfer.moved_blobs);
    kiln_json_set_number(object, "moved_bytes", it->transfer.moved_bytes);
}

static const char *moved_text(asset_command *it) {
    kiln_arena *arena = &it->arguments->arena;
    return kiln_arena_format(arena, "%llu blob%s (%s)", (unsigned long long)it->transfer.moved_blobs,
                             kiln_plural(it->transfer.moved_blobs), kiln_size_text(arena, it->transfer.moved_bytes));
}

static void allow(asset_command *it, const char *path, kiln_text_list *allowed) {
    const char *real = kiln_path_real(&it->arguments->arena, path);
    if (real)
        KILN_PUSH(*allowed, real);
}

/* A model or a project: itself, which may be a link, and its folder. */
static void allow_with_folder(asset_command *it, const char *path, kiln_text_list *allowed) {
    allow(it, path, allowed);
    if (kiln_file_stat(path).kind != KILN_FILE_FOLDER)
        allow(it, kiln_path_folder(&it->arguments->arena, path), allowed);
}

static kiln_result refuse_outside_files(asset_command *it) {
    kiln_text_list allowed = {0};
    allow(it, ".", &allowed);
    allow_with_folder(it, it->operand, &allowed);
    if (option(it, "--project"))
        allow_with_folder(it, option(it, "--project"), &allowed);
    size_t count;
    const char **given = kiln_option_values(it->arguments, "--allow", &count);
    for (size_t i = 0; i < count; i++)
        allow(it, given[i], &allowed);
    kiln_result result = kiln_assets_check_within(&it->assets, allowed.items, allowed.count, &it->results.reporter);
    free(allowed.items);
    return result;
}

/* The hash is alone on stdout, for scripts. */
static kiln_result push(asset_command *it) {
    KILN_TRY(refuse_outside_files(it));
    KILN_TRY(kiln_assets_push(&it->transfer, &it->assets));
    if (!it->results.object) {
        fprintf(stderr, "sent %s\n", moved_text(it));
        puts(it->root);
    }
    return KILN_OK;
}

static kiln_result pull(asset_command *it) {
    const char *folder = option(it, "--output");
    KILN_TRY(kiln_assets_pull(&it->transfer, &it->assets, folder, option(it, "--force")));
    const kiln_asset *start = it->assets.scene ? it->assets.scene : it->assets.project;
    if (it->results.object)
        kiln_json_set_number(it->results.object, "written", it->transfer.written_files);
    else
        printf("%s: fetched %s, wrote %llu file%s\n",
               start ? kiln_path_join(&it->arguments->arena, folder, start->path) : folder, moved_text(it),
               (unsigned long long)it->transfer.written_files, kiln_plural(it->transfer.written_files));
    return KILN_OK;
}

/* By its path in the tree, or else by its path from the working folder. */
static kiln_asset *find_asset(asset_command *it, const char *written) {
    kiln_arena *arena = &it->arguments->arena;
    const kiln_assets *assets = &it->assets;
    const char *real = assets->folder ? kiln_path_real(arena, written) : NULL;
    const char *ways[] = {written, kiln_path_normal(arena, kiln_path_with_slashes(arena, written)),
                          real ? kiln_path_relative(arena, assets->folder, real) : written};
    for (size_t i = 0; i < KILN_COUNT(ways); i++)
        if (kiln_assets_find(assets, ways[i]))
            return kiln_assets_find(assets, ways[i]);
    kiln_nearest nearest = {.word = written};
    for (size_t i = 0; i < assets->all.count; i++)
        kiln_nearest_offer(&nearest, assets->all.items[i]->path);
    kiln_report(&it->results.reporter, KILN_SEVERITY_ERROR, "asset.unknown", KILN_NOWHERE,
                "the tree has no asset '%s'%s", written, kiln_nearest_hint(&nearest));
    return NULL;
}

static kiln_result show_changes(asset_command *it) {
    kiln_digest root;
    kiln_assets before;
    kiln_asset_list renamed = {0}, removed = {0};
    kiln_root_parse(option(it, "--since"), &root);
    kiln_result result = kiln_assets_fetch(&it->transfer, &root, &before);
    if (!result) {
        kiln_assets_renamed(&before, &it->assets, &renamed);
        for (size_t i = 0; i < before.all.count; i++)
            if (!kiln_assets_find(&it->assets, before.all.items[i]->path))
                KILN_PUSH(removed, before.all.items[i]);
    }
    if (!result && it->results.object) {
        json_object_set_new(it->results.object, "assets", kiln_asset_list_json(&renamed));
        json_object_set_new(it->results.object, "removed", kiln_asset_paths_json(&removed));
    } else if (!result) {
        printf("root %s\n", it->root);
        kiln_asset_list_print(&renamed, "");
        kiln_asset_list_print(&removed, "removed");
    }
    free(renamed.items);
    free(removed.items);
    kiln_assets_free(&before);
    return result;
}

static kiln_result tree(asset_command *it) {
    if (option(it, "--since"))
        return show_changes(it);
    bool upwards = option(it, "--users");
    const char *asked = option(it, upwards ? "--users" : "--needs");
    const kiln_asset *from = asked ? find_asset(it, asked) : NULL;
    if (asked && !from)
        return KILN_ERROR_NOT_FOUND;
    if (!it->results.object) {
        printf("root %s\n", it->root);
        kiln_asset_tree_print(&it->assets, from, upwards);
        return KILN_OK;
    }
    kiln_asset_list reached = {0};
    if (from)
        kiln_assets_reach(&it->assets, from, upwards, &reached);
    json_object_set_new(it->results.object, "assets", kiln_asset_list_json(from ? &reached : &it->assets.all));
    free(reached.items);
    return KILN_OK;
}

static const struct verb {
    const char *name;
    kiln_result (*run)(asset_command *it);
    const char *own_options[3];
} verbs[] = {
    {"push", push, {"--allow", "--repair"}},
    {"pull", pull, {"--output", "--force"}},
    {"tree", tree, {"--needs", "--users", "--since"}},
};

static kiln_exit check_usage(asset_command *it, const struct verb *verb) {
    const kiln_arguments *arguments = it->arguments;
    for (const struct verb *other = verbs; other < verbs + KILN_COUNT(verbs); other++)
        for (size_t i = 0; other != verb && i < KILN_COUNT(other->own_options); i++)
            if (other->own_options[i] && option(it, other->own_options[i]))
                return kiln_usage_error(arguments, "%s is for `kiln asset %s`", other->own_options[i], other->name);
    kiln_digest root;
    bool is_root = kiln_operand_is_root(it->operand, &root);
    kiln_builder_desc team = {.shared_cache = option(it, "--shared-cache")};
    kiln_builder_desc_from_environment(&team);
    if (team.shared_cache && kiln_shared_location_fault(team.shared_cache))
        return kiln_usage_error(arguments, "%s", kiln_shared_location_fault(team.shared_cache));
    if (verb->run == push && (is_root || !team.shared_cache))
        return kiln_usage_error(arguments, "%s",
                                is_root ? "push takes a model or a project; pull that tree first"
                                        : "say where it goes, with --shared-cache or KILN_SHARED_CACHE");
    if (verb->run == pull && !is_root)
        return kiln_usage_error(arguments, "pull takes the 64 hex digits that push printed, not '%s'", it->operand);
    if (verb->run == pull && (!option(it, "--output") || !*option(it, "--output")))
        return kiln_usage_error(arguments, "say where the files go, with -o DIR");
    if (option(it, "--project") && (is_root || is_project(it->operand)))
        return kiln_usage_error(arguments, "--project goes with a model");
    if (!!option(it, "--needs") + !!option(it, "--users") + !!option(it, "--since") > 1)
        return kiln_usage_error(arguments, "give only one of --needs, --users and --since");
    if (option(it, "--since") && !kiln_root_parse(option(it, "--since"), &root))
        return kiln_usage_error(arguments, "--since takes a root hash of 64 hex digits");
    return kiln_read_cache_options(arguments, &it->builder) ? KILN_EXIT_DONE : KILN_EXIT_USAGE;
}

static kiln_exit run(kiln_arguments *arguments) {
    asset_command it = {.arguments = arguments,
                        .operand = arguments->operands.count > 1 ? arguments->operands.items[1] : "."};
    const struct verb *verb = verbs;
    while (verb < verbs + KILN_COUNT(verbs) && !kiln_text_equal(verb->name, arguments->operands.items[0]))
        verb++;
    if (verb == verbs + KILN_COUNT(verbs))
        return kiln_usage_error(arguments, "'%s' is none of push, pull and tree", arguments->operands.items[0]);
    if (check_usage(&it, verb))
        return KILN_EXIT_USAGE;
    kiln_results_begin(&it.results, arguments);
    kiln_result result = kiln_asset_transfer_open(arguments, verb->run == push, &it.results.reporter, &it.transfer);
    if (!result)
        result = load(&it);
    if (!result)
        result = verb->run(&it);
    if (!result && it.results.object)
        describe(&it);
    kiln_assets_free(&it.assets);
    kiln_asset_transfer_close(&it.transfer);
    return kiln_results_end(&it.results, result);
}

static const kiln_option options[] = {
    {"--project", NULL, "PROJECT", "With a model: take in this project's materials, shaders and textures too"},
    {"--allow", NULL, "PATH", "push: send this file, or files in this folder, although it is outside; may be repeated"},
    {"--repair", NULL, NULL, "push: changes nothing, since damaged blobs are always sent again"},
    {"--output", "-o", "DIR", "pull: where the files go"},
    {"--force", NULL, NULL, "pull: replace files that differ"},
    {"--needs", NULL, "ASSET", "tree: only what this asset depends on"},
    {"--users", NULL, "ASSET", "tree: only what depends on it, which a change to it renames"},
    {"--since", NULL, "HASH", "tree: only what is renamed, new or gone since that root"},
    {0},
};

const kiln_command kiln_asset_command = {
    .name = "asset",
    .operands = "push|pull|tree [MODEL|PROJECT|HASH]",
    .fewest_operands = 1,
    .most_operands = 2,
    .summary = "Name a scene's assets by hash, and move them through the shared cache",
    .examples = "  kiln asset tree level.gltf --project . --users shaders/waves.hlsli\n"
                "  root=$(kiln asset push level.gltf --project . --shared-cache /mnt/team/kiln)\n"
                "  kiln asset pull $root -o level --shared-cache /mnt/team/kiln\n",
    .options = {options, kiln_shared_cache_options, kiln_cache_options, kiln_json_option},
    .run = run,
};
