/* Making a source file's text fit for the compiler without moving any line. */
#ifndef KILN_SOURCE_TEXT_H
#define KILN_SOURCE_TEXT_H

#include "core/buffer.h"

/* UTF-8 without a byte order mark, with every line ended by LF. So checkouts from different systems build alike. */
void kiln_source_normalize(kiln_buffer *text);

/* Gives the paths of #include lines forward slashes, which are all that other compilers take everywhere. */
void kiln_source_turn_slashes(kiln_buffer *text);

/* The embedded compiler ignores `#pragma once`. Where the next one is from `from` on, to the end of "once". */
bool kiln_source_find_pragma_once(kiln_span text, size_t from, kiln_span *pragma);

#endif
