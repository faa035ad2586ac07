/* The layout file: a sorted line `family: chunk` for each family. */
#ifndef KILN_LAYOUT_LAYOUT_FILE_H
#define KILN_LAYOUT_LAYOUT_FILE_H

#include "core/table.h"
#include "pipeline/layout/layout.h"

/* In both, `lines` maps a family to its chunk's name. Lines may come in any order, and twice, as merges leave them. */
kiln_result kiln_layout_file_read(kiln_span bytes, const char *file, kiln_arena *arena, const kiln_reporter *reporter,
                                  kiln_table *lines);
void kiln_layout_file_write(const kiln_table *lines, kiln_buffer *text);

#endif
