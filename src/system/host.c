#include "system/host.h"

#include "core/text.h"
#include "system/decode.h"

#include <uv.h>

enum {
    LOOPBACK_NET = 127
};

const char *kiln_getenv(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

char *kiln_program_path(kiln_arena *arena) {
    char path[4096];
    size_t size = sizeof path;
    return uv_exepath(path, &size) == 0 ? kiln_arena_copy(arena, path, size) : NULL;
}

const char *const *kiln_environment_changed(kiln_arena *arena, const char *dropped, const char *added) {
    uv_env_item_t *variables;
    int count;
    if (uv_os_environ(&variables, &count) != 0)
        abort();
    const char **all = KILN_ARENA_NEW(arena, const char *, (size_t)count + 2), **next = all;
    for (int i = 0; i < count; i++) {
        const char *setting = kiln_arena_format(arena, "%s=%s", variables[i].name, variables[i].value);
        if (!kiln_starts_with(setting, dropped))
            *next++ = setting;
    }
    *next = added;
    uv_os_free_environ(variables, count);
    return all;
}

uint64_t kiln_resident_size(void) {
    size_t size;
    return uv_resident_set_memory(&size) == 0 ? size : 0;
}

bool kiln_is_loopback(const char *host) {
    unsigned char address[4];
    return kiln_text_equal_any_case(host, "localhost") || kiln_text_equal(host, "[::1]") ||
           (uv_inet_pton(AF_INET, host, address) == 0 && address[0] == LOOPBACK_NET);
}

static kiln_result take_line(const char *text, const char *what, kiln_arena *arena, const char **secret,
                             kiln_buffer *why) {
    size_t length = strcspn(text, "\r\n");
    if (!length || text[length + strspn(text + length, "\r\n")]) {
        kiln_buffer_format(why, "%s must be one line", what);
        return KILN_ERROR_INPUT;
    }
    *secret = kiln_arena_copy(arena, text, length);
    return KILN_OK;
}

kiln_result kiln_secret_read_file(const char *path, const char *setting, kiln_arena *arena, const char **secret,
                                  kiln_buffer *why) {
    const char *what = kiln_arena_format(arena, "the file that %s names", setting);
    kiln_buffer bytes = {0};
    int error = kiln_file_read(path, &bytes, NULL);
    kiln_decode_file(&bytes);
    kiln_result result = error ? KILN_ERROR_IO : KILN_ERROR_INPUT;
    if (error)
        kiln_buffer_format(why, "cannot read %s: %s", what, kiln_os_error_text(error));
    else if (kiln_find_stray(kiln_buffer_span(&bytes)))
        kiln_buffer_format(why, "%s is neither UTF-8 nor UTF-16 with a byte order mark", what);
    else
        result = take_line(kiln_buffer_text(&bytes), what, arena, secret, why);
    kiln_buffer_free(&bytes);
    return result;
}

kiln_result kiln_secret_read(const char *name, kiln_arena *arena, const char **secret, kiln_buffer *why) {
    const char *file_variable = kiln_arena_format(arena, "%s_FILE", name);
    const char *text = kiln_getenv(name), *path = kiln_getenv(file_variable);
    *secret = NULL;
    if (text)
        return take_line(text, name, arena, secret, why);
    return path ? kiln_secret_read_file(path, file_variable, arena, secret, why) : KILN_OK;
}
