#include "pipeline/compiler/toolbox.h"

struct kiln_toolbox {
    kiln_store *store;
    const kiln_tool *worker;
};

kiln_toolbox *kiln_toolbox_create(kiln_store *store, const kiln_tool *worker) {
    kiln_toolbox *toolbox = KILN_NEW(kiln_toolbox, 1);
    *toolbox = (kiln_toolbox){store, worker};
    return toolbox;
}

void kiln_toolbox_destroy(kiln_toolbox *toolbox) {
    free(toolbox);
}

const kiln_tool *kiln_toolbox_worker(const kiln_toolbox *toolbox) {
    return toolbox->worker;
}

bool kiln_toolbox_equip(kiln_toolbox *toolbox, kiln_span options, kiln_table *sent, kiln_buffer *batch) {
    (void)toolbox, (void)options, (void)sent, (void)batch;
    return true;
}
