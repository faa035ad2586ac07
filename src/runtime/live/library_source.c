/* A library as a source: its patches, its successors in the same folder, and its dictionaries under a budget. */
#include "runtime/live/live.h"

#include "runtime/library/library.h"

enum {
    STAMP_SIZE = KILN_FILE_HEADER_SIZE + 12 /* The start of a manifest holds the checksum of all that it lists. */
};

typedef struct opened_library {
    kiln_library *library;
    size_t references;
    struct opened_library *below; /* Under a patch. */
    kiln_ring in_source;          /* If it is not patched. */
} opened_library;

typedef struct library_source {
    kiln_library_desc desc;
    kiln_monitor *monitor;
    opened_library *newest;
    kiln_ring roots;
    uint64_t revision;

    /* Dictionaries can be dropped only while nobody reads. */
    size_t readers;
    uint64_t allowed_bytes;
    bool must_trim;

    /* These belong to the thread that set `is_changing`. */
    bool is_changing;
    const kiln_reporter *reporter;
    char stamp[STAMP_SIZE], refused_stamp[STAMP_SIZE];
} library_source;

typedef struct library_snapshot {
    opened_library *opened;
    kiln_found_entry found;
} library_snapshot;

static void report_change(void *user, const kiln_diagnostic *diagnostic) {
    const library_source *source = user;
    if (source->reporter && source->reporter->report)
        source->reporter->report(source->reporter->user, diagnostic);
}

static void release_library(library_source *source, opened_library *opened) {
    while (opened) {
        kiln_monitor_enter(source->monitor);
        bool is_last = !KILN_DECREMENT(opened->references);
        if (is_last)
            kiln_ring_remove(&opened->in_source);
        kiln_monitor_leave(source->monitor);
        if (!is_last)
            return;
        opened_library *below = opened->below;
        kiln_library_close(opened->library);
        kiln_allocator_release(&source->desc.allocator, opened);
        opened = below;
    }
}

static uint64_t dictionary_bytes(library_source *source) {
    uint64_t bytes = 0;
    KILN_EACH(at, &source->roots) {
        bytes += atomic_load(&KILN_OWNER(at, opened_library, in_source)->library->dictionary_bytes);
    }
    return bytes;
}

/* With the lock held. The oldest library gives way first. */
static uint64_t trim_if_unread(library_source *source) {
    uint64_t bytes = dictionary_bytes(source);
    source->must_trim = bytes > source->allowed_bytes && source->readers;
    if (source->readers)
        return bytes;
    KILN_EACH(at, &source->roots) {
        if (bytes > source->allowed_bytes)
            bytes -= kiln_library_drop_dictionaries(KILN_OWNER(at, opened_library, in_source)->library,
                                                    bytes - source->allowed_bytes);
    }
    return bytes;
}

static uint64_t trim(void *user, uint64_t bytes) {
    library_source *source = user;
    kiln_monitor_enter(source->monitor);
    source->allowed_bytes = bytes;
    bytes = trim_if_unread(source);
    kiln_monitor_wake_all(source->monitor, KILN_ON_PROGRESS);
    kiln_monitor_leave(source->monitor);
    return bytes;
}

/* Gives the newest library, with a reference if one is asked for. */
static opened_library *begin_reading(library_source *source, bool keeps_library) {
    kiln_monitor_enter(source->monitor);
    while (source->must_trim)
        kiln_monitor_wait(source->monitor, KILN_ON_PROGRESS);
    source->readers++;
    opened_library *newest = source->newest;
    if (keeps_library)
        newest->references++;
    kiln_monitor_leave(source->monitor);
    return newest;
}

static void end_reading(library_source *source) {
    kiln_monitor_enter(source->monitor);
    KILN_DECREMENT(source->readers);
    trim_if_unread(source);
    kiln_monitor_wake_all(source->monitor, KILN_ON_PROGRESS);
    kiln_monitor_leave(source->monitor);
}

/* A chunk is named by its content, and finds what it needs of the base chunk by digest. */
static kiln_id code_id_of(const kiln_name *name) {
    const kiln_chunk *chunk = name->chunk;
    const char *content = chunk->owner->patch ? chunk->owner->info.identity : chunk->public.file;
    kiln_id id = kiln_id_join(kiln_id_of(content, strlen(content)), (kiln_id){{chunk->table_checksum}});
    return kiln_id_join(id, kiln_id_of(name->name, strlen(name->name)));
}

static kiln_result open_snapshot(void *user, const char *wanted, const kiln_reporter *reporter,
                                 kiln_live_snapshot *out) {
    library_source *source = user;
    library_snapshot *snapshot = kiln_allocator_zeroed(&source->desc.allocator, 1, sizeof *snapshot);
    if (!snapshot)
        return KILN_LIVE_FAIL_MEMORY(reporter);
    snapshot->opened = begin_reading(source, true);
    kiln_access access = kiln_access_begin(snapshot->opened->library, reporter ? reporter : &(kiln_reporter){0});
    kiln_result result = kiln_library_look_up(&access, snapshot->opened->library, &(kiln_shader_query){.name = wanted},
                                              &snapshot->found);
    kiln_access_end(&access);
    end_reading(source);
    if (result) {
        release_library(source, snapshot->opened);
        kiln_allocator_release(&source->desc.allocator, snapshot);
        return result;
    }
    const kiln_library_entry *entry = &snapshot->found.entry->public;
    kiln_id id = code_id_of(snapshot->found.name);
    out->handle = snapshot;
    out->axes = entry->axes;
    out->axis_count = entry->axis_count;
    out->data = entry->data;
    out->data_size = entry->data_size;
    memcpy(out->code_id, id.bits, sizeof id.bits);
    return KILN_OK;
}

static void close_snapshot(void *user, void *handle) {
    library_source *source = user;
    release_library(source, ((library_snapshot *)handle)->opened);
    kiln_allocator_release(&source->desc.allocator, handle);
}

typedef struct permutation_walk {
    const kiln_map *map;
    bool (*visit)(void *context, const uint32_t *value_indices);
    void *context;
    uint32_t chosen[KILN_MAX_AXES];
} permutation_walk;

static bool walk_from(permutation_walk *walk, kiln_link link, uint32_t axis) {
    if (kiln_link_kind_of(link) == KILN_LINK_PRUNED)
        return true;
    if (axis == walk->map->shape.axis_count)
        return walk->visit(walk->context, walk->chosen);
    const kiln_map *map = walk->map;
    const kiln_branch *branch =
        kiln_link_kind_of(link) == KILN_LINK_BRANCH ? &map->branches[kiln_link_index(link)] : NULL;
    const kiln_arm whole = {map->shape.axes[axis].value_count, link};
    const kiln_arm *arm = branch && branch->axis == axis ? &map->arms[branch->first_arm] : &whole;
    for (uint32_t first = 0; first < whole.end; first = arm++->end) {
        for (uint32_t value = first; value < arm->end && kiln_link_kind_of(arm->link) != KILN_LINK_PRUNED; value++) {
            walk->chosen[axis] = value;
            if (!walk_from(walk, arm->link, axis + 1))
                return false;
        }
    }
    return true;
}

static void list(void *user, void *handle, bool (*visit)(void *context, const uint32_t *value_indices), void *context) {
    (void)user;
    permutation_walk walk = {
        .map = ((const library_snapshot *)handle)->found.entry->map, .visit = visit, .context = context};
    walk_from(&walk, walk.map->root, 0);
}

static kiln_result fetch(void *user, const kiln_live_load *load, const kiln_shader **out) {
    const library_snapshot *snapshot = load->snapshot;
    const kiln_library *library = snapshot->opened->library;
    const kiln_leaf *leaf = NULL;
    *out = NULL;
    KILN_TRY(kiln_find_leaf(library, snapshot->found.entry, load->value_indices, load->reporter, &leaf));
    begin_reading(user, false);
    kiln_access access = kiln_access_begin(library, load->reporter);
    kiln_result result =
        kiln_load_leaf(&access, snapshot->found.family, snapshot->found.entry, leaf, load->value_indices, out);
    kiln_access_end(&access);
    end_reading(user);
    return result;
}

static bool read_start(const kiln_library *library, const char *path, char *to, size_t size) {
    kiln_library_file file;
    if (kiln_library_file_open(library, path, &file))
        return false;
    const kiln_file_reader *files = &library->desc.files;
    bool is_read = file.size >= size && (file.mapped || !files->read(files->user, file.handle, 0, size, to));
    if (is_read && file.mapped)
        memcpy(to, file.mapped, size);
    kiln_library_file_close(library, &file);
    return is_read;
}

/* Lays a patch over the newest library, or with a null path opens the folder. */
static kiln_result change_library(library_source *source, const char *patch_path) {
    opened_library *old = source->newest, *opened = kiln_allocator_zeroed(&source->desc.allocator, 1, sizeof *opened);
    if (!opened)
        return KILN_LIVE_FAIL_MEMORY(source->reporter);
    kiln_result result = patch_path ? kiln_library_mount(old->library, patch_path, &opened->library)
                                    : kiln_library_open(&source->desc, &opened->library);
    if (result) {
        kiln_allocator_release(&source->desc.allocator, opened);
        return result;
    }
    kiln_library *root = opened->library->root;
    if (!patch_path) {
        root->drops_dictionaries = true;
        memset(source->refused_stamp, 0, STAMP_SIZE);
        memcpy(source->stamp, root->manifest_bytes.data, STAMP_SIZE);
        source->desc.path = root->desc.path;
        source->desc.target = root->desc.target;
    }
    opened->references = 1;
    opened->below = patch_path ? old : NULL;
    kiln_monitor_enter(source->monitor);
    if (!patch_path)
        kiln_ring_append(&source->roots, &opened->in_source);
    source->newest = opened;
    source->revision++;
    kiln_monitor_leave(source->monitor);
    release_library(source, patch_path ? NULL : old);
    return KILN_OK;
}

static bool begin_changing(library_source *source, const kiln_reporter *reporter, bool may_wait) {
    kiln_monitor_enter(source->monitor);
    while (source->is_changing && may_wait)
        kiln_monitor_wait(source->monitor, KILN_ON_PROGRESS);
    bool is_ours = !source->is_changing;
    source->is_changing = true;
    kiln_monitor_leave(source->monitor);
    if (is_ours)
        source->reporter = reporter;
    return is_ours;
}

static void end_changing(library_source *source) {
    source->reporter = NULL;
    kiln_monitor_enter(source->monitor);
    source->is_changing = false;
    kiln_monitor_wake_all(source->monitor, KILN_ON_PROGRESS);
    kiln_monitor_leave(source->monitor);
}

static kiln_result mount(void *user, const char *patch_path, const kiln_reporter *reporter) {
    begin_changing(user, reporter, true);
    kiln_result result = change_library(user, patch_path);
    end_changing(user);
    return result;
}

/* A copy may bring the manifest first. A patched library is left alone, since opening it again would lose its patches.
 */
static bool has_chunk_arrived(const kiln_library *library) {
    char start[KILN_FILE_HEADER_SIZE];
    for (uint32_t i = 0; i < library->info.chunk_count && !library->patch; i++)
        if (library->chunks[i].public.is_missing &&
            read_start(library, library->chunks[i].file.path, start, sizeof start))
            return true;
    return false;
}

/* A library that cannot be opened may be half copied, so it is tried at every look, but reported once. */
static void look_for_successor(library_source *source) {
    const kiln_reporter *reporter = source->reporter;
    const kiln_library *library = source->newest->library;
    char stamp[STAMP_SIZE];
    source->reporter = NULL;
    if (!read_start(library, library->root->manifest.path, stamp, sizeof stamp))
        return;
    if (memcmp(stamp, source->stamp, STAMP_SIZE) == 0 && !has_chunk_arrived(library))
        return;
    source->reporter = memcmp(stamp, source->refused_stamp, STAMP_SIZE) == 0 ? NULL : reporter;
    if (change_library(source, NULL))
        memcpy(source->refused_stamp, stamp, STAMP_SIZE);
}

static void look(void *user, const kiln_reporter *reporter) {
    if (!begin_changing(user, reporter, false))
        return;
    look_for_successor(user);
    end_changing(user);
}

static uint64_t poll_library(void *user, const kiln_reporter *reporter) {
    library_source *source = user;
    (void)reporter;
    kiln_monitor_enter(source->monitor);
    uint64_t revision = source->revision;
    kiln_monitor_leave(source->monitor);
    return revision;
}

static void destroy(void *user) {
    library_source *source = user;
    kiln_allocator allocator = source->desc.allocator;
    release_library(source, source->newest);
    kiln_monitor_destroy(&allocator, source->monitor);
    kiln_allocator_release(&allocator, source);
}

kiln_result kiln_library_source_create(const kiln_library_desc *their_desc, kiln_live_source *out) {
    kiln_library_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (!out)
        return KILN_FAIL(&desc.reporter, KILN_ERROR_ARGUMENT, "live.argument", KILN_NOWHERE,
                         "a source needs somewhere to put it");
    library_source *source = kiln_allocator_zeroed(&desc.allocator, 1, sizeof *source);
    if (!source)
        return KILN_LIVE_FAIL_MEMORY(&desc.reporter);
    *source =
        (library_source){.desc = desc, .monitor = kiln_monitor_create(&desc.allocator), .allowed_bytes = UINT64_MAX};
    source->desc.struct_size = sizeof desc;
    source->desc.reporter = (kiln_reporter){report_change, source};
    kiln_result result = source->monitor ? mount(source, NULL, &desc.reporter) : KILN_LIVE_FAIL_MEMORY(&desc.reporter);
    if (result) {
        destroy(source);
        return result;
    }
    kiln_live_source ours = {.user = source,
                             .poll = poll_library,
                             .look = look,
                             .open = open_snapshot,
                             .close = close_snapshot,
                             .list = list,
                             .fetch = fetch,
                             .trim = trim,
                             .mount = mount,
                             .destroy = destroy};
    kiln_desc_write(out, &ours, sizeof ours);
    return KILN_OK;
}
