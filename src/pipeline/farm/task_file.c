#include "pipeline/farm/user_tasks.h"

#include "content/store/claims.h"
#include "core/text.h"
#include "core/words.h"
#include "pipeline/project/fields.h"
#include "system/decode.h"
#include "system/path.h"
#include "system/process.h"

enum {
    COMMAND,
    INPUT,
    OUTPUT,
    ARGUMENTS,
    DEPENDENCIES,
    PRIORITY,
    KEY_COUNT
};
static const char *const keys[KEY_COUNT] = {"command", "input", "output", "arguments", "dependencies", "priority"};

typedef struct task_reader {
    kiln_arena *arena;
    const kiln_reporter *reporter;
    const char *folder;
    kiln_claims claims;
} task_reader;

static const char *path_of(task_reader *r, const kiln_node *node) {
    return kiln_path_join(r->arena, r->folder, kiln_path_with_slashes(r->arena, node->text));
}

static bool sort_fields(task_reader *r, const kiln_node *task, const kiln_node **fields) {
    if (!kiln_node_expect(task, KILN_NODE_MAP, "a task", r->reporter))
        return false;
    for (size_t i = 0; i < task->count; i++) {
        size_t key = 0;
        while (key < KEY_COUNT && !kiln_text_equal(keys[key], task->keys[i]->text))
            key++;
        if (key == KEY_COUNT)
            return kiln_node_unknown_key(task->keys[i], keys, KEY_COUNT, "a task", r->reporter);
        fields[key] = task->items[i];
    }
    for (int key = COMMAND; key <= OUTPUT; key++) {
        if (!fields[key] || fields[key]->kind != KILN_NODE_TEXT || !*fields[key]->text) {
            kiln_node_fail(fields[key] ? fields[key] : task, r->reporter, "farm.task",
                           "a task needs a path as its `%s`", keys[key]);
            return false;
        }
    }
    return true;
}

static bool must_exist(task_reader *r, const kiln_node *node) {
    return kiln_file_stat(path_of(r, node)).kind == KILN_FILE_REGULAR ||
           kiln_node_fail(node, r->reporter, "farm.task-file", "there is no file '%s'", node->text);
}

/* Tasks run in any order, so none may touch what another writes. */
static bool claim(task_reader *r, const kiln_node *node, const char *path, bool writes) {
    const kiln_claim *earlier = kiln_claims_add(&r->claims, path, writes);
    if (!earlier)
        return true;
    if (writes && earlier->writes)
        return kiln_node_fail(node, r->reporter, "farm.task-file", "another task writes '%s' too", node->text);
    return kiln_node_fail(node, r->reporter, "farm.task-file", "'%s' is both an input and an output", node->text);
}

static bool claim_files(task_reader *r, const kiln_node *const *fields, const kiln_farm_task *task) {
    return claim(r, fields[COMMAND], task->command, false) && claim(r, fields[INPUT], task->input, false) &&
           claim(r, fields[OUTPUT], task->output, true) && must_exist(r, fields[INPUT]);
}

static bool read_lists(task_reader *r, const kiln_node *const *fields, kiln_farm_task *task) {
    kiln_node_list words = {0}, files = {0};
    bool valid =
        (!fields[ARGUMENTS] || kiln_node_texts(fields[ARGUMENTS], "`arguments`", r->reporter, &words)) &&
        (!fields[DEPENDENCIES] || kiln_node_texts(fields[DEPENDENCIES], "`dependencies`", r->reporter, &files));
    const char **arguments = KILN_ARENA_NEW(r->arena, const char *, words.count);
    const char **dependencies = KILN_ARENA_NEW(r->arena, const char *, files.count);
    const kiln_replacement paths[] = {{"{input}", task->input}, {"{output}", task->output}};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i]->text;
        if (kiln_text_equal(word, fields[INPUT]->text))
            arguments[i] = task->input;
        else if (kiln_text_equal(word, fields[OUTPUT]->text))
            arguments[i] = task->output;
        else
            arguments[i] = kiln_word_replace(word, paths, 2, r->arena);
    }
    for (size_t i = 0; valid && i < files.count; i++) {
        dependencies[i] = path_of(r, files.items[i]);
        valid = claim(r, files.items[i], dependencies[i], false) && must_exist(r, files.items[i]);
    }
    task->arguments = arguments;
    task->argument_count = words.count;
    task->dependencies = dependencies;
    task->dependency_count = files.count;
    free(words.items);
    free(files.items);
    return valid;
}

static bool read_priority(task_reader *r, const kiln_node *node, int32_t *priority) {
    char *end;
    long long value = strtoll(node->text, &end, 10);
    *priority = (int32_t)value;
    return (end != node->text && !*end && value == *priority) ||
           kiln_node_fail(node, r->reporter, "farm.task", "`priority` must be a whole number of 32 bits");
}

static bool read_task(task_reader *r, const kiln_node *node, kiln_user_task *out) {
    const kiln_node *fields[KEY_COUNT] = {0};
    if (!sort_fields(r, node, fields))
        return false;
    kiln_farm_task *task = &out->task;
    out->where = node->where;
    task->folder = r->folder;
    task->input = path_of(r, fields[INPUT]);
    task->output = path_of(r, fields[OUTPUT]);
    task->command = kiln_program_locate(r->arena, r->folder, kiln_path_with_slashes(r->arena, fields[COMMAND]->text));
    if (!task->command)
        return kiln_node_fail(fields[COMMAND], r->reporter, "farm.task-file", "there is no program '%s' to run",
                              fields[COMMAND]->text);
    return claim_files(r, fields, task) && read_lists(r, fields, task) &&
           (!fields[PRIORITY] || read_priority(r, fields[PRIORITY], &task->priority));
}

/* Editors allow lines of // comments in JSON. Each becomes a comment of YAML. */
static void convert_comments(kiln_buffer *text) {
    for (char *line = text->data; line && *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\r\n");
        if (kiln_starts_with(line, "//"))
            *line = '#';
    }
}

kiln_result kiln_task_file_read(const char *path, kiln_arena *arena, const kiln_reporter *reporter,
                                kiln_user_task **tasks, size_t *count) {
    kiln_buffer text = {0};
    int error = kiln_file_read(path, &text, NULL);
    kiln_decode_file(&text);
    convert_comments(&text);
    const kiln_node *list = error ? NULL : kiln_yaml_parse_decoded(kiln_buffer_span(&text), path, arena, reporter);
    kiln_buffer_free(&text);
    if (error)
        return KILN_FAIL(reporter, KILN_ERROR_IO, "farm.tasks", KILN_IN_FILE(path), "cannot read it: %s",
                         kiln_os_error_text(error));
    if (!list || !kiln_node_expect(list, KILN_NODE_LIST, "a task file", reporter))
        return KILN_ERROR_INPUT;
    task_reader r = {arena, reporter, .folder = kiln_path_folder(arena, kiln_path_absolute(arena, path))};
    kiln_claims_add(&r.claims, path, false);
    *count = list->count;
    *tasks = KILN_ARENA_NEW(arena, kiln_user_task, list->count);
    bool valid = true;
    for (size_t i = 0; i < list->count && valid; i++)
        valid = read_task(&r, list->items[i], &(*tasks)[i]);
    kiln_claims_free(&r.claims);
    return valid ? KILN_OK : KILN_ERROR_INPUT;
}
