/* The files of builtin/, compiled in. Projects and shaders know them as "kiln/NAME". */
#ifndef KILN_MATERIAL_BUILTIN_H
#define KILN_MATERIAL_BUILTIN_H

#define KILN_BUILTIN_PREFIX "kiln/"

typedef struct kiln_embedded_file {
    const char *name, *text;
} kiln_embedded_file;

/* A null name ends it. */
extern const kiln_embedded_file kiln_builtin_files[];

/* Null unless `path` names one. */
const char *kiln_builtin_text(const char *path);

#endif
