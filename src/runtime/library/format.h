/* What the writer and the reader of libraries agree on. docs/library-format.md gives the layout. */
#ifndef KILN_LIBRARY_FORMAT_H
#define KILN_LIBRARY_FORMAT_H

#include "core/base.h"

#include <kiln/shader.h>

#define KILN_MANIFEST_NAME "manifest.kiln"
#define KILN_MANIFEST_MAGIC "KLNM"
#define KILN_CHUNK_MAGIC "KLNK"
#define KILN_CHUNK_SUFFIX ".chunk"
#define KILN_SPIRV_MAGIC 0x07230203U

enum {
    KILN_LIBRARY_VERSION = 1,
    KILN_FILE_HEADER_SIZE = 8, /* Magic and version. */
    KILN_IDENTITY_SIZE = 32,
    KILN_CHUNK_ID_SIZE = 16,
    KILN_BLOB_RECORD_SIZE = 20,
    KILN_MAX_AXES = 256,
    KILN_CODE_FORMAT_COUNT = KILN_CODE_OTHER + 1,
    KILN_ENVIRONMENT_COUNT = KILN_ENVIRONMENT_OPENGL_4_5 + 1,
    KILN_REFLECTED_KIND_COUNT = KILN_REFLECTED_SPECIALIZATION + 1,
};

/* A shader's permutations form a decision diagram in an array of words. A branch is an axis number followed by one
 * link for each value of that axis. Branches come after those they link to, and axes ascend along every path. An axis
 * that makes no difference is skipped. */
typedef uint32_t kiln_link;

typedef enum kiln_link_kind {
    KILN_LINK_BRANCH, /* Its index is the branch's first word. */
    KILN_LINK_LEAF,
    KILN_LINK_PRUNED, /* Its index is the rule's. */
} kiln_link_kind;

static inline kiln_link kiln_link_to(kiln_link_kind kind, size_t index) {
    return (uint32_t)index << 2 | (uint32_t)kind;
}

static inline kiln_link_kind kiln_link_kind_of(kiln_link link) {
    return (kiln_link_kind)(link & 3);
}

static inline uint32_t kiln_link_index(kiln_link link) {
    return link >> 2;
}

#endif
