/* What a source says about its bindings and semantics, which SPIR-V does not keep: a binding that the compiler chose
 * looks like one that the author wrote. It is read without preprocessing, from every branch that is left in the texts,
 * and where that leaves a doubt the answer is "not known". */
#ifndef KILN_COMPILER_ANNOTATIONS_H
#define KILN_COMPILER_ANNOTATIONS_H

#include "core/table.h"

#include <kiln/shader.h>

typedef struct kiln_annotations {
    kiln_table macros;  /* Name -> marks. */
    kiln_table globals; /* Name -> marks. */
    kiln_table fields;  /* "struct.member", "function.parameter" or ".function" -> its type and semantic. */
    kiln_table bases;   /* A struct's name -> that of its base. */
    bool has_locations; /* It has [[vk::location]]. */
    kiln_arena arena;
} kiln_annotations;

/* `defines` is as kiln_defines_encode gives it. */
void kiln_annotations_read(const kiln_span *texts, size_t count, kiln_span defines, kiln_annotations *annotations);
void kiln_annotations_free(kiln_annotations *annotations);

/* Names below are as reflection gives them. */

/* How much of a resource's place the source states. */
typedef enum kiln_placement {
    KILN_PLACEMENT_EXPLICIT, /* Or not known. */
    KILN_PLACEMENT_IN_SET,
    KILN_PLACEMENT_FREE,
} kiln_placement;

kiln_placement kiln_placement_of(const kiln_annotations *annotations, const char *name);
/* Whether it is placed by a register, and by nothing else. */
bool kiln_has_only_register(const kiln_annotations *annotations, const char *name);
/* Whether [[vk::location]] places what a vertex shader writes, or what a pixel shader reads. */
bool kiln_varyings_have_locations(kiln_annotations *annotations, const char *entry, kiln_stage stage);
/* That of an entry point's input or output, in capitals and with its index, such as "NORMAL0". Null if not known. */
const char *kiln_semantic_of(kiln_annotations *annotations, const char *entry, const char *name);

#endif
