#include "pipeline/layout/layout.h"

#include "core/text.h"

#define NOT_NUMBERED UINT32_MAX

typedef struct placement {
    const char *family, *chunk;
    uint64_t size;
    size_t index;
} placement;

static uint32_t number_of(const char *chunk) {
    size_t digits = strspn(chunk, "0123456789");
    if (chunk[digits] || digits > 4 || (digits > 1 && chunk[0] == '0'))
        return NOT_NUMBERED;
    uint32_t number = (uint32_t)strtoul(chunk, NULL, 10);
    return number < KILN_MOST_CHUNKS ? number : NOT_NUMBERED;
}

bool kiln_is_numbered_chunk(const char *name) {
    return number_of(name) != NOT_NUMBERED;
}

int kiln_compare_chunk_names(const char *a, const char *b) {
    uint32_t left = number_of(a), right = number_of(b);
    if (left != right)
        return left < right ? -1 : 1;
    return strcmp(a, b);
}

bool kiln_layout_rule_matches(const kiln_layout_rule *rule, const char *path) {
    size_t size = strlen(rule->pattern);
    return kiln_glob_match(rule->pattern, path) ||
           (size && kiln_starts_with(path, rule->pattern) && (path[size] == '/' || path[size - 1] == '/'));
}

static const char *ruled_chunk(const kiln_layout_desc *desc, const kiln_layout_family *family) {
    for (const kiln_layout_rule *rule = desc->rules; rule && rule < desc->rules + desc->rule_count; rule++)
        if (kiln_layout_rule_matches(rule, family->name) ||
            (family->path && kiln_layout_rule_matches(rule, family->path)))
            return rule->chunk;
    return NULL;
}

static int compare_largest_first(const void *a, const void *b) {
    const placement *left = a, *right = b;
    if (left->size != right->size)
        return left->size > right->size ? -1 : 1;
    return strcmp(left->family, right->family);
}

static int compare_by_chunk(const void *a, const void *b) {
    return kiln_compare_chunk_names(((const placement *)a)->chunk, ((const placement *)b)->chunk);
}

static bool is_shared_out(const placement *p) {
    return !p->chunk || kiln_is_numbered_chunk(p->chunk);
}

static uint32_t count_chunks(const kiln_layout_desc *desc, const placement *all, size_t weighed) {
    if (desc->count || !desc->size)
        return KILN_MIN(KILN_MAX(desc->count, 1), KILN_MOST_CHUNKS);
    uint64_t oversized = 0, rest = 0, in_use = 1;
    for (const placement *p = all; p < all + weighed; p++) {
        if (!is_shared_out(p))
            continue;
        in_use = KILN_MAX(in_use, p->chunk ? number_of(p->chunk) + 1 : 0);
        if (p >= all + desc->family_count)
            continue; /* A guessed size opens no chunk. */
        oversized += p->size >= desc->size;
        rest += p->size >= desc->size ? 0 : p->size;
    }
    uint64_t needed = oversized + rest / desc->size + (rest % desc->size != 0);
    return (uint32_t)KILN_MIN(KILN_MAX(in_use, needed), KILN_MOST_CHUNKS);
}

/* A partial build cannot measure the families that it leaves out, so each counts as an average one. Otherwise their
 * chunks would look empty, and every new family would go to the first. Returns the new number of placements. */
static size_t add_absent(const kiln_layout_desc *desc, const kiln_table *before, placement *all) {
    kiln_table present = {0};
    uint64_t total = 0, measured = 0;
    size_t count = desc->family_count;
    for (const placement *p = all; p < all + count; p++) {
        kiln_table_add(&present, kiln_span_of(p->family));
        total += p->size;
        measured += is_shared_out(p);
    }
    for (const kiln_table_entry *line = before->entries; line < before->entries + before->count; line++)
        if (!kiln_table_find(&present, line->key))
            all[count++] = (placement){line->key.data, line->pointer, total / KILN_MAX(measured, 1), 0};
    kiln_table_free(&present);
    return count;
}

/* Largest first, each into the emptiest chunk. So a very large family stays alone. */
static void place_the_rest(const kiln_layout_desc *desc, const kiln_table *before, placement *all, kiln_arena *arena) {
    bool sizes_matter = desc->count > 1 || (!desc->count && desc->size);
    for (placement *p = all; p < all + desc->family_count; p++)
        if (sizes_matter && is_shared_out(p))
            p->size = desc->measure ? desc->measure(desc->user, p->index) : desc->families[p->index].size;
    kiln_sort(all, desc->family_count, sizeof *all, compare_largest_first);
    size_t weighed = desc->partial && before->count ? add_absent(desc, before, all) : desc->family_count;
    uint32_t count = count_chunks(desc, all, weighed);
    uint64_t *loads = KILN_ARENA_NEW(arena, uint64_t, count);
    for (const placement *p = all; p < all + weighed; p++)
        if (p->chunk && number_of(p->chunk) < count)
            loads[number_of(p->chunk)] += KILN_MAX(p->size, 1);
    for (placement *p = all; p < all + desc->family_count; p++) {
        if (p->chunk)
            continue;
        uint32_t emptiest = 0;
        for (uint32_t i = 1; i < count; i++)
            emptiest = loads[i] < loads[emptiest] ? i : emptiest;
        loads[emptiest] += KILN_MAX(p->size, 1);
        p->chunk = kiln_arena_format(arena, "%u", (unsigned)emptiest);
    }
}

static void list_chunks(const kiln_layout_desc *desc, placement *all, const kiln_reporter *reporter,
                        kiln_layout *layout) {
    kiln_sort(all, desc->family_count, sizeof *all, compare_by_chunk);
    layout->chunks = KILN_ARENA_NEW(&layout->arena, const char *, desc->family_count);
    layout->chunk_of = KILN_ARENA_NEW(&layout->arena, uint32_t, desc->family_count);
    bool warned = false;
    for (const placement *p = all; p < all + desc->family_count; p++) {
        if (p == all || !kiln_text_equal(p->chunk, p[-1].chunk))
            layout->chunks[layout->chunk_count++] = kiln_arena_text(&layout->arena, p->chunk);
        layout->chunk_of[p->index] = layout->chunk_count - 1;
        if (!warned && desc->count && is_shared_out(p) && number_of(p->chunk) >= desc->count &&
            !ruled_chunk(desc, &desc->families[p->index])) {
            kiln_report(reporter, KILN_SEVERITY_WARNING, "layout.count", KILN_IN_FILE(desc->file),
                        "chunk %s is in use although the count is %u; families move only with --rebalance", p->chunk,
                        (unsigned)desc->count);
            warned = true;
        }
    }
}

/* One difference, in words; null if there is none. */
static const char *find_change(const kiln_table *before, const kiln_table *after, kiln_arena *arena) {
    for (size_t i = 0; i < after->count; i++) {
        const kiln_table_entry *now = &after->entries[i], *was = kiln_table_find(before, now->key);
        if (!was)
            return kiln_arena_format(arena, "'%s' is not in it", now->key.data);
        if (!kiln_text_equal(was->pointer, now->pointer))
            return kiln_arena_format(arena, "'%s' would move from chunk %s to chunk %s", now->key.data,
                                     (const char *)was->pointer, (const char *)now->pointer);
    }
    for (size_t i = 0; i < before->count; i++)
        if (!kiln_table_find(after, before->entries[i].key))
            return kiln_arena_format(arena, "'%s' no longer exists", before->entries[i].key.data);
    return NULL;
}

static kiln_result assign(const kiln_layout_desc *desc, const kiln_table *before, const kiln_reporter *reporter,
                          kiln_layout *layout) {
    placement *all = KILN_ARENA_NEW(&layout->arena, placement, desc->family_count + before->count);
    bool all_placed = true;
    for (size_t i = 0; i < desc->family_count; i++) {
        all[i] = (placement){desc->families[i].name, ruled_chunk(desc, &desc->families[i]), 0, i};
        const kiln_table_entry *line = kiln_table_find(before, kiln_span_of(all[i].family));
        if (!all[i].chunk && line && !desc->rebalance)
            all[i].chunk = line->pointer;
        all_placed &= all[i].chunk != NULL;
    }
    if (!all_placed)
        place_the_rest(desc, before, all, &layout->arena);
    list_chunks(desc, all, reporter, layout);

    kiln_table after = {0};
    for (size_t i = 0; desc->partial && i < before->count; i++)
        kiln_table_insert(&after, before->entries[i].key, NULL)->pointer = before->entries[i].pointer;
    for (size_t i = 0; i < desc->family_count; i++)
        kiln_table_insert(&after, kiln_span_of(all[i].family), NULL)->pointer = (void *)all[i].chunk;
    const char *change = find_change(before, &after, &layout->arena);
    layout->changed = change != NULL;
    kiln_layout_file_write(&after, &layout->text);
    kiln_table_free(&after);
    if (change && desc->locked)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "layout.locked", KILN_IN_FILE(desc->file),
                         "the layout would change, and --locked forbids that: %s", change);
    return KILN_OK;
}

kiln_result kiln_layout_assign(const kiln_layout_desc *desc, const kiln_reporter *reporter, kiln_layout *layout) {
    *layout = (kiln_layout){0};
    kiln_table before = {0};
    kiln_result result = kiln_layout_file_read(desc->text, desc->file, &layout->arena, reporter, &before);
    if (!result)
        result = assign(desc, &before, reporter, layout);
    kiln_table_free(&before);
    return result;
}

void kiln_layout_free(kiln_layout *layout) {
    kiln_buffer_free(&layout->text);
    kiln_arena_free(&layout->arena);
    *layout = (kiln_layout){0};
}
