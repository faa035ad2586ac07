#include "cli/output.h"
#include "cli/project_options.h"
#include "content/store/store.h"
#include "core/text.h"
#include "pipeline/farm/user_tasks.h"
#include "system/thread.h"

enum {
    MOST_WORKERS = 1024,
    DEFAULT_TIMEOUT_MS = 600000
};

static void show(const kiln_user_task_counts *counts, size_t total, json_t *object) {
    if (!object) {
        printf("%zu task%s: %zu done on the farm, %zu done here, %zu failed\n", total, kiln_plural(total),
               counts->remote, counts->local, counts->failed);
        return;
    }
    kiln_json_set_number(object, "tasks", total);
    kiln_json_set_number(object, "remote", counts->remote);
    kiln_json_set_number(object, "local", counts->local);
    kiln_json_set_number(object, "failed", counts->failed);
}

static kiln_exit run(kiln_arguments *arguments) {
    if (!kiln_text_equal(arguments->operands.items[0], "run"))
        return kiln_usage_error(arguments, "'%s' is not `run`", arguments->operands.items[0]);
    kiln_builder_desc desc = {.worker_count = kiln_core_count(), .cache = kiln_option_value(arguments, "--cache")};
    if (!kiln_read_farm_options(arguments, &desc) ||
        !kiln_option_number(arguments, "--jobs", MOST_WORKERS, &desc.worker_count))
        return KILN_EXIT_USAGE;
    if (!desc.farm || kiln_farm_spec_is_nats(desc.farm))
        return kiln_usage_error(arguments, "%s--farm must be fastbuild, command:LAUNCHER or a plug-in",
                                desc.farm ? "NATS workers never run commands; " : "");
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_user_task *tasks = NULL;
    size_t count = 0;
    kiln_store *store = NULL;
    kiln_result result =
        kiln_task_file_read(arguments->operands.items[1], &arguments->arena, &results.reporter, &tasks, &count);
    if (!result)
        result = kiln_store_open(desc.cache, desc.cache_limit, &results.reporter, &store);
    if (!result) {
        kiln_user_tasks_desc how = {{desc.farm, kiln_store_folder(store), desc.farm_jobs,
                                     desc.farm_timeout_ms ? desc.farm_timeout_ms : DEFAULT_TIMEOUT_MS},
                                    desc.worker_count,
                                    desc.no_local,
                                    &results.reporter};
        kiln_user_task_counts counts;
        result = kiln_user_tasks_run(tasks, count, &how, &counts);
        show(&counts, count, results.object);
    }
    kiln_store_close(store);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--farm", NULL, "SPEC", "fastbuild or command:LAUNCHER (default: $KILN_FARM)"},
    {"--jobs", "-j", "N", "Tasks to run at once on this machine (default: one for each core)"},
    {"--no-local", NULL, NULL, "Run here only what the farm fails to"},
    {"--farm-jobs", NULL, "N", "Tasks out at once with a launcher (default: 16) or FASTBuild (64)"},
    {"--farm-timeout", NULL, "SECONDS", "After which a task on the farm is run here (default: 600)"},
    {"--cache", NULL, "DIR", "Holds the farm's files, unless $KILN_FARM_DIR is set (default: as for build)"},
    {0},
};

const kiln_command kiln_farm_command = {
    .name = "farm",
    .operands = "run TASKS.json",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Run any tool's tasks on a farm, and here if that fails",
    .examples = "  kiln farm run tasks.json --farm fastbuild\n"
                "  kiln farm run tasks.json --farm 'command:srun -c 1'\n\n"
                "  [{\"command\": \"glslc\", \"arguments\": [\"{input}\", \"-o\", \"{output}\"],\n"
                "    \"input\": \"a.comp\", \"output\": \"a.spv\", \"dependencies\": [], \"priority\": 0}]\n",
    .options = {options, kiln_json_option},
    .run = run,
};
