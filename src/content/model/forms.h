/* Processed forms: decoded meshes and mip chains, kept in the store under their assets' names. */
#ifndef KILN_MODEL_FORMS_H
#define KILN_MODEL_FORMS_H

#include "content/model/image.h"
#include "content/store/store.h"

typedef struct kiln_forms {
    kiln_store *store; /* May be null. */
    uint64_t made, reused;
} kiln_forms;

/* An image file's bytes as a whole mip chain. `path` is for messages. `name`, which may be null, gets a name
 * that only equal chains share. */
kiln_result kiln_forms_texture(kiln_forms *forms, kiln_span bytes, const char *path, bool srgb,
                               const kiln_reporter *reporter, kiln_image *image, kiln_digest *name);

#endif
