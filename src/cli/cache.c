#include "cli/output.h"
#include "cli/project_options.h"
#include "content/store/store.h"
#include "core/text.h"

static void show(kiln_store *store, const kiln_store_usage *removed, json_t *object, kiln_arena *arena) {
    kiln_store_usage usage = kiln_store_measure(store);
    if (object) {
        kiln_json_set_text(object, "folder", kiln_store_folder(store));
        kiln_json_set_number(object, "entries", usage.entries);
        kiln_json_set_number(object, "bytes", usage.bytes);
        kiln_json_set_number(object, "limit", kiln_store_limit(store));
        kiln_json_set_number(object, "removed", removed ? removed->entries : 0);
        return;
    }
    if (removed)
        printf("removed: %llu (%s)\n", (unsigned long long)removed->entries, kiln_size_text(arena, removed->bytes));
    printf("folder:  %s\nentries: %llu\nsize:    %s of %s\n", kiln_store_folder(store),
           (unsigned long long)usage.entries, kiln_size_text(arena, usage.bytes),
           kiln_size_text(arena, kiln_store_limit(store)));
}

static kiln_exit run(kiln_arguments *arguments) {
    const char *verb = arguments->operands.items[0];
    bool clear = kiln_text_equal(verb, "clear"), removes = clear || kiln_text_equal(verb, "prune");
    if (!removes && !kiln_text_equal(verb, "stats"))
        return kiln_usage_error(arguments, "'%s' is none of stats, prune and clear", verb);
    kiln_builder_desc desc = {0};
    if (!kiln_read_cache_options(arguments, &desc))
        return KILN_EXIT_USAGE;
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_store *store;
    kiln_result result = kiln_store_open(desc.cache, desc.cache_limit, &results.reporter, &store);
    if (!result) {
        uint64_t goal = clear ? 0 : kiln_store_limit(store);
        kiln_store_usage removed = removes ? kiln_store_prune(store, goal) : (kiln_store_usage){0};
        show(store, removes ? &removed : NULL, results.object, &arguments->arena);
        if (removes && kiln_store_measure(store).bytes > goal)
            result = KILN_FAIL(&results.reporter, KILN_ERROR_IO, "cache.remove", KILN_IN_FILE(kiln_store_folder(store)),
                               "some entries remain: they cannot be removed, or a build is adding more");
    }
    kiln_store_close(store);
    return kiln_results_end(&results, result);
}

const kiln_command kiln_cache_command = {
    .name = "cache",
    .operands = "stats|prune|clear",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Measure, shrink or empty the local cache",
    .examples = "  kiln cache stats\n"
                "  kiln cache prune --cache-size 500M     the entries used longest ago go first\n",
    .options = {kiln_cache_options, kiln_json_option},
    .run = run,
};
