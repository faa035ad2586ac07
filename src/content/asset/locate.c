/* Finding a value's line in JSON that is known to be valid, since the parser keeps no positions. */
#include "content/asset/gltf.h"

#include "system/decode.h"

#include <stdlib.h>

static const char *skip_space(const char *at, const char *end) {
    while (at < end && (unsigned char)*at <= ' ')
        at++;
    return at;
}

/* From the start of a key or a value to the start of the next, or to the bracket that closes them. */
static const char *skip_item(const char *at, const char *end) {
    size_t depth = 0;
    for (bool in_text = false; at < end; at++) {
        if (in_text && *at == '\\')
            at++;
        else if (*at == '"' || in_text)
            in_text ^= *at == '"';
        else if (*at == '[' || *at == '{')
            depth++;
        else if ((*at == ']' || *at == '}') && !depth--)
            return at;
        else if ((*at == ',' || *at == ':') && !depth)
            return skip_space(at + 1, end);
    }
    return end;
}

/* The last, as in the parser. Null if there is none. */
static const char *find_member(const char *object, const char *end, const char *key, size_t length) {
    const char *found = NULL;
    for (const char *at = skip_space(object + 1, end); *object == '{' && at < end && *at == '"';) {
        const char *value = skip_item(at, end);
        if ((size_t)(value - at) > length + 1 && memcmp(at + 1, key, length) == 0 && at[length + 1] == '"')
            found = value;
        at = skip_item(value, end);
    }
    return found;
}

static const char *find_element(const char *array, const char *end, unsigned long long index) {
    const char *at = *array == '[' ? skip_space(array + 1, end) : end;
    for (; index && at < end && *at != ']'; index--)
        at = skip_item(at, end);
    return at < end && *at != ']' ? at : NULL;
}

kiln_location kiln_gltf_locate(const kiln_gltf *gltf, const char *place) {
    kiln_location where = KILN_IN_FILE(gltf->path);
    if (!gltf->text.size)
        return where;
    const char *end = gltf->text.data + gltf->text.size, *at = skip_space(gltf->text.data, end);
    while (at && *place) {
        size_t length = strcspn(place + 1, ".[") + 1, dot = *place == '.';
        at = *place == '[' ? find_element(at, end, strtoull(place + 1, NULL, 10))
                           : find_member(at, end, place + dot, length - dot);
        place += length;
    }
    return at ? kiln_locate_in_text(gltf->path, gltf->text, at) : where;
}
