/* Each new stream is compressed against the most like one that a reader of the patch has. That is always in the same
 * chunk, or in the family's old numbered one, so a game without some chunk can still use the rest. */
#include "pipeline/pack/patch.h"

#include "core/checksum.h"
#include "core/text.h"
#include "pipeline/layout/layout.h"

enum {
    MOST_COMPARED = 512,
    MOST_SOURCES = 3,
};

typedef struct source {
    kiln_patch_source kind;
    uint32_t old_name, number;
    kiln_span stream;
} source;

typedef struct planned_item {
    kiln_span stream;
    kiln_pack_blob *blob; /* Null for a record. */
    bool is_base, equals_source;
    uint32_t hops;
    source sources[MOST_SOURCES]; /* To try. The first is the one to use, in the end. */
    uint32_t source_count;
    kiln_buffer frame;
} planned_item;

typedef struct patcher {
    const kiln_content *old, *now;
    kiln_pack_level level;
    KILN_ARRAY(planned_item) items;
    kiln_table known;    /* Chunk and digest -> source. */
    kiln_table sketches; /* Digest -> kiln_sketch. */
    kiln_buffer key;
    kiln_arena arena;
} patcher;

static source old_blob(const kiln_pack_family *family, uint32_t number) {
    return (source){KILN_FROM_OLD_BLOB, family->first_entry, number, family->uses[number].blob->stream};
}

static kiln_span key_of(patcher *p, const char *chunk, const kiln_pack_blob *blob) {
    kiln_buffer_truncate(&p->key, 0);
    kiln_put_digest(&p->key, &blob->digest);
    kiln_buffer_add_text(&p->key, chunk);
    return kiln_buffer_span(&p->key);
}

static void remember(patcher *p, const char *chunk, const kiln_pack_blob *blob, source where) {
    kiln_table_insert(&p->known, key_of(p, chunk, blob), NULL)->pointer =
        kiln_arena_copy(&p->arena, &where, sizeof where);
}

static void remember_family(patcher *p, const char *chunk, const kiln_pack_family *family) {
    for (uint32_t i = 0; i < family->use_count; i++)
        remember(p, chunk, family->uses[i].blob, old_blob(family, i));
}

static const kiln_sketch *sketch_of(patcher *p, const kiln_pack_blob *blob) {
    kiln_table_entry *entry = kiln_table_insert(&p->sketches, kiln_digest_span(&blob->digest), NULL);
    if (!entry->pointer) {
        kiln_sketch sketch = kiln_sketch_of(blob->stream);
        entry->pointer = kiln_arena_copy(&p->arena, &sketch, sizeof sketch);
    }
    return entry->pointer;
}

typedef struct source_search {
    const kiln_sketch *wanted;
    uint32_t similarity;
    source best;
} source_search;

static void offer(patcher *p, source_search *s, const kiln_pack_blob *blob, source where) {
    uint32_t similarity = kiln_sketch_similarity(s->wanted, sketch_of(p, blob));
    if (similarity > s->similarity)
        *s = (source_search){s->wanted, similarity, where};
}

static void offer_family(patcher *p, source_search *s, const kiln_pack_family *family, uint32_t near, uint32_t most) {
    uint32_t first = KILN_MIN(near, family->use_count) - KILN_MIN(KILN_MIN(near, family->use_count), most / 2);
    for (uint32_t i = first; i < family->use_count && i < first + most; i++)
        offer(p, s, family->uses[i].blob, old_blob(family, i));
}

static void find_sources(patcher *p, const kiln_pack_family *family, const kiln_pack_family *was, uint32_t number,
                         size_t first_item, planned_item *now) {
    source_search among_old = {.wanted = sketch_of(p, now->blob)}, among_new = among_old;
    if (was && number < was->use_count)
        now->sources[now->source_count++] = old_blob(was, number);
    if (was)
        offer_family(p, &among_old, was, number, MOST_COMPARED);
    for (size_t i = 0, tried = 0; !was && i < p->old->family_count && tried < 8; i++) {
        if (kiln_text_equal(p->old->families[i].chunk, family->chunk)) {
            offer_family(p, &among_old, &p->old->families[i], number, MOST_COMPARED / 8);
            tried++;
        }
    }
    for (size_t i = p->items.count; i-- > first_item && i + MOST_COMPARED > p->items.count;) {
        const planned_item *earlier = &p->items.items[i];
        /* One hop is kept for the items that equal this one. */
        if (!earlier->equals_source && earlier->hops + 1 < KILN_MOST_PATCH_HOPS)
            offer(p, &among_new, earlier->blob, (source){KILN_FROM_ITEM, 0, (uint32_t)i, earlier->stream});
    }
    if (among_old.similarity)
        now->sources[now->source_count++] = among_old.best;
    if (among_new.similarity) {
        now->sources[now->source_count++] = among_new.best;
        now->hops = p->items.items[among_new.best.number].hops + 1;
    }
}

static kiln_span record_stream(patcher *p, const kiln_pack_family *family) {
    char *stream = KILN_ARENA_NEW(&p->arena, char, 1 + family->record.size);
    stream[0] = KILN_STREAM_PLAIN;
    memcpy(stream + 1, family->record.data, family->record.size);
    return (kiln_span){stream, 1 + family->record.size};
}

static void add_family(patcher *p, const kiln_pack_family *family, const kiln_pack_family *was) {
    planned_item record = {.stream = record_stream(p, family)};
    if (was) {
        record.sources[record.source_count++] =
            (source){KILN_FROM_OLD_RECORD, was->first_entry, 0, record_stream(p, was)};
        record.equals_source = kiln_span_equal(family->record, was->record);
        remember_family(p, family->chunk, was);
    }
    KILN_PUSH(p->items, record);
    size_t first_item = p->items.count;
    for (uint32_t i = 0; i < family->use_count; i++) {
        kiln_pack_blob *blob = family->uses[i].blob;
        planned_item now = {.stream = blob->stream, .blob = blob, .is_base = family->uses[i].is_base};
        const kiln_table_entry *known = kiln_table_find(&p->known, key_of(p, family->chunk, blob));
        now.equals_source = known != NULL;
        if (known) {
            now.sources[0] = *(const source *)known->pointer;
        } else {
            find_sources(p, family, was, i, first_item, &now);
            remember(p, family->chunk, blob, (source){KILN_FROM_ITEM, 0, (uint32_t)p->items.count, blob->stream});
        }
        KILN_PUSH(p->items, now);
    }
}

static void compress_item(void *user, size_t index) {
    patcher *p = user;
    planned_item *it = &p->items.items[index];
    if (it->equals_source)
        return;
    size_t least = SIZE_MAX;
    for (uint32_t i = 0; i < it->source_count && it->source_count > 1; i++) {
        size_t size = kiln_compress(it->stream, it->sources[i].stream, KILN_PACK_QUICK, &it->frame);
        if (size < least)
            it->sources[0] = it->sources[i];
        least = KILN_MIN(least, size);
    }
    kiln_buffer_free(&it->frame);
    kiln_compress(it->stream, it->sources[0].stream, p->level, &it->frame);
}

static void put_items(patcher *p, kiln_buffer *index, kiln_buffer *frames) {
    kiln_put_number(index, p->items.count);
    uint32_t old_name = 0, old_number = 0;
    for (size_t i = 0; i < p->items.count; i++) {
        planned_item *it = &p->items.items[i];
        const source *from = &it->sources[0];
        kiln_put_number(index, from->kind | (unsigned)it->is_base << 2);
        if (from->kind == KILN_FROM_ITEM) {
            kiln_put_number(index, i - 1 - from->number);
        } else if (from->kind != KILN_FROM_NOTHING) {
            kiln_put_number(index, kiln_zigzag(from->old_name - old_name));
            old_name = from->old_name;
        }
        if (from->kind == KILN_FROM_OLD_BLOB) {
            kiln_put_number(index, kiln_zigzag(from->number - old_number));
            old_number = from->number;
        }
        kiln_put_number(index, it->frame.size);
        if (it->frame.size) {
            kiln_put_number(index, it->stream.size);
            kiln_put_u32(index, (uint32_t)kiln_checksum(it->stream.data, it->stream.size));
        }
        kiln_buffer_add(frames, it->frame.data, it->frame.size);
        kiln_buffer_free(&it->frame);
    }
}

static bool is_unchanged(const kiln_pack_family *family, const kiln_pack_family *was) {
    bool same =
        was && kiln_digest_equal(&family->identity, &was->identity) && kiln_text_equal(family->chunk, was->chunk);
    for (uint32_t i = 0; same && i < family->use_count; i++)
        same = family->uses[i].is_base == was->uses[i].is_base;
    return same;
}

/* A name that moves to another family is dropped and added. */
static int order_at(const patcher *p, size_t old, size_t now) {
    if (old == p->old->entries.count || now == p->now->entries.count)
        return now == p->now->entries.count ? -1 : 1;
    const kiln_pack_entry *before = &p->old->entries.items[old], *after = &p->now->entries.items[now];
    int order = kiln_compare_pack_entries(before, after);
    return order ? order : kiln_text_equal(before->family, after->family) ? 0 : -1;
}

static void put_names(const patcher *p, kiln_buffer *index) {
    for (size_t old = 0, now = 0; now < p->now->entries.count;) {
        size_t kept = 0, dropped = 0, added = 0;
        for (; order_at(p, old, now) == 0; old++, now++)
            kept++;
        for (; old < p->old->entries.count && order_at(p, old, now) < 0; old++)
            dropped++;
        while (order_at(p, old, now + added) > 0)
            added++;
        kiln_put_number(index, kept);
        kiln_put_number(index, dropped);
        kiln_put_number(index, added);
        for (; added; added--) {
            const kiln_pack_entry *entry = &p->now->entries.items[now++];
            kiln_put_text(index, entry->name);
            kiln_put_text(index, entry->map->shape->target);
            kiln_put_text(index, entry->family);
        }
    }
}

static void put_file(const patcher *p, kiln_span index, kiln_span frames, kiln_buffer *out) {
    kiln_buffer packed = {0}, body = {0};
    kiln_compress(index, (kiln_span){0}, p->level, &packed);
    kiln_put_digest(&body, &p->old->identity);
    kiln_put_digest(&body, &p->now->identity);
    kiln_put_u32(&body, (uint32_t)packed.size);
    kiln_put_u32(&body, (uint32_t)index.size);
    kiln_put_u64(&body, kiln_checksum(packed.data, packed.size));
    kiln_buffer_add(&body, packed.data, packed.size);
    kiln_buffer_add(&body, frames.data, frames.size);
    kiln_buffer_add_text(out, KILN_PATCH_MAGIC);
    kiln_put_u32(out, kiln_content_version(p->now));
    kiln_put_u64(out, KILN_FILE_HEADER_SIZE + 16 + body.size);
    kiln_put_u64(out, kiln_checksum(body.data, body.size));
    kiln_buffer_add(out, body.data, body.size);
    kiln_buffer_free(&packed);
    kiln_buffer_free(&body);
}

void kiln_patch_write(const kiln_content *old, const kiln_content *now, bool release, const kiln_pack_options *options,
                      kiln_buffer *out) {
    patcher p = {.old = old, .now = now, .level = options->level};
    for (size_t i = 0; i < old->family_count; i++)
        remember_family(&p, old->families[i].chunk, &old->families[i]);
    kiln_buffer families = {0}, index = {0}, frames = {0};
    size_t changed = 0;
    for (const kiln_pack_family *family = now->families; family < now->families + now->family_count; family++) {
        const kiln_pack_family *was = kiln_content_family(old, family->name);
        if (is_unchanged(family, was))
            continue;
        changed++;
        /* A game may lack the named chunk that a family leaves, as when extra content becomes free. */
        if (was && !kiln_text_equal(was->chunk, family->chunk) && !kiln_is_numbered_chunk(was->chunk))
            was = NULL;
        add_family(&p, family, was);
        kiln_put_text(&families, family->name);
        kiln_put_text(&families, family->chunk);
        kiln_put_number(&families, family->use_count);
    }
    kiln_parallel_for(p.items.count, options->threads, compress_item, &p);
    kiln_put_summary(&index, now, release);
    put_items(&p, &index, &frames);
    kiln_put_number(&index, changed);
    kiln_buffer_add(&index, families.data, families.size);
    put_names(&p, &index);
    put_file(&p, kiln_buffer_span(&index), kiln_buffer_span(&frames), out);

    kiln_buffer_free(&families);
    kiln_buffer_free(&index);
    kiln_buffer_free(&frames);
    kiln_buffer_free(&p.key);
    kiln_table_free(&p.known);
    kiln_table_free(&p.sketches);
    kiln_arena_free(&p.arena);
    free(p.items.items);
}
