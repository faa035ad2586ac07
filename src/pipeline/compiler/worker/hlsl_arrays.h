#ifndef KILN_WORKER_HLSL_ARRAYS_H
#define KILN_WORKER_HLSL_ARRAYS_H

#include "core/buffer.h"

/* glslang sizes `Texture2D t[]` by its constant indices alone, so any other index may be out of bounds. This gives the
 * name, within `module`, of an array that has such an index, or null. The module does not show how an array was
 * declared, so `preprocess` is called for the text if it is needed. */
const char *kiln_find_undersized_hlsl_array(kiln_span module, void (*preprocess)(void *user, kiln_buffer *text),
                                            void *user);

#endif
