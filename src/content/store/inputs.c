#include "content/store/inputs.h"

#include "core/text.h"
#include "system/path.h"
#include "system/thread.h"

/* File times tick as slowly as every two seconds. A second write within the tick would go unseen. */
#define SETTLING_TIME_NS (2100 * (int64_t)KILN_MILLISECOND)

enum {
    PRESENT = 1,
    LISTED = 2,
    RESOLVED = 4,
    SEARCHED = 8,
};

static int look(kiln_input *input, kiln_buffer *bytes) {
    int64_t now = kiln_wall_clock_ns();
    int error = kiln_file_read(input->path, bytes, &input->state);
    input->present = !error;
    input->settled = input->state.changed_ns < now - SETTLING_TIME_NS;
    input->digest = error ? (kiln_digest){{0}} : kiln_digest_of(kiln_buffer_span(bytes));
    return error;
}

/* A listing never settles: a folder's times do not tell that a link in it now leads to a folder. */
static int look_into(kiln_input *input, kiln_arena *arena, kiln_text_list *names) {
    size_t first = names->count;
    int error = kiln_folder_list(input->path, arena, names);
    input->present = !error;
    if (error)
        return error;
    if (names->count > first)
        kiln_sort_texts(names->items + first, names->count - first);
    kiln_key key = kiln_key_begin("folder");
    for (size_t i = first; i < names->count; i++) {
        bool folder = kiln_file_stat(kiln_path_join(arena, input->path, names->items[i])).kind == KILN_FILE_FOLDER;
        kiln_key_add_text(&key, folder ? "folder" : "file", names->items[i]);
    }
    input->digest = kiln_key_end(&key);
    return 0;
}

static kiln_digest digest_of_path(const char *path) {
    return kiln_digest_of(kiln_span_of(path ? path : ""));
}

static int look_for_names(kiln_input *input, kiln_arena *arena) {
    int64_t now = kiln_wall_clock_ns();
    input->state = kiln_file_stat(input->path);
    input->settled = input->state.changed_ns < now - SETTLING_TIME_NS;
    kiln_arena scratch = {0};
    input->real_path = digest_of_path(kiln_path_real(&scratch, input->path));
    kiln_text_list names = {0};
    int error = kiln_folder_list(input->path, &scratch, &names);
    input->present = !error;
    kiln_sort_texts(names.items, names.count);
    kiln_buffer joined = {0};
    for (size_t i = 0; i < names.count; i++)
        kiln_buffer_add(&joined, names.items[i], strlen(names.items[i]) + 1);
    input->names = kiln_buffer_keep(&joined, arena);
    free(names.items);
    kiln_arena_free(&scratch);
    return error;
}

/* Takes names up to the next that is sought, and returns that, or "" at the end. */
static const char *next_sought(kiln_cursor *names, const kiln_table *sought, kiln_arena *arena) {
    while (names->left) {
        const char *name = kiln_take(names, strlen(names->at) + 1);
        if (name && kiln_table_find(sought, kiln_span_of(kiln_in_lower_case(arena, name))))
            return name;
    }
    return "";
}

static bool search_differs(const kiln_input *a, const kiln_input *b) {
    bool differs = a->present != b->present || !kiln_digest_equal(&a->real_path, &b->real_path);
    if (differs || kiln_span_equal(a->names, b->names))
        return differs;
    kiln_arena arena = {0};
    kiln_cursor in_a = kiln_cursor_over(a->names), in_b = kiln_cursor_over(b->names);
    while (!differs && (in_a.left || in_b.left))
        differs = !kiln_text_equal(next_sought(&in_a, a->sought, &arena), next_sought(&in_b, a->sought, &arena));
    kiln_arena_free(&arena);
    return differs;
}

/* One path may be read, listed and searched, so the keys of the last two end in one NUL and in two. */
static kiln_buffer key_of(const kiln_input *input) {
    kiln_buffer key = {0};
    kiln_buffer_add_text(&key, input->path);
    kiln_buffer_add(&key, "\0", (size_t)input->listed + (input->sought != NULL));
    return key;
}

kiln_input *kiln_inputs_find(const kiln_inputs *inputs, const kiln_input *like) {
    kiln_buffer key = key_of(like);
    const kiln_table_entry *entry = kiln_table_find(&inputs->by_path, kiln_buffer_span(&key));
    kiln_buffer_free(&key);
    return entry ? entry->pointer : NULL;
}

/* Returns the record of the path, which is an earlier one if there is such. */
static kiln_input *remember(kiln_inputs *inputs, kiln_input input) {
    kiln_buffer key = key_of(&input);
    kiln_table_entry *entry = kiln_table_insert(&inputs->by_path, kiln_buffer_span(&key), NULL);
    kiln_buffer_free(&key);
    input.path = entry->key.data;
    const kiln_input *earlier = entry->pointer;
    if (!earlier)
        entry->pointer = kiln_arena_copy(&inputs->arena, &input, sizeof input);
    else if (input.sought)
        inputs->torn |= search_differs(earlier, &input);
    else
        inputs->torn |= !kiln_digest_equal(&earlier->digest, &input.digest);
    return entry->pointer;
}

static const kiln_substitute *substitute_for(kiln_inputs *inputs, const char *path) {
    if (!inputs->substitutes)
        return NULL;
    const kiln_table_entry *entry =
        kiln_table_find(inputs->substitutes, kiln_span_of(kiln_path_normal(&inputs->arena, path)));
    return entry ? entry->pointer : NULL;
}

int kiln_inputs_read(kiln_inputs *inputs, const char *absolute_path, kiln_buffer *bytes) {
    const kiln_substitute *substitute = substitute_for(inputs, absolute_path);
    if (substitute && !substitute->path) {
        kiln_buffer_truncate(bytes, 0);
        kiln_buffer_add(bytes, substitute->bytes.data, substitute->bytes.size);
        return 0;
    }
    int refusal = kiln_file_check_within(inputs->confined_to, absolute_path);
    if (refusal) {
        kiln_buffer_truncate(bytes, 0);
        return refusal;
    }
    kiln_input input = {.path = substitute ? substitute->path : absolute_path};
    int error = look(&input, bytes);
    remember(inputs, input);
    return error;
}

const char *kiln_inputs_resolve(kiln_inputs *inputs, const char *absolute_path, kiln_arena *arena) {
    if (substitute_for(inputs, absolute_path))
        return kiln_path_normal(arena, absolute_path);
    const char *real = kiln_path_real(arena, absolute_path);
    kiln_digest digest = digest_of_path(real);
    kiln_input *input = kiln_table_find(&inputs->by_path, kiln_span_of(absolute_path))->pointer;
    inputs->torn |= input->resolved && !kiln_digest_equal(&input->real_path, &digest);
    input->resolved = true;
    input->real_path = digest;
    return real;
}

int kiln_inputs_list_folder(kiln_inputs *inputs, const char *absolute_path, kiln_arena *arena, kiln_text_list *names) {
    int refusal = kiln_file_check_within(inputs->confined_to, absolute_path);
    if (refusal)
        return refusal;
    kiln_input input = {.path = absolute_path, .listed = true};
    int error = look_into(&input, arena, names);
    remember(inputs, input);
    return error;
}

static kiln_table *sought_in(kiln_inputs *inputs) {
    if (!inputs->sought)
        inputs->sought = KILN_ARENA_NEW(&inputs->arena, kiln_table, 1);
    return inputs->sought;
}

void kiln_inputs_seek(kiln_inputs *inputs, const char *lower_case_name) {
    kiln_table_insert(sought_in(inputs), kiln_span_of(lower_case_name), NULL);
}

/* A substitute need not be on the disk, nor its folders. */
static kiln_span with_substitutes(kiln_inputs *inputs, const char *folder, kiln_span names) {
    const char *prefix = kiln_path_join(&inputs->arena, kiln_path_normal(&inputs->arena, folder), "");
    kiln_buffer all = {0};
    kiln_buffer_add(&all, names.data, names.size);
    for (size_t i = 0; i < inputs->substitutes->count; i++) {
        const kiln_table_entry *entry = &inputs->substitutes->entries[i];
        if (!entry->pointer || !kiln_starts_with(entry->key.data, prefix))
            continue;
        const char *name = entry->key.data + strlen(prefix);
        kiln_buffer_add(&all, name, strcspn(name, "/"));
        kiln_buffer_add_char(&all, '\0');
    }
    if (all.size > names.size)
        names = (kiln_span){kiln_arena_copy(&inputs->arena, all.data, all.size), all.size};
    kiln_buffer_free(&all);
    return names;
}

int kiln_inputs_search_folder(kiln_inputs *inputs, const char *absolute_path, kiln_span *names) {
    *names = (kiln_span){0};
    int refusal = kiln_file_check_within(inputs->confined_to, absolute_path);
    if (refusal)
        return refusal;
    kiln_input input = {.path = absolute_path, .listed = true, .resolved = true, .sought = sought_in(inputs)};
    int error = look_for_names(&input, &inputs->arena);
    /* An earlier record may lack names that nobody sought then. */
    kiln_input *record = remember(inputs, input);
    input.path = record->path;
    *record = input;
    *names = inputs->substitutes ? with_substitutes(inputs, absolute_path, input.names) : input.names;
    return names->size ? 0 : error;
}

void kiln_inputs_expect(kiln_inputs *inputs, const char *absolute_path, kiln_span bytes) {
    remember(inputs, (kiln_input){.path = absolute_path, .present = true, .digest = kiln_digest_of(bytes)});
}

void kiln_inputs_merge(kiln_inputs *to, const kiln_inputs *from, const bool *is_left_out) {
    to->torn |= from->torn;
    for (size_t i = 0; from->sought && i < from->sought->count; i++)
        kiln_inputs_seek(to, from->sought->entries[i].key.data);
    for (size_t i = 0; i < kiln_inputs_count(from); i++) {
        if (is_left_out && is_left_out[i])
            continue;
        kiln_input input = *kiln_inputs_at(from, i);
        if (input.sought) {
            input.sought = sought_in(to);
            input.names.data = kiln_arena_copy(&to->arena, input.names.data, input.names.size);
        }
        remember(to, input);
    }
}

void kiln_inputs_free(kiln_inputs *inputs) {
    kiln_table_free(&inputs->by_path);
    if (inputs->sought)
        kiln_table_free(inputs->sought);
    kiln_arena_free(&inputs->arena);
    *inputs = (kiln_inputs){0};
}

/* If it is the same and has settled since, `input` takes the new state. */
static kiln_input_change change_to(kiln_input *input, const kiln_input *now, bool differs) {
    if (now->present != input->present)
        return now->present ? KILN_INPUT_APPEARED : KILN_INPUT_VANISHED;
    if (differs)
        return KILN_INPUT_EDITED;
    if (!now->present || !now->settled)
        return KILN_INPUT_SAME;
    input->state = now->state;
    input->settled = true;
    return KILN_INPUT_SETTLED;
}

static kiln_input_change compare_listing(kiln_input *input) {
    kiln_input now = {.path = input->path};
    kiln_arena arena = {0};
    kiln_text_list names = {0};
    look_into(&now, &arena, &names);
    free(names.items);
    kiln_arena_free(&arena);
    return change_to(input, &now, !kiln_digest_equal(&now.digest, &input->digest));
}

static bool leads_elsewhere(const kiln_input *input) {
    kiln_arena arena = {0};
    kiln_digest now = digest_of_path(kiln_path_real(&arena, input->path));
    kiln_arena_free(&arena);
    return !kiln_digest_equal(&now, &input->real_path);
}

static kiln_input_change compare_search(kiln_input *input) {
    kiln_file_state state = kiln_file_stat(input->path);
    if (input->present && input->settled && kiln_file_state_equal(&state, &input->state) && !leads_elsewhere(input))
        return KILN_INPUT_SAME;
    kiln_input now = {.path = input->path};
    kiln_arena arena = {0};
    look_for_names(&now, &arena);
    bool differs = search_differs(input, &now);
    now.settled &= kiln_span_equal(now.names, input->names);
    kiln_arena_free(&arena);
    return change_to(input, &now, differs);
}

kiln_input_change kiln_input_compare(kiln_input *input) {
    if (input->sought)
        return compare_search(input);
    if (input->listed)
        return compare_listing(input);
    kiln_file_state state = kiln_file_stat(input->path);
    if (state.kind != KILN_FILE_REGULAR)
        return input->present ? KILN_INPUT_VANISHED : KILN_INPUT_SAME;
    if (input->resolved && leads_elsewhere(input))
        return KILN_INPUT_EDITED;
    if (input->present && input->settled && kiln_file_state_equal(&state, &input->state))
        return KILN_INPUT_SAME;
    kiln_input now = {.path = input->path};
    kiln_buffer bytes = {0};
    look(&now, &bytes);
    kiln_buffer_free(&bytes);
    return change_to(input, &now, !kiln_digest_equal(&now.digest, &input->digest));
}

bool kiln_inputs_unchanged(kiln_inputs *inputs, bool *worth_saving) {
    for (size_t i = 0; i < kiln_inputs_count(inputs); i++) {
        kiln_input_change change = kiln_input_compare(kiln_inputs_at(inputs, i));
        if (change == KILN_INPUT_SETTLED && worth_saving)
            *worth_saving = true;
        else if (change != KILN_INPUT_SAME && change != KILN_INPUT_SETTLED)
            return false;
    }
    return !inputs->torn;
}

/* The names that were sought go with the first folder that was searched. */
static void put_search(kiln_buffer *buffer, const kiln_input *input, bool is_first) {
    size_t count = is_first ? input->sought->count : 0;
    kiln_put_number(buffer, count);
    for (size_t i = 0; i < count; i++)
        kiln_put_span(buffer, input->sought->entries[i].key);
    kiln_put_span(buffer, input->names);
}

static void take_search(kiln_cursor *cursor, kiln_inputs *inputs, kiln_input *input) {
    for (uint32_t count = kiln_take_count(cursor); count && !cursor->failed; count--)
        kiln_inputs_seek(inputs, kiln_take_text(cursor));
    kiln_span names = kiln_take_span(cursor);
    input->sought = sought_in(inputs);
    input->names = (kiln_span){kiln_arena_copy(&inputs->arena, names.data, names.size), names.size};
}

void kiln_put_inputs(kiln_buffer *buffer, const kiln_inputs *inputs) {
    kiln_put_number(buffer, inputs->torn);
    kiln_put_number(buffer, kiln_inputs_count(inputs));
    for (size_t i = 0, searches = 0; i < kiln_inputs_count(inputs); i++) {
        const kiln_input *input = kiln_inputs_at(inputs, i);
        kiln_put_text(buffer, input->path);
        kiln_put_number(buffer, (input->present ? PRESENT : 0) | (input->listed ? LISTED : 0) |
                                    (input->resolved ? RESOLVED : 0) | (input->sought ? SEARCHED : 0));
        if (input->sought)
            put_search(buffer, input, !searches++);
        if (input->resolved)
            kiln_put_digest(buffer, &input->real_path);
        if (!input->present)
            continue;
        kiln_put_number(buffer, input->settled);
        kiln_put_number(buffer, input->state.size);
        kiln_put_number(buffer, input->state.inode);
        kiln_put_u64(buffer, (uint64_t)input->state.modified_ns);
        kiln_put_u64(buffer, (uint64_t)input->state.changed_ns);
        kiln_put_digest(buffer, &input->digest);
    }
}

void kiln_take_inputs(kiln_cursor *cursor, kiln_inputs *inputs) {
    inputs->torn = kiln_take_number(cursor);
    for (uint32_t count = kiln_take_count(cursor); count && !cursor->failed; count--) {
        kiln_input input = {.path = kiln_take_text(cursor)};
        uint64_t flags = kiln_take_number(cursor);
        input.present = flags & PRESENT;
        input.listed = flags & LISTED;
        input.resolved = flags & RESOLVED;
        if (flags & SEARCHED)
            take_search(cursor, inputs, &input);
        if (input.resolved)
            input.real_path = kiln_take_digest(cursor);
        if (input.present) {
            input.settled = kiln_take_number(cursor);
            input.state.kind = input.listed ? KILN_FILE_FOLDER : KILN_FILE_REGULAR;
            input.state.size = kiln_take_number(cursor);
            input.state.inode = kiln_take_number(cursor);
            input.state.modified_ns = (int64_t)kiln_take_u64(cursor);
            input.state.changed_ns = (int64_t)kiln_take_u64(cursor);
            input.digest = kiln_take_digest(cursor);
        }
        remember(inputs, input);
    }
}
