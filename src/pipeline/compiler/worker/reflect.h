#ifndef KILN_WORKER_REFLECT_H
#define KILN_WORKER_REFLECT_H

#include "core/buffer.h"
#include "core/report.h"

/* Appends everything that a module declares, as spirv/reflection.h describes. Fails only if it is damaged. */
bool kiln_reflect(kiln_span module, const char *source_name, const kiln_reporter *reporter, kiln_buffer *declared);

#endif
