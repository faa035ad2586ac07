/* A model that a command was given as a file or as the root hash of a pushed tree. */
#ifndef KILN_CLI_ASSET_SOURCE_H
#define KILN_CLI_ASSET_SOURCE_H

#include "cli/command.h"
#include "content/asset/transfer.h"
#include "system/temporary.h"

extern const kiln_option kiln_shared_cache_options[];

/* Opens the caches that the options or the environment name. Close it even after a failure. */
kiln_result kiln_asset_transfer_open(const kiln_arguments *arguments, bool writes, const kiln_reporter *reporter,
                                     kiln_asset_transfer *transfer);
void kiln_asset_transfer_close(kiln_asset_transfer *transfer);

/* Whether the operand is a root hash, and no file has that name. */
bool kiln_operand_is_root(const char *operand, kiln_digest *root);

/* Its paths live in the arguments' arena. */
typedef struct kiln_asset_source {
    const char *model;
    const char *project; /* The one that was pushed with it, as `kiln build` takes it. May be null. */
    const char *tree;    /* The real folder that holds both. Null unless they came by hash. */
    uint64_t fetched;    /* Blobs that came from the shared cache. */
    kiln_temporary_folder workspace;
} kiln_asset_source;

/* A root hash is laid out in a folder of the cache until the source is closed. Close it even after a failure. */
kiln_result kiln_asset_source_open(kiln_arguments *arguments, const char *operand, const kiln_reporter *reporter,
                                   kiln_asset_source *source);
void kiln_asset_source_close(kiln_asset_source *source);

#endif
