/* The task list of `kiln farm run`, and its tasks in FASTBuild's terms. */
#include "fuzz.h"

#include "pipeline/farm/controllers/fastbuild_files.h"
#include "pipeline/farm/user_tasks.h"
#include "system/file.h"
#include "system/path.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
const char *__wrap_kiln_program_locate(kiln_arena *arena, const char *folder, const char *name);
const char *__wrap_kiln_program_locate(kiln_arena *arena, const char *folder, const char *name) {
    const char *path = kiln_path_join(arena, folder, name);
    return kiln_file_stat(path).kind == KILN_FILE_REGULAR ? path : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_disk_mount("tasks.json", data, size);
    static const char *const files[] = {"cook", "a.in", "b.in", "lib/c.so"};
    for (size_t i = 0; i < KILN_COUNT(files); i++)
        fuzz_disk_add(files[i], kiln_span_of(""));
    kiln_arena arena = {0};
    kiln_user_task *tasks;
    size_t count;
    fuzz_accepted = fuzz_verdict(!kiln_task_file_read(FUZZ_ROOT "/tasks.json", &arena, &fuzz_reporter, &tasks, &count));
    for (size_t i = 0; fuzz_accepted && i < count; i++) {
        kiln_bff_job job;
        kiln_buffer text = {0};
        if (kiln_bff_job_of(&tasks[i].task, &arena, &job, &(kiln_farm_reason){""}))
            kiln_bff_write("a,b", &job, 1, &text);
        kiln_buffer_free(&text);
    }
    kiln_arena_free(&arena);
    fuzz_disk_unmount();
    return 0;
}
