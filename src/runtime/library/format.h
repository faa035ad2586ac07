/* What the writer and the reader of libraries agree on. docs/library-format.md gives the layout. */
#ifndef KILN_LIBRARY_FORMAT_H
#define KILN_LIBRARY_FORMAT_H

#include "core/base.h"

#include <kiln/shader.h>

#define KILN_MANIFEST_NAME "manifest.kiln"
#define KILN_MANIFEST_MAGIC "KLNM"
#define KILN_CHUNK_MAGIC "KLNK"
#define KILN_PATCH_MAGIC "KLNP"
#define KILN_BASE_CHUNK "base"
#define KILN_CHUNK_SUFFIX ".chunk"
/* The rule of permutations that `kiln build --strip-to` left out. No project can write it. */
#define KILN_STRIPPED_RULE "(stripped)"
#define KILN_SPIRV_MAGIC 0x07230203U

enum {
    KILN_FIRST_LIBRARY_VERSION = 1,
    KILN_VERSION_WITH_REPEATS = 2, /* Written only for content that has one, so that shipped games read the rest. */
    KILN_LIBRARY_VERSION = 2,
    KILN_FILE_HEADER_SIZE = 8, /* Magic and version. */
    KILN_IDENTITY_SIZE = 32,
    KILN_CHUNK_ID_SIZE = 8,
    KILN_GROUP_RECORD_SIZE = 24,
    KILN_BASE_KEY_SIZE = 16, /* The start of a blob's digest, by which other chunks find it in the base chunk. */
    KILN_BASE_RECORD_SIZE = KILN_BASE_KEY_SIZE + 4,
    KILN_NAMES_PER_PAGE = 128,
    KILN_MOST_DECODED_BYTES = 1 << 30, /* Of any one thing. */
    KILN_MOST_PATCH_HOPS = 7,          /* From one item of a patch to another. */
    KILN_MOST_MOUNTED_PATCHES = 250,   /* A fetch recurses through them. */
    KILN_MAX_AXES = 256,
    KILN_LONGEST_SPELLED_ARM = 32, /* In values. A longer one is written as its link and a repeat. */
    KILN_CODE_FORMAT_COUNT = KILN_CODE_OTHER + 1,
    KILN_ENVIRONMENT_COUNT = KILN_ENVIRONMENT_VULKAN_1_4 + 1,
    KILN_REFLECTED_KIND_COUNT = KILN_REFLECTED_SPECIALIZATION + 1,
};

/* A blob is code, in which case its kind is its kiln_code_format, or it is reflection. */
enum {
    KILN_BLOB_REFLECTION = 15
};

/* The first byte of a stream, which is a blob as it is given to zstd. */
typedef enum kiln_stream_kind {
    KILN_STREAM_PLAIN,
    KILN_STREAM_WORDS,
} kiln_stream_kind;

/* A stream of words has a 16-bit code for each. These are where the ranges of codes begin. */
enum {
    KILN_WORD_LITERAL = 0x0000,
    KILN_WORD_SLOT = 0x1000,      /* The id that the stream's list gives to that slot. */
    KILN_WORD_OPCODE = 0x2000,    /* A word count above an opcode. */
    KILN_WORD_NEAR = 0x6000,      /* The current id, plus KILN_WORD_REACH, less this. */
    KILN_WORD_STEP = 0xA000,      /* The current id, less KILN_WORD_REACH, plus this. It becomes the current id. */
    KILN_WORD_WIDE = 0xE000,      /* The word follows. */
    KILN_WORD_WIDE_STEP = 0xE001, /* The word follows, and becomes the current id. */
    KILN_WORD_OPCODE_BITS = 9,
    KILN_WORD_LENGTH_BITS = 5,
    KILN_WORD_REACH = 0x2000,
    KILN_WORD_SLOTS = 0x1000,
    KILN_WORDS_HEADER_SIZE = 7,
};

/* What an item of a patch is a delta against. */
typedef enum kiln_patch_source {
    KILN_FROM_NOTHING,
    KILN_FROM_OLD_RECORD,
    KILN_FROM_OLD_BLOB,
    KILN_FROM_ITEM,
} kiln_patch_source;

/* Small differences of either sign become small numbers. */
static inline uint32_t kiln_zigzag(uint32_t difference) {
    return difference << 1 ^ (0U - (difference >> 31));
}

static inline uint32_t kiln_unzigzag(uint32_t number) {
    return number >> 1 ^ (0U - (number & 1));
}

/* A shader's permutations form a decision diagram. A branch divides the values of one axis among its arms, each of
 * which has a link. Branches come after those they link to, and axes ascend along every path. An axis that makes no
 * difference is skipped. */
typedef uint32_t kiln_link;

typedef enum kiln_link_kind {
    KILN_LINK_BRANCH,
    KILN_LINK_LEAF,
    KILN_LINK_PRUNED, /* Its index is the rule's. */
    KILN_LINK_REPEAT, /* Only in files. */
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

/* The values from where the arm before it ends. Neighbours have different links. */
typedef struct kiln_arm {
    uint32_t end;
    kiln_link link;
} kiln_arm;

typedef struct kiln_branch {
    uint32_t axis, first_arm, arm_count;
} kiln_branch;

/* `arms` are those of the whole diagram. */
static inline const kiln_arm *kiln_find_arm(const kiln_branch *branch, const kiln_arm *arms, uint32_t value) {
    uint32_t low = branch->first_arm, high = low + branch->arm_count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (value < arms[middle].end)
            high = middle;
        else
            low = middle + 1;
    }
    return &arms[low];
}

#endif
