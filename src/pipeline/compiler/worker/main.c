/* kiln-compiler: holds the embedded compiler warm, and runs batches from stdin until that closes. */
#include "core/text.h"
#include "pipeline/compiler/remote_batch.h"
#include "pipeline/compiler/worker/compile.h"
#include "pipeline/compiler/worker/task.h"
#include "system/host.h"
#include "system/path.h"

static int identify(void) {
    static const char *const compiler_parts[] = {"shaderc", "glslang", "SPIRV", "spirv"};
    kiln_arena arena = {0};
    kiln_text_list libraries = {0};
    kiln_loaded_libraries(&arena, &libraries);
    const char *program = kiln_program_path(&arena);
    printf(KILN_WORKER_GREETING "\n" KILN_SHADERC_VERSION "\n%s\n", program ? program : "");
    for (size_t i = 0; i < libraries.count; i++) {
        bool is_compiler = false;
        for (size_t j = 0; j < KILN_COUNT(compiler_parts); j++)
            is_compiler |= strstr(kiln_path_name(libraries.items[i]), compiler_parts[j]) != NULL;
        if (is_compiler)
            printf("%s\n", libraries.items[i]);
    }
    free(libraries.items);
    kiln_arena_free(&arena);
    return program ? 0 : 1;
}

static bool read_frame(kiln_frame_kind *kind, kiln_buffer *body) {
    unsigned char header[KILN_FRAME_HEADER_SIZE];
    if (fread(header, 1, sizeof header, stdin) != sizeof header)
        return false;
    *kind = (kiln_frame_kind)header[4];
    size_t size = kiln_load_u32(header);
    kiln_buffer_truncate(body, 0);
    return fread(kiln_buffer_extend(body, size), 1, size, stdin) == size;
}

static bool serve(FILE *channel) {
    kiln_compiler *compiler = kiln_compiler_create();
    kiln_buffer body = {0}, answer = {0};
    kiln_frame_kind kind;
    bool ok = compiler != NULL;
    while (ok && read_frame(&kind, &body)) {
        kiln_received_task task;
        if (kind == KILN_FRAME_BLOB) {
            ok = kiln_compiler_keep_blob(compiler, kiln_buffer_span(&body));
        } else if (kind == KILN_FRAME_COMPILER) {
            ok = kiln_compiler_keep_external(compiler, kiln_buffer_span(&body));
        } else if (kind == KILN_FRAME_FORGET) {
            kiln_compiler_forget(compiler);
        } else {
            kiln_buffer_truncate(&answer, 0);
            ok = kind == KILN_FRAME_TASK && kiln_task_read(kiln_buffer_span(&body), &task) &&
                 kiln_compiler_run(compiler, &task, &answer) &&
                 fwrite(answer.data, 1, answer.size, channel) == answer.size && fflush(channel) == 0;
        }
    }
    kiln_buffer_free(&body);
    kiln_buffer_free(&answer);
    kiln_compiler_destroy(compiler);
    return ok;
}

int main(int argc, char **argv) {
    if (kiln_is_remote_command(argc, argv))
        return kiln_remote_main(argc, argv);
    if (argc == 2 && kiln_text_equal(argv[1], "--identify"))
        return identify();
    if (argc == 6 && kiln_text_equal(argv[1], "--probe"))
        return kiln_probe_main(argv + 2);
    if (argc != 2 || !kiln_text_equal(argv[1], "--serve")) {
        fputs("kiln-compiler is the worker that Kiln starts. To build shaders, run `kiln build`.\n", stderr);
        return 2;
    }
    FILE *channel = kiln_become_worker();
    if (channel && serve(channel))
        return 0;
    fputs("kiln-compiler: the batch is malformed or its pipe is broken\n", stderr);
    return 1;
}
