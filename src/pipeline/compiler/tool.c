#include "pipeline/compiler/tool.h"

#include "core/text.h"
#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/identify_parts.h"
#include "system/host.h"
#include "system/path.h"
#include "system/process.h"

#define WORKER_NAME "kiln-compiler"
#define IDENTIFY_TIME_LIMIT_MS 30000

static kiln_result locate(const char *path, const kiln_reporter *reporter, kiln_tool *tool) {
    kiln_arena *arena = &tool->arena;
    const char *named = path ? path : kiln_getenv("KILN_WORKER"), *program = kiln_program_path(arena);
    const char *own_folder = program ? kiln_path_folder(arena, program) : ".";
    const char *first = named ? named : kiln_path_join(arena, own_folder, WORKER_NAME);
    const char *found = kiln_file_stat(first).kind == KILN_FILE_REGULAR ? first : NULL;
    if (!found && !named)
        found = kiln_program_locate(arena, ".", WORKER_NAME);
    tool->path = found ? kiln_path_future(arena, found) : NULL;
    return found ? KILN_OK
                 : KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "compiler.missing", KILN_NOWHERE,
                             "cannot find " WORKER_NAME " (looked for %s); set KILN_WORKER to its path", first);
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

kiln_result kiln_tool_find(const char *path, kiln_store *store, const kiln_reporter *reporter, kiln_tool *tool) {
    *tool = (kiln_tool){0};
    KILN_TRY(locate(path, reporter, tool));

    kiln_key memo_key = kiln_memo_key("what is in a " KILN_WORKER_GREETING, tool->path);
    kiln_digest key = kiln_key_end(&memo_key);
    kiln_buffer version = {0};
    kiln_result result = KILN_OK;
    if (kiln_memo_recall(store, &key, &version, &tool->files))
        tool->version = kiln_arena_text(&tool->arena, kiln_buffer_text(&version));
    else if (!(result = identify(tool, reporter)))
        kiln_memo_save(store, &key, kiln_span_of(tool->version), &tool->files);
    kiln_buffer_free(&version);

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
