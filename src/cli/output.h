/* Writing results: JSON, sizes, and words that a shell will read back. */
#ifndef KILN_CLI_OUTPUT_H
#define KILN_CLI_OUTPUT_H

#include "cli/command.h"

#include <jansson.h>

extern const kiln_option kiln_json_option[];

/* Null gives JSON's null, and bytes that are not UTF-8 give '?'. */
json_t *kiln_json_text(const char *text);
json_t *kiln_json_texts(const char *const *texts, size_t count);
void kiln_json_set_text(json_t *object, const char *key, const char *text);
void kiln_json_set_number(json_t *object, const char *key, uint64_t number);

/* Prints diagnostics on stderr. With --json it keeps them too, and kiln_results_end prints the one object. */
typedef struct kiln_results {
    json_t *object; /* Null without --json. */
    kiln_reporter reporter;
    void (*before_diagnostic)(void *user); /* May be null. */
    void *user;
} kiln_results;

/* `results` must stay where it is. */
void kiln_results_begin(kiln_results *results, const kiln_arguments *arguments);
kiln_exit kiln_results_end(kiln_results *results, kiln_result result);

/* "1.5 MiB". */
const char *kiln_size_text(kiln_arena *arena, uint64_t bytes);

/* printf for text from files, none of whose bytes may steer a terminal. Gives the number of bytes. */
int kiln_print(const char *format, ...) KILN_PRINTF(1, 2);

#endif
