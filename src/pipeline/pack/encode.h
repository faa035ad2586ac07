/* From a blob to its stream. SPIR-V gets a form in which like code is like bytes, wherever in a module it stands. */
#ifndef KILN_PACK_ENCODE_H
#define KILN_PACK_ENCODE_H

#include "core/buffer.h"

/* Appends the stream. It decodes to `bytes` exactly, or with `renumber` to what kiln_spirv_renumber gives. */
void kiln_stream_encode(kiln_span bytes, bool renumber, kiln_buffer *stream);
/* Appends the module with its ids numbered in the order of their definitions. What SPIRV-Tools cannot parse, such as a
 * module with an instruction newer than it, is appended as it is. */
void kiln_spirv_renumber(kiln_span module, kiln_buffer *out);
/* Changes when either function may give other bytes. */
const char *kiln_encoder_version(void);

#endif
