/* A child process that exchanges messages on its stdin and stdout, and shares stderr. One thread may send while another
 * receives. A message is its size, in 32 little-endian bits, and its bytes. */
#ifndef KILN_SYSTEM_PEER_H
#define KILN_SYSTEM_PEER_H

#include "core/buffer.h"

#include <stdio.h>

typedef struct kiln_peer {
    int process, socket;
} kiln_peer;

/* `arguments` ends with a null. Variables whose names start with `withheld` are not passed on. Receiving fails after
 * that many seconds of silence. Returns 0 or an error for kiln_os_error_text. */
int kiln_peer_start(const char *const *arguments, const char *withheld, uint32_t patience, kiln_peer *out);
/* Both block, and fail once the child has gone. Receiving replaces `message`. */
bool kiln_peer_send(const kiln_peer *peer, kiln_span message);
bool kiln_peer_receive(const kiln_peer *peer, size_t most, kiln_buffer *message);
/* From any thread. It also wakes those that send and receive. */
void kiln_peer_kill(const kiln_peer *peer);
/* Kills it and waits, once no other thread uses it. Appends "signal 11, Segmentation fault" or "exit status 3". */
void kiln_peer_finish(kiln_peer *peer, kiln_buffer *end);

/* The child's side: `to` is what kiln_become_worker gave. */
bool kiln_peer_read(size_t most, kiln_buffer *message);
bool kiln_peer_write(FILE *to, kiln_span message);

/* Bytes of this process that are in memory; 0 if the system will not say. */
uint64_t kiln_resident_size(void);

#endif
