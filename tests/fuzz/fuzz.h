/* What every fuzz target has. docs/testing.md says how to add and run one. */
#ifndef KILN_TESTS_FUZZ_H
#define KILN_TESTS_FUZZ_H

#include "core/buffer.h"
#include "core/memory.h"
#include "core/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* A target may define the first, to change inputs in its own way. The second changes bytes. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned new_seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* A target sets it when it takes an input for valid. Every seed must be, or the seeds have gone stale. */
extern bool fuzz_accepted;

#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *what, const char *file, int line);

/* Reads every text of a diagnostic, and counts errors. With FUZZ_VERBOSE set it prints them. */
extern const kiln_reporter fuzz_reporter;
/* Ends a call that got the reporter: it either succeeds or says why not. Returns `succeeded`. */
bool fuzz_verdict(bool succeeded);

/* These show the sanitizer each byte. */
void fuzz_touch(const void *bytes, size_t size);
void fuzz_touch_text(const char *text);
void fuzz_touch_log(kiln_span log);
/* A copy with a NUL after it and no slack. Release with free(). */
char *fuzz_text(const void *data, size_t size);

/* disk.c: while it is mounted, Kiln's reads see the input's files in this folder, and nothing of the real disk. The
 * input starts with the file `first_name`, and each line "=== NAME" starts another. */
#define FUZZ_ROOT "/fuzz"
void fuzz_disk_mount(const char *first_name, const void *data, size_t size);
void fuzz_disk_add(const char *name, kiln_span bytes);
void fuzz_disk_unmount(void);

/* plan.c: plans the mounted kiln.yaml, which reads all that a build reads. No compiler is started. */
bool fuzz_plan(void);

/* pipeline.c, a part of the target `spirv`. */
void fuzz_pipelines(const uint8_t *data, size_t size);
/* typed_lines.c, a part of the target `lines`. True if a reader accepts the input. */
bool fuzz_typed_lines(const uint8_t *data, size_t size);

#endif
