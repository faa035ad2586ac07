/* Checked reads of a glTF file's data. The first fault is reported with its place in the JSON, and fails the model. */
#ifndef KILN_MODEL_ACCESS_H
#define KILN_MODEL_ACCESS_H

#include "content/model/model.h"

#define GET json_object_get

typedef struct kiln_accessor {
    double *values; /* Null after a fault. */
    uint32_t count, width;
} kiln_accessor;

void kiln_model_fail(kiln_model *model, const char *where, const char *format, ...) KILN_PRINTF(3, 4);
/* Zeroed; or null, if the model has failed or grows too large. */
void *kiln_model_allocate(kiln_model *model, uint64_t count, size_t size);
/* The object that `index` names in a top-level array, or null. */
json_t *kiln_model_item(kiln_model *model, const char *where, const char *array, const json_t *index);
/* Zero if `key` is absent. */
uint64_t kiln_model_whole(kiln_model *model, const char *where, const json_t *object, const char *key);
/* Leaves `out` alone if `key` is absent. */
void kiln_model_numbers(kiln_model *model, const char *where, const json_t *object, const char *key, float *out,
                        size_t count);
/* Its elements must have `fewest` to `most` numbers, and there must be `count` of them, unless that is zero. */
kiln_accessor kiln_model_read(kiln_model *model, const char *user, const json_t *index, uint32_t fewest, uint32_t most,
                              uint32_t count);
/* Null for points and lines too. */
kiln_primitive *kiln_model_primitive(kiln_model *model, const char *where, const json_t *json);

#endif
