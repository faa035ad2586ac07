/* Diagnostics kept as bytes, to store, send, compare and report later. */
#ifndef KILN_CORE_LOG_H
#define KILN_CORE_LOG_H

#include "core/buffer.h"
#include "core/report.h"

void kiln_log_add(kiln_buffer *log, const kiln_diagnostic *diagnostic);
/* A reporter that adds to `log`. */
kiln_reporter kiln_log_reporter(kiln_buffer *log);
/* False at the end. The diagnostic points into the log. */
bool kiln_log_next(kiln_cursor *log, kiln_diagnostic *diagnostic);
void kiln_log_replay(kiln_span log, const kiln_reporter *reporter);

#endif
