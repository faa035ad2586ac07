/* The list, in a folder of loose files, of those that Kiln wrote there and for which build. */
#ifndef KILN_OUTPUT_FILE_LIST_H
#define KILN_OUTPUT_FILE_LIST_H

#include "core/buffer.h"
#include "core/memory.h"

typedef struct kiln_listed_file {
    const char *path;          /* From the folder. */
    const char *target, *name; /* Empty in a list of version 1. */
    uint64_t checksum;         /* Of the code. */
} kiln_listed_file;

typedef struct kiln_listed_build {
    const char *project, *library; /* From the folder. Empty in a list of version 1, which has only paths. */
    uint64_t settings;             /* A checksum. */
    KILN_ARRAY(kiln_listed_file) files;
} kiln_listed_build;

typedef KILN_ARRAY(kiln_listed_build) kiln_file_list;

/* Passes over lines that it cannot read, and paths that could lead out of the folder. */
kiln_file_list kiln_file_list_parse(const char *text, kiln_arena *arena);
/* Sorts each build's files, and leaves out builds that have none. */
void kiln_file_list_write(const kiln_file_list *list, kiln_buffer *text);
void kiln_file_list_free(kiln_file_list *list);

#endif
