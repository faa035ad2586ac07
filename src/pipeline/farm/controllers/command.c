/* command:LAUNCHER runs each task as the launcher's words followed by the task's own. */
#include "pipeline/farm/registry.h"

#include "core/words.h"
#include "system/process.h"

typedef struct slot {
    uint64_t id; /* Zero when it is free. */
    bool announced;
} slot;

typedef struct launcher {
    kiln_arena arena;
    kiln_text_list words;
    kiln_process_pool *processes;
    KILN_ARRAY(slot) slots;
} launcher;

static void stop(void *farm) {
    launcher *l = farm;
    kiln_process_pool_destroy(l->processes);
    free(l->slots.items);
    free(l->words.items);
    kiln_arena_free(&l->arena);
    free(l);
}

static void *start(const kiln_farm_desc *desc, kiln_farm_reason *reason) {
    launcher *l = KILN_NEW(launcher, 1);
    kiln_words_split(desc->address, KILN_QUOTING_SHELL, &l->arena, &l->words);
    const char *program = l->words.count ? kiln_program_locate(&l->arena, ".", l->words.items[0]) : NULL;
    if (program)
        l->words.items[0] = program;
    else if (l->words.count)
        kiln_reason_set(reason, "there is no launcher '%s' to run", l->words.items[0]);
    l->processes = program ? kiln_process_pool_create() : NULL;
    if (l->processes)
        return l;
    stop(l);
    return NULL;
}

static size_t free_slot(launcher *l) {
    size_t number = 0;
    while (number < l->slots.count && l->slots.items[number].id)
        number++;
    if (number == l->slots.count)
        KILN_PUSH(l->slots, (slot){0});
    return number;
}

static bool enqueue(void *farm, const kiln_farm_task *task, kiln_farm_reason *reason) {
    launcher *l = farm;
    kiln_arena arena = {0};
    size_t number = free_slot(l), own_count = task->argument_count + 1;
    const char **words = KILN_ARENA_NEW(&arena, const char *, l->words.count + own_count + 1);
    const char **own = words + l->words.count;
    own[0] = task->command;
    for (size_t i = 0; i < task->argument_count; i++)
        own[i + 1] = task->arguments[i];
    const kiln_replacement replacements[] = {{"{command}", kiln_words_quote(own, own_count, &arena)},
                                             {"{input}", task->input},
                                             {"{output}", task->output},
                                             {"{slot}", kiln_arena_format(&arena, "%zu", number)}};
    for (size_t i = 0; i < l->words.count; i++) {
        words[i] = kiln_word_replace(l->words.items[i], replacements, KILN_COUNT(replacements), &arena);
        if (strstr(l->words.items[i], "{command}"))
            own[0] = NULL;
    }
    int error = kiln_process_pool_start(l->processes, task->id,
                                        (kiln_process_desc){.arguments = words, .folder = task->folder});
    if (error)
        kiln_reason_set(reason, "cannot start %s: %s", l->words.items[0], kiln_os_error_text(error));
    else
        l->slots.items[number] = (slot){.id = task->id};
    kiln_arena_free(&arena);
    return !error;
}

static bool poll(void *farm, uint32_t timeout_ms, kiln_farm_event *event) {
    launcher *l = farm;
    for (size_t i = 0; i < l->slots.count; i++) {
        slot *s = &l->slots.items[i];
        if (s->id && !s->announced) {
            s->announced = true;
            *event = (kiln_farm_event){.kind = KILN_FARM_RUNNING, .id = s->id};
            return true;
        }
    }
    kiln_pool_exit ended;
    if (!kiln_process_pool_wait(l->processes, timeout_ms, &ended))
        return false;
    for (size_t i = 0; i < l->slots.count; i++)
        if (l->slots.items[i].id == ended.id)
            l->slots.items[i].id = 0;
    event->id = ended.id;
    event->kind = ended.end.succeeded ? KILN_FARM_DONE : KILN_FARM_FAILED;
    kiln_reason_set_exit(&event->reason, "the launcher failed", &ended);
    return true;
}

static void cancel(void *farm, uint64_t id) {
    kiln_process_pool_stop(((launcher *)farm)->processes, id);
}

const kiln_farm_controller kiln_command_controller = {
    .struct_size = sizeof(kiln_farm_controller),
    .interface_version = KILN_FARM_INTERFACE,
    .name = "command",
    .start = start,
    .enqueue = enqueue,
    .poll = poll,
    .cancel = cancel,
    .stop = stop,
};
