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
/* The array under `key`, or null. */
const json_t *kiln_model_list(kiln_model *model, const char *where, const json_t *object, const char *key);
/* The numbers in each of an accessor's elements; zero for a type that Kiln does not read. */
uint32_t kiln_model_type_width(const json_t *accessor);

typedef struct kiln_elements {
    const char *data; /* Null if they are all zero, or after a fault. */
    size_t stride, component_size;
    uint64_t type;
} kiln_elements;

/* `place` has the view and the offset, and `format` the type. */
kiln_elements kiln_model_elements(kiln_model *model, const char *where, const json_t *place, const json_t *format,
                                  uint64_t count, uint32_t width);

/* kiln_file_read, noted among the model's inputs. The model keeps the bytes. */
int kiln_model_read_file(kiln_model *model, const char *path, kiln_span *bytes);
/* Each is read once, so that what is named is what is drawn. */
kiln_span kiln_model_buffer_bytes(kiln_model *model, size_t index);
kiln_span kiln_model_image_bytes(kiln_model *model, size_t index);

/* primitive.c */

void kiln_primitive_decode(kiln_model *model, const char *where, const json_t *json, uint64_t mode, kiln_primitive *it);

/* forms.c */

/* Null for points and lines too. `mesh` is the name of the mesh that has it at `index`, or null. */
kiln_primitive *kiln_model_primitive(kiln_model *model, const char *where, const json_t *json, const kiln_digest *mesh,
                                     size_t index);

/* parts.c */

/* False for a faulty mesh, and says nothing: decoding reports the faults that matter. */
bool kiln_model_try_mesh_name(kiln_model *model, size_t mesh, kiln_digest *name);
kiln_digest kiln_model_decoded_name(const kiln_primitive *it);

#endif
