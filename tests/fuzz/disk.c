/* The linker sends Kiln's reads here (--wrap). That is faster than files, and a path in an input can reach none. */
#include "fuzz.h"

#include "core/table.h"
#include "core/text.h"
#include "system/file.h"
#include "system/path.h"

#include <errno.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_kiln_file_read(const char *path, kiln_buffer *bytes, kiln_file_state *state);
int __wrap_kiln_file_read(const char *path, kiln_buffer *bytes, kiln_file_state *state);
kiln_file_state __real_kiln_file_stat(const char *path);
kiln_file_state __wrap_kiln_file_stat(const char *path);
int __real_kiln_folder_list(const char *path, kiln_arena *arena, kiln_text_list *names);
int __wrap_kiln_folder_list(const char *path, kiln_arena *arena, kiln_text_list *names);
char *__real_kiln_path_real(kiln_arena *arena, const char *path);
char *__wrap_kiln_path_real(kiln_arena *arena, const char *path);
/* NOLINTEND(bugprone-reserved-identifier) */

enum {
    LONGEST_NAME = 200
};

static kiln_table files; /* Absolute path -> kiln_span, or null for a folder. */
static kiln_arena memory;

static const kiln_table_entry *find(const char *path) {
    kiln_arena arena = {0};
    const kiln_table_entry *entry =
        kiln_table_find(&files, kiln_span_of(kiln_path_normal(&arena, kiln_path_join(&arena, FUZZ_ROOT, path))));
    kiln_arena_free(&arena);
    return entry;
}

void fuzz_disk_add(const char *name, kiln_span bytes) {
    const char *path = kiln_path_normal(&memory, kiln_arena_format(&memory, FUZZ_ROOT "/%.*s", LONGEST_NAME, name));
    if (!kiln_starts_with(path, FUZZ_ROOT "/") || find(path))
        return;
    kiln_table_insert(&files, kiln_span_of(path), NULL)->pointer = kiln_arena_copy(&memory, &bytes, sizeof bytes);
    while (!kiln_text_equal(path, FUZZ_ROOT)) {
        path = kiln_path_folder(&memory, path);
        kiln_table_insert(&files, kiln_span_of(path), NULL)->pointer = NULL;
    }
}

void fuzz_disk_mount(const char *first_name, const void *data, size_t size) {
    const char *start = data, *end = start + size, *name = first_name, *line_end;
    for (const char *line = start; line < end && (line_end = memchr(line, '\n', (size_t)(end - line)));
         line = line_end + 1) {
        if (line_end - line < 4 || memcmp(line, "=== ", 4) != 0)
            continue;
        fuzz_disk_add(name, (kiln_span){start, (size_t)(line - start)});
        name = kiln_arena_copy(&memory, line + 4, (size_t)(line_end - line - 4));
        start = line_end + 1;
    }
    fuzz_disk_add(name, (kiln_span){start, (size_t)(end - start)});
}

void fuzz_disk_unmount(void) {
    kiln_table_free(&files);
    kiln_arena_free(&memory);
}

static kiln_file_state state_of(const kiln_table_entry *entry) {
    const kiln_span *bytes = entry ? entry->pointer : NULL;
    return bytes ? (kiln_file_state){.kind = KILN_FILE_REGULAR, .size = bytes->size}
                 : (kiln_file_state){.kind = entry ? KILN_FILE_FOLDER : KILN_FILE_MISSING};
}

kiln_file_state __wrap_kiln_file_stat(const char *path) {
    return files.count ? state_of(find(path)) : __real_kiln_file_stat(path);
}

int __wrap_kiln_file_read(const char *path, kiln_buffer *bytes, kiln_file_state *state) {
    if (!files.count)
        return __real_kiln_file_read(path, bytes, state);
    const kiln_table_entry *entry = find(path);
    const kiln_span *held = entry ? entry->pointer : NULL;
    kiln_buffer_truncate(bytes, 0);
    if (state)
        *state = state_of(entry);
    if (!held)
        return entry ? -EISDIR : -ENOENT;
    kiln_buffer_add(bytes, held->data, held->size);
    return 0;
}

int __wrap_kiln_folder_list(const char *path, kiln_arena *arena, kiln_text_list *names) {
    if (!files.count)
        return __real_kiln_folder_list(path, arena, names);
    const kiln_table_entry *folder = find(path);
    if (!folder || folder->pointer)
        return folder ? -ENOTDIR : -ENOENT;
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.entries[i].key.data, *name = kiln_path_name(file);
        if ((size_t)(name - file) == folder->key.size + 1 && kiln_starts_with(file, folder->key.data))
            KILN_PUSH(*names, kiln_arena_text(arena, name));
    }
    return 0;
}

char *__wrap_kiln_path_real(kiln_arena *arena, const char *path) {
    if (!files.count)
        return __real_kiln_path_real(arena, path);
    const kiln_table_entry *entry = find(path);
    return entry ? kiln_arena_text(arena, entry->key.data) : NULL;
}
