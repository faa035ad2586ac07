/* Diagnostics of background work: kept while they are true, and reported once however many shaders share them. */
#ifndef KILN_LIVE_ERRORS_H
#define KILN_LIVE_ERRORS_H

#include "runtime/live/live.h"

/* A list of diagnostics, never changed once made. Only the first one's references count. */
typedef struct kiln_messages {
    struct kiln_messages *next, *last;
    size_t references;
    kiln_id id;
    kiln_diagnostic diagnostic;
    char texts[];
} kiln_messages;

/* Something that is wrong with a map for as long as its holder lasts; with an OK result, only warnings. */
typedef struct kiln_standing_error {
    kiln_ring in_live, in_map;
    kiln_live_map *map; /* Null unless it stands. It does not keep the map, so it must not outlast it. */
    kiln_result result;
    kiln_messages *messages;
} kiln_standing_error;

/* Gathers diagnostics, without the lock. It must stay in place. */
typedef struct kiln_collector {
    kiln_reporter reporter;
    kiln_live *live;
    kiln_messages *messages;
} kiln_collector;

void kiln_collector_begin(kiln_live *live, kiln_collector *collector);
/* Both accept null. */
kiln_messages *kiln_messages_share(kiln_messages *messages);
void kiln_messages_release(kiln_live *live, kiln_messages *messages);

/* Does nothing if it stands already. Shares the messages. */
void kiln_standing_error_set(kiln_live_map *map, kiln_standing_error *error, kiln_result result,
                             kiln_messages *messages);
void kiln_standing_error_clear(kiln_standing_error *error);
kiln_result kiln_map_error(const kiln_live_map *map);

/* report.c */

/* Reports one that is new. False if there was none. Releases the lock. */
bool kiln_live_report_next(kiln_live *live);

#endif
