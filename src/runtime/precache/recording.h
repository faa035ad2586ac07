/* Recordings, for the rest of kiln::live. */
#ifndef KILN_PRECACHE_RECORDING_H
#define KILN_PRECACHE_RECORDING_H

#include "runtime/live/state.h"

/* From a valid key. Fails only with MEMORY, which is not reported. */
kiln_result kiln_recording_merge(kiln_recording *recording, kiln_span key, uint32_t runs, uint64_t first_tick);
bool kiln_recording_holds(kiln_recording *recording, kiln_id key_id);
/* Fails in the same way. */
kiln_result kiln_recording_merge_all(kiln_recording *recording, const kiln_recording *other);
kiln_span kiln_recorded_key(const kiln_recorded *recorded);

#endif
