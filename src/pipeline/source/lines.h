/* A source's lines of code: those that hold more than comments and blanks. An edit to comments leaves them as they are,
 * so a diagnostic that counts only them stays right. */
#ifndef KILN_SOURCE_LINES_H
#define KILN_SOURCE_LINES_H

#include "pipeline/compiler/bundle.h"

/* Appends the text with each byte of a comment made a space, so that nothing moves. A line break inside a comment
 * becomes a CR, since it does not end a directive. */
void kiln_blank_comments(kiln_span text, kiln_buffer *code);
/* Of the lines of code in such text, with their columns. */
kiln_digest kiln_digest_code_lines(kiln_span code);
/* Whether a #line could make the compiler's numbers other than those of the files. Then logs are not renumbered. */
bool kiln_listing_sets_lines(const kiln_listing *listing);

typedef enum kiln_numbering {
    KILN_BY_LINES_OF_CODE,
    KILN_BY_LINES_OF_FILE,
} kiln_numbering;

/* Gives a log that is numbered in the one way, numbered in the other. Null for a null log. */
kiln_blob *kiln_log_renumber(const kiln_blob *log, const kiln_bundle *bundle, kiln_numbering to);

#endif
