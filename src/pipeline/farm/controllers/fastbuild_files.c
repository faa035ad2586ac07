#include "pipeline/farm/controllers/fastbuild_files.h"

#include "core/words.h"
#include "system/path.h"

#define FOLDER_PREFIX "task"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static void add_string(kiln_buffer *text, kiln_span value) {
    kiln_buffer_add_char(text, '\'');
    for (size_t i = 0; i < value.size; i++) {
        if (strchr("^$'", value.data[i]))
            kiln_buffer_add_char(text, '^');
        kiln_buffer_add_char(text, value.data[i]);
    }
    kiln_buffer_add_char(text, '\'');
}

static void add_property(kiln_buffer *text, const char *name, const char *value) {
    kiln_buffer_format(text, "    .%s = ", name);
    add_string(text, kiln_span_of(value));
    kiln_buffer_add_char(text, '\n');
}

static const char *first_garbled(const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!*words[i] || strpbrk(words[i], "\"\\\r\n"))
            return words[i];
    return NULL;
}

static bool has_marker(const char *word) {
    for (; (word = strchr(word, '%')); word++)
        if (kiln_is_digit(word[1]))
            return true;
    return false;
}

/* FASTBuild replaces one marker in each word, and insists on both. */
static bool write_options(const kiln_farm_task *task, kiln_arena *arena, kiln_buffer *options,
                          kiln_farm_reason *reason) {
    const kiln_replacement blanks[] = {{task->input, "/"}, {task->output, "/"}};
    const kiln_replacement markers[] = {{task->input, "%1"}, {task->output, "%2"}};
    for (size_t i = 0; i < task->argument_count; i++) {
        const char *word = kiln_word_replace(task->arguments[i], markers, 2, arena);
        const char *rest = kiln_word_replace(task->arguments[i], blanks, 2, arena);
        if (first_garbled(&word, 1) || has_marker(rest) || strlen(word) > strlen(rest) + 1) {
            kiln_reason_set(reason, "FASTBuild cannot pass the argument '%s'", task->arguments[i]);
            return false;
        }
        kiln_buffer_format(options, "%s\"%s\"", i ? " " : "", word);
    }
    if (strstr(kiln_buffer_text(options), "%1") && strstr(kiln_buffer_text(options), "%2"))
        return true;
    kiln_reason_set(reason, "FASTBuild takes only tasks whose arguments name their input and their output");
    return false;
}

static const char *write_compiler(const kiln_farm_task *task, kiln_arena *arena) {
    kiln_buffer text = {0};
    add_property(&text, "Executable", task->command);
    kiln_buffer_add_text(&text, "    .CompilerFamily = 'custom'\n    .SimpleDistributionMode = true\n"
                                "    .CustomEnvironmentVariables = { 'LD_LIBRARY_PATH=%1' }\n    .ExtraFiles = {");
    for (size_t i = 0; i < task->dependency_count; i++) {
        kiln_buffer_add_text(&text, i ? ", " : " ");
        add_string(&text, kiln_span_of(task->dependencies[i]));
    }
    const char *body = kiln_arena_format(arena, "%s }\n", text.data);
    kiln_buffer_free(&text);
    return body;
}

/* Tools go by names and extensions, so those are kept where FASTBuild can take them. */
static const char *plain_or(const char *name, const char *otherwise) {
    return name && strchr(name, '.') && !name[strspn(name, PLAIN_CHARACTERS)] ? name : otherwise;
}

bool kiln_bff_job_of(const kiln_farm_task *task, kiln_arena *arena, kiln_bff_job *job, kiln_farm_reason *reason) {
    const char *garbled = first_garbled(&task->command, 1);
    if (garbled || (garbled = first_garbled(task->dependencies, task->dependency_count))) {
        kiln_reason_set(reason, "FASTBuild cannot take the path '%s'", garbled);
        return false;
    }
    kiln_buffer options = {0}, list = {0};
    bool passable = write_options(task, arena, &options, reason);
    if (passable) {
        const char *name = plain_or(kiln_path_name(task->input), "input.in"), *input_extension = strrchr(name, '.');
        const char *extension = plain_or(strrchr(kiln_path_name(task->output), '.'), ".out");
        /* On the worker both files are in one folder. */
        if (kiln_text_equal_any_case(extension, input_extension))
            extension = kiln_arena_format(arena, ".out%s", extension);
        const char *folder = kiln_arena_format(arena, FOLDER_PREFIX "%llu", (unsigned long long)task->id);
        job->input = kiln_path_join(arena, folder, name);
        job->output = kiln_arena_format(arena, "%s/%.*s%s", folder, (int)(input_extension - name), name, extension);
        add_property(&list, "CompilerOptions", kiln_buffer_text(&options));
        add_property(&list, "CompilerInputFiles", job->input);
        add_property(&list, "CompilerOutputPath", folder);
        add_property(&list, "CompilerOutputExtension", extension);
        job->list = kiln_arena_text(arena, list.data);
        job->compiler = write_compiler(task, arena);
    }
    kiln_buffer_free(&options);
    kiln_buffer_free(&list);
    return passable;
}

void kiln_bff_write(const char *workers, const kiln_bff_job *jobs, size_t count, kiln_buffer *text) {
    kiln_buffer_add_text(text, "Settings\n{\n    .WorkerConnectionLimit = 1024\n    .Workers = {");
    for (const char *separator = " "; *(workers += strspn(workers, ",; ")); separator = ", ") {
        size_t length = strcspn(workers, ",; ");
        kiln_buffer_add_text(text, separator);
        add_string(text, (kiln_span){workers, length});
        workers += length;
    }
    kiln_buffer_add_text(text, " }\n}\n");
    kiln_table compilers = {0};
    for (size_t i = 0; i < count; i++) {
        size_t known = compilers.count;
        uint32_t compiler = kiln_table_intern(&compilers, kiln_span_of(jobs[i].compiler));
        if (compiler == known)
            kiln_buffer_format(text, "Compiler( 'tool%u' )\n{\n%s}\n", compiler, jobs[i].compiler);
        kiln_buffer_format(text, "ObjectList( 'job%zu' )\n{\n    .Compiler = 'tool%u'\n%s}\n", i, compiler,
                           jobs[i].list);
    }
    kiln_table_free(&compilers);
    kiln_buffer_add_text(text, "Alias( 'all' )\n{\n    .Targets = {");
    for (size_t i = 0; i < count; i++)
        kiln_buffer_format(text, "%s 'job%zu'", i ? "," : "", i);
    kiln_buffer_add_text(text, " }\n}\n");
}

/* <time> START_JOB <host> "<output>"   or   <time> FINISH_JOB <status> <host> "<output>" "<messages>" */
bool kiln_monitor_read(const char *line, kiln_farm_event *event) {
    char verb[16], first[256], second[256];
    const char *path = strchr(line, '"'), *end = path ? strchr(path + 1, '"') : NULL;
    if (!end || sscanf(line, "%*s %15s %255s %255s", verb, first, second) != 3)
        return false;
    const char *folder = end;
    for (int slashes = 0; folder > path && (slashes += folder[-1] == '/') < 2;)
        folder--;
    if (!kiln_starts_with(folder, FOLDER_PREFIX))
        return false;
    event->id = strtoull(folder + strlen(FOLDER_PREFIX), NULL, 10);
    if (kiln_text_equal(verb, "START_JOB")) {
        event->kind = KILN_FARM_RUNNING;
        return !kiln_text_equal(first, "local"); /* Which only loads the input. */
    }
    event->kind = kiln_text_equal(first, "SUCCESS") ? KILN_FARM_DONE : KILN_FARM_FAILED;
    if (kiln_text_equal(first, "TIMEOUT"))
        kiln_reason_set(&event->reason, "the connection to the FASTBuild worker %s was lost", second);
    else
        kiln_reason_set(&event->reason, "a batch failed on the FASTBuild worker %s:%s", second, end + 1);
    return kiln_text_equal(verb, "FINISH_JOB") && !kiln_starts_with(first, "SUCCESS_");
}
