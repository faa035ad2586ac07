/* What other programs print: compilers' diagnostics and preprocessed text, and FASTBuild's monitor log.
 * The same input goes to the readers of lines that people type. */
#include "fuzz.h"

#include "pipeline/compiler/worker/messages.h"
#include "pipeline/compiler/worker/tokens.h"
#include "pipeline/farm/controllers/fastbuild_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    kiln_arena arena = {0};
    kiln_buffer log = {0};
    fuzz_accepted = kiln_read_printout(text, "a.hlsl", &arena, &log);

    kiln_bundled_file file = {.name = "a.hlsl" KILN_WRAPPER_SUFFIX};
    kiln_includer includer = {.listing = &(kiln_listing){&file, 1}, .arena = &arena, .failure = "no such file"};
    kiln_options options = {.language = KILN_LANGUAGE_HLSL, .entry = "main"};
    size_t before = log.size;
    FUZZ_CHECK(kiln_read_messages(text, size % 2, &options, &includer, &log) || log.size > before);
    fuzz_touch_log(kiln_buffer_span(&log));

    uint64_t token_bytes;
    kiln_digest_tokens((kiln_span){(const char *)data, size}, false, &token_bytes);
    FUZZ_CHECK(token_bytes <= size);
    kiln_key key = kiln_key_begin("pragmas");
    kiln_key_add_pragmas(&key, (kiln_span){(const char *)data, size}, &(kiln_span){text, strlen(text)}, 1);

    kiln_farm_event event = {0};
    fuzz_accepted |= kiln_monitor_read(text, &event);
    fuzz_touch_text(event.reason.text);
    fuzz_accepted |= fuzz_typed_lines(data, size);
    kiln_buffer_free(&log);
    kiln_arena_free(&arena);
    free(text);
    return 0;
}
