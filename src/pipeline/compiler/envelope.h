/* A batch, or its outcomes, sealed for the way to another machine:
 *
 *     batch:     "KLNB", u32 version, compiler, external compiler, u32 time limit, frames, u64 checksum
 *     outcomes:  "KLNR", u32 version, digest of the sealed batch, frames, u64 checksum */
#ifndef KILN_COMPILER_ENVELOPE_H
#define KILN_COMPILER_ENVELOPE_H

#include "core/sealed.h"
#include "system/digest.h"

typedef struct kiln_envelope {
    kiln_digest compiler;
    kiln_digest external; /* Zero if the embedded compiler does the work. */
    uint32_t timeout_ms;  /* For each task. */
} kiln_envelope;

/* The short name that farms know a pair of compilers by. */
typedef struct kiln_tool_name {
    char text[33];
} kiln_tool_name;

kiln_tool_name kiln_tool_name_of(const kiln_digest *compiler, const kiln_digest *external);

/* Begin an empty buffer, add frames, and call kiln_sealed_end. */
void kiln_envelope_begin_batch(kiln_buffer *bytes, const kiln_envelope *envelope);
void kiln_envelope_begin_outcomes(kiln_buffer *bytes, const kiln_digest *batch);

/* These give null, or what is wrong, as in "it is ...". */
const char *kiln_envelope_open_batch(kiln_span bytes, kiln_envelope *envelope, kiln_span *frames);
const char *kiln_envelope_open_outcomes(kiln_span bytes, const kiln_digest *batch, kiln_span *frames);

#endif
