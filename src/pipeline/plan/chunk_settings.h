/* A project's `chunks:`. */
#ifndef KILN_PLAN_CHUNK_SETTINGS_H
#define KILN_PLAN_CHUNK_SETTINGS_H

#include "pipeline/layout/layout.h"
#include "pipeline/plan/plan.h"

typedef struct kiln_chunk_settings {
    uint32_t count;
    uint64_t size;
    KILN_ARRAY(kiln_layout_rule) rules;
    KILN_ARRAY(const kiln_node *) patterns; /* One for each rule. */
    const char *layout_file;                /* From the project's folder. Null if all goes into one chunk. */
    const char *layout_path;                /* The same, absolute. */
    bool exact;
} kiln_chunk_settings;

/* Release the settings either way, and before the plan. */
kiln_result kiln_chunk_settings_read(kiln_plan *plan, kiln_chunk_settings *settings);
void kiln_chunk_settings_free(kiln_chunk_settings *settings);

#endif
