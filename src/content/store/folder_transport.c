/* A shared cache in a folder, laid out as a web server would keep it. */
#include "content/store/transport.h"

#include "system/file.h"

static void *connect_folder(const char *location, kiln_buffer *why) {
    (void)why;
    return kiln_copy_text(location);
}

static kiln_transfer_result move(const char *folder, kiln_transfer *transfer, bool writes) {
    kiln_buffer path = {0};
    kiln_buffer_format(&path, "%s/%s", folder, transfer->name);
    int error = writes ? kiln_file_write(path.data, kiln_buffer_span(&transfer->bytes), KILN_SURVIVE_KILL)
                       : kiln_file_read(path.data, &transfer->bytes, NULL);
    kiln_buffer_free(&path);
    if (!error)
        return KILN_TRANSFER_DONE;
    if (!writes && kiln_os_error_is_missing(error))
        return KILN_TRANSFER_ABSENT;
    kiln_buffer_add_text(&transfer->why, kiln_os_error_text(error));
    return KILN_TRANSFER_FAILED;
}

static kiln_transfer_result get(void *folder, kiln_transfer *transfer) {
    return move(folder, transfer, false);
}

static kiln_transfer_result put(void *folder, kiln_transfer *transfer) {
    return move(folder, transfer, true);
}

const kiln_transport kiln_folder_transport = {KILN_VERSION, connect_folder, get, put, free};
