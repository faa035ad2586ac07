#include "system/path.h"

#include "core/buffer.h"
#include "core/text.h"

#include <uv.h>

#define LIST_SEPARATOR ":"

enum {
    MOST_LINKS_FOLLOWED = 40,
    LONGEST_HOME = 4096
};

bool kiln_path_is_absolute(const char *path) {
    return path[0] == '/';
}

bool kiln_is_absolute_anywhere(const char *path) {
    char letter = kiln_to_lower(path[0]);
    bool has_drive = letter >= 'a' && letter <= 'z' && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
    return has_drive || path[0] == '/' || path[0] == '\\';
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

/* Null unless `path` is a link. */
static const char *link_target(kiln_arena *arena, const char *path) {
    uv_fs_t request;
    const char *target = NULL;
    if (uv_fs_readlink(NULL, &request, path, NULL) == 0)
        target = kiln_path_join(arena, kiln_path_folder(arena, path), request.ptr);
    uv_fs_req_cleanup(&request);
    return target;
}

static const char *future_path(kiln_arena *arena, const char *path, unsigned *links_left) {
    const char *real = kiln_path_real(arena, path);
    if (real)
        return real;
    const char *folder = kiln_path_folder(arena, path);
    if (strcmp(folder, path) == 0)
        return path;
    const char *name = path + strlen(folder) + strspn(path + strlen(folder), "/");
    path = kiln_path_normal(arena, kiln_path_join(arena, future_path(arena, folder, links_left), name));
    const char *target = *links_left ? link_target(arena, path) : NULL;
    if (!target)
        return path;
    --*links_left;
    return future_path(arena, target, links_left);
}

const char *kiln_path_future(kiln_arena *arena, const char *path) {
    return future_path(arena, kiln_path_absolute(arena, path), &(unsigned){MOST_LINKS_FOLLOWED});
}

bool kiln_path_is_within(const char *folder, const char *path) {
    kiln_arena arena = {0};
    const char *real = kiln_path_real(&arena, path);
    const char *way = real ? kiln_path_relative(&arena, folder, real) : "..";
    bool is_within = !kiln_text_equal(way, "..") && !kiln_starts_with(way, "../");
    kiln_arena_free(&arena);
    return is_within;
}

const char *kiln_path_expand_home(kiln_arena *arena, const char *path) {
    char home[LONGEST_HOME];
    if (!kiln_starts_with(path, "~/") || uv_os_homedir(home, &(size_t){sizeof home}) != 0)
        return path;
    return kiln_arena_format(arena, "%s%s", home, path + 1);
}

void kiln_expand_home_in_variables(void) {
    uv_env_item_t *variables;
    int count;
    if (uv_os_environ(&variables, &count) != 0)
        return;
    kiln_arena arena = {0};
    for (int i = 0; i < count; i++)
        if (kiln_starts_with(variables[i].name, "KILN_") && *variables[i].value == '~')
            uv_os_setenv(variables[i].name, kiln_path_expand_home(&arena, variables[i].value));
    kiln_arena_free(&arena);
    uv_os_free_environ(variables, count);
}

void kiln_path_list_places(kiln_arena *arena, const char *variable, const char *name, kiln_text_list *places) {
    const char *list = getenv(variable);
    while (list && *(list += strspn(list, LIST_SEPARATOR))) {
        size_t length = strcspn(list, LIST_SEPARATOR);
        const char *folder = kiln_path_absolute(arena, kiln_arena_copy(arena, list, length));
        KILN_PUSH(*places, name ? kiln_path_join(arena, folder, name) : folder);
        list += length;
    }
}
