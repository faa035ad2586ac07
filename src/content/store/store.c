/* FOLDER/entries/<first hex digit>/<the other 63>:  the key and the value, sealed as "KLNC"
 * FOLDER/entries/usage:                             the same, with a zero key and a u64 count of bytes as its value */
#include "content/store/store.h"

#include "core/sealed.h"
#include "core/text.h"
#include "system/host.h"
#include "system/path.h"
#include "system/thread.h"

#include <stdatomic.h>

#define DEFAULT_LIMIT (UINT64_C(5) << 30)
#define LARGEST_UNCOUNTED (UINT64_C(16) << 20)
/* Marking every hit as used would cost a write for each read. */
#define USE_RESOLUTION_NS (60 * (int64_t)KILN_SECOND)
#define ABANDONED_AFTER_NS (600 * (int64_t)KILN_SECOND)

enum {
    BLOCK_SIZE = 4096
};

struct kiln_store {
    kiln_arena arena;
    const char *folder, *entries, *usage_file;
    uint64_t limit;
    atomic_uint_fast64_t uncounted;
    atomic_int write_error;
    atomic_bool warned;
};

typedef struct listed_entry {
    const char *path;
    uint64_t bytes;
    int64_t used_ns;
} listed_entry;

typedef struct entry_listing {
    kiln_arena arena;
    KILN_ARRAY(listed_entry) entries;
    uint64_t bytes;
} entry_listing;

static const kiln_sealed_format entry_format = {.magic = "KLNC", .version = 1};
static const kiln_digest usage_key = {{0}};

bool kiln_parse_size(const char *text, uint64_t *bytes) {
    double value = 0, scale = 1;
    if (!kiln_is_digit(*text))
        return false;
    for (; kiln_is_digit(*text); text++)
        value = value * 10 + (*text - '0');
    if (*text == '.')
        for (text++; kiln_is_digit(*text); text++)
            value += (*text - '0') * (scale /= 10);
    text += *text == ' ';
    static const char units[] = "kmgt";
    const char *unit = *text ? strchr(units, kiln_to_lower(*text)) : NULL;
    if (unit) {
        value *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        text += kiln_to_lower(text[1]) == 'i' ? 2 : 1;
    }
    text += kiln_to_lower(*text) == 'b';
    if (*text || value < 1 || value > 1e18)
        return false;
    *bytes = (uint64_t)value;
    return true;
}

kiln_result kiln_store_open(const char *folder, uint64_t limit, const kiln_reporter *reporter, kiln_store **out) {
    *out = NULL;
    const char *limit_text = kiln_getenv("KILN_CACHE_SIZE");
    if (!limit && limit_text && !kiln_parse_size(limit_text, &limit))
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "cache.size", KILN_NOWHERE,
                         "KILN_CACHE_SIZE is '%s', not a size such as 500M or 5G", limit_text);
    kiln_store *store = KILN_NEW(kiln_store, 1);
    folder = folder ? folder : kiln_getenv("KILN_CACHE");
    if (!folder) {
        const char *caches = kiln_user_cache_folder(&store->arena);
        folder = caches ? kiln_path_join(&store->arena, caches, "kiln") : ".kiln-cache";
    }
    store->folder = kiln_path_absolute(&store->arena, folder);
    store->entries = kiln_path_join(&store->arena, store->folder, "entries");
    store->usage_file = kiln_path_join(&store->arena, store->entries, "usage");
    store->limit = limit ? limit : DEFAULT_LIMIT;
    *out = store;
    return KILN_OK;
}

void kiln_store_close(kiln_store *store) {
    if (!store)
        return;
    kiln_store_flush(store, NULL);
    kiln_arena_free(&store->arena);
    free(store);
}

const char *kiln_store_folder(const kiln_store *store) {
    return store->folder;
}

uint64_t kiln_store_limit(const kiln_store *store) {
    return store->limit;
}

static uint64_t disk_bytes(uint64_t size) {
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
}

static kiln_buffer entry_path(const kiln_store *store, const kiln_digest *key) {
    char hex[2 * KILN_DIGEST_SIZE + 1];
    kiln_to_hex(hex, key->bytes, KILN_DIGEST_SIZE);
    kiln_buffer path = {0};
    kiln_buffer_format(&path, "%s/%c/%s", store->entries, hex[0], hex + 1);
    return path;
}

static bool read_entry(const char *path, const kiln_digest *key, kiln_buffer *value, kiln_file_state *state) {
    kiln_span body;
    if (kiln_file_read(path, value, state) || kiln_unseal(&entry_format, kiln_buffer_span(value), &body) ||
        body.size < KILN_DIGEST_SIZE || memcmp(body.data, key->bytes, KILN_DIGEST_SIZE) != 0)
        return false;
    memmove(value->data, body.data + KILN_DIGEST_SIZE, body.size - KILN_DIGEST_SIZE);
    kiln_buffer_truncate(value, body.size - KILN_DIGEST_SIZE);
    return true;
}

static bool write_entry(kiln_store *store, const char *path, const kiln_digest *key, const kiln_span *parts,
                        size_t count) {
    kiln_buffer entry = {0};
    kiln_sealed_begin(&entry, &entry_format);
    kiln_put_digest(&entry, key);
    for (size_t i = 0; i < count; i++)
        kiln_buffer_add(&entry, parts[i].data, parts[i].size);
    kiln_sealed_end(&entry);
    int error = kiln_file_write(path, kiln_buffer_span(&entry), KILN_SURVIVE_KILL);
    kiln_buffer_free(&entry);
    if (error)
        store->write_error = error;
    return !error;
}

bool kiln_store_get(kiln_store *store, const kiln_digest *key, kiln_buffer *value) {
    if (!store)
        return false;
    kiln_buffer path = entry_path(store, key);
    kiln_file_state state;
    bool found = read_entry(path.data, key, value, &state);
    int64_t now = kiln_wall_clock_ns();
    if (found && now - USE_RESOLUTION_NS > state.modified_ns)
        kiln_file_set_time(path.data, now);
    kiln_buffer_free(&path);
    return found;
}

static bool is_entry_name(const char *name) {
    size_t digits = strspn(name, "0123456789abcdef");
    return digits == 2 * KILN_DIGEST_SIZE - 1 && !name[digits];
}

/* Only what Kiln wrote is listed, so nothing else can be removed, whatever folder was named as the cache. */
static entry_listing list_entries(const kiln_store *store) {
    entry_listing list = {0};
    int64_t now = kiln_wall_clock_ns();
    for (unsigned digit = 0; digit < 16; digit++) {
        const char *folder = kiln_arena_format(&list.arena, "%s/%x", store->entries, digit);
        kiln_text_list names = {0};
        kiln_folder_list(folder, &list.arena, &names);
        for (size_t i = 0; i < names.count; i++) {
            const char *path = kiln_path_join(&list.arena, folder, names.items[i]);
            kiln_file_state state = kiln_file_stat(path);
            if (kiln_starts_with(names.items[i], KILN_TEMPORARY_PREFIX) && now - ABANDONED_AFTER_NS > state.modified_ns)
                kiln_file_remove(path);
            if (state.kind == KILN_FILE_REGULAR && is_entry_name(names.items[i])) {
                KILN_PUSH(list.entries, (listed_entry){path, disk_bytes(state.size), state.modified_ns});
                list.bytes += disk_bytes(state.size);
            }
        }
        free(names.items);
    }
    return list;
}

static void free_listing(entry_listing *list) {
    free(list->entries.items);
    kiln_arena_free(&list->arena);
}

static int compare_use(const void *a, const void *b) {
    int64_t a_used = ((const listed_entry *)a)->used_ns, b_used = ((const listed_entry *)b)->used_ns;
    return (a_used > b_used) - (a_used < b_used);
}

static void write_usage(kiln_store *store, uint64_t bytes) {
    char value[8];
    kiln_store_u64(value, bytes);
    write_entry(store, store->usage_file, &usage_key, &(kiln_span){value, sizeof value}, 1);
}

/* The caller holds the folder's lock. */
static kiln_store_usage evict(kiln_store *store, uint64_t if_over, uint64_t down_to) {
    entry_listing list = list_entries(store);
    kiln_store_usage removed = {0};
    if (list.bytes > if_over) {
        kiln_sort(list.entries.items, list.entries.count, sizeof(listed_entry), compare_use);
        for (size_t i = 0; i < list.entries.count && list.bytes - removed.bytes > down_to; i++) {
            if (kiln_file_remove(list.entries.items[i].path) == 0) {
                removed.entries++;
                removed.bytes += list.entries.items[i].bytes;
            }
        }
    }
    if (list.bytes > removed.bytes)
        write_usage(store, list.bytes - removed.bytes);
    else
        kiln_file_remove(store->usage_file);
    free_listing(&list);
    return removed;
}

/* Keeps a running total, so that a build lists the cache only when it may be full. */
static void update_total(kiln_store *store) {
    uint64_t added = atomic_exchange(&store->uncounted, 0);
    if (!added)
        return;
    kiln_folder_lock lock = kiln_folder_acquire(store->entries);
    kiln_buffer value = {0};
    bool known = read_entry(store->usage_file, &usage_key, &value, NULL) && value.size == 8;
    uint64_t bytes = known ? kiln_load_u64(value.data) + added : UINT64_MAX;
    if (bytes <= store->limit)
        write_usage(store, bytes);
    else
        evict(store, store->limit / 10 * 9, store->limit / 10 * 8);
    kiln_buffer_free(&value);
    kiln_folder_release(lock);
}

void kiln_store_put(kiln_store *store, const kiln_digest *key, kiln_span value) {
    kiln_store_put_parts(store, key, &value, 1);
}

void kiln_store_put_parts(kiln_store *store, const kiln_digest *key, const kiln_span *parts, size_t count) {
    if (!store)
        return;
    uint64_t size = KILN_SEAL_SIZE + KILN_DIGEST_SIZE;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    kiln_buffer path = entry_path(store, key);
    uint64_t added = disk_bytes(size);
    if (write_entry(store, path.data, key, parts, count) &&
        atomic_fetch_add(&store->uncounted, added) + added > KILN_MIN(store->limit / 8, LARGEST_UNCOUNTED))
        update_total(store);
    kiln_buffer_free(&path);
}

void kiln_store_flush(kiln_store *store, const kiln_reporter *reporter) {
    update_total(store);
    int error = store->write_error;
    if (error && !atomic_exchange(&store->warned, true))
        kiln_report(reporter, KILN_SEVERITY_WARNING, "cache.write", KILN_IN_FILE(store->folder),
                    "cannot write to the cache: %s; the next build will repeat this one's work",
                    kiln_os_error_text(error));
}

kiln_store_usage kiln_store_measure(kiln_store *store) {
    entry_listing list = list_entries(store);
    kiln_store_usage usage = {list.entries.count, list.bytes};
    free_listing(&list);
    return usage;
}

kiln_store_usage kiln_store_prune(kiln_store *store, uint64_t bytes) {
    kiln_folder_lock lock = kiln_folder_acquire(store->entries);
    kiln_store_usage removed = evict(store, bytes, bytes);
    kiln_folder_release(lock);
    return removed;
}
