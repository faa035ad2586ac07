/* A project's `chunks:`. */
#ifndef KILN_PLAN_CHUNK_SETTINGS_H
#define KILN_PLAN_CHUNK_SETTINGS_H

#include "pipeline/layout/layout.h"
#include "pipeline/project/yaml.h"

typedef struct kiln_chunk_settings {
    uint32_t count;
    uint64_t size;
    KILN_ARRAY(kiln_layout_rule) rules;
    KILN_ARRAY(const kiln_node *) patterns; /* One for each rule. */
    const char *layout;                     /* The file's name as given. May be null. */
    bool exact;
} kiln_chunk_settings;

/* `node` may be null. Release the settings either way. */
bool kiln_chunk_settings_read(const kiln_node *node, kiln_arena *arena, const kiln_reporter *reporter,
                              kiln_chunk_settings *settings);
void kiln_chunk_settings_free(kiln_chunk_settings *settings);
/* From the project's folder. Null if there is none, and all goes into one chunk. */
const char *kiln_chunk_settings_layout_file(const kiln_chunk_settings *settings, const char *project_file,
                                            kiln_arena *arena);

#endif
