/* Calling COM objects from C. An object starts with a pointer to its table of methods, and each method takes the object
 * first. */
#ifndef KILN_HOST_COM_H
#define KILN_HOST_COM_H

#include "pipeline/compiler/host/library.h"

typedef int32_t kiln_hresult; /* Negative for a failure. */
#define KILN_E_FAIL ((kiln_hresult)0x80004005)
#define KILN_E_NOINTERFACE ((kiln_hresult)0x80004002)
#define KILN_E_FILE_NOT_FOUND ((kiln_hresult)0x80070002)

enum {
    KILN_COM_QUERY_INTERFACE,
    KILN_COM_ADD_REF,
    KILN_COM_RELEASE,
    KILN_COM_UNKNOWN_SLOTS
};

static inline kiln_plugin_function kiln_com_slot(void *object, int slot) {
    return (*(kiln_plugin_function **)object)[slot];
}

/* Accepts null. */
static inline void kiln_com_release(void *object) {
    if (object)
        ((uint32_t(*)(void *))kiln_com_slot(object, KILN_COM_RELEASE))(object);
}

/* Appends the bytes of a blob, which may be null, and releases it. Text loses the NUL at its end. */
static inline void kiln_com_take_blob(void *blob, int unknown_slots, bool is_text, kiln_buffer *out) {
    if (!blob)
        return;
    const char *data = ((const char *(*)(void *))kiln_com_slot(blob, unknown_slots))(blob);
    size_t size = ((size_t(*)(void *))kiln_com_slot(blob, unknown_slots + 1))(blob);
    while (is_text && size && !data[size - 1])
        size--;
    kiln_buffer_add(out, data, size);
    kiln_com_release(blob);
}

#endif
