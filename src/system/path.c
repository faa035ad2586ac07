#include "system/path.h"

#include "core/buffer.h"
#include "core/text.h"

#include <uv.h>

bool kiln_path_is_absolute(const char *path) {
    return path[0] == '/';
}

char *kiln_path_with_slashes(kiln_arena *arena, const char *path) {
    char *copy = kiln_arena_text(arena, path);
    for (char *at = copy; (at = strchr(at, '\\'));)
        *at = '/';
    return copy;
}

char *kiln_path_join(kiln_arena *arena, const char *folder, const char *path) {
    if (kiln_path_is_absolute(path) || kiln_text_equal(folder, "."))
        return kiln_arena_text(arena, path);
    return kiln_arena_format(arena, kiln_ends_with(folder, "/") ? "%s%s" : "%s/%s", folder, path);
}

char *kiln_path_folder(kiln_arena *arena, const char *path) {
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    while (size && path[size - 1] != '/')
        size--;
    while (size > 1 && path[size - 1] == '/')
        size--;
    return size ? kiln_arena_copy(arena, path, size) : kiln_arena_text(arena, ".");
}

const char *kiln_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *kiln_path_normal(kiln_arena *arena, const char *path) {
    char *out = kiln_arena_alloc(arena, strlen(path) + 2, 1);
    size_t start = kiln_path_is_absolute(path) ? 1 : 0, size = start, names = 0;
    out[0] = '/';
    while (*path) {
        size_t length = strcspn(path, "/");
        bool is_parent = length == 2 && path[0] == '.' && path[1] == '.';
        if (is_parent && names) {
            while (size > start && out[--size] != '/') {
            }
            names--;
        } else if (length && !(length == 1 && path[0] == '.') && !(is_parent && start)) {
            if (size > start)
                out[size++] = '/';
            memcpy(out + size, path, length);
            size += length;
            names += !is_parent;
        }
        path += length + (path[length] == '/');
    }
    if (!size)
        out[size++] = '.';
    out[size] = '\0';
    return out;
}

char *kiln_path_real(kiln_arena *arena, const char *path) {
    uv_fs_t request;
    char *real = uv_fs_realpath(NULL, &request, path, NULL) == 0 ? kiln_arena_text(arena, request.ptr) : NULL;
    uv_fs_req_cleanup(&request);
    return real;
}

char *kiln_path_absolute(kiln_arena *arena, const char *path) {
    const char *working_folder = kiln_path_is_absolute(path) ? NULL : kiln_path_real(arena, ".");
    return kiln_path_join(arena, working_folder ? working_folder : ".", path);
}

char *kiln_path_relative(kiln_arena *arena, const char *folder, const char *path) {
    for (;;) {
        folder += *folder == '/';
        path += *path == '/';
        size_t length = strcspn(folder, "/");
        if (!length || length != strcspn(path, "/") || memcmp(folder, path, length) != 0)
            break;
        folder += length;
        path += length;
    }
    kiln_buffer way = {0};
    for (; *folder; folder += *folder == '/') {
        kiln_buffer_add_text(&way, "../");
        folder += strcspn(folder, "/");
    }
    kiln_buffer_add_text(&way, path);
    char *relative = kiln_path_normal(arena, kiln_buffer_text(&way));
    kiln_buffer_free(&way);
    return relative;
}

char *kiln_path_from_root(kiln_arena *arena, const char *root, const char *path) {
    char *normal = kiln_path_normal(arena, path);
    if (!strstr(path, ".."))
        return normal;
    const char *real = kiln_path_real(arena, kiln_path_join(arena, root, path));
    const char *normal_real = kiln_path_real(arena, kiln_path_join(arena, root, normal));
    if (!real || (normal_real && kiln_text_equal(real, normal_real)))
        return normal;
    return kiln_path_relative(arena, root, real);
}

char *kiln_next_in_path_list(const char **list, kiln_arena *arena) {
    if (!*list)
        return NULL;
    *list += strspn(*list, ":");
    size_t length = strcspn(*list, ":");
    char *folder = length ? kiln_path_absolute(arena, kiln_arena_copy(arena, *list, length)) : NULL;
    *list += length;
    return folder;
}
