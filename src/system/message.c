/* Apart from process.c, for children that are built without libuv. */
#include "system/process.h"

bool kiln_parent_send_message(FILE *channel, kiln_span message) {
    char size[4];
    kiln_store_u32(size, (uint32_t)message.size);
    return fwrite(size, sizeof size, 1, channel) == 1 &&
           (!message.size || fwrite(message.data, message.size, 1, channel) == 1) && fflush(channel) == 0;
}

bool kiln_parent_receive_message(size_t most, kiln_buffer *message) {
    char header[4];
    kiln_buffer_truncate(message, 0);
    if (fread(header, sizeof header, 1, stdin) != 1)
        return false;
    size_t size = kiln_load_u32(header);
    return size <= most && fread(kiln_buffer_extend(message, size), 1, size, stdin) == size;
}
