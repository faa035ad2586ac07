/* A space's axes, from `variants` and `axes`. */
#include "pipeline/project/space.h"

#include "core/text.h"
#include "runtime/library/query.h"

#include <math.h>

typedef struct draft {
    const kiln_node *name;
    const kiln_node *list; /* Null for a column of `variants`. */
    kiln_table values;
    uint32_t undefined_value;
} draft;

typedef struct axis_gatherer {
    kiln_space *space;
    const kiln_reporter *reporter;
    KILN_ARRAY(draft) drafts;
} axis_gatherer;

static draft *draft_for(axis_gatherer *g, const kiln_node *name) {
    for (size_t i = 0; i < g->drafts.count; i++)
        if (kiln_text_equal(g->drafts.items[i].name->text, name->text))
            return &g->drafts.items[i];
    if (g->drafts.count == KILN_MAX_AXES) {
        kiln_node_fail(name, g->reporter, "space.limit", "a shader can have at most %d axes", KILN_MAX_AXES);
        return NULL;
    }
    if (kiln_space_constant(g->space, name->text)) {
        kiln_node_fail(name, g->reporter, "project.axis", "'%s' is a setting, so it cannot be an axis too", name->text);
        return NULL;
    }
    KILN_PUSH(g->drafts, (draft){.name = name, .undefined_value = KILN_ALWAYS_DEFINED});
    return &g->drafts.items[g->drafts.count - 1];
}

static const kiln_node *cell_of(const kiln_node *row, const draft *column) {
    for (size_t i = 0; i < row->count; i++)
        if (kiln_text_equal(row->keys[i]->text, column->name->text))
            return row->items[i];
    return NULL;
}

/* A row under sorting starts with its length, since qsort passes no context. */
static int compare_rows(const void *a, const void *b) {
    const uint32_t *left = a, *right = b;
    for (uint32_t i = 1; i <= left[0]; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static bool fill_column(axis_gatherer *g, const kiln_node *rows, uint32_t column, uint32_t *cells, size_t stride) {
    draft *d = &g->drafts.items[column];
    /* Where some rows leave the column out, so may a look-up. */
    for (size_t row = 0; row < rows->count; row++)
        if (!cell_of(rows->items[row], d))
            d->undefined_value = kiln_table_intern(&d->values, kiln_span_of(""));
    for (size_t row = 0; row < rows->count; row++) {
        const kiln_node *cell = cell_of(rows->items[row], d);
        cells[row * stride] = kiln_table_intern(&d->values, kiln_span_of(cell ? kiln_node_value(cell) : ""));
        if (cell && cells[row * stride] == d->undefined_value)
            return kiln_node_fail(cell, g->reporter, "project.value",
                                  "an empty %s could not be told from the rows that leave it out", d->name->text);
    }
    return true;
}

static bool add_variants(axis_gatherer *g, const kiln_node *rows) {
    kiln_space *space = g->space;
    for (size_t row = 0; row < rows->count; row++)
        for (size_t i = 0; i < rows->items[row]->count; i++)
            if (!draft_for(g, rows->items[row]->keys[i]))
                return false;
    size_t width = g->drafts.count, stride = width + 1;
    space->column_count = (uint32_t)width;
    space->row_count = (uint32_t)rows->count;
    space->rows = KILN_ARENA_NEW(&space->arena, uint32_t, rows->count * stride);
    for (uint32_t column = 0; column < width; column++)
        if (!fill_column(g, rows, column, space->rows + 1 + column, stride))
            return false;
    for (size_t row = 0; row < rows->count; row++)
        space->rows[row * stride] = space->column_count;
    kiln_sort(space->rows, rows->count, stride * sizeof(uint32_t), compare_rows);
    for (size_t row = 0; row < rows->count; row++)
        memmove(space->rows + row * width, space->rows + row * stride + 1, width * sizeof(uint32_t));
    return true;
}

static bool add_axis(axis_gatherer *g, const kiln_node *name, const kiln_node *list) {
    draft *d = draft_for(g, name);
    if (!d)
        return false;
    if (d < g->drafts.items + g->space->column_count)
        return kiln_node_fail(name, g->reporter, "project.axis", "%s is both an axis and a column of `variants`",
                              name->text);
    kiln_table_free(&d->values);
    *d = (draft){.name = name, .list = list, .undefined_value = KILN_ALWAYS_DEFINED};
    if (list->kind == KILN_NODE_TEXT) {
        d->undefined_value = kiln_table_intern(&d->values, kiln_span_of("0"));
        kiln_table_intern(&d->values, kiln_span_of("1"));
    }
    for (size_t i = 0; i < list->count; i++)
        if (kiln_table_intern(&d->values, kiln_span_of(kiln_node_value(list->items[i]))) != i)
            return kiln_node_fail(list->items[i], g->reporter, "project.duplicate", "axis %s has the value '%s' twice",
                                  name->text, kiln_node_value(list->items[i]));
    return true;
}

static void publish(kiln_space *space, const draft *d, kiln_axis_info *info, kiln_axis *axis) {
    const char **texts = KILN_ARENA_NEW(&space->arena, const char *, d->values.count);
    double *numbers = KILN_ARENA_NEW(&space->arena, double, d->values.count);
    *info = (kiln_axis_info){d->name->text, texts, (uint32_t)d->values.count,
                             d->list && d->list->kind == KILN_NODE_TEXT, 0};
    *axis = (kiln_axis){d->name->where, d->undefined_value, numbers, {INFINITY, -INFINITY, false}, false, NULL};
    for (size_t i = 0; i < d->values.count; i++) {
        texts[i] = kiln_arena_text(&space->arena, d->values.entries[i].key.data);
        kiln_value value = kiln_value_of(texts[i], &space->texts);
        numbers[i] = value.number;
        axis->is_real |= value.is_real;
        axis->range.low = fmin(axis->range.low, value.number);
        axis->range.high = fmax(axis->range.high, value.number);
    }
}

static const uint32_t *index_values(kiln_space *space, const kiln_axis_info *axis) {
    if (!kiln_value_index_size(axis))
        return NULL;
    uint32_t *index = KILN_ARENA_NEW(&space->arena, uint32_t, kiln_value_index_size(axis));
    kiln_index_values(axis, index);
    return index;
}

bool kiln_space_gather_axes(kiln_space *space, const kiln_reporter *reporter) {
    axis_gatherer g = {.space = space, .reporter = reporter};
    const kiln_node *variants = NULL;
    for (size_t i = 0; i < space->layers.count; i++) {
        const kiln_layer *layer = space->layers.items[i].layer;
        if (space->layers.items[i].condition && (layer->axes || layer->variants))
            return kiln_node_fail(layer->condition, reporter, "project.when",
                                  "a `when` that sets `axes` or `variants` can test only `target` and settings; "
                                  "to drop some values, give it a `where`");
        variants = layer->variants ? layer->variants : variants;
    }
    bool ok = !variants || add_variants(&g, variants);
    for (size_t i = 0; i < space->layers.count; i++) {
        const kiln_node *axes = space->layers.items[i].layer->axes;
        for (size_t j = 0; ok && axes && j < axes->count; j++)
            ok = add_axis(&g, axes->keys[j], axes->items[j]);
    }
    kiln_axis_info *infos = KILN_ARENA_NEW(&space->arena, kiln_axis_info, g.drafts.count);
    space->axes = KILN_ARENA_NEW(&space->arena, kiln_axis, g.drafts.count);
    space->value_indexes = KILN_ARENA_NEW(&space->arena, const uint32_t *, g.drafts.count);
    space->entry.axes = infos;
    space->entry.axis_count = (uint32_t)g.drafts.count;
    for (size_t i = 0; i < g.drafts.count; i++) {
        publish(space, &g.drafts.items[i], &infos[i], &space->axes[i]);
        space->value_indexes[i] = index_values(space, &infos[i]);
        kiln_table_free(&g.drafts.items[i].values);
    }
    free(g.drafts.items);
    return ok;
}

const char *kiln_space_constant(const kiln_space *space, const char *name) {
    if (kiln_text_equal(name, "target"))
        return space->entry.target;
    const kiln_table_entry *setting = kiln_table_find(&space->project->settings, kiln_span_of(name));
    return setting ? setting->pointer : NULL;
}
