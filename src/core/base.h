/* Kiln's side of the conventions in kiln/base.h. */
#ifndef KILN_CORE_BASE_H
#define KILN_CORE_BASE_H

#include <kiln/base.h>

#define KILN_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KILN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KILN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define KILN_STAGE_COUNT (KILN_STAGE_CALLABLE + 1)

#if defined(__GNUC__)
#define KILN_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#else
#define KILN_PRINTF(format_index, first_argument)
#endif

/* For Kiln's own rules, and never for input. The tools check it in every build, since a broken rule could ship a wrong
 * shader. What a game links must never end it, so there only a debug build does. */
#if defined(KILN_IN_GAME) && defined(NDEBUG)
#define KILN_ASSERT(condition) ((void)sizeof(!(condition)))
#else
#define KILN_ASSERT(condition) ((condition) ? (void)0 : kiln_assertion_failed(#condition, __func__))
#endif
_Noreturn void kiln_assertion_failed(const char *condition, const char *function);
/* Gives what is left of a counter that must not be zero yet. */
#define KILN_DECREMENT(counter) (KILN_ASSERT((counter) > 0), --(counter))

/* Returns a failure to the caller. Only for functions that have nothing of their own to clean up. */
#define KILN_TRY(call)              \
    do {                            \
        kiln_result tried = (call); \
        if (tried != KILN_OK)       \
            return tried;           \
    } while (0)

/* Copies a caller's descriptor, which may be null or of another size. What it lacks becomes zero. */
void kiln_desc_read(void *ours, size_t our_size, const void *theirs);
/* Fills as much of a caller's struct as it has, and keeps its `struct_size`. */
void kiln_desc_write(void *theirs, const void *ours, size_t our_size);

/* For code that runs in a game, where running out of memory is a result. Tools use core/memory.h.
 * A null allocator is the C library's. */
void *kiln_allocator_allocate(const kiln_allocator *allocator, size_t size);
void *kiln_allocator_zeroed(const kiln_allocator *allocator, size_t count, size_t size);
/* Moves the first `kept` bytes to `size` new ones, and releases the old. On failure it gives null and they stay. */
void *kiln_allocator_resize(const kiln_allocator *allocator, void *memory, size_t kept, size_t size);
/* Gives an array with room for one more than `count`. On failure it gives null, and `items` stay. */
void *kiln_allocator_grow(const kiln_allocator *allocator, void *items, size_t count, size_t *capacity, size_t size);
void kiln_allocator_release(const kiln_allocator *allocator, void *memory);

#endif
