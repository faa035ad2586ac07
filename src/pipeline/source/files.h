/* Source files, each read once and made fit for its kind of compiler, and the small files that Kiln puts among them. */
#ifndef KILN_SOURCE_FILES_H
#define KILN_SOURCE_FILES_H

#include "pipeline/source/sources.h"
#include "pipeline/source/text.h"

/* What a wrapper for the embedded compiler includes. */
#define KILN_WRAPPED_SPELLING "the wrapped file"

typedef struct kiln_source_file {
    const char *name;
    int error; /* Why it could not be read. */
    bool is_folder;
    kiln_source_fault fault; /* Why it is not text. A compiler that reaches it then meets an #error. */
    kiln_blob *text;
    kiln_scan scan;
    struct kiln_source_file *wrapped; /* For a wrapper: what it goes around. */
    struct kiln_source_file *guarded; /* For a file with #pragma once: its wrapper, which includers get instead. */
    KILN_ARRAY(struct kiln_source_file *) named; /* Files that Kiln wrote the paths of in this one. */
} kiln_source_file;

/* Zero, with `desc` and `is_external` set, is empty. */
typedef struct kiln_source_files {
    const kiln_sources_desc *desc;
    bool is_external; /* Such compilers need other texts and names. */
    kiln_arena arena;
    kiln_table on_disk, from_callback, first_names;
    KILN_ARRAY(kiln_source_file *) all;
} kiln_source_files;

void kiln_source_files_free(kiln_source_files *files);

/* A path as a unit for an external compiler names it. */
const char *kiln_source_relative_name(kiln_source_files *files, const char *path);
/* The path by which `from` can include `target`, which from then on goes wherever it does. */
const char *kiln_source_name_in(kiln_source_files *files, kiln_source_file *from, kiln_source_file *target);

/* Never null: see `error`. */
kiln_source_file *kiln_source_from_disk(kiln_source_files *files, const char *path);
kiln_source_file *kiln_source_from_memory(kiln_source_files *files, const char *name, kiln_span bytes);
/* Null if the callback leaves it to the disk. */
kiln_source_file *kiln_source_from_callback(kiln_source_files *files, const kiln_source_file *includer,
                                            const kiln_scanned_include *include);

/* A file that Kiln wrote. The text is taken as it is. */
kiln_source_file *kiln_source_create(kiln_source_files *files, const char *name, kiln_span text);
/* A file that only includes `target`. */
kiln_source_file *kiln_source_create_link(kiln_source_files *files, const char *name, kiln_source_file *target);
/* A file whose one effect is an error at `line`. */
kiln_source_file *kiln_source_create_error(kiln_source_files *files, const char *name, uint32_t line,
                                           const char *message);

/* A copy of a file for an external compiler, with a guard around it. The same file if it has no `#pragma once`. */
kiln_source_file *kiln_source_with_guard(kiln_source_files *files, kiln_source_file *file);
/* The file to compile in place of `source`. Null if both have a #version. */
kiln_source_file *kiln_source_with_preamble(kiln_source_files *files, kiln_source_file *source, const char *preamble);

#endif
