#include "pipeline/unreal/parents.h"

#include "core/text.h"
#include "system/decode.h"

#define MAGIC "\xe7\x9e\x7f\x71\x3a\x49\xb0\xe9\x32\x91\xb3\x88\x07\x81\x38\x1b"
#define STORE_BEGIN 0x12345679U
#define STORE_END 0x87654321U
#define HAS_NUMBER 0x80000000U

/* The versions at which the layout changes. */
enum {
    OLDEST = 6,
    TAG_STORE = 8,
    CLASS_PATHS = 14,
    NO_OBJECT_PATHS = 15,
    FILTER_FLAG = 16,
    NEWEST = 17,
};

/* The tag store's tables, in the order of its counts. "Plain" ones hold names that have no number. */
enum {
    PLAIN_NAMES,
    NAMES,
    PLAIN_EXPORTS,
    EXPORTS,
    TEXTS,
    NARROW_OFFSETS,
    WIDE_OFFSETS,
    NARROW,
    WIDE,
    PLAIN_PAIRS,
    PAIRS,
    STORE_TABLES
};

typedef struct string {
    kiln_span bytes;
    bool is_wide;
} string;

typedef struct name {
    uint32_t index, number;
} name;

typedef struct tag {
    name key;
    uint32_t value;
} tag;

typedef struct derivation {
    const char *child, *parent;
} derivation;

typedef struct registry_reader {
    kiln_span file;
    kiln_cursor in;
    uint32_t version;
    bool is_filtered;
    KILN_ARRAY(string) names;
    kiln_span store[STORE_TABLES];
    KILN_ARRAY(name) value_names, export_packages; /* Their records vary in size, so they are decoded once. */
    KILN_ARRAY(tag) pairs;
    kiln_buffer package, parent;
} registry_reader;

static bool require(registry_reader *r, bool condition) {
    r->in.failed |= !condition;
    return !r->in.failed;
}

static string take_string(registry_reader *r) {
    int64_t count = (int32_t)kiln_take_u32(&r->in);
    size_t unit = count < 0 ? 2 : 1, size = (size_t)(count < 0 ? -count : count) * unit;
    const char *bytes = kiln_take(&r->in, size);
    return (string){{bytes, bytes && size ? size - unit : 0}, count < 0};
}

static name take_name(registry_reader *r) {
    name taken = {.index = kiln_take_u32(&r->in)};
    if (r->version < TAG_STORE || taken.index & HAS_NUMBER)
        taken.number = kiln_take_u32(&r->in);
    if (r->version >= TAG_STORE)
        taken.index &= ~HAS_NUMBER;
    require(r, taken.index < r->names.count);
    return taken;
}

/* Takes `count` names and returns the last. */
static name take_names(registry_reader *r, int count) {
    while (--count)
        take_name(r);
    return take_name(r);
}

static void spell_string(string text, kiln_buffer *out) {
    kiln_buffer_truncate(out, 0);
    kiln_decode(text.bytes, text.is_wide ? "UTF-16LE" : "ISO-8859-1", out);
}

static void spell_name(registry_reader *r, name spelled, kiln_buffer *out) {
    if (!require(r, spelled.index < r->names.count))
        return;
    spell_string(r->names.items[spelled.index], out);
    if (spelled.number)
        kiln_buffer_format(out, "_%u", (unsigned)(spelled.number - 1));
}

static bool is_parent_key(registry_reader *r, name key) {
    if (!require(r, key.index < r->names.count) || key.number)
        return false;
    kiln_span text = r->names.items[key.index].bytes;
    /* A name keeps the case in which the engine first met it. */
    bool same = text.size == strlen("parent");
    for (size_t i = 0; same && i < text.size; i++)
        same = kiln_to_lower(text.data[i]) == "parent"[i];
    return same;
}

static void read_name_table(registry_reader *r) {
    uint64_t offset = kiln_take_u64(&r->in);
    kiln_cursor resume = r->in;
    if (r->in.failed)
        return;
    r->in = kiln_cursor_over(r->file);
    kiln_take(&r->in, offset);
    for (uint32_t left = kiln_take_u32(&r->in); left && !r->in.failed; left--) {
        KILN_PUSH(r->names, take_string(r));
        kiln_take(&r->in, 4);
    }
    if (!r->in.failed)
        r->in = resume;
}

static void read_name_batch(registry_reader *r) {
    uint64_t count = kiln_take_u32(&r->in);
    if (!count)
        return;
    uint32_t size = kiln_take_u32(&r->in);
    kiln_take(&r->in, 8 + 8 * count);
    const unsigned char *header = (const unsigned char *)kiln_take(&r->in, 2 * count);
    kiln_cursor texts = kiln_cursor_over((kiln_span){kiln_take(&r->in, size), size});
    for (; count && require(r, !texts.failed); count--, header += 2) {
        bool is_wide = header[0] & 0x80;
        size_t length = (size_t)((header[0] & 0x7F) << 8 | header[1]) << is_wide;
        KILN_PUSH(r->names, (string){{kiln_take(&texts, length), length}, is_wide});
    }
    require(r, !texts.failed);
}

static int export_path_names(const registry_reader *r) {
    return r->version >= CLASS_PATHS ? 4 : 3;
}

static void take_table(registry_reader *r, int table, uint64_t count, int record_size) {
    uint64_t size = count * (uint64_t)record_size;
    const char *bytes = kiln_take(&r->in, size);
    r->store[table] = (kiln_span){bytes, bytes ? (size_t)size : 0};
}

static void read_tag_store(registry_reader *r) {
    require(r, kiln_take_u32(&r->in) == STORE_BEGIN);
    uint32_t counts[STORE_TABLES];
    for (int i = 0; i < STORE_TABLES; i++)
        counts[i] = kiln_take_u32(&r->in);
    take_table(r, TEXTS, kiln_take_u32(&r->in), 1);
    take_table(r, PLAIN_NAMES, counts[PLAIN_NAMES], 4);
    for (uint32_t i = 0; i < counts[NAMES] && !r->in.failed; i++)
        KILN_PUSH(r->value_names, take_name(r));
    take_table(r, PLAIN_EXPORTS, counts[PLAIN_EXPORTS], 4 * export_path_names(r));
    for (uint32_t i = 0; i < counts[EXPORTS] && !r->in.failed; i++)
        KILN_PUSH(r->export_packages, take_names(r, export_path_names(r)));
    take_table(r, NARROW_OFFSETS, counts[NARROW_OFFSETS], 4);
    take_table(r, WIDE_OFFSETS, counts[WIDE_OFFSETS], 4);
    take_table(r, NARROW, counts[NARROW], 1);
    take_table(r, WIDE, counts[WIDE], 2);
    take_table(r, PLAIN_PAIRS, counts[PLAIN_PAIRS], 8);
    for (uint32_t i = 0; i < counts[PAIRS] && !r->in.failed; i++) {
        name key = take_name(r);
        KILN_PUSH(r->pairs, (tag){key, kiln_take_u32(&r->in)});
    }
    require(r, kiln_take_u32(&r->in) == STORE_END);
}

static uint32_t stored_word(registry_reader *r, int table, uint64_t index) {
    return require(r, index < r->store[table].size / 4) ? kiln_load_u32(r->store[table].data + 4 * index) : 0;
}

static void spell_stored_string(registry_reader *r, bool is_wide, uint32_t index, kiln_buffer *out) {
    kiln_span all = r->store[is_wide ? WIDE : NARROW];
    size_t unit = is_wide ? 2 : 1, start = stored_word(r, is_wide ? WIDE_OFFSETS : NARROW_OFFSETS, index) * unit;
    size_t end = start;
    while (require(r, end < all.size) && (all.data[end] || all.data[end + unit - 1]))
        end += unit;
    if (!r->in.failed)
        spell_string((string){{all.data + start, end - start}, is_wide}, out);
}

/* Of an export path only the package, which comes last, is wanted. */
static void spell_value(registry_reader *r, uint32_t value, kiln_buffer *out) {
    uint32_t kind = value & 7, index = value >> 3;
    uint64_t last_of_export = ((uint64_t)index + 1) * (uint64_t)export_path_names(r) - 1;
    if (kind <= 1)
        spell_stored_string(r, kind == 1, index, out);
    else if (kind == 2)
        spell_name(r, (name){stored_word(r, PLAIN_NAMES, index), 0}, out);
    else if (kind == 3 && require(r, index < r->value_names.count))
        spell_name(r, r->value_names.items[index], out);
    else if (kind == 4)
        spell_name(r, (name){stored_word(r, PLAIN_EXPORTS, last_of_export), 0}, out);
    else if (kind == 5 && require(r, index < r->export_packages.count))
        spell_name(r, r->export_packages.items[index], out);
}

static void read_stored_tags(registry_reader *r) {
    uint64_t handle = kiln_take_u64(&r->in), first = (uint32_t)handle, end = first + (handle >> 32 & 0xFFFF);
    for (uint64_t i = first; i < end && !r->in.failed; i++) {
        tag pair = {0};
        if (handle >> 63)
            pair = (tag){{stored_word(r, PLAIN_PAIRS, 2 * i), 0}, stored_word(r, PLAIN_PAIRS, 2 * i + 1)};
        else if (require(r, i < r->pairs.count))
            pair = r->pairs.items[i];
        if (is_parent_key(r, pair.key))
            spell_value(r, pair.value, &r->parent);
    }
    for (uint32_t bundles = kiln_take_u32(&r->in); bundles && !r->in.failed; bundles--) {
        take_name(r);
        for (uint32_t paths = kiln_take_u32(&r->in); paths && !r->in.failed; paths--) {
            take_names(r, r->version >= NO_OBJECT_PATHS ? 2 : 1);
            take_string(r);
        }
    }
}

static void read_inline_tags(registry_reader *r) {
    for (uint32_t left = kiln_take_u32(&r->in); left && !r->in.failed; left--) {
        name key = take_name(r);
        string value = take_string(r);
        if (is_parent_key(r, key))
            spell_string(value, &r->parent);
    }
}

/* True if the asset has a parent; then `package` and `parent` are set. */
static bool read_asset(registry_reader *r) {
    /* The object path, the folder and the class come before the package; its name and outer path after. */
    name package = take_names(r, (r->version < NO_OBJECT_PATHS) + 2 + (r->version >= CLASS_PATHS) + 1);
    take_names(r, 1 + (r->version >= NO_OBJECT_PATHS && !r->is_filtered));
    kiln_buffer_truncate(&r->parent, 0);
    if (r->version >= TAG_STORE)
        read_stored_tags(r);
    else
        read_inline_tags(r);
    uint64_t chunks = kiln_take_u32(&r->in);
    kiln_take(&r->in, 4 * chunks + 4);
    /* Other classes may use the tag for something that is not an asset. */
    if (!strchr(kiln_buffer_text(&r->parent), '/'))
        return false;
    spell_name(r, package, &r->package);
    return !r->in.failed;
}

static int by_child(const void *a, const void *b) {
    const derivation *left = a, *right = b;
    int order = strcmp(left->child, right->child);
    return order ? order : strcmp(left->parent, right->parent);
}

/* A package may hold several instances, so between packages a second parent or a cycle is no fault. Those links are
 * dropped, after sorting, so that the order of the records does not decide which. */
static void read_assets(registry_reader *r, kiln_unreal_parents *parents) {
    kiln_arena arena = {0};
    KILN_ARRAY(derivation) all = {0};
    for (uint32_t left = kiln_take_u32(&r->in); left && !r->in.failed; left--)
        if (read_asset(r))
            KILN_PUSH(all, (derivation){kiln_arena_text(&arena, kiln_buffer_text(&r->package)),
                                        kiln_arena_text(&arena, kiln_buffer_text(&r->parent))});
    kiln_sort(all.items, all.count, sizeof *all.items, by_child);
    for (size_t i = 0; i < all.count; i++)
        kiln_unreal_parents_add(parents, all.items[i].child, all.items[i].parent, KILN_NOWHERE, NULL);
    free(all.items);
    kiln_arena_free(&arena);
}

bool kiln_unreal_is_registry(kiln_span bytes) {
    return bytes.size >= strlen(MAGIC) && memcmp(bytes.data, MAGIC, strlen(MAGIC)) == 0;
}

kiln_result kiln_unreal_registry_parse(kiln_span bytes, const char *path, kiln_unreal_parents *parents,
                                       const kiln_reporter *reporter) {
    registry_reader r = {.file = bytes, .in = kiln_cursor_over(bytes)};
    kiln_location where = KILN_IN_FILE(path);
    kiln_take(&r.in, strlen(MAGIC));
    r.version = kiln_take_u32(&r.in);
    if (!r.in.failed && (r.version < OLDEST || r.version > NEWEST))
        return KILN_FAIL(reporter, KILN_ERROR_VERSION, "unreal.version", where,
                         "asset registry version %u is untested; Kiln reads %d to %d. Give --registry a file of "
                         "`child,parent` lines instead",
                         (unsigned)r.version, OLDEST, NEWEST);
    r.is_filtered = r.version >= FILTER_FLAG && kiln_take_u32(&r.in);
    const char *section = "names";
    if (r.version < TAG_STORE)
        read_name_table(&r);
    else
        read_name_batch(&r);
    if (!r.in.failed && r.version >= TAG_STORE) {
        section = "tags";
        read_tag_store(&r);
    }
    section = r.in.failed ? section : "assets";
    kiln_result result = KILN_OK;
    read_assets(&r, parents);
    if (r.in.failed)
        result = KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "unreal.registry", where,
                           "the asset registry is truncated or damaged: its %s cannot be read past byte %zu", section,
                           (size_t)(r.in.at - bytes.data));
    free(r.names.items);
    free(r.value_names.items);
    free(r.export_packages.items);
    free(r.pairs.items);
    kiln_buffer_free(&r.package);
    kiln_buffer_free(&r.parent);
    return result;
}
