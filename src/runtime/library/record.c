/* Reads a family's record into tables, and checks it so that a fetch need not. */
#include "runtime/library/library.h"

#include "runtime/library/query.h"

typedef struct record_reader {
    kiln_cursor cursor;
    kiln_arena *arena;
    kiln_family *family;
    uint32_t blobs_met;
} record_reader;

#define TAKE_ARRAY(r, array, count) ((array) = kiln_take_array((r)->arena, &(r)->cursor, sizeof *(array), (count)))

/* Things are numbered as they are first met. 0 is the next new one, and N the one met N places before that. */
static uint32_t recall(kiln_cursor *cursor, uint64_t back, uint32_t *met, uint32_t count) {
    if (back ? back <= *met : *met < count)
        return back ? *met - (uint32_t)back : (*met)++;
    cursor->failed = true;
    return 0;
}

static uint32_t take_blob(record_reader *r, uint64_t back, bool is_reflection) {
    uint32_t blob = recall(&r->cursor, back, &r->blobs_met, r->family->blob_count);
    r->cursor.failed = r->cursor.failed || (r->family->blobs[blob].kind == KILN_BLOB_REFLECTION) != is_reflection;
    return blob;
}

static const uint32_t *index_values(record_reader *r, const kiln_axis_info *axis) {
    size_t size = r->cursor.failed ? 0 : kiln_value_index_size(axis);
    uint32_t *index = size ? kiln_arena_try_alloc(r->arena, size, sizeof *index) : NULL;
    if (index)
        kiln_index_values(axis, index);
    return index;
}

static void take_axes(record_reader *r, kiln_map *map) {
    kiln_axis_info *axes;
    map->shape.axes = TAKE_ARRAY(r, axes, &map->shape.axis_count);
    map->constants = kiln_arena_try_alloc(r->arena, map->shape.axis_count, sizeof *map->constants);
    map->value_indexes = kiln_arena_try_alloc(r->arena, map->shape.axis_count, sizeof *map->value_indexes);
    r->cursor.failed |= map->shape.axis_count > KILN_MAX_AXES || !map->constants || !map->value_indexes;
    for (uint32_t i = 0; i < map->shape.axis_count && !r->cursor.failed; i++) {
        kiln_axis_info *axis = &axes[i];
        axis->name = kiln_take_text(&r->cursor);
        axis->is_flag = kiln_take_below(&r->cursor, 2);
        axis->specialization_id1 = kiln_take_below(&r->cursor, UINT64_MAX);
        axis->values = kiln_take_texts(r->arena, &r->cursor, &axis->value_count);
        r->cursor.failed |= axis->value_count == 0;
        uint32_t *bits =
            axis->specialization_id1 ? kiln_arena_try_alloc(r->arena, axis->value_count, sizeof *bits) : NULL;
        for (uint32_t value = 0; bits && value < axis->value_count; value++)
            bits[value] = kiln_take_u32(&r->cursor);
        map->constants[i] = bits;
        map->value_indexes[i] = index_values(r, axis);
    }
    map->shape.axes_hash = r->cursor.failed ? 0 : kiln_axes_hash(&map->shape);
}

static void take_leaves(record_reader *r, kiln_map *map) {
    TAKE_ARRAY(r, map->leaves, &map->leaf_count);
    for (uint32_t i = 0; i < map->leaf_count && !r->cursor.failed; i++) {
        kiln_leaf *leaf = &map->leaves[i];
        leaf->code_blob = take_blob(r, kiln_take_number(&r->cursor), false);
        uint64_t reflection = kiln_take_number(&r->cursor);
        leaf->reflection_blob1 = reflection ? take_blob(r, reflection - 1, true) + 1 : 0;
        leaf->stage = (kiln_stage)kiln_take_below(&r->cursor, KILN_STAGE_COUNT);
        leaf->environment = (kiln_environment)kiln_take_below(&r->cursor, KILN_ENVIRONMENT_COUNT);
        leaf->entry = kiln_take_text(&r->cursor);
    }
}

/* Goes through a diagram twice: to count its branches and arms, and then to fill them in. */
typedef struct diagram_reader {
    kiln_cursor cursor;
    kiln_map *map;
    uint32_t words_left, leaves_met;
} diagram_reader;

static uint64_t take_word(diagram_reader *d) {
    d->cursor.failed |= !d->words_left;
    d->words_left -= d->words_left > 0;
    return kiln_take_number(&d->cursor);
}

/* Axes must ascend, which rules out cycles and bounds the length of a path. */
static kiln_link decode_link(diagram_reader *d, uint64_t word, uint32_t lowest_axis) {
    const kiln_map *map = d->map;
    uint64_t index = word >> 2;
    kiln_link_kind kind = kiln_link_kind_of((kiln_link)word);
    if (kind == KILN_LINK_LEAF)
        return kiln_link_to(kind, recall(&d->cursor, index, &d->leaves_met, map->leaf_count));
    if (kind == KILN_LINK_PRUNED && index < map->rule_count)
        return kiln_link_to(kind, (size_t)index);
    if (kind == KILN_LINK_BRANCH && index < map->branch_count) {
        uint32_t number = map->branch_count - 1 - (uint32_t)index;
        if (!map->branches || map->branches[number].axis >= lowest_axis)
            return kiln_link_to(kind, number);
    }
    d->cursor.failed = true;
    return 0;
}

static void take_arms(diagram_reader *d, kiln_branch *branch) {
    kiln_map *map = d->map;
    uint32_t value_count = map->shape.axes[branch->axis].value_count, spelled = 0;
    for (kiln_arm arm = {0}; arm.end < value_count && !d->cursor.failed;) {
        uint64_t word = take_word(d), values = 1;
        if (kiln_link_kind_of((kiln_link)word) == KILN_LINK_REPEAT) {
            values = word >> 2;
            d->cursor.failed |= !branch->arm_count || values > value_count - arm.end;
        } else {
            kiln_link link = decode_link(d, word, branch->axis + 1);
            bool is_new = !branch->arm_count || link != arm.link;
            branch->arm_count += is_new;
            spelled = is_new ? 1 : spelled + 1;
            map->spells_out_arms |= spelled > KILN_LONGEST_SPELLED_ARM;
            arm.link = link;
        }
        arm.end += (uint32_t)values;
        if (map->arms && !d->cursor.failed)
            map->arms[branch->first_arm + branch->arm_count - 1] = arm;
    }
}

/* Returns the cursor after the diagram. */
static kiln_cursor take_branches(kiln_cursor cursor, kiln_map *map) {
    diagram_reader d = {.cursor = cursor, .map = map};
    map->branch_count = map->arm_count = 0;
    d.words_left = kiln_take_below(&d.cursor, UINT32_MAX);
    while (d.words_left && !d.cursor.failed) {
        uint64_t axis = take_word(&d);
        d.cursor.failed |= axis >= map->shape.axis_count;
        if (d.cursor.failed)
            break;
        kiln_branch branch = {.axis = (uint32_t)axis, .first_arm = map->arm_count};
        take_arms(&d, &branch);
        if (map->branches)
            map->branches[map->branch_count] = branch;
        map->branch_count++;
        map->arm_count += branch.arm_count;
    }
    map->root = decode_link(&d, kiln_take_number(&d.cursor), 0);
    return d.cursor;
}

static void take_diagram(record_reader *r, kiln_map *map) {
    r->cursor.failed = r->cursor.failed || take_branches(r->cursor, map).failed;
    if (r->cursor.failed)
        return;
    map->branches = kiln_arena_try_alloc(r->arena, map->branch_count, sizeof *map->branches);
    map->arms = kiln_arena_try_alloc(r->arena, map->arm_count, sizeof *map->arms);
    if (map->branches && map->arms)
        r->cursor = take_branches(r->cursor, map);
    else
        r->cursor.failed = true;
}

static void take_entries(record_reader *r, const char *chunk_name) {
    kiln_family *family = r->family;
    TAKE_ARRAY(r, family->entries, &family->entry_count);
    for (uint32_t i = 0; i < family->entry_count; i++) {
        kiln_indexed_entry *entry = &family->entries[i];
        const char *name = kiln_take_text(&r->cursor);
        uint32_t map = kiln_take_below(&r->cursor, family->map_count);
        kiln_span data = kiln_take_span(&r->cursor);
        if (r->cursor.failed)
            return;
        entry->map = &family->maps[map];
        entry->public = entry->map->shape;
        entry->public.name = name;
        entry->public.family = family->name;
        entry->public.data = data.size ? data.data : NULL;
        entry->public.data_size = data.size;
        entry->public.chunk = chunk_name;
        kiln_specialization *fixed;
        entry->specializations = TAKE_ARRAY(r, fixed, &entry->specialization_count);
        for (uint32_t at = 0; at < entry->specialization_count; at++) {
            fixed[at].id = kiln_take_below(&r->cursor, UINT64_MAX);
            fixed[at].value = kiln_take_u32(&r->cursor);
        }
        r->cursor.failed |=
            i && kiln_compare_names(entry[-1].public.name, entry[-1].public.target, name, entry->public.target) >= 0;
    }
}

bool kiln_family_read_record(kiln_arena *arena, kiln_span record, const char *chunk_name, kiln_family *family) {
    record_reader r = {.cursor = kiln_cursor_over(record), .arena = arena, .family = family};
    family->record = record;
    family->name = kiln_take_text(&r.cursor);
    TAKE_ARRAY(&r, family->blobs, &family->blob_count);
    for (uint32_t i = 0; i < family->blob_count; i++) {
        uint32_t kind = kiln_take_below(&r.cursor, KILN_BLOB_REFLECTION + 1);
        r.cursor.failed |= kind >= KILN_CODE_FORMAT_COUNT && kind != KILN_BLOB_REFLECTION;
        family->blobs[i].kind = (uint8_t)kind;
    }
    TAKE_ARRAY(&r, family->maps, &family->map_count);
    for (uint32_t i = 0; i < family->map_count && !r.cursor.failed; i++) {
        kiln_map *map = &family->maps[i];
        map->shape.target = kiln_take_text(&r.cursor);
        map->shape.permutation_count = kiln_take_number(&r.cursor);
        take_axes(&r, map);
        map->rules = kiln_take_texts(arena, &r.cursor, &map->rule_count);
        take_leaves(&r, map);
        take_diagram(&r, map);
    }
    take_entries(&r, chunk_name);
    return !r.cursor.failed && !r.cursor.left && !arena->out_of_memory;
}

int kiln_compare_names(const char *name, const char *target, const char *other_name, const char *other_target) {
    int order = strcmp(name, other_name);
    return order ? order : strcmp(target, other_target);
}
