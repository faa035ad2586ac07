/* What a cook calls its files, where it leaves them, and reading the small ones. Results live in the arena. */
#ifndef KILN_UNREAL_FILES_H
#define KILN_UNREAL_FILES_H

#include "core/report.h"
#include "system/file.h"

/* From ShaderArchive-<library>-<format>.ushaderbytecode. Both are null for a name of another shape. */
typedef struct kiln_unreal_name {
    const char *library;
    const char *format; /* With the platform, if the name has one. */
} kiln_unreal_name;

kiln_unreal_name kiln_unreal_name_of(kiln_arena *arena, const char *path);
const char *kiln_unreal_archive_name(kiln_arena *arena, kiln_unreal_name name);
/* A bare file name. Any archive has one, whatever it is called. */
const char *kiln_unreal_assetinfo_name(kiln_arena *arena, const char *archive_path);

/* Null when there is none. */
const char *kiln_unreal_find_assetinfo(kiln_arena *arena, const char *archive_path);
const char *kiln_unreal_find_registry(kiln_arena *arena, const char *archive_path);

kiln_result kiln_unreal_read_file(const char *path, const kiln_reporter *reporter, kiln_buffer *bytes);
/* Fails if a file that starts with the text `head` is a Git LFS pointer. */
kiln_result kiln_unreal_refuse_lfs(const char *path, const char *head, const kiln_reporter *reporter);

static inline kiln_result kiln_unreal_read_failed(const char *path, int error, const kiln_reporter *reporter) {
    return KILN_FAIL(reporter, KILN_ERROR_IO, "unreal.read", KILN_IN_FILE(path), "cannot read it: %s",
                     kiln_os_error_text(error));
}

static inline kiln_result kiln_unreal_write_failed(const char *path, int error, const kiln_reporter *reporter) {
    return KILN_FAIL(reporter, KILN_ERROR_IO, "unreal.write", KILN_IN_FILE(path), "cannot write it: %s",
                     kiln_os_error_text(error));
}

#endif
