/* A source with every file that it could include, frozen. A compiler sees the bundle and never the disk, so what was
 * hashed is what gets compiled, here or on another machine. */
#ifndef KILN_COMPILER_BUNDLE_H
#define KILN_COMPILER_BUNDLE_H

#include "core/memory.h"
#include "pipeline/compiler/blob.h"

#define KILN_INCLUDE_FAILS UINT32_MAX
/* Ends the name of a file that Kiln wrote to go around the real one. */
#define KILN_WRAPPER_SUFFIX " (kiln)"
/* The name of the project's folder, and of those above it, where a bundle is laid out as files. */
#define KILN_LEVEL_NAME ".k"
/* The number that a preamble's first line is given where it is put inside the source. */
#define KILN_PREAMBLE_LINE 10000000

typedef struct kiln_bundled_include {
    const char *spelling;
    bool angled;
    uint32_t file;       /* Or KILN_INCLUDE_FAILS. */
    const char *failure; /* Why, with the paths that were tried; otherwise empty. */
} kiln_bundled_include;

typedef struct kiln_bundled_file {
    const char *name;
    kiln_digest digest;
    uint32_t hazards; /* As in source/scan.h: languages in which preprocessed text would hide something of it. */
    kiln_bundled_include *includes;
    uint32_t include_count;
} kiln_bundled_file;

/* The first file is the one to compile. */
typedef struct kiln_listing {
    kiln_bundled_file *files;
    uint32_t file_count;
} kiln_listing;

typedef struct kiln_bundle {
    atomic_size_t references;
    const char *source_name;
    kiln_blob *listing; /* Its digest names the whole bundle. */
    size_t text_bytes;
    uint32_t file_count;
    kiln_blob *texts[];
} kiln_bundle;

/* Retains `texts`, one for each file. */
kiln_bundle *kiln_bundle_create(const char *source_name, const kiln_listing *listing, kiln_blob *const *texts);
kiln_bundle *kiln_bundle_retain(kiln_bundle *bundle);
void kiln_bundle_release(kiln_bundle *bundle);

/* The way from a folder to a file, both by their names in a bundle that is laid out as files. */
const char *kiln_bundle_path(kiln_arena *arena, const char *folder, const char *name);

/* The user never wrote a wrapper, so what happens in one is laid to the file that it goes around. */
void kiln_unwrap_diagnostic(kiln_diagnostic *diagnostic, kiln_arena *arena);

/* Texts point into `bytes`. False if they are malformed. */
bool kiln_listing_read(kiln_span bytes, kiln_arena *arena, kiln_listing *listing);

#endif
