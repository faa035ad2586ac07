#include "pipeline/project/walk.h"

#include "core/checksum.h"
#include "runtime/library/query.h"

/* Evaluated terms, after which counting gives up: about a second's worth. */
#define MOST_COUNTING_EFFORT UINT64_C(100000000)
enum {
    EFFORT_OF_A_STEP = 50,
    LARGEST_AXES_SHOWN = 5,
    MOST_VALUES_TRIED = 16
};

/* From `depth` on, a rule waits for `axis` alone. */
typedef struct last_wait {
    uint32_t depth, axis;
} last_wait;

typedef struct space_walker {
    const kiln_space *space;
    const bool *kept;
    kiln_leaf_finder find; /* Null while counting. */
    void *user;
    const kiln_reporter *reporter;
    kiln_diagram *diagram;

    const kiln_rule **tests; /* The rules, then the conditions. */
    uint32_t test_count;
    last_wait *waits;       /* One for each rule. */
    kiln_verdict *verdicts; /* A row for each depth. */
    uint32_t chosen[KILN_MAX_AXES];
    kiln_range ranges[KILN_MAX_AXES], *scratch;
    uint32_t first_dropped; /* No two beginnings shorter than this can be the same. */
    kiln_buffer state;
    kiln_table endings;
    uint64_t effort;
    bool failed, gave_up;
} space_walker;

typedef struct row_range {
    uint32_t first, end;
} row_range;

static bool waits_for_one_axis(const space_walker *w, uint32_t test, uint32_t depth) {
    return test < w->space->rules.count && depth >= w->waits[test].depth && depth <= w->waits[test].axis &&
           w->space->entry.axes[w->waits[test].axis].value_count <= MOST_VALUES_TRIED;
}

/* All that matters of the open rules that wait for one axis is which of them first refuses each value. Without this,
 * flags that are each tied to the last one would leave a different remainder for every beginning. */
static void sum_up_waiting(space_walker *w, uint32_t depth, const kiln_verdict *verdicts, uint32_t axis) {
    for (uint32_t value = 0; value < w->space->entry.axes[axis].value_count; value++) {
        double number = w->space->axes[axis].numbers[value];
        w->ranges[axis] = (kiln_range){number, number, false};
        kiln_verdict verdict = KILN_VERDICT_TRUE;
        for (uint32_t i = 0; i < w->space->rules.count && verdict != KILN_VERDICT_FALSE; i++) {
            if (verdicts[i] != KILN_VERDICT_OPEN || !waits_for_one_axis(w, i, depth) || w->waits[i].axis != axis)
                continue;
            verdict = kiln_rule_evaluate(w->tests[i], w->ranges, w->scratch, NULL);
            w->effort += w->tests[i]->term_count;
            if (verdict != KILN_VERDICT_TRUE)
                kiln_put_number(&w->state, 1 + (uint64_t)i);
        }
        kiln_put_number(&w->state, 0);
    }
    w->ranges[axis] = w->space->axes[axis].range;
}

static last_wait last_wait_of(const kiln_rule *rule) {
    last_wait wait = {rule->uses_axes ? 0 : UINT32_MAX, 0};
    for (uint32_t i = 0; i < rule->term_count; i++)
        if (rule->terms[i].op == KILN_OP_AXIS)
            wait.axis = KILN_MAX(wait.axis, rule->terms[i].operands[0]);
    for (uint32_t i = 0; i < rule->term_count; i++)
        if (rule->terms[i].op == KILN_OP_AXIS && rule->terms[i].operands[0] < wait.axis)
            wait.depth = KILN_MAX(wait.depth, rule->terms[i].operands[0] + 1);
    return wait;
}

/* Leaves what remains to be decided in `w->state`. Gives the first rule that is false, or `test_count`. */
static uint32_t evaluate_tests(space_walker *w, uint32_t depth) {
    kiln_verdict *verdicts = w->verdicts + (size_t)(depth + 1) * w->test_count, *before = verdicts - w->test_count;
    kiln_buffer_truncate(&w->state, 0);
    w->effort += EFFORT_OF_A_STEP;
    bool is_awaited[KILN_MAX_AXES];
    memset(is_awaited, 0, w->space->entry.axis_count);
    for (uint32_t i = 0; i < w->test_count; i++) {
        bool is_summed_up = waits_for_one_axis(w, i, depth);
        verdicts[i] = before[i];
        if (before[i] == KILN_VERDICT_OPEN) {
            verdicts[i] = kiln_rule_evaluate(w->tests[i], w->ranges, w->scratch, is_summed_up ? NULL : &w->state);
            w->effort += w->tests[i]->term_count;
        }
        if (verdicts[i] == KILN_VERDICT_FALSE && i < w->space->rules.count)
            return i;
        if (is_summed_up)
            is_awaited[w->waits[i].axis] = true;
        else
            kiln_buffer_add_char(&w->state, (char)verdicts[i]);
    }
    for (uint32_t axis = depth; axis < w->space->entry.axis_count; axis++)
        if (is_awaited[axis])
            sum_up_waiting(w, depth, verdicts, axis);
    return w->test_count;
}

static kiln_link reach_leaf(space_walker *w, uint32_t depth) {
    const kiln_verdict *verdicts = w->verdicts + (size_t)(depth + 1) * w->test_count;
    for (uint32_t i = 0; i < w->test_count && !w->failed; i++) {
        w->failed = verdicts[i] == KILN_VERDICT_OPEN;
        if (w->failed)
            kiln_rule_report_open(w->tests[i], kiln_describe_choice(&(kiln_word_list){0}, &w->space->entry, w->chosen),
                                  w->reporter);
    }
    uint32_t leaf = 0;
    w->failed = w->failed || (w->find && !w->find(w->user, w->chosen, &leaf));
    return kiln_link_to(KILN_LINK_LEAF, leaf);
}

static kiln_link visit(space_walker *w, uint32_t depth, row_range rows);

static void add_value(space_walker *w, uint32_t depth, uint32_t value, row_range rows, kiln_arm_list *arms) {
    double number = w->space->axes[depth].numbers[value];
    w->chosen[depth] = value;
    w->ranges[depth] = (kiln_range){number, number, false};
    kiln_arms_add(arms, value + 1, visit(w, depth + 1, rows));
}

static uint32_t cell_at(const kiln_space *space, uint32_t row, uint32_t column) {
    return space->rows[(size_t)row * space->column_count + column];
}

static kiln_link branch(space_walker *w, uint32_t depth, row_range rows) {
    const kiln_space *space = w->space;
    uint32_t value_count = space->entry.axes[depth].value_count;
    kiln_link no_row = kiln_link_to(KILN_LINK_PRUNED, space->rules.count);
    kiln_arm_list arms = {0};
    if (depth < space->column_count) {
        for (row_range next = {rows.first, rows.first}; next.first < rows.end && !w->failed; next.first = next.end) {
            uint32_t value = cell_at(space, next.first, depth);
            while (next.end < rows.end && cell_at(space, next.end, depth) == value)
                next.end++;
            kiln_arms_add(&arms, value, no_row);
            add_value(w, depth, value, next, &arms);
        }
    } else {
        for (uint32_t value = 0; value < value_count && !w->failed; value++)
            add_value(w, depth, value, rows, &arms);
    }
    kiln_arms_add(&arms, value_count, no_row);
    w->ranges[depth] = space->axes[depth].range;
    return kiln_diagram_branch(w->diagram, depth, &arms);
}

static kiln_link finish_from(space_walker *w, uint32_t depth, row_range rows) {
    return depth == w->space->entry.axis_count ? reach_leaf(w, depth) : branch(w, depth, rows);
}

static kiln_link visit(space_walker *w, uint32_t depth, row_range rows) {
    uint32_t broken = evaluate_tests(w, depth);
    if (!w->find && w->effort > MOST_COUNTING_EFFORT)
        w->failed = w->gave_up = true;
    if (broken < w->test_count || w->failed)
        return kiln_link_to(KILN_LINK_PRUNED, broken);
    if (depth <= w->first_dropped || depth < w->space->column_count)
        return finish_from(w, depth, rows);

    kiln_put_number(&w->state, depth);
    for (uint32_t axis = 0; w->kept && axis < depth; axis++)
        if (w->kept[axis])
            kiln_put_number(&w->state, w->chosen[axis]);
    uint64_t hash[2];
    kiln_checksum_wide(w->state.data, w->state.size, hash);
    kiln_span key = {(const char *)hash, sizeof hash};
    const kiln_table_entry *known = kiln_table_find(&w->endings, key);
    if (known)
        return (kiln_link)known->number;
    kiln_link link = finish_from(w, depth, rows);
    kiln_table_insert(&w->endings, key, NULL)->number = link;
    return link;
}

static void walk(space_walker *w) {
    const kiln_space *space = w->space;
    uint32_t axis_count = space->entry.axis_count;
    kiln_arena arena = {0};
    w->tests = KILN_ARENA_NEW(&arena, const kiln_rule *, space->rules.count + space->layers.count);
    w->waits = KILN_ARENA_NEW(&arena, last_wait, space->rules.count);
    for (size_t i = 0; i < space->rules.count; i++) {
        w->tests[w->test_count++] = space->rules.items[i];
        w->waits[i] = last_wait_of(space->rules.items[i]);
    }
    for (size_t i = 0; w->find && i < space->layers.count; i++)
        if (space->layers.items[i].condition)
            w->tests[w->test_count++] = space->layers.items[i].condition;
    w->verdicts = KILN_ARENA_NEW(&arena, kiln_verdict, (size_t)(axis_count + 2) * w->test_count);
    for (uint32_t i = 0; i < w->test_count; i++)
        w->verdicts[i] = KILN_VERDICT_OPEN;
    w->scratch = KILN_ARENA_NEW(&arena, kiln_range, space->most_terms);
    for (uint32_t i = 0; i < axis_count; i++)
        w->ranges[i] = space->axes[i].range;
    while (w->kept && w->first_dropped < axis_count && w->kept[w->first_dropped])
        w->first_dropped++;

    *w->diagram = (kiln_diagram){.axes = space->entry.axes, .axis_count = axis_count};
    kiln_diagram_finish(w->diagram, visit(w, 0, (row_range){0, space->row_count}));
    kiln_table_free(&w->endings);
    kiln_buffer_free(&w->state);
    kiln_arena_free(&arena);
}

kiln_result kiln_space_walk(const kiln_space *space, const bool *kept, kiln_leaf_finder find, void *user,
                            const kiln_reporter *reporter, kiln_diagram *diagram) {
    space_walker w = {
        .space = space, .kept = kept, .find = find, .user = user, .reporter = reporter, .diagram = diagram};
    walk(&w);
    return w.failed ? KILN_ERROR_INPUT : KILN_OK;
}

static void describe_largest_axes(const kiln_library_entry *entry, kiln_buffer *text) {
    bool shown[KILN_MAX_AXES] = {0};
    for (uint32_t place = 0; place < entry->axis_count && place < LARGEST_AXES_SHOWN; place++) {
        uint32_t largest = entry->axis_count;
        for (uint32_t i = 0; i < entry->axis_count; i++)
            if (!shown[i] &&
                (largest == entry->axis_count || entry->axes[i].value_count > entry->axes[largest].value_count))
                largest = i;
        shown[largest] = true;
        kiln_buffer_format(text, "%s%s (%u values)", place ? ", " : "", entry->axes[largest].name,
                           (unsigned)entry->axes[largest].value_count);
    }
    if (entry->axis_count > LARGEST_AXES_SHOWN)
        kiln_buffer_format(text, ", and %u more", (unsigned)entry->axis_count - LARGEST_AXES_SHOWN);
}

kiln_result kiln_space_count(const kiln_space *space, const kiln_reporter *reporter, uint64_t *count) {
    kiln_diagram diagram;
    space_walker w = {.space = space, .reporter = reporter, .diagram = &diagram};
    walk(&w);
    double found = w.failed ? 0 : kiln_diagram_count(&diagram, NULL);
    kiln_diagram_free(&diagram);
    if (!w.gave_up && found <= KILN_MAX_PERMUTATIONS) {
        *count = (uint64_t)found;
        return w.failed ? KILN_ERROR_INPUT : KILN_OK;
    }
    kiln_buffer text = {0};
    if (w.gave_up)
        kiln_buffer_add_text(&text, "has too many permutations for its rules to be worked through; "
                                    "list axes that share a rule next to each other");
    else
        kiln_buffer_format(&text, "has %.15g permutations, and the limit is %d; add `where` rules or use `variants`",
                           found, KILN_MAX_PERMUTATIONS);
    kiln_buffer_add_text(&text, ". Its largest axes: ");
    describe_largest_axes(&space->entry, &text);
    kiln_report(reporter, KILN_SEVERITY_ERROR, "space.limit", space->where, "'%s' %s", space->entry.name, text.data);
    kiln_buffer_free(&text);
    return KILN_ERROR_LIMIT;
}
