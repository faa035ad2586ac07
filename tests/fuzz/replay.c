/* Stands in for libFuzzer, which CI does not need: runs a target on its seeds, on damaged copies of them, and on what
 * fuzzing has found.
 *
 *     fuzz_NAME ROUNDS SEEDS FINDINGS */
#include "fuzz.h"

#include "system/file.h"
#include "system/path.h"

#include <stdio.h>

static bool accepts(const kiln_buffer *input) {
    uint8_t *exact = KILN_NEW(uint8_t, input->size);
    fuzz_accepted = false;
    LLVMFuzzerTestOneInput(memcpy(exact, kiln_buffer_text(input), input->size), input->size);
    free(exact);
    return fuzz_accepted;
}

static size_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 32) % limit;
}

static void damage(kiln_buffer *bytes, uint64_t *state) {
    static const uint32_t edges[] = {0, 1, 7, 0x100, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF};
    size_t at = random_below(state, bytes->size), kind = random_below(state, 8);
    if (kind == 0)
        kiln_buffer_truncate(bytes, at + 1);
    else if (kind < 3 && at + 4 <= bytes->size)
        kiln_store_u32(bytes->data + at, edges[random_below(state, KILN_COUNT(edges))]);
    else if (kind < 5)
        bytes->data[at] = bytes->data[random_below(state, bytes->size)];
    else
        bytes->data[at] = (char)(bytes->data[at] ^ 1 << random_below(state, 8));
}

static void run_damaged(const kiln_buffer *seed, long rounds) {
    kiln_buffer bytes = {0};
    uint64_t state = seed->size;
    for (long round = 0; round < rounds; round++) {
        kiln_buffer_truncate(&bytes, 0);
        kiln_buffer_add(&bytes, seed->data, seed->size);
        for (int cuts = 0; cuts <= round % 3; cuts++)
            damage(&bytes, &state);
        accepts(&bytes);
    }
    kiln_buffer_free(&bytes);
}

static size_t run_folder(const char *folder, bool holds_seeds, long rounds) {
    kiln_arena arena = {0};
    kiln_text_list names = {0};
    kiln_buffer input = {0};
    kiln_folder_list(folder, &arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kiln_path_join(&arena, folder, names.items[i]);
        fprintf(stderr, "%s\n", path);
        FUZZ_CHECK(!kiln_file_read(path, &input, NULL));
        FUZZ_CHECK(accepts(&input) || !holds_seeds);
        if (holds_seeds)
            run_damaged(&input, rounds);
    }
    kiln_buffer_free(&input);
    free(names.items);
    kiln_arena_free(&arena);
    return names.count;
}

int main(int count, char **words) {
    FUZZ_CHECK(count == 4);
    FUZZ_CHECK(run_folder(words[2], true, strtol(words[1], NULL, 10)) > 0);
    run_folder(words[3], false, 0);
    return 0;
}
