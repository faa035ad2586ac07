/* The resources of a pair, whose two stages are bound with one layout. */
#include "pipeline/build/pair_parts.h"

#include "core/text.h"
#include "pipeline/spirv/varyings.h"

typedef struct binding_slot {
    uint32_t numbering, set, binding;
} binding_slot;

static bool is_automatic(const kiln_paired_job *job) {
    return job->options->switches & KILN_SWITCH_AUTO_BINDINGS;
}

static bool is_block(const kiln_reflected *item) {
    return item->kind == KILN_REFLECTED_UNIFORM_BUFFER || item->kind == KILN_REFLECTED_STORAGE_BUFFER;
}

static kiln_resource use_of(const kiln_reflected *item, const kiln_resource_list *used) {
    for (const kiln_resource *use = used->items; use && use < used->items + used->count; use++)
        if (use->kind == item->kind && use->set == item->set && use->binding == item->binding)
            return *use;
    return (kiln_resource){0};
}

void kiln_pair_list_resources(kiln_pair *pair, kiln_paired_job *job, kiln_span code) {
    /* Metal binds each stage by itself. */
    if (job->options->format == KILN_CODE_MSL)
        return;
    kiln_resource_list used = kiln_spirv_used_resources(code);
    const kiln_reflected *items = job->reflection.items;
    for (size_t i = 0; i < job->reflection.count; i++) {
        if (items[i].kind >= KILN_REFLECTED_PUSH_CONSTANTS)
            continue;
        /* GLSL's stages know a block by its own name, whatever each calls its instance. */
        bool goes_by_type = is_block(&items[i]) && job->options->language == KILN_LANGUAGE_GLSL;
        kiln_placement placement = kiln_placement_of(&job->source->annotations, items[i].name);
        kiln_pair_resource resource = {
            .item = &items[i],
            .key = kiln_resource_phrase(pair->arena, items[i].kind, goes_by_type ? items[i].type : items[i].name),
            .placement = is_automatic(job) ? placement : KILN_PLACEMENT_EXPLICIT,
            .is_stated = kiln_placement_of(&job->annotations, items[i].name) == KILN_PLACEMENT_EXPLICIT,
            .has_only_register = kiln_has_only_register(&job->annotations, items[i].name),
            .use = use_of(&items[i], &used),
        };
        for (size_t j = i + 1; j < job->reflection.count && items[j].kind == KILN_REFLECTED_MEMBER; j++)
            resource.member_count++;
        KILN_PUSH(job->resources, resource);
    }
    free(used.items);
}

static binding_slot slot_of(const kiln_paired_job *job, const kiln_reflected *item) {
    return (binding_slot){kiln_numbering_of(item->kind, job->options), item->set, item->binding};
}

static kiln_span bytes_of(const binding_slot *s) {
    return (kiln_span){(const char *)s, sizeof *s};
}

static bool is_same_slot(binding_slot a, binding_slot b) {
    return kiln_span_equal(bytes_of(&a), bytes_of(&b));
}

/* A stage may declare only the members that it needs. */
static bool are_declared_alike(const kiln_pair_resource *a, const kiln_pair_resource *b) {
    if (!is_block(a->item))
        return kiln_text_equal(a->item->type, b->item->type);
    for (const kiln_reflected *ours = a->item + 1; ours <= a->item + a->member_count; ours++)
        for (const kiln_reflected *theirs = b->item + 1; theirs <= b->item + b->member_count; theirs++)
            if (ours->offset == theirs->offset &&
                (!kiln_text_equal(ours->name, theirs->name) || !kiln_text_equal(ours->type, theirs->type)))
                return false;
    return true;
}

typedef struct side {
    const kiln_paired_job *job;
    const kiln_pair_resource *resource;
} side;

/* One descriptor could serve both, but they do not look like views of one thing. */
static bool look_different(const kiln_pair_resource *a, const kiln_pair_resource *b) {
    if (a->item->kind != b->item->kind || a->item->count != 1)
        return false;
    return is_block(a->item) ? !are_declared_alike(a, b) : !kiln_text_equal(a->key, b->key);
}

/* The compiler numbers each stage by itself, so what it puts on one binding is one thing only if it looks so. */
static bool met_by_chance(const kiln_pair_resource *a, const kiln_pair_resource *b) {
    if (a->is_stated && b->is_stated)
        return false;
    return !kiln_text_equal(a->key, b->key) || !are_declared_alike(a, b);
}

static const char *describe(const kiln_pair *pair, side vertex, side pixel, const char *ending) {
    const kiln_reflected *ours = pixel.resource->item, *theirs = vertex.resource->item;
    return kiln_arena_format(pair->arena, "its %s and the vertex shader's %s are both at binding %u of set %u%s",
                             kiln_resource_phrase(pair->arena, ours->kind, ours->name),
                             kiln_resource_phrase(pair->arena, theirs->kind, theirs->name), (unsigned)ours->binding,
                             (unsigned)ours->set, ending);
}

static const char *compare(kiln_pair *pair, side vertex, side pixel, const char **warning) {
    const kiln_pair_resource *a = vertex.resource, *b = pixel.resource;
    if (kiln_text_equal(a->key, b->key) && !are_declared_alike(a, b))
        kiln_table_add(&pair->split_keys, kiln_span_of(a->key));
    if (!a->use.id || !b->use.id || !is_same_slot(slot_of(vertex.job, a->item), slot_of(pixel.job, b->item)))
        return NULL;
    bool is_fault = !kiln_may_share(&a->use, &b->use, a->has_only_register || b->has_only_register);
    bool is_chance = met_by_chance(a, b);
    if (!is_fault && !is_chance && !look_different(a, b))
        return NULL;
    if (pair->may_move && (a->placement != KILN_PLACEMENT_EXPLICIT || b->placement != KILN_PLACEMENT_EXPLICIT)) {
        pair->is_unsettled = true;
        return NULL;
    }
    if (is_chance)
        return describe(pair, vertex, pixel,
                        "; the compiler numbers each stage by itself, so set `bindings: auto` on both shaders, or give "
                        "each resource a binding of its own");
    if (is_fault)
        return describe(pair, vertex, pixel, kiln_binding_cure(pixel.job->options->language));
    if (is_automatic(vertex.job) && is_automatic(pixel.job))
        return describe(pair, vertex, pixel,
                        "; `bindings: auto` keeps the bindings that a source states, so change or remove one of them");
    *warning = describe(pair, vertex, pixel,
                        ", so they are one and the same; if they are not meant to be, give each a binding of its own, "
                        "or leave those out and set `bindings: auto`");
    return NULL;
}

const char *kiln_pair_compare_resources(kiln_pair *pair, const kiln_paired_job *vertex, const kiln_paired_job *pixel,
                                        const char **warning) {
    for (size_t i = 0; i < vertex->resources.count; i++) {
        for (size_t j = 0; j < pixel->resources.count; j++) {
            const char *fault = compare(pair, (side){vertex, &vertex->resources.items[i]},
                                        (side){pixel, &pixel->resources.items[j]}, warning);
            if (fault)
                return fault;
        }
    }
    return NULL;
}

typedef struct layout {
    kiln_pair *pair;
    kiln_table slots; /* Key -> slot. */
    kiln_table taken; /* Slots. */
} layout;

/* In OpenGL an array takes a binding for each element. */
static uint32_t width_of(const kiln_paired_job *job, const kiln_reflected *item) {
    bool is_opengl =
        job->options->environment == KILN_ENVIRONMENT_OPENGL_4_5 || job->options->format == KILN_CODE_GLSL_ES;
    return is_opengl ? KILN_MAX(item->count, 1U) : 1;
}

static bool is_free(const layout *l, binding_slot from, uint32_t width) {
    for (; width--; from.binding++)
        if (kiln_table_find(&l->taken, bytes_of(&from)))
            return false;
    return true;
}

static kiln_table_entry *entry_for(layout *l, const kiln_paired_job *job, const kiln_pair_resource *resource) {
    const char *key = resource->key;
    if (kiln_table_find(&l->pair->split_keys, kiln_span_of(key)))
        key = kiln_arena_format(l->pair->arena, "%s of stage %d", key, (int)job->options->stage);
    kiln_table_entry *entry = kiln_table_insert(&l->slots, kiln_span_of(key), NULL);
    const binding_slot *known = entry->pointer;
    if (resource->placement != KILN_PLACEMENT_IN_SET || !known || known->set == resource->item->set)
        return entry;
    key = kiln_arena_format(l->pair->arena, "%s of set %u", key, (unsigned)resource->item->set);
    return kiln_table_insert(&l->slots, kiln_span_of(key), NULL);
}

/* A resource keeps what the compiler first gave it, or takes the next binding that is free, which is then still within
 * the range that `shifts` gives its kind. */
static void place(layout *l, const kiln_paired_job *job, const kiln_pair_resource *resource) {
    kiln_table_entry *entry = entry_for(l, job, resource);
    binding_slot own = slot_of(job, resource->item), chosen = own;
    uint32_t width = width_of(job, resource->item);
    if (resource->placement != KILN_PLACEMENT_EXPLICIT && entry->pointer)
        chosen = *(const binding_slot *)entry->pointer;
    else if (resource->placement != KILN_PLACEMENT_EXPLICIT)
        while (!is_free(l, chosen, width))
            chosen.binding++;
    if (!entry->pointer)
        entry->pointer = kiln_arena_copy(l->pair->arena, &chosen, sizeof chosen);
    for (binding_slot s = chosen; width--; s.binding++)
        kiln_table_add(&l->taken, bytes_of(&s));
    if (!is_same_slot(chosen, own))
        kiln_table_add(&job->source->moves,
                       kiln_span_of(kiln_move_word(l->pair->arena, resource->item, chosen.set, chosen.binding)));
}

void kiln_pair_place_resources(kiln_pair *pair) {
    static const kiln_placement order[] = {KILN_PLACEMENT_EXPLICIT, KILN_PLACEMENT_IN_SET, KILN_PLACEMENT_FREE};
    layout l = {.pair = pair};
    for (size_t pass = 0; pass < KILN_COUNT(order); pass++) {
        for (size_t i = 0; i < pair->jobs.count; i++) {
            const kiln_paired_job *job = pair->jobs.items[i];
            for (size_t j = 0; j < job->resources.count; j++)
                if (job->resources.items[j].placement == order[pass])
                    place(&l, job, &job->resources.items[j]);
        }
    }
    kiln_table_free(&l.slots);
    kiln_table_free(&l.taken);
}
