/* Writing files too large to hold in memory. A function that returns int gives 0 or an error for kiln_os_error_text. */
#ifndef KILN_UNREAL_STAGING_H
#define KILN_UNREAL_STAGING_H

#include "system/file.h"

/* Files of one folder that get their names only once all of them are whole. */
typedef struct kiln_staging kiln_staging;
/* One of those files, for one thread at a time. Its first error sticks, and kiln_output_finish returns it. */
typedef struct kiln_output_file kiln_output_file;

/* Makes the folder if need be, locks it, and removes what a killed process left. `*out` is always set. */
int kiln_staging_begin(const char *folder, kiln_staging **out);
kiln_output_file *kiln_staging_add(kiln_staging *staging, const char *name);
int kiln_staging_commit(kiln_staging *staging);
/* Removes whatever was not committed. */
void kiln_staging_end(kiln_staging *staging);

const char *kiln_output_path(const kiln_output_file *file);
/* Says, before anything is written, how large it will be. That saves the file system work. */
void kiln_output_expect(kiln_output_file *file, uint64_t size);
void kiln_output_write(kiln_output_file *file, const void *bytes, size_t size);
/* Appends a range of `from`, which must stay open until the file is finished. Ranges that are neighbours in `from` are
 * read in one go, whatever their order here. */
void kiln_output_copy(kiln_output_file *file, const kiln_input_file *from, uint64_t offset, uint64_t size);
int kiln_output_finish(kiln_output_file *file);
/* The file that could not be read, if that is what the error was. */
const kiln_input_file *kiln_output_unreadable(const kiln_output_file *file);

#endif
