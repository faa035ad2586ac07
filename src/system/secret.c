#include "system/secret.h"

#include "system/decode.h"
#include "system/host.h"

bool kiln_secret_read(const char *name, kiln_arena *arena, const char **secret, kiln_buffer *why) {
    const char *text = kiln_getenv(name), *file = kiln_getenv(kiln_arena_format(arena, "%s_FILE", name));
    *secret = NULL;
    if (!text && !file)
        return true;
    kiln_buffer bytes = {0};
    int error = text ? 0 : kiln_file_read(file, &bytes, NULL);
    kiln_decode_file(&bytes);
    text = text ? text : kiln_buffer_text(&bytes);
    size_t length = strcspn(text, "\r\n");
    if (error)
        kiln_buffer_format(why, "cannot read the file that %s_FILE names: %s", name, kiln_os_error_text(error));
    else if (kiln_find_stray(kiln_buffer_span(&bytes)))
        kiln_buffer_format(why, "the file that %s_FILE names is neither UTF-8 nor UTF-16 with a byte order mark", name);
    else if (!length || text[length + strspn(text + length, "\r\n")])
        kiln_buffer_format(why, "%s must be one line", name);
    else
        *secret = kiln_arena_copy(arena, text, length);
    kiln_buffer_free(&bytes);
    return *secret != NULL;
}
