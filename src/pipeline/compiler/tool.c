#include "pipeline/compiler/tool.h"

#include "core/text.h"
#include "pipeline/compiler/batch.h"
#include "system/host.h"
#include "system/path.h"
#include "system/process.h"

#define WORKER_NAME "kiln-compiler"
#define IDENTIFY_TIME_LIMIT_MS 30000

static const char *find_on_path(kiln_arena *arena) {
    const char *list = kiln_getenv("PATH");
    for (const char *folder; (folder = kiln_next_in_path_list(&list, arena));) {
        const char *path = kiln_path_join(arena, folder, WORKER_NAME);
        if (kiln_file_stat(path).kind == KILN_FILE_REGULAR)
            return path;
    }
    return NULL;
}

static kiln_result locate(const char *path, const kiln_reporter *reporter, kiln_tool *tool) {
    kiln_arena *arena = &tool->arena;
    const char *places[2] = {path ? path : kiln_getenv("KILN_WORKER")};
    size_t place_count = 1;
    if (!places[0]) {
        const char *program = kiln_program_path(arena);
        const char *folder = program ? kiln_path_folder(arena, program) : ".";
        places[0] = kiln_path_join(arena, folder, WORKER_NAME);
        const char *on_path = kiln_file_stat(places[0]).kind == KILN_FILE_REGULAR ? NULL : find_on_path(arena);
        if (on_path)
            places[place_count++] = on_path;
    }
    const char *tried = "";
    for (size_t i = 0; i < place_count; i++) {
        if (kiln_file_stat(places[i]).kind == KILN_FILE_REGULAR) {
            const char *real = kiln_path_real(arena, places[i]);
            tool->path = real ? real : kiln_path_absolute(arena, places[i]);
            return KILN_OK;
        }
        tried = kiln_arena_format(arena, "%s%s%s", tried, i ? ", " : "", places[i]);
    }
    return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "compiler.missing", KILN_NOWHERE,
                     "cannot find " WORKER_NAME " (looked for %s); set KILN_WORKER to its path", tried);
}

static kiln_result ask(const kiln_tool *tool, const kiln_reporter *reporter, kiln_buffer *answer) {
    if (kiln_process_ask((const char *[]){tool->path, "--identify", NULL}, NULL, IDENTIFY_TIME_LIMIT_MS, answer))
        return KILN_OK;
    return KILN_FAIL(reporter, KILN_ERROR_IO, "compiler.start", KILN_IN_FILE(tool->path), "it does not run (%s)",
                     kiln_buffer_text(answer));
}

/* The answer is lines: the greeting, the version, and the files that hold the compiler. */
static kiln_result identify(kiln_tool *tool, const kiln_reporter *reporter) {
    kiln_buffer answer = {0}, bytes = {0};
    kiln_inputs_read(&tool->files, tool->path, &bytes);
    kiln_result result = ask(tool, reporter, &answer);
    const char *line = kiln_buffer_text(&answer);
    if (!result && !kiln_starts_with(line, KILN_WORKER_GREETING "\n"))
        result = KILN_FAIL(reporter, KILN_ERROR_VERSION, "compiler.version", KILN_IN_FILE(tool->path),
                           "it calls itself '%.*s', and this Kiln needs '" KILN_WORKER_GREETING "'",
                           (int)KILN_MIN(strcspn(line, "\n"), (size_t)80), line);
    tool->version = "";
    for (int number = 0; !result && *line; number++) {
        size_t length = strcspn(line, "\n");
        const char *text = kiln_arena_copy(&tool->arena, line, length);
        if (number == 1)
            tool->version = text;
        if (number > 1 && !kiln_table_find(&tool->files.by_path, kiln_span_of(text)))
            kiln_inputs_read(&tool->files, text, &bytes);
        line += length + (line[length] == '\n');
    }
    kiln_buffer_free(&answer);
    kiln_buffer_free(&bytes);
    return result;
}

static kiln_digest memo_key(const kiln_tool *tool) {
    kiln_key key = kiln_key_begin("what is in a worker");
    kiln_key_add_text(&key, "greeting", KILN_WORKER_GREETING);
    kiln_key_add_text(&key, "path", tool->path);
    static const char *const loader_settings[] = {"LD_LIBRARY_PATH", "LD_PRELOAD"};
    for (size_t i = 0; i < KILN_COUNT(loader_settings); i++) {
        const char *value = kiln_getenv(loader_settings[i]);
        kiln_key_add_text(&key, loader_settings[i], value ? value : "");
    }
    return kiln_key_end(&key);
}

kiln_result kiln_tool_find(const char *path, kiln_store *store, const kiln_reporter *reporter, kiln_tool *tool) {
    *tool = (kiln_tool){0};
    kiln_result result = locate(path, reporter, tool);
    if (result)
        return result;

    /* Starting and hashing the worker would be most of a build that has nothing to do. */
    kiln_digest key = memo_key(tool);
    kiln_buffer memo = {0};
    bool known = kiln_store_get(store, &key, &memo), worth_saving = false;
    if (known) {
        kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&memo));
        tool->version = kiln_arena_text(&tool->arena, kiln_take_text(&cursor));
        kiln_take_inputs(&cursor, &tool->files);
        known = !cursor.failed && kiln_inputs_unchanged(&tool->files, &worth_saving);
    }
    if (!known) {
        kiln_inputs_free(&tool->files);
        result = identify(tool, reporter);
    }
    if (!result && (!known || worth_saving)) {
        kiln_buffer_truncate(&memo, 0);
        kiln_put_text(&memo, tool->version);
        kiln_put_inputs(&memo, &tool->files);
        kiln_store_put(store, &key, kiln_buffer_span(&memo));
    }
    kiln_buffer_free(&memo);

    kiln_key identity = kiln_key_begin("compiler");
    kiln_key_add_text(&identity, "greeting", KILN_WORKER_GREETING);
    for (size_t i = 0; i < kiln_inputs_count(&tool->files); i++)
        kiln_key_add_digest(&identity, "file", &kiln_inputs_at(&tool->files, i)->digest);
    tool->identity = kiln_key_end(&identity);
    return result;
}

bool kiln_tool_is_unchanged(const kiln_tool *tool) {
    for (size_t i = 0; i < kiln_inputs_count(&tool->files); i++) {
        kiln_input file = *kiln_inputs_at(&tool->files, i);
        if (kiln_input_compare(&file) > KILN_INPUT_SETTLED)
            return false;
    }
    return true;
}

void kiln_tool_free(kiln_tool *tool) {
    kiln_inputs_free(&tool->files);
    kiln_arena_free(&tool->arena);
}
