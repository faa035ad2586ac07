/* Making a source file's text fit for the compiler without moving any line. */
#ifndef KILN_SOURCE_TEXT_H
#define KILN_SOURCE_TEXT_H

#include "core/buffer.h"
#include "core/memory.h"
#include "core/report.h"

typedef struct kiln_source_fault {
    const char *message; /* Null if there is no fault. */
    kiln_location where; /* Without its file. */
} kiln_source_fault;

/* kiln_decode_file, and then what is not ASCII is blanked in each comment that is not UTF-8. After a fault the text is
 * of no use. */
kiln_source_fault kiln_source_decode(kiln_buffer *file, kiln_arena *arena);

typedef enum kiln_path_use {
    KILN_PATH_INCLUDED,
    KILN_PATH_TESTED, /* By __has_include. */
    KILN_PATH_IMPORTED,
} kiln_path_use;

typedef struct kiln_written_path {
    kiln_span path; /* Between its quotes or angle brackets. */
    bool angled;
    kiln_path_use use;
} kiln_written_path;

/* The next path from `from` on that is written out plainly. Comments are searched too. */
bool kiln_source_find_path(kiln_span text, size_t from, kiln_written_path *found);

/* The #version line that decoded text starts with, without its LF. The data is null if there is none. */
kiln_span kiln_source_find_version(const char *text);

/* Gives the paths of #include lines forward slashes, which are all that other compilers take everywhere. */
void kiln_source_turn_slashes(kiln_buffer *text);

/* The embedded compiler ignores `#pragma once`. Where the next one is from `from` on, to the end of "once". */
bool kiln_source_find_pragma_once(kiln_span text, size_t from, kiln_span *pragma);

#endif
