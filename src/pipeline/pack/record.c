/* Writes a family's record. Everything is numbered as it is first met, so the bytes depend on the content alone, and
 * most numbers are 0. */
#include "pipeline/pack/content.h"
#include "runtime/library/library.h"

typedef struct record_writer {
    kiln_table blobs; /* Digest and kind -> place in `uses`. */
    KILN_ARRAY(kiln_blob_use) uses;
    kiln_buffer key;
    bool has_repeats;

    const kiln_pack_map *map;
    kiln_table leaves; /* What tells leaves apart -> one of them, copied into `arena`. */
    kiln_arena arena;
} record_writer;

/* Returns how far back it was first met, or 0 if that is now. */
static uint64_t use_blob(record_writer *w, kiln_pack_blob *blob, uint32_t kind, bool is_base) {
    char key[KILN_DIGEST_SIZE + 1] = {(char)kind};
    memcpy(key + 1, blob->digest.bytes, KILN_DIGEST_SIZE);
    size_t met = w->uses.count, number = kiln_table_intern(&w->blobs, (kiln_span){key, sizeof key});
    if (number == met)
        KILN_PUSH(w->uses, (kiln_blob_use){blob, (uint8_t)kind, false});
    w->uses.items[number].is_base |= is_base;
    return met - number;
}

static uint32_t intern_leaf(void *user, uint32_t number) {
    record_writer *w = user;
    const kiln_pack_leaf *leaf = &w->map->leaves[number];
    kiln_buffer_truncate(&w->key, 0);
    kiln_put_digest(&w->key, &leaf->code->digest);
    kiln_put_span(&w->key, leaf->reflection ? kiln_digest_span(&leaf->reflection->digest) : (kiln_span){"", 0});
    kiln_put_number(&w->key, leaf->format);
    kiln_put_number(&w->key, leaf->stage);
    kiln_put_number(&w->key, leaf->environment);
    kiln_put_text(&w->key, leaf->entry);
    uint32_t interned = kiln_table_intern(&w->leaves, kiln_buffer_span(&w->key));
    kiln_table_entry *entry = &w->leaves.entries[interned];
    if (!entry->pointer)
        entry->pointer = kiln_arena_copy(&w->arena, leaf, sizeof *leaf);
    ((kiln_pack_leaf *)entry->pointer)->is_base |= leaf->is_base;
    return interned;
}

typedef struct link_writer {
    uint32_t *leaf_number1; /* From 1; 0 until it is met. */
    uint32_t branches, leaves_met, words;
    kiln_buffer links, leaves;
} link_writer;

static void put_word(link_writer *l, uint64_t word) {
    kiln_put_number(&l->links, word);
    l->words++;
}

static void put_link(record_writer *w, link_writer *l, kiln_link link) {
    uint64_t index = kiln_link_index(link);
    if (kiln_link_kind_of(link) == KILN_LINK_BRANCH) {
        index = l->branches - 1 - index;
    } else if (kiln_link_kind_of(link) == KILN_LINK_LEAF && l->leaf_number1[index]) {
        index = l->leaves_met + 1 - l->leaf_number1[index];
    } else if (kiln_link_kind_of(link) == KILN_LINK_LEAF) {
        const kiln_pack_leaf *leaf = w->leaves.entries[index].pointer;
        kiln_put_number(&l->leaves, use_blob(w, leaf->code, leaf->format, leaf->is_base));
        kiln_put_number(&l->leaves,
                        leaf->reflection ? use_blob(w, leaf->reflection, KILN_BLOB_REFLECTION, leaf->is_base) + 1 : 0);
        kiln_put_number(&l->leaves, leaf->stage);
        kiln_put_number(&l->leaves, leaf->environment);
        kiln_put_text(&l->leaves, leaf->entry);
        l->leaf_number1[index] = ++l->leaves_met;
        index = 0;
    }
    put_word(l, index << 2 | kiln_link_kind_of(link));
}

static void put_arm(record_writer *w, link_writer *l, kiln_link link, uint32_t value_count) {
    bool repeats = value_count > KILN_LONGEST_SPELLED_ARM && !w->map->spells_out_arms;
    for (uint32_t i = 0; i < (repeats ? 1 : value_count); i++)
        put_link(w, l, link);
    if (repeats)
        put_word(l, (uint64_t)(value_count - 1) << 2 | KILN_LINK_REPEAT);
    w->has_repeats |= repeats;
}

static void put_diagram(record_writer *w, kiln_buffer *out) {
    kiln_diagram diagram = kiln_diagram_remap(w->map->diagram, intern_leaf, w);
    link_writer l = {.leaf_number1 = KILN_NEW(uint32_t, w->leaves.count)};
    for (; l.branches < diagram.branches.count; l.branches++) {
        const kiln_branch *branch = &diagram.branches.items[l.branches];
        const kiln_arm *arms = &diagram.arms.items[branch->first_arm];
        put_word(&l, branch->axis);
        for (uint32_t i = 0, first = 0; i < branch->arm_count; first = arms[i++].end)
            put_arm(w, &l, arms[i].link, arms[i].end - first);
    }
    uint32_t words_of_branches = l.words;
    put_link(w, &l, diagram.root);
    kiln_put_number(out, l.leaves_met);
    kiln_buffer_add(out, l.leaves.data, l.leaves.size);
    kiln_put_number(out, words_of_branches);
    kiln_buffer_add(out, l.links.data, l.links.size);
    kiln_buffer_free(&l.leaves);
    kiln_buffer_free(&l.links);
    free(l.leaf_number1);
    kiln_diagram_free(&diagram);
    kiln_table_free(&w->leaves);
}

static void put_texts(kiln_buffer *out, const char *const *texts, size_t count) {
    kiln_put_number(out, count);
    for (size_t i = 0; i < count; i++)
        kiln_put_text(out, texts[i]);
}

static void put_map(record_writer *w, const kiln_pack_map *map, kiln_buffer *out) {
    const kiln_library_entry *shape = map->shape;
    kiln_put_text(out, shape->target);
    kiln_put_number(out, shape->permutation_count);
    kiln_put_number(out, shape->axis_count);
    for (uint32_t i = 0; i < shape->axis_count; i++) {
        kiln_put_text(out, shape->axes[i].name);
        kiln_put_number(out, shape->axes[i].is_flag);
        kiln_put_number(out, shape->axes[i].specialization_id1);
        put_texts(out, shape->axes[i].values, shape->axes[i].value_count);
        for (uint32_t value = 0; shape->axes[i].specialization_id1 && value < shape->axes[i].value_count; value++)
            kiln_put_u32(out, map->constants[i][value]);
    }
    put_texts(out, map->rules, map->rule_count);
    w->map = map;
    put_diagram(w, out);
}

static void put_entry(const kiln_pack_entry *entry, uint32_t map, kiln_buffer *out) {
    kiln_put_text(out, entry->name);
    kiln_put_number(out, map);
    kiln_put_span(out, entry->data);
    kiln_put_number(out, entry->specialization_count);
    for (uint32_t i = 0; i < entry->specialization_count; i++) {
        kiln_put_number(out, entry->specializations[i].id);
        kiln_put_u32(out, entry->specializations[i].value);
    }
}

/* Equal maps are one, so that a record does not depend on whether its entries were built together. */
typedef struct map_writer {
    kiln_table numbers; /* Address of a map -> its number. */
    KILN_ARRAY(const kiln_pack_map *) distinct;
    kiln_table identities; /* Of the first of `distinct`; they are made only when there is a doubt. */
    kiln_buffer bytes;
} map_writer;

static uint32_t intern_map(map_writer *maps, const kiln_pack_map *map) {
    kiln_digest identity = kiln_pack_map_identity(map);
    return kiln_table_intern(&maps->identities, kiln_digest_span(&identity));
}

static uint32_t number_map(record_writer *w, map_writer *maps, const kiln_pack_map *map) {
    bool is_new;
    kiln_table_entry *known =
        kiln_table_insert(&maps->numbers, (kiln_span){(const char *)&map, sizeof(void *)}, &is_new);
    if (!is_new)
        return (uint32_t)known->number;
    size_t uses_before = w->uses.count, size_before = maps->bytes.size;
    put_map(w, map, &maps->bytes);
    known->number = maps->distinct.count;
    if (maps->distinct.count && w->uses.count == uses_before) {
        for (size_t i = maps->identities.count; i < maps->distinct.count; i++)
            intern_map(maps, maps->distinct.items[i]);
        known->number = intern_map(maps, map);
    }
    if (known->number == maps->distinct.count)
        KILN_PUSH(maps->distinct, map);
    else
        kiln_buffer_truncate(&maps->bytes, size_before);
    return (uint32_t)known->number;
}

void kiln_family_write_record(kiln_pack_family *family, const kiln_pack_entry *const *entries, size_t count,
                              kiln_arena *arena) {
    record_writer w = {0};
    map_writer maps = {0};
    kiln_buffer written_entries = {0}, record = {0};
    for (size_t i = 0; i < count; i++)
        put_entry(entries[i], number_map(&w, &maps, entries[i]->map), &written_entries);
    kiln_put_text(&record, family->name);
    kiln_put_number(&record, w.uses.count);
    for (size_t i = 0; i < w.uses.count; i++)
        kiln_put_number(&record, w.uses.items[i].kind);
    kiln_put_number(&record, maps.distinct.count);
    kiln_buffer_add(&record, maps.bytes.data, maps.bytes.size);
    kiln_put_number(&record, count);
    kiln_buffer_add(&record, written_entries.data, written_entries.size);

    family->record = (kiln_span){kiln_arena_copy(arena, record.data, record.size), record.size};
    family->has_repeats = w.has_repeats;
    family->use_count = (uint32_t)w.uses.count;
    family->uses = KILN_ARENA_NEW(arena, kiln_blob_use, w.uses.count);
    for (size_t i = 0; i < w.uses.count; i++) {
        family->uses[i] = w.uses.items[i];
        kiln_put_digest(&record, &w.uses.items[i].blob->digest);
    }
    family->identity = kiln_digest_of(kiln_buffer_span(&record));

    kiln_buffer_free(&record);
    kiln_buffer_free(&written_entries);
    kiln_buffer_free(&maps.bytes);
    kiln_table_free(&maps.numbers);
    kiln_table_free(&maps.identities);
    free(maps.distinct.items);
    kiln_table_free(&w.blobs);
    kiln_buffer_free(&w.key);
    kiln_arena_free(&w.arena);
    free(w.uses.items);
}

int kiln_compare_pack_entries(const void *a, const void *b) {
    const kiln_pack_entry *left = a, *right = b;
    return kiln_compare_names(left->name, left->map->shape->target, right->name, right->map->shape->target);
}

kiln_pack_family kiln_pack_family_of_map(const kiln_pack_map *map, kiln_arena *arena) {
    kiln_pack_family family = {.name = ""};
    kiln_pack_map current = map ? *map : (kiln_pack_map){0};
    current.spells_out_arms = false;
    const kiln_pack_entry entry = {.name = "", .map = &current}, *list = &entry;
    kiln_family_write_record(&family, &list, map ? 1 : 0, arena);
    return family;
}

kiln_digest kiln_pack_map_identity(const kiln_pack_map *map) {
    kiln_arena arena = {0};
    kiln_digest identity = kiln_pack_family_of_map(map, &arena).identity;
    kiln_arena_free(&arena);
    return identity;
}
