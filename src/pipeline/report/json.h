/* Texts and counts as JSON, for the report and for `--json`. */
#ifndef KILN_REPORT_JSON_H
#define KILN_REPORT_JSON_H

#include <jansson.h>
#include <stdint.h>

/* Null gives JSON's null, and bytes that are not UTF-8 give '?'. */
json_t *kiln_json_text(const char *text);
json_t *kiln_json_texts(const char *const *texts, size_t count);
void kiln_json_set_text(json_t *object, const char *key, const char *text);
void kiln_json_set_number(json_t *object, const char *key, uint64_t number);

#endif
