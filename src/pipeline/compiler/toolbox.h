/* The compilers that this machine has. A task names an external one only by its identity, a digest of its files; the
 * toolbox of the machine that runs the task tells the worker where that compiler is. Safe from any thread. */
#ifndef KILN_COMPILER_TOOLBOX_H
#define KILN_COMPILER_TOOLBOX_H

#include "pipeline/compiler/identify.h"
#include "pipeline/compiler/tool.h"

typedef struct kiln_toolbox kiln_toolbox;

/* Both must outlive it. */
kiln_toolbox *kiln_toolbox_create(kiln_store *store, const kiln_tool *worker);
void kiln_toolbox_destroy(kiln_toolbox *toolbox);
const kiln_tool *kiln_toolbox_worker(const kiln_toolbox *toolbox);

/* Adds to `inputs` the compiler's files and the places where it was not. Only the texts and the identity of `*out` may
 * be read, and they last as long as the toolbox. */
kiln_result kiln_toolbox_find(kiln_toolbox *toolbox, const kiln_external_request *request, kiln_inputs *inputs,
                              const kiln_reporter *reporter, const kiln_external **out);
/* Adds the slangc, dxc, fxc or glslc of that name or path. */
kiln_result kiln_toolbox_offer(kiln_toolbox *toolbox, const char *path, const kiln_reporter *reporter,
                               kiln_digest *identity);
/* Null if it has no such compiler. */
const char *kiln_toolbox_path(kiln_toolbox *toolbox, const kiln_digest *identity);

/* Call it before adding a task with these encoded options to a batch for a worker on this machine. Appends a COMPILER
 * frame if one is needed and `sent` lacks it. False if the toolbox does not have that compiler. */
bool kiln_toolbox_send_compiler(kiln_toolbox *toolbox, kiln_span options, kiln_table *sent, kiln_buffer *batch);

#endif
