#include "pipeline/compiler/host/library.h"

bool kiln_host_find_function(const kiln_plugin *library, const char *name, void *out) {
    kiln_plugin_function function = kiln_plugin_find(library, name);
    memcpy(out, &function, sizeof function);
    return function != NULL;
}

/* With forward slashes, and with no "." and no ".." but at its start. */
static const char *normal_name(const char *path, kiln_arena *arena) {
    char *name = kiln_arena_alloc(arena, 1, strlen(path) + 2), *end = name, *floor = name;
    if (*path == '/' || *path == '\\')
        return path;
    while (*path) {
        kiln_span part = {path, strcspn(path, "/\\")};
        bool climbs = kiln_span_is(part, "..");
        path += part.size + (path[part.size] != '\0');
        if (climbs && end > floor) {
            do
                end--;
            while (end > floor && end[-1] != '/');
        } else if (part.size && !kiln_span_is(part, ".")) {
            memcpy(end, part.data, part.size);
            end += part.size;
            *end++ = '/';
            floor = climbs ? end : floor;
        }
    }
    end[end > name ? -1 : 0] = '\0';
    return name;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const kiln_host_file *)a)->name, ((const kiln_host_file *)b)->name);
}

const kiln_host_file *kiln_host_find_file(kiln_host_call *call, const char *path) {
    size_t count = call->request.file_count;
    if (!call->by_name) {
        call->by_name = KILN_ARENA_NEW(&call->arena, kiln_host_file, count);
        for (size_t i = 0; i < count; i++)
            call->by_name[i] =
                (kiln_host_file){normal_name(call->request.files[i].name, &call->arena), call->request.files[i].text};
        kiln_sort(call->by_name, count, sizeof *call->by_name, compare_names);
    }
    kiln_host_file wanted = {.name = normal_name(path, &call->arena)};
    return bsearch(&wanted, call->by_name, count, sizeof wanted, compare_names);
}

const char *kiln_host_path_beside(kiln_host_call *call, const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    return kiln_arena_format(&call->arena, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, name);
}

void kiln_host_decline(kiln_host_call *call, const char *argument) {
    call->reply.status = KILN_HOST_UNSUPPORTED;
    kiln_buffer_add_text(&call->reply.messages, argument);
}
