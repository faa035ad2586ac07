#include "pipeline/unreal/split.h"

#include "core/text.h"
#include "pipeline/layout/layout.h"

/* Families that go to one part form a tree. Only its root's fields are kept up. */
typedef struct map_group {
    uint32_t leader;
    const char *part; /* Null until it is decided. */
    bool is_ruled;
    uint64_t bytes, largest; /* Estimates: of all its families, and of the largest thing that it started from. */
} map_group;

typedef struct placer {
    const kiln_unreal_pool *pool;
    const kiln_unreal_sets *families;
    const kiln_layout_desc *request;
    map_group *groups; /* By family. */
    uint32_t count;
    kiln_unreal_weight *weights; /* By family. */
    kiln_arena arena;
} placer;

/* The bytes of the smallest and the largest numbered part. */
typedef struct balance {
    uint64_t least, most;
} balance;

static uint32_t leader_of(map_group *groups, uint32_t at) {
    for (; groups[at].leader != at; at = groups[at].leader)
        groups[at].leader = groups[groups[at].leader].leader;
    return at;
}

static void decide(const placer *p, uint32_t family, const kiln_table *lines, map_group *own) {
    const char *name = kiln_unreal_set_name(p->families, family);
    for (size_t i = 0; i < p->request->rule_count && !own->part; i++) {
        own->is_ruled = kiln_layout_rule_matches(&p->request->rules[i], name);
        own->part = own->is_ruled ? p->request->rules[i].chunk : NULL;
    }
    const kiln_table_entry *line = kiln_table_find(lines, kiln_span_of(name));
    if (!own->part && line && !p->request->rebalance)
        own->part = line->pointer;
    /* It may be of a plug-in that loads before the game can open the other parts. */
    if (!own->part && *name == '/' && !kiln_starts_with(name, "/Game/"))
        own->part = KILN_UNREAL_BASE_PART;
}

/* Starts a group for each part that has families already, and one for each family that is new. */
static void start_groups(placer *p, const bool *pinned, const kiln_table *lines) {
    kiln_table leaders = {0};
    for (uint32_t i = 0; i < p->count; i++) {
        map_group *own = &p->groups[i];
        *own = (map_group){.leader = i, .part = pinned[i] ? KILN_UNREAL_BASE_PART : NULL};
        decide(p, i, lines, own);
        if (own->part) {
            bool added;
            kiln_table_entry *entry = kiln_table_insert(&leaders, kiln_span_of(own->part), &added);
            entry->number = added ? i : entry->number;
            own->leader = (uint32_t)entry->number;
        }
        map_group *leader = &p->groups[own->leader];
        leader->largest = leader->bytes += p->weights[i].bytes;
        leader->is_ruled &= own->is_ruled;
    }
    kiln_table_free(&leaders);
}

/* A part with a name may be optional content, so it takes only what it is told to. */
static bool is_named(const char *part) {
    return part && part[strspn(part, "0123456789")];
}

/* Joining saves a copy of the map. False if only the limit on a group's size stood in the way. */
static bool try_to_join(map_group *a, map_group *b, uint64_t map_bytes, uint64_t limit) {
    if (a == b || (a->part && b->part) || is_named(a->part) || is_named(b->part))
        return true;
    uint64_t bytes = a->bytes + b->bytes - map_bytes, largest = KILN_MAX(a->largest, b->largest);
    if (bytes > limit && bytes > largest + largest / 8)
        return false;
    map_group *stays = b->part ? b : a, *joins = b->part ? a : b;
    joins->leader = stays->leader;
    stays->bytes = bytes;
    stays->largest = largest;
    return true;
}

/* True if a higher limit would join no more. */
static bool join_sharers(placer *p, uint64_t limit) {
    bool is_complete = true;
    uint32_t *last_user = KILN_NEW(uint32_t, p->pool->maps.count); /* A family plus 1. */
    for (uint32_t family = 0; family < p->count; family++) {
        const kiln_unreal_ids *maps = &p->families->maps.items[family];
        for (size_t i = 0; i < maps->count; i++) {
            uint32_t map = maps->items[i], other = last_user[map];
            if (!is_named(p->groups[leader_of(p->groups, family)].part))
                last_user[map] = family + 1;
            if (!other)
                continue;
            uint64_t bytes = 0;
            for (uint32_t k = 0, size = kiln_unreal_pool_map_size(p->pool, map); k < size; k++)
                bytes += kiln_unreal_pool_shader(p->pool, kiln_unreal_pool_map_shader(p->pool, map, k)).size;
            is_complete &= try_to_join(&p->groups[leader_of(p->groups, other - 1)],
                                       &p->groups[leader_of(p->groups, family)], bytes, limit);
        }
    }
    free(last_user);
    return is_complete;
}

/* Weighs `count` sets of families. Release with free(). */
static kiln_unreal_weight *weigh_together(placer *p, const uint32_t *set_of, size_t count) {
    kiln_unreal_ids *maps = KILN_ARENA_NEW(&p->arena, kiln_unreal_ids, count);
    for (uint32_t i = 0; i < p->count; i++)
        for (size_t k = 0; k < p->families->maps.items[i].count; k++)
            KILN_PUSH(maps[set_of[i]], p->families->maps.items[i].items[k]);
    kiln_unreal_weight *weights = kiln_unreal_weigh(p->pool, maps, count);
    for (size_t i = 0; i < count; i++)
        free(maps[i].items);
    return weights;
}

/* The layout code sees each group as one family, a unit. The layout that comes back is by family again. */
static kiln_result assign_groups(placer *p, const kiln_reporter *reporter, kiln_layout *layout) {
    uint32_t *unit_of = KILN_ARENA_NEW(&p->arena, uint32_t, p->count);
    kiln_layout_family *units = KILN_ARENA_NEW(&p->arena, kiln_layout_family, p->count);
    kiln_layout_rule *rules = KILN_ARENA_NEW(&p->arena, kiln_layout_rule, p->count);
    kiln_layout_desc desc = {.families = units, .count = p->request->count, .rules = rules, .file = p->request->file};
    kiln_table decided = {0};
    for (uint32_t i = 0; i < p->count; i++) {
        const map_group *g = &p->groups[i];
        if (g->leader != i)
            continue;
        /* Not a family's name, which a rule would take for a pattern. */
        const char *name = kiln_arena_format(&p->arena, "%010u", (unsigned)i);
        unit_of[i] = (uint32_t)desc.family_count;
        units[desc.family_count++].name = name;
        if (g->is_ruled)
            rules[desc.rule_count++] = (kiln_layout_rule){name, g->part};
        else if (g->part)
            kiln_table_insert(&decided, kiln_span_of(name), NULL)->pointer = (void *)g->part;
    }
    for (uint32_t i = 0; i < p->count; i++)
        unit_of[i] = unit_of[leader_of(p->groups, i)];
    kiln_unreal_weight *joined = desc.family_count < p->count ? weigh_together(p, unit_of, desc.family_count) : NULL;
    for (size_t i = 0; i < desc.family_count; i++)
        units[i].size = (joined ? joined : p->weights)[i].bytes;
    kiln_buffer text = {0};
    kiln_layout_file_write(&decided, &text);
    desc.text = kiln_buffer_span(&text);
    kiln_result result = kiln_layout_assign(&desc, reporter, layout);
    for (uint32_t i = 0; i < p->count && !result; i++)
        unit_of[i] = layout->chunk_of[unit_of[i]];
    layout->chunk_of = kiln_arena_copy(&layout->arena, unit_of, p->count * sizeof *unit_of);
    kiln_buffer_free(&text);
    kiln_table_free(&decided);
    free(joined);
    return result;
}

static balance balance_of(placer *p, const kiln_layout *layout) {
    kiln_unreal_weight *weights = weigh_together(p, layout->chunk_of, layout->chunk_count);
    balance found = {UINT64_MAX, 0};
    for (uint32_t i = 0; i < layout->chunk_count && !is_named(layout->chunks[i]); i++)
        found = (balance){KILN_MIN(found.least, weights[i].bytes), KILN_MAX(found.most, weights[i].bytes)};
    free(weights);
    return found;
}

/* A chain of shared maps must not drag half of the game into one part. So this takes the most joining that leaves the
 * parts nearly as even as the least joining does. */
static kiln_result choose(placer *p, const kiln_reporter *reporter, kiln_layout *layout) {
    bool is_complete = join_sharers(p, 0);
    kiln_result result = assign_groups(p, reporter, layout);
    if (result || is_complete)
        return result;
    const map_group *least_joined = p->groups;
    balance even = balance_of(p, layout);
    for (uint64_t limit = 2 * even.most; limit > even.most / 16; limit /= 2) {
        p->groups = kiln_arena_copy(&p->arena, least_joined, p->count * sizeof *least_joined);
        join_sharers(p, limit);
        kiln_layout next;
        if (!assign_groups(p, NULL, &next) && next.chunk_count >= layout->chunk_count) {
            balance found = balance_of(p, &next);
            if (found.most <= even.most + even.most / 5 && found.least >= even.least - even.least / 5) {
                kiln_layout_free(layout);
                *layout = next;
                break;
            }
        }
        kiln_layout_free(&next);
    }
    return KILN_OK;
}

/* Every family gets a line of its own, so that it stays put when it stops sharing a map. */
static void write_lines(const placer *p, const kiln_table *before, kiln_layout *layout) {
    kiln_table lines = {0};
    for (size_t i = 0; p->request->partial && i < before->count; i++) {
        kiln_span name = before->entries[i].key;
        if (strspn(name.data, "0123456789ABCDEF") != name.size)
            kiln_table_insert(&lines, name, NULL)->pointer = before->entries[i].pointer;
    }
    layout->changed = before->count != lines.count + p->count || !p->request->text.size;
    for (uint32_t i = 0; i < p->count; i++) {
        kiln_span name = p->families->names.entries[i].key;
        const char *part = layout->chunks[layout->chunk_of[i]];
        kiln_table_insert(&lines, name, NULL)->pointer = (void *)part;
        const kiln_table_entry *old = kiln_table_find(before, name);
        layout->changed |= !old || !kiln_text_equal(old->pointer, part);
    }
    kiln_buffer_truncate(&layout->text, 0);
    kiln_layout_file_write(&lines, &layout->text);
    kiln_table_free(&lines);
}

kiln_result kiln_unreal_place(const kiln_unreal_pool *pool, const kiln_unreal_sets *families, const bool *pinned,
                              const kiln_layout_desc *request, const kiln_reporter *reporter, kiln_layout *layout) {
    placer p = {.pool = pool, .families = families, .request = request, .count = (uint32_t)families->maps.count};
    p.groups = KILN_ARENA_NEW(&p.arena, map_group, p.count);
    *layout = (kiln_layout){0};
    kiln_table lines = {0};
    kiln_result result = kiln_layout_file_read(request->text, request->file, &p.arena, reporter, &lines);
    if (!result) {
        p.weights = kiln_unreal_weigh(pool, families->maps.items, p.count);
        start_groups(&p, pinned, &lines);
        result = choose(&p, reporter, layout);
    }
    if (!result)
        write_lines(&p, &lines, layout);
    kiln_table_free(&lines);
    free(p.weights);
    kiln_arena_free(&p.arena);
    return result;
}
