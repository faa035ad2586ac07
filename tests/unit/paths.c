/* Answers lines of "FUNCTION<tab>PATH<tab>PATH" with Kiln's path functions, for test_paths.py. */
#include "core/text.h"
#include "pipeline/compiler/bundle.h"
#include "system/path.h"

#include <stdio.h>

static const char *answer(kiln_arena *arena, const char *function, const char *a, const char *b) {
    if (kiln_text_equal(function, "normal"))
        return kiln_path_normal(arena, a);
    if (kiln_text_equal(function, "folder"))
        return kiln_path_folder(arena, a);
    if (kiln_text_equal(function, "join"))
        return kiln_path_join(arena, a, b);
    if (kiln_text_equal(function, "relative"))
        return kiln_path_relative(arena, a, b);
    if (kiln_text_equal(function, "from_root"))
        return kiln_path_from_root(arena, a, b);
    if (kiln_text_equal(function, "future"))
        return kiln_path_future(arena, a);
    if (kiln_text_equal(function, "is_within"))
        return kiln_path_is_within(a, b) ? "yes" : "no";
    if (kiln_text_equal(function, "in_bundle"))
        return kiln_bundle_path(arena, a, b);
    abort();
}

int main(void) {
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        const char *words[3];
        char *at = line;
        for (size_t i = 0; i < KILN_COUNT(words); i++) {
            words[i] = at;
            at += strcspn(at, "\t\n");
            *at++ = '\0';
        }
        kiln_arena arena = {0};
        puts(answer(&arena, words[0], words[1], words[2]));
        fflush(stdout);
        kiln_arena_free(&arena);
    }
    return 0;
}
