#include "pipeline/compiler/remote_batch.h"

#include "core/text.h"
#include "system/host.h"
#include "system/path.h"

bool kiln_is_remote_command(int argc, char **argv) {
    return (argc == 2 && kiln_text_equal(argv[1], "--libraries")) ||
           ((argc == 4 || argc == 5) && kiln_text_equal(argv[1], "--batch"));
}

/* The C library works only with its own loader, so each machine uses its own. */
static bool is_of_the_system(const char *name) {
    static const char *const parts[] = {"ld-", "libc.", "libm.", "libdl.", "libpthread.", "librt."};
    bool found = false;
    for (size_t i = 0; i < KILN_COUNT(parts); i++)
        found |= kiln_starts_with(name, parts[i]);
    return found;
}

static void list_libraries(kiln_arena *arena) {
    kiln_text_list libraries = {0};
    kiln_loaded_libraries(arena, &libraries);
    for (size_t i = 0; i < libraries.count; i++)
        if (!is_of_the_system(kiln_path_name(libraries.items[i])))
            puts(libraries.items[i]);
    free(libraries.items);
}

static kiln_result compile_file(kiln_toolbox *toolbox, const char *in, const char *out, const kiln_reporter *reporter) {
    kiln_buffer batch = {0}, outcomes = {0}, why = {0};
    kiln_connection connection = {.toolbox = toolbox};
    int error = kiln_file_read(in, &batch, NULL);
    if (error)
        kiln_buffer_format(&why, "cannot read %s: %s", in, kiln_os_error_text(error));
    else if (!kiln_remote_batch_compile(&connection, &(kiln_remote_batch){.sealed = kiln_buffer_span(&batch)},
                                        &outcomes, &why) &&
             (error = kiln_file_write(out, kiln_buffer_span(&outcomes), KILN_SURVIVE_KILL)))
        kiln_buffer_format(&why, "cannot write %s: %s", out, kiln_os_error_text(error));
    kiln_result result =
        why.size ? KILN_FAIL(reporter, KILN_ERROR_COMPILE, "farm.batch", KILN_NOWHERE, "%s", why.data) : KILN_OK;
    kiln_connection_close(&connection);
    kiln_buffer_free(&batch);
    kiln_buffer_free(&outcomes);
    kiln_buffer_free(&why);
    return result;
}

/* The compiler runs in a child, so that a hang has a time limit on farms that know none. */
static kiln_result run_batch(char **paths, const char *external, kiln_arena *arena) {
    FILE *unused = kiln_become_worker();
    if (unused)
        fclose(unused);
    kiln_reporter reporter = kiln_stderr_reporter();
    kiln_tool tool;
    kiln_result result = kiln_tool_find(kiln_program_path(arena), NULL, &reporter, &tool);
    kiln_toolbox *toolbox = kiln_toolbox_create(NULL, &tool);
    kiln_digest identity;
    if (!result && external)
        result = kiln_toolbox_offer(toolbox, external, &reporter, &identity);
    if (!result)
        result = compile_file(toolbox, paths[0], paths[1], &reporter);
    kiln_toolbox_destroy(toolbox);
    kiln_tool_free(&tool);
    return result;
}

int kiln_remote_main(int argc, char **argv) {
    kiln_arena arena = {0};
    kiln_result result = KILN_OK;
    if (argc == 2)
        list_libraries(&arena);
    else
        result = run_batch(argv + 2, argc == 5 ? argv[4] : NULL, &arena);
    kiln_arena_free(&arena);
    return result ? 1 : 0;
}
